"""Crawling a site into a store, alone or as one of a cluster's workers, and keeping the crawl fresh."""

import asyncio
import os
from collections.abc import Callable
from typing import Unpack

from antcrawl.api.keywords import CrawlOptions, RefreshOptions, WorkerOptions
from antcrawl.app.blocking import run_blocking
from antcrawl.app.crawling import CrawlSummary, run_crawl
from antcrawl.app.refreshing import run_refresh
from antcrawl.app.working import run_worker
from antcrawl.config.settings import refuse_idle_keywords
from antcrawl.features.page_loop.link_filter import LinkFilter
from antcrawl.features.refresh.changes import Changes
from antcrawl.model.progress import Progress
from antcrawl.sources.targets import Targets


def crawl(
    urls: Targets | None = None,
    *,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Unpack[CrawlOptions],
) -> CrawlSummary:
    """Crawl into a store, or go on with the crawl that it holds. The options are those of `antcrawl crawl`."""
    refuse_idle_keywords("crawl", "crawl", options)
    return run_blocking(run_crawl(urls, options, on_progress=on_progress))


async def crawl_async(
    urls: Targets | None = None,
    *,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Unpack[CrawlOptions],
) -> CrawlSummary:
    """Do what `crawl` does, for a caller with an event loop."""
    refuse_idle_keywords("crawl_async", "crawl", options)
    return await run_crawl(urls, options, on_progress=on_progress)


def work(
    store: str, *, on_progress: Callable[[Progress], object] | None = None, **options: Unpack[WorkerOptions]
) -> str:
    """Work on the crawl in a MongoDB store until it ends, with the options of `antcrawl worker`.

    Return how it ended: "finished", "paused", "limit", or "given-up" if the site stayed away.
    """
    refuse_idle_keywords("work", "worker", options)
    return str(run_blocking(run_worker({**options, "store": store}, on_progress=on_progress)))


def refresh(
    store: str | os.PathLike[str],
    *,
    follow: Callable[[str], object] | None = None,
    on_round: Callable[[Changes], object] | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Unpack[RefreshOptions],
) -> Changes:
    """Revisit a crawl's pages and follow their new links. The options are those of `antcrawl refresh`.

    `policy` may be a `RefreshPolicy` and `weights` a mapping. `on_round` gets each round's changes, and ends a `watch`
    by returning True. The last round's are returned. `follow` is as for a `Crawler`.
    """
    refuse_idle_keywords("refresh", "refresh", options)
    return run_blocking(refresh_async(store, follow=follow, on_round=on_round, on_progress=on_progress, **options))


async def refresh_async(
    store: str | os.PathLike[str],
    *,
    follow: Callable[[str], object] | None = None,
    on_round: Callable[[Changes], object] | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Unpack[RefreshOptions],
) -> Changes:
    """Do what `refresh` does, for a caller with an event loop."""
    refuse_idle_keywords("refresh_async", "refresh", options)
    given, filters = {**options, "store": store}, [] if follow is None else [LinkFilter(follow)]
    return await run_refresh(given, on_round, asyncio.Event(), on_progress=on_progress, extensions=filters)
