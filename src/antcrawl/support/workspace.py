"""A view of files: as the work tree, Git's index or a commit has them, with edits laid over.

A path is the one that the file has in the work tree, whichever view it is read from. A workspace remembers what it has
seen, so one serves one check, and a check that follows an edit needs a new one.
"""

import errno
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Mapping
from enum import Enum, auto
from pathlib import PurePath
from typing import Any, TypeVar

from antcrawl.support.saved_text import decode_saved_text

T = TypeVar("T")

MAX_PARSED_BYTES = 20 << 20  # Parsing takes up to thirty times as much memory.
_MAX_KEPT_BYTES = 16 << 20  # Their texts take up to four times as much again.
_MAX_LINK_HOPS = 40  # Linux has the same limit.
_LEAST_READ = 4096
_NO_NAMES = ("", ".", "..")


class Kind(Enum):
    FILE = auto()
    FOLDER = auto()
    LINK = auto()  # It is a symbolic link.
    OTHER = auto()  # It is a pipe, a socket or a device, and is never opened.


class UnavailableError(OSError):
    """A file exists, but the view does not have its content."""


class Workspace(ABC):
    """A view implements the three abstract methods. They get absolute paths whose folders hold no symbolic link.

    A view is pickled for child processes that are not forked. What it remembers is left behind.
    """

    is_from_git = False  # It is Git's index or a commit, so Git tracks all that it has in the repository.

    def __init__(self) -> None:
        self._listings: dict[str, Mapping[str, Kind]] = {}
        self._kinds: dict[str, Kind | None] = {}
        self._real: dict[str, str] = {}
        self._kept: dict[str, tuple[bytes, str]] = {}
        self._room = _MAX_KEPT_BYTES
        self._made: dict[Hashable, Any] = {}

    def __getstate__(self) -> dict[str, Any]:
        forgotten: dict[str, Any] = {name: {} for name in ("_listings", "_kinds", "_real", "_kept", "_made")}
        return vars(self) | forgotten | {"_room": _MAX_KEPT_BYTES}

    @abstractmethod
    def load_listing(self, folder: str) -> Mapping[str, Kind]:
        """Give the entries of a folder, or none if it is no folder."""

    @abstractmethod
    def load_file(self, path: str, limit: int) -> tuple[bytes, bool]:
        """Give up to `limit` bytes of a file, and whether it has more. Raises `OSError`."""

    @abstractmethod
    def load_link(self, path: str) -> str:
        """Give the target of a symbolic link, as it is written."""

    def load_kind(self, path: str) -> Kind | None:
        folder, name = os.path.split(path)
        return self.listing(folder).get(name) if name else Kind.FOLDER

    def unfetched(self) -> frozenset[str]:
        """Give the files that a sparse checkout has left out, and whose content the clone lacks too."""
        return frozenset()

    def listing(self, folder: str) -> Mapping[str, Kind]:
        if (entries := self._listings.get(folder)) is None:
            real = self.real(folder)
            entries = self._listings[folder] = self.load_listing(real) if real == folder else self.listing(real)
        return entries

    def kind(self, path: str) -> Kind | None:
        """Tell what is at a path, without following a symbolic link at its end. None means that nothing is."""
        folder, _, name = path.rpartition(os.sep)
        if (entries := self._listings.get(folder)) and (kind := entries.get(name)):
            return kind
        if path not in self._kinds:
            folder, name = os.path.split(path)
            if name in _NO_NAMES:
                kind = Kind.FOLDER if path and self.load_kind(self.real(path)) is Kind.FOLDER else None
            else:
                kind = self.load_kind(os.path.join(self.real(folder), name))
            self._kinds[path] = kind
        return self._kinds[path]

    def is_link(self, path: str) -> bool:
        return self.kind(path) is Kind.LINK

    def is_file(self, path: str) -> bool:
        return self._followed(path) is Kind.FILE

    def is_folder(self, path: str) -> bool:
        return self._followed(path) is Kind.FOLDER

    def exists(self, path: str) -> bool:
        return self._followed(path) not in (None, Kind.LINK)

    def real(self, path: str) -> str:
        """Give the absolute path without symbolic links, as `os.path.realpath` does."""
        folder, _, name = path.rpartition(os.sep)
        if (entries := self._listings.get(folder)) and entries.get(name) is Kind.FILE:
            return path if (real := self.real(folder)) == folder else os.path.join(real, name)
        if path not in self._real:
            self._real[path] = self._resolve(path)
        return self._real[path]

    def stays_in(self, path: str, top: str) -> bool:
        """Tell whether a path leads to `top` or below it, and not into a `.git`, which holds tokens and hooks.

        Nor may a link give a hidden file, such as `.env`, another name. `top` has no symbolic links in it.
        """
        real, inside = self.real(path), top if top.endswith(os.sep) else top + os.sep
        if real == top:
            return True
        if not real.startswith(inside) or "\0" in path:  # A link in a page can hold a NUL.
            return False
        names = real[len(inside) :].lower().split(os.sep)
        is_disguised = names[-1].startswith(".") and os.path.basename(real) != os.path.basename(path)
        return ".git" not in names and not (is_disguised and self.is_file(real))

    def walk(self, top: str) -> Iterator[tuple[str, list[str], list[str]]]:
        """Work as `os.walk` does, with the names in order."""
        pending = [top]
        while pending:
            here, folders, files = pending.pop(), list[str](), list[str]()
            for name, kind in sorted(self.listing(here).items()):
                if kind is Kind.FOLDER:
                    folders.append(name)
                elif kind is not Kind.LINK or not self.is_folder(os.path.join(here, name)):
                    files.append(name)
            yield here, folders, files
            pending += (os.path.join(here, name) for name in reversed(folders))

    def read(self, path: str, limit: int) -> tuple[bytes, bool]:
        """Give up to `limit` bytes of a file, and whether it has more. Raises `OSError`."""
        if kept := self._kept.get(path):
            return kept[0][:limit], len(kept[0]) > limit
        if not self.is_file(path):  # Opening a pipe would wait for ever.
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        return self.load_file(self.real(path), limit)

    def head(self, path: str, limit: int = 8192) -> bytes:
        """Give the first bytes of a file, or none if it cannot be read."""
        try:
            return self.read(path, limit)[0]
        except OSError:
            return b""

    def text(self, path: str) -> str:
        """Give a file's text, or none if it cannot be read. While there is room, it is kept for the next reader."""
        if kept := self._kept.get(path):
            return kept[1]
        text = decode_saved_text(data := self.head(path, MAX_PARSED_BYTES))
        if 0 < len(data) < self._room:
            self._kept[path] = data, text
            self._room -= len(data)
        return text

    def decoded(self, path: str, data: bytes) -> str:
        """Decode what was read from a file, unless `text` has done so."""
        kept = self._kept.get(path)
        return kept[1] if kept and kept[0] == data else decode_saved_text(data)

    def once(self, make: Callable[..., T], *arguments: Hashable) -> T:
        """Give `make(*arguments, self)`, which is called only the first time. Use it for a config or a site."""
        key = (make, *arguments)
        if key not in self._made:
            self._made[key] = make(*arguments, self)
        made: T = self._made[key]
        return made

    def with_edits(self, edits: Mapping[str, bytes | None]) -> "Workspace":
        """Give this view with files written, or deleted where the value is None. The paths hold no symbolic link."""
        return _Edited(self, edits)

    def _followed(self, path: str) -> Kind | None:
        kind = self.kind(path)
        return self.kind(self.real(path)) if kind is Kind.LINK else kind

    def _resolve(self, path: str) -> str:
        here, hops = os.getcwd() if not os.path.isabs(path) else "", 0
        pending = _steps(os.path.join(here, path))
        while pending:
            if (name := pending.pop()) == "..":
                here = os.path.dirname(here)
            elif self.load_kind(there := os.path.join(here, name)) is Kind.LINK and hops < _MAX_LINK_HOPS:
                pending += _steps(self.load_link(there))
                hops += 1
            else:
                here = there
        return here


def _steps(path: str) -> list[str]:
    """Split a path into its root and names, last first."""
    return list(reversed(PurePath(path).parts))


class WorkTree(Workspace):
    """The files on disk."""

    def load_listing(self, folder: str) -> Mapping[str, Kind]:
        try:
            with os.scandir(folder) as entries:
                return {entry.name: _kind_of(entry) for entry in entries}
        except (OSError, ValueError):
            return {}

    def load_file(self, path: str, limit: int) -> tuple[bytes, bool]:
        return read_start(path, limit)

    def load_link(self, path: str) -> str:
        return os.readlink(path)

    def load_kind(self, path: str) -> Kind | None:
        """Ask the disk, since a folder above the files may not be listable."""
        try:
            return _KINDS.get(stat.S_IFMT(os.lstat(path).st_mode), Kind.OTHER)
        except (OSError, ValueError):
            return None

    def _resolve(self, path: str) -> str:
        folder, name = os.path.split(path)
        is_near = folder in self._real or os.path.dirname(folder) in self._real  # This bounds the recursion.
        if name not in _NO_NAMES and is_near and self.kind(path) is not Kind.LINK and os.name != "nt":
            return os.path.join(self.real(folder), name)
        return os.path.abspath(path) if "\0" in path else os.path.realpath(path)


_KINDS = {stat.S_IFREG: Kind.FILE, stat.S_IFDIR: Kind.FOLDER, stat.S_IFLNK: Kind.LINK}


def _kind_of(entry: os.DirEntry[str]) -> Kind:
    if entry.is_file(follow_symlinks=False):
        return Kind.FILE
    return Kind.LINK if entry.is_symlink() else Kind.FOLDER if entry.is_dir() else Kind.OTHER


class _Edited(Workspace):
    def __init__(self, below: Workspace, edits: Mapping[str, bytes | None]) -> None:
        super().__init__()
        self._below, self._edits, self.is_from_git = below, dict(edits), below.is_from_git
        self._changed: dict[str, dict[str, Kind | None]] = {}  # These are the entries that differ, by folder.
        for path, data in edits.items():
            folder, name = os.path.split(path)
            self._changed.setdefault(folder, {})[name] = None if data is None else Kind.FILE
            while data is not None and not below.is_folder(folder):
                folder, name = os.path.split(folder)
                self._changed.setdefault(folder, {})[name] = Kind.FOLDER

    def load_listing(self, folder: str) -> Mapping[str, Kind]:
        entries = {**self._below.listing(folder), **self._changed.get(folder, {})}
        return {name: kind for name, kind in entries.items() if kind}

    def load_file(self, path: str, limit: int) -> tuple[bytes, bool]:
        data = self._edits.get(path)
        return self._below.read(path, limit) if data is None else (data[:limit], len(data) > limit)

    def load_link(self, path: str) -> str:
        return self._below.load_link(path)

    def load_kind(self, path: str) -> Kind | None:
        folder, name = os.path.split(path)
        changed = self._changed.get(folder, {})
        return changed[name] if name in changed else self._below.kind(path)


def read_start(path: str, limit: int) -> tuple[bytes, bool]:
    """Read up to `limit` bytes from disk, and tell whether there are more. `open` makes twice the system calls."""
    descriptor = os.open(path, os.O_RDONLY | getattr(os, "O_BINARY", 0))
    try:
        pieces, got, size = [], 0, os.fstat(descriptor).st_size
        # A read allocates all that is asked. One that ends at the file's size, short of what was asked, is the last.
        while got <= limit and (piece := os.read(descriptor, min(max(size + 1, _LEAST_READ), limit + 1 - got))):
            pieces.append(piece)
            if (got := got + len(piece)) == size:
                break
        return b"".join(pieces)[:limit], got > limit
    finally:
        os.close(descriptor)
