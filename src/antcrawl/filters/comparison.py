"""Which places of a finding were not there before. A baseline and `--changed` both ask."""

import os
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import NamedTuple, TypeVar

from antcrawl.index.spool import sorted_like
from antcrawl.model.faults import LinkFault, old_urls
from antcrawl.model.finding import Finding, Source, source_order
from antcrawl.model.plan import Plan
from antcrawl.model.report import Entry, Link, ReportData
from antcrawl.model.result import Reason, Verdict
from antcrawl.sources.folder import file_url

_Report = TypeVar("_Report", bound=ReportData)


class OldPlace(NamedTuple):
    link: Link
    url: str  # This and the page have the names that they have now.
    page: str
    source: Source


class OldPlaces:
    def __init__(self, places: Iterable[OldPlace]) -> None:
        self._links: list[Link] = []
        self._numbers: dict[Hashable, list[int]] = defaultdict(list)
        for number, place in enumerate(places):
            self._links.append(place.link)
            for key in _keys(place.url, place.page, place.source):
                self._numbers[key].append(number)

    def new_places(self, link: Link, page_of: Callable[[Source], str]) -> list[Source]:
        """Each old place that was at least as bad accounts for one present place."""
        left = [(source, _keys(link.url, page_of(source), source)) for source in link.sources]
        offers: dict[Hashable, Iterator[int]] = {}
        taken: set[int] = set()

        def take(key: Hashable) -> bool:
            for number in offers.setdefault(key, iter(self._numbers.get(key, ()))):
                old = self._links[number]
                if number not in taken and (old.reason is Reason.EXTERNAL or covers(old, link)):
                    taken.add(number)
                    return True
            return False

        for likeness in range(len(left[0][1]) if left else 0):
            left = [(source, keys) for source, keys in left if not take(keys[likeness])]
        return [source for source, _ in left]


def _keys(url: str, page: str, source: Source) -> tuple[Hashable, ...]:
    """The keys of a place, from the closest likeness to the loosest: untouched, reworded, respelt and moved."""
    target = url.partition("#")[0], source.raw.partition("#")[2]
    return (page, source.raw, source.text), (page, source.raw), (page, target), (target, source.text)


def old_urls_of(link: Link, plan: Plan) -> list[str]:
    """The URLs that release 0.1 may have given a link with a fault."""
    if not link.fault:
        return []
    if plan.mount_of(link.url + "/") or not link.url.startswith("file:"):
        return old_urls(link.url, link.fault)
    pages = dict.fromkeys(file_url(os.path.realpath(source.page)) for source in link.sources)
    return [url for page in pages for url in old_urls(link.url, link.fault, outside_of=page)]


def covers(before: Link, now: Link) -> bool:
    """Whether the link was at least as bad before. A 404 that has become a 503 is not a new finding."""
    if before.verdict is Verdict.BROKEN:
        return True
    if before.fault == now.fault == LinkFault.OTHER_PROJECT and before.verdict is Verdict.UNVERIFIED:
        return True  # The earlier check read no inventory, and these sources lacked the name then too.
    if before.reason is Reason.UNKNOWN_RULES and _had_long_stood(before):
        return True  # It failed then too. A shallow clone or a page's new name hides the history that excused it.
    if now.verdict is Verdict.BROKEN or (now.verdict is Verdict.UNVERIFIED and before.verdict is not now.verdict):
        return False
    return {warning.code for warning in now.warnings} <= {warning.code for warning in before.warnings}


def _had_long_stood(link: Link) -> bool:
    from antcrawl.sources.link_forms import Form

    return link.message.startswith(Form.STANDING)


def with_unseen(report: _Report, unseen: Iterable[Entry] = ()) -> _Report:
    """Return a report that also lists the known findings, and their places, that its check did not see."""
    links = {link.key: link for link in report.links}
    old_findings = {}
    for old in (*unseen, *report.unseen, *report.unseen_findings):
        if isinstance(old, Finding):
            old_findings[old.identity] = old
        elif (now := links.get(old.key)) and now.is_finding:
            pages = {source.page for source in now.sources}
            sources = sorted([*now.sources, *(one for one in old.sources if one.page not in pages)], key=source_order)
            links[old.key] = replace(old if is_in_doubt(old, now) else now, sources=sources)
        else:
            links[old.key] = old
    findings = report.findings
    if old_findings:
        for finding in findings:
            old_findings.pop(finding.identity, None)
        findings = sorted_like(findings, chain(findings, old_findings.values()))
    return replace(report, links=list(links.values()), findings=findings, unseen=[], unseen_findings=[])


def is_in_doubt(before: Link, now: Link) -> bool:
    """Whether a link that was broken could not be judged this time."""
    return before.verdict is Verdict.BROKEN and now.verdict is Verdict.UNVERIFIED
