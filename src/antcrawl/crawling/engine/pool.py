"""Where requests are made: in this process at first, and in children once this one is busy.

When a child dies, each request that it held is tried once more, alone in a child of its own, so that only the page
that causes a crash is blamed for it. A POST is not sent again.
"""

import asyncio
import itertools
import os
import time
from collections.abc import Callable

from antcrawl.config.settings import Settings
from antcrawl.crawling.engine.state import RunState, in_wrapper
from antcrawl.crawling.workers.channel import Channel
from antcrawl.crawling.workers.downloader import Downloader, crashed_result
from antcrawl.crawling.workers.messages import READY_TICKET, decode_reply
from antcrawl.crawling.workers.processes import child_count, has_spares, start_process
from antcrawl.model.plan import Plan
from antcrawl.model.request import Request
from antcrawl.model.task import FetchResult, Task
from antcrawl.support.errors import StoreError
from antcrawl.support.workspace import Workspace

_BUSY_SHARE, _SATURATED_SHARE, _SAMPLE_SECONDS = 0.5, 0.85, 0.05
_WORTH_A_CHILD = 300  # queued URLs; fewer are done before a child has started
# Beside one child, this process takes a request only while the child holds so many times more. When this process is
# saturated the larger ratio applies, until the child has enough to work on throughout a commit.
_RATIO, _SATURATED_RATIO, _ENOUGH_FOR_A_COMMIT = 3, 7, 56


class _Child:
    def __init__(self, pool: "Pool", isolated: bool) -> None:
        self.isolated = isolated
        self.requests: dict[int, tuple[Task, Request]] = {}
        self.ready = False
        self.channel = Channel(lambda message: pool.on_reply(self, message), lambda: pool.on_exit(self))
        self.process = start_process()

    def end(self) -> None:
        self.process.end()
        self.channel.close()


class Pool:
    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        spool: str | None,
        store_label: str,
        state: RunState,
        on_fetched: Callable[[Task, FetchResult], None],
        workspace: Workspace | None = None,
    ) -> None:
        """Children read files from disk, so there are none with a `workspace`."""
        self._setup = (plan, settings.non_default(), spool)
        self._downloader = Downloader(plan, settings, spool, state.now, workspace)
        self._store_label, self._state, self._on_fetched = store_label, state, on_fetched
        self._children: list[_Child] = []
        self._ready: list[_Child] = []
        self._suspects: list[tuple[Task, Request]] = []
        self._tickets = itertools.count(1)
        self._sampled = (time.monotonic(), time.process_time())
        self._load = 0.0  # the share of a core that this process has lately used
        self._automatic = settings.processes is None
        self._most = 0 if workspace else child_count(settings)
        self._local = 0
        self._lead_of_304s = (
            0  # Since the last sample, this process has had so many more of them than of other replies.
        )

    async def start(self) -> None:
        """Children that cost nothing, or were asked for by number, are there before the first request."""
        while (has_spares() or not self._automatic) and len(self._children) < self._most:
            self._start_child()
        while len(self._ready) < len(self._children):
            await asyncio.sleep(0.001)

    def submit(self, task: Task, request: Request) -> None:
        """Make a request. One whose task has a wrapper stays in this process."""
        child = min(self._ready, key=lambda child: len(child.requests), default=None)
        if child and not task.wrapper and (self._most > 1 or len(child.requests) < self._childs_share()):
            self._send(child, task, request)
        else:
            self._run_here(task, request)

    def grow_if_busy(self, queued: Callable[[], int]) -> None:
        now = time.monotonic()
        if now - self._sampled[0] < _SAMPLE_SECONDS:
            return
        before, self._sampled = self._sampled, (now, time.process_time())
        self._load = (self._sampled[1] - before[1]) / (now - before[0])
        # A 304 has nothing to parse, so handing its request to a child costs as much as making it.
        is_parsing, self._lead_of_304s = self._lead_of_304s <= 0, 0
        if len(self._children) < self._most and is_parsing and self._load > _BUSY_SHARE and queued() >= _WORTH_A_CHILD:
            while len(self._children) < self._most:
                self._start_child()

    async def close(self) -> None:
        children, self._children, self._ready = self._children, [], []
        for child in children:
            child.end()
        await self._downloader.close()

    def on_reply(self, child: _Child, message: memoryview) -> None:
        ticket, fetched, error_number = decode_reply(message)
        if ticket == READY_TICKET:
            child.ready = True
            if not child.isolated:
                self._ready.append(child)
        elif fetched is None:
            self._state.fail(self._spool_error(os.strerror(error_number or 0)))
        else:
            self._on_fetched(child.requests.pop(ticket)[0], fetched)
        if child.isolated and self._suspects:
            self._send(child, *self._suspects.pop())

    def on_exit(self, child: _Child) -> None:
        if child not in self._children:
            return
        child.end()
        self._children.remove(child)
        if child in self._ready:
            self._ready.remove(child)
        if not child.ready:  # children cannot start here, so this process does the work
            self._most = 0
            while self._suspects:
                self._run_here(*self._suspects.pop())
            return
        for task, request in child.requests.values():
            if child.isolated:
                self._on_fetched(task, crashed_result("reading it crashed a process twice"))
            elif task.is_repeatable:
                self._suspects.append((task, request))
            else:
                self._on_fetched(task, crashed_result("the process that sent it died"))
        if not child.isolated:
            self._start_child()
        isolated = next((other for other in self._children if other.isolated), None)
        if self._suspects and isolated is None:
            self._start_child(isolated=True)
        elif self._suspects and isolated and isolated.ready and not isolated.requests:
            self._send(isolated, *self._suspects.pop())

    def _childs_share(self) -> int:
        own = self._local + 1
        reserve = min(own * _SATURATED_RATIO, _ENOUGH_FOR_A_COMMIT) if self._load > _SATURATED_SHARE else 0
        return max(own * _RATIO, reserve)

    def _run_here(self, task: Task, request: Request) -> None:
        async def run() -> None:
            if task.wrapper:
                in_wrapper.set(True)
                fetched = await task.wrapper(task, request, self._download)
            else:
                fetched = await self._download(request)
            self._local -= 1
            self._lead_of_304s += 1 if fetched.result.status == 304 else -1
            self._on_fetched(task, fetched)

        self._local += 1
        self._state.spawn(run())

    async def _download(self, request: Request) -> FetchResult:
        try:
            return await self._downloader.fetch(request)
        except OSError as error:
            raise self._spool_error(error.strerror) from None

    def _spool_error(self, why: str | None) -> StoreError:
        return StoreError(f"cannot write beside {self._store_label}: {why}")

    def _send(self, child: _Child, task: Task, request: Request) -> None:
        ticket = next(self._tickets)
        child.requests[ticket] = (task, request)
        child.channel.send((ticket, request))

    def _start_child(self, isolated: bool = False) -> None:
        child = _Child(self, isolated)
        self._children.append(child)
        self._state.spawn(self._connect(child))

    async def _connect(self, child: _Child) -> None:
        await asyncio.get_running_loop().create_connection(lambda: child.channel, sock=child.process.socket)
        child.channel.send(self._setup)
