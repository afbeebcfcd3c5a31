"""From what the user typed to starts and mounts."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote, urlsplit

from antcrawl.model.errors import UsageError
from antcrawl.model.packing import clean_text
from antcrawl.model.plan import Mount
from antcrawl.model.urls import split_userinfo, typed_url
from antcrawl.net.folder import MEDIA_TYPES, page_urls, url_path

Target = str | os.PathLike[str]
Targets = Target | Iterable[Target]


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
    for target in as_list(targets):
        path = _as_path(target) if allow_files or isinstance(target, os.PathLike) else None
        if path is None:
            url, userinfo = split_userinfo(typed_url(os.fspath(target)))
            starts.urls.append(url)
            if userinfo:
                starts.auth = unquote(userinfo if ":" in userinfo else userinfo + ":")
        elif allow_files:
            _add_path(starts, path, base_url)
        else:
            raise UsageError(f"{path} is a path, and a URL is needed here")
    if base_url and not starts.mounts and starts.urls:
        raise UsageError("--base-url says where a folder or file will be published, but no target is one")
    starts.urls = list(dict.fromkeys(starts.urls))
    starts.mounts.sort(key=lambda mount: (not mount.is_root, -len(mount.prefix)))  # the first that matches answers
    return starts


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
    if first.startswith((".", "~")) or "\\" in text or first.lower().endswith((*MEDIA_TYPES, ".md")):
        return False
    return "." in first or ":" in first or first == "localhost" or text.startswith("//")


def _add_path(starts: Starts, path: str, base_url: str | None) -> None:
    is_folder = os.path.isdir(path)
    label = path if is_folder else os.path.dirname(path) or "."
    folder = os.path.realpath(label)
    if clean_text(folder) != folder:
        raise UsageError(f"the name of {clean_text(folder)!r} is not valid UTF-8")
    prefix = _published_prefix(base_url, "" if is_folder else os.path.basename(path)) if base_url else _file_url(folder)
    mount = Mount(prefix, folder, label, is_root=is_folder)
    for other in starts.mounts:
        if other.prefix == prefix and other.folder != folder:
            raise UsageError("--base-url can stand for only one folder")
    if mount not in starts.mounts:
        starts.mounts.append(mount)
    if is_folder:
        pages = list(page_urls(mount))
        if not pages:
            raise UsageError(f"there is no page to check in {path}")
        starts.urls += pages
    else:
        starts.urls.append(prefix + url_path(os.path.basename(path)))


def _published_prefix(base_url: str, file_name: str) -> str:
    url = split_userinfo(typed_url(base_url))[0].partition("?")[0]
    if file_name:
        url = url.removesuffix(url_path(file_name))
    return url.rstrip("/") + "/"


def _file_url(folder: str) -> str:
    return "file:///" + url_path(Path(folder).as_posix().strip("/") + "/").lstrip("/")
