"""The state of a store at one moment: its status, and its workers' statistics added up."""

import asyncio
import contextlib
import hashlib
import os
import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from antcrawl.app.rechecking import Recheck, last_recheck
from antcrawl.app.status import Status, read_status
from antcrawl.features.monitoring.heartbeat import WORKER_PREFIX, store_time_of
from antcrawl.model.ending import RAN_ITS_COURSE, Ending
from antcrawl.model.plan import Plan
from antcrawl.store.connect import connect_store, is_database_url
from antcrawl.store.given_up import GivenUp, given_up_in
from antcrawl.store.protocol import Store, load_plan
from antcrawl.store.sqlite.copying import replace_store
from antcrawl.support.errors import UsageError

T = TypeVar("T")

_HOSTS, _SLOTS = 12, 120


@dataclass(frozen=True)
class Snapshot:
    status: Status
    plan: Plan | None
    stamp: str  # It changes with the store, even after a run that leaves the same counts.
    run_stamp: str  # It changes with every run, but not with a recheck.
    beats: list[dict[str, Any]]
    recheck: Recheck | None  # the last one, unless a run has come after it
    given_up: dict[str, GivenUp]  # by host

    @classmethod
    def of(cls, store: Store) -> "Snapshot":
        recheck, status = last_recheck(store), read_status(store)  # This order counts a recheck that has ended.
        beats = list(filter(None, store.get_values(WORKER_PREFIX).values()))
        times = sorted(beat["at"] for beat in beats)
        rechecked = recheck and (recheck.asked_at, recheck.state)
        stamp = _digest(status.state, status.fetched, status.pending, status.skipped, times, rechecked)
        recheck = recheck if recheck and all(store_time_of(beat) < recheck.asked_at for beat in beats) else None
        plan = load_plan(store)
        given_up = given_up_in(store, plan.run) if plan else {}
        return cls(status, plan, stamp, _digest(store.get_value("plan"), times), beats, recheck, given_up)

    @property
    def active_at(self) -> float:
        return max((beat["at"] for beat in self.beats), default=self.plan.started_at if self.plan else 0.0)

    @property
    def ending(self) -> str | None:
        """How the latest run ended. None while it runs, and if it was killed."""
        return max(self.beats, key=store_time_of)["ending"] if self.beats else None

    @property
    def has_ended(self) -> bool:
        """Whether the latest run has an outcome, which one that was paused or killed has not."""
        return self.status.state == "finished" or self.ending in RAN_ITS_COURSE

    @property
    def is_at_limit(self) -> bool:
        return self.status.state == "paused" and self.ending == Ending.LIMIT

    @property
    def why_given_up(self) -> str | None:
        """What the site did, if the latest run gave it up."""
        if self.ending != Ending.GIVEN_UP or self.status.state == "running":
            return None
        return next((f"the host {host} {one.why}" for host, one in self.given_up.items()), "a host stopped answering")

    @property
    def broken(self) -> int:
        """The broken links that the workers have counted so far. Missing fragments are not included."""
        return sum(vitals["broken"] for vitals in self._live_vitals())

    def statuses(self) -> list[tuple[int, int]]:
        total: Counter[int] = Counter()
        for vitals in self._live_vitals():
            total.update(dict(vitals["statuses"]))
        return sorted(total.items())

    def failures(self) -> list[tuple[str, str]]:
        """The workers' recent failures, the latest first."""
        return [(url, message) for vitals in self._live_vitals() for url, message in reversed(vitals["failures"])]

    def hosts(self) -> list[dict[str, Any]]:
        hosts: dict[str, dict[str, Any]] = {}
        for vitals in self._live_vitals() or self._latest_vitals():
            for host in vitals["hosts"]:
                if known := hosts.get(host["name"]):
                    known |= {key: known[key] + host[key] for key in ("queued", "done", "active", "slots")}
                    known["backing_off"] |= host["backing_off"]
                else:
                    hosts[host["name"]] = dict(host)
        return list(hosts.values())[:_HOSTS]

    def throughput(self) -> dict[str, Any]:
        """URLs a second over all workers, in slots of `step` seconds."""
        series = self._latest_vitals()
        if not series:
            return {"since": None, "step": 1, "rates": []}
        since = min(one["since"] for one in series)
        span = max(one["since"] + len(one["fetches"]) * one["step"] for one in series) - since
        step = max(one["step"] for one in series)
        while span / step > _SLOTS + 1:
            step *= 2
        fetches: Counter[int] = Counter()
        for one in series:
            for at, count in enumerate(one["fetches"]):
                fetches[int((one["since"] - since + at * one["step"]) / step)] += count
        slots = max(fetches, default=-1) + (self.status.state != "running")  # An unfinished slot would be a dip.
        return {"since": since, "step": step, "rates": [round(fetches[at] / step, 2) for at in range(slots)]}

    def _live_vitals(self) -> list[dict[str, Any]]:
        alive = {worker.name for worker in self.status.workers if worker.alive}
        return [beat["vitals"] for beat in self.beats if beat["name"] in alive and "vitals" in beat]

    def _latest_vitals(self) -> list[dict[str, Any]]:
        """The statistics of the workers that ran since the last time when none was running."""
        found: list[dict[str, Any]] = []
        for beat in sorted((beat for beat in self.beats if "vitals" in beat), key=lambda beat: -beat["at"]):
            if not found or beat["at"] >= min(one["since"] for one in found):
                found.append(beat["vitals"])
        return found


def _digest(*facts: object) -> str:
    return hashlib.sha256(repr(facts).encode()).hexdigest()[:16]


class StoreAccess:
    """Reads a store off the loop. A file may be replaced, so each read opens it; a database's client is kept."""

    def __init__(self, location: str) -> None:
        self._location = location
        self._kept: Store | None = None
        self._connecting = threading.Lock()
        self._last: tuple[object, Snapshot] | None = None

    async def read(self, read: Callable[[Store], T]) -> T:
        return await asyncio.to_thread(self._read, read)

    async def snapshot(self) -> Snapshot:
        """Take a snapshot, or reuse the last while the file is unchanged, since counting the rows reads them all."""
        mark = self._mark()
        if mark is None or self._last is None or self._last[0] != mark or self._last[1].status.state == "running":
            self._last = (mark, await self.read(Snapshot.of))
        return self._last[1]

    def delete(self) -> None:
        if is_database_url(self._location):
            raise UsageError("other machines share this store, so it cannot be deleted here")
        if (path := Path(self._location)).is_symlink():
            path.unlink()
        else:
            replace_store(path, None)

    def close(self) -> None:
        if self._kept:
            self._kept.close()

    def _read(self, read: Callable[[Store], T]) -> T:
        if not is_database_url(self._location):
            with contextlib.closing(connect_store(self._location)) as store:
                return read(store)
        with self._connecting:
            self._kept = self._kept or connect_store(self._location)
        return read(self._kept)

    def _mark(self) -> object:
        """Give a value that changes when a writer opens the file or writes to it, or None for MongoDB."""
        if is_database_url(self._location):
            return None
        marks = []
        for ending in ("", "-wal", "-lock"):
            with contextlib.suppress(OSError):
                if (file := os.stat(os.path.realpath(self._location) + ending)).st_size:
                    marks.append((ending, file.st_ino, file.st_size, file.st_mtime_ns))
        return marks
