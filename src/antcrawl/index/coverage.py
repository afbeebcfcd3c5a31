"""How much of the site a run has read: the count of pages, the starts that failed, and notes on what was left out."""

import os
from collections import Counter
from collections.abc import Collection, Iterator

from antcrawl.index.addresses import page_name
from antcrawl.index.completeness import Completeness
from antcrawl.index.destinations import Destination
from antcrawl.index.index import Index
from antcrawl.model import need
from antcrawl.model.links import unpack_links
from antcrawl.model.report import Link, Note, Summary
from antcrawl.model.result import Cause, Reason, Verdict
from antcrawl.model.rows import Record
from antcrawl.model.urls import WEB_SCHEMES
from antcrawl.support.text import plural

_UNREAD = (Reason.UNREADABLE, Reason.TOO_LARGE, Reason.PROTOCOL)
_START_HINTS: dict[Reason | None, str] = {
    Reason.ROBOTS: "; --robots off ignores it",
    Reason.TLS: "; see --ca-file and --insecure",
}


class Coverage:
    """Works out how much was read. Call `add` with every batch of rows before any other method."""

    def __init__(self, index: Index) -> None:
        self._index, self._plan, self._scope, self._settings = index, index.plan, index.scope, index.settings
        self.completeness = Completeness(index.store, index.plan, index.scope)
        self._failed_files: list[str] = []  # Unlike those in `Plan.unread`, these leave the check incomplete.
        self._starts = set(index.plan.starts)
        self._has_pending = self._has_links = False
        self._pages = self._starts_read = self._beyond_depth = self._outside_start_folder = 0
        self._asides = 0
        self.last_read_at = 0.0
        self._start_faults: list[str] = []
        self._forwarding: str | None = None

    def add(self, rows: list[Record], links: list[Destination]) -> None:
        plan, depth_limit = self._plan, self._settings.depth
        self._has_links |= bool(links)
        for row in rows:
            self._has_pending |= row.pending or self._index.destinations.awaits_review(row)
            self.completeness.add(row)
            if (result := row.current) and result.is_page:
                self.last_read_at = max(self.last_read_at, result.fetched_at)
                if result.aside:
                    self._asides += 1
                elif row.needs & need.LINKS and not result.missing & need.LINKS:
                    self._pages += 1
                elif depth_limit is not None and row.depth > depth_limit:
                    self._beyond_depth += self._scope.contains(row.url, plan.host_key(row.url))
                elif self._pages <= 1 and self._settings.scope == "prefix" and not plan.mounts:
                    host = plan.host_key(row.url)
                    self._outside_start_folder += self._scope.owns(host) and not self._scope.contains(row.url, host)
        for link in links:
            if link.first.url in self._starts:
                self._add_start(link.first.url, link)
                if link.judgement.reason in _UNREAD and plan.mount_of(link.url):
                    self._failed_files.append(page_name(plan, link.url))

    def summary(self) -> Summary:
        """The summary without its counts of links."""
        complete = self._has_ended and not (self.completeness.is_cut_short or self._failed_files or self.error())
        failed = Counter(os.path.splitext(name)[1].lower() for name in self._failed_files)
        unread = dict(sorted((failed + Counter(self._plan.unread)).items()))
        return Summary(self._pages, complete=complete, scope=self._scope.describe(), unread=unread)

    def error(self) -> str | None:
        """Why there was nothing to check, if no start could be read."""
        if self._starts_read or not self._start_faults or (self._pages and not self._has_ended):
            return None
        others = len(self._start_faults) - 1
        return self._start_faults[0] + (f" (and {others} more)" if others else "")

    def notes(self, links: Collection[Link]) -> Iterator[Note]:
        if self._plan.mounts:
            from antcrawl.index.base_url import base_url_notes

            for text in base_url_notes(self._index.store, self._plan, links, self._index.workspace):
                yield Note("base-url", text)
        if offline := sum(link.cause is Cause.OFFLINE for link in links):
            yield Note("offline", f"this machine seems to have no network, so {offline:,} outside links are unverified")
        yield from self.completeness.notes()
        if failed := sorted(self._failed_files):
            names = ", ".join(failed[:3]) + (", …" if len(failed) > 3 else "")
            fact = f"{plural(len(failed), 'file')} could not be read in full: {names}"
            yield Note("unread-files", f"{fact} (--exclude-path leaves files out)")
        if not self._index.profile.verifies_links:
            unchecked = "outside links" if self._settings.assets else "images and outside links"
            yield Note("crawl", f"this is a crawl, so {unchecked} were not checked", "; antcrawl check does that")
        if self._pages == 1 and self._forwarding:
            fact = f"the start forwards to {self._forwarding}, which is out of scope"
            yield Note("forwarding", fact, "; start there to check that site")
        elif self._pages == 1 and self._outside_start_folder:
            fact = "only the start was read: the pages it links to are outside its folder"
            yield Note("folder", fact, " (--scope host reads them)")
        if self._asides:
            fact = f"not all links were checked on {plural(self._asides, 'page')} of the site's tools and copies"
            yield Note("tools", fact, "; --follow-tools checks them")
        if self._beyond_depth:
            fact = f"--depth {self._settings.depth} left the links of {self._beyond_depth:,} more page(s) unread"
            yield Note("depth", fact)

    @property
    def _has_ended(self) -> bool:
        """Whether nothing is left to do. A run with no links at all died before it stored its starts."""
        return self._has_links and not self._has_pending

    def _add_start(self, url: str, end: Destination) -> None:
        result = end.last.current
        if result and result.is_page and not (result.reason or result.size) and self._is_blank(end.url):
            self._start_faults.append(f"{url} is empty, so there is nothing to check")
        elif end.judgement.verdict is Verdict.OK or (result and result.is_page and result.link_signature):
            if result and not result.missing & need.LINKS and (result.is_page or result.link_signature):
                self._starts_read += 1
                if (onward := result.forwards_to) and onward.startswith(WEB_SCHEMES):
                    self._forwarding = None if self._scope.contains(onward, self._plan.host_key(onward)) else onward
            elif self._index.profile.verifies_links and result:
                kind = result.content_type or "of no known type"
                self._start_faults.append(f"{url} is {kind}, not a page with links")
            else:
                self._starts_read += 1
        elif end.judgement.reason is not Reason.LIMIT:
            hint = _START_HINTS.get(end.judgement.reason, "")
            self._start_faults.append(f"cannot read {page_name(self._plan, url)}: {end.judgement.message}{hint}")

    def _is_blank(self, url: str) -> bool:
        """Whether an empty start page leaves nothing to check. One with a Refresh header or on disk is fine."""
        links = self._index.store.records([url], ["links"])[url].links
        return not (self._plan.mount_of(url) or (links and unpack_links(links).targets))
