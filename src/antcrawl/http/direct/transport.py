"""Sends plain requests over connections of its own, and hands every other to a second transport."""

import asyncio
import re
import socket
import time
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from aiohappyeyeballs import start_connection

from antcrawl.config.settings import Settings
from antcrawl.http.address_guard import guarded_socket
from antcrawl.http.direct.connection import Connection
from antcrawl.http.failures import explain_connecting, explain_timeout, explain_unrequestable
from antcrawl.http.names import look_up
from antcrawl.http.open_files import connection_allowance
from antcrawl.http.tls import TlsConfig
from antcrawl.http.transport import RawResponse, RequestBody, Transport
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.request import HeaderValue
from antcrawl.model.urls import is_address

_PLAIN_URL = re.compile(r"(https?://([\w.-]*[\w-]|\[[\da-f:]+\])(?::(\d+))?)(/[!\"$-~]*)", re.ASCII).fullmatch
_PLAIN_HEADER = re.compile(r"[\w-]+: [ -~]*", re.ASCII).fullmatch
_CHANGE_THE_EXCHANGE = frozenset({"connection", "content-length", "expect", "host", "transfer-encoding", "upgrade"})
_SPARE_IDLE = 128  # connections, beyond --concurrency
_NAME_SECONDS, _MAX_NAMES = 300, 1_000


class DirectTransport:
    def __init__(
        self,
        settings: Settings,
        networks: int,
        tls: TlsConfig,
        default_headers: Mapping[str, str],
        open_other: Callable[[], Transport],
    ) -> None:
        self._timeout, self._tls, self._open_other = settings.timeout, tls, open_other
        self._open_socket = partial(guarded_socket, networks)
        self._default_lines = _plain_lines(default_headers)
        self._other: Transport | None = None
        self._connections: set[Connection] = set()
        self._idle: dict[Connection, None] = {}  # the least recently used first
        self._idle_by_origin: dict[str, list[Connection]] = {}
        # The other transport's idle connections need open files too.
        self._max_idle = max(1, min(connection_allowance() // 2, settings.concurrency + _SPARE_IDLE))
        self._names: dict[tuple[str, int], tuple[float, asyncio.Task[list[Any]]]] = {}

    async def send(
        self, method: str, url: str, headers: Mapping[str, HeaderValue] | None, body: RequestBody, proxy: str | None
    ) -> RawResponse:
        parts = _PLAIN_URL(url) if body is None and proxy is None and method in ("GET", "HEAD") else None
        own_lines = _plain_lines(headers) if headers else {}
        if parts is None or own_lines is None or self._default_lines is None:
            self._other = self._other or self._open_other()
            return await self._other.send(method, url, headers, body, proxy)
        origin, target = parts[1], parts[4]
        lines = "\r\n".join((self._default_lines | own_lines).values())
        request = f"{method} {target} HTTP/1.1\r\nHost: {origin.partition('//')[2]}\r\n{lines}\r\n\r\n".encode()
        connection = self._take_idle(origin) or await self._connect(parts)
        try:
            return await connection.exchange(method, request)
        except FetchError:
            if not connection.was_dropped:
                raise
        # The server may have dropped its other idle connections too, so the second try gets a new one.
        while idle := self._take_idle(origin):
            idle.close()
        return await (await self._connect(parts)).exchange(method, request)

    async def close(self) -> None:
        for connection in list(self._connections):
            connection.close()
        for _, lookup in self._names.values():
            lookup.cancel()
        await asyncio.sleep(0)  # the loop closes the sockets on its next turn
        if self._other:
            await self._other.close()

    def _take_idle(self, origin: str) -> Connection | None:
        if not (idle := self._idle_by_origin.get(origin)):
            return None
        connection = idle[-1]
        self._leave_idle(connection)
        return connection

    def _leave_idle(self, connection: Connection) -> None:
        del self._idle[connection]
        idle = self._idle_by_origin[connection.origin]
        idle.remove(connection)
        if not idle:
            del self._idle_by_origin[connection.origin]

    def _on_idle(self, connection: Connection) -> None:
        self._idle[connection] = None
        self._idle_by_origin.setdefault(connection.origin, []).append(connection)
        if len(self._idle) > self._max_idle:
            next(iter(self._idle)).close()

    def _on_closed(self, connection: Connection) -> None:
        self._connections.discard(connection)
        if connection in self._idle:
            self._leave_idle(connection)

    async def _connect(self, url: re.Match[str]) -> Connection:
        origin, name, is_secure = url[1], url[2].strip("[]"), url[1].startswith("https:")
        port = int(url[3] or (443 if is_secure else 80))
        options: dict[str, Any] = {"ssl": self._tls.context(), "server_hostname": name} if is_secure else {}
        connection = Connection(origin, self._timeout, self._on_idle, self._on_closed)
        try:
            async with asyncio.timeout(self._timeout):
                addresses = await self._addresses(name, port)
                sock = await start_connection(addresses, happy_eyeballs_delay=0.25, socket_factory=self._open_socket)
                await asyncio.get_running_loop().create_connection(lambda: connection, sock=sock, **options)
        except TimeoutError as error:
            raise explain_timeout(self._timeout, connecting=True) from error
        except OSError as error:
            raise explain_connecting(error) from error
        except UnicodeError as error:
            raise explain_unrequestable() from error
        self._connections.add(connection)
        return connection

    async def _addresses(self, name: str, port: int) -> list[Any]:
        """Connections share a look-up, and its answer for a while. A failure is not remembered."""
        if is_address(name):
            return socket.getaddrinfo(name, port, type=socket.SOCK_STREAM, flags=socket.AI_NUMERICHOST)
        key, now = (name, port), time.monotonic()
        expires, lookup = self._names.get(key, (now, None))
        if lookup is None or expires <= now or (lookup.done() and (lookup.cancelled() or lookup.exception())):
            lookup = asyncio.create_task(look_up(name, port))
            lookup.add_done_callback(lambda done: done.cancelled() or done.exception())  # nobody may be waiting
            self._names[key] = (now + _NAME_SECONDS, lookup)
            if len(self._names) > _MAX_NAMES:
                del self._names[next(iter(self._names))]
        return await asyncio.shield(lookup)


def _plain_lines(headers: Mapping[str, HeaderValue]) -> dict[str, str] | None:
    """Each header's line by its name in lower case. None if any needs more care than that."""
    lines = {}
    for name, value in headers.items():
        key, line = name.lower(), f"{name}: {value}"
        if not isinstance(value, str) or key in lines or key in _CHANGE_THE_EXCHANGE or not _PLAIN_HEADER(line):
            return None
        lines[key] = line
    return lines
