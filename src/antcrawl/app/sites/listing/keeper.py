"""Keeps one store's listing up to date for as long as somebody looks at it."""

import asyncio
import contextlib
import os
import time
from pathlib import Path

from antcrawl.app.sites.config_file import config_mark
from antcrawl.app.sites.launching import AFTER_RECHECK, BUILD_LISTING, HASTILY, WHOLLY, complaint_in, run_to_end
from antcrawl.app.sites.listing.schema import read_meta
from antcrawl.support.atomic import move_over

_REST_FACTOR, _LEAST_REST = 3.0, 1.0  # While a crawl runs, building takes a quarter of one core at most.


class ListingKeeper:
    def __init__(self, location: str, path: Path, turns: asyncio.Semaphore, folder: Path) -> None:
        """`turns` is shared by all stores, and limits how many listings are built at once. `folder` has the config."""
        self.path, self.meta = path, read_meta(path)
        self.error: str | None = None
        self._location, self._turns, self._folder = location, turns, folder
        self._log = path.with_suffix(f".{os.getpid()}-log")
        self._task: asyncio.Task[None] | None = None
        self._is_completing = False  # The task only adds what a current listing lacks.
        self._last_attempt: tuple[str, str] | None = None
        self._rest_until = 0.0

    @property
    def is_building(self) -> bool:
        return self._has_task and not self._is_completing

    @property
    def _has_task(self) -> bool:
        return self._task is not None and not self._task.done()

    @property
    def step(self) -> str | None:
        """What the build under way is doing."""
        return complaint_in(self._log) or "Waiting for its turn" if self.is_building else None

    def follow(self, stamp: str, running: bool) -> None:
        """Start a build if one is due."""
        if self.meta and not self.path.exists():
            self.meta = self._last_attempt = None
        wanted = (stamp, config_mark(self._folder))
        if self.is_building or (wanted == self._last_attempt and self.error):
            return
        if self.meta and self.is_current(stamp):
            if not (self.meta["is_whole"] or self._has_task or running):
                self._start(wanted, WHOLLY, is_completing=True)
        elif wanted != self._last_attempt and (not running or time.monotonic() >= self._rest_until):
            self._start(wanted, WHOLLY if running and self.meta else HASTILY)

    def expect_recheck(self) -> None:
        """Start the build that a recheck will need, so that it has loaded its modules when a short one ends."""
        if not self.is_building:
            self._start(None, AFTER_RECHECK)

    def _start(self, wanted: tuple[str, str] | None, manner: str, is_completing: bool = False) -> None:
        if earlier := self._task:
            earlier.cancel()
        self._last_attempt, self._is_completing = wanted, is_completing
        self._task = asyncio.create_task(self._build(manner, earlier))

    def is_current(self, stamp: str) -> bool:
        """Whether the listing is that of the store with this stamp, and of the config file as it is now."""
        meta = self.meta
        return meta is not None and meta["stamp"] == stamp and meta["config"] == config_mark(self._folder)

    def retry(self) -> None:
        self._last_attempt = self.error = None

    async def settle(self) -> None:
        """Wait until no process reads the store. One that only completes the listing is ended."""
        if self._task:
            if self._is_completing:
                self._task.cancel()
            await asyncio.wait([self._task])

    async def close(self) -> None:
        if self._task:
            self._task.cancel()
        await self.settle()

    async def _build(self, manner: str, earlier: "asyncio.Task[None] | None") -> None:
        if earlier:
            await asyncio.wait([earlier])
        draft = self.path.with_suffix(f".{os.getpid()}-draft")
        try:
            async with self._turns:
                started, words = time.monotonic(), [BUILD_LISTING, str(self.path), str(draft), manner]
                if await run_to_end(words, self._location, self._folder, self._log):
                    self.error = complaint_in(self._log) or "its process was ended"
                elif draft.exists():  # There is none if a recheck took too long.
                    move_over(draft, self.path)  # It is moved here, so that the lists and `meta` change together.
                    self.meta, self.error = read_meta(self.path), None
                self._rest_until = time.monotonic() + max(_LEAST_REST, _REST_FACTOR * (time.monotonic() - started))
        except OSError as error:
            self.error = str(error)
        finally:
            for path in (draft, self._log):
                with contextlib.suppress(OSError):
                    path.unlink()
