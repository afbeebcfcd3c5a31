"""Carries out one request, over the network or from a folder. A failure becomes a result, not an exception."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from antcrawl.config.settings import Settings
from antcrawl.crawling.workers.reader import Reader
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.packing import clean_text
from antcrawl.model.plan import Mount, Plan
from antcrawl.model.request import Request
from antcrawl.model.result import Reason, Result
from antcrawl.model.task import FetchResult
from antcrawl.support.errors import SlowPatternError
from antcrawl.support.workspace import Workspace, WorkTree

if TYPE_CHECKING:
    from antcrawl.crawling.workers.web_reader import WebReader


class Downloader:
    def __init__(
        self,
        plan: Plan,
        settings: Settings,
        spool: str | None = None,
        clock: Callable[[], float] = time.monotonic,
        workspace: Workspace | None = None,
    ) -> None:
        """`spool` is a folder for large bodies on their way to the store. `clock` times each request."""
        self._plan, self._settings, self._clock = plan, settings, clock
        self._reader, self._spool = Reader(plan, settings), spool
        if plan.mounts:
            from antcrawl.crawling.workers.file_reader import FileReader

            self.files = FileReader(plan, settings, self._reader, workspace or WorkTree())
        self._web: WebReader | None = None

    async def fetch(self, request: Request) -> FetchResult:
        if mount := self._plan.mount_of(request.url):
            return self.read_file(request, mount)
        fetched = FetchResult(Result(fetched_at=time.time()))
        try:
            await self._web_reader().read(request, fetched)
        except Exception as error:
            _record_or_raise(fetched, error)
        return fetched

    def read_file(self, request: Request, mount: Mount) -> FetchResult:
        """As `fetch`, for a URL under a mount. It needs no event loop."""
        fetched, started = FetchResult(Result(fetched_at=time.time())), self._clock()
        try:
            self.files.read(request, fetched, mount)
        except (KeyboardInterrupt, SystemExit):
            raise
        except BaseException as error:  # A panic in the Markdown parser's Rust is no `Exception`.
            _record_or_raise(fetched, error)
        fetched.result.elapsed = self._clock() - started
        return fetched

    async def close(self) -> None:
        if self._web:
            await self._web.close()

    def _web_reader(self) -> WebReader:
        if self._web is None:
            from antcrawl.crawling.workers.web_reader import WebReader

            self._web = WebReader(self._plan, self._settings, self._reader, self._spool, self._clock)
        return self._web


def crashed_result(message: str) -> FetchResult:
    return FetchResult(Result(reason=Reason.PROTOCOL, message=message, uncertain=True, fetched_at=time.time()))


def _record_or_raise(fetched: FetchResult, error: BaseException) -> None:
    result = fetched.result
    if isinstance(error, FetchError):
        result.reason, result.message, result.uncertain = error.reason, clean_text(error.message), error.uncertain
        result.cause, fetched.transient = error.cause, error.transient
    elif isinstance(error, OSError):
        raise error  # the spool cannot be written, which is the run's problem and not the page's
    elif isinstance(error, SlowPatternError):
        raise error  # Every other page would meet it too.
    else:  # a page that crashes a parser must fail alone, not end the run
        result.reason = Reason.TOO_LARGE if isinstance(error, MemoryError) else Reason.PROTOCOL
        result.message, result.uncertain = clean_text(f"antcrawl could not read it: {error!r:.200}"), True
