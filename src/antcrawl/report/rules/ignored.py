"""Takes the findings that the user has chosen to ignore out of a report."""

from collections import Counter

from antcrawl.config.ignored_links import IgnoredLinks
from antcrawl.model.result import Reason, Verdict
from antcrawl.report.data import ReportData


def skip_ignored(report: ReportData, ignored: IgnoredLinks, keep_listed: bool) -> None:
    """Each counts as skipped, and its message says both what is wrong and why that is ignored."""
    summary, skips = report.summary, Counter(report.summary.skipped_by_reason)
    for link in report.links:
        if link.is_finding and (why := ignored.reason_for(link.url)) is not None:
            fault = link.message if link.verdict in (Verdict.BROKEN, Verdict.UNVERIFIED) else link.warnings[0].message
            setattr(summary, link.verdict, getattr(summary, link.verdict) - 1)
            if link.verdict is Verdict.SKIPPED and link.reason:
                skips[link.reason.value] -= 1
            summary.skipped += 1
            skips[Reason.IGNORED.value] += 1
            link.verdict, link.reason, link.warnings = Verdict.SKIPPED, Reason.IGNORED, []
            link.message = f"{fault}; ignored: {why}" if why else f"{fault}; ignored"
            report.ignored.append(link)
    summary.skipped_by_reason = dict(sorted((+skips).items()))
    listed = [link for link in report.links if link.reason is not Reason.IGNORED]
    report.links = listed + report.ignored if keep_listed else listed
