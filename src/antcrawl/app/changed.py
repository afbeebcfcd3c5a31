"""`check --changed` and `--staged`: the earlier files are checked too, offline, and their faults are left out."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import cached_property
from typing import TYPE_CHECKING

import msgspec

from antcrawl.app.reporting import Step
from antcrawl.app.run import Run
from antcrawl.config import traits
from antcrawl.config.settings import Settings, options_with
from antcrawl.crawling.engine.extension import Extension
from antcrawl.features.old_links import OldLinks
from antcrawl.filters.comparison import OldPlace, OldPlaces, covers
from antcrawl.index.index import Index
from antcrawl.model.faults import link_key
from antcrawl.model.finding import REMOVED_URL, Source
from antcrawl.model.plan import Plan, Purpose
from antcrawl.model.report import Link, ReportData, Summary
from antcrawl.model.result import Reason, Verdict
from antcrawl.ruleset.evaluation import evaluate
from antcrawl.ruleset.registry import chosen_rules
from antcrawl.sources.affected import affected_files
from antcrawl.sources.difference import Difference, path_in, url_in
from antcrawl.sources.file_targets import is_page, is_source
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.sites import find_sites
from antcrawl.sources.starts import Starts
from antcrawl.sources.targets import Target, as_path, read_targets
from antcrawl.support.errors import UsageError
from antcrawl.support.text import plural
from antcrawl.support.workspace import Workspace

if TYPE_CHECKING:
    from antcrawl.app.removed import Removals
    from antcrawl.filters.forms import Forms

_NOTHING = ReportData(Summary(), [])


class _Stopper(Extension):
    """Lets the caller's extensions stop a reading that they take no other part in. One stop ends the later ones too."""

    def __init__(self, extensions: Sequence[Extension]) -> None:
        self._extensions, self.has_stopped = extensions, False

    @contextmanager
    def reading_files(self, stop: Callable[[], None]) -> Iterator[None]:
        def stop_all() -> None:
            self.has_stopped = True
            stop()

        with ExitStack() as stack:
            if self.has_stopped:
                stop()
            else:
                for extension in self._extensions:
                    stack.enter_context(extension.reading_files(stop_all))
            yield


class Change:
    """Check `starts` with `extensions`, and then pass the report through `filter_for`."""

    def __init__(self, targets: Sequence[Target], settings: Settings, extensions: Sequence[Extension] = ()) -> None:
        """`extensions` are the caller's, which may stop the reading of either side."""
        self._stopper = _Stopper(extensions)
        paths = [path for target in targets if (path := as_path(target)) is not None]
        if len(paths) < len(targets):
            flag = "--staged" if settings.staged else "--changed"
            raise UsageError(f"{flag} compares files with their earlier versions; for a URL, use --baseline")
        if settings.staged and (settings.detach or settings.ray):
            raise UsageError("--staged cannot go with --detach or --ray, whose workers read the files on disk")
        self._settings = settings
        self._difference = difference = Difference(paths, settings.changed or "HEAD", settings.staged)
        for path in paths if settings.staged else ():
            if os.path.isfile(path) and not difference.after.exists(os.path.realpath(path)):
                raise UsageError(f"--staged: {path} is not in Git's index; git add it")
        self._all = whole = read_targets(targets, settings, True, difference.after)
        self._plan = Plan("check", whole.urls, whole.mounts)
        self._files = {path: url for url in whole.urls if (path := path_in(self._plan, url))}
        difference.compare(self._files)
        self._changed = (difference.added | difference.edited).intersection(self._files)
        self._deleted = {path for path in difference.deleted if is_source(path, difference.before) or is_page(path)}
        # A rule that is off by default may compare pages with each other, and a store is to hold the whole result.
        self._needs_all = bool(settings.sitemap) or not all(rule.default for rule in chosen_rules(settings))
        is_whole = self._needs_all or settings.store or settings.render != "off"
        affected = None if is_whole else affected_files(difference, self._plan, self._files, settings)
        urls = whole.urls if affected is None else [url for path, url in self._files.items() if path in affected]
        self._read, reads_menus = len(urls), affected is None or not affected.issubset(self._files)
        self.removals = self._find_removals(paths, affected is None)
        if (self.removals or reads_menus) and not urls:  # Their findings need a report, and that needs a file.
            urls = whole.urls[:1]
        self.starts = msgspec.structs.replace(whole, urls=urls, notes=whole.notes + ([] if urls else self._notes()))
        self.starts.change = difference
        if affected is not None:
            self.starts.folders, self.starts.others = whole.folders if reads_menus else [], whole.urls
        self._earlier: ReportData | None = None
        self._troubles: list[str] = []

    def _find_removals(self, targets: list[str], may_be_any: bool) -> "Removals | None":
        """Find the published URLs that the change loses. If few files are affected, only a deletion can lose one."""
        difference, folders = self._difference, [os.path.realpath(path) for path in targets if os.path.isdir(path)]
        deleted = [path for path in difference.deleted if not folders or any(is_within(path, one) for one in folders)]
        is_on = any(rule.code == REMOVED_URL for rule in chosen_rules(self._settings))
        if not (is_on and difference.base.commit and (deleted or may_be_any)):
            return None
        from antcrawl.app.removed import Removals

        # A site is found by its pages, so a deleted download needs the others to lead to it.
        others = self._files if may_be_any or not self._deleted.issuperset(deleted) else ()
        removals = Removals(difference, self._plan, [*deleted, *others], self._settings)
        return removals if removals.lost else None

    async def extensions(self) -> list[Extension]:
        """For the check of the present files."""
        if self._settings.no_external:
            return []
        self._earlier = await self._check_earlier(
            path for url in self.starts.urls if (path := path_in(self._plan, url))
        )
        if self._stopper.has_stopped:
            return [self._stopper]
        if not self._earlier.links:
            return []
        touched = self._changed | self._deleted
        places = OldPlaces(place for place in self._places(self._earlier.links) if place.page in touched)
        present = await self._check(self._changed, self._difference.after)
        if self._stopper.has_stopped:
            return [self._stopper]
        added = {link.url for link in present.links if places.new_places(link, self._page_of)}
        return [OldLinks({link.url for link in self._earlier.links if link.reason is Reason.EXTERNAL} - added)]

    async def filter_for(self, found: ReportData) -> Step | None:
        """Check those of the earlier files that can account for a finding, and give the filter.

        If either side was stopped, there is none, and the report says so.
        """
        entries = [entry for entry in found.entries if entry.severity]
        if self._earlier is None and not found.interrupted:
            pages = {self._page_of(source) for entry in entries for source in entry.sources}
            urls = {entry.url for entry in entries}
            needs_all = self._needs_all or found.findings  # What is wrong with a page may depend on any other.
            pages.update(path for path, url in self._files.items() if url in urls or needs_all)
            self._earlier = await self._check_earlier(pages | self._changed) if entries else _NOTHING
        if (earlier := self._earlier) is None or found.interrupted or self._stopper.has_stopped:
            found.interrupted, found.summary.complete = True, False
            found.notes.append("the check was stopped before its comparison, so older findings are listed too")
            return None
        return lambda report, _: self._narrow(report, earlier)

    def link_worked(self, page: str, raw: str, is_fragment: bool) -> bool:
        return bool((forms := self._earlier_forms) and forms.link_works(self._earlier_path(page), raw, is_fragment))

    def form_worked(self, page: str, raw: str, is_fragment: bool) -> bool:
        return bool((forms := self._earlier_forms) and forms.form_works(self._earlier_path(page), raw, is_fragment))

    def _earlier_path(self, page: str) -> str:
        return next(iter(self._difference.earlier_paths([page])), page)

    @cached_property
    def _earlier_forms(self) -> "Forms | None":
        from antcrawl.filters.forms import Forms
        from antcrawl.index.parsed_files import Files

        before, plan = self._difference.before, msgspec.structs.replace(self._plan)
        plan.starts = [url for path in self._difference.earlier_paths(self._files) if (url := url_in(plan, path))]
        try:
            plan.sites = find_sites(plan, self._settings, [], before)
        except UsageError:
            return None
        return Forms(Files(plan, self._settings, disk=before))

    def _narrow(self, report: ReportData, earlier: ReportData) -> None:
        """Keep only the places that the change broke. The other findings count as skipped."""
        places = OldPlaces(self._places(earlier.links))
        by_key = {link_key(self._present_url(link.url), link.fault): link for link in earlier.links if link.is_finding}
        for link in [link for link in report.links if link.is_finding]:
            if new_places := places.new_places(link, self._page_of):
                link.sources = new_places
                self._explain(link)
            elif link.sources or (link.key in by_key and covers(by_key[link.key], link)):
                _skip(link)
        old = {(one.rule, self._present_url(one.url), one.arguments) for one in earlier.findings}
        report.findings = [one for one in report.findings if (one.rule, one.url, one.arguments) not in old]
        report.notes += [*self._notes(), *self._troubles]

    def _notes(self) -> list[str]:
        difference, total = self._difference, len(self._files)
        note = f"only what broke since {difference.base.description} is listed; "
        note += f"{plural(len(self._changed), 'checked file')} changed"
        note += f", and {self._read:,} of {total:,} could be affected" if self._read < total else ""
        return ([note] if difference.base.commit else []) + difference.notes()

    def _explain(self, link: Link) -> None:
        """Say so if a missing file is on disk, since its author can see it there."""
        if self._difference.is_staged and link.verdict is Verdict.BROKEN:
            path = path_in(self._plan, link.url)
            if path and os.path.isfile(path) and not self._difference.after.exists(path):
                link.message = "the file is on disk, but not in Git's index; git add it"

    async def _check_earlier(self, paths: Iterable[str]) -> ReportData:
        difference = self._difference
        try:
            return await self._check(difference.earlier_paths({*paths, *self._deleted}), difference.before)
        except UsageError as error:  # The change may be the one that mends a generator's config.
            self._troubles.append(f"every finding counts as new, since the earlier files cannot be checked: {error}")
            return _NOTHING

    async def _check(self, paths: Iterable[str], workspace: Workspace) -> ReportData:
        """The findings, and the outside links if those are to be requested."""
        urls = [url for path in sorted(paths) if (url := self._files.get(path) or url_in(self._plan, path))]
        if not urls:
            return _NOTHING
        shared = options_with(traits.COMPARED | traits.CHANGES_READING)
        options = {name: getattr(self._settings, name) for name in (*shared, "remap")}
        options |= {"no_external": True, "all": not self._settings.no_external}
        starts = Starts(urls, self._all.mounts, folders=self.starts.folders, others=self._all.urls, workspace=workspace)
        async with Run(Purpose.START, "check", starts, options) as run:
            await run.attempt([self._stopper])
            found = evaluate(Index(run.rows, workspace), run.settings)
        found.links = [link for link in found.links if link.is_finding or link.reason is Reason.EXTERNAL]
        return found

    def _places(self, earlier: list[Link]) -> Iterator[OldPlace]:
        """Yield the earlier places, but for those that only seem so because a file's present text stood in."""
        difference = self._difference
        for link in earlier:
            if not (difference.unknown and "#" in link.url and path_in(self._plan, link.url) in difference.unknown):
                url = self._present_url(link.url)
                for source in link.sources:
                    if (page := self._page_of(source)) not in difference.unknown:
                        yield OldPlace(link, url, difference.present_path(page), source)

    def _present_url(self, earlier: str) -> str:
        return self._difference.present_url(self._plan, earlier)

    def _page_of(self, source: Source) -> str:
        folder, name = os.path.split(source.page)
        return os.path.join(self._difference.after.real(folder), name)


def _skip(link: Link) -> None:
    """Take away the findings that a link had before the change too. One that only had a warning keeps its verdict."""
    link.warnings, link.baseline = [], None
    if link.is_finding:
        link.skip(Reason.UNCHANGED, f"{link.verdict} before the change too: {link.message}")
