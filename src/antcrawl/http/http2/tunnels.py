"""Opens a TLS connection that offers HTTP/2, directly or through a proxy."""

import asyncio
import functools
import re
from base64 import b64encode
from urllib.parse import unquote_to_bytes, urlsplit

from aiohappyeyeballs import start_connection

from antcrawl.http.address_guard import guarded_socket
from antcrawl.http.failures import explain_connecting, explain_proxy, explain_proxy_status, explain_reaching_proxy
from antcrawl.http.names import look_up
from antcrawl.http.tls import TlsConfig
from antcrawl.model.plan import ALL_NETWORKS
from antcrawl.model.urls import hostname_of

Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]

_STATUS = re.compile(rb"HTTP/\S+ +(\d{3})")


async def connect(host: str, proxy: str | None, networks: int, tls: TlsConfig) -> Streams:
    """`host` is as in an https URL. Raises `FetchError`."""
    name, port = hostname_of(host), urlsplit("//" + host).port or 443
    try:
        if proxy is None:
            reader, writer = await _open(name, port, networks)
        elif proxy.startswith("socks"):
            from antcrawl.http.socks import socks_socket

            reader, writer = await asyncio.open_connection(sock=await socks_socket(proxy, name, port))
        else:
            reader, writer = await _tunnel(proxy, f"[{name}]:{port}" if ":" in name else f"{name}:{port}", tls)
        try:
            await writer.start_tls(tls.context(http2=True), server_hostname=name.rstrip("."))
        except BaseException:
            writer.transport.abort()
            raise
    except OSError as error:
        raise explain_connecting(error) from error
    return reader, writer


async def _open(name: str, port: int, networks: int) -> Streams:
    open_socket = functools.partial(guarded_socket, networks)
    sock = await start_connection(await look_up(name, port), happy_eyeballs_delay=0.25, socket_factory=open_socket)
    return await asyncio.open_connection(sock=sock)


async def _tunnel(proxy: str, target: str, tls: TlsConfig) -> Streams:
    parts = urlsplit(proxy)
    request = f"CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n".encode()
    if parts.username is not None:
        login = unquote_to_bytes(f"{parts.username}:{parts.password or ''}")
        request += b"Proxy-Authorization: Basic %s\r\n" % b64encode(login)
    try:
        reader, writer = await _open(parts.hostname or "", parts.port or 0, ALL_NETWORKS)  # it may be on any network
    except OSError as error:
        raise explain_reaching_proxy(error) from error
    try:
        if parts.scheme == "https":
            await writer.start_tls(tls.context(), server_hostname=parts.hostname)
        writer.write(request + b"\r\n")
        try:
            status = _STATUS.match(await reader.readuntil(b"\r\n\r\n"))
        except (OSError, EOFError, asyncio.LimitOverrunError):
            status = None
        if status is None:
            raise explain_proxy("it gave no valid answer")
        if not status[1].startswith(b"2"):
            raise explain_proxy_status(int(status[1]))
    except BaseException:
        writer.transport.abort()
        raise
    return reader, writer
