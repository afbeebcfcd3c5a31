"""Chooses the extensions that rank the queue. The default, plain breadth first, loads nothing that others need."""

from collections.abc import Iterator, Mapping

from antcrawl.config.settings import Settings
from antcrawl.crawling.engine.extension import Commit, Extension
from antcrawl.features.ordering.orders import ASSET_PRIORITY, RANKED_BY, Order
from antcrawl.model import need
from antcrawl.model.rows import Discovery
from antcrawl.store.protocol import Store
from antcrawl.support.errors import UsageError


class BreadthFirstRanking(Extension):
    """The fewer clicks from a start, the sooner."""

    def before_commit(self, commit: Commit) -> None:
        for found in commit.batch.discoveries:
            found.score = -found.depth


class AssetsFirst(Extension):
    """Fetches what the pages embed before further pages, so that a crawl which stops early holds whole pages."""

    def before_commit(self, commit: Commit) -> None:
        for found in _assets_of(commit):
            found.priority = ASSET_PRIORITY

    def after_commit(self, commit: Commit) -> None:
        self.crawl.queue.reopen({found.host for found in _assets_of(commit)})


def _assets_of(commit: Commit) -> Iterator[Discovery]:
    new = (found for found in commit.batch.discoveries if found.url in commit.new and not found.request)
    return (found for found in new if not found.needs & (need.LINKS | need.SITEMAP))


def split_order(options: Mapping[str, object]) -> tuple[Order | None, Mapping[str, object]]:
    """Take a user's own order out of the options, which otherwise hold only what can be stored."""
    order = options.get("order")
    if order is None or isinstance(order, str):
        return None, options
    if not isinstance(order, Order):
        given = f"the class {order.__name__}" if isinstance(order, type) else type(order).__name__
        raise UsageError(f"order: expected a name or an instance of antcrawl.Order, not {given}")
    return order, {**options, "order": "bfs"}


def ranking_for(settings: Settings, store: Store, own: Order | None, may_rerank: bool) -> list[Extension]:
    """With `may_rerank`, a queue that was left under other options is put into the order of these."""
    plain = own is None and settings.order == "bfs"
    plain = plain and not (settings.priority or settings.prefer_lists or settings.largest_site_first)
    if plain and not (may_rerank and store.get_value(RANKED_BY)):
        return [BreadthFirstRanking()]
    from antcrawl.features.ordering.ordering import Ordering

    ordering = Ordering(settings, store, own)
    if may_rerank:
        ordering.rank_pending_rows(plain)
    if plain:
        return [BreadthFirstRanking()]
    if not ordering.overrides("rerank"):
        return [ordering]
    from antcrawl.features.ordering.reranking import Reranking  # loads numpy

    return [ordering, Reranking(ordering.order)]
