"""A crawl of the synthetic web at two sizes: does it keep its rate and its memory, and resume at once?"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.loopback import require_isolation
from benchmarks.measure import Measurement, measure
from benchmarks.synthetic import Shape, SyntheticWeb, serve_web
from benchmarks.tables import hardware, markdown_table, megabytes

_TIME_LIMIT = 3600
_KILLED_AT_SHARE = 0.2  # of the pages; by then nearly all are known, so the queue is near its longest
ANTCRAWL = [sys.executable, "-m", "antcrawl"]


def _crawl_command(web: SyntheticWeb, store: Path) -> list[str]:
    few_files = ["sh", "-c", 'ulimit -n 256 && exec "$@"', "sh"]
    return [
        *few_files,
        *ANTCRAWL,
        "crawl",
        web.url,
        "--scope",
        "any",
        "--host-concurrency",
        "64",
        "--store",
        str(store),
    ]


def run_checked(command: list[str]) -> Measurement:
    run = measure(command, time_limit=_TIME_LIMIT)
    if run.exit_code:
        raise SystemExit(f"{' '.join(command)} exited with {run.exit_code}:\n{run.output}")
    return run


def _whole_crawl(shape: Shape, read_back: bool) -> tuple[Measurement, list[list[str]]]:
    with serve_web(shape) as web, tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "web.antcrawl")
        run = run_checked(_crawl_command(web, store))
        if (counts := web.counts()).pages != shape.pages or counts.repeats:
            raise SystemExit(f"{shape.pages:,} pages should each be fetched once, but the server saw {counts}")
        runs = {f"crawl, to a store of {megabytes(store.stat().st_size)}": run}
        if read_back:
            runs["report"] = run_checked([*ANTCRAWL, "report", str(store), "-f", "json", "-o", "/dev/null"])
            runs["export jsonl"] = run_checked([*ANTCRAWL, "export", str(store), "-f", "jsonl", "-o", "/dev/null"])
    rows = []
    for name, one in runs.items():
        speed = [f"{one.wall_seconds:.0f} s", f"{shape.pages / one.wall_seconds:,.0f}"]
        rows.append([name, f"{shape.hosts:,}", f"{shape.pages:,}", *speed, megabytes(one.peak_bytes)])
        print(" ".join(rows[-1]), f"({one.cpu_seconds:.0f} s of CPU)", file=sys.stderr)
    return run, rows


def _seconds_to_resume(shape: Shape) -> float:
    """From starting the command again after kill -9 until the server has sent a page that it had not sent before."""
    with serve_web(shape) as web, tempfile.TemporaryDirectory() as folder:
        command = _crawl_command(web, Path(folder, "web.antcrawl"))

        def run_until(pages: float, poll: float) -> float:
            started = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.DEVNULL) as crawl:
                try:
                    while web.counts().pages <= pages:
                        if crawl.poll() is not None or time.perf_counter() - started > _TIME_LIMIT:
                            raise SystemExit("the crawl ended early, or never")
                        time.sleep(poll)
                    return time.perf_counter() - started
                finally:
                    crawl.kill()

        run_until(shape.pages * _KILLED_AT_SHARE, 0.5)
        time.sleep(0.5)  # for the last answers to leave the server
        return run_until(web.counts().pages, 0.01)


def main() -> int:
    parser = argparse.ArgumentParser(prog="benchmarks/run scale")
    parser.add_argument("--hosts", type=int, default=1)
    parser.add_argument("--pages", type=int, action="append", help="repeatable (default: 100000 and 1000000)")
    parser.add_argument("--crawl-only", action="store_true", help="leave out the resume, the report and the export")
    arguments = parser.parse_args()
    require_isolation()
    shapes = [Shape(hosts=arguments.hosts, pages=pages) for pages in sorted(arguments.pages or [100_000, 1_000_000])]
    results = [_whole_crawl(shape, shape is shapes[-1] and not arguments.crawl_only) for shape in shapes]
    header = ["command", "hosts", "pages", "wall", "pages a second", "peak memory"]
    print(f"{hardware()}.\n\n{markdown_table(header, [row for _, rows in results for row in rows])}\n", flush=True)
    small, large = results[0][0], results[-1][0]
    rate = shapes[-1].pages / large.wall_seconds / (shapes[0].pages / small.wall_seconds)
    memory = large.peak_bytes / small.peak_bytes
    print(f"The largest keeps {rate:.0%} of the smallest's rate, in {memory:.2f} times its memory.")
    if not arguments.crawl_only:
        print(f"After kill -9 it is fetching again in {_seconds_to_resume(shapes[-1]):.2f} s.")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
