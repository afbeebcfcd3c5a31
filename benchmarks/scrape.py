"""One list-and-detail spider in antcrawl, Scrapy and Crawlee, and antcrawl's memory on a shop ten times as large."""

import argparse
import json
import os
import shlex
import sys
import tempfile
import time
from collections.abc import Sequence
from http.client import HTTPConnection
from pathlib import Path
from statistics import median

from benchmarks.measure import Measurement, measure
from benchmarks.peers.tools import ANTCRAWL, CHECKERS, CONNECTIONS, PACE, PEERS
from benchmarks.shop import EDITED_EVERY, record, serve_shop
from benchmarks.tables import hardware, markdown_table, megabytes

LEAST_SPEED_UP, MOST_GROWTH, MOST_FOR_A_SECOND_ROUND = 5.0, 1.1, 1 / 3
_SPIDERS = Path(__file__).resolve().parent / "spiders"
_OUTPUT = "items.jsonl"
_SCRAPY_SETTINGS = (
    f"CONCURRENT_REQUESTS={CONNECTIONS}",
    f"CONCURRENT_REQUESTS_PER_DOMAIN={CONNECTIONS}",
    "DOWNLOAD_DELAY=0",
    "ASYNCIO_EVENT_LOOP=uvloop.Loop",
    "SCHEDULER_PRIORITY_QUEUE=scrapy.pqueues.ScrapyPriorityQueue",  # the one for a single domain
    "LOG_LEVEL=ERROR",
    "TELNETCONSOLE_ENABLED=False",
    "REMOTE_CONTROL_ENABLED=False",
)
_RUN = (ANTCRAWL, "run", _SPIDERS / "with_antcrawl.py", "--store", "shop.antcrawl", *PACE)
_EXPORT = (ANTCRAWL, "export", "shop.antcrawl", "--items", "-o", _OUTPUT)
COMMANDS: dict[str, Sequence[str | Path]] = {
    "antcrawl": ["sh", "-c", " && ".join(shlex.join(map(str, command)) for command in (_RUN, _EXPORT))],
    "scrapy": [
        *(PEERS / "scrapy", "runspider", _SPIDERS / "with_scrapy.py", "-O", _OUTPUT),
        *(f"--set={setting}" for setting in _SCRAPY_SETTINGS),
    ],
    "crawlee": [PEERS / "python", _SPIDERS / "with_crawlee.py", CONNECTIONS, _OUTPUT],
}


def has_exact_records(file: Path, products: int) -> bool:
    """Each product once, with every field right, and nothing else."""
    with file.open(encoding="utf-8") as lines:
        found = sorted(json.dumps(json.loads(line), sort_keys=True) for line in lines)
    return found == sorted(json.dumps(record(number), sort_keys=True) for number in range(products))


def scrape(tool: str, products: int) -> Measurement:
    with serve_shop(products) as url, tempfile.TemporaryDirectory(prefix="antcrawl-bench-") as folder:
        os.environ["SHOP"] = url
        ran = measure(COMMANDS[tool], time_limit=60 + products / 20, cwd=Path(folder))
        if ran.exit_code or not has_exact_records(Path(folder, _OUTPUT), products):
            raise SystemExit(f"{tool} did not give the right records (exit code {ran.exit_code})\n{ran.output}")
    print(f"{tool}, {products:,} records: {ran.wall_seconds:.2f} s", file=sys.stderr)
    return ran


def two_rounds(products: int) -> list[Measurement]:
    """Scrape, and scrape again after the shop's edits. The changes must be exactly those."""
    with serve_shop(products) as url, tempfile.TemporaryDirectory(prefix="antcrawl-bench-") as folder:
        os.environ["SHOP"], limit = url, 60 + products / 20
        rounds = [measure(_RUN, time_limit=limit, cwd=Path(folder))]
        since, shop = time.time(), HTTPConnection(url.split("/")[2])
        shop.request("GET", "/tomorrow")
        shop.getresponse().close()
        rounds.append(measure((*_RUN, "--refresh"), time_limit=limit, cwd=Path(folder)))
        measure((*_EXPORT, "--changed-since", str(since)), time_limit=limit, cwd=Path(folder))
        found = sorted(
            map(json.loads, Path(folder, _OUTPUT).read_text("utf-8").splitlines()), key=lambda one: one["code"]
        )
    if found != [record(number, 1) | {"_change": "changed"} for number in range(0, products, EDITED_EVERY)]:
        raise SystemExit(f"the second round did not give the right changes\n{rounds[1].output}")
    return rounds


def _wall(runs: list[Measurement]) -> float:
    return median(run.wall_seconds for run in runs)


def _row(name: str, products: int, runs: list[Measurement]) -> list[str]:
    cpu, peak = median(run.cpu_seconds for run in runs), max(run.peak_bytes for run in runs)
    return [
        name,
        f"{products:,}",
        f"{_wall(runs):.1f} s",
        f"{products / _wall(runs):,.0f}",
        f"{cpu:.1f} s",
        megabytes(peak),
    ]


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run scrape")
    parser.add_argument("--records", type=int, default=5_000)
    parser.add_argument("--repeat", type=int, default=3)
    parser.add_argument("--tool", action="append", choices=COMMANDS, help="default: all")
    parser.add_argument("--memory", type=int, nargs="*", default=[20_000, 200_000], help="sizes for antcrawl alone")
    parser.add_argument("--rounds", type=int, default=20_000, help="the size for two rounds; 0 for none")
    given = parser.parse_args()
    runs: dict[str, list[Measurement]] = {tool: [] for tool in given.tool or COMMANDS}
    for _ in range(given.repeat):
        for tool, own in runs.items():
            own.append(scrape(tool, given.records))
    larger = {size: scrape("antcrawl", size) for size in sorted(given.memory)}
    versions = {tool.name: f"{tool.name} {tool.version()}" for tool in CHECKERS if tool.name in runs}
    rows = [_row(versions[tool], given.records, own) for tool, own in runs.items()]
    rows += [_row("antcrawl, one run", size, [run]) for size, run in larger.items()]
    rounds = two_rounds(given.rounds) if given.rounds else []
    rows += [_row(f"antcrawl, round {at}", given.rounds, [run]) for at, run in enumerate(rounds, 1)]
    print(f"{hardware()}; medians of {given.repeat}.\n")
    print(markdown_table(["tool", "records", "wall", "records a second", "CPU", "peak memory"], rows), end="\n\n")
    missed = False
    if {"antcrawl", "scrapy"} <= runs.keys():
        speed_up = _wall(runs["scrapy"]) / _wall(runs["antcrawl"])
        print(f"antcrawl gives {speed_up:.1f} times Scrapy's records a second; the target is {LEAST_SPEED_UP:g}.")
        missed |= speed_up < LEAST_SPEED_UP
    if len(larger) > 1:
        growth = larger[max(larger)].peak_bytes / larger[min(larger)].peak_bytes
        print(f"The largest shop takes {growth:.2f} times the memory of the smallest; the limit is {MOST_GROWTH:g}.")
        missed |= growth > MOST_GROWTH
    if rounds:
        share = rounds[1].cpu_seconds / rounds[0].cpu_seconds
        print(f"The second round takes {share:.2f} of the first one's CPU; the limit is {MOST_FOR_A_SECOND_ROUND:.2f}.")
        missed |= share > MOST_FOR_A_SECOND_ROUND
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
