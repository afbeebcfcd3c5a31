"""A link to a file that Git ignores works on the author's disk, and in no clone."""

import os
from functools import cache, cached_property
from pathlib import Path
from urllib.parse import unquote

from antcrawl.model.plan import Mount, Plan
from antcrawl.report.data import LinkWarning
from antcrawl.sites.git import tracked_files
from antcrawl.sites.git_ignores import IgnoredPaths

_IGNORED = LinkWarning("git-ignored", "Git ignores it, so it is missing from a fresh clone")


class GitIgnored:
    def __init__(self, plan: Plan) -> None:
        self._plan, self._starts = plan, set(plan.starts)
        self._ignored, self._tracked = cache(IgnoredPaths), cache(_with_folders)

    def of(self, url: str) -> list[LinkWarning]:
        mount = self._plan.mount_of(url)
        if not (mount and mount.is_checkout) or url in self._starts:
            return []
        path = _path_of(url, mount)
        cause = self._ignored(mount.folder).cause(path)
        if cause is None or cause in self._checked_folders or path in self._tracked(mount.folder):
            return []
        return [_IGNORED]

    @cached_property
    def _checked_folders(self) -> set[str]:
        """An ignored folder that is checked all the same may link within itself."""
        paths = (_path_of(url, mount) for url in self._starts if (mount := self._plan.mount_of(url)))
        return _folders_of(set(paths))


def _path_of(url: str, mount: Mount) -> str:
    relative = unquote(url.removeprefix(mount.prefix).partition("?")[0], errors="surrogateescape")
    return str(Path(mount.folder, relative.lstrip("/")))


def _with_folders(repository: str) -> set[str]:
    """What was added to Git in spite of a rule is not ignored."""
    files = tracked_files(repository)
    return files | _folders_of(files)


def _folders_of(files: set[str]) -> set[str]:
    parents = map(Path, set(map(os.path.dirname, files)))
    return {str(folder) for parent in parents for folder in (parent, *parent.parents)}
