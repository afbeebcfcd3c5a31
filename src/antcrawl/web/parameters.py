"""Reads and validates a request's parameters. Anything out of range is an error that names the parameter."""

import re
from collections.abc import Collection, Mapping
from typing import Any
from urllib.parse import parse_qsl, urlencode

from aiohttp import web

from antcrawl.app.sites.folder import SiteFolder
from antcrawl.app.sites.site import WatchedSite
from antcrawl.model.packing import clean_text
from antcrawl.support.errors import AntcrawlError, UsageError
from antcrawl.support.paging import Window
from antcrawl.web.rendering import site_path

Data = dict[str, Any]

FOLDER = web.AppKey("folder", SiteFolder)
_LONGEST_SEARCH, _MOST_LINKS = 2_000, 1_000
_VIEW = re.compile(r"/([a-z]*)(?=\?|$)")


class NotFound(AntcrawlError):
    """No such crawl, link, page or job."""


class NotReady(Exception):
    """The site has no listing yet."""

    def __init__(self, site: WatchedSite) -> None:
        self.site = site


async def site_of(request: web.Request) -> WatchedSite:
    site = request.app[FOLDER].find(request.match_info["id"])
    if site is None:
        raise NotFound(f"there is no store named {request.match_info['id']} here")
    await site.poll()
    return site


async def listed_site_of(request: web.Request) -> WatchedSite:
    site = await site_of(request)
    if site.listing.meta is None or site.snapshot is None:
        raise NotReady(site)
    return site


def text_of(request: web.Request, name: str) -> str:
    return clean_text(request.query.get(name, ""))


def search_of(request: web.Request) -> str:
    return text_of(request, "q").strip()[:_LONGEST_SEARCH]


def choice_of(request: web.Request, name: str, choices: Collection[str], default: str) -> str:
    value = request.query.get(name) or default
    if value not in choices:
        raise UsageError(f"{name}: expected one of {', '.join(choices)}, not {value!r}")
    return value


def number_of(request: web.Request, name: str, default: int) -> int:
    text = request.query.get(name) or str(default)
    if not (text.isdecimal() and len(text) < 10 and int(text) > 0):
        raise UsageError(f"{name}: expected a whole number from 1, not {text!r}")
    return int(text)


def window_of(request: web.Request, size: int = 50) -> Window:
    return Window(number_of(request, "page", 1), size)


async def fields_of(request: web.Request) -> dict[str, str]:
    """Read a form's fields, or a JSON object's, as text. A list has one value a line."""
    if request.content_type != "application/json":
        try:
            form = await request.post()
        except (ValueError, LookupError):
            raise UsageError("the form cannot be read") from None
        return {name: clean_text(value) for name, value in form.items() if isinstance(value, str)}
    try:
        given = await request.json()
    except (ValueError, LookupError, RecursionError):
        given = None
    if not isinstance(given, dict):
        raise UsageError("expected a JSON object")
    lists = {name: value if isinstance(value, list) else [value] for name, value in given.items() if value is not None}
    return {name: clean_text("\n".join(map(str, values))) for name, values in lists.items()}


async def urls_of(request: web.Request) -> list[str]:
    """Read the links that an action is for. A form repeats `url`, and JSON gives one or a list."""
    await fields_of(request)  # This raises unless the body can be read.
    if request.content_type == "application/json":
        given = (await request.json()).get("url")
    else:
        given = (await request.post()).getall("url", [])
    listed = given if isinstance(given, list) else [given]
    urls = list(dict.fromkeys(clean_text(url) for url in listed if url and isinstance(url, str)))
    if not 0 < len(urls) <= _MOST_LINKS:
        raise UsageError(f"choose at most {_MOST_LINKS:,} links at once" if urls else "choose a link first")
    return urls


def list_path(site: WatchedSite, back: str) -> str:
    """Give the path of a list. `back` is `/VIEW?QUERY`, or only the query of Links.

    It is encoded afresh, so that it leads nowhere else.
    """
    named = _VIEW.match(back)
    view, query = (named[1], back[named.end() :]) if named else ("links", back)
    query = urlencode([pair for pair in parse_qsl(query.removeprefix("?")) if pair[0] != "token"], errors="replace")
    return site_path(site.name, view) + (f"?{query}" if query else "")


def way_back(site: WatchedSite, urls: list[str], fields: Mapping[str, str]) -> str:
    """Give the screen to return to. The list sends `back`; a link's screen passes that on, and adds `stay`."""
    if rule := fields.get("rule"):
        return list_path(site, fields["back"]) if "back" in fields else site_path(site.name, "findings", rule=rule)
    if len(urls) == 1 and ("back" not in fields or fields.get("stay")):
        return site_path(site.name, "link", url=urls[0], back=fields.get("back"))
    return list_path(site, fields.get("back", ""))
