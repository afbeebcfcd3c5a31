"""A crawl as a loop over its pages."""

import asyncio
import contextlib
import inspect
import os
import tempfile
from collections.abc import AsyncIterator, Callable
from types import TracebackType
from typing import Any, Self

from antcrawl.api.crawling import CrawlSummary, run_crawl
from antcrawl.app.run import Run
from antcrawl.config.file import with_config
from antcrawl.engine.engine import Engine
from antcrawl.extract.page import Page
from antcrawl.features.duplicates.preview import DuplicatePreview
from antcrawl.features.monitoring.progress import Progress
from antcrawl.features.page_loop.job_events import JobEventAdapter
from antcrawl.features.page_loop.page_queue import PageQueue
from antcrawl.fetcher.job import EventStream, Handler, Subscribers
from antcrawl.inputs.targets import Targets
from antcrawl.model import need
from antcrawl.model.ending import Ending
from antcrawl.model.errors import AntcrawlError, UsageError
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import WEB_SCHEMES, split_userinfo, typed_url


class Crawler:
    """Use it with `async with`, then `async for`. The options are those of `antcrawl crawl`, with underscores.

    A page is done once the loop asks for the next. With a `store`, a later run gives every page that is not done.
    """

    def __init__(
        self,
        urls: Targets | None = None,
        *,
        follow: Callable[[str], object] | None = None,
        on_event: Handler | None = None,
        on_progress: Callable[[Progress], object] | None = None,
        **options: Any,
    ) -> None:
        if follow is not None and (not callable(follow) or inspect.iscoroutinefunction(follow)):
            raise UsageError("follow must be a plain function that takes a URL")
        self.summary: CrawlSummary | None = None  # once the crawl has ended
        self._urls, self._follow, self._on_progress = urls, follow, on_progress
        self._options = with_config("crawl", options, resuming=not urls)
        self._audience = Subscribers(on_event)
        self._task: asyncio.Task[None] | None = None
        self._engine: Engine | None = None
        self._prepared, self._has_additions = asyncio.Event(), asyncio.Event()
        self._additions: dict[str, int] = {}  # with their priorities; not yet in the store
        self._added: dict[str, int] = {}  # with the redirects that led there; not yet fetched
        self._holds = {"no loop yet"}
        self._in_hand = self._given = 0
        self._error: BaseException | None = None

    async def __aenter__(self) -> Self:
        if self._task:
            raise UsageError("a Crawler runs once; make another to go on")
        self._task = asyncio.create_task(self._crawl())
        try:
            await self._prepared.wait()
        except BaseException:
            self._task.cancel()
            await asyncio.wait([self._task])
            raise
        self._raise_error()
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        assert self._task is not None and self._engine is not None
        try:
            await self._store_additions()
        finally:
            self._engine.stop(Ending.INTERRUPTED)
            await self._task
        if kind is None:
            self._raise_error()

    async def __aiter__(self) -> AsyncIterator[Page]:
        """Several tasks may loop at once; each page goes to one of them."""
        if self._task is None or self._engine is None:
            raise UsageError("enter the Crawler with `async with` before looping over it")
        await self._store_additions()
        self._hold("no loop yet", False)
        while offer := await self._handover.take():
            self._in_hand += 1
            self._given += 1
            try:
                yield Page.live(offer.task, offer.fetched)
                await self._store_additions()  # what the body added must be durable before its page is
                offer.done.set()
            finally:
                self._in_hand -= 1
                if not offer.done.is_set():
                    self._handover.give_back(offer)
                self._stop_if_due()
            await asyncio.sleep(0)  # a body that never waits would otherwise keep the engine from committing
        await asyncio.wait([self._task])
        self._raise_error()

    def add(self, url: str, *, priority: int = 0) -> None:
        """Fetch this URL too, in scope or not, unless the crawl already has it. The scope stays as it is."""
        if self._task and self._task.done():
            raise UsageError("the crawl has ended, so no URL can be added")
        url = split_userinfo(typed_url(url))[0]
        self._additions[url] = priority
        self._added.setdefault(url, 0)
        self._has_additions.set()

    def pause(self) -> None:
        """Start no new page until `resume`. Those already requested still arrive."""
        self._hold("paused", True)

    def resume(self) -> None:
        self._hold("paused", False)

    def stop(self) -> None:
        """End the loop once its body has finished with the present page, which then counts as done."""
        self._hold("stopping", True)
        self._stop_if_due()

    def events(self) -> EventStream:
        """The job events of every request from now until the crawl ends."""
        mailbox = self._audience.subscribe()
        if self._task and self._task.done():
            mailbox.close()
        self._attach_escort()
        return EventStream(mailbox)

    async def _crawl(self) -> None:
        try:
            with contextlib.ExitStack() as cleanup:
                options = self._options
                if options.get("store") is None and (self._urls or options.get("input_file")):
                    folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="antcrawl-"))
                    options = options | {"store": os.path.join(folder, "crawl.antcrawl")}
                summary = self.summary = await run_crawl(self._urls, options, self._prepare)
            # A start that failed has come through the loop as a page, unless it could not even be requested.
            if summary.error and (summary.ending == "failed" or not self._given):
                self._error = AntcrawlError(summary.error)
        except Exception as error:
            self._error = error
        finally:
            self._prepared.set()
            if self._engine:
                self._handover.close()
            for mailbox in self._audience.mailboxes:
                mailbox.close()

    def _prepare(self, run: Run) -> None:
        engine = self._engine = run.engine
        self._handover = PageQueue(engine)
        engine.ledger.admission.follow = self._follow
        engine.held_back += len(self._holds)
        engine.stages += [self._follow_added, DuplicatePreview(engine).stage, self._handover.stage]
        engine.companions.append(self._keep_storing_additions)
        engine.end_checks.append(self._has_nothing_to_add)
        run.watch(self._on_progress)
        self._attach_escort()
        self._stop_if_due()
        self._prepared.set()

    def _attach_escort(self) -> None:
        if self._engine and (self._audience.handler or self._audience.mailboxes):
            self._engine.pool.escort = self._engine.pool.escort or JobEventAdapter(self._audience)

    def _hold(self, why: str, held: bool) -> None:
        before = len(self._holds)
        self._holds = self._holds | {why} if held else self._holds - {why}
        if self._engine:
            self._engine.held_back += len(self._holds) - before
            self._engine.wake()

    def _stop_if_due(self) -> None:
        if "stopping" in self._holds and self._engine:
            self._handover.close()
            if not self._in_hand:
                self._engine.stop(Ending.PAUSED)

    def _raise_error(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error

    async def _follow_added(self, task: Task, fetched: FetchResult) -> None:
        """The scope would drop where an added URL redirects to, so that is added too."""
        first = task.trail[0][0] if task.trail else task
        hops, location = self._added.pop(first.url, MAX_REDIRECTS), fetched.result.location
        if hops < MAX_REDIRECTS and location and location.startswith(WEB_SCHEMES):
            self._added[location.partition("#")[0]] = hops + 1
            self.add(location)
            await self._store_additions()

    async def _store_additions(self) -> None:
        engine = self._engine
        if not (self._additions and engine and self._task and not self._task.done()):
            return
        additions, self._additions = self._additions, {}
        found = [engine.ledger.admission.start(url, need.LINKS) for url in additions]
        for discovery, priority in zip(found, additions.values(), strict=True):
            discovery.priority = priority
        engine.held_back += 1  # or the engine might end while a remote store takes them
        try:
            engine.add_backlog(await engine.on_store(engine.ledger.seed, found), reorder=any(additions.values()))
        finally:
            engine.held_back -= 1

    async def _keep_storing_additions(self) -> None:
        while await self._has_additions.wait():
            self._has_additions.clear()
            await self._store_additions()

    async def _has_nothing_to_add(self) -> bool:
        return not self._additions
