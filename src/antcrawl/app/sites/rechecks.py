"""Starts a recheck as a process of its own, and waits for the listing to agree with it."""

import asyncio
import subprocess
from functools import partial

from antcrawl.app.rechecking import MOST_NOTED, ask_for_recheck, end_recheck
from antcrawl.app.sites.launching import POLL_SECONDS, RECHECK, complaint_in, launch
from antcrawl.app.sites.listing.queries import Queries
from antcrawl.app.sites.site import WatchedSite
from antcrawl.config.ignored_links import EVERY_PAGE
from antcrawl.features.recheck import rows_of_links
from antcrawl.model.ending import Ending
from antcrawl.model.plan import Plan
from antcrawl.model.result import Reason
from antcrawl.model.rows import Record
from antcrawl.support.errors import UsageError

_ASKING = asyncio.Lock()  # This makes two presses one recheck.


def can_recheck(plan: Plan, row: Record | None) -> bool:
    """Tell whether a link can be rechecked. One without a row is only read again on its pages.

    A spider's handlers and a render hook are code, which no store keeps.
    """
    is_excluded = row and row.refusal and row.refusal.reason is Reason.EXCLUDED
    return not (plan.has_spider or plan.has_render_hook or is_excluded)


class LaunchedRecheck:
    _process: subprocess.Popen[bytes]

    def __init__(self, site: WatchedSite) -> None:
        """Call `SiteAccess.admit` first."""
        self.links: list[str] = []
        self._site, self._log = site, site.listing.path.with_suffix(".recheck-log")

    async def start(self, urls: list[str], allow_mass_change: bool, rule: str = "") -> None:
        """Launch the recheck of those of the links that can be rechecked.

        With a `rule`, the URLs are pages, and `EVERY_PAGE` stands for all that have its findings.
        """
        site, plan = self._site, self._site.plan
        if plan.has_spider or plan.has_render_hook:
            raise UsageError("a program's own code read these pages, so only that program can read them again")
        if rule and EVERY_PAGE in urls and site.listing.meta:
            urls = await site.query(lambda listing: listing.pages_with(rule))
        self.links = [url for url, row in (await known_links(site, urls)).items() if can_recheck(plan, row)]
        if not self.links:
            raise UsageError("this URL is not one that the crawl requests")
        async with _ASKING:
            await site.poll(now=True)
            if site.state not in ("paused", "finished"):
                busy = "another recheck" if site.state == "rechecking" else "a run"
                raise UsageError(f"{busy} is under way; recheck once it has ended")
            holders = await site.query(self._holders) if site.current_meta and not rule else None
            after = site.snapshot.stamp if site.snapshot else ""
            ask = partial(ask_for_recheck, rule=rule, holders=holders, after=after)
            await site.store.read(lambda store: ask(store, self.links, allow_mass_change))
            self._process = launch([RECHECK, plan.mode], site.location, site.folder, self._log, site.access.login)
            site.listing.expect_recheck()

    def _holders(self, listing: Queries) -> list[str] | None:
        """List the pages that may hold the links, or return None if a search of the store is as quick."""
        pages: set[str] = set()
        for url in self.links:
            pages.update(listing.may_hold(url, MOST_NOTED + 1))
            if len(pages) > MOST_NOTED:
                return None
        return sorted(pages)

    async def wait(self) -> None:
        while self._process.poll() is None:
            await asyncio.sleep(POLL_SECONDS)
        if self._process.returncode:
            why = complaint_in(self._log) or "its process was ended"
            await self._site.store.read(lambda store: end_recheck(store, Ending.FAILED, why))
        await wait_for_listing(self._site)


async def known_links(site: WatchedSite, urls: list[str]) -> dict[str, Record | None]:
    """Give those of the URLs that the site has, each with its row. A link that a file's reader faults has no row."""
    rows = await site.store.read(lambda store: rows_of_links(store, urls))
    others = [url for url in urls if url not in rows] if site.listing.meta else []
    listed = await site.query(lambda listing: set(filter(listing.link, others))) if others else set()
    return {url: rows.get(url) for url in urls if url in rows or url in listed}


async def wait_for_listing(site: WatchedSite) -> None:
    """Wait until the listing is current, its build has failed, or a run has begun."""
    while True:
        await site.poll(now=True)
        if site.state != "rechecking" and (site.is_running or not site.listing.is_building):
            return
        await (site.listing.settle() if site.listing.is_building else asyncio.sleep(POLL_SECONDS))
