"""Crawl orders and their interface. The engine keeps every score in the store, so an order holds no URLs itself."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from antcrawl.model.link_graph import LinkGraph

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

RANKED_BY = "ranked_by"  # the store's record of what its queue's scores mean; None is plain breadth first
ASSET_PRIORITY = 3 << 31  # This is above any that --priority or --ageing gives, and below the refresh's lane.


@dataclass(slots=True)
class Fetched:
    """A page that has just been fetched."""

    url: str
    depth: int
    score: float
    title: str | None = None
    targets: Sequence[str] = ()  # the other pages in scope that it links or redirects to, each once
    history: float = 0.0  # the order may change this number; it is stored with the page


class Order:
    """Subclass this and override any of the three methods. Higher scores go first; ties go by discovery."""

    memory: dict[str, Any]  # This JSON-like state is set before the first call, saved, and restored on a resume.

    def score(self, url: str, depth: int, parent: Fetched | None) -> float:
        """The score of a URL that has just been found. A start, or a URL queued under another order, has no parent."""
        return 0.0

    def credit(self, page: Fetched) -> Mapping[str, float]:
        """Amounts to add to the scores of known URLs, now that `page` is fetched."""
        return {}

    def rerank(self, graph: LinkGraph) -> Sequence[float] | NDArray[np.float64] | None:
        """New scores, by page number. It is called on a thread, at growing intervals."""
        return None


class BreadthFirst(Order):
    """The fewer clicks from a start, the sooner."""

    def score(self, url: str, depth: int, parent: Fetched | None) -> float:
        return -depth


class DepthFirst(Order):
    """What a page links to goes before that page's siblings."""

    def score(self, url: str, depth: int, parent: Fetched | None) -> float:
        # The parent's score is used because a redirect does not raise the depth.
        return parent.score + 1 if parent else depth


class Opic(Order):
    """On-line Page Importance Computation (Abiteboul, Preda and Cobena, 2003). A page's score is its cash.

    Each start brings one unit. After that cash only moves, so the pages and the virtual page keep the same total.
    """

    def score(self, url: str, depth: int, parent: Fetched | None) -> float:
        known = self.memory["known"] = self.memory.get("known", 0) + 1
        if parent is None:
            return 1.0
        # The virtual page links to every page. A page gets its share when it is found, so no other row is written.
        share: float = self.memory.get("virtual", 0.0) / known
        self._pay_virtual_page(-share)
        return share

    def credit(self, page: Fetched) -> Mapping[str, float]:
        cash = page.score
        page.history += cash
        if not page.targets:
            self._pay_virtual_page(cash)
            return {page.url: -cash}
        return {**dict.fromkeys(page.targets, cash / len(page.targets)), page.url: -cash}

    def _pay_virtual_page(self, amount: float) -> None:
        self.memory["virtual"] = self.memory.get("virtual", 0.0) + amount
