"""Which proxy a request goes through."""

import os
from functools import lru_cache

from antcrawl.config.settings import Settings
from antcrawl.model.errors import UsageError
from antcrawl.model.urls import host_of, hostname_of, mask_password, normalize

_PROXY_SCHEMES = ("http://", "https://", "socks4://", "socks4a://", "socks5://", "socks5h://")


class ProxyConfig:
    """Building one reads and checks --proxy and the proxy variables."""

    def __init__(self, settings: Settings) -> None:
        self._bypass = "" if settings.proxy else _variable("no_proxy")
        self._proxies = {
            scheme: _proxy_url(proxy)
            for scheme in ("http", "https")
            if (proxy := settings.proxy or _variable(f"{scheme}_proxy") or _variable("all_proxy"))
        }

    def proxy_for(self, url: str) -> str | None:
        if not self._proxies:
            return None
        return None if _bypasses(host_of(url), self._bypass) else self._proxies.get(url.partition(":")[0])


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.upper()) or ""


def _proxy_url(text: str) -> str:
    url = text if "://" in text else "http://" + text
    if not url.startswith(_PROXY_SCHEMES) or normalize("http://" + url.partition("://")[2]) is None:
        raise UsageError(f"the proxy {mask_password(url)!r} is not an http, https, socks4 or socks5 URL")
    return url


@lru_cache(maxsize=1024)
def _bypasses(host: str, no_proxy: str) -> bool:
    import ipaddress

    name = hostname_of(host)
    for entry in no_proxy.lower().replace(",", " ").split():
        domain = entry.lstrip("*.")
        if entry == "*" or domain in (host, name) or name.endswith("." + domain):
            return True
        try:
            if ipaddress.ip_address(name) in ipaddress.ip_network(entry, strict=False):
                return True
        except ValueError:
            continue
    return False
