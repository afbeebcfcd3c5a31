"""The one way from a store to a report, for the command line, the library and the interface.

index -> rules -> filters (unproven, ignore, baseline, changed) -> grouping -> counts -> fixes
"""

from collections.abc import Callable, Mapping
from dataclasses import fields

from antcrawl.config.ignored_links import IgnoredLinks
from antcrawl.config.settings import Settings
from antcrawl.filters.causes import group_links
from antcrawl.filters.unproven import Unproven
from antcrawl.index.index import Index
from antcrawl.index.places import PlaceGatherer
from antcrawl.model.report import MAX_PLACES_WITH_FIXES, ReportData
from antcrawl.model.result import Verdict
from antcrawl.output.report import Report
from antcrawl.ruleset.evaluation import evaluate

Step = Callable[[ReportData, Index], object]

_MANY_PLACES = 200  # Up to this many, a brief report counts the fixes of all.


def suggest_fixes(
    report: ReportData,
    index: Index,
    tried: Mapping[str, str] | None = None,
    finds_edits: bool = True,
    is_brief: bool = False,
) -> None:
    """Add a fix to each link that has one. `tried` is from `Guesses`, and given only if the fixes are to be applied.

    Without `finds_edits`, no fix has its `edit`, which spares opening each file again. With `is_brief`, only the
    plain text report will be read, so the places that it leaves out may go without.
    """
    links = [link for link in report.links if link.verdict is Verdict.BROKEN or (link.warnings and link.redirected_to)]
    if links and not report.interrupted:
        from antcrawl.fixes.suggest import add_fixes

        shown = None
        if is_brief and (places := sum(len(link.sources) for link in links)) > _MANY_PLACES:
            from antcrawl.output.reports.text import places_shown

            shown = places_shown(report)
            report.has_all_fixes = sum(shown.get(link.key, 0) for link in links) == places
        add_fixes(links, index, tried, MAX_PLACES_WITH_FIXES if tried is None else None, finds_edits, shown)


def build_report(
    index: Index,
    settings: Settings,
    *,
    may_spill: bool = False,
    on_report: Step | None = None,
    baseline: Step | None = None,
) -> Report:
    """The report of a store. `settings` are the report's own; those of the run are in the index.

    With `may_spill`, a large report stays on disk: `findings` and each `Link.sources` are no lists, but read it.
    `on_report` sees the report before a baseline has marked it.
    """
    found = evaluate(index, settings, PlaceGatherer(index.store, index.plan, may_spill))
    return conclude(found, index, settings, on_report=on_report, baseline=baseline)


def conclude(
    found: ReportData,
    index: Index,
    settings: Settings,
    *,
    on_report: Step | None = None,
    baseline: Step | None = None,
    changed: Step | None = None,
    fixes: Step | None = suggest_fixes,
    unproven: Unproven | None = None,
) -> Report:
    """Take what `evaluate` found through the rest of the pipeline."""
    report = Report(**{field.name: getattr(found, field.name) for field in fields(found)})
    report.strict, report.fail_on_warnings = settings.strict, settings.fail_on_warnings
    report.allow_incomplete, report.group_by = settings.allow_incomplete, settings.group_by
    unproven = unproven or Unproven(index)
    unproven.mark(report)
    if settings.ignore_link:
        from antcrawl.filters.ignored import skip_ignored

        skip_ignored(report, IgnoredLinks(settings.ignore_link), index.plan)
    for step in filter(None, (on_report, baseline, changed)):
        step(report, index)
    unproven.add_notes(report)
    group_links(report.links, index)
    if report.findings and settings.group_by != "file":
        from antcrawl.filters.grouping import group_findings

        group_findings(report)
    report.count(keep_all=settings.all)
    if fixes:
        fixes(report, index)
    return report


def baseline_step(settings: Settings) -> Step | None:
    """Read --baseline. Call it before a run, so that a bad file stops the command before any request."""
    if not settings.baseline:
        return None
    from antcrawl.filters.baseline import read_baseline

    baseline = read_baseline(settings.baseline)
    return lambda report, index: baseline.mark(report, index, settings.strict_baseline)
