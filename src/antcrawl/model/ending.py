"""How a run ends."""

from enum import StrEnum


class Ending(StrEnum):
    FINISHED = "finished"
    LIMIT = "limit"
    PAUSED = "paused"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
    DETACHED = "detached"  # the store was seeded, and workers will do the crawl
