"""One HTTP exchange. Redirects, retries, cookies and pacing belong to the caller."""

import asyncio
import contextlib
import ssl
import time
from base64 import b64encode
from collections.abc import AsyncGenerator, Awaitable, Callable, Iterator, Mapping
from contextvars import ContextVar
from typing import Any, cast
from urllib.parse import quote_from_bytes, unquote_to_bytes

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http_exceptions import HttpProcessingError
from yarl import URL

from antcrawl.config.settings import Settings
from antcrawl.http.connector import direct_connector, socks_connector
from antcrawl.http.decoding import ACCEPT_ENCODING, Decoder
from antcrawl.http.failures import VETO_MARK, explain
from antcrawl.http.lenient_parser import MAX_HEAD_BYTES, LenientParser
from antcrawl.http.routes import Routes
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.packing import clean_text
from antcrawl.model.result import Reason
from antcrawl.model.urls import MAX_URL_LENGTH, host_of, hostname_of, join, split_userinfo
from antcrawl.policy.addresses import NETWORK_NAMES, network_of
from antcrawl.policy.retry import parse_retry_after

REDIRECT_STATUSES = frozenset({301, 302, 303, 307, 308})
_ACCEPT = "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8"
_ASCII = bytes(range(0x20, 0x7F))
_WORTH_DRAINING = 32 * 1024
_FAULTS = (aiohttp.ClientError, HttpProcessingError, OSError, ValueError, FetchError)

# Awaited with each chunk of any body that the present task reads.
chunk_watcher: ContextVar["Callable[[Response, bytes], Awaitable[None]] | None"] = ContextVar("watcher", default=None)


class _TidiedResponse(aiohttp.ClientResponse):
    connected_at = 0.0
    peer_certificate: Any = None

    async def start(self, connection: Connection) -> aiohttp.ClientResponse:
        self.connected_at = time.monotonic()
        if self.url.scheme == "https" and connection.transport:
            self.peer_certificate = connection.transport.get_extra_info("peercert")
        protocol: Any = connection.protocol
        if self.method == "CONNECT":  # what follows the reply is a tunnel, not HTTP
            protocol.force_close()
        tidier = protocol._parser = LenientParser(protocol._parser, protocol)
        try:
            return await super().start(connection)
        except aiohttp.ClientResponseError:
            if tidier.failure:
                raise tidier.failure from None
            raise


class Response:
    """A reply whose head has arrived. Call `close` or `discard` when done."""

    __slots__ = ("_decoded", "_decoding", "_reply", "_timeout", "connected_at", "headers", "status", "url")

    def __init__(self, url: str, reply: Any, timeout: float) -> None:
        self.url = url
        self.status: int = reply.status
        self.headers = reply.headers
        self.connected_at: float = reply.connected_at  # by `time.monotonic`
        self._reply = reply
        self._timeout = timeout
        self._decoding: Decoder | None = None
        self._decoded: Iterator[bytes] | None = None  # the rest of the last read's pieces

    def header(self, name: str) -> str | None:
        value = self.headers.get(name)
        return value and clean_text(value)

    def header_list(self) -> list[tuple[str, str]]:
        """Every header as sent, each byte as one character."""
        return [(name.decode("latin-1"), value.decode("latin-1")) for name, value in self._reply.raw_headers]

    def location(self) -> str | None:
        """Where a redirect leads. Bytes beyond ASCII are escaped as they came, whatever their encoding."""
        if self.status not in REDIRECT_STATUSES:
            return None
        raw = next((value for name, value in self._reply.raw_headers if name.lower() == b"location"), None)
        if not raw:
            return None
        url = join(self.url, quote_from_bytes(raw, _ASCII))
        if url is None:
            raise FetchError(Reason.INVALID_URL, f"redirects to {raw[:200].decode('latin-1')!r}, which is not a URL")
        if len(url) > MAX_URL_LENGTH:
            raise FetchError(Reason.INVALID_URL, f"redirects to a URL of over {MAX_URL_LENGTH:,} characters")
        return url

    def retry_after(self) -> float | None:
        return parse_retry_after(self.header("Retry-After"), self.header("Date"), time.time())

    def certificate_expires(self) -> float | None:
        certificate = self._reply.peer_certificate
        return float(ssl.cert_time_to_seconds(certificate["notAfter"])) if certificate else None

    def length(self) -> int | None:
        """Of the body as it is sent, if the server says."""
        length = self.headers.get("Content-Length", "")
        return int(length) if length.isdigit() else None

    def has_arrived(self) -> bool:
        return bool(self._reply.content.is_eof())

    def is_encoded(self) -> bool:
        if self._decoding is None and "Content-Encoding" in self.headers:
            self._decoding = Decoder(",".join(self.headers.getall("Content-Encoding")))
        return self._decoding is not None and self._decoding.active

    async def chunks(self) -> AsyncGenerator[bytes, None]:
        """The body with its content encoding removed, in bounded pieces."""
        decode, watcher = self.is_encoded(), chunk_watcher.get()
        while chunk := await self.read(decode):
            if watcher:
                await watcher(self, chunk)
            yield chunk

    async def read(self, decode: bool) -> bytes:
        """The next piece of the body; empty at its end. To decode, pass what `is_encoded` says."""
        content, decoder = self._reply.content, self._decoding
        try:
            if not (decode and decoder):
                return cast(bytes, await content.readany())
            if self._decoded and (piece := next(self._decoded, b"")):
                await asyncio.sleep(0)  # a bomb must not hold up the other requests
                return piece
            while chunk := await content.readany():
                self._decoded = decoder.feed(chunk)
                if piece := next(self._decoded, b""):
                    return piece
            decoder.finish()
            return b""
        except _FAULTS as error:
            raise explain(error, self._timeout) from error

    async def discard(self) -> None:
        """Skip the body. A small one that is about to arrive is cheaper than a new connection."""
        if not self._reply.content.is_eof() and 0 < (self.length() or 0) <= _WORTH_DRAINING:
            with contextlib.suppress(*_FAULTS):
                await asyncio.wait_for(self._reply.content.read(), 0.1)
        self.close()

    def close(self) -> None:
        if self._reply.content.is_eof():
            self._reply.release()
        else:
            self._reply.close()


class HttpClient:
    def __init__(self, settings: Settings, networks: int) -> None:
        """`networks` are the closed kinds of address that may be connected to."""
        self._settings = settings
        self._networks = networks
        self._routes = Routes(settings)
        self._sessions: dict[str | None, aiohttp.ClientSession] = {}  # by proxy

    async def open(
        self, url: str, headers: Mapping[str, str] | None = None, method: str = "GET", body: Any = None
    ) -> Response:
        """Send a request and wait for the head of its reply. Raises `FetchError`."""
        address = url
        if "@" in url:
            address, headers = _with_login_as_header(url, headers or {})
        proxy = self._routes.proxy_for(url)
        options: dict[str, Any] = {}
        if url.startswith("https:") or (proxy or "").startswith("https:"):
            options["ssl"] = self._routes.tls()
        if proxy is not None:
            # The proxy resolves names, so only what the URL itself shows can be vetoed.
            if closed := (network_of(hostname_of(host_of(url))) or 0) & ~self._networks:
                raise FetchError(Reason.PRIVATE_ADDRESS, f"on a {NETWORK_NAMES[closed]} {VETO_MARK}")
            if proxy.startswith("http"):
                options["proxy"] = proxy
        session = self._sessions.get(proxy) or self._new_session(proxy)
        try:
            reply = await session.request(
                method, as_written(address), headers=headers, data=body, allow_redirects=False, **options
            )
        except Exception as error:
            if not isinstance(error, _FAULTS) and not type(error).__module__.endswith("socks._errors"):
                raise
            raise explain(error, self._settings.timeout) from error
        return Response(url, reply, self._settings.timeout)

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _new_session(self, proxy: str | None) -> aiohttp.ClientSession:
        if proxy is None:
            connector = direct_connector(self._networks)
        else:
            connector = socks_connector(proxy) if proxy.startswith("socks") else direct_connector()
        timeout = self._settings.timeout
        session = self._sessions[proxy] = aiohttp.ClientSession(
            connector=connector,
            headers={"User-Agent": self._settings.user_agent, "Accept": _ACCEPT, "Accept-Encoding": ACCEPT_ENCODING},
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None, connect=timeout, sock_read=timeout, ceil_threshold=1e9),
            response_class=_TidiedResponse,
            auto_decompress=False,
            read_bufsize=1 << 18,
            max_line_size=MAX_HEAD_BYTES,
            max_field_size=MAX_HEAD_BYTES,
            max_headers=30_000,
        )
        return session


def _with_login_as_header(url: str, headers: Mapping[str, str]) -> tuple[str, Mapping[str, str]]:
    """The HTTP library refuses some logins that browsers send, and any beside an Authorization header."""
    address, userinfo = split_userinfo(url)
    if userinfo is None or any(name.lower() == "authorization" for name in headers):
        return address, headers
    login = unquote_to_bytes(userinfo if ":" in userinfo else userinfo + ":")
    return address, {**headers, "Authorization": "Basic " + b64encode(login).decode()}


def as_written(url: str) -> URL:
    """A URL that goes out byte for byte."""
    parsed = URL(url, encoded=True)
    if url.endswith("?") and not parsed.raw_query_string:  # yarl drops an empty query
        return URL.build(scheme=parsed.scheme, authority=parsed.raw_authority, path=parsed.raw_path + "?", encoded=True)
    return parsed
