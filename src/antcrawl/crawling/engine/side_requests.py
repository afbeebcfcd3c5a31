"""The one path for requests that are not stored: robots.txt, probes, and what a rendered page asks for.

Each hop waits in the frontier like any task, ahead of its host's others, and the dispatcher sends it.
"""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import NamedTuple

from msgspec.structs import replace

from antcrawl.crawling.admission import Admission
from antcrawl.crawling.engine.robots_cache import RobotsCache
from antcrawl.crawling.engine.state import RunState
from antcrawl.crawling.frontier.frontier import Frontier
from antcrawl.crawling.robots.parser import MAX_ROBOTS_BYTES, product_token
from antcrawl.crawling.robots.replies import RobotsPolicy, read_policy
from antcrawl.http.cookies import Cookies
from antcrawl.http.redirects import crosses_origins, redirected
from antcrawl.model import need
from antcrawl.model.request import Request
from antcrawl.model.result import Reason, Result, describe_endless_redirects
from antcrawl.model.side_response import SideResponse, Veto
from antcrawl.model.task import FetchResult, Lane, Task
from antcrawl.model.urls import LOCAL_HOST, WEB_SCHEMES, origin_of, target_of
from antcrawl.support.workspace import MAX_PARSED_BYTES

_MAX_ROBOTS_REDIRECTS = 5

_Guard = Callable[[Request, Sequence[str]], Awaitable[Result | None]]


class Pending(NamedTuple):
    request: Request
    retries: bool
    reply: asyncio.Future[FetchResult]
    cookies: Cookies | None  # the jar of an `exchange`


_Share = Callable[[str, Callable[[], Awaitable[SideResponse]]], Awaitable[SideResponse]]


class SideRequests:
    def __init__(self, admission: Admission, frontier: Frontier, state: RunState, share_robots: _Share) -> None:
        """`share_robots` is `Coordination.robots_file`."""
        self.pending: dict[int, Pending] = {}  # by the id of the task
        self.robots = RobotsCache(state, self._fetch_robots)
        self._plan, self._admission, self._frontier = admission.plan, admission, frontier
        self._state, self._share_robots = state, share_robots

    async def fetch(
        self, request: Request, max_redirects: int, retries: bool, robots_everywhere: bool, veto: Veto | None
    ) -> SideResponse:
        """See `Crawl.fetch`."""

        async def guard(hop: Request, redirects: Sequence[str]) -> Result | None:
            if refusal := self._refusal(hop.url, redirects):
                return refusal
            if veto and (why := veto(hop)):
                return Result(reason=Reason.EXCLUDED, message=why)
            if not self._admission.obeys_robots(self._plan.host_key(hop.url), robots_everywhere):
                return None
            return (await self.robots.get(origin_of(hop.url))).refusal(hop.url)

        return await self._follow(request, max_redirects, retries, guard)

    async def send(self, request: Request, retries: bool, cookies: Cookies | None = None) -> FetchResult:
        """Make one request, with no guard, and give its reply unparsed."""
        request = replace(request, needs=need.RAW, max_bytes=request.max_bytes or MAX_PARSED_BYTES)
        task = Task(request.url, self._plan.host_key(request.url), need.RAW, lane=Lane.SIDE)
        reply: asyncio.Future[FetchResult] = asyncio.get_running_loop().create_future()
        self.pending[id(task)] = Pending(request, retries and request.method != "POST", reply, cookies)
        self._frontier.push(task, self._state.now())
        self._state.wake()
        return await reply

    async def _fetch_robots(self, origin: str) -> RobotsPolicy:
        async def guard(hop: Request, redirects: Sequence[str]) -> Result | None:
            if hop.url.startswith(WEB_SCHEMES) and target_of(hop.url) == "/robots.txt":
                return None  # an exclusion such as `\.txt$` must not turn robots.txt off
            return self._refusal(hop.url, redirects)

        request = Request(origin + "/robots.txt", max_bytes=MAX_ROBOTS_BYTES + 1)
        fetch = partial(self._follow, request, _MAX_ROBOTS_REDIRECTS, True, guard)
        url, fetched, _, refused = await self._share_robots(origin, fetch)
        if refused:  # it redirects to where we may not go, which is as if there were no file
            policy = RobotsPolicy()
        else:
            token = product_token(self._admission.settings.user_agent)
            policy = read_policy(fetched.result, fetched.raw, token, redirected_away=origin_of(url) != origin)
        policy.is_missing = not policy.ban and b"user-agent" not in fetched.raw.lower()
        return policy

    def _refusal(self, url: str, redirects: Sequence[str]) -> Result | None:
        host_key = self._plan.host_key
        from_disk = all(host_key(earlier) == LOCAL_HOST for earlier in redirects)
        if not url.startswith(WEB_SCHEMES) and not (from_disk and self._plan.mount_of(url)):
            return Result(reason=Reason.SCHEME, message="not an http or https URL")
        # The caller chose the first URL. Only a server's redirect can lead to an action by surprise.
        refusal = self._admission.excluded(url) or (self._admission.action(url, host_key(url)) if redirects else None)
        return refusal and Result(reason=refusal.reason, message=refusal.message)

    async def _follow(self, request: Request, max_redirects: int, retries: bool, guard: _Guard) -> SideResponse:
        redirects: list[str] = []
        while True:
            if refusal := await guard(request, redirects):
                return SideResponse(request.url, FetchResult(refusal), redirects, refused=True)
            fetched = await self.send(request, retries)
            location = fetched.result.location
            if not location or len(redirects) >= max_redirects:
                if location and redirects:
                    fetched.result.message = describe_endless_redirects(request.url in redirects, max_redirects)
                return SideResponse(request.url, fetched, redirects)
            redirects.append(request.url)
            request = redirected(request, fetched.result.status, location)
            if crosses_origins(redirects[-1], request.url):
                request.headers.pop("Referer", None)  # it was chosen for the origin that was asked
