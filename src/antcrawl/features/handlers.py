"""Gives each page of a `Spider` to its handlers before it is committed, once for each label and context."""

import asyncio
import contextlib
import inspect
import time
import traceback
from collections import Counter
from collections.abc import Awaitable, Callable, Mapping
from functools import partial

from msgspec.structs import replace

from antcrawl.crawling.engine.extension import Commit, Extension
from antcrawl.crawling.pages.page import Page, begin, finish, request_of
from antcrawl.crawling.rewriting import quoted_cookies, without_session_ids
from antcrawl.model import need
from antcrawl.model.events import log_event
from antcrawl.model.links import PAGE, Links
from antcrawl.model.packing import clean_text, pack
from antcrawl.model.result import Result
from antcrawl.model.rows import Record
from antcrawl.model.stored_request import (
    CONTEXTS_IN_A_CIRCLE,
    FILE_LABEL,
    Ask,
    Handling,
    Scraped,
    StoredRequest,
    asks_of,
    unpack_scraped,
)
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import host_of
from antcrawl.store.spider_values import LABELS_KEY, SpiderSource, load_source
from antcrawl.support.errors import UsageError

Handler = Callable[[Page], object]


class Handlers(Extension):
    def __init__(self, by_label: Mapping[str | None, Handler], source: SpiderSource | None = None) -> None:
        """Without a `source`, the handlers are those of the store's own spider."""
        self.by_label, self.source = by_label, source

    async def on_start(self) -> None:
        crawl, labels = self.crawl, [label for label in self.by_label if label is not None]
        await crawl.call_store(crawl.store.set_value, LABELS_KEY, labels)
        source = self.source or await crawl.call_store(load_source, crawl.store)
        self._code = source.code if source else ""

    def on_response(self, task: Task, fetched: FetchResult) -> Awaitable[None] | None:
        """Most pages of a later round are unchanged and asked for as before, so their handlings stand."""
        if fetched.result.status == 304 and task.previous and task.previous.succeeded:
            stored = self._if_valid(task.previous_scraped)
            if not task.needs & need.SITEMAP and _keep_if_it_answers(task, stored):
                return None
        return self._on_reply(task, fetched)

    def _if_valid(self, packed: bytes | None) -> Scraped | None:
        stored = unpack_scraped(packed)
        return stored if stored.code == self._code and not stored.traceback else None

    async def _on_reply(self, task: Task, fetched: FetchResult) -> None:
        result, previous = fetched.result, task.previous
        if result.status == 304 and previous and previous.succeeded:
            row = None if task.previous_scraped else await self._read_row(task)
            await self._handle(task, previous, None, self._if_valid(row.scraped if row else task.previous_scraped))
        elif result.succeeded:
            row = await self._read_row(task) if task.trail else None  # A redirect may land on a handled row.
            is_handled = row and row.scraped and row.done & need.LINKED
            await self._handle(task, result, fetched, unpack_scraped(row.scraped) if row and is_handled else None)
            task.is_scraped_stored = False
            if result.links_deferred and task.scraped and task.scraped.follows:
                # So that a report can say which page led to a failed request.
                urls = list(dict.fromkeys(self.crawl.admission.rewritten(one).url for one in task.scraped.follows))
                fetched.links = pack(Links(urls, bytes([PAGE]) * len(urls), {}, {}))
        elif previous:
            task.scraped = Scraped()

    async def on_replay(self, task: Task) -> None:
        """A row that only has new asks keeps its handlings. A restart clears LINKED, and then all are made again."""
        if task.previous and task.previous.succeeded:
            row = await self._read_row(task) if task.done & need.LINKED else None
            await self._handle(task, task.previous, None, unpack_scraped(row.scraped) if row and row.scraped else None)

    def after_commit(self, commit: Commit) -> None:
        scope = self.crawl.scope
        for scraped in (entry.task.scraped for entry in commit.entries):
            for request in scraped.follows if scraped and scraped.ruled_out else ():
                url = self.crawl.admission.rewritten(request).url
                if request.label != FILE_LABEL and not scope.contains(url, host := host_of(url)):
                    self.crawl.note("out-of-scope", f"some requests to {host} were left out: the scope is {scope.kind}")

    async def requests_of(self, page: Page | None) -> list[StoredRequest]:
        """Handle a stored page again, for `HeldHeaders`. If that raises, the requests made until then still count."""
        return (await self.made_of(page)).follows if page else []

    async def made_of(self, page: Page) -> Scraped:
        request, made = request_of(page), Scraped()
        rows = await self.crawl.call_store(self.crawl.store.records, [request.key], ["asks"])
        url_to_send = partial(self._url_to_send, self._quoted_cookies(page, []))
        for ask in asks_of(request, rows[request.key].asks if rows else None):
            begin(page, request.asked_as(ask), url_to_send)
            with contextlib.suppress(Exception):
                await self._call_handler(page)
            made.add(Handling(ask), finish(page))
        return made

    async def _read_row(self, task: Task) -> Record | None:
        return (await self.crawl.call_store(self.crawl.store.records, [task.key], ["scraped"])).get(task.key)

    async def _handle(self, task: Task, result: Result, fetched: FetchResult | None, stored: Scraped | None) -> None:
        """Call a handler for each of the task's asks that `stored` does not answer."""
        asks, page = asks_of(task.request, task.asks), None
        if task.needs & need.SITEMAP:
            page = await self._page(task, result, fetched)
            if page.links or not task.needs & need.START:  # Its entries come instead, unless it is XML of another kind.
                task.scraped = Scraped()
                return
        if _keep_if_it_answers(task, stored):
            return
        parts = stored.split(asks[0]) if stored and stored.handlings else ()
        known = {handling.ask.identity: (handling, made) for handling, made in parts}
        if task.trail:
            asks = [handling.ask for handling, _ in known.values()] + [one for one in asks if one.identity not in known]
        code = stored.code if stored and known else self._code
        scraped, calls = Scraped(code=code, handled_at=time.time()), Counter[str | None]()
        asked: set[tuple[str, str | None, bytes]] = set()
        scraped.quoted_cookies = [] if fetched else await self._stored_quotes(task)
        for ask in asks:
            if ask.label == FILE_LABEL:
                handling, made = Handling(ask), Scraped()
            elif ask.identity in known:
                handling, made = known[ask.identity]
            else:
                page = page or await self._page(task, result, fetched)
                if fetched and not scraped.quoted_cookies:
                    scraped.quoted_cookies = self._quoted_cookies(page, fetched.set_cookies)
                request = (task.request or StoredRequest(task.key)).asked_as(ask)
                made = await self._call(page, request, scraped.quoted_cookies)
                circling = _end_circles(ask, made, asked) if calls[ask.label] >= CONTEXTS_IN_A_CIRCLE else []
                handling = Handling(ask, len(made.items), len(made.follows), made.traceback, circling)
            calls[ask.label] += 1
            if len(asks) > CONTEXTS_IN_A_CIRCLE:
                asked.update(map(_identity, made.follows))
            scraped.add(handling, made)
        task.scraped = scraped

    async def _page(self, task: Task, result: Result, fetched: FetchResult | None) -> Page:
        store = self.crawl.store

        def read() -> Page:
            page = Page.of_task(task, result, store.records([task.key], ["links"])[task.key].links, store.body)
            _ = page.body  # now, so that the handler does not wait for a remote store on the event loop
            return page

        return Page.live(task, fetched) if fetched else await self.crawl.call_store(read)

    async def _call(self, page: Page, request: StoredRequest, quoted: list[int]) -> Scraped:
        begin(page, request, partial(self._url_to_send, quoted))
        try:
            await self._call_handler(page)
        except (Exception, SystemExit, asyncio.CancelledError) as error:
            if isinstance(error, asyncio.CancelledError) and (own := asyncio.current_task()) and own.cancelling():
                raise  # the run is ending; any other came from a task that the handler awaited
            finish(page)
            frames = error.__traceback__ and error.__traceback__.tb_next
            frames = frames and frames.tb_next  # The first two frames are ours.
            log_event("handler-failed", url=page.url, error=type(error).__name__)
            return Scraped(traceback=clean_text("".join(traceback.format_exception(None, error, frames))))
        made = finish(page)
        line = request.line if request.label in request.line else (*request.line, request.label)
        made.follows = [replace(one, url=_without_session_ids(one, quoted), line=line) for one in made.follows]
        return made

    async def _call_handler(self, page: Page) -> None:
        if inspect.isawaitable(outcome := handler_for(self.by_label, page.label)(page)):
            await outcome

    def _quoted_cookies(self, page: Page, set_cookies: list[bytes]) -> list[int]:
        header = self.crawl.cookies.header_for(page.url)
        if self.crawl.settings.keep_params or not (header or set_cookies):
            return []
        return quoted_cookies(header, set_cookies, page.body)

    async def _stored_quotes(self, task: Task) -> list[int]:
        row = None if task.previous_scraped else await self._read_row(task)
        quoted = unpack_scraped(row.scraped if row else task.previous_scraped).quoted_cookies
        return [] if self.crawl.settings.keep_params else quoted

    def _url_to_send(self, quoted: list[int], request: StoredRequest) -> str:
        return self.crawl.admission.rewritten(replace(request, url=_without_session_ids(request, quoted))).url


def _keep_if_it_answers(task: Task, stored: Scraped | None) -> bool:
    """Give the task its stored handlings if they are those of its asks, and tell whether they are."""
    asked = [ask.identity for ask in asks_of(task.request, task.asks)]
    if stored and [one.ask.identity for one in stored.handlings] == asked:
        task.scraped, task.is_scraped_stored = stored, True
        return True
    return False


def _without_session_ids(request: StoredRequest, quoted: list[int]) -> str:
    return without_session_ids(request.url, quoted) if quoted and request.is_link else request.url


def handler_for(by_label: Mapping[str | None, Handler], label: str | None) -> Handler:
    if label not in by_label:
        raise UsageError(f"the spider has no handler for the label {label!r}")
    return by_label[label]


def _identity(request: StoredRequest) -> tuple[str, str | None, bytes]:
    return request.key, request.label, request.context


def _end_circles(ask: Ask, made: Scraped, asked: set[tuple[str, str | None, bytes]]) -> list[str | None]:
    """Drop the requests that would take yet another context back to a handler that led here, and give their labels.

    Only a page's first contexts may do so, which leaves a finite site with finitely many asks.
    """
    kept, dropped, context = [], [], ask.context.encode()
    for one in made.follows:
        if one.label in one.line and one.context not in (context, b"{}") and _identity(one) not in asked:
            dropped.append(one.label)
        else:
            kept.append(one)
    made.follows = kept
    return dropped
