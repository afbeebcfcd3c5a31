"""Which requests carry the user's headers and password."""

from base64 import b64encode
from collections.abc import Iterable

from antcrawl.config.headers import read_headers
from antcrawl.config.rules import Rules
from antcrawl.config.settings import Settings
from antcrawl.model.request import HeaderValue
from antcrawl.model.urls import WEB_SCHEMES, host_of, hostname_of, typed_url

_HARMLESS_HEADERS = ("accept", "user-agent", "referer", "cache-control", "pragma", "dnt", "from", "host", "origin")


def has_credentials(settings: Settings) -> bool:
    names = (name for rule in settings.rule for name in rule.get("headers", ()))
    return has_site_credentials(settings) or any(not name.lower().startswith(_HARMLESS_HEADERS) for name in names)


def has_site_credentials(settings: Settings) -> bool:
    secret_header = any(not name.lower().startswith(_HARMLESS_HEADERS) for name in read_headers(settings.header))
    return bool(settings.auth or settings.login_field or settings.cookies or secret_header)


def basic_auth(user_and_password: str) -> str:
    return "Basic " + b64encode(user_and_password.encode()).decode()


class Credentials:
    """Headers go to the starts' hosts, their `www.` twins and each --auth-host, and never down from https to http."""

    def __init__(self, settings: Settings, starts: Iterable[str]) -> None:
        self._rules = Rules(rule for rule in settings.rule if rule.get("headers"))
        self._headers: dict[str, HeaderValue] = {}
        self._allows_http: dict[str, bool] = {}
        if settings.auth:
            self._headers["Authorization"] = basic_auth(settings.auth)
        self._headers |= read_headers(settings.header)
        if not self._headers:
            return
        for start in starts:
            if start.startswith(WEB_SCHEMES):
                host = host_of(start)
                for name in (host, host.removeprefix("www.") if host.startswith("www.") else "www." + host):
                    self._allows_http[name] = self._allows_http.get(name, False) or start.startswith("http:")
        plain_start = any(self._allows_http.values())
        self._named = {host_of(typed_url(host)): plain_start or host.startswith("http:") for host in settings.auth_host}

    def headers_for(self, url: str) -> dict[str, HeaderValue]:
        headers = self._site_headers_for(url)
        return {**headers, **self._rules.headers_for(url)} if self._rules.rules else headers

    def _site_headers_for(self, url: str) -> dict[str, HeaderValue]:
        if not self._headers:
            return {}
        host = host_of(url)
        allows_http = self._named.get(host, self._named.get(hostname_of(host), self._allows_http.get(host)))
        if allows_http is None or (url.startswith("http:") and not allows_http):
            return {}
        return dict(self._headers)
