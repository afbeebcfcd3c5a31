"""Savings that change the whole process, and so are made only when the process is antcrawl's own."""

import gc

from antcrawl.http.aiohttp.preload import import_without_trust_store
from antcrawl.http.open_files import raise_limit

_process_is_ours = False


def own_process() -> None:
    """Allow process-wide savings. For the command line and its children, never for a user's program."""
    global _process_is_ours
    _process_is_ours = True
    raise_limit()
    # Parsing makes many short-lived tuples and few cycles, so the default collector mostly wastes its passes.
    gc.set_threshold(50_000, 10, 10)


def preload_aiohttp() -> None:
    """Import aiohttp the quick way, if the process is ours. Otherwise it is imported when first needed."""
    if _process_is_ours:
        import_without_trust_store()
