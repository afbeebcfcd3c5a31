"""Decides whether a row's redirect is followed at once, within its task.

A redirect is normally just an edge to another row, so its destination is fetched once however many URLs lead there.
It is followed at once only where the next answer depends on this one: a cookie was set, the URL is a start, the
request was a POST, a login may have been lost, or the edges form a loop that a newer cookie may open.
"""

from collections import OrderedDict

from msgspec.structs import replace

from antcrawl.config.rules import UrlRules
from antcrawl.crawling.engine.extension import Crawl
from antcrawl.crawling.logins import is_sent_to_login
from antcrawl.http.credentials import has_site_credentials
from antcrawl.model import need
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import LOCAL_HOST, WEB_SCHEMES
from antcrawl.support.errors import LoginError

_EDGES_KEPT = 20_000


class RedirectFollower:
    def __init__(self, crawl: Crawl) -> None:
        self._plan, self._scope, self._admission = crawl.plan, crawl.scope, crawl.admission
        self._cookies, settings = crawl.cookies, crawl.settings
        self._rules = UrlRules(settings.rule)
        self._logged_in = has_site_credentials(settings)
        self._has_only_auth = bool(settings.auth) and not (settings.header or settings.cookies)
        self._logs_in = bool(settings.login_url)  # then a lost login is renewed, in `Extension.intercept`
        self._edges: OrderedDict[str, str] = OrderedDict()  # the latest redirects that were left to other rows

    def next_hop(self, task: Task, fetched: FetchResult) -> Task | None:
        """Raises `LoginError` when the chain ends at a login page."""
        location = fetched.result.location
        first = task.first
        watches_login = task.host != LOCAL_HOST and bool(
            first.needs & need.START or (self._plan.has_credentials and self._sends_login(first))
        )
        is_chained = watches_login or fetched.set_cookies or task.trail or not task.is_repeatable
        if location and (is_chained or self._closes_cookie_loop(task, location)):
            found = self._admission.redirect(location.partition("#")[0], task, fetched.result.status)
            # A POST that keeps its method waits in its own row, so that it is not sent twice.
            if found and found.needs & need.FETCH and (found.request is None or found.request.is_repeatable):
                hop = Task(found.url, found.host, found.needs, 0, found.depth, found.hops, found.lineage, task.priority)
                return replace(hop, lane=task.lane, trail=(*task.trail, (task, fetched)), request=found.request)
        landed = location or task.key
        if watches_login and not self._logs_in and (location or task.trail) and landed.startswith(WEB_SCHEMES):
            statuses = [hop.result.status for _, hop in (*task.trail, (task, fetched)) if hop.result.location]
            is_shut_out = is_sent_to_login(first.key, landed, statuses, fetched.result.asks_password)
            if is_shut_out and not self._is_added(first):
                advice = (
                    "no form was filled in (name that page with --login-url, or --exclude this URL)"
                    if self._has_only_auth
                    else "the credentials no longer work (if they never opened this URL, --exclude it)"
                    if self._plan.has_credentials
                    else "pass --login-url, --cookies, --auth or --header"
                )
                raise LoginError(f"{first.key} leads to the login page {landed.partition('?')[0]}; {advice}")
        return None

    def _closes_cookie_loop(self, task: Task, location: str) -> bool:
        """Record an edge. Returns whether it closes a loop whose URLs now have cookies, which may get past it."""
        if len(self._edges) >= _EDGES_KEPT:
            self._edges.popitem(last=False)
        self._edges[task.key] = location.partition("#")[0]
        chain = [task.key]
        while (url := self._edges.get(chain[-1])) and url not in chain and len(chain) <= MAX_REDIRECTS:
            chain.append(url)
        return url == task.key and any(map(self._cookies.header_for, chain))

    def _is_added(self, task: Task) -> bool:
        """A start from `antcrawl add` that needs a login must not stop a crawl that does well without."""
        return bool(task.needs & need.START) and not task.hops and task.key not in self._plan.starts

    def _sends_login(self, task: Task) -> bool:
        return self._scope.owns(task.host) and (self._logged_in or bool(self._rules.headers_for(task.key)))
