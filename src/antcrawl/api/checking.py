"""Finding broken links."""

from collections.abc import Callable, Mapping
from typing import Any

from antcrawl.app.blocking import run_blocking
from antcrawl.app.run import Run
from antcrawl.config.file import with_config
from antcrawl.config.settings import Settings
from antcrawl.features.monitoring.progress import Progress
from antcrawl.features.soft_404s import Soft404Finder
from antcrawl.inputs.targets import Targets
from antcrawl.model.ending import Ending
from antcrawl.model.errors import LoginError, StoreError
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
            from antcrawl.features.rescope import LateLandings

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
