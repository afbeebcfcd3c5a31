"""The storing and matching of cookies, by aiohttp's jar."""

import aiohttp
from yarl import URL


class CookieJar:
    def __init__(self) -> None:
        self._jar = aiohttp.CookieJar(unsafe=True, quote_cookie=False)  # "unsafe" accepts cookies from IP addresses

    def update(self, url: str, set_cookie_headers: list[str]) -> None:
        self._jar.update_cookies_from_headers(set_cookie_headers, URL(url, encoded=True))

    def header_for(self, url: str) -> str:
        try:
            matching = self._jar.filter_cookies(URL(url, encoded=True))
        except ValueError:  # the request will fail too, and say why
            return ""
        return "; ".join(f"{cookie.key}={cookie.coded_value}" for cookie in matching.values())
