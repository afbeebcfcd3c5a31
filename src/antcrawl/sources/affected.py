"""Finds the files whose links a change can break, so that the others need not be parsed.

An edit of a page's text reaches other pages only through the anchors that it loses, and a link to one has to spell its
name. Whatever can do more, such as a config, a template, front matter or an include, may affect every file. So
does every case of doubt. A new page can take, and a deleted file can break, only the links that spell its name or URL.
"""

import os
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from antcrawl.config.settings import Settings
from antcrawl.extract.extractor import Resource
from antcrawl.extract.front_matter import split_front_matter
from antcrawl.extract.registry import ASCIIDOC, format_of_path
from antcrawl.model.links import Anchor
from antcrawl.model.plan import Plan, SiteRoot
from antcrawl.sources.difference import Difference, url_in
from antcrawl.sources.file_targets import is_page, is_source
from antcrawl.sources.generators.files import front_matter, table
from antcrawl.sources.generators.registry import Sites, site_at
from antcrawl.sources.generators.site import Site
from antcrawl.sources.host_configs import HOST_CONFIGS
from antcrawl.sources.sites import find_sites
from antcrawl.support.errors import UsageError
from antcrawl.support.saved_text import decode_saved_text
from antcrawl.support.workspace import MAX_PARSED_BYTES, Kind, Workspace

_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".webp", ".avif", ".ico", ".mp4", ".mov", ".webm", ".mp3")
# A generator or a host may read these without any page naming them.
_MAY_CONFIGURE = re.compile(
    r"\.(?:ya?ml|toml|json|[cm]?[jt]sx?|py|rb|vue|css|xml|mod|lock)$|/[^./]*$"
    r"|/(?:[._][^/]*|layouts|themes|overrides)(?:/|$)"
)
_OF_TEMPLATES = re.compile(r"/(?:_includes|_layouts|layouts|themes|overrides)/")
_REDIRECTS = re.compile(rb"redirect(?!_from)|refresh")
_INCLUDES = re.compile(rb"include|import|readfile|8<|\{\{[<%]|\{%")
_MAX_PATTERNS = 20  # Searching for more would take longer than checking.
_INCLUDES_REACH = 2000  # A snippet's block may name a file this many bytes after its mark.
# In AsciiDoc, attributes and conditions pass between a file and those that it includes, in both directions.
_ASCIIDOC_STATE = re.compile(r"^(?::|include::|if|endif|[-.=+/`]{3}|.*\b(?:tag|end)::).*", re.MULTILINE)
_ESCAPED_LETTER = re.compile(rb"#[^\s)\"'<>]{0,200}?(?:%(?:3\d|[46][1-9a-f]|[57][\da])|&#)")
_ESCAPED_NAME = rb"%(?:3\d|[46][1-9a-f]|[57][\da])|&#(?:x[3-7]|[4-9]\d|1[012]\d)"
# On a site, a link such as `../` may lead to any page.
_ONLY_DOTS = rb"""\.(?:(?<=[("'<=:]\.)|(?<=[(:]\s\.)|(?<=\s\.)(?=\.?/))[./]*+(?![^#?)"'>\s])"""
_BETWEEN_WORDS = rb"(?:%[\da-f]{2}|&#?\w{2,8};|[^a-z\d]){0,80}?"


class _AllAffectedError(Exception):
    pass


@dataclass
class _Mentions:
    """Patterns for what an affected file has to mention, in lower case."""

    anchors: set[bytes] = field(default_factory=set)
    files: set[bytes] = field(default_factory=set)
    parts: set[bytes] = field(default_factory=set)  # These name files that a page may include.
    unspelt: list[bytes] = field(default_factory=list)  # These find links that need not spell a file's name.
    included: set[str] = field(default_factory=set)  # A page that came or went includes the files at these paths.


def affected_files(difference: Difference, plan: Plan, checked: Collection[str], settings: Settings) -> set[str] | None:
    """Give those of the checked files, and of their sites' menus, that may have a new finding. None means any."""
    edited = {path for path in difference.edited | difference.added if not _is_picture(path)}
    if difference.unknown or difference.untracked:
        return None
    if not all(path in checked for path in edited & difference.added):
        return None
    if len(edited | difference.deleted) > max(10, len(checked) // 4):  # Comparing costs more than checking.
        return None
    try:
        mentions = _mentions_of(difference, plan, edited, settings)
        if difference.deleted:
            _add_deleted(mentions, difference, plan, settings)
        search = _Search(difference, plan, settings, mentions)
        found, menus = {*filter(search.is_in_file, checked), *edited, *mentions.included}, search.menus()
    except _AllAffectedError:
        return None
    return menus | {path for path in checked if path in found or (edited and difference.after.is_link(path))}


def _mentions_of(difference: Difference, plan: Plan, edited: set[str], settings: Settings) -> _Mentions:
    pages = {path for path in edited if is_page(path) or is_source(path)}
    for path in edited:
        if (_OF_TEMPLATES if path in pages else _MAY_CONFIGURE).search(
            path[len(difference.root) :].replace(os.sep, "/")
        ):
            raise _AllAffectedError
    own = Plan("check", list(filter(None, (url_in(plan, path) for path in pages))), plan.mounts)
    sites, mentions = Sites(find_sites(own, settings, [], difference.after, difference), difference.after), _Mentions()
    for path in edited:
        site = sites.site_of(path) if path in pages else None
        stem = _spelling(os.path.splitext(os.path.basename(path))[0])
        if path not in pages:
            mentions.files.add(_spelling(os.path.basename(path)))
        elif path in difference.added:
            mentions.files.update(map(_spelling, _names_of_page(path, difference.after, site)))
            mentions.included |= _parts_of(path, site)
        else:
            (old, old_state), (new, new_state) = (
                _outside_of(path, side, site) for side in (difference.before, difference.after)
            )
            if old_state != new_state or not all(isinstance(lost, str) for lost in old - new):
                raise _AllAffectedError
            mentions.anchors.update(_spelling(str(lost)) for lost in old - new)
        if (
            not site or path in difference.added
        ):  # It may be part of a page of some site, by rules that were not applied here.
            mentions.parts.add(stem)
    return mentions


def _add_deleted(mentions: _Mentions, difference: Difference, plan: Plan, settings: Settings) -> None:
    before, deleted = difference.before, difference.deleted
    pages = {path for path in deleted if is_page(path) or is_source(path, before)}
    for path in deleted:
        name = path[len(difference.root) :].replace(os.sep, "/")
        is_setting = not _is_picture(path) and (_OF_TEMPLATES if path in pages else _MAY_CONFIGURE).search(name)
        if is_setting or before.kind(path) is not Kind.FILE or not difference.after.is_folder(os.path.dirname(path)):
            raise _AllAffectedError
    if any(before.real(path) in deleted for path in difference.earlier_links()):  # The file had another name.
        raise _AllAffectedError
    own = Plan("check", list(filter(None, (url_in(plan, path) for path in pages))), plan.mounts)
    sites = Sites(find_sites(own, settings, [], before), before)
    for path in deleted:
        # A link may leave out the suffix, a language before that, and a date or a number at the start.
        stem = os.path.basename(path).partition(".")[0]
        names = [stem.lstrip("0123456789-_ ") or stem]
        if path in pages:
            site = sites.site_of(path)
            names += _names_of_page(path, before, site)[1:]
            mentions.included |= _parts_of(path, site)
            names += _names_in_matter(front_matter(before.text(path)) or {}, site) if site else ()
            names += (name.rpartition("/")[2] for name in (site.names_of(path) if site else ()))
        mentions.files.update(map(_spelling, names))
        mentions.parts.update([] if _is_picture(path) else [_spelling(names[0])])
    mentions.unspelt = [_ESCAPED_NAME, *([_ONLY_DOTS] if pages else [])]


def _names_in_matter(matter: dict[str, Any], site: Site) -> Iterator[str]:
    """Yield a page's ids, and for each of its tags a word that any slug keeps. A tag goes with its last page."""
    values = {str(key).lower(): value for key, value in (table(matter.get("params")) | matter).items()}
    for key in ("id", "uid", *site.taxonomies()):
        value = values.get(key.lower()) or []
        for term in value if isinstance(value, list) else [value]:
            yield max(re.split(r"[^A-Za-z0-9]", str(term)), key=len)


def _names_of_page(path: str, workspace: Workspace, site: Site | None) -> list[str]:
    """Give the names by which a link may reach a page. One to an index page needs none, as in `../`."""
    folder, stem = os.path.split(os.path.splitext(path)[0].lower())
    is_index = stem.split(".")[0] in ("index", "_index", "readme", os.path.basename(folder))
    if is_index or workspace.is_link(path) or format_of_path(path) is ASCIIDOC:
        raise _AllAffectedError
    urls = site.urls_of(path) if site else ()
    return [
        stem,
        *(url.removesuffix("index.html").rstrip("/").rpartition("/")[2].removesuffix(".html") for url in urls),
    ]


def _parts_of(page: str, site: Site | None) -> set[str]:
    """Give a page and the files that it includes, whose links may be read from another page without it."""
    parts, pending = set(), [page]
    while site and pending:
        if (path := pending.pop()) not in parts:
            parts.add(path)
            if site.shared_state(path, text := site.read(path)) != site.shared_state(path, ""):
                raise _AllAffectedError
            pending += site.included(path, text)
    return parts


def _outside_of(path: str, workspace: Workspace, site: Site | None) -> tuple[set[Anchor], object]:
    """Give what other files can see of a page: its anchors, and the rest, which is only compared."""
    data, form = workspace.head(path, MAX_PARSED_BYTES), format_of_path(path)
    try:
        resource = Resource("file:///", data, needs_links=False, site=site, path=path, workspace=workspace)
        document = form.extract(resource)
    except Exception:  # The check itself will say what is wrong with the file.
        raise _AllAffectedError from None
    text = decode_saved_text(data).replace("\r\n", "\n")
    may_forward = is_page(path) and "refresh" in text.lower()
    if document.problem or document.excess or len(data) == MAX_PARSED_BYTES or may_forward:
        raise _AllAffectedError
    anchors, matter = set(document.anchors or ()), split_front_matter(text)
    state: list[object] = [matter and matter.text, form is ASCIIDOC and _ASCIIDOC_STATE.findall(text)]
    state.append(is_page(path) and "<script" in text.lower())  # Scripts may make anchors.
    if site:
        anchors.update(site.own_anchors(path, text))
        return anchors, (state, list(site.included(path, text)), site.shared_state(path, text))
    return anchors, state


class _Search:
    """Looks for the mentions. It raises `_AllAffectedError` where one may lead other links to what has changed."""

    def __init__(self, difference: Difference, plan: Plan, settings: Settings, mentions: _Mentions) -> None:
        self._difference, self._plan, self._settings, self._mentions = difference, plan, settings, mentions
        self._names, self._parts = _any_of(mentions.anchors | mentions.files), _any_of(mentions.parts)
        self._unspelt = _any_of(mentions.unspelt)
        self._links = _any_of({b"#" + anchor for anchor in mentions.anchors} | mentions.files)
        self._changed = difference.added | difference.deleted | difference.edited

    def is_in_file(self, path: str) -> bool:
        if not (self._names or self._parts):
            return False
        data = _searchable(self._difference.after, path)
        near_include = (_is_included(data, match.start()) for part in self._parts for match in part.finditer(data))
        if any(near_include) and self._may_include_change(path):
            raise _AllAffectedError
        if not (_has_any(self._names, data) or (self._mentions.anchors and _ESCAPED_LETTER.search(data))):
            return _has_any(self._unspelt, data)
        if any(_REDIRECTS.search(part) and _has_any(self._names, part) for part in _where_it_may_redirect(path, data)):
            raise _AllAffectedError
        return True

    def menus(self) -> set[str]:
        """Give the files of navigation that have a mention, after ruling out one in a redirect or a style sheet."""
        if not self._links:
            return set()
        difference = self._difference
        are_all_pages = all(is_page(path) or is_source(path, difference.before) for path in self._changed)
        endings = (*(os.sep + name for name in HOST_CONFIGS), *([] if are_all_pages else [".css"]))
        ends = [end for site in self._sites.by_root.values() for end in site.redirects.values()]
        menus: set[str] = set()
        if self._roots:
            from antcrawl.sources.navigation.navigation import navigation_of
            from antcrawl.sources.navigation.redirect_targets import REDIRECT

            files = navigation_of(self._roots, difference.after).files
            menus = set(filter(self._has_link, files))
            ends += (entry.link for path in menus for row, entry in files[path] if row.element == REDIRECT)
        is_redirected_to = _has_any(self._links, "\n".join(ends).encode(errors="replace").lower())
        if is_redirected_to or any(self._has_link(path) for path in difference.paths() if path.endswith(endings)):
            raise _AllAffectedError
        return menus

    def _has_link(self, path: str) -> bool:
        return _has_any(self._links, _searchable(self._difference.after, path))

    def _may_include_change(self, path: str) -> bool:
        """Ask the sites about Markdown. Any of them may read a file that none owns, as a part of some page."""
        if not path.endswith((".md", ".mdx")):
            return True
        roots = [root] if (root := self._sites.root_of(path)) else self._roots
        try:  # Some sites name only the files that exist.
            sites = [site_at(one, side) for one in roots for side in (self._difference.before, self._difference.after)]
        except UsageError:
            return True
        parts = (part for site in sites for part in site.included(path, site.read(path)))
        return not set(map(os.path.basename, self._changed)).isdisjoint(map(os.path.basename, parts))

    @cached_property
    def _roots(self) -> list[SiteRoot]:
        return find_sites(self._plan, self._settings, [], self._difference.after, self._difference)

    @cached_property
    def _sites(self) -> Sites:
        return Sites(self._roots, self._difference.after)


def _where_it_may_redirect(path: str, data: bytes) -> list[bytes]:
    """Give each line of a page, and of a source file its front matter and its `<meta>` tags."""
    if is_page(path):
        return data.split(b"\n")
    matter = split_front_matter(data.decode(errors="replace").replace("\r", "").lstrip("\ufeff"))
    return [matter.text.encode() if matter else b"", *re.findall(rb"<meta[^<>]*", data)]


def _has_any(patterns: list[re.Pattern[bytes]], data: bytes) -> bool:
    return any(pattern.search(data) for pattern in patterns)


def _is_included(data: bytes, at: int) -> bool:
    """Tell whether a name is on the line of an include, or in the block of a snippet."""
    near = data[max(0, at - _INCLUDES_REACH) : at]
    return bool(_INCLUDES.search(near.rpartition(b"\n")[2])) or b"8<" in near


def _searchable(workspace: Workspace, path: str) -> bytes:
    data = workspace.head(path, MAX_PARSED_BYTES)
    return (decode_saved_text(data).encode(errors="replace") if b"\0" in data[:64] else data).lower()


def _spelling(name: str) -> bytes:
    """Make a pattern for every way to write a name: its ASCII words, with anything else between them."""
    words = re.findall(rb"[a-z\d]+", name.encode(errors="replace").lower())
    if not words:
        raise _AllAffectedError
    return _BETWEEN_WORDS.join(words)


def _any_of(patterns: Iterable[bytes]) -> list[re.Pattern[bytes]]:
    """Keep the patterns apart, since each then starts with a plain word, which is quick to find."""
    compiled = list(map(re.compile, patterns))
    if len(compiled) > _MAX_PATTERNS:
        raise _AllAffectedError
    return compiled


def _is_picture(path: str) -> bool:
    return path.lower().endswith(_PICTURES)
