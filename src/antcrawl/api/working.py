"""Joining a crawl that lives in MongoDB."""

import asyncio
import os
import socket
from collections.abc import Callable, Mapping
from contextlib import closing
from typing import Any

from antcrawl.app.blocking import run_blocking
from antcrawl.app.planning import check_cluster_options
from antcrawl.app.run import Run
from antcrawl.config.file import with_config
from antcrawl.config.settings import Settings
from antcrawl.features.monitoring.progress import Progress
from antcrawl.features.ordering.ranking import split_order
from antcrawl.features.sitemaps import SitemapStarts
from antcrawl.model.ending import Ending
from antcrawl.model.errors import UsageError
from antcrawl.model.events import events_shown, log_event
from antcrawl.store.connect import connect_store, is_database_url
from antcrawl.store.protocol import Store, load_plan

_WAIT_SECONDS = 0.2


def work(store: str, *, on_progress: Callable[[Progress], object] | None = None, **options: Any) -> str:
    """Work on the crawl in a MongoDB store until it ends, with the options of `antcrawl worker`.

    Gives how it ended: "finished", "paused" or "limit".
    """
    return str(run_blocking(run_worker({**options, "store": store}, lambda run: run.watch(on_progress))))


async def run_worker(
    options: Mapping[str, object], prepare: Callable[[Run], None], interrupted: asyncio.Event | None = None
) -> Ending:
    """`prepare` sees the run before it starts. `interrupted` ends the wait for a crawl that is not seeded yet."""
    options = with_config("worker", options, resuming=True)
    given = Settings.of(split_order(options)[1])
    if not is_database_url(given.store):
        raise UsageError("a worker needs a mongodb:// store; to go on with a file, run antcrawl crawl --store FILE")
    check_cluster_options(given)
    with closing(connect_store(given.store, writing=True, create=True)) as store:
        if not await _wait_for_seeds(store, given, interrupted or asyncio.Event()):
            return Ending.INTERRUPTED if interrupted and interrupted.is_set() else Ending.LIMIT
    async with Run(None, None, options) as run:
        if run.engine.plan.mounts:
            raise UsageError(f"{run.store.label} holds a check of local files, which other workers cannot read")
        assert run.cluster
        run.cluster.keeps_terms = True
        if run.engine.settings.sitemap:  # the command that seeded the crawl may have left before they could be read
            SitemapStarts(run.engine)
        prepare(run)
        return await run.execute()


def worker_name(given: object) -> str:
    return str(given or f"{socket.gethostname()}-{os.getpid()}")


async def _wait_for_seeds(store: Store, given: Settings, interrupted: asyncio.Event) -> bool:
    def is_seeded() -> bool:
        return load_plan(store) is not None and not store.get_value("restarting")

    if await asyncio.to_thread(is_seeded):
        return True
    with events_shown(given.log_format, worker_name(given.name)):
        log_event("waiting", store=store.label)
    try:
        async with asyncio.timeout(given.max_time):
            while not interrupted.is_set() and not await asyncio.to_thread(is_seeded):
                await asyncio.sleep(_WAIT_SECONDS)
    except TimeoutError:
        return False
    return not interrupted.is_set()
