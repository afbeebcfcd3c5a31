"""Connections through a SOCKS proxy. Imported only when one is in use."""

from aiohttp import TCPConnector
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError

from antcrawl.http.aiohttp.connector import PoolingConnector
from antcrawl.http.socks import socks_address

SOCKS_ERRORS = (ProxyError, ProxyConnectionError, ProxyTimeoutError)


class _SocksConnector(ProxyConnector, PoolingConnector):
    pass


def socks_connector(proxy: str) -> TCPConnector:
    address, resolves = socks_address(proxy)
    return _SocksConnector.from_url(address, rdns=resolves, limit=0)
