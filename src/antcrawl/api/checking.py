"""Finding broken links."""

from collections.abc import Callable
from typing import Any

from antcrawl.app.blocking import run_blocking
from antcrawl.app.checking import run_check
from antcrawl.features.monitoring.progress import Progress
from antcrawl.inputs.targets import Targets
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
    return await run_check(targets, options, on_progress=on_progress)
