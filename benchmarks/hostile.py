"""What one hostile URL costs a crawl of honest hosts, in time and in memory."""

import tempfile
from pathlib import Path

from benchmarks.loopback import require_isolation
from benchmarks.scale import ANTCRAWL, run_checked
from benchmarks.synthetic import Shape, serve_web
from benchmarks.tables import hardware, markdown_table, megabytes
from tests.commands.hostile.attacks import FAILING
from tests.support.replies import anchors
from tests.support.server import Server

_HONEST = Shape(hosts=4, pages=3_000, latency=0.05)
_ATTACKS = ("gzip bomb", "br bomb", "zstd bomb", "endless page", "million links", "byte a second", "endless headers")


def _row(name: str) -> list[str]:
    with serve_web(_HONEST) as web, Server() as evil, tempfile.TemporaryDirectory() as folder:
        evil["/"], evil["/evil"] = anchors("/evil"), FAILING[name][0] if name in FAILING else "<p>harmless"
        if name.endswith("bomb"):
            FAILING[name][0](None)  # compress it before the clock starts
        options = ["--scope", "any", "--max-request-time", "4", "--store", str(Path(folder, "web.antcrawl"))]
        run = run_checked([*ANTCRAWL, "crawl", web.url, evil.url, *options])
        if web.counts().pages != _HONEST.pages or not evil.requests("/evil"):
            raise SystemExit(f"with {name}, the crawl missed pages")
    return [name, f"{run.wall_seconds:.1f} s", megabytes(run.peak_bytes)]


def main() -> int:
    require_isolation()
    rows = [_row(name) for name in ("none", *_ATTACKS)]
    print(f"{hardware()}.\n\n{markdown_table(['attack', 'wall', 'peak memory'], rows)}")
    return 0


if __name__ == "__main__":
    raise SystemExit(main())
