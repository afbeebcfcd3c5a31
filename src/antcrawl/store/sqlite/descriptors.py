"""One shared descriptor for each database file that this process uses.

SQLite relies on POSIX locks, and closing *any* descriptor of a file cancels all that the process holds on it. Another
process then takes itself for the last user and deletes the write-ahead log under a running crawl. So a file that may be
connected is never opened directly: its `Descriptor` stays open until the last connection has closed.
"""

import contextlib
import os
import struct
import sys
import threading
from pathlib import Path

import msgspec

SQLITE_MAGIC = b"SQLite format 3\0"
_HEADER_BYTES = 100
_F_OFD_SETLK = 37  # Linux's number; `fcntl` lacks the name in a Python built on an old glibc, as conda's are
_SHARED_LOCK_RANGE = (0x40000002, 510)  # the bytes that every SQLite connection read-locks


class _OpenFile(msgspec.Struct):
    users: int = 0
    numbers: list[int] = []  # more than one only if the path was replaced while it was opened


_mutex = threading.RLock()
_open_files: dict[tuple[int, int], _OpenFile] = {}  # by device and inode


class Descriptor:
    """Get one before connecting, and close it after the connection. Raises `OSError`."""

    def __init__(self, path: Path, create: bool = False) -> None:
        with _mutex:
            key = _key(os.stat(path)) if path.exists() else None
            if key is None or key not in _open_files:
                flags = os.O_RDONLY | os.O_CREAT * create | getattr(os, "O_BINARY", 0) | getattr(os, "O_NONBLOCK", 0)
                number = os.open(path, flags, 0o644)
                key = _key(os.fstat(number))
                _open_files.setdefault(key, _OpenFile()).numbers.append(number)
            self._key, self._file = key, _open_files[key]
            self._file.users += 1
        self._number = self._file.numbers[0]

    def header(self) -> bytes:
        with _mutex:
            os.lseek(self._number, 0, os.SEEK_SET)
            return os.read(self._number, _HEADER_BYTES)

    def guard_log(self, guarded: bool) -> None:
        """Repeat SQLite's read lock in a form that no other `close` cancels, such as a user's copy of the file.

        Only Linux has such locks. Lift it before the connection closes, or the log is left beside the store.
        """
        if sys.platform == "linux":
            import fcntl

            lock = struct.pack("hhqqi4x", fcntl.F_RDLCK if guarded else fcntl.F_UNLCK, 0, *_SHARED_LOCK_RANGE, 0)
            with contextlib.suppress(OSError):  # a file system without locks
                fcntl.fcntl(self._number, _F_OFD_SETLK, lock)

    def close(self) -> None:
        with _mutex:
            self._file.users -= 1
            if not self._file.users:
                for number in _open_files.pop(self._key).numbers:
                    os.close(number)


def is_database(path: str) -> bool:
    try:
        with contextlib.closing(Descriptor(Path(path))) as descriptor:
            return descriptor.header().startswith(SQLITE_MAGIC)
    except OSError:
        return False


def _key(facts: os.stat_result) -> tuple[int, int]:
    return facts.st_dev, facts.st_ino
