"""The list of sites, each one's settings, and the buttons that steer its runs."""

import asyncio
import json
from contextlib import AbstractContextManager, nullcontext, suppress
from dataclasses import replace

import msgspec
from aiohttp import web

from antcrawl.app.sites.form import (
    Start,
    is_on,
    leaves_host,
    merged_edits,
    read_secrets,
    read_start,
    shown_address,
    wants_trial,
    with_saved_secrets,
    without_old_login_page,
)
from antcrawl.app.sites.site import WatchedSite, WouldStartAgain
from antcrawl.app.sites.trial import try_start
from antcrawl.store.connect import is_database_url
from antcrawl.support.errors import UsageError
from antcrawl.web.parameters import FOLDER, Data, fields_of, site_of, window_of
from antcrawl.web.rendering import site_path
from antcrawl.web.routing import Done, wants_json


async def home(request: web.Request) -> Data:
    sites, window = request.app[FOLDER].sites(), window_of(request, 20)
    await asyncio.gather(*(site.poll(builds_listing=False) for site in sites))
    sites.sort(key=lambda site: -max(site.active_at, site.record.tried_at))
    shown = window.of(sites)
    await asyncio.gather(*(site.poll() for site in shown if not site.is_active))  # Its result needs a listing.
    return {"crawls": [site.describe() for site in shown], "paging": window.describe(len(sites))}


async def start(request: web.Request) -> Done:
    folder, fields = request.app[FOLDER], await fields_of(request)
    asked, login_form = read_start(fields), None
    if wants_trial(fields):
        asked, login_form = await try_start(asked, {}, [], folder.path)
    site = folder.create(asked.fields["mode"], asked.fields["url"])
    site.record.login_form = login_form
    site.edit(asked)
    await site.run({})
    return Done(site_path(site.name), {"crawl": site.describe()})


async def settings(request: web.Request) -> Data:
    site = await site_of(request)
    return {
        "crawl": site.describe(),
        "fields": _saved(site),
        "was": json.dumps(_saved(site)),
        "has_login": bool(site.access.secrets),
        "shared": is_database_url(site.location),
    }


async def save(request: web.Request) -> Done:
    site, fields = await site_of(request), await fields_of(request)
    if not site.fields:
        raise UsageError(f"{site.name} holds no crawl yet")
    was = fields.pop("was", None)
    if "url" not in fields:  # The form has every field, but a script may give only those that change.
        fields = _saved(site) | fields
    if was:
        fields = merged_edits(_read_was(was), fields, _saved(site))
    fields = with_saved_secrets(fields, site.fields["url"])
    forget_login, runs = is_on(fields, "forget_login"), is_on(fields, "run")
    if forget_login and not fields.get("user"):
        fields.pop("login_url", None)
    asked = _read_form(site, completed := site.access.completed(fields))
    if forget_login or leaves_host(site.fields, asked.fields):  # Then no part of the old login is kept.
        asked = _read_form(site, completed := fields)
    has_moved = any(asked.fields.get(name) != site.fields.get(name) for name in ("url", "login_url"))
    if wants_trial(completed) and (runs or asked.secrets or has_moved):  # A site that is down can still be renamed.
        asked = await site.access.validate_start(asked, forget_login)
    site.edit(asked, forget_login)
    if runs:
        goes_on = "max_pages" in site.record.edited and not site.restarting_edits
        with _asking_first(request):
            await site.run({}, again=is_on(fields, "again") or (site.is_at_limit and not goes_on))
    return await _done(site)


async def delete(request: web.Request) -> Done:
    site = await site_of(request)
    if not is_on(await fields_of(request), "confirm"):
        raise UsageError("deleting needs confirm=true")
    await request.app[FOLDER].delete(site)
    return Done("/", {"deleted": site.name})


async def pause(request: web.Request) -> Done:
    site = await site_of(request)
    await site.pause()
    return await _done(site)


async def run(request: web.Request) -> Done:
    site = await site_of(request)
    fields = await fields_of(request)
    if is_on(fields, "undo_edits"):
        site.undo_restarting_edits()
    secrets, again = read_secrets(site.access.completed(fields)), is_on(fields, "again")
    if "max_pages" in fields:
        asked = read_start(site.fields | {"max_pages": fields["max_pages"]}, of_files=not site.fields.get("url"))
        site.edit(replace(asked, name=site.record.name, schedule=site.record.schedule))
    with _asking_first(request):
        await site.run(secrets, again, wants_trial(fields), is_on(fields, "allow_mass_change"))
    return await _done(site)


async def discard(request: web.Request) -> Done:
    site = await site_of(request)
    await site.discard()
    return await _done(site)


async def reindex(request: web.Request) -> Done:
    site = await site_of(request)
    site.listing.retry()
    return await _done(site)


def _asking_first(request: web.Request) -> AbstractContextManager[None]:
    """A script gets the error, and a browser the Overview, which asks what to do."""
    return nullcontext() if wants_json(request) else suppress(WouldStartAgain)


def _read_form(site: WatchedSite, fields: dict[str, str]) -> Start:
    return without_old_login_page(site.fields, read_start(fields, of_files=not site.fields["url"]))


def _read_was(text: str) -> dict[str, str]:
    try:
        return msgspec.json.decode(text, type=dict[str, str])
    except msgspec.DecodeError:
        raise UsageError("was: expected the value that GET gave") from None


async def _done(site: WatchedSite) -> Done:
    await site.poll()
    return Done(site_path(site.name), {"crawl": site.describe()})


def _saved(site: WatchedSite) -> dict[str, str]:
    address = {"url": shown_address(url)} if (url := site.fields.get("url")) else {}
    return site.fields | address | {"name": site.record.name, "schedule": site.record.schedule}
