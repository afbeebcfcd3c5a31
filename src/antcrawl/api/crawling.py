"""Crawling a site into a store."""

import os
import sys
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from antcrawl.app.blocking import run_blocking
from antcrawl.app.run import Run
from antcrawl.config.file import with_config
from antcrawl.config.settings import Settings
from antcrawl.engine.extension import Entry
from antcrawl.features.monitoring.progress import Progress
from antcrawl.features.retry_failed import reopen_failures, unread_starts
from antcrawl.inputs.targets import Target, Targets, as_list, read_targets, sites_of_sitemaps
from antcrawl.model.ending import Ending
from antcrawl.model.errors import LoginError, StoreError, UsageError
from antcrawl.model.urls import host_of

_FILE_ENDINGS = (".antcrawl", ".txt", ".csv", ".tsv")


@dataclass(slots=True)
class CrawlSummary:
    store: str
    scope: str
    ending: str  # "finished", "limit", "paused", "interrupted" or "failed"
    fetched: int  # over all runs
    pending: int
    fetched_now: int  # in this run
    failed_now: int
    truncated_now: int
    retried_now: int  # URLs that an earlier run could not reach
    elapsed: float
    error: str | None = None  # no start could be read, a login was lost, or the store could not be written
    notes: list[str] = field(default_factory=list)

    @property
    def exit_code(self) -> int:
        return 130 if self.ending == Ending.INTERRUPTED else 2 if self.error else 0


def crawl(
    urls: Targets | None = None, *, on_progress: Callable[[Progress], object] | None = None, **options: Any
) -> CrawlSummary:
    """Crawl into a store, or go on with the crawl that it holds. The options are those of `antcrawl crawl`."""
    return run_blocking(crawl_async(urls, on_progress=on_progress, **options))


async def crawl_async(
    urls: Targets | None = None, *, on_progress: Callable[[Progress], object] | None = None, **options: Any
) -> CrawlSummary:
    """`crawl`, for a caller with an event loop."""
    return await run_crawl(urls, options, lambda run: run.watch(on_progress))


async def run_crawl(
    targets: Targets | None, options: Mapping[str, object], prepare: Callable[[Run], None]
) -> CrawlSummary:
    """`prepare` sees the run before it starts."""
    options = with_config("crawl", options, resuming=not targets)
    urls = with_listed_seeds(targets, options)
    sites = urls or sites_of_sitemaps(Settings.of({"sitemap": options.get("sitemap")}).sitemap)
    if options.get("store") is None and sites:
        options = {**options, "store": default_store(sites[0])}
        urls = list(sites)
    async with Run("crawl", urls, options) as run:
        store, starts = run.store, run.engine.plan.starts
        retried = reopen_failures(store, starts) if run.planned.resumed else 0
        tally = Counter[str]()
        run.engine.listeners.append(lambda entries: _tally(entries, tally))
        prepare(run)
        ending, error = "failed", None
        try:
            ending = await run.execute()
        except (LoginError, StoreError) as failure:
            error = str(failure)
        if ending == Ending.FINISHED and (unread := unread_starts(store, starts)):
            error = f"no start could be read: {next(f'{url}: {why}' for url, why in unread.items() if why)}"
        counts = store.counts()
        return CrawlSummary(
            store=store.label,
            scope=run.engine.ledger.scope.describe(),
            ending=str(ending),
            fetched=counts.fetched,
            pending=counts.pending,
            fetched_now=run.heartbeat.fetched,
            failed_now=tally["failed"],
            truncated_now=tally["truncated"],
            retried_now=retried,
            elapsed=round(run.meter.read().elapsed, 3),
            error=error,
            notes=run.notes,
        )


def with_listed_seeds(targets: Targets | None, options: Mapping[str, object]) -> list[Target]:
    """The targets, and then the URLs of each `input_file`."""
    urls = as_list(targets)
    for name in map(str, urls):  # such a name would pass for a host
        if "://" not in name and (os.path.isfile(name) or "/" not in name) and name.lower().endswith(_FILE_ENDINGS):
            flag = "--store" if name.endswith(".antcrawl") else "--input-file"
            raise UsageError(f"{name} is a file, not a URL; give it as {flag}")
    for file in Settings.of({"input_file": options.get("input_file")}).input_file:
        from antcrawl.inputs.seed_list import parse_seed_list
        from antcrawl.model.saved_text import decode_saved_text, read_saved_text

        if file == "-":
            urls += parse_seed_list(decode_saved_text(sys.stdin.buffer.read()), "standard input")
        else:
            urls += parse_seed_list(read_saved_text(file, "seed list"), file)
    return urls


def default_store(url: Target) -> str:
    host = host_of(read_targets(url, allow_files=False).urls[0])
    return host.replace(":", "_").replace("[", "").replace("]", "") + ".antcrawl"


def _tally(entries: list[Entry], tally: Counter[str]) -> None:
    for entry in entries:
        if entry.fetched is not None:
            tally["failed"] += not (entry.result.succeeded or entry.result.location)
            tally["truncated"] += entry.result.truncated
