"""Which anchor a missing fragment meant, on its own page or another."""

import os
from collections.abc import Callable
from functools import cache, cached_property
from typing import NamedTuple
from urllib.parse import unquote

from antcrawl.fixes.files import Files
from antcrawl.fixes.headings import Successor, successors_of
from antcrawl.fixes.moves import Moves
from antcrawl.inputs.git_history import recent_hunks
from antcrawl.model.links import unpack_anchors
from antcrawl.model.result import Reason
from antcrawl.policy.anchors import index_of, letters_of
from antcrawl.report.data import Link
from antcrawl.sites.generators.files import is_within
from antcrawl.store.protocol import Store

_MAX_RENAMINGS = 10
_MAX_HOMES = 10  # of one anchor, whose history is read


class Anchor(NamedTuple):
    name: str
    is_sure: bool
    path: str | None = None  # of the file that has it, if that is another


class Fragments:
    def __init__(self, store: Store, files: Files, moves_of: Callable[[str], Moves], links: list[Link]) -> None:
        """`links` are all the findings, so that the store and Git are asked about them together."""
        self._store, self._files, self._moves_of = store, files, moves_of
        self._wanted = {unquote(source.raw.partition("#")[2]) for link in links for source in link.sources} - {""}
        ends = (files.end_of(link.url.partition("#")[0]) for link in links if link.reason is Reason.MISSING_FRAGMENT)
        self._targets = frozenset(filter(None, map(files.path_of, filter(None, ends))))
        self._headings = cache(self._read_headings)

    def meant(self, fragment: str, anchors: frozenset[str], path: str | None) -> Anchor | None:
        """`anchors` are those of the link's target, and `path` is its file if it has one."""
        index, letters = index_of(anchors), letters_of(fragment)
        if same := index.with_letters(letters):
            # `#step-1-1` may be a second "Step 1" that is gone, and is not "Step 11".
            return Anchor(same[0], len(same) == 1 and _count_of(fragment) in ("", _count_of(same[0])))
        if path and (successor := self._by_history(letters, path)):
            return successor
        if path and len(homes := self._homes.get(fragment, [])) == 1 and _may_have_moved(fragment, path, homes[0]):
            return Anchor(fragment, False, homes[0])
        nearest = index.nearest(fragment)
        return Anchor(nearest, False) if nearest else None

    def _by_history(self, letters: str, start: str) -> Anchor | None:
        if not (mount := self._files.mount_of(start)):
            return None
        moves, path, is_sure = self._moves_of(mount.folder), start, True
        successors = self._headings(mount.folder, self._targets if start in self._targets else frozenset([start]))
        for _ in range(_MAX_RENAMINGS):
            known = (successors.get((name, letters)) for name in [path, *moves.former(path)])
            if not (successor := next(filter(None, known), None)):
                break
            path = successor.path if os.path.exists(successor.path) else moves.now(successor.path) or path
            letters, is_sure = successor.letters, is_sure and successor.is_sure
            if same := index_of(self._files.anchors(self._files.url_of(path)) or frozenset()).with_letters(letters):
                return Anchor(same[0], is_sure and len(same) == 1, None if path == start else path)
        return None

    def _read_headings(self, top: str, targets: frozenset[str]) -> dict[tuple[str, str], Successor]:
        homes = (path for paths in self._homes.values() for path in paths[:_MAX_HOMES])
        paths = [path for path in {*targets, *homes} if is_within(path, top)]
        formers = [former for path in paths for former in self._moves_of(top).former(path)]
        return successors_of(recent_hunks(top, sorted({*paths, *formers})))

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
    """A page far away may have a short heading, such as "Roadmap", by chance."""
    folders = sorted(map(os.path.dirname, (path, other)), key=len)
    return other != path and (fragment.count("-") >= 2 or folders[0] in (folders[1], os.path.dirname(folders[1])))


def _count_of(name: str) -> str:
    """The number that tells repeated headings apart, if the name may end in one."""
    return last if (last := name.rpartition("-")[2]).isdigit() else ""
