"""The synthetic web's server process. It takes a Shape as JSON and a port or 0, and prints its port.

It answers each line on standard input with its counts, and exits when that input closes.
"""

import asyncio
import json
import random
import resource
import sys
import time
from typing import cast

import uvloop

from benchmarks.loopback import require_isolation
from benchmarks.synthetic_pages import Pages, Shape, host_address

_OK = b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=utf-8\r\nContent-Length: %d\r\n\r\n%b"
_NOT_FOUND = b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
_SERVER_ERROR = b"HTTP/1.1 500 Internal Server Error\r\nContent-Length: 0\r\n\r\n"
_DROP = b""


class _Web:
    def __init__(self, shape: Shape, port: int) -> None:
        self.latency = shape.latency
        self.hosts = {host_address(host): host for host in range(shape.hosts)}
        self.requests = 0
        self.page_responses = 0
        self.served = bytearray(shape.pages)
        self._pages = Pages(shape, port)
        faulty = random.Random(shape.seed).sample(range(shape.pages), round(shape.pages * shape.fault_rate))
        self._faults = {number: _DROP if turn % 2 else _SERVER_ERROR for turn, number in enumerate(faulty)}

    def answer(self, host: int | None, request: bytes) -> bytes:
        self.requests += 1
        method, _, rest = request.partition(b" ")
        number = None if host is None else self._pages.number_of(host, rest.partition(b" ")[0])
        if number is None:
            return _NOT_FOUND
        if number in self._faults:
            return self._faults.pop(number)
        body = self._pages.render(number)
        if method == b"HEAD":
            return _OK % (len(body), b"")
        self.page_responses += 1
        self.served[number] = 1
        return _OK % (len(body), body)


class _Connection(asyncio.Protocol):
    """Just enough HTTP/1.1: requests without bodies, on a connection that the client closes."""

    web: _Web

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)
        self._host = self.web.hosts.get(transport.get_extra_info("sockname")[0])
        self._unfinished = b""

    def data_received(self, data: bytes) -> None:
        *requests, self._unfinished = (self._unfinished + data).split(b"\r\n\r\n")
        for request in requests:
            response = self.web.answer(self._host, request)
            if self.web.latency:
                asyncio.get_running_loop().call_later(self.web.latency, self._send, response)
            else:
                self._send(response)

    def _send(self, response: bytes) -> None:
        if response == _DROP:
            self._transport.abort()
        elif not self._transport.is_closing():
            self._transport.write(response)


async def _serve(shape: Shape, port: int) -> None:
    if shape.hosts > 1:
        require_isolation()  # one socket for many addresses has to listen on all of them
    address = "0.0.0.0" if shape.hosts > 1 else host_address(0)
    server = await asyncio.get_running_loop().create_server(_Connection, address, port, backlog=4096)
    port = server.sockets[0].getsockname()[1]
    web = _Connection.web = _Web(shape, port)
    ready = time.process_time()
    print(port, flush=True)
    while await asyncio.to_thread(sys.stdin.readline):
        pages = web.served.count(1)
        print(json.dumps([web.requests, pages, web.page_responses - pages, time.process_time() - ready]), flush=True)


if __name__ == "__main__":
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    uvloop.run(_serve(Shape(**json.loads(sys.argv[1])), int(sys.argv[2])))
