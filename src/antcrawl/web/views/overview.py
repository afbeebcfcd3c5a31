"""A crawl as it runs, and the buttons that steer it."""

import msgspec
from aiohttp import web

from antcrawl.web.asking import Data, crawl_of, fields_of
from antcrawl.web.crawl import Crawl
from antcrawl.web.index.queries import LinkFilter
from antcrawl.web.paging import Window
from antcrawl.web.rendering import crawl_path
from antcrawl.web.routing import Done
from antcrawl.web.start_form import read_secrets

_BROKEN_SHOWN = 8


async def show(request: web.Request) -> Data:
    crawl = await crawl_of(request)
    described, snapshot, meta = crawl.describe(), crawl.snapshot, crawl.index.meta
    if snapshot is None or snapshot.plan is None:
        return {"crawl": described}
    if meta and meta["run"] != snapshot.plan.run:
        meta = None  # the index describes the previous run
    known: list[Data] = []
    if meta:
        known, _ = await crawl.on_index(lambda index: index.links(LinkFilter("broken"), Window(1, _BROKEN_SHOWN)))
    broken = {url: {"url": url, "message": message, "pages": None} for url, message in snapshot.failures()}
    broken |= {link["url"]: {key: link[key] for key in ("url", "message", "pages")} for link in known}
    statuses = snapshot.statuses() or (meta["statuses"] if meta else [])
    count = max(snapshot.broken, meta["kinds"]["broken"] if meta else 0)
    return {
        "crawl": described,
        "broken": {
            "count": count if meta or crawl.is_running else None,
            "links": list(broken.values())[:_BROKEN_SHOWN],
        },
        "throughput": snapshot.throughput(),
        "statuses": {f"{hundreds}xx" if hundreds else "none": count for hundreds, count in statuses},
        "hosts": snapshot.hosts(),
        "workers": msgspec.to_builtins(snapshot.status.workers),
        "notes": meta["notes"] if meta else [],
        "compared_with": meta and meta["compared_with"],
    }


async def pause(request: web.Request) -> Done:
    crawl = await crawl_of(request)
    await crawl.pause()
    return await _done(crawl)


async def run(request: web.Request) -> Done:
    crawl = await crawl_of(request)
    await crawl.run(read_secrets(await fields_of(request)))
    return await _done(crawl)


async def reindex(request: web.Request) -> Done:
    crawl = await crawl_of(request)
    crawl.index.retry()
    return await _done(crawl)


async def _done(crawl: Crawl) -> Done:
    await crawl.look()
    return Done(crawl_path(crawl.name), {"crawl": crawl.describe()})
