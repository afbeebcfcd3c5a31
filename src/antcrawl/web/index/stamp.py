"""Telling whether a store has changed since an index was built."""

import hashlib

from antcrawl.app.rechecking import last_recheck
from antcrawl.app.status import Status
from antcrawl.features.monitoring.heartbeat import WORKER_PREFIX
from antcrawl.store.protocol import Store


def stamp_of(store: Store, status: Status) -> str:
    """A text that changes with the store. It includes the heartbeats, so a run that leaves the same counts shows."""
    facts = (status.state, status.fetched, status.pending, status.skipped, _beats(store))
    rechecked = f"{last.asked_at} {last.state}" if (last := last_recheck(store)) else ""
    return hashlib.sha256(f"{facts!r}{rechecked}".encode()).hexdigest()[:16]


def stamp_of_run(store: Store) -> str:
    """A text that changes with every run on the store, but not with a recheck."""
    return hashlib.sha256(f"{store.get_value('plan')!r}{_beats(store)}".encode()).hexdigest()[:16]


def _beats(store: Store) -> list[float]:
    return sorted(beat["at"] for beat in store.get_values(WORKER_PREFIX).values() if beat)
