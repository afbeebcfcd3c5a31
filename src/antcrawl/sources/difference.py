"""The two sides of a change as workspaces, which files differ between them, and what their paths and URLs are now."""

import os
import re
from collections.abc import Collection, Iterable
from pathlib import Path
from urllib.parse import unquote

from antcrawl.model.plan import Plan
from antcrawl.sources.file_targets import is_page, is_source
from antcrawl.sources.folder import url_path
from antcrawl.sources.git.commands import GitError, is_partial_clone, repository_root
from antcrawl.sources.git.committed_links import refuse_stray_link
from antcrawl.sources.git.ignores import ignored_among
from antcrawl.sources.git.moved_files import find_moves
from antcrawl.sources.git.revisions import find_base
from antcrawl.sources.git.views import Entries, GitView, Repository
from antcrawl.support.errors import UsageError
from antcrawl.support.text import plural
from antcrawl.support.workspace import MAX_PARSED_BYTES, Kind, UnavailableError, Workspace, WorkTree

# A folder's own menu moves with it.
_MENU = re.compile(r"(?i)[/\\](?:toc\.yml|_?meta\.\w+|_category_\.\w+|\.pages|\.nav\.yml)$")


class Difference:
    """Paths are absolute, and the same on both sides. Call `compare` once the files to check are known."""

    def __init__(self, targets: Iterable[str], ref: str, is_staged: bool) -> None:
        """`after` is Git's index if `is_staged`, and otherwise the work tree."""
        self.flag = "--staged" if is_staged else "--changed"
        self.root, self.is_staged = _repository_of(targets, self.flag), is_staged
        self.base = find_base(self.root, ref, self.flag)
        self._unfetched: str | None = None  # A clone without trees lacks this commit's list of files.
        try:
            self._git = git = Repository(self.root)
            self._old = self._earlier_entries()
            self._new = git.entries() if is_staged else git.left_out
        except GitError as error:
            raise UsageError(f"{self.flag}: Git cannot list the files in {self.root}: {error}") from None
        if is_staged and git.has_conflicts:
            raise UsageError("--staged: the index has conflicts; resolve them and git add the files")
        self.before: Workspace = GitView(git, self._old)
        self.after = GitView(git, self._new, not is_staged) if is_staged or self._new else WorkTree()
        self.added, self.deleted, self.edited = set[str](), set[str](), set[str]()
        self.unknown: set[str] = set()  # This clone lacks the earlier text of these. The present one stands in for it.
        self.untracked: set[str] = set()  # Git tracked these and now ignores them, so a link to one gets a warning.
        self._moves: dict[str, str] = {}

    def compare(self, checked: Collection[str]) -> None:
        """Sort the files into added, deleted and edited ones."""
        if not self.is_staged:
            self._refuse_ignored([path for path in checked if path not in self._old])
        blobs = {path: entry.blob for path, entry in self._new.items()}
        if not self.is_staged:
            blobs = dict.fromkeys([*checked, *self._git.work_tree_paths()], "") | self._git.on_disk | blobs
        for path in blobs.keys() | self._old.keys():
            if not (old := self._old.get(path)) or old.blob != blobs.get(path):
                self._compare_file(path, old.kind if old else None)
        self.untracked = self._old.keys() - blobs.keys() - self.deleted
        if self.unknown:
            self.before = self.before.with_edits(
                {path: self.after.head(path, MAX_PARSED_BYTES) for path in self.unknown}
            )
        gone = [path for path in self.deleted if is_source(path, self.before) or is_page(path) or _MENU.search(path)]
        if gone:
            self._moves = find_moves(
                {path: _text(self.before, path) for path in gone},
                {path: _text(self.after, path) for path in self.added if path in checked or _MENU.search(path)},
            )

    def paths(self) -> Iterable[str]:
        """The files that there were before the change."""
        return self._old.keys()

    def earlier_links(self) -> list[str]:
        """The symbolic links that there were before the change."""
        return [path for path, entry in self._old.items() if entry.kind is Kind.LINK]

    def notes(self) -> list[str]:
        """Say what the comparison could not see."""
        notes = [
            f"the submodule {os.path.relpath(path)} lacks a commit to compare, so its own change was not judged"
            for path in sorted(self._git.unknown_submodules)
        ]
        if self._unfetched:
            notes.append(
                "this partial clone lacks the earlier list of files, so every fault counts as new; "
                f"git diff {self._unfetched} fetches it"
            )
        if self.unknown:
            notes.append(
                f"this partial clone lacks the earlier text of {plural(len(self.unknown), 'file')}, so every fault in "
                f"those counts as new, and their settings count as unchanged; git diff {self.base.commit} fetches them"
            )
        return notes

    def earlier_paths(self, paths: Iterable[str]) -> set[str]:
        old_names = {new: old for old, new in self._moves.items()}
        return {old for path in paths if self.before.is_file(old := old_names.get(path, path))}

    def present_path(self, path: str) -> str:
        return self._moves.get(path, path)

    def present_url(self, plan: Plan, earlier: str) -> str:
        path = self._moves.get(path_in(plan, earlier) or "") if self._moves else None
        url = path and url_in(plan, path)
        page = earlier.partition("#")[0].partition("?")[0]
        return url + earlier[len(page) :] if url else earlier

    def _earlier_entries(self) -> Entries:
        try:
            return self._git.entries(self.base.commit) if self.base.commit else {}
        except GitError:
            if not is_partial_clone(self.root):
                raise
            self._unfetched, self.base = self.base.commit, self.base._replace(commit=None)
            return {}

    def _compare_file(self, path: str, was: Kind | None) -> None:
        folder, name = os.path.split(path)
        # The listing shows a change of letter case as a move, on a file system that ignores case too.
        kind = self.after.listing(folder).get(name) if self.after.real(folder) == folder else None
        if was is kind is Kind.FILE:
            if self._lacks(path) or _text(self.before, path) != _text(self.after, path):
                self.edited.add(path)
        elif was is not kind or (kind is Kind.LINK and self.before.real(path) != self.after.real(path)):
            if was:
                self.deleted.add(path)
            if kind:
                self.added.add(path)
            if was is Kind.FILE and (is_page(path) or is_source(path)) and not kind:
                self._lacks(path)

    def _lacks(self, path: str) -> bool:
        try:
            self.before.read(path, 1)
        except OSError as error:
            if isinstance(error, UnavailableError):
                self.unknown.add(path)
        return path in self.unknown

    def _refuse_ignored(self, added: list[str]) -> None:
        if cause := min(ignored_among(added, self.root, self.after).values(), default=None):
            name = os.path.relpath(cause)
            raise UsageError(f"--changed: Git ignores {name}, so it has no earlier version; use --baseline for a build")


def path_in(plan: Plan, url: str) -> str | None:
    """The path that a URL spells, if it is under one of the plan's folders."""
    if mount := plan.mount_of(url):
        name = unquote(url.removeprefix(mount.prefix).partition("#")[0].partition("?")[0], errors="surrogateescape")
        return os.path.join(mount.folder, name.replace("/", os.sep))
    return None


def url_in(plan: Plan, path: str) -> str | None:
    for mount in plan.mounts:
        if path.startswith(folder := os.path.join(mount.folder, "")):
            return mount.prefix + url_path(path.removeprefix(folder))
    return None


def _repository_of(targets: Iterable[str], flag: str) -> str:
    folders = {os.path.realpath(one if os.path.isdir(one) else os.path.dirname(one)): one for one in targets}
    roots = {repository_root(folder): target for folder, target in folders.items()}
    root = min(roots, key=len)
    if not Path(root, ".git").exists():
        refuse_stray_link(roots[root])
        raise UsageError(f"{flag}: {roots[root]} is not in a Git repository")
    if not all(Path(other).is_relative_to(root) for other in roots):
        raise UsageError(f"{flag}: the targets are not all in one Git repository")
    return root


def _text(workspace: Workspace, path: str) -> bytes:
    """Read a file with one kind of line end, since Git may store another than it checks out."""
    return workspace.head(path, 4 * MAX_PARSED_BYTES).replace(b"\r\n", b"\n")
