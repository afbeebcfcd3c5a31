"""`antcrawl check` beside lychee, wget2, Crawlee and Scrapy."""

from benchmarks.comparison import compare
from benchmarks.peers.tools import CHECKERS
from benchmarks.sites import ROOTS


def main() -> int:
    return compare("check", CHECKERS, list(ROOTS), {})


if __name__ == "__main__":
    raise SystemExit(main())
