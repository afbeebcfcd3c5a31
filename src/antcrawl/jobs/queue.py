"""Which queued job goes next, with time as an argument.

A host's pace says whether its jobs may go; priority picks among those that may. Ageing is a share, not a bonus: once
the oldest job has waited `ageing` seconds, it gets every fourth start. So no job starves, and an old backlog of any
size costs an urgent job one start at most.
"""

import heapq
import itertools
from collections.abc import Callable
from typing import Generic, NamedTuple, TypeVar

from antcrawl.frontier.pace import HostPace

T = TypeVar("T")

_BY_PRIORITY, _BY_AGE = 0, 1
_AGED_SHARE = 4
_TIDY_ABOVE_HOSTS = 1_000


class Place(NamedTuple):
    host: str
    priority: int
    number: int  # the order of submission
    since: float


class _Line(Generic[T]):
    """One host's jobs in both orders. An entry whose ticket is no longer its job's is stale."""

    __slots__ = ("heaps", "pace", "stamp", "waiting")

    def __init__(self, pace: HostPace) -> None:
        self.pace = pace
        self.heaps: tuple[list[tuple[int, int, int, T]], ...] = ([], [])
        self.waiting = 0
        self.stamp = 0


class JobQueue(Generic[T]):
    def __init__(self, new_pace: Callable[[], HostPace], ageing: float) -> None:
        self._new_pace, self._ageing = new_pace, ageing
        self._lines: dict[str, _Line[T]] = {}
        self._places: dict[T, tuple[int, Place]] = {}  # with the ticket
        self._ready: tuple[list[tuple[int, int, int, _Line[T]]], ...] = ([], [])
        self._sleeping: list[tuple[float, int, _Line[T]]] = []
        self._later: list[tuple[float, int, T]] = []
        self._stamps = itertools.count(1)
        self._passed_over = 0
        self._tidy_at = _TIDY_ABOVE_HOSTS

    def add(self, job: T, place: Place, now: float, wait: float = 0.0) -> None:
        ticket = next(self._stamps)
        self._places[job] = (-ticket if wait else ticket, place)
        if wait:
            heapq.heappush(self._later, (now + wait, -ticket, job))
            return
        line = self._line(place.host, now)
        line.waiting += 1
        heapq.heappush(line.heaps[_BY_PRIORITY], (-place.priority, place.number, ticket, job))
        heapq.heappush(line.heaps[_BY_AGE], (0, place.number, ticket, job))
        if any(heap[0][2] == ticket for heap in line.heaps):
            self._offer(line, now)

    def remove(self, job: T, now: float, taking_slot: bool = False) -> bool:
        """False if the job is not queued."""
        if job not in self._places:
            return False
        ticket, place = self._places.pop(job)
        if ticket > 0:
            line = self._lines[place.host]
            line.waiting -= 1
            line.pace.active += taking_slot
            for heap in line.heaps:
                if len(heap) > 2 * line.waiting + 100:
                    heap[:] = [entry for entry in heap if self._holds(entry[3], entry[2])]
                    heapq.heapify(heap)
                while heap and not self._holds(heap[0][3], heap[0][2]):
                    heapq.heappop(heap)
            self._offer(line, now)
        return True

    def best(self, now: float) -> T | None:
        """The most urgent job whose host would take it."""
        while self._later and self._later[0][0] <= now:
            _, ticket, job = heapq.heappop(self._later)
            if self._holds(job, ticket):
                self.add(job, self._places[job][1], now)
        while self._sleeping and self._sleeping[0][0] <= now:
            _, stamp, line = heapq.heappop(self._sleeping)
            if stamp == line.stamp:
                self._offer(line, now)
        return self._first(_BY_PRIORITY)

    def pop(self, now: float, urgent_only: bool = False) -> tuple[T, bool] | None:
        """The next job, which holds a slot of its host until `release`, and whether it went ahead by age."""
        job = self.best(now)
        if job is None:
            return None
        oldest, by_age = self._first(_BY_AGE), False
        if oldest is None or oldest is job:
            self._passed_over = 0
        elif now - self._places[oldest][1].since >= self._ageing:
            self._passed_over += 1
            if self._passed_over >= _AGED_SHARE and not urgent_only:
                job, by_age, self._passed_over = oldest, True, 0
        self.remove(job, now, taking_slot=True)
        return job, by_age

    def best_behind(self, host: str, now: float) -> T | None:
        """The most urgent job that lacks only one slot of this host."""
        line = self._lines[host]
        blocked = line.waiting and line.pace.active == line.pace.slots and line.pace.ready_at <= now
        return line.heaps[_BY_PRIORITY][0][3] if blocked else None

    def take(self, host: str, now: float) -> bool:
        """A slot of this host for a job that is already running, if one is free now."""
        line = self._line(host, now)
        if line.pace.active >= line.pace.slots or line.pace.ready_at > now:
            return False
        line.pace.active += 1
        self._offer(line, now)
        return True

    def release(self, host: str, now: float, status: int | None, retry_after: float | None) -> None:
        line = self._lines[host]
        # No latency is given: it depends on what each job asks for, and so says nothing of the host's load.
        line.pace.finish(now, status, retry_after=retry_after)
        self._offer(line, now)

    def next_wake(self) -> float | None:
        return min((heap[0][0] for heap in (self._sleeping, self._later) if heap), default=None)

    def _holds(self, job: T, ticket: int) -> bool:
        return job in self._places and self._places[job][0] == ticket

    def _first(self, order: int) -> T | None:
        heap = self._ready[order]
        while heap and heap[0][2] != heap[0][3].stamp:
            heapq.heappop(heap)
        return heap[0][3].heaps[order][0][3] if heap else None

    def _offer(self, line: _Line[T], now: float) -> None:
        """Put a host where it now belongs, after any change to its pace or to its first jobs."""
        line.stamp = next(self._stamps)
        if not line.waiting or line.pace.active >= line.pace.slots:
            return
        if line.pace.ready_at > now:
            heapq.heappush(self._sleeping, (line.pace.ready_at, line.stamp, line))
            return
        for ready, jobs in zip(self._ready, line.heaps, strict=True):
            heapq.heappush(ready, (jobs[0][0], jobs[0][1], line.stamp, line))
            if len(ready) > 2 * len(self._lines) + 100:
                ready[:] = [entry for entry in ready if entry[2] == entry[3].stamp]
                heapq.heapify(ready)

    def _line(self, host: str, now: float) -> _Line[T]:
        if host not in self._lines:
            if len(self._lines) > self._tidy_at:
                self._lines = {
                    name: line
                    for name, line in self._lines.items()
                    if line.waiting or line.pace.active or line.pace.ready_at > now
                }
                self._tidy_at = 2 * len(self._lines) + _TIDY_ABOVE_HOSTS
            self._lines[host] = _Line(self._new_pace())
        return self._lines[host]
