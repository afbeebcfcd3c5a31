"""What a live view shows of one worker, kept small enough to go with every heartbeat."""

import heapq
import time
from collections import Counter, deque
from typing import Any

from antcrawl.engine.engine import Engine
from antcrawl.engine.extension import Entry
from antcrawl.frontier.frontier import Host
from antcrawl.model import need
from antcrawl.model.result import Verdict
from antcrawl.policy.verdict import judge

_HOSTS, _FAILURES, _SLOTS = 12, 12, 120
_LONGEST_URL = 2_000


class WorkerStats:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._statuses: Counter[int] = Counter()  # by hundreds; 0 for no answer
        self._failures: deque[tuple[str, str]] = deque(maxlen=_FAILURES)
        self._broken = 0
        self._since, self._began = time.time(), time.monotonic()
        self._step = 1  # seconds in a slot; it doubles whenever the slots run out
        self._slots: list[int] = []
        engine.listeners.append(self._count)

    def read(self) -> dict[str, Any]:
        self._add(0)
        hosts = heapq.nlargest(_HOSTS, self._engine.frontier.hosts.values(), key=_urgency)
        return {
            "since": self._since,
            "step": self._step,
            "fetches": list(self._slots),
            "statuses": sorted(self._statuses.items()),
            "broken": self._broken,
            "failures": list(self._failures),
            "hosts": [_describe(host) for host in hosts],
        }

    def _count(self, entries: list[Entry]) -> None:
        visited = [entry for entry in entries if entry.fetched is not None]
        self._add(len(visited))
        for entry in visited:
            result = entry.result
            self._statuses[(result.status or 0) // 100] += 1
            if not result.succeeded and not result.location:
                judgement = judge(result, self._engine.ledger.scope.owns(entry.task.host))
                if judgement.verdict is Verdict.BROKEN:
                    self._broken += 1
                    link = entry.task.trail[0][0] if entry.task.trail else entry.task  # before its redirects
                    if link.needs & need.LINKED and len(link.url) <= _LONGEST_URL:
                        self._failures.append((link.url, judgement.message))

    def _add(self, fetches: int) -> None:
        while (slot := int((time.monotonic() - self._began) / self._step)) >= _SLOTS:
            self._slots = [sum(self._slots[at : at + 2]) for at in range(0, len(self._slots), 2)]
            self._step *= 2
        self._slots += [0] * (slot + 1 - len(self._slots))
        self._slots[slot] += fetches


def _queued(host: Host) -> int:
    return host.backlog + len(host.queue) + len(host.urgent)


def _urgency(host: Host) -> tuple[bool, int, int]:
    work = _queued(host) + host.throttle.active
    return bool(work) and host.throttle.backing_off, work, host.throttle.finished


def _describe(host: Host) -> dict[str, Any]:
    throttle = host.throttle
    return {
        "name": host.name,
        "queued": _queued(host),
        "done": throttle.finished,
        "active": throttle.active,
        "slots": throttle.slots,
        "delay": throttle.delay,
        "backing_off": throttle.backing_off,
    }
