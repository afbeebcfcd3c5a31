"""One side of a move: a repository's files, before or after it, and where each of their links leads."""

import os
import re
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache
from itertools import chain
from typing import NamedTuple
from urllib.parse import unquote

import msgspec

from antcrawl.config.settings import Settings
from antcrawl.extract.registry import OTHER, format_of_path
from antcrawl.fixes.moving.move import Move, name_of
from antcrawl.fixes.moving.quoted import COMPONENTS, PAGES, Quoted, quoted_paths
from antcrawl.index.parsed_files import Files, LinkKey, ParsedLink
from antcrawl.model.faults import LinkFault
from antcrawl.model.plan import INFERRED, Mount, Plan, SiteRoot
from antcrawl.sources.file_targets import is_page, is_source, walk_files, without_ignored
from antcrawl.sources.folder import file_url
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.generators.registry import GENERATORS, Sites
from antcrawl.sources.generators.site import Site, split_link
from antcrawl.sources.ignore_rules import ExcludedPaths
from antcrawl.sources.navigation.starts import navigation_starts
from antcrawl.sources.sites import find_sites
from antcrawl.sources.starts import Starts
from antcrawl.sources.targets import read_targets
from antcrawl.support.cores import can_start_children, core_count, map_on_cores
from antcrawl.support.process import may_fork
from antcrawl.support.saved_text import decode_saved_text
from antcrawl.support.workspace import Workspace

_CONFIGS = {name for _, names in GENERATORS.values() for name in names}
_OF_A_HOST = re.compile(r"(?:redirects(?:\.\w+)?|netlify\.toml|vercel\.json)$")  # Their old addresses must stay.
_WITHOUT_COMPONENTS = ("mkdocs", "sphinx", "mdbook", "hugo", "jekyll")


class Lead(NamedTuple):
    """A link, and where it leads."""

    position: tuple[int, int]  # line from 1, column from 0
    raw: str
    target: str  # This is a file or a folder. For a link that fails, it is where that would be, or else a URL.
    fragment: str
    works: bool
    folder: str = ""  # The link names this folder, in which a code host shows `target`.
    may_climb: bool = True  # Whatever reads the link is known to take `../`.
    is_generated: bool = False  # It does not work in the sources, but the build may make its target.
    is_by_path: bool = False  # It fails by its site's rules, and works only as a path, as on GitHub.

    @property
    def key(self) -> LinkKey:
        return self.position, self.raw

    def place(self, path: str) -> str:
        return f"{name_of(path)}:{self.position[0]}: {self.raw}"


class Side:
    def __init__(self, plan: Plan, paths: Sequence[str], settings: Settings, disk: Workspace, is_after: bool) -> None:
        """`paths` are the files whose links count."""
        self.plan, self.paths, self.disk, self._settings = plan, paths, disk, settings
        self.files = Files(plan, settings, disk=disk)
        self._is_after = is_after
        self.leads = lru_cache(maxsize=1)(self._read_leads)  # A file's last trial is usually its outcome.
        self.top = plan.mounts[-1].folder
        self._end_of, self._menus = cache(self._follow), set(plan.navigation)

    @classmethod
    def of_repository(cls, top: str, settings: Settings, disk: Workspace, notes: list[str]) -> "Side":
        """Take what a check of the whole repository reads, and its style sheets."""
        excluded = ExcludedPaths(settings.exclude_path)
        found = walk_files(top, disk, lambda path: is_page(path) or is_source(path, disk) or path.endswith(".css"))
        kept = [path for path in without_ignored(list(found), top, disk) if not excluded.matches(path, top)]
        if all(path.endswith(".css") for path in kept):
            mount = Mount(file_url(os.path.join(top, "")), top, top, is_root=False, is_repository=True)
            starts = Starts(mounts=[mount], folders=[top], workspace=disk)
        else:
            starts = read_targets([top], settings, True, disk)
        plan = Plan("check", starts.urls, starts.mounts)
        plan.sites = find_sites(plan, settings, notes, disk)
        plan.navigation = navigation_starts(plan, starts, settings)
        side = cls(plan, [], settings, disk, is_after=False)
        more = without_ignored(list(side._configs_and_components()), top, disk) if plan.sites else []
        paths = [*kept, *filter(None, map(side.files.path_of, plan.navigation))]
        paths += (path for path in more if not excluded.matches(path, top))
        side.paths = sorted(path for path in set(paths) if not disk.is_link(path))
        return side

    def moved(self, move: Move, disk: Workspace) -> "Side":
        """Give the side that has these files in their new places.

        An inferred site keeps its rules, since the links that the move breaks would speak for others.
        """
        paths = [move.after(path) for path in self.paths]
        mounts = [_moved_mount(mount, move) for mount in self.plan.mounts]
        files = Files(Plan("check", [], mounts), self._settings, disk=disk)
        navigation = {self.files.path_of(url) or "" for url in self.plan.navigation}
        plan = Plan(
            "check",
            [files.url_of(move.after(path)) for path in self.paths if format_of_path(path) is not OTHER],
            mounts,
        )
        found = find_sites(plan, self._settings, [], disk, infers=False)
        inferred = (root for root in self.plan.sites if root.generator == INFERRED)
        plan.sites = found + [msgspec.structs.replace(root, folder=move.after(root.folder)) for root in inferred]
        plan.navigation = [files.url_of(move.after(path)) for path in sorted(navigation)]
        return Side(plan, paths, self._settings, disk, is_after=True)

    def on(self, disk: Workspace) -> "Side":
        return Side(self.plan, self.paths, self._settings, disk, self._is_after)

    @cached_property
    def sites(self) -> dict[SiteRoot, Site]:
        return dict(Sites(self.plan.sites, self.disk).by_root)

    def successors(self, after: "Side", move: Move) -> dict[SiteRoot, SiteRoot]:
        """Give what each site that lives on has become."""
        places = {(root.generator, move.before(root.folder)): root for root in after.plan.sites}
        found = (
            (root, root if root in after.sites else places.get((root.generator, root.folder))) for root in self.sites
        )
        return {old: new for old, new in found if new}

    def is_config(self, path: str) -> bool:
        """Whether a file is a generator's config or menu, and no page."""
        name = os.path.basename(path)
        is_listed = self.files.url_of(path) in self._menus or name in _CONFIGS
        is_listed = is_listed or (name.startswith("config.") and self._site_round(path) is not None)
        return is_listed and format_of_path(path) is OTHER

    def _read_leads(self, path: str, data: bytes | None = None) -> list[Lead]:
        """Give the links that a file has, or that it would have with these bytes."""
        form, is_menu = format_of_path(path), self.files.url_of(path) in self._menus
        links = self.files.read(path, data).links if form is not OTHER or is_menu else []
        site, quoted = self.files.site_of(path), list[Quoted]()
        if form is OTHER:
            site = site or self._site_round(path)
        elif path.endswith(PAGES):  # The plainest rules do for a page of no site.
            site = site or self.disk.once(Site, self.top, self.top)
        if site and (form is OTHER or path.endswith((*PAGES, ".rst"))) and not _OF_A_HOST.search(path):
            text = self.disk.text(path) if data is None else decode_saved_text(data)
            quoted += quoted_paths(site, path, text, links, is_menu or os.path.basename(path) in _CONFIGS)
        return [
            *(self._by_path(path, self._lead(link)) for link in links),
            *(
                Lead(one.position, one.raw, one.target, "", True, may_climb=one.may_climb)
                for one in quoted
                if self._is_after or not one.is_a_word
            ),
        ]

    def all_leads(self, paths: Sequence[str], texts: dict[str, bytes]) -> list[list[Lead]]:
        """Read many files, on all cores. `texts` has bytes to read in place of some files' own."""
        processes = (self._settings.processes or core_count()) if can_start_children() and may_fork() else 1
        chunks = map_on_cores(lambda path: self.leads(path, texts.get(path)), paths, list[Lead], processes)
        return list(chain.from_iterable(chunks))

    def _site_round(self, path: str) -> Site | None:
        sites = (site for site in self.sites.values() if is_within(path, site.folder))
        return max(sites, key=lambda site: len(site.folder), default=None)

    def _configs_and_components(self) -> Iterator[str]:
        for root, site in self.sites.items():
            names = GENERATORS[root.generator][1] if root.generator in GENERATORS else ()
            yield from filter(self.disk.is_file, (os.path.join(site.folder, name) for name in names))
            if root.generator not in _WITHOUT_COMPONENTS and not site.is_editor:
                found = walk_files(site.folder, self.disk, lambda path: path.endswith(COMPONENTS))
                yield from (path for path in found if not path.endswith(".min.js"))

    def _lead(self, link: ParsedLink) -> Lead:
        named, end = self._end_of(link.url)
        if link.fault or not end:
            is_generated = link.fault is LinkFault.GENERATED
            return Lead(link.position, link.raw, named or link.url, link.fragment, False, is_generated=is_generated)
        is_listing = end != named and not link.fragment and is_source(end) and self.disk.is_folder(named)
        return Lead(link.position, link.raw, end, link.fragment, True, named if is_listing else "")

    def _by_path(self, path: str, lead: Lead) -> Lead:
        """Follow a failing link of a page as a path from its folder, if a file is there."""
        if lead.works or lead.is_generated or lead.raw.startswith("/") or format_of_path(path) is OTHER:
            return lead
        target = os.path.normpath(os.path.join(os.path.dirname(path), unquote(split_link(lead.raw)[0])))
        is_there = is_within(target, self.top) and self.disk.is_file(target)
        return lead._replace(target=target, works=True, is_by_path=True) if is_there else lead

    def _follow(self, url: str) -> tuple[str, str]:
        """Give the path that a URL spells, and the one that answers it. Either may be empty."""
        if not (named := self.files.path_of(url)):
            return "", ""
        end = self.files.end_of(url) if is_within(named, self.top) else None
        if end and self.disk.is_link(named) and self.disk.is_file(named):  # The link and its target may part.
            return named, named
        return named, (end and self.files.path_of(end)) or ""


def _moved_mount(mount: Mount, move: Move) -> Mount:
    folder = move.after(mount.folder)
    return msgspec.structs.replace(mount, folder=folder, prefix=file_url(os.path.join(folder, "")))
