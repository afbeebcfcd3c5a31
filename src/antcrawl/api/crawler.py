"""A crawl as a loop over its pages."""

import asyncio
import contextlib
import os
import tempfile
from collections.abc import AsyncIterator, Callable
from types import TracebackType
from typing import Self, Unpack

from antcrawl.api.keywords import CrawlOptions
from antcrawl.app.crawling import CrawlSummary, run_crawl
from antcrawl.config.file import with_config
from antcrawl.config.settings import refuse_idle_keywords
from antcrawl.crawling.pages.page import Page, finish
from antcrawl.crawling.pages.requests import RequestDetails, stored_request
from antcrawl.features.duplicates.index import DuplicatePreview
from antcrawl.features.page_loop.controls import AddedUrls, RemoteControl
from antcrawl.features.page_loop.job_events import JobEventAdapter
from antcrawl.features.page_loop.link_filter import LinkFilter
from antcrawl.features.page_loop.page_queue import PageQueue
from antcrawl.fetcher.job import EventStream, Handler, Subscribers
from antcrawl.model.ending import Ending
from antcrawl.model.progress import Progress
from antcrawl.model.urls import typed_url
from antcrawl.sources.targets import Targets, refuse_bare_paths
from antcrawl.support.errors import AntcrawlError, UsageError


class Crawler:
    """A crawl as a loop: use `async with`, then `async for`. It takes the options of `crawl`.

    A page is done once the loop asks for the next. With a `store`, a later run gives every page that is not done.

    `follow` is a function of a URL, and is asked about each link and redirect that the options allow. The loop raises
    `LoginError` or `StoreError` when the run cannot go on, and `AntcrawlError` when no start could be read.
    """

    def __init__(
        self,
        urls: Targets | None = None,
        *,
        follow: Callable[[str], object] | None = None,
        on_event: Handler | None = None,
        on_progress: Callable[[Progress], object] | None = None,
        **options: Unpack[CrawlOptions],
    ) -> None:
        self._filters = [] if follow is None else [LinkFilter(follow)]
        refuse_idle_keywords("Crawler", "crawl", options)
        self.summary: CrawlSummary | None = None  # It is set when the crawl ends.
        self._urls, self._on_progress = urls, on_progress
        self._options = with_config("crawl", options, resuming=not urls)
        self._subscribers = Subscribers(on_event)
        self._task: asyncio.Task[None] | None = None
        self._prepared = asyncio.Event()
        self._control, self._added, self._pages = RemoteControl(self._prepared.set), AddedUrls(), PageQueue()
        self._control.hold("no loop yet")
        self._in_hand = self._given = 0
        self._is_stopping = False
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
        assert self._task is not None
        self._control.stop(Ending.INTERRUPTED)
        await self._task
        if kind is None:
            self._raise_error()

    async def __aiter__(self) -> AsyncIterator[Page]:
        """Give each page. Several tasks may loop at once, and each page goes to one of them."""
        if self._task is None or not self._control.has_started:
            raise UsageError("enter the Crawler with `async with` before looping over it")
        await self._added.save()
        self._control.release("no loop yet")
        while offer := await self._pages.take():
            self._in_hand += 1
            self._given += 1
            try:
                page = offer.again or Page.live(offer.task, offer.fetched)
                yield page
                scraped = finish(page)
                if scraped.items or scraped.follows or offer.task.previous:  # This replaces earlier records.
                    offer.task.scraped = scraped
                await self._added.save()  # What the body added must be durable before its page is.
                offer.done.set()
            finally:
                self._in_hand -= 1
                if not offer.done.is_set():
                    self._pages.give_back(offer)
                self._stop_if_due()
            await asyncio.sleep(0)  # A body that never waits would otherwise keep the engine from committing.
        await asyncio.wait([self._task])
        self._raise_error()

    def add(self, url: str, *, priority: int = 0, **details: Unpack[RequestDetails]) -> None:
        """Fetch this URL too, in scope or not, unless the crawl already has it. The scope stays as it is."""
        if self._task and self._task.done():
            raise UsageError("the crawl has ended, so no URL can be added")
        refuse_bare_paths([url], self._control.crawl.plan.starts if self._control.has_started else self._urls)
        self._added.add(stored_request(typed_url(url), {**details, "priority": priority}))

    def pause(self) -> None:
        """Start no new page until `resume`. Those already requested still arrive."""
        self._control.hold("paused")

    def resume(self) -> None:
        self._control.release("paused")

    def stop(self) -> None:
        """End the loop once its body has finished with the present page, which then counts as done."""
        self._is_stopping = True
        self._control.hold("stopping")
        self._stop_if_due()

    def events(self) -> EventStream:
        """Give the job events of every request from now until the crawl ends."""
        mailbox = self._subscribers.subscribe()
        if self._task and self._task.done():
            mailbox.close()
        return EventStream(mailbox)

    async def _crawl(self) -> None:
        failures: list[AntcrawlError] = []
        try:
            with contextlib.ExitStack() as cleanup:
                options, events = self._options, JobEventAdapter(self._subscribers)
                if options.get("store") is None and (self._urls or options.get("input_file")):
                    folder = cleanup.enter_context(tempfile.TemporaryDirectory(prefix="antcrawl-"))
                    options = options | {"store": os.path.join(folder, "crawl.antcrawl")}
                summary = self.summary = await run_crawl(
                    self._urls,
                    options,
                    on_progress=self._on_progress,
                    extensions=[*self._filters, self._added, DuplicatePreview(), self._pages, events, self._control],
                    waits_for_seeds=True,
                    on_failure=failures.append,
                )
            # A start that failed has come through the loop as a page, unless it could not even be requested.
            if summary.error and (failures or not self._given):
                self._error = failures[0] if failures else AntcrawlError(summary.error)
        except Exception as error:
            self._error = error
        finally:
            self._prepared.set()
            self._pages.close()
            for mailbox in self._subscribers.mailboxes:
                mailbox.close()

    def _stop_if_due(self) -> None:
        if self._is_stopping:
            self._pages.close()
            if not self._in_hand:
                self._control.stop(Ending.PAUSED)

    def _raise_error(self) -> None:
        error, self._error = self._error, None
        if error:
            raise error
