"""A seeded synthetic web on loopback, for benchmarks that need more hosts, pages or faults than real sites have.

    with serve_web(Shape(hosts=200, pages=100_000, latency=0.1)) as web:
        ...  # crawl web.url
        print(web.counts())

A page's links are 40% navigation, 40% neighbours and 20% uniformly random; `synthetic_pages` has the detail.
Run as a benchmark, it fetches every page with a bare client and prints what a page costs the server.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import IO

import uvloop

from benchmarks.synthetic_pages import Shape, host_address
from benchmarks.tables import hardware, markdown_table

__all__ = ["Counts", "Shape", "SyntheticWeb", "serve_web"]

_CONNECTIONS = 32
_CONTENT_LENGTH = re.compile(rb"Content-Length: (\d+)")


@dataclass(frozen=True)
class Counts:
    """Totals since the server became ready."""

    requests: int
    pages: int
    """Distinct pages sent in full."""
    repeats: int
    """Pages sent in full again."""
    cpu_seconds: float


class SyntheticWeb:
    def __init__(self, port: int, questions: IO[str], answers: IO[str]) -> None:
        self.port = port
        self.url = self.home(0)
        self._questions = questions
        self._answers = answers

    def home(self, host: int) -> str:
        return f"http://{host_address(host)}:{self.port}/"

    def counts(self) -> Counts:
        print(file=self._questions, flush=True)
        return Counts(*json.loads(self._answers.readline()))


@contextmanager
def serve_web(shape: Shape, port: int = 0) -> Iterator[SyntheticWeb]:
    """Serves the web from a subprocess. More than one host needs the namespace that benchmarks/run makes."""
    command = [sys.executable, "-m", "benchmarks.synthetic_server", json.dumps(asdict(shape)), str(port)]
    project = Path(__file__).resolve().parents[1]
    with subprocess.Popen(command, cwd=project, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
        assert server.stdin and server.stdout
        try:
            if not (line := server.stdout.readline()):
                raise SystemExit("the synthetic web did not start")
            yield SyntheticWeb(int(line), server.stdin, server.stdout)
        finally:
            server.terminate()


async def _fetch_runs(port: int, runs: Iterator[tuple[int, range]]) -> None:
    for host, positions in runs:
        reader, writer = await asyncio.open_connection(host_address(host), port)
        for position in positions:
            writer.write(b"GET %b HTTP/1.1\r\nHost: web\r\n\r\n" % (b"/p/%d" % position if position else b"/"))
            length = _CONTENT_LENGTH.search(await reader.readuntil(b"\r\n\r\n"))
            assert length
            await reader.readexactly(int(length[1]))
        writer.close()


async def _fetch_all(shape: Shape, port: int) -> None:
    """Asks for each page once, up to a hundred on a connection."""
    sizes = (len(range(host, shape.pages, shape.hosts)) for host in range(shape.hosts))
    runs = ((host, range(size)[at : at + 100]) for host, size in enumerate(sizes) for at in range(0, size, 100))
    await asyncio.gather(*(_fetch_runs(port, runs) for _ in range(_CONNECTIONS)))


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run synthetic")
    parser.add_argument("--hosts", type=int, default=100)
    parser.add_argument("--pages", type=int, default=100_000)
    parser.add_argument("--links", type=int, default=50)
    try:
        shape = Shape(**vars(parser.parse_args()))
    except ValueError as error:
        parser.error(str(error))
    with serve_web(shape) as web:
        started = time.perf_counter()
        uvloop.run(_fetch_all(shape, web.port))
        wall = time.perf_counter() - started
        counts = web.counts()
    cost = counts.cpu_seconds / counts.requests
    row = [f"{shape.hosts:,}", f"{counts.pages:,}", f"{counts.pages / wall:,.0f}", f"{cost * 1e6:.1f} µs"]
    print(f"{hardware()}.\n\n{markdown_table(['hosts', 'pages served', 'pages a second', 'server CPU a page'], [row])}")
    return int(counts.pages != shape.pages)


if __name__ == "__main__":
    raise SystemExit(main())
