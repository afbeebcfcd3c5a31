"""Working on a shared crawl."""

from collections.abc import Callable
from typing import Any

from antcrawl.app.blocking import run_blocking
from antcrawl.app.working import run_worker
from antcrawl.features.monitoring.progress import Progress


def work(store: str, *, on_progress: Callable[[Progress], object] | None = None, **options: Any) -> str:
    """Work on the crawl in a MongoDB store until it ends, with the options of `antcrawl worker`.

    Gives how it ended: "finished", "paused" or "limit".
    """
    return str(run_blocking(run_worker({**options, "store": store}, on_progress=on_progress)))
