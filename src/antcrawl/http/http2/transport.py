"""Sends https requests over HTTP/2. A host gets one connection, and more only when that has no room."""

import asyncio
from collections.abc import AsyncIterable, Mapping

from antcrawl.config.settings import Settings
from antcrawl.http.failures import Http2Refused, explain_timeout
from antcrawl.http.http2.connection import Connection, NotProcessed
from antcrawl.http.http2.stream import Stream
from antcrawl.http.http2.tunnels import connect
from antcrawl.http.open_files import connection_allowance
from antcrawl.http.tls import TlsConfig
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.request import HeaderValue, header_lines
from antcrawl.model.result import Reason
from antcrawl.model.urls import host_of, target_of

_MAX_IDLE = 64
_RESENDS = 3

_Route = tuple[str, str | None]  # a host, and the proxy


class Http2Transport:
    def __init__(self, settings: Settings, networks: int, tls: TlsConfig, default_headers: Mapping[str, str]) -> None:
        self._timeout, self._networks, self._tls = settings.timeout, networks, tls
        self._default_headers = default_headers
        self._connections: dict[Connection, _Route] = {}  # the least recently used first
        self._opening: dict[_Route, asyncio.Task[Connection]] = {}
        self._max_idle = max(1, min(_MAX_IDLE, connection_allowance() // 2))

    async def send(
        self,
        method: str,
        url: str,
        headers: Mapping[str, HeaderValue] | None,
        body: bytes | AsyncIterable[bytes] | None,
        proxy: str | None,
    ) -> Stream:
        """Raises `Http2Refused` if the server wants HTTP/1.1."""
        fields, resends = self._fields(method, url, headers or {}, body), 0
        while True:
            connection = await self._connection_for((host_of(url), proxy))
            may_be_stale = connection.was_used and method in ("GET", "HEAD")
            try:
                return await connection.send(fields, body)
            except FetchError as error:
                is_unanswered = isinstance(error, NotProcessed) or (may_be_stale and error.reason is Reason.CONNECTION)
                if not is_unanswered or (resends := resends + 1) > _RESENDS:
                    raise

    async def close(self) -> None:
        tasks = [*self._opening.values(), *(connection.reading for connection in self._connections)]
        for task in tasks:
            task.cancel()
        for connection in self._connections:
            connection.close()
        await asyncio.gather(*tasks, return_exceptions=True)

    def _fields(
        self, method: str, url: str, headers: Mapping[str, HeaderValue], body: object
    ) -> list[tuple[bytes, bytes]]:
        own = {name.lower(): value for name, value in (*self._default_headers.items(), *headers.items())}
        if isinstance(body, bytes) or (body is None and method in ("POST", "PUT", "PATCH")):
            own["content-length"] = str(len(body or b""))
        authority = own.pop("host", None) or host_of(url)
        lines = header_lines(
            {":method": method, ":authority": authority, ":scheme": "https", ":path": target_of(url), **own}
        )
        return [(name.encode(), value.encode("utf-8", "surrogateescape")) for name, value in lines]

    async def _connection_for(self, route: _Route) -> Connection:
        while True:
            for connection, its_route in self._connections.items():
                if its_route == route and connection.has_room:
                    self._connections[connection] = self._connections.pop(connection)
                    return connection
            if route not in self._opening:
                task = self._opening[route] = asyncio.create_task(self._open(route))
                task.add_done_callback(lambda done: done.cancelled() or done.exception())  # nobody may be waiting
            opened = await asyncio.shield(self._opening[route])
            if not (opened.has_room or opened.was_used):
                opened.close()
                raise NotProcessed

    async def _open(self, route: _Route) -> Connection:
        try:
            async with asyncio.timeout(self._timeout):
                reader, writer = await connect(*route, self._networks, self._tls)
                if writer.get_extra_info("ssl_object").selected_alpn_protocol() != "h2":
                    writer.transport.abort()
                    raise Http2Refused
                connection = Connection(reader, writer, self._timeout, self._close_idle)
                try:
                    await connection.greeted.wait()
                except asyncio.CancelledError:
                    connection.close()
                    raise
        except TimeoutError:
            raise explain_timeout(self._timeout, connecting=True) from None
        finally:
            del self._opening[route]
        self._connections[connection] = route
        return connection

    def _close_idle(self) -> None:
        idle = [connection for connection in self._connections if connection.is_idle]
        for place, connection in enumerate(reversed(idle)):
            if connection.is_retired or place >= self._max_idle:
                connection.close()
                del self._connections[connection]
