"""Requesting one URL of a store again, in a scratch store with the same plan.

So the crawl's own rules hold: its scope, its robots.txt policy, its accepted statuses and its closed networks.
"""

import asyncio
import tempfile
import time
from collections.abc import Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from antcrawl.app.run import Run
from antcrawl.engine.extension import Entry
from antcrawl.extract.page import Page
from antcrawl.model import need
from antcrawl.model.ending import Ending
from antcrawl.model.errors import UsageError
from antcrawl.model.plan import Plan
from antcrawl.model.rows import Batch, Discovery
from antcrawl.report.destinations import Destinations
from antcrawl.report.rules.fragments import faulty_fragments
from antcrawl.store.connect import connect_store
from antcrawl.store.protocol import Store, plan_value
from antcrawl.web.source_lines import source_of

_OF_A_WHOLE_RUN = ("sitemap", "login_check", "order", "no_bodies", "assign", "pin", "depth")


@dataclass(frozen=True)
class Revisit:
    at: float
    verdict: str
    status: int | None
    message: str
    source: str | None


def revisit(store: Store, plan: Plan, link: str, secrets: Mapping[str, str], keep_body: bool) -> Revisit:
    """Blocks. `store` is only read."""
    url, _, fragment = link.partition("#")
    record = store.records([url]).get(url)
    if record is None or record.refusal or not record.needs & need.FETCH:
        raise UsageError("this URL is not one that the crawl requests")
    settings = {name: value for name, value in plan.settings.items() if name not in _OF_A_WHOLE_RUN}
    single = replace(plan, settings=settings, mode="crawl" if keep_body else plan.mode)
    wanted = Discovery(url, plan.host_key(url), record.needs & ~need.START, record.depth)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "one.antcrawl")
        with closing(connect_store(path, writing=True, create=True)) as scratch:
            scratch.commit(Batch([wanted], roots=store.roots(), values=plan_value(single)))
        options: dict[str, object] = {"store": path, "processes": 1, "concurrency": 1, "max_retries": 0}
        options |= {"auth": secrets.get("auth"), "header": secrets.get("header", "").splitlines()}
        return asyncio.run(_request(url, fragment, options))


async def _request(url: str, fragment: str, options: Mapping[str, object]) -> Revisit:
    async with Run(None, None, options) as run:
        engine, store = run.engine, run.store

        def stop_at_landing(entries: list[Entry]) -> None:
            if any(not entry.result.location for entry in entries):
                engine.stop(Ending.FINISHED)

        engine.listeners.append(stop_at_landing)
        await run.execute()
        destinations = Destinations(store, engine.plan, engine.ledger.scope)
        (end,) = destinations.of(store.records([url]).values())
        faults = faulty_fragments(store, destinations, {url: {fragment}} if fragment else {})
        judgement = next((fault[2] for fault in faults), end.judgement)
        result = end.last.current
        source = source_of(Page.stored(end.last, store)) if result and result.succeeded else None
        return Revisit(time.time(), judgement.verdict, result.status if result else None, judgement.message, source)
