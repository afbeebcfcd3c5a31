"""What a repository's history says of moved files and changed lines. Without Git it says nothing."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from antcrawl.extract.reader import MAX_PARSED_BYTES
from antcrawl.inputs.moved_files import find_moves
from antcrawl.model.saved_text import decode_saved_text
from antcrawl.sites.git import ask, diff_work_tree

MAX_MOVING_COMMITS = 5_000
MAX_EDITING_COMMITS = 500

_UNSTAGED_COMPARED = 300  # more are paired by their names alone
_LOG = ("-c", "core.quotePath=false", "log", "--format=%x01", "--no-show-signature", "--no-follow")
_DIFF = ("--find-renames", "--relative", "--no-ext-diff", "--no-textconv", "--no-color")
_PATCH = ("--unified=0", "--inter-hunk-context=0", "--src-prefix=a/", "--dst-prefix=b/")


class Change(NamedTuple):
    """A file's path before and after a commit. One is empty if it was added or deleted."""

    old: str
    new: str


class Hunk(NamedTuple):
    path: str  # absolute
    line: int  # where it starts in the file as it was
    removed: list[str]
    added: list[str]


def listed_files(folder: str) -> list[str]:
    """The files that exist and are not ignored, by absolute path."""
    names = (ask(folder, "ls-files", "-z", "--cached", "--others", "--exclude-standard") or "").split("\0")
    return list(filter(os.path.isfile, (os.path.join(folder, *name.split("/")) for name in names)))


def recent_changes(folder: str) -> Iterator[list[Change]]:
    """The files that each commit added, deleted or renamed, newest first. What is not yet committed counts as one."""
    listing = (*_DIFF, "-z", "--name-status", "--diff-filter=ADR")
    untracked = (ask(folder, "ls-files", "-z", "--others", "--exclude-standard") or "").split("\0")
    uncommitted = list(_changes(diff_work_tree(folder, *listing, "HEAD", "--")))
    moves = _unstaged_moves(folder, [old for old, new in uncommitted if not new], untracked)
    added = set(untracked).difference(moves.values())
    yield [*(Change(old, moves.get(old, new)) for old, new in uncommitted), *(Change("", name) for name in added)]
    for commit in (ask(folder, *_LOG, f"-{MAX_MOVING_COMMITS}", *listing) or "").split("\1"):
        yield list(_changes(commit.lstrip("\0\n")))


def recent_hunks(folder: str, paths: list[str]) -> Iterator[list[Hunk]]:
    """As `recent_changes`, for the lines of some files."""
    yield _hunks(folder, diff_work_tree(folder, *_DIFF, *_PATCH, "HEAD", "--", *paths))
    log = ask(folder, *_LOG, f"-{MAX_EDITING_COMMITS}", *_DIFF, *_PATCH, "--", *paths) or ""
    yield from (_hunks(folder, commit) for commit in log.split("\n\1\n"))


def _unstaged_moves(folder: str, deleted: list[str], untracked: list[str]) -> dict[str, str]:
    """Git compares only the files that have been added to it."""
    suffixes = {os.path.splitext(name)[1] for name in deleted}
    added = {}
    for name in [name for name in untracked if os.path.splitext(name)[1] in suffixes][:_UNSTAGED_COMPARED]:
        path = Path(folder, name)
        with contextlib.suppress(OSError):
            if path.is_file() and path.stat().st_size <= MAX_PARSED_BYTES:
                added[name] = path.read_bytes()
    compared = deleted[:_UNSTAGED_COMPARED] if added else ()
    before = {name: os.fsencode(ask(folder, "cat-file", "blob", f"HEAD:./{name}") or "") for name in compared}
    return find_moves(before, added)


def _changes(listing: str) -> Iterator[Change]:
    words = iter(listing.split("\0"))
    for status, name in zip(words, words, strict=False):
        yield Change("", name) if status == "A" else Change(name, "" if status == "D" else next(words, ""))


def _hunks(folder: str, patch: str) -> list[Hunk]:
    hunks = []
    for of_file in ("\n" + patch).split("\ndiff --git ")[1:]:
        head, *parts = of_file.split("\n@@ ")
        names = [line[6:].rstrip("\t") for line in head.split("\n") if line.startswith(("--- a/", "+++ b/"))]
        for part in parts if names else ():
            numbers, *lines = part.split("\n")
            start = int(numbers.split()[0].partition(",")[0][1:])
            removed, added = ([_decoded(line[1:]) for line in lines if line.startswith(sign)] for sign in "-+")
            hunks.append(Hunk(os.path.join(folder, *names[-1].split("/")), start, removed, added))
    return hunks


def _decoded(line: str) -> str:
    return decode_saved_text(os.fsencode(line)).rstrip()
