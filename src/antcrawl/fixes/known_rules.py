"""Tells whether the rules by which a page was checked are the ones that its readers meet.

They are for a page on the web, in a built site, or in the sources of a generator that we know. Any other page is
checked by GitHub's rules, but a generator that we have never heard of may publish it. So those rules count as known
only on evidence: the page and its neighbours are plain Markdown whose links work by them, and either nothing round it
could build a site, or GitHub leads readers to it. Without that evidence, a fix is safe only if it would hold under any
rules, or if links of its form are seen to work in its folder.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import islice
from typing import NamedTuple

from antcrawl.extract.fences import outside_code
from antcrawl.extract.registry import Role, format_of_path, suffixes_of
from antcrawl.fixes.spelling import split_address
from antcrawl.index.parsed_files import Files, ParsedLink, suffix_of
from antcrawl.model.evidence import Doubt
from antcrawl.sources.file_kinds import kind_of_file
from antcrawl.sources.generators.files import front_matter, is_within, relative, walk
from antcrawl.sources.generators.others import (
    Reach,
    configures_documentation,
    has_other_site,
    may_hold_config,
    reach_of_config,
)
from antcrawl.sources.generators.registry import is_template, may_be_template, names_in
from antcrawl.sources.generators.site import EXTERNAL, Site
from antcrawl.sources.git.commands import repository_root
from antcrawl.sources.git.history import listed_paths
from antcrawl.sources.projects import MANIFESTS
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.saved_text import decode_saved_text
from antcrawl.support.workspace import MAX_PARSED_BYTES, Workspace

SOURCE_SUFFIXES = suffixes_of(Role.SOURCE)

# GitHub shows MDX, notebooks and AsciiDoc too, but they are mostly written for other programs.
_PLAIN_SUFFIXES = (".md", ".markdown", ".mdown", ".mkd", ".rst")
_GENERATORS_SYNTAX = lazy_pattern(
    r"\{\{[<%]|\{%|\{:|\{ ?#[\w-]+ ?\}|\[\[[^][\n]+\]\](?!\()|^ *(?::::|!!! |\?\?\? |\.\. toctree::|import .* from )"
    r"|:(?:ref|doc):",
    re.MULTILINE,
)
_SHOWN_BY_GITHUB = lazy_pattern(r"(?i:readme|contributing|changelog)(?:[._-].*)?|[A-Z][A-Z\d_-]+\.\w+")
_OF_DOCUMENTATION = lazy_pattern(r"(?:.+[-_])?(?:docs?|documentation)|guides?|manual|book|wiki|(?:web)?site|www|blog")
_OF_A_GENERATOR = ("content", "contents", "pages", "posts", "_posts", "_pages", "_docs")
_WORKSPACES = ("packages", "apps", "sites")
_NEIGHBOURS = 12  # files that are read to judge a folder
_MAX_LISTINGS = 30  # pages that are read to see where a README leads
_WITNESSES = 2
_FIRST_TAG = 1024  # A page's first tag lies within this many bytes.


class Form(NamedTuple):
    """How a link is written. Generators differ in what they make of each form."""

    is_rooted: bool
    names: str  # "source", "asset" or "route"


class KnownRules:
    """Gathers the evidence for each page once. Paths are absolute."""

    def __init__(self, files: Files, generator: str, leads_near: Callable[[str, ParsedLink], bool]) -> None:
        """`generator` is the option's value. `leads_near` says whether other rules might resolve a failing link."""
        self._files, self._is_told, self._leads_near = files, generator == "github", leads_near
        self.off_limits, self.are_known = cache(self._off_limits), cache(self._are_known)
        once, self._names_in = files.disk.once, partial(names_in, workspace=files.disk)
        self._reach, self._may_hold_config = partial(once, reach_of_config), partial(once, may_hold_config)
        self._is_configured, self._shown = cache(self._has_config), cache(self._shown_by_github)
        self.has_signs, self._neighbours = partial(once, _has_signs), partial(once, _neighbours)
        self._linked_from, self._root_of = partial(once, _linked_from), cache(repository_root)
        self._links, self._tally = lru_cache(maxsize=256)(self._read_links), cache(self._count_links)

    def doubt_of_path(self, page: str, address: str) -> Doubt | None:
        """Judge a link whose proof does not show that it ever worked as it is written, where the page now is."""
        if self.are_known(page):
            return None
        form = _form_of(address)
        is_plain = not form.is_rooted and form.names == "asset" and not self._is_for_a_generator(page)
        needed = 0 if is_plain or form == Form(False, "source") else _WITNESSES
        tally = self._tally(os.path.dirname(page))
        worked, failed = tally[form, True], tally[form, False]
        return None if worked >= needed and failed <= max(_WITNESSES - needed, worked // 3) else Doubt.UNKNOWN_RULES

    def doubt_of_moved_target(self, page: str, address: str, old: str, new: str) -> Doubt | None:
        """Judge a link that names the very path from which Git saw its target move."""
        form = _form_of(address)
        if self.are_known(page):
            return None
        if format_of_path(page).role is not Role.SOURCE:  # A build may still copy a file to its old address.
            return None if format_of_path(old).role is Role.PAGE and not form.is_rooted else Doubt.UNKNOWN_RULES
        if not form.is_rooted:
            return None
        # The folder that `/` stands for may have moved along with the target.
        root = new.removesuffix(old[len(self._top_of(page)) :])
        if root != new and is_within(page, root):
            return Doubt.UNKNOWN_RULES
        return None if form.names == "source" else self.doubt_of_path(page, address)

    def is_read_elsewhere(self, page: str, address: str) -> bool:
        """Whether a symbolic link also shows the page in a place from which this address leads somewhere else."""
        top = self._top_of(page)
        reached = os.path.normpath(os.path.join(os.path.dirname(page), address))
        for shown in (page, *_folders_above(page, top)):
            parents = self._linked_from(top).get(shown, set()) - {os.path.dirname(shown)}
            if parents and (shown == page or not is_within(reached, shown)):
                return True
        return False

    def is_lone_slip(self, page: str, address: str) -> bool:
        """Whether the links round this one name their targets in full and work, so that it alone is at fault.

        Working paths from the repository's top to source files show the rules, whatever else is unknown of them.
        """
        form, tally = _form_of(address), self._tally(os.path.dirname(page))
        in_full = form._replace(names="source") if form.names == "route" and not self._files.site_of(page) else form
        is_known = in_full == Form(True, "source") or self.are_known(page)
        return is_known and tally[in_full, True] > _WITNESSES and tally[form, False] <= 1

    def are_ids_known(self, page: str, target: str) -> bool:
        """Whether the anchors of `target`, as the readers of `page` meet them, are the ones that we worked out."""
        if format_of_path(target).role is not Role.SOURCE:
            return True
        if site := self._files.site_of(page):
            # A file that its site leaves out, such as a README beside an index, is read on GitHub.
            shown = site.page_of(page)
            return site.has_known_ids(target) and any(site.lookup(url) == shown for url in site.urls_of(shown))
        return self.are_known(page) and target.lower().endswith(_PLAIN_SUFFIXES if not self._is_told else "")

    def _off_limits(self, page: str) -> Doubt | None:
        """Why no fix in this file is safe."""
        top, built, site = self._top_of(page), self._built_site_of(page), self._files.site_of(page)
        if site and site.is_inferred:
            return Doubt.UNKNOWN_GENERATOR
        if not site and not _is_conventional(page) and self._files.lies_in_inferred_site(page):
            return Doubt.UNKNOWN_GENERATOR
        published = built or (site.sources if site and site.sources != top else None)
        if kind := kind_of_file(page, top, self._files.disk, published):
            return kind
        mount = self._files.mount_of(page) if not site and format_of_path(page).role is Role.PAGE else None
        if mount and is_template(page, self._start_of(page, may_be_template(page, mount)), mount):
            return Doubt.TEMPLATE
        if self._is_told or (site and site.is_stated):
            return None
        # Only a config that is as near as a known site's own can be its rival.
        for folder in _folders_above(page, built or (site.folder if site and is_within(page, site.folder) else top)):
            reach = self._reach_of_rival(folder, top, site) if not site or is_within(folder, site.folder) else None
            if reach is Reach.FOLDER or (reach and not (folder == os.path.dirname(page) and _is_conventional(page))):
                return Doubt.UNKNOWN_GENERATOR
        homes = () if site or built else filter(_is_documentation, _folders_above(page, top)[:-1])
        return Doubt.UNKNOWN_GENERATOR if any(self._is_configured(folder, top) for folder in homes) else None

    def _reach_of_rival(self, folder: str, top: str, site: Site | None) -> Reach | None:
        has_other = has_other_site(folder, site, self._files.disk)
        return self._reach(folder, top) or (Reach.SUBFOLDERS if has_other else None)

    def _start_of(self, page: str, is_whole: bool) -> bytes:
        """Read a page so that its ASCII can be searched. Only one with a byte order mark needs decoding for that."""
        data = self._files.disk.head(page, MAX_PARSED_BYTES if is_whole else _FIRST_TAG)
        return data if data[:1].isascii() else decode_saved_text(data).encode(errors="replace")

    def _are_known(self, page: str) -> bool:
        if self._is_told or self._files.site_of(page) or self._built_site_of(page):
            return True
        top, mount = self._top_of(page), self._files.mount_of(page)
        if format_of_path(page).role is not Role.SOURCE:
            # Within a package, HTML and CSS may be a bundler's input, and the build says where each file is served.
            is_in_package = any(self._names_in(one).intersection(MANIFESTS) for one in _folders_above(page, top))
            return not is_in_package and (bool(mount and mount.is_root) or not self._is_for_a_generator(page))
        if os.path.dirname(page) == top and _is_conventional(page):
            return not self.has_signs(page)
        if self._is_for_a_generator(page) or self._fail_as_routes(os.path.dirname(page)):
            return False
        folders = _folders_above(page, top)
        if not any(map(self._may_hold_config, folders)):
            return True
        if any("SUMMARY.md" in self._names_in(folder) for folder in folders):  # GitBook needs no more.
            return False
        is_conventional = _is_conventional(page) and not any(map(_is_documentation, folders[:-1]))
        return is_conventional or not self._shown(top).isdisjoint((page, os.path.dirname(page)))

    def _is_for_a_generator(self, page: str) -> bool:
        """Whether the page, its folder or half of its neighbours look like a generator's input."""
        folders = relative(page, self._top_of(page)).split("/")[:-1]
        if self.has_signs(page) or any(name in _OF_A_GENERATOR for name in folders):
            return True
        neighbours = self._neighbours(os.path.dirname(page))
        return 2 * sum(map(self.has_signs, neighbours)) >= max(1, len(neighbours))

    def _fail_as_routes(self, folder: str) -> bool:
        """Whether a folder's rooted links and those without a suffix mostly need other rules than GitHub's."""
        counts: Counter[bool] = Counter()
        for (form, works), count in self._tally(folder).items():
            counts[works] += count if form.is_rooted or form.names == "route" else 0
        return counts[False] > max(_WITNESSES, counts[True])

    def _count_links(self, folder: str) -> Counter[tuple[Form, bool]]:
        """How many links of each form work in a folder's pages, and how many would need other rules."""
        tally: Counter[tuple[Form, bool]] = Counter()
        for page in self._neighbours(folder):
            for address, link in {split_address(link.raw)[0]: link for link in self._links(page)}.items():
                if (works := not link.fault and bool(self._files.end_of(link.url))) or self._leads_near(page, link):
                    tally[_form_of(address), works] += 1
        return tally

    def _shown_by_github(self, top: str) -> set[str]:
        """The files and folders that the repository's front page leads to in two steps."""
        fronts = [os.path.join(top, name) for name in sorted(self._names_in(top)) if _is_conventional(name)]
        near = list(dict.fromkeys(self._targets_of(fronts)))
        return {*near, *self._targets_of(near)}

    def _targets_of(self, pages: list[str]) -> Iterator[str]:
        for page in islice((page for page in pages if page.lower().endswith(_PLAIN_SUFFIXES)), _MAX_LISTINGS):
            for link in self._links(page):
                for url in filter(None, (link.url, self._files.end_of(link.url))):
                    yield from filter(None, [self._files.path_of(url)])

    def _read_links(self, page: str) -> list[ParsedLink]:
        """A page's links to other files of its repository."""
        links = (link for link in self._files.read(page).links if self._files.plan.mount_of(link.url))
        return [link for link in links if split_address(link.raw)[0] and not EXTERNAL.match(link.raw)]

    def _has_config(self, documentation: str, top: str) -> bool:
        """Whether a folder such as `docs/` has a config, or one beside it, as `website/` or `apps/site/`, has."""
        if configures_documentation(documentation, self._files.disk):
            return True
        parent = os.path.dirname(documentation)
        folders = [os.path.join(parent, name) for name in self._names_in(parent)]
        workspaces = [folder for folder in folders if os.path.basename(folder) in _WORKSPACES]
        folders += [os.path.join(folder, name) for folder in workspaces for name in self._names_in(folder)]
        return any(self._reach_of_rival(folder, top, None) for folder in folders if self._files.disk.is_folder(folder))

    def _top_of(self, page: str) -> str:
        mounts = (mount.folder for mount in self._files.plan.mounts if mount.is_repository)
        return next((top for top in mounts if is_within(page, top)), None) or self._root_of(os.path.dirname(page))

    def _built_site_of(self, page: str) -> str | None:
        """The folder of HTML that holds the page, if the user named it as a site of its own."""
        mounts = [mount for mount in self._files.plan.mounts if is_within(page, mount.folder)]
        is_site = mounts and mounts[0].is_root and not any(mount.is_repository for mount in mounts)
        return mounts[0].folder if is_site else None


def _form_of(address: str) -> Form:
    suffix = suffix_of(address)
    names = "source" if suffix in SOURCE_SUFFIXES else "route" if suffix in ("", ".html") else "asset"
    return Form(address.startswith("/"), names)


def _has_signs(page: str, disk: Workspace) -> bool:
    """Whether a page has what only a generator makes sense of."""
    text = disk.text(page)
    if format_of_path(page).role is not Role.SOURCE:
        return front_matter(text) is not None
    if not page.lower().endswith(_PLAIN_SUFFIXES) or front_matter(text) is not None:
        return True
    return bool(_GENERATORS_SYNTAX.search(outside_code(text)))


def _neighbours(folder: str, disk: Workspace) -> list[str]:
    """Some of a folder's source files, evenly spread, and the same whichever of them were named."""
    names = sorted(name for name in names_in(folder, disk) if name.lower().endswith(SOURCE_SUFFIXES))
    return [os.path.join(folder, name) for name in names[:: len(names) // (_NEIGHBOURS + 1) + 1]]


def _linked_from(top: str, disk: Workspace) -> dict[str, set[str]]:
    """For each file or folder that symbolic links lead to, the folders that hold them."""
    found: dict[str, set[str]] = {}
    for link in filter(disk.is_link, disk.once(listed_paths, top) or walk(top, top, disk)):
        found.setdefault(disk.real(link), set()).add(os.path.dirname(link))
    return found


def _folders_above(path: str, top: str) -> list[str]:
    """From the nearest up to `top`."""
    folders = []
    while is_within(path, top) and path != top:
        folders.append(path := os.path.dirname(path))
    return folders


def _is_conventional(page: str) -> bool:
    return bool(_SHOWN_BY_GITHUB.fullmatch(os.path.basename(page)))


def _is_documentation(folder: str) -> bool:
    return bool(_OF_DOCUMENTATION.fullmatch(os.path.basename(folder).lower()))
