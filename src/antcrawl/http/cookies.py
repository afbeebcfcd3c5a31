"""The one cookie jar of a run. It lives with the engine, so every process sees the same cookies."""

import time
from typing import TYPE_CHECKING

from antcrawl.model.cookie import SavedCookie

if TYPE_CHECKING:
    from aiohttp import CookieJar


def add_cookies(headers: dict[str, str], from_jar: str) -> None:
    """A cookie that the server has set since replaces the user's of the same name."""
    if from_jar:
        given = headers.get("Cookie", "").split(";")
        renewed = {pair.partition("=")[0].strip() for pair in from_jar.split(";")}
        kept = [pair.strip() for pair in given if pair.strip() and pair.partition("=")[0].strip() not in renewed]
        headers["Cookie"] = "; ".join([*kept, from_jar])


class Cookies:
    """Costs nothing until the first cookie arrives. Use it on the event loop."""

    def __init__(self, saved: list[SavedCookie] | None = None) -> None:
        self._jar: CookieJar | None = None
        for cookie in saved or ():
            if cookie.expires is None or cookie.expires > time.time():
                attributes = f"; Path={cookie.path}" + "; Secure" * cookie.secure
                attributes += "" if cookie.host_only else f"; Domain={cookie.domain}"
                self.update(f"https://{cookie.domain}/", [f"{cookie.name}={cookie.value}{attributes}"])

    def update(self, url: str, set_cookie_headers: list[str]) -> None:
        from aiohttp import CookieJar
        from yarl import URL

        if self._jar is None:
            self._jar = CookieJar(unsafe=True, quote_cookie=False)
        self._jar.update_cookies_from_headers(set_cookie_headers, URL(url, encoded=True))

    def header_for(self, url: str) -> str:
        if self._jar is None or not url.startswith("http"):
            return ""
        from yarl import URL

        try:
            matching = self._jar.filter_cookies(URL(url, encoded=True))
        except ValueError:  # the request will fail too, and say why
            return ""
        return "; ".join(f"{cookie.key}={cookie.coded_value}" for cookie in matching.values())
