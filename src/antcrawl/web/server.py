"""The routes, and starting and stopping the server."""

import asyncio
import contextlib
import os
import signal
import socket
import threading
import webbrowser
from pathlib import Path

from aiohttp import web

from antcrawl.app.sites.folder import SiteFolder, keep_watch
from antcrawl.support.errors import AntcrawlError, UsageError
from antcrawl.web.guard import GUARD, Guard
from antcrawl.web.parameters import FOLDER, NotFound
from antcrawl.web.rendering import compile_templates, render_refusal, site_path
from antcrawl.web.routing import Handler, action_handler, error_response, page_handler, wants_json
from antcrawl.web.views import (
    audit,
    compare,
    downloads,
    folders,
    history,
    links,
    mending,
    overview,
    pages,
    sites,
    source,
    tool,
)
from antcrawl.web.views.source import MAX_SOURCE_BYTES

_ADDRESS, _USUAL_PORT = "127.0.0.1", 8340
_LONGEST_LINE = 200_000  # a crawled URL travels as a parameter

_ROUTES = (
    ("GET", "/crawls", page_handler(sites.home, "home")),
    ("POST", "/crawls", action_handler(sites.start, (sites.home, "home"))),
    ("GET", "/crawls/{id}", page_handler(overview.show, "overview")),
    ("POST", "/crawls/{id}/pause", action_handler(sites.pause)),
    ("POST", "/crawls/{id}/run", action_handler(sites.run, (sites.settings, "settings"))),
    ("POST", "/crawls/{id}/discard", action_handler(sites.discard)),
    ("GET", "/crawls/{id}/history", page_handler(history.list_all, "history")),
    ("GET", "/crawls/{id}/changes", page_handler(history.changes, "changes")),
    ("GET", "/crawls/{id}/settings", page_handler(sites.settings, "settings")),
    ("POST", "/crawls/{id}/settings", action_handler(sites.save, (sites.settings, "settings"))),
    ("GET", "/crawls/{id}/delete", page_handler(history.list_all, "delete")),
    ("POST", "/crawls/{id}/delete", action_handler(sites.delete)),
    ("POST", "/crawls/{id}/reindex", action_handler(sites.reindex)),
    ("GET", "/crawls/{id}/links", page_handler(links.list_all, "links")),
    ("GET", "/crawls/{id}/link", page_handler(links.show, "link")),
    ("POST", "/crawls/{id}/recheck", action_handler(mending.recheck)),
    ("POST", "/crawls/{id}/stop-recheck", action_handler(mending.stop)),
    ("POST", "/crawls/{id}/ignore", action_handler(mending.ignore)),
    ("POST", "/crawls/{id}/unignore", action_handler(mending.unignore)),
    ("GET", "/crawls/{id}/pages", page_handler(pages.list_all, "pages")),
    ("GET", "/crawls/{id}/audit", page_handler(audit.show, "audit")),
    ("GET", "/crawls/{id}/findings", page_handler(audit.findings, "findings")),
    ("GET", "/crawls/{id}/page", page_handler(pages.show, "page")),
    ("POST", "/crawls/{id}/fetch-source", action_handler(source.fetch_source)),
    ("GET", "/crawls/{id}/map", page_handler(folders.show, "map")),
    ("GET", "/crawls/{id}/downloads", page_handler(downloads.list_all, "downloads")),
    ("GET", "/crawls/{id}/downloads/{command}/{format}", downloads.send),
    ("GET", "/comparisons", page_handler(compare.list_all, "comparisons")),
    ("POST", "/comparisons", action_handler(compare.begin, (compare.list_all, "comparisons"))),
    ("GET", "/comparisons/{comparison}", page_handler(compare.show, "comparison")),
    ("POST", "/comparisons/{comparison}", action_handler(compare.decide, (compare.show, "comparison"))),
    ("POST", "/comparisons/{comparison}/delete", action_handler(compare.delete)),
    ("GET", "/comparisons/{comparison}/downloads/{format}", compare.download),
    ("GET", "/tool", page_handler(tool.list_all, "tool")),
    ("POST", "/tool", action_handler(tool.begin, (tool.list_all, "tool"))),
    ("GET", "/tool/{job}", page_handler(tool.show, "tool")),
    ("POST", "/tool/{job}/cancel", action_handler(tool.cancel)),
)


def build_app(folder: SiteFolder, guard: Guard) -> web.Application:
    @web.middleware
    async def protect(request: web.Request, handler: Handler) -> web.StreamResponse:
        # The style sheet, script and icon are public, so that a refusal can be a proper page.
        public = request.match_info.route.resource is static
        if refusal := guard.refusal(request, needs_token=not public):
            if wants_json(request):
                return web.json_response({"error": refusal, "status": 403}, status=403)
            return web.Response(status=403, text=render_refusal(request, refusal), content_type="text/html")
        try:
            return await handler(request)
        except web.HTTPNotFound:
            return error_response(request, NotFound("there is nothing at this address"))
        except web.HTTPRequestEntityTooLarge:
            return error_response(request, UsageError(f"a file may have {MAX_SOURCE_BYTES >> 20} MB at most"))
        except AntcrawlError as error:
            return error_response(request, error)
        except OSError as error:
            return error_response(request, AntcrawlError(str(error)))

    app = web.Application(middlewares=[protect], client_max_size=MAX_SOURCE_BYTES)
    app[FOLDER], app[GUARD], app[tool.JOBS] = folder, guard, {}
    app.on_response_prepare.append(guard.stamp)
    app.on_cleanup.append(tool.cancel_all)
    static = app.router.add_static("/static", Path(__file__).with_name("static"))
    for prefix in ("", guard.prefix):
        app.router.add_get(f"{prefix}/", _ROUTES[0][2])
    for method, path, handler in _ROUTES:
        for prefix in ("", "/api", guard.prefix):
            app.router.add_route(method, prefix + path, handler)
    return app


async def serve(place: str, port: int | None, open_browser: bool) -> None:
    """Serve until SIGINT or SIGTERM. The crawls that were started keep running afterwards."""
    with _listen(port) as listener:
        port = listener.getsockname()[1]
        folder, guard = SiteFolder(place), Guard()
        app = build_app(folder, guard)
        runner = web.AppRunner(
            app, access_log=None, shutdown_timeout=0.2, max_line_size=_LONGEST_LINE, max_field_size=_LONGEST_LINE
        )
        stopped = asyncio.Event()
        with contextlib.suppress(NotImplementedError):  # on Windows, Ctrl-C raises instead
            for number in (signal.SIGINT, signal.SIGTERM):
                asyncio.get_running_loop().add_signal_handler(number, stopped.set)
        await runner.setup()
        watch = asyncio.create_task(keep_watch(folder))
        try:
            await web.SockSite(runner, listener).start()
            url = f"http://{_ADDRESS}:{port}{site_path(folder.named) if folder.named else '/'}?token={guard.token}"
            print(url, flush=True)
            if open_browser:  # a text browser would block until it is closed
                threading.Thread(target=webbrowser.open, args=(url,), daemon=True).start()
            await asyncio.to_thread(compile_templates)
            await stopped.wait()
        finally:
            watch.cancel()
            await runner.cleanup()
            await folder.close()


def _listen(port: int | None) -> socket.socket:
    try:
        return socket.create_server((_ADDRESS, _USUAL_PORT if port is None else port))
    except OSError as error:
        if port is None:
            return _listen(0)
        raise UsageError(f"cannot listen on port {port}: {os.strerror(error.errno or 0)}") from None
