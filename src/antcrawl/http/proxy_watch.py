"""Tells a proxy that is down from one that cannot reach a host. Both can look like silence or a dropped connection."""

import asyncio
import time
from collections.abc import Awaitable
from urllib.parse import urlsplit

from antcrawl.http.failures import explain_proxy, explain_proxy_status
from antcrawl.http.names import look_up
from antcrawl.http.transport import RawResponse
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.result import Cause, Reason

_MAX_PROBE_SECONDS = 5.0
# What a proxy answers by itself, without reaching any host. The other kinds are only connected to.
_GREETINGS = {
    "http": b"OPTIONS * HTTP/1.1\r\nHost: proxy\r\nMax-Forwards: 0\r\nConnection: close\r\n\r\n",
    "socks5": b"\x05\x02\x00\x02",
    "socks5h": b"\x05\x02\x00\x02",
}


class ProxyWatch:
    def __init__(self, timeout: float) -> None:
        self._timeout = min(timeout, _MAX_PROBE_SECONDS)
        self._probing = asyncio.Lock()
        self._seen: dict[str, tuple[float, bool]] = {}  # when each proxy's state was last known, and if it was down

    async def through(self, proxy: str, url: str, sending: Awaitable[RawResponse]) -> RawResponse:
        """Await an exchange that goes through `proxy`. A failure of the proxy itself gets a `Cause`."""
        sent_at = time.monotonic()
        try:
            reply = await sending
        except FetchError as error:
            is_unclear = error.transient and not error.cause and error.reason in (Reason.TIMEOUT, Reason.CONNECTION)
            if is_unclear and await self._is_down(proxy, sent_at):
                raise explain_proxy("it does not answer", Cause.PROXY_DOWN) from error
            raise
        # Only a plain request to an HTTP proxy can be answered by the proxy in the host's place.
        if reply.status == 407 and url.startswith("http:") and proxy.startswith("http"):
            reply.finish()
            raise explain_proxy_status(reply.status)
        self._seen[proxy] = time.monotonic(), False
        return reply

    async def _is_down(self, proxy: str, since: float) -> bool:
        """Any answer or probe after `since` settles it, so requests that fail together share one probe."""
        async with self._probing:
            seen_at, is_down = self._seen.get(proxy, (0.0, False))
            if seen_at < since:
                is_down = not await self._answers(proxy)
                self._seen[proxy] = time.monotonic(), is_down
        return is_down

    async def _answers(self, proxy: str) -> bool:
        parts = urlsplit(proxy)
        port = parts.port or 0  # `ProxyConfig` always gives one
        try:
            addresses = await asyncio.wait_for(look_up(parts.hostname or "", port), self._timeout)
        except OSError:
            return False
        for *_, address in addresses:
            try:
                if await asyncio.wait_for(_greet(address[0], port, _GREETINGS.get(parts.scheme)), self._timeout):
                    return True
            except OSError:
                continue
        return False


async def _greet(address: str, port: int, greeting: bytes | None) -> bool:
    reader, writer = await asyncio.open_connection(address, port)
    try:
        if greeting is None:
            return True
        writer.write(greeting)
        return bool(await reader.read(1))
    finally:
        writer.transport.abort()
