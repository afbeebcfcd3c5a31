"""Sends the frontier's tasks out and takes results back: robots.txt, cookies, retries, probes and the page limit."""

import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial

from msgspec.structs import replace

from antcrawl.crawling.engine.circuit_breaker import CircuitBreaker
from antcrawl.crawling.engine.coordination import PageQuota
from antcrawl.crawling.engine.doubts import discard_bodies
from antcrawl.crawling.engine.extension import Crawl, Extension, Interception, overriding
from antcrawl.crawling.engine.host_limits import HostLimits
from antcrawl.crawling.engine.own_troubles import OwnTroubles
from antcrawl.crawling.engine.pool import Pool
from antcrawl.crawling.engine.redirects import RedirectFollower
from antcrawl.crawling.engine.side_requests import SideRequests
from antcrawl.crawling.engine.state import RunState
from antcrawl.crawling.frontier.frontier import Frontier
from antcrawl.crawling.frontier.health import MAX_SECOND_SILENCE, HostFault
from antcrawl.crawling.outages import Earlier
from antcrawl.crawling.revisits import can_replay, is_young, validators_for
from antcrawl.crawling.robots.replies import RobotsPolicy
from antcrawl.model import need
from antcrawl.model.form_encoding import encode_form, pairs_of
from antcrawl.model.request import Request
from antcrawl.model.result import Cause, Result
from antcrawl.model.secrets import marks_in
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import origin_of

_REST_FOR_A_CHARACTER_OF_ASKS, _SHORTEST_REST = 2e-6, 0.02  # seconds

_Then = Callable[[Task, FetchResult | None], None]


class Dispatcher:
    def __init__(
        self,
        crawl: Crawl,
        frontier: Frontier,
        side: SideRequests,
        pool: Pool,
        state: RunState,
        quota: PageQuota,
        extensions: Sequence[Extension],
        earlier: Earlier | None,
        on_finished: _Then,
    ) -> None:
        self._crawl, self._plan, self._settings, self._profile = crawl, crawl.plan, crawl.settings, crawl.profile
        self._frontier, self._side, self._pool, self._state, self._quota = frontier, side, pool, state, quota
        self._cookies, self._on_finished = crawl.cookies, on_finished
        self._interceptors = overriding(extensions, "intercept")
        self._own_troubles = OwnTroubles(crawl)
        self._limits = HostLimits(crawl.settings, frontier)
        self.breaker = CircuitBreaker(crawl, frontier, side.robots, earlier, self._finish, self._give_back)
        self._redirects = RedirectFollower(crawl)
        self._sent_at: dict[int, float] = {}  # by the id of each task in flight
        self._parked: dict[str, list[Task]] = {}  # by origin, until its robots.txt is in
        self._unsent_robots: set[str] = set()  # those origins whose request for it has not gone out yet
        side.robots.on_loaded = self._on_robots

    @property
    def awaits_robots(self) -> bool:
        """Whether the tasks that wait for robots.txt would use up the free slots, or the pages that are left.

        A parked task takes no slot. Without this test, a seed list would ask every host for the file before any page.
        """
        if not self._parked:
            return False
        no_slot = self._frontier.active + len(self._unsent_robots) >= self._settings.concurrency
        return no_slot or 0 < (self._quota.left or 0) <= len(self._parked)

    def start(self, task: Task, now: float) -> None:
        """Do what a task from `Frontier.pop` needs."""
        task.session = self._cookies.session
        if task.is_probe:
            self._send_probe(task, now)
            return
        if self._limits.rules:
            self._limits.apply_rules(task, now)
        if task.needs & need.RAW:
            self._send_side_request(task, now)
            return
        if can_replay(task) or self._is_reusable(task):
            self._frontier.release(task, now)
            self._replay(task, now)
            return
        if task.offered_in != task.session:
            task.offered_in = task.session
            if self._is_intercepted(task, None, self._after_offer):
                self._frontier.release(task, now)
                return
        host = self._frontier.hosts[task.host]
        refusal = self.breaker.given_up(host, now)
        if refusal:
            self._withdraw(task, refusal, now)
            return
        even_outside = bool(task.needs & need.START) or self._profile.keeps_assets
        if self._crawl.admission.obeys_robots(task.host, even_outside):
            policy = self._side.robots.cached(origin := origin_of(task.key), now)
            if policy is None:
                self._park(task, origin, now)
                return
            self._limits.apply_crawl_delay(task.host, policy, now)
            if policy.cause is Cause.ROBOTS_OUTAGE and self.breaker.lost_robots_txt(host, task, policy.ban, now):
                self._withdraw(task, self.breaker.given_up(host, now), now)
                return
            refusal = policy.refusal(task.address, has_copy=task.previous is not None and self._profile.keeps_copies)
            if (
                refusal
                and policy.failure
                and host.health.working_urls
                and not self.breaker.is_unproven_scheme(host, task)
            ):
                refusal.uncertain = True  # the host was up before, so this is an outage and no dead link
        if refusal:
            self._refuse(task, refusal, now)
        elif self._quota.take(task):
            self._submit(task, self._request_for(task), now)
        else:
            self._leave_pending(task, now)

    def receive(self, task: Task, fetched: FetchResult, now: float) -> None:
        result, sent_at = fetched.result, self._sent_at.pop(id(task))
        for text in fetched.proxy_notes:
            self._crawl.note("proxy", text)
        if (wait := self._own_troubles.requeue_after(task, result)) is not None:
            task.requeues += 1
            self._frontier.release(task, now)
            self._frontier.push(task, now, wait)
            return
        answer = (result.status, result.first_byte, fetched.retry_after)
        side = self._side.pending.get(id(task)) if task.needs & need.RAW else None
        own_jar = side.cookies if side else None
        # A late answer to an expired session would delete or replace the cookie of the new one.
        if fetched.set_cookies and (own_jar or task.session == self._cookies.session):
            (own_jar or self._cookies).update(task.address, fetched.set_cookies)
        if task.is_probe:
            self.breaker.record_probe(task, fetched, sent_at, now)
            self._frontier.release(task, now, answer)
            return
        is_of_session = not (side and (own_jar or side.request.anonymous))
        if is_of_session and self._is_intercepted(task, fetched, partial(self._after_review, fetched, sent_at)):
            self._frontier.release(task, now, answer)
            return
        fault = self.breaker.record(task, fetched, sent_at, now)
        self._frontier.release(task, now, answer)
        self._proceed(task, fetched, fault, sent_at, now)

    def _replay(self, task: Task, now: float) -> None:
        """A replay for new asks takes time for all its row's asks, so it waits in proportion, while more gather."""
        wait = len(task.asks) * _REST_FOR_A_CHARACTER_OF_ASKS
        if wait > _SHORTEST_REST and task.done & need.LINKED and not task.requeues:
            task.requeues += 1
            self._frontier.push(task, now, wait)
        else:
            self._on_finished(task, None)

    def _is_intercepted(self, task: Task, reply: FetchResult | None, then: _Then) -> bool:
        """Tell whether an extension steps in. If one does, `then` later gets the reply that the task is left with."""
        extensions = iter(self._interceptors)
        for extension in extensions:
            if work := extension.intercept(task, reply):
                self._state.spawn(self._intercept(task, reply, work, extensions, then))
                return True
        return False

    async def _intercept(
        self, task: Task, reply: FetchResult | None, first: Interception, later: Iterator[Extension], then: _Then
    ) -> None:
        outcome = await first
        for extension in later:
            if outcome is reply and (work := extension.intercept(task, reply)):
                outcome = await work
        then(task, outcome)
        self._state.wake()

    def _after_offer(self, task: Task, answer: FetchResult | None) -> None:
        if answer:
            self._on_finished(task, answer)
        else:
            self._frontier.push(task, self._crawl.now())

    def _after_review(self, fetched: FetchResult, sent_at: float, task: Task, outcome: FetchResult | None) -> None:
        now = self._crawl.now()
        if outcome is fetched:
            host = self._frontier.host(task.host)
            fault = self.breaker.record(task, fetched, sent_at, now)
            self._frontier.schedule(host, now)
            self._proceed(task, fetched, fault, sent_at, now)
            return
        discard_bodies(task, fetched)
        if outcome is None:
            task.first.resends += 1
            self._frontier.push(task.first, now)
        else:
            self._proceed(task.first, outcome, None, sent_at, now)

    def _proceed(self, task: Task, fetched: FetchResult, fault: HostFault | None, sent_at: float, now: float) -> None:
        side = self._side.pending[id(task)] if task.needs & need.RAW else None
        may_retry = side.retries if side else task.is_repeatable
        wait = self.breaker.retry_wait(task, fetched, fault, now) if may_retry else None
        if wait is not None:
            task.attempt += 1
            self._frontier.push(task, now, wait)
        elif side:
            del self._side.pending[id(task)]
            if not side.reply.done():
                side.reply.set_result(fetched)
        elif hop := self._redirects.next_hop(task, fetched):
            self._frontier.push(hop, now)
        elif fault and task.is_repeatable:
            self.breaker.set_aside(task, fetched, fault, now)
        else:
            self.breaker.conclude(task, fetched, sent_at, now)

    def _finish(self, task: Task, fetched: FetchResult | None) -> None:
        if task.needs & need.START:
            self._frontier.promote(task.host, self._settings.host_concurrency, self._crawl.now())
        self._on_finished(task, fetched)

    def _request_for(self, task: Task) -> Request:
        headers: dict[str, str] = {}
        # A 304 reuses the stored links, which is wrong if scripts make them or other options read them.
        if task.previous and task.previous.run >= self._plan.read_alike_since and self._settings.render == "off":
            needs_rest = task.previous.truncated and self._profile.keeps_records
            headers = validators_for(task) if task.is_repeatable and not needs_rest else {}
        if task.referrer:
            headers["Referer"] = task.referrer
        needs = task.needs | (need.BODY if task.request or self._profile.keeps_records else 0)
        request = Request(task.address, headers=headers, needs=needs, cookies=self._cookies.header_for(task.address))
        request.is_on_site = bool(task.needs & need.START) or self._crawl.scope.owns(task.host)
        if self._frontier.hosts[task.host].health.is_silent:
            request.time_limit = MAX_SECOND_SILENCE
        if self._plan.secrets:
            handed_on = marks_in(task.first.key) if task.trail and task.needs & need.START else ()
            request.granted_marks = handed_on + self._crawl.scope.granted_marks.get(task.host, ())
        if stored := task.request:
            request.method, request.body = stored.method, stored.body
            headers |= stored.headers | (task.held_headers or {})
            if stored.enctype:
                pairs = pairs_of(stored.body or b"")
                request.body, headers["Content-Type"] = encode_form(pairs, stored.enctype, stored.file_fields)
        return request

    def _send_side_request(self, task: Task, now: float) -> None:
        request, _, reply, own_jar = self._side.pending[id(task)]
        if reply.cancelled():
            del self._side.pending[id(task)]
            self._frontier.release(task, now)
            return
        self._unsent_robots.discard(task.key.removesuffix("/robots.txt"))
        if not request.anonymous and (cookie := (own_jar or self._cookies).header_for(task.key)):
            request = replace(request, cookies=cookie)
        if granted := self._crawl.scope.granted_marks.get(task.host):
            request = replace(request, granted_marks=request.granted_marks + granted)
        self._submit(task, request, now)

    def _send_probe(self, task: Task, now: float) -> None:
        """Send a probe, which is read as a page so that a bot wall is recognised."""
        host = self._frontier.hosts[task.host]
        task.key = self.breaker.probes.next_url(host)
        request = self._request_for(task)
        request.needs = need.LINKED | (need.LINKS if host.on_site or host.watch else 0)
        self._submit(task, request, now)

    def _submit(self, task: Task, request: Request, now: float) -> None:
        self._sent_at[id(task)] = now
        self._pool.submit(task, request)

    def _is_reusable(self, task: Task) -> bool:
        max_age = self._settings.max_age
        if not (max_age and self._profile.verifies_links) or task.needs & need.LINKS:
            return False
        return not self._crawl.scope.owns(task.host) and is_young(task, max_age, time.time())

    def _refuse(self, task: Task, refusal: Result, now: float) -> None:
        """A robots.txt that now forbids much of what the store holds is a mass change too."""
        self._frontier.release(task, now)
        if task.previous and not task.trail:
            self.breaker.conclude(task, FetchResult(refusal), None, now)
        else:
            self._on_finished(task, FetchResult(refusal))

    def _withdraw(self, task: Task, not_checked: Result | None, now: float) -> None:
        self._frontier.release(task, now)
        if not self.breaker.withdraw(task, now):
            self._on_finished(task, FetchResult(not_checked or Result()))

    def _leave_pending(self, task: Task, now: float) -> None:
        self._frontier.release(task, now)
        self._give_back(task)
        self._frontier.close(self._frontier.hosts[task.host], now)

    def _give_back(self, task: Task) -> None:
        """Return a task to the store's queue."""
        self._frontier.forget([task])
        self._frontier.add_backlog(task.host, 1, reorder=True)

    def _park(self, task: Task, origin: str, now: float) -> None:
        if not self._quota.allows(task):  # it will not be fetched, so its robots.txt is not needed
            self._leave_pending(task, now)
            return
        self._frontier.release(task, now)
        if origin not in self._parked:
            self._unsent_robots.add(origin)
            self._side.robots.start_loading(origin)
        self._parked.setdefault(origin, []).append(task)

    def _on_robots(self, origin: str, policy: RobotsPolicy) -> None:
        host, now = self._plan.host_key(origin + "/"), self._crawl.now()
        if self._limits.apply_crawl_delay(host, policy, now, pause=True):
            self._crawl.note("crawl-delay", f"{host} asks for a Crawl-delay of {policy.rules.crawl_delay:g} s")
        self._unsent_robots.discard(origin)
        for place, task in enumerate(self._parked.pop(origin, ())):
            if place == 0 or task.trail or task.attempt or task.resends:
                self._frontier.push(task, now)
            else:  # what the first page links to may outrank it
                self._give_back(task)
