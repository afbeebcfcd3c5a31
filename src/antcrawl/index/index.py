"""One view of a run for rules, reports, exports and the interface.

Making an `Index` reads only the plan and the roots. Links and pages are streamed in batches, and whatever needs memory
for each page, such as the link graph, is built when it is first asked for. Any `ReadableStore` can feed it.
"""

import os
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from antcrawl.config.exclusions import Exclusions
from antcrawl.config.profile import Profile
from antcrawl.config.settings import Settings
from antcrawl.crawling.rewriting import rewriter
from antcrawl.crawling.scope import Scope
from antcrawl.index.destinations import Destination, Destinations
from antcrawl.index.faults import FaultyLinks
from antcrawl.index.pages import IndexedPage
from antcrawl.index.places import PAGES_AT_ONCE
from antcrawl.model import need
from antcrawl.model.faults import from_old_url
from antcrawl.model.rows import Record
from antcrawl.model.urls import origin_of, without_case
from antcrawl.store.protocol import Part, ReadableStore, load_plan
from antcrawl.support.batches import batches
from antcrawl.support.errors import StoreError
from antcrawl.support.workspace import Workspace, WorkTree

if TYPE_CHECKING:
    from antcrawl.index.clicks import ClickDepths
    from antcrawl.index.graph import LinkScores
    from antcrawl.index.repository import Repository
    from antcrawl.index.sitemaps import Sitemaps
    from antcrawl.sources.generators.registry import Sites


class Index:
    def __init__(self, store: ReadableStore, workspace: Workspace | None = None) -> None:
        """`workspace` is given by a check that has just read its files from it. Otherwise they are as on disk now."""
        plan = load_plan(store)
        if plan is None:
            raise StoreError(f"{store.label} holds no crawl yet")
        self.store, self.plan = store, plan
        self.workspace, self.is_fresh = workspace or WorkTree(), workspace is not None
        self.settings = Settings.of(plan.settings)  # These are the run's, not those of a report on it.
        self.profile = Profile.of(plan, self.settings)
        self.scope = Scope(self.settings.scope, plan, store.roots())
        self.destinations = Destinations(store, plan, self.scope)
        self._awaited: set[str] = set()  # These URLs are `without_case`, as are the keys below.
        self._spellings: dict[str, list[str]] = {}

    def rows(self) -> Iterator[list[Record]]:
        """Every row that the run has reached, but for those that release 0.1 gave to links with a fault."""
        return batches(row for row in self.store.scan() if row.needs and not from_old_url(row.url)[1])

    def follow(self, urls: Collection[str], parts: Collection[Part] = ()) -> list[Destination]:
        """Where each of these URLs leads. One that has no row is left out."""
        return self.destinations.of(self.store.records(urls, parts).values(), parts)

    def pages(self, with_places: bool = False) -> Iterator[list[IndexedPage]]:
        """Everything whose links were read: pages, source files, style sheets and sitemaps."""
        read = self.rows_with_links(with_places)
        pages = (IndexedPage(self.store, self.plan, row, result) for row in read if (result := row.current))
        return batches(pages, PAGES_AT_ONCE)

    def rows_with_links(self, with_places: bool = False) -> Iterator[Record]:
        """The rows of `pages`, with their links still packed."""
        rows = self.store.scan(["links", "places"] if with_places else ["links"], fetched_since=0)
        if self._awaited:
            rows = self._noting_spellings(rows)
        return (row for row in rows if row.links and row.needs & need.READS and row.current)

    def pages_at(self, urls: Collection[str]) -> list[IndexedPage]:
        """Some pages again, without their links."""
        rows = self.store.records(urls).values()
        return [IndexedPage(self.store, self.plan, row, result) for row in rows if (result := row.current)]

    def in_any_case(self, urls: Collection[str]) -> list[str]:
        """List the run's requested URLs that are among these, or differ from one only in the case of letters."""
        self.expect_any_case(urls)
        if self._awaited:
            deque(self._noting_spellings(self.store.scan(fetched_since=0)), maxlen=0)
        return [url for key in set(map(without_case, urls)) for url in self._spellings[key]]

    def expect_any_case(self, urls: Iterable[str]) -> None:
        """Have the next scan of the pages find the answer to `in_any_case`, which then needs no scan of its own."""
        self._awaited |= set(map(without_case, urls)) - self._spellings.keys()

    def _noting_spellings(self, rows: Iterable[Record]) -> Iterator[Record]:
        found: dict[str, list[str]] = {key: [] for key in self._awaited}
        for row in rows:
            if row.needs and (key := without_case(row.url)) in found:
                found[key].append(row.url)
            yield row
        self._spellings |= found
        self._awaited -= found.keys()

    @cached_property
    def sitemaps(self) -> "Sitemaps":
        from antcrawl.index.sitemaps import Sitemaps

        return Sitemaps(self.store, self.plan, self.destinations, self.workspace, self.rewrite)

    @cached_property
    def repositories(self) -> list["Repository"]:
        """Those whose sources were checked."""
        from antcrawl.index.repository import Repository

        mounts = {mount.folder: mount for mount in self.plan.mounts if mount.is_repository}
        return [Repository(mount, self.store, self.destinations, self.workspace) for mount in mounts.values()]

    @cached_property
    def sites(self) -> "Sites":
        from antcrawl.sources.generators.registry import Sites

        return Sites(self.plan.sites, self.workspace)

    @cached_property
    def rewrite(self) -> Callable[[str], str] | None:
        """What the run did to the URL of each link, as --remap does."""
        return rewriter(self.settings, self.profile.cleans_urls)

    @cached_property
    def exclusions(self) -> Exclusions:
        return Exclusions(self.plan, self.settings, self.scope.owns)

    @cached_property
    def faulty_links(self) -> FaultyLinks:
        return FaultyLinks(self.store, self.plan, self.exclusions)

    @cached_property
    def scores(self) -> "LinkScores":
        """Each page's PageRank and count of links in."""
        from antcrawl.index.graph import LinkScores

        return LinkScores(self.store)

    @cached_property
    def clicks(self) -> "ClickDepths":
        """How many clicks each page is from a start."""
        from antcrawl.index.clicks import ClickDepths

        return ClickDepths(self.store, self.plan, self.settings)

    @cached_property
    def soft_404s(self) -> set[str]:
        """The URLs that gave the same answer as one that cannot exist."""
        by_worker = self.store.get_values("soft_404s").values()
        return {url for found in by_worker if found["run"] == self.plan.run for url in found["urls"]}

    @cached_property
    def root(self) -> str:
        """The part of the URLs that differs between two checkouts, or two previews, of one site."""
        plan = self.plan
        if not plan.mounts:
            return origin_of(plan.starts[0]) + "/" if plan.starts else ""
        mount = plan.mounts[0]
        label = os.path.normpath(mount.label)
        if not mount.prefix.startswith("file:") or os.path.isabs(label) or label.startswith("..") or label == ".":
            return mount.prefix
        return mount.prefix.rsplit("/", label.count(os.sep) + 2)[0] + "/"  # This is the working folder.
