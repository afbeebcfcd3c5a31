"""Sets `duplicate_of`, by looking each page up in the store's index of the originals. It never compares all pairs.

An original is filed under its digest, and under its headings. Where many pages have the same headings, it is filed
under those and each byte of its SimHash instead: two that differ in under eight bits share a byte.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import Protocol

import xxhash

from antcrawl.engine.extension import Commit, Extension
from antcrawl.model import need
from antcrawl.model.result import Result
from antcrawl.model.rows import Batch, Record
from antcrawl.model.urls import WEB_SCHEMES, target_of

MAX_DISTANCE = 6  # bits of 64
_BUCKET = 16  # the most originals under one key
_WORD = re.compile(r"\w+")


class Lookup(Protocol):
    """The part of a store that is read."""

    def records(self, urls: Collection[str]) -> dict[str, Record]: ...

    def similar(self, keys: Collection[int]) -> list[tuple[int, int, str]]: ...


class Duplicates(Extension):
    def before_commit(self, commit: Commit) -> None:
        mark_duplicates(self.crawl.store, commit)


def mark_duplicates(store: Lookup, commit: Commit) -> None:
    pages = {
        entry.task.url: entry.result
        for entry in commit.entries
        if entry.fetched and entry.result.succeeded and entry.result.digest and not entry.task.needs & need.SITEMAP
    }
    if pages:
        _Round(store, pages, commit.batch).run(commit.new)


class _Round:
    """One batch, with the part of the index that it touches."""

    def __init__(self, store: Lookup, pages: dict[str, Result], batch: Batch) -> None:
        self._store, self._pages, self._batch = store, pages, batch
        self._index: defaultdict[int, dict[str, int]] = defaultdict(dict)
        self._loaded: set[int] = set()
        self._results: dict[str, Result | None] = dict(pages)

    def run(self, new: set[str]) -> None:
        keys = {url: (_exact_key(page), _key(page.outline)) for url, page in self._pages.items()}
        self._load(key for pair in keys.values() for key in pair)
        declared = {url: page.canonical for url, page in self._pages.items() if _declares_another(url, page)}
        rows = self._store.records(set(filter(None, declared.values())))
        self._results = {url: row.result for url, row in rows.items()} | self._results
        crawled = new | {url for url, row in rows.items() if row.needs & need.FETCH}
        for page in self._pages.values():
            page.duplicate_of = None
        for url, page in self._pages.items():
            canonical = declared.get(url)
            if canonical in crawled and canonical and self._can_stand_for(canonical, url):
                page.duplicate_of = canonical
            else:
                self._look_up(url, page, *keys[url])

    def _can_stand_for(self, canonical: str, url: str) -> bool:
        result = self._results.get(canonical)
        if result is None:
            return True
        return result.succeeded and result.duplicate_of != url

    def _look_up(self, url: str, page: Result, exact: int, headings: int) -> None:
        page.duplicate_of = self._first(url, page, self._index[exact])
        if page.duplicate_of:
            return
        keys = [exact]
        if page.simhash is not None:
            near = [headings]
            if len(self._index[headings]) >= _BUCKET:
                near += [_key(page.outline, band, page.simhash >> 8 * band & 255) for band in range(8)]
                self._load(near)
            filed = {other: simhash for key in near for other, simhash in self._index[key].items()}
            close = [other for other, simhash in filed.items() if _distance(simhash, page.simhash) <= MAX_DISTANCE]
            page.duplicate_of = self._first(url, page, close)
            keys += near
        for key in () if page.duplicate_of else keys:
            if len(self._index[key]) < _BUCKET or url in self._index[key]:
                self._index[key][url] = page.simhash or 0
                self._batch.fingerprints.append((key, page.simhash or 0, url))

    def _first(self, url: str, page: Result, candidates: Collection[str]) -> str | None:
        """A page may have changed since it was filed, so its present result decides."""
        if unknown := [other for other in candidates if other not in self._results]:
            rows = self._store.records(unknown)
            self._results |= {
                other: row.result if row.needs and not row.refusal else None for other, row in rows.items()
            }
        for other in candidates:
            original = self._results.get(other)
            if other != url and original and original.succeeded and not original.duplicate_of:  # noqa: SIM102
                if _exact_key(original) == _exact_key(page) or are_near(original, page):
                    return other
        return None

    def _load(self, keys: Iterable[int]) -> None:
        wanted = set(keys) - self._loaded
        self._loaded |= wanted
        for key, simhash, url in self._store.similar(wanted):
            self._index[key][url] = simhash


def _key(*parts: object) -> int:
    return xxhash.xxh3_64_intdigest(repr(parts).encode()) >> 1


def _exact_key(page: Result) -> int:
    """A short page may differ from another in nothing but what the content digest is blind to."""
    return _key(page.digest) if page.simhash is None else page.content_digest


def _distance(one: int, other: int) -> int:
    return ((one ^ other) & (1 << 64) - 1).bit_count()


def are_near(one: Result, other: Result) -> bool:
    if one.simhash is None or other.simhash is None or one.outline != other.outline:
        return False
    words, other_words = (set(_WORD.findall((page.title or "").lower())) for page in (one, other))
    return _distance(one.simhash, other.simhash) <= MAX_DISTANCE and (words <= other_words or other_words <= words)


def _declares_another(url: str, page: Result) -> bool:
    """Not if it respells the page's own URL, or is the home page, which careless templates name on every page."""
    canonical = page.canonical
    if canonical is None or not canonical.startswith(WEB_SCHEMES):
        return False
    if canonical.partition(":")[2].rstrip("/") == url.partition(":")[2].rstrip("/"):
        return False
    return target_of(canonical) != "/"
