"""Feeds each host's `HostHealth`, and keeps failed tasks from being reported while the fault may be the host's.

A task that is out of retries is *set aside*: still held, and still pending in the store. When nothing else is left to
do, and its host is known to be up, it gets its last try or its failure stands.
"""

import asyncio
import time
from collections.abc import Callable
from typing import NamedTuple

from antcrawl.config.rules import Rules
from antcrawl.engine.extension import Crawl
from antcrawl.frontier.frontier import Frontier, Host
from antcrawl.frontier.health import MAX_OUTSIDE_OUTAGE, MAX_SECOND_SILENCE, Failure, Fault, State, refusal_of
from antcrawl.model import need
from antcrawl.model.result import Reason, Result
from antcrawl.model.stored_request import has_plain_key
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import LOCAL_HOST
from antcrawl.policy.retry import retry_wait
from antcrawl.policy.verdict import describe_status
from antcrawl.store.protocol import GIVEN_UP_PREFIX

MAX_SET_ASIDE = 1_000
_RETRIES_UNDER_A_LIMIT = 4  # beyond --max-retries, since finding a host's limit costs some refusals
_LAST_TRY = 1 << 20  # as a task's `attempt`, above any --max-retries
_MORE_LAST_TRIES = 2
_SHARE_OF_MAX_TIME = 0.8  # after which nothing waits for the end, or it would never be reported
_LONGEST_WAIT_FOR_A_LAST_TRY = 5.0  # as an outside host's Retry-After, which pauses all its links
_REASONS = {Fault.ERROR: Reason.CONNECTION, Fault.SILENCE: Reason.TIMEOUT, Fault.DENIAL: Reason.BLOCKED}


class _SetAside(NamedTuple):
    task: Task
    fetched: FetchResult
    has_a_try_left: bool


class CircuitBreaker:
    def __init__(
        self,
        crawl: Crawl,
        frontier: Frontier,
        finish: Callable[[Task, FetchResult], None],
        give_back: Callable[[Task], None],
    ) -> None:
        self._crawl, self._settings, self._frontier = crawl, crawl.settings, frontier
        self._finish, self._give_back = finish, give_back
        self._rules = Rules(crawl.settings.rule, crawl.settings.accept)
        self._set_aside: dict[str, list[_SetAside]] = {}  # by host
        self._given_up: dict[str, tuple[Reason, str]] = {}  # by host; it outlives the frontier's entry
        self._awaiting_probe: set[str] = set()  # hosts whose tasks are to be settled once it has worked
        self._past_caches: set[str] = set()  # hosts whose probe has a query that no cache knows
        self._plain_probes: set[str] = set()  # hosts that object to that query, while they are down or paced
        self._count = 0  # of the tasks that are set aside
        self._is_late = False

    async def watch_the_time(self) -> None:
        if self._settings.max_time:
            await asyncio.sleep(self._settings.max_time * _SHARE_OF_MAX_TIME)
            self._is_late = True
            with self._crawl.hold("last tries"):  # its release wakes the loop
                self.settle(self._crawl.now())

    @property
    def is_due(self) -> bool:
        """Whether to `settle`: nothing else is left, or another worker is waiting for some of these rows."""
        if not self._count:
            return False
        return self._frontier.has_lost_rows or self._frontier.holds_only(self._count)

    def given_up(self, host: Host, now: float) -> Result | None:
        """The result for any URL on a host that is no longer asked."""
        if host.name not in self._given_up:
            if host.health.state is not State.GIVEN_UP:
                return None
            self._give_up(host, now)
        reason, why = self._given_up[host.name]
        return Result(reason=reason, message=f"not checked: the host {why}", uncertain=True, fetched_at=time.time())

    def leaves_pending(self, task: Task) -> bool:
        """Whether a task of a host that was given up waits for a later run. A redirect's hop has no row to wait in."""
        return not task.trail and (self._crawl.plan.mode == "crawl" or self._crawl.scope.owns(task.host))

    def lost_robots_txt(self, host: Host, task: Task, why: str | None, now: float) -> bool:
        """Give up a host that has served pages, since a check whose rows are all done cannot resume. True if it did."""
        if self._crawl.plan.mode != "check" or not (host.health.working_urls and self.leaves_pending(task)):
            return False
        host.health.lost_robots_txt(why or "")
        return self.given_up(host, now) is not None

    def time_limit(self, host: Host) -> float:
        return MAX_SECOND_SILENCE if host.health.is_silent else 0.0

    def record(self, task: Task, fetched: FetchResult, sent_at: float, now: float) -> Fault | None:
        """Call it before the task's slot is released. Returns the fault, if it is one that may be the host's."""
        host, result = self._frontier.hosts[task.host], fetched.result
        if host.name == LOCAL_HOST or result.uncertain:  # our own troubles say nothing about the host
            return None
        if failure := self._failure(host, task, fetched, sent_at):
            host.health.failed(failure, now, host.on_site)
        elif result.status is not None:
            host.health.answered(task.url, sent_at)
            host.health.has_passing_faults |= task.attempt > 0
            # A probe is a bare GET of a URL that worked, which says nothing of any other request for it.
            is_bare = has_plain_key(task.url) and not (task.request and task.request.headers)
            if is_bare and not task.needs & need.RAW and result.reason is None and not fetched.transient:
                host.health.worked(task.url, result.is_page, result.first_byte / host.throttle.ceiling)
        host.throttle.interval = host.health.rate.interval
        return failure.fault if failure else None

    def probe_url(self, host: Host, url: str, may_request: Callable[[str], bool]) -> str:
        """After a gateway's error, a new query makes the probe reach the site's own server."""
        self._past_caches.discard(host.name)
        if host.on_site and host.health.may_be_behind_a_cache and host.name not in self._plain_probes:
            fresh = f"{url}{'&' if '?' in url else '?'}antcrawl-probe={time.time_ns()}"
            if may_request(fresh):
                self._past_caches.add(host.name)
                return fresh
        return url

    def record_probe(self, task: Task, fetched: FetchResult, sent_at: float, now: float) -> None:
        host = self._frontier.hosts[task.host]
        host.probe_is_out = False
        if fetched.body:
            fetched.body.discard()
        if not host.health.is_probing:
            return
        if (status := fetched.result.status) and not fetched.result.succeeded:
            host.health.last_status = status
            if host.name in self._past_caches and not host.health.may_be_behind_a_cache:
                # It may object to the query. Asking both ways each time would use up a rate limit's one request.
                self._plain_probes.add(host.name)
                return
        if not fetched.result.uncertain and (failure := self._failure(host, task, fetched, sent_at)):
            patience = self._settings.max_outage
            if not self._crawl.scope.owns(host.name):
                patience = min(patience, MAX_OUTSIDE_OUTAGE)
            host.health.probe_failed(failure, now, patience)
            host.throttle.pause_until(host.health.probe_at)
            self.given_up(host, now)
        elif host.health.probe_worked(now):
            host.throttle.pause_until(sent_at + host.health.rate.interval)
            for entry in self._take(host.name):
                entry.task.attempt = 1  # not 0, which --max-pages would count again
                self._frontier.push(entry.task, now)
        elif host.name in self._awaiting_probe:
            self._settle_host(host, now)
        host.throttle.interval = host.health.rate.interval
        if not (host.health.is_probing or host.throttle.interval):
            self._plain_probes.discard(host.name)

    def retry_wait(self, task: Task, fetched: FetchResult, fault: Fault | None, now: float) -> float | None:
        """Seconds until the next try; None if there is none for now."""
        host, retries = self._frontier.hosts[task.host], self._settings.max_retries
        if not fetched.transient or self._rules.accepts(fetched.result.status, task.url) or self.given_up(host, now):
            return None
        if retries and fault is Fault.REFUSAL and host.throttle.interval and host.health.rate.is_proven:
            retries += _RETRIES_UNDER_A_LIMIT
        return retry_wait(task.attempt, retries, fetched.retry_after)

    def set_aside(self, task: Task, fetched: FetchResult, fault: Fault, now: float) -> None:
        """Take a failed task that is out of retries."""
        host = self._frontier.hosts[task.host]
        if fault is Fault.DENIAL:  # a ban may be brief, but a password stays wrong
            may_pass = bool(host.health.working_urls) and fetched.result.status != 401
        elif not host.on_site and (fetched.retry_after or 0) > _LONGEST_WAIT_FOR_A_LAST_TRY:
            may_pass = fault is Fault.REFUSAL and host.health.rate.is_proven
        else:
            may_pass = fetched.transient or fault is Fault.ERROR
            may_pass &= fault is not Fault.LONG_REFUSAL and not host.health.is_silent
        # Two different failures are more likely two accidents than one broken page. So are any on a flaky host.
        is_flaky = host.health.has_passing_faults and fault is not Fault.SILENCE and not fetched.retry_after
        is_proven = task.attempt >= _LAST_TRY and task.last_status == fetched.result.status and not is_flaky
        has_tries = self._settings.max_retries > 0 and task.attempt < _LAST_TRY + _MORE_LAST_TRIES
        entry = _SetAside(task, fetched, may_pass and has_tries and not is_proven)
        if self.given_up(host, now):
            self._abandon(host, entry, now)
        elif entry.has_a_try_left or host.health.working_urls:
            self._set_aside.setdefault(host.name, []).append(entry)
            self._count += 1
            if self._is_late or self._count >= MAX_SET_ASIDE or not self._frontier.owns(task):
                self.settle(now)
        else:
            self._finish(task, fetched)

    def settle(self, now: float) -> None:
        """Give what is set aside its last try, or let its failure stand."""
        self._frontier.has_lost_rows = False
        for name in list(self._set_aside):
            self._settle_host(self._frontier.hosts[name], now)

    def _settle_host(self, host: Host, now: float) -> None:
        host.health.verify()
        if host.health.is_probing:
            self._awaiting_probe.add(host.name)
            self._frontier.schedule(host, now)
        elif not self.given_up(host, now):
            for task, fetched, has_a_try_left in self._take(host.name):
                if has_a_try_left:
                    task.attempt, task.last_status = max(_LAST_TRY, task.attempt + 1), fetched.result.status
                    self._frontier.push(task, now)
                else:
                    self._finish(task, fetched)

    def _give_up(self, host: Host, now: float) -> None:
        why = host.health.why
        self._given_up[host.name] = _REASONS.get(host.health.last_fault, Reason.RATE_LIMITED), why
        crawl = self._crawl
        if crawl.plan.mode == "crawl":
            crawl.note("host-left", f"{host.name} was left for a later run (the host {why})")
        if crawl.scope.owns(host.name):
            crawl.spawn(self._tell_the_store(host.name, why, crawl.hold("recording a host that was given up").release))
        for entry in self._take(host.name):
            self._abandon(host, entry, now)
        self._frontier.schedule(host, now)

    async def _tell_the_store(self, host: str, why: str, done: Callable[[], None]) -> None:
        crawl = self._crawl
        await crawl.call_store(crawl.store.set_value, GIVEN_UP_PREFIX + host, {"run": crawl.plan.run, "why": why})
        done()

    def _abandon(self, host: Host, entry: _SetAside, now: float) -> None:
        task, fetched, _ = entry
        if self.leaves_pending(task) and host.health.working_urls:
            if fetched.body:
                fetched.body.discard()
            self._give_back(task)
            self._frontier.close(host, now)
            return
        if host.health.working_urls and (fetched.result.status is None or host.on_site):
            fetched = FetchResult(self.given_up(host, now) or fetched.result)  # its own failure might count as broken
        self._finish(task, fetched)

    def _take(self, host: str) -> list[_SetAside]:
        entries = self._set_aside.pop(host, [])
        self._awaiting_probe.discard(host)
        self._count -= len(entries)
        return entries

    def _failure(self, host: Host, task: Task, fetched: FetchResult, sent_at: float) -> Failure | None:
        result, status = fetched.result, fetched.result.status
        if result.reason is Reason.BLOCKED or status in (401, 403, 999):
            # With a form login it may be the session that has ended, and a host in doubt would hold up the new login.
            if not host.on_site or (self._settings.login_url and result.reason is None):
                return None
            fault = Fault.DENIAL
        elif status in (429, 503):
            fault = refusal_of(fetched.retry_after)
        elif result.reason is Reason.TIMEOUT:
            fault = Fault.SILENCE
        elif 500 <= (status or 0) < 600 or (fetched.transient and not result.succeeded):
            fault = Fault.ERROR  # a page without its last chunk is retried too, but works
        else:
            return None
        if self._rules.accepts(status, task.url):
            return None
        message = result.message or describe_status(status or 0)
        return Failure(fault, task.url, sent_at, status, fetched.retry_after, message)
