"""Spells a link anew after a move, by analogy: whatever name of its target it used, it uses the same name's new value.

A file has several names: its path, its path without the suffix, its URL and its ids. A link gives one of them from
its own page, or gives the end of one after a start that stays as it is, such as `/`, `@site/` or a host. These are only
proposals, and the likeliest comes first. Reading the page again tells which one works.
"""

import os
import posixpath
import re
from collections.abc import Iterator
from typing import NamedTuple
from unicodedata import normalize
from urllib.parse import unquote

from antcrawl.extract.registry import OTHER, format_of_path
from antcrawl.fixes.history.moves import is_index
from antcrawl.fixes.moving.move import Move
from antcrawl.fixes.moving.side import Lead, Side
from antcrawl.fixes.spelling import split_address, ways_to_file, ways_to_name
from antcrawl.index.parsed_files import suffix_of
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.generators.site import Site
from antcrawl.support.text import shared_length

_IN_A_TAG = re.compile(
    r"""\{(?:\{[<%]\s*(?:rel)?ref\s+(?:path=)?["`]?|%-?\s*(?:link|post_url)\s+["']?|\{-?\s*["'])([^"'`\s#]+)"""
)
_AFTER_A_VARIABLE = re.compile(r".*\}(?=[^{}]+$)")
_OF_A_BUNDLER = re.compile(r"\.vitepress|\.vuepress|(?:docusaurus|astro|next)\.config")
_IN_A_MODULE = re.compile(r"/modules/([^/]+)/(page|image|partial|example|attachment)s/(.+)")
_ORDER = re.compile(r"/\d+[._-](?=\D)")  # Many generators leave such a number out of the URL.
_ENDING = re.compile(r"(?:(?:^|/)index)?\.html$|/index$|/?$")


class Change(NamedTuple):
    """A page and the target of one of its links, each before and after the move."""

    old_page: str
    page: str
    old_target: str
    target: str


class _Name(NamedTuple):
    old: str  # Like a path, it starts with a slash and ends without one.
    new: str
    is_url: bool = False
    ending: str | None = None  # If the link's own ending does not suit the new name, this one does.


class Speller:
    def __init__(self, before: Side, after: Side, move: Move) -> None:
        self._before, self._after, self._move = before, after, move
        self._successors = {old: after.sites[new] for old, new in before.successors(after, move).items()}

    def ways(self, change: Change, lead: Lead, now: Lead | None, is_wikilink: bool) -> Iterator[str]:
        """Propose targets for a link that was `lead`, and that is `now` while it stays as it is written."""
        seen = {lead.raw}
        is_data = is_wikilink or format_of_path(change.page) is OTHER
        for start, end in _addresses(lead.raw):
            address = lead.raw[start:end]
            for path in self._paths(change, unquote(address), now, is_wikilink):
                for way in _written(path, address, is_data):
                    if (raw := lead.raw[:start] + way + lead.raw[end:]) not in seen:
                        seen.add(raw)
                        yield raw
        # It may have worked through a redirect. An inferred site takes too many spellings to prove a new style.
        site = self._after.files.site_of(change.page)
        if lead.works and not is_wikilink and not (site and site.is_inferred):
            start, end = next(_addresses(lead.raw))
            ways = ways_to_file(self._after.files, change.target, change.page, change.old_target, lead.raw[start:end])
            yield from (raw for way in ways if (raw := lead.raw[:start] + way + lead.raw[end:]) not in seen)

    def exact_way(self, change: Change, lead: Lead) -> str | None:
        """Respell a relative link that named its target exactly, and no longer does.

        It may work all the same, since a browser stops `../` at the root and some generators search. Their builds
        complain of that, and a base path or a namesake would break it.
        """
        start, end = next(_addresses(lead.raw))
        written = lead.raw[start:end]
        if not (address := unquote(written)) or address.startswith("/") or ":" in address:
            return None
        if not address.startswith(".") and self._works_anywhere(change, lead):
            return None
        readings = list(self._readings(change, address, is_implied=False))
        for name, stem, _, folder in readings:
            if _loose(posixpath.normpath(f"top{folder}/{stem}")) == _loose(posixpath.normpath("top" + name.new)):
                return None
        paths = (self._dotted(change.page, address, _path_to(name, ending, at)) for name, _, ending, at in readings)
        return next((lead.raw[:start] + _written(path, written, False)[0] + lead.raw[end:] for path in paths), None)

    def _works_anywhere(self, change: Change, lead: Lead) -> bool:
        """Whether a bare name leads to its target from any folder, as where a site's links start at its top."""
        if not (site := self._after.files.site_of(change.page)):
            return True
        page = os.path.join(site.sources, "any folder", os.path.basename(change.page))
        found = site.find(page, site.expand(page, lead.raw, "a"), "a")
        return bool(found and not found.fault and found.path == change.target)

    def _paths(self, change: Change, address: str, now: Lead | None, is_wikilink: bool) -> Iterator[str]:
        is_dotted, is_rooted = address.startswith("."), address.startswith("/") or "://" in address
        if is_wikilink and not is_dotted:
            yield from self._by_name(change, address, has_start=False)
        if not is_dotted:
            yield from _antora_ids(change, address)
        if not is_rooted:
            yield from (self._dotted(change.page, address, path) for path in self._relative(change, address))
        if not address.startswith("../"):
            yield from self._by_name(change, address, has_start=True)
        if not is_rooted:
            yield from (self._dotted(change.page, address, path) for path in self._rebased(change, address, now))
        if not (is_rooted or is_dotted):
            yield from self._by_name(change, address, has_start=False)

    def _relative(self, change: Change, address: str) -> Iterator[str]:
        return (_path_to(name, ending, folder) for name, _, ending, folder in self._readings(change, address, True))

    def _readings(self, change: Change, address: str, is_implied: bool) -> Iterator[tuple[_Name, str, str, str]]:
        """Yield each name that a relative address gave: with the address's two parts, and its new starting folder."""
        for name in self._names(change, address):
            stem, ending = _without_ending(address, name)
            folders = self._folders(change, name.is_url)
            if is_implied and suffix_of(stem) and not name.is_url:
                # From a folder above the repository, a link would hold the name of its checkout.
                top = _posix(self._move.top).rstrip("/") + "/"
                folders += (one for one in _implied_folders(change, stem, name.old) if f"{one[1]}/".startswith(top))
            for old_folder, folder in folders:
                if _loose(posixpath.normpath(posixpath.join(old_folder, stem))) == _loose(name.old):
                    yield name, stem, ending, folder

    def _by_name(self, change: Change, address: str, has_start: bool) -> Iterator[str]:
        """Replace the part of the address that is the end of a name. With no start, try ever longer ends."""
        for name in self._names(change, address):
            stem, ending = _without_ending(address, name)
            written, old, new = stem.split("/"), name.old.rstrip("/").split("/"), name.new.rstrip("/").split("/")
            count = shared_length([*map(_loose, written[::-1])], [*map(_loose, old[:0:-1])])
            if count and " " in written[-1] and " " not in old[-1]:  # A wiki reads a space as a hyphen.
                new[-1] = new[-1].replace("-", " ")
            if not has_start and count == len(written):
                is_whole = count > 1 and name.is_url and count == len(old) - 1
                sizes = range(len(new) - 1 if is_whole else min(count, len(new) - 1), len(new))
                yield from (_joined("/".join(new[-size:]), ending) for size in sizes[:4])
            elif has_start and (count or name.old == "/"):
                above = old[: len(old) - count]
                if new[: len(above)] == above:
                    yield _joined("/".join([*written[: len(written) - count], *new[len(above) :]]) or "/", ending)

    def _rebased(self, change: Change, address: str, now: Lead | None) -> Iterator[str]:
        """Give the same place from the page's new folder, or from the folder at which the link is seen to start."""
        slash = "/" if address.endswith("/") else ""
        for is_url in (False, True):
            for old_folder, folder in self._folders(change, is_url):
                yield _joined(posixpath.relpath(posixpath.join(old_folder, address), folder), slash)
        if now and os.path.isabs(now.target) and (place := _posix(now.target)).endswith("/" + address.rstrip("/")):
            yield _joined(posixpath.relpath(_posix(change.target), place.removesuffix(address.rstrip("/"))), slash)

    def _names(self, change: Change, address: str) -> Iterator[_Name]:
        old, new = _posix(change.old_target), _posix(change.target)
        yield _Name(old, new)
        (original, moved), *translations = self._move.pairs
        for translation, _ in translations:  # A link that names the original may lead to one.
            if is_within(change.old_target, translation):
                rest = change.old_target[len(translation) :]
                yield _Name(_posix(original + rest), _posix(moved + rest))
        for root, site in self._before.sites.items():
            if not (later := self._successors.get(root)):
                continue
            old_urls, urls = _urls(site, change.old_target), _urls(later, change.target)
            for old_url, url in zip(old_urls, urls + urls[:1] * len(old_urls), strict=False):
                name = _url_name(old_url, url, address)
                if name.ending == ".html" and later.has_router and not address.endswith(".html"):
                    yield name._replace(ending="")
                yield name
            ids = zip(site.names_of(change.old_target), later.names_of(change.target), strict=False)
            yield from (_Name("/" + one, "/" + other) for one, other in ids)
        stems = [posixpath.splitext(path)[0] for path in (old, new)]
        folders = [posixpath.dirname(stem) if is_index(stem) else stem for stem in stems]
        if not is_index(old) or is_index(address.rstrip("/")):
            yield from [_Name(stems[0], folders[1])] if address.endswith("/") else ()
            yield _Name(stems[0], stems[1])
        yield _Name(folders[0], folders[1], ending=None if is_index(new) else "")
        yield _Name(folders[0], new, ending="")
        yield _Name(stems[0] + ".html", stems[1] + ".html")
        yield _Name(_ORDER.sub("/", folders[0]), _ORDER.sub("/", folders[1]))

    def _folders(self, change: Change, is_url: bool) -> list[tuple[str, str]]:
        """Give the folders from which a relative link may start, each before and after the move."""
        old_site, site = self._before.files.site_of(change.old_page), self._after.files.site_of(change.page)
        paths, urls = [(change.old_page, change.page)], []
        if old_site and site and format_of_path(change.page) is not OTHER:
            paths.insert(0, (old_site.page_of(change.old_page), site.page_of(change.page)))
            urls.append((old_site.url_of(paths[0][0]), site.url_of(paths[0][1])))
        places = dict.fromkeys(urls if is_url else paths)
        return [(posixpath.dirname(_posix(old)), posixpath.dirname(_posix(new))) for old, new in places]

    def _dotted(self, page: str, address: str, path: str) -> str:
        """Keep `./`. A bundler needs it where `../` was, since it takes a bare name for a package's."""
        if path.startswith(("./", "../")) or path in (".", "..") or not address.startswith(("./", "../")):
            return path
        site, disk = self._after.files.site_of(page), self._after.disk
        is_bundled = page.endswith(".mdx") or (site and any(map(_OF_A_BUNDLER.match, disk.listing(site.folder))))
        return "./" + path if address.startswith("./") or is_bundled or "](./" in disk.text(page) else path


def _path_to(name: _Name, ending: str, folder: str) -> str:
    path = posixpath.relpath(name.new, folder)
    if name.is_url and not ending.startswith("/") and posixpath.basename(path) in (".", ".."):  # It is no folder.
        path = posixpath.join(path, "..", posixpath.basename(name.new)).removeprefix("./")
    return _joined(path, ending)


def _implied_folders(change: Change, address: str, name: str) -> Iterator[tuple[str, str]]:
    """Yield the folder from which the address gives the name, as a translation's does from the original's folder."""
    *climb, rest = posixpath.normpath(address).split("../")
    old, new = (posixpath.dirname(_posix(page)) for page in (change.old_page, change.page))
    if name.endswith("/" + rest) and len(climb) < old.count("/"):
        folder = posixpath.join(name.removesuffix(rest), *old.split("/")[old.count("/") + 1 - len(climb) :])
        yield folder, posixpath.normpath(posixpath.join(folder, posixpath.relpath(new, old)))


def _antora_ids(change: Change, address: str) -> Iterator[str]:
    """Yield Antora's ids of the target. They name its module only if that is not the page's, or if the link did."""
    if change.page.endswith(".adoc") and (found := _IN_A_MODULE.search(_posix(change.target))):
        module, family, path = found.groups()
        is_own = _posix(change.page).startswith(found.string[: found.start(2)]) and ":" not in address
        names = [f"{family}${path}"] if "$" in address else [path, f"{family}${path}"]
        yield from (name if is_own else f"{module}:{name}" for name in names)


def _addresses(raw: str) -> Iterator[tuple[int, int]]:
    """Yield where the path may lie within a link's target."""
    if tag := _IN_A_TAG.search(raw):
        yield tag.span(1)
        return
    start = found.end() if (found := _AFTER_A_VARIABLE.match(raw)) else len(raw) - len(raw.lstrip())
    end = start + len(split_address(raw[start:].rstrip())[0])
    yield start, end
    if ":" in raw[start:end] and "://" not in raw:  # as in MyST's `project:a.md` and Sphinx's `a/b:Title`
        yield max(raw.rindex(":", start, end), raw.rfind("$", start, end)) + 1, end
        yield start, raw.index(":", start)


def _urls(site: Site, path: str) -> list[str]:
    is_its = is_within(path, site.repository) and (site.owns(path) or site.lookup(site.url_of(path)) == path)
    return list(site.urls_of(path)) if is_its else []


def _url_name(old: str, new: str, address: str) -> _Name:
    """A folder's URL and a file's end differently, so a page that turns from one to the other needs a new ending."""
    (old_stem, old_ending), (stem, ending) = _split_ending(old), _split_ending(new)
    if old_ending.startswith("/") == ending.startswith("/"):
        return _Name(old_stem or "/", stem or "/", True)
    is_folder = ending.startswith("/") and not address.endswith(".html")
    return _Name(old_stem or "/", stem or "/", True, "/" if is_folder else ending)


def _split_ending(url: str) -> tuple[str, str]:
    stem = _ENDING.sub("", url, count=1)
    return stem, url[len(stem) :] if stem or url.startswith("/") else "/" + url


def _without_ending(address: str, name: _Name) -> tuple[str, str]:
    """Give the part of an address that a name may match, and the ending for the new name."""
    stem, ending = _split_ending(address) if name.is_url else (bare := address.rstrip("/"), address[len(bare) :])
    return stem, ending if name.ending is None else name.ending


def _joined(path: str, ending: str) -> str:
    if path == "." and ending.startswith("/index"):
        return ending[1:]
    return path.rstrip("/") + ending if ending else path


def _written(path: str, address: str, is_data: bool) -> list[str]:
    """Escape a path as the address was. The names that stay keep their spelling."""
    ways = ways_to_name(path, address)
    if ":" in path or "$" in path:  # These signs are part of an id or of a host.
        ways.insert(0, ways[0].replace("%3A", ":").replace("%24", "$"))
    as_written = {unquote(name): name for name in address.split("/")}
    is_bare = (is_data and "%" not in address) or not set(re.findall(r"[^\w./-]", path)) - set(address)
    ways = [path, *ways] if is_bare and "%" not in address else [*ways, path]
    return ["/".join(as_written.get(unquote(name), name) for name in way.split("/")) for way in ways]


def _loose(name: str) -> str:
    return normalize("NFC", name).lower().replace(" ", "-")


def _posix(path: str) -> str:
    return os.path.splitdrive(path)[1].replace(os.sep, "/")
