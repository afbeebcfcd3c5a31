"""The loop: take results in, commit them, refill the frontier, send tasks out.

The run is over when nothing is pending, waiting, in flight or uncommitted. An empty window alone is not the end.
Every turn of the loop yields, so a time limit or a signal is always heard.
"""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Awaitable, Callable, Iterable, Sequence
from functools import partial

from antcrawl.config.settings import Settings
from antcrawl.crawling.engine.committer import Committer, Finished
from antcrawl.crawling.engine.coordination import Coordination
from antcrawl.crawling.engine.dispatcher import Dispatcher
from antcrawl.crawling.engine.extension import Crawl, Entry, Extension, overriding
from antcrawl.crawling.engine.host_limits import initial_limits
from antcrawl.crawling.engine.pool import Pool
from antcrawl.crawling.engine.side_requests import SideRequests
from antcrawl.crawling.engine.state import RunState
from antcrawl.crawling.engine.window import QueueWindow
from antcrawl.crawling.frontier.frontier import Frontier
from antcrawl.crawling.outages import Earlier
from antcrawl.http.cookies import Cookies
from antcrawl.model.ending import Ending
from antcrawl.model.plan import Plan
from antcrawl.model.task import FetchResult, Task
from antcrawl.store.given_up import GivenUp, given_up_in
from antcrawl.store.protocol import Store
from antcrawl.support.batches import batches
from antcrawl.support.loop import uninterrupted
from antcrawl.support.workspace import Workspace

_COMMIT_TASKS, _COMMIT_SECONDS = 100, 0.1
_MAX_UNCOMMITTED = 1_000
_IDLE_POLL_SECONDS = 0.1


class Engine:
    """Fetches and stores. Its extensions and its coordination do everything else."""

    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        store: Store,
        extensions: Sequence[Extension],
        coordination: Coordination,
        cookies: Cookies,
        *,
        worker: str | None = None,
        spool: str | None = None,
        earlier: Earlier | None = None,
        workspace: Workspace | None = None,
        clock: Callable[[], float] = time.monotonic,
    ) -> None:
        """`worker` is stored with each result. `spool` is a folder for large bodies on their way to the store.

        `earlier` is what the store knew of the site. Without it, even if that is nothing, no answer is doubted.
        `workspace` is where files are read, if not from disk.
        """
        self._extensions = extensions = [*extensions, coordination]
        self._coordination, self._concurrency, self._remote = coordination, settings.concurrency, store.shared
        self._state = state = RunState(clock, store.shared)
        self._committer = committer = Committer(plan, settings, store, extensions, worker)
        limits = partial(initial_limits, settings, committer.scope)
        frontier = Frontier(settings.concurrency, limits, settings.largest_site_first, coordination.sharing)
        window = QueueWindow(frontier, store, state, exact_order=settings.concurrency == 1)
        self._frontier, self._window = frontier, window
        self._pool = Pool(plan, settings, spool, store.label, state, self._on_fetched, workspace)
        side = SideRequests(committer.admission, frontier, state, coordination.robots_file)
        self.crawl = Crawl(committer.admission, store, cookies, worker, window, state, side, committer.seed)
        self.crawl.is_leader = coordination.begins_as_leader
        self._dispatcher = Dispatcher(
            self.crawl, frontier, side, self._pool, state, coordination.quota, extensions, earlier, self._on_finished
        )
        for extension in extensions:
            extension.crawl = self.crawl
        coordination.attach(frontier, window, state, committer.read_roots)
        self._response_hooks = overriding(extensions, "on_response")
        self._replay_hooks = overriding(extensions, "on_replay")
        self._commit_hooks = overriding(extensions, "after_commit")
        self._started: list[Extension] = []
        self._inbox: deque[tuple[Task, FetchResult]] = deque()
        self._finished: list[Finished] = []
        self._files: Iterable[Finished] = ()
        self._in_hooks = 0  # results that are passing through `on_response`
        self._commit_due = self._may_sync_at = 0.0
        self._syncing: asyncio.Future[None] | None = None
        self._is_checking_end = self._commit_failed = False
        self._given_up_before: dict[str, GivenUp] = {}

    def seed(self, urls: Iterable[str], files: Iterable[Finished] = ()) -> None:
        """Enter the starts, before `run`. `files` were read already, and are committed as if they had been fetched."""
        self._files = files
        self._committer.seed([self._committer.admission.start(url) for url in urls])

    def seed_links(self, files: Iterable[Entry]) -> None:
        """Enter the links of files that stay out of the store, in place of `seed`."""
        self._committer.seed_links(files)

    async def run(self) -> Ending:
        """What was fetched is committed however this ends."""
        state = self._state
        try:
            for extension in self._extensions:
                await extension.on_start()
                self._started.append(extension)
            self._given_up_before = await self._read_given_up()
            await self._commit_files()
            if state.ending is None:
                await self._pool.start()
                state.is_looping = True
                for extension in overriding(self._extensions, "run"):
                    state.spawn(extension.run())
                state.spawn(self._dispatcher.breaker.watch_the_time())
                await self._window.reload()
                await self._loop()
        except Exception as error:
            state.fail(error)
        finally:
            ending = await uninterrupted(self._shut_down())
        if state.error:
            raise state.error
        return ending

    async def _commit_files(self) -> None:
        for files in batches(self._files, _MAX_UNCOMMITTED):
            stored = await self._state.call_store(self.crawl.store.records, [task.key for task, _ in files])
            for task, _ in files:
                task.previous = stored[task.key].result if task.key in stored else None
            commit, _ = await self._state.call_store(self._committer.commit, files)
            for extension in self._commit_hooks:
                extension.after_commit(commit)
            await asyncio.sleep(0)

    async def _loop(self) -> None:
        loop, state, frontier = asyncio.get_running_loop(), self._state, self._frontier
        while state.ending is None and state.error is None:
            state.woken.clear()
            now = state.now()
            while self._inbox:
                self._dispatcher.receive(*self._inbox.popleft(), now)
            self._dispatcher.breaker.attend(now)
            while self._may_send() and (task := frontier.pop(now, urgent_only=self._is_crowded())):
                self._dispatcher.start(task, now)
            if self._syncing is None and self._sync_at() <= now:
                if not self._remote:
                    await asyncio.sleep(0)  # lets the requests just sent leave first
                    await self._sync()
                    continue
                self._syncing = asyncio.ensure_future(self._sync())
                self._syncing.add_done_callback(self._on_synced)
            if not self._is_checking_end and self._is_idle():
                self._is_checking_end = True
                state.spawn(self._check_end())
            self._pool.grow_if_busy(lambda: frontier.queued)
            wake_at = min(self._sync_at() if self._syncing is None else now + 1, now + 1)
            if self._may_send() and frontier.active < self._concurrency:
                wake_at = min(wake_at, frontier.next_wake() or wake_at)
            timer = loop.call_later(max(0.001, wake_at - now), state.wake)
            try:
                await (asyncio.sleep(0) if state.woken.is_set() else state.woken.wait())
            finally:
                timer.cancel()

    def _may_send(self) -> bool:
        """One request at a time promises an exact order, which needs each page's links before the next page."""
        if self._concurrency > 1 or self._in_hooks:
            return True
        return not (self._finished or self._syncing or self._frontier.wants_refill)

    def _is_crowded(self) -> bool:
        """The one test of back-pressure. It holds back new rows only, since a hook may wait for a side request."""
        return bool(
            self._state.holds
            or self._in_hooks >= self._concurrency
            or self._in_hooks + len(self._finished) >= _MAX_UNCOMMITTED
            or self._dispatcher.awaits_robots
        )

    def _is_idle(self) -> bool:
        busy = self._finished or self._in_hooks or self._inbox or self._syncing or self._state.holds
        return not busy and self._frontier.is_empty

    def _sync_at(self) -> float:
        """When to commit and refill: soon if a host would run out of rows, else once a batch has gathered."""
        if len(self._finished) >= _COMMIT_TASKS:  # a local store does not rest then, which keeps its commits short
            return self._may_sync_at if self._remote else 0.0
        if self._frontier.active >= self._concurrency > 1:  # every slot is busy, so new rows can wait
            return self._may_sync_at + _COMMIT_SECONDS if self._finished else float("inf")
        if self._frontier.wants_refill:
            return self._may_sync_at
        return max(self._commit_due, self._may_sync_at) if self._finished else float("inf")

    async def _sync(self) -> None:
        started = self._state.now()
        # No request leaves during a commit on the loop, so a long one is split. It still grows if results pile up.
        await self._commit(None if self._remote else max(_COMMIT_TASKS, len(self._finished) // 2))
        await self._window.refill()
        now = self._state.now()
        # Resting as long as the work took lets batches grow when the store is the bottleneck.
        self._may_sync_at = now + min(now - started, _COMMIT_SECONDS) * bool(self._frontier.active)

    def _on_synced(self, sync: asyncio.Future[None]) -> None:
        self._syncing = None
        if not sync.cancelled() and (error := sync.exception()):
            self._state.fail(error)
        self._state.wake()

    async def _commit(self, most: int | None = None) -> None:
        # After a failure the committer believes that links are stored which are not, so it must not commit again.
        if not self._finished or self._commit_failed:
            return
        finished = self._finished[:most]
        del self._finished[:most]
        self._commit_failed = True
        commit, added = await self._state.call_store(self._committer.commit, finished)
        self._commit_failed = False
        self._frontier.forget(task.first for task, _ in finished)
        for task, _ in finished:
            if task.trail:  # its hops may have finished rows that the window still holds
                self._frontier.discard_queued([hop for hop, _ in task.trail[1:]] + [task])
        self._window.add_backlog(added)
        for extension in self._commit_hooks:
            extension.after_commit(commit)

    async def _check_end(self) -> None:
        """It runs beside the loop, so that `on_idle` can make side requests."""
        if await self._window.reload():
            if self._frontier.is_empty:  # the window has no room for those rows' hosts yet
                await asyncio.sleep(_IDLE_POLL_SECONDS)
        elif not await self._coordination.is_over(self._extensions_are_done):
            await asyncio.sleep(_IDLE_POLL_SECONDS)
        elif self._is_idle():
            self._state.stop(Ending.LIMIT if self._window.is_cut_short else Ending.FINISHED)
        self._is_checking_end = False
        self._state.wake()

    async def _extensions_are_done(self) -> bool:
        for extension in self._extensions:
            if not await extension.on_idle():
                await self._window.reload()
                return False
        return True

    async def _read_given_up(self) -> dict[str, GivenUp]:
        return await self._state.call_store(given_up_in, self.crawl.store, self.crawl.plan.run)

    async def _end_as_given_up(self) -> None:
        """Change the ending if a host was given up, here or by another worker."""
        state = self._state
        if state.ending is Ending.LIMIT:
            await self._dispatcher.breaker.give_up_hosts_that_are_down(state.now())
        is_new_check = not self.crawl.profile.refreshes
        if self._frontier.has_left_a_host or any(
            record != self._given_up_before.get(host) or (record.has_kept_result and is_new_check)
            for host, record in (await self._read_given_up()).items()
        ):
            state.ending = Ending.GIVEN_UP

    def _on_fetched(self, task: Task, fetched: FetchResult) -> None:
        self._inbox.append((task, fetched))
        self._state.woken.set()

    def _on_finished(self, task: Task, fetched: FetchResult | None) -> None:
        if hooks := self._replay_hooks if fetched is None else self._response_hooks:
            calls = (one.on_replay(task) if fetched is None else one.on_response(task, fetched) for one in hooks)
            if first := next(waits := filter(None, calls), None):
                self._in_hooks += 1
                self._state.spawn(self._await_hooks(task, fetched, itertools.chain([first], waits)))
                return
        self._queue_commit(task, fetched)

    async def _await_hooks(self, task: Task, fetched: FetchResult | None, waits: Iterable[Awaitable[None]]) -> None:
        for wait in waits:
            await wait
        self._in_hooks -= 1
        self._queue_commit(task, fetched)
        self._state.wake()

    def _queue_commit(self, task: Task, fetched: FetchResult | None) -> None:
        host = self._frontier.hosts.get(task.host)
        if host is None or not host.queue or self._concurrency == 1:
            self._commit_due = 0.0  # its links may be all that its host has left
        elif not self._finished:
            self._commit_due = self._state.now() + _COMMIT_SECONDS
        self._finished.append((task, fetched))

    async def _shut_down(self) -> Ending:
        """No step's failure skips the later steps."""
        state = self._state

        async def attempt(step: Awaitable[object]) -> None:
            try:
                await step
            except Exception as error:
                state.fail(error)

        def ending() -> Ending:
            return Ending.FAILED if state.error else state.ending or Ending.INTERRUPTED

        await asyncio.sleep(0)  # a hook that has just been released gets to finish
        await state.cancel_tasks()
        if self._syncing:
            await attempt(self._syncing)
        state.is_looping = False
        await attempt(self._pool.close())
        await attempt(self._commit())
        if state.ending in (Ending.FINISHED, Ending.LIMIT) and not state.error:
            await attempt(self._end_as_given_up())
        for extension in reversed(self._started):
            await attempt(extension.on_stop(ending()))
        state.close()
        return ending()
