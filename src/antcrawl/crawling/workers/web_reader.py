"""Answers a request over the network, and reads as much of the body as the request needs."""

from __future__ import annotations

import asyncio
import math
from collections.abc import Callable, Mapping
from contextlib import aclosing, suppress
from typing import TYPE_CHECKING, NamedTuple

from antcrawl.config.settings import Settings
from antcrawl.crawling.rewriting import quoted_cookies, without_session_ids
from antcrawl.crawling.workers.reader import Reader, max_bytes_read
from antcrawl.crawling.workers.turn_limit import TurnLimit
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.absence import lists_nothing
from antcrawl.extract.html.facts import canonical_in, says_nofollow, says_noindex
from antcrawl.extract.media import is_document, is_pdf, looks_like_html, split_content_type
from antcrawl.extract.registry import HTML, OTHER, SCRIPT, UNTYPED, XHTML, Format, Role, format_of
from antcrawl.http.client import HttpClient, Response
from antcrawl.http.cookies import add_cookies
from antcrawl.http.credentials import Credentials
from antcrawl.http.failures import ClosureAlertLost, LastChunkLost, UnknownIssuer
from antcrawl.http.retry import RETRY_STATUSES
from antcrawl.http.secret_headers import without_secrets
from antcrawl.http.walls import WALL_BYTES, WALL_STATUSES, WALL_TITLES, wall_in_headers, wall_in_page
from antcrawl.model import need
from antcrawl.model.body import BodyWriter, body_from, digest_of
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.links import unpack_links
from antcrawl.model.packing import pack
from antcrawl.model.plan import Plan
from antcrawl.model.referrers import hides_referrer
from antcrawl.model.request import HeaderValue, Request
from antcrawl.model.result import Aside, Reason, Result
from antcrawl.model.task import FetchResult
from antcrawl.model.templates import TemplateCompressor
from antcrawl.support.workspace import MAX_PARSED_BYTES

if TYPE_CHECKING:
    from antcrawl.crawling.workers.secret_keeper import SecretKeeper
    from antcrawl.http.issuers import IssuerFetcher

# A page that nobody has linked with a fragment yet is read for its anchors only if that is cheap. An image is not.
_CHEAP_BYTES, _CHEAP_SECONDS = 1 << 20, 1.0
_SNIFFED_BYTES = 1445  # as in browsers
_PARSED_IN_A_TURN = 16


class _Downloaded(NamedTuple):
    """A body that is yet to be parsed."""

    resource: Resource
    form: Format
    keeps_body: bool
    fault: FetchError | None  # what cut it off


class WebReader:
    def __init__(
        self, plan: Plan, settings: Settings, reader: Reader, spool: str | None, clock: Callable[[], float]
    ) -> None:
        self._plan, self._settings, self._profile, self._clock = plan, settings, reader.profile, clock
        self._reader, self._spool = reader, spool
        self._compressor = TemplateCompressor(learns=not reader.profile.refreshes and plan.run == 1)
        self._parsing = TurnLimit(_PARSED_IN_A_TURN)
        self._client = HttpClient(settings, plan.networks)
        self._credentials = Credentials(settings, plan.web_starts())
        self._issuers: IssuerFetcher | None = None
        self._secrets: SecretKeeper | None = None
        if plan.secrets or settings.login_field or self._credentials.all_headers():
            from antcrawl.crawling.workers.secret_keeper import SecretKeeper

            self._secrets = SecretKeeper(plan, settings, self._credentials) or None

    async def read(self, request: Request, fetched: FetchResult) -> None:
        """Fill in `fetched`. Raises `FetchError`, or `OSError` if the spool cannot be written."""
        try:
            await self._read(request, fetched)
        except FetchError as error:
            if self._secrets:
                error.message = self._secrets.hider_for(request).in_text(error.message)
            raise
        finally:
            if self._secrets:
                self._secrets.hide_in_result(request, fetched)

    async def _read(self, request: Request, fetched: FetchResult) -> None:
        time_limit = min(request.time_limit or math.inf, self._settings.max_request_time)
        started = self._clock()
        try:
            async with asyncio.timeout(time_limit):
                downloaded = await self._exchange(request, fetched, started)
        except TimeoutError:
            fetched.result.reason = Reason.TIMEOUT
            fetched.result.message = f"timed out: not finished within {time_limit:g} s"
            return
        finally:
            fetched.result.elapsed = self._clock() - started
            if self._client.notes:
                fetched.proxy_notes, self._client.notes = tuple(self._client.notes), []
        if downloaded:  # outside the request's time, since waiting for the CPU is not the server's fault
            await self._parse(request, fetched, downloaded)

    async def close(self) -> None:
        await self._client.close()

    async def _exchange(self, request: Request, fetched: FetchResult, started: float) -> _Downloaded | None:
        sent = self._secrets.reveal(request) if self._secrets else request
        headers = self._headers(sent)
        try:
            response = await self._client.open(sent.url, headers, sent.method, sent.body)
        except UnknownIssuer as error:
            from antcrawl.http.issuers import IssuerFetcher

            may_fetch = self._profile.verifies_links and not self._settings.no_external
            self._issuers = self._issuers or IssuerFetcher(self._settings, self._plan.networks, may_fetch)
            raise await self._issuers.diagnose(request.url, error) from None
        try:
            fetched.result.first_byte = self._clock() - started
            marked = self._secrets.marked(request, response) if self._secrets else response
            self._read_head(fetched, marked, headers)
            if "Link" in marked.headers and fetched.result.succeeded:
                fetched.result.canonical = canonical_in(",".join(marked.headers.getall("Link")), request.url)
            if not request.needs & (need.FETCH | need.RAW):  # A probe's headers tell whether a cache has answered.
                fetched.result.headers = without_secrets(marked.header_list(), headers)
            return await self._read_body(request, fetched, marked)
        finally:
            response.close()

    def _headers(self, request: Request) -> dict[str, HeaderValue]:
        credentials = {} if request.anonymous else self._credentials.headers_for(request.url)
        headers: dict[str, HeaderValue] = {**request.headers, **credentials}
        is_outside_link = not (request.is_on_site or request.needs & need.RAW)
        if request.cookies and not self._credentials.withholds_cookies(request.url, is_outside_link):
            add_cookies(headers, request.cookies)
        return headers

    def _read_head(self, fetched: FetchResult, response: Response, sent: Mapping[str, HeaderValue]) -> None:
        result = fetched.result
        result.status = response.status
        result.content_type, result.charset = split_content_type(response.header("Content-Type") or "")
        result.etag, result.last_modified = response.header("ETag"), response.header("Last-Modified")
        result.certificate_expires = response.certificate_expires()
        policies = response.headers.getall("Referrer-Policy", ())
        result.hides_referrer = bool(policies) and hides_referrer(",".join(policies))
        if "X-Robots-Tag" in response.headers:
            result.noindex = any(map(says_noindex, response.headers.getall("X-Robots-Tag")))
        if "Set-Cookie" in response.headers:
            fetched.set_cookies = response.set_cookies()
        if self._profile.keeps_copies and response.status != 304:  # The stored copy keeps its own headers.
            result.headers = without_secrets(response.header_list(), sent)
        if response.status >= 300:
            fetched.transient = response.status in RETRY_STATUSES
            fetched.retry_after = response.retry_after()
            result.location = response.location()

    async def _read_body(self, request: Request, fetched: FetchResult, response: Response) -> _Downloaded | None:
        result, settings, profile = fetched.result, self._settings, self._profile
        if request.needs & need.RAW:
            fetched.raw = await _download(response, result, request.max_bytes) if result.location is None else b""
            result.headers = response.header_list()
            return None
        if response.status == 304:
            return None
        form = format_of(result.content_type)
        if is_pdf(result.content_type, request.url):
            form = format_of("application/pdf") if profile.verifies_links else OTHER
        elif profile.keeps_assets and result.content_type in SCRIPT.media_types:
            form = SCRIPT
        limit = min(settings.max_body_size, max_bytes_read(request.needs))
        leads_nowhere = 300 <= response.status < 400 and result.location is None
        may_be_page = leads_nowhere and form in (HTML, XHTML)  # It is one if it has a body.
        if result.succeeded:
            result.missing = form.provides | need.SITEMAP
        keeps_body = profile.keeps_bodies and not fetched.transient
        is_wanted = settings.assets or (settings.documents and is_document(result.content_type, request.url))
        is_wanted = is_wanted or bool(request.needs & (need.START | need.BODY))
        keeps_body = keeps_body and (is_wanted or form.role is Role.PAGE or not result.succeeded)
        if wall := wall_in_headers(response.status, response.headers):
            _mark_blocked(fetched, wall)
            return None
        if response.status in WALL_STATUSES and response.status > 299 and form.role is Role.PAGE:
            if wall := wall_in_page(await self._read_error_page(fetched, response, keeps_body, WALL_BYTES)):
                _mark_blocked(fetched, wall)
            return None
        if response.status == 404 and form is HTML and profile.finds_real_pages and request.needs & need.LINKS:
            if lists_nothing(await self._read_error_page(fetched, response, keeps_body, _CHEAP_BYTES)):
                result.aside = Aside.EMPTY
            return None
        sniffs = form is UNTYPED and profile.verifies_links and not request.needs & (need.STYLE | need.SITEMAP)
        download = _download_if_html if sniffs else _download
        fault, wanted = None, request.needs & need.ANCHORS
        if may_be_page or request.needs & result.missing & need.READS:
            if form in (HTML, XHTML):
                data, fault = await _download_page(response, result, limit)
                if may_be_page and not data.strip():
                    return None
                result.missing |= form.provides | need.SITEMAP
                keeps_body = keeps_body and (fault is None or isinstance(fault, LastChunkLost))
            else:
                data = await download(response, result, limit)
                if result.truncated and result.size < limit:  # The reader must not take it for too large.
                    result.truncated, fault = False, ClosureAlertLost()
        elif keeps_body:
            await self._stream_to_body(fetched, response)
            return None
        elif result.missing & need.ANCHORS and profile.reads_anchors and (wanted or form.role is not Role.ASSET):
            try:
                async with asyncio.timeout(settings.max_request_time / 2 if wanted else _CHEAP_SECONDS):
                    data = await download(response, result, limit if wanted else _CHEAP_BYTES)
            except (FetchError, TimeoutError):
                return None  # the link works; only its fragments stay unknown
            if result.truncated and not wanted:
                return None
        else:
            await response.discard()
            return None
        nofollow = any(map(says_nofollow, response.headers.getall("X-Robots-Tag", ())))
        resource = Resource(request.url, data, result.charset, nofollow=nofollow, refresh=response.header("Refresh"))
        if self._plan.keeps_facts:
            resource.link_header = ",".join(response.headers.getall("Link", ()))
        return _Downloaded(resource, form, keeps_body, fault)

    async def _read_error_page(self, fetched: FetchResult, response: Response, keeps_body: bool, most: int) -> bytes:
        """Read the body, since the status alone does not tell a bot wall or an empty list from an error."""
        chunks: list[bytes] = []
        limit = min(self._settings.max_body_size, MAX_PARSED_BYTES) if keeps_body else most
        with suppress(FetchError, TimeoutError):  # the status stands, however the body ends
            async with asyncio.timeout(None if keeps_body else _CHEAP_SECONDS):
                await _copy_body(response, fetched.result, limit, chunks.append)
            if keeps_body:
                fetched.body = body_from(b"".join(chunks))
                fetched.result.digest = fetched.body.digest
        return b"".join(chunks)

    async def _stream_to_body(self, fetched: FetchResult, response: Response) -> None:
        writer = BodyWriter(self._spool)
        try:
            await _copy_body(response, fetched.result, self._settings.max_body_size, writer.write)
            fetched.body = writer.finish()
        except BaseException:
            writer.abandon()
            raise
        fetched.result.digest = fetched.body.digest

    async def _parse(self, request: Request, fetched: FetchResult, downloaded: _Downloaded) -> None:
        """Parse a body when its turn comes. Raises the fault that cut the body off, if one did."""
        await self._parsing.wait()
        resource, form, keeps_body, fault = downloaded
        result, data = fetched.result, resource.data
        fetched.body = self._compressor.body_from(data, self._plan.host_key(request.url)) if keeps_body else None
        result.digest = fetched.body.digest if fetched.body else digest_of(data)
        self._reader.read(resource, request.needs, fetched, form)
        if fetched.links and self._profile.cleans_urls and not self._settings.keep_params:
            _drop_session_ids(request, fetched, data)
        if isinstance(fault, LastChunkLost):  # browsers show it; but another try may bring more of it
            result.truncated, fetched.transient = True, form in (HTML, XHTML)
        elif fault:
            raise fault
        if (result.title in WALL_TITLES or result.status == 202) and (wall := wall_in_page(data)):
            _mark_blocked(fetched, wall)
        else:
            self._reader.note_scripts(fetched, request, form, data)


def _drop_session_ids(request: Request, fetched: FetchResult, data: bytes) -> None:
    """Take out of a page's links the ids that its session's cookies show to be a login's."""
    has_cookies = request.cookies or fetched.set_cookies
    if fetched.links and has_cookies and (quoted := quoted_cookies(request.cookies, fetched.set_cookies, data)):
        links = unpack_links(fetched.links)
        links.targets = [without_session_ids(url, quoted) for url in links.targets]
        fetched.links = pack(links)


def _mark_blocked(fetched: FetchResult, message: str) -> None:
    """Discard what was extracted, since a bot wall is not the real page. A retry would only be blocked again."""
    result = fetched.result
    result.reason, result.message = Reason.BLOCKED, message
    result.is_page, result.title, result.missing = False, None, 0
    fetched.links = fetched.places = fetched.anchors = None
    fetched.transient = False


async def _download(response: Response, result: Result, limit: int) -> bytes:
    chunks: list[bytes] = []
    await _copy_body(response, result, limit, chunks.append)
    return b"".join(chunks)


async def _download_page(response: Response, result: Result, limit: int) -> tuple[bytes, FetchError | None]:
    """A page, or the start of it and the fault that cut it off. Browsers show that start, so its links count."""
    chunks: list[bytes] = []
    try:
        await _copy_chunks(response, result, limit, chunks.append)
    except FetchError as fault:
        if not (data := b"".join(chunks)) and not isinstance(fault, ClosureAlertLost):
            raise
        is_whole = isinstance(fault, LastChunkLost) and data[-200:].rstrip().lower().endswith(b"</html>")
        return data, None if is_whole else fault
    return b"".join(chunks), None


async def _download_if_html(response: Response, result: Result, limit: int) -> bytes:
    """Download a body that has no Content-Type, but stop as soon as it proves not to be HTML."""
    data = bytearray()

    def write(chunk: bytes) -> bool:
        undecided = len(data) < _SNIFFED_BYTES
        data.extend(chunk)
        return undecided and len(data) >= _SNIFFED_BYTES and not looks_like_html(bytes(data))

    await _copy_body(response, result, limit, write)
    return bytes(data)


async def _copy_body(response: Response, result: Result, limit: int, write: Callable[[bytes], bool | None]) -> None:
    """As `_copy_chunks`, but a body whose end TLS did not confirm is only marked, since browsers use it."""
    try:
        await _copy_chunks(response, result, limit, write)
    except ClosureAlertLost:
        result.truncated = result.succeeded


async def _copy_chunks(response: Response, result: Result, limit: int, write: Callable[[bytes], bool | None]) -> None:
    """Pass up to `limit` bytes of the body to `write`, which may return True to stop early."""
    async with aclosing(response.chunks()) as chunks:
        async for chunk in chunks:
            if result.size + len(chunk) > limit:
                write(chunk[: limit - result.size])
                result.size, result.truncated = limit, True
                return
            result.size += len(chunk)
            if write(chunk):
                return
