"""The scriptable server of server.py, answering on the loop of a `Simulation`. `Request.time` is simulated.

It takes the answers of replies.py, and `after` and `silence` wait in simulated time. Nothing may block the loop, so
in place of `when` and `drip` use an `async def` function of the request, or an async iterator of raw bytes.
"""

import asyncio
import contextlib
import inspect
import io
from collections.abc import AsyncIterable

from tests.support.listener import is_loopback
from tests.support.replies import Delayed, Reply, silence
from tests.support.server import Script, read_request


class SimulatedServer(Script):
    def __init__(self, address):
        assert is_loopback(address), f"{address} is not a loopback address"
        super().__init__()
        self.address = address
        self._conversations = set()
        self._outages = []  # tasks
        self._refusing = 0  # how many outages are under way

    async def start(self):
        self._loop = asyncio.get_running_loop()
        await self._listen(0)
        self.port = self._server.sockets[0].getsockname()[1]
        self.host = f"{self.address}:{self.port}"
        self.url = f"http://{self.host}"

    def refuse_connections(self, start, end):
        """Between these simulated times nothing listens on the port, as while a server restarts."""
        self._outages.append(self._loop.create_task(self._stay_away(start, end)))

    async def close(self):
        """Drops every client and refuses new ones. Raises what an answer has raised, such as a failed assertion."""
        self._drop_clients()
        for outage in self._outages:
            outage.cancel()
        for outcome in await asyncio.gather(*self._conversations, *self._outages, return_exceptions=True):
            if isinstance(outcome, Exception):
                raise outcome

    async def _listen(self, port):
        self._server = await asyncio.start_server(self._accept, self.address, port, backlog=512)

    def _drop_clients(self):
        self._server.close()
        for conversation in self._conversations:
            conversation.cancel()

    async def _stay_away(self, start, end):
        await asyncio.sleep(start - self._loop.time())
        self._refusing += 1
        self._drop_clients()
        await asyncio.sleep(end - start)
        self._refusing -= 1
        if not self._refusing:
            await self._listen(self.port)

    def _accept(self, reader, writer):
        conversation = asyncio.create_task(self._talk(reader, writer))
        conversation.add_done_callback(lambda _: writer.close())
        self._conversations.add(conversation)

    async def _talk(self, reader, writer):
        with contextlib.suppress(ConnectionError, asyncio.IncompleteReadError):  # clients hang up whenever they like
            while await self._answer(await self._read(reader), writer):
                pass

    async def _read(self, reader):
        request = read_request(io.BytesIO(await reader.readuntil(b"\r\n\r\n")), self)
        request.time = asyncio.get_running_loop().time()
        request.body = await reader.readexactly(int(request.headers.get("content-length", 0)))
        return request

    async def _answer(self, request, writer):
        """Returns whether the connection stays open."""
        self.log.append(request)
        with self.gauge:
            answer = await _settle(self.routes.get(request.target, self.fallback), request)
        async for piece in _pieces(answer, request.method):
            writer.write(piece)
            await writer.drain()
        return isinstance(answer, Reply) and request.headers.get("connection", "").lower() != "close"


async def _settle(answer, request):
    while callable(answer):
        if answer is silence:
            await asyncio.Event().wait()
        elif isinstance(answer, Delayed):
            answer = await asyncio.sleep(answer.seconds, answer.answer)
        elif inspect.isawaitable(answer := answer(request)):
            answer = await answer
    return Reply(answer) if isinstance(answer, str) else answer


async def _pieces(answer, method):
    if isinstance(answer, AsyncIterable):
        async for piece in answer:
            yield piece
    elif isinstance(answer, bytes):
        yield answer
    else:
        for piece in answer.pieces(method) if isinstance(answer, Reply) else answer:
            yield piece
