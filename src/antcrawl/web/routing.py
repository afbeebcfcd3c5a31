"""Serves each view as a page, as JSON under /api, and as server-sent events that repeat either when it changes."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from typing import NamedTuple

import msgspec
from aiohttp import web

from antcrawl.app.sites.form import BadFields
from antcrawl.model.urls import mask_password
from antcrawl.support.errors import AntcrawlError, UsageError
from antcrawl.web.guard import GUARD
from antcrawl.web.parameters import Data, NotFound, NotReady, site_of
from antcrawl.web.rendering import render

View = Callable[[web.Request], Awaitable[Data]]
Handler = Callable[[web.Request], Awaitable[web.StreamResponse]]

_TICK_SECONDS = 0.5


class Done(NamedTuple):
    """What an action returns: the page to go to, without the browser's prefix, and the JSON answer."""

    path: str
    data: Data


class _Answer(NamedTuple):
    status: int
    template: str
    data: Data


def page_handler(view: View, template: str) -> Handler:
    async def handle(request: web.Request) -> web.StreamResponse:
        if "text/event-stream" in request.headers.get("Accept", ""):
            return await _stream(request, view, template)
        return _respond(*await _ask(request, view, template))

    return handle


def action_handler(action: Callable[[web.Request], Awaitable[Done]], form: tuple[View, str] | None = None) -> Handler:
    """Serve an action. `form` is the view and template that show what is wrong beside each field."""

    async def handle(request: web.Request) -> web.StreamResponse:
        try:
            done = await action(request)
        except BadFields as error:
            if form is None or wants_json(request):
                return error_response(request, error)
            typed = {name: value for name, value in (await request.post()).items() if isinstance(value, str)}
            typed |= error.retyped
            data = await form[0](request)
            # A button posts only a few fields, and the others are as saved. The whole form has an address.
            data |= {"problems": error.fields, "typed": typed if "url" in typed else data.get("fields", {}) | typed}
            return _respond(request, _Answer(400, form[1], data))
        if wants_json(request):
            return _respond(request, _Answer(200, "", done.data))
        return web.Response(status=303, headers={"Location": request.app[GUARD].prefix + done.path})

    return handle


def error_response(request: web.Request, error: AntcrawlError) -> web.Response:
    return _respond(request, _failure(error))


def wants_json(request: web.Request) -> bool:
    return request.path.startswith("/api/")


def _failure(error: AntcrawlError) -> _Answer:
    status = 404 if isinstance(error, NotFound) else 400 if isinstance(error, UsageError) else 500
    fields = {"fields": error.fields} if isinstance(error, BadFields) else {}
    return _Answer(status, "error", {"error": mask_password(str(error)), "status": status, **fields})


async def _ask(request: web.Request, view: View, template: str) -> tuple[web.Request, _Answer]:
    """Give a view's answer, and the request that it is for. A list that has shrunk shows a browser its last page."""
    answer = await _answer(request, view, template)
    if (paging := answer.data.get("paging")) and paging["page"] > paging["pages"] and not wants_json(request):
        request = request.clone(rel_url=request.rel_url.update_query(page=paging["pages"]))
        answer = await _answer(request, view, template)
    return request, answer


async def _answer(request: web.Request, view: View, template: str) -> _Answer:
    try:
        return _Answer(200, template, await view(request))
    except NotReady as waiting:
        return _Answer(202, "loading", {"crawl": waiting.site.describe(), "section": template})
    except AntcrawlError as error:
        return _failure(error)


def _text(request: web.Request, answer: _Answer) -> str:
    if wants_json(request):
        return msgspec.json.encode(answer.data).decode()
    return render(answer.template, request, answer.data)


def _respond(request: web.Request, answer: _Answer) -> web.Response:
    media_type = "application/json" if wants_json(request) else "text/html"
    body = _text(request, answer).encode(errors="replace")
    return web.Response(status=answer.status, body=body, content_type=media_type, charset="utf-8")


async def _stream(request: web.Request, view: View, template: str) -> web.StreamResponse:
    response = web.StreamResponse(headers={"Content-Type": "text/event-stream"})
    await response.prepare(request)
    sent, seen = "", None
    with contextlib.suppress(ConnectionError):
        await response.write(b"retry: 1000\n\n")
        while request.transport and not request.transport.is_closing():
            if (state := await _state(request)) is None or state != seen:
                seen, text = state, _text(*await _ask(request, view, template))
                if text != sent:
                    sent = text
                    lines = text.replace("\r", "").split("\n")
                    await response.write("".join(f"data: {line}\n" for line in lines).encode(errors="replace") + b"\n")
            await asyncio.sleep(_TICK_SECONDS)
    return response


async def _state(request: web.Request) -> object:
    """Give a value that changes whenever a view of the request's site may have, or None if it names no site."""
    with contextlib.suppress(NotFound):
        if "id" in request.match_info:
            site = await site_of(request)
            return site.describe(), site.snapshot and site.snapshot.stamp
    return None
