"""Sends requests through aiohttp sessions, one for each proxy."""

from collections.abc import AsyncIterable, Mapping
from typing import Any

import aiohttp
from yarl import URL

from antcrawl.config.settings import Settings
from antcrawl.http.aiohttp.connector import direct_connector
from antcrawl.http.aiohttp.errors import LIBRARY_ERRORS, explain
from antcrawl.http.aiohttp.lenient_parser import MAX_HEAD_BYTES
from antcrawl.http.aiohttp.response import AiohttpResponse
from antcrawl.http.tls import TlsConfig


class AiohttpTransport:
    def __init__(self, settings: Settings, networks: int, default_headers: Mapping[str, str]) -> None:
        self._timeout, self._networks, self._default_headers = settings.timeout, networks, default_headers
        self._tls = TlsConfig(settings)
        self._sessions: dict[str | None, aiohttp.ClientSession] = {}
        self._socks_errors: tuple[type[Exception], ...] = ()  # empty until that library is imported

    async def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, str] | None,
        body: bytes | AsyncIterable[bytes] | None,
        proxy: str | None,
    ) -> AiohttpResponse:
        options: dict[str, Any] = {}
        if url.startswith("https:") or (proxy and proxy.startswith("https:")):
            options["ssl"] = self._tls.context()
        if proxy and proxy.startswith("http"):
            options["proxy"] = proxy
        session = self._sessions.get(proxy) or self._new_session(proxy)
        try:
            reply = await session.request(
                method, _as_written(url), headers=headers, data=body, allow_redirects=False, **options
            )
        except self._socks_errors as error:
            from antcrawl.http.aiohttp.socks import explain_socks

            raise explain_socks(error) from error
        except LIBRARY_ERRORS as error:
            raise explain(error, self._timeout) from error
        assert isinstance(reply, AiohttpResponse)
        reply.read_timeout = self._timeout
        return reply

    async def close(self) -> None:
        for session in self._sessions.values():
            await session.close()

    def _new_session(self, proxy: str | None) -> aiohttp.ClientSession:
        if proxy is None:
            connector = direct_connector(self._networks)
        elif proxy.startswith("socks"):
            from antcrawl.http.aiohttp.socks import SOCKS_ERRORS, socks_connector

            connector, self._socks_errors = socks_connector(proxy), SOCKS_ERRORS
        else:
            connector = direct_connector()  # the user's proxy may be on any network
        timeout = self._timeout
        session = self._sessions[proxy] = aiohttp.ClientSession(
            connector=connector,
            headers=self._default_headers,
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None, connect=timeout, sock_read=timeout, ceil_threshold=1e9),
            response_class=AiohttpResponse,
            auto_decompress=False,
            read_bufsize=1 << 18,
            max_line_size=MAX_HEAD_BYTES,
            max_field_size=MAX_HEAD_BYTES,
            max_headers=30_000,
        )
        return session


def _as_written(url: str) -> URL:
    """A URL that goes out byte for byte."""
    parsed = URL(url, encoded=True)
    if url.endswith("?") and not parsed.raw_query_string:  # yarl drops an empty query
        return URL.build(scheme=parsed.scheme, authority=parsed.raw_authority, path=parsed.raw_path + "?", encoded=True)
    return parsed
