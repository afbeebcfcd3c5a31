"""Warnings: problems with links that are not broken."""

import time
from collections.abc import Iterator

from antcrawl.model import links as kinds
from antcrawl.model import need
from antcrawl.model.links import Links, unpack_links, unpack_places
from antcrawl.model.plan import Plan
from antcrawl.model.result import Reason, Verdict
from antcrawl.model.urls import host_of
from antcrawl.report.data import LinkWarning
from antcrawl.report.destinations import Destination, Destinations
from antcrawl.report.places import records_with_places
from antcrawl.report.rules.orphans import find_orphans
from antcrawl.report.rules.redirects import redirect_warnings
from antcrawl.report.rules.written import written_warnings
from antcrawl.store.protocol import Store

Warned = tuple[str, Destination, LinkWarning]

_EXPIRY_SECONDS = 14 * 86_400
_MERELY_NAMING = ("a", "link")
_SOFT_404 = LinkWarning("soft-404", "probably gone: the site gives the same answer for a URL that cannot exist")
_ORPHAN = LinkWarning("orphan", "it is in the sitemap, but no page links to it")
_UNDEFINED = LinkWarning("undefined-reference", "the file does not define this label, so it is shown as plain text")
_MIXED = LinkWarning("mixed-content", "an https page loads it over http, which browsers block or upgrade")


class Warnings:
    """Call `of` for every link, then `by_host`, then `in_page` for every page."""

    def __init__(self, store: Store, plan: Plan, destinations: Destinations, ignored: tuple[str, ...]) -> None:
        self._store, self._plan, self._destinations, self._ignored = store, plan, destinations, ignored
        findings = store.get_values("soft_404s").values()  # one for each worker
        self._soft_404s = {url for found in findings if found["run"] == plan.run for url in found["urls"]}
        self._orphans = find_orphans(store, plan)
        self._git_ignored = None
        if any(mount.is_checkout for mount in plan.mounts):
            from antcrawl.report.rules.git_ignored import GitIgnored

            self._git_ignored = GitIgnored(plan)
        self._expiring: dict[str, Warned] = {}  # by host
        self._judged_as_mixed: set[str] = set()

    def of(self, url: str, end: Destination) -> list[LinkWarning]:
        if url.startswith(kinds.UNDEFINED_REFERENCE) and end.judgement.reason is not Reason.EXCLUDED:
            return [] if _UNDEFINED.code in self._ignored else [_UNDEFINED]
        result = end.last.result
        if end.judgement.verdict is not Verdict.OK or result is None:
            return self._kept(written_warnings(url)) if end.judgement.reason is Reason.SCHEME else []
        if self._git_ignored and (ignored := self._kept(self._git_ignored.of(end.url))):
            return ignored
        if not (end.passed or result.certificate_expires or result.warnings or self._soft_404s or self._orphans):
            return []
        self._note_expiry(url, end)
        warnings = [LinkWarning(*warning) for warning in result.warnings]
        if url in self._orphans:
            warnings.append(_ORPHAN)
        if any(record.url in self._soft_404s for record in (*end.passed, end.last)):
            warnings.append(_SOFT_404)
        elif end.passed and not result.asks_password:
            warnings += redirect_warnings(url, end, self._plan)
        return self._kept(warnings)

    def _kept(self, warnings: list[LinkWarning]) -> list[LinkWarning]:
        return [warning for warning in warnings if warning.code not in self._ignored]

    def by_host(self) -> list[Warned]:
        """One warning for each expiring certificate, on its host's alphabetically first link."""
        return [] if "certificate-expiry" in self._ignored else list(self._expiring.values())

    def in_page(self, page: str, links: Links) -> Iterator[Warned]:
        if not page.startswith("https:") or _MIXED.code in self._ignored or not self._plain_assets(links):
            return
        record = records_with_places(self._store, self._plan, [page])[page]
        if not (record.links and (places := record.places)):
            return
        links = unpack_links(record.links)
        loaded = set()
        for place in unpack_places(places, self._plain_assets(links)):
            # A `link` to a licence or an author names a URL without loading it.
            if place.element not in _MERELY_NAMING or links.kinds[place.target] & kinds.STYLESHEET:
                loaded.add(links.targets[place.target])
        self._judged_as_mixed |= loaded
        rows = [row for row in self._store.records(loaded).values() if row.needs & need.LINKED]
        for row, end in zip(rows, self._destinations.of(rows), strict=True):
            if end.judgement.reason is not Reason.EXCLUDED:
                yield row.url, end, _MIXED

    def _plain_assets(self, links: Links) -> set[int]:
        return {
            at
            for at, url in enumerate(links.targets)
            if links.kinds[at] & kinds.ASSET and url.startswith("http:") and url not in self._judged_as_mixed
        }

    def _note_expiry(self, url: str, end: Destination) -> None:
        for record in (*end.passed, end.last):
            result = record.result
            expires = result.certificate_expires if result else None
            if result and expires and expires - result.fetched_at < _EXPIRY_SECONDS:
                host = host_of(record.url)
                if host not in self._expiring or url < self._expiring[host][0]:
                    day = time.strftime("%Y-%m-%d", time.gmtime(expires))
                    warning = LinkWarning("certificate-expiry", f"the certificate of {host} expires on {day}")
                    self._expiring[host] = (url, end, warning)
