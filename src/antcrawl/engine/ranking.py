"""Gives each new row its place in the queue."""

from antcrawl.engine.ledger import Entry
from antcrawl.model.rows import Batch


class Ranking:
    """Breadth first: the fewer clicks from a start, the sooner."""

    def amend(self, entries: list[Entry], batch: Batch, new: set[str]) -> None:
        for found in batch.discoveries:
            found.score = -found.depth
