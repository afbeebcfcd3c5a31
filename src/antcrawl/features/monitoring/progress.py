"""A running count of what the engine has done, for whoever is watching."""

import asyncio
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

from antcrawl.engine.engine import Engine
from antcrawl.engine.extension import Entry
from antcrawl.model.result import Verdict
from antcrawl.model.rows import Counts
from antcrawl.policy.verdict import judge

_INTERVAL = 0.2
_RATE_SAMPLES = 25


@dataclass(frozen=True, slots=True)
class Progress:
    done: int
    queued: int
    rate: float  # URLs a second, lately
    broken: int  # so far in this process; missing fragments are found only by the report
    elapsed: float


class Meter:
    def __init__(self, engine: Engine, before: Counts) -> None:
        self._engine = engine
        self._done = before.fetched
        self._broken = 0
        self._started = time.monotonic()
        self._samples = deque([(self._started, self._done)], maxlen=_RATE_SAMPLES)
        engine.listeners.append(self._count)

    def read(self) -> Progress:
        now = time.monotonic()
        if now - self._samples[-1][0] >= _INTERVAL:
            self._samples.append((now, self._done))
        then, done_then = self._samples[0]
        frontier = self._engine.frontier
        rate = (self._done - done_then) / max(now - then, _INTERVAL)
        return Progress(self._done, frontier.queued + len(frontier.held), rate, self._broken, now - self._started)

    async def report_to(self, watcher: Callable[[Progress], object]) -> None:
        while True:
            watcher(self.read())
            await asyncio.sleep(_INTERVAL)

    def _count(self, entries: list[Entry]) -> None:
        owns = self._engine.ledger.scope.owns
        for entry in entries:
            if entry.fetched is not None:
                self._done += 1
                result = entry.result
                if not result.succeeded and not result.location:
                    self._broken += judge(result, owns(entry.task.host)).verdict is Verdict.BROKEN
