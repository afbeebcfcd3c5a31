"""Our hooks into aiohttp's connections: the resolver, the address veto and the cap on idle sockets."""

import asyncio
import errno
import functools
import socket
import time
from typing import Any

import aiohttp
from aiohttp.abc import AbstractResolver, ResolveResult
from aiohttp.client_proto import ResponseHandler

from antcrawl.http.failures import VETO_MARK
from antcrawl.http.names import look_up
from antcrawl.model.plan import ALL_NETWORKS
from antcrawl.policy.addresses import NETWORK_NAMES, network_of

_MAX_IDLE_HOSTS = 64


class _Resolver(AbstractResolver):
    async def resolve(self, host: str, port: int = 0, family: int = socket.AF_UNSPEC) -> list[ResolveResult]:
        flags = socket.AI_NUMERICHOST | socket.AI_NUMERICSERV
        return [
            ResolveResult(hostname=host, host=address[0], port=port, family=kind, proto=proto, flags=flags)
            for kind, _, proto, _, address in await look_up(host, port)
        ]

    async def close(self) -> None:
        """There is nothing to release."""


class _Handler(ResponseHandler):
    """aiohttp makes and cancels a timer at every read. This moves a deadline, which one timer looks at now and then."""

    _deadline: float | None = None
    _watch: asyncio.TimerHandle | None = None

    def _reschedule_timeout(self) -> None:
        if timeout := self._read_timeout:
            self._deadline = time.monotonic() + timeout
            self._watch = self._watch or self._loop.call_later(timeout, self._look_at_deadline)

    def _drop_timeout(self) -> None:
        self._deadline = None
        if self._watch and self.transport is None:
            self._watch.cancel()
            self._watch = None

    def connection_lost(self, exc: BaseException | None) -> None:
        super().connection_lost(exc)
        self._drop_timeout()

    def _look_at_deadline(self) -> None:
        self._watch = None
        if self._deadline is None:
            return
        if (left := self._deadline - time.monotonic()) > 0:
            self._watch = self._loop.call_later(max(left, 0.001), self._look_at_deadline)
        else:
            self._on_read_timeout()


class _BoundedConnector(aiohttp.TCPConnector):
    """aiohttp keeps idle connections to any number of hosts, which runs a wide crawl out of open files."""

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._factory: Any = functools.partial(_Handler, loop=self._loop)

    def _release(self, key: Any, protocol: Any, *, should_close: bool = False) -> None:
        super()._release(key, protocol, should_close=should_close)
        if key in self._conns:
            self._conns[key] = self._conns.pop(key)  # most recently used last
        while len(self._conns) > _MAX_IDLE_HOSTS:
            for idle, _ in self._conns.pop(next(iter(self._conns))):
                idle.close()


def direct_connector(networks: int = ALL_NETWORKS) -> aiohttp.TCPConnector:
    """The veto is at the socket, the one place that sees the address really used, however it was spelt or resolved."""

    def open_socket(address_info: Any) -> socket.socket:
        family, kind, proto, _, address = address_info
        if closed := (network_of(address[0]) or 0) & ~networks:
            raise OSError(errno.EACCES, f"on a {NETWORK_NAMES[closed]} {VETO_MARK}")
        return socket.socket(family, kind, proto)

    return _BoundedConnector(limit=0, resolver=_Resolver(), ttl_dns_cache=300, socket_factory=open_socket)


def socks_connector(proxy: str) -> aiohttp.TCPConnector:
    from aiohttp_socks import ProxyConnector

    plain = proxy.replace("socks5h:", "socks5:", 1).replace("socks4a:", "socks4:", 1)
    return ProxyConnector.from_url(plain, rdns=not proxy.startswith("socks4:"), limit=0)
