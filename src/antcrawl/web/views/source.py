"""A page's source as numbered lines: the stored body, a copy that was fetched on request, or the file itself."""

import asyncio
import html
import os
from bisect import bisect_left
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from antcrawl.app.rechecking import access_options
from antcrawl.app.revisit import Revisit, revisit
from antcrawl.app.sites.form import read_secrets
from antcrawl.app.sites.launching import folder_options
from antcrawl.app.sites.site import WatchedSite
from antcrawl.crawling.pages.page import Page
from antcrawl.extract.registry import PDF, Role, format_of_path
from antcrawl.fixes.editing.saved_file import SavedFile
from antcrawl.model import need
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.packing import clean_text
from antcrawl.model.plan import Mount
from antcrawl.model.result import Result
from antcrawl.model.rows import Record
from antcrawl.sources.static_host import StaticHost
from antcrawl.store.protocol import Store
from antcrawl.support.errors import UsageError
from antcrawl.support.paging import Window
from antcrawl.support.workspace import WorkTree
from antcrawl.web.excerpts import LINE_BREAK, Excerpts
from antcrawl.web.parameters import Data, fields_of, number_of, site_of, text_of, urls_of
from antcrawl.web.rendering import site_path
from antcrawl.web.routing import Done

MAX_SOURCE_BYTES = 8 << 20
_COPIES_KEPT = 20
_UNFIT = f"it is no text, or over {MAX_SOURCE_BYTES >> 20} MB"
_OF_A_PLACE = ("line", "column", "written", "back")
_ROWS, _LINE_WIDTH = 500, 2_000


def _source_of(page: Page) -> str | None:
    """Give a page's source, or None for a body that was not kept, is too large to show, or is not text."""
    return (page.html or page.text or None) if page.size <= MAX_SOURCE_BYTES and page.has_body else None


def split_lines(source: str) -> list[str]:
    return LINE_BREAK.split(source.rstrip("\r\n"))


def source_rows(lines: Sequence[str], line: int, page: int | None) -> Data:
    """Give one page of rows: `page`, or else the one that holds `line`. A minified line takes several rows."""
    rows = [(n, at) for n, text in enumerate(lines, 1) for at in range(0, len(text) or 1, _LINE_WIDTH)]
    window = Window(page or min(bisect_left(rows, (line, 0)), max(len(rows) - 1, 0)) // _ROWS + 1, _ROWS)
    shown = [{"number": n, "offset": at, "text": lines[n - 1][at : at + _LINE_WIDTH]} for n, at in window.of(rows)]
    return {"rows": shown, "paging": window.describe(len(rows))}


@dataclass(frozen=True)
class Copy:
    text: str | None = None
    fetched_at: float | None = None  # None for the stored body
    changed: bool = False  # since the run read it
    fault: str | None = None  # why there is no text, or only an older one
    is_shifted: bool = False  # Its lines may differ from those that the run read, even if its content does not.


def copy_of(store: Store, site: WatchedSite, record: Record) -> Copy:
    """Give the newest source of a page that can be had without a request."""
    result, again = record.result, site.revisits.get(record.url)
    if result is None:
        return Copy()
    if mount := site.plan.mount_of(record.url):
        return _read_file(mount, site.folder, record, result)
    if again and again.source is not None and again.result:
        changed = _differs(result, again.result)
        if again.at >= result.fetched_at or not changed:
            return Copy(again.source, again.at, changed, is_shifted=changed or again.result.size != result.size)
    is_failure = again and again.source is None and again.at >= result.fetched_at
    return Copy(_source_of(Page.stored(record, store)), fault=_fault_of(again) if again and is_failure else None)


async def _fetch_copies(site: WatchedSite, urls: Collection[str]) -> dict[str, Copy]:
    """Request these pages again, and give their sources. Call `SiteAccess.admit` first."""
    plan = site.plan
    rows = await site.store.read(lambda store: store.records(urls, ["request"]))
    rows = {url: row for url, row in rows.items() if row.needs & need.FETCH and not (row.refusal or row.request)}
    if not rows:
        raise UsageError("this URL is not one that the crawl requests")
    if on_the_web := [row for row in rows.values() if not plan.mount_of(row.url)][:_COPIES_KEPT]:
        options = access_options(site.access.login.applied_to(folder_options(site.folder, plan.mode)))
        found = await site.store.read(lambda store: revisit(store, plan, on_the_web, options, _source_of))
        kept = [(url, one) for url, one in site.revisits.items() if url not in found] + list(found.items())
        site.revisits.clear()
        site.revisits.update(kept[-_COPIES_KEPT:])
    return await site.store.read(lambda store: {url: copy_of(store, site, row) for url, row in rows.items()})


def _fault_of(again: Revisit) -> str:
    return _UNFIT if again.result else again.message or "it did not answer"


def _differs(stored: Result, now: Result) -> bool:
    """Tell whether a page has changed. A token or a clock makes other bytes, but leaves the content's digest."""
    same_content = stored.content_digest and stored.content_digest == now.content_digest
    return bool(stored.digest) and stored.digest != now.digest and not same_content


def _read_file(mount: Mount, folder: Path, record: Record, result: Result) -> Copy:
    """Read a file, if the check read its links and no symbolic link leads to it outside the folder."""
    if not record.needs & need.READS or result.missing & need.LINKS or not result.size:
        return Copy(fault="the check did not read this file")
    try:
        path, _ = StaticHost(mount, WorkTree()).locate(record.url, is_start=bool(record.needs & need.START))
        if not Path(path).resolve().is_relative_to(folder):
            return Copy(fault="it is outside this interface's folder")
        form, file = format_of_path(path), os.stat(path)
        if form is PDF or file.st_size > MAX_SOURCE_BYTES:
            return Copy(fault=_UNFIT)
        text = SavedFile(path, is_html=form.role is Role.PAGE).text
    except FetchError:
        return Copy(changed=True, fault="the file is no longer there")
    except (OSError, ValueError) as error:
        return Copy(fault=getattr(error, "strerror", None) or _UNFIT)
    changed = file.st_mtime > result.fetched_at or file.st_size != result.size
    return Copy(clean_text(text.lstrip("\ufeff")), None, changed, is_shifted=changed)


async def fetch_source(request: web.Request) -> Done:
    """Request pages for their source. With `link`, go back to that link's screen, which says what went wrong."""
    site, fields, urls = await site_of(request), await fields_of(request), await urls_of(request)
    site.access.admit(read_secrets(fields))
    url, copy = next(iter((await _fetch_copies(site, urls)).items()))
    if link := fields.get("link"):
        path = site_path(site.name, "link", url=link, page=fields.get("page"), back=fields.get("back"))
    elif copy.fault or copy.text is None:
        raise UsageError(f"cannot show the source of {url}: {copy.fault or 'it has none'}")
    else:
        path = site_path(site.name, "page", url=url, tab="source", **{name: fields.get(name) for name in _OF_A_PLACE})
    return Done(path, {"source": copy.text, "fetched_at": copy.fetched_at, "changed": copy.changed})


async def source_for(request: web.Request, lines: list[str], line: int | None = None) -> Data:
    page = number_of(request, "page", 1) if "page" in request.query else None
    return await asyncio.to_thread(source_rows, lines, line or number_of(request, "line", 1), page)


async def source_tab(request: web.Request, site: WatchedSite, record: Record) -> Data:
    """`line` and `column` are as the run read them. The answer's `line` is where that place is now, or None."""
    copy = await site.store.read(lambda store: copy_of(store, site, record))
    lines = split_lines(copy.text) if copy.text is not None else []
    line = number_of(request, "line", 1) if request.query.get("line") else None
    now = line and await asyncio.to_thread(
        _line_now, copy, line, number_of(request, "column", 1), text_of(request, "written")
    )
    data = {"fetched_at": copy.fetched_at, "changed": copy.changed, "fault": copy.fault, "line": now}
    return data | {"is_file": site.plan.mount_of(record.url) is not None} | await source_for(request, lines, now)


def _line_now(copy: Copy, line: int, column: int, written: str) -> int | None:
    """Find the link that is `written` so. Any other place is known only in a source that is as the run read it."""
    if not (copy.text and written):
        return None if copy.is_shifted else line
    # An edit of an address alone may change neither the content nor the size of a page.
    is_gone = copy.fetched_at is not None and written not in html.unescape(copy.text) and written not in copy.text
    excerpt = Excerpts(copy.text).round(line, column, written, copy.is_shifted or is_gone)
    return next((row["number"] for row in excerpt if row.get("current")), None)
