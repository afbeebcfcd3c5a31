"""Takes the findings that the user has chosen to ignore out of a report."""

from itertools import filterfalse

from antcrawl.config.ignored_links import IgnoredLinks
from antcrawl.filters.comparison import old_urls_of
from antcrawl.index.spool import sorted_like
from antcrawl.model.finding import REMOVED_URL, Finding, Severity
from antcrawl.model.plan import Plan
from antcrawl.model.report import ReportData
from antcrawl.model.result import Reason


def skip_ignored(report: ReportData, ignored: IgnoredLinks, plan: Plan) -> None:
    """An ignored link counts as skipped, and its message says both what is wrong and why that is ignored."""
    for link in report.links:
        if not link.is_finding:
            continue
        only_warned = link.severity is Severity.WARNING
        urls = [link.url, *filter(ignored.is_written, old_urls_of(link, plan))]
        rules = [None] if only_warned else [None, link.reason, link.fault]
        reasons = (ignored.reason_for(url, rule) for url in urls for rule in rules)
        why = next((reason for reason in reasons if reason is not None), None)
        if why is None:
            link.warnings = [one for one in link.warnings if ignored.reason_for(link.url, one.code) is None]
            report.silenced += [] if link.is_finding else [link.key]
            continue
        fault = link.warnings[0].message if only_warned else link.message
        link.skip(Reason.IGNORED, f"{fault}; ignored: {why}" if why else f"{fault}; ignored")
        report.ignored.append(link)
        report.excuses[link.key] = fault, why

    def is_ignored(finding: Finding) -> bool:
        if finding.rule == REMOVED_URL and ignored.names_path(finding.url, finding.rule, finding.arguments):
            return True
        return ignored.covers(finding.url, finding.rule, finding.arguments)

    report.ignored_findings = sorted_like(report.findings, filter(is_ignored, report.findings))
    if report.ignored_findings:
        report.findings = sorted_like(report.findings, filterfalse(is_ignored, report.findings))
