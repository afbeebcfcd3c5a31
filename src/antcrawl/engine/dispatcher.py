"""Sends the frontier's tasks out and takes their visits back: robots.txt, cookies, retries, hops and the page limit."""

import asyncio
import time
from collections.abc import Callable, Coroutine
from typing import Any, NamedTuple

from antcrawl.engine.ledger import Ledger
from antcrawl.engine.pool import Pool
from antcrawl.engine.revisits import can_replay, errand_for, is_young
from antcrawl.engine.robots_gate import Permit, RobotsGate
from antcrawl.engine.sequel import Sequel
from antcrawl.frontier.frontier import Frontier
from antcrawl.frontier.pace import HostPace
from antcrawl.model import want as wants
from antcrawl.model.plan import Plan
from antcrawl.model.result import Result
from antcrawl.model.rules import Rules
from antcrawl.model.settings import Settings
from antcrawl.model.task import Errand, ScriptRequest, Task, Visit
from antcrawl.model.urls import LOCAL_HOST, origin_of
from antcrawl.net.cookies import Cookies

_BEFORE_ALL = 1 << 40  # the priority of side requests, which others wait for
_SHELL_HINT = (
    "{} is empty until its scripts have run, so links may be missed; --render runs them (see the browser extra)"
)


class _Question(NamedTuple):
    max_bytes: int
    retries: bool
    script: ScriptRequest | None
    answer: asyncio.Future[Visit]


class Dispatcher:
    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        ledger: Ledger,
        cookies: Cookies,
        pool: Pool,
        spawn: Callable[[Coroutine[Any, Any, None]], None],
        wake: Callable[[], None],
        on_finished: Callable[[Task, Visit | None], None],
    ) -> None:
        self.frontier = Frontier(settings.concurrency, self._describe_host, settings.largest_site_first)
        self.robots = RobotsGate(settings.user_agent, self.ask)
        self.pages_left: int | None = None
        self.notes: dict[str, None] = {}
        self._plan, self._settings, self._scope, self._cookies, self._pool = plan, settings, ledger.scope, cookies, pool
        self._spawn, self._wake, self._on_finished = spawn, wake, on_finished
        self._sequel = Sequel(plan, settings, ledger.scope, ledger.admission)
        self._parked: dict[str, list[Task]] = {}  # by origin, until its robots.txt is in
        self._robots_loaded: dict[str, asyncio.Future[Permit]] = {}  # by origin, likewise
        self._asked: dict[int, _Question] = {}  # by the id of the task
        self._paces = [rule for rule in Rules(settings.rule).rules if rule.delay or rule.concurrency]
        self._ceilings: dict[str, int] = {}  # by host, from the rules
        self._hints_at_shells = settings.render == "off"

    async def ask(self, url: str, max_bytes: int, retries: bool = True, script: ScriptRequest | None = None) -> Visit:
        """One request outside the crawl, paced and retried like any other. The body is in `raw`."""
        task = Task(url, self._plan.host_key(url), wants.RAW, priority=_BEFORE_ALL)
        answer: asyncio.Future[Visit] = asyncio.get_running_loop().create_future()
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

    def obeys_robots(self, host: str, want: int = 0) -> bool:
        mode = self._settings.robots
        if mode == "off" or host == LOCAL_HOST:
            return False
        return mode == "all" or bool(want & wants.START) or self._scope.follows_host(host)

    def start(self, task: Task, now: float) -> None:
        """Do what a task from `Frontier.pop` needs."""
        if self._paces:
            self._apply_rules(task, now)
        if task.want & wants.RAW:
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
        if refusal is None and self.obeys_robots(task.host, task.want):
            permit = self.robots.permit(origin := origin_of(task.url), now)
            if permit is None:
                self._park(task, origin, now)
                return
            self._apply_crawl_delay(task.host, permit)
            refusal = permit.refusal(task.url, has_copy=task.previous is not None and self._plan.mode == "crawl")
        if refusal:
            self._finish_unsent(task, refusal, now)
        elif self._takes_page_budget(task):
            errand = errand_for(task, self._cookies.header_for(task.url))
            if task.previous and task.previous.run < self._plan.read_alike_since:
                errand.etag = errand.last_modified = None
            self._pool.submit(task, errand)
        else:
            self._leave_pending(task, now)

    def receive(self, task: Task, visit: Visit, now: float) -> None:
        result = visit.result
        self.frontier.release(task, now, (result.status, result.first_byte, visit.retry_after))
        question = self._asked[id(task)] if task.want & wants.RAW else None
        if visit.set_cookies:
            self._cookies.update(task.url, visit.set_cookies)
        if result.is_shell and self._hints_at_shells and task.want & wants.LINKS:
            self._hints_at_shells = False
            self.notes[_SHELL_HINT.format(task.url)] = None
        if (question is None or question.retries) and (wait := self._sequel.retry_wait(task, visit)) is not None:
            task.attempt += 1
            self.frontier.push(task, now, wait)
        elif question:
            del self._asked[id(task)]
            if not question.answer.done():
                question.answer.set_result(visit)
        elif hop := self._sequel.next_hop(task, visit, self._cookies):
            self.frontier.push(hop, now)
        else:
            if task.want & wants.START:
                self.frontier.promote(task.host, self._settings.host_concurrency, now)
            self._on_finished(task, visit)

    def _is_reusable(self, task: Task) -> bool:
        max_age = self._settings.max_age
        if not max_age or self._plan.mode != "check" or task.want & wants.LINKS or self._scope.owns(task.host):
            return False
        return is_young(task, max_age, time.time())

    def _send_question(self, task: Task, now: float) -> None:
        max_bytes, _, script, answer = self._asked[id(task)]
        if answer.cancelled():
            del self._asked[id(task)]
            self.frontier.release(task, now)
            return
        cookie = "" if script and script.anonymous else self._cookies.header_for(task.url)
        self._pool.submit(task, Errand(task.url, task.want, cookie, max_bytes=max_bytes, script=script))

    def _apply_rules(self, task: Task, now: float) -> None:
        """Pace belongs to a host, so a rule holds for all of it from the first URL that matches."""
        host = self.frontier.hosts[task.host]
        for rule in self._paces:
            if rule.pattern.search(task.url):
                host.pace.delay = max(host.pace.delay, rule.delay or 0)
                if rule.concurrency:
                    self._ceilings[host.name] = min(rule.concurrency, self._ceilings.get(host.name, rule.concurrency))
        if host.name in self._ceilings:
            host.pace.set_ceiling(self._ceilings[host.name])
        self.frontier.schedule(host, now)

    def _describe_host(self, host: str) -> tuple[HostPace, bool]:
        settings = self._settings
        if host == LOCAL_HOST:
            return HostPace(settings.concurrency), True
        on_site = self._scope.follows_host(host)
        return HostPace(
            settings.host_concurrency if on_site else settings.external_concurrency, settings.delay
        ), on_site

    def _finish_unsent(self, task: Task, result: Result | None, now: float) -> None:
        self.frontier.release(task, now)
        self._on_finished(task, Visit(result) if result else None)

    def _takes_page_budget(self, task: Task) -> bool:
        if self.pages_left is None or task.attempt or task.trail:
            return True
        if not task.want & wants.LINKS:
            return True
        self.pages_left -= 1
        return self.pages_left >= 0

    def _leave_pending(self, task: Task, now: float) -> None:
        self.frontier.release(task, now)
        self.frontier.settled([task])
        self.frontier.close(self.frontier.hosts[task.host], now)

    def _park(self, task: Task, origin: str, now: float) -> None:
        self.frontier.release(task, now)
        self._need_robots(origin, task.host)
        self._parked.setdefault(origin, []).append(task)

    def _need_robots(self, origin: str, host: str) -> asyncio.Future[Permit]:
        if origin not in self._robots_loaded:
            self._robots_loaded[origin] = asyncio.get_running_loop().create_future()
            self._spawn(self._load_robots(origin, host))
        return self._robots_loaded[origin]

    async def _load_robots(self, origin: str, host: str) -> None:
        permit = await self.robots.load(origin)
        now = time.monotonic()
        if self._apply_crawl_delay(host, permit):
            pace = self.frontier.host(host).pace
            pace.pause_until(now + pace.delay)
            self.notes[f"{host} asks for a Crawl-delay of {pace.delay:g} s"] = None
        self._robots_loaded.pop(origin).set_result(permit)
        for place, task in enumerate(self._parked.pop(origin, ())):
            if place == 0 or task.trail or task.attempt:
                self.frontier.push(task, now)
            else:  # back to the store's queue, where what the first pages link to may outrank it
                self.frontier.settled([task])
                self.frontier.announce(task.host, 1, reorder=True)
        self._wake()

    def _apply_crawl_delay(self, host: str, permit: Permit) -> bool:
        delay = permit.rules.crawl_delay
        if not delay or delay <= (pace := self.frontier.host(host).pace).delay:
            return False
        pace.delay = delay
        self.frontier.schedule(self.frontier.host(host), time.monotonic())
        return True
