"""Where a repository's files went, by Git's account."""

import os
import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cached_property

from antcrawl.inputs.git_history import Change, recent_changes

INDEX_STEMS = ("index", "_index", "readme")
_MAX_FORMER_PLACES = 5


class Moves:
    """Paths are absolute."""

    def __init__(self, top: str) -> None:
        self._top = top
        self.deleted: set[str] = set()
        self._now: dict[str, str] = {}  # by former path
        self._former: dict[str, list[str]] = {}  # by present path, the latest first
        for commit in recent_changes(top):
            # `_now` is as it was after this commit, so two files may swap names or reuse one.
            fates = [(old, new and self._now.get(new, new)) for old, new in self._fates(commit)]
            for old, new in fates:
                if old in self._now or old in self.deleted:
                    continue
                if new:
                    self._now[old] = new
                    self._former.setdefault(new, []).append(old)
                else:
                    self.deleted.add(old)

    def now(self, path: str) -> str | None:
        """Where the file or folder that was at `path` is."""
        moved = self._now.get(path) or self._folders.get(path)
        if not moved and (folder := self._folders.get(os.path.dirname(path))):  # it was rewritten on the way
            moved = os.path.join(folder, os.path.basename(path))
        return moved if moved and os.path.exists(moved) else None

    def former(self, path: str) -> list[str]:
        return self._former.get(path, [])[:_MAX_FORMER_PLACES]

    def _fates(self, commit: list[Change]) -> Iterator[tuple[str, str | None]]:
        """Git misses the move of a file that was also rewritten, or not yet added. Its name gives it away."""
        added = [change.new for change in commit if change.new and not change.old]
        gone = [change.old for change in commit if change.old and not change.new]
        by_name, gone_by_name = _by_name(added), _by_name(gone)
        for old, new in commit:
            if old and not new and len(gone_by_name[_name(old)]) == len(by_name.get(_name(old), ())) == 1:
                new = by_name[_name(old)][0]
            if old:
                yield self._absolute(old), self._absolute(new) if new else None

    def _absolute(self, name: str) -> str:
        return os.path.join(self._top, *name.split("/"))

    @cached_property
    def _folders(self) -> dict[str, str]:
        """A folder has moved to where most of its files went, each keeping its place within it."""
        votes: dict[str, Counter[str]] = {}
        for old, new in self._now.items():
            while os.path.basename(old) == os.path.basename(new) and old != new:
                old, new = os.path.dirname(old), os.path.dirname(new)
                votes.setdefault(old, Counter())[new] += 1
        leaders = ((old, *counts.most_common(1)[0], counts.total()) for old, counts in votes.items())
        return {old: new for old, new, count, total in leaders if 2 * count > total and not os.path.exists(old)}


def is_index(path: str) -> bool:
    """Whether the file stands for its folder."""
    return os.path.splitext(os.path.basename(path))[0].lower() in INDEX_STEMS


def _name(path: str) -> str:
    folder, name = posixpath.split(path)
    return f"{posixpath.basename(folder)}/{name}" if is_index(name) else name


def _by_name(paths: Iterable[str]) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for path in paths:
        found.setdefault(_name(path), []).append(path)
    return found
