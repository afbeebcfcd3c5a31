"""Finds the file that a link to a missing one meant. The kinds of evidence are tried from the strongest down."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property, lru_cache, partial
from typing import NamedTuple
from unicodedata import normalize

from antcrawl.extract.registry import Role, suffixes_of
from antcrawl.fixes.history.moves import INDEX_STEMS, Moves, is_index
from antcrawl.index.parsed_files import suffix_of
from antcrawl.model.evidence import Doubt, Why
from antcrawl.sources.generators.files import is_within, walk
from antcrawl.sources.generators.registry import names_in
from antcrawl.sources.git.history import listed_files
from antcrawl.support.batches import grouped
from antcrawl.support.near_names import NearNames
from antcrawl.support.text import shared_length
from antcrawl.support.workspace import Workspace

PAGE_SUFFIXES = suffixes_of(Role.PAGE, Role.SOURCE)

_LIKENESS = 80
_MAX_NAMESAKES = 200  # A name that more files have is no evidence.
_KINDS = (
    {"", *PAGE_SUFFIXES},
    {".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp", ".avif"},
    {".yml", ".yaml"},
)
_CLIMB = re.compile(r"^(?:\.{0,2}/)*")


class FileMatch(NamedTuple):
    """The file or folder that was meant."""

    path: str
    why: Why
    doubt: Doubt | None = None
    old: str = ""  # with a proof, the path that the target had when the link was written

    @property
    def is_sure(self) -> bool:
        return self.why.is_proof and not self.doubt


class MissingFiles:
    """Searches one mounted folder. Paths are absolute."""

    def __init__(self, top: str, disk: Workspace, moves: Moves, omits_suffixes: Callable[[str], bool]) -> None:
        """`omits_suffixes` says whether a page's links may be URLs of a site, and not names of files."""
        self._top, self._moves, self._omits_suffixes = top, moves, omits_suffixes
        self._disk = disk
        self._by_stem, self._by_folded = (cache(partial(_grouped_by, key, disk)) for key in (_stem, _folded))
        self._in_any_case = cache(self._find_in_any_case)
        # Many pages link to the same missing file.
        self._existing, self._moved = cache(self._find_existing), cache(self._find_moved)
        self._in_other_case, self._misspelt = cache(self._find_in_other_case), cache(self._find_misspelt)
        self._alike, self._was_deleted = cache(self._by_likeness), cache(self._any_was_deleted)
        self._near = cache(lambda folder: NearNames(map(_stem, names_in(folder, disk))))

    def meant(self, missing: str, page: str, written: str, address: str) -> FileMatch | None:
        """Find the file that a link in `page` meant.

        `address` is the link's path as the file has it, `written` that without escapes, and `missing` where it leads.
        """
        was_here = dict(self._from_former_places(missing, page, written))
        if match := self._by_history(missing, was_here, address):
            return match
        # A page is never its own link's target. Unless it has the target's name, any page in its folder stands for it.
        names = (_stem(os.path.basename(missing)), *_tail(missing, written)[-1:])
        is_rival = _last_of_key(page) in names or _stem(os.path.basename(page)) in names
        match = self._alike(
            missing, os.path.dirname(page), page if is_rival else "", written, self._omits_suffixes(page)
        )
        # Where Git saw the target deleted, a file with a like name is probably another one.
        is_deleted = match and any(map(self._was_deleted, [missing, *was_here.values()]))
        return match._replace(doubt=Doubt.OTHER_CONTENT) if match and is_deleted else match

    def _any_was_deleted(self, path: str) -> bool:
        return any(map(self._moves.was_deleted, _readings(path)))

    def _by_history(self, missing: str, was_here: dict[str, str], address: str) -> FileMatch | None:
        matches = list(filter(None, [self._moved(missing)]))
        for former, path in was_here.items():
            kept = self._existing(path)
            if match := self._moved(path) or (kept and FileMatch(kept, Why.GIT_MOVE, old=kept)):
                # A link that was added after the move never led there.
                doubt = None if self._moves.held(former, address) else Doubt.OTHER_CONTENT
                matches.append(match._replace(doubt=match.doubt or doubt))
        if not matches:
            return None
        best = max(matches, key=lambda match: match.is_sure)
        # A page that was split into a folder may live on in the index, wherever most of its text went.
        index = self._existing(os.path.join(os.path.splitext(missing)[0], "index" + suffix_of(missing)))
        if index not in (None, best.path):
            return best._replace(path=index or "", doubt=Doubt.AMBIGUOUS)
        has_rival = any(match.is_sure and match.path != best.path for match in matches)
        return best._replace(doubt=Doubt.AMBIGUOUS) if has_rival else best

    def _by_likeness(self, missing: str, folder: str, page: str, written: str, is_route: bool) -> FileMatch | None:
        """`folder` holds the page with the link."""
        for old in _readings(missing) if is_route else [missing]:
            if found := self._in_other_case(old):
                return FileMatch(found[0], Why.LETTER_CASE, None if len(found) == 1 else Doubt.AMBIGUOUS, old)
        suffix = suffix_of(missing)
        others = [path for path in self._with_stem(missing) if path != page and self._disk.is_file(path)]
        if alike := [path for path in others if any({suffix, suffix_of(path)} <= kind for kind in _KINDS)]:
            return FileMatch(alike[0], Why.EXTENSION)
        if written.startswith("../") and (nearer := self._existing(_joined(folder, written[3:]))):
            return FileMatch(nearer, Why.EXTRA_PARENT)
        if namesake := self._namesake(missing, folder, page, written):
            return FileMatch(namesake, Why.SAME_NAME)
        if others:
            return FileMatch(others[0], Why.EXTENSION)
        close = self._misspelt(missing)
        return FileMatch(close, Why.NEAR_NAME) if close else None

    def _from_former_places(self, missing: str, page: str, written: str) -> Iterator[tuple[str, str]]:
        """Each place that a relative link's own file has been moved from, and where the link led from there."""
        if not written.startswith("/") and "://" not in written:
            for former in self._moves.former(page):
                if os.path.dirname(former) != os.path.dirname(page):
                    yield former, _joined(os.path.dirname(former), os.path.relpath(missing, os.path.dirname(page)))

    def _find_moved(self, path: str) -> FileMatch | None:
        moves = ((old, self._moves.now(old)) for old in _readings(path))
        matches = [FileMatch(move.path, Why.GIT_MOVE, move.doubt, old) for old, move in moves if move]
        return max(matches, key=lambda match: match.is_sure, default=None)

    def _find_existing(self, path: str) -> str | None:
        return next(filter(self._disk.exists, _readings(path)), None) if is_within(path, self._top) else None

    def _with_stem(self, path: str) -> list[str]:
        folder, name = os.path.split(path)
        return self._by_stem(folder).get(_stem(name), []) if is_within(folder, self._top) else []

    def _find_in_other_case(self, missing: str) -> list[str]:
        if not is_within(missing, self._top):
            return []
        return [path for path in self._find_in_any_case(missing) if path != missing]

    def _find_in_any_case(self, path: str) -> list[str]:
        if len(path) <= len(self._top):
            return [self._top]
        folder, name = os.path.split(path)
        return [found for above in self._in_any_case(folder) for found in self._by_folded(above).get(_folded(name), ())]

    def _namesake(self, missing: str, folder: str, page: str, written: str) -> str | None:
        """The file whose path ends most like the link."""
        tail = _tail(missing, written)
        named = self._by_name.get(tail[-1], []) if tail else []
        if not named or len(named) > _MAX_NAMESAKES:
            return None
        suffix = suffix_of(missing)
        named = [path for path in named if suffix_of(path) == suffix] or (named if suffix in ("", ".html") else [])
        # A folder and its index page are one target.
        named = [path for path in named if path != page and not (is_index(path) and os.path.dirname(path) in named)]
        shared = {path: shared_length(tail[::-1], _key(path)[::-1]) for path in named}
        most = max(shared.values(), default=0)
        best = [path for path in named if shared[path] == most]
        if len(best) != 1:
            # With the wrong number of `../`, the rest of the link leads on from a folder above the page.
            above = [path for path in best if is_within(folder, _without_tail(path, len(tail)))]
            return max(above, key=len) if above and shared[above[0]] == len(tail) else None
        return best[0]

    def _find_misspelt(self, missing: str) -> str | None:
        """Find the path that results if one name on it is replaced by a near one."""
        folder, rest = os.path.dirname(missing), [os.path.basename(missing)]
        while is_within(folder, self._top) and not self._disk.is_folder(folder):
            folder, name = os.path.split(folder)
            rest.insert(0, name)
        stem = is_within(folder, self._top) and self._near(folder).nearest(_stem(rest[0]), _LIKENESS)
        close = [os.path.join(path, *rest[1:]) for path in self._by_stem(folder)[stem]] if stem else []
        close.sort(key=lambda path: suffix_of(path) != suffix_of(missing))
        return next(filter(None, map(self._existing, close)), None)

    @cached_property
    def _by_name(self) -> dict[str, list[str]]:
        paths = set(listed_files(self._top, self._disk) or walk(self._top, self._top, self._disk))
        folders = {self._top}
        for folder in set(map(os.path.dirname, paths)):
            while folder not in folders:
                folders.add(folder)
                folder = os.path.dirname(folder)
        return grouped(sorted(paths | folders - {self._top}), _last_of_key)


def _readings(path: str) -> Iterable[str]:
    """The files that a path may stand for, since a site's links leave out suffixes and index pages."""
    if suffix_of(path) not in ("", ".html"):
        return [path]
    stem = path.removesuffix(".html")
    names = (stem, *(os.path.join(stem, index) for index in ("index", "_index", "README")))
    return [path, *(name + suffix for name in names for suffix in PAGE_SUFFIXES)]


def _key(path: str) -> list[str]:
    """The names on a path, without letter case, the suffix or an index page."""
    names = _folded(path.replace(os.sep, "/")).strip("/").split("/")
    return names[:-1] if is_index(names[-1]) else [*names[:-1], _stem(names[-1])]


@lru_cache(maxsize=4096)
def _tail(missing: str, written: str) -> list[str]:
    return _key(_CLIMB.sub("", written).rstrip("/") or missing)


def _last_of_key(path: str) -> str:
    """As `_key(path)[-1]`, but quick enough for every file of a folder."""
    stem = _stem(path.rpartition(os.sep)[2])
    return "".join(_key(path)[-1:]) if stem in INDEX_STEMS else stem


def _without_tail(path: str, count: int) -> str:
    return _joined(path, "../" * (count + is_index(path)))


def _grouped_by(key: Callable[[str], str], disk: Workspace, folder: str) -> dict[str, list[str]]:
    """Group the paths in a folder by a key of their names."""
    start = os.path.join(folder, "")
    return grouped((start + name for name in sorted(names_in(folder, disk))), lambda path: key(path[len(start) :]))


def _joined(folder: str, step: str) -> str:
    return os.path.normpath(os.path.join(folder, step))


def _folded(name: str) -> str:
    return normalize("NFC", name).lower()


@lru_cache(maxsize=4096)
def _stem(name: str) -> str:
    return os.path.splitext(_folded(name))[0]
