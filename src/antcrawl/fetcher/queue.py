"""Which queued job goes next, with time as an argument.

A host's pace says whether its jobs may go; priority picks among those that may. Ageing is a share, not a bonus: once
the oldest job has waited `ageing` seconds, it gets every fourth start. So no job starves, and an old backlog of any
size costs an urgent job one start at most.

A job has one integer key for each order, so that a long queue gives the garbage collector nothing to walk. Heaps are
corrected only when their first entry is looked at.
"""

import itertools
from collections.abc import Callable
from heapq import heappop, heappush, heapreplace
from typing import Generic, Protocol, TypeVar

from antcrawl.frontier.throttle import HostThrottle

_BY_PRIORITY, _BY_AGE = 0, 1
_NUMBER_BITS = 48
_NUMBER = (1 << _NUMBER_BITS) - 1
_AGED_SHARE = 4
_TIDY_ABOVE_HOSTS = 1_000


class Queued(Protocol):
    """None of this changes while the job is queued."""

    number: int  # the order of submission
    priority: int
    host: str
    queued_at: float


T = TypeVar("T", bound=Queued)


class _Line(Generic[T]):
    """One host's jobs."""

    __slots__ = ("jobs", "keys", "stamp", "throttle")

    def __init__(self, throttle: HostThrottle) -> None:
        self.throttle = throttle
        self.jobs: dict[int, T] = {}
        self.keys: tuple[list[int], list[int]] = ([], [])
        self.stamp = 0  # of its entries among the ready or the sleeping; 0 if it has none

    def first_key(self, order: int) -> int:
        keys = self.keys[order]
        while keys[0] & _NUMBER not in self.jobs:
            heappop(keys)
        return keys[0]


class JobQueue(Generic[T]):
    def __init__(self, new_pace: Callable[[], HostThrottle], ageing: float) -> None:
        self._new_pace, self._ageing = new_pace, ageing
        self._lines: dict[str, _Line[T]] = {}
        self._ready: tuple[list[tuple[int, int, _Line[T]]], ...] = ([], [])
        self._sleeping: list[tuple[float, int, _Line[T]]] = []
        self._resting: dict[int, T] = {}  # until a retry
        self._rest_ends: list[tuple[float, int]] = []
        self._stamps = itertools.count(1)
        self._passed_over = 0
        self._tidy_at = _TIDY_ABOVE_HOSTS

    def add(self, job: T, now: float, wait: float = 0.0) -> None:
        number = job.number
        if wait:
            self._resting[number] = job
            heappush(self._rest_ends, (now + wait, number))
            return
        line = self._lines.get(job.host) or self._new_line(job.host, now)
        key = (-job.priority << _NUMBER_BITS) + number
        if line.jobs and (key < line.first_key(_BY_PRIORITY) or number < line.first_key(_BY_AGE)):
            line.stamp = 0
        line.jobs[number] = job
        heappush(line.keys[_BY_PRIORITY], key)
        heappush(line.keys[_BY_AGE], number)
        if not line.stamp:
            self._offer(line, now)

    def remove(self, job: T) -> bool:
        """False if the job is not queued."""
        line = self._lines.get(job.host)
        if line is None or line.jobs.pop(job.number, None) is None:
            return self._resting.pop(job.number, None) is not None
        if not line.jobs:
            line.keys, line.stamp = ([], []), 0
        elif len(line.keys[_BY_PRIORITY]) + len(line.keys[_BY_AGE]) > 4 * len(line.jobs) + 100:
            for keys in line.keys:
                keys[:] = sorted({key for key in keys if key & _NUMBER in line.jobs})
        return True

    def best(self, now: float) -> T | None:
        """The most urgent job whose host would take it."""
        while self._rest_ends and self._rest_ends[0][0] <= now:
            if job := self._resting.pop(heappop(self._rest_ends)[1], None):
                self.add(job, now)
        while self._sleeping and self._sleeping[0][0] <= now:
            _, stamp, line = heappop(self._sleeping)
            if stamp == line.stamp:
                self._offer(line, now)
        return self._first(_BY_PRIORITY, now)

    def pop(self, now: float, urgent_only: bool = False) -> tuple[T, bool] | None:
        """The next job, which holds a slot of its host until `release`, and whether it went ahead by age."""
        job = self.best(now)
        if job is None:
            return None
        oldest, by_age = self._first(_BY_AGE, now), False
        if oldest is None or oldest is job:
            self._passed_over = 0
        elif now - oldest.queued_at >= self._ageing:
            self._passed_over += 1
            if self._passed_over >= _AGED_SHARE and not urgent_only:
                job, by_age, self._passed_over = oldest, True, 0
        self.remove(job)
        self._lines[job.host].throttle.active += 1
        return job, by_age

    def best_behind(self, host: str, now: float) -> T | None:
        """The most urgent job that lacks only one slot of this host."""
        line = self._lines[host]
        blocked = line.jobs and line.throttle.active == line.throttle.slots and line.throttle.ready_at <= now
        return line.jobs[line.first_key(_BY_PRIORITY) & _NUMBER] if blocked else None

    def take(self, host: str, now: float) -> bool:
        """A slot of this host for a job that is already running, if one is free now."""
        throttle = (self._lines.get(host) or self._new_line(host, now)).throttle
        is_free = throttle.active < throttle.slots and throttle.ready_at <= now
        throttle.active += is_free
        return is_free

    def release(self, host: str, now: float, status: int | None, retry_after: float | None) -> None:
        line = self._lines[host]
        # No latency is given: it depends on what each job asks for, and so says nothing of the host's load.
        line.throttle.finish(now, status, 0.0, retry_after)
        if not line.stamp:
            self._offer(line, now)

    def next_wake(self) -> float | None:
        return min((heap[0][0] for heap in (self._sleeping, self._rest_ends) if heap), default=None)

    def _first(self, order: int, now: float) -> T | None:
        ready = self._ready[order]
        while ready:
            key, stamp, line = ready[0]
            throttle = line.throttle
            if stamp != line.stamp:
                heappop(ready)
            elif throttle.active >= throttle.slots or throttle.ready_at > now:
                self._offer(line, now)
            elif (first := line.first_key(order)) == key or len(ready) == 1:
                return line.jobs[first & _NUMBER]
            else:
                heapreplace(ready, (first, stamp, line))
        return None

    def _offer(self, line: _Line[T], now: float) -> None:
        """Put a host where it now belongs. A full one is in no heap until its next `release`."""
        if not line.jobs or line.throttle.active >= line.throttle.slots:
            line.stamp = 0
            return
        line.stamp = next(self._stamps)
        if line.throttle.ready_at > now:
            heappush(self._sleeping, (line.throttle.ready_at, line.stamp, line))
            return
        for order, ready in enumerate(self._ready):
            heappush(ready, (line.first_key(order), line.stamp, line))
            if len(ready) > 2 * len(self._lines) + 100:
                ready[:] = sorted(entry for entry in ready if entry[1] == entry[2].stamp)

    def _new_line(self, host: str, now: float) -> _Line[T]:
        if len(self._lines) > self._tidy_at:
            lines = self._lines.items()
            self._lines = {
                name: one for name, one in lines if one.jobs or one.throttle.active or one.throttle.ready_at > now
            }
            self._tidy_at = 2 * len(self._lines) + _TIDY_ABOVE_HOSTS
        line = self._lines[host] = _Line(self._new_pace())
        return line
