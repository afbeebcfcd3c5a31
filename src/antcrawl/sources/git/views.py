"""Git's index and its commits as workspaces. Nothing is copied, and nothing of the repository is run.

A file that Git knows to be the same in the work tree is read from there, which is quicker, and has been through the
filters of a checkout. Any other is read from Git's objects.
"""

import os
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from antcrawl.sources.git.commands import GitError, ask, diff_work_tree, is_in_repository, is_partial_clone, run_git
from antcrawl.sources.git.objects import Objects
from antcrawl.support.workspace import Kind, UnavailableError, Workspace, WorkTree, read_start

_KINDS = {"160000": Kind.FOLDER, "120000": Kind.LINK}  # The first is a submodule.
_MAX_LINK_BYTES = 4096


class Entry(NamedTuple):
    kind: Kind
    blob: str  # For a submodule, this is its commit.
    objects: Objects


Entries = dict[str, Entry]  # by absolute path


class Repository:
    """What a repository and its checked-out submodules hold. Raises `GitError`."""

    def __init__(self, root: str) -> None:
        self.root, self._objects = root, Objects(root)
        self.on_disk: dict[str, str] = {}  # These are the blobs that the work tree's files are known to hold.
        self.left_out: Entries = {}  # A sparse checkout has not put these on disk.
        self.unknown_submodules: set[str] = set()  # The present files stood in for a commit that these lack.
        self.has_conflicts = False
        self._index: Entries = {}
        self._submodules: dict[str, Repository] = {}
        self._read_index()

    def entries(self, commit: str | None = None) -> Entries:
        """List the files of a commit, or of the index."""
        own = dict(self._tree(commit)) if commit else self._index
        found = dict(own)
        for path in (path for path, entry in own.items() if entry.kind is Kind.FOLDER):
            if inner := self._submodules.get(path):
                try:
                    found |= inner.entries(own[path].blob)
                except GitError:
                    found |= inner.entries()
                    self.unknown_submodules.add(path)
                self.unknown_submodules |= inner.unknown_submodules
            elif own[path] != self._index.get(path):
                self.unknown_submodules.add(path)
        return found

    def work_tree_paths(self) -> Iterator[str]:
        """Yield the files that are tracked, and the others that Git does not ignore."""
        yield from self._index
        others = ask(self.root, "ls-files", "-z", "--others", "--exclude-standard") or ""
        yield from (self._path(name.rstrip("/")) for name in others.split("\0") if name)
        for inner in self._submodules.values():
            yield from inner.work_tree_paths()

    def _read_index(self) -> None:
        listing = run_git(self.root, "ls-files", "-z", "--stage", "-v")
        unstaged = diff_work_tree(self.root, "-z", "--name-status", "--no-renames", "--no-relative")
        words = (unstaged or "").split("\0")
        statuses = dict(zip(words[1::2], words[::2], strict=False))
        for line in filter(None, listing.split("\0")):
            facts, _, name = line.partition("\t")
            flag, mode, blob, stage = facts.split()
            self.has_conflicts |= stage != "0"
            if statuses.get(name) == "A" or not _is_inside(name):  # `git add -N` stages nothing.
                continue
            path = self._path(name)
            self._index[path] = entry = Entry(_KINDS.get(mode, Kind.FILE), blob, self._objects)
            if entry.kind is Kind.FOLDER:
                self._add_submodule(path)
            elif flag == "H" and unstaged is not None and name not in statuses:
                self.on_disk[path] = blob
            elif flag in "Ss" and not os.path.lexists(path):
                self.left_out[path] = entry

    def _add_submodule(self, path: str) -> None:
        if os.path.realpath(path) == path and os.path.exists(os.path.join(path, ".git")) and is_in_repository(path):
            inner = self._submodules[path] = Repository(path)
            self.on_disk |= inner.on_disk
            self.left_out |= inner.left_out

    def _tree(self, commit: str) -> Iterator[tuple[str, Entry]]:
        for line in filter(None, run_git(self.root, "ls-tree", "-r", "-z", "--full-tree", commit).split("\0")):
            facts, _, name = line.partition("\t")
            mode, _, blob = facts.split()
            if _is_inside(name):
                yield self._path(name), Entry(_KINDS.get(mode, Kind.FILE), blob, self._objects)

    def _path(self, name: str) -> str:
        return self.root.rstrip(os.sep) + os.sep + name.replace("/", os.sep)


class GitView(Workspace):
    """A repository's folder with these entries in it. What lies outside that folder, and `.git`, are as on disk."""

    def __init__(self, repository: Repository, entries: Entries, over_disk: bool = False) -> None:
        """With `over_disk`, the entries are added to the work tree."""
        super().__init__()
        self._disk, self._on_disk, self._over_disk = WorkTree(), repository.on_disk, over_disk
        self.is_from_git, self._left_out = not over_disk, repository.left_out
        self._entries, self._inside = entries, os.path.join(repository.root, "")
        self._root, self._own = repository.root, os.path.join(repository.root, ".git", "")
        self._folders: dict[str, dict[str, Kind]] = {self._root: {}}
        for path, entry in entries.items():
            folder, _, name = path.rpartition(os.sep)
            kind = entry.kind
            while (folder or self._root) not in self._folders:
                self._folders[folder] = {name: kind}
                (folder, _, name), kind = folder.rpartition(os.sep), Kind.FOLDER
            self._folders[folder or self._root][name] = kind

    def load_listing(self, folder: str) -> Mapping[str, Kind]:
        own = self._folders.get(folder, {})
        return {**own, **self._disk.load_listing(folder)} if self._is_from_disk(folder) else own

    def load_kind(self, path: str) -> Kind | None:
        folder, name = os.path.split(path)
        on_disk = self._disk.load_kind(path) if path == self._root or self._is_from_disk(path) else None
        return on_disk or self._folders.get(folder, {}).get(name)

    def load_file(self, path: str, limit: int) -> tuple[bytes, bool]:
        entry = self._entries.get(path)
        if entry is None or self._on_disk.get(path) == entry.blob:
            return read_start(path, limit)
        if (found := entry.objects.read(entry.blob, limit)) is None:
            raise UnavailableError("this partial clone has not fetched it")
        return found

    def load_link(self, path: str) -> str:
        entry = self._entries.get(path)
        if entry is None or (self._on_disk.get(path) == entry.blob and os.path.islink(path)):
            return os.readlink(path)
        return os.fsdecode((entry.objects.read(entry.blob, _MAX_LINK_BYTES) or (b"",))[0]) or path

    def unfetched(self) -> frozenset[str]:
        left_out = self._left_out if self._left_out and is_partial_clone(self._root) else {}
        return frozenset(path for path, entry in left_out.items() if entry.objects.read(entry.blob, 0) is None)

    def _is_from_disk(self, path: str) -> bool:
        folder = path + os.sep
        return self._over_disk or not folder.startswith(self._inside) or folder.startswith(self._own)


def with_left_out_files(root: str) -> tuple[Workspace, Collection[str]]:
    """Give the work tree with the files that a sparse checkout has not put on disk, and their paths."""
    try:
        repository = Repository(root)
    except GitError:
        return WorkTree(), ()
    left_out = repository.left_out
    return GitView(repository, left_out, over_disk=True) if left_out else WorkTree(), left_out


def _is_inside(name: str) -> bool:
    """Tell whether Git would check a path out. A stranger's commit can hold any name."""
    if ("/" + name).find("/.") < 0 and os.name != "nt":
        return "//" not in name and name[:1] != "/"
    return {"", ".", "..", ".git"}.isdisjoint(name.replace(os.sep, "/").lower().split("/")) and not os.path.splitdrive(
        name
    )[0]
