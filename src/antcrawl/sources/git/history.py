"""What a repository's history says of moved files and changed lines. Without Git it says nothing."""

import contextlib
import os
import posixpath
import re
from collections.abc import Iterable, Iterator
from itertools import compress
from pathlib import Path
from typing import NamedTuple

from antcrawl.model.packing import clean_text
from antcrawl.sources.git.commands import ask, diff_work_tree
from antcrawl.sources.git.moved_files import find_moves, percent_alike
from antcrawl.sources.git.objects import Objects
from antcrawl.sources.git.questions import Question
from antcrawl.support.cores import core_count
from antcrawl.support.saved_text import decode_saved_text
from antcrawl.support.workspace import MAX_PARSED_BYTES, Workspace

MAX_MOVING_COMMITS = 5_000
MAX_EDITING_COMMITS = 500

_UNSTAGED_COMPARED = 300  # more are paired by their names alone
_MAX_PATHSPECS = 8
_LEAST_SHARE = 50  # This many commits are worth a Git of their own.
_LOG = ("-c", "core.quotePath=false", "log", "--no-show-signature", "--no-follow")
_DIFF = ("--find-renames", "--relative", "--no-ext-diff", "--no-textconv", "--no-color")
_NAMES = ("--no-renames", "--relative", "-z")
_CHANGES = (*_DIFF, "-z", "--raw", "--no-abbrev", "--diff-filter=ADR")
_GIVEN = ("--no-walk=unsorted", "--stdin")
_BLOBS = re.compile(r"^index (\w+)\.\.(\w+)", re.MULTILINE)
_EMPTY_BLOBS = ("e69de29bb2d1d6434b8b", "473a0f4c3be8a93681a2")  # how they start, in SHA-1 and SHA-256
_PATCH = ("--full-index", "--unified=0", "--inter-hunk-context=0", "--src-prefix=a/", "--dst-prefix=b/")


class Change(NamedTuple):
    """A file's path before and after a commit. One is empty if it was added or deleted."""

    old: str
    new: str
    blob: str = ""  # the file as it was
    likeness: int = 0  # This is a renamed file's, in percent. It is 0 if only the name was kept.

    @property
    def is_empty(self) -> bool:
        return self.blob.startswith(_EMPTY_BLOBS)


class Commit(NamedTuple):
    name: str  # empty for what is not yet committed
    added: list[str]  # A file that was moved is in both lists.
    removed: list[str]


class Hunk(NamedTuple):
    path: str  # absolute
    removed: str  # the lines, without their signs
    added: str
    before: str  # the blob of the whole file
    after: str  # This is the blob afterwards. It is empty for a file in the work tree.


def listed_files(folder: str, workspace: Workspace) -> list[str]:
    """The files that exist and are not ignored, by absolute path."""
    return list(filter(workspace.is_file, workspace.once(listed_paths, folder)))


def listed_paths(folder: str, _: Workspace) -> list[str]:
    """As `listed_files`, with the symbolic links to folders and what was deleted but is still in the index."""
    names = (ask(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard") or "").split("\0")
    return [os.path.join(folder, *name.split("/")) for name in names if name]


def ask_for_commits(folder: str, _: Workspace) -> tuple[tuple[str, ...], Question]:
    """Start Git on the list that `RecentCommits` reads. The words of its log come with the question."""
    log = (*_LOG, "--format=%x01%H", *_merges(folder))
    return log, Question(folder, *log, *_NAMES, "--name-status", "--diff-filter=AD", f"-{MAX_MOVING_COMMITS}")


def commit_records(folder: str, workspace: Workspace) -> list[Commit]:
    """The commits that added or removed files, newest first."""
    commits = []
    for name, entries in map(_name_and_entries, workspace.once(ask_for_commits, folder)[1].records()):
        words = entries.split("\0")
        statuses, paths = words[::2], words[1::2]
        added, removed = (list(compress(paths, map(sign.__eq__, statuses))) for sign in "AD")
        commits.append(Commit(name, added, removed))
    return commits


class RecentCommits:
    """The commits that added or removed files, newest first. What is not yet committed counts as one.

    Git reads both sides of a commit to find its renames, which is most of a log's time, so only `changes` asks it.
    """

    def __init__(self, folder: str, objects: Objects, workspace: Workspace) -> None:
        self._folder, (self._log, _) = folder, workspace.once(ask_for_commits, folder)
        pending = _uncommitted(folder, objects, workspace.is_from_git)
        self._changes = {"": pending}
        self.commits = [Commit("", [one.new for one in pending if one.new], [one.old for one in pending if one.old])]
        self.commits += workspace.once(commit_records, folder)

    def changes(self, commit: Commit) -> list[Change]:
        if not (commit.added and commit.removed) and commit.name:
            return [*(Change("", name) for name in commit.added), *(Change(name, "") for name in commit.removed)]
        self.load([commit])
        return self._changes.get(commit.name, [])

    def load(self, commits: Iterable[Commit]) -> None:
        """Ask about several commits at once, before `changes` asks about each."""
        names = {one.name for one in commits if one.added and one.removed and one.name not in self._changes}
        # A partial clone may lack what a comparison needs. A file that kept its bytes needs nothing.
        for options in [(), ("--find-renames=100%",)] if len(names) == 1 else [()] if names else []:
            log = ask(self._folder, *self._log, *_GIVEN, *_CHANGES, *options, given="\n".join([*names, ""]))
            if log is not None:
                for name, entries in map(_name_and_entries, log.split("\1")[1:]):
                    self._changes[name] = list(_changes(entries))
                return


class Patch:
    """What one commit did to the lines of some files. A file's hunks are read when they are asked for."""

    def __init__(self, folder: str, text: str, is_committed: bool = True) -> None:
        self._is_committed = is_committed
        self._files: dict[str, tuple[re.Match[str], str]] = {}
        for of_file in ("\n" + text).split("\ndiff --git ")[1:]:
            head, _, hunks = of_file.partition("\n@@ ")
            names = [line[6:].rstrip("\t") for line in head.split("\n") if line.startswith(("--- a/", "+++ b/"))]
            if names and (blobs := _BLOBS.search(head)):
                self._files[os.path.join(folder, names[-1].replace("/", os.sep))] = blobs, hunks
        self.paths = self._files.keys()

    def hunks(self, path: str) -> Iterator[Hunk]:
        blobs, hunks = self._files[path]
        before, after = blobs[1], blobs[2] if self._is_committed else ""
        for hunk in _decoded(hunks).rstrip("\n").split("\n@@ "):
            removed, _, added = hunk.partition("\n+")
            yield Hunk(
                path, removed.partition("\n-")[2].replace("\n-", "\n"), added.replace("\n+", "\n"), before, after
            )


class RecentPatches:
    """The latest changes to some files. Git lists their commits at once, and compares those that are asked for."""

    def __init__(self, folder: str, paths: list[str], is_staged: bool) -> None:
        self._folder, self._log = folder, (*_LOG, "--format=%x01%H", *_merges(folder))
        self._names = {os.path.relpath(path, folder).replace(os.sep, "/"): path for path in paths}
        # Git compares each name in each tree with each path, so it is given a few folders in place of many files.
        places = set(self._names)
        while len(places) > _MAX_PATHSPECS:
            depth = max(place.count("/") for place in places)
            places = {posixpath.dirname(place) or "." if place.count("/") == depth else place for place in places}
        self._commits: dict[str, list[str]] = {}  # by path, newest first
        self._ages: dict[str, int] = {}
        with Question(folder, *self._log, *_NAMES, "--name-only", "--", *places, is_endless=True) as question:
            pending = diff_work_tree(folder, *_DIFF, *_PATCH, *_since_head(is_staged), *self._names)
            for commit, entries in map(_name_and_entries, question.records()):
                for name in self._names.keys() & entries.split("\0"):
                    self._commits.setdefault(self._names[name], []).append(commit)
                    self._ages.setdefault(commit, len(self._ages))
                if len(self._ages) == MAX_EDITING_COMMITS:
                    break
        self._patches = {"": Patch(folder, pending or "", False)}

    def of(self, path: str) -> Iterator[Patch]:
        """Yield the changes to a file, newest first. What is not yet committed counts as one."""
        self.load([path])
        patches = (self._patches[commit] for commit in ["", *self._commits.get(path, ())])
        return (patch for patch in patches if path in patch.paths)

    def load(self, paths: Iterable[str]) -> None:
        """Ask about several files at once and on all cores, before `of` asks about each."""
        wanted = {commit for path in paths for commit in self._commits.get(path, ())} - self._patches.keys()
        commits = sorted(wanted, key=self._ages.__getitem__)
        self._patches |= dict.fromkeys(commits, Patch(self._folder, ""))  # A partial clone may lack what Git needs.
        size = max(_LEAST_SHARE, -(-len(commits) // core_count()))
        with contextlib.ExitStack() as stack:
            words = (*self._log, *_GIVEN, *_DIFF, *_PATCH, "--", *self._names)
            shares = [commits[at : at + size] for at in range(0, len(commits), size)]
            questions = [stack.enter_context(Question(self._folder, *words, given=one)) for one in shares]
            for record in (record for question in questions for record in question.records("\n\1")):
                self._patches[record.lstrip("\1").partition("\n")[0]] = Patch(self._folder, record)


def read_blob(objects: Objects, blob: str) -> str:
    """The text of a file as Git has it. Empty if it has not."""
    return decode_saved_text(_blob(objects, blob))


def _since_head(is_staged: bool) -> tuple[str, ...]:
    return ("--cached", "HEAD", "--") if is_staged else ("HEAD", "--")


def _blob(objects: Objects, blob: str) -> bytes:
    return (objects.read(blob, MAX_PARSED_BYTES) or (b"",))[0]


def _merges(folder: str) -> tuple[str, ...]:
    """Give the options that show a merge as one change, if a shallow clone lacks the commits of its branch."""
    is_shallow = (ask(folder, "rev-parse", "--is-shallow-repository") or "").strip() == "true"
    is_cut_off = is_shallow and ask(folder, "merge-base", "HEAD^1", "HEAD^2") is None
    return ("--first-parent", "-m") if is_cut_off and ask(folder, "rev-parse", "--verify", "HEAD^2") else ()


def _uncommitted(folder: str, objects: Objects, is_staged: bool) -> list[Change]:
    others = None if is_staged else ask(folder, "ls-files", "-z", "--others", "--exclude-standard")
    untracked = (others or "").split("\0")
    changes = list(_changes(diff_work_tree(folder, *_CHANGES, *_since_head(is_staged)) or ""))
    moves = _unstaged_moves(folder, objects, [change for change in changes if not change.new], untracked)
    added = set(untracked).difference(move.new for move in moves.values())
    return [*(moves.get(one.old, one) for one in changes), *(Change("", name) for name in added)]


def _unstaged_moves(folder: str, objects: Objects, deleted: list[Change], untracked: list[str]) -> dict[str, Change]:
    """Find the moves that are not staged, since Git compares only the files that have been added to it."""
    suffixes = {os.path.splitext(change.old)[1] for change in deleted}
    added = {}
    for name in [name for name in untracked if os.path.splitext(name)[1] in suffixes][:_UNSTAGED_COMPARED]:
        path = Path(folder, name)
        with contextlib.suppress(OSError):
            if path.is_file() and path.stat().st_size <= MAX_PARSED_BYTES:
                added[name] = path.read_bytes()
    blobs = {change.old: change.blob for change in deleted[:_UNSTAGED_COMPARED] if added}
    before = {name: _blob(objects, blob) for name, blob in blobs.items()}
    pairs = find_moves(before, added).items()
    return {old: Change(old, new, blobs[old], percent_alike(before[old], added[new])) for old, new in pairs}


def _changes(listing: str) -> Iterator[Change]:
    words = iter(listing.split("\0"))
    for entry, name in zip(words, words, strict=False):
        *_, blob, _, status = entry.split()
        if status.startswith("R"):
            yield Change(name, next(words, ""), blob, int(status[1:]))
        else:
            yield Change("", name) if status == "A" else Change(name, "", blob)


def _name_and_entries(record: str) -> tuple[str, str]:
    name, _, entries = record.partition("\0")
    return name, entries.lstrip("\n")


def _decoded(hunks: str) -> str:
    """Decode the lines of hunks. The two sides of a change need not have one encoding."""
    hunks = hunks.replace("\n\\ No newline at end of file", "")
    if "\ufeff" not in hunks and (hunks.isascii() or clean_text(hunks) == hunks):
        return hunks
    lines = (line[:1] + decode_saved_text(os.fsencode(line[1:])).replace("\n", " ") for line in hunks.split("\n"))
    return "\n".join(lines)
