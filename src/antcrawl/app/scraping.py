"""A crawl that a spider's handlers steer, and its summary."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field, fields

from antcrawl.app.crawling import CrawlSummary, run_crawl
from antcrawl.app.spiders.planning import SpiderRun
from antcrawl.app.spiders.rounds import Round
from antcrawl.crawling.engine.extension import Extension
from antcrawl.features.handlers import Handler, Handlers
from antcrawl.features.monitoring.heartbeat import worker_name
from antcrawl.model.ending import Ending
from antcrawl.model.events import events_shown, log_event
from antcrawl.model.label_counts import LabelCounts
from antcrawl.model.progress import Progress
from antcrawl.sources.targets import Targets
from antcrawl.store.connect import connect_store
from antcrawl.store.protocol import Store
from antcrawl.support.errors import UsageError


@dataclass(slots=True)
class SpiderSummary(CrawlSummary):
    """The counts cover the whole round. They stay 0 after an interruption or an error, since they read every row."""

    items: int = 0
    handler_failures: int = 0
    request_failures: int = 0  # without 404 and 410, which say that there is nothing to scrape
    partly_rendered: int = 0  # pages with the warning not-rendered
    tracebacks: dict[str, str] = field(default_factory=dict)  # of the first few, by URL
    labels: list[LabelCounts] = field(default_factory=list)
    shortfalls: list[str] = field(default_factory=list)  # Each says why records may be missing.
    changes: dict[str, int] = field(default_factory=dict)  # A later round that counts has added, changed and removed.
    mass_change: bool = False

    @property
    def may_lack_records(self) -> bool:
        return bool(self.shortfalls)

    @property
    def exit_code(self) -> int:
        is_refused = self.mass_change or (self.may_lack_records and not self.allow_incomplete)
        return super(SpiderSummary, self).exit_code or (3 if is_refused else 0)


async def run_spider(
    targets: Targets | None,
    handlers: Mapping[str | None, Handler],
    options: Mapping[str, object],
    spider: SpiderRun,
    *,
    on_progress: Callable[[Progress], object] | None = None,
    extensions: Sequence[Extension] = (),
) -> SpiderSummary:
    if None not in handlers:
        raise UsageError("the spider has no handler for its starts; add one with @spider.on()")
    if options.get("no_bodies"):
        raise UsageError("a spider's handlers read the bodies, so it cannot go with --no-bodies")
    judged: list[Round] = []

    async def conclude(store: Store, ending: Ending) -> None:
        if ending not in (Ending.INTERRUPTED, Ending.FAILED):
            judged.append(await asyncio.to_thread(judge_round, store, publishes=True))

    own = [*extensions, Handlers(handlers, spider.source)]
    crawled = await run_crawl(
        targets, options, on_progress=on_progress, extensions=own, spider=spider, conclude=conclude
    )
    summary = SpiderSummary(**{one.name: getattr(crawled, one.name) for one in fields(crawled)})
    for present in judged:
        _fill(summary, present)
    return summary


def judge_round(store: Store, *, publishes: bool = False) -> Round:
    """Read the round that a run has just left."""
    with closing(Round(store, has_stopped=True)) as present:
        if publishes and present.has_ended:
            present.publish()
        present.judge()
    return present


def report_worked_round(options: Mapping[str, object], ending: Ending, log_format: str | None) -> bool:
    """Log why the round that a worker has left may lack records, and tell whether it is to be taken as incomplete."""
    if ending not in (Ending.FINISHED, Ending.LIMIT):
        return False
    with closing(connect_store(str(options["store"]))) as store:
        present = judge_round(store)
    with events_shown(log_format, worker_name(options.get("name"))):
        for fault in present.faults:
            log_event("incomplete", message=fault)
    return bool(present.faults) and not present.are_faults_allowed


def _fill(summary: SpiderSummary, present: Round) -> None:
    tally = present.tally
    summary.items, summary.labels, summary.tracebacks = tally.items, tally.labels, tally.tracebacks
    summary.handler_failures, summary.request_failures = tally.handler_failures, tally.request_failures
    summary.partly_rendered, summary.shortfalls = tally.partly_rendered, present.faults
    summary.changes, summary.mass_change = present.change_counts, bool(present.mass_change)
    summary.notes += [*tally.notes(), *present.notes()]
    summary.complete &= not summary.may_lack_records
