"""Finds signs of a redirect that we cannot read: in a script, in a server's config, or for an unknown plugin."""

import os
import posixpath
import re
from collections.abc import Collection, Iterator
from functools import cached_property
from urllib.parse import quote

from antcrawl.extract.front_matter import split_front_matter
from antcrawl.sources.generators.files import relative
from antcrawl.sources.generators.site import Site
from antcrawl.sources.moves.answers import Published, page_key

_NAMED_FOR_IT = re.compile(r"redirect|rewrite|htaccess|nginx|caddyfile|^(?:firebase|staticwebapp\.config)\.json$", re.I)
_MAY_HOLD_CODE = re.compile(r"\.(?:[cm]?[jt]sx?|py|rb|ya?ml|toml|json|conf)$")
_PROSE = (".md", ".mdx", ".rst", ".adoc", ".png", ".jpg", ".svg")
_WORD = re.compile(r"(?:[\w/%@+~-]|\.(?!\*))+")
_OPEN_ENDED = re.compile(
    r"(/[\w./-]*[\w-])/?(?:\*|\(?\.[*+]|\(\[|:[a-z]|\$\{)|(?:With|replace)\(\s*['\"`](/[\w./-]*[\w-])"
)
_OF_A_PLUGIN = re.compile(r"(?im)^[ \t]*[\w-]*(?:redirect|alias|old|previous|former)[\w-]* *[:=].*(?:\n[ \t-].*)*")


class Mentions:
    """What the files that may make redirects name. The strings of the lists that we do read are left out."""

    def __init__(self, published: Published, earlier: Site, changed: Collection[str]) -> None:
        self._published, self._site, self._earlier, self._changed = published, published.site, earlier, changed

    def holder_of(self, url: str, old_path: str) -> str | None:
        """Give a file that names the URL or its old source, or that has a pattern for a folder above it."""
        names, folders = self._index
        urls = (url, quote(url), self._published.base[:-1] + url)
        keys = [_key(one) for one in urls]
        if not _MAY_HOLD_CODE.search(old_path):  # A config that imports a list of redirects names none of its URLs.
            keys.append(_key(relative(old_path, self._earlier.sources)))
        holders = [names.get(key) for key in keys if key]
        while (url := posixpath.dirname(url.rstrip("/"))) not in ("", "/"):
            holders.append(folders.get(url))
        return next(filter(None, holders), None)

    @cached_property
    def _index(self) -> tuple[dict[str, str], dict[str, str]]:
        names: dict[str, str] = {}
        folders: dict[str, str] = {}
        for path, text in self._texts():
            names |= {
                _key(word): path for word in _WORD.findall(text) if "/" in word or word.endswith((".html", *_PROSE))
            }
            folders |= {one or other: path for one, other in _OPEN_ENDED.findall(text)}
        return names, folders

    def _texts(self) -> Iterator[tuple[str, str]]:
        site, workspace = self._site, self._site.workspace
        near = {site.repository, site.folder, site.sources}
        near |= {site.path_in(site.folder, name) for name in ("static", "public", "data", "_data", "src", "scripts")}
        beside = {os.path.join(folder, name) for folder in near for name in workspace.listing(folder)}
        for path in sorted(beside.union(self._changed)):
            name = os.path.basename(path)
            if not (workspace.is_file(path) and workspace.stays_in(path, site.repository)):
                continue
            if name.lower().endswith((*_PROSE, *site.page_suffixes)):
                yield path, self._unread_keys(path) if path in self._changed else ""
            elif _NAMED_FOR_IT.search(name) or _NAMED_FOR_IT.search(os.path.basename(os.path.dirname(path))):
                yield path, self._unread(path)
            elif _MAY_HOLD_CODE.search(name) and "lock" not in name:
                yield path, _after_the_word(self._unread(path))

    def _unread_keys(self, path: str) -> str:
        """Give the keys of a page's front matter that a plugin may take for old URLs, with their values."""
        matter = split_front_matter(self._site.workspace.text(path))
        found = _OF_A_PLUGIN.findall(matter.text) if matter and self._site.has_url(path) else ()
        return "\n".join(one for one in found if not one.lower().startswith(self._site.alias_keys))

    def _unread(self, path: str) -> str:
        """Give a file's text without its comments, and without the lines of the entries that we read."""
        text = self._site.workspace.text(path)
        entries = (entry for one in self._published.lists for entry in one.entries)
        spans = sorted((one.start, one.end) for entry in entries for one in (entry.old, entry.new) if one.path == path)
        pieces = [
            text[start:end] for (_, start), (end, _) in zip([(0, 0), *spans], [*spans, (len(text), 0)], strict=True)
        ]
        return re.sub(r"(?m)^[ \t]*(?:#|//).*", "", "".join(pieces))


def _after_the_word(text: str) -> str:
    """Keep each line that speaks of redirects, with the deeper lines below it. A menu may name a lost page too."""
    kept, depth = [], None
    for line in filter(str.strip, text.split("\n")):
        indent = len(line) - len(line.lstrip())
        if depth is not None and indent <= depth:
            depth = None
        if depth is None and "redirect" in line.lower():
            depth = indent
        if depth is not None:
            kept.append(line)
    return "\n".join(kept)


def _key(name: str) -> str:
    return page_key("/" + name.removesuffix(".rst").lstrip("./"))
