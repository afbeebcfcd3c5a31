"""Gives each new row its place in the queue. Plain breadth first is all here; anything else is loaded on demand."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING

from antcrawl.model.errors import UsageError

if TYPE_CHECKING:
    from antcrawl.config.settings import Settings
    from antcrawl.engine.engine import Engine
    from antcrawl.engine.extension import Entry
    from antcrawl.model.rows import Batch
    from antcrawl.policy.orders.base import Order
    from antcrawl.store.protocol import Store

# A stored priority above any that --priority gives, and below REFRESHING.
AGED = 1 << 32

RANKED_BY = "ranked_by"  # the store's note of what its queue's scores mean; None is plain breadth first


class Ranking:
    """Breadth first: the fewer clicks from a start, the sooner."""

    priority = 0  # of every new row

    def amend(self, entries: list[Entry], batch: Batch, new: set[str]) -> None:
        for found in batch.discoveries:
            found.score = -found.depth
        if self.priority:
            for found in batch.discoveries:
                found.priority = self.priority * (found.url in new)

    def attach(self, engine: Engine) -> None:
        """Join the engine whose ledger this amends."""


def split_order(options: Mapping[str, object]) -> tuple[Order | None, Mapping[str, object]]:
    """Take a user's own order out of the options, which otherwise hold only what can be stored."""
    order = options.get("order")
    if order is None or isinstance(order, str):
        return None, options
    from antcrawl.policy.orders.base import Order

    if not isinstance(order, Order):
        given = f"the class {order.__name__}" if isinstance(order, type) else type(order).__name__
        raise UsageError(f"order: expected a name or an instance of antcrawl.Order, not {given}")
    return order, {**options, "order": "bfs"}


def ranking_for(settings: Settings, store: Store, own: Order | None, may_rerank: bool) -> Ranking:
    """With `may_rerank`, a queue that was left under other options is put into the order of these."""
    plain = own is None and settings.order == "bfs"
    plain = plain and not (settings.priority or settings.prefer_lists or settings.largest_site_first)
    if plain and not (may_rerank and store.get_value(RANKED_BY)):
        return Ranking()
    from antcrawl.features.ordering.ordering import Ordering

    ordering = Ordering(settings, store, own)
    if may_rerank:
        ordering.take_over(plain)
    return Ranking() if plain else ordering
