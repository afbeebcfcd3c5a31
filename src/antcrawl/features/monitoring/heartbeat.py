"""How other processes see a run and stop it: two kinds of value in its store.

Each worker writes only its own heartbeat, so workers never contend. A pause is a new token under `PAUSE_KEY`: whoever
saw the old one stops. Nobody has to clear it, and no clocks are compared.
"""

import asyncio
import contextlib
import os
import socket
import time
from typing import Any

from antcrawl.engine.engine import Engine
from antcrawl.engine.extension import Entry
from antcrawl.features.monitoring.progress import Meter
from antcrawl.features.monitoring.worker_stats import WorkerStats
from antcrawl.model.ending import Ending
from antcrawl.model.errors import StoreError
from antcrawl.store.protocol import Store

WORKER_PREFIX = "worker:"
PAUSE_KEY = "pause"
SILENCE_SECONDS = 6.0  # after which a worker on a shared store counts as dead
_BEAT_SECONDS = 1.0
_POLLS_A_BEAT = 4


class Heartbeat:
    def __init__(self, store: Store) -> None:
        self.name = f"{socket.gethostname()}-{os.getpid()}"
        self.extra: dict[str, Any] = {}  # sent with every beat
        self.fetched = 0
        self._store = store
        self._pause_token = store.get_value(PAUSE_KEY)

    async def accompany(self, engine: Engine, meter: Meter) -> Ending:
        """Run the engine, and leave word of how it ended."""
        engine.ledger.worker = self.name
        engine.listeners.append(self._count)
        vitals = WorkerStats(engine)
        engine.companions.append(lambda: self._beat(engine, meter, vitals))
        ending = "failed"
        try:
            ending = await engine.run()
            return ending
        except asyncio.CancelledError:
            ending = Ending.INTERRUPTED
            raise
        finally:
            self.extra["vitals"] = vitals.read()
            with contextlib.suppress(StoreError):  # the run's own error says more
                await engine.on_store(self._write, 0.0, str(ending))

    async def _beat(self, engine: Engine, meter: Meter, vitals: WorkerStats) -> None:
        while True:
            self.extra["vitals"] = vitals.read()
            await engine.on_store(self._write, meter.read().rate, None)
            for _ in range(_POLLS_A_BEAT):
                await asyncio.sleep(_BEAT_SECONDS / _POLLS_A_BEAT)
                if await engine.on_store(self._store.get_value, PAUSE_KEY) != self._pause_token:
                    engine.stop(Ending.PAUSED)

    def _write(self, rate: float, ending: str | None) -> None:
        beat = {"name": self.name, "at": time.time(), "fetched": self.fetched, "rate": rate, "ending": ending}
        # A file has one writer at a time, so each run takes the place of the last.
        self._store.set_value(WORKER_PREFIX + self.name * self._store.shared, self.extra | beat)

    def _count(self, entries: list[Entry]) -> None:
        self.fetched += sum(entry.fetched is not None for entry in entries)
