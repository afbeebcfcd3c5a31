"""What concerns the whole process: its limit on open files, of which every socket takes one, and its collector."""

import contextlib
import gc
import os
import sys
import threading

_WANTED = 10_240  # the most that macOS grants, whatever its hard limit says
_RESERVED = 32  # for the store, child processes and imports
_SHARES = 3  # A request may hold a socket and a spool file or a name look-up; the last share is for idle connections.

_is_ours = False


def own_process() -> None:
    """Tune a process that is ours alone. A user's program may depend on its limit, as `select` does."""
    global _is_ours
    _is_ours = True
    # Parsing makes many short-lived tuples and few cycles, so the default collector mostly wastes its passes.
    gc.set_threshold(100_000, 10, 10)
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _WANTED if hard == resource.RLIM_INFINITY else min(hard, _WANTED)
    if soft != resource.RLIM_INFINITY and soft < wanted:
        with contextlib.suppress(OSError, ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def may_fork() -> bool:
    """Tell whether a fork is safe: the process is ours, and has no other thread."""
    return _is_ours and sys.platform == "linux" and threading.active_count() == 1


def connection_allowance() -> int:
    """Return how many requests this process has room for at once, with as many idle connections beside them."""
    if sys.platform == "win32":  # Sockets are not files there.
        return _WANTED
    import resource

    limit = resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    if limit == resource.RLIM_INFINITY:
        return _WANTED
    try:
        in_use = len(os.listdir("/dev/fd"))
    except OSError:
        in_use = 0
    return max(1, (limit - in_use - _RESERVED) // _SHARES)
