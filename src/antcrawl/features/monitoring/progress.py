"""A running count of what the engine has done, for whoever is watching."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextlib import ExitStack

from antcrawl.crawling.engine.extension import Commit, Entry, Extension
from antcrawl.index.destinations import judge
from antcrawl.model import need
from antcrawl.model.ending import Ending
from antcrawl.model.events import events_shown, log_event
from antcrawl.model.progress import Progress
from antcrawl.model.result import Verdict

_INTERVAL = 0.2
_RATE_SAMPLES = 25
_FAILURES, _LONGEST_URL = 12, 2_000
_PROGRESS_SECONDS = 10.0


class Meter(Extension):
    def __init__(self, watcher: Callable[[Progress], object] | None) -> None:
        self.fetched = self.failed = self.truncated = 0  # in this run
        self.broken = self._earlier = 0
        self.failures: deque[tuple[str, str]] = deque(maxlen=_FAILURES)  # the latest broken links, and their messages
        self._watcher = watcher

    async def on_start(self) -> None:
        self._started = self.crawl.now()
        self._samples = deque([(self._started, 0)], maxlen=_RATE_SAMPLES)
        self._earlier = (await self.crawl.call_store(self.crawl.store.counts)).fetched

    async def run(self) -> None:
        while self._watcher:
            self._watcher(self.read())
            await asyncio.sleep(_INTERVAL)

    def after_commit(self, commit: Commit) -> None:
        for entry in commit.entries:
            if entry.fetched is not None:
                result = entry.result
                self.fetched += 1
                self.truncated += result.truncated
                if not result.succeeded and not result.location:
                    self._count_failure(entry)

    def _count_failure(self, entry: Entry) -> None:
        self.failed += 1
        judgement, link = judge(entry.result, self.crawl.scope.owns(entry.task.host)), entry.task.first
        if judgement.verdict is Verdict.BROKEN:
            self.broken += 1
            if link.needs & need.LINKED and len(link.key) <= _LONGEST_URL:
                self.failures.append((link.key, judgement.message))

    def read(self) -> Progress:
        now, queue = self.crawl.now(), self.crawl.queue
        if now - self._samples[-1][0] >= _INTERVAL:
            self._samples.append((now, self.fetched))
        then, fetched_then = self._samples[0]
        rate = (self.fetched - fetched_then) / max(now - then, _INTERVAL)
        done, queued = self._earlier + self.fetched, queue.queued + queue.started
        return Progress(done, queued, rate, self.broken, now - self._started)


class EventLog(Extension):
    """Logs a run's start, progress and end as events, for --log-format."""

    def __init__(self, meter: Meter, worker: str) -> None:
        self._meter, self._worker = meter, worker
        self._cleanup = ExitStack()

    async def on_start(self) -> None:
        self._cleanup.enter_context(events_shown(self.crawl.settings.log_format, self._worker))
        log_event("started", store=self.crawl.store.label, mode=self.crawl.plan.mode)

    async def run(self) -> None:
        while True:
            await asyncio.sleep(_PROGRESS_SECONDS)
            progress = self._meter.read()
            log_event("progress", fetched=self._meter.fetched, queued=progress.queued, rate=round(progress.rate, 1))

    async def on_stop(self, ending: Ending) -> None:
        with self._cleanup:
            if ending is not Ending.FAILED:  # the caller reports the error
                for note in self.crawl.notes:
                    log_event("note", message=note)
                log_event("stopped", ending=str(ending), fetched=self._meter.fetched)


class FetchLog(Extension):
    """Logs an event for each URL that is fetched."""

    def after_commit(self, commit: Commit) -> None:
        for entry in commit.entries:
            if entry.fetched is not None:
                result = entry.result
                seconds = round(result.elapsed, 3)
                log_event("fetched", url=entry.task.key, status=result.status, reason=result.reason, seconds=seconds)
