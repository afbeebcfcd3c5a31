"""A link check: a run, and then its report."""

import time
from collections.abc import Callable, Mapping, Sequence

from antcrawl.app.planning import listed_seeds
from antcrawl.app.run import Run
from antcrawl.app.wiring import Role
from antcrawl.config.file import with_config
from antcrawl.config.settings import Settings
from antcrawl.engine.extension import Extension
from antcrawl.features.monitoring.progress import Progress
from antcrawl.inputs.targets import Targets, as_list
from antcrawl.model.ending import Ending
from antcrawl.report.findings import build_report
from antcrawl.report.model import Report


async def run_check(
    targets: Targets | None,
    options: Mapping[str, object],
    *,
    on_progress: Callable[[Progress], object] | None = None,
    extensions: Sequence[Extension] = (),
    clock: Callable[[], float] = time.monotonic,
) -> Report:
    options = with_config("check", options, resuming=not targets)
    baseline = None
    if path := Settings.of({"baseline": options.get("baseline")}).baseline:
        from antcrawl.report.baseline import read_baseline

        baseline = read_baseline(path)
    async with Run(Role.STARTER, "check", as_list(targets) + listed_seeds(options), options, clock) as run:
        ending, failure = await run.attempt(extensions, on_progress)
        report = build_report(run.store, run.settings)
        report.notes += run.notes
        report.error = failure or report.error
        report.interrupted = ending is Ending.INTERRUPTED
        if ending is Ending.LIMIT and not report.summary.complete:
            report.notes.append(f"{'--max-pages' if run.hit_page_limit else '--max-time'} cut the check short")
        if baseline:
            baseline.mark(report, run.store)
        return report
