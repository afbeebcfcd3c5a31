"""A page's source: the stored one, or one that is fetched on request."""

import asyncio

from aiohttp import web

from antcrawl.extract.page import Page
from antcrawl.model.errors import UsageError
from antcrawl.model.rows import Record
from antcrawl.store.protocol import Store
from antcrawl.web import asking
from antcrawl.web.asking import Data
from antcrawl.web.crawl import Crawl
from antcrawl.web.rendering import crawl_path
from antcrawl.web.revisiting import revisit_in
from antcrawl.web.routing import Done
from antcrawl.web.source_lines import MAX_SOURCE_BYTES, source_of, source_rows, split_lines
from antcrawl.web.start_form import read_secrets


async def fetch_source(request: web.Request) -> Done:
    """Fetch a page's source, for a store without bodies. `link` names the link whose page to go back to."""
    crawl, fields = await asking.crawl_of(request), await asking.fields_of(request)
    url = fields.get("url", "")
    found = await revisit_in(crawl, url, read_secrets(fields), keep_body=True)
    if found.source is None:
        why = found.message if found.verdict != "ok" else f"it is no text, or over {MAX_SOURCE_BYTES >> 20} MB"
        raise UsageError(f"cannot show the source of {url}: {why}")
    if link := fields.get("link"):
        path = crawl_path(crawl.name, "link", url=link, page=fields.get("page"))
    else:
        path = crawl_path(crawl.name, "page", url=url, tab="source", line=fields.get("line"))
    return Done(path, {"source": found.source, "fetched_at": found.at})


def page_source(store: Store, crawl: Crawl, record: Record) -> tuple[str | None, float | None]:
    """The stored source, or else one that was fetched on request, with the time of that fetch."""
    if record.result and (stored := source_of(Page.stored(record, store))) is not None:
        return stored, None
    again = crawl.revisits.get(record.url)
    return (again.source, again.at) if again and again.source is not None else (None, None)


async def source_for(request: web.Request, lines: list[str]) -> Data:
    page = asking.number_of(request, "page", 1) if "page" in request.query else None
    return await asyncio.to_thread(source_rows, lines, asking.number_of(request, "line", 1), page)


async def source_tab(request: web.Request, crawl: Crawl, record: Record) -> Data:
    text, fetched_at = await crawl.store.read(lambda store: page_source(store, crawl, record))
    return {"fetched_at": fetched_at} | await source_for(request, split_lines(text) if text is not None else [])
