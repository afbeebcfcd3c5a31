"""One page's stay in the browser: answering its requests, and waiting until it has settled."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from playwright.async_api import Page, Route

_POLL_SECONDS, _QUIET_POLLS = 0.05, 3
_MAX_RESTLESS_SECONDS = 3.0  # for a page that animates or polls without end
_MAX_REQUESTS = 1_000  # of one page
_SERVED = ("script", "xhr", "fetch")
_ENDLESS = ("eventsource", "websocket")


@dataclass(slots=True)
class Asked:
    url: str
    method: str
    headers: dict[str, str]
    body: bytes | None
    is_script: bool


@dataclass(slots=True)
class Served:
    status: int
    body: bytes
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(slots=True)
class Rendered:
    html: str
    settled: bool  # false if it was still waiting for an answer
    requested: list[str] = field(default_factory=list)  # the URLs that it asked for with GET, answered or not


Serve = Callable[[Asked], Awaitable[Served | None]]

# Failing these would set off handlers that change the page, and their content adds no links.
_STAND_INS = {
    "image": Served(200, b'<svg xmlns="http://www.w3.org/2000/svg"/>', {"content-type": "image/svg+xml"}),
    "stylesheet": Served(200, b"", {"content-type": "text/css"}),
}


class Tab:
    """Shows one page after another. `answer` must be routed to for every request of its context."""

    def __init__(self, page: Page, origin: str) -> None:
        self.page, self.origin = page, origin
        self.uses = 0
        self._serve: Serve | None = None
        self._document: Served | None = None
        self._waiting: set[asyncio.Future[Served | None]] = set()
        self._requests = 0
        self._requested: dict[str, None] = {}
        self._leaves_for: str | None = None

    async def run(self, url: str, document: Served, serve: Serve, patience: float, timeout: float) -> Rendered:
        self._document, self._serve, self._requests, self._leaves_for = document, serve, 0, None
        self.uses += 1
        self._requested = {}
        try:
            await self.page.goto(url, wait_until="commit", timeout=timeout * 1000)
            settled = await self._settle(patience, timeout)
            html = await asyncio.wait_for(self.page.evaluate("to => __antcrawl.html(to)", self._leaves_for), timeout)
            return Rendered(str(html), settled, list(self._requested))
        finally:
            self._serve = None
            for request in self._waiting:
                request.cancel()

    async def clear(self, timeout: float) -> None:
        """Ends the last page. The next one's first script empties the storage."""
        async with asyncio.timeout(timeout):
            await self.page.goto("about:blank", wait_until="commit")
            await self.page.context.clear_cookies()
            for popup in self.page.context.pages[1:]:
                await popup.close()

    async def answer(self, route: Route) -> None:
        # The page may be closed at any moment, and its requests with it.
        with contextlib.suppress(Exception, asyncio.CancelledError):
            served = await self._find_answer(route)
            if served is None:
                await route.abort("aborted")
            else:
                await route.fulfill(status=served.status, headers=served.headers, body=served.body)

    async def _find_answer(self, route: Route) -> Served | None:
        request = route.request
        if request.is_navigation_request():
            if self._document:
                document, self._document = self._document, None
                return document
            if request.method == "GET" and request.frame == self.page.main_frame:
                self._leaves_for = self._leaves_for or request.url
            return Served(204, b"")  # stay on this page; frames and destinations are links, with visits of their own
        if request.method == "GET" and request.resource_type not in _ENDLESS and len(self._requested) < _MAX_REQUESTS:
            self._requested[request.url] = None
        if request.resource_type not in _SERVED or self._serve is None or self._requests >= _MAX_REQUESTS:
            return _STAND_INS.get(request.resource_type)
        self._requests += 1
        is_script = request.resource_type == "script"
        asked = Asked(request.url, request.method, request.headers, request.post_data_buffer, is_script)
        answer = asyncio.ensure_future(self._serve(asked))
        self._waiting.add(answer)
        answer.add_done_callback(self._waiting.discard)
        return await answer

    async def _settle(self, patience: float, timeout: float) -> bool:
        """Waits until no request or short timer is pending and the page has stopped changing."""
        deadline = time.monotonic() + patience
        last, quiet, restless = None, 0, 0.0
        while quiet < _QUIET_POLLS and restless < _MAX_RESTLESS_SECONDS:
            if time.monotonic() > deadline:
                return not self._waiting
            await asyncio.sleep(_POLL_SECONDS)
            if self._waiting:
                quiet = 0
                continue
            busy, size = await asyncio.wait_for(self.page.evaluate("__antcrawl.state()"), timeout)
            busy = busy and not self._leaves_for
            state = (size, self._requests)
            quiet = quiet + 1 if state == last and not busy and not self._waiting else 0
            last, restless = state, restless + _POLL_SECONDS
        return True
