"""Joining a crawl that lives in MongoDB."""

import asyncio
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from typing import Any

from antcrawl.app.blocking import run_blocking
from antcrawl.app.planning import check_cluster_options, split_render_hook
from antcrawl.app.run import Run
from antcrawl.app.spiders.planning import SpiderRun
from antcrawl.cluster.shipping import unpack_handlers
from antcrawl.config.file import with_config
from antcrawl.config.settings import Settings
from antcrawl.crawling.engine.extension import Extension
from antcrawl.features.handlers import Handlers
from antcrawl.features.monitoring.heartbeat import worker_name
from antcrawl.features.ordering.ranking import split_order
from antcrawl.model.cookie import SavedCookie
from antcrawl.model.ending import Ending
from antcrawl.model.events import events_shown, log_event
from antcrawl.model.plan import Purpose
from antcrawl.model.progress import Progress
from antcrawl.store.connect import connect_store, is_database_url
from antcrawl.store.protocol import Store, load_plan
from antcrawl.store.restart_marks import SEEDING_KEY
from antcrawl.support.errors import AntcrawlError, LocalError, LoginError, StoreError, UsageError

_WAIT_SECONDS = 0.2
_STOP_POLL_SECONDS = 0.1


async def run_worker(
    options: Mapping[str, object],
    interrupted: asyncio.Event | None = None,
    *,
    on_progress: Callable[[Progress], object] | None = None,
    extensions: Sequence[Extension] = (),
    cookies: Sequence[SavedCookie] | None = None,
) -> Ending:
    """Join a crawl. `interrupted` ends the wait for its seeds, and `cookies` stand in for the cookie file."""
    options = with_config("worker", options, resuming=True)
    given = _settings_of(options)
    if not is_database_url(given.store):
        raise UsageError("a worker needs a mongodb:// store; to go on with a file, run antcrawl crawl --store FILE")
    check_cluster_options(given)
    with closing(connect_store(given.store, writing=True, create=True)) as store:
        if not await _wait_for_seeds(store, given, interrupted or asyncio.Event()):
            return Ending.INTERRUPTED if interrupted and interrupted.is_set() else Ending.LIMIT
    spider = next((SpiderRun(one.source) for one in extensions if isinstance(one, Handlers)), None)
    async with Run(Purpose.JOIN, None, None, options, cookies=cookies, spider=spider) as run:
        if run.plan.mounts:
            raise UsageError(f"{run.store.label} holds a check of local files, which other workers cannot read")
        with events_shown(given.log_format, worker_name(given.name)):
            for note in run.plan_notes:
                log_event("note", message=note)
        return await run.execute(extensions, on_progress)


async def had_to_wait_for_seeds(options: Mapping[str, object]) -> bool:
    """Returns once the store is seeded. Raises `StoreError` if `max_time` passes first."""
    given = _settings_of(options)
    with closing(await asyncio.to_thread(connect_store, given.store, writing=True, create=True)) as store:
        if await asyncio.to_thread(_is_seeded, store):
            return False
        if not await _wait_for_seeds(store, given, asyncio.Event()):
            raise StoreError(f"{store.label} holds no crawl yet, after a wait of {given.max_time:g} s")
    return True


def _settings_of(options: Mapping[str, object]) -> Settings:
    return Settings.of(split_render_hook(split_order(options)[1])[0])


def _is_seeded(store: Store) -> bool:
    return load_plan(store) is not None and not store.get_value(SEEDING_KEY)


async def _wait_for_seeds(store: Store, given: Settings, interrupted: asyncio.Event) -> bool:
    from antcrawl.store.mongo.connection import WORKER_PATIENCE

    answered_at = time.monotonic()

    def is_seeded() -> bool:
        nonlocal answered_at
        try:
            seeded = _is_seeded(store)
        except StoreError:  # a long outage is waited out in short tries, so that a signal is heard
            if time.monotonic() - answered_at > WORKER_PATIENCE:
                raise
            return False
        answered_at = time.monotonic()
        return seeded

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


class _StopFlag(Extension):
    is_set = False  # by another thread

    async def run(self) -> None:
        while not self.is_set:
            await asyncio.sleep(_STOP_POLL_SECONDS)
        self.crawl.stop(Ending.INTERRUPTED)


class Worker:
    """The actor for each worker of --ray. Ray calls `run` again whenever it has restarted the actor."""

    def __init__(self) -> None:
        self._flag = _StopFlag()

    def run(
        self, options: dict[str, Any], cookies: list[SavedCookie], handlers: bytes | None
    ) -> tuple[str, AntcrawlError | None]:
        """The ending, and an error. The error is returned, because Ray would wrap a raised one in a traceback."""
        try:
            own = []
            if handlers:
                by_label, options["on_render"] = unpack_handlers(handlers)
                own.append(Handlers(by_label))
            work = run_worker(options, extensions=[self._flag, *own], cookies=cookies)
            return str(run_blocking(work)), None
        except AntcrawlError as error:
            if isinstance(error, LoginError):
                return str(Ending.FAILED), LoginError(str(error), error.code)
            return str(Ending.FAILED), (LocalError if isinstance(error, LocalError) else AntcrawlError)(str(error))

    def stop(self) -> None:
        self._flag.is_set = True
