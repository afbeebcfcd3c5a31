"""A Chromium that reaches no network: whatever a page asks for is handed to the caller.

Three things keep it in. Every request is intercepted. No name or address resolves, which stops what is not a request,
such as WebSockets and preconnects. WebRTC, which needs no resolver, may use no UDP.
"""

from __future__ import annotations

import asyncio
import contextlib
import importlib.util
import os
import shutil
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from importlib.resources import files
from typing import TYPE_CHECKING

from antcrawl.model.errors import UsageError
from antcrawl.model.settings import Settings

if TYPE_CHECKING:
    from playwright.async_api import Browser as Chromium
    from playwright.async_api import Page, Playwright, Route

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_FLAGS = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
    "--disable-quic",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
_POLL_SECONDS, _QUIET_POLLS = 0.05, 3
_MOST_RESTLESS_SECONDS = 3.0  # for a page that animates or polls without end
_MOST_REQUESTS = 1_000  # of one page
_SERVED = ("script", "xhr", "fetch")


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


class RenderError(Exception):
    """One page could not be rendered."""


Serve = Callable[[Asked], Awaitable[Served | None]]

# Failing these would set off handlers that change the page, and their content adds no links.
_STAND_INS = {
    "image": Served(200, b'<svg xmlns="http://www.w3.org/2000/svg"/>', {"content-type": "image/svg+xml"}),
    "stylesheet": Served(200, b"", {"content-type": "text/css"}),
}


class Browser:
    def __init__(self, settings: Settings, note: Callable[[str], None]) -> None:
        if importlib.util.find_spec("playwright") is None:
            raise UsageError("--render needs the browser extra: pip install 'antcrawl[browser]'")
        names = [settings.browser] if settings.browser else _PROGRAMS
        self.program = next(filter(None, map(shutil.which, names)), None)
        if settings.browser and not self.program:
            raise UsageError(f"--browser: {settings.browser} is not a program")
        self._settings, self._note = settings, note
        self._pages = asyncio.Semaphore(settings.render_pages)
        self._starting = asyncio.Lock()
        self._playwright: Playwright | None = None
        self._chromium: Chromium | None = None
        self._script = files("antcrawl.net").joinpath("browser.js").read_text()

    async def start(self) -> Chromium:
        """Starts the browser, or starts it again after a crash."""
        from playwright.async_api import async_playwright

        async with self._starting:
            self._playwright = self._playwright or await async_playwright().start()
            if self._chromium is None or not self._chromium.is_connected():
                self._chromium = await self._launch(self._playwright)
            return self._chromium

    async def close(self) -> None:
        if self._playwright:
            with contextlib.suppress(Exception):  # Ctrl-C may have reached its driver first
                async with asyncio.timeout(10):
                    await self._playwright.stop()

    async def render(self, url: str, page: Served, serve: Serve, patience: float) -> Rendered:
        """`page` is the answer for `url` itself. `patience` is how long to wait for what the page asks for."""
        async with self._pages:
            chromium = await self.start()
            context = None
            try:
                # A context of its own keeps one page's storage and crashes from the next.
                context = await chromium.new_context(
                    user_agent=self._settings.user_agent, service_workers="block", accept_downloads=False
                )
                await context.add_init_script(self._script)
                tab = _Tab(await context.new_page(), page, serve)
                await context.route("**/*", tab.answer)
                return await tab.run(url, patience, self._settings.timeout)
            except TimeoutError:
                raise RenderError(f"its scripts kept the browser busy for {self._settings.timeout:g} s") from None
            except Exception as error:  # Playwright raises a plain `Exception` when its driver is gone
                raise RenderError(_first_line(error)) from error
            finally:
                if context:
                    with contextlib.suppress(Exception):
                        await asyncio.wait_for(context.close(), 10)

    async def _launch(self, playwright: Playwright) -> Chromium:
        from playwright.async_api import Error

        program = self.program or playwright.chromium.executable_path
        if not os.path.exists(program):
            raise UsageError(
                "--render needs Chromium: put it on PATH, name it with --browser, or run 'playwright install chromium'"
            )

        async def launch(sandbox: bool) -> Chromium:
            return await playwright.chromium.launch(
                executable_path=program, args=_FLAGS, chromium_sandbox=sandbox, handle_sigint=False
            )

        if not (hasattr(os, "geteuid") and os.geteuid() == 0):
            with contextlib.suppress(Error):
                return await launch(sandbox=True)
        try:
            chromium = await launch(sandbox=False)
        except Error as error:
            raise UsageError(f"--render: {program} does not start as a browser: {_first_line(error)}") from None
        self._note("Chromium runs without its sandbox, which it cannot use as root or on this system")
        return chromium


class _Tab:
    def __init__(self, page: Page, document: Served, serve: Serve) -> None:
        self._page, self._serve = page, serve
        self._document: Served | None = document
        self._waiting: set[asyncio.Future[Served | None]] = set()
        self._requests = 0
        self._leaves_for: str | None = None

    async def run(self, url: str, patience: float, timeout: float) -> Rendered:
        try:
            await self._page.goto(url, wait_until="commit", timeout=timeout * 1000)
            settled = await self._settle(patience, timeout)
            html = await asyncio.wait_for(self._page.evaluate("to => __antcrawl.html(to)", self._leaves_for), timeout)
            return Rendered(str(html), settled)
        finally:
            for request in self._waiting:
                request.cancel()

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
            if request.method == "GET" and request.frame == self._page.main_frame:
                self._leaves_for = self._leaves_for or request.url
            return Served(204, b"")  # stay on this page; frames and destinations are links, with visits of their own
        if request.resource_type not in _SERVED or self._requests >= _MOST_REQUESTS:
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
        while quiet < _QUIET_POLLS and restless < _MOST_RESTLESS_SECONDS:
            if time.monotonic() > deadline:
                return not self._waiting
            await asyncio.sleep(_POLL_SECONDS)
            if self._waiting:
                quiet = 0
                continue
            busy, size = await asyncio.wait_for(self._page.evaluate("__antcrawl.state()"), timeout)
            busy = busy and not self._leaves_for
            state = (size, self._requests)
            quiet = quiet + 1 if state == last and not busy and not self._waiting else 0
            last, restless = state, restless + _POLL_SECONDS
        return True


def _first_line(error: Exception) -> str:
    return (str(error).splitlines() or [type(error).__name__])[0][:200]
