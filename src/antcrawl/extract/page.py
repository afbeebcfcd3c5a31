"""A fetched URL, as callers see it. The body is read and parsed only when it is asked for."""

from collections.abc import Callable, Iterable, Iterator
from datetime import UTC, datetime
from functools import cached_property
from typing import Protocol, Self

import turbohtml
from multidict import CIMultiDict, CIMultiDictProxy

from antcrawl.extract.content.main_content import cut_to_main_content
from antcrawl.extract.html.tree import Tree, parse_tree
from antcrawl.extract.registry import HTML, UNTYPED, XHTML, format_of, sniff
from antcrawl.model import links as kinds
from antcrawl.model.body import decompress
from antcrawl.model.errors import UsageError
from antcrawl.model.links import unpack_targets
from antcrawl.model.result import Result
from antcrawl.model.rows import Record
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import join

# Where a browser's encoding is wider than Python's of that name, or has another name.
_CODECS = {
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "gbk": "gb18030",
    "big5": "big5hkscs",
    "windows-874": "cp874",
    "iso-8859-8-i": "iso-8859-8",
    "x-mac-cyrillic": "mac-cyrillic",
}
# By default a list inside a table cell would keep its HTML, event handlers included.
_MARKDOWN = turbohtml.Markdown(tables=turbohtml.Markdown.Tables(cell_blocks="text"))
_TEXT_TYPES = ("json", "xml", "javascript")


class _BodyStore(Protocol):
    """The one method of a store that a page needs."""

    def body(self, digest: str) -> Iterable[bytes]: ...


class Element:
    """One match of a CSS selector."""

    def __init__(self, node: turbohtml.Element) -> None:
        self._node = node

    @property
    def tag(self) -> str:
        return self._node.tag

    @property
    def text(self) -> str:
        """With runs of white space as one space."""
        return " ".join(self._node.text.split())

    @property
    def html(self) -> str:
        return self._node.html

    def attr(self, name: str) -> str | None:
        return self._node.attr(name)

    def select(self, selector: str) -> "list[Element]":
        return _select(self._node, selector)

    def __str__(self) -> str:
        return self.text

    def __repr__(self) -> str:
        return f"<{self.tag} {self.text[:60]!r}>"


class Page:
    """Any fetched URL: a page, an asset, a redirect or a failure. `ok` tells them apart."""

    def __init__(
        self, url: str, depth: int, result: Result, links: bytes | None, parts_of: Callable[[str], Iterable[bytes]]
    ) -> None:
        self.url, self.depth = url, depth
        self.status, self.ok = result.status, result.succeeded
        self.error = (result.message or result.reason.value) if result.reason else None
        self.redirected_to = result.location
        self.content_type, self.title = result.content_type, result.title
        self.size, self.truncated, self.digest = result.size, result.truncated, result.digest
        self.elapsed = result.elapsed
        self.canonical, self.duplicate_of, self.worker = result.canonical, result.duplicate_of, result.worker
        self._result, self._links, self._parts_of = result, links, parts_of

    @classmethod
    def stored(cls, record: Record, store: _BodyStore) -> Self:
        """The record has a result, and was read with its "links"."""
        assert record.result is not None
        return cls(record.url, record.depth, record.result, record.links, store.body)

    @classmethod
    def live(cls, task: Task, fetched: FetchResult) -> Self:
        bodies = filter(None, [fetched.body, fetched.body and fetched.body.template])
        parts = {body.digest: list(body.parts()) for body in bodies}  # read now: the commit deletes spool files
        return cls(task.url, task.depth, fetched.result, fetched.links, lambda key: parts.get(key, ()))

    def __repr__(self) -> str:
        return f"<Page {self.status or self.error} {self.url}>"

    @property
    def fetched_at(self) -> datetime:
        return datetime.fromtimestamp(self._result.fetched_at, UTC)

    @property
    def changed_at(self) -> datetime:
        """When its present content was first seen."""
        return datetime.fromtimestamp(self._result.content_since, UTC)

    @cached_property
    def headers(self) -> CIMultiDictProxy[str]:
        """As served, with secrets hidden. Names ignore case, and `getall` gives a repeated field."""
        return CIMultiDictProxy(CIMultiDict(self._result.headers))

    @cached_property
    def links(self) -> list[str]:
        """Each distinct URL that it links to or embeds, without the fragment."""
        if self._links is None:
            return []
        found = unpack_targets(self._links)
        return [url for url, kind in zip(found.targets, found.kinds, strict=True) if not kind & kinds.INVALID]

    @property
    def has_body(self) -> bool:
        """Was the body kept?"""
        return any(True for _ in self._parts())

    def iter_body(self) -> Iterator[bytes]:
        """The body in pieces, for one that is too large to hold."""
        return decompress(self._parts(), self._parts_of)

    @cached_property
    def body(self) -> bytes:
        """Without its Content-Encoding. Empty if it was not kept."""
        return b"".join(self.iter_body())

    @cached_property
    def is_html(self) -> bool:
        form = format_of(self.content_type)
        if form is UNTYPED:
            form = sniff(next(self.iter_body(), b""))
        return self._result.is_page or form in (HTML, XHTML)

    @cached_property
    def html(self) -> str:
        """The source, decoded as a browser would. Empty for anything but HTML."""
        return _decode(self.body, self._tree.encoding) if self.is_html else ""

    def select(self, selector: str) -> list[Element]:
        """The elements that match a CSS selector, in the order of the page."""
        return _select(self._tree, selector)

    @cached_property
    def text(self) -> str:
        """The main content as plain text; for a text file, all of it."""
        if self.is_html:
            return self._content.to_text().strip()
        if self.content_type.startswith("text/") or self.content_type.endswith(_TEXT_TYPES):
            return _decode(self.body, self._result.charset)
        return ""

    @cached_property
    def markdown(self) -> str:
        """The main content as Markdown, with absolute links."""
        if not self.is_html:
            return self.text if self.content_type in ("text/markdown", "text/plain") else ""
        return self._content.to_markdown(_MARKDOWN).strip()

    @cached_property
    def _tree(self) -> Tree:
        return self._parse()

    @cached_property
    def _content(self) -> turbohtml.Element | Tree:
        tree = self._parse()  # a second tree, since this one gets pruned
        declared = tree.select_one("base[href]")
        base = (declared is not None and join(self.url, declared.attr("href") or "")) or self.url
        content = cut_to_main_content(tree)
        content.rewrite_links(lambda link: _absolute(base, link))
        return content

    def _parts(self) -> Iterable[bytes]:
        return self._parts_of(self.digest) if self.digest else ()

    def _parse(self) -> Tree:
        is_xml = format_of(self.content_type) is XHTML
        return parse_tree(self.body if self.is_html else b"", self._result.charset, is_xml)


def _absolute(base: str, link: str) -> str:
    url = join(base, link) or ""
    return "" if url.startswith(("javascript:", "vbscript:", "data:")) else url


def _select(node: turbohtml.Element | Tree, selector: str) -> list[Element]:
    try:
        return [Element(match) for match in node.select(selector)]
    except ValueError as error:
        raise UsageError(f"{selector!r} is not a valid CSS selector: {error}") from None


def _decode(data: bytes, encoding: str | None) -> str:
    name = (encoding or "utf-8").lower()
    try:
        return data.decode(_CODECS.get(name, name), "replace").removeprefix("\ufeff")
    except (LookupError, ValueError):
        return data.decode("utf-8", "replace")
