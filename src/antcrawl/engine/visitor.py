"""Does one errand: a single request or file, and the reading of what comes back."""

from __future__ import annotations

import asyncio
import os
import time
from collections.abc import Callable
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING

from antcrawl.engine.reading import MAX_PARSED_BYTES, OFFERS, Reader, most_bytes_read
from antcrawl.model import want as wants
from antcrawl.model.body import BodyWriter, body_from, digest_of
from antcrawl.model.packing import clean_text
from antcrawl.model.plan import Mount, Plan
from antcrawl.model.result import Reason, Result
from antcrawl.model.settings import Settings
from antcrawl.model.task import Errand, Visit
from antcrawl.model.templates import TemplateCompressor
from antcrawl.net.cookies import add_cookies
from antcrawl.net.failures import FetchError, UnknownIssuer
from antcrawl.net.folder import MEDIA_TYPES, Folder
from antcrawl.net.preload import preload_aiohttp
from antcrawl.parse.html import says_nofollow
from antcrawl.parse.media import Format, format_of, sniff, split_content_type
from antcrawl.parse.wording import is_empty_shell
from antcrawl.policy.credentials import Credentials
from antcrawl.policy.retry import RETRY_STATUSES
from antcrawl.policy.secret_headers import is_secret_header
from antcrawl.policy.walls import WALL_BYTES, WALL_STATUSES, WALL_TITLES, wall_in_headers, wall_in_page

if TYPE_CHECKING:
    from antcrawl.net.chains import ChainDoctor
    from antcrawl.net.client import HttpClient, Response

# A page that nobody has linked with a fragment yet is read for its anchors only if that is cheap.
_CHEAP_BYTES, _CHEAP_SECONDS = 1 << 20, 1.0
_SNIFFED_BYTES = 1445  # as in browsers
_PAGE_FORMATS = (Format.HTML, Format.XHTML, Format.UNKNOWN)


class Visitor:
    def __init__(self, plan: Plan, settings: Settings, spool: str | None = None) -> None:
        """`spool` is a folder for large bodies on their way to the store."""
        self._plan, self._settings, self._spool = plan, settings, spool
        self._reader = Reader(plan, settings)
        self._compressor = TemplateCompressor(learns=not plan.refreshing)
        self._credentials = Credentials(settings, plan.web_starts())
        self._folders = {mount: Folder(mount) for mount in plan.mounts}
        self._client: HttpClient | None = None
        self._doctor: ChainDoctor | None = None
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
        except OSError:
            raise  # the spool cannot be written, which is the run's problem and not the page's
        except Exception as error:  # no page, however it defeats a parser, may cost more than itself
            result.reason = Reason.TOO_LARGE if isinstance(error, MemoryError) else Reason.PROTOCOL
            result.message, result.uncertain = clean_text(f"antcrawl could not read it: {error!r:.200}"), True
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
        if not (errand.want & (result.lacks | wants.RAW) or form in _PAGE_FORMATS):
            return
        try:
            with open(path, "rb") as file:
                data = file.read(most_bytes_read(errand))
                result.size, result.truncated = len(data), bool(file.read(1))
        except OSError as error:
            result.status = None
            raise FetchError(Reason.MISSING_FILE, f"cannot be read: {error.strerror}") from None
        if errand.want & wants.RAW:
            import mimetypes

            visit.raw, result.headers = data, [("Content-Type", mimetypes.guess_type(path)[0] or result.content_type)]
            return
        self._reader.read(errand, visit, form, data)
        self._mind_scripts(errand, visit, form, data)

    async def _from_network(self, errand: Errand, visit: Visit, started: float) -> None:
        if self._client is None:
            preload_aiohttp()
            from antcrawl.net.client import HttpClient

            self._client = HttpClient(self._settings, self._plan.networks)
        method, body = (errand.script.method, errand.script.body) if errand.script else ("GET", None)
        try:
            response = await self._client.open(errand.url, self._headers(errand), method, body)
        except UnknownIssuer as error:
            from antcrawl.net.chains import ChainDoctor

            may_fetch = not (self._settings.no_external or self._crawling)
            self._doctor = self._doctor or ChainDoctor(self._settings, self._plan.networks, may_fetch)
            raise await self._doctor.diagnose(errand.url, error) from None
        try:
            visit.result.first_byte = time.monotonic() - started
            self._read_head(visit, response)
            await self._read_body(errand, visit, response)
        finally:
            response.close()

    def _headers(self, errand: Errand) -> dict[str, str]:
        script = errand.script
        headers = {} if script and script.anonymous else self._credentials.headers_for(errand.url)
        if script:
            headers = script.headers | headers
        add_cookies(headers, errand.cookie)
        if self._settings.render != "off":
            return headers  # an unchanged source says nothing of what its scripts will show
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
                (name, "[hidden]" if is_secret_header(name) else value) for name, value in response.header_list()
            ]
        if response.status >= 300:
            visit.transient = response.status in RETRY_STATUSES
            visit.retry_after = response.retry_after()
            result.location = response.location()

    async def _read_body(self, errand: Errand, visit: Visit, response: Response) -> None:
        result, settings = visit.result, self._settings
        if errand.want & wants.RAW:
            visit.raw = await _download(response, result, errand.max_bytes) if result.location is None else b""
            result.headers = response.header_list()
            return
        form = format_of(result.content_type)
        limit = min(settings.max_body_size, most_bytes_read(errand))
        if result.succeeded:
            result.lacks = OFFERS[form] | wants.SITEMAP
        keeps = self._crawling and not settings.no_bodies and result.status != 304 and not visit.transient
        keeps = keeps and (settings.assets or form in _PAGE_FORMATS or not result.succeeded)
        if wall := wall_in_headers(response.status, response.headers):
            _mark_blocked(visit, wall)
            return
        if response.status in WALL_STATUSES and response.status > 299 and form in _PAGE_FORMATS:
            await self._read_refusal(visit, response, keeps)
            return
        sniffs = form is Format.UNKNOWN and not (self._crawling or errand.want & (wants.STYLE | wants.SITEMAP))
        download = _download_if_html if sniffs else _download
        if errand.want & result.lacks & wants.READS:
            data = await download(response, result, limit)
        elif keeps:
            await self._stream_to_body(visit, response)
            return
        elif result.lacks & wants.ANCHORS and not (settings.no_fragments or self._crawling):
            wanted = errand.want & wants.ANCHORS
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
        visit.body = self._compressor.body_from(data, self._plan.host_key(errand.url)) if keeps else None
        result.digest = visit.body.digest if visit.body else digest_of(data)
        nofollow = self._crawling and any(map(says_nofollow, response.headers.getall("X-Robots-Tag", ())))
        self._reader.read(errand, visit, form, data, nofollow, response.header("Refresh"))
        if (result.title in WALL_TITLES or result.status == 202) and (wall := wall_in_page(data)):
            _mark_blocked(visit, wall)
        else:
            self._mind_scripts(errand, visit, form, data)

    async def _read_refusal(self, visit: Visit, response: Response, keeps: bool) -> None:
        """Only the page tells a bot wall from the site's own refusal."""
        chunks: list[bytes] = []
        limit = min(self._settings.max_body_size, MAX_PARSED_BYTES) if keeps else WALL_BYTES
        with suppress(FetchError, TimeoutError):  # the status stands, however the body ends
            async with asyncio.timeout(None if keeps else _CHEAP_SECONDS):
                await _pour(response, visit.result, limit, chunks.append)
            if keeps:
                visit.body = body_from(b"".join(chunks))
                visit.result.digest = visit.body.digest
        if wall := wall_in_page(b"".join(chunks)):
            _mark_blocked(visit, wall)

    def _mind_scripts(self, errand: Errand, visit: Visit, form: Format, data: bytes) -> None:
        """Notes an empty shell, and hands a page on to the browser if it needs one."""
        result, render = visit.result, self._settings.render
        if not result.has_scripts or form not in _PAGE_FORMATS or result.reason:
            return
        result.is_shell = not result.forwards_to and is_empty_shell(data, result.charset)
        if render == "always" or (render == "auto" and result.is_shell):
            if errand.want & (wants.LINKS | wants.ANCHORS):
                visit.raw = data
            else:
                result.lacks |= wants.ANCHORS  # should a link ask for one later, it takes the browser

    async def _stream_to_body(self, visit: Visit, response: Response) -> None:
        writer = BodyWriter(self._spool)
        try:
            await _pour(response, visit.result, self._settings.max_body_size, writer.write)
            visit.body = writer.finish()
        except BaseException:
            writer.abandon()
            raise
        visit.result.digest = visit.body.digest


def _mark_blocked(visit: Visit, message: str) -> None:
    """What a wall shows is not the page, and asking again only annoys it."""
    result = visit.result
    result.reason, result.message = Reason.BLOCKED, message
    result.is_page, result.title, result.lacks = False, None, 0
    visit.links = visit.places = visit.anchors = None
    visit.transient = False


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
