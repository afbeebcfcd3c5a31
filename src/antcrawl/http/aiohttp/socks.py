"""Connections through a SOCKS proxy. Imported only when one is in use."""

from aiohttp import TCPConnector
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError

from antcrawl.http.aiohttp.connector import PoolingConnector

SOCKS_ERRORS = (ProxyError, ProxyConnectionError, ProxyTimeoutError)


class _SocksConnector(ProxyConnector, PoolingConnector):
    pass


def socks_connector(proxy: str) -> TCPConnector:
    plain = proxy.replace("socks5h:", "socks5:", 1).replace("socks4a:", "socks4:", 1)
    return _SocksConnector.from_url(plain, rdns=not proxy.startswith("socks4:"), limit=0)
