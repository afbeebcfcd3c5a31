"""Tells whether a list in another order can show anything that a run has not seen."""

from functools import cached_property
from urllib.parse import unquote

from antcrawl.crawling.real_pages import SORTED, Review, names_an_order, unordered
from antcrawl.model.links import unpack_targets
from antcrawl.model.rows import Record
from antcrawl.store.protocol import Store
from antcrawl.support.batches import batches


class Lists:
    """The lists that a run has read. It reads the store only once a link to another order waits."""

    def __init__(self, store: Store, review: Review) -> None:
        self._store = store
        self._sampled = {url for pattern, urls in review.samples.items() if pattern.startswith(SORTED) for url in urls}

    def has_read(self, url: str) -> bool:
        """Whether the same list, with the same filters, has answered in some order."""
        return unordered(url) in self._read.get(url.partition("?")[0], ())

    def shows_more(self, sample: list[Record]) -> bool:
        """Whether a sample links to anything that the other views at its paths do not, further orders apart."""
        unseen = {url for row in sample for url in _targets(row) if not _carries_an_order(url)}
        paths = {row.url.partition("?")[0] for row in sample}
        views = (url for path in paths for urls in self._read.get(path, {}).values() for url in urls)
        for urls in batches(url for url in views if url not in self._sampled):
            for row in self._store.records(urls, ["links"]).values():
                unseen.difference_update(_targets(row))
        return bool(unseen)

    def has_failing_link(self, sample: list[Record]) -> bool:
        """Whether a link that passes a sampled order on, as to a download, has failed. Other orders have their own."""
        rows = self._store.records({url for row in sample for url in _targets(row) if _carries_an_order(url)}).values()
        return any(row.needs and row.current and (row.current.status or 0) >= 400 for row in rows)

    @cached_property
    def _read(self) -> dict[str, dict[str, list[str]]]:
        """The URLs that have answered, by path and by list, for the paths that some URL sorts."""
        paths = {row.url.partition("?")[0] for row in self._store.scan() if names_an_order(row.url)}
        read: dict[str, dict[str, list[str]]] = {path: {} for path in paths}
        for row in self._store.scan():
            lists = read.get(row.url.partition("?")[0])
            if lists is not None and row.needs and row.current and row.current.succeeded:
                lists.setdefault(unordered(row.url), []).append(row.url)
        return read


def _targets(row: Record) -> list[str]:
    return unpack_targets(row.links).targets if row.links else []


def _carries_an_order(url: str) -> bool:
    """Whether a URL names an order, or holds a URL that does, as the way back from a form to log in does."""
    return names_an_order("?" + unquote(url).replace("?", "&"))
