"""Reports findings that have one cause as one, with a count. A fault in a template is on each of its pages.

This comes after every other filter, so that ignoring and baselines still know each page's finding apart.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, islice

from antcrawl.index.spool import sorted_like
from antcrawl.model.finding import MIN_SHARED, REMOVED_URL, Finding, Subject, place_order
from antcrawl.model.report import ReportData

MAX_MERGED_PAGES = 1_000  # findings of one group; the others are only counted
_URLS_SHOWN = 5


def group_findings(report: ReportData) -> None:
    """Merge the findings of one rule and cause. New ones stay apart from those that a baseline knows."""
    findings = report.findings
    if any(finding.cause for finding in findings):
        by_cause = groupby(sorted_like(findings, findings, lambda one: (*_cause_of(one), one.url)), _cause_of)
        report.findings = sorted_like(findings, (one for _, alike in by_cause for one in _merged(alike, report.root)))
        report.each_finding = findings


def _cause_of(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.cause, finding.arguments, finding.cause_key, finding.baseline or ""


def _merged(findings: Iterable[Finding], root: str) -> Iterator[Finding]:
    rest = iter(findings)
    listed = list(islice(rest, MAX_MERGED_PAGES))
    first = listed[0]
    # What is wrong with several pages together is one fault even if they are two.
    if not first.cause or len(listed) < (2 if first.subject is Subject.SITE else MIN_SHARED):
        yield from listed
        yield from rest
        return
    count = len(listed) + sum(1 for _ in rest)
    message = f"{first.cause}, on {count:,} pages" + (f"; {len(listed):,} are listed" if count > len(listed) else "")
    if first.rule == REMOVED_URL:
        shown = ", ".join(one.url for one in listed[:_URLS_SHOWN]) + (", ..." if count > _URLS_SHOWN else "")
        message = f"{count:,} URLs have no page and no redirect, since {first.cause}: {shown}"
    sources = sorted((source for one in listed for source in one.sources), key=place_order)
    yield replace(first, url=root, message=message, sources=sources, count=count, urls=[one.url for one in listed])
