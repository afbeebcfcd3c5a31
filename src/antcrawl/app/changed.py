"""`check --changed`: the earlier files are checked too, without any request, and what they had is left out."""

import contextlib
import os
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import cache

from antcrawl.app.run import Run
from antcrawl.app.wiring import Role
from antcrawl.config.settings import Settings
from antcrawl.engine.extension import Extension
from antcrawl.features.old_links import OldLinks
from antcrawl.inputs.earlier_tree import EarlierTree
from antcrawl.inputs.starts import Starts
from antcrawl.model.errors import UsageError
from antcrawl.model.result import Reason, Verdict
from antcrawl.model.text import plural
from antcrawl.report.comparison import OldPlace, OldPlaces, covers
from antcrawl.report.data import Link, Source
from antcrawl.report.findings import build_report
from antcrawl.report.model import Report

# What decides how links are read and judged.
_SHARED_OPTIONS = (
    *("generator", "base_url", "scope", "strip_param", "no_fragments", "ignore_warning", "max_body_size"),
    *("render", "wait_for", "click", "scroll", "browser", "processes"),
)


@contextlib.contextmanager
def read_change(starts: Starts, settings: Settings) -> Iterator["Change"]:
    with tempfile.TemporaryDirectory(prefix="antcrawl-") as scratch:
        yield Change(starts, settings, EarlierTree(starts, settings.changed or "auto", scratch))


class Change:
    def __init__(self, starts: Starts, settings: Settings, tree: EarlierTree) -> None:
        self._starts, self._settings, self._tree = starts, settings, tree
        self._earlier: list[Link] | None = None
        self._notes: list[str] = []
        self._real_folder = cache(os.path.realpath)

    async def extensions(self) -> list[Extension]:
        """For the check of the present files."""
        if self._settings.no_external:
            return []
        tree = self._tree
        self._earlier = await self._check_earlier(tree.files)
        touched = tree.changed | tree.deleted
        places = OldPlaces(place for place in self._places(self._earlier) if place.page in touched)
        changed = Starts([tree.files[path] for path in sorted(tree.changed)], self._starts.mounts)
        present = await self._check(changed, self._settings.remap)
        added = {link.url for link in present if places.new_places(link, self._page_of)}
        return [OldLinks({link.url for link in self._earlier if link.reason is Reason.EXTERNAL} - added)]

    async def narrow(self, report: Report) -> None:
        """Keep only the places that the change broke. The other findings count as skipped."""
        tree, findings = self._tree, [link for link in report.links if link.is_finding]
        if self._earlier is None:  # only the files that can account for a finding need reading
            pages = {self._page_of(source) for link in findings for source in link.sources}
            urls = {link.url for link in findings}
            pages.update(path for path, url in tree.files.items() if url in urls)
            self._earlier = await self._check_earlier(pages | tree.changed) if findings else []
        places = OldPlaces(self._places(self._earlier))
        by_url = {tree.present_url(link.url): link for link in self._earlier if link.is_finding}
        old = []
        for link in findings:
            if new_places := places.new_places(link, self._page_of):
                link.sources = new_places
            elif link.sources or (link.url in by_url and covers(by_url[link.url], link)):
                old.append(link)
        _skip(old, report, keep=self._settings.all)
        files = plural(len(tree.changed), "checked file")
        report.notes += [f"only what broke since {tree.base.description} is listed; {files} changed", *self._notes]

    async def _check_earlier(self, paths: Iterable[str]) -> list[Link]:
        remap = []
        for old, _, new in (rule.partition("=") for rule in self._settings.remap):
            folder = os.path.isdir(new) and self._tree.in_copy(os.path.realpath(new))
            remap.append(f"{old}={folder if folder and os.path.isdir(folder) else new}")
        try:
            return await self._check(self._tree.starts({*paths, *self._tree.deleted}), remap)
        except UsageError as error:  # the change may be the one that mends a generator's config
            self._notes.append(f"every finding counts as new, since the earlier files cannot be checked: {error}")
            return []

    async def _check(self, starts: Starts, remap: Iterable[str]) -> list[Link]:
        """The findings, and the outside links if those are to be requested."""
        if not starts.urls:
            return []
        options = {name: getattr(self._settings, name) for name in _SHARED_OPTIONS}
        options |= {"remap": list(remap), "no_external": True, "all": not self._settings.no_external}
        async with Run(Role.STARTER, "check", starts, options) as run:
            await run.execute()
            links = build_report(run.store, run.settings).links
        return [link for link in links if link.is_finding or link.reason is Reason.EXTERNAL]

    def _places(self, earlier: list[Link]) -> Iterator[OldPlace]:
        tree = self._tree
        return (
            OldPlace(link, url, tree.present_path(source.page), source)
            for link in earlier
            for url in [tree.present_url(link.url)]
            for source in link.sources
        )

    def _page_of(self, source: Source) -> str:
        folder, name = os.path.split(source.page)
        return os.path.join(self._real_folder(folder), name)


def _skip(links: list[Link], report: Report, keep: bool) -> None:
    """One that only has a warning keeps its verdict."""
    counts = Counter(link.verdict for link in links)
    summary, faulty = report.summary, counts[Verdict.BROKEN] + counts[Verdict.UNVERIFIED]
    summary.broken -= counts[Verdict.BROKEN]
    summary.unverified -= counts[Verdict.UNVERIFIED]
    summary.skipped += faulty
    reasons = Counter(summary.skipped_by_reason) + Counter({Reason.UNCHANGED.value: faulty})
    summary.skipped_by_reason = dict(sorted(reasons.items()))
    for link in links:
        link.warnings, link.baseline = [], None
        if link.is_finding:
            link.message = f"{link.verdict} before the change too: {link.message}"
            link.verdict, link.reason = Verdict.SKIPPED, Reason.UNCHANGED
    if not keep:
        report.links = [link for link in report.links if link.is_finding]
