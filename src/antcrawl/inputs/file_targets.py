"""Which files of a folder are checked, and whether the folder is a built site or part of a repository."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from antcrawl.extract.registry import Role, suffixes_of
from antcrawl.model.saved_text import read_saved_text

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

_Rules = list[tuple[str, "GitIgnoreSpec"]]  # each with the folder that it applies to, outermost first
_CHECKED_SUFFIXES = suffixes_of(Role.PAGE, Role.SOURCE)
_NEVER_ENTERED = (".git", "node_modules")


def repository_root(folder: str) -> str:
    """The nearest folder with a `.git`; failing that, the working folder if this one lies within it."""
    path, here = Path(folder), Path.cwd().resolve()
    marked = next((above for above in (path, *path.parents) if (above / ".git").exists()), None)
    return str(marked or (here if path.is_relative_to(here) and here != here.parent else path))


def page_files(folder: str, honour_gitignore: bool = False) -> Iterator[str]:
    """Every web page and source file, linked or not."""
    inherited = {folder: _rules_above(folder) if honour_gitignore else []}
    for parent, folders, files in os.walk(folder):
        rules = inherited.pop(parent, [])
        if honour_gitignore and ".gitignore" in files:
            rules = rules + _rules_in(parent, ".gitignore")
        folders[:] = sorted(
            name for name in folders if name not in _NEVER_ENTERED and not _is_ignored(rules, parent, name + "/")
        )
        inherited.update((os.path.join(parent, name), rules) for name in folders)
        for name in sorted(files):
            if name.lower().endswith(_CHECKED_SUFFIXES) and not _is_ignored(rules, parent, name):
                path = os.path.join(parent, name)
                if not os.path.islink(path) or Path(os.path.realpath(path)).is_relative_to(folder):
                    yield path


def _rules_above(folder: str) -> _Rules:
    """The ignore rules of the folder's ancestors. The user named it, so rules that ignore all of it are dropped."""
    at = Path(repository_root(folder))
    rules = _rules_in(str(at), ".git/info/exclude")
    for name in Path(folder).relative_to(at).parts:
        rules += _rules_in(str(at), ".gitignore")
        if _is_ignored(rules, str(at), name + "/"):
            rules = []
        at /= name
    return rules


def _rules_in(folder: str, name: str) -> _Rules:
    path = os.path.join(folder, name)
    if not os.path.isfile(path):
        return []
    from pathspec import GitIgnoreSpec

    def is_valid(line: str) -> bool:
        try:
            GitIgnoreSpec.from_lines([line])
        except ValueError:
            return False  # Git skips these too
        return True

    return [(folder, GitIgnoreSpec.from_lines(filter(is_valid, read_saved_text(path, "ignore file").split("\n"))))]


def _is_ignored(rules: _Rules, parent: str, name: str) -> bool:
    for folder, spec in reversed(rules):
        verdict = spec.check_file(os.path.join(parent, name)[len(folder) :].lstrip(os.sep)).include
        if verdict is not None:
            return verdict
    return False
