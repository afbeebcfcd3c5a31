"""Carries out one request, over the network or from a folder. A failure becomes a result, not an exception."""

from __future__ import annotations

import asyncio
import math
import time
from collections.abc import Callable
from typing import TYPE_CHECKING

from antcrawl.config.settings import Settings
from antcrawl.extract.reader import Reader
from antcrawl.http.cookies import add_cookies
from antcrawl.http.failures import UnknownIssuer
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.packing import clean_text
from antcrawl.model.plan import Plan
from antcrawl.model.request import HeaderValue, Request
from antcrawl.model.result import Reason, Result
from antcrawl.model.task import FetchResult
from antcrawl.policy.credentials import Credentials

if TYPE_CHECKING:
    from antcrawl.http.client import HttpClient
    from antcrawl.http.issuers import IssuerFetcher


class Downloader:
    def __init__(
        self, plan: Plan, settings: Settings, spool: str | None = None, clock: Callable[[], float] = time.monotonic
    ) -> None:
        """`spool` is a folder for large bodies on their way to the store. `clock` times each request."""
        self._plan, self._settings, self._clock = plan, settings, clock
        self._reader, self._spool = Reader(plan, settings), spool
        if plan.mounts:
            from antcrawl.engine.workers.file_reader import FileReader

            self._files = FileReader(plan, settings, self._reader)
        self._credentials = Credentials(settings, plan.web_starts())
        self._client: HttpClient | None = None
        self._issuers: IssuerFetcher | None = None
        self._crawling = plan.mode == "crawl"

    async def fetch(self, request: Request) -> FetchResult:
        result = Result(fetched_at=time.time())
        fetched = FetchResult(result)
        started = self._clock()
        time_limit = min(request.time_limit or math.inf, self._settings.max_request_time)
        try:
            if mount := self._plan.mount_of(request.url):
                self._files.read(request, fetched, mount)
            else:
                async with asyncio.timeout(time_limit):
                    await self._from_network(request, fetched, started)
        except FetchError as error:
            result.reason, result.message, result.uncertain = error.reason, clean_text(error.message), error.uncertain
            result.cause, fetched.transient = error.cause, error.transient
        except TimeoutError:
            result.reason = Reason.TIMEOUT
            result.message = f"timed out: not finished within {time_limit:g} s"
        except OSError:
            raise  # the spool cannot be written, which is the run's problem and not the page's
        except Exception as error:  # a page that crashes a parser must fail alone, not end the run
            result.reason = Reason.TOO_LARGE if isinstance(error, MemoryError) else Reason.PROTOCOL
            result.message, result.uncertain = clean_text(f"antcrawl could not read it: {error!r:.200}"), True
        result.elapsed = self._clock() - started
        if self._client and self._client.notes:
            fetched.proxy_notes, self._client.notes = tuple(self._client.notes), []
        return fetched

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    async def _from_network(self, request: Request, fetched: FetchResult, started: float) -> None:
        if self._client is None:
            from antcrawl.engine.workers.response_reader import ResponseReader
            from antcrawl.http.client import HttpClient

            self._responses = ResponseReader(self._plan, self._settings, self._reader, self._spool)
            self._client = HttpClient(self._settings, self._plan.networks)
        try:
            response = await self._client.open(request.url, self._headers(request), request.method, request.body)
        except UnknownIssuer as error:
            from antcrawl.http.issuers import IssuerFetcher

            may_fetch = not (self._settings.no_external or self._crawling)
            self._issuers = self._issuers or IssuerFetcher(self._settings, self._plan.networks, may_fetch)
            raise await self._issuers.diagnose(request.url, error) from None
        try:
            fetched.result.first_byte = self._clock() - started
            await self._responses.read(request, fetched, response)
        finally:
            response.close()

    def _headers(self, request: Request) -> dict[str, HeaderValue]:
        credentials = {} if request.anonymous else self._credentials.headers_for(request.url)
        headers: dict[str, HeaderValue] = {**request.headers, **credentials}
        if request.cookies:
            add_cookies(headers, request.cookies)
        return headers
