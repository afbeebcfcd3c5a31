"""A small window on the store's queue, and the choice of who goes next.

Politeness says which hosts may go: a sleeping host waits in a heap by time. Rank picks among the rest: priority
first, then the host with the fewest requests in flight (so a slow host cannot gather every slot), then the order's
score. Outside hosts together never take the last quarter of the slots.

A task is *held* from `pop` until `forget`. Refills skip held URLs, so the store needs no mark on them.
"""

import heapq
import itertools
from collections import deque
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from antcrawl.frontier.throttle import HostThrottle
from antcrawl.model.task import Task
from antcrawl.model.urls import LOCAL_HOST

MAX_HOSTS = 20_000  # in the window; the others wait in the store
_WINDOW_TASKS = 20_000
_MAX_HELD_BY_HOST = 2_000
_TIDY_ABOVE_HOSTS, _TIDY_SECONDS = 2_000, 5.0


class Host:
    __slots__ = ("backlog", "closed", "held", "name", "on_site", "queue", "stamp", "throttle", "urgent")

    def __init__(self, name: str, throttle: HostThrottle, on_site: bool) -> None:
        self.name = name
        self.throttle = throttle
        self.on_site = on_site
        self.queue: deque[Task] = deque()  # the best of its pending rows
        self.urgent: deque[Task] = deque()  # retries, redirect hops and robots.txt
        self.backlog = 0  # about how many more rows the store has
        self.held = 0
        self.closed = False  # takes nothing new from the store
        self.stamp = 0  # heap entries with another stamp are stale


class Sharing(NamedTuple):
    """The say that a cluster has in one worker's frontier."""

    owns: Callable[[Task], bool]
    admits: Callable[[Task, float], bool]  # while it refuses the next task, nothing goes
    lacks_slots: Callable[[Host], None]  # a host has work, and its leased slots are all in use


class Frontier:
    def __init__(
        self,
        concurrency: int,
        describe: Callable[[str], tuple[HostThrottle, bool]],
        largest_first: bool = False,
        sharing: Sharing | None = None,
    ) -> None:
        """`describe` gives a new host's pace, and whether it is on the site."""
        self.hosts: dict[str, Host] = {}
        self.held: set[str] = set()
        self.active = 0
        self.overflowed = False  # the store has hosts that the window had no room for
        self.sharing = sharing
        self._concurrency = concurrency
        self._describe = describe
        self._largest_first = largest_first
        self._outside_active = 0
        self._outside_slots = concurrency - concurrency // 4
        self._ready: dict[bool, list[tuple[Any, int, Host]]] = {True: [], False: []}  # by `on_site`
        self._sleeping: list[tuple[float, int, Host]] = []
        self._waiting: list[tuple[float, int, Task]] = []
        self._hungry: dict[str, Host] = {}
        self._next_tidy = 0.0
        self._stamps = itertools.count(1)

    def host(self, name: str) -> Host:
        host = self.hosts.get(name)
        if host is None:
            host = self.hosts[name] = Host(name, *self._describe(name))
            if self.sharing and name != LOCAL_HOST:
                host.throttle.share = 0
        return host

    def add_backlog(self, name: str, count: int, reorder: bool = False) -> bool:
        """The store has `count` more rows for a host. With `reorder`, they may outrank those in the window.

        Returns False if the window has no room for another host.
        """
        if name not in self.hosts and len(self.hosts) >= MAX_HOSTS:
            self.overflowed = True
            return False
        host = self.host(name)
        host.backlog += count
        if reorder or len(host.queue) <= host.throttle.slots:
            self._hungry[name] = host
        return True

    def refill_sizes(self, lookahead: int) -> dict[str, int]:
        """How many rows to load for each host that is running low. `lookahead` is in multiples of its slots."""
        if not self._hungry:
            return {}
        share = max(2, _WINDOW_TASKS // len(self.hosts))
        wanted = {}
        for name, host in list(self._hungry.items()):
            if host.held < _MAX_HELD_BY_HOST:
                del self._hungry[name]
                if not host.closed:
                    slots = max(1, min(host.throttle.ceiling, self._concurrency))
                    wanted[name] = min(slots * lookahead + 1, max(share, slots + 1 if share > 8 else 0))
        return wanted

    def refill(self, name: str, tasks: list[Task], asked: int, now: float) -> None:
        """Replace a host's queue with the store's best rows."""
        host = self.host(name)
        known = host.backlog + len(host.queue)
        owned = filter(self.sharing.owns, tasks) if self.sharing else tasks
        host.queue = deque(task for task in owned if task.url not in self.held and not host.closed)
        host.backlog = max(1, known - len(tasks)) if len(tasks) >= asked else 0
        if host.backlog and not host.queue:
            self._hungry[name] = host
        self.schedule(host, now)

    def close(self, host: Host, now: float) -> None:
        """Start nothing new on a host. Its rows stay pending in the store."""
        host.closed = True
        host.backlog += len(host.queue)
        host.queue.clear()
        self.schedule(host, now)

    def drop_disowned(self, now: float) -> None:
        """Empty the window of rows that are now another worker's."""
        assert self.sharing
        for host in self.hosts.values():
            if host.queue and not all(map(self.sharing.owns, host.queue)):
                host.queue = deque(filter(self.sharing.owns, host.queue))
                self._hungry[host.name] = host
                self.schedule(host, now)

    def push(self, task: Task, now: float, wait: float = 0.0) -> None:
        """Queue a task that is already held, or is no row at all, ahead of the host's others."""
        if wait:
            heapq.heappush(self._waiting, (now + wait, next(self._stamps), task))
        else:
            host = self.host(task.host)
            if host.urgent and task.priority > host.urgent[0].priority:
                host.urgent.appendleft(task)
            else:
                host.urgent.append(task)
            self.schedule(host, now)

    def pop(self, now: float, urgent_only: bool = False) -> Task | None:
        """The next task that may go. It has a slot until `release`."""
        if self.active >= self._concurrency:
            return None
        self._wake(now)
        host = self._best_host()
        if host is None:
            return None
        refused = self.sharing and not self.sharing.admits((host.urgent or host.queue)[0], now)
        if refused or (urgent_only and not host.urgent):
            self.schedule(host, now)
            return None
        if host.urgent:
            task = host.urgent.popleft()
        else:
            task = host.queue.popleft()
            self.held.add(task.url)
            host.held += 1
            if host.backlog and len(host.queue) <= host.throttle.slots:
                self._hungry[host.name] = host
        host.throttle.active += 1
        self.active += 1
        self._outside_active += not host.on_site
        self.schedule(host, now)
        return task

    def release(self, task: Task, now: float, answer: tuple[int | None, float, float | None] | None = None) -> None:
        """Free a task's slot. `answer` is the status, latency and Retry-After; None if nothing was sent."""
        host = self.hosts[task.host]
        self.active -= 1
        self._outside_active -= not host.on_site
        if answer is None:
            host.throttle.active -= 1
        else:
            host.throttle.finish(now, *answer)
        self.schedule(host, now)

    def forget(self, tasks: Iterable[Task]) -> None:
        """These tasks, as `pop` first gave them, are durable or given back."""
        for task in tasks:
            self.held.discard(task.url)
            self.hosts[task.host].held -= 1

    def promote(self, name: str, ceiling: int, now: float) -> None:
        """A host turned out to be on the site."""
        if (host := self.hosts.get(name)) and not host.on_site:
            self._outside_active -= host.throttle.active
            host.on_site = True
            host.throttle.set_ceiling(ceiling)
            self.schedule(host, now)

    def discard_queued(self, done: Iterable[Task]) -> None:
        for task in done:
            host = self.hosts.get(task.host)
            if host and any(queued.url == task.url for queued in host.queue):
                host.queue = deque(queued for queued in host.queue if queued.url != task.url)
                self._hungry[host.name] = host
                self.schedule(host, 0.0)

    def forget_idle_hosts(self, now: float, force: bool = False) -> bool:
        """Does so every few seconds, unless forced. True if there is room again for hosts that were turned away."""
        if len(self.hosts) < _TIDY_ABOVE_HOSTS or (now < self._next_tidy and not force):
            return False
        self._next_tidy = now + _TIDY_SECONDS
        for name, host in list(self.hosts.items()):
            busy = (
                host.held or host.queue or host.urgent or host.backlog or host.throttle.active or name in self._hungry
            )
            if not busy and not host.throttle.share and host.throttle.ready_at <= now:
                del self.hosts[name]
        return self.overflowed and len(self.hosts) < MAX_HOSTS // 2

    def next_wake(self) -> float | None:
        return min((heap[0][0] for heap in (self._sleeping, self._waiting) if heap), default=None)

    @property
    def wants_refill(self) -> bool:
        return any(host.held < _MAX_HELD_BY_HOST for host in self._hungry.values())

    @property
    def queued(self) -> int:
        return sum(host.backlog + len(host.queue) for host in self.hosts.values())

    @property
    def is_empty(self) -> bool:
        if self.held or self.active or self._waiting or self._hungry:
            return False
        return not any(host.queue or host.urgent for host in self.hosts.values())

    def schedule(self, host: Host, now: float) -> None:
        """Put a host in the heap where it now belongs. Call it after changing a host's pace."""
        host.stamp = next(self._stamps)
        throttle = host.throttle
        if not (host.urgent or host.queue):
            return
        if throttle.active >= throttle.slots:
            if self.sharing and throttle.slots < throttle.effective_limit:
                self.sharing.lacks_slots(host)
            return
        if throttle.ready_at > now:
            heapq.heappush(self._sleeping, (throttle.ready_at, host.stamp, host))
            return
        task = (host.urgent or host.queue)[0]
        size = -(host.backlog + len(host.queue)) if self._largest_first else throttle.active
        heap = self._ready[host.on_site]
        heapq.heappush(heap, ((-task.priority, size, -task.score, task.sequence), host.stamp, host))
        if len(heap) > 2 * len(self.hosts) + 100:
            heap[:] = [entry for entry in heap if entry[1] == entry[2].stamp]
            heapq.heapify(heap)

    def _wake(self, now: float) -> None:
        while self._waiting and self._waiting[0][0] <= now:
            self.push(heapq.heappop(self._waiting)[2], now)
        while self._sleeping and self._sleeping[0][0] <= now:
            _, stamp, host = heapq.heappop(self._sleeping)
            if stamp == host.stamp:
                self.schedule(host, now)

    def _best_host(self) -> Host | None:
        best = None
        for on_site, heap in self._ready.items():
            while heap and heap[0][1] != heap[0][2].stamp:
                heapq.heappop(heap)
            allowed = on_site or self._outside_active < self._outside_slots
            if heap and allowed and (best is None or heap[0] < best[0]):
                best = heap
        return heapq.heappop(best)[2] if best else None
