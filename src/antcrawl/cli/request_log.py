"""With -v: a line on standard error for each URL that is requested."""

from __future__ import annotations

from typing import TYPE_CHECKING

from antcrawl.cli.output import note
from antcrawl.model.urls import mask_password

if TYPE_CHECKING:
    from antcrawl.engine.extension import Entry


def log_requests(entries: list[Entry]) -> None:
    """A listener for the engine."""
    for entry in entries:
        if entry.fetched is not None:
            result = entry.result
            outcome = result.reason or ("unchanged" if entry.fetched.unchanged else result.status)
            onward = f" -> {result.location}" if result.location else ""
            note(mask_password(f"{outcome} {entry.task.url}{onward} ({result.elapsed * 1000:.0f} ms)"))
