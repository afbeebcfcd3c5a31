"""Connections through a SOCKS proxy. Imported only when one is in use."""

from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError

from antcrawl.http.aiohttp.connector import PoolingConnector
from antcrawl.http.socks import socks_address

SOCKS_ERRORS = (ProxyError, ProxyConnectionError, ProxyTimeoutError)


class _SocksConnector(ProxyConnector, PoolingConnector):
    pass


def socks_connector(proxy: str) -> PoolingConnector:
    address, resolves = socks_address(proxy)
    connector = _SocksConnector.from_url(address, rdns=resolves, limit=0)
    assert isinstance(connector, _SocksConnector)
    return connector
