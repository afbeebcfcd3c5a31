"""Turns folders and files into start URLs and mounts, leaving out what the options say."""

import os
import re
from collections import Counter

from antcrawl.config.exclusions import Exclusions, first_match
from antcrawl.config.settings import Settings
from antcrawl.extract.registry import format_of_path
from antcrawl.model import need
from antcrawl.model.packing import clean_text
from antcrawl.model.plan import Mount, Plan
from antcrawl.model.urls import split_userinfo, typed_url
from antcrawl.sources.file_lists import expand_glob, is_glob
from antcrawl.sources.file_targets import Contents, contents_of, is_page, is_source, may_hold_links
from antcrawl.sources.folder import file_url, url_path
from antcrawl.sources.git.commands import repository_root, was_tracked
from antcrawl.sources.git.committed_links import leads_astray, refuse_stray_link, stray_link_in
from antcrawl.sources.ignore_rules import ExcludedPaths
from antcrawl.sources.starts import Starts
from antcrawl.support.errors import UsageError
from antcrawl.support.saved_text import is_text
from antcrawl.support.text import plural
from antcrawl.support.workspace import Workspace


class LocalStarts:
    """Call `add` for each path, and then `finish`."""

    def __init__(self, starts: Starts, settings: Settings) -> None:
        self._left_out: Counter[str] = Counter()  # This counts the named files that were left out, by the reason.
        self._starts, self._settings, self._workspace = starts, settings, starts.workspace
        self._excluded = ExcludedPaths(settings.exclude_path)
        self._include = [re.compile(pattern) for pattern in settings.include]
        self._read: set[str] = set()
        self._unread: set[str] = set()
        self._named_urls: set[str] = set()
        self._emptied: str | None = None  # a folder or glob of which the options left nothing

    def add(self, path: str, is_listed: bool) -> None:
        if is_listed and stray_link_in(path, self._workspace):
            self._left_out["a symbolic link that leads elsewhere"] += 1
        elif self._workspace.is_folder(path):
            self._add_folder(path)
        elif self._workspace.exists(path):
            self._add_file(path, is_listed)
        elif is_glob(path) and (found := expand_glob(path, self._workspace))[1]:
            self._add_matches(path, *found)
        elif (tracked := was_tracked(path)) or (is_listed and tracked is None):
            self._left_out["deleted"] += 1
        elif is_glob(path):
            raise UsageError(f"no file matches {clean_text(path)!r}")
        else:
            raise UsageError(f"{clean_text(path)!r} is not a file, a folder or a URL")

    def _add_folder(self, path: str) -> None:
        refuse_stray_link(path, self._workspace)
        contents = contents_of(_real_folder(path, self._workspace), self._workspace)
        readable = [file for file in contents.files if is_page(file) or is_source(file, self._workspace)]
        if not readable:
            unread = ", ".join(sorted(set(map(_suffix_of, contents.files))))
            hint = f"; files that end in {unread} are read only if they are named" if unread else ""
            raise UsageError(f"there is no page to check in {path}{hint}")
        self._note_unread(set(contents.files).difference(readable), path)
        self._starts.folders.append(_real_folder(path, self._workspace))
        if not self._add_contents(path, contents._replace(files=readable)):
            self._emptied = path

    def _add_matches(self, pattern: str, folder: str, matches: list[str]) -> None:
        """Add the files that match, as part of the folder where the pattern starts."""
        refuse_stray_link(folder, self._workspace)
        top, before = _real_folder(folder, self._workspace), len(self._starts.urls)
        files = [os.path.join(top, os.path.relpath(path, folder)) for path in matches if self._workspace.is_file(path)]
        if not files:
            for path in matches:
                if self._workspace.is_folder(path) and any(
                    is_page(one) or is_source(one) for one in contents_of(path, self._workspace).files
                ):
                    self._add_folder(path)
        binary = {file for file in files if not _can_be_read(file, self._workspace)}
        self._note_unread(set(filter(may_hold_links, binary)), folder)
        if files := [file for file in files if file not in binary]:
            contents = (
                contents_of(top, self._workspace) if any(map(is_page, files)) else Contents([], [], has_sources=True)
            )
            self._add_contents(folder, contents._replace(files=files))
        if len(self._starts.urls) == before:
            self._emptied = pattern

    def _add_file(self, path: str, is_listed: bool) -> None:
        refuse_stray_link(path, self._workspace)
        label, name = os.path.split(path)
        file = os.path.join(_real_folder(label or ".", self._workspace), name)
        if is_listed and not _can_be_read(file, self._workspace):
            self._note_unread({file} if may_hold_links(file) else set(), label or ".")
            self._left_out["not text"] += 1
            return
        if self._workspace.is_link(file) and not is_page(file):  # the user named it, so it is read wherever it leads
            if self._excluded.matches(file, os.path.dirname(file)):
                self._left_out["excluded"] += 1
                return
            file = self._workspace.real(file)
            label = os.path.dirname(file if os.path.isabs(path) else os.path.relpath(file))
        is_web_file = is_page(file) or file.lower().endswith(".css")
        contents = Contents([file], [], has_sources=not is_web_file)
        urls = self._add_contents(label or ".", contents, os.path.basename(file))
        self._named_urls.update(urls)
        if not urls:
            self._left_out["excluded"] += 1

    def finish(self) -> None:
        starts = self._starts
        # A URL is served by the first mount that matches: a site, then a repository, then the folder of a single file.
        starts.mounts.sort(key=lambda mount: (not mount.is_root, not mount.is_repository, -len(mount.prefix)))
        if self._settings.exclude or self._settings.exclude_prefix:
            exclusions = Exclusions(Plan("check", starts.urls, starts.mounts), self._settings)
            if starts.urls and all(url in self._named_urls and exclusions.refusal(url) for url in starts.urls):
                self._left_out["excluded"] += len(starts.urls)
                starts.urls = []
        if self._emptied and not starts.urls:
            raise UsageError(f"no file is left to check in {self._emptied}")
        starts.unread = dict(sorted(Counter(map(_suffix_of, self._unread - self._read)).items()))
        starts.notes = [f"{plural(count, 'named file')} not read: {why}" for why, count in self._left_out.items()]

    def add_left_out(self, root: str) -> None:
        """Let links lead to the files that a sparse checkout lacks. They are no starts, and a note says so."""
        from antcrawl.sources.git.views import with_left_out_files

        starts = self._starts
        starts.workspace, paths = with_left_out_files(root)
        folders = tuple(os.path.join(folder, "") for folder in starts.folders)
        if count := sum(path.startswith(folders) and (is_page(path) or is_source(path)) for path in paths):
            starts.notes.append(f"{plural(count, 'file')} not checked: left out of this sparse checkout")

    def _add_contents(self, label: str, contents: Contents, only_file: str = "") -> list[str]:
        """Add files of the folder `label`, and return their URLs."""
        folder, base_url = _real_folder(label, self._workspace), self._settings.base_url
        if base_url or not contents.has_sources:
            prefix = _published_prefix(base_url, only_file) if base_url else _folder_url(folder)
            mounts = [Mount(prefix, folder, label, is_root=not only_file)]
            if any(other.prefix == prefix and other.folder != folder for other in self._starts.mounts):
                raise UsageError("--base-url can stand for only one folder")
        else:

            def shown(other: str) -> str:
                return other if os.path.isabs(label) else os.path.relpath(other)

            root = repository_root(folder)
            is_checkout = os.path.exists(os.path.join(root, ".git"))
            mounts = [Mount(_folder_url(site), site, shown(site)) for site in contents.sites]
            mounts.append(
                Mount(_folder_url(root), root, shown(root), False, is_repository=True, is_checkout=is_checkout)
            )
        urls = [url for file in contents.files if (url := self._url_of(file, folder, mounts[-1]))]
        self._starts.urls += urls
        self._starts.mounts = list(dict.fromkeys([*self._starts.mounts, *(mounts if urls else ())]))
        return urls

    def _url_of(self, file: str, folder: str, mount: Mount) -> str | None:
        """The file's URL, or None if it is not to be read."""
        if self._excluded.matches(file, folder):
            return None
        if self._workspace.is_link(file):
            real = self._workspace.real(file)
            if leads_astray(file, mount.folder, self._workspace):
                self._unread.add(file)
                return None
            if mount.is_repository and is_source(real) and self._workspace.is_file(real):
                return self._url_of(real, folder, mount)
        relative = url_path(file[len(mount.folder) :].lstrip(os.sep))
        if self._include and not self._is_included(relative, mount):
            return None
        self._read.add(file)
        return mount.prefix + relative

    def _is_included(self, relative: str, mount: Mount) -> bool:
        """The folders above the target are left out, or `docs` would match all of a checkout in /home/docs."""
        shown = os.path.normpath(os.path.join(url_path(mount.label), relative))
        names = [relative, shown, "/" + relative, "/" + shown]
        if self._settings.base_url or any("file:" in pattern for pattern in self._settings.include):
            names.append(mount.prefix + relative)
        return any(first_match(self._include, name) for name in names)

    def _note_unread(self, files: set[str], label: str) -> None:
        folder = _real_folder(label, self._workspace)
        self._unread.update(file for file in files if not self._excluded.matches(file, folder))


def _can_be_read(file: str, workspace: Workspace) -> bool:
    return bool(format_of_path(file).provides & need.LINKS) or is_text(workspace.head(file))


def _suffix_of(file: str) -> str:
    return clean_text(os.path.splitext(file)[1].lower())


def _real_folder(path: str, workspace: Workspace) -> str:
    folder = workspace.real(path)
    if clean_text(folder) != folder:
        raise UsageError(f"the name of {clean_text(folder)!r} is not valid UTF-8")
    return folder


def _published_prefix(base_url: str, file_name: str) -> str:
    url = split_userinfo(typed_url(base_url))[0].partition("?")[0]
    if file_name:
        url = url.removesuffix(url_path(file_name))
    return url.rstrip("/") + "/"


def _folder_url(folder: str) -> str:
    return file_url(os.path.join(folder, ""))
