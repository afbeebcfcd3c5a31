"""One list-and-detail spider in antcrawl, Scrapy and Crawlee, and antcrawl's memory on a shop ten times as large."""

import argparse
import json
import os
import shlex
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from statistics import median

from benchmarks.measure import Measurement, measure
from benchmarks.peers.tools import ANTCRAWL, CHECKERS, CONNECTIONS, PACE, PEERS
from benchmarks.shop import record, serve_shop
from benchmarks.tables import hardware, markdown_table, megabytes

LEAST_SPEED_UP, MOST_GROWTH = 4.0, 1.1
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
    given = parser.parse_args()
    runs: dict[str, list[Measurement]] = {tool: [] for tool in given.tool or COMMANDS}
    for _ in range(given.repeat):
        for tool, own in runs.items():
            own.append(scrape(tool, given.records))
    larger = {size: scrape("antcrawl", size) for size in sorted(given.memory)}
    versions = {tool.name: f"{tool.name} {tool.version()}" for tool in CHECKERS if tool.name in runs}
    rows = [_row(versions[tool], given.records, own) for tool, own in runs.items()]
    rows += [_row("antcrawl, one run", size, [run]) for size, run in larger.items()]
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
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
