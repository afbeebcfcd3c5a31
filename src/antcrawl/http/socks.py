"""What the transports share for a SOCKS proxy. Imported only when one is in use."""

import socket

from python_socks import ProxyConnectionError, ProxyError, ProxyTimeoutError
from python_socks.async_.asyncio import Proxy

from antcrawl.http.failures import explain_proxy, explain_reaching_proxy
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.result import Cause


def socks_address(proxy: str) -> tuple[str, bool]:
    """The URL as the library takes it, and whether the proxy resolves names."""
    return proxy.replace("socks5h:", "socks5:", 1).replace("socks4a:", "socks4:", 1), not proxy.startswith("socks4:")


def explain_socks(error: BaseException) -> FetchError:
    if isinstance(error, ProxyConnectionError):
        while isinstance(error.__cause__, OSError):  # the library wraps the socket's error
            error = error.__cause__
        return explain_reaching_proxy(error)
    # The library has no code for a refused login, only this word.
    return explain_proxy(str(error), Cause.PROXY_LOGIN if "authentication" in str(error) else None)


async def socks_socket(proxy: str, name: str, port: int) -> socket.socket:
    address, resolves = socks_address(proxy)
    try:
        return await Proxy.from_url(address, rdns=resolves).connect(name, port)
    except (ProxyConnectionError, ProxyError, ProxyTimeoutError) as error:
        raise explain_socks(error) from error
