"""Chooses between HTTP/1.1 and HTTP/2 for each https host.

HTTP/1.1 goes first because it takes less CPU, or HTTP/2 with --http2. If a server refuses that, the other is tried,
and the host keeps the one that worked. Browsers never use HTTP/2 without TLS.
"""

from collections.abc import Callable, Mapping

from antcrawl.config.settings import Settings
from antcrawl.http.decoding import ACCEPT_ENCODING
from antcrawl.http.direct.transport import DirectTransport
from antcrawl.http.failures import Http2Refused, MayNeedHttp2
from antcrawl.http.preload import preload_aiohttp
from antcrawl.http.tls import TlsConfig
from antcrawl.http.transport import RawResponse, RequestBody, Transport
from antcrawl.model.request import HeaderValue
from antcrawl.model.result import Reason
from antcrawl.model.urls import host_of

_WRONG_VERSION = (426, 464, 505)  # 464 is from Amazon's load balancers
_MAX_HOSTS = 10_000
_BROWSER_HEADERS = {
    "Accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
    "Accept-Language": "en-US,en;q=0.9",
    "Accept-Encoding": ACCEPT_ENCODING,
}


def open_transport(settings: Settings, networks: int, tls: TlsConfig) -> Transport:
    """`networks` are the kinds of private address that it may connect to. Each library is imported only when needed."""
    default_headers = {"User-Agent": settings.user_agent, **_BROWSER_HEADERS}

    def open_http2() -> Transport:
        from antcrawl.http.http2.transport import Http2Transport

        return Http2Transport(settings, networks, tls, default_headers)

    def open_aiohttp() -> Transport:
        preload_aiohttp()
        from antcrawl.http.aiohttp.transport import AiohttpTransport

        return AiohttpTransport(settings, networks, tls, default_headers)

    http1 = DirectTransport(settings, networks, tls, default_headers, open_aiohttp)
    return _EitherVersion(http1, open_http2, settings.http2)


class _EitherVersion:
    def __init__(self, http1: Transport, open_http2: Callable[[], Transport], prefers_http2: bool) -> None:
        self._http1, self._open_http2, self._prefers_http2 = http1, open_http2, prefers_http2
        self._http2: Transport | None = None
        self._speaks_http2: dict[str, bool] = {}  # by host, once a refusal has raised the question

    async def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, HeaderValue] | None,
        body: RequestBody,
        proxy: str | None,
    ) -> RawResponse:
        if not url.startswith("https:") or method == "CONNECT":
            return await self._http1.send(method, url, headers, body, proxy)
        host, request = host_of(url), (method, url, headers, body, proxy)
        if self._speaks_http2.get(host, self._prefers_http2) and (reply := await self._try_http2(*request)):
            return reply
        try:
            refusal = await self._http1.send(*request)
        except MayNeedHttp2 as error:
            may_resend = error.reason is not Reason.CONNECTION or method in ("GET", "HEAD")  # else it may have acted
            if may_resend and self._speaks_http2.get(host, True) and (reply := await self._try_http2(*request)):
                return reply
            raise
        if refusal.status not in _WRONG_VERSION or not self._speaks_http2.get(host, True):
            return refusal
        try:
            reply = await self._try_http2(*request)
        except BaseException:
            refusal.finish()
            raise
        if reply:
            refusal.finish()
        return reply or refusal

    async def close(self) -> None:
        await self._http1.close()
        if self._http2:
            await self._http2.close()

    async def _try_http2(
        self, method: str, url: str, headers: Mapping[str, HeaderValue] | None, body: RequestBody, proxy: str | None
    ) -> RawResponse | None:
        """None if the server does not speak it."""
        self._http2 = self._http2 or self._open_http2()
        try:
            reply = await self._http2.send(method, url, headers, body, proxy)
        except Http2Refused:
            reply = None
        if len(self._speaks_http2) >= _MAX_HOSTS:
            self._speaks_http2.clear()
        self._speaks_http2[host_of(url)] = reply is not None
        return reply
