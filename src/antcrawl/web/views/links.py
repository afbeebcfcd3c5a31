"""The list of links, and one link with its redirects, its places and their repairs."""

import dataclasses
from functools import partial

from aiohttp import web

from antcrawl.app.sites.config_file import config_name, reason_for_ignoring
from antcrawl.app.sites.listing.places import with_places
from antcrawl.app.sites.listing.queries import LINK_ORDERS, VERDICT_FILTERS, LinkFilter, Queries
from antcrawl.app.sites.rechecks import can_recheck
from antcrawl.app.sites.site import WatchedSite
from antcrawl.app.sites.standing import Standing, standing_of
from antcrawl.index.destinations import Destination
from antcrawl.store.protocol import Store
from antcrawl.web.excerpts import Excerpts
from antcrawl.web.parameters import Data, NotFound, choice_of, list_path, listed_site_of, search_of, text_of, window_of
from antcrawl.web.routing import wants_json
from antcrawl.web.views.source import copy_of

_SOURCES_SHOWN, _PLACES_OF_A_PAGE = 10, 3


async def show(request: web.Request) -> Data:
    url, window = text_of(request, "url"), window_of(request, _SOURCES_SHOWN)
    site = await listed_site_of(request)
    if (standing := await standing_of(site, url)) is None:
        raise NotFound("no page of this crawl links to that URL")
    plan, link, end, is_listed = site.plan, standing.link, standing.end, standing.is_quoted
    excuse = link.get("excuse")
    if is_listed:
        sources, total = await site.query(lambda listing: listing.sources(url, window))
    elif standing.holders is not None:
        sources, total = [{"page": page} for page in window.of(standing.holders)], len(standing.holders)
    else:
        holders, total = await site.query(lambda listing: listing.linking_to(url, window))
        sources = [{"page": page} for page in holders]
    sources = [one | {"url": url, "fault": link.get("fault")} for one in sources]
    sources = await site.store.read(
        lambda store: with_places(store, plan, sources, None if is_listed else _PLACES_OF_A_PAGE)
    )
    sources = [one for one in sources if one.get("element") is not None]
    await site.store.read(lambda store: _add_excerpts(store, site, sources))
    described, last = site.describe(), site.snapshot and site.snapshot.recheck
    has_outcome = url in site.rechecked and site.state != "rechecking" and described["index"]["current"]
    is_latest = bool(has_outcome and last and url in last.links)
    return {
        "crawl": described,
        "link": link,
        "chain": _chain(end) if end and not site.is_behind else [],
        "can_recheck": can_recheck(plan, standing.row),
        "recheck": _outcome(site, standing) | {"is_latest": is_latest} if has_outcome else None,
        "added": await added_problems(site) if is_latest else [],
        "ignored": excuse and excuse["why"] if site.is_behind else reason_for_ignoring(site.folder, url),
        "config_file": config_name(site.folder),
        "sources": sources,
        "to_fetch": list({one["page"]: 1 for one in sources if one["line"] and not plan.mount_of(one["page"])}),
        "back": list_path(site, text_of(request, "back")),
        "paging": window.describe(total),
        "paged_by": "place"
        if is_listed and await site.query(lambda listing: listing.is_quoted_in_full(url))
        else "page",
    }


async def outcome_of(site: WatchedSite, url: str) -> Data:
    """Give what the lists say of a link after its recheck."""
    standing = await standing_of(site, url)
    return _outcome(site, standing) if standing else {}


def _outcome(site: WatchedSite, standing: Standing) -> Data:
    said = {key: standing.link[key] for key in ("verdict", "status", "message")}
    said |= {"verdict": "ok", "status": None, "message": ""} if standing.is_gone else {}
    return {"at": site.rechecked.get(standing.link["url"]), "gone": standing.is_gone, **said}


async def added_problems(site: WatchedSite) -> list[Data]:
    """List the faulty links that the last recheck found new on their pages, as a mistyped repair is."""
    last = site.snapshot and site.snapshot.recheck
    if not (last and last.added and site.current_meta):
        return []
    return await site.query(lambda listing: listing.problems_among(last.added))


def _chain(end: Destination) -> list[Data]:
    hops = [(record.url, record.current) for record in end.chain]
    if end.url != end.last.url:
        hops.append((end.url, None))
    return [{"url": url, "status": result and result.status, "time": result and result.elapsed} for url, result in hops]


def _add_excerpts(store: Store, site: WatchedSite, sources: list[Data]) -> None:
    for url, record in store.records({source["page"] for source in sources}).items():
        copy = copy_of(store, site, record)
        excerpts = Excerpts(copy.text, is_json=url.endswith(".ipynb")) if copy.text else None
        for source in (source for source in sources if source["page"] == url):
            line, column, raw = source["line"], source["column"], source["raw"]
            shown = excerpts.round(line, column, raw, copy.changed) if excerpts and line else []
            source |= {"excerpt": shown, "fetched_at": copy.fetched_at, "changed": copy.changed, "fault": copy.fault}


async def list_all(request: web.Request) -> Data:
    verdict = choice_of(request, "verdict", VERDICT_FILTERS, "problems")
    group = choice_of(request, "group", ("link", "page"), "link")
    reason, host = text_of(request, "reason"), text_of(request, "host")
    order = choice_of(request, "sort", LINK_ORDERS, "-pages")
    folder, cause = text_of(request, "folder"), text_of(request, "cause")
    chosen = LinkFilter(verdict, reason, host, search_of(request), folder, order, cause)
    window = window_of(request, 50 if group == "link" else 25)
    site = await listed_site_of(request)
    by_link = Queries.links if wants_json(request) else Queries.links_by_cause  # JSON lists each, as a report does.
    read = by_link if group == "link" else Queries.links_by_page
    (rows, total), menus = await site.query(lambda listing: (read(listing, chosen, window), listing.menus(chosen)))
    if group == "page":
        for one in rows:
            one["links"] = await site.store.read(partial(with_places, plan=site.plan, rows=one["links"], most=1))
    return {
        "crawl": site.describe(),
        "filter": dataclasses.asdict(chosen) | {"group": group},
        "links" if group == "link" else "groups": rows,
        "paging": window.describe(total),
        "added": await added_problems(site),
        "compared_with": (site.listing.meta or {})["compared_with"],
        **menus,
    }
