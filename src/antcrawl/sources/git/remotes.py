"""Where a checkout's files are shown on the web. It reads Git's own files, since starting Git would slow each check."""

import os
import re
from collections.abc import Iterator
from pathlib import Path

from antcrawl.sources.git.commands import ask

_REMOTE = re.compile(r'^\[remote "(origin|upstream)"\][^\[]*?^\s*url\s*=\s*"?([^\s"]+)', re.MULTILINE)
_ADDRESS = re.compile(r"(?:[\w+]+://)?(?:[^@/]*@)?([\w-]+\.[\w.-]+)(?::\d+(?=/))?[:/]+([\w.-]+/[\w./-]+?)(?:\.git)?/?")
# Such a branch is another version of the files, and not a change that will be merged into the default branch.
_OTHER_VERSION = re.compile(
    r"(?:stable|releases?|maint\w*|support|lts|gh-pages)(?:[-_/].*)?|(?:\w+[-_/])?v?\d+(?:\.[\dx]+)+|v\d+"
)
_USUAL_DEFAULTS = ("main", "master")


def file_prefixes(repository: str) -> Iterator[str]:
    """Yield the starts of the URLs that show the default branch's files. They lack a scheme, and end in a slash.

    There are none if another version is checked out.
    """
    own = _pointed_to(os.path.join(repository, ".git"), "gitdir:")
    shared = _shared_folder(own)
    head = _read(own, "HEAD").strip().removeprefix("ref: refs/heads/")
    for remote, url in _REMOTE.findall(_read(shared, "config")):
        default = _default_branch(shared, remote)
        if (address := _ADDRESS.fullmatch(url)) and (head == default or not _OTHER_VERSION.fullmatch(head)):
            for branch in filter(None, (default, default and f"refs/heads/{default}", "HEAD")):
                yield from _prefixes(address[1].lower(), address[2], branch)


def has_branch(repository: str, name: str) -> bool:
    own = _pointed_to(os.path.join(repository, ".git"), "gitdir:")
    shared, refs = _shared_folder(own), [f"refs/{kind}/{name}" for kind in ("heads", "remotes/origin")]
    return any(_read(shared, ref) or f" {ref}\n" in _read(shared, "packed-refs") for ref in refs)


def is_at_tag(repository: str) -> bool:
    """Whether a tag is checked out, and no branch ends there."""
    names = ask(repository, "for-each-ref", "--points-at=HEAD", "--format=%(refname)") or ""
    return "refs/tags/" in names and "refs/heads/" not in names and "refs/remotes/" not in names


def _prefixes(host: str, project: str, branch: str) -> Iterator[str]:
    """These are GitHub's views, GitLab's, Gitea's and Bitbucket's."""
    views = ["blob", "tree", "raw", "blame", "edit"]
    views += [*(f"-/{view}" for view in views), "src/branch", "raw/branch", *["src"] * (host == "bitbucket.org")]
    yield from (f"{host}/{project}/{view}/{branch}/" for view in views)
    if host == "github.com":
        yield f"raw.githubusercontent.com/{project}/{branch}/"


def _default_branch(git: str, remote: str) -> str | None:
    """A clone notes it. A checkout in CI does not, and then only one of the usual names may be there."""
    start = f"refs/remotes/{remote}/"
    if noted := _read(git, start + "HEAD").strip().partition(f"ref: {start}")[2]:
        return noted
    if noted := os.environ.get("CI_DEFAULT_BRANCH", ""):
        return noted
    packed, target = _read(git, "packed-refs"), os.environ.get("GITHUB_BASE_REF")
    if target and target not in _USUAL_DEFAULTS:  # This is a pull request for another branch.
        return None
    known = [
        name
        for name in _USUAL_DEFAULTS
        if name == target
        or any(_read(git, ref) or f" {ref}\n" in packed for ref in (start + name, f"refs/heads/{name}"))
    ]
    return known[0] if len(known) == 1 else None


def _shared_folder(own: str) -> str:
    return _pointed_to(os.path.join(own, "commondir"), "") if _read(own, "commondir") else own


def _pointed_to(path: str, label: str) -> str:
    """Follow a file that names a folder, as a linked work tree has in place of `.git`."""
    named = _read(path, "").removeprefix(label).strip()
    return os.path.normpath(os.path.join(os.path.dirname(path), named)) if named else path


def _read(folder: str, name: str) -> str:
    try:
        return path.read_text("utf-8", "replace") if (path := Path(folder, name)).is_file() else ""
    except (OSError, ValueError):
        return ""
