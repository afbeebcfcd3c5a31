"""`removed-url`: turns the URLs that a change loses into findings, and into redirects for `--fix` to add."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import msgspec

from antcrawl.config.settings import Settings
from antcrawl.extract.front_matter import split_front_matter
from antcrawl.index.addresses import page_name
from antcrawl.index.spool import sorted_like
from antcrawl.model.evidence import Doubt, Why
from antcrawl.model.finding import REMOVED_URL, Finding, Fix, Severity, Source, Subject
from antcrawl.model.plan import Plan, SiteRoot
from antcrawl.model.report import ReportData
from antcrawl.sources.difference import Difference, url_in
from antcrawl.sources.generators.files import front_matter
from antcrawl.sources.git.moved_files import find_moves, percent_alike
from antcrawl.sources.moves.answers import Published, url_key
from antcrawl.sources.moves.losses import DOCUMENTS, Loss, LostUrl, lost_urls
from antcrawl.sources.sites import find_sites
from antcrawl.support.errors import UsageError
from antcrawl.support.text import plural
from antcrawl.support.workspace import MAX_PARSED_BYTES

if TYPE_CHECKING:
    from antcrawl.fixes.redirecting.ways import Redirect

_URLS_SHOWN = 3  # in a note


class Removals:
    """The URLs that a change loses."""

    def __init__(self, difference: Difference, plan: Plan, paths: Sequence[str], settings: Settings) -> None:
        """`paths` are checked or deleted files. Only the sites that they belong to are compared."""
        self._difference, self._plan = difference, plan
        before, after = difference.before, difference.after
        changed = difference.added | difference.deleted | difference.edited
        self._moves = {path: new for path in difference.deleted if (new := difference.present_path(path)) != path}
        self._moves |= self._moved_documents()
        try:
            old_roots = self._roots(sorted(difference.earlier_paths(paths)), settings, True)
            new_roots = self._roots([*paths, *self._moves.values()], settings, False) if old_roots else []
            if not set(old_roots) <= set(new_roots):  # Some sites own only the files that exist.
                new_roots = find_sites(plan, settings, [], after, difference)
        except UsageError:  # The check itself tells of a config that cannot be read.
            old_roots = new_roots = []
        self.lost = lost_urls(before, after, old_roots, new_roots, self._moves, changed)
        self._by_finding: dict[tuple[str, str], LostUrl] = {}

    def add_to(self, report: ReportData) -> None:
        """Add the findings, and a note for each kind of doubt."""
        doubted, findings = defaultdict(list), []
        broken = {
            source.raw
            for link in report.links
            if link.is_finding
            for source in link.sources
            if source.element == "redirect"
        }
        for lost in self.lost:
            if lost.doubt:
                doubted[lost.doubt].append(lost.address)
            elif not (lost.loss is Loss.DEAD_END and broken.intersection(self._destinations(lost))):
                findings.append(finding := self._finding(lost))
                self._by_finding[finding.url, finding.sources[0].page] = lost
        if findings:
            report.findings = sorted_like(report.findings, [*report.findings, *findings])
        for doubt, urls in doubted.items():
            shown = ", ".join(urls[:_URLS_SHOWN]) + (", ..." if len(urls) > _URLS_SHOWN else "")
            report.notes.append(f"the change may have removed {plural(len(urls), 'URL')} ({shown}), but {doubt}")

    def to_redirect(self, report: ReportData, takes_unsafe: bool) -> "dict[SiteRoot, list[Redirect]]":
        """Give the redirects for the losses that are still in the report, and whose pages are known."""
        from antcrawl.fixes.redirecting.ways import Redirect

        redirects = defaultdict(list)
        for finding in report.ungrouped().findings:
            lost = self._by_finding.get((finding.url, finding.sources[0].page)) if finding.rule == REMOVED_URL else None
            if lost and lost.path and (takes_unsafe or not self._doubt_of_move(lost)):
                redirects[lost.root].append(Redirect(lost.url, lost.path, lost.old_path))
        return redirects

    def _roots(self, paths: Sequence[str], settings: Settings, is_earlier: bool) -> list[SiteRoot]:
        difference = self._difference
        plan = msgspec.structs.replace(self._plan, starts=[url for path in paths if (url := url_in(self._plan, path))])
        if is_earlier:
            return find_sites(plan, settings, [], difference.before)
        return find_sites(plan, settings, [], difference.after, difference)

    def _moved_documents(self) -> dict[str, str]:
        difference = self._difference
        gone, new = (
            {path: side.head(path, MAX_PARSED_BYTES) for path in paths if path.lower().endswith(DOCUMENTS[2:])}
            for side, paths in ((difference.before, difference.deleted), (difference.after, difference.added))
        )
        return find_moves(gone, new)

    def _destinations(self, lost: LostUrl) -> Iterator[str]:
        """Yield the written destination of each entry on the way to a dead end, which is checked as a link."""
        published = self._difference.after.once(Published, lost.root)
        on_the_way = {url_key(url) for url in (lost.url, *published.answer(lost.url).steps)}
        return (str(entry.new) for url, entry in published.redirected_urls() if url_key(url) in on_the_way)

    def _finding(self, lost: LostUrl) -> Finding:
        published = self._difference.after.once(Published, lost.root)
        fix = None
        if lost.path and published.site.has_url(lost.path):
            address, doubt = (
                published.base[:-1] + published.as_linked(published.new_url_of(lost.url, lost.path) or ""),
                self._doubt_of_move(lost),
            )
            fix = Fix(address, not doubt, Why.SAME_PAGE if lost.path == lost.old_path else Why.GIT_MOVE, doubt)
        what = f"it redirects to {lost.leads_to}, which leads to none" if lost.leads_to else lost.loss.value
        message = f"{lost.address} has no page" + (f": {what}" if lost.leads_to else f" and no redirect: {what}")
        source = Source(
            self._name(lost.path or lost.old_path), None, None, "old-url", lost.address, lost.address, fix=fix
        )
        origin = (published.origin,) if published.origin else ()
        finding = Finding(REMOVED_URL, Subject.PAGE, Severity.WARNING, lost.address, message, origin, [source])
        finding.cause, finding.cause_key = self._cause(lost), lost.root.folder
        return finding

    def _cause(self, lost: LostUrl) -> str:
        """Say what the loss may have in common with others: a folder, a config or a file."""
        old, new = lost.old_path, lost.path
        if lost.loss is Loss.BASE:
            return str(lost.loss.value)
        if lost.loss is Loss.MOVED and new:
            while os.path.basename(old) == os.path.basename(new):
                old, new = os.path.dirname(old), os.path.dirname(new)
            return f"{self._name(old)} was moved to {self._name(new)}"
        if lost.loss is Loss.DELETED:
            while not self._difference.after.exists(os.path.dirname(old)):
                old = os.path.dirname(old)
            return f"{self._name(old)} was deleted"
        if old in self._difference.edited or old in self._difference.deleted:
            return f"{self._name(old)} was changed"
        return "the site's settings were changed"

    def _doubt_of_move(self, lost: LostUrl) -> Doubt | None:
        """Short pages share half of their lines by their front matter alone, so the rest must be alike."""
        if not lost.path or lost.path == lost.old_path:
            return None
        before, after = self._difference.before, self._difference.after
        texts = before.text(lost.old_path), after.text(lost.path)
        old, new = (text[matter.end if (matter := split_front_matter(text)) else 0 :].strip() for text in texts)
        if old or new:
            is_same = percent_alike(old.encode(errors="replace"), new.encode(errors="replace"))
        else:
            old_title, new_title = ((front_matter(text) or {}).get("title") for text in texts)
            is_same = old_title == new_title
        return None if is_same else Doubt.OTHER_CONTENT

    def _name(self, path: str) -> str:
        url = url_in(self._plan, path)
        return page_name(self._plan, url) if url else os.path.relpath(path)
