"""A page as a comparison knows it, and what is left of its title and text without the site's template."""

import re
from array import array
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from math import sqrt
from typing import NamedTuple
from urllib.parse import unquote

import msgspec
from xxhash import xxh3_64_intdigest

from antcrawl.extract.content.own_text import own_root
from antcrawl.extract.content.sketch import SKETCH_SIZE, sketch_of
from antcrawl.extract.html.streaming import parse_page
from antcrawl.extract.registry import HTML, UNTYPED, XHTML, format_of
from antcrawl.index.pages import IndexedPage, NotKeptError
from antcrawl.migration.side import Side, is_document
from antcrawl.model.body import decompress
from antcrawl.model.indexability import NotIndexable, plain_url
from antcrawl.model.rows import Record

_SAMPLED_PAGES = 300
_KEPT_HASHES = 96
_LEAST_HASHES = 8  # Fewer say nothing of a text.
_TEMPLATE_SHARE = 0.4
_NO_LIMIT = (1 << 32) - 1
_TITLE_BREAK = re.compile(r"\s+(?:[-|–—·•»«/>]|::)\s+")
_SECTION_NUMBER = re.compile(r"^(?:(?:chapter|part|appendix|section)\s+\w{1,4}\.|\w{1,3}(?:\.\d+)+\.?|\d+\.)\s+", re.I)
_WORD = re.compile(r"[^\W_]+")
_SCRIPT_ENDING = re.compile(r"(?:/index)?\.(?:php|aspx?|jsp|s?html?|xhtml|cfm)$")


class Page(msgspec.Struct, array_like=True, gc=False):
    path: str
    is_known: bool = True  # It is false for a URL from a list, of which only the path is known.
    is_document: bool = False
    title: str = ""
    name: str = ""  # These are the words of its title, without the site's name.
    content_id: int = 0  # Pages that share it have the same content.
    noindex: bool | None = None
    canonical: str | None = None
    is_shell: bool = False
    body: tuple[str, str | None, bool] | None = None  # These are its digest and charset, and whether it is XML.
    text: bytes | None = None  # This is what `Reading.own_text` gives, once that has been asked for.


class Overlap(NamedTuple):
    """How two texts compare, as their samples show it."""

    likeness: float
    left: float  # This share of the old text is in the new.
    growth: float  # The new text is so many times as long.


SAME = Overlap(1.0, 1.0, 1.0)


class Reading:
    """Makes pages of both sides' rows. What most pages of one side share is taken for its template."""

    def __init__(self, sides: Sequence[Side]) -> None:
        self._template: set[int] = set()
        self._site_names: set[str] = set()
        for side in sides:
            sample = {page.content_id: page for page in islice(self.pages(side, as_is=True), _SAMPLED_PAGES)}.values()
            self._template |= _common_hashes([page.text or _sketch_body(side, page) for page in sample])
            titles = {page.title for page in sample if page.title}
            counts = Counter(part for title in titles for part in set(_parts_of(title)))
            self._site_names |= {part for part, count in counts.items() if count >= max(2, len(titles) / 2)}

    def pages(self, side: Side, as_is: bool = False) -> Iterator[Page]:
        """Give a side's pages and documents that work. With `as_is`, a sketch keeps the template's text."""
        for path, row in side.rows():
            if has_content(row):
                yield self.page(side, path, row, as_is)

    def page(self, side: Side, path: str, row: Record, as_is: bool = False) -> Page:
        result = row.current
        assert result
        title = " ".join((result.title or "").split())
        page = Page(path, True, not result.is_page, title, self.name_of(title), result.content_digest)
        page.noindex, page.canonical = result.noindex, result.canonical
        page.is_shell = result.is_shell and result.rendered_text is None
        if result.sketch is not None:
            page.text = result.sketch if as_is else self._without_template(result.sketch)
        elif result.is_page and result.digest and side.index.profile.keeps_bodies:
            page.body = result.digest, result.charset, format_of(result.content_type) is XHTML
        if not page.content_id:
            content = (
                title.encode(errors="replace") + result.sketch if result.sketch else (result.digest or "").encode()
            )
            page.content_id = xxh3_64_intdigest(content or row.url.encode()) >> 1
        if page.noindex is None and result.is_page:  # An earlier release stored it.
            with suppress(NotKeptError):
                stored = IndexedPage(side.index.store, side.index.plan, row, result)
                page.noindex = stored.why_not_indexable is NotIndexable.NOINDEX
        return page

    def name_of(self, title: str) -> str:
        return " ".join(part for part in _parts_of(title) if part not in self._site_names)

    def own_text(self, side: Side | None, page: Page) -> bytes:
        """Give the largest hash that the sample covers, and then its hashes. It is empty if the text is unknown."""
        if page.text is None:
            page.text = self._without_template(_sketch_body(side, page)) if side and page.body else b""
        return page.text

    def _without_template(self, sketch: bytes) -> bytes:
        hashes = array("I", sketch)
        limit = hashes[-1] if len(hashes) == SKETCH_SIZE else _NO_LIMIT
        own = hashes if self._template.isdisjoint(hashes) else [one for one in hashes if one not in self._template]
        limit = own[_KEPT_HASHES - 1] if len(own) > _KEPT_HASHES else limit
        return array("I", [limit, *own[:_KEPT_HASHES]]).tobytes()


def has_content(row: Record) -> bool:
    """Whether it is an HTML page or a document that works, and is no redirect."""
    result = row.current
    if not (result and result.succeeded) or result.location or result.forwards_to not in (None, row.url):
        return False
    return (result.is_page and format_of(result.content_type) in (HTML, XHTML, UNTYPED)) or is_document(row.url, result)


def hashes_of(text: bytes) -> Sequence[int]:
    return array("I", text[4:])


def overlap(old: bytes, new: bytes) -> Overlap | None:
    """Compare two own texts. Give None if they are unknown, or too short to tell."""
    if not (old and new):
        return None
    ours, theirs = array("I", old), array("I", new)
    if max(len(ours), len(theirs)) <= _LEAST_HASHES:
        return None
    if old == new:
        return SAME
    limit = min(ours[0], theirs[0])
    ours, theirs = (hashes[1 : bisect_right(hashes, limit, 1)] for hashes in (ours, theirs))
    shared = len(set(ours).intersection(theirs))
    likeness = shared / (sqrt(len(ours) * len(theirs)) or 1)
    if len(ours) < _LEAST_HASHES:
        return SAME._replace(likeness=likeness)
    return Overlap(likeness, shared / len(ours), len(theirs) / len(ours))


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


@lru_cache(maxsize=64)
def slug_of(path: str) -> str:
    """Give the words that name a page in its path: those of the last part, or of a query's last value."""
    address, _, query = path.partition("?")
    last = query.rpartition("=")[2] if query else _SCRIPT_ENDING.sub("", plain_url(address)).rpartition("/")[2]
    return " ".join(words_of(unquote(last)))


def _parts_of(title: str) -> Iterable[str]:
    return filter(None, (" ".join(words_of(part)) for part in _TITLE_BREAK.split(_SECTION_NUMBER.sub("", title))))


def _sketch_body(side: Side, page: Page) -> bytes:
    if page.body is None:
        return b""
    (digest, charset, is_xml), store = page.body, side.index.store
    data = b"".join(decompress(parts, store.body)) if (parts := list(store.body(digest))) else b""
    return sketch_of(own_root(parse_page(data, charset, is_xml)))


def _common_hashes(sketches: list[bytes]) -> set[int]:
    """A long page's sketch ends at a small hash, so a hash counts only among the pages that could show it."""
    samples = [array("I", sketch) for sketch in sketches if sketch]
    limits = sorted(hashes[-1] if len(hashes) == SKETCH_SIZE else _NO_LIMIT for hashes in samples)
    counts = Counter(one for hashes in samples for one in hashes)

    def is_common(one: int, count: int) -> bool:
        possible = len(limits) - bisect_left(limits, one)
        return count >= max(5, _TEMPLATE_SHARE * possible) or count == len(limits)

    return {one for one, count in counts.items() if count >= 3 and is_common(one, count)}
