"""Sends requests through aiohttp sessions, one for each proxy."""

from collections.abc import AsyncIterable, Mapping
from typing import Any

import aiohttp
from yarl import URL

from antcrawl.config.settings import Settings
from antcrawl.http.aiohttp.connector import direct_connector, is_second_try
from antcrawl.http.aiohttp.errors import LIBRARY_ERRORS, explain
from antcrawl.http.aiohttp.exact_request import ExactRequest, exact_options, is_plain
from antcrawl.http.aiohttp.response import AiohttpResponse
from antcrawl.http.failures import MAX_HEAD_BYTES
from antcrawl.http.tls import TlsConfig
from antcrawl.model.request import HeaderValue


class AiohttpTransport:
    def __init__(self, settings: Settings, networks: int, tls: TlsConfig, default_headers: Mapping[str, str]) -> None:
        self._timeout, self._networks, self._default_headers = settings.timeout, networks, default_headers
        self._tls, self._proxy_count = tls, max(1, len(settings.proxy))
        self._sessions: dict[str | None, aiohttp.ClientSession] = {}
        self._exact_sessions: dict[str | None, aiohttp.ClientSession] = {}  # on the same connections
        self._socks_errors: tuple[type[Exception], ...] = ()  # empty until that library is imported

    async def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, HeaderValue] | None,
        body: bytes | AsyncIterable[bytes] | None,
        proxy: str | None,
    ) -> AiohttpResponse:
        options: dict[str, Any] = {"headers": headers}
        if url.startswith("https:") or (proxy and proxy.startswith("https:")):
            options["ssl"] = self._tls.context()
        if proxy and proxy.startswith("http"):
            options["proxy"] = proxy
        session = self._sessions.get(proxy) or self._new_session(proxy)
        if headers and not is_plain(headers):
            options |= exact_options(headers)
            if proxy not in self._exact_sessions:
                self._exact_sessions[proxy] = self._session_on(session.connector, ExactRequest)
            session = self._exact_sessions[proxy]
        is_second_try.set(False)
        try:
            reply = await session.request(method, _as_written(url), data=body, allow_redirects=False, **options)
        except self._socks_errors as error:
            from antcrawl.http.socks import explain_socks

            raise explain_socks(error.__cause__ or error) from error
        except LIBRARY_ERRORS as error:
            raise explain(error, self._timeout) from error
        assert isinstance(reply, AiohttpResponse)
        reply.read_timeout = self._timeout
        return reply

    async def close(self) -> None:
        for session in (*self._sessions.values(), *self._exact_sessions.values()):
            await session.close()

    def _new_session(self, proxy: str | None) -> aiohttp.ClientSession:
        if proxy is None:
            connector = direct_connector(self._networks)
        elif proxy.startswith("socks"):
            from antcrawl.http.aiohttp.socks import SOCKS_ERRORS, socks_connector

            connector, self._socks_errors = socks_connector(proxy), SOCKS_ERRORS
        else:
            connector = direct_connector()  # the user's proxy may be on any network
        connector.share_open_files(self._proxy_count)
        session = self._sessions[proxy] = self._session_on(connector, aiohttp.ClientRequest)
        return session

    def _session_on(
        self, connector: aiohttp.BaseConnector | None, request_class: type[aiohttp.ClientRequest]
    ) -> aiohttp.ClientSession:
        timeout = self._timeout
        return aiohttp.ClientSession(
            connector=connector,
            request_class=request_class,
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


def _as_written(url: str) -> URL:
    """A URL that goes out byte for byte."""
    parsed = URL(url, encoded=True)
    if url.endswith("?") and not parsed.raw_query_string:  # yarl drops an empty query
        return URL.build(scheme=parsed.scheme, authority=parsed.raw_authority, path=parsed.raw_path + "?", encoded=True)
    return parsed
