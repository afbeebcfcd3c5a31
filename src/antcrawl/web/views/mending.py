"""Rechecking links and ignoring them. Each action waits a little for the lists to agree with it."""

import asyncio
import contextlib
import subprocess
from collections.abc import Awaitable

from aiohttp import web

from antcrawl.app.rechecking import ask_for_recheck, end_recheck, stop_recheck
from antcrawl.features.recheck import rows_of_links
from antcrawl.model.ending import Ending
from antcrawl.model.errors import UsageError
from antcrawl.web import asking, config_file
from antcrawl.web.crawl import Crawl
from antcrawl.web.launching import complaint_in, launch
from antcrawl.web.routing import Done
from antcrawl.web.start_form import read_secrets
from antcrawl.web.views.link import can_recheck, outcome_of
from antcrawl.web.views.selection import list_path, urls_of, way_back

_BROWSERS_PATIENCE, _POLL_SECONDS = 4.0, 0.05
_LONGEST_REASON = 500
_ASKING = asyncio.Lock()  # so that two presses make one recheck


async def recheck(request: web.Request) -> Done:
    """The JSON route answers when it is over. A browser goes back sooner, to a screen that shows the progress."""
    crawl, fields, urls = await asking.crawl_of(request), await asking.fields_of(request), await urls_of(request)
    crawl.admit(read_secrets(fields))
    plan, log = crawl.plan, crawl.index.path.with_suffix(".recheck-log")
    rows = await crawl.store.read(lambda store: rows_of_links(store, urls))
    if not (links := [url for url, row in rows.items() if can_recheck(plan, row)]):
        raise UsageError("this URL is not one that the crawl requests")
    async with _ASKING:
        await crawl.look_again()
        if crawl.state not in ("paused", "finished"):
            busy = "another recheck" if crawl.state == "rechecking" else "a run"
            raise UsageError(f"{busy} is under way; recheck once it has ended")
        await crawl.store.read(lambda store: ask_for_recheck(store, links))
        process = launch([plan.mode], crawl.location, crawl.folder, log, crawl.secrets, "antcrawl.cli.rechecking")

    async def finish() -> None:
        if await _exit_code(process):
            why = complaint_in(log) or "its process was ended"
            await crawl.store.read(lambda store: end_recheck(store, Ending.FAILED, why))
        await _agreement(crawl)

    await _wait(request, finish())
    outcomes = [{"url": url, **await outcome_of(crawl, url)} for url in links] if _is_api(request) else [{}]
    data = {"recheck": outcomes[0], "links": outcomes, "crawl": crawl.describe()}
    return Done(way_back(crawl, urls, fields), data)


async def stop(request: web.Request) -> Done:
    crawl = await asking.crawl_of(request)
    if crawl.state == "rechecking":
        await crawl.store.read(stop_recheck)
        await _wait(request, _agreement(crawl))
    return Done(list_path(crawl, (await asking.fields_of(request)).get("back", "")), {"crawl": crawl.describe()})


async def ignore(request: web.Request) -> Done:
    crawl, fields = await asking.crawl_of(request), await asking.fields_of(request)
    urls, reason = await urls_of(request), " ".join(fields.get("reason", "").split())
    if not 0 < len(reason) <= _LONGEST_REASON:
        raise asking.BadFields({"reason": f"say why it is ignored, in at most {_LONGEST_REASON} characters"})
    if len(await crawl.store.read(lambda store: rows_of_links(store, urls))) < len(urls):
        raise asking.NotFound("no page of this crawl links to that URL")
    config_file.ignore(crawl.folder, urls, reason)
    await _wait(request, _agreement(crawl))
    return Done(way_back(crawl, urls, fields), {"ignored": urls, "crawl": crawl.describe()})


async def unignore(request: web.Request) -> Done:
    crawl, fields, urls = await asking.crawl_of(request), await asking.fields_of(request), await urls_of(request)
    if urls_ignored := [url for url in urls if config_file.reason_for_ignoring(crawl.folder, url) is not None]:
        config_file.stop_ignoring(crawl.folder, urls_ignored)
    await _wait(request, _agreement(crawl))
    return Done(way_back(crawl, urls, fields), {"unignored": urls_ignored, "crawl": crawl.describe()})


def _is_api(request: web.Request) -> bool:
    return request.path.startswith("/api/")


async def _wait(request: web.Request, work: Awaitable[None]) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(work, None if _is_api(request) else _BROWSERS_PATIENCE)


async def _exit_code(process: subprocess.Popen[bytes]) -> int:
    while (code := process.poll()) is None:
        await asyncio.sleep(_POLL_SECONDS)
    return code


async def _agreement(crawl: Crawl) -> None:
    """Until the index is that of the store and the config file as they are now, or cannot be."""
    while True:
        await crawl.look_again()
        if crawl.state != "rechecking" and (crawl.is_running or not crawl.index.step):
            return
        await (crawl.index.settle() if crawl.index.step else asyncio.sleep(_POLL_SECONDS))
