"""Telling whether a store has changed since an index was built."""

import hashlib

from antcrawl.api.status import Status
from antcrawl.features.monitoring.heartbeat import WORKER_PREFIX
from antcrawl.store.protocol import Store


def stamp_of(store: Store, status: Status) -> str:
    """Every run leaves a heartbeat, so this differs even when the counts come out the same."""
    beats = sorted(beat["at"] for beat in store.get_values(WORKER_PREFIX).values() if beat)
    facts = (status.state, status.fetched, status.pending, status.skipped, beats)
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]
