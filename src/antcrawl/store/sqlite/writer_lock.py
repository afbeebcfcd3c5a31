"""One writer to a store file at a time. The system drops the lock when its holder dies, so none is ever stale."""

import contextlib
import os
import platform
import sys
import time
from pathlib import Path

from antcrawl.support.errors import StoreError

_TRIES, _TRY_GAP = 10, 0.02  # enough to outlast `is_held`, which holds the lock for an instant
_NO_LINK = getattr(os, "O_NOFOLLOW", 0)  # The lock file is overwritten, and a checkout may bring a link of its name.


class WriterLock:
    def __init__(self, store: Path) -> None:
        self._path = _lock_path(store)
        try:
            self._file = self._acquire(store)
        except OSError as error:
            raise StoreError(f"cannot write the store {store}: {error.strerror}") from None
        with contextlib.suppress(OSError):  # on a full disk the lock holds, but lacks its holder's name
            os.ftruncate(self._file, 0)
            os.write(self._file, f"process {os.getpid()} on {platform.node()}".encode())

    def release(self) -> None:
        if sys.platform != "win32":  # Windows cannot remove an open file
            with contextlib.suppress(OSError):
                self._path.unlink()
        os.close(self._file)

    def _acquire(self, store: Path) -> int:
        holder = ""
        for _ in range(_TRIES):
            file = os.open(self._path, os.O_RDWR | os.O_CREAT | _NO_LINK, 0o644)
            with contextlib.ExitStack() as cleanup:
                cleanup.callback(os.close, file)
                # With no links left, the last holder removed this file between our open and our lock.
                if _try_lock(file) and os.fstat(file).st_nlink:
                    cleanup.pop_all()
                    return file
                holder = os.read(file, 200).decode(errors="replace")
            time.sleep(_TRY_GAP)
        raise StoreError(f"{store} is being written by {holder or 'another process'}")


def is_held(store: Path) -> bool:
    path = _lock_path(store)
    # NFS locks only a file that is open for writing.
    mode = "r+b" if os.access(path, os.W_OK) else "rb"
    with contextlib.suppress(OSError), open(path, mode) as file:
        if not _try_lock(file.fileno()):
            time.sleep(_TRY_GAP / 10)  # Another process may have been asking the same.
            return not _try_lock(file.fileno())
    return False


def _lock_path(store: Path) -> Path:
    return Path(f"{store.resolve()}-lock")


def _try_lock(file: int) -> bool:
    """Take the `flock` that every release takes. A file system without locks raises `OSError`."""
    from filelock import lock_descriptor  # A check without a store is spared the import.

    return lock_descriptor(file, blocking=False)
