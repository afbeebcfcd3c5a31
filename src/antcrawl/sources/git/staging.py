"""Stages a move in Git's index, as `git mv` does, together with the edits that belong to it."""

import hashlib
import os
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path

from antcrawl.sources.git.commands import GitError, diff_work_tree, run_git, without_programs

Entries = dict[str, str]  # Each name has its mode and its blob, as in "100644 e69de2…", or nothing if it has no entry.

_SHA1_DIGITS = 40


class Staging:
    """The index as it was when this was made. Paths are absolute. Every method may raise `GitError`."""

    def __init__(self, top: str) -> None:
        self._top, self._entries = top, Entries()
        self.conflicts: list[str] = []
        self.left_out: list[str] = []  # A sparse checkout lacks these.
        self.submodules: list[str] = []
        self.hidden: set[str] = set()  # These are marked skip-worktree or assume-unchanged.
        for line in filter(None, run_git(top, "ls-files", "-z", "--stage", "-v").split("\0")):
            details, _, name = line.partition("\t")
            (tag, mode, blob, stage), path = details.split(), os.path.join(top, *name.split("/"))
            self._entries[path] = f"{mode} {blob}"
            self.conflicts += [path] * (stage != "0")
            self.left_out += [path] * (tag.upper() == "S" and not os.path.lexists(path))
            if tag == "S" or tag.islower():
                self.hidden.add(path)
            self.submodules += [path] * (mode == "160000")

    def tracked(self) -> Collection[str]:
        return self._entries.keys()

    def only_announced(self) -> set[str]:
        """Give the files of `git add --intent-to-add`. Their entries are empty, and must not be staged as they are."""
        names = diff_work_tree(self._top, "--name-only", "-z", "--no-renames", "--diff-filter=A") or ""
        return {os.path.join(self._top, *name.split("/")) for name in names.split("\0") if name}

    def entries_of(self, paths: Collection[str]) -> Entries:
        return {path: self._entries.get(path, "") for path in paths}

    def edited_entries(self, edits: Mapping[str, tuple[bytes, bytes]]) -> Entries:
        """Store the new content of each file whose old one is the index's, and give the entries that would stage it.

        The index may have the same text with other line ends, and then gets the new one with those too.
        """
        chosen: dict[str, bytes] = {}
        for path, (before, after) in edits.items():
            blob = self._entries[path].partition(" ")[2]
            for ending in (b"\r\n", b"\n"):
                old = before.replace(b"\r\n", ending)
                if (
                    hashlib.new(
                        "sha1" if len(blob) == _SHA1_DIGITS else "sha256", b"blob %d\0%s" % (len(old), old)
                    ).hexdigest()
                    == blob
                ):
                    chosen.setdefault(path, after.replace(b"\r\n", ending))
        with tempfile.TemporaryDirectory() as folder:
            drafts = [Path(folder, str(number)) for number in range(len(chosen))]
            for draft, data in zip(drafts, chosen.values(), strict=True):
                draft.write_bytes(data)
            names = "".join(f"{draft}\n" for draft in drafts)
            blobs = (
                run_git(self._top, "hash-object", "-w", "--no-filters", "--stdin-paths", given=names) if names else ""
            )
        return {
            path: f"{self._entries[path].split()[0]} {blob}" for path, blob in zip(chosen, blobs.split(), strict=True)
        }

    def write(self, entries: Entries) -> None:
        """Change these entries, in one step."""
        nothing = "0 " + "0" * len(next(iter(self._entries.values()), "").partition(" ")[2])
        lines = (
            f"{entries[path] or nothing}\t{self._name(path)}\0" for path in sorted(entries, key=entries.__getitem__)
        )
        if (flags := without_programs(self._top)) is None:
            raise GitError("a filter of its config cannot be turned off")
        run_git(self._top, *flags, "update-index", "-z", "--index-info", given="".join(lines))

    def _name(self, path: str) -> str:
        return os.path.relpath(path, self._top).replace(os.sep, "/")
