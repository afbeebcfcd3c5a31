"""Turns the URLs and paths that the user typed into start URLs, and the folders (mounts) that serve them."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from antcrawl.extract.registry import Role, suffixes_of
from antcrawl.inputs.file_targets import page_files, repository_root
from antcrawl.model.errors import UsageError
from antcrawl.model.packing import clean_text
from antcrawl.model.plan import Mount
from antcrawl.model.urls import folder_of, host_of, split_userinfo, typed_url
from antcrawl.sites.folder import url_path

Target = str | os.PathLike[str]
Targets = Target | Iterable[Target]

_KNOWN_SUFFIXES = suffixes_of(*Role)
_SOURCE_SUFFIXES = suffixes_of(Role.SOURCE)


@dataclass
class Starts:
    urls: list[str] = field(default_factory=list)
    mounts: list[Mount] = field(default_factory=list)
    auth: str | None = None  # taken out of a URL, so that it is never stored or shown


def as_list(targets: Targets | None) -> list[Target]:
    if targets is None:
        return []
    return [targets] if isinstance(targets, str | os.PathLike) else list(targets)


def read_targets(targets: Targets | None, base_url: str | None = None, allow_files: bool = True) -> Starts:
    starts = Starts()
    logins: dict[str, set[str]] = {}  # by site
    for target in as_list(targets):
        path = _as_path(target) if allow_files or isinstance(target, os.PathLike) else None
        if path is None:
            url, userinfo = split_userinfo(typed_url(os.fspath(target)))
            starts.urls.append(url)
            of_site = logins.setdefault(host_of(url).removeprefix("www."), set())
            if userinfo:
                starts.auth = unquote(userinfo if ":" in userinfo else userinfo + ":")
                of_site.add(starts.auth)
        elif allow_files:
            _add_path(starts, path, base_url)
        else:
            raise UsageError(f"{path} is a path, and a URL is needed here")
    if starts.auth and (other_site := next((site for site in logins if logins[site] != {starts.auth}), None)):
        raise UsageError(
            f"the password in one URL would also go to {other_site}; run them apart, or use --auth if all share it"
        )
    if base_url and not starts.mounts and starts.urls:
        raise UsageError("--base-url says where a folder or file will be published, but no target is one")
    starts.urls = list(dict.fromkeys(starts.urls))
    # A URL is served by the first mount that matches: a site, then a repository, then the folder of a single file.
    starts.mounts.sort(key=lambda mount: (not mount.is_root, not mount.is_repository, -len(mount.prefix)))
    return starts


def sites_of_sitemaps(sitemaps: Iterable[str]) -> list[str]:
    """Where to start when `--sitemap URL` is all that was given."""
    return [folder_of(typed_url(sitemap)) for sitemap in sitemaps if "://" in sitemap]


def _as_path(target: Target) -> str | None:
    text = os.fspath(target)
    if text.startswith("file:"):
        from urllib.request import url2pathname

        text = url2pathname(urlsplit(text).path)
    elif "://" in text or (not os.path.lexists(text) and isinstance(target, str) and _looks_like_host(text)):
        return None
    if not os.path.exists(text):
        raise UsageError(f"{clean_text(text)!r} is not a file, a folder or a URL")
    return text


def _looks_like_host(text: str) -> bool:
    first = text.strip().split("/")[0]
    if first.startswith((".", "~")) or "\\" in text or first.lower().endswith(_KNOWN_SUFFIXES):
        return False
    return "." in first or ":" in first or first == "localhost" or text.startswith("//")


def _add_path(starts: Starts, path: str, base_url: str | None) -> None:
    is_folder = os.path.isdir(path)
    label = path if is_folder else os.path.dirname(path) or "."
    folder = os.path.realpath(label)
    if clean_text(folder) != folder:
        raise UsageError(f"the name of {clean_text(folder)!r} is not valid UTF-8")
    files, sites = _files_in(folder) if is_folder else ([os.path.join(folder, os.path.basename(path))], [])
    if not files:
        raise UsageError(f"there is no page to check in {path}")
    prefix = _published_prefix(base_url, "" if is_folder else os.path.basename(path)) if base_url else _file_url(folder)
    if base_url or not any(map(_is_source, files)):
        mounts = [Mount(prefix, folder, label, is_root=is_folder)]
    else:

        def shown(other: str) -> str:
            return os.path.relpath(other) if not os.path.isabs(path) else other

        root = repository_root(folder)
        mounts = [Mount(_file_url(site), site, shown(site)) for site in sites]
        mounts.append(Mount(_file_url(root), root, shown(root), is_root=False, is_repository=True))
    if any(other.prefix == prefix and other.folder != folder for other in starts.mounts):
        raise UsageError("--base-url can stand for only one folder")
    starts.mounts += [mount for mount in mounts if mount not in starts.mounts]
    starts.urls += [prefix + url_path(file[len(folder) :].lstrip(os.sep)) for file in files]


def _files_in(folder: str) -> tuple[list[str], list[str]]:
    """The files to check, and the folders among them that are the root of a built site."""
    files = list(page_files(folder))
    if not any(map(_is_source, files)):
        return files, [folder]
    kept = list(page_files(folder, honour_gitignore=True))
    if not any(map(_is_source, kept)):
        return [file for file in files if not _is_source(file)], [folder]
    sites: list[str] = []
    for file in kept:  # a folder's own files come before those below it
        parent, name = os.path.split(file)
        is_outermost = name == "index.html" and not any(Path(parent).is_relative_to(site) for site in sites)
        if is_outermost and not os.path.exists(os.path.join(parent, ".git")):
            sites.append(parent)
    return kept, sites


def _is_source(file: str) -> bool:
    return file.lower().endswith(_SOURCE_SUFFIXES)


def _published_prefix(base_url: str, file_name: str) -> str:
    url = split_userinfo(typed_url(base_url))[0].partition("?")[0]
    if file_name:
        url = url.removesuffix(url_path(file_name))
    return url.rstrip("/") + "/"


def _file_url(folder: str) -> str:
    return "file:///" + url_path(Path(folder).as_posix().strip("/") + "/").lstrip("/")
