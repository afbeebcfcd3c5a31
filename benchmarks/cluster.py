"""One crawl on several workers: how it scales, how it copes with a lopsided rule, and what a page costs MongoDB."""

import argparse
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any

import antcrawl
from benchmarks.synthetic import Shape, serve_web
from benchmarks.tables import hardware, markdown_table
from tests.support.mongo import Mongod, find_program

_CONNECTIONS = 32
_LEAST_SPEED_UP, _MAX_SLOW_DOWN = 3.2, 1.4
_SIZING_PAGES = 100_000_000


@dataclass(frozen=True)
class Figures:
    seconds: float
    repeats: int
    shares: list[int]  # pages by worker
    costs: dict[str, float]  # to the database, for each page


def _counters(server: Mongod) -> dict[str, float]:
    status = server.client.admin.command("serverStatus")
    documents, network = status["metrics"]["document"], status["network"]
    return {
        "round trips": network["numRequests"],
        "documents written": documents["inserted"] + documents["updated"] + documents["deleted"],
        "documents read": documents["returned"],
        "index keys examined": status["metrics"]["queryExecutor"]["scanned"],
        "bytes on the network": network["bytesIn"] + network["bytesOut"],
        "microseconds of mongod's CPU": status["extra_info"]["user_time_us"] + status["extra_info"]["system_time_us"],
    }


def _sizes(server: Mongod, store: str) -> dict[str, float]:
    server.client.admin.command("fsync")
    stats = server.client[store.rpartition("/")[2]].command("dbStats")
    return {"bytes of documents": stats["dataSize"], "bytes of indexes": stats["indexSize"]}


def _crawl(server: Mongod, shape: Shape, workers: int, lopsided: bool = False) -> Figures:
    """Timed from the seeding to the last worker's exit. The workers are started first, and wait."""
    store = server.new_store()
    with serve_web(shape) as web, ExitStack() as stack:
        processes: list[subprocess.Popen[str]] = []
        for number in range(1, workers + 1):
            command = [sys.executable, "-m", "antcrawl", "worker", store, "--name", f"w{number}", "--processes", "1"]
            processes.append(stack.enter_context(subprocess.Popen(command, stderr=subprocess.PIPE, text=True)))
            stack.callback(processes[-1].kill)
        for process in processes:
            assert process.stderr and "waiting" in process.stderr.readline()
        options: dict[str, Any] = {"scope": "any", "concurrency": _CONNECTIONS}
        if lopsided:
            options["assign"] = [f"{web.home(host)}=w1" for host in range(shape.hosts * 9 // 10)]
        before, started = _counters(server), time.perf_counter()
        antcrawl.crawl(web.url, store=store, detach=True, **options)
        for process in processes:
            log = process.communicate()[1]
            if process.returncode:
                raise SystemExit(f"a worker failed:\n{log}")
        seconds = time.perf_counter() - started
        costs = {name: count - before[name] for name, count in _counters(server).items()} | _sizes(server, store)
        served, status = web.counts(), antcrawl.status(store)
    if not served.pages == status.fetched == shape.pages:
        raise SystemExit(f"of {shape.pages} pages, {served.pages} were served and {status.fetched} stored")
    shares = [worker.fetched for worker in status.workers]
    return Figures(seconds, served.repeats, shares, {name: cost / shape.pages for name, cost in costs.items()})


def _row(label: str, figures: Figures) -> Sequence[str]:
    pages = sum(figures.shares)
    busiest = f"{max(figures.shares) / pages:.0%}"
    return [label, f"{figures.seconds:.1f} s", f"{pages / figures.seconds:.0f}", busiest, str(figures.repeats)]


def _rounded(number: float) -> str:
    return f"{round(number, 2 - math.floor(math.log10(number))):,.10g}"


def _scaled(name: str, total: float) -> str:
    unit, size = {"bytes": ("GB", 1e9), "microseconds": ("hours", 3.6e9)}.get(name.split()[0], ("million", 1e6))
    return f"{_rounded(total / size)} {unit}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run cluster")
    parser.add_argument("--pages", type=int, default=10_000)
    shape = Shape(hosts=200, pages=parser.parse_args().pages, latency=0.5)
    if not find_program("mongod"):
        raise SystemExit("no mongod on PATH; with micromamba, scripts/test installs one")
    with tempfile.TemporaryDirectory() as folder, Mongod(folder) as server:
        version = server.client.server_info()["version"]
        four, lopsided, one = _crawl(server, shape, 4), _crawl(server, shape, 4, True), _crawl(server, shape, 1)
    rows = [_row("1", one), _row("4", four), _row("4, with 90% of the URLs assigned to one", lopsided)]
    speed_up, slow_down = one.seconds / four.seconds, lopsided.seconds / four.seconds
    print(f"{hardware()}, MongoDB {version}; {shape.pages:,} pages.\n")
    print(markdown_table(["workers", "time", "pages a second", "busiest worker", "fetched twice"], rows))
    print(f"\nFour workers are {speed_up:.2f} times as fast as one.")
    print(f"With the lopsided rule they take {slow_down:.2f} times as long as without.\n")
    costs = [[name, _rounded(cost), _scaled(name, cost * _SIZING_PAGES)] for name, cost in four.costs.items()]
    print(markdown_table(["with four workers", "a page, measured", "100 million pages, calculated"], costs))
    return int(speed_up < _LEAST_SPEED_UP or slow_down > _MAX_SLOW_DOWN)


if __name__ == "__main__":
    raise SystemExit(main())
