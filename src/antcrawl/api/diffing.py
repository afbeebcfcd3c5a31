"""Comparing two sites."""

from collections.abc import Callable
from typing import Unpack

from antcrawl.api.keywords import DiffOptions
from antcrawl.app.blocking import run_blocking
from antcrawl.app.diffing import run_diff
from antcrawl.config.settings import refuse_idle_keywords
from antcrawl.model.progress import Progress
from antcrawl.output.comparison import Comparison
from antcrawl.sources.targets import Target


def diff(
    old: Target, new: Target, *, on_progress: Callable[[Progress], object] | None = None, **options: Unpack[DiffOptions]
) -> Comparison:
    """Say what has become of each URL of an old site on a new one.

    Each is a store, a built folder or a URL, and `old` may also be a list of URLs or a sitemap. The options are those
    of `antcrawl diff`, with underscores.
    """
    refuse_idle_keywords("diff", "diff", options)
    return run_blocking(run_diff(old, new, options, on_progress=on_progress))


async def diff_async(
    old: Target, new: Target, *, on_progress: Callable[[Progress], object] | None = None, **options: Unpack[DiffOptions]
) -> Comparison:
    """Do what `diff` does, for a caller with an event loop."""
    refuse_idle_keywords("diff_async", "diff", options)
    return await run_diff(old, new, options, on_progress=on_progress)
