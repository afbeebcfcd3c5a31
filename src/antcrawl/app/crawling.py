"""A crawl into a store, and its summary."""

import time
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from antcrawl.app.found_stores import came_with_checkout
from antcrawl.app.planning import listed_seeds, without_file_names
from antcrawl.app.run import Run
from antcrawl.config.file import with_config
from antcrawl.config.settings import Settings
from antcrawl.crawling.engine.extension import Extension
from antcrawl.crawling.scope import Scope
from antcrawl.features.monitoring.progress import Meter
from antcrawl.features.retry_failed import RetryFailed, unread_starts
from antcrawl.index.completeness import Completeness
from antcrawl.model.ending import RAN_ITS_COURSE, Ending
from antcrawl.model.plan import Purpose
from antcrawl.model.progress import Progress
from antcrawl.model.urls import host_of
from antcrawl.sources.targets import Target, Targets, read_targets, sites_of_sitemaps
from antcrawl.store.added_starts import added_urls
from antcrawl.store.connect import is_database_url
from antcrawl.store.protocol import Store
from antcrawl.store.sessions import describe_lost_session, lost_sessions
from antcrawl.support.errors import AntcrawlError, UsageError

if TYPE_CHECKING:
    from antcrawl.app.spiders.planning import SpiderRun


@dataclass(slots=True)
class CrawlSummary:
    store: str
    scope: str
    ending: str  # "finished", "limit", "given-up", "paused", "interrupted" or "failed"
    fetched: int  # over all runs
    pending: int
    fetched_now: int  # in this run
    failed_now: int
    truncated_now: int
    retried_now: int  # URLs that an earlier run could not reach
    elapsed: float
    error: str | None = None  # no start could be read, a login was lost, or the store could not be written
    notes: list[str] = field(default_factory=list)
    complete: bool = True  # nothing is pending, and the site did not cut the crawl short
    cut_short: bool = False  # the site refused, stayed down, or forbade all but the starts
    allow_incomplete: bool = False
    lost_sessions: list[str] = field(default_factory=list)  # the sites where records may lack an earlier choice

    @property
    def exit_code(self) -> int:
        if self.ending == Ending.INTERRUPTED:
            return 130
        return 2 if self.error else 3 if (self.cut_short or self.lost_sessions) and not self.allow_incomplete else 0


async def run_crawl(
    targets: Targets | None,
    options: Mapping[str, object],
    *,
    on_progress: Callable[[Progress], object] | None = None,
    extensions: Sequence[Extension] = (),
    clock: Callable[[], float] = time.monotonic,
    spider: "SpiderRun | None" = None,
    conclude: Callable[[Store, Ending], Awaitable[object]] | None = None,
    waits_for_seeds: bool = False,
    on_failure: Callable[[AntcrawlError], object] | None = None,
) -> CrawlSummary:
    """With `waits_for_seeds` and no starts, a shared store that is not seeded yet is waited for, and then joined.

    `on_failure` gets the error that ended the run, of which the summary keeps only the message. `conclude` is
    called at the end, while the run still holds the store.
    """
    options = with_config("crawl", options, resuming=not targets)
    urls = without_file_names(targets) + listed_seeds(options)
    sites = urls or sites_of_sitemaps(Settings.of({"sitemap": options.get("sitemap")}).sitemap)
    if options.get("store") is None and sites:
        usual = default_store(sites[0])
        if spider and not came_with_checkout(usual):
            from antcrawl.app.spiders.planning import own_store

            usual = own_store(usual, spider.source)
        if came_with_checkout(usual):
            raise UsageError(f"{usual} is in Git, so it may be a stranger's; if you trust it, name it with --store")
        options = {**options, "store": usual}
        urls = list(sites)
    purpose = Purpose.START
    if waits_for_seeds and not sites and is_database_url(options.get("store")):
        from antcrawl.app.working import had_to_wait_for_seeds

        # As a worker it leaves alone what the seeding command has just set, such as the page limit.
        purpose = Purpose.JOIN if await had_to_wait_for_seeds(options) else purpose
    async with Run(purpose, "crawl", urls, options, clock, spider=spider) as run:
        store, starts = run.store, run.plan.starts
        ending, error = await run.attempt(extensions, on_progress)
        if run.failure and on_failure:
            on_failure(run.failure)
        if conclude:
            await conclude(store, ending)
        meter, retry = run.extension(Meter), run.extension(RetryFailed)
        assert meter
        if ending == Ending.FINISHED and (unread := _unread_starts(store, starts)):
            error = f"no start could be read: {next(f'{url}: {why}' for url, why in unread.items() if why)}"
        counts, lost = store.counts(), lost_sessions(store)
        completeness = Completeness(store, run.plan, Scope(run.settings.scope, run.plan, store.roots()))
        # Reading every row takes time, so it is left out where it can find nothing, or the user is waiting to stop.
        may_have_gaps = counts.refused or meter.failed or meter.fetched != counts.fetched or completeness.needs_rows
        if may_have_gaps and ending in RAN_ITS_COURSE:
            for row in store.scan():
                if row.needs:
                    completeness.add(row)
        return CrawlSummary(
            store=store.label,
            scope=run.crawl.scope.describe(),
            ending=str(ending),
            fetched=counts.fetched,
            pending=counts.pending,
            fetched_now=meter.fetched,
            failed_now=meter.failed,
            truncated_now=meter.truncated,
            retried_now=retry.count if retry else 0,
            elapsed=round(meter.read().elapsed, 3),
            error=error,
            notes=[*run.notes, *map(str, completeness.notes()), *map(describe_lost_session, lost)],
            complete=not (counts.pending or error or lost or completeness.is_cut_short),
            cut_short=completeness.is_cut_short,
            allow_incomplete=run.settings.allow_incomplete,
            lost_sessions=lost,
        )


def _unread_starts(store: Store, starts: list[str]) -> dict[str, str]:
    return unread_starts(store, starts) and unread_starts(store, starts + added_urls(store))


def default_store(url: Target) -> str:
    host = host_of(read_targets(url, allow_files=False).urls[0])
    return host.replace(":", "_").replace("[", "").replace("]", "") + ".antcrawl"
