"""A child process: takes requests from its parent, sends their results back, and exits when the parent is gone."""

import asyncio
import os
import socket
import traceback
from collections.abc import Coroutine
from typing import Any

import msgspec

from antcrawl.config.settings import Settings
from antcrawl.engine.workers.channel import Channel
from antcrawl.engine.workers.downloader import Downloader
from antcrawl.http.preload import own_process
from antcrawl.model.loop import run_loop
from antcrawl.model.plan import Plan
from antcrawl.model.request import Request

_decode_setup = msgspec.msgpack.Decoder(tuple[Plan, dict[str, Any], str | None]).decode
_decode_request = msgspec.msgpack.Decoder(tuple[int, Request]).decode


class _Child:
    def __init__(self) -> None:
        self.channel = Channel(self._receive, lambda: os._exit(0))
        self._downloader: Downloader | None = None
        self._running: set[asyncio.Task[None]] = set()
        self._files: list[tuple[int, Request]] = []

    def _receive(self, message: memoryview) -> None:
        if self._downloader is None:
            # Settings come down the pipe, since arguments and the environment would show their secrets.
            self._plan, options, spool = _decode_setup(message)
            self._downloader = Downloader(self._plan, Settings.of(options), spool)
            self.channel.send((0, None, None))
            return
        ticket, request = _decode_request(message)
        if not self._plan.mount_of(request.url):
            self._spawn(self._run(self._downloader, ticket, request))
            return
        if not self._files:
            self._spawn(self._read_files(self._downloader))
        self._files.append((ticket, request))

    def _spawn(self, work: Coroutine[Any, Any, None]) -> None:
        task = asyncio.create_task(work)
        self._running.add(task)
        task.add_done_callback(self._running.discard)

    async def _read_files(self, downloader: Downloader) -> None:
        """As in `Pool`, one task reads all the files of a turn."""
        files, self._files = self._files, []
        for ticket, request in files:
            await self._run(downloader, ticket, request)

    async def _run(self, downloader: Downloader, ticket: int, request: Request) -> None:
        try:
            self.channel.send((ticket, await downloader.fetch(request), None))
        except OSError as error:  # the spool: only the parent can end the run
            self.channel.send((ticket, None, error.errno or 0))
        except Exception:
            traceback.print_exc()
            os._exit(1)


async def _serve(descriptor: int) -> None:
    child = _Child()
    await asyncio.get_running_loop().create_connection(lambda: child.channel, sock=socket.socket(fileno=descriptor))
    await asyncio.Event().wait()


def main(descriptor: int) -> None:
    own_process()
    run_loop(_serve(descriptor))
