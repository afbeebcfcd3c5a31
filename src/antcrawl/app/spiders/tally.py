"""Reads a spider's records, and accounts for each of its requests.

It reads the store, so the answer covers every run and worker of the present round.
"""

import json
from collections import Counter
from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple

from xxhash import xxh3_64_intdigest

from antcrawl.config.profile import Profile
from antcrawl.config.settings import Settings
from antcrawl.crawling.answers import GONE_STATUSES
from antcrawl.crawling.logins import is_sent_to_login, looks_like_logout
from antcrawl.crawling.outages import is_much
from antcrawl.crawling.scope import Scope
from antcrawl.index.destinations import Destination, Destinations
from antcrawl.model import need
from antcrawl.model.label_counts import LabelCounts
from antcrawl.model.result import Cause, Reason, Result
from antcrawl.model.rows import Record
from antcrawl.model.stored_request import (
    CONTEXTS_IN_A_CIRCLE,
    FILE_LABEL,
    Ask,
    StoredRequest,
    asks_of,
    decode_request,
    unpack_scraped,
)
from antcrawl.model.urls import WEB_SCHEMES
from antcrawl.store.ledger import Download
from antcrawl.store.protocol import Store, load_plan
from antcrawl.store.sessions import describe_lost_session, lost_sessions
from antcrawl.support.text import plural

_TRACEBACKS_SHOWN = 3
_REDIRECTS_AT_ONCE = 1_000
_GONE, _SCOPE, _CIRCLE = "gone", "scope", "circle"
_CHOSEN = (_GONE, "depth", Reason.EXCLUDED.value)  # The user chose these reasons, or there is nothing to scrape.


class Emitted(NamedTuple):
    item: bytes
    key: bytes
    label: str | None
    page: str


class Gap(Enum):
    """Why a request gave its handler nothing, or too little, though no reply said so."""

    LOOP = "led to redirects without end"
    LOGIN = "led to a login page; pass --login-url"
    CUT = "got only part of the body, because of --max-body-size or the server"
    ACTION = "looked like an action, such as deleting, and went unsent; --follow-actions sends them"
    LEFT = "led to a URL that the scope or an exclusion leaves out"


class Tally:
    """Counts how a spider's requests ended. The counts are whole once `records` has been read to the end."""

    def __init__(self, store: Store) -> None:
        self.handler_failures = self.request_failures = self.partly_rendered = self.items = 0
        self.tracebacks: dict[str, str] = {}  # This has the first few, by URL.
        self.worked_at = 0.0  # This is when a page was last fetched or handled.
        self._store, self._plan = store, load_plan(store)
        self.is_of_spider = bool(self._plan and Profile.of(self._plan).keeps_records)
        self._labels: dict[str | None, LabelCounts] = {}
        self._gaps: Counter[Gap] = Counter()
        self._examples: dict[Gap, str] = {}
        self._later_hops: set[str] = set()  # These are in redirect chains that are counted already.
        self._starts: Counter[str | None] = Counter()  # These are the asks that name no handler as their maker.
        self._old_asks: dict[int, int] = {}  # Format 2 kept a request's first ask only. See `_hashes`.
        self._old_losses = 0

    def records(self) -> Iterator[Emitted]:
        """Give the records, in the order in which their pages were found."""
        if (plan := self._plan) is None:
            return
        store = self._store
        destinations = Destinations(store, plan, Scope(Settings.of(plan.settings).scope, plan, store.roots()))
        redirects: list[Record] = []
        for row in store.scan(["scraped", "request", "asks"]):
            if row.needs & need.FETCH:
                yield from self._count(row, redirects)
            elif row.refusal and row.refusal.reason is Reason.ACTION and not looks_like_logout(row.url):
                self._note(Gap.ACTION, row)
            if len(redirects) == _REDIRECTS_AT_ONCE:
                self._count_redirects(redirects, destinations)
        self._count_redirects(redirects, destinations)
        # No ask of format 2 names its maker. Its starts are the requests that ended and that no handler made.
        for label, count in () if self._old_asks else self._starts.items():
            self._of(label).requests += count

    def count(self) -> None:
        for _ in self.records():
            pass

    def downloads(self) -> Iterator[Download]:
        """Give each whole file that a handler has kept. The rows must have been read."""
        for row in self._store.scan(["request", "asks"]) if FILE_LABEL in self._labels else ():
            if (result := row.current) and result.succeeded and result.digest and not result.truncated:
                contexts = (json.loads(ask.context) for ask in _asks(row) if ask.label == FILE_LABEL)
                yield from (Download(context.get("path", ""), result.digest) for context in contexts)

    @property
    def labels(self) -> list[LabelCounts]:
        """A row holds each of its asks once, so a request that is in no other state has joined an equal one."""
        for one in self._labels.values():
            ended = one.handled + sum(one.ruled_out.values()) + one.failed + one.pending
            one.requests = max(one.requests, ended)
            one.repeated = one.requests - ended
        return [one for one in self._labels.values() if one.requests and self.is_of_spider]

    def notes(self) -> Iterator[str]:
        for gap, count in self._gaps.items():
            yield f"{plural(count, 'request')}, such as {self._examples[gap]}, {gap.value}"

    def shortfalls(self, is_finished: bool) -> Iterator[str]:
        """Say why a spider's records may be too few."""
        if not (self._plan and self.is_of_spider):
            return
        yield from map(describe_lost_session, lost_sessions(self._store))
        if self.handler_failures:
            yield f"a handler failed on {plural(self.handler_failures, 'page')}"
        if self.request_failures:
            yield f"{plural(self.request_failures, 'request')} got no usable reply"
        if self._old_losses:
            yield (
                f"release 0.1 dropped {plural(self._old_losses, 'request')} for a page that it already had with another"
                " label, context or headers; --rerun handles them"
            )
        if self.partly_rendered:
            yield f"the browser could not finish {plural(self.partly_rendered, 'page')}"
        for counts in self.labels if is_finished else ():
            yield from _describe_ruled_out(counts)
        if is_finished and self.items < (least := Settings.of(self._plan.settings).min_items):
            yield f"the spider gave {plural(self.items, 'record')}, and --min-items is {least:,}"

    def _of(self, label: str | None) -> LabelCounts:
        return self._labels.get(label) or self._labels.setdefault(label, LabelCounts(label))

    def _count(self, row: Record, redirects: list[Record]) -> Iterator[Emitted]:
        asks, result = _asks(row), row.current
        self._of(asks[0].label)  # The labels are listed in the order in which they are reached.
        if result:
            self.worked_at = max(self.worked_at, result.fetched_at)
        if row.refusal:
            is_outage = row.refusal.cause is Cause.ROBOTS_OUTAGE
            self.request_failures += is_outage
            self._end(asks, None if is_outage else row.refusal.reason.value)
        elif result and result.location:
            redirects.append(row)
        elif result and not result.succeeded and not row.pending:
            self.request_failures += result.status not in GONE_STATUSES
            self._end(asks, _GONE if result.status in GONE_STATUSES else None)
        else:
            handled: set[tuple[str | None, str]] = set()
            if result and result.succeeded:
                yield from self._count_handlings(row, result, asks, handled)
            for ask in asks if row.pending else ():
                if ask.identity not in handled:
                    self._start(ask).pending += 1

    def _count_handlings(
        self, row: Record, result: Result, asks: list[Ask], handled: set[tuple[str | None, str]]
    ) -> Iterator[Emitted]:
        scraped = unpack_scraped(row.scraped)
        self.worked_at = max(self.worked_at, scraped.handled_at)
        if result.truncated:
            self._note(Gap.CUT, row)
        self.request_failures += result.truncated
        self.partly_rendered += bool(result.warnings) and "not-rendered" in dict(result.warnings)
        if scraped.traceback:
            self.handler_failures += 1
            if len(self.tracebacks) < _TRACEBACKS_SHOWN:
                self.tracebacks[_address_of(row)] = scraped.traceback
        for request in scraped.follows:
            self._of(request.label).requests += 1
            if not request.line:
                self._note_old_ask(request)
        for label, why in scraped.ruled_out:
            _rule_out(self._of(label), why)
        present = {ask.identity: ask for ask in asks}  # A handling that a 304 has kept holds an earlier round's ask.
        for handling, made in scraped.split(asks[0]) if scraped.handlings or not row.needs & need.SITEMAP else ():
            handled.add(handling.ask.identity)
            counts = self._start(present.get(handling.ask.identity, handling.ask))
            has_failed = bool(handling.traceback or result.truncated)
            counts.failed += has_failed
            counts.handled += not has_failed
            counts.records += len(made.items)
            self.items += len(made.items)
            for label in handling.circling:
                self._of(label).requests += 1
                _rule_out(self._of(label), _CIRCLE)
            for item, key in zip(made.items, made.keys, strict=True):
                yield Emitted(item, key, counts.label, row.url)

    def _note_old_ask(self, request: StoredRequest) -> None:
        if self._plan and not self._old_asks:
            self._old_asks.update(_hashes(StoredRequest(url)) for url in self._plan.starts)
        key, ask = _hashes(request)
        self._old_losses += self._old_asks.setdefault(key, ask) != ask

    def _start(self, ask: Ask) -> LabelCounts:
        """Give the counts of an ask's label. A start is counted here, since no handler made it."""
        self._starts[ask.label] += not ask.line
        return self._of(ask.label)

    def _end(self, asks: list[Ask], why_ruled_out: str | None) -> None:
        """Count asks as ruled out or, without a reason, as failed."""
        for counts in map(self._start, asks):
            if why_ruled_out:
                _rule_out(counts, why_ruled_out)
            else:
                counts.failed += 1

    def _count_redirects(self, rows: list[Record], destinations: Destinations) -> None:
        """Count the redirects that lead nowhere, and empty the list. Any other is counted where it ends."""
        for row, end in zip(rows, destinations.of(rows), strict=True):
            if row.url not in self._later_hops and (gap := _gap_after(row, end)):
                self._note(gap, row)
                self._later_hops.update(hop.url for hop in (*end.passed, end.last))
                self.request_failures += gap is not Gap.LEFT
                if gap is not Gap.LOGIN:  # A login page goes to the handler.
                    self._end(_asks(row), _SCOPE if gap is Gap.LEFT else None)
        rows.clear()

    def _note(self, gap: Gap, row: Record) -> None:
        self._gaps[gap] += 1
        self._examples.setdefault(gap, _address_of(row))


def _asks(row: Record) -> list[Ask]:
    return asks_of(decode_request(row.request) if row.request else None, row.asks)


def _hashes(request: StoredRequest) -> tuple[int, int]:
    """Hash what format 2 knew a request by, and what it overlooked."""
    headers = sorted((name, value) for name, value in request.headers.items() if name != "Referer")
    overlooked = repr((request.label, request.context, headers))
    return xxh3_64_intdigest(request.key.encode()), xxh3_64_intdigest(overlooked.encode())


def _rule_out(counts: LabelCounts, why: str) -> None:
    counts.ruled_out[why] = counts.ruled_out.get(why, 0) + 1


def _describe_ruled_out(counts: LabelCounts) -> Iterator[str]:
    """A spider that follows every link meets many that are not for it, so those count only where a label loses much."""
    if circling := counts.ruled_out.get(_CIRCLE):
        yield (
            f"{plural(circling, 'request')} for {counts.name} went round in a circle, past {CONTEXTS_IN_A_CIRCLE}"
            " contexts for a page; leave out of the context what changes at every step"
        )
    unasked = {why: count for why, count in counts.ruled_out.items() if why not in (*_CHOSEN, _CIRCLE)}
    lost, forbidden = sum(unasked.values()), unasked.get(Reason.ROBOTS.value, 0)
    telling = forbidden if counts.label is None else lost
    if (lost and not counts.handled) or is_much(telling, telling + counts.handled):
        yield f"{plural(lost, 'request')} for {counts.name} ended as ruled out ({', '.join(sorted(unasked))})"


def _address_of(row: Record) -> str:
    return row.url.partition("#")[0]


def _gap_after(row: Record, end: Destination) -> Gap | None:
    """Find the gap, if any, that a row's redirects lead to."""
    if end.judgement.reason is Reason.REDIRECT_LOOP:
        return Gap.LOOP
    results = [result for hop in (*end.passed, end.last) if (result := hop.current)]
    statuses, landed = [result.status for result in results if result.location], end.url.partition("#")[0]
    if landed.startswith(WEB_SCHEMES) and is_sent_to_login(
        _address_of(row), landed, statuses, results[-1].asks_password
    ):
        return Gap.LOGIN
    return Gap.LEFT if end.judgement.reason is Reason.EXTERNAL else None
