"""Sends a busy store's write-ahead log to the disk ahead of time.

A checkpoint waits until the log is on the disk, and no request leaves meanwhile. The checkpoint itself cannot move to
a thread: before SQLite 3.51.3, one that runs beside a commit can damage the file.
"""

import contextlib
import os
import sys
import threading
import time
from pathlib import Path

_INTERVAL_SECONDS = 0.1


class LogFlusher:
    def __init__(self, store: Path) -> None:
        self._log = f"{store.resolve()}-wal"
        self._thread: threading.Thread | None = None
        self._due = 0.0

    def start(self) -> None:
        """It returns at once, and does nothing while the last flush is under way or has only just begun."""
        if (now := time.monotonic()) >= self._due and (self._thread is None or not self._thread.is_alive()):
            self._due = now + _INTERVAL_SECONDS
            thread = threading.Thread(target=self._flush, name="antcrawl-flush")
            with contextlib.suppress(RuntimeError):  # no thread can be started
                thread.start()
                self._thread = thread

    def close(self) -> None:
        if self._thread:
            self._thread.join()

    def _flush(self) -> None:
        """SQLite holds no lock on the log, so closing it cancels none. SQLite's own flush reports any failure."""
        if sys.platform == "linux":
            with contextlib.suppress(OSError), open(self._log, "rb", buffering=0) as log:
                os.fdatasync(log)
