"""Answers what a rendered page asks for, under the rules of any other request of the run."""

import asyncio

from antcrawl.config.settings import Settings
from antcrawl.engine.engine import Engine
from antcrawl.extract.reader import MAX_PARSED_BYTES
from antcrawl.features.render.tab import Asked, Served
from antcrawl.model.request import Request
from antcrawl.model.result import Reason
from antcrawl.model.urls import LOCAL_HOST, WEB_SCHEMES, normalize, origin_of
from antcrawl.policy.logins import looks_like_action
from antcrawl.policy.rewriting import rewriter
from antcrawl.policy.verdict import describe_status

_MAX_HOPS, _MAX_NOTES = 10, 5
_CACHE_BYTES = 64 << 20
# The HTTP client sets these itself.
_NOT_PASSED_ON = ("host", "cookie", "user-agent", "connection", "content-length", "accept-encoding", "if-", "sec-")
_NOT_PASSED_BACK = ("content-length", "content-encoding", "transfer-encoding", "connection", "set-cookie", "link")
_ALLOWED_ORIGIN = "access-control-allow-origin"


class ScriptGate:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._scripts: dict[tuple[str, str | None, bool], asyncio.Future[Served | None]] = {}
        self._cached_bytes = 0
        self._remap = rewriter(Settings(remap=engine.settings.remap), False) if engine.settings.remap else None
        self._noted: set[tuple[str, str]] = set()

    async def serve(self, asked: Asked, page_host: str) -> Served | None:
        """None if the request is refused or fails."""
        own_page = page_host == LOCAL_HOST or self._engine.ledger.scope.owns(page_host)
        if not asked.is_script or (page_host != LOCAL_HOST and self._engine.plan.mount_of(asked.url)):
            return await self._fetch(asked, page_host, own_page)
        # The pages of a site share their scripts, so each is fetched once.
        key = (asked.url, asked.headers.get("origin"), own_page)
        if key not in self._scripts:
            if self._cached_bytes > _CACHE_BYTES:
                self._scripts, self._cached_bytes = {}, 0
            self._scripts[key] = answer = asyncio.get_running_loop().create_future()
            self._engine.spawn(self._fetch_script(answer, asked, page_host, own_page))
        return await asyncio.shield(self._scripts[key])

    async def _fetch_script(
        self, answer: asyncio.Future[Served | None], asked: Asked, page_host: str, own_page: bool
    ) -> None:
        served = await self._fetch(asked, page_host, own_page)
        self._cached_bytes += 1024 + len(served.body if served else b"")
        answer.set_result(served)

    async def _fetch(self, asked: Asked, page_host: str, own_page: bool) -> Served | None:
        """Redirects are followed here, because the browser would follow them without asking."""
        headers = {name.title(): value for name, value in asked.headers.items() if not name.startswith(_NOT_PASSED_ON)}
        request = Request(asked.url, asked.method, headers, asked.body, anonymous=not own_page)
        url, crossed = (normalize(asked.url) or "").partition("#")[0], False
        if self._remap:
            url = self._remap(url)
        for _ in range(_MAX_HOPS):
            if refusal := await self._refusal(url, request.method, page_host):
                self._note(url, refusal)
                return None
            retries = request.method != "POST"
            fetched = await self._engine.dispatcher.ask(url, MAX_PARSED_BYTES, retries=retries, script=request)
            result = fetched.result
            if result.location is None:
                break
            location = result.location.partition("#")[0]
            if result.status in (301, 302, 303) and request.method == "POST":
                request = Request(url, "GET", request.headers, anonymous=request.anonymous)
            if not location.startswith(WEB_SCHEMES) or origin_of(location) != origin_of(url):
                crossed |= not self._engine.plan.mount_of(location)
                request.headers = {name: value for name, value in request.headers.items() if name != "Authorization"}
            url = location
        if result.reason is Reason.MISSING_FILE:
            return Served(404, b"")
        if result.status is None or result.reason or result.location:
            self._note(url, result.message or "too many redirects")
            return None
        if asked.is_script and not result.succeeded:
            self._note(url, describe_status(result.status))
        answer = {name.lower(): value for name, value in result.headers if name.lower() not in _NOT_PASSED_BACK}
        if _ALLOWED_ORIGIN not in answer:
            if crossed and not asked.is_script:
                return None  # the browser would take another origin's answer for this one's
            answer[_ALLOWED_ORIGIN] = "https://nobody.invalid"  # without one, Playwright lets every origin read it
        return Served(result.status, fetched.raw, answer)

    async def _refusal(self, url: str, method: str, page_host: str) -> str | None:
        engine = self._engine
        plan, settings = engine.plan, engine.settings
        if not url.startswith(WEB_SCHEMES) and not (page_host == LOCAL_HOST and plan.mount_of(url)):
            return "not an http or https URL"
        if refusal := engine.ledger.admission.start(url).refusal:
            return refusal.message
        host = plan.host_key(url)
        if settings.no_external and not engine.ledger.scope.owns(host):
            return "on another host, with --no-external"
        careful = plan.has_credentials and not settings.follow_actions
        if method not in ("GET", "HEAD", "POST"):
            return f"{method} could change something"
        if careful and host != LOCAL_HOST and (method == "POST" or looks_like_action(url)):
            return "it could be an action (--follow-actions allows it)"
        if engine.dispatcher.obeys_robots(host) and (forbidden := await engine.dispatcher.robots_refusal(url)):
            return forbidden.message
        return None

    def _note(self, url: str, why: str) -> None:
        """A page without its script or data lacks links, which must not pass in silence."""
        key = (self._engine.plan.host_key(url) if url.startswith(WEB_SCHEMES) else "", why)
        if key not in self._noted and len(self._noted) < _MAX_NOTES:
            self._noted.add(key)
            self._engine.dispatcher.notes[f"a rendered page did not get {url.partition('?')[0][:200]}: {why}"] = None
