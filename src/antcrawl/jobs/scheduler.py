"""Takes each job from `created` to its end, with a bounded number of tasks.

At any moment a job is in one place: the backlog, a clerk's hands, the queue or a slot. Clerks tell the events of jobs
that hold no slot. One is enough unless a handler makes it wait.
"""

import asyncio
import contextlib
import heapq
import time
from collections import deque
from collections.abc import Callable, Coroutine
from typing import Any

from antcrawl.frontier.pace import HostPace
from antcrawl.jobs.job import JobStopped, Life
from antcrawl.jobs.queue import JobQueue, Place
from antcrawl.jobs.sender import Sender
from antcrawl.jobs.states import JobState
from antcrawl.jobs.transfer import Transfer
from antcrawl.model.result import Reason
from antcrawl.model.urls import host_of

_MAX_CLERKS = 64


class Work(Life):
    """A job as the scheduler sees it."""

    transfer: Transfer | None = None
    fault: JobStopped | None = None  # why it cannot be sent
    wait = 0.0  # before its next request
    host: str | None = None  # whose slot it holds
    grace = 0.0  # it is not preempted for this long after it starts
    started_at = 0.0
    time_used = 0.0


class Scheduler:
    def __init__(self, sender: Sender, preempt: bool, ageing: float, on_idle: Callable[[], None]) -> None:
        settings = sender.settings
        self.unfinished: dict[Work, None] = {}
        self._sender, self._preempt, self._ageing, self._on_idle = sender, preempt, ageing, on_idle
        self._queue: JobQueue[Work] = JobQueue(lambda: HostPace(settings.host_concurrency, settings.delay), ageing)
        self._backlog: deque[Work] = deque()
        self._free_slots: list[int] = []
        self._running: dict[int, Work] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._clerks = 0
        self._hiring = self._filling = self._made_room = False
        self._yielding: Work | None = None
        self._timer: asyncio.TimerHandle | None = None

    def add(self, work: Work) -> None:
        self.unfinished[work] = None
        self._hand_to_clerk(work)

    def on_stop(self, work: Work) -> None:
        if self._queue.remove(work, time.monotonic()):
            self._hand_to_clerk(work)

    async def close(self) -> None:
        """Cuts short any handler that is still at work."""
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        if self._timer:
            self._timer.cancel()
        await self._sender.close()

    def _spawn(self, coroutine: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(coroutine)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    def _hand_to_clerk(self, work: Work) -> None:
        self._backlog.append(work)
        self._hire()

    def _hire(self) -> None:
        if self._backlog and not self._hiring and self._clerks < _MAX_CLERKS:
            self._hiring = True
            self._clerks += 1
            self._spawn(self._clerk())

    async def _clerk(self) -> None:
        self._hiring = False
        try:
            while self._backlog:
                work = self._backlog.popleft()
                self._hire()  # the next clerk finds work only if a handler holds this one up
                await self._admit(work)
        finally:
            self._clerks -= 1

    async def _admit(self, work: Work) -> None:
        try:
            if work.state is JobState.CREATED:
                await (work.tell() if work.stopped else self._tell(work))  # told even if cancelled beforehand
                if work.fault:
                    raise work.fault
                work.move(JobState.QUEUED)
            await self._tell(work)
        except JobStopped as why:
            work.stopped = work.stopped or why
            await self._end(work)
            return
        assert work.transfer is not None
        place = Place(host_of(work.transfer.request.url), work.job.priority, work.job.id, work.queued_at)
        self._queue.add(work, place, time.monotonic(), work.wait)
        self._fill_soon()

    @staticmethod
    async def _tell(work: Work) -> None:
        with work:
            await work.tell()

    def _fill_soon(self) -> None:
        """Not at once, so that jobs submitted together start in the order of their priorities."""
        if not self._filling:
            self._filling = True
            asyncio.get_running_loop().call_soon(self._fill)

    def _fill(self) -> None:
        self._filling = False
        now, concurrency = time.monotonic(), self._sender.settings.concurrency
        while len(self._running) < concurrency and (next_up := self._queue.pop(now, self._made_room)):
            work, by_age = next_up
            assert work.transfer is not None
            self._made_room = False
            work.move(JobState.RUNNING)
            work.slot = heapq.heappop(self._free_slots) if self._free_slots else len(self._running)
            work.host, work.started_at = host_of(work.transfer.request.url), now
            work.grace = max(work.grace, self._ageing * by_age)
            self._running[work.slot] = work
            self._spawn(self._run(work, work.transfer, work.slot))
        wake_at = self._make_room(now) if self._preempt and self._yielding is None else None
        if len(self._running) < concurrency or self._preempt:
            self._queue.best(now)
            wake_at = min(filter(None, [wake_at, self._queue.next_wake()]), default=None)
        if self._timer:
            self._timer.cancel()
        loop = asyncio.get_running_loop()
        self._timer = loop.call_later(max(0.001, wake_at - now), self._fill) if wake_at else None

    def _make_room(self, now: float) -> float | None:
        """Send the least urgent GET back to the queue if a more urgent job waits for it. Gives when to look again."""
        best, again_at = self._queue.best(now), None
        busy = [work for work in self._running.values() if work.host and not work.stopped]
        for work in sorted(busy, key=lambda work: (work.job.priority, -work.started_at)):
            host, transfer = work.host, work.transfer
            if not (host and transfer and transfer.can_yield):
                continue
            rivals = (best, self._queue.best_behind(host, now))
            if any(rival and rival.job.priority > work.job.priority for rival in rivals):
                if now < work.started_at + work.grace:
                    again_at = min(again_at or float("inf"), work.started_at + work.grace)
                    continue
                self._yielding, transfer.yielding = work, True
                if not work.telling:  # a handler is left to finish
                    work.interrupt()
                return None
        return again_at

    async def _run(self, work: Work, transfer: Transfer, slot: int) -> None:
        complete, work.wait = False, 0.0
        try:
            try:
                with work:
                    complete = await self._transfer(work, transfer)
            except JobStopped as why:
                work.stopped = work.stopped or why
            except Exception as error:  # from a stream of the caller's, say; a job ends whatever happens
                work.stopped = JobStopped(f"failed with {error!r}", error=error)
            finally:
                work.time_used += time.monotonic() - work.started_at
                self._release_host(work, transfer)
                if transfer.yielding and not complete:
                    # Work that is lost buys twice its time in peace, so even a job that starts over gets to its end.
                    work.grace = 2 * (time.monotonic() - work.started_at) * transfer.loses_work
                    self._made_room = True
                    transfer.rewind()
                if self._yielding is work:
                    self._yielding = None
                with contextlib.suppress(OSError):  # the write that failed has been reported
                    transfer.close()
            if complete or work.stopped:
                await self._end(work)
            else:
                work.move(JobState.QUEUED)
                self._hand_to_clerk(work)
        finally:
            del self._running[slot]
            heapq.heappush(self._free_slots, slot)
            self._fill_soon()

    async def _transfer(self, work: Work, transfer: Transfer) -> bool:
        """True when the job is complete, and False when it has to go back to the queue."""
        limit = work.job.timeout
        try:
            async with asyncio.timeout(limit and limit - work.time_used):
                while not transfer.yielding:
                    wait = await transfer.step(self._sender)
                    if wait is None:
                        return True
                    self._release_host(work, transfer)
                    host = host_of(transfer.request.url)
                    if wait or not self._queue.take(host, time.monotonic()):
                        work.wait = wait
                        break
                    work.host = host
        except TimeoutError:
            raise JobStopped(f"timed out: not finished within {limit:g} s", reason=Reason.TIMEOUT) from None
        return False

    def _release_host(self, work: Work, transfer: Transfer) -> None:
        if work.host is not None:
            self._queue.release(work.host, time.monotonic(), *transfer.answer)
            work.host = None
            self._fill_soon()

    async def _end(self, work: Work) -> None:
        details = work.transfer.details() if work.transfer else {}
        work.transfer = None
        try:
            await work.end(**details)
        finally:
            del self.unfinished[work]
            if not self.unfinished:
                self._on_idle()
