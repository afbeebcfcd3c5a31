"""Events for `async for`."""

from __future__ import annotations

import asyncio
import contextlib
from collections import deque
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from antcrawl.fetcher.job import JobEvent

_MAX_UNREAD = 16


class Mailbox:
    """Unread events. A job with a chunk waits for room; its few other events never wait, so it can always end."""

    def __init__(self) -> None:
        self.closed = False
        self._unread: deque[JobEvent] = deque()
        self._filled, self._drained = asyncio.Event(), asyncio.Event()

    def put(self, event: JobEvent) -> None:
        if not self.closed:
            self._unread.append(event)
            self._filled.set()

    async def room(self) -> None:
        while len(self._unread) >= _MAX_UNREAD and not self.closed:
            self._drained.clear()
            await self._drained.wait()

    async def take(self) -> JobEvent | None:
        while not self._unread and not self.closed:
            self._filled.clear()
            await self._filled.wait()
        if len(self._unread) <= _MAX_UNREAD // 2:
            self._drained.set()
        return self._unread.popleft() if self._unread else None

    def close(self) -> None:
        """What is unread can still be taken."""
        self.closed = True
        self._filled.set()
        self._drained.set()

    def abandon(self) -> None:
        self._unread.clear()
        self.close()


class EventStream:
    """Every event from the moment it was made. Downloads wait while it is not read, so close or drop it when done."""

    def __init__(self, mailbox: Mailbox) -> None:
        self._mailbox = mailbox

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> JobEvent:
        event = await self._mailbox.take()
        if event is None:
            raise StopAsyncIteration
        return event

    async def aclose(self) -> None:
        self._mailbox.abandon()

    def __del__(self) -> None:
        # `break` tells an iterator nothing; it only lets go of it.
        with contextlib.suppress(RuntimeError):  # the loop has closed
            self._mailbox.abandon()
