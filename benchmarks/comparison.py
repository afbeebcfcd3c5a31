"""Runs several tools over the documentation sites and prints a table for each site."""

import argparse
import sys
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.loopback import require_isolation
from benchmarks.measure import Measurement, measure
from benchmarks.peers.tools import CONNECTIONS, Tool
from benchmarks.sites import ROOTS, Site, Traffic, serve_sites, warm_page_cache
from benchmarks.tables import hardware, markdown_table, megabytes

# Each site has a few files that no page links to.
LEAST_SHARE_OF_PAGES = 0.98


@dataclass(frozen=True)
class Trial:
    measurement: Measurement
    traffic: Traffic
    bytes_on_disk: int
    fault: str | None
    """Why this run's time does not count."""


Columns = Mapping[str, Callable[[Trial], str]]


def run_trial(tool: Tool, site: Site, time_limit: float) -> Trial:
    with tempfile.TemporaryDirectory(prefix="antcrawl-bench-") as name:
        folder = Path(name)
        measurement = measure(tool.command(site, folder), time_limit=time_limit, cwd=folder)
        bytes_on_disk = sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
    traffic = site.take_traffic()
    fault = None
    if measurement.timed_out:
        fault = "timed out"
    elif measurement.exit_code not in tool.finished_codes:
        fault = f"exit code {measurement.exit_code}"
    elif traffic.pages < LEAST_SHARE_OF_PAGES * len(site.files):
        fault = "missed pages"
    outcome = f"{fault}\n{measurement.output}" if fault else f"{measurement.wall_seconds:.2f} s"
    print(f"{site.name}, {tool.name}: {outcome}", file=sys.stderr)
    return Trial(measurement, traffic, bytes_on_disk, fault)


def median_trial(trials: Sequence[Trial]) -> Trial:
    """The run with the median wall time (the slower of two), unless one failed."""
    ordered = sorted(trials, key=lambda trial: trial.measurement.wall_seconds)
    return next((trial for trial in trials if trial.fault), ordered[len(ordered) // 2])


def _table(results: Mapping[str, Sequence[Trial]], extra: Columns) -> str:
    ours = median_trial(results["antcrawl"]) if "antcrawl" in results else None
    rows = []
    for name, trials in results.items():
        trial = median_trial(trials)
        wall = trial.measurement.wall_seconds
        comparable = ours is not None and not ours.fault and not trial.fault
        rows.append(
            [
                name,
                trial.fault or f"{wall:.2f} s",
                f"{wall / ours.measurement.wall_seconds:.2f}" if ours and comparable else "-",
                f"{trial.measurement.cpu_seconds:.1f} s",
                megabytes(max(each.measurement.peak_bytes for each in trials)),
                *(f"{count:,}" for count in (trial.traffic.urls, trial.traffic.pages, trial.traffic.requests)),
                *(cell(trial) for cell in extra.values()),
            ]
        )
    header = ["tool", "wall", "wall / antcrawl's", "CPU", "peak memory", "URLs reached", "pages", "requests", *extra]
    return markdown_table(header, rows)


def _parse_options(name: str, tools: Sequence[Tool], default_sites: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog=f"benchmarks/run {name}")
    parser.add_argument(
        "--site", action="append", choices=list(ROOTS), help=f"repeatable (default: {', '.join(default_sites)})"
    )
    parser.add_argument("--tool", action="append", choices=[t.name for t in tools], help="repeatable (default: all)")
    parser.add_argument("--repeat", type=int, default=1, metavar="N", help="runs of each tool; the median is shown")
    parser.add_argument("--time-limit", type=float, default=900, metavar="SECONDS", help="for one run (default: 900)")
    options = parser.parse_args()
    if options.repeat < 1 or not options.time_limit > 0:
        parser.error("--repeat and --time-limit must be above 0")
    return options


def compare(name: str, tools: Sequence[Tool], default_sites: Sequence[str], extra: Columns) -> int:
    """Runs the comparison that the command line asks for. Returns 1 if any run failed."""
    options = _parse_options(name, tools, default_sites)
    require_isolation()
    chosen = [tool for tool in tools if not options.tool or tool.name in options.tool]
    print(f"{hardware()}. {CONNECTIONS} connections; median of {options.repeat}.\n")
    print(", ".join(f"{tool.name} {tool.version()}" for tool in chosen) + ".", flush=True)
    failed = False
    with serve_sites() as sites:
        for site in (sites[site_name] for site_name in options.site or default_sites):
            warm_page_cache(site)
            results: dict[str, list[Trial]] = {tool.name: [] for tool in chosen}
            for _ in range(options.repeat):  # in turns, so that a busy spell does not fall on one tool
                for tool in chosen:
                    results[tool.name].append(run_trial(tool, site, options.time_limit))
            print(f"\n### {site.name} ({len(site.files):,} HTML files)\n\n{_table(results, extra)}", flush=True)
            failed |= any(trial.fault for trials in results.values() for trial in trials)
    return int(failed)
