"""The one cookie jar of a run. It lives with the engine, so every process sees the same cookies."""

import time
from typing import TYPE_CHECKING

from antcrawl.model.cookie import SavedCookie

if TYPE_CHECKING:
    from antcrawl.http.aiohttp.cookie_jar import CookieJar


def add_cookies(headers: dict[str, str], from_jar: str) -> None:
    """Merge the jar's cookies into the Cookie header. They replace those of the same name that the user gave."""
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
        if self._jar is None:
            from antcrawl.http.aiohttp.cookie_jar import CookieJar

            self._jar = CookieJar()
        self._jar.update(url, set_cookie_headers)

    def header_for(self, url: str) -> str:
        return self._jar.header_for(url) if self._jar and url.startswith("http") else ""
