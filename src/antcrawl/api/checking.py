"""Finding broken links."""

from collections.abc import Callable, Mapping
from typing import Any

from antcrawl.api.blocking import run_blocking
from antcrawl.api.config import with_config
from antcrawl.api.run import Run
from antcrawl.api.targets import Targets
from antcrawl.engine.engine import Ending
from antcrawl.engine.progress import Progress
from antcrawl.engine.soft_404s import Soft404Finder
from antcrawl.model.errors import LoginError, StoreError
from antcrawl.model.settings import Settings
from antcrawl.report.findings import build_report
from antcrawl.report.model import Report


def check(
    targets: Targets | None = None, *, on_progress: Callable[[Progress], object] | None = None, **options: Any
) -> Report:
    """Check the links of a URL, a folder or a file, or of a list of them.

    The options are those of `antcrawl check`, with underscores. Bad ones raise `UsageError`. When no start can be
    read or a login is lost, the report's `error` says so.
    """
    return run_blocking(check_async(targets, on_progress=on_progress, **options))


async def check_async(
    targets: Targets | None = None, *, on_progress: Callable[[Progress], object] | None = None, **options: Any
) -> Report:
    """`check`, for a caller with an event loop."""
    return await run_check(targets, options, lambda run: run.watch(on_progress))


async def run_check(targets: Targets | None, options: Mapping[str, object], prepare: Callable[[Run], None]) -> Report:
    """`prepare` sees the run before it starts."""
    options = with_config("check", options, resuming=not targets)
    baseline = None
    if path := Settings.of({"baseline": options.get("baseline")}).baseline:
        from antcrawl.report.baseline import read_baseline

        baseline = read_baseline(path)
    async with Run("check", targets, options) as run:
        prepare(run)
        if len(run.engine.plan.web_starts()) > 1:
            from antcrawl.engine.late_landings import LateLandings

            LateLandings(run.engine)
        if "soft-404" not in run.engine.settings.ignore_warning:
            Soft404Finder(run.engine, run.render)
        ending, failure = None, None
        try:
            ending = await run.execute()
        except (LoginError, StoreError) as error:
            failure = str(error)
        report = build_report(run.store, run.engine.settings)
        report.notes += run.notes
        report.error = failure or report.error
        report.interrupted = ending is Ending.INTERRUPTED
        if ending is Ending.LIMIT and not report.summary.complete:
            out_of_pages = (run.engine.dispatcher.pages_left or 0) < 0
            report.notes.append(f"{'--max-pages' if out_of_pages else '--max-time'} cut the check short")
        if baseline:
            baseline.mark(report, run.store)
        return report
