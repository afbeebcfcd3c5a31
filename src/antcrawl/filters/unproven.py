"""Turns broken links in a repository's files into unverified ones, where their failure proves nothing.

That takes the files, which may have changed when a store is read. So a check keeps the outcome in its store.
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Protocol

from antcrawl.index.addresses import page_name
from antcrawl.index.index import Index
from antcrawl.model.faults import LinkFault
from antcrawl.model.finding import Source
from antcrawl.model.report import Link, Note, ReportData
from antcrawl.model.result import Reason, Verdict
from antcrawl.store.protocol import Store
from antcrawl.support.text import plural, shorten

if TYPE_CHECKING:
    from antcrawl.filters.built_targets import BuiltTargets
    from antcrawl.filters.forms import Forms
    from antcrawl.filters.standing_links import StandingLinks
    from antcrawl.filters.unfetched import UnfetchedFiles
    from antcrawl.index.parsed_files import Files

_KEY = "unproven"
_FAILURES = (Reason.MISSING_FILE, Reason.MISSING_FRAGMENT)
# A generator's own syntax, such as an include or a menu's entry, has another element. Its form is never in doubt.
_ELEMENTS = ("a", "area", "iframe", "img", "source", "video", "audio", "script", "link")
_BUNDLES = ("", ".js", ".mjs", ".css")  # A name without a suffix is a placeholder that the build replaces.
_BUNDLED = "not in the sources, but a bundler, a compiler or a search indexer writes such a file"

_LEFT_THE_SITE = "outside this site, but before the change this link or all of its form led into it"


class Earlier(Protocol):
    """The files before a change. What worked there shows that our model of it is right."""

    def link_worked(self, page: str, raw: str, is_fragment: bool) -> bool: ...

    def form_worked(self, page: str, raw: str, is_fragment: bool) -> bool: ...


class _Excuse(NamedTuple):
    form: str = ""  # It is empty for a file that a bundler writes.
    folder: str = ""
    advice: str = ""


class Unproven:
    """Call `mark` before the other filters, and `add_notes` after them."""

    def __init__(self, index: Index, earlier: "Earlier | None" = None) -> None:
        """`earlier` is given if only what a change broke is to be reported."""
        self._index, self._earlier = index, earlier
        self._excuses: dict[str, _Excuse] = {}  # by `Link.key`

    def mark(self, report: ReportData) -> None:
        index = self._index
        for link in report.links if self._earlier else ():
            if link.fault == LinkFault.OTHER_SITE and link.is_finding and any(map(self._has_left_site, link.sources)):
                link.verdict, link.reason, link.message = Verdict.BROKEN, Reason.MISSING_FILE, _LEFT_THE_SITE
        if not any(self._tops()) or not (failing := [link for link in report.links if _has_failed(link)]):
            return
        stored = None if index.is_fresh else index.store.get_value(_KEY)
        if stored and stored["run"] == index.plan.run:
            self._excuses = {key: _Excuse(*excuse) for key, *excuse in stored["links"]}
        elif index.settings.generator != "github":
            self._excuses = {link.key: excuse for link in failing if (excuse := self._excuse_of(link))}
        for link in failing:
            if (excuse := self._excuses.get(link.key)) is not None:
                link.verdict, link.reason = (
                    Verdict.UNVERIFIED,
                    Reason.UNKNOWN_RULES if excuse.form else Reason.GENERATED,
                )
                link.message = f"{excuse.form} follow rules that antcrawl does not know" if excuse.form else _BUNDLED

    def remember(self, store: Store) -> None:
        links = [[key, *excuse] for key, excuse in self._excuses.items()]
        store.set_value(_KEY, {"run": self._index.plan.run, "links": links})

    def add_notes(self, report: ReportData) -> None:
        by_form: defaultdict[str, list[Link]] = defaultdict(list)
        for link in sorted(report.links, key=lambda link: link.key) if self._excuses else ():
            if link.reason is Reason.UNKNOWN_RULES:
                by_form[self._excuses[link.key].form].append(link)
        for form, links in sorted(by_form.items()):
            excuses = [self._excuses[link.key] for link in links]
            folders = sorted({excuse.folder for excuse in excuses})
            place = ", ".join(folders[:3]) + (", …" if len(folders) > 3 else "")
            example = shorten(next((one.raw for link in links for one in link.sources), ""), 60)
            count = plural(len(links), "link")
            fact = f"{form}, such as {example}, mostly fail in {place}, which leaves {count} unverified"
            note = Note("unknown-rules", "; ".join([fact, *list(dict.fromkeys(one.advice for one in excuses))[:2]]))
            report.coded_notes = [*report.coded_notes, note]
            report.notes = [*report.notes, str(note)]

    def _excuse_of(self, link: Link) -> _Excuse | None:
        """A link stays broken if any of its places has no excuse, unless it has long stood in another.

        Under `--changed`, each place counts.
        """
        from antcrawl.sources.link_forms import Form

        first, has_gap = None, False
        for source in link.sources:
            excuse = self._excuse_at(link, source)
            if excuse is None and self._earlier:
                return None
            if excuse and excuse.form == Form.STANDING and not self._earlier:
                return excuse
            first, has_gap = first or excuse, has_gap or excuse is None
        return None if has_gap else first

    def _excuse_at(self, link: Link, source: Source) -> _Excuse | None:
        from antcrawl.index.parsed_files import ParsedLink

        page, is_fragment = self._paths.get(source.page), link.reason is Reason.MISSING_FRAGMENT
        if not page and source.element == "css" and any(self._tops()):  # A style sheet is no start.
            page = os.path.abspath(source.page)
        if not page:
            return None
        url, _, fragment = link.url.partition("#")
        parsed = ParsedLink((0, 0), source.raw, url, fragment, None)
        if source.element == "css":
            excuse = _Excuse() if self._names_package(page, source.raw) else None
        elif source.element in ("script", "link"):
            excuse = _Excuse() if self._is_bundled(page, link) else None
        else:
            doubt = self._unfetched.doubt_of(page, parsed, is_fragment)
            doubt = doubt or (self._forms.doubt_of(page, parsed, is_fragment) if source.element in _ELEMENTS else None)
            doubt = doubt or self._targets.doubt_of(page, parsed, is_fragment)
            doubt = doubt or self._standing.doubt_of(page, parsed, is_fragment, source.element)
            if doubt and (self._forms.lost_its_heading(parsed) if is_fragment else self._was_removed(url)):
                return None
            excuse = doubt and _Excuse(doubt.form.value, doubt.folder, doubt.advice)
        if excuse is None and source.element != "a" and self._is_gathered(page, url):
            excuse = None if is_fragment or self._was_removed(url) else _Excuse()
        if excuse is None or not (earlier := self._earlier):
            return excuse
        asked = page, source.raw, is_fragment
        return None if earlier.link_worked(*asked) or (excuse.form and earlier.form_worked(*asked)) else excuse

    def _was_removed(self, url: str) -> bool:
        """Whether Git shows that the file which a link names was lately moved or deleted."""
        regions, path = self._forms.regions, self._files.path_of(url)
        return bool(path and (top := regions.top_of(path)) and regions.past_of(top).lately_lost(path))

    def _is_gathered(self, page: str, url: str) -> bool:
        """Whether an application's build may write what its HTML or CSS loads, or copy it from another folder."""
        from antcrawl.sources.builders import is_application
        from antcrawl.sources.projects import part_of

        disk, regions = self._files.disk, self._forms.regions
        if not (top := regions.top_of(page)) or regions.of(page) or not (path := self._files.path_of(url)):
            return False
        project = disk.once(part_of, os.path.dirname(page), top).project
        if not disk.once(is_application, project, top):
            return False
        folder, name = os.path.split(path)
        is_source = folder != os.path.dirname(page) and os.path.basename(folder) == "src"
        is_bundle = os.path.splitext(name)[1] in _BUNDLES and not is_source
        return is_bundle or name.lower() in regions.names(top, project)

    def _has_left_site(self, source: Source) -> bool:
        """Whether the change took the link's target from the site, or all the targets of its form."""
        if not (self._earlier and (page := self._paths.get(source.page))):
            return False
        asked = page, source.raw, False
        is_whole_form = source.element in _ELEMENTS and not self._forms.form_works(*asked)
        return self._earlier.link_worked(*asked) or (is_whole_form and self._earlier.form_worked(*asked))

    def _is_bundled(self, page: str, link: Link) -> bool:
        from antcrawl.sources.builders import is_bundled
        from antcrawl.sources.generators.files import is_within
        from antcrawl.sources.projects import part_of

        disk, site, path = self._files.disk, self._files.site_of(page), self._files.path_of(link.url)
        for top in self._tops():
            if path and is_within(page, top):
                project = disk.once(part_of, os.path.dirname(page), top).project
                return any(is_bundled(path, one, top, disk) for one in {project, site.folder if site else project})
        return False

    def _names_package(self, page: str, raw: str) -> bool:
        """Whether a style sheet imports one of its project's packages, which a bundler finds."""
        from antcrawl.sources.projects import part_of

        disk, name = self._files.disk, "/".join(raw.lstrip("~").split("/")[: 1 + ("@" in raw[:2])])
        projects = (disk.once(part_of, os.path.dirname(page), top).project for top in self._tops())
        return any(f'"{name}":' in disk.text(os.path.join(one, "package.json")) for one in projects)

    def _tops(self) -> Iterator[str]:
        return (mount.folder for mount in self._index.plan.mounts if mount.is_repository)

    @cached_property
    def _paths(self) -> dict[str, str | None]:
        """The path of each checked file, by its name in the report."""
        plan = self._index.plan
        return {page_name(plan, url): self._files.path_of(url) for url in plan.starts if plan.mount_of(url)}

    @cached_property
    def _files(self) -> "Files":
        from antcrawl.index.parsed_files import Files

        index = self._index
        return Files(index.plan, index.settings, index.store, index.workspace if index.is_fresh else None)

    @cached_property
    def _forms(self) -> "Forms":
        from antcrawl.filters.forms import Forms

        return Forms(self._files)

    @cached_property
    def _targets(self) -> "BuiltTargets":
        from antcrawl.filters.built_targets import BuiltTargets

        return BuiltTargets(self._forms)

    @cached_property
    def _standing(self) -> "StandingLinks":
        from antcrawl.filters.standing_links import StandingLinks

        return StandingLinks(self._forms)

    @cached_property
    def _unfetched(self) -> "UnfetchedFiles":
        from antcrawl.filters.unfetched import UnfetchedFiles

        return UnfetchedFiles(self._files)


def _has_failed(link: Link) -> bool:
    return link.verdict is Verdict.BROKEN and link.reason in _FAILURES and link.fault in (None, LinkFault.NO_PAGE)
