"""Where a link ends up after its redirects, and the verdict on it."""

from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

import msgspec

from antcrawl.config.rules import UrlRules
from antcrawl.crawling.real_pages import Review
from antcrawl.crawling.scope import Scope
from antcrawl.model.domains import domain_of
from antcrawl.model.faults import LinkFault, link_key
from antcrawl.model.plan import Plan
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.model.result import (
    SKIP_REASONS,
    Aside,
    Cause,
    Reason,
    Refusal,
    Result,
    Verdict,
    describe_endless_redirects,
    describe_status,
)
from antcrawl.model.rows import Record
from antcrawl.model.stored_request import decode_request, has_plain_key
from antcrawl.model.urls import LOCAL_HOST, hostname_of
from antcrawl.store.protocol import Part, ReadableStore

# Some systems say "no such host" for every name while offline. One or two such names are more likely just dead.
_DENIED_DOMAINS, _UNANSWERED_DOMAINS = 3, 2
_WALLS = frozenset({400, 401, 403, 406, 407, 408, 451})


class Judgement(NamedTuple):
    verdict: Verdict
    reason: Reason | None = None
    message: str = ""
    cause: Cause | None = None  # set only where a report has to tell it apart


GOOD = Judgement(Verdict.OK)
_NOT_REACHED = Judgement(Verdict.SKIPPED, Reason.LIMIT, "the run ended before it was requested")
_LOOP = Judgement(Verdict.BROKEN, Reason.REDIRECT_LOOP, describe_endless_redirects(True, MAX_REDIRECTS))
_ENDLESS = Judgement(Verdict.BROKEN, Reason.REDIRECT_LOOP, describe_endless_redirects(False, MAX_REDIRECTS))
_NOT_CRAWLED = Judgement(Verdict.SKIPPED, Reason.EXTERNAL, "redirects out of the crawl's scope")
_NO_NETWORK = "not checked: this machine seems to have no network"


def judge(result: Result, own_host: bool) -> Judgement:
    """Judge the last reply of a chain of redirects."""
    status = result.status
    if result.reason is not None:
        doubtful = result.uncertain or result.reason in (Reason.RATE_LIMITED, Reason.BLOCKED, Reason.TOO_LARGE)
        doubtful |= not own_host and result.reason in (Reason.TIMEOUT, Reason.PROTOCOL)
        return Judgement(Verdict.UNVERIFIED if doubtful else Verdict.BROKEN, result.reason, result.message)
    if status is None or result.succeeded:
        return GOOD
    said = describe_status(status)
    if status == 429:
        return Judgement(Verdict.UNVERIFIED, Reason.RATE_LIMITED, f"{said}: the server asks for fewer requests")
    if status == 999:
        return Judgement(Verdict.UNVERIFIED, Reason.BLOCKED, f"{said}: the server turns robots away")
    if status < 400:
        verdict = Verdict.UNVERIFIED if status in (300, 304) else Verdict.BROKEN
        return Judgement(verdict, Reason.HTTP_STATUS, f"{said}, but no Location to go to")
    if not own_host and (status in _WALLS or status >= 500):
        return Judgement(Verdict.UNVERIFIED, Reason.HTTP_STATUS, f"{said}: it may work in a browser, or later")
    return Judgement(Verdict.BROKEN, Reason.HTTP_STATUS, said)


def judge_refusal(refusal: Refusal) -> Judgement:
    if refusal.reason is Reason.GENERATED:
        return Judgement(Verdict.UNVERIFIED, refusal.reason, refusal.message)
    verdict = Verdict.SKIPPED if refusal.reason in SKIP_REASONS else Verdict.BROKEN
    return Judgement(verdict, refusal.reason, refusal.message)


class Destination(msgspec.Struct):
    last: Record
    judgement: Judgement = _NOT_REACHED
    passed: list[Record] = []  # the redirects before `last`
    url: str = ""  # This is the URL of `last`, or where that leads if the target has no row.
    own_fragment: bool = False  # a redirect named a fragment, which replaces the link's
    no_fragments: bool = False  # a config rule turns fragment checks off
    fault: LinkFault | None = None  # Such a link was never requested, and `last` is no row of the store.

    @property
    def key(self) -> str:
        return link_key(self.first.url, self.fault)

    @property
    def first(self) -> Record:
        """The row of the link itself."""
        return self.passed[0] if self.passed else self.last

    @property
    def chain(self) -> list[Record]:
        return [*self.passed, self.last]

    @property
    def urls(self) -> list[str]:
        return [record.url for record in self.chain]

    @property
    def redirects(self) -> bool:
        """Whether a server redirected it. A folder that answers `a/` with `a/index.html` does not."""
        results = (row.current for row in self.chain)
        return any(result and result.location and (result.status or 0) >= 300 for result in results)

    @property
    def works(self) -> bool:
        return self.judgement.verdict is Verdict.OK


class Destinations:
    def __init__(self, store: ReadableStore, plan: Plan, scope: Scope) -> None:
        self._store, self._plan, self._scope = store, plan, scope
        self._rules = UrlRules(plan.settings.get("rule", ()), plan.settings.get("accept", ()))

    def of(self, records: Iterable[Record], parts: Collection[Part] = ()) -> list[Destination]:
        """Follow each row's redirects. All chains go a hop at a time, so that the store is read in batches."""
        ends = [Destination(record, url=record.url) for record in records]
        moving = ends
        while moving := [end for end in moving if self._advance(end)]:
            rows = self._store.records({end.url for end in moving}, parts)
            for end in moving:
                if end.url in rows:
                    end.passed.append(end.last)
                    end.last = rows[end.url]
                else:
                    end.judgement = _NOT_CRAWLED
            moving = [end for end in moving if end.url in rows]
        return ends

    def awaits_review(self, row: Record) -> bool:
        """Whether the run ended before it had decided on a link that may be sampled, or on a page's links."""
        if row.refusal:
            return row.refusal.reason is Reason.SAMPLED and not self._is_reviewed
        return bool(row.needs and (result := row.current) and result.aside is Aside.UNDECIDED)

    @cached_property
    def _is_reviewed(self) -> bool:
        return Review.of(self._store).is_done

    def _advance(self, end: Destination) -> bool:
        """Judge a destination, or point it at its next hop and return True."""
        record = end.last
        result = record.current
        if record.refusal:
            end.judgement = _NOT_REACHED if self.awaits_review(record) else judge_refusal(record.refusal)
        elif result is None:
            end.judgement = _NOT_REACHED
        elif result.location is None:
            end.judgement = GOOD if result.succeeded else self._judge_failure(end, result)
            if self._rules.rules:
                end.no_fragments = any(rule.no_fragments for rule in self._rules.matching(*end.urls))
        elif any(earlier.url == record.url for earlier in end.passed):
            end.judgement = _LOOP
        elif len(end.passed) >= MAX_REDIRECTS:
            end.judgement = _ENDLESS
        else:
            end.url, hash_sign, _ = result.location.partition("#")
            end.own_fragment |= bool(hash_sign)
            if not has_plain_key(record.url):
                end.url = self._key_after(record.url, result.status, end.url)
            return True
        return False

    def _key_after(self, key: str, status: int | None, location: str) -> str:
        """Where a POST redirects to is a row of its own."""
        request = self._store.records([key], ["request"])[key].request
        return decode_request(request).redirected(status, location).key if request else location

    def _judge_failure(self, end: Destination, result: Result) -> Judgement:
        is_plain_status = result.reason in (None, Reason.BLOCKED)
        if result.status and is_plain_status and self._rules.accepts(result.status, *end.urls):
            return Judgement(Verdict.OK, None, f"{describe_status(result.status)}, which is accepted")
        own_host = self._scope.owns(self._plan.host_key(end.last.url))
        if not own_host and _never_left_the_machine(result) and self._was_offline:
            return Judgement(Verdict.UNVERIFIED, result.reason, _NO_NETWORK, Cause.OFFLINE)
        return judge(result, own_host)

    @cached_property
    def _was_offline(self) -> bool:
        """Whether several unrelated hosts could not be looked up or routed to, and no other showed a sign of life."""
        plan = self._plan
        nearby = {"localhost", *(hostname_of(plan.host_key(url)) for url in plan.starts)}
        domains, denied = set(), False
        for row in self._store.scan():
            result = row.current
            if result is None or result.reason is Reason.INVALID_URL or (host := plan.host_key(row.url)) == LOCAL_HOST:
                continue
            if _never_left_the_machine(result):
                domains.add(domain_of(host))
                denied |= not result.uncertain
            elif not plan.networks or not (self._scope.owns(host) or hostname_of(host) in nearby):
                return False
        return len(domains) >= (_DENIED_DOMAINS if denied else _UNANSWERED_DOMAINS)


def _never_left_the_machine(result: Result) -> bool:
    return result.reason is Reason.DNS or result.cause is Cause.NO_ROUTE
