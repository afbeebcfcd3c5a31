"""Which paths of a repository Git ignores, whether or not they exist."""

import os
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from pathspec import GitIgnoreSpec

from antcrawl.model.saved_text import read_saved_text


def ignore_spec(lines: Iterable[str]) -> GitIgnoreSpec:
    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            return False  # Git skips these too
        return True

    return GitIgnoreSpec.from_lines(filter(is_valid, lines))


class GitIgnores:
    def __init__(self, repository: str) -> None:
        self._repository = repository
        self._spec_in = cache(_spec_in)

    def ignores(self, path: str) -> bool:
        for folder in Path(path).parents:
            if folder.is_relative_to(self._repository) and (spec := self._spec_in(str(folder))):
                verdict = spec.check_file(os.path.relpath(path, folder)).include
                if verdict is not None:
                    return verdict
        return False


def _spec_in(folder: str) -> GitIgnoreSpec | None:
    path = os.path.join(folder, ".gitignore")
    return ignore_spec(read_saved_text(path, "ignore file").split("\n")) if os.path.isfile(path) else None
