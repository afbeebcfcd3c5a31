"""Finds where a repository's files went, by Git's account, and how far that account can be trusted.

Git records no moves: it pairs a deleted file with an added one that is at least half the same. Boilerplate is enough
for that, so a pair is sure only if its folders or its titles agree too, or nearly all of its content does. For a file
that is no page, the same name is enough.
"""

import os
import posixpath
import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache, cached_property, partial
from typing import NamedTuple

from antcrawl.extract.registry import Role, format_of_path
from antcrawl.fixes.history.headings import title_of
from antcrawl.model.evidence import Doubt
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.git.history import Change, RecentCommits, read_blob
from antcrawl.sources.git.objects import Objects
from antcrawl.support.batches import grouped
from antcrawl.support.workspace import Workspace

INDEX_STEMS = ("index", "_index", "readme")
_MAX_FORMER_PLACES = 5
_NEARLY_ALL = 90  # percent


class Move(NamedTuple):
    path: str
    doubt: Doubt | None


class _Trail(NamedTuple):
    """The way from a former path to the present one."""

    path: str
    age: int = 0  # of the commit that took the file from the former path; 0 is the work tree
    blob: str = ""  # the file as it last was there
    doubt: Doubt | None = None
    needs_same_title: tuple[str, ...] = ()  # the blobs before each step that only a title can confirm


class Moves:
    """The moves and deletions within one folder. Each is worked out when it is asked for. Paths are absolute."""

    def __init__(self, top: str, workspace: Workspace) -> None:
        self._top, self._workspace = top, workspace
        objects = Objects(top)
        self.read_blob = cache(partial(read_blob, objects))
        self._history = RecentCommits(top, objects, workspace)
        self._commits = self._history.commits  # A commit's index is its age.
        # These two are by name within the folder.
        self._left: dict[str, int] = {}  # the age of the last commit that removed a file
        self._arrived: dict[str, list[int]] = {}  # the ages of the commits that added one, the latest first
        for age, commit in enumerate(self._commits):
            for name in commit.removed:
                self._left.setdefault(name, age)
            for name in commit.added:
                self._arrived.setdefault(name, []).append(age)
        self._pairs = cache(lambda age: _Pairs(self._history.changes(self._commits[age])))
        self._trails: dict[str, _Trail | None] = {}  # by former name
        self._moved_folder, self.former = cache(self._find_moved_folder), cache(self._find_former)

    def now(self, path: str) -> Move | None:
        """Where the file or folder that was at `path` is."""
        if trail := self._trail(self._name(path)):
            return Move(trail.path, self._doubt_of(trail)) if self._workspace.exists(trail.path) else None
        if (folder := self._moved_folder(path)) and self._workspace.exists(folder):
            return Move(folder, self._doubt_of_folder(path, folder))
        folder = self._moved_folder(os.path.dirname(path))
        namesake = folder and os.path.join(folder, os.path.basename(path))
        return Move(namesake, Doubt.OTHER_CONTENT) if namesake and self._workspace.exists(namesake) else None

    def was_deleted(self, path: str) -> bool:
        """Whether Git saw a file deleted at this path, or in a folder at this path that is now gone."""
        if (name := self._name(path)) in self._left and not self._trail(name):
            return True
        held = [one for one in self._left_within(path) if "/" not in one[len(name) + 1 :]]
        return bool(held) and not self._workspace.is_folder(path) and not all(map(self._trail, self._loaded(held)))

    def formers(self, paths: list[str]) -> list[str]:
        """As `former` for each, with fewer questions to Git."""
        self._history.load(self._commits[age] for path in paths for age in self._arrived.get(self._name(path), ()))
        return [former for path in paths for former in self.former(path)]

    def held(self, former: str, address: str) -> bool:
        """Whether a file surely was at this former path, and had a link with this address there."""
        trail = self._trail(self._name(former))
        return bool(trail and _has_address(self.read_blob(trail.blob), address) and not self._doubt_of(trail))

    def came_with_link(self, path: str, page: str, address: str) -> bool:
        """Whether the commit that put a file at `path`, and no namesake, also wrote this address into an older page."""
        name, page = relative(path, self._top), relative(page, self._top)
        commit = self._commits[self._arrived.get(name, [0])[0]]
        if not commit.name or sum(_name(added) == _name(name) for added in commit.added) > 1:
            return False
        before, after = (self.read_blob(f"{commit.name}{step}:./{page}") for step in ("^", ""))
        return bool(before) and not _has_address(before, address) and _has_address(after, address)

    def _find_former(self, path: str) -> list[str]:
        """Give the last few paths that a file has had, the latest first."""
        names, found = [self._name(path)], {}
        for name in names:
            for age in (age for age in self._arrived.get(name, ()) if self._commits[age].removed):
                for number, old in self._pairs(age).origins.get(name, ()):
                    is_last_step = self._left.get(old) == age and old not in found
                    if is_last_step and (trail := self._trail(old)) and trail.path == path:
                        found[old] = age, number
                        names.append(old)
        return [self._absolute(name) for name in sorted(found, key=found.__getitem__)[:_MAX_FORMER_PLACES]]

    def _trail(self, name: str) -> _Trail | None:
        """Follow the file that last left this name. None if it was deleted, or if there was none."""
        steps, here = [], name
        while here in self._left and here not in self._trails:
            change = self._pairs(age := self._left[here]).by_old.get(here)
            if not (change and change.new):
                self._trails[here] = None
                break
            # Only a later commit takes the file on, so two files may swap names or reuse one.
            goes_on = self._left.get(change.new, age) < age
            steps.append((age, change, goes_on))
            here = change.new if goes_on else ""
        for age, change, goes_on in reversed(steps):
            pairs, reuse = self._pairs(age), Doubt.OTHER_CONTENT if goes_on else None
            later = (goes_on and self._trails[change.new]) or _Trail(self._absolute(change.new), doubt=reuse)
            blobs = (change.blob,) if pairs.needs_same_title(change) else ()
            doubt = later.doubt or pairs.doubt_of(change)
            self._trails[change.old] = _Trail(later.path, age, change.blob, doubt, blobs + later.needs_same_title)
        return self._trails.get(name)

    def _doubt_of(self, trail: _Trail) -> Doubt | None:
        titles = {title_of(self.read_blob(blob)) for blob in trail.needs_same_title}
        if titles and not (all(titles) and titles == {title_of(self._workspace.text(trail.path))}):
            return Doubt.OTHER_CONTENT
        return trail.doubt

    def _doubt_of_folder(self, old: str, new: str) -> Doubt | None:
        """Doubt a folder's move unless most of what it last held went along, into a folder that was new."""
        trails = {self._absolute(name): self._trail(name) for name in self._left_within(old)}
        went = [one.age for path, one in trails.items() if one and one.path == new + path[len(old) :] and not one.doubt]
        age = max(went, default=0)
        ages = [self._left[name] for name in (self._name(old), *self._left_within(old)) if name in self._left]
        start = self._name(new) + "/" if new != self._top else ""
        arrivals = (when[-1] for name, when in self._arrived.items() if name.startswith(start))
        is_merged = os.path.basename(old) != os.path.basename(new) and max(arrivals, default=0) > age
        return Doubt.OTHER_CONTENT if is_merged or 2 * len(went) <= sum(when <= age for when in ages) else None

    def _find_moved_folder(self, folder: str) -> str | None:
        """Find where most files of a folder that is gone went, each keeping its place."""
        votes: Counter[str] = Counter()
        for name in () if self._workspace.exists(folder) else self._loaded(self._left_within(folder)):
            if trail := self._trail(name):
                votes.update(new for old, new in _moved_folders(self._absolute(name), trail.path) if old == folder)
        return next((new for new, count in votes.items() if 2 * count > votes.total()), None)

    def _left_within(self, folder: str) -> list[str]:
        names, name = self._in_order, self._name(folder)
        return names[bisect_left(names, name + "/") : bisect_left(names, name + "0")]  # A zero follows the slash.

    def _loaded(self, names: list[str]) -> list[str]:
        self._history.load(self._commits[self._left[name]] for name in names)
        return names

    def _absolute(self, name: str) -> str:
        return os.path.join(self._top, *name.split("/"))

    def _name(self, path: str) -> str:
        return relative(path, self._top) if is_within(path, self._top) else ".."

    @cached_property
    def _in_order(self) -> list[str]:
        return sorted(self._left)


class _Pairs:
    """The files that one commit may have moved."""

    def __init__(self, commit: list[Change]) -> None:
        self._commit = commit
        self._added = {change.new for change in commit if change.new and not change.old}
        self._added_by_name = grouped(self._added, _name)
        self._gone_by_name = Counter(_name(change.old) for change in commit if change.old and not change.new)
        self._copies = Counter(change.blob for change in commit if change.old)
        self._went: dict[str, Counter[str]] = defaultdict(Counter)  # by folder: where files went under their own names
        for change in commit:
            for old, new in _moved_folders(change.old, change.new) if change.likeness else ():
                self._went[old][new] += 1
        self.by_old = {change.old: self._completed(change) for change in commit if change.old}
        self.origins: dict[str, list[tuple[int, str]]] = {}  # by new name: each old one, with its rank in the commit
        for number, change in enumerate(self.by_old.values()):
            self.origins.setdefault(change.new, []).append((number, change.old))

    @cached_property
    def _namesakes(self) -> Counter[tuple[str, str]]:
        return Counter((change.blob, _name(change.old)) for change in self._commit if change.old)

    def _completed(self, change: Change) -> Change:
        """Pair a deleted file with an added one by its folder or name. Git misses a move that is also a rewrite."""
        if change.new or not change.old:
            return change
        folder, name = posixpath.split(change.old)
        along = [path for new in self._went.get(folder, ()) if (path := posixpath.join(new, name)) in self._added]
        if not along and self._gone_by_name[_name(change.old)] == 1:
            along = self._added_by_name.get(_name(change.old), [])
        return change._replace(new=along[0]) if len(along) == 1 else change

    def doubt_of(self, change: Change) -> Doubt | None:
        if self._went_with_others(change):
            return None
        keeps_name = _name(change.old) == _name(change.new)
        if not change.likeness or (change.is_empty and not keeps_name):
            return Doubt.OTHER_CONTENT
        # Among files with the same bytes, Git pairs any two that share a name, or failing that any two at all.
        if self._copies[change.blob] > 1 and _tail(change.old) != _tail(change.new):
            return None if keeps_name and self._namesakes[change.blob, _name(change.old)] == 1 else Doubt.AMBIGUOUS
        return None

    def needs_same_title(self, change: Change) -> bool:
        """Tell whether only a title can confirm a pair. Unrelated pages often share a name and half of their text."""
        is_unsure = _name(change.old) != _name(change.new) or format_of_path(change.old).role is Role.SOURCE
        return is_unsure and change.likeness < _NEARLY_ALL and not self._went_with_others(change)

    def _went_with_others(self, change: Change) -> bool:
        """Whether Git saw another file take the same way from the same folder."""
        old, new = next(_moved_folders(change.old, change.new), ("", ""))
        return old != new and self._went.get(old, Counter())[new] > bool(change.likeness)


def is_index(path: str) -> bool:
    """Whether the file stands for its folder."""
    name = os.path.basename(path).lower()
    return name.startswith(INDEX_STEMS) and os.path.splitext(name)[0] in INDEX_STEMS


def _has_address(text: str, address: str) -> bool:
    return bool(re.search(rf"(?<![\w./-]){re.escape(address)}(?![\w/-]|\.\w)", text))


def _moved_folders(old: str, new: str) -> Iterator[tuple[str, str]]:
    """The pairs of folders within which a moved file has kept its place, the innermost first."""
    while os.path.basename(old) == os.path.basename(new) and old != new:
        old, new = os.path.dirname(old), os.path.dirname(new)
        yield old, new


def _tail(path: str) -> list[str]:
    return path.split("/")[-2:]


def _name(path: str) -> str:
    return "/".join(_tail(path)) if is_index(path) else posixpath.basename(path)
