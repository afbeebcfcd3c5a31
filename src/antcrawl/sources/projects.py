"""Divides a repository into projects, and a project into the parts whose files are likely to follow the same rules."""

import os
import re
from collections.abc import Iterable
from itertools import filterfalse, islice
from typing import NamedTuple
from zlib import crc32

from antcrawl.extract.registry import Role, suffixes_of
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.git.ignores import IgnoreRules
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.workspace import Kind, Workspace

MANIFESTS = (
    *("package.json", "Cargo.toml", "pyproject.toml", "setup.py", "go.mod", "pom.xml", "build.gradle"),
    *("build.gradle.kts", "composer.json", "pubspec.yaml", "mix.exs", "Package.swift", "Chart.yaml", "DESCRIPTION"),
)
MANIFEST_SUFFIXES = (".csproj", ".fsproj", ".gemspec", ".cabal", ".podspec")
_SOURCES = suffixes_of(Role.SOURCE)
LANGUAGE = lazy_pattern(r"[a-z]{2}(?:[-_][A-Za-z]{2,4})?")  # This is how a folder of translations is named.
LANGUAGE_SUFFIX = lazy_pattern(r"\.((?!js|ts)[a-z]{2}(?:-[A-Za-z]{2,4})?)$")  # This is for the stem of `a.zh-CN.md`.
_MAX_FOLDERS = 2_000


class Part(NamedTuple):
    """A folder directly in a project, with all below it; or the files that lie in the project's own folder."""

    project: str
    folder: str

    def pages(self, repository: str, workspace: Workspace) -> list[str]:
        """Its source files in `shuffled` order, without those of the projects within it."""
        if self.folder == self.project:
            names = (name for name, kind in workspace.listing(self.folder).items() if kind is Kind.FILE)
            files = [os.path.join(self.folder, name) for name in names]
        else:
            files = workspace.once(files_below, self.folder, repository, False)
        return shuffled([path for path in files if path.lower().endswith(_SOURCES)], repository)

    def sample(self, count: int, repository: str, workspace: Workspace) -> list[str]:
        """The first of its pages that Git does not ignore."""
        ignored = workspace.once(IgnoreRules, repository)
        return list(islice(filterfalse(ignored.cause, self.pages(repository, workspace)), count))


def part_of(folder: str, repository: str, workspace: Workspace) -> Part:
    """The part that holds the files of this folder."""
    if folder == repository or not is_within(folder, repository) or _is_project(folder, workspace):
        return Part(folder, folder)
    above = workspace.once(part_of, os.path.dirname(folder), repository)
    return Part(above.project, folder) if above.folder == above.project else above


def files_below(top: str, repository: str, enters_projects: bool, workspace: Workspace) -> list[str]:
    """List the files in a folder and in the nearest 2,000 below it that are neither hidden nor ignored by Git."""
    folders, files, ignored = [top], [], workspace.once(IgnoreRules, repository)
    for folder in folders:
        if folder == top or not (ignored.cause(folder) or (not enters_projects and _is_project(folder, workspace))):
            for name, kind in sorted(workspace.listing(folder).items()):
                if kind is Kind.FILE:
                    files.append(folder + os.sep + name)
                elif kind is Kind.FOLDER and name[0] != "." and name != "node_modules" and len(folders) <= _MAX_FOLDERS:
                    folders.append(folder + os.sep + name)
    return files


def shuffled(paths: Iterable[str], repository: str) -> list[str]:
    """Put files in an order whose start is a fair sample, which is the same in every checkout and changes little."""
    return sorted(paths, key=lambda path: crc32(os.fsencode(path[len(repository) :].replace(os.sep, "/"))))


def kebab_case(name: str) -> str:
    return re.sub(r"(?<=[a-z\d])(?=[A-Z])", "-", name).lower()


def _is_project(folder: str, workspace: Workspace) -> bool:
    names = workspace.listing(folder)
    return any(name in names for name in MANIFESTS)
