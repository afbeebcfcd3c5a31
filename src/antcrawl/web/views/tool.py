"""One page's source and links, from a URL or from a file that the browser sends. No path is ever opened."""

import asyncio
import secrets
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from aiohttp import web

from antcrawl.app.sites.form import BadFields, read_url, shown_address
from antcrawl.app.sites.launching import folder_options
from antcrawl.app.sites.listing.places import describe_place
from antcrawl.config import traits
from antcrawl.config.settings import options_with
from antcrawl.extract.document import links_and_places
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.tree import parse_tree
from antcrawl.extract.media import split_content_type
from antcrawl.extract.registry import HTML, PDF, UNTYPED, XHTML, Role, extract, format_of, format_of_path
from antcrawl.extract.resolver import serialize_fragment
from antcrawl.fetcher.fetcher import Fetcher
from antcrawl.fetcher.job import JobEvent
from antcrawl.fetcher.states import JobState
from antcrawl.model.links import unpack_places
from antcrawl.model.packing import clean_text
from antcrawl.model.result import Reason, describe_status
from antcrawl.model.urls import mask_password, split_userinfo
from antcrawl.support.decoding import decode
from antcrawl.support.errors import AntcrawlError
from antcrawl.web.parameters import FOLDER, Data, NotFound, choice_of, fields_of, window_of
from antcrawl.web.routing import Done
from antcrawl.web.views.source import MAX_SOURCE_BYTES, source_for, split_lines

_JOBS_KEPT = 10
_NO_BASE = "file:///"
# The fetcher's own messages advise options, and this tool has none.
_REFUSALS: dict[Reason | None, str] = {
    Reason.TOO_LARGE: f"it is over {MAX_SOURCE_BYTES >> 20} MB, the most that this tool reads",
    Reason.PRIVATE_ADDRESS: "it redirects to a private address, which is not followed",
}


@dataclass
class ToolJob:
    name: str
    id: str = field(default_factory=lambda: secrets.token_hex(6))
    state: str = JobState.RUNNING
    received: int = 0
    total: int | None = None
    status: int | None = None
    message: str = ""
    url: str | None = None  # after redirects
    lines: list[str] = field(default_factory=list)
    links: list[Data] = field(default_factory=list)
    typed: str = ""  # the address, or where a file is published
    is_upload: bool = False
    task: asyncio.Task[None] | None = None

    def describe(self) -> Data:
        names = ("id", "name", "state", "received", "total", "status", "message", "url", "typed", "is_upload")
        return {name: getattr(self, name) for name in names} | {"links": len(self.links), "lines": len(self.lines)}


JOBS = web.AppKey("jobs", dict[str, ToolJob])


async def list_all(request: web.Request) -> Data:
    return {"jobs": [job.describe() for job in reversed(request.app[JOBS].values())]}


async def show(request: web.Request) -> Data:
    job = _job_of(request)
    tab = choice_of(request, "tab", ("links", "source"), "links" if job.links else "source")
    if tab == "source":
        return {"job": job.describe(), "tab": tab} | await source_for(request, job.lines)
    window = window_of(request, 100)
    return {"job": job.describe(), "tab": tab, "rows": window.of(job.links), "paging": window.describe(len(job.links))}


async def begin(request: web.Request) -> Done:
    fields = await fields_of(request)
    if request.content_type == "multipart/form-data":
        job = await _open_file((await request.post()).get("file"), fields.get("base", ""))
    else:
        url = read_url(fields.get("url", ""))
        job = ToolJob(mask_password(shown_address(url)), typed=split_userinfo(url)[0])
        job.task = asyncio.create_task(_fetch(job, url, request.app[FOLDER].path))
    jobs = request.app[JOBS]
    jobs[job.id] = job
    if len(jobs) > _JOBS_KEPT:
        await _stop(jobs.pop(next(iter(jobs))))
    return Done(f"/tool/{job.id}", {"job": job.describe()})


async def cancel(request: web.Request) -> Done:
    job = _job_of(request)
    await _stop(job)
    return Done(f"/tool/{job.id}", {"job": job.describe()})


async def cancel_all(app: web.Application) -> None:
    await asyncio.gather(*map(_stop, app[JOBS].values()))


def _job_of(request: web.Request) -> ToolJob:
    if job := request.app[JOBS].get(request.match_info["job"]):
        return job
    raise NotFound(f"that result is gone; the last {_JOBS_KEPT} are kept while the interface runs")


async def _stop(job: ToolJob) -> None:
    if job.task and job.task.cancel():
        job.state = JobState.CANCELLED
        await asyncio.wait([job.task])


async def _open_file(upload: object, base: str) -> ToolJob:
    if not isinstance(upload, web.FileField):
        raise BadFields({"file": "Choose a file."})
    try:
        url = read_url(base) if base.strip() else _NO_BASE
    except BadFields as error:
        raise BadFields({"base": error.fields["url"]}) from None
    with upload.file:
        data = upload.file.read()
    job = ToolJob(clean_text(upload.filename), state=JobState.COMPLETED, received=len(data), total=len(data))
    job.typed, job.is_upload = split_userinfo(url)[0] if base.strip() else "", True
    form = format_of_path(job.name)
    media_type = form.media_types[0] if form.media_types else "text/html"
    await asyncio.to_thread(_read, job, url, data, media_type)
    if not job.lines:
        raise BadFields({"file": f"{job.name} is {'not a text file' if data else 'empty'}."})
    return job


async def _fetch(job: ToolJob, url: str, folder: Path) -> None:
    """Use a `Fetcher`: it connects to the typed address, but follows no redirect from there to a private network."""

    def watch(event: JobEvent) -> None:
        job.received, job.total = event.received, event.total

    try:
        shared = folder_options(folder, "fetch")
        options: dict[str, Any] = {name: shared[name] for name in options_with(traits.CONNECTS) if name in shared}
        async with Fetcher(max_body_size=MAX_SOURCE_BYTES, **options) as fetcher:
            result = await fetcher.submit(url, on_event=watch)
    except AntcrawlError as error:
        job.state, job.message = JobState.FAILED, str(error)
        return
    if result.state is JobState.COMPLETED:
        job.url = shown_address(split_userinfo(result.url)[0])
        await asyncio.to_thread(_read, job, job.url, result.body, result.headers.get("Content-Type", ""))
    job.state, job.status, job.message = result.state, result.status, _REFUSALS.get(result.reason, result.message)
    if result.status and result.status >= 400:
        job.message = job.message or describe_status(result.status)


def _read(job: ToolJob, url: str, data: bytes, content_type: str) -> None:
    media_type, charset = split_content_type(content_type)
    form = format_of(media_type)
    encoding = parse_tree(data, charset, form is XHTML).encoding if form in (HTML, XHTML, UNTYPED) else charset
    text = decode(data, encoding)
    if not text or form is PDF or "\0" in text[:1024]:
        return
    job.lines = split_lines(text)
    if form.role is Role.SOURCE:
        return  # A browser shows it as plain text.
    links, places = links_and_places(extract(Resource(url, data, charset), media_type))
    if places:
        for place in sorted(unpack_places(places), key=lambda place: place.position or (0, 0)):
            target = links.targets[place.target] + (f"#{serialize_fragment(place.fragment)}" if place.fragment else "")
            job.links.append({"url": place.raw if target.startswith("file:") else target, **describe_place(place)})
