"""Requesting one URL of a store again, in a scratch store with the same plan.

So the crawl's own rules hold: its scope, its robots.txt policy, its accepted statuses and its closed networks.
"""

import asyncio
import tempfile
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from antcrawl.app.run import Run
from antcrawl.app.wiring import Role
from antcrawl.engine.extension import Commit, Extension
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

_OF_A_WHOLE_RUN = ("sitemap", "login_check", "order", "no_bodies", "assign", "pin", "depth")

ReadSource = Callable[[Page], str | None]


@dataclass(frozen=True)
class Revisit:
    at: float
    verdict: str
    status: int | None
    message: str
    source: str | None


def revisit(store: Store, plan: Plan, link: str, secrets: Mapping[str, str], read_source: ReadSource | None) -> Revisit:
    """Blocks. `store` is only read. The body is kept only if there is a `read_source` to turn it into text."""
    url, _, fragment = link.partition("#")
    record = store.records([url]).get(url)
    if record is None or record.refusal or not record.needs & need.FETCH:
        raise UsageError("this URL is not one that the crawl requests")
    settings = {name: value for name, value in plan.settings.items() if name not in _OF_A_WHOLE_RUN}
    single = replace(plan, settings=settings, mode="crawl" if read_source else plan.mode, has_spider=False)
    wanted = Discovery(url, plan.host_key(url), record.needs & ~need.START, record.depth)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "one.antcrawl")
        with closing(connect_store(path, writing=True, create=True)) as scratch:
            scratch.commit(Batch([wanted], roots=store.roots(), values=plan_value(single)))
        options: dict[str, object] = {"store": path, "processes": 1, "concurrency": 1, "max_retries": 0}
        options |= {"auth": secrets.get("auth"), "header": secrets.get("header", "").splitlines()}
        options["login_field"] = secrets.get("login_field", "").splitlines()
        return asyncio.run(_request(url, fragment, options, read_source))


class _StopAfterRedirects(Extension):
    def after_commit(self, commit: Commit) -> None:
        if any(not entry.result.location for entry in commit.entries):
            self.crawl.stop(Ending.FINISHED)


async def _request(url: str, fragment: str, options: Mapping[str, object], read_source: ReadSource | None) -> Revisit:
    async with Run(Role.PROBE, None, None, options) as run:
        store = run.store
        await run.execute([_StopAfterRedirects()])
        destinations = Destinations(store, run.plan, run.crawl.scope)
        (end,) = destinations.of(store.records([url]).values())
        faults = faulty_fragments(store, destinations, {url: {fragment}} if fragment else {})
        judgement = next((fault[2] for fault in faults), end.judgement)
        result = end.last.current
        source = read_source(Page.stored(end.last, store)) if read_source and result and result.succeeded else None
        return Revisit(time.time(), judgement.verdict, result.status if result else None, judgement.message, source)
