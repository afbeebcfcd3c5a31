"""What is moved where, and a view of the files as they would then lie. Paths are absolute."""

import os
from collections.abc import Mapping
from typing import NamedTuple
from unicodedata import normalize

from antcrawl.model.packing import clean_text
from antcrawl.sources.file_lists import NEVER_ENTERED
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.git.commands import repository_root
from antcrawl.support.errors import UsageError
from antcrawl.support.workspace import Kind, Workspace


class Move(NamedTuple):
    top: str  # This is the repository.
    pairs: tuple[tuple[str, str], ...]  # The first is the one that the user named. Translations may follow it.

    def after(self, path: str) -> str:
        """Give the path that a file or a folder will have."""
        return next((new + path[len(old) :] for old, new in self.pairs if is_within(path, old)), path)

    def before(self, path: str) -> str:
        return next((old + path[len(new) :] for old, new in self.pairs if is_within(path, new)), path)

    def files(self, disk: Workspace) -> dict[str, str]:
        """Give the new path of each file and symbolic link that moves."""
        found, pending = {}, [old for old, _ in self.pairs]
        while pending:
            if disk.kind(path := pending.pop()) is Kind.FOLDER:
                pending += (os.path.join(path, name) for name in disk.listing(path))
            else:
                found[path] = self.after(path)
        return dict(sorted(found.items()))


def name_of(path: str) -> str:
    """Give a path as the user would type it."""
    return os.path.relpath(path)


def top_of(path: str) -> str:
    return repository_root(os.path.realpath(os.path.dirname(os.path.abspath(path))))


def is_in_other_repository(path: str, top: str) -> bool:
    return (own := top_of(path)) != top and os.path.exists(os.path.join(own, ".git"))


def read_move(old_name: str, new_name: str, disk: Workspace) -> Move:
    """Read two paths as `mv` does. Raises `UsageError` unless the move is free to be made within one repository."""
    for name in (old_name, new_name):
        if not name or not clean_text(name).isprintable() or clean_text(name) != name:
            raise UsageError(f"{clean_text(name)!r} is no path that a link could name")
    old, new = _absolute(old_name), _absolute(new_name)
    if not _is_listed(old, disk):
        raise UsageError(f"there is no file or folder {old_name}")
    is_folder, top = disk.kind(old) is Kind.FOLDER, top_of(old)
    is_into = disk.is_folder(new) or (new_name.endswith(("/", os.sep)) and not is_folder)
    if is_into and not _is_other_case(old, new, disk):
        new = os.path.join(disk.real(new), os.path.basename(old))
    if new == old:
        raise UsageError(f"{old_name} is there already")
    if is_within(new, old) and is_folder:
        raise UsageError(f"{old_name} cannot be moved into itself")
    move = Move(top, ((old, new),))
    if nested := next((path for path in move.files(disk) if ".git" in path[len(old) :].split(os.sep)), None):
        raise UsageError(f"{name_of(nested.partition(os.sep + '.git')[0])} is a repository of its own; use git mv")
    require_free(move, disk)
    return move


def require_free(move: Move, disk: Workspace) -> None:
    for old, new in move.pairs:
        for path in (old, new):
            is_inside = disk.stays_in(os.path.dirname(path), move.top) and os.path.basename(path).lower() != ".git"
            if not is_inside or is_in_other_repository(path, move.top):
                raise UsageError(f"{name_of(path)} is not among the files of the repository in {name_of(move.top)}")
        if disk.kind(new) and not _is_other_case(old, new, disk):
            raise UsageError(f"{name_of(new)} exists, and nothing is overwritten")
        folder = os.path.dirname(new)
        added = os.path.basename(new)
        while not disk.kind(folder):
            folder, added = os.path.split(folder)
        for name in disk.listing(folder):
            if name != added and _folded(name) == _folded(added) and (twin := os.path.join(folder, name)) != old:
                raise UsageError(f"{name_of(twin)} exists, and on macOS or Windows {added} would be the same name")
        if not disk.is_folder(folder):
            raise UsageError(f"{name_of(folder)} is not a folder")


def symbolic_links(move: Move, disk: Workspace) -> dict[str, str]:
    """Give a new target to each symbolic link that the move would lead astray."""
    targets = {}
    for folder, folders, _ in disk.walk(move.top):
        folders[:] = (name for name in folders if name not in NEVER_ENTERED)
        for path in (os.path.join(folder, name) for name, kind in disk.listing(folder).items() if kind is Kind.LINK):
            written, new_folder = disk.load_link(path), os.path.dirname(move.after(path))
            target = move.after(os.path.normpath(os.path.join(folder, written)))
            if os.path.normpath(os.path.join(new_folder, written)) != target:
                targets[path] = target if os.path.isabs(written) else os.path.relpath(target, new_folder)
    return targets


def _absolute(name: str) -> str:
    """Follow the symbolic links on the way to a path, but not one at its end."""
    folder, last = os.path.split(name.rstrip("/" + os.sep) or name)
    return os.path.realpath(name) if last in ("", ".", "..") else os.path.join(os.path.realpath(folder or "."), last)


def _is_listed(path: str, disk: Workspace) -> bool:
    """Whether a folder has this very name, also on a file system that ignores letter case."""
    return os.path.basename(path) in disk.listing(os.path.dirname(path))


def _folded(name: str) -> str:
    return normalize("NFC", name).lower()


def _is_other_case(old: str, new: str, disk: Workspace) -> bool:
    return old != new and old.lower() == new.lower() and not _is_listed(new, disk)


class Moved(Workspace):
    """A workspace after a move. No file is read to make it, and a folder that the move leaves empty is gone."""

    def __init__(self, below: Workspace, move: Move, links: Mapping[str, str]) -> None:
        """`links` has new targets for symbolic links, by their earlier paths."""
        super().__init__()
        self._below, self._move, self._links = below, move, links
        self._changed: dict[str, dict[str, Kind | None]] = {}  # These are the entries that differ, by folder.
        for old, new in move.pairs:
            kind = below.kind(old)
            while new != move.top:
                new, name = os.path.split(new)
                self._changed.setdefault(new, {})[name], kind = kind, Kind.FOLDER
        for old, _ in move.pairs:
            while old != move.top:
                old, name = os.path.split(old)
                self._changed.setdefault(old, {})[name] = None
                if self._entries(old):
                    break

    def load_listing(self, folder: str) -> Mapping[str, Kind]:
        return self._entries(folder) if self.load_kind(folder) is Kind.FOLDER else {}

    def load_file(self, path: str, limit: int) -> tuple[bytes, bool]:
        return self._below.read(self._move.before(path), limit)

    def load_link(self, path: str) -> str:
        path = self._move.before(path)
        return self._links.get(path) or self._below.load_link(path)

    def load_kind(self, path: str) -> Kind | None:
        folder, name = os.path.split(path)
        if name in self._changed.get(folder, ()):
            return self._changed[folder][name]
        return None if self._move.after(path) != path else self._below.kind(self._move.before(path))

    def _entries(self, folder: str) -> dict[str, Kind]:
        entries = {**self._below.listing(self._move.before(folder)), **self._changed.get(folder, {})}
        return {name: kind for name, kind in entries.items() if kind}
