"""Rounds of refreshing a crawl."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Mapping, Sequence

from antcrawl.app.run import Run
from antcrawl.config import traits
from antcrawl.config.file import with_config
from antcrawl.config.settings import OPTIONS, options_with
from antcrawl.crawling.engine.extension import Extension
from antcrawl.features.refresh.changes import Changes, read_changes
from antcrawl.features.refresh.choices import Choices
from antcrawl.features.refresh.refresher import Refresher
from antcrawl.model.ending import RAN_ITS_COURSE, Ending
from antcrawl.model.plan import Purpose
from antcrawl.model.progress import Progress
from antcrawl.store.old_bodies import drop_old_bodies
from antcrawl.support.errors import StoreError

# The policy sets the order of the requests, whatever order the crawl had.
_PLAIN_ORDER = {name: OPTIONS[name].default for name in options_with(traits.ORDERS)}


async def run_refresh(
    options: Mapping[str, object],
    on_round: Callable[[Changes], object] | None,
    interrupted: asyncio.Event,
    *,
    on_progress: Callable[[Progress], object] | None = None,
    extensions: Sequence[Extension] = (),
    clock: Callable[[], float] = time.monotonic,
) -> Changes:
    """Run rounds, all with the same `extensions`. Between them the store is closed, so that others can write it."""
    choices = Choices(with_config("refresh", options, resuming=True))
    while True:
        next_round = time.monotonic() + choices.settings.every
        changes = await _round(choices, extensions, on_progress, clock)
        enough = on_round is not None and on_round(changes) is True
        if enough or not choices.settings.watch or changes.ending not in RAN_ITS_COURSE:
            return changes
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(interrupted.wait(), max(0.0, next_round - time.monotonic()))
        if interrupted.is_set():
            changes.ending = str(Ending.INTERRUPTED)
            return changes


async def _round(
    choices: Choices,
    extensions: Sequence[Extension],
    on_progress: Callable[[Progress], object] | None,
    clock: Callable[[], float],
) -> Changes:
    async with Run(Purpose.REFRESH, None, None, {**choices.options, **_PLAIN_ORDER}, clock) as run:
        store, notes = run.store, list[str]()
        if not run.profile.keeps_copies:
            raise StoreError(f"{store.label} holds a check, not a crawl; to check again, run the same check command")
        weigher = choices.weigher(store, notes)
        drop_old_bodies(store)  # those of a refresh that was killed
        started = time.time()
        refresher = Refresher(choices.policy(), weigher, started)
        ending, error = await run.attempt([refresher, *extensions], on_progress)
        try:
            if not error:
                drop_old_bodies(store)
        except StoreError as failure:
            error = str(failure)
        changes = read_changes(store, started)
        if ending is not Ending.GIVEN_UP and changes.checked and len(changes.failed) == changes.checked:
            error = error or "no page could be revisited; the stored copies are kept"
        changes.ending, changes.error, changes.notes = str(ending), error, notes + run.notes
        return changes
