"""Runs the rules over an index, and gathers each link's findings and places. It applies no filter."""

import time
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial

from antcrawl.config.settings import Settings
from antcrawl.crawling.answers import GONE_STATUSES
from antcrawl.index.coverage import Coverage
from antcrawl.index.destinations import Destination, Judgement, judge_refusal
from antcrawl.index.index import Index
from antcrawl.index.pages import IndexedPage
from antcrawl.index.places import PAGES_AT_ONCE, PlaceGatherer
from antcrawl.index.spool import FindingSpool
from antcrawl.model import need
from antcrawl.model.faults import LinkFault
from antcrawl.model.finding import Finding, Source, Subject
from antcrawl.model.report import Link, LinkWarning, Note, ReportData, tally_key
from antcrawl.model.result import Reason
from antcrawl.model.rows import Record
from antcrawl.model.task import Lane
from antcrawl.ruleset.registry import chosen_rules
from antcrawl.ruleset.rule import LinkFinding, PageRule
from antcrawl.ruleset.side_passes import Judged, Remarks, has_side_passes, judge_pages, quote_links, remarks_of
from antcrawl.support.batches import batches
from antcrawl.support.cores import in_a_fork
from antcrawl.support.text import plural


def evaluate(index: Index, settings: Settings, sources: PlaceGatherer | None = None) -> ReportData:
    """Run the rules, and return the unfiltered report.

    `settings` are the report's own, and `sources` is what keeps the links' places.
    """
    return _Evaluation(index, settings, sources or PlaceGatherer(index.store, index.plan)).run()


class _Evaluation:
    def __init__(self, index: Index, settings: Settings, sources: PlaceGatherer) -> None:
        self._index, self._settings, self._sources = index, settings, sources
        self._chosen = chosen_rules(index.settings, settings)
        self._coverage = Coverage(index)
        self._unlisted: Counter[str] = Counter()
        self._listed: dict[str, Link] = {}  # by `Link.key`
        self._to_quote: dict[str, Link] = {}  # These are the listed links whose places no side pass gathers.
        self._faults: set[tuple[str, LinkFault]] = set()  # The rules have seen these.
        self._listed_fragments: dict[str, dict[str, Link]] = {}
        self._findings = FindingSpool(sources.may_spill, room=sources.room)
        self._was_refreshed = False
        self._unheld: set[str] = set()  # A link led to these findings, but no page has been seen to hold them yet.

    def run(self) -> ReportData:
        remarks = self._run_rules()
        if self._was_refreshed:
            self._drop_unheld()
        links = [link for listed in (self._listed, *self._listed_fragments.values()) for link in listed.values()]
        self._sources.hand_over(links)
        summary, notes = self._coverage.summary(), list(self._coverage.notes(links))
        notes += dict.fromkeys(note for rule in self._chosen for note in remarks[rule.code].notes)
        if unjudged := [rule for rule in self._chosen if remarks[rule.code].unjudged]:
            first, count = unjudged[0], max(remarks[rule.code].unjudged for rule in unjudged)
            is_audit = len(unjudged) > 1 and all(rule.in_audit for rule in unjudged)
            flags = "--audit" if is_audit else " ".join(f"--warn {rule.code}" for rule in unjudged)
            name = "the audit" if is_audit else first.code
            fact = f"{name} could not judge {plural(count, 'page')}, read while it was off"
            notes.append(Note("unjudged", fact, f"; check the site again with {flags}"))
            summary.complete = False
        report = ReportData(summary, links, list(map(str, notes)), self._coverage.error(), coded_notes=notes)
        report.root, report.unlisted = self._index.root, dict(+self._unlisted)
        report.has_kept_result = self._coverage.completeness.has_kept_result
        report.rules = [rule.code for rule in self._chosen]
        report.local_rules = [
            rule.code
            for rule in self._chosen
            if not (rule.needs_whole_site or rule.needs_sitemap or rule.subject is Subject.SITE or rule in unjudged)
        ]
        is_kept_fresh = self._index.profile.keeps_copies  # A refresh is no new run.
        report.checked_at = self._coverage.last_read_at if is_kept_fresh else self._index.plan.started_at
        report.findings = self._findings.hand_over()
        return report

    def _run_rules(self) -> dict[str, Remarks]:
        index, may_fork = self._index, has_side_passes(self._index)
        judged: Iterable[Judged] = ()
        quoted: Iterable[list[tuple[str, Source]]] = ()
        with ExitStack() as forks:
            if apart := [rule for rule in self._chosen if may_fork and issubclass(rule, PageRule)]:
                judged = forks.enter_context(in_a_fork(partial(judge_pages, index, apart), Judged))
            self._rules = [rule(index) for rule in self._chosen if rule not in apart]
            self._pass_over_links()
            if may_fork and self._to_quote:
                early, self._to_quote = self._to_quote, {}
                quoted = forks.enter_context(in_a_fork(partial(quote_links, index, early), list[tuple[str, Source]]))
            gone = (link.url for link in self._listed.values() if link.status in GONE_STATUSES)
            index.expect_any_case(url for url in gone if index.scope.owns(index.plan.host_key(url)))
            self._pass_over_pages()
            for places in quoted:
                for key, source in places:
                    self._sources.add(self._listed[key], source)
            remarks = remarks_of(self._rules)
            for some in judged:
                self._add(some.findings)
                remarks |= some.remarks
        return remarks

    def _pass_over_links(self) -> None:
        for rows in self._index.rows():
            links = self._index.destinations.of(row for row in rows if row.needs & need.LINKED)
            self._coverage.add(rows, links)
            self._was_refreshed |= any(row.lane is Lane.REFRESH for row in rows)
            self._count(links)
            for rule in self._rules:
                self._add(rule.check_links(links))
            self._unheld.update(row.url for row in rows if row.url in self._listed and self._was_found_by_link(row))
        for rule in self._rules:
            self._add(rule.after_links())

    def _pass_over_pages(self) -> None:
        listed = self._to_quote.keys()
        for pages in self._index.pages(with_places=self._sources.expects_most_pages(listed)):
            self._count(faulty := self._new_faults(pages))
            for rule in self._rules:
                self._add(rule.check_faults(faulty))
                self._add(rule.check_pages(pages))
            holders = [page for page in pages if listed and not listed.isdisjoint(page.links.keys())]
            for page in holders if self._was_refreshed else ():
                self._unheld.difference_update(page.links.keys())
            self._sources.quote_targets({page.url: (page.row, page.links) for page in holders}, self._to_quote)
        for rule in self._rules:
            self._add(rule.after_pages())

    def _new_faults(self, pages: list[IndexedPage]) -> list[Destination]:
        held = {(page.links.targets[at], fault) for page in pages for at, fault in (page.links.faults or {}).items()}
        new = held - self._faults
        self._faults |= new
        return [self._index.faulty_links.destination(url, fault) for url, fault in sorted(new)]

    def _count(self, links: list[Destination]) -> None:
        self._unlisted.update(tally_key(link.judgement.verdict, link.judgement.reason) for link in links)
        for link in links if self._settings.all else ():
            self._list(link)

    def _add(self, findings: Iterable[Finding]) -> None:
        referrers: dict[str, Iterable[str]] = {}
        for finding in findings:
            if not isinstance(finding, LinkFinding):
                self._findings.add(finding)
            elif finding.judgement is None:
                warning = LinkWarning(finding.rule, finding.message, finding.arguments)
                self._list(finding.destination).warnings.append(warning)
            elif finding.fragment is None:
                link = self._list(finding.destination)
                link.verdict, link.reason, link.message, link.cause = finding.judgement
            else:
                self._list_fragment(finding, finding.fragment, finding.judgement)
                referrers[finding.destination.first.url] = finding.referrers
        for pages in batches(set().union(*referrers.values()), PAGES_AT_ONCE) if referrers else ():
            self._sources.quote_fragments(pages, self._listed_fragments)

    def _list(self, end: Destination) -> Link:
        if (key := end.key) not in self._listed:
            self._unlisted[tally_key(end.judgement.verdict, end.judgement.reason)] -= 1
            self._listed[key] = self._to_quote[key] = self._link(end.first.url, end.judgement, end)
        return self._listed[key]

    def _list_fragment(self, finding: LinkFinding, fragment: str, judgement: Judgement) -> None:
        listed = self._listed_fragments.setdefault(finding.destination.first.url, {})
        if fragment not in listed:
            refusal = self._index.exclusions.refusal(finding.url)
            judgement = judge_refusal(refusal) if refusal else judgement
            listed[fragment] = self._link(finding.url, judgement, finding.destination)

    def _link(self, url: str, judgement: Judgement, end: Destination) -> Link:
        plan, result = self._index.plan, end.last.current
        link = Link(url, judgement.verdict, judgement.reason, None, judgement.message, cause=judgement.cause)
        link.fault = end.fault and end.fault.value
        if not (end.fault or plan.mount_of(end.url)):
            link.status = result.status if result else None
            link.redirected_to = end.url if end.url.partition("#")[0] != url.partition("#")[0] else None
        since = result.failing_since if result and judgement.reason else None
        if result and since and since < max(result.fetched_at, plan.started_at):  # An earlier run saw it fail too.
            link.broken_since = time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(since))
        return link

    def _was_found_by_link(self, row: Record) -> bool:
        """Whether it is no start. A sitemap's entries have a start's depth, and a deleted file is a start no more."""
        if row.lane is Lane.REFRESH and row.result and row.result.reason is Reason.MISSING_FILE:
            return True
        return not row.needs & (need.START | need.SITEMAP) and bool(row.depth or self._index.settings.sitemap)

    def _drop_unheld(self) -> None:
        """Drop the findings on links that were taken off their pages. A refresh keeps their rows."""
        for url in self._unheld:
            self._listed[url].warnings.clear()
            if self._listed[url].is_finding:
                del self._listed[url]
