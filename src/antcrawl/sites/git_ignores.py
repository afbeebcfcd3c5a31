"""What Git ignores, whether or not it exists, and patterns in that syntax."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from antcrawl.model.saved_text import read_saved_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

Rules = list[tuple[str, "GitIgnoreSpec"]]  # each with the folder that it applies to, outermost first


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
            if is_ignored(rules, parent, name + "/" * (at != path or os.path.isdir(at))):
                return at
        return None


def rules_in(folder: str, name: str) -> Rules:
    path = os.path.join(folder, name)
    if not os.path.isfile(path):
        return []
    lines = read_saved_text(path, "ignore file").split("\n")
    return [(folder, spec_of(filter(is_valid_pattern, lines)))]  # Git skips the invalid ones too


def is_ignored(rules: Rules, parent: str, name: str) -> bool:
    for folder, spec in reversed(rules):
        verdict = spec.check_file(os.path.join(parent, name)[len(folder) :].lstrip(os.sep)).include
        if verdict is not None:
            return verdict
    return False


def spec_of(patterns: Iterable[str]) -> "GitIgnoreSpec":
    from pathspec import GitIgnoreSpec

    return GitIgnoreSpec.from_lines(patterns)


def is_valid_pattern(pattern: str) -> bool:
    try:
        spec_of([pattern])
    except ValueError:
        return False
    return True
