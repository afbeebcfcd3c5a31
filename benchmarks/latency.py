"""How close a crawl over many slow hosts comes to what its connections or the CPU allow."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

from benchmarks.loopback import require_isolation
from benchmarks.scale import ANTCRAWL, run_checked
from benchmarks.synthetic import Shape, serve_web
from benchmarks.tables import hardware, markdown_table


def pages_a_second(shape: Shape, connections: int) -> float:
    with serve_web(shape) as web, tempfile.TemporaryDirectory() as folder:
        options = ["--scope", "any", "--concurrency", str(connections), "--store", str(Path(folder, "web.antcrawl"))]
        run = run_checked([*ANTCRAWL, "crawl", web.url, *options])
        if web.counts().pages != shape.pages:
            raise SystemExit("the crawl missed pages")
    return shape.pages / run.wall_seconds


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run latency")
    parser.add_argument("--hosts", type=int, default=200)
    parser.add_argument("--pages", type=int, default=60_000)
    parser.add_argument("--latency", type=float, default=0.1)
    parser.add_argument("--connections", type=int, default=500)
    arguments = parser.parse_args()
    require_isolation()
    shape = Shape(hosts=arguments.hosts, pages=arguments.pages, latency=arguments.latency)
    rates = {
        "the connections allow (calculated)": arguments.connections / arguments.latency,
        "the CPU allows (the same crawl with no latency)": pages_a_second(
            replace(shape, latency=0), arguments.connections
        ),
        "reached": pages_a_second(shape, arguments.connections),
    }
    print(f"{hardware()}.\n\n{markdown_table(['', 'pages a second'], [[k, f'{v:,.0f}'] for k, v in rates.items()])}\n")
    *limits, reached = rates.values()
    print(f"That is {reached / min(limits):.0%} of the lower limit.")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
