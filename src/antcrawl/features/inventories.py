"""Reads intersphinx's inventories, and stores which of a Sphinx site's references to other projects they list."""

import asyncio
from collections.abc import Callable

from antcrawl.crawling.engine.extension import Extension, read_in_batches
from antcrawl.crawling.rewriting import rewriter
from antcrawl.model.faults import LISTED_ELSEWHERE_KEY, LinkFault
from antcrawl.model.links import unpack_links
from antcrawl.model.request import Request
from antcrawl.model.urls import WEB_SCHEMES, mask_password, normalize, split_userinfo
from antcrawl.sources.generators.registry import site_at
from antcrawl.sources.generators.site import Site
from antcrawl.sources.navigation.inventories import (
    MAX_INVENTORY_BYTES,
    Names,
    asked_projects,
    is_listed,
    locations_of,
    read_inventory,
    reference_of,
)
from antcrawl.store.protocol import ReadableStore
from antcrawl.support.workspace import Workspace


class Inventories(Extension):
    """Requests an inventory once, and only if a link needs it."""

    needs_stored_files = False

    def __init__(self, workspace: Workspace, rows: Callable[[], ReadableStore]) -> None:
        """`rows` gives what the run has found."""
        self._workspace, self._rows, self._is_done = workspace, rows, False
        self._readings: dict[str, asyncio.Future[Names | str]] = {}  # Each gives the names, or why there are none.

    async def on_idle(self) -> bool:
        if self._is_done or not self.crawl.is_leader:
            return True
        crawl, urls, listed = self.crawl, set[str](), dict[str, bool]()
        self._is_done = True
        async for rows in read_in_batches(crawl, self._rows().scan(["links"])):
            for links in (unpack_links(row.links) for row in rows if row.links and row.current):
                faults = (links.faults or {}).items()
                urls.update(links.targets[at] for at, fault in faults if fault is LinkFault.OTHER_PROJECT)
        sites = [site_at(root, self._workspace) for root in crawl.plan.sites if root.generator == "sphinx"]
        for site in sorted(sites, key=lambda site: -len(site.sources)):  # One site may lie within another.
            references = {url: found for url in urls if (found := reference_of(site, url))}
            urls -= references.keys()
            listed |= await self._look_up(site, references)
        await crawl.call_store(crawl.store.set_value, LISTED_ELSEWHERE_KEY, {"run": crawl.plan.run, "urls": listed})
        return True

    async def _look_up(self, site: Site, references: dict[str, tuple[str, str]]) -> dict[str, bool]:
        locations = locations_of(site)
        asked = {url: asked_projects(name, locations) for url, (_, name) in references.items()}
        needed = sorted({project for projects in asked.values() for project in projects})
        read = await asyncio.gather(*(self._names_of(site, project, locations[project]) for project in needed))
        names = dict(zip(needed, read, strict=True))
        verdicts = {url: is_listed(*references[url], {one: names[one] for one in asked[url]}) for url in references}
        return {url: verdict for url, verdict in verdicts.items() if verdict is not None}

    async def _names_of(self, site: Site, project: str, locations: list[str]) -> Names | None:
        why = "conf.py computes where it is"
        for place in locations:
            if place not in self._readings:
                self._readings[place] = asyncio.ensure_future(self._read(site, place))
            if not isinstance(found := await self._readings[place], str):
                return found
            why = f"{mask_password(place)}: {found}"
        name = f"the inventory of {project}" if project.strip(".") else "an inventory"
        self.crawl.note("inventory", f"{name} was not read, so what only it could list is unverified ({why})")
        return None

    async def _read(self, site: Site, place: str) -> Names | str:
        if place.startswith(WEB_SCHEMES):
            url = normalize(split_userinfo(place)[0]) or place
            rewrite = rewriter(self.crawl.settings, crawling=False)
            response = await self.crawl.fetch(Request(rewrite(url) if rewrite else url, max_bytes=MAX_INVENTORY_BYTES))
            if not (result := response.fetched.result).succeeded:
                return result.message or f"status {result.status}"
            data = response.fetched.raw
        elif site.workspace.stays_in(place, site.repository):
            data = site.workspace.head(place, MAX_INVENTORY_BYTES)
        else:
            return "it lies outside the repository"
        names = read_inventory(data)
        return "it is missing, or is no whole inventory" if names is None else names
