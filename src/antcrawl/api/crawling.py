"""Crawling a site into a store."""

from collections.abc import Callable
from typing import Any

from antcrawl.app.blocking import run_blocking
from antcrawl.app.crawling import CrawlSummary, run_crawl
from antcrawl.features.monitoring.progress import Progress
from antcrawl.inputs.targets import Targets


def crawl(
    urls: Targets | None = None, *, on_progress: Callable[[Progress], object] | None = None, **options: Any
) -> CrawlSummary:
    """Crawl into a store, or go on with the crawl that it holds. The options are those of `antcrawl crawl`."""
    return run_blocking(crawl_async(urls, on_progress=on_progress, **options))


async def crawl_async(
    urls: Targets | None = None, *, on_progress: Callable[[Progress], object] | None = None, **options: Any
) -> CrawlSummary:
    """`crawl`, for a caller with an event loop."""
    return await run_crawl(urls, options, on_progress=on_progress)
