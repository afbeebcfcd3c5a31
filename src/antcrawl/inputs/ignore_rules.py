"""Patterns in the syntax of .gitignore: Git's own, and those of --exclude-path."""

import os
from collections.abc import Iterable, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from antcrawl.inputs.git import repository_root
from antcrawl.model.errors import UsageError
from antcrawl.model.saved_text import read_saved_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Rules = list[tuple[str, "GitIgnoreSpec"]]  # each with the folder that it applies to, outermost first


class ExcludedPaths:
    """A pattern with a slash starts at the working folder, or at the top of the repository."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self._spec, self._root_of = None, cache(repository_root)
        if bad := next((pattern for pattern in patterns if not _is_valid(pattern)), None):
            raise UsageError(f"--exclude-path: {bad!r} is not a valid pattern")
        if patterns:
            self._here = os.path.realpath(".")
            self._spec = _spec_of("/" + one[2:] if one.startswith("./") else one for one in patterns)
            # A pattern that is a path from the top of the disk, or that climbs, cannot be matched as Git would.
            climbing = (os.path.abspath(one) for one in patterns if one.startswith(("../", self._here + os.sep)))
            self._absolute = _spec_of(climbing)

    def matches(self, path: str, top: str) -> bool:
        """`top` is the folder that was named, or that holds the file that was."""
        if self._spec is None:
            return False
        bases = {base for base in (self._here, self._root_of(top)) if path.startswith(os.path.join(base, ""))}
        return self._absolute.match_file(path) or any(self._spec.match_file(path[len(base) :]) for base in bases)


class IgnoredPaths:
    """What Git ignores under one repository."""

    def __init__(self, root: str) -> None:
        self._root, self._rules_in = root, cache(rules_in)

    def cause(self, path: str) -> str | None:
        """The outermost ignored folder that holds the path, or the path if it is ignored itself."""
        at, rules = self._root, self._rules_in(self._root, ".git/info/exclude")
        for name in Path(path).relative_to(at).parts:
            rules = rules + self._rules_in(at, ".gitignore")
            parent, at = at, os.path.join(at, name)
            if is_ignored(rules, parent, name + "/" * os.path.isdir(at)):
                return at
        return None


def rules_above(folder: str) -> Rules:
    """The ignore rules of the folder's ancestors. The user named it, so rules that ignore all of it are dropped."""
    at = Path(repository_root(folder))
    rules = rules_in(str(at), ".git/info/exclude")
    for name in Path(folder).relative_to(at).parts:
        rules += rules_in(str(at), ".gitignore")
        if is_ignored(rules, str(at), name + "/"):
            rules = []
        at /= name
    return rules


def rules_in(folder: str, name: str) -> Rules:
    path = os.path.join(folder, name)
    if not os.path.isfile(path):
        return []
    lines = read_saved_text(path, "ignore file").split("\n")
    return [(folder, _spec_of(filter(_is_valid, lines)))]  # Git skips the invalid ones too


def is_ignored(rules: Rules, parent: str, name: str) -> bool:
    for folder, spec in reversed(rules):
        verdict = spec.check_file(os.path.join(parent, name)[len(folder) :].lstrip(os.sep)).include
        if verdict is not None:
            return verdict
    return False


def _spec_of(patterns: Iterable[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns)


def _is_valid(pattern: str) -> bool:
    try:
        _spec_of([pattern])
    except ValueError:
        return False
    return True
