"""Infers how a project's pages are published, where no generator is known, from what explains the most links.

It parses nothing: links and headings are found by their look, in a sample of the files. The sample does not depend on
which files are checked, so neither does the outcome. A part without a sign of a site costs only a short look.
"""

import os
import posixpath
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import filterfalse
from typing import NamedTuple
from urllib.parse import unquote

from antcrawl.extract.dialect import github_slug
from antcrawl.model.layout import Inference, Placement
from antcrawl.sources.builders import generator_of
from antcrawl.sources.file_kinds import kind_of_input
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.generators.registry import Sites, sites_of
from antcrawl.sources.link_forms import written_headings, written_links
from antcrawl.sources.projects import LANGUAGE, LANGUAGE_SUFFIX, Part, files_below, part_of
from antcrawl.support.workspace import Kind, Workspace

_FIRST_LOOK, _CLOSER_LOOK = 16, 300  # pages of one part
_LEAST_LINKS = 3  # Fewer may be explained by chance, unless a config shows that there is a site.
_MAX_NAMESAKES, _MAX_PLACEMENTS = 60, 4
_MARKDOWN = (".md", ".mdx", ".markdown")
_STATIC = ("public", "static")
_SLUG_STYLES = ("hexo", "vitepress", "mkdocs")


class _Link(NamedTuple):
    page: str
    address: str  # unescaped
    fragment: str


def needs_other_rules(part: Part, repository: str, workspace: Workspace) -> bool:
    """Whether GitHub's rules leave much of one kind of link in a part unexplained."""
    links = list(_links(part, _FIRST_LOOK, repository, workspace))
    balance: Counter[str] = Counter()
    for link in (link for link in links if link.address):
        kind = "rooted" if link.address[0] == "/" else "route" if _is_route(link.address) else "file"
        balance[kind] += -1 if workspace.exists(_on_github(link, repository)) else 1
    if balance["rooted"] > 0 or balance["route"] > 0:
        return True
    # A short look at a large site may meet none of its routes and pictures.
    builder = workspace.once(generator_of, part, repository) if links else None
    if builder and builder.is_sure and len(part.pages(repository, workspace)) > _FIRST_LOOK:
        return True
    # Without a sign of a generator, failing paths and fragments are simply broken.
    fragments = [link for link in links if link.fragment]
    routes = (_on_github(link, repository) for link in links if link.address and _is_route(link.address))
    omits_suffix = any(workspace.is_file(path + suffix) for path in routes for suffix in _MARKDOWN)
    if not (fragments or omits_suffix or balance["file"] > 0) or not workspace.once(generator_of, part, repository):
        return False
    if omits_suffix:
        return True
    for link in fragments:
        ids = workspace.once(_github_ids, _on_github(link, repository), repository)
        balance["fragment"] += -1 if not ids or link.fragment.lower() in ids else 4  # Few ids differ between styles.
    return any(count > 0 for count in balance.values())


def infer(project: str, repository: str, workspace: Workspace) -> Inference | None:
    """None if no site would explain enough."""
    folders = [name for name, kind in workspace.listing(project).items() if kind is Kind.FOLDER and name[0] != "."]
    parts = {part_of(os.path.join(project, name), repository, workspace) for name in set(folders) - {"node_modules"}}
    own = [part for part in sorted({Part(project, project), *parts}) if part.project == project]
    doubtful = [part for part in own if workspace.once(needs_other_rules, part, repository)]
    return _Inference(project, doubtful, repository, workspace).run() if doubtful else None


class _Inference:
    def __init__(self, project: str, parts: list[Part], repository: str, workspace: Workspace) -> None:
        self._project, self._repository, self._workspace = project, repository, workspace
        self._links = {part: list(_links(part, _CLOSER_LOOK, repository, workspace)) for part in parts}
        self._builders = {part: workspace.once(generator_of, part, repository) for part in parts}
        self._has_builder = any(self._builders.values())
        self._least = 1 if any(one and one.is_sure for one in self._builders.values()) else _LEAST_LINKS
        every = (link for links in self._links.values() for link in links)
        self._failing = [link for link in every if not workspace.exists(_on_github(link, repository))]
        self._files = [relative(path, project) for path in workspace.once(files_below, project, repository, True)]
        self._targets: dict[str, str] = {}  # These are the files that explain rooted links, by their addresses.

    def run(self) -> Inference | None:
        pages = self._place_pages()
        static = self._place_static_files(pages)
        explained = {link for link in self._failing if link.address in self._targets}
        routes = {link for link in self._failing if link.address[0] != "/" and self._target_of(link)}
        # One author's habit of leaving out `.md` shows no site.
        witnesses = {link.address if self._has_builder else link.page for link in routes}
        if pages or len(witnesses) >= self._least:
            explained |= {link for link in routes if pages or self._has_builder or _is_route(link.address)}
        slugs, by_ids = self._slug_style() if explained or self._has_builder else ("github", set())
        explained |= by_ids
        if not explained:
            return None
        has_places = bool(pages or static)
        parts = [
            relative(part.folder, self._project)
            for part, links in self._links.items()
            if not explained.isdisjoint(links) or (has_places and self._builders[part])
        ]
        return Inference(parts=tuple(parts), pages=tuple(pages), static=tuple(static), slugs=slugs)

    def _place_pages(self) -> list[Placement]:
        # On GitHub, rooted links to source files fail alike once their folder has moved.
        suffixes = ("", ".html", *(_MARKDOWN if self._has_builder else ()))
        addresses = {link.address for link in self._failing if link.address[0] == "/"}
        routes = {one: _route(one) for one in addresses if _is_route(one) or one.endswith(suffixes[1:])}
        files = {name: _route(name) for name in self._files if name.endswith(_MARKDOWN)}
        votes, chosen = _votes(routes, files), list[Placement]()
        for place in _by_merit(votes):
            new = votes[place].keys() - self._targets.keys()
            least = max(self._least if place.url == "/" and not chosen else _LEAST_LINKS, len(routes) // 50)
            if len(new) < least or len(chosen) == _MAX_PLACEMENTS or self._is_renamed_section(place, votes):
                continue
            chosen.append(place)
            self._targets = votes[place] | self._targets
        return chosen

    def _is_renamed_section(self, place: Placement, votes: dict[Placement, dict[str, str]]) -> bool:
        """Whether a folder above this one explains other links, and would publish this one at another URL."""
        for outer, links in votes.items():
            if place.folder != "." and (outer.folder == "." or place.folder.startswith(outer.folder + "/")):
                below = place.folder.removeprefix(outer.folder + "/")
                is_default_language = outer.url == place.url and LANGUAGE.fullmatch(below)
                is_renamed = place.url.startswith(outer.url) and place.url != f"{outer.url}{below}/"
                if is_renamed and not is_default_language and len(links.keys() - votes[place].keys()) > 1:
                    return True
        return False

    def _place_static_files(self, pages: list[Placement]) -> list[Placement]:
        addresses = {link.address for link in self._failing if link.address[0] == "/"} - self._targets.keys()
        files = {name: name.split("/") for name in self._files if not name.endswith(_MARKDOWN)}
        votes, chosen = _votes({one: one[1:].split("/") for one in addresses}, files), list[Placement]()
        for place in _by_merit(votes):
            *above, name = place.folder.split("/")
            new, is_usual = votes[place].keys() - self._targets.keys(), name in _STATIC
            is_at_known_url = place.url == "/" or any(one.url.startswith(place.url) for one in pages)
            # Any other folder would explain the links to pictures that were merely moved into it.
            is_likely = is_usual or ((pages or self._has_builder) and not set(above).intersection(_STATIC))
            least = (1 if pages else self._least) if is_usual else _LEAST_LINKS
            if len(new) >= least and is_at_known_url and is_likely and len(chosen) < _MAX_PLACEMENTS:
                chosen.append(place)
                self._targets = votes[place] | self._targets
        return chosen

    def _target_of(self, link: _Link) -> str | None:
        """The file that a link leads to on a site: by its route, from its page's file or from its page's URL."""
        if name := self._targets.get(link.address):
            return os.path.join(self._project, *name.split("/"))
        if not link.address or link.address[0] == "/":
            return None if link.address else link.page
        for folder in (os.path.dirname(link.page), os.path.splitext(link.page)[0]):
            path = os.path.normpath(os.path.join(folder, link.address))
            stem = path.removesuffix(".html")
            names = [path, *(stem + name + suffix for name in ("", os.sep + "index") for suffix in _MARKDOWN)]
            if is_within(path, self._repository) and (found := next(filter(self._workspace.is_file, names), None)):
                return found
        return None

    def _slug_style(self) -> tuple[str, set[_Link]]:
        """The style of ids that explains the most fragments that GitHub's does not, and those links."""
        from antcrawl.sources.inference.sites import ids_of, own_ids

        headings_of = cache(lambda path: written_headings(own_ids(self._workspace.text(path))))
        left: dict[_Link, list[str]] = {}  # each with its target's headings
        for link in (link for links in self._links.values() for link in links if link.fragment):
            target = self._target_of(link)
            ids = self._workspace.once(_github_ids, target, self._repository) if target else None
            if target and ids and link.fragment.lower() not in ids:
                left[link] = headings_of(target)
        given = {link for link, headings in left.items() if any(f"#{link.fragment}}}" in one for one in headings)}
        best, by_style = "github", set[_Link]()
        for style in _SLUG_STYLES if len(left) - len(given) > 1 else ():
            slug = cache(ids_of(style, self._project, self._repository, self._workspace).slug)
            links = {link for link in left.keys() - given if link.fragment in map(slug, left[link])}
            if len(links) > max(1, len(by_style)):
                best, by_style = style, links
        return best, (given | by_style) if len(given | by_style) >= self._least else set()


def _links(part: Part, count: int, repository: str, workspace: Workspace) -> Iterator[_Link]:
    pages = (page for page in part.sample(count, repository, workspace) if page.endswith(_MARKDOWN))
    own = [page for page in pages if not kind_of_input(page, repository, workspace)]
    written = {page: links for page in own if (links := workspace.once(_written_in, page))}
    known = Sites(sites_of(list(written), repository, "auto", [], workspace) if written else (), workspace)
    for page in filterfalse(known.root_of, written):
        for link in written[page]:
            address, _, fragment = link.partition("#")
            yield _Link(page, unquote(address.partition("?")[0]).replace("\0", ""), unquote(fragment))


def _written_in(page: str, workspace: Workspace) -> list[str]:
    return written_links(workspace.text(page))


def _on_github(link: _Link, repository: str) -> str:
    if not link.address:
        return link.page
    folder = repository if link.address[0] == "/" else os.path.dirname(link.page)
    return os.path.normpath(os.path.join(folder, link.address.lstrip("/")))


def _is_route(address: str) -> bool:
    return posixpath.splitext(address)[1] in ("", ".html")


def _github_ids(path: str, repository: str, workspace: Workspace) -> set[str]:
    """Roughly the anchors that a file has on GitHub, in lower case."""
    text = workspace.text(path) if path.endswith(_MARKDOWN) and workspace.stays_in(path, repository) else ""
    written = re.findall(r"""=(?:(?<=id=)|(?<=name=))["']([^"']+)""", text) if "<" in text else []
    return {*map(github_slug, written_headings(text)), *map(str.lower, written)}


def _route(path: str) -> list[str]:
    """The names in a page's path or URL, without what a generator may drop. One that is dropped whole is empty."""
    stem = re.sub(r"(?:\.html)?(?:\.mdx?|\.markdown)?$", "", path.strip("/"))
    stem = LANGUAGE_SUFFIX.sub("", stem).lower()
    names = [re.sub(r"^(?:\d+[-_.])+(?=\D)|^[(\[]\d+[)\]][_. ]?|^\(.*\)$|-", "", name) for name in stem.split("/")]
    return names[:-1] if names[-1] in ("index", "readme", "_index", "page", "+page") else names


def _votes(links: dict[str, list[str]], files: dict[str, list[str]]) -> dict[Placement, dict[str, str]]:
    """Find each folder and URL under which some links would lead to files. Both come with the names in their paths.

    Each placement has the links that it explains, with their files.
    """
    by_name: defaultdict[str, list[str]] = defaultdict(list)
    for file, names in files.items():
        by_name[names[-1] if names else ""].append(file)
    votes: defaultdict[Placement, dict[str, str]] = defaultdict(dict)
    for link, wanted in links.items():
        for file in by_name.get(wanted[-1], [])[:_MAX_NAMESAKES] if wanted and wanted[-1] else ():
            kept = [(at, name) for at, name in enumerate(files[file]) if name]
            for shared, ((at, name), other) in enumerate(zip(reversed(kept), reversed(wanted), strict=False), 1):
                if name != other:
                    break
                url = "".join(f"/{one}" for one in link.strip("/").split("/")[: len(wanted) - shared]) + "/"
                votes[Placement("/".join(file.split("/")[:at]) or ".", url)][link] = file
    return votes


def _by_merit(votes: dict[Placement, dict[str, str]]) -> Iterable[Placement]:
    """Among placements that explain as much, the one with the shortest URL and folder claims the least.

    Of several translations, the English one is the likeliest to have no prefix.
    """

    def rank(one: Placement) -> tuple[int, int, int, bool, str]:
        return -len(votes[one]), len(one.url), one.folder.count("/"), "en" not in one.folder.split("/"), one.folder

    return sorted(votes, key=rank)[:50]
