"""The pages of a crawl, and one page with its source, links, duplicates and history."""

import asyncio

from aiohttp import web

from antcrawl.extract.page import Page
from antcrawl.model.errors import UsageError
from antcrawl.model.links import unpack_targets
from antcrawl.model.result import PastVisit, Result
from antcrawl.model.rows import Record
from antcrawl.store.protocol import Store
from antcrawl.web import asking
from antcrawl.web.asking import Data, NotFound
from antcrawl.web.crawl import Crawl
from antcrawl.web.index.queries import PAGE_FILTERS, Queries
from antcrawl.web.index.schema import PAGE_ORDERS
from antcrawl.web.rendering import crawl_path
from antcrawl.web.routing import Done
from antcrawl.web.source_lines import MAX_SOURCE_BYTES, source_of, source_rows, split_lines
from antcrawl.web.start_form import read_secrets

_SORTS = [sign + order for order in PAGE_ORDERS for sign in ("", "-")]
_TABS = ("problems", "source", "out", "in", "duplicates", "history", "headers")


async def listing(request: web.Request) -> Data:
    q, folder, window = asking.search_of(request), asking.text_of(request, "folder"), asking.window_of(request)
    shown = asking.choice_of(request, "show", PAGE_FILTERS, "all")
    order = asking.choice_of(request, "sort", _SORTS, "-importance")
    crawl = await asking.indexed_crawl_of(request)
    rows, total = await crawl.on_index(lambda index: index.pages(q, shown, folder, order, window))
    return {
        "crawl": crawl.describe(),
        "filter": {"q": q, "show": shown, "folder": folder, "sort": order},
        "pages": rows,
        "top_importance": await crawl.on_index(Queries.top_importance),
        "paging": window.describe(total),
    }


async def show(request: web.Request) -> Data:
    url, window = asking.text_of(request, "url"), asking.window_of(request)
    crawl = await asking.indexed_crawl_of(request)
    record = (await crawl.store.read(lambda store: store.records([url], ["links"]))).get(url)
    if record is None or record.result is None:
        raise NotFound("this crawl has not fetched that URL")
    result, targets = record.result, unpack_targets(record.links).targets if record.links else []
    history = _history(result)

    def read(index: Queries) -> tuple[Data | None, dict[str, tuple[list[Data], int]]]:
        holders, holder_count = index.linking_to(url, window)
        out = [index.link(target) or {"url": target, "kind": None} for target in window.of(targets)]
        return index.page(url), {
            "problems": index.findings_on(url, window),
            "out": (out, len(targets)),
            "in": (index.pages_among(holders), holder_count),
            "duplicates": index.duplicates(url, window),
            "history": (list(window.of(history)), len(history)),
            "headers": ([{"name": n, "value": v} for n, v in window.of(result.headers)], len(result.headers)),
        }

    indexed, lists = await crawl.on_index(read)
    tab = asking.choice_of(request, "tab", _TABS, "problems" if lists["problems"][1] else "out")
    facts: Data = {"url": url, "title": result.title, "status": result.status, "depth": record.depth}
    facts |= {"time": result.elapsed, "content_type": result.content_type, "fetched_at": result.fetched_at}
    data = {
        "crawl": crawl.describe(),
        "page": (indexed or {})
        | facts
        | {"canonical": result.canonical, "redirected_to": result.location, "size": result.size},
        "totals": {name: total for name, (_, total) in lists.items()},
        "tab": tab,
    }
    if tab == "source":
        return data | await _source(request, crawl, record)
    return data | {"rows": lists[tab][0], "paging": window.describe(lists[tab][1])}


async def fetch_source(request: web.Request) -> Done:
    """Fetch a page's source, for a store without bodies. `link` names the link whose page to go back to."""
    crawl, fields = await asking.crawl_of(request), await asking.fields_of(request)
    url = fields.get("url", "")
    found = await crawl.revisit(url, read_secrets(fields), keep_body=True)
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


async def _source(request: web.Request, crawl: Crawl, record: Record) -> Data:
    text, fetched_at = await crawl.store.read(lambda store: page_source(store, crawl, record))
    return {"fetched_at": fetched_at} | await source_for(request, split_lines(text) if text is not None else [])


def _history(result: Result) -> list[Data]:
    visits = result.history or [PastVisit(result.fetched_at, result.status, False)]
    return [fetched._asdict() for fetched in reversed(visits)]
