"""Depth first: what a page links to goes before that page's siblings."""

from antcrawl.policy.orders.base import Fetched, Order


class DepthFirst(Order):
    def score(self, url: str, depth: int, parent: Fetched | None) -> float:
        # Not the depth itself, which a redirect does not raise.
        return parent.score + 1 if parent else depth
