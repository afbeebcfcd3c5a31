"""Sitemaps of the pages that a search engine should index, within the limits of the sitemaps.org protocol."""

import os
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, closing
from datetime import UTC
from email.utils import parsedate_to_datetime
from html import escape
from urllib.parse import quote

from antcrawl.crawling.pages.page import Page, indexability_of, is_plain_get, is_shell
from antcrawl.model.plan import Plan
from antcrawl.model.urls import folder_of, origin_of, typed_url
from antcrawl.output.exports.export import Export, Omissions
from antcrawl.support.errors import UsageError

MAX_URLS, MAX_BYTES = 50_000, 50 << 20
_MAX_URL_LENGTH = 2_047
_HEAD = '<?xml version="1.0" encoding="UTF-8"?>\n<{} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">\n'
_SAME_IN_ANY_FOLDER = re.compile(r"$|[/#]|[a-z][a-z0-9+.-]*:", re.IGNORECASE)


def write_sitemap(export: Export) -> None:
    """Write one file. When that cannot hold every page, it becomes the index of numbered files beside it."""
    with closing(sqlite3.connect("")) as scratch:  # With no name, it is a temporary file.
        _write(export, scratch)


def _write(export: Export, scratch: sqlite3.Connection) -> None:
    published_at, path = export.options.get("published_at"), export.path
    base = typed_url(published_at).rstrip("/") if published_at else None
    origin = _main_origin(export.read_pages(None), base and origin_of(base + "/"))
    sitemaps = _Sitemaps(filter(is_plain_get, export.pages()), origin, export.omissions, export.index.plan, scratch)
    if path and (os.path.isdir(path) or path.endswith("/")):
        path = export.path = os.path.join(path, "sitemap.xml")
    first = list(sitemaps.next_file())
    if not sitemaps.more:
        export.write(first)
        return
    if path is None or (os.path.exists(path) and not os.path.isfile(path)):
        raise UsageError("these pages need several sitemap files and an index; name the index with -o FILE")
    stem = os.path.splitext(path.removesuffix(".gz"))[0]
    urls: list[str] = []
    with ExitStack() as drafts:  # No file is replaced until all are written, or a full disk would mix old and new ones.
        while not urls or sitemaps.more:
            part = f"{stem}-{len(urls) + 1}{path.removeprefix(stem)}"
            drafts.enter_context(export.writing(part, sitemaps.next_file() if urls else first))
            urls.append(f"{base or origin}/{quote(os.path.basename(part))}")
        with export.writing(path, _index_of(urls)):
            drafts.close()  # The index comes last, so that it never names a file that is missing.


class _Sitemaps:
    """Cuts the pages into files. Use up each `next_file()` before asking whether there is `more`."""

    def __init__(
        self, pages: Iterable[Page], origin: str, omissions: Omissions, plan: Plan, scratch: sqlite3.Connection
    ) -> None:
        """The protocol allows a sitemap only the URLs of one scheme and host: `origin`."""
        self.origin, self._omissions, self._plan = origin, omissions, plan
        self._listed = scratch  # This holds hashes of each body's digest, alone and with its folder.
        scratch.execute("CREATE TABLE listed (hash INTEGER PRIMARY KEY)")
        self._pages = filter(self._lists, pages)
        self._waiting = next(self._pages, None)

    def _lists(self, page: Page) -> bool:
        if indexability_of(page, self._plan) or not page.url.startswith("http") or len(page.url) > _MAX_URL_LENGTH:
            self._omissions.add("not a page to index")
            return False
        if origin_of(page.url) != self.origin:
            self._omissions.add(f"not on {self.origin} (--published-at chooses the host)")
            return False
        if is_copy := self._is_copy(page):
            self._omissions.add("the same as a listed page")
        return not is_copy

    def _is_copy(self, page: Page) -> bool:
        """Whether a listed page is surely the same: it has the same bytes, and they mean the same at both addresses."""
        if page.digest is None or page.truncated or is_shell(page):
            return False
        anywhere, here = hash(page.digest), hash((page.digest, folder_of(page.url)))
        known = {
            one for (one,) in self._listed.execute("SELECT hash FROM listed WHERE hash IN (?, ?)", [anywhere, here])
        }
        if here in known or (anywhere in known and page.has_body and not _has_relative_links(page)):
            return True
        self._listed.execute("INSERT OR IGNORE INTO listed VALUES (?), (?)", [anywhere, here])
        return False

    @property
    def more(self) -> bool:
        return self._waiting is not None

    def next_file(self) -> Iterator[str]:
        yield _HEAD.format("urlset")
        count, size = 0, 200  # The head and the tail take so many bytes.
        while self._waiting and count < MAX_URLS:
            entry = f"<url><loc>{_location(self._waiting.url)}</loc>{_last_modified(self._waiting)}</url>\n"
            count, size = count + 1, size + len(entry)
            if size > MAX_BYTES:
                break
            yield entry
            self._waiting = next(self._pages, None)
        yield "</urlset>\n"


def _main_origin(pages: Iterable[Page], preferred: str | None) -> str:
    """Choose `preferred` if a page is there, or else that of the first page."""
    first = None
    for origin in (origin_of(page.url) for page in pages if page.ok and page.is_html and page.url.startswith("http")):
        if preferred in (origin, None):
            return origin
        first = first or origin
    return first or ""


def _index_of(urls: Iterable[str]) -> Iterator[str]:
    yield _HEAD.format("sitemapindex")
    yield from (f"<sitemap><loc>{_location(url)}</loc></sitemap>\n" for url in urls)
    yield "</sitemapindex>\n"


def _location(url: str) -> str:
    return escape(quote(url, safe="%/:?@!$&'()*+,;=[]"))


def _has_relative_links(page: Page) -> bool:
    written = (one.attr(name) or "" for one in page.select("[href], [src]") for name in ("href", "src"))
    return not all(_SAME_IN_ANY_FOLDER.match(link.strip()) for link in written)


def _last_modified(page: Page) -> str:
    """Read only the Last-Modified header, since the time of a fetch says nothing about when the page changed."""
    try:
        moment = parsedate_to_datetime(page.headers.get("Last-Modified", ""))
    except (ValueError, OverflowError):
        return ""
    return f"<lastmod>{moment.replace(tzinfo=moment.tzinfo or UTC).isoformat()}</lastmod>"
