"""Keeps the frontier filled from the store's queue."""

import heapq
import itertools
from collections.abc import Iterable, Mapping
from typing import NamedTuple

from antcrawl.crawling.engine.state import RunState
from antcrawl.crawling.frontier.frontier import MAX_HOSTS, Frontier, Host
from antcrawl.crawling.frontier.health import HostFault
from antcrawl.model.task import Lane, Task
from antcrawl.store.protocol import Store

_LOOKAHEAD, _EXACT_LOOKAHEAD = 8, 2  # rows in the window, for each slot of a host
_EVERY_HOST = 1 << 30


class HostStats(NamedTuple):
    name: str
    queued: int
    done: int
    active: int
    slots: int
    delay: float
    backing_off: bool


class Queue:
    """The engine's window on the store's pending rows, as extensions see it."""

    def __init__(self, frontier: Frontier, store: Store, state: RunState, exact_order: bool) -> None:
        self._frontier = frontier
        self._store, self._state = store, state
        self._follows_scores = exact_order
        self._lookahead = _EXACT_LOOKAHEAD if exact_order else _LOOKAHEAD
        self._only_refresh = False

    @property
    def queued(self) -> int:
        """About how many rows have not been started."""
        return self._frontier.queued

    @property
    def started(self) -> int:
        """How many rows have been started and not yet committed."""
        return len(self._frontier.held)

    @property
    def in_flight(self) -> int:
        return self._frontier.active

    @property
    def is_cut_short(self) -> bool:
        """Whether a limit, or a host that was given up, makes this run leave rows unread."""
        return self._frontier.has_left_a_host or any(host.closed for host in self._frontier.hosts.values())

    @property
    def is_at_limit(self) -> bool:
        """Whether a limit on pages makes this run leave rows unread."""
        return any(host.closed and not host.health.give_up_reason for host in self._frontier.hosts.values())

    @property
    def why_given_up(self) -> str | None:
        """What a host of the site did to be given up, as a sentence. None if none was."""
        reasons = (host.health.give_up_reason for host in self._frontier.hosts.values() if host.closed)
        return next((f"the site {reason}" for reason in reasons if reason), None)

    @property
    def may_have_changed(self) -> bool:
        """Whether a host was given up for answers that --allow-mass-change might have believed."""
        faults = (host.health.last_fault for host in self._frontier.hosts.values() if host.closed)
        return any(fault in (HostFault.SAMENESS, HostFault.MASS_CHANGE) for fault in faults)

    def busiest_hosts(self, count: int) -> list[HostStats]:
        return [_stats(host) for host in heapq.nlargest(count, self._frontier.hosts.values(), key=_urgency)]

    def delay_of(self, host: str) -> float:
        return self._frontier.host(host).throttle.delay

    def remember_working(self, url: str, host: str) -> None:
        """Say that a page worked in an earlier run, so that it can be probed if its host now fails."""
        self._frontier.host(host).health.worked(url, is_page=True)

    def follow_scores(self, lookahead: int) -> None:
        """Refill after every commit, with `lookahead` rows for each slot of a host, since new rows may rank first."""
        self._follows_scores, self._lookahead = True, lookahead

    def reorder(self, hosts: Iterable[str] | None = None) -> None:
        """Say that the stored ranks of these hosts' rows, or of all, have changed."""
        known = self._frontier.hosts
        self.add_backlog({name: 0 for name in (known if hosts is None else hosts) if name in known}, reorder=True)

    def reopen(self, hosts: Iterable[str]) -> None:
        """Say that these hosts' first rows are now ones that --max-pages does not count."""
        for host in filter(None, map(self._frontier.hosts.get, hosts)):
            host.closed &= bool(host.health.give_up_reason)
            self.reorder([host.name])

    def keep_to_refresh(self) -> None:
        """Leave pending the rows that are not in the refresh's lane."""
        self._only_refresh = True

    def add_backlog(self, added: Mapping[str, int], reorder: bool = False) -> None:
        """Tell the frontier how many rows of each host became pending."""
        for host, count in added.items():
            self._frontier.add_backlog(host, count, reorder or self._follows_scores)
        self._state.wake()


class QueueWindow(Queue):
    """Adds what only the engine and its coordination may do."""

    def uncounted(self, backlog: Mapping[str, int]) -> dict[str, int]:
        """For each host that is not closed: how many of these pending rows the frontier does not know of."""
        counts = {}
        for name, count in backlog.items():
            host = self._frontier.hosts.get(name)
            if host is None:
                counts[name] = count
            elif not host.closed:
                counts[name] = max(0, count - host.backlog - len(host.queue) - host.held)
        return counts

    async def reload(self) -> bool:
        """Read the store's backlog afresh. Returns whether it has work that this run can still do."""
        frontier = self._frontier
        backlog = await self._state.call_store(self._read_backlog)
        frontier.forget_idle_hosts(self._state.now(), force=True)
        frontier.overflowed = False
        counts = self.uncounted(backlog)
        self.add_backlog(counts, reorder=True)
        # Closed hosts never leave the window, so once they fill it no other host can get its turn.
        return bool(counts) and not all(host.closed for host in frontier.hosts.values())

    async def refill(self) -> None:
        frontier, state = self._frontier, self._state
        if sizes := frontier.refill_sizes(self._lookahead):
            found = await state.call_store(self._peek, sizes)
            now = state.now()
            for host, size in sizes.items():
                frontier.refill(host, found.get(host, []), size, now)
        if frontier.forget_idle_hosts(state.now()):
            await self.reload()

    def _read_backlog(self) -> dict[str, int]:
        if not self._only_refresh:
            return self._store.backlog(MAX_HOSTS)
        heads = self._peek(dict.fromkeys(self._store.backlog(_EVERY_HOST), 1))
        return dict(itertools.islice(((host, 1) for host, tasks in heads.items() if tasks), MAX_HOSTS))

    def _peek(self, sizes: Mapping[str, int]) -> dict[str, list[Task]]:
        found = self._store.peek(sizes, self._frontier.held)
        if not self._only_refresh:
            return found
        return {host: [task for task in tasks if task.lane is Lane.REFRESH] for host, tasks in found.items()}


def _queued(host: Host) -> int:
    return host.backlog + len(host.queue) + len(host.urgent)


def _urgency(host: Host) -> tuple[bool, int, int]:
    work = _queued(host) + host.throttle.active
    return bool(work) and host.throttle.backing_off, work, host.throttle.finished


def _stats(host: Host) -> HostStats:
    limits = host.throttle
    return HostStats(
        host.name, _queued(host), limits.finished, limits.active, limits.slots, limits.delay, limits.backing_off
    )
