"""Divides a repository's pages into regions that follow the same rules, and reads the evidence that each one holds.

A region's sample of pages does not depend on which files are checked. The check's own rows spare parsing them again.
"""

import os
from contextlib import suppress
from functools import cache
from itertools import filterfalse, islice
from typing import NamedTuple

from antcrawl.extract.registry import Role, format_of_path, suffixes_of
from antcrawl.index.parsed_files import Files, ParsedLink
from antcrawl.model.faults import LinkFault
from antcrawl.model.result import Verdict
from antcrawl.ruleset.links.fragments import judge_fragment
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.generators.registry import generators_in
from antcrawl.sources.generators.site import Site
from antcrawl.sources.git.ignores import IgnoreRules
from antcrawl.sources.git.past import Past
from antcrawl.sources.link_forms import Form, folders_in, name_of
from antcrawl.sources.projects import Part, files_below, part_of, shuffled
from antcrawl.support.errors import UsageError

LEAST_FAILING = 3  # Fewer links may be slips of their authors.

_ENOUGH_LINKS = 40
_MAX_FILES = 3_000  # of one region
_SOURCES = suffixes_of(Role.SOURCE)


class Doubt(NamedTuple):
    form: Form
    folder: str  # from the repository's top
    advice: str


class Region(NamedTuple):
    """Files that follow the same rules: those of a known or stated site, or else a part of a project."""

    home: Site | Part
    repository: str

    @property
    def name(self) -> str:
        return relative(self.home.folder if isinstance(self.home, Part) else self.home.sources, self.repository)


class Tally(NamedTuple):
    working: int
    failing: list[tuple[str, ParsedLink]]  # each with its page

    @property
    def mostly_fails(self) -> bool:
        return len(self.failing) > 2 * self.working


class Regions:
    """Finds each page's region, and counts how the links there fare. Paths are absolute."""

    def __init__(self, files: Files) -> None:
        self.files, self._disk = files, files.disk
        self._tops = [mount.folder for mount in files.plan.mounts if mount.is_repository]
        self.of, self.pages = cache(self._find_region), cache(self._list_pages)
        self.links_into, self.sites_in = cache(self._count_links_into), cache(self._find_sites)
        self.names, self.page_names = cache(self._list_names), cache(self._list_page_names)

    def top_of(self, path: str) -> str | None:
        return next((top for top in self._tops if is_within(path, top)), None)

    def past_of(self, repository: str) -> Past:
        return self._disk.once(Past, repository)

    def target_of(self, link: ParsedLink) -> str | None:
        """The file to which a link's address leads."""
        return self.files.path_of(self.files.end_of(link.url) or "")

    def works(self, link: ParsedLink, is_fragment: bool) -> bool | None:
        """Whether a link's address or fragment works. None if the link shows nothing either way."""
        if link.fault:
            return False if link.fault is LinkFault.NO_PAGE and not is_fragment else None
        if not self.files.plan.mount_of(link.url):
            return None
        end = self.files.end_of(link.url)
        if not is_fragment:
            return bool(end)
        if not end or (anchors := self.files.anchors(end)) is None:
            return None
        verdict = judge_fragment(link.fragment, anchors, False, end, is_source=True).verdict
        return None if verdict is Verdict.UNVERIFIED else verdict is Verdict.OK

    def _count_links_into(self, region: Region, name: str) -> Tally:
        """Count the distinct links into the folders that have one name."""
        working, failing = set[str](), dict[str, tuple[str, ParsedLink]]()

        def holds(path: str | None) -> bool:
            return bool(path) and f"{os.sep}{name}{os.sep}" in (path or "")[len(region.repository) :]

        for page in self.pages(region):
            for link in self.files.read(page).links if holds(page) or f"{name}/" in self._disk.text(page) else ():
                is_inward = name in folders_in(link.raw) or holds(self.files.path_of(link.url))
                if is_inward and (works := self.works(link, False)) is not None:
                    working.add(link.url) if works else failing.setdefault(link.url, (page, link))
            if len(working) >= max(_ENOUGH_LINKS, 4 * len(failing) + 1):
                break
        return Tally(len(working), list(failing.values()))

    def _find_sites(self, project: str, repository: str) -> list[Site]:
        """The known sites in a project's own folder, or in one that is usual for its docs."""
        sites = []
        for folder in (project, *(os.path.join(project, name) for name in ("docs", "doc", "website"))):
            with suppress(UsageError):
                sites += [self._disk.once(kind, folder, repository) for kind in self._disk.once(generators_in, folder)]
        return sites

    def _find_region(self, page: str) -> Region | None:
        if not (top := self.top_of(page)):
            return None
        if (site := self.files.site_of(page)) and not site.is_inferred:
            return Region(site, top)
        is_source = format_of_path(page).role is Role.SOURCE
        return Region(self._disk.once(part_of, os.path.dirname(page), top), top) if is_source else None

    def _list_pages(self, region: Region) -> list[str]:
        home, repository = region
        pages = home.pages(repository, self._disk) if isinstance(home, Part) else shuffled(home.pages(), repository)
        own = (page for page in pages if self._find_region(page) == region)
        return list(islice(filterfalse(self._disk.once(IgnoreRules, repository).cause, own), _MAX_FILES))

    def _list_names(self, repository: str, folder: str = "", left_out: str = "") -> set[str]:
        """The names of the files and folders in a repository or a part of it, in full and as `name_of` has them."""
        files = self._disk.once(files_below, folder or repository, repository, True)
        files = [path for path in files if not is_within(path, left_out)] if left_out else files
        folders = (path[len(folder or repository) :] for path in set(map(os.path.dirname, files)))
        names = {os.path.basename(path).lower() for path in files}
        names |= {name for path in folders for name in path.lower().split(os.sep)}
        return names | set(map(name_of, names))

    def _list_page_names(self, region: Region) -> set[str]:
        """The names of the repository's pages that lie outside a region."""
        files = self._disk.once(files_below, region.repository, region.repository, True)
        pages = {path for path in files if path.endswith(_SOURCES)}.difference(self.pages(region))
        return {name_of(relative(path, region.repository)) for path in pages} - {""}
