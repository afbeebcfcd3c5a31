"""Connections through a SOCKS proxy. Imported only when one is in use."""

from aiohttp import TCPConnector
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError

from antcrawl.http.aiohttp.connector import PoolingConnector
from antcrawl.http.failures import explain_proxy, explain_reaching_proxy
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.result import Cause

SOCKS_ERRORS = (ProxyError, ProxyConnectionError, ProxyTimeoutError)


class _SocksConnector(ProxyConnector, PoolingConnector):
    pass


def explain_socks(error: BaseException) -> FetchError:
    if isinstance(error, ProxyConnectionError):
        while isinstance(error.__cause__, OSError):  # the library wraps the socket's error twice
            error = error.__cause__
        return explain_reaching_proxy(error if isinstance(error, OSError) else OSError())
    # The library has no code for a refused login, only this word.
    return explain_proxy(str(error), Cause.PROXY_LOGIN if "authentication" in str(error) else None)


def socks_connector(proxy: str) -> TCPConnector:
    plain = proxy.replace("socks5h:", "socks5:", 1).replace("socks4a:", "socks4:", 1)
    return _SocksConnector.from_url(plain, rdns=not proxy.startswith("socks4:"), limit=0)
