"""A run's state, as another process sees it in the store."""

import os
from pathlib import Path
from typing import Any, Literal

import msgspec

from antcrawl.features.monitoring.heartbeat import SILENCE_SECONDS, WORKER_PREFIX, store_time_of
from antcrawl.features.traps import trap_counts
from antcrawl.model import need
from antcrawl.model.label_counts import LabelCounts
from antcrawl.store.added_starts import added_urls, urls_in, waiting_starts
from antcrawl.store.protocol import PAUSE_KEY, Store, load_plan
from antcrawl.store.restart_marks import SEEDING_KEY, is_replaying, lacks_starts, stopped_restart_error
from antcrawl.store.sqlite.writer_lock import is_held

_LISTED_STARTS = 20


class Worker(msgspec.Struct, frozen=True):
    name: str
    fetched: int  # since this worker started
    alive: bool
    rate: float = 0.0  # URLs a second, lately
    ending: str | None = None  # None while it runs, and after it was killed
    shards: list[Any] = []
    backlog: int | None = None
    coordinator: bool = False
    last_heartbeat: float = 0.0  # seconds since the epoch, by the worker's clock
    heartbeat_age: float = 0.0  # seconds, by the store's clock


class Status(msgspec.Struct, frozen=True):
    state: Literal["running", "paused", "finished"]
    fetched: int
    pending: int
    workers: list[Worker]
    skipped: int
    rate: float
    mode: str | None  # "crawl" or "check"; None before the first run has begun
    starts: list[str]  # the first few
    traps: dict[str, int]  # how many URLs each one cut off
    labels: list[LabelCounts] = []  # `antcrawl.status` fills this in for a spider, which takes a reading of every row.


def read_status(store: Store) -> Status:
    running = is_running(store)  # asked first, so that the counts of a crawl that has stopped are its last
    waiting = urls_in(waiting_starts(store).values())  # before the counts, since a run may be making rows of them
    is_seeding, plan = store.get_value(SEEDING_KEY), load_plan(store)
    if is_seeding and plan:
        waiting = list({*waiting, *plan.starts})
    workers, counts = read_workers(store), store.counts()
    unqueued = len(waiting) - sum(needs & need.FETCH for needs, _ in store.lookup(waiting).values())
    starts = plan.starts if plan else []
    if len(starts) < _LISTED_STARTS:
        starts = list(dict.fromkeys(starts + added_urls(store)))
    unfinished = counts.pending or waiting or plan is None or is_seeding or is_replaying(store)
    return Status(
        "running" if running else "paused" if unfinished else "finished",
        counts.fetched,
        counts.pending + unqueued,
        workers,
        counts.refused,
        round(sum(worker.rate for worker in workers), 1),
        plan.mode if plan else None,
        starts[:_LISTED_STARTS],
        trap_counts(store),
    )


def read_workers(store: Store) -> list[Worker]:
    workers, now = [], store.now()  # the time first, so that a slow read makes no worker look dead
    for beat in filter(None, store.get_values(WORKER_PREFIX).values()):
        age = beat["heartbeat_age"] = round(max(0.0, now - store_time_of(beat)), 1)
        heard = age < SILENCE_SECONDS if store.shared else is_running(store)
        alive = heard and beat["ending"] is None
        beat["last_heartbeat"], beat["coordinator"] = beat["at"], alive and beat.get("coordinator", False)
        workers.append(msgspec.convert(beat | {"alive": alive, "rate": round(beat["rate"], 1) * alive}, Worker))
    return sorted(workers, key=lambda worker: worker.name)


def ask_to_pause(store: Store) -> None:
    if is_running(store):
        store.set_value(PAUSE_KEY, os.urandom(8).hex())


def is_running(store: Store) -> bool:
    return any(worker.alive for worker in read_workers(store)) if store.shared else is_held(Path(store.label))


def refuse_stopped_restart(store: Store) -> None:
    """Raise `StoreError` if stored pages are out of view only because a restart has not got to them."""
    if (plan := load_plan(store)) and _hides_rows(store):
        raise stopped_restart_error(store, plan)


def _hides_rows(store: Store) -> bool:
    if not (lacks_starts(store) or is_replaying(store)):
        return False
    # With nothing pending, what is left is the work of an idle run, such as entering a sitemap.
    has_more_to_find = lacks_starts(store) or bool(waiting_starts(store)) or not store.backlog(1)
    has_hidden_rows = False
    for row in store.scan():
        has_hidden_rows |= not row.needs and row.result is not None
        has_more_to_find |= row.pending and bool(row.done & need.FETCH)  # Its stored links have yet to be entered.
        if has_hidden_rows and has_more_to_find:
            return True
    return False
