"""One link, with its redirects and the places that hold it."""

from collections.abc import Sequence

from aiohttp import web

from antcrawl.app.revisit import Revisit
from antcrawl.config.settings import Settings
from antcrawl.model import need
from antcrawl.model.links import unpack_places, unpack_targets
from antcrawl.model.plan import Plan
from antcrawl.policy.scope import Scope
from antcrawl.report.destinations import Destination, Destinations
from antcrawl.report.places import records_with_places
from antcrawl.store.protocol import Store
from antcrawl.web import asking
from antcrawl.web.asking import Data, NotFound
from antcrawl.web.crawl import Crawl
from antcrawl.web.rendering import crawl_path
from antcrawl.web.revisiting import revisit_in
from antcrawl.web.routing import Done
from antcrawl.web.source_lines import describe_place, excerpt, split_lines
from antcrawl.web.start_form import read_secrets
from antcrawl.web.views.source import page_source

_FINDINGS = ("broken", "unverified", "warning")
_SOURCES_SHOWN, _PLACES_OF_A_PAGE = 10, 3


async def show(request: web.Request) -> Data:
    url, window = asking.text_of(request, "url"), asking.window_of(request, _SOURCES_SHOWN)
    crawl = await asking.indexed_crawl_of(request)
    plan = crawl.plan
    link = await crawl.on_index(lambda index: index.link(url))
    end = await crawl.store.read(lambda store: _follow(store, plan, url))
    if link is None and end and "#" not in url:  # the live view names links before the index does
        link = _unindexed(url, end)
    if link is None:
        raise NotFound("no page of this crawl links to that URL")
    if link["kind"] in _FINDINGS:
        sources, total = await crawl.on_index(lambda index: index.sources(url, window))
    else:
        holders, total = await crawl.on_index(lambda index: index.linking_to(url, window))
        sources = await crawl.store.read(lambda store: _places(store, plan, url, holders))
    first = end and (*end.passed, end.last)[0]
    await crawl.store.read(lambda store: _add_excerpts(store, crawl, sources))
    again = crawl.revisits.get(url)
    return {
        "crawl": crawl.describe(),
        "link": link,
        "chain": _chain(end) if end else [],
        "can_recheck": bool(first and first.needs & need.FETCH and first.refusal is None),
        "recheck": again and _describe(again),
        "sources": sources,
        "paging": window.describe(total),
    }


async def recheck(request: web.Request) -> Done:
    crawl, fields = await asking.crawl_of(request), await asking.fields_of(request)
    url = fields.get("url", "")
    found = await revisit_in(crawl, url, read_secrets(fields), keep_body=False)
    return Done(crawl_path(crawl.name, "link", url=url), {"recheck": _describe(found)})


def _describe(found: Revisit) -> Data:
    return {"at": found.at, "verdict": found.verdict, "status": found.status, "message": found.message}


def _follow(store: Store, plan: Plan, link: str) -> Destination | None:
    destinations = Destinations(store, plan, Scope(Settings.of(plan.settings).scope, plan, store.roots()))
    return next(iter(destinations.of(store.records([link.partition("#")[0]]).values())), None)


def _unindexed(url: str, end: Destination) -> Data:
    verdict, reason, message, _ = end.judgement
    result = end.last.current
    judged: Data = {"kind": verdict, "verdict": verdict, "reason": reason, "message": message, "warnings": []}
    return {"url": url, **judged, "status": result and result.status, "pages": 0}


def _chain(end: Destination) -> list[Data]:
    hops = [(record.url, record.current) for record in (*end.passed, end.last)]
    if end.url != end.last.url:
        hops.append((end.url, None))
    return [{"url": url, "status": result and result.status, "time": result and result.elapsed} for url, result in hops]


def _places(store: Store, plan: Plan, url: str, pages: Sequence[str]) -> list[Data]:
    """Read a good link's lines and columns from the store. The index has them only for findings."""
    sources = []
    records = records_with_places(store, plan, pages)
    for record in filter(None, map(records.get, pages)):
        targets = unpack_targets(record.links).targets if record.links else []
        places = unpack_places(record.places, {targets.index(url)}) if record.places and url in targets else []
        for place in sorted(places, key=lambda place: place.position or (0, 0))[:_PLACES_OF_A_PAGE]:
            sources.append({"page": record.url, **describe_place(place)})
    return sources


def _add_excerpts(store: Store, crawl: Crawl, sources: list[Data]) -> None:
    for url, record in store.records({source["page"] for source in sources}).items():
        text, fetched_at = page_source(store, crawl, record)
        lines = split_lines(text) if text else []
        for source in (source for source in sources if source["page"] == url):
            shown = excerpt(lines, source["line"], source["column"], source["raw"]) if source["line"] else []
            source |= {"excerpt": shown, "fetched_at": fetched_at}
