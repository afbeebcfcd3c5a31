"""PageRank, and the order that computes it over the part of the site seen so far."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from antcrawl.policy.orders.base import Fetched, LinkGraph, Order

DAMPING = 0.85
_MAX_STEPS = 200


def pagerank(graph: LinkGraph, tolerance: float = 1e-9) -> NDArray[np.float64]:
    """By page number, summing to 1. A page without links shares its rank among all pages."""
    size = graph.size
    if not size:
        return np.zeros(0)
    degree = np.zeros(size)
    for sources, _ in graph.edges():
        np.add.at(degree, sources, 1.0)
    passed = DAMPING / np.maximum(degree, 1.0)
    rank = np.full(size, 1 / size)
    for _step in range(_MAX_STEPS):
        share, following = rank * passed, np.zeros(size)
        for sources, targets in graph.edges():
            np.add.at(following, targets, share[sources])
        following += (1 - following.sum()) / size
        moved, rank = np.abs(following - rank).sum(), following
        if moved < tolerance:
            break
    return rank


class PartialPageRank(Order):
    """Scores are scaled so that a page without in-links has 1, however far the crawl has grown."""

    def score(self, url: str, depth: int, parent: Fetched | None) -> float:
        return 1.0

    def credit(self, page: Fetched) -> Mapping[str, float]:
        """Approximate the ranks with one step of the iteration, until the next full computation."""
        return dict.fromkeys(page.targets, DAMPING * page.score / max(1, len(page.targets)))

    def rerank(self, graph: LinkGraph) -> NDArray[np.float64]:
        rank = pagerank(graph, tolerance=1e-3)
        passed = np.zeros(graph.size, bool)
        for sources, _ in graph.edges():
            passed[sources] = True
        floor = (1 - DAMPING * float(rank[passed].sum())) / max(1, graph.size)
        return rank / floor
