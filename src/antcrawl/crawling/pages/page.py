"""A fetched URL, as callers see it. The body is read and parsed only when it is asked for."""

import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import cached_property
from operator import attrgetter
from typing import Any, Self, Unpack

from msgspec.structs import replace
from multidict import CIMultiDict, CIMultiDictProxy

from antcrawl.crawling.answers import GONE_STATUSES
from antcrawl.crawling.pages.following import file_path, form_request, link_request, with_form_page
from antcrawl.crawling.pages.requests import RequestOptions, json_key, json_object
from antcrawl.extract.content.main_content import ContentRules
from antcrawl.extract.content.reading import Content, Kind, PageBody, kind_of_body, read_content
from antcrawl.extract.document import links_and_places
from antcrawl.extract.element import Element, select, select_one, xpath
from antcrawl.extract.extractor import Resource
from antcrawl.extract.forms import Submission
from antcrawl.extract.html.attributes import element_hides_referrer
from antcrawl.extract.html.facts import says_noindex
from antcrawl.extract.html.streaming import parse_page
from antcrawl.extract.html.tree import Tree, parse_xml_tree, xml_encoding
from antcrawl.extract.metadata import json_ld_of, read_metadata
from antcrawl.extract.registry import HTML, UNTYPED, XHTML, format_of, sniff
from antcrawl.model import links as kinds
from antcrawl.model.body import decompress
from antcrawl.model.indexability import NotIndexable, why_not_indexable
from antcrawl.model.links import Links, Targets, unpack_targets
from antcrawl.model.page_facts import PageFacts, Summary
from antcrawl.model.plan import Plan
from antcrawl.model.result import Metadata, Result
from antcrawl.model.rows import Record
from antcrawl.model.stored_request import (
    FILE_LABEL,
    Scraped,
    StoredRequest,
    decode_request,
    unpack_scraped,
)
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import WEB_SCHEMES, join
from antcrawl.store.protocol import ReadableStore
from antcrawl.support.decoding import decode
from antcrawl.support.errors import UsageError

_OWN_URL = attrgetter("url")


class Page:
    """Any fetched URL: a page, an asset, a redirect or a failure.

    `ok` means 2xx, and `gone` 404 or 410. `error` says why the exchange itself failed. The other plain attributes are
    the fields of an exported row. Its content and selectors need a kept body. Selectors work on XML too, where a
    prefixed name is written as `g\\:price`.
    """

    _find_depth: Callable[[], int | None]

    def __init__(
        self, url: str, depth: int, result: Result, links: bytes | None, parts_of: Callable[[str], Iterable[bytes]]
    ) -> None:
        self.url, self.depth = url, depth
        self.status, self.ok = result.status, result.succeeded
        self.error = (result.message or result.reason.value) if result.reason else None
        self.redirected_to, self.gone = result.location, result.status in GONE_STATUSES
        self.content_type, self.title = result.content_type, result.title
        self.size, self.truncated, self.digest = result.size, result.truncated, result.digest
        self.elapsed = result.elapsed
        self.canonical, self.duplicate_of, self.worker = result.canonical, result.duplicate_of, result.worker
        self._result, self._links, self._parts_of = result, links, parts_of
        self._request = StoredRequest(url)
        self._scraped, self._is_in_hand = Scraped(), False
        self._url_to_send: Callable[[StoredRequest], str] = _OWN_URL

    @classmethod
    def stored(cls, record: Record, store: ReadableStore) -> Self:
        """Make the page of a record that has a result, and was read with its "links"."""
        assert record.result is not None
        page = cls(record.url, record.depth, record.result, record.links, store.body)
        page._scraped = unpack_scraped(record.scraped)
        if traceback := page.traceback:
            page.ok, page.error = False, traceback.rstrip().rpartition("\n")[2]
        if record.request:
            page._request = decode_request(record.request)
            page.url = page._request.url
        return page

    @classmethod
    def live(cls, task: Task, fetched: FetchResult) -> Self:
        bodies = filter(None, [fetched.body, fetched.body and fetched.body.template])
        parts = {body.digest: list(body.parts()) for body in bodies}  # read now: the commit deletes spool files
        return cls.of_task(task, fetched.result, fetched.links, lambda key: parts.get(key, ()))

    @classmethod
    def of_task(
        cls, task: Task, result: Result, links: bytes | None, parts_of: Callable[[str], Iterable[bytes]]
    ) -> Self:
        """Make a page that takes `follow` and `emit`, until `finish`."""
        page = cls(task.address, task.depth, result, links, parts_of)
        page._request, page._is_in_hand = task.request or page._request, True
        return page

    @cached_property
    def depth(self) -> int | None:
        """The fewest clicks from a start, or None if only a sitemap leads here. During a run it may be too high."""
        return self._find_depth()

    def __repr__(self) -> str:
        return f"<Page {self.status or self.error} {self.url}>"

    @property
    def method(self) -> str:
        return self._request.method

    @property
    def label(self) -> str | None:
        """As given to `follow` or `add`."""
        return self._request.label

    @cached_property
    def context(self) -> dict[str, Any]:
        """As given to `follow` or `add`, after a trip through JSON."""
        return dict(json.loads(self._request.context))

    @property
    def items(self) -> list[dict[str, Any]]:
        """The records that were emitted for it."""
        return list(map(json.loads, self._scraped.items))

    @property
    def traceback(self) -> str | None:
        """If a spider's handler raised on it."""
        return self._scraped.traceback

    def emit(self, item: object, key: object = None) -> None:
        """Keep a record: a dictionary or a dataclass. `key` identifies it from one round to the next."""
        scraped, record, encoded_key = self._in_hand(), json_object(item, "a record"), json_key(key)
        scraped.items.append(record)
        scraped.keys.append(encoded_key)

    def download(self, target: str | Element | None) -> str:
        """Keep a file, from any host. Return the relative path that it will have in the folder of `export --files`."""
        path = file_path(self._url_to_send(link_request(target, self._base, {})))
        self.follow(target, label=FILE_LABEL, context={"path": path})
        return path

    def follow(self, target: str | Element | None, **options: Unpack[RequestOptions]) -> None:
        """Queue a request for a URL, which may be relative, or for an element's. It is stored with this page."""
        request = link_request(target, self._base, options)
        if request.body or options.get("form"):
            request = with_form_page(request, self._request, self._tree)
        self._queue(request, target)

    def follow_links(self, css: str = "a[href]", **options: Unpack[RequestOptions]) -> None:
        """`follow` each match that has an http or https URL."""
        for element in self.select(css):
            if (url := element.url) and url.startswith(WEB_SCHEMES):
                self.follow(element, **options)

    def submit(
        self, css: str = "form", fields: Mapping[str, object] | None = None, **options: Unpack[RequestOptions]
    ) -> None:
        """Queue a form with the values that it has, hidden ones too. `fields` replace them, and None leaves one out."""
        form = self.select_one(css)
        if form is None or form.tag != "form":
            raise UsageError(f"{css!r} matches no form on {self.url}")
        submission = Submission(form, self.url, self._base, self.body, self._tree.encoding)
        request = form_request(submission, fields or {}, options)
        self._queue(with_form_page(request, self._request, self._tree, submission), form)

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
        found: Links | Targets
        if self._result.links_deferred:
            resource = Resource(self.url, self.body, self._result.charset, refresh=self.headers.get("Refresh"))
            found = links_and_places(HTML.extract(resource))[0]
        elif self._links is None:
            return []
        else:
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
        return decode(self.body, self._tree.encoding) if self.is_html else ""

    def select(self, selector: str) -> list[Element]:
        """The elements that match a CSS selector, in the order of the page."""
        return select(self._tree, selector, self._base)

    def select_one(self, selector: str) -> Element | None:
        """The first element that matches a CSS selector."""
        return select_one(self._tree, selector, self._base)

    def xpath(self, expression: str) -> list[Any]:
        """The matches of an XPath 1.0 expression: elements, or strings for attributes and text nodes.

        An expression with a single value, such as `count(//a)`, gives a list of that one.
        """
        return xpath(self._tree, expression, self._base)

    def json(self) -> Any:
        """The body as JSON, whatever its Content-Type. Raises `ValueError` if it is not."""
        try:
            return json.loads(decode(self.body, self._result.charset or "utf-8"))
        except (ValueError, RecursionError) as error:
            why = "its body was not kept" if not self.has_body else "it was cut short" if self.truncated else error
            raise ValueError(f"{self.url} cannot be read as JSON: {why}") from None

    @cached_property
    def json_ld(self) -> list[dict[str, Any]]:
        """The objects of its JSON-LD scripts, and those in each `@graph`. A script that is not JSON is left out."""
        return [thing for thing in json_ld_of(self._tree) if thing.keys() - {"@context", "@graph"}]

    @property
    def text(self) -> str:
        """The main content as plain text; for a PDF or a text file, all of it."""
        return self._content.text

    @property
    def markdown(self) -> str:
        """The main content as Markdown, with absolute links."""
        return self._content.markdown

    @cached_property
    def metadata(self) -> Metadata:
        """What it says about itself: `description`, `language`, `author`, `published` and `modified`."""
        return self._result.metadata or (read_metadata(self._tree) if self.is_html else self._content.metadata)

    @cached_property
    def _tree(self) -> Tree:
        if self.content_type.endswith(("/xml", "+xml")) and not self.is_html:
            return parse_xml_tree(decode(self.body, self._result.charset or xml_encoding(self.body) or "utf-8"))
        is_xml = format_of(self.content_type) is XHTML
        return parse_page(self.body if self.is_html else b"", self._result.charset, is_xml)

    @cached_property
    def _base(self) -> str:
        declared = self._tree.select_one("base[href]")
        return (declared is not None and join(self.url, declared.attr("href") or "")) or self.url

    @cached_property
    def _content(self) -> Content:
        return read_content(source_of(self), ContentRules())

    def _queue(self, request: StoredRequest, source: str | Element | None) -> None:
        self._in_hand().follows.append(request)
        if isinstance(source, Element) and element_hides_referrer(source.attr):
            self._result.hides_referrer = True  # a request has no mark of its own, so the whole page takes it

    def _in_hand(self) -> Scraped:
        if not self._is_in_hand:
            raise UsageError(f"{self.url} is already stored; follow and emit work only while a page is being handled")
        return self._scraped

    def _parts(self) -> Iterable[bytes]:
        return self._parts_of(self.digest) if self.digest else ()


def finish(page: Page) -> Scraped:
    """What the user's code made of a page, which then takes no more."""
    page._is_in_hand = False
    return page._scraped


def with_lazy_depth(page: Page, find: Callable[[], int | None]) -> Page:
    """Have the depth found when it is first read, since that takes a pass over the store."""
    del page.depth
    page._find_depth = find
    return page


def begin(page: Page, request: StoredRequest, url_to_send: Callable[[StoredRequest], str] = _OWN_URL) -> None:
    """Hand a page out for another label or context, without reading or parsing it again.

    `url_to_send` gives a request's URL without the parameters that the run drops, which names a download.
    """
    page._url_to_send = url_to_send
    page._request, page._scraped, page._is_in_hand = request, Scraped(), True
    vars(page).pop("context", None)


def request_of(page: Page) -> StoredRequest:
    return page._request


def is_plain_get(page: Page) -> bool:
    """Whether it is what a GET of its URL gives, with whatever headers."""
    request = page._request
    return request.method == "GET" and request.body is None and not request.after


def kind_of(page: Page) -> Kind:
    return kind_of_body(page.url, page.content_type, page.is_html)


def stored_metadata(page: Page) -> Metadata | None:
    """Its metadata, if the crawl has read that."""
    return page._result.metadata


def adds_to(page: Page, original: Page) -> bool:
    """Whether a near duplicate has more text than its original, and does not name that as its canonical."""
    is_same = page.canonical == original.url or page._result.content_digest == original._result.content_digest
    return not is_same and len(page.text) > len(original.text)


def was_called_a_copy(page: Page) -> bool:
    """Whether it repeated another page when it was fetched, whatever has become of that page."""
    return page._result.duplicate_of is not None


def source_of(page: Page) -> PageBody:
    """All that is needed to read a page's content, as plain values."""
    kind = kind_of(page)
    if kind is Kind.OTHER or not page.has_body:
        return PageBody(page.url, Kind.OTHER)
    return PageBody(page.url, kind, page.body, page._result.charset, page.truncated)


def body_changed_at(page: Page) -> datetime:
    """When its body last changed in any way, if only in a footer."""
    return datetime.fromtimestamp(page._result.body_since, UTC)


def indexability_of(page: Page, plan: Plan) -> NotIndexable | None:
    """Why a search engine would not list it, or None if it would."""
    result = page._result
    if result.noindex is None and result.is_page:  # An earlier release stored it.
        noindex = any(map(says_noindex, page.headers.getall("X-Robots-Tag", ())))
        resource = Resource(page.url, page.body, result.charset, needs_links=False)
        result = replace(result, noindex=noindex or HTML.extract(resource).noindex)
    return why_not_indexable(page.url, result, plan)


def onward_url_of(page: Page) -> str | None:
    """Where it redirects to, by its status or by an immediate refresh."""
    return page.redirected_to or page._result.forwards_to


def summary_of(page: Page) -> Summary | PageFacts | None:
    """Its `h1` and word count, unless it is no HTML page or the store has neither those nor its body."""
    result = page._result
    if result.summary or result.facts or not (page.ok and result.is_page and page.body):
        return result.summary or result.facts
    resource = Resource(page.url, page.body, result.charset, needs_links=False, needs_facts=True)
    return (XHTML if format_of(page.content_type) is XHTML else HTML).extract(resource).facts


def is_shell(page: Page) -> bool:
    """Whether its stored body has next to nothing but scripts."""
    return page._result.is_shell and page._result.rendered_text is None
