"""Start-up and event-loop choices."""

import gc
import os
import sys

_process_is_ours = False


def own_process() -> None:
    """Allow process-wide savings. For the command line and its children, never for a user's program."""
    global _process_is_ours
    _process_is_ours = True
    # Parsing makes many short-lived tuples and few cycles, so the default collector mostly wastes its passes.
    gc.set_threshold(50_000, 10, 10)


def preload_aiohttp() -> None:
    """On import aiohttp loads the trust store twice, for default contexts that we never use. Show it an empty one."""
    if not _process_is_ours or "aiohttp" in sys.modules:
        return
    previous = os.environ.get("SSL_CERT_FILE")
    os.environ["SSL_CERT_FILE"] = os.devnull
    try:
        import aiohttp  # noqa: F401
    finally:
        if previous is None:
            del os.environ["SSL_CERT_FILE"]
        else:
            os.environ["SSL_CERT_FILE"] = previous
