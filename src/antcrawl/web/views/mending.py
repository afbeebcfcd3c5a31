"""Rechecking and ignoring links. Each action waits a little for the lists to agree with it.

With a `rule`, an action is for that rule's findings, and each `url` is a page, or `*` for all of them.
"""

import asyncio
import contextlib
from collections.abc import Awaitable, Mapping

from aiohttp import web

from antcrawl.app.rechecking import stop_recheck
from antcrawl.app.sites import config_file
from antcrawl.app.sites.form import BadFields, is_on, read_secrets
from antcrawl.app.sites.rechecks import LaunchedRecheck, known_links, wait_for_listing
from antcrawl.config.ignored_links import EVERY_PAGE
from antcrawl.ruleset.registry import describe
from antcrawl.support.errors import UsageError
from antcrawl.web.parameters import NotFound, fields_of, list_path, site_of, urls_of, way_back
from antcrawl.web.routing import Done, wants_json
from antcrawl.web.views.links import added_problems, outcome_of

_BROWSERS_PATIENCE = 4.0
_LONGEST_REASON = 500


async def recheck(request: web.Request) -> Done:
    """Recheck links. The JSON route answers when that is over; a browser goes back sooner, and sees the progress."""
    site, fields, urls = await site_of(request), await fields_of(request), await urls_of(request)
    site.access.admit(read_secrets(fields))
    launched, rule = LaunchedRecheck(site), _finding_in(fields).get("rule", "")
    await launched.start(urls, is_on(fields, "allow_mass_change"), rule)
    await _wait(request, launched.wait())
    links = launched.links if wants_json(request) and not rule else []
    outcomes = [{"url": url, **await outcome_of(site, url)} for url in links]
    data = {"recheck": next(iter(outcomes), None), "links": outcomes, "crawl": site.describe()}
    data["added"] = await added_problems(site)
    return Done(way_back(site, urls, fields), data)


async def stop(request: web.Request) -> Done:
    site = await site_of(request)
    if site.state == "rechecking":
        await site.store.read(stop_recheck)
        await _wait(request, wait_for_listing(site))
    return Done(list_path(site, (await fields_of(request)).get("back", "")), {"crawl": site.describe()})


async def ignore(request: web.Request) -> Done:
    site, fields = await site_of(request), await fields_of(request)
    urls, reason = await urls_of(request), " ".join(fields.get("reason", "").split())
    if not 0 < len(reason) <= _LONGEST_REASON:
        raise BadFields({"reason": f"say why it is ignored, in at most {_LONGEST_REASON} characters"})
    finding = _finding_in(fields)
    named = [url for url in urls if not (finding and url == EVERY_PAGE)]
    known = {*await known_links(site, named)}
    if finding and site.listing.meta:
        known.update(await site.query(lambda listing: listing.pages_with(finding["rule"])))
    if not known.issuperset(named):
        raise NotFound("no page of this crawl links to that URL")
    config_file.ignore(site.folder, urls, reason, finding)
    await _wait(request, wait_for_listing(site))
    return Done(way_back(site, urls, fields), {"ignored": urls, "crawl": site.describe()})


async def unignore(request: web.Request) -> Done:
    site, fields, urls = await site_of(request), await fields_of(request), await urls_of(request)
    finding, ignored = _finding_in(fields), config_file.ignored_links(site.folder)
    if urls_ignored := [url for url in urls if ignored.has_table(url, **finding)]:
        config_file.stop_ignoring(site.folder, urls_ignored, finding)
    await _wait(request, wait_for_listing(site))
    return Done(way_back(site, urls, fields), {"unignored": urls_ignored, "crawl": site.describe()})


def _finding_in(fields: Mapping[str, str]) -> dict[str, str]:
    """Read the `rule`, and what its finding is `about`, as the config file has them."""
    finding = {key: fields[key] for key in ("rule", "about") if fields.get(key)}
    if "rule" in finding:
        describe(finding["rule"])  # This raises for an unknown one.
    elif finding:
        raise UsageError("about: it needs a rule")
    return finding


async def _wait(request: web.Request, work: Awaitable[None]) -> None:
    with contextlib.suppress(TimeoutError):
        await asyncio.wait_for(work, None if wants_json(request) else _BROWSERS_PATIENCE)
