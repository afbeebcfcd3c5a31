"""A link check: a run, its report, and with `--fix` the edits and a further check."""

import os
import sys
import time
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING

from antcrawl.app.planning import listed_seeds
from antcrawl.app.reporting import Step, baseline_step, conclude, suggest_fixes
from antcrawl.app.run import Run, given_settings
from antcrawl.config.file import with_config
from antcrawl.config.settings import Settings
from antcrawl.crawling.engine.extension import Extension
from antcrawl.filters.unproven import Unproven
from antcrawl.index.index import Index
from antcrawl.index.places import PlaceGatherer
from antcrawl.model.ending import Ending
from antcrawl.model.finding import Source
from antcrawl.model.plan import Purpose
from antcrawl.model.progress import Progress
from antcrawl.model.report import ReportData, Summary
from antcrawl.output.report import Report
from antcrawl.ruleset.evaluation import evaluate
from antcrawl.sources.file_lists import parse_file_list
from antcrawl.sources.starts import Starts
from antcrawl.sources.targets import Targets, as_list
from antcrawl.support.errors import UsageError
from antcrawl.support.text import plural

if TYPE_CHECKING:
    from antcrawl.app.removed import Removals


async def run_check(
    targets: Targets | None,
    options: Mapping[str, object],
    *,
    on_progress: Callable[[Progress], object] | None = None,
    extensions: Sequence[Extension] = (),
    clock: Callable[[], float] = time.monotonic,
    on_report: Step | None = None,
    may_spill: bool = False,
    finds_edits: bool = True,
    is_brief: bool = False,
    fixing_passes: int = 3,
    rewritten: list[Source] | None = None,
) -> Report:
    """Check the targets.

    `may_spill` and `on_report` are as for `build_report`, and `finds_edits` and `is_brief` as for `suggest_fixes`.
    One pass of fixes may allow more, as when it mends a table of contents. `rewritten` gains each place that is
    changed on disk, so that the caller can tell of them if the check is stopped.
    """
    options = with_config("check", options, resuming=not targets)
    baseline = baseline_step(Settings.of({name: options.get(name) for name in ("baseline", "strict_baseline")}))
    named = as_list(targets)
    if "-" in named:
        named = [target for target in named if target != "-"] + [*parse_file_list(sys.stdin.buffer.read())]
    named += listed_seeds(options, allow_files=True)
    if not named and "-" in as_list(targets):
        return _nothing_to_check(Starts(notes=["standard input names no file"]))
    asked = given_settings(options)
    if asked.sources is not None and not os.path.isdir(asked.sources):
        raise UsageError(f"--sources: {asked.sources!r} is not a folder")
    change = None
    if asked.changed or asked.staged:
        from antcrawl.app.changed import Change

        named = named or ["."]
        change = Change(named, asked, extensions)
        if not change.starts.urls:
            return _nothing_to_check(change.starts)
    run = Run(Purpose.START, "check", change.starts if change else named, options, clock)
    if named and not run.starts.urls:
        return _nothing_to_check(run.starts)
    async with run:
        fixing, own_extensions = _Fixing(run.settings, named), extensions
        if change:
            extensions = [*extensions, *await change.extensions()]
        if not run.settings.no_external and any(site.generator == "sphinx" for site in run.plan.sites):
            from antcrawl.features.inventories import Inventories

            extensions = [*extensions, Inventories(run.starts.workspace, lambda: run.rows)]
        started = clock()
        ending, failure = await run.attempt([*extensions, *fixing.extensions], on_progress)
        index = Index(run.rows, run.starts.workspace)
        report = evaluate(index, run.settings, PlaceGatherer(run.rows, index.plan, may_spill and not fixing.is_on))
        if index.plan.sites and run.settings.store and not failure:
            index.faulty_links.remember(run.store, report.links, report.summary.complete)
        report.notes += run.notes
        report.error = failure or report.error
        report.interrupted = ending is Ending.INTERRUPTED
        ran_out_of_time = run.settings.max_time is not None and clock() - started >= run.settings.max_time
        if ending is Ending.LIMIT and not report.summary.complete and (run.hit_page_limit or ran_out_of_time):
            report.notes.append(f"{'--max-pages' if run.hit_page_limit else '--max-time'} cut the check short")
        changed = await change.filter_for(report) if change else None
        if removals := change.removals if change else None:
            removals.add_to(report)
        fixes = partial(fixing.suggest, finds_edits=finds_edits, is_brief=is_brief)
        unproven = Unproven(index, change)
        steps = {"on_report": on_report, "baseline": baseline, "changed": changed, "fixes": fixes}
        report = conclude(report, index, run.settings, unproven=unproven, **steps)
        if index.plan.mounts and run.settings.store and not failure:
            unproven.remember(run.store)
        if asked.sources:
            from antcrawl.fixes.tracing import trace_origins

            trace_origins(report.links, asked.sources, run.plan)
        rewritten = [] if rewritten is None else rewritten
        if not (known_results := fixing.apply(report, run, rewritten, removals)):
            return report
    if asked.staged:  # The index still has the faults, so the check fails until the fixes are staged.
        report.notes.append("the fixes are in the work tree; git add them")
        return report
    # A store whose run is unfinished would resume, and not read the fixed files.
    again = {**options, "fix": fixing_passes > 1, "input_file": ()}
    again |= {} if report.summary.complete else {"store": None}
    extensions = [*own_extensions, known_results]
    left = await run_check(
        named,
        again,
        on_progress=on_progress,
        on_report=on_report,
        extensions=extensions,
        clock=clock,
        fixing_passes=fixing_passes - 1,
        rewritten=rewritten,
    )
    left.applied = report.applied + left.applied
    left.notes += [note for note in fixing.notes if note not in left.notes]
    return left


def _nothing_to_check(starts: Starts) -> Report:
    """A hook may be handed only files that are excluded or deleted. It passes, and no store is touched."""
    return Report(Summary(scope="no files", unread=starts.unread), [], starts.notes)


def describe_stopped_fix(rewritten: Sequence[Source]) -> Iterator[str]:
    """Say which files a `--fix` had edited when it was stopped."""
    if counts := Counter(source.page for source in rewritten):
        extent = f"{plural(len(rewritten), 'link')} in {plural(len(counts), 'file')}"
        yield f"--fix was stopped after it had rewritten {extent}"
        yield from (f"rewrote {plural(count, 'link')} in {page}" for page, count in counts.items())


class _Fixing:
    """One check's suggestions and fixes. Give the run `extensions`, then call `suggest` and `apply`.

    Their code is loaded only once there is something to mend.
    """

    def __init__(self, settings: Settings, targets: Sequence[str | os.PathLike[str]]) -> None:
        self._settings, self._targets = settings, targets
        self.is_on = settings.fix or settings.diff
        self._tried: dict[str, str] = {}
        self.notes: list[str] = []
        self.extensions: list[Extension] = []
        if self.is_on:
            from antcrawl.fixes.requests import Guesses

            self.extensions.append(Guesses(self._tried))

    def suggest(self, report: ReportData, index: Index, finds_edits: bool, is_brief: bool) -> None:
        is_brief = is_brief and not (self.is_on or self._settings.sources) and report.group_by != "file"
        suggest_fixes(report, index, self._tried if self.is_on else None, finds_edits or self.is_on, is_brief)

    def apply(
        self, report: ReportData, run: Run, rewritten: list[Source], removals: "Removals | None"
    ) -> Extension | None:
        """Apply the report's fixes, and add the changed places to `rewritten` as it goes.

        If files were changed, they are to be checked again, with the extension that this returns.
        """
        if self._settings.sources:
            from antcrawl.fixes.origins import doubt_origins

            doubt_origins(report.links, self._settings.sources)
        if not self.is_on or report.error or report.interrupted:
            return None
        from antcrawl.fixes.apply import Fixer
        from antcrawl.fixes.requests import KnownResults

        redirects = removals.to_redirect(report, self._settings.unsafe_fixes) if removals else {}
        fixer = Fixer(run.store, run.plan, self._settings, self._targets, rewritten)
        outcome = fixer.apply(report.links, redirects, run.starts.workspace)
        report.applied, report.diff, self.notes = outcome.applied, outcome.diff, outcome.notes
        report.notes += outcome.notes
        return KnownResults(run.crawl) if outcome.applied and not self._settings.diff else None
