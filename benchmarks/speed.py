"""The main speeds in one table, beside lychee, Scrapy, bare aiohttp and the CPU's limit, or an older antcrawl."""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

from benchmarks import fetch
from benchmarks.comparison import LEAST_SHARE_OF_PAGES, run_trial
from benchmarks.latency import pages_a_second
from benchmarks.loopback import require_isolation
from benchmarks.measure import Measurement, measure
from benchmarks.peers.tools import ANTCRAWL, CHECKERS, LYCHEE, Command, Tool
from benchmarks.sites import ROOTS, Site, serve_sites, warm_page_cache
from benchmarks.synthetic import Shape
from benchmarks.tables import hardware, markdown_table, megabytes

_TOOLS = {tool.name: tool for tool in CHECKERS}
_README = Path(__file__).resolve().parents[1] / "README.md"
_OLDER = "the older antcrawl"
_TIME_LIMIT = 300
_SLOW_WEB, _CONNECTIONS = Shape(hosts=200, pages=60_000, latency=0.1), 500

Cells = list[str]  # what the other is, our figure, its figure, their ratio, the ratio of CPU, and our peak memory


def _in_turns(other: str, ours: Callable[[], Measurement], theirs: Callable[[], Measurement], repeat: int) -> Cells:
    sides = list(zip(*((ours(), theirs()) for _ in range(repeat)), strict=True))
    wall, their_wall = (statistics.median(run.wall_seconds for run in runs) for runs in sides)
    cpu, their_cpu = (statistics.median(run.cpu_seconds for run in runs) for runs in sides)
    ratios = [f"{their_wall / wall:.2f}x", f"{their_cpu / cpu:.2f}x"]
    return [other, f"{wall:.3f} s", f"{their_wall:.3f} s", *ratios, megabytes(max(run.peak_bytes for run in sides[0]))]


def _run(command: Command, folder: str, finished_codes: tuple[int, ...] = (0, 1)) -> Measurement:
    run = measure(command, time_limit=_TIME_LIMIT, cwd=Path(folder))
    if run.exit_code not in finished_codes:
        raise SystemExit(f"{command[0]} ended with {run.exit_code}\n{run.output}")
    return run


def _trial(tool: Tool, site: Site) -> Measurement:
    trial = run_trial(tool, site, _TIME_LIMIT)
    if trial.fault:
        raise SystemExit(f"{tool.name}: {trial.fault}")
    return trial.measurement


def over_http(name: str, peer: str, options: argparse.Namespace) -> Cells:
    ours, theirs = _TOOLS["antcrawl"], _TOOLS[peer]
    if options.older:
        theirs = replace(ours, name=_OLDER, command=lambda *place: [options.older, *ours.command(*place)[1:]])
    with serve_sites({name: ROOTS[name]}) as sites:
        warm_page_cache(site := sites[name])
        return _in_turns(theirs.name, partial(_trial, ours, site), partial(_trial, theirs, site), options.repeat)


def _on_disk(path: Path, least_pages: float, options: argparse.Namespace) -> Cells:
    words: Command = ["check", path, "--no-config", "--no-external", "-o"]
    lychee: Command = [LYCHEE, "--offline", "--include-fragments", "--no-progress", path, "-f", "json", "-o"]
    other, command, codes = (_OLDER, [options.older, *words], (0, 1)) if options.older else ("lychee", lychee, (0, 2))
    with tempfile.TemporaryDirectory() as folder:
        ours = partial(_run, [ANTCRAWL, *words, "ours.json"], folder)
        cells = _in_turns(other, ours, partial(_run, [*command, "theirs.json"], folder, codes), options.repeat)
        reports = [json.loads(Path(folder, name).read_text()) for name in ("ours.json", "theirs.json")]
    if any((one["total"] if "total" in one else one["summary"]["pages"]) < least_pages for one in reports):
        raise SystemExit(f"{path}: a tool missed pages")
    return cells


def in_a_folder(name: str, options: argparse.Namespace) -> Cells:
    warm_page_cache(site := Site(name, ROOTS[name].resolve(), 0, Path()))
    return _on_disk(site.root, LEAST_SHARE_OF_PAGES * len(site.files), options)


def small_jobs(options: argparse.Namespace) -> Cells:
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "index.html").write_bytes(bytes(fetch.SMALL_BYTES))
        with serve_sites({"small": Path(folder)}) as sites:
            urls = [f"{sites['small'].url}?{number}" for number in range(10_000)]
            rates = fetch.median_rates(sites["small"], urls, options.repeat, time.perf_counter)
    return _share("bare aiohttp", rates["Fetcher"], rates["bare aiohttp"])


def slow_hosts(options: argparse.Namespace) -> Cells:
    shapes = (_SLOW_WEB, replace(_SLOW_WEB, latency=0))
    pairs = [[pages_a_second(shape, _CONNECTIONS) for shape in shapes] for _ in range(options.repeat)]
    reached, cpu_limit = map(statistics.median, zip(*pairs, strict=True))
    return _share("no latency", reached, cpu_limit)


def _share(other: str, ours: float, theirs: float) -> Cells:
    return [other, f"{ours:,.0f}/s", f"{theirs:,.0f}/s", f"{ours / theirs:.2f}x", "-", "-"]


_CHECKS: dict[str, tuple[str, Callable[[argparse.Namespace], Cells]]] = {
    "jdk": ("JDK site", partial(over_http, "jdk", "lychee")),
    "jdk-folder": ("JDK folder", partial(in_a_folder, "jdk")),
    "postgresql": ("PostgreSQL site", partial(over_http, "postgresql", "lychee")),
    "postgresql-folder": ("PostgreSQL folder", partial(in_a_folder, "postgresql")),
    "python": ("Python site", partial(over_http, "python", "scrapy")),
    "readme": ("One README", partial(_on_disk, _README, 1)),
}
_ROWS = _CHECKS | {
    "fetcher": ("`Fetcher`'s small jobs", small_jobs),
    "latency": ("500 connections at 100 ms", slow_hosts),
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run speed", description=__doc__)
    parser.add_argument("--row", action="append", choices=list(_ROWS), help="repeatable (default: all)")
    parser.add_argument("--repeat", type=int, default=5, metavar="N", help="runs of each tool (default: 5)")
    about = "run the checks beside the antcrawl of another installation, in place of the peers"
    parser.add_argument("--older", type=os.path.abspath, metavar="COMMAND", help=about)
    options = parser.parse_args()
    require_isolation()
    os.environ.pop("PYTHONPATH", None)  # Each installation is to run its own code.
    rows = []
    for name in options.row or (_CHECKS if options.older else _ROWS):
        label, run = _ROWS[name]
        rows.append([label, *run(options)])
        print(*rows[-1], sep=" | ", file=sys.stderr)
    header = ["", "beside", "antcrawl", "the other", "times as fast", "by CPU", "antcrawl's peak memory"]
    print(f"{hardware()}; median of {options.repeat}.\n\n{markdown_table(header, rows)}")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
