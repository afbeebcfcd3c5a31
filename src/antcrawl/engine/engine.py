"""The loop: take visits in, commit them, refill the frontier, send tasks out.

The run is over when nothing is pending, waiting, in flight or uncommitted. An empty window alone is not the end.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from antcrawl.config.settings import Settings
from antcrawl.engine.committer import Committer, Finished
from antcrawl.engine.dispatcher import Dispatcher
from antcrawl.engine.extension import Entry
from antcrawl.engine.workers.pool import Pool
from antcrawl.frontier.frontier import MAX_HOSTS
from antcrawl.http.cookies import Cookies
from antcrawl.model.ending import Ending
from antcrawl.model.errors import StoreError
from antcrawl.model.plan import Plan
from antcrawl.model.task import FetchResult, Task
from antcrawl.store.protocol import Store

T = TypeVar("T")

_COMMIT_TASKS, _COMMIT_SECONDS = 100, 0.1
_MAX_UNCOMMITTED = 1_000
_LOOKAHEAD = 8
_IDLE_POLL_SECONDS = 0.1


class Engine:
    """Other parts join in through these lists, filled before `run`:

    `stages` see each visit before it is committed, and may change it; a slow one slows the crawl.
    `listeners` are told what each commit held.
    `companions` run beside the loop, and are cancelled when it ends.
    `end_checks` are asked whenever this engine has run dry; it goes on until all say yes.
    """

    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        store: Store,
        ledger: Committer,
        cookies: Cookies,
        spool: str | None = None,
    ) -> None:
        self.plan, self.settings, self.store, self.ledger = plan, settings, store, ledger
        self.stages: list[Callable[[Task, FetchResult], Awaitable[None]]] = []
        self.listeners: list[Callable[[list[Entry]], None]] = []
        self.companions: list[Callable[[], Coroutine[Any, Any, None]]] = []
        self.end_checks: list[Callable[[], Awaitable[bool]]] = []
        self.reorders = settings.concurrency == 1  # new rows may outrank the window's, so reload it after each commit
        self.lookahead = 2 if self.reorders else _LOOKAHEAD  # rows in the window, in multiples of a host's slots
        self.leads: Callable[[], bool] = lambda: True  # does this engine do the jobs that one worker does for all?
        self.held_back = 0  # while above zero, no new row is started; call `wake` after lowering it
        self.pool = Pool(plan, settings, spool, self._on_visit, self.spawn, self._fail)
        self.dispatcher = Dispatcher(
            plan, settings, ledger, cookies, self.pool, self.spawn, self.wake, self._on_finished
        )
        self.frontier = self.dispatcher.frontier
        self._woken = asyncio.Event()
        self._running: set[asyncio.Task[None]] = set()
        self._inbox: list[tuple[Task, FetchResult]] = []
        self._finished: list[Finished] = []
        self._staged = 0
        self._commit_due = self._may_sync_at = 0.0
        self._syncing: asyncio.Future[None] | None = None
        self._ending: Ending | None = None
        self._error: BaseException | None = None
        self._store_thread = ThreadPoolExecutor(1, "antcrawl-store") if store.shared else None

    async def run(self) -> Ending:
        """What was visited is committed however this ends."""
        try:
            if self.settings.max_pages is not None:
                counts = await self.on_store(self.store.counts)
                self.dispatcher.pages_left = self.settings.max_pages - counts.fetched_in_scope
            await self.pool.start()
            for companion in self.companions:
                self.spawn(companion())
            await self.reload()
            await self._loop()
        finally:
            await self._wind_down()
        if self._error:
            raise self._error
        return self._ending or Ending.FINISHED

    def stop(self, ending: Ending) -> None:
        self._ending = self._ending or ending
        self.wake()

    def wake(self) -> None:
        self._woken.set()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        """Run something for as long as the engine runs. Its failure ends the run."""
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._reap)

    async def on_store(self, call: Callable[..., T], *arguments: Any) -> T:
        """A remote store gets a thread. SQLite does not: it would fight the loop for the interpreter at every row."""
        if self._store_thread is None:
            return call(*arguments)
        return await asyncio.get_running_loop().run_in_executor(self._store_thread, call, *arguments)

    def add_backlog(self, added: Counter[str] | dict[str, int], reorder: bool = False) -> None:
        """Tell the frontier of rows that became pending."""
        for host, count in added.items():
            self.frontier.add_backlog(host, count, reorder or self.reorders)
        self.wake()

    async def reload(self) -> bool:
        """Read the store's backlog afresh. True if it has work for this engine."""
        backlog = await self.on_store(self.store.backlog, MAX_HOSTS)
        self.frontier.overflowed = False
        has_work = False
        for name, count in backlog.items():
            host = self.frontier.hosts.get(name)
            if host is None or not host.closed:
                counted = host.backlog + len(host.queue) + host.held if host else 0
                self.frontier.add_backlog(name, max(0, count - counted), reorder=True)
                has_work = True
        self.wake()
        return has_work

    async def _loop(self) -> None:
        loop = asyncio.get_running_loop()
        while self._ending is None and self._error is None:
            self._woken.clear()
            now = time.monotonic()
            self._take_visits(now)
            self._dispatch(now)
            if self._syncing is None and self._sync_at() <= now:
                if self._store_thread:
                    self._syncing = asyncio.ensure_future(self._sync())
                    self._syncing.add_done_callback(self._synced)
                else:
                    await asyncio.sleep(0)  # lets the errands just sent leave first
                    await self._sync()
                    continue
            if self._is_dry():
                await self._end_or_go_on()
                continue
            self.pool.grow_if_busy(lambda: self.frontier.queued)
            wake_at = min(self._sync_at() if self._syncing is None else now + 1, now + 1)
            if self._may_start() and self.frontier.active < self.settings.concurrency:
                wake_at = min(wake_at, self.frontier.next_wake() or wake_at)
            timer = loop.call_later(max(0.001, wake_at - now), self.wake)
            await self._woken.wait()
            timer.cancel()

    def _take_visits(self, now: float) -> None:
        while self._inbox:
            self.dispatcher.receive(*self._inbox.pop(0), now)

    def _may_start(self) -> bool:
        """The one test of back-pressure."""
        waiting = len(self._finished) + self._staged
        if self.settings.concurrency == 1 and not self._staged:  # an exact order needs each page's links first
            return not (waiting or self._syncing or self.frontier.wants_refill)
        return waiting < _MAX_UNCOMMITTED

    def _dispatch(self, now: float) -> None:
        # A stage may be waiting for a side request, so those always go.
        crowded = self.held_back > 0 or self._staged >= self.settings.concurrency
        while self._may_start() and (task := self.frontier.pop(now, urgent_only=crowded)):
            self.dispatcher.start(task, now)

    def _sync_at(self) -> float:
        """When to commit and refill: soon if a host would run dry, else once a batch has gathered."""
        if len(self._finished) >= _COMMIT_TASKS:
            return self._may_sync_at
        if self.frontier.active >= self.settings.concurrency > 1:  # no slot waits for what a commit would bring
            return self._may_sync_at + _COMMIT_SECONDS if self._finished else float("inf")
        if self.frontier.wants_refill:
            return self._may_sync_at
        return max(self._commit_due, self._may_sync_at) if self._finished else float("inf")

    async def _sync(self) -> None:
        started = time.monotonic()
        await self._commit()
        if wanted := self.frontier.refill_sizes(self.lookahead):
            found = await self.on_store(self.store.peek, wanted, self.frontier.held)
            now = time.monotonic()
            for host, asked in wanted.items():
                self.frontier.refill(host, found.get(host, []), asked, now)
        now = time.monotonic()
        if self.frontier.forget_idle_hosts(now):
            await self.reload()
        # Resting as long as the work took lets batches grow when the store is the bottleneck.
        self._may_sync_at = now + min(now - started, _COMMIT_SECONDS) * bool(self.frontier.active)

    async def _commit(self) -> None:
        if not self._finished:
            return
        finished, self._finished = self._finished, []
        entries, added = await self.on_store(self.ledger.settle, finished)
        self.frontier.forget(task.trail[0][0] if task.trail else task for task, _ in finished)
        for task, _ in finished:
            if task.trail:  # its hops may have finished rows that the window still holds
                self.frontier.discard_queued([hop for hop, _ in task.trail[1:]] + [task])
        self.add_backlog(added)
        for listener in self.listeners:
            listener(entries)

    def _is_dry(self) -> bool:
        busy = self._finished or self._staged or self._inbox or self._syncing or self.held_back
        return not busy and self.frontier.is_empty

    async def _end_or_go_on(self) -> None:
        if await self.reload():
            return
        for check in self.end_checks:
            if not await check():
                await asyncio.sleep(_IDLE_POLL_SECONDS)
                return
        if self._is_dry():
            unfinished = any(host.closed for host in self.frontier.hosts.values())
            self.stop(Ending.LIMIT if unfinished else Ending.FINISHED)

    def _on_visit(self, task: Task, fetched: FetchResult) -> None:
        self._inbox.append((task, fetched))
        self._woken.set()

    def _on_finished(self, task: Task, fetched: FetchResult | None) -> None:
        if self.stages and fetched is not None:
            self._staged += 1
            self.spawn(self._stage(task, fetched))
        else:
            self._queue_commit(task, fetched)

    async def _stage(self, task: Task, fetched: FetchResult) -> None:
        for stage in self.stages:
            await stage(task, fetched)
        self._staged -= 1
        self._queue_commit(task, fetched)
        self.wake()

    def _queue_commit(self, task: Task, fetched: FetchResult | None) -> None:
        host = self.frontier.hosts.get(task.host)
        if host is None or not host.queue or self.settings.concurrency == 1:
            self._commit_due = 0.0  # its links may be all that its host has left
        elif not self._finished:
            self._commit_due = time.monotonic() + _COMMIT_SECONDS
        self._finished.append((task, fetched))

    def _synced(self, sync: asyncio.Future[None]) -> None:
        self._syncing = None
        if not sync.cancelled() and (error := sync.exception()):
            self._fail(error)
        self.wake()

    def _reap(self, task: asyncio.Task[None]) -> None:
        self._running.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self._fail(error)

    def _fail(self, error: BaseException) -> None:
        if isinstance(error, OSError) and error.strerror:
            error = StoreError(f"cannot write beside {self.store.label}: {error.strerror}")
        self._error = self._error or error
        self.wake()

    async def _wind_down(self) -> None:
        await asyncio.sleep(0)  # a stage that has just been released gets to finish
        running = list(self._running)
        for task in running:
            task.cancel()
        await asyncio.gather(*running, *filter(None, [self._syncing]), return_exceptions=True)
        await self.pool.close()
        try:
            if not isinstance(self._error, StoreError):
                await self._commit()
        finally:
            if self._store_thread:
                self._store_thread.shutdown(wait=False)
                self._store_thread = None
