"""What follows a visit: another try, the next hop of a redirect, or the end of the task.

A redirect is normally just an edge to another row, so its destination is fetched once however many URLs lead there.
It is followed within the task only where the next answer depends on this one: a cookie was set, a start is finding
where it lands, a login may have been lost, or the edges form a loop that a newer cookie may open.
"""

import time
from collections import OrderedDict

from msgspec.structs import replace

from antcrawl.config.rules import Rules
from antcrawl.config.settings import Settings
from antcrawl.http.cookies import Cookies
from antcrawl.model import need
from antcrawl.model.errors import LoginError
from antcrawl.model.plan import Plan
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.model.result import Reason, Result
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import LOCAL_HOST, WEB_SCHEMES
from antcrawl.policy.admission import Admission
from antcrawl.policy.credentials import has_site_credentials
from antcrawl.policy.logins import is_sent_to_login
from antcrawl.policy.retry import MAX_RETRY_AFTER, retry_wait
from antcrawl.policy.scope import Scope

_REFUSALS_BEFORE_GIVING_UP = 3
_429S_BEFORE_GIVING_UP = 6
_SILENCES_BEFORE_GIVING_UP = 8
_EDGES_KEPT = 20_000


class Sequel:
    def __init__(self, plan: Plan, settings: Settings, scope: Scope, admission: Admission) -> None:
        self._plan, self._settings, self._scope, self._admission = plan, settings, scope, admission
        self._rules = Rules(settings.rule, settings.accept)
        self._logged_in = has_site_credentials(settings)
        self._strikes: dict[str, int] = {}  # by host: bad answers in a row
        self._given_up: dict[str, Result] = {}
        self._edges: OrderedDict[str, str] = OrderedDict()  # the latest redirects that were left to other rows

    def given_up(self, host: str) -> Result | None:
        """The result for any URL on a host that is no longer asked."""
        result = self._given_up.get(host)
        return result and replace(result, fetched_at=time.time())

    def retry_wait(self, task: Task, fetched: FetchResult) -> float | None:
        if fetched.transient and self._rules.accepts(fetched.result.status, task.url):
            return None
        self._count_strike(task.host, fetched)
        if not fetched.transient or task.host in self._given_up:
            return None
        return retry_wait(task.attempt, self._settings.max_retries, fetched.retry_after)

    def next_hop(self, task: Task, fetched: FetchResult, cookies: Cookies) -> Task | None:
        """Raises `LoginError` when the chain ends at a login page."""
        location = fetched.result.location
        first = task.trail[0][0] if task.trail else task
        watches_login = task.host != LOCAL_HOST and bool(
            first.needs & need.START or (self._plan.has_credentials and self._sends_login(first))
        )
        if location and (watches_login or fetched.set_cookies or task.trail or self._may_open(task, location, cookies)):
            found = self._admission.redirect(location.partition("#")[0], task)
            if found and found.needs & need.FETCH:
                trail = (*task.trail, (task, fetched))
                return Task(
                    found.url,
                    found.host,
                    found.needs,
                    0,
                    found.depth,
                    found.hops,
                    found.lineage,
                    task.priority,
                    trail=trail,
                )
        landed = location or task.url
        if watches_login and (location or task.trail) and landed.startswith(WEB_SCHEMES):
            statuses = [hop.result.status for _, hop in (*task.trail, (task, fetched)) if hop.result.location]
            if is_sent_to_login(first.url, landed, statuses, fetched.result.asks_password):
                advice = (
                    "the credentials no longer work (if they never opened this URL, --exclude it)"
                    if self._plan.has_credentials
                    else "pass --cookies, --auth or --header"
                )
                raise LoginError(f"{first.url} leads to the login page {landed.partition('?')[0]}; {advice}")
        return None

    def _may_open(self, task: Task, location: str, cookies: Cookies) -> bool:
        """Note an edge. True if it closes a loop that may only have been met before some cookie was set."""
        if len(self._edges) >= _EDGES_KEPT:
            self._edges.popitem(last=False)
        self._edges[task.url] = location.partition("#")[0]
        chain = [task.url]
        while (url := self._edges.get(chain[-1])) and url not in chain and len(chain) <= MAX_REDIRECTS:
            chain.append(url)
        return url == task.url and any(map(cookies.header_for, chain))

    def _sends_login(self, task: Task) -> bool:
        return self._scope.owns(task.host) and (self._logged_in or bool(self._rules.headers_for(task.url)))

    def _count_strike(self, host: str, fetched: FetchResult) -> None:
        result = fetched.result
        if result.status in (429, 503) and (fetched.retry_after or 0) > MAX_RETRY_AFTER:
            most, reason = _REFUSALS_BEFORE_GIVING_UP, Reason.RATE_LIMITED
            why = f"asks for no requests for {fetched.retry_after:.0f} s"
        elif result.status == 429 and not self._scope.follows_host(host):
            # A host that says when to come back has earned more patience.
            most = _429S_BEFORE_GIVING_UP * (2 if fetched.retry_after else 1)
            reason, why = Reason.RATE_LIMITED, "keeps answering 429 Too Many Requests"
        elif result.reason is Reason.TIMEOUT and not self._scope.follows_host(host):
            most, reason, why = _SILENCES_BEFORE_GIVING_UP, Reason.TIMEOUT, "keeps timing out"
        else:
            self._strikes.pop(host, None)
            return
        self._strikes[host] = self._strikes.get(host, 0) + 1
        if self._strikes[host] >= most:
            self._given_up[host] = Result(reason=reason, message=f"not requested: the host {why}", uncertain=True)
