"""`antcrawl crawl` beside Crawlee, both keeping every page's body."""

from benchmarks.comparison import Trial, compare
from benchmarks.peers.tools import CRAWLERS
from benchmarks.tables import megabytes


def _fetched(trial: Trial) -> str:
    return megabytes(trial.traffic.body_bytes)


def _store(trial: Trial) -> str:
    if not trial.bytes_on_disk or not trial.traffic.body_bytes:
        return "-"
    return f"{megabytes(trial.bytes_on_disk)} ({trial.bytes_on_disk / trial.traffic.body_bytes:.1%})"


def main() -> int:
    return compare("crawl", CRAWLERS, ["jdk"], {"fetched": _fetched, "store on disk": _store})


if __name__ == "__main__":
    raise SystemExit(main())
