"""Begins a site's runs, records how they end, and undoes those that fail."""

import asyncio
import shutil
import subprocess
import time
from collections import Counter
from collections.abc import Callable, Collection, Mapping
from contextlib import closing
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from antcrawl.app.sites.fault_history import FaultHistory
from antcrawl.app.sites.form import flags_of, options_of
from antcrawl.app.sites.history import Attempt, PastRun, SiteRecord
from antcrawl.app.sites.launching import START, STORE, complaint_in, launch
from antcrawl.app.sites.logins import SiteLogin
from antcrawl.app.sites.snapshot import Snapshot
from antcrawl.config import traits
from antcrawl.config.profile import Profile
from antcrawl.config.settings import Settings, options_with
from antcrawl.crawling.start_secrets import hide_in_starts
from antcrawl.model.ending import Ending
from antcrawl.model.plan import Plan
from antcrawl.model.rows import Batch
from antcrawl.model.urls import may_share_secrets
from antcrawl.store.connect import connect_store, is_database_url
from antcrawl.store.given_up import Trouble
from antcrawl.store.protocol import plan_value
from antcrawl.store.sqlite.copying import copy_store, replace_store
from antcrawl.support.errors import AntcrawlError
from antcrawl.support.text import plural

Clock = Callable[[], float]

_START_SECONDS = 30.0  # how long a run that an earlier interface launched may take to show in its store
# A change to any other field makes the pages of a crawl, or of an unfinished check, out of date.
PACE_FIELDS = frozenset(options_with(traits.IN_FORM)).difference(
    options_with(traits.FIXED | traits.CHANGES_SCOPE | traits.CHANGES_READING | traits.CHANGES_REACH | traits.LOGIN)
)
LOGIN_FIELDS = frozenset({"login", "login_url"})
_NEVER_IN_PLACE = frozenset({"url", "mode", "render"})


class LastGood:
    """A copy of the last good result, held while a run overwrites the store. It blocks, and copies no MongoDB store."""

    def __init__(self, location: str, notes: Path, name: str) -> None:
        self._location, self._copy = location, notes / f"{name}.kept"
        self._listing, self._listing_copy = notes / f"{name}.index", notes / f"{name}.kept-index"

    @property
    def exists(self) -> bool:
        return self._copy.exists()

    def keep(self) -> None:
        self.drop()
        if is_database_url(self._location):
            return
        if self._listing.exists():
            shutil.copyfile(self._listing, self._listing_copy)
        copy_store(Path(self._location), self._copy)

    def restore(self) -> None:
        replace_store(Path(self._location), self._copy)
        if self._listing_copy.exists():
            self._listing_copy.replace(self._listing)
        else:
            self._listing.unlink(missing_ok=True)

    def drop(self) -> None:
        for path in (self._copy, self._listing_copy):
            path.unlink(missing_ok=True)


class Runner:
    def __init__(self, name: str, location: str, folder: Path, notes: Path, clock: Clock) -> None:
        self._location, self._folder, self._clock = location, folder, clock
        self._file, self._log = notes / f"{name}.site", notes / f"{name}.log"
        self.faults = FaultHistory(self._file)
        self.record = SiteRecord.load(self._file)
        self.last_good = LastGood(location, notes, name)
        self._process: subprocess.Popen[bytes] | None = None

    def save(self) -> None:
        self.record.save(self._file)

    def has_begun(self, snapshot: Snapshot | None) -> bool:
        """Whether the latest launch shows in the store."""
        attempt = self.record.attempt
        return not attempt or bool(snapshot and any(beat["at"] > attempt.at for beat in snapshot.beats))

    def is_busy(self, snapshot: Snapshot | None) -> bool:
        if self._process:
            return self._process.poll() is None
        attempt = self.record.attempt
        is_recent = attempt is not None and time.time() - attempt.at < _START_SECONDS
        return is_recent and not self.has_begun(snapshot) and not complaint_in(self._log)

    async def begin(
        self, snapshot: Snapshot | None, login: SiteLogin, again: bool, unlimited: bool, accept: bool
    ) -> None:
        """Resume, or begin anew if the last run is finished or `again` is set. `unlimited` lifts "Most pages".

        With `accept`, this one run believes a mass change.
        """
        record, plan = self.record, snapshot and snapshot.plan
        is_finished = snapshot is not None and snapshot.status.state == "finished"
        empty = bool(plan and needs_empty_store(plan, record.edited, is_finished, again))
        if not record.attempt:  # Otherwise the copy from before the paused run still stands.
            failures = [run.at for run in record.history if run.outcome == "failed"]
            overwrites_result = snapshot and plan and snapshot.active_at not in failures and (is_finished or empty)
            await asyncio.to_thread(self.last_good.keep if overwrites_result else self.last_good.drop)
        edited, record.edited, unfinished = record.edited, [], record.attempt
        resumes = unfinished.at if unfinished and not (empty or is_finished) else None
        record.attempt = Attempt(time.time(), sorted({*edited, *(unfinished.edited if unfinished else ())}), resumes)
        record.tried_at = self._clock()
        self.save()
        mode = record.fields.get("mode") or (plan.mode if plan else "check")
        command = "refresh" if mode == "crawl" and is_finished and not empty else mode
        words = [command] if plan else [command, START]
        words += [STORE] if command == "refresh" else ["--store", STORE]
        words += flags_of(record.fields | ({"max_pages": ""} if unlimited else {}), command)
        words += ["--allow-mass-change"] if accept else []
        try:
            if plan and (edited or empty):
                await asyncio.to_thread(_apply_edits, self._location, plan, record.fields, edited, empty)
            self._process = launch([*words, "--output=-"], self._location, self._folder, self._log, login)
        except (AntcrawlError, OSError) as error:
            self._log.write_text(str(error))

    def judge(self, snapshot: Snapshot | None, meta: Mapping[str, Any] | None) -> PastRun | None:
        """Give the outcome of a run that has stopped, or None while it has none. `meta` is a current listing's."""
        attempt, results = self.record.attempt, self.record.results
        if attempt and not self.has_begun(snapshot):
            return PastRun(attempt.at, "failed", complaint_in(self._log) or "the run ended before it had begun")
        if snapshot is None or snapshot.plan is None:
            return None
        # A later run from the command line makes an older error in the log irrelevant.
        crashed = snapshot.ending in (None, Ending.FAILED)
        if complaint := complaint_in(self._log, snapshot.active_at - 2, only_own=not crashed):
            return PastRun(snapshot.active_at, "failed", complaint)
        comparable = attempt and not attempt.edited and results and self.last_good.exists
        has_whole_result = any(run.outcome == "finished" and run.at < snapshot.active_at for run in results)
        return _outcome_of(snapshot, meta, results[-1] if comparable else None, has_whole_result) if meta else None

    def conclude(self, run: PastRun) -> None:
        record = self.record
        if not record.history:  # The first release kept no history, but only its last runs' findings.
            for earlier in [one for one in self.faults.runs().values() if one.at < run.at and not one.is_listed][-1:]:
                counts = Counter(link.verdict.value for link in self.faults.baseline(earlier).links)
                record.add_run(PastRun(earlier.at, "finished", None, None, counts["broken"], counts["unverified"]))
        if record.add_run(run) or record.attempt:
            if record.attempt:
                self.last_good.drop()
            self._close_attempt()

    def note_refusal(self, why: str) -> None:
        """Record a run that could not begin."""
        self.record.add_run(PastRun(time.time(), "failed", why))
        self.save()

    def keep_unfinished(self, run: PastRun, snapshot: Snapshot | None) -> bool:
        """Leave a run paused if its resume never began, since that has harmed nothing. Return whether it was so."""
        attempt = self.record.attempt
        if not (attempt and attempt.resumes) or self.has_begun(snapshot):
            return False
        self.record.add_run(run)
        self._close_attempt(Attempt(attempt.resumes, attempt.edited))
        return True

    async def undo(self) -> None:
        """Put the last good result back. The edits that the run applied are due again."""
        await asyncio.to_thread(self.last_good.restore)
        if self.record.attempt:
            self.record.edited = sorted({*self.record.edited, *self.record.attempt.edited})
        self._close_attempt()

    def _close_attempt(self, unfinished: Attempt | None = None) -> None:
        self.record.attempt = unfinished
        self.save()
        self._log.unlink(missing_ok=True)


def needs_empty_store(plan: Plan, edited: Collection[str], is_finished: bool, again: bool) -> bool:
    if is_finished and Profile.of(plan).starts_over:
        return not _NEVER_IN_PLACE.isdisjoint(edited)
    return (again and not is_finished) or not set(edited) <= PACE_FIELDS | LOGIN_FIELDS


def _apply_edits(location: str, plan: Plan, fields: Mapping[str, str], edited: Collection[str], empty: bool) -> None:
    """Write the form's changes into the store. The plan keeps the starts and settings that the form lacks."""
    if "audit" in edited and plan.mode == "check":  # An audit has the check read the sitemap, which the plan remembers.
        edited = {*edited, "sitemap"}
    kept = {name: value for name, value in plan.settings.items() if name not in edited}
    if "url" in edited and not all(may_share_secrets(start, fields["url"]) for start in plan.starts[:1]):
        kept.pop("auth_host", None)  # Those hosts shared the old site's login.
    changed = {name: value for name, value in options_of(fields).items() if name in edited}
    plan = replace(plan, settings=Settings.of(kept, changed).to_save())
    if "mode" in edited:
        plan.mode = "crawl" if fields["mode"] == "crawl" else "check"
    if "url" in edited:
        starts, secrets = hide_in_starts([fields["url"]], Settings.of(plan.settings))
        plan = replace(plan, starts=starts, secrets=secrets, mounts=[], sites=[], unread={}, networks=0)
    if not set(edited) <= PACE_FIELDS:  # The next check may rightly find far fewer pages.
        plan.known_since = plan.run + 1
    if "login" in edited:
        plan.has_credentials = False
    if empty:
        plan.run += 1
        replace_store(Path(location), None)
    with closing(connect_store(location, writing=True, create=empty)) as store:
        store.commit(Batch(values=plan_value(plan)))


def is_partial(meta: Mapping[str, Any]) -> bool:
    """Whether something went unchecked."""
    return bool(meta["gaps"]) or not meta["complete"]


def with_counts(run: PastRun, meta: Mapping[str, Any]) -> PastRun:
    """Give the run with the counts of a listing."""
    kinds = meta["kinds"]
    run = replace(run, pages=meta["pages"], broken=kinds["broken"], unverified=kinds["unverified"])
    run.partial, run.findings = is_partial(meta), sum(rule["count"] for rule in meta["rules"])
    run.new, run.fixed = (meta["new"], kinds["fixed"]) if meta["compared_with"] else (None, None)
    return run


def _outcome_of(
    snapshot: Snapshot, meta: Mapping[str, Any], previous: PastRun | None, has_whole_result: bool
) -> PastRun | None:
    """Judge a run, or return None if it is only paused. `previous` is a result with the same settings.

    With `has_whole_result`, an earlier run has finished, and one that gives the site up must not take its place.
    """
    at = snapshot.active_at
    if meta["error"]:
        return PastRun(at, "failed", meta["error"])
    if not snapshot.has_ended:
        return None
    if has_whole_result and (why := snapshot.why_given_up):
        may_be_a_change = any(one.trouble is not Trouble.FAILURE for one in snapshot.given_up.values())
        return PastRun(at, "failed", why, may_be_a_change=may_be_a_change)
    run = with_counts(PastRun(at, "finished", moved_to=meta["moved_to"]), meta)
    if snapshot.is_at_limit:
        run.outcome = "limit"
    elif not meta["complete"]:
        run.outcome = "incomplete"
        # A few pages that timed out leave a result worth having. An outage does not.
        if previous and previous.pages and meta["pages"] < previous.pages / 2:
            why = "".join(f": {fact}" for _, fact in meta["gaps"][:1])
            return PastRun(at, "failed", f"only {meta['pages']:,} of {plural(previous.pages, 'page')} were read{why}")
    return run
