"""Answers URLs from a folder as a static host or a code host would, on any file system, never leaving the folder."""

import os
import re
from contextlib import suppress
from functools import lru_cache, partial
from unicodedata import normalize
from urllib.parse import quote, unquote

from antcrawl.extract.code_hosts import GITHUB_VIEW, SOURCE_VIEW
from antcrawl.extract.registry import Role, suffixes_of
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.packing import clean_text
from antcrawl.model.plan import Mount
from antcrawl.model.result import Reason
from antcrawl.support.workspace import Kind, Workspace

_INDEXES = tuple(f"index.{suffix}" for suffix in ("html", "htm", "xhtml", "php", "shtml", "asp", "aspx", "jsp"))
_READMES = ("README.md", "readme.md", "Readme.md", "README.markdown")
_SOURCES = suffixes_of(Role.SOURCE)
_URL_SAFE = "/!$&'()*+,;=:@[]|~"
_NEEDS_NO_ESCAPES = re.compile(r"[\w./+@,=~-]*", re.ASCII).fullmatch


def url_path(relative: str) -> str:
    return relative if _NEEDS_NO_ESCAPES(relative) else quote(os.fsencode(relative.replace(os.sep, "/")), _URL_SAFE)


def file_url(path: str) -> str:
    return "file:///" + url_path(path).lstrip("/")


def _not_read(path: str, workspace: Workspace) -> FetchError:
    why = "a symbolic link that leaves the folder being checked" if workspace.is_link(path) else "Git's own folder"
    return FetchError(Reason.EXCLUDED, why)


class Folder:
    def __init__(self, mount: Mount, workspace: Workspace) -> None:
        self._mount, self._workspace = mount, workspace
        self._names = lru_cache(maxsize=4096)(self._normal_names)
        self._by_lower_case = lru_cache(maxsize=256)(self._fold_names)
        self._holds = lru_cache(maxsize=4096)(partial(workspace.stays_in, top=mount.folder))
        self._folder_at = lru_cache(maxsize=4096)(self._find_folder)
        self._subfolder = lru_cache(maxsize=4096)(self._find_subfolder)

    def locate(self, url: str) -> tuple[str, str]:
        """The file that answers `url`, and that file's own URL. Raises `FetchError`."""
        folders, _, last = url.removeprefix(self._mount.prefix).partition("?")[0].rpartition("/")
        if self._mount.is_repository and not last and folders.lower().endswith(_SOURCES):
            with suppress(FetchError):  # A code host also shows a file whose URL ends in a slash.
                return self.locate(self._mount.prefix + folders)
        here, its_url = self._folder_at(folders)
        name = unquote(last, errors="surrogateescape")
        view = SOURCE_VIEW if url.endswith(SOURCE_VIEW) else GITHUB_VIEW if url.endswith(GITHUB_VIEW) else ""
        if name.isascii() and self._workspace.listing(here).get(name) is Kind.FILE:  # This is the usual case.
            return os.path.join(here, name), its_url + url_path(name) + view
        if name:
            here = self._step(here, [name, name + ".html", name + ".htm"])
            if (
                not self._mount.is_repository
                and self._workspace.is_folder(here)
                and not self._names(here).keys() & _INDEXES
            ):
                here = self._step(os.path.dirname(here), [name + ".html", name])
        if self._workspace.is_folder(here):
            indexes = _READMES + _INDEXES if self._mount.is_repository else _INDEXES
            index = next((index for index in indexes if index in self._names(here)), None)
            # The folder of a bundler's input is a part of its repository like any other.
            if index is None and (self._mount.is_repository or "package.json" in self._names(self._mount.folder)):
                return here, url  # a code host lists its files
            if index is None:
                raise FetchError(Reason.MISSING_FILE, "the folder has no index.html")
            here = os.path.join(here, index)
        if not self._holds(here):
            raise _not_read(here, self._workspace)
        if not self._workspace.is_file(here):
            raise FetchError(Reason.MISSING_FILE, "not a regular file, or a symbolic link to nothing")
        if self._mount.is_repository and self._workspace.is_link(here) and here.lower().endswith(_SOURCES):
            here = self._workspace.real(here)  # its links are written for its real folder
        return here, self._mount.prefix + url_path(os.path.relpath(here, self._mount.folder)) + view

    def _find_folder(self, url_part: str) -> tuple[str, str]:
        """The folder at this path below the mount's prefix, and its own URL."""
        here, url = self._mount.folder, self._mount.prefix
        if not self._holds(here):  # In an earlier commit, the folder may be a symbolic link.
            raise _not_read(here, self._workspace)
        for segment in filter(None, url_part.split("/")):
            here, url = self._subfolder(here, url, segment)
        return here, url

    def _find_subfolder(self, folder: str, url: str, segment: str) -> tuple[str, str]:
        path = self._step(folder, [unquote(segment, errors="surrogateescape")], want_folder=True)
        return path, url + url_path(os.path.basename(path)) + "/"

    def _step(self, folder: str, candidates: list[str], want_folder: bool = False) -> str:
        """Find a candidate in the folder's listing, which checks letter case on any system and never holds `..`."""
        names = self._names(folder)
        for candidate in candidates:
            if (name := names.get(normalize("NFC", candidate))) is not None:
                path = os.path.join(folder, name)
                if self._workspace.is_folder(path) and not self._holds(path):
                    raise _not_read(path, self._workspace)
                if not want_folder or self._workspace.is_folder(path):
                    return path
        twins = map(self._by_lower_case(folder).get, map(str.lower, candidates))
        twin = next((name for name in twins if name and name not in candidates), None)
        hint = f"; the letter case differs from {clean_text(twin)}" if twin else ""
        raise FetchError(Reason.MISSING_FILE, f"no such {'folder' if want_folder else 'file'}{hint}")

    def _normal_names(self, folder: str) -> dict[str, str]:
        return {normalize("NFC", name): name for name in self._workspace.listing(folder)}

    def _fold_names(self, folder: str) -> dict[str, str]:
        return {name.lower(): name for name in sorted(self._names(folder), reverse=True)}
