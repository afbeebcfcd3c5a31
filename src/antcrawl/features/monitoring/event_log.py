"""--log-format and --metrics-port, for a run on any store."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import ExitStack

from antcrawl.engine.engine import Engine
from antcrawl.engine.extension import Entry
from antcrawl.features.monitoring.heartbeat import Heartbeat
from antcrawl.features.monitoring.progress import Meter
from antcrawl.model.ending import Ending
from antcrawl.model.events import events_shown, log_event

_PROGRESS_SECONDS = 10.0


async def monitored(
    engine: Engine, meter: Meter, heartbeat: Heartbeat, drive: Callable[[], Awaitable[Ending]]
) -> Ending:
    settings = engine.settings

    async def log_progress() -> None:
        while True:
            await asyncio.sleep(_PROGRESS_SECONDS)
            progress = meter.read()
            log_event("progress", fetched=progress.done - before, queued=progress.queued, rate=round(progress.rate, 1))

    before = meter.read().done
    with ExitStack() as stack:
        if settings.metrics_port:
            from antcrawl.features.monitoring.metrics import metrics_served

            stack.enter_context(metrics_served(engine, heartbeat, settings.metrics_port))
        stack.enter_context(events_shown(settings.log_format, heartbeat.name))
        engine.companions.append(log_progress)
        log_event("started", store=engine.store.label, mode=engine.plan.mode)
        ending = await drive()
        for note in engine.dispatcher.notes:
            log_event("note", message=note)
        log_event("stopped", ending=str(ending), fetched=meter.read().done - before)
        return ending


def log_fetches(entries: list[Entry]) -> None:
    """A listener for the engine."""
    for entry in entries:
        if entry.fetched is not None:
            result = entry.result
            seconds = round(result.elapsed, 3)
            log_event("fetched", url=entry.task.url, status=result.status, reason=result.reason, seconds=seconds)
