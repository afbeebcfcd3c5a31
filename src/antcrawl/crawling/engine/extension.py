"""The one way to extend the engine: subclass `Extension`, and use the `Crawl` that it is given.

This is the only module of the engine that a feature may import.
"""

from __future__ import annotations

from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec

from antcrawl.crawling.admission import Admission, with_request
from antcrawl.crawling.engine.hold import Hold as Hold
from antcrawl.model import need
from antcrawl.model.ending import Ending
from antcrawl.model.request import MAX_REDIRECTS, Request
from antcrawl.model.result import Refusal, Result
from antcrawl.model.rows import Batch, Discovery
from antcrawl.model.side_response import SideResponse as SideResponse
from antcrawl.model.side_response import Veto as Veto
from antcrawl.model.stored_request import StoredRequest
from antcrawl.model.task import FetchResult, Task
from antcrawl.store.protocol import Store
from antcrawl.support.batches import batches
from antcrawl.support.loop import next_turn

if TYPE_CHECKING:  # A check that only reads files has extensions, but no engine to import.
    from antcrawl.crawling.engine.side_requests import SideRequests
    from antcrawl.crawling.engine.state import RunState
    from antcrawl.crawling.engine.window import Queue
    from antcrawl.crawling.robots.replies import RobotsPolicy
    from antcrawl.http.cookies import Cookies

T = TypeVar("T")

Interception = Awaitable[FetchResult | None]  # It gives the reply that a task is left with; see `Extension.intercept`.


class Entry(msgspec.Struct):
    """A finished task within a commit."""

    task: Task
    result: Result
    fetched: FetchResult | None  # None if the stored result was reused without a request
    targets: Sequence[str] = ()  # every distinct link, or a redirect's destination
    kinds: bytes = b""
    found: Sequence[Discovery] = ()  # those of its targets that may tell the store something new


class Commit(msgspec.Struct):
    entries: list[Entry]
    batch: Batch
    new: set[str]  # the discovered URLs that were not queued or fetched before


class Crawl:
    """All that an extension sees of a run: a chosen few of the engine's abilities, and none of its parts."""

    def __init__(
        self,
        admission: Admission,
        store: Store,
        cookies: Cookies,
        worker: str | None,
        queue: Queue,
        state: RunState,
        side: SideRequests,
        seed: Callable[[list[Discovery], bool], Mapping[str, int]],
    ) -> None:
        self.plan, self.settings, self.profile = admission.plan, admission.settings, admission.profile
        self.scope, self.admission = admission.scope, admission
        self.store, self.cookies, self.queue = store, cookies, queue
        self.worker = worker  # This is the process's name in the store, or None if the store is temporary.
        self.is_leader = True  # The leader does the jobs that one worker does for all.
        self.cluster_status: dict[str, Any] = {}  # A cluster's worker has `shards`, `backlog` and `coordinator` here.
        self._state, self._side, self._seed = state, side, seed

    @property
    def notes(self) -> list[str]:
        return list(self._state.notes)

    async def fetch(
        self,
        request: Request,
        *,
        max_redirects: int = MAX_REDIRECTS,
        retries: bool = True,
        robots_everywhere: bool = False,
        veto: Veto | None = None,
    ) -> SideResponse:
        """Make a side request: one that is not stored. Call it from `run`, `on_response` or `on_idle`.

        Exclusions, `veto`, robots.txt, the host's limits and credentials apply at every redirect.
        With `robots_everywhere`, robots.txt binds on outside hosts too, unless it is turned off.
        """
        await self._state.side_requests_allowed()
        return await self._side.fetch(request, max_redirects, retries, robots_everywhere, veto)

    async def exchange(self, request: Request, cookies: Cookies) -> FetchResult:
        """One side request with the cookies of this jar, for the steps of a login.

        Only the host's limits and the credentials apply. No hold stops it, no redirect is followed, and no extension
        reviews it.
        """
        self._state.check_may_request()
        return await self._side.send(request, retries=True, cookies=cookies)

    async def robots(self, origin: str) -> RobotsPolicy:
        await self._state.side_requests_allowed()
        return await self._side.robots.get(origin)

    async def enqueue(self, requests: Iterable[Request | StoredRequest]) -> None:
        """Add URLs to the crawl, in scope or not. They are durable when this returns."""
        await self._enter([self._discovery(request) for request in requests], as_roots=False)

    async def add_starts(self, requests: Iterable[StoredRequest]) -> None:
        """As `enqueue`, but each of these GETs is a root too, and so widens the scope."""
        found = [self._discovery(request) for request in requests]
        for start in found:
            start.needs |= need.START
            if start.request == StoredRequest(start.url):
                start.request = None  # a store needs format 2 only for a request that says more than its URL
        await self._enter(found, as_roots=True)

    async def call_store(self, call: Callable[..., T], *arguments: Any) -> T:
        """Run code that uses `store`, without blocking the loop on a remote one."""
        return await self._state.call_store(call, *arguments)

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run something until the run ends. If it raises, the run fails."""
        self._state.spawn(work)

    def hold(self, why: str, *, side_requests: bool = False) -> Hold:
        """Until it is released, no new row is started and the run does not end. If asked, `fetch` waits too."""
        return self._state.hold(why, side_requests)

    def note(self, code: str, text: str) -> None:
        """Tell the user something, once. `code` names the kind of note; only the first few of a kind are kept."""
        self._state.note(code, text)

    def stop(self, ending: Ending) -> None:
        self._state.stop(ending)

    def now(self) -> float:
        """The engine's monotonic clock, which tests replace."""
        return self._state.now()

    async def _enter(self, found: list[Discovery], as_roots: bool) -> None:
        with self.hold("enqueuing"):  # Otherwise the run might end while a remote store takes them.
            self.queue.add_backlog(await self.call_store(self._seed, found, as_roots), reorder=True)

    def _discovery(self, request: Request | StoredRequest) -> Discovery:
        if isinstance(request, StoredRequest):
            found = self.admission.start(request.url, need.LINKS)
            found.priority = request.priority
            return with_request(found, request) or found
        if request.method != "GET" or request.headers or request.body:
            raise ValueError("anything but a plain GET is queued as a StoredRequest")
        found = self.admission.start(request.url, request.needs)
        if not request.needs & need.LINKED:
            found.needs &= ~need.LINKED
        found.priority = request.priority
        return found


class Extension:
    """A feature of a run. Only the hooks that are overridden cost anything. They are called in the order of wiring."""

    crawl: Crawl  # set by the engine before any hook is called
    needs_stored_files = True  # With a hook for commits or `on_idle`, a check's files then go through the store.

    def reading_files(self, stop: Callable[[], None]) -> AbstractContextManager[None]:
        """It is entered while a check reads its files, before there is a `crawl`. `stop` ends the reading."""
        return nullcontext()

    async def on_start(self) -> None:
        """Before the first request. The starts are already in the store."""

    async def run(self) -> None:
        """Beside the loop. It is cancelled when the run ends."""

    def admits(self, url: str) -> bool:
        """Whether a link that would be requested may be. With a remote store it is called on the store's thread."""
        return True

    def skips(self, url: str) -> Refusal | None:
        """Why a link to another host is listed as skipped, and not requested. A redirect is followed regardless."""
        return None

    def intercept(self, task: Task, reply: FetchResult | None) -> Interception | None:
        """Step in before a row is requested, when `reply` is None, or before a reply counts.

        Return None to let it pass, perhaps after changing the task. Otherwise return an awaitable, which holds no slot
        and so may make side requests. It gives what the task is left with:

        - `reply` as it was: the later extensions are asked, and then things take their course;
        - another result: that takes its place;
        - None in place of a reply: `task.first` is requested again.

        A row comes before robots.txt and the page limit are consulted, once, and again after each new login. The
        replies include each hop of a redirect, and those of side requests that carry credentials. A result that
        replaces a hop's reply becomes that of `task.first`.
        """
        return None

    def on_response(self, task: Task, fetched: FetchResult) -> Awaitable[None] | None:
        """Before a result is committed, and it may change that result. A slow hook slows the crawl.

        It is usually async. One that often has nothing to wait for can return None then, which spares a task.
        """
        return None

    async def on_replay(self, task: Task) -> None:
        """In place of `on_response`, when the stored result, `task.previous`, is reused without a request."""

    def before_commit(self, commit: Commit) -> None:
        """It may change the batch. It also sees starts and enqueued URLs, and runs where `call_store` does."""

    def after_commit(self, commit: Commit) -> None:
        """Once finished tasks are durable."""

    async def on_idle(self) -> bool:
        """Whenever no work is left. Return False after adding some, or to be asked again; True lets the run end.

        In a cluster it waits until every worker is idle. After True, it is asked again only on becoming the leader.
        """
        return True

    async def on_stop(self, ending: Ending) -> None:
        """After the last commit, however the run ended, and in reverse order. Only if `on_start` returned."""


async def read_in_batches(crawl: Crawl, items: Iterable[T], size: int = 1_000) -> AsyncIterator[list[T]]:
    """Walk something that reads the store, such as a scan, and let the loop turn between its batches."""
    lists = batches(items, size)
    while batch := await crawl.call_store(next, lists, None):
        yield batch
        await next_turn()


def overriding(extensions: Iterable[Extension], hook: str) -> list[Extension]:
    return [one for one in extensions if getattr(type(one), hook) is not getattr(Extension, hook)]
