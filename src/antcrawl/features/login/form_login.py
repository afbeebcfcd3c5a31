"""--login-url: logs in before anything else is requested, and again whenever the session has ended.

A reply that asks for a login is held back until it is known why. If the session has ended, it is renewed and the
request is sent again. If the session lives, the page is closed to this account, and the reply stands.
"""

import asyncio
import re
from collections import Counter, deque
from collections.abc import Awaitable, Callable, Sequence
from typing import TYPE_CHECKING

from antcrawl.config.settings import Settings
from antcrawl.crawling.engine.extension import Extension, Interception
from antcrawl.crawling.logins import is_sent_to_login, looks_like_login
from antcrawl.features.login.check import may_be_a_guests, once_a_start_answers
from antcrawl.features.login.visitor import Visitor
from antcrawl.http.cookies import Cookies
from antcrawl.model import need
from antcrawl.model.cookie import SavedCookie
from antcrawl.model.result import Reason, Result
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import LOCAL_HOST
from antcrawl.support.errors import LoginError, LoginFault

if TYPE_CHECKING:
    from antcrawl.features.login.shared import SharedSession

_RESENDS_BEFORE_TRIAL, _MAX_RESENDS = 3, 24
_TRUSTED_SECONDS = 30.0  # for so long a new session counts as alive, if no page can tell
_OUTAGE_WAIT = 2.0
_RECENT_PAGES = 3


class FormLogin(Extension):
    def __init__(self, settings: Settings, saved: Sequence[SavedCookie]) -> None:
        self._settings, self._saved = settings, saved
        self._check = re.compile(settings.login_check) if settings.login_check else None
        self._lock = asyncio.Lock()
        self._shared: SharedSession | None = None
        self._doubts = 0  # counts the replies that asked for a login
        self._alive_after = 0  # the session was seen alive after so many of them
        self._trusted_until = 0.0
        self._renewed_for: set[str] = set()
        self._asked_twice: set[str] = set()
        self._logouts: Counter[str] = Counter()  # URLs that end the session, without their tokens

    async def on_start(self) -> None:
        self._visitor = Visitor(self.crawl, self._settings, self._saved)
        self._witness = Witness(self._visitor)
        self._first_hold = self.crawl.hold("logging in", side_requests=True)
        if self.crawl.store.shared:
            from antcrawl.features.login.shared import SharedSession

            self._shared = SharedSession(self.crawl)

    async def run(self) -> None:
        await self._renew()
        while self._shared and self._shared.age:  # another worker opened it, and perhaps long ago
            is_alive = await self._witness.says_alive(self.crawl.cookies)
            if is_alive or (is_alive is None and self._shared.age < _TRUSTED_SECONDS):
                break
            await self._renew()
        self._first_hold.release()

    def intercept(self, task: Task, reply: FetchResult | None) -> Interception | None:
        if reply:
            return self._review(task, reply)
        # A URL that has ended the login twice is skipped, whatever its token. Once may be chance.
        is_logout = self._logouts and not task.trail and self._logouts[_without_tokens(task.key)] > 1
        return _skip_logout() if is_logout else None

    def _review(self, task: Task, fetched: FetchResult) -> Interception | None:
        first, result = task.first, fetched.result
        if first.host == LOCAL_HOST or not self.crawl.scope.owns(first.host) or first.key.endswith("/robots.txt"):
            return None
        shows_form = result.asks_password and not looks_like_login(first.address)
        if shows_form or self._visitor.signs.turns_away(first.address, result):
            self._doubts += 1
            return self._settle(task, fetched, self._doubts)
        if self._check and may_be_a_guests(self._check, task, fetched):
            self._doubts += 1
            return self._confirm(task, fetched, self._doubts)
        if result.succeeded and first.is_repeatable and not (task.trail or task.needs & need.RAW):
            self._witness.recent.append(task.address)
        return None

    async def _confirm(self, task: Task, fetched: FetchResult, doubt: int) -> FetchResult | None:
        """Let a reply that does not match --login-check stand only if its session outlived it."""
        first = task.first
        async with self._lock:
            is_current = task.session == first.session == self.crawl.cookies.session
            if is_current and await self._has_outlived(doubt):
                return fetched
            if first.resends >= _MAX_RESENDS:
                url = first.address.partition("?")[0]
                raise LoginError(f"{url} is a guest's page after every new login; if it ends the session, --exclude it")
            if is_current:
                await self._renew()
            return None

    async def _has_outlived(self, doubt: int) -> bool:
        """Test the session. If no page can tell, as when the witness is down, the starts must match --login-check."""
        if (is_alive := await self._is_alive(doubt)) is not None:
            return is_alive

        async def test() -> bool | None:
            opened = [await self._visitor.opens(start, self.crawl.cookies) for start in self._visitor.starts]
            return False if False in opened else any(opened) or None

        doubts = self._doubts
        if is_logged_in := await once_a_start_answers(self.crawl, test):
            self._alive_after = doubts
        return is_logged_in

    async def _settle(self, task: Task, fetched: FetchResult, doubt: int) -> FetchResult | None:
        first, cookies = task.first, self.crawl.cookies
        async with self._lock:
            is_current = task.session == first.session == cookies.session
            is_alive = await self._is_alive(doubt) if is_current else False
            if is_alive or (is_alive is None and self.crawl.now() < self._trusted_until):
                # Where the login is in a cookie, a late reply can bring an ended session back. So it is asked twice.
                if first.is_repeatable and first.key not in self._asked_twice:
                    self._asked_twice.add(first.key)
                    return None
                self._asked_twice.discard(first.key)
                return self._closed(task, fetched)
            self._asked_twice.discard(first.key)
            if first.resends >= _MAX_RESENDS:
                url = first.address.partition("?")[0]
                raise LoginError(f"{url} asks for a login after every new one; if it ends the session, --exclude it")
            is_due = first.resends % (_RESENDS_BEFORE_TRIAL + 1) == _RESENDS_BEFORE_TRIAL
            if first.is_repeatable and (is_due or is_alive is None):
                if not is_current and await self._visitor.opens(first.address, cookies):
                    return None  # it only shared its sessions with a request that ended them
                return await self._try_alone(task, fetched)
            if is_alive is None:  # a POST cannot be tried alone, so it gets one new session
                if first.key in self._renewed_for:
                    return self._closed(task, fetched)
                self._renewed_for.add(first.key)
            if is_current:
                await self._renew()
            return None

    async def _is_alive(self, doubt: int) -> bool | None:
        """Test the session. One test serves all the replies that came before it."""
        if doubt <= self._alive_after:
            return True
        doubts = self._doubts
        is_alive = await self._witness.says_alive(self.crawl.cookies)
        if is_alive:
            self._alive_after = doubts
        return is_alive

    async def _try_alone(self, task: Task, fetched: FetchResult) -> FetchResult | None:
        """Ask for the URL in a new session that no other request has used, or can have ended."""
        url, outcome = task.first.address, list[FetchResult]()

        async def log_in() -> list[SavedCookie]:
            jar = await self._log_in()
            is_open = await self._visitor.opens(url, jar)
            if is_open is not False:
                if is_open and await self._visitor.opens(url, Cookies()) is False:
                    self._witness.url = self._witness.url or url
                elif fetched.result.succeeded and self._witness.url is None:  # its password field is no login form
                    outcome.append(fetched)
                return jar.export()
            is_alive = await self._witness.says_alive(jar)
            if is_alive:
                outcome.append(self._closed(task, fetched))
                return jar.export()
            jar = await self._log_in()
            if is_alive is False and await self._witness.says_alive(jar):
                self._logouts[_without_tokens(url)] += 1
                outcome.append(await _skip_logout())
            else:
                self._witness.url = None  # if there was one, it has been closed since
                outcome.append(self._closed(task, fetched))
            return jar.export()

        await self._start_session(log_in, forced=True)
        self._trusted_until = self.crawl.now() + _TRUSTED_SECONDS if outcome else 0.0
        return outcome[0] if outcome else None

    def _closed(self, task: Task, fetched: FetchResult) -> FetchResult:
        """The result for a page that a live session does not open. The login page must not stand in for it."""
        result, landed = fetched.result, fetched.result.location or task.address
        statuses = [hop.result.status for _, hop in (*task.trail, (task, fetched)) if hop.result.location]
        has_arrived = result.asks_password or self._visitor.signs.is_login_page(landed)
        if not (
            statuses and has_arrived and is_sent_to_login(task.first.address, landed, statuses, result.asks_password)
        ):
            return fetched
        message = "it leads to the login page, though logged in: the account may lack the right"
        return FetchResult(Result(reason=Reason.BLOCKED, message=message, fetched_at=result.fetched_at))

    async def _renew(self) -> None:
        async def log_in() -> list[SavedCookie]:
            return (await self._log_in()).export()

        await self._start_session(log_in, forced=False)
        self._trusted_until = 0.0

    async def _start_session(self, log_in: Callable[[], Awaitable[list[SavedCookie]]], forced: bool) -> None:
        with self.crawl.hold("logging in", side_requests=True):
            cookies = await (self._shared.renew(log_in, forced=forced) if self._shared else log_in())
            self.crawl.cookies.start_session(cookies)

    async def _log_in(self) -> Cookies:
        """A run that is under way waits for a site that is down, as it does for any page."""
        patience = self._settings.max_outage if self.crawl.cookies.session else 0.0
        give_up_at = self.crawl.now() + patience
        while True:
            try:
                return await self._visitor.log_in()
            except LoginError as error:
                if error.code is not LoginFault.UNREACHABLE or self.crawl.now() + _OUTAGE_WAIT > give_up_at:
                    raise
            await asyncio.sleep(_OUTAGE_WAIT)


async def _skip_logout() -> FetchResult:
    return FetchResult(Result(reason=Reason.ACTION, message="it ends the session"))


def _without_tokens(url: str) -> str:
    """Drop the `next` value from a URL's query, and its tokens, which are the long values that hold a digit."""
    path, _, query = url.partition("?")
    return path + "?" + re.sub(r"=(?=[^&]*\d)[^&]{16,}|(?<=next)=[^&]*", "=", query)


class Witness:
    """Tells an expired session from a closed page, by asking for a `url` that opens only with a session."""

    def __init__(self, visitor: Visitor) -> None:
        self.url: str | None = None
        self._visitor = visitor
        self.recent: deque[str] = deque(maxlen=_RECENT_PAGES)  # the latest pages that worked
        self._harmless = set(visitor.starts)
        self._tried: set[str] = set()  # of the starts and the login's landing page

    async def says_alive(self, jar: Cookies) -> bool | None:
        """Test the session in a jar. Return None if no page is known that would tell."""
        visitor = self._visitor
        self.url = self.url or await self._search()
        if self.url is None:
            return None
        is_alive = await visitor.opens(self.url, jar)
        if is_alive and self.url not in self._harmless:  # a logout page opens only with a session too, but only once
            if await visitor.opens(self.url, jar):
                self._harmless.add(self.url)
            else:
                self.url, is_alive = None, False
        elif is_alive is None:
            self._tried.discard(self.url)
            self.url = None
        return is_alive

    async def _search(self) -> str | None:
        visitor = self._visitor
        fixed = [url for url in (*visitor.starts, visitor.landing) if url and url not in self._tried]
        self._tried.update(fixed)
        candidates, self.recent = [*fixed, *self.recent], deque(maxlen=_RECENT_PAGES)
        for url in candidates:
            if await visitor.opens(url, Cookies()) is False:
                return url
        return None
