"""Decides which of a spider's records count, the present round's or the last complete one's, and what has changed.

The rows hold the present round, and the `Ledger` holds the earlier ones. The two are compared whenever they are read,
so a round counts from the moment that it is whole, whoever finished it. It is published before its rows are reused.

The first round has none to replace, so it always counts. Its ledger only says what a resume or a rerun changed.
"""

import itertools
import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from functools import cached_property
from operator import itemgetter
from typing import Any

import msgspec
from msgspec.structs import replace
from xxhash import xxh3_64_intdigest, xxh3_128_digest

from antcrawl.app.spiders.tally import Tally
from antcrawl.app.status import read_status
from antcrawl.crawling.outages import is_much
from antcrawl.features.monitoring.heartbeat import WORKER_PREFIX
from antcrawl.index.spool import temporary_database, temporary_file_errors
from antcrawl.model.ending import Ending
from antcrawl.model.rows import Batch
from antcrawl.store.ledger import Download, Entry, Ledger
from antcrawl.store.protocol import Store, load_plan
from antcrawl.store.restart_marks import SEEDING_KEY, is_replaying
from antcrawl.store.sessions import LOST_SESSION_PREFIX, PAGER_PREFIX, SESSION_PREFIX
from antcrawl.store.spider_values import FORM_ANSWER_PREFIX, PAGE_LIMIT_KEY, PUBLISHED_KEY, load_consent
from antcrawl.support.batches import batches
from antcrawl.support.errors import UsageError
from antcrawl.support.text import plural

ROUNDS_REMEMBERED = 100
_KEYED, _UNKEYED = b"k", b"u"  # A record without a key is known by its content.
_EMPTY: tuple[object, ...] = (None, "", [], {})
_KEY_OF, _ITEM_AND_PAGE = itemgetter(0), itemgetter(1, 3)
_DIGEST_TABLES = "CREATE TABLE named (digest TEXT NOT NULL); CREATE TABLE stored (digest TEXT NOT NULL)"
_ROUND_TABLES = """
CREATE TABLE records (key BLOB, item BLOB, label TEXT, page INTEGER);
CREATE TABLE downloads (path TEXT PRIMARY KEY, digest TEXT) WITHOUT ROWID
"""

_Pair = tuple[Entry | None, Entry | None]  # These are one key's entry in the ledger, and in the present round.


class Round:
    """The present round of a store. `close` frees the temporary file in which it sorts the records."""

    def __init__(self, store: Store, *, has_stopped: bool = False) -> None:
        """With `has_stopped`, the caller knows that no run will add requests, though one may still hold the store."""
        self._store, self._ledger, self.tally = store, Ledger.load(store), Tally(store)
        plan, status = load_plan(store), read_status(store)
        self._consent, self._pending = load_consent(store, plan.run if plan else 0), status.pending
        is_under_way = store.get_value(SEEDING_KEY) or is_replaying(store)
        # A worker that was killed seems alive for a while, though a later one may have seen the round to its end.
        last_heard = min(status.workers, key=lambda worker: worker.heartbeat_age, default=None)
        was_finished = store.shared and last_heard is not None and last_heard.ending == Ending.FINISHED
        is_at_rest = not is_under_way and (has_stopped or was_finished or status.state != "running")
        self.is_finished = is_at_rest and not status.pending
        # A round also ends at --max-pages, though it is then incomplete.
        self.has_ended = self.is_finished or (is_at_rest and has_reached(store, store.get_value(PAGE_LIMIT_KEY)))
        self.shared_keys = 0  # This counts the keys that have differing records, once they have been sorted.
        self._sorted: sqlite3.Connection | None = None
        self._earlier = self._ledger if self._ledger and not self._ledger.is_of_present_round else None

    def close(self) -> None:
        if self._sorted:
            self._sorted.close()

    @property
    def has_earlier(self) -> bool:
        return self._earlier is not None

    def judge(self) -> None:
        """Read the rows, in place of `records`. All but the records can then be asked for after `close`."""
        if not (self._earlier or self._sorted):
            self.tally.count()
        _ = self.counts, self.faults, self.change_counts

    def records(self) -> Iterator[dict[str, Any]]:
        """Give the records that count."""
        return map(msgspec.json.decode, self._encoded_records())

    def _encoded_records(self) -> Iterator[bytes]:
        if self._earlier is None:
            return (one.item for one in self.tally.records())
        if self.counts and not self._is_partial:
            return (item for (item,) in self._sort().execute("SELECT item FROM records ORDER BY rowid"))
        return (item for entry in self._entries() if entry.exists for item in entry.items)

    def downloads(self) -> Iterator[Download]:
        """Give the files that go with the records that count. The rows must have been read."""
        if self._earlier and not self.counts:
            return self._earlier.downloads(self._store)
        present = self.tally.downloads()
        if not (self._earlier and self._is_partial):
            return present
        both = itertools.chain(present, self._earlier.downloads(self._store))
        self._sort().executemany("INSERT OR IGNORE INTO downloads VALUES (?, ?)", both)
        return itertools.starmap(Download, self._sort().execute("SELECT * FROM downloads"))

    def changes(self, since: float) -> Iterator[dict[str, Any]]:
        """Give the records that differ from those that counted at a time, each with its `_change`.

        Removals come first, since one may be the old form of a record that is added under another key, or under none.
        """
        if self._ledger and self._ledger.began_at <= since < self._ledger.horizon:
            raise UsageError(f"--changed-since reaches back {ROUNDS_REMEMBERED} rounds at most; export all the records")
        is_before_all = self._ledger and since < self._ledger.began_at
        removed = (entry for entry in self._entries() if not entry.exists)
        for entry in itertools.chain(removed, (entry for entry in self._entries() if entry.exists)):
            before = next((digest for at, digest in reversed(entry.history) if at <= since), 0)
            if (before := 0 if is_before_all else before) != entry.history[-1][1]:
                change = "removed" if not entry.exists else "changed" if before else "added"
                yield from ({**msgspec.json.decode(item), "_change": change} for item in entry.items)

    @property
    def faults(self) -> list[str]:
        """Say what has gone wrong in the round. The rows must have been read."""
        is_cut_short = self.has_ended and not self.is_finished and self._earlier and self._earlier.has_whole_round
        limit = "the round stopped at --max-pages, and an earlier one was whole" if is_cut_short else None
        return [*self._gaps, *filter(None, [limit, self.mass_change])]

    @property
    def shortfalls(self) -> list[str]:
        """Say why the round is not whole."""
        if self.is_finished or not self.tally.is_of_spider:
            return self.faults
        return [f"the spider has not finished ({plural(self._pending, 'request')} pending)", *self.faults]

    @property
    def are_faults_allowed(self) -> bool:
        return bool(self._consent.incomplete) and not self.mass_change

    @property
    def is_allowed(self) -> bool:
        """Tell whether the round is whole, or the user has allowed what it lacks."""
        return not self.shortfalls or (self.has_ended and self.are_faults_allowed)

    @cached_property
    def counts(self) -> bool:
        """Tell whether the round takes the place of the earlier one. An incomplete one cannot hold back the next."""
        if self._earlier is None:
            return True
        self._sort()
        may_lack = bool(self._consent.incomplete) or not self._earlier.has_whole_round
        return self.has_ended and (may_lack or not self._is_partial) and not self.mass_change

    @property
    def change_counts(self) -> dict[str, int]:
        """Count the keys that this round has added, changed and removed."""
        names = ("added", "changed", "removed") if self._earlier and self.counts else ()
        return {name: self._comparison[0][name] for name in names}

    def notes(self) -> Iterator[str]:
        if not self.counts:
            flag = "--allow-mass-change" if self.mass_change else "--allow-incomplete"
            advice = f"; to use it as it is, run the spider with {flag}" if self.has_ended else ""
            yield f"this round is not whole, so the records are those of the last complete one{advice}"
        elif self._earlier and self._is_partial:
            yield "this round is not whole, so it removes no record"
        if self.shared_keys:
            yield f"{plural(self.shared_keys, 'key')} had several records, which change and go together"

    def publish(self) -> None:
        """Write the round into the ledger, if it counts."""
        self._sort()
        if not self.counts:
            return
        earlier = self._ledger or Ledger(began_at=self._time)
        times = sorted({*earlier.times, self._time})
        horizon = times[-ROUNDS_REMEMBERED - 1] if len(times) > ROUNDS_REMEMBERED else earlier.horizon
        is_whole = earlier.has_whole_round or not self._is_partial
        ledger = Ledger([], [], times[-ROUNDS_REMEMBERED:], horizon, earlier.began_at, is_whole, not self._earlier)
        entries = (_forget_before(horizon, entry) for entry in self._entries())
        ledger.publish(self._store, filter(None, entries), self.downloads(), self._ledger)
        self._store.set_value(PUBLISHED_KEY, True)

    @cached_property
    def _gaps(self) -> list[str]:
        return list(self.tally.shortfalls(self.is_finished))

    @property
    def _is_partial(self) -> bool:
        return bool(self._gaps) or not self.is_finished

    @cached_property
    def _time(self) -> float:
        """When the round came to count. It is later than any export that gave the round before it."""
        earlier = self._ledger.times[-1] if self._ledger else 0.0
        consent = self._consent
        return max(self.tally.worked_at, consent.incomplete, consent.mass_change, consent.page_limit, earlier)

    @cached_property
    def mass_change(self) -> str | None:
        if self._earlier is None or self._consent.mass_change or not self.has_ended:
            return None
        _, totals, losses = self._comparison
        for (label, field), lost in losses.most_common():
            if is_much(lost, totals[label]):
                what = "are gone" if field is None else f"have lost their {field!r}"
                return f"{lost:,} of {totals[label]:,} records {what}, which is a mass change"
        return None

    @cached_property
    def _comparison(self) -> tuple[Counter[str], Counter[str | None], Counter[tuple[str | None, str | None]]]:
        """Count the changes, each label's earlier records, and those of them that are gone or have lost a field."""
        changes, totals, losses = Counter[str](), Counter[str | None](), Counter[tuple[str | None, str | None]]()
        keyed, newly_keyed = set[str | None](), Counter[tuple[str | None, str | None]]()
        for old, new in self._pairs():
            old = old if old and old.exists else None
            if old:
                totals[old.label] += len(old.items)
                if old.key.startswith(_KEYED):
                    keyed.add(old.label)
            if (old and old.items) == (new and new.items) or (old and not new and self._is_spared(old)):
                continue
            changes["changed" if old and new else "added" if new else "removed"] += 1
            if old:
                losses.update(_filled(old))
            if new and (old or new.key.startswith(_UNKEYED)):  # A record without a key may be an edit of any other.
                losses.subtract(_filled(new))
            elif new:
                newly_keyed.update(_filled(new))
        # A new key makes up for none that is gone, unless its label's records have only now been given keys.
        losses.subtract({place: count for place, count in newly_keyed.items() if place[0] not in keyed})
        return changes, totals, losses

    def _is_spared(self, old: Entry) -> bool:
        """An incomplete round removes nothing. A record without a key gives way only to others from its own page."""
        if not self._is_partial or old.key.startswith(_KEYED):
            return self._is_partial
        self._sort().execute("CREATE INDEX IF NOT EXISTS pages ON records (page)")
        return not self._sort().execute("SELECT 1 FROM records WHERE page = ?", (old.page,)).fetchone()

    def _entries(self) -> Iterator[Entry]:
        """Give the ledger's entries as this round leaves them."""
        self._sort()
        if self._ledger and not self.counts:
            yield from self._ledger.entries(self._store)
            return
        for old, new in self._pairs():
            history = old.history if old else []
            if new and old and old.exists and old.items == new.items:
                yield old if old.page == new.page else replace(old, page=new.page)
            elif new:
                yield replace(new, history=[*history, (self._time, xxh3_64_intdigest(b"".join(new.items)) | 1)])
            elif old:
                stays = not old.exists or self._is_spared(old)
                yield old if stays else replace(old, history=[*history, (self._time, 0)])

    def _pairs(self) -> Iterator[_Pair]:
        earlier = self._ledger.entries(self._store) if self._ledger else iter(())
        old, self.shared_keys = next(earlier, None), 0
        rows = self._sort().execute("SELECT key, item, label, page FROM records INDEXED BY keys ORDER BY key")
        for key, group in itertools.groupby(rows, _KEY_OF):
            while old and old.key < key:
                yield old, None
                old = next(earlier, None)
            alike = sorted(group, key=_ITEM_AND_PAGE)
            self.shared_keys += alike[0][1] != alike[-1][1]
            new = Entry(key, [row[1] for row in alike], *alike[0][2:])
            if old and old.key == key:
                yield old, new
                old = next(earlier, None)
            else:
                yield None, new
        yield from ((one, None) for one in itertools.chain([old] if old else [], earlier))

    def _sort(self) -> sqlite3.Connection:
        if self._sorted is None:
            self._sorted = db = temporary_database(_ROUND_TABLES)
            rows = (
                (_KEYED + key if key else _UNKEYED + xxh3_128_digest(item), item, label, _hash(page))
                for item, key, label, page in self.tally.records()
            )
            with temporary_file_errors():
                db.executemany("INSERT INTO records VALUES (?, ?, ?, ?)", rows)
                db.execute("CREATE INDEX keys ON records (key)")
        return self._sorted


def has_reached(store: Store, max_pages: int | None) -> bool:
    """Tell whether the present round has fetched all the pages that a limit allows."""
    return max_pages is not None and store.counts().fetched_in_scope >= max_pages


def _filled(entry: Entry) -> Iterator[tuple[str | None, str | None]]:
    """Give the label with None for each of an entry's records, and with the name of each field that has a value."""
    for record in map(msgspec.json.decode, entry.items):
        yield entry.label, None
        yield from ((entry.label, field) for field, value in record.items() if value not in _EMPTY)


def _hash(page: str) -> int:
    return xxh3_64_intdigest(page.encode()) >> 1


def _forget_before(horizon: float, entry: Entry) -> Entry | None:
    """Keep only the last of an entry's changes up to the horizon, and no entry that was gone by then."""
    while len(entry.history) > 1 and entry.history[1][0] <= horizon:
        del entry.history[0]
    return entry if entry.exists or entry.history[-1][0] > horizon else None


def close_round(store: Store, *, opens_next: bool) -> None:
    """Save what counts of the present round before a restart, and for a new round drop what only the old one needed.

    Each step can be repeated.
    """
    if not store.get_value(PUBLISHED_KEY):
        with closing(Round(store, has_stopped=True)) as present:
            present.publish()
    if opens_next:
        ledger = Ledger.load(store) or Ledger()
        replace(ledger, is_of_present_round=False).save(store)
        prefixes = (SESSION_PREFIX, LOST_SESSION_PREFIX, PAGER_PREFIX, FORM_ANSWER_PREFIX, WORKER_PREFIX)
        store.set_value(PUBLISHED_KEY, True)  # The round must not be judged again without these values.
        store.commit(Batch(values={key: None for prefix in prefixes for key in store.get_values(prefix)}))
        _drop_unused(store, ledger)


def _drop_unused(store: Store, ledger: Ledger) -> None:
    """Delete the rows that the round did not reach, and the bodies that neither a row nor the ledger names."""
    store.drop_unreached()
    of_rows = (row.result.digest for row in store.scan() if row.result and row.result.digest)
    with temporary_file_errors(), closing(temporary_database(_DIGEST_TABLES)) as db:
        db.executemany("INSERT INTO named VALUES (?)", zip(itertools.chain(ledger.bodies(store), of_rows)))
        db.executemany("INSERT INTO stored VALUES (?)", zip(store.body_digests()))
        for unused in batches(db.execute("SELECT digest FROM stored WHERE digest NOT IN named")):
            store.drop_bodies([digest for (digest,) in unused])
