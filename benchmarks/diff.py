"""The time and memory that `diff` takes for two stores of the synthetic web's pages.

The new site has another template. In the "redesign", one page in ten has another URL. In the
"migration", every page has another URL and a changed text, so that each must be found by its content.
"""

import argparse
import json
import tempfile
from contextlib import closing
from pathlib import Path

import msgspec

from antcrawl.config.settings import Settings
from antcrawl.crawling.workers.reader import Reader
from antcrawl.extract.extractor import Resource
from antcrawl.extract.registry import HTML
from antcrawl.model import need
from antcrawl.model.body import body_from
from antcrawl.model.plan import Plan
from antcrawl.model.result import Result
from antcrawl.model.rows import Batch, Discovery, Outcome
from antcrawl.model.task import FetchResult
from antcrawl.store.connect import connect_store
from antcrawl.store.protocol import plan_value
from antcrawl.support.batches import batches
from benchmarks.measure import measure
from benchmarks.scale import ANTCRAWL
from benchmarks.synthetic_pages import Pages, Shape
from benchmarks.tables import hardware, markdown_table, megabytes

_MOVED_EVERY = {"redesign": 10, "migration": 1}


def _fill(path: Path, count: int, moved_every: int = 0) -> None:
    """Store what a crawl would, through the crawl's own reader, without the time that serving the pages takes."""
    host = "new.test" if moved_every else "old.test"
    plan, pages = Plan("crawl", [f"https://{host}/"]), Pages(Shape(pages=count), 80)
    reader = Reader(plan, Settings())
    with closing(connect_store(path, writing=True, create=True)) as store:
        store.commit(Batch(values=plan_value(plan)))
        for numbers in batches(range(count)):
            batch = Batch()
            for number in numbers:
                data, url = pages.render(number), plan.starts[0] + (f"p/{number}" if number else "")
                if moved_every:
                    data = data.replace(b"</title>", b" | New</title>").replace(b"<nav>", b"<header>New</header><nav>")
                if number and moved_every and number % moved_every == 0:
                    data = data.replace(b"</main>", b"<p>This sentence is new on page %d.</main>" % number)
                    url = _moved(plan.starts[0], number)
                body, needs = body_from(data), need.FETCH | need.ENTER | need.LINKS | need.LINKED
                fetched = FetchResult(
                    Result(200, content_type="text/html", size=len(data), digest=body.digest), body=body
                )
                reader.read(Resource(url, data), needs, fetched, HTML)
                batch.discoveries.append(Discovery(url, host, needs))
                batch.outcomes.append(Outcome(url, need.EVERYTHING, 0, msgspec.structs.replace(fetched, places=None)))
            store.commit(batch)


def _moved(root: str, number: int) -> str:
    return f"{root}articles/x{number * 2654435761 % 2**32:x}/"


def _row(folder: Path, count: int, kind: str) -> list[str]:
    new, report = folder / f"{kind}.antcrawl", folder / "report.json"
    _fill(new, count, _MOVED_EVERY[kind])
    run = measure([*ANTCRAWL, "diff", folder / "old.antcrawl", new, "-o", report], time_limit=7200)
    if run.exit_code != 1:
        raise SystemExit(f"diff exited with {run.exit_code}:\n{run.output}")
    with report.open() as lines:
        rows = (json.loads(line.rstrip(",\n")) for line in lines if line.startswith('{"path"'))
        marks = [row["suggestion"] == _moved("/", int(row["path"][3:])) for row in rows if row["change"] == "missing"]
    new.unlink()
    times = [f"{run.wall_seconds:.1f} s", f"{run.cpu_seconds:.1f} s"]
    return [f"{count:,}", kind, *times, megabytes(run.peak_bytes), f"{sum(marks):,} of {len(marks):,}"]


def main() -> None:
    parser = argparse.ArgumentParser(prog="benchmarks/run diff")
    parser.add_argument("--pages", type=int, nargs="+", default=[100_000, 1_000_000], help="the size of each store")
    parser.add_argument("--kinds", nargs="+", choices=tuple(_MOVED_EVERY), default=tuple(_MOVED_EVERY))
    arguments = parser.parse_args()
    rows = []
    for count in arguments.pages:
        with tempfile.TemporaryDirectory() as folder:
            _fill(Path(folder, "old.antcrawl"), count)
            rows += [_row(Path(folder), count, kind) for kind in arguments.kinds]
    print(f"{hardware()}.\n\n{markdown_table(['pages', 'change', 'wall', 'CPU', 'peak memory', 'found'], rows)}")


if __name__ == "__main__":
    main()
