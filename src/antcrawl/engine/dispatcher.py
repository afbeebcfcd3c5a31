"""Sends the frontier's tasks out and takes their visits back: robots.txt, cookies, retries, hops and the page limit."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from antcrawl.config.rules import Rules
from antcrawl.config.settings import Settings
from antcrawl.engine.committer import Committer
from antcrawl.engine.robots_cache import RobotsCache
from antcrawl.engine.sequel import Sequel
from antcrawl.engine.workers.pool import Pool
from antcrawl.frontier.frontier import Frontier
from antcrawl.frontier.throttle import HostThrottle
from antcrawl.http.cookies import Cookies
from antcrawl.model import need
from antcrawl.model.plan import Plan
from antcrawl.model.request import Request
from antcrawl.model.result import Result
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import LOCAL_HOST, origin_of
from antcrawl.policy.revisits import can_replay, is_young, validators_for
from antcrawl.policy.robots import RobotsPolicy

_BEFORE_ALL = 1 << 40  # the priority of side requests, which others wait for
_SHELL_HINT = (
    "{} is empty until its scripts have run, so links may be missed; --render runs them (see the browser extra)"
)


class _Question(NamedTuple):
    max_bytes: int
    retries: bool
    script: Request | None
    answer: asyncio.Future[FetchResult]


class Dispatcher:
    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        ledger: Committer,
        cookies: Cookies,
        pool: Pool,
        spawn: Callable[[Coroutine[Any, Any, None]], None],
        wake: Callable[[], None],
        on_finished: Callable[[Task, FetchResult | None], None],
    ) -> None:
        self.frontier = Frontier(settings.concurrency, self._describe_host, settings.largest_site_first)
        self.robots = RobotsCache(settings.user_agent, self.ask)
        self.pages_left: int | None = None
        self.notes: dict[str, None] = {}
        self._plan, self._settings, self._scope, self._cookies, self._pool = plan, settings, ledger.scope, cookies, pool
        self._spawn, self._wake, self._on_finished = spawn, wake, on_finished
        self._sequel = Sequel(plan, settings, ledger.scope, ledger.admission)
        self._parked: dict[str, list[Task]] = {}  # by origin, until its robots.txt is in
        self._robots_loaded: dict[str, asyncio.Future[RobotsPolicy]] = {}  # by origin, likewise
        self._asked: dict[int, _Question] = {}  # by the id of the task
        self._paces = [rule for rule in Rules(settings.rule).rules if rule.delay or rule.concurrency]
        self._ceilings: dict[str, int] = {}  # by host, from the rules
        self._hints_at_shells = settings.render == "off"

    async def ask(self, url: str, max_bytes: int, retries: bool = True, script: Request | None = None) -> FetchResult:
        """One request outside the crawl, paced and retried like any other. The body is in `raw`."""
        task = Task(url, self._plan.host_key(url), need.RAW, priority=_BEFORE_ALL)
        answer: asyncio.Future[FetchResult] = asyncio.get_running_loop().create_future()
        self._asked[id(task)] = _Question(max_bytes, retries, script, answer)
        self.frontier.push(task, time.monotonic())
        self._wake()
        return await answer

    async def robots_refusal(self, url: str) -> Result | None:
        """What robots.txt has against a side request, whatever --robots says."""
        origin = origin_of(url)
        permit = self.robots.permit(origin, time.monotonic())
        permit = permit or await asyncio.shield(self._need_robots(origin, self._plan.host_key(url)))
        return permit.refusal(url)

    def obeys_robots(self, host: str, needs: int = 0) -> bool:
        mode = self._settings.robots
        if mode == "off" or host == LOCAL_HOST:
            return False
        return mode == "all" or bool(needs & need.START) or self._scope.follows_host(host)

    def start(self, task: Task, now: float) -> None:
        """Do what a task from `Frontier.pop` needs."""
        if self._paces:
            self._apply_rules(task, now)
        if task.needs & need.RAW:
            self._send_question(task, now)
            return
        if can_replay(task) or self._is_reusable(task):
            self._finish_unsent(task, None, now)
            return
        refusal = self._sequel.given_up(task.host)
        if refusal and self._plan.mode == "crawl" and not task.trail:
            self.notes[f"{task.host} was left for a later run ({refusal.message})"] = None
            self._leave_pending(task, now)
            return
        if refusal is None and self.obeys_robots(task.host, task.needs):
            permit = self.robots.permit(origin := origin_of(task.url), now)
            if permit is None:
                self._park(task, origin, now)
                return
            self._apply_crawl_delay(task.host, permit)
            refusal = permit.refusal(task.url, has_copy=task.previous is not None and self._plan.mode == "crawl")
        if refusal:
            self._finish_unsent(task, refusal, now)
        elif self._takes_page_budget(task):
            stale = task.previous and task.previous.run < self._plan.read_alike_since
            headers = {} if stale or self._settings.render != "off" else validators_for(task)
            if cookie := self._cookies.header_for(task.url):
                headers["Cookie"] = cookie
            request = Request(task.url, headers=headers, needs=task.needs)
            self._pool.submit(task, request)
        else:
            self._leave_pending(task, now)

    def receive(self, task: Task, fetched: FetchResult, now: float) -> None:
        result = fetched.result
        self.frontier.release(task, now, (result.status, result.first_byte, fetched.retry_after))
        question = self._asked[id(task)] if task.needs & need.RAW else None
        if fetched.set_cookies:
            self._cookies.update(task.url, fetched.set_cookies)
        if result.is_shell and self._hints_at_shells and task.needs & need.LINKS:
            self._hints_at_shells = False
            self.notes[_SHELL_HINT.format(task.url)] = None
        if (question is None or question.retries) and (wait := self._sequel.retry_wait(task, fetched)) is not None:
            task.attempt += 1
            self.frontier.push(task, now, wait)
        elif question:
            del self._asked[id(task)]
            if not question.answer.done():
                question.answer.set_result(fetched)
        elif hop := self._sequel.next_hop(task, fetched, self._cookies):
            self.frontier.push(hop, now)
        else:
            if task.needs & need.START:
                self.frontier.promote(task.host, self._settings.host_concurrency, now)
            self._on_finished(task, fetched)

    def _is_reusable(self, task: Task) -> bool:
        max_age = self._settings.max_age
        if not max_age or self._plan.mode != "check" or task.needs & need.LINKS or self._scope.owns(task.host):
            return False
        return is_young(task, max_age, time.time())

    def _send_question(self, task: Task, now: float) -> None:
        max_bytes, _, script, answer = self._asked[id(task)]
        if answer.cancelled():
            del self._asked[id(task)]
            self.frontier.release(task, now)
            return
        cookie = "" if script and script.anonymous else self._cookies.header_for(task.url)
        script = script or Request(task.url)
        headers = script.headers | {"Cookie": cookie} if cookie else script.headers
        request = Request(task.url, script.method, headers, script.body, task.needs, 0, script.anonymous, max_bytes)
        self._pool.submit(task, request)

    def _apply_rules(self, task: Task, now: float) -> None:
        """Pace belongs to a host, so a rule holds for all of it from the first URL that matches."""
        host = self.frontier.hosts[task.host]
        for rule in self._paces:
            if rule.pattern.search(task.url):
                host.throttle.delay = max(host.throttle.delay, rule.delay or 0)
                if rule.concurrency:
                    self._ceilings[host.name] = min(rule.concurrency, self._ceilings.get(host.name, rule.concurrency))
        if host.name in self._ceilings:
            host.throttle.set_ceiling(self._ceilings[host.name])
        self.frontier.schedule(host, now)

    def _describe_host(self, host: str) -> tuple[HostThrottle, bool]:
        settings = self._settings
        if host == LOCAL_HOST:
            return HostThrottle(settings.concurrency), True
        on_site = self._scope.follows_host(host)
        return HostThrottle(
            settings.host_concurrency if on_site else settings.external_concurrency, settings.delay
        ), on_site

    def _finish_unsent(self, task: Task, result: Result | None, now: float) -> None:
        self.frontier.release(task, now)
        self._on_finished(task, FetchResult(result) if result else None)

    def _takes_page_budget(self, task: Task) -> bool:
        if self.pages_left is None or task.attempt or task.trail:
            return True
        if not task.needs & need.LINKS:
            return True
        self.pages_left -= 1
        return self.pages_left >= 0

    def _leave_pending(self, task: Task, now: float) -> None:
        self.frontier.release(task, now)
        self.frontier.forget([task])
        self.frontier.close(self.frontier.hosts[task.host], now)

    def _park(self, task: Task, origin: str, now: float) -> None:
        self.frontier.release(task, now)
        self._need_robots(origin, task.host)
        self._parked.setdefault(origin, []).append(task)

    def _need_robots(self, origin: str, host: str) -> asyncio.Future[RobotsPolicy]:
        if origin not in self._robots_loaded:
            self._robots_loaded[origin] = asyncio.get_running_loop().create_future()
            self._spawn(self._load_robots(origin, host))
        return self._robots_loaded[origin]

    async def _load_robots(self, origin: str, host: str) -> None:
        permit = await self.robots.load(origin)
        now = time.monotonic()
        if self._apply_crawl_delay(host, permit):
            throttle = self.frontier.host(host).throttle
            throttle.pause_until(now + throttle.delay)
            self.notes[f"{host} asks for a Crawl-delay of {throttle.delay:g} s"] = None
        self._robots_loaded.pop(origin).set_result(permit)
        for place, task in enumerate(self._parked.pop(origin, ())):
            if place == 0 or task.trail or task.attempt:
                self.frontier.push(task, now)
            else:  # back to the store's queue, where what the first pages link to may outrank it
                self.frontier.forget([task])
                self.frontier.add_backlog(task.host, 1, reorder=True)
        self._wake()

    def _apply_crawl_delay(self, host: str, permit: RobotsPolicy) -> bool:
        delay = permit.rules.crawl_delay
        if not delay or delay <= (throttle := self.frontier.host(host).throttle).delay:
            return False
        throttle.delay = delay
        self.frontier.schedule(self.frontier.host(host), time.monotonic())
        return True
