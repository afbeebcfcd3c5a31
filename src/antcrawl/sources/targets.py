"""Turns the URLs and paths that the user typed into start URLs, and the folders (mounts) that serve them."""

import os
from collections.abc import Iterable
from urllib.parse import unquote, urlsplit

from antcrawl.config.settings import DEFAULTS, Settings
from antcrawl.extract.registry import Role, suffixes_of
from antcrawl.model.urls import folder_of, host_of, mask_password, split_userinfo, typed_url
from antcrawl.sources.file_lists import Listed, expand_glob, is_glob
from antcrawl.sources.git.commands import may_be_sparse, was_tracked
from antcrawl.sources.starts import Starts
from antcrawl.support.errors import UsageError
from antcrawl.support.workspace import Workspace, WorkTree

Target = str | os.PathLike[str]
Targets = Target | Iterable[Target]

_KNOWN_SUFFIXES = suffixes_of(*Role)


class FolderUrl(str):
    """A listed URL that --remap has led into a folder. It is answered as a link is, and may have no file."""


def as_list(targets: Targets | None) -> list[Target]:
    if targets is None:
        return []
    return [targets] if isinstance(targets, str | os.PathLike) else list(targets)


def read_targets(
    targets: Targets | None, settings: Settings = DEFAULTS, allow_files: bool = True, workspace: Workspace | None = None
) -> Starts:
    starts = Starts(workspace=workspace or WorkTree())
    paths: list[tuple[str, bool]] = []  # each with whether a program listed it
    logins: dict[str, set[str]] = {}  # by site
    in_folders: list[str] = []
    for target in as_list(targets):
        if isinstance(target, FolderUrl):
            in_folders.append(str(target))
            continue
        path = as_path(target) if allow_files or isinstance(target, os.PathLike) else None
        if path is None:
            url, userinfo = split_userinfo(typed_url(os.fspath(target)))
            starts.urls.append(url)
            of_site = logins.setdefault(host_of(url).removeprefix("www."), set())
            if userinfo:
                starts.auth = unquote(userinfo if ":" in userinfo else userinfo + ":")
                of_site.add(starts.auth)
        elif allow_files:
            paths.append((path, isinstance(target, Listed)))
        else:
            raise UsageError(f"{path} is a path, and a URL is needed here")
    if starts.auth and (other_site := next((site for site in logins if logins[site] != {starts.auth}), None)):
        raise UsageError(
            f"the password in one URL would also go to {other_site}; run them apart, or use --auth if all share it"
        )
    if settings.base_url and not paths and starts.urls:
        raise UsageError("--base-url says where a folder or file will be published, but no target is one")
    if paths:
        from antcrawl.sources.local_starts import LocalStarts

        local = LocalStarts(starts, settings)
        for path, is_listed in paths:
            local.add(path, is_listed)
        local.finish()
        checkouts = (mount.folder for mount in starts.mounts if mount.is_checkout)
        if workspace is None and (sparse := next(filter(may_be_sparse, checkouts), None)):
            local.add_left_out(sparse)
    prefixes = tuple(mount.prefix for mount in starts.mounts)
    if stray := next((url for url in in_folders if not url.startswith(prefixes)), None):
        raise UsageError(f"--remap leads a listed URL to {stray}, in no folder that is being checked; name the folder")
    starts.urls = list(dict.fromkeys(starts.urls + in_folders))
    return starts


def refuse_bare_paths(added: Iterable[Target], starts: Targets | None) -> None:
    """Refuse a path such as `author/4`, which would be requested from the host `author`, unless a start is there."""
    for text in map(str, added):
        first = text.strip().partition("?")[0].partition("/")[0]
        if not _looks_like_host(text.partition("?")[0]) or first.lower().endswith((".php", ".asp", ".aspx", ".jsp")):
            url = typed_url(text)
            if all(host_of(url) != host_of(typed_url(str(start))) for start in as_list(starts)):
                raise UsageError(f"{mask_password(text)!r} is not a valid URL: it has no host; write it with https://")


def sites_of_sitemaps(sitemaps: Iterable[str]) -> list[str]:
    """Where to start when `--sitemap URL` is all that was given."""
    return [folder_of(typed_url(sitemap)) for sitemap in sitemaps if "://" in sitemap]


def names_a_file(text: str) -> bool:
    """Whether a line of a list is a file's name, and not a URL or a column's heading."""
    return os.path.isfile(text) or (_is_document(text) and not _looks_like_host(text))


def as_path(target: Target) -> str | None:
    """Give the path that a target names, or None if it is a URL."""
    text = os.fspath(target)
    if text.startswith("file:"):
        from urllib.request import url2pathname

        return url2pathname(urlsplit(text).path)
    if "://" in text:
        return None
    if os.path.lexists(text) or not isinstance(target, str) or not _looks_like_host(text):
        return text
    # `setup.py` looks like a host, but in a list it is a file that has been deleted.
    is_path = expand_glob(text)[1] if is_glob(text) else isinstance(target, Listed) and was_tracked(text)
    return text if is_path else None


def _looks_like_host(text: str) -> bool:
    first = text.strip().split("/")[0]
    if first.startswith((".", "~")) or "\\" in text or "*" in first or _is_document(first):
        return False
    return "." in first or ":" in first or first == "localhost" or text.startswith("//")


def _is_document(name: str) -> bool:
    """Whether a name has a document's suffix. One such as `.org`, which may end a host's name, does not count."""
    return name.lower().endswith((*_KNOWN_SUFFIXES, ".txt", ".pdf", ".docx"))
