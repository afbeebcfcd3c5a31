"""What a run's sitemaps list."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

import msgspec

from antcrawl.index.addresses import page_name
from antcrawl.index.destinations import Destination, Destinations
from antcrawl.index.scratch import ScratchTable
from antcrawl.model import links as kinds
from antcrawl.model import need
from antcrawl.model.links import unpack_targets
from antcrawl.model.packing import unpack
from antcrawl.model.page_facts import Declared, ListedTranslation, Mark
from antcrawl.model.plan import Mount, Plan
from antcrawl.model.rows import Record
from antcrawl.sources.static_host import StaticHost
from antcrawl.store.protocol import ReadableStore
from antcrawl.support.batches import batches
from antcrawl.support.workspace import Workspace

_TRANSLATIONS = msgspec.msgpack.Decoder(list[ListedTranslation])


class Redirecting(NamedTuple):
    url: str
    sitemap: str
    leads_to: str


class Sitemaps:
    """A folder serves `a/` from `a/index.html` with no redirect, so there the file counts as listed too."""

    def __init__(
        self,
        store: ReadableStore,
        plan: Plan,
        destinations: Destinations,
        workspace: Workspace,
        rewrite: Callable[[str], str] | None,
    ) -> None:
        self._plan, self._workspace = plan, workspace
        self._hosts: dict[Mount, StaticHost] = {}
        self._translations: ScratchTable | None = None
        self.lists_own_pages = False  # They list a page that the run has read.
        self.is_whole = True  # No sitemap failed, or was left unread.
        self._listed = ScratchTable("url PRIMARY KEY, sitemap, leads_to")
        rows = (row for row in store.scan() if row.needs & need.SITEMAP) if plan.settings.get("sitemap") else ()
        for sitemap in [row.url for row in rows if self._was_read(row)]:
            record = store.records([sitemap], ["links"])[sitemap]
            links = unpack_targets(record.links) if record.links else None
            translations = defaultdict[str, list[ListedTranslation]](list)
            if record.result and (packed := record.result.listed_translations):
                for one in unpack(packed, _TRANSLATIONS):
                    translations[rewrite(one.page) if rewrite else one.page].append(one)
            pairs = zip(links.targets, links.kinds, strict=True) if links else ()
            for urls in batches(url for url, kind in pairs if kind & kinds.PAGE):
                for end in destinations.of(store.records(urls).values()):
                    self._add(end, sitemap)
                    for one in () if end.redirects else translations.get(end.first.url, ()):
                        self._translations = self._translations or ScratchTable(
                            "page, sitemap, code, href, url, line, at"
                        )
                        self._translations.add(end.url, sitemap, *one[1:])
        if self._translations:
            self._translations.index("page")

    def translations_of(self, url: str) -> list[Declared]:
        """The `hreflang` links that the sitemaps give for a page."""
        rows = self._translations.query("SELECT * FROM notes WHERE page = ?", url) if self._translations else ()
        return [
            Declared(Mark("link", href, line, column, page_name(self._plan, sitemap)), target, True, code)
            for _, sitemap, code, href, target, line, column in rows
        ]

    def listing(self, url: str) -> str | None:
        """The URL of the sitemap that lists this one, or None."""
        return next(self._listed.query("SELECT sitemap FROM notes WHERE url = ?", url), [None])[0]

    def redirects(self) -> Iterator[Redirecting]:
        return map(Redirecting._make, self._listed.query("SELECT * FROM notes WHERE leads_to IS NOT NULL"))

    def _was_read(self, row: Record) -> bool:
        result = row.current
        if result and (result.succeeded or result.location):
            return not (result.location or result.is_page)
        self.is_whole &= not row.needs & need.LINKED  # A sitemap that was only guessed at need not exist.
        return False

    def _add(self, end: Destination, sitemap: str) -> None:
        self.lists_own_pages |= end.works and bool(end.last.needs & need.LINKS)
        last = end.last.current
        if leads_to := end.url if end.redirects else self._redirect_by_rule(end.first.url):
            self._listed.add(end.first.url, sitemap, leads_to)
            return
        forwards_to = last.forwards_to if last and last.forwards_to != end.url else None
        self._listed.add(end.first.url, sitemap, forwards_to)
        if end.passed:
            self._listed.add(end.url, sitemap, None)

    def _redirect_by_rule(self, url: str) -> str | None:
        """A folder's rows do not tell its host's redirects from its rewrites, so the rules are asked."""
        if (mount := self._plan.mount_of(url)) is None:
            return None
        if mount not in self._hosts:
            self._hosts[mount] = StaticHost(mount, self._workspace)
        return self._hosts[mount].redirect_of(url)
