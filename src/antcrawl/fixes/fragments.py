"""Finds the anchor that a missing fragment meant, on its own page or another."""

import os
import re
from collections.abc import Callable, Iterable
from functools import cache, cached_property, lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from antcrawl.fixes.crossings import versions_in
from antcrawl.fixes.history.headings import Section, Successor, Successors, has_own_id, is_same_section, sections_of
from antcrawl.fixes.history.moves import Move, Moves
from antcrawl.index.anchors import index_of, letters_of
from antcrawl.index.parsed_files import Files
from antcrawl.model.evidence import Doubt, Why
from antcrawl.model.links import Anchor, unpack_anchors
from antcrawl.model.report import Link
from antcrawl.model.result import Reason
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.git.history import RecentPatches
from antcrawl.store.protocol import ReadableStore
from antcrawl.support.batches import grouped

_MAX_RENAMINGS = 10
_MAX_HOMES = 10  # The history is read for this many of the files that have one anchor.
_NUMBER = re.compile(r"\d+")
_SECTION_NUMBER = re.compile(r"^[\d.]+ +(?=[^\W\d])")
_PLAIN_WORDS = re.compile(r"[A-Za-z][A-Za-z\d]*(?:[ -][A-Za-z\d]+)*")


class AnchorMatch(NamedTuple):
    name: str
    why: Why
    doubt: Doubt | None = None
    path: str | None = None  # of the file that has it, if that is another
    is_portable: bool = False  # any generator would give its heading this id


class Fragments:
    def __init__(
        self,
        store: ReadableStore,
        files: Files,
        moves_of: Callable[[str], Moves],
        links: list[Link],
        moved_targets: Callable[[], Iterable[tuple[str, str]]],
    ) -> None:
        """`links` are all the findings, so that the store and Git are asked about them together.

        `moved_targets` gives the files that links to missing ones meant, each with a fragment that it lacks.
        """
        self._store, self._files, self._moves_of, self._moved_targets = store, files, moves_of, moved_targets
        self._wanted = {unquote(source.raw.partition("#")[2]) for link in links for source in link.sources} - {""}
        ends = (files.end_of(link.url.partition("#")[0]) for link in links if link.reason is Reason.MISSING_FRAGMENT)
        self._targets = frozenset(filter(None, map(files.path_of, filter(None, ends))))
        self._headings = cache(self._read_headings)
        self._sections = lru_cache(maxsize=64)(self._read_sections)

    def read_history(self, missing: Iterable[tuple[str, frozenset[Anchor], str]]) -> None:
        """Ask Git at once for what `meant` will need, given its first three arguments."""
        paths = {path for name, anchors, path in missing if not index_of(anchors).with_letters(letters_of(name))}
        for mount, some in grouped(paths & self._targets, self._files.mount_of).items():
            if mount:
                patches = self._headings(mount.folder, self._targets_and_homes).patches
                patches.load([*some, *self._moves_of(mount.folder).formers(some)])

    def meant(self, fragment: str, anchors: frozenset[Anchor], path: str | None, asks_git: bool) -> AnchorMatch | None:
        """Find the anchor. `anchors` are those of the link's target, and `path` is its file if it has one."""
        index, letters = index_of(anchors), letters_of(fragment)
        if same := index.with_letters(letters):
            is_only = len(same) == 1 and _has_same_numbers(fragment, same[0])
            return AnchorMatch(same[0], Why.SLUG, None if is_only else Doubt.AMBIGUOUS)
        if path and asks_git and (successor := self._by_history(fragment, path)):
            return successor
        if path and len(homes := self._homes.get(fragment, [])) == 1 and _may_have_moved(fragment, path, homes[0]):
            return AnchorMatch(fragment, Why.SAME_NAME, path=homes[0])
        nearest = index.nearest(fragment)
        return AnchorMatch(nearest, Why.NEAR_NAME) if nearest else None

    def _by_history(self, fragment: str, start: str) -> AnchorMatch | None:
        if not (mount := self._files.mount_of(start)):
            return None
        moves, path, letters = self._moves_of(mount.folder), start, letters_of(fragment)
        files = self._targets_and_homes if start in self._targets else self._moved_and_homes | {start}
        successors = self._headings(mount.folder, files)
        doubt = None
        for _ in range(_MAX_RENAMINGS):
            known = (successors.of(name, letters) for name in [path, *moves.former(path)])
            if not (successor := next(filter(None, known), None)):
                break
            title, doubt_of_step = self._compare(mount.folder, letters, successor)
            home = successor.added_by.path
            move = (
                Move(home, None)
                if self._files.disk.exists(home)
                else moves.now(home) or Move(path, Doubt.OTHER_CONTENT)
            )
            path, letters, doubt = move.path, successor.letters, doubt or doubt_of_step or move.doubt
            if same := index_of(self._files.anchors(self._files.url_of(path)) or frozenset()).with_letters(letters):
                doubt = doubt or (None if len(same) == 1 else Doubt.AMBIGUOUS)
                is_portable = has_own_id(title) or same[0] == fragment or _is_plain(title, same[0])
                return AnchorMatch(same[0], Why.GIT_HEADING, doubt, None if path == start else path, is_portable)
        return None

    def _compare(self, top: str, letters: str, successor: Successor) -> tuple[str, Doubt | None]:
        """The title of the heading that took another's place, and the doubt that they head the same section."""
        before = self._sections(top, successor.removed_by.before, "")
        after = self._sections(top, successor.added_by.after, successor.added_by.path)
        olds = [section for section in before if section.letters == letters]
        news = [section for section in after if section.letters == successor.letters]
        if len(olds) != 1 or len(news) != 1:
            return "", Doubt.AMBIGUOUS if olds and news else Doubt.OTHER_CONTENT
        if not is_same_section(olds[0], news[0], before):
            return news[0].title, Doubt.OTHER_CONTENT
        was, now = (versions_in(_SECTION_NUMBER.sub("", section.title)) for section in (*olds, *news))
        return news[0].title, Doubt.OTHER_VERSION if was and was != now else None

    def _read_headings(self, top: str, files: frozenset[str]) -> Successors:
        paths = [path for path in files if is_within(path, top)]
        formers = self._moves_of(top).formers(paths)
        return Successors(RecentPatches(top, sorted({*paths, *formers}), self._files.disk.is_from_git))

    def _read_sections(self, top: str, blob: str, path: str) -> list[Section]:
        """Read the sections of a blob or, without one, of the file as it was checked."""
        return sections_of(self._moves_of(top).read_blob(blob) if blob else self._files.disk.text(path))

    def _some_homes(self, fragment: str) -> list[str]:
        return self._homes.get(fragment, [])[:_MAX_HOMES]

    @cached_property
    def _targets_and_homes(self) -> frozenset[str]:
        return self._targets.union(*map(self._some_homes, self._homes))

    @cached_property
    def _moved_and_homes(self) -> frozenset[str]:
        return frozenset(one for path, name in self._moved_targets() for one in (path, *self._some_homes(name)))

    @cached_property
    def _homes(self) -> dict[str, list[str]]:
        """For each missing fragment, the files that have such an anchor."""
        homes: dict[str, list[str]] = {}
        for row in self._store.scan(["anchors"]):
            names = self._wanted & unpack_anchors(row.anchors) if row.anchors else ()
            if names and "?" not in row.url and (path := self._files.path_of(row.url)):
                for name in names:
                    homes.setdefault(name, []).append(path)
        return homes


def _may_have_moved(fragment: str, path: str, other: str) -> bool:
    """Tell whether a section may have moved there. A page far away may have a short heading by chance."""
    folders = sorted(map(os.path.dirname, (path, other)), key=len)
    return other != path and (fragment.count("-") >= 2 or folders[0] in (folders[1], os.path.dirname(folders[1])))


def _is_plain(title: str, anchor: str) -> bool:
    """Whether the title has only plain words, of which every generator makes this anchor."""
    return bool(_PLAIN_WORDS.fullmatch(title)) and anchor == title.lower().replace(" ", "-")


def _has_same_numbers(fragment: str, anchor: str) -> bool:
    """Compare the numbers in two names. `#step-1-1` is not "Step 11", and `#v1.12` is not "v11.2"."""
    numbers = [_NUMBER.findall(name) for name in (fragment, anchor)]
    is_regrouped = numbers[0] != numbers[1] and len(numbers[0]) == len(numbers[1])
    return not is_regrouped and _count_of(fragment) in ("", _count_of(anchor))


def _count_of(name: str) -> str:
    """The number that tells repeated headings apart, if the name may end in one."""
    return last if (last := name.rpartition("-")[2]).isdigit() else ""
