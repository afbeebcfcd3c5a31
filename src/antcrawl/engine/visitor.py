"""Does one errand: a single request or file, and the reading of what comes back."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import aclosing
from typing import TYPE_CHECKING

from antcrawl.engine.reading import MAX_PARSED_BYTES, OFFERS, Reader
from antcrawl.model import want as wants
from antcrawl.model.body import BodyWriter, body_from, digest_of
from antcrawl.model.packing import clean_text
from antcrawl.model.plan import Mount, Plan
from antcrawl.model.result import Reason, Result
from antcrawl.model.settings import Settings
from antcrawl.model.task import Errand, Visit
from antcrawl.net.failures import FetchError
from antcrawl.net.folder import MEDIA_TYPES, Folder
from antcrawl.net.preload import preload_aiohttp
from antcrawl.parse.html import says_nofollow
from antcrawl.parse.media import Format, format_of, split_content_type
from antcrawl.policy.credentials import Credentials
from antcrawl.policy.retry import RETRY_STATUSES

if TYPE_CHECKING:
    from antcrawl.net.client import HttpClient, Response

# A page that nobody has linked with a fragment yet is read for its anchors only if that is cheap.
_CHEAP_BYTES, _CHEAP_SECONDS = 1 << 20, 1.0
_PAGE_FORMATS = (Format.HTML, Format.XHTML, Format.UNKNOWN)
_SECRET_HEADERS = ("set-cookie", "set-cookie2", "authorization", "authentication-info", "cookie")


class Visitor:
    def __init__(self, plan: Plan, settings: Settings, spool: str | None = None) -> None:
        """`spool` is a folder for large bodies on their way to the store."""
        self._plan, self._settings, self._spool = plan, settings, spool
        self._reader = Reader(plan, settings)
        self._credentials = Credentials(settings, plan.web_starts())
        self._folders = {mount: Folder(mount) for mount in plan.mounts}
        self._client: HttpClient | None = None
        self._crawling = plan.mode == "crawl"

    async def visit(self, errand: Errand) -> Visit:
        result = Result(fetched_at=time.time())
        visit = Visit(result)
        started = time.monotonic()
        try:
            if mount := self._plan.mount_of(errand.url):
                self._from_folder(errand, visit, mount)
            else:
                async with asyncio.timeout(self._settings.max_request_time):
                    await self._from_network(errand, visit, started)
        except FetchError as error:
            result.reason, result.message, result.uncertain = error.reason, clean_text(error.message), error.uncertain
            visit.transient = error.transient
        except TimeoutError:
            result.reason = Reason.TIMEOUT
            result.message = f"timed out: not finished within {self._settings.max_request_time:g} s"
        result.elapsed = time.monotonic() - started
        return visit

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    def _from_folder(self, errand: Errand, visit: Visit, mount: Mount) -> None:
        result = visit.result
        path, own_url = self._folders[mount].locate(errand.url)
        result.status = 200
        if own_url != errand.url:  # one file, one row, however many URLs lead to it
            result.location = own_url
            return
        result.content_type = MEDIA_TYPES.get(os.path.splitext(path)[1].lower(), "application/octet-stream")
        form = format_of(result.content_type)
        result.lacks = OFFERS[form] | wants.SITEMAP
        if not (errand.want & result.lacks or form in _PAGE_FORMATS):
            return
        try:
            with open(path, "rb") as file:
                data = file.read(MAX_PARSED_BYTES)
                result.size, result.truncated = len(data), bool(file.read(1))
        except OSError as error:
            result.status = None
            raise FetchError(Reason.MISSING_FILE, f"cannot be read: {error.strerror}") from None
        self._reader.read(errand, visit, form, data)

    async def _from_network(self, errand: Errand, visit: Visit, started: float) -> None:
        if self._client is None:
            preload_aiohttp()
            from antcrawl.net.client import HttpClient

            self._client = HttpClient(self._settings, self._plan.networks)
        response = await self._client.open(errand.url, self._headers(errand))
        try:
            visit.result.first_byte = time.monotonic() - started
            self._read_head(visit, response)
            await self._read_body(errand, visit, response)
        finally:
            response.close()

    def _headers(self, errand: Errand) -> dict[str, str]:
        headers = self._credentials.headers_for(errand.url)
        if errand.cookie:
            # A cookie that the server has set since replaces the user's of the same name.
            given = headers.get("Cookie", "").split(";")
            renewed = {pair.partition("=")[0].strip() for pair in errand.cookie.split(";")}
            kept = [pair.strip() for pair in given if pair.strip() and pair.partition("=")[0].strip() not in renewed]
            headers["Cookie"] = "; ".join([*kept, errand.cookie])
        if errand.etag:
            headers["If-None-Match"] = errand.etag
        if errand.last_modified:
            headers["If-Modified-Since"] = errand.last_modified
        return headers

    def _read_head(self, visit: Visit, response: Response) -> None:
        result = visit.result
        result.status = response.status
        result.content_type, result.charset = split_content_type(response.header("Content-Type") or "")
        result.etag, result.last_modified = response.header("ETag"), response.header("Last-Modified")
        result.certificate_expires = response.certificate_expires()
        if "Set-Cookie" in response.headers:
            visit.set_cookies = [clean_text(value) for value in response.headers.getall("Set-Cookie")]
        if self._crawling:
            result.headers = [
                (name, "[hidden]" if name.lower() in _SECRET_HEADERS else value)
                for name, value in response.header_list()
            ]
        if response.status >= 300:
            visit.transient = response.status in RETRY_STATUSES
            visit.retry_after = response.retry_after()
            result.location = response.location()

    async def _read_body(self, errand: Errand, visit: Visit, response: Response) -> None:
        result, settings = visit.result, self._settings
        if errand.want & wants.RAW:
            visit.raw = await _download(response, result, errand.max_bytes) if result.location is None else b""
            return
        form = format_of(result.content_type)
        limit = min(settings.max_body_size, MAX_PARSED_BYTES)
        if result.succeeded:
            result.lacks = OFFERS[form] | wants.SITEMAP
        keeps = self._crawling and not settings.no_bodies and result.status != 304 and not visit.transient
        keeps = keeps and (settings.assets or form in _PAGE_FORMATS or not result.succeeded)
        if errand.want & result.lacks & wants.READS:
            data = await _download(response, result, limit)
        elif keeps:
            await self._stream_to_body(visit, response)
            return
        elif result.lacks & wants.ANCHORS and not (settings.no_fragments or self._crawling):
            wanted = errand.want & wants.ANCHORS
            try:
                async with asyncio.timeout(settings.max_request_time / 2 if wanted else _CHEAP_SECONDS):
                    data = await _download(response, result, limit if wanted else _CHEAP_BYTES)
            except (FetchError, TimeoutError):
                return  # the link works; only its fragments stay unknown
            if result.truncated and not wanted:
                return
        else:
            await response.discard()
            return
        visit.body = body_from(data) if keeps else None
        result.digest = visit.body.digest if visit.body else digest_of(data)
        nofollow = self._crawling and any(map(says_nofollow, response.headers.getall("X-Robots-Tag", ())))
        self._reader.read(errand, visit, form, data, nofollow, response.header("Refresh"))

    async def _stream_to_body(self, visit: Visit, response: Response) -> None:
        writer = BodyWriter(self._spool)
        try:
            await _pour(response, visit.result, self._settings.max_body_size, writer.write)
            visit.body = writer.finish()
        except BaseException:
            writer.abandon()
            raise
        visit.result.digest = visit.body.digest


async def _download(response: Response, result: Result, limit: int) -> bytes:
    chunks: list[bytes] = []
    await _pour(response, result, limit, chunks.append)
    return b"".join(chunks)


async def _pour(response: Response, result: Result, limit: int, write: Callable[[bytes], None]) -> None:
    async with aclosing(response.chunks()) as chunks:
        async for chunk in chunks:
            if result.size + len(chunk) > limit:
                write(chunk[: limit - result.size])
                result.size, result.truncated = limit, True
                return
            write(chunk)
            result.size += len(chunk)
