"""The files that a repository has lately lost, by the ends of their paths, which most generators keep in a URL."""

import os
import re

from antcrawl.sources.git.commands import ask
from antcrawl.sources.git.history import listed_files, listed_paths
from antcrawl.support.workspace import Workspace

_COMMITS = 100
_DELETED = ("--no-renames", "--relative", "-z", "--name-only", "--diff-filter=D")


def ending_of(path: str) -> tuple[str, ...]:
    """The last two names of a path, as a page's source and its URL both have them."""
    page = re.sub(r"(?:/(?:_?index|readme))?(?:\.(?:mdx?|html))?/?$", "", path.replace(os.sep, "/").lower(), count=1)
    return tuple(page.split("/")[-2:])


def removed_endings(top: str, workspace: Workspace) -> set[tuple[str, ...]]:
    """The endings of the files that recent commits or the work tree removed, which no file has now."""
    recent = ask(top, "rev-list", f"-{_COMMITS}", "HEAD") or ""
    log = ("log", "--no-show-signature", "--no-walk", "--stdin", "--format=", *_DELETED)
    committed = ask(top, *log, given=recent) if recent else ""
    staged = ask(top, "diff-index", "--cached", *_DELETED, "HEAD", "--") if recent else ""
    names = f"{committed or ''}\0{staged or ''}".split("\0")
    known = {*(os.path.join(top, name.strip("\n")) for name in names if name), *workspace.once(listed_paths, top)}
    present = listed_files(top, workspace)
    gone = set(map(ending_of, known.difference(present)))
    return gone and gone.difference(map(ending_of, present))
