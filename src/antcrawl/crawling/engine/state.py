"""What the engine's parts share during a run: its tasks, holds, notes and ending."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import Any, TypeVar

from antcrawl.crawling.engine.hold import Hold
from antcrawl.model.ending import Ending

T = TypeVar("T")

_MAX_NOTES_OF_A_KIND = 10

# This is true within a `Task.wrapper`. A wrapper holds a slot, so a side request from it might never get one.
in_wrapper = ContextVar("in_wrapper", default=False)


class RunState:
    def __init__(self, clock: Callable[[], float], remote_store: bool) -> None:
        self.now = clock
        self.is_looping = False
        self.ending: Ending | None = None
        self.error: BaseException | None = None
        self.holds: set[Hold] = set()
        self.hold_released = asyncio.Event()
        self.notes: dict[str, str] = {}  # the code, by the text
        self.woken = asyncio.Event()
        self._note_counts: Counter[str] = Counter()
        self._tasks: set[asyncio.Task[None]] = set()
        self._store_thread = ThreadPoolExecutor(1, "antcrawl-store") if remote_store else None

    def wake(self) -> None:
        self.woken.set()

    def stop(self, ending: Ending) -> None:
        self.ending = self.ending or ending
        self.wake()

    def fail(self, error: BaseException) -> None:
        self.error = self.error or error
        self.wake()

    def note(self, code: str, text: str) -> None:
        if text not in self.notes and self._note_counts[code] < _MAX_NOTES_OF_A_KIND:
            self.notes[text] = code
            self._note_counts[code] += 1

    def hold(self, why: str, side_requests: bool) -> Hold:
        self.holds.add(hold := Hold(why, side_requests, self._release))
        return hold

    def _release(self, hold: Hold) -> None:
        self.holds.discard(hold)
        self.hold_released.set()
        self.wake()

    def check_may_request(self) -> None:
        if not self.is_looping or in_wrapper.get():
            raise RuntimeError("a side request from on_start, on_stop or a task's wrapper would wait for ever")

    async def side_requests_allowed(self) -> None:
        self.check_may_request()
        while any(hold.side_requests for hold in self.holds):
            self.hold_released.clear()
            await self.hold_released.wait()

    def spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._on_task_done)

    async def call_store(self, call: Callable[..., T], *arguments: Any) -> T:
        """A remote store gets a thread. SQLite does not: it would fight the loop for the interpreter at every row."""
        if self._store_thread is None:
            return call(*arguments)
        return await asyncio.get_running_loop().run_in_executor(self._store_thread, call, *arguments)

    async def cancel_tasks(self) -> None:
        while tasks := list(self._tasks):  # a task may spawn another as it unwinds
            for task in tasks:
                task.cancel()
            await asyncio.wait(tasks)

    def close(self) -> None:
        if self._store_thread:
            self._store_thread.shutdown(wait=False)
            self._store_thread = None

    def _on_task_done(self, task: asyncio.Task[None]) -> None:
        self._tasks.discard(task)
        if not task.cancelled() and (error := task.exception()):
            self.fail(error)
