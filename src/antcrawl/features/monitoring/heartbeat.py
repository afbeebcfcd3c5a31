"""How other processes see a run and stop it: two kinds of value in its store.

Each worker writes only its own heartbeat, so workers never contend. A pause is a new token under `PAUSE_KEY`: whoever
saw the old one stops. Nobody has to clear it, and no clocks are compared.
"""

import asyncio
import contextlib
import os
import socket
import time
from collections import Counter
from collections.abc import Mapping
from typing import Any

from antcrawl.crawling.engine.extension import Commit, Extension
from antcrawl.features.monitoring.progress import Meter
from antcrawl.model.ending import Ending
from antcrawl.store.protocol import PAUSE_KEY
from antcrawl.support.errors import StoreError

WORKER_PREFIX = "worker:"
SILENCE_SECONDS = 6.0  # after which a worker on a shared store counts as dead
_BEAT_SECONDS = 1.0
_POLLS_A_BEAT = 4
_HOSTS, _SLOTS = 12, 120


def worker_name(given: object) -> str:
    return str(given or f"{socket.gethostname()}-{os.getpid()}")


def store_time_of(beat: Mapping[str, Any]) -> float:
    """When a heartbeat was written, by the store's clock. Older stores have only `at`, by the worker's clock."""
    return float(beat.get("store_time", beat["at"]))


class Heartbeat(Extension):
    def __init__(self, meter: Meter, pause_token: object) -> None:
        """`pause_token` is the value of `PAUSE_KEY` from when the store was opened, so that no pause is missed."""
        self._meter, self._pause_token = meter, pause_token
        self._statuses: Counter[int] = Counter()  # by hundreds; 0 for no answer
        self._slots: list[int] = []  # the fetches in each slot of time
        self._step = 1  # seconds in a slot; it doubles whenever the slots run out

    async def on_start(self) -> None:
        self._since, self._began = time.time(), time.monotonic()

    async def run(self) -> None:
        crawl = self.crawl
        while True:
            await self._write(self._meter.read().rate, None)
            for _ in range(_POLLS_A_BEAT):
                await asyncio.sleep(_BEAT_SECONDS / _POLLS_A_BEAT)
                if await crawl.call_store(crawl.store.get_value, PAUSE_KEY) != self._pause_token:
                    crawl.stop(Ending.PAUSED)

    def after_commit(self, commit: Commit) -> None:
        statuses = [(entry.result.status or 0) // 100 for entry in commit.entries if entry.fetched is not None]
        self._statuses.update(statuses)
        self._count_fetches(len(statuses))

    async def on_stop(self, ending: Ending) -> None:
        with contextlib.suppress(StoreError):  # the run's own error says more
            await self._write(0.0, str(ending))

    async def _write(self, rate: float, ending: str | None) -> None:
        crawl, store = self.crawl, self.crawl.store
        beat = {"name": crawl.worker, "at": time.time(), "fetched": self._meter.fetched, "rate": rate, "ending": ending}
        beat["store_time"] = await crawl.call_store(store.now)
        # A file has one writer at a time, so each run takes the place of the last.
        key = f"{WORKER_PREFIX}{crawl.worker}" if store.shared else WORKER_PREFIX
        await crawl.call_store(store.set_value, key, {**crawl.cluster_status, "vitals": self._vitals(), **beat})

    def _vitals(self) -> dict[str, Any]:
        """Gather what a live view shows of this worker. It is small enough to go with every heartbeat."""
        self._count_fetches(0)
        return {
            "since": self._since,
            "step": self._step,
            "fetches": list(self._slots),
            "statuses": sorted(self._statuses.items()),
            "broken": self._meter.broken,
            "failures": list(self._meter.failures),
            "hosts": [host._asdict() for host in self.crawl.queue.busiest_hosts(_HOSTS)],
        }

    def _count_fetches(self, fetches: int) -> None:
        while (slot := int((time.monotonic() - self._began) / self._step)) >= _SLOTS:
            self._slots = [sum(self._slots[at : at + 2]) for at in range(0, len(self._slots), 2)]
            self._step *= 2
        self._slots += [0] * (slot + 1 - len(self._slots))
        self._slots[slot] += fetches
