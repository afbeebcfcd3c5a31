"""Tells an expired session from a page that this account may not see, by asking for one that it may."""

from collections import deque

from antcrawl.features.login.visitor import Visitor
from antcrawl.http.cookies import Cookies

_RECENT_PAGES = 3


class Witness:
    """Its `url` opens with a session, and does not without."""

    def __init__(self, visitor: Visitor) -> None:
        self.url: str | None = None
        self._visitor = visitor
        self._recent: deque[str] = deque(maxlen=_RECENT_PAGES)
        self._harmless = set(visitor.starts)
        self._tried: set[str] = set()  # of the starts and the login's landing page

    def saw_working(self, url: str) -> None:
        self._recent.append(url)

    async def says_alive(self, jar: Cookies) -> bool | None:
        """None if no page is known that would tell."""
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
        candidates, self._recent = [*fixed, *self._recent], deque(maxlen=_RECENT_PAGES)
        for url in candidates:
            if await visitor.opens(url, Cookies()) is False:
                return url
        return None
