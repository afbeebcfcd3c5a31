"""Where errands run: in this process at first, and in children once this one is busy.

Children are plain subprocesses, so a user's script needs no `__main__` guard. When one dies, each errand that it held
is tried once more, alone in a child of its own, so that only the page that causes a crash is blamed for it.
"""

import asyncio
import itertools
import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Coroutine
from typing import Any

import msgspec

from antcrawl.engine.channel import Channel
from antcrawl.engine.visitor import Visitor
from antcrawl.model.plan import Plan
from antcrawl.model.result import Reason, Result
from antcrawl.model.settings import Settings
from antcrawl.model.task import Errand, Task, Visit

_MAX_AUTOMATIC_CHILDREN = 6  # about what one engine can keep busy
_BUSY_SHARE, _SAMPLE_SECONDS = 0.5, 0.05
_WORTH_A_CHILD = 300  # queued URLs; fewer are done before a child has started
_BOOT = "import sys; sys.path[:] = sys.argv[2:]; from antcrawl.engine.child import main; main(int(sys.argv[1]))"
_decode_reply = msgspec.msgpack.Decoder(tuple[int, Visit | None, int | None]).decode


class _Child:
    def __init__(self, pool: "Pool", isolated: bool) -> None:
        self.isolated = isolated
        self.errands: dict[int, tuple[Task, Errand]] = {}
        self.ready = False
        self.channel = Channel(lambda message: pool.on_reply(self, message), lambda: pool.on_exit(self))
        self.socket, theirs = socket.socketpair()
        with theirs:
            self.process = subprocess.Popen(
                [sys.executable, "-c", _BOOT, str(theirs.fileno()), *sys.path],
                pass_fds=[theirs.fileno()],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is the parent's to handle
            )

    def end(self) -> None:
        self.process.kill()
        self.process.wait()
        self.channel.close()


class Pool:
    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        spool: str | None,
        on_visit: Callable[[Task, Visit], None],
        spawn: Callable[[Coroutine[Any, Any, None]], None],
        on_error: Callable[[BaseException], None],
    ) -> None:
        self._setup = (plan, settings.changed(), spool)
        self._visitor = Visitor(plan, settings, spool)
        self._on_visit, self._spawn, self._on_error = on_visit, spawn, on_error
        self._children: list[_Child] = []
        self._ready: list[_Child] = []
        self._suspects: list[tuple[Task, Errand]] = []
        self._tickets = itertools.count(1)
        self._sampled = (time.monotonic(), time.process_time())
        self._automatic = settings.processes is None
        self._most = _most_children(settings)

    async def start(self) -> None:
        """An explicit --processes gets its children before the first request."""
        while not self._automatic and len(self._children) < self._most:
            self._start_child()
        while len(self._ready) < len(self._children):
            await asyncio.sleep(0.005)

    def submit(self, task: Task, errand: Errand) -> None:
        if self._ready:
            self._send(min(self._ready, key=lambda child: len(child.errands)), task, errand)
        else:
            self._spawn(self._run_here(task, errand))

    def grow_if_busy(self, queued: Callable[[], int]) -> None:
        now = time.monotonic()
        if len(self._children) >= self._most or now - self._sampled[0] < _SAMPLE_SECONDS:
            return
        before, self._sampled = self._sampled, (now, time.process_time())
        if (self._sampled[1] - before[1]) / (now - before[0]) > _BUSY_SHARE and queued() >= _WORTH_A_CHILD:
            while len(self._children) < self._most:
                self._start_child()

    async def close(self) -> None:
        children, self._children, self._ready = self._children, [], []
        for child in children:
            child.end()
        await self._visitor.close()

    def on_reply(self, child: _Child, message: memoryview) -> None:
        ticket, visit, error_number = _decode_reply(message)
        if not ticket:
            child.ready = True
            if not child.isolated:
                self._ready.append(child)
        elif visit is None:
            self._on_error(OSError(error_number, os.strerror(error_number or 0)))
        else:
            self._on_visit(child.errands.pop(ticket)[0], visit)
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
                self._spawn(self._run_here(*self._suspects.pop()))
            return
        if child.isolated:
            for task, _ in child.errands.values():
                self._on_visit(task, _crashed())
        else:
            self._suspects += child.errands.values()
            self._start_child()
        isolated = next((other for other in self._children if other.isolated), None)
        if self._suspects and isolated is None:
            self._start_child(isolated=True)
        elif self._suspects and isolated and isolated.ready and not isolated.errands:
            self._send(isolated, *self._suspects.pop())

    async def _run_here(self, task: Task, errand: Errand) -> None:
        self._on_visit(task, await self._visitor.visit(errand))

    def _send(self, child: _Child, task: Task, errand: Errand) -> None:
        ticket = next(self._tickets)
        child.errands[ticket] = (task, errand)
        child.channel.send((ticket, errand))

    def _start_child(self, isolated: bool = False) -> None:
        child = _Child(self, isolated)
        self._children.append(child)
        self._spawn(self._connect(child))

    async def _connect(self, child: _Child) -> None:
        await asyncio.get_running_loop().create_connection(lambda: child.channel, sock=child.socket)
        child.channel.send(self._setup)


def _crashed() -> Visit:
    message = "reading it crashed a process twice"
    return Visit(Result(reason=Reason.PROTOCOL, message=message, uncertain=True, fetched_at=time.time()))


def _most_children(settings: Settings) -> int:
    if sys.platform == "win32" or not sys.executable or getattr(sys, "frozen", False):
        return 0  # no way to hand a socket to a child, or no interpreter to start
    if settings.processes is not None:
        return 0 if settings.processes == 1 else settings.processes
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    count = min(cores, _MAX_AUTOMATIC_CHILDREN, settings.concurrency)
    return count if count > 1 else 0
