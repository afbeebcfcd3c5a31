"""A page as rules see it. Its links, places and elements are unpacked only when they are asked for."""

from functools import cached_property
from typing import TYPE_CHECKING

from msgspec.structs import replace

from antcrawl.crawling.real_pages import names_a_tool
from antcrawl.extract.document import Document
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.facts import canonical_in, says_noindex, translations_in
from antcrawl.extract.registry import HTML, UNTYPED, XHTML, format_of
from antcrawl.index.addresses import page_name
from antcrawl.index.places import records_with_places
from antcrawl.model import need
from antcrawl.model.body import decompress
from antcrawl.model.indexability import NotIndexable, why_not_indexable
from antcrawl.model.links import Links, Place, unpack_links, unpack_places
from antcrawl.model.page_facts import PageFacts
from antcrawl.model.plan import Plan
from antcrawl.model.result import Aside, Result, Selected
from antcrawl.model.rows import Record
from antcrawl.store.protocol import ReadableStore
from antcrawl.support.patterns import lazy_pattern

if TYPE_CHECKING:
    from antcrawl.extract.html.tree import Tree

_PROOF_OF_OWNERSHIP = lazy_pattern(r"/(?:google|yandex_)[0-9a-f]{16}\.html$")  # Search engines dictate these files.


class NotKeptError(Exception):
    """The run kept neither the page's body nor the elements that a rule asks for."""


class IndexedPage:
    def __init__(self, store: ReadableStore, plan: Plan, row: Record, result: Result) -> None:
        self._store, self._plan = store, plan
        self.url, self.row, self.result = row.url, row, result
        self._links: Links | None = None

    @property
    def links(self) -> Links:
        if (links := self._links) is None:
            links = unpack_links(self.row.links) if self.row.links else Links([], b"", {})
            links = self._links = _checked_links(links, self.result.aside) if self.result.aside else links
        return links

    @cached_property
    def name(self) -> str:
        """Its path if it is a file, and else its URL."""
        return page_name(self._plan, self.url)

    @property
    def is_html(self) -> bool:
        """Whether it is an HTML page in scope that was read to its end."""
        result = self.result
        is_read = result.succeeded and not result.truncated and bool(self.row.needs & need.LINKS)
        return is_read and result.is_page and format_of(result.content_type) in (HTML, XHTML, UNTYPED)

    @property
    def is_among_sources(self) -> bool:
        mount = self._plan.mount_of(self.url)
        return bool(mount and mount.is_repository)

    @cached_property
    def is_audited(self) -> bool:
        """Whether it is HTML as visitors see it: no template among sources, no redirect, and no unrendered shell."""
        result = self.result
        if not self.is_html or result.forwards_to or (result.is_shell and result.rendered_text is None):
            return False
        return not (self.is_among_sources or _PROOF_OF_OWNERSHIP.search(self.url))

    @cached_property
    def why_not_indexable(self) -> NotIndexable | None:
        result = self.result
        if result.noindex is None and result.is_page:  # An earlier release stored it.
            said = self._header("x-robots-tag")
            result = replace(result, noindex=any(map(says_noindex, said)) or self._document.noindex)
        return why_not_indexable(self.url, result, self._plan)

    @cached_property
    def facts(self) -> PageFacts:
        """What its markup says. The rule must set `needs_facts`."""
        if self.result.facts:
            return self.result.facts
        if (facts := self._document.facts) is None:
            raise NotKeptError
        header = ",".join(self._header("link"))
        facts.add_header_canonical(canonical_in(header, self.url))
        facts.translations = [*facts.translations, *translations_in(header, self.url)]
        return facts

    def places(self) -> tuple[Links, list[Place]]:
        """Each occurrence of a link, and the targets that those are numbered by."""
        row = records_with_places(self._store, self._plan, [self.url])[self.url]
        return unpack_links(row.links or b""), unpack_places(row.places) if row.places else []

    def select(self, selector: str) -> list[Selected]:
        """The elements that match a CSS selector, which the rule must name in its `selectors`."""
        if selector in self.result.selected:
            return self.result.selected[selector]
        from antcrawl.extract.selecting import select

        return select(self.tree, selector)

    @cached_property
    def tree(self) -> "Tree":
        """It needs a kept body, so a rule uses `select` or `facts`."""
        from antcrawl.extract.selecting import located_tree

        return located_tree(self._body(), self.result.charset, format_of(self.result.content_type) is XHTML)

    @cached_property
    def _document(self) -> Document:
        resource = Resource(self.url, self._body(), self.result.charset, needs_links=False, needs_facts=True)
        return (XHTML if format_of(self.result.content_type) is XHTML else HTML).extract(resource)

    def _header(self, wanted: str) -> list[str]:
        return [value for name, value in self.result.headers if name.lower() == wanted]

    def _body(self) -> bytes:
        digest = self.result.digest
        if not (digest and (parts := list(self._store.body(digest)))):
            raise NotKeptError
        return b"".join(decompress(parts, lambda key: list(self._store.body(key))))


def _checked_links(links: Links, aside: Aside) -> Links:
    """Leave out the fragments and faults of a tool's links, and the fragments of a view's links to views.

    Its other links are reported only if the run has made their rows LINKED.
    """
    if aside is not Aside.VIEW:
        return Links(links.targets, links.kinds, {}, {}, links.unclicked)
    return replace(
        links, fragments={at: one for at, one in links.fragments.items() if not names_a_tool(links.targets[at])}
    )
