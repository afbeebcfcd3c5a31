"""One site that is watched: its store, its listing, and what is under way."""

import asyncio
import math
import time
from collections.abc import Callable, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from antcrawl.app.revisit import Revisit
from antcrawl.app.sites.access import SiteAccess
from antcrawl.app.sites.form import (
    BadFields,
    Start,
    changed_fields,
    fields_in,
    leaves_host,
    options_of,
    shown_address,
)
from antcrawl.app.sites.history import PERIODS, TREND_RUNS, PastRun, SiteRecord
from antcrawl.app.sites.listing.keeper import ListingKeeper
from antcrawl.app.sites.listing.queries import Queries
from antcrawl.app.sites.listing.schema import open_listing
from antcrawl.app.sites.runner import (
    LOGIN_FIELDS,
    PACE_FIELDS,
    Clock,
    Runner,
    is_partial,
    needs_empty_store,
    with_counts,
)
from antcrawl.app.sites.snapshot import Snapshot, StoreAccess
from antcrawl.app.status import ask_to_pause
from antcrawl.model.ending import Ending
from antcrawl.model.plan import Plan
from antcrawl.model.urls import origin_of
from antcrawl.store.connect import is_database_url
from antcrawl.support.errors import AntcrawlError, UsageError

T = TypeVar("T")

_FRESH_SECONDS, _STALE_SECONDS, _PATIENCE = 0.4, 10.0, 0.1
_AT_REST = ("paused", "finished", "rechecking")


class WouldStartAgain(UsageError):
    """An unfinished run cannot go on with the settings as they are now."""


class WatchedSite:
    def __init__(
        self,
        name: str,
        location: str,
        folder: Path,
        notes: Path,
        turns: asyncio.Semaphore,
        clock: Clock,
        is_named: bool,
    ) -> None:
        """`notes` is the folder for its listing, log and history. `is_named` says that the user named the store."""
        self.name, self.location, self.folder = name, location, folder
        self.store = StoreAccess(location)
        self.listing = ListingKeeper(location, notes / f"{name}.index", turns, folder)
        self.snapshot: Snapshot | None = None
        self.revisits: dict[str, Revisit] = {}  # since the last run began
        self.runner = Runner(name, location, folder, notes, clock)
        self.access = SiteAccess(self, is_named)
        self._turns = turns
        self._fault: str | None = None
        self._read_at = self._steered_at = -math.inf
        self._fresh_for = _FRESH_SECONDS
        self._reading: asyncio.Task[None] | None = None
        self._steering = asyncio.Lock()
        self._passing_state: str | None = None  # while the store is being copied or put back
        self._pausing = self._busy = self._is_deleted = False

    async def poll(self, builds_listing: bool = True, now: bool = False) -> None:
        """Read the store's state, record a run that has ended, and rebuild the listing if it is out of date.

        With `now`, no recent reading is reused, since something has changed the store.
        """
        await self._refresh(now)
        if not self._steering.locked():
            async with self._steering:
                await self._conclude()
        is_changing = self._passing_state or self._is_deleted or self.state in ("starting", "rechecking")
        if builds_listing and self.snapshot and self.stored_plan and not is_changing:
            self.listing.follow(self.snapshot.stamp, self.is_running)

    async def _refresh(self, now: bool = False) -> None:
        if now:
            self._forget_state()
        while (age := time.monotonic() - self._read_at) > self._fresh_for:
            if self._reading is None or self._reading.done():
                self._reading = asyncio.create_task(self._read())
            # Counting a huge store is slow, and a view would rather be a little behind than wait for that.
            done, _ = await asyncio.wait([self._reading], timeout=_PATIENCE if age < _STALE_SECONDS else None)
            if not done:
                break
            done.pop().result()

    async def _read(self) -> None:
        began, busy = time.monotonic(), self.runner.is_busy(self.snapshot)
        try:
            snapshot, fault = await self.store.snapshot(), None
        except AntcrawlError as error:
            snapshot, fault = None, str(error)
        if began < self._steered_at:
            return
        self.snapshot, self._fault, self._busy = snapshot, fault, busy
        self._pausing &= self.is_running or busy
        self._read_at = time.monotonic()
        self._fresh_for = max(_FRESH_SECONDS, min(2 * (self._read_at - began), _STALE_SECONDS / 2))

    async def _conclude(self) -> None:
        run = None if self.is_active or self._is_deleted else self.runner.judge(self.snapshot, self.current_meta)
        if run is None or self.runner.keep_unfinished(run, self.snapshot):
            return
        if run.outcome == "failed" and self.record.attempt and self.runner.last_good.exists:
            await self._undo()
        self.runner.conclude(run)

    async def _undo(self) -> None:
        self._passing_state = "running"
        try:
            await self.listing.close()
            await self.runner.undo()
            self.listing = ListingKeeper(self.location, self.listing.path, self._turns, self.folder)
        finally:
            await self._refresh(now=True)
            self._passing_state = None

    def _forget_state(self) -> None:
        self._steered_at, self._read_at = time.monotonic(), -math.inf

    @property
    def is_running(self) -> bool:
        return self.snapshot is not None and self.snapshot.status.state == "running"

    @property
    def is_active(self) -> bool:
        return self.state in ("starting", "running", "rechecking", "pausing")

    @property
    def state(self) -> str:
        if self._passing_state:
            return self._passing_state
        if self._busy and not self.runner.has_begun(self.snapshot):
            return "starting"
        if self.snapshot is None:
            return "unreadable"
        if self.snapshot.recheck and self.snapshot.recheck.state == "running":
            return "rechecking"
        return "pausing" if self._pausing else "running" if self._busy else self.snapshot.status.state

    @property
    def record(self) -> SiteRecord:
        return self.runner.record

    @property
    def fields(self) -> dict[str, str]:
        """The site's settings, as the form has them."""
        return self.record.fields or (fields_in(self.stored_plan) if self.stored_plan else {})

    @property
    def current_meta(self) -> dict[str, Any] | None:
        return self.listing.meta if self.snapshot and self.listing.is_current(self.snapshot.stamp) else None

    @property
    def result(self) -> PastRun | None:
        """The latest good run, with its counts as rechecks and ignored links have left them."""
        last, meta = next(reversed(self.record.results), None), self.listing.meta
        return with_counts(last, meta) if last and meta and meta["ended"] == last.at else last

    @property
    def is_behind(self) -> bool:
        """Whether the lists have yet to catch up with a recheck, a config file or a run that has ended."""
        return self.listing.meta is not None and self.current_meta is None and self.state in _AT_REST

    @property
    def active_at(self) -> float:
        return self.snapshot.active_at if self.snapshot else 0.0

    @property
    def due_at(self) -> float | None:
        """The time of the next run on schedule. A run from the command line puts it off too."""
        period = PERIODS.get(self.record.schedule)
        return max(self.record.tried_at, self.active_at) + period if period else None

    @property
    def is_at_limit(self) -> bool:
        return self.state == "paused" and self.snapshot is not None and self.snapshot.is_at_limit

    @property
    def is_held(self) -> bool:
        """Whether the schedule leaves an unfinished run to the user, who paused it or must choose to lose its pages."""
        if self.snapshot is None or self.state != "paused" or self.is_at_limit:
            return False
        return self.snapshot.ending == Ending.PAUSED or bool(self.restarting_edits)

    @property
    def has_more_to_request(self) -> bool:
        """Whether a URL that the lists have as not requested is still waiting for that."""
        return not self.is_at_limit and (self.state not in ("finished", "rechecking") or self.is_behind)

    @property
    def rechecked(self) -> dict[str, float]:
        """When each link was last rechecked, since the last run."""
        return self.snapshot.recheck.times if self.snapshot and self.snapshot.recheck else {}

    @property
    def restarting_edits(self) -> list[str]:
        """The edited fields with which an unfinished run could not go on, so that its pages would be lost."""
        plan, snapshot = self.stored_plan, self.snapshot
        if not (plan and snapshot and snapshot.status.fetched and self.state == "paused"):
            return []
        return [name for name in self._due_edits(plan) if needs_empty_store(plan, [name], False, False)]

    def _due_edits(self, plan: Plan) -> list[str]:
        """Leave out the edits that were taken back, which must not cost a crawl its pages."""
        if not self.record.edited:
            return []
        real = changed_fields(fields_in(plan), self.fields) | PACE_FIELDS | LOGIN_FIELDS
        return [name for name in self.record.edited if name in real]

    @property
    def _can_discard(self) -> bool:
        return self.state == "paused" and self.record.attempt is not None and self.runner.last_good.exists

    @property
    def stored_plan(self) -> Plan | None:
        return self.snapshot.plan if self.snapshot else None

    @property
    def plan(self) -> Plan:
        if self.stored_plan is None:
            raise UsageError(self._fault or f"{self.name} holds no crawl yet")
        return self.stored_plan

    def describe(self) -> dict[str, Any]:
        snapshot, listing, state = self.snapshot, self.listing, self.state
        plan, meta = self.stored_plan, listing.meta
        mode, start, root = self.record.fields.get("mode"), self.record.fields.get("url"), None
        start = start and shown_address(start)
        if plan and plan.starts:
            mode, start = plan.mode, plan.mounts[0].label if plan.mounts else plan.starts[0]
            root = plan.mounts[0].prefix if plan.mounts else origin_of(plan.starts[0]) + "/"
        earlier_start = None
        if plan and "url" in self.record.edited and (url := shown_address(self.fields["url"])) != start:
            earlier_start, start = start, url
        current = self.current_meta is not None
        failure, result = self.record.failure_since(self.active_at), self.result
        error = (failure and failure.error) or self._fault or (meta["error"] if meta and current else None)
        findings = sum(rule["count"] for rule in meta["rules"]) if meta else 0
        return {
            "id": self.name,
            "state": state,
            "mode": mode,
            "start": start,
            "earlier_start": earlier_start,
            "restarting_edits": self.restarting_edits,
            "root": root,
            "scope": plan.settings.get("scope", "prefix") if plan else None,
            "fetched": snapshot.status.fetched if snapshot else 0,
            "pending": snapshot.status.pending if snapshot else 0,
            "rate": snapshot.status.rate if snapshot else 0,
            "active_at": self.active_at or self.record.tried_at or None,
            "error": error if state in ("paused", "finished", "unreadable") else None,
            "recheck": snapshot and snapshot.recheck and snapshot.recheck.describe(snapshot.status.pending > 0),
            "needs_credentials": self.access.needs_credentials,
            "name": self.record.name,
            "schedule": self.record.schedule or None,
            "due_at": self.due_at,
            "held": self.is_held,
            "failed_at": failure and failure.at,
            "result": result and msgspec.structs.asdict(result),
            "shows_result": bool(result and result.at == self.active_at),
            "keeps_result": bool(
                result and snapshot and any(one.has_kept_result for one in snapshot.given_up.values())
            ),
            "partial": bool(meta and is_partial(meta)),
            "trend": [run.broken for run in self.record.trend[-TREND_RUNS:]],
            "cut_short": [run.outcome != "finished" for run in self.record.trend[-TREND_RUNS:]],
            "at_limit": self.is_at_limit,
            "given_up": snapshot.why_given_up if snapshot and state in ("paused", "finished") else None,
            "may_be_a_change": bool(failure and failure.may_be_a_change),
            "max_pages": options_of(self.record.fields).get("max_pages"),
            "can_discard": self._can_discard,
            "link_notes": [{"code": code, "text": "".join(text)} for code, *text in meta["link_notes"]] if meta else [],
            "counts": meta and meta["kinds"] | {"new": meta["new"], "pages": meta["pages"], "findings": findings},
            "index": {
                "ready": meta is not None,
                "current": current,
                "whole": bool(meta and meta["is_whole"]),
                "step": listing.step,
                "error": listing.error,
                "built_at": meta and meta["built_at"],
                "seconds": meta and round(meta["seconds"], 2),
            },
        }

    async def query(self, read: Callable[[Queries], T]) -> T:
        is_waiting = self.has_more_to_request

        def work() -> T:
            with closing(open_listing(self.listing.path)) as db:
                return read(Queries(db, is_waiting))

        return await asyncio.to_thread(work)

    async def pause(self) -> None:
        await self.store.read(ask_to_pause)
        self._pausing = True
        self._forget_state()

    def edit(self, asked: Start, forget_login: bool = False) -> None:
        """Save the form. It applies from the next run."""
        record, plan = self.record, self.stored_plan
        edited = changed_fields(self.fields, asked.fields) if plan else set()
        is_shared = is_database_url(self.location)
        if plan and is_shared and (refused := [one for one in edited if needs_empty_store(plan, [one], False, False)]):
            raise BadFields(dict.fromkeys(refused, "other machines share this store, so this cannot change here"))
        if forget_login or leaves_host(self.fields, asked.fields):
            self.access.forget()
            edited |= {"login"} if plan else set()
        record.fields, record.name, record.schedule = asked.fields, asked.name, asked.schedule
        edited.update(record.edited)
        record.edited = sorted(edited)
        if plan and not self.is_active:
            record.edited = self._due_edits(plan)
        self.access.keep(asked.secrets)
        self.runner.save()

    def undo_restarting_edits(self) -> None:
        """Give those fields the values that the unfinished run has."""
        if not (undone := self.restarting_edits):
            return
        record, own = self.record, fields_in(self.plan)
        if leaves_host(self.fields, own):  # The run needs its own login again.
            undone += LOGIN_FIELDS
            self.access.forget()
        kept = {name: value for name, value in self.fields.items() if name not in undone}
        record.fields = kept | {name: own[name] for name in undone if name in own}
        record.edited = [name for name in record.edited if name not in undone]
        self.runner.save()

    async def run(
        self, secrets: Mapping[str, str], again: bool = False, try_first: bool = False, accept: bool = False
    ) -> None:
        """Go on with an unfinished run, or else begin another. With `again`, always begin another.

        With `accept`, the run believes that much of the site has changed.
        """
        # With its limit as it was, a run that has reached it would stop at once.
        unlimited = self.is_at_limit and not again and "max_pages" not in self.record.edited
        async with self._steering:
            await self._settle()
            if self.is_active or self._is_deleted:
                raise UsageError("it has been deleted" if self._is_deleted else "it is already running")
            if not again and (names := self.restarting_edits):
                raise WouldStartAgain(
                    f"the unfinished run cannot go on, since {' and '.join(names)} changed; give again or undo_edits"
                )
            if self.stored_plan:
                self.record.edited = self._due_edits(self.stored_plan)
            if try_first and self.fields:
                saved = Start(self.fields, dict(secrets), self.record.name, self.record.schedule)
                try:
                    tried = await self.access.validate_start(saved)
                except BadFields as error:
                    self.runner.note_refusal(" ".join(error.fields.values()))
                    raise
                if tried.fields != self.fields:  # The trial found the login page.
                    self.edit(tried)
                secrets = tried.secrets
            if self.stored_plan or not self.record.fields:
                self.access.admit_run(secrets)
            else:
                self.access.keep(secrets)
            self._passing_state = "starting"
            try:
                again &= not is_database_url(self.location)
                await self.runner.begin(self.snapshot, self.access.login, again, unlimited, accept)
            finally:
                self._passing_state, self._busy = None, True
                self._forget_state()
            self.revisits.clear()

    async def discard(self) -> None:
        """Give up a paused run, and show the result from before it."""
        async with self._steering:
            await self._refresh(now=True)
            if not self._can_discard:
                raise UsageError("there is no paused run with an earlier result")
            await self._undo()

    async def delete_store(self) -> None:
        """Delete the store. Views and schedules may still hold this object, so from now on it writes no file."""
        async with self._steering:
            if self.is_active:
                raise UsageError("it is running; pause it first")
            self.store.delete()
            self._is_deleted, self.record.schedule = True, ""
            await self.listing.close()

    async def _settle(self) -> None:
        """Put the last run's result on record, before the next run replaces it."""
        await self._refresh(now=True)
        snapshot = self.snapshot
        if snapshot and snapshot.plan and (self.state == "finished" or self.is_at_limit):
            await self.listing.settle()
            self.listing.follow(snapshot.stamp, False)
            await self.listing.settle()
        await self._conclude()
