"""Where one link stands: what the listing says of it, or else what the store does.

A listing has no entry for a fragment that works, for a link that no page holds any more, or for one that a running
check has only just found.
"""

from collections.abc import Collection
from typing import NamedTuple

from antcrawl.app.sites.listing.queries import Queries, Row
from antcrawl.app.sites.site import WatchedSite
from antcrawl.features.recheck import links_in, rows_of_links
from antcrawl.index.destinations import Destination
from antcrawl.index.index import Index
from antcrawl.index.places import places_of
from antcrawl.model import need
from antcrawl.model.plan import Plan
from antcrawl.model.rows import Record
from antcrawl.store.protocol import Store

_MOST_SEARCHED = 5_000  # pages that may hold a fragment
_GONE: Row = {"kind": "fixed", "verdict": "ok", "reason": None, "status": None, "message": "", "warnings": []}
_UNREACHED: Row = _GONE | {"kind": "skipped", "verdict": "skipped", "reason": "limit"}


class Standing(NamedTuple):
    link: Row
    row: Record | None
    end: Destination | None
    holders: list[str] | None = None  # These are given for a fragment that works.

    @property
    def is_gone(self) -> bool:
        return bool(self.link["kind"] == "fixed")

    @property
    def is_quoted(self) -> bool:
        """Whether the listing has its places."""
        return "excuse" in self.link and self.link["pages"] > 0 and not self.is_gone


async def standing_of(site: WatchedSite, url: str) -> Standing | None:
    """Return None for a URL that no page has been known to link to."""
    listed = await site.query(lambda listing: listing.link(url))
    row = (await site.store.read(lambda store: rows_of_links(store, [url]))).get(url)
    end = await site.store.read(lambda store: Index(store).destinations.of([row])[0]) if row and row.needs else None
    if listed and listed["kind"] != "fixed":
        return Standing(listed, row, end)
    gone = Standing(listed or {"url": url, **_GONE, "pages": 0}, row, None)
    was_link = bool(listed) or url in site.rechecked
    if row is None:
        return gone if was_link else None
    if end is None and site.has_more_to_request:
        return Standing(Queries.as_waiting({"url": url, **_UNREACHED, "pages": 0}), row, None)
    if row.url == url:
        is_new = site.current_meta is None and (row.needs & need.LINKED or not was_link)
        is_hop = not was_link and row.result is not None and row.result.succeeded
        return Standing(_as_stored(site, url, end), row, end) if end and (is_new or is_hop) else gone
    if not was_link:
        return None
    maybe = await site.query(lambda listing: listing.may_hold(url, _MOST_SEARCHED))
    if not (end and (holders := await site.store.read(lambda store: _holders(store, site.plan, url, maybe)))):
        return gone
    link = _as_stored(site, url, end) | {"pages": len(holders), "change": listed and "fixed"}
    return Standing(link, row, end, holders)


def _as_stored(site: WatchedSite, url: str, end: Destination) -> Row:
    verdict, reason, message, _ = end.judgement
    status = result.status if (result := end.last.current) and not site.plan.mount_of(end.url) else None
    link: Row = {"url": url, "kind": verdict, "verdict": verdict, "reason": reason, "message": message}
    link |= {"status": status, "warnings": [], "pages": 0}
    return Queries.as_waiting(link) if site.has_more_to_request else link


def _holders(store: Store, plan: Plan, url: str, pages: Collection[str]) -> list[str]:
    """Find the pages that hold a fragment. A page's links leave out its own fragments that work, but not its places."""
    address, rows = url.partition("#")[0], store.records(pages, ["links"])
    others = [page for page in pages if page != address and (row := rows.get(page)) and url in _links_of(row)]
    has_own = (own := rows.get(address)) and own.needs & need.READS and any(places_of(store, plan, {address: [url]}))
    return [address, *others] if has_own else others


def _links_of(row: Record) -> set[str]:
    return links_in(row.links) if row.links else set()
