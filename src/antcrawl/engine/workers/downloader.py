"""Does one errand: a single request or file, and the reading of what comes back."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

from antcrawl.config.settings import Settings
from antcrawl.extract.html.tree import says_nofollow
from antcrawl.extract.html.wording import is_empty_shell
from antcrawl.extract.media import Format, format_of, sniff, split_content_type
from antcrawl.extract.reader import MAX_PARSED_BYTES, OFFERS, Reader, most_bytes_read
from antcrawl.http.cookies import add_cookies
from antcrawl.http.failures import UnknownIssuer
from antcrawl.http.preload import preload_aiohttp
from antcrawl.model import need
from antcrawl.model.body import BodyWriter, body_from, digest_of
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.packing import clean_text
from antcrawl.model.plan import Mount, Plan
from antcrawl.model.request import Request
from antcrawl.model.result import Reason, Result
from antcrawl.model.task import FetchResult
from antcrawl.model.templates import TemplateCompressor
from antcrawl.policy.credentials import Credentials
from antcrawl.policy.retry import RETRY_STATUSES
from antcrawl.policy.secret_headers import is_secret_header
from antcrawl.policy.walls import WALL_BYTES, WALL_STATUSES, WALL_TITLES, wall_in_headers, wall_in_page
from antcrawl.sites.folder import MEDIA_TYPES, Folder

if TYPE_CHECKING:
    from antcrawl.http.client import HttpClient, Response
    from antcrawl.http.issuers import IssuerFetcher

# A page that nobody has linked with a fragment yet is read for its anchors only if that is cheap.
_CHEAP_BYTES, _CHEAP_SECONDS = 1 << 20, 1.0
_SNIFFED_BYTES = 1445  # as in browsers
_PAGE_FORMATS = (Format.HTML, Format.XHTML, Format.UNKNOWN)


class Downloader:
    def __init__(self, plan: Plan, settings: Settings, spool: str | None = None) -> None:
        """`spool` is a folder for large bodies on their way to the store."""
        self._plan, self._settings, self._spool = plan, settings, spool
        self._reader = Reader(plan, settings)
        self._compressor = TemplateCompressor(learns=not plan.refreshing)
        self._credentials = Credentials(settings, plan.web_starts())
        self._folders = {mount: Folder(mount) for mount in plan.mounts}
        self._client: HttpClient | None = None
        self._doctor: IssuerFetcher | None = None
        self._crawling = plan.mode == "crawl"

    async def fetched(self, request: Request) -> FetchResult:
        result = Result(fetched_at=time.time())
        fetched = FetchResult(result)
        started = time.monotonic()
        try:
            if mount := self._plan.mount_of(request.url):
                self._from_folder(request, fetched, mount)
            else:
                async with asyncio.timeout(self._settings.max_request_time):
                    await self._from_network(request, fetched, started)
        except FetchError as error:
            result.reason, result.message, result.uncertain = error.reason, clean_text(error.message), error.uncertain
            result.cause, fetched.transient = error.cause, error.transient
        except TimeoutError:
            result.reason = Reason.TIMEOUT
            result.message = f"timed out: not finished within {self._settings.max_request_time:g} s"
        except OSError:
            raise  # the spool cannot be written, which is the run's problem and not the page's
        except Exception as error:  # no page, however it defeats a parser, may cost more than itself
            result.reason = Reason.TOO_LARGE if isinstance(error, MemoryError) else Reason.PROTOCOL
            result.message, result.uncertain = clean_text(f"antcrawl could not read it: {error!r:.200}"), True
        result.elapsed = time.monotonic() - started
        return fetched

    async def close(self) -> None:
        if self._client:
            await self._client.close()

    def _from_folder(self, request: Request, fetched: FetchResult, mount: Mount) -> None:
        result = fetched.result
        path, own_url = self._folders[mount].locate(request.url)
        result.status = 200
        if own_url != request.url:  # one file, one row, however many URLs lead to it
            result.location = own_url
            return
        result.content_type = MEDIA_TYPES.get(os.path.splitext(path)[1].lower(), "application/octet-stream")
        form = format_of(result.content_type)
        result.missing = OFFERS[form] | need.SITEMAP
        if not (request.needs & (result.missing | need.RAW) or form in _PAGE_FORMATS):
            return
        try:
            with open(path, "rb") as file:
                data = file.read(most_bytes_read(request))
                result.size, result.truncated = len(data), bool(file.read(1))
        except OSError as error:
            result.status = None
            raise FetchError(Reason.MISSING_FILE, f"cannot be read: {error.strerror}") from None
        if request.needs & need.RAW:
            import mimetypes

            fetched.raw, result.headers = data, [("Content-Type", mimetypes.guess_type(path)[0] or result.content_type)]
            return
        self._reader.read(request, fetched, form, data)
        self._mind_scripts(request, fetched, form, data)

    async def _from_network(self, request: Request, fetched: FetchResult, started: float) -> None:
        if self._client is None:
            preload_aiohttp()
            from antcrawl.http.client import HttpClient

            self._client = HttpClient(self._settings, self._plan.networks)
        try:
            response = await self._client.open(request.url, self._headers(request), request.method, request.body)
        except UnknownIssuer as error:
            from antcrawl.http.issuers import IssuerFetcher

            may_fetch = not (self._settings.no_external or self._crawling)
            self._doctor = self._doctor or IssuerFetcher(self._settings, self._plan.networks, may_fetch)
            raise await self._doctor.diagnose(request.url, error) from None
        try:
            fetched.result.first_byte = time.monotonic() - started
            self._read_head(fetched, response)
            await self._read_body(request, fetched, response)
        finally:
            response.close()

    def _headers(self, request: Request) -> dict[str, str]:
        credentials = {} if request.anonymous else self._credentials.headers_for(request.url)
        headers = request.headers | credentials
        add_cookies(headers, request.headers.get("Cookie", ""))
        return headers

    def _read_head(self, fetched: FetchResult, response: Response) -> None:
        result = fetched.result
        result.status = response.status
        result.content_type, result.charset = split_content_type(response.header("Content-Type") or "")
        result.etag, result.last_modified = response.header("ETag"), response.header("Last-Modified")
        result.certificate_expires = response.certificate_expires()
        if "Set-Cookie" in response.headers:
            fetched.set_cookies = [clean_text(value) for value in response.headers.getall("Set-Cookie")]
        if self._crawling:
            result.headers = [
                (name, "[hidden]" if is_secret_header(name) else value) for name, value in response.header_list()
            ]
        if response.status >= 300:
            fetched.transient = response.status in RETRY_STATUSES
            fetched.retry_after = response.retry_after()
            result.location = response.location()

    async def _read_body(self, request: Request, fetched: FetchResult, response: Response) -> None:
        result, settings = fetched.result, self._settings
        if request.needs & need.RAW:
            fetched.raw = await _download(response, result, request.max_bytes) if result.location is None else b""
            result.headers = response.header_list()
            return
        form = format_of(result.content_type)
        limit = min(settings.max_body_size, most_bytes_read(request))
        if result.succeeded:
            result.missing = OFFERS[form] | need.SITEMAP
        keeps = self._crawling and not settings.no_bodies and result.status != 304 and not fetched.transient
        keeps = keeps and (settings.assets or form in _PAGE_FORMATS or not result.succeeded)
        if wall := wall_in_headers(response.status, response.headers):
            _mark_blocked(fetched, wall)
            return
        if response.status in WALL_STATUSES and response.status > 299 and form in _PAGE_FORMATS:
            await self._read_refusal(fetched, response, keeps)
            return
        sniffs = form is Format.UNKNOWN and not (self._crawling or request.needs & (need.STYLE | need.SITEMAP))
        download = _download_if_html if sniffs else _download
        if request.needs & result.missing & need.READS:
            data = await download(response, result, limit)
        elif keeps:
            await self._stream_to_body(fetched, response)
            return
        elif result.missing & need.ANCHORS and not (settings.no_fragments or self._crawling):
            wanted = request.needs & need.ANCHORS
            try:
                async with asyncio.timeout(settings.max_request_time / 2 if wanted else _CHEAP_SECONDS):
                    data = await download(response, result, limit if wanted else _CHEAP_BYTES)
            except (FetchError, TimeoutError):
                return  # the link works; only its fragments stay unknown
            if result.truncated and not wanted:
                return
        else:
            await response.discard()
            return
        fetched.body = self._compressor.body_from(data, self._plan.host_key(request.url)) if keeps else None
        result.digest = fetched.body.digest if fetched.body else digest_of(data)
        nofollow = self._crawling and any(map(says_nofollow, response.headers.getall("X-Robots-Tag", ())))
        self._reader.read(request, fetched, form, data, nofollow, response.header("Refresh"))
        if (result.title in WALL_TITLES or result.status == 202) and (wall := wall_in_page(data)):
            _mark_blocked(fetched, wall)
        else:
            self._mind_scripts(request, fetched, form, data)

    async def _read_refusal(self, fetched: FetchResult, response: Response, keeps: bool) -> None:
        """Only the page tells a bot wall from the site's own refusal."""
        chunks: list[bytes] = []
        limit = min(self._settings.max_body_size, MAX_PARSED_BYTES) if keeps else WALL_BYTES
        with suppress(FetchError, TimeoutError):  # the status stands, however the body ends
            async with asyncio.timeout(None if keeps else _CHEAP_SECONDS):
                await _pour(response, fetched.result, limit, chunks.append)
            if keeps:
                fetched.body = body_from(b"".join(chunks))
                fetched.result.digest = fetched.body.digest
        if wall := wall_in_page(b"".join(chunks)):
            _mark_blocked(fetched, wall)

    def _mind_scripts(self, request: Request, fetched: FetchResult, form: Format, data: bytes) -> None:
        """Notes an empty shell, and hands a page on to the browser if it needs one."""
        result, render = fetched.result, self._settings.render
        if not result.has_scripts or form not in _PAGE_FORMATS or result.reason:
            return
        result.is_shell = not result.forwards_to and is_empty_shell(data, result.charset)
        if render == "always" or (render == "auto" and result.is_shell):
            if request.needs & (need.LINKS | need.ANCHORS):
                fetched.raw = data
            else:
                result.missing |= need.ANCHORS  # should a link ask for one later, it takes the browser

    async def _stream_to_body(self, fetched: FetchResult, response: Response) -> None:
        writer = BodyWriter(self._spool)
        try:
            await _pour(response, fetched.result, self._settings.max_body_size, writer.write)
            fetched.body = writer.finish()
        except BaseException:
            writer.abandon()
            raise
        fetched.result.digest = fetched.body.digest


def _mark_blocked(fetched: FetchResult, message: str) -> None:
    """What a wall shows is not the page, and asking again only annoys it."""
    result = fetched.result
    result.reason, result.message = Reason.BLOCKED, message
    result.is_page, result.title, result.missing = False, None, 0
    fetched.links = fetched.places = fetched.anchors = None
    fetched.transient = False


async def _download(response: Response, result: Result, limit: int) -> bytes:
    chunks: list[bytes] = []
    await _pour(response, result, limit, chunks.append)
    return b"".join(chunks)


async def _download_if_html(response: Response, result: Result, limit: int) -> bytes:
    """Of any other body without a type, only enough to tell."""
    data = bytearray()

    def write(chunk: bytes) -> bool:
        undecided = len(data) < _SNIFFED_BYTES
        data.extend(chunk)
        return undecided and len(data) >= _SNIFFED_BYTES and sniff(bytes(data)) is not Format.HTML

    await _pour(response, result, limit, write)
    return bytes(data)


async def _pour(response: Response, result: Result, limit: int, write: Callable[[bytes], bool | None]) -> None:
    """`write` returns True once it has had enough."""
    async with aclosing(response.chunks()) as chunks:
        async for chunk in chunks:
            if result.size + len(chunk) > limit:
                write(chunk[: limit - result.size])
                result.size, result.truncated = limit, True
                return
            result.size += len(chunk)
            if write(chunk):
                return
