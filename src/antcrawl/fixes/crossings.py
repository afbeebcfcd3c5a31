"""Tells whether a fix leaves its link's language, version or package, across which many files look alike."""

import os
import re
from functools import cache
from itertools import pairwise

from antcrawl.fixes.history.moves import Moves
from antcrawl.model.evidence import Doubt
from antcrawl.sources.file_kinds import kind_of_file
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.generators.registry import names_in
from antcrawl.sources.projects import MANIFEST_SUFFIXES, MANIFESTS
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.workspace import Workspace

# Codes that are also words or suffixes, such as `go`, `ts`, `ci` and `ml`, count only with a region.
_LANGUAGES = (
    r"(?:ar|az|bg|bn|ca|cn|cs|da|de|el|en|es|et|fa|fi|fr|he|hi|hr|hu|hy|id|it|ja|jp|ka|kk|ko|kr|lt|lv|ms|nb|nl|no|pl|pt"
    r"|ro|ru|sk|sl|sq|sr|sv|sw|ta|te|th|tr|tw|ua|uk|ur|uz|vi|zh)(?:[-_](?:[a-z]{2}|han[st]|latn|419)){0,2}"
    r"|[a-z]{2}[-_](?-i:[A-Z]{2})"
    r"|english|chinese|japanese|korean|french|german|spanish|italian|portuguese|russian"
)
_LANGUAGE = lazy_pattern(_LANGUAGES, re.IGNORECASE)
_LANGUAGE_ENDING = lazy_pattern(rf"[._-]({_LANGUAGES})$", re.IGNORECASE)
_WORDS_TOO = ("id", "it", "no", "hi", "he", "ca", "ms", "hr")  # at the end of a name, after a hyphen
_OF_LANGUAGES = ("i18n", "l10n", "locale", "locales", "translations")
_VERSION = lazy_pattern(
    r"(?<![a-z\d])(?:(?:v|version|release)[-_ ]?(\d+(?:[._]\d+)*(?:-?(?:alpha|beta|rc)\d*)?)|(\d+(?:\.(?:\d+|x\b))+))",
    re.IGNORECASE,
)
_VERSION_FOLDER = lazy_pattern(r"latest|current|(?:un)?stable|next|nightly|canary|alpha|beta|preview|legacy|[1-9]\d?")
_WORKSPACES = ("packages", "crates")


class Crossings:
    """Compares paths within one mounted folder. They are absolute."""

    def __init__(self, top: str, moves: Moves, disk: Workspace) -> None:
        self._top, self._moves, self._disk = top, moves, disk
        self._package_of = cache(self._find_package)

    def between(self, old: str, new: str, page: str) -> Doubt | None:
        """Compare the path at which the target of a page's link was with the one at which it is now."""
        names = [relative(path, self._top).split("/") for path in (old, new, page)]
        formers = [relative(path, self._top).split("/") for path in self._moves.former(page)]
        for marks_of, doubt in ((_languages, Doubt.OTHER_LANGUAGE), (_versions, Doubt.OTHER_VERSION)):
            was, now, own = map(marks_of, names)
            # A target may follow the page into a folder for their language or version, or out of it.
            follows_page = now == own and (not was or (not now and was in map(marks_of, formers)))
            if was != now and not follows_page:
                return doubt
        was_vendored, is_vendored = (kind_of_file(one, self._top, self._disk) is Doubt.VENDORED for one in (old, new))
        if is_vendored and not was_vendored:
            return Doubt.OTHER_PACKAGE
        return None if self._package_of(old) == self._package_of(new) else Doubt.OTHER_PACKAGE

    def _find_package(self, path: str) -> str:
        """The present folder of the package that holds a path, or that held it."""
        if path == self._top or not is_within(path, self._top):
            return self._top
        if any(name in MANIFESTS or name.endswith(MANIFEST_SUFFIXES) for name in names_in(path, self._disk)):
            return path
        manifests = (os.path.join(path, name) for name in MANIFESTS)
        if moved := next(filter(None, map(self._moved_to, manifests)), None):
            return os.path.dirname(moved)
        if os.path.basename(os.path.dirname(path)) in _WORKSPACES and not os.path.splitext(path)[1]:
            return self._moved_to(path) or path
        return self._package_of(os.path.dirname(path))

    def _moved_to(self, path: str) -> str | None:
        move = self._moves.now(path)
        return move.path if move and not move.doubt else None


def is_language(name: str) -> bool:
    return bool(_LANGUAGE.fullmatch(name))


def versions_in(text: str) -> set[str]:
    return {(named or dotted).replace("_", ".") for named, dotted in _VERSION.findall(text)}


def _languages(names: list[str]) -> set[str]:
    """Find the languages that a path names. English counts as none, since most unmarked pages are in it."""
    found = [name for above, name in pairwise(["", *names[:-1]]) if is_language(name) or above in _OF_LANGUAGES]
    stem = os.path.splitext(names[-1])[0]
    if (ending := _LANGUAGE_ENDING.search(stem)) and (ending[0][0] == "." or ending[1].lower() not in _WORDS_TOO):
        found.append(ending[1])
    found += [stem] if is_language(stem) else []
    return {code for name in found if not (code := name.lower().replace("_", "-")).startswith("en")}


def _versions(names: list[str]) -> set[str]:
    folders = {name.lower() for name in names[:-1] if _VERSION_FOLDER.fullmatch(name.lower())}
    # A name that starts with a number, such as `1.2-setup.md`, is a chapter's.
    return folders.union(*(versions_in(re.sub(r"^[\d.]+[-_ ](?=\D)", "", name)) for name in names))
