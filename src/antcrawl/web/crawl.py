"""One store as the interface knows it. All lasting state is in the store; this holds only what is under way."""

import asyncio
import math
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

from antcrawl.api.stores import pause
from antcrawl.app.revisit import Revisit
from antcrawl.model.errors import AntcrawlError, UsageError
from antcrawl.model.plan import Plan
from antcrawl.model.urls import origin_of
from antcrawl.web.index.keeper import IndexKeeper
from antcrawl.web.index.queries import Queries
from antcrawl.web.index.schema import open_index
from antcrawl.web.launching import STORE, complaint_in, launch
from antcrawl.web.snapshot import Snapshot
from antcrawl.web.store_access import StoreAccess

T = TypeVar("T")

_FRESH_SECONDS, _STALE_SECONDS, _PATIENCE = 0.4, 10.0, 0.1


class Crawl:
    def __init__(self, name: str, location: str, folder: Path, notes: Path, turns: asyncio.Semaphore) -> None:
        """`notes` is the folder for its index and log."""
        self.name, self.location, self.folder = name, location, folder
        self.store = StoreAccess(location)
        self.index = IndexKeeper(location, notes / f"{name}.index", turns, folder)
        self.snapshot: Snapshot | None = None
        self.secrets: dict[str, str] = {}  # in memory only
        self.revisits: dict[str, Revisit] = {}  # since the last run began
        self.typed: tuple[str, str] | None = None  # the mode and URL of a crawl whose store may not exist yet
        self._log = notes / f"{name}.log"
        self._fault: str | None = None
        self._read_at = self._steered_at = -math.inf
        self._fresh_for = _FRESH_SECONDS
        self._reading: asyncio.Task[None] | None = None
        self._starting = asyncio.Lock()
        self._process: subprocess.Popen[bytes] | None = None
        self._launched_at = 0.0
        self._pausing = False
        self._complaint: str | None = None
        self._busy = False

    async def look(self, indexing: bool = True) -> None:
        """Read the store's state unless that was just done, and rebuild the index if it is out of date."""
        while (age := time.monotonic() - self._read_at) > self._fresh_for:
            if self._reading is None or self._reading.done():
                self._reading = asyncio.create_task(self._read())
            # Counting a huge store is slow, and a view would rather be a little behind than wait for that.
            done, _ = await asyncio.wait([self._reading], timeout=_PATIENCE if age < _STALE_SECONDS else None)
            if not done:
                break
            done.pop().result()
        if indexing and self.snapshot and self.snapshot.plan and self.state not in ("starting", "rechecking"):
            self.index.follow(self.snapshot.stamp, self.is_running)

    async def look_again(self) -> None:
        """As `look`, after something has changed the store."""
        self._forget_state()
        await self.look()

    async def _read(self) -> None:
        began, busy = time.monotonic(), self._process is not None and self._process.poll() is None
        try:
            snapshot, fault = await self.store.snapshot(), None
        except AntcrawlError as error:
            snapshot, fault = None, str(error)
        if began < self._steered_at:
            return
        self.snapshot, self._fault, self._busy = snapshot, fault, busy
        # A later run from the command line makes an older error in the log irrelevant.
        self._complaint = complaint_in(self._log, snapshot.active_at - 2 if snapshot else 0)
        self._pausing &= self.is_running
        self._read_at = time.monotonic()
        self._fresh_for = max(_FRESH_SECONDS, min(2 * (self._read_at - began), _STALE_SECONDS / 2))

    def _forget_state(self) -> None:
        self._steered_at, self._read_at = time.monotonic(), -math.inf

    @property
    def is_running(self) -> bool:
        return self.snapshot is not None and self.snapshot.status.state == "running"

    @property
    def state(self) -> str:
        beats = self.snapshot.beats if self.snapshot else []
        if self._busy and not any(beat["at"] > self._launched_at for beat in beats):
            return "starting"
        if self.snapshot is None:
            return "unreadable"
        if self.snapshot.recheck and self.snapshot.recheck.state == "running":
            return "rechecking"
        return "pausing" if self._pausing else self.snapshot.status.state

    @property
    def plan(self) -> Plan:
        if self.snapshot is None or self.snapshot.plan is None:
            raise UsageError(self._fault or f"{self.name} holds no crawl yet")
        return self.snapshot.plan

    def describe(self) -> dict[str, Any]:
        snapshot, index, state = self.snapshot, self.index, self.state
        plan, meta = snapshot.plan if snapshot else None, index.meta
        (mode, start), root = self.typed or (None, None), None
        if plan and plan.starts:
            mode, start = plan.mode, plan.mounts[0].label if plan.mounts else plan.starts[0]
            root = plan.mounts[0].prefix if plan.mounts else origin_of(plan.starts[0]) + "/"
        current = bool(snapshot and index.is_current(snapshot.stamp))
        error = self._complaint or self._fault or (meta["error"] if meta and current else None)
        return {
            "id": self.name,
            "state": state,
            "mode": mode,
            "start": start,
            "root": root,
            "scope": plan.settings.get("scope", "prefix") if plan else None,
            "fetched": snapshot.status.fetched if snapshot else 0,
            "pending": snapshot.status.pending if snapshot else 0,
            "rate": snapshot.status.rate if snapshot else 0,
            "active_at": (snapshot and snapshot.active_at) or self._launched_at or None,
            "error": error if state in ("paused", "finished", "unreadable") else None,
            "recheck": snapshot and snapshot.recheck and snapshot.recheck.describe(snapshot.status.pending > 0),
            "needs_credentials": bool(plan and plan.has_credentials and not self.secrets),
            "counts": meta and meta["kinds"] | {"new": meta["new"], "pages": meta["pages"]},
            "index": {
                "ready": meta is not None,
                "current": current,
                "step": index.step,
                "error": index.error,
                "built_at": meta and meta["built_at"],
                "seconds": meta and round(meta["seconds"], 2),
            },
        }

    async def on_index(self, read: Callable[[Queries], T]) -> T:
        def work() -> T:
            with closing(open_index(self.index.path)) as db:
                return read(Queries(db))

        return await asyncio.to_thread(work)

    def start(self, words: Sequence[str]) -> None:
        self._launched_at = time.time()
        self._process = launch([*words, "--output=-"], self.location, self.folder, self._log, self.secrets)
        self._busy = True
        self._forget_state()
        self.revisits.clear()

    async def pause(self) -> None:
        await asyncio.to_thread(pause, self.location, wait=False)
        self._pausing = True
        self._forget_state()

    async def run(self, secrets: Mapping[str, str]) -> None:
        """Go on with an unfinished run, or else begin another."""
        async with self._starting:
            await self.look_again()
            if self.state not in ("paused", "finished", "unreadable"):
                raise UsageError("it is already running")
            self.admit(secrets)
            if self.state == "finished":  # what this run found must be on record before the next replaces it
                await self.index.settle()
                await self.look()
                await self.index.settle()
            refreshing = self.plan.mode == "crawl" and self.state == "finished"
            self.start(["refresh", STORE] if refreshing else [self.plan.mode, "--store", STORE])

    def admit(self, secrets: Mapping[str, str]) -> None:
        """Raise an error unless the interface may make requests for this store."""
        plan = self.plan
        for mount in plan.mounts:
            if not Path(mount.folder).resolve().is_relative_to(self.folder):
                raise UsageError(f"{mount.label} is outside this interface's folder; check it from the command line")
        self.secrets = dict(secrets) or self.secrets
        if plan.has_credentials and not self.secrets:
            raise UsageError("it was made with credentials, which are never stored; give them again")
