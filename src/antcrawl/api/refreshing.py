"""Keeping a crawl fresh."""

import asyncio
import contextlib
import os
import time
from collections.abc import Callable, Mapping
from typing import Any

from antcrawl.app.blocking import run_blocking
from antcrawl.app.run import Run
from antcrawl.config.file import with_config
from antcrawl.features.monitoring.progress import Progress
from antcrawl.features.refresh.changes import Changes as Changes
from antcrawl.features.refresh.changes import read_changes
from antcrawl.features.refresh.choices import Choices
from antcrawl.features.refresh.known_pages import KnownPages
from antcrawl.features.refresh.lastmods import read_lastmods
from antcrawl.features.refresh.refresher import Refresher
from antcrawl.model.ending import Ending
from antcrawl.model.errors import LoginError, StoreError
from antcrawl.model.rows import REFRESHING
from antcrawl.store.old_bodies import drop_old_bodies

# The policy sets the order of the visits, whatever order the crawl had.
_PLAIN_ORDER = {"order": "bfs", "priority": (), "prefer_lists": False, "largest_site_first": False}


def refresh(
    store: str | os.PathLike[str],
    *,
    on_round: Callable[[Changes], object] | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Any,
) -> Changes:
    """Revisit a crawl's pages and follow their new links. The options are those of `antcrawl refresh`.

    `policy` may be a `RefreshPolicy` and `weights` a mapping. `on_round` gets each round's changes, and ends a `watch`
    by returning True. The last round's are returned.
    """
    return run_blocking(refresh_async(store, on_round=on_round, on_progress=on_progress, **options))


async def refresh_async(
    store: str | os.PathLike[str],
    *,
    on_round: Callable[[Changes], object] | None = None,
    on_progress: Callable[[Progress], object] | None = None,
    **options: Any,
) -> Changes:
    """`refresh`, for a caller with an event loop."""
    return await run_refresh({**options, "store": store}, lambda run: run.watch(on_progress), on_round, asyncio.Event())


async def run_refresh(
    options: Mapping[str, object],
    prepare: Callable[[Run], None],
    on_round: Callable[[Changes], object] | None,
    interrupted: asyncio.Event,
) -> Changes:
    """`prepare` sees each round's run before it starts. Between rounds the store is closed, so others can write it."""
    choices = Choices(with_config("refresh", options, resuming=True))
    while True:
        next_round = time.monotonic() + choices.settings.every
        changes = await _round(choices, prepare)
        enough = on_round is not None and on_round(changes) is True
        if enough or not choices.settings.watch or changes.ending not in (Ending.FINISHED, Ending.LIMIT):
            return changes
        with contextlib.suppress(TimeoutError):
            await asyncio.wait_for(interrupted.wait(), max(0.0, next_round - time.monotonic()))
        if interrupted.is_set():
            changes.ending = str(Ending.INTERRUPTED)
            return changes


async def _round(choices: Choices, prepare: Callable[[Run], None]) -> Changes:
    run = Run(None, None, {**choices.options, **_PLAIN_ORDER})
    run.refreshing = True
    async with run:
        store, notes = run.store, list[str]()
        if run.engine.plan.mode != "crawl":
            raise StoreError(f"{store.label} holds a check, not a crawl; to check again, run the same check command")
        weigher = choices.weigher(store, notes)
        drop_old_bodies(store)  # those of a refresh that was killed
        started = time.time()
        run.ranking.priority = REFRESHING
        Refresher(
            run.engine, choices.policy(), lambda: KnownPages(store, started, weigher, read_lastmods(store)), started
        )
        prepare(run)
        ending, error = "failed", None
        try:
            ending = str(await run.execute())
            drop_old_bodies(store)
        except (LoginError, StoreError) as failure:
            error = str(failure)
        changes = read_changes(store, started)
        if changes.checked and len(changes.failed) == changes.checked:
            error = error or "no page could be revisited; the stored copies are kept"
        changes.ending, changes.error, changes.notes = ending, error, notes + run.notes
        return changes
