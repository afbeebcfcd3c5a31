"""Finding broken links."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Unpack

from antcrawl.api.keywords import CheckOptions
from antcrawl.app.blocking import run_blocking
from antcrawl.app.checking import describe_stopped_fix, run_check
from antcrawl.config.settings import refuse_idle_keywords
from antcrawl.model.finding import Source
from antcrawl.model.progress import Progress
from antcrawl.output.report import Report
from antcrawl.sources.targets import Targets


def check(
    targets: Targets | None = None,
    *,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Unpack[CheckOptions],
) -> Report:
    """Check the links of a URL, a folder or a file, or of a list of them.

    The options are those of `antcrawl check`, with underscores. Bad ones raise `UsageError`. When no start can be
    read or a login is lost, the report's `error` says so.
    """
    refuse_idle_keywords("check", "check", options)
    with _noting_rewrites() as rewritten:
        return run_blocking(run_check(targets, options, on_progress=on_progress, rewritten=rewritten))


async def check_async(
    targets: Targets | None = None,
    *,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Unpack[CheckOptions],
) -> Report:
    """Do what `check` does, for a caller with an event loop."""
    refuse_idle_keywords("check_async", "check", options)
    with _noting_rewrites() as rewritten:
        return await run_check(targets, options, on_progress=on_progress, rewritten=rewritten)


@contextlib.contextmanager
def _noting_rewrites() -> Iterator[list[Source]]:
    """Name the edited files in the notes of an exception that ends a check with `fix=True`."""
    rewritten: list[Source] = []
    try:
        yield rewritten
    except BaseException as error:
        for line in describe_stopped_fix(rewritten):
            error.add_note(line)
        raise
