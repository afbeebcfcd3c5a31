"""Feeds each host's `HostHealth`, and keeps failed tasks from being reported while the fault may be the host's.

A task that is out of retries is *set aside*: still held, and still pending in the store. When nothing else is left to
do, and its host is known to be up, it gets its last try or its failure stands. Every result then passes through
`Doubts`, since an outage may also answer with 404, a redirect or a page.
"""

import asyncio
import time
from collections.abc import Callable
from typing import NamedTuple

from antcrawl.config.rules import UrlRules
from antcrawl.crawling.engine.doubts import MAX_HELD, Doubts, discard_bodies
from antcrawl.crawling.engine.extension import Crawl
from antcrawl.crawling.engine.probes import Conclusion, Probes, Reply
from antcrawl.crawling.engine.robots_cache import RobotsCache
from antcrawl.crawling.frontier.frontier import Frontier, Host
from antcrawl.crawling.frontier.health import MAX_OUTSIDE_OUTAGE, Failure, HostFault, State, describe_outage, refusal_of
from antcrawl.crawling.logins import looks_like_login
from antcrawl.crawling.outages import Earlier
from antcrawl.http.retry import retry_wait
from antcrawl.model import need
from antcrawl.model.result import Reason, Result, describe_status
from antcrawl.model.stored_request import has_plain_key
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import LOCAL_HOST, WEB_SCHEMES, origin_of, target_of
from antcrawl.store.given_up import GivenUp, Trouble, record_given_up

MAX_SET_ASIDE = 1_000
_RETRIES_UNDER_A_LIMIT = 4  # beyond --max-retries, since finding a host's limit costs some refusals
_LAST_TRY = 1 << 20  # as a task's `attempt`, above any --max-retries
_MORE_LAST_TRIES = 2
_SHARE_OF_MAX_TIME = 0.8  # after which nothing waits for the end, or it would never be reported
_LONGEST_WAIT_FOR_A_LAST_TRY = 5.0  # as an outside host's Retry-After, which pauses all its links
_LONGEST_WAIT_FOR_ROBOTS_TXT = 5.0
_REASONS = {
    HostFault.REFUSAL: Reason.RATE_LIMITED,
    HostFault.LONG_REFUSAL: Reason.RATE_LIMITED,
    HostFault.SILENCE: Reason.TIMEOUT,
    HostFault.DENIAL: Reason.BLOCKED,
}
_TROUBLES = {HostFault.SAMENESS: Trouble.SAMENESS, HostFault.MASS_CHANGE: Trouble.MASS_CHANGE}


class _SetAside(NamedTuple):
    task: Task
    fetched: FetchResult
    has_a_try_left: bool


class CircuitBreaker:
    def __init__(
        self,
        crawl: Crawl,
        frontier: Frontier,
        robots: RobotsCache,
        earlier: Earlier | None,
        finish: Callable[[Task, FetchResult | None], None],
        give_back: Callable[[Task], None],
    ) -> None:
        """Without `earlier`, no answer is doubted. `finish` reuses the stored result if it is given none."""
        self._crawl, self._settings, self._frontier, self._robots = crawl, crawl.settings, frontier, robots
        self._finish, self._give_back = finish, give_back
        self._has_doubts, self._earlier = earlier is not None, earlier or Earlier()
        self._doubts = Doubts(crawl, frontier, self._earlier, finish, give_back, self._may_request)
        self.probes = Probes(self._doubts, self._may_request, crawl.settings.allow_mass_change)
        self._rules = UrlRules(crawl.settings.rule, crawl.settings.accept)
        self._set_aside: dict[str, list[_SetAside]] = {}  # by host
        self._given_up: dict[str, tuple[Reason, str]] = {}  # by host; it outlives the frontier's entry
        self._awaiting_probe: set[str] = set()  # hosts whose tasks are to be settled once it has worked
        self._awaiting_robots: dict[str, Failure] = {}  # by host: the first failure of its robots.txt
        self._count = 0  # of the tasks that are set aside
        self._is_late = False

    async def watch_the_time(self) -> None:
        if self._settings.max_time:
            await asyncio.sleep(self._settings.max_time * _SHARE_OF_MAX_TIME)
            self._is_late = True
            with self._crawl.hold("last tries"):  # its release wakes the loop
                self.settle(self._crawl.now())

    def attend(self, now: float) -> None:
        """Settle what is held back if nothing else is left, or another worker is waiting for some of these rows."""
        if count := self._count + self._doubts.count:
            if self._frontier.has_lost_rows or self._frontier.holds_only(count):
                self.settle(now)
            elif self._doubts.count and self._doubts.sweep(now) and self._is_late:
                self._judge(now, must_make_room=True)

    async def give_up_hosts_that_are_down(self, now: float) -> None:
        """The time is up. A host that is being waited for has not been seen, unless it only limits the rate."""
        for host in list(self._frontier.hosts.values()):
            failure = host.health.last_probe if host.health.state is State.DOWN else None
            failure = failure or self._awaiting_robots.get(host.name)
            is_awaited = host.health.state is not State.GIVEN_UP and self._is_own(host.name)
            if failure and is_awaited and not (failure.fault is HostFault.REFUSAL and host.watch and host.watch.pages):
                since = host.health.down_since if host.health.state is State.DOWN else failure.sent_at
                host.health.give_up(failure.fault, describe_outage(failure, int(now - since)))
                self._frontier.has_left_a_host = True
                await self._tell_the_store(host, self._record_of(host, keeps=False), lambda: None)

    def given_up(self, host: Host, now: float) -> Result | None:
        """The result for any URL on a host that is no longer asked."""
        if host.name not in self._given_up:
            if host.health.state is not State.GIVEN_UP:
                return None
            self._give_up(host, now)
        reason, why = self._given_up[host.name]
        return Result(reason=reason, message=f"not checked: the host {why}", uncertain=True, fetched_at=time.time())

    def withdraw(self, task: Task, now: float) -> bool:
        """Take a task of a host that was given up. Returns False if it is to be finished as not checked.

        Its row waits for a later run. In a check that has an earlier result, the row shows that instead, and since its
        stored links are entered too, the whole of that result comes back.
        """
        first, host = task.first, self._frontier.hosts[task.host]
        if self._crawl.profile.verifies_links and not self._is_own(host.name):
            return False
        if task.trail and not (host.health.working_urls and (first.host == host.name or first.needs & need.START)):
            return False  # the row that led here is not this host's
        self._frontier.has_left_a_host = True
        discard_bodies(task, None)
        if self._keeps_result(host.name):
            self._finish(first, None if first.previous else FetchResult(self.given_up(host, now) or Result()))
            return True
        self._give_back(first)
        self._frontier.close(origin := self._frontier.hosts[first.host], now)
        if origin.health.state is not State.GIVEN_UP:
            origin.health.give_up(host.health.last_fault, f"leads to {host.name}, which {host.health.give_up_reason}")
            self.given_up(origin, now)
        return True

    def is_unproven_scheme(self, host: Host, task: Task) -> bool:
        """Whether a host has worked only under the other scheme. A site without TLS may well link to its https twin."""
        origins = set(map(origin_of, host.health.working_urls))
        return bool(origins) and origin_of(task.key) not in origins and not task.needs & need.START

    def lost_robots_txt(self, host: Host, task: Task, why: str, now: float) -> bool:
        """Give up a host that has served pages, since a check whose rows are all done cannot resume. True if it did."""
        if self.is_unproven_scheme(host, task):
            return False
        has_served = self._crawl.profile.starts_over and host.health.working_urls and self._is_own(host.name)
        if not (self._earlier.knows(host.name) or (has_served and not task.trail)):
            return False
        self._recall_a_page(host)
        host.health.give_up(host.health.last_fault, f"cannot be asked now: {why}")  # It may not even be probed.
        return self.given_up(host, now) is not None

    def record(self, task: Task, fetched: FetchResult, sent_at: float, now: float) -> HostFault | None:
        """Record an answer, before its slot is released. Returns the fault, if it is one that may be the host's."""
        host, result = self._frontier.hosts[task.host], fetched.result
        if host.name == LOCAL_HOST or result.uncertain:  # our own troubles say nothing about the host
            return None
        if failure := self._failure(host, task, fetched, sent_at):
            if self._earlier.knows(host.name):
                self._recall_a_page(host)
                if _is_for_robots_txt(task):
                    self._awaiting_robots.setdefault(host.name, failure)
            host.health.failed(failure, now, host.on_site)
        elif result.status is not None:
            if self._awaiting_robots:
                self._awaiting_robots.pop(host.name, None)
            host.health.answered(task.key, sent_at)
            host.health.has_passing_faults |= task.attempt > 0
            # A probe is a bare GET of a URL that worked, which says nothing of any other request for it.
            is_bare = has_plain_key(task.key) and not (task.request and task.request.headers)
            if is_bare and not task.needs & need.RAW and result.reason is None and not fetched.transient:
                host.health.worked(task.key, result.is_page, result.first_byte / host.throttle.ceiling)
        host.throttle.interval = host.health.rate.interval
        return failure.fault if failure else None

    def record_probe(self, task: Task, fetched: FetchResult, sent_at: float, now: float) -> None:
        host = self._frontier.hosts[task.host]
        host.probe_is_out = False
        discard_bodies(task, fetched)
        if host.health.is_probing:
            failure = None if fetched.result.uncertain else self._failure(host, task, fetched, sent_at)
            reply = Reply(task.key, fetched, sent_at, failure, self._asks_for_login(fetched.result))
            if (conclusion := self.probes.record(host, reply)) is None:
                return
            if conclusion.outage_look:
                self._doubts.host_went_down(host, conclusion.outage_look)
            if conclusion.failure:
                self._probe_failed(host, conclusion.failure, now)
            else:
                self._probe_worked(host, conclusion, sent_at, now)
            host.throttle.interval = host.health.rate.interval
        if not host.health.is_probing:
            self.probes.end(host)

    def conclude(self, task: Task, fetched: FetchResult, sent_at: float | None, now: float) -> None:
        """Finish a task, unless its answer is in doubt. `sent_at` is None for a failure that stands, or a refusal."""
        if not self._has_doubts:
            self._finish(task, fetched)
        elif host := self._doubts.take(task, fetched, sent_at, now):
            if self.given_up(host, now):
                self._abandon_doubts(host, now)
            elif self._doubts.count >= MAX_HELD:
                self._doubts.settle(now)
                self._judge(now, must_make_room=True)

    def retry_wait(self, task: Task, fetched: FetchResult, fault: HostFault | None, now: float) -> float | None:
        """Seconds until the next try; None if there is none for now."""
        host, retries = self._frontier.hosts[task.host], self._settings.max_retries
        if not fetched.transient or self._rules.accepts(fetched.result.status, task.key) or self.given_up(host, now):
            return None
        # A host that the store knows is waited for, though nothing else may be asked of it without its robots.txt.
        is_awaited = retries and _is_for_robots_txt(task) and fault is not HostFault.LONG_REFUSAL
        first = self._awaiting_robots.get(host.name) if is_awaited else None
        if first and (left := first.sent_at + self._settings.max_outage - now) > 0:
            wait = retry_wait(task.attempt, task.attempt + 1, None) or 0.0
            return max(min(wait, _LONGEST_WAIT_FOR_ROBOTS_TXT, left), fetched.retry_after or 0.0)
        if retries and fault is HostFault.REFUSAL and host.throttle.interval and host.health.rate.is_proven:
            retries += _RETRIES_UNDER_A_LIMIT
        return retry_wait(task.attempt, retries, fetched.retry_after)

    def set_aside(self, task: Task, fetched: FetchResult, fault: HostFault, now: float) -> None:
        """Take a failed task that is out of retries."""
        host = self._frontier.hosts[task.host]
        if fault is HostFault.DENIAL:  # a ban may be brief, but a password stays wrong
            may_pass = bool(host.health.working_urls) and fetched.result.status != 401
        elif not host.on_site and (fetched.retry_after or 0) > _LONGEST_WAIT_FOR_A_LAST_TRY:
            may_pass = fault is HostFault.REFUSAL and host.health.rate.is_proven
        else:
            may_pass = fetched.transient or fault is HostFault.ERROR
            may_pass &= fault is not HostFault.LONG_REFUSAL and not host.health.is_silent
        # Two different failures are more likely two accidents than one broken page. So are any on a flaky host.
        is_flaky = host.health.has_passing_faults and fault is not HostFault.SILENCE and not fetched.retry_after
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
            self.conclude(task, fetched, None, now)

    def settle(self, now: float) -> None:
        """Give what is set aside its last try, or let its failure stand. Then decide about the answers in doubt."""
        self._frontier.has_lost_rows = False
        for name in list(self._set_aside):
            self._settle_host(self._frontier.hosts[name], now)
        self._doubts.settle(now)
        if self._doubts.count and self._frontier.holds_only(self._count + self._doubts.count):
            self._judge(now, must_make_room=False)

    def _judge(self, now: float, must_make_room: bool) -> None:
        for host, why in self._doubts.judge(now, must_make_room):
            host.health.give_up(HostFault.MASS_CHANGE, why)
            self.given_up(host, now)

    def _probe_failed(self, host: Host, failure: Failure, now: float) -> None:
        patience = self._settings.max_outage
        if not self._is_own(host.name):
            patience = min(patience, MAX_OUTSIDE_OUTAGE)
        host.health.probe_failed(failure, now, patience)
        host.throttle.pause_until(host.health.probe_at)
        self.given_up(host, now)

    def _probe_worked(self, host: Host, conclusion: Conclusion, sent_at: float, now: float) -> None:
        was_down = host.health.probe_worked(now)
        if was_down or conclusion.outage_look:
            if host.watch and host.watch.is_in_question:
                self._robots.forget_missing(origin_of(host.health.probe_url))
            self._doubts.host_is_back(host, now)
        elif conclusion.has_cleared_doubts:
            self._doubts.host_is_up(host)
        if was_down:
            host.throttle.pause_until(sent_at + host.health.rate.interval)
            for entry in self._take(host.name):
                entry.task.attempt = 1  # not 0, which --max-pages would count again
                self._frontier.push(entry.task, now)
        elif host.name in self._awaiting_probe:
            self._settle_host(host, now)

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
                    self.conclude(task, fetched, None, now)

    def _give_up(self, host: Host, now: float) -> None:
        self._given_up[host.name] = _REASONS.get(host.health.last_fault, Reason.CONNECTION), host.health.give_up_reason
        record = self._record_of(host, self._keeps_result(host.name))
        self._crawl.spawn(self._tell_the_store(host, record, self._crawl.hold("giving up a host").release))
        for entry in self._take(host.name):
            self._abandon(host, entry, now)
        self._abandon_doubts(host, now)
        self._frontier.schedule(host, now)

    def _record_of(self, host: Host, keeps: bool) -> GivenUp:
        trouble = _TROUBLES.get(host.health.last_fault, Trouble.FAILURE)
        return GivenUp(self._crawl.plan.run, host.health.give_up_reason, trouble, has_kept_result=keeps)

    async def _tell_the_store(self, host: Host, record: GivenUp, done: Callable[[], None]) -> None:
        crawl = self._crawl
        if not crawl.profile.starts_over:
            # A crawl's summary has the advice.
            is_told = record.trouble is Trouble.FAILURE or not crawl.profile.refreshes
            advice = "" if is_told else record.advice
            crawl.note("host-left", f"{host.name} was left for a later run (the host {record.why}){advice}")
        if self._is_own(host.name) and not (self._earlier.is_recheck or host.health.is_adopted):
            await crawl.call_store(record_given_up, crawl.store, host.name, record)
        done()

    def _abandon(self, host: Host, entry: _SetAside, now: float) -> None:
        task, fetched, _ = entry
        if host.health.working_urls and self.withdraw(task, now):
            discard_bodies(task, fetched)
            return
        if host.health.working_urls and (fetched.result.status is None or host.on_site):
            fetched = FetchResult(self.given_up(host, now) or fetched.result)  # its own failure might count as broken
        self._finish(task, fetched)

    def _abandon_doubts(self, host: Host, now: float) -> None:
        for doubt in self._doubts.abandon(host):
            discard_bodies(doubt.task, doubt.fetched)
            host.health.working_urls = host.health.working_urls or [doubt.url]
            step = next((step for step, _ in doubt.task.trail if step.key == doubt.url), doubt.task)
            if not self.withdraw(step, now):
                self._finish(step, FetchResult(self.given_up(host, now) or doubt.fetched.result))

    def _is_own(self, host: str) -> bool:
        """A new check does not yet know the host that its start redirects to, though the store does."""
        return self._crawl.scope.owns(host) or (self._settings.scope != "any" and self._earlier.knows(host))

    def _keeps_result(self, host: str) -> bool:
        return self._crawl.profile.starts_over and self._earlier.knows(host) and not self._earlier.is_recheck

    def _recall_a_page(self, host: Host) -> None:
        """Let a page that worked in an earlier run be probed, if none has in this one."""
        stored = [self._earlier.fronts.get(host.name), *self._earlier.witnesses.get(host.name, ())]
        for witness in filter(None, stored):
            if not host.health.working_urls and self._crawl.admission.excluded(witness.url) is None:
                host.health.worked(witness.url, is_page=False)

    def _asks_for_login(self, result: Result) -> bool:
        if not self._crawl.plan.has_credentials:
            return False
        place, login_url = result.location or "", self._settings.login_url
        is_login_page = bool(login_url) and place.partition("?")[0].endswith((login_url or "").partition("?")[0])
        is_refused = result.status in (401, 403) and result.reason is None
        leads_to_login = is_login_page or (place.startswith(WEB_SCHEMES) and looks_like_login(place))
        return is_refused or result.asks_password or leads_to_login

    def _may_request(self, url: str) -> bool:
        admission, host = self._crawl.admission, self._crawl.plan.host_key(url)
        if admission.obeys_robots(host, True):
            policy = self._robots.cached(origin_of(url), self._crawl.now())
            if policy is None or not policy.decide(url)[0]:
                return False
        return admission.excluded(url) is None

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
            fault = HostFault.DENIAL
        elif status in (429, 503):
            fault = refusal_of(fetched.retry_after)
        elif result.reason is Reason.TIMEOUT:
            fault = HostFault.SILENCE
        elif 500 <= (status or 0) < 600 or (fetched.transient and not result.succeeded):
            fault = HostFault.ERROR  # a page without its last chunk is retried too, but works
        else:
            return None
        if self._rules.accepts(status, task.key):
            return None
        message = result.message or describe_status(status or 0)
        return Failure(fault, task.key, sent_at, status, fetched.retry_after, message)


def _is_for_robots_txt(task: Task) -> bool:
    return bool(task.needs & need.RAW) and target_of(task.key) == "/robots.txt"
