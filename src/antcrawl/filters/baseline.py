"""Compares a report with an earlier one. Findings are matched by URL, not by the pages that link to it."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Container, Iterable
from dataclasses import replace
from functools import partial
from itertools import chain

import msgspec

from antcrawl.crawling.answers import GONE_STATUSES
from antcrawl.crawling.secret_marks import MAX_SOUGHT, Hider
from antcrawl.crawling.start_secrets import shape_of
from antcrawl.filters.comparison import OldPlace, OldPlaces, covers, is_in_doubt, old_urls_of
from antcrawl.index.addresses import page_name, path_of
from antcrawl.index.index import Index
from antcrawl.index.spool import sorted_like
from antcrawl.model import need
from antcrawl.model.faults import from_old_url
from antcrawl.model.finding import MIN_SHARED, Finding, Source, Subject
from antcrawl.model.links import unpack_targets
from antcrawl.model.plan import Plan
from antcrawl.model.report import JSON_VERSION, RELATIVE_ROOT, Entry, Link, ReportData
from antcrawl.model.result import Verdict
from antcrawl.model.rows import Record
from antcrawl.model.secrets import MARK_PREFIX, PARAMETER, Secret
from antcrawl.model.urls import MASKED_PASSWORD, join, mask_link_passwords
from antcrawl.store.protocol import ReadableStore
from antcrawl.support.batches import batches
from antcrawl.support.errors import UsageError
from antcrawl.support.saved_text import read_saved_text

_HOW = "write one with --format baseline"
_FAULTY = (Verdict.BROKEN, Verdict.UNVERIFIED)
_PageTest = Callable[[Source], bool]


class _Version(msgspec.Struct):
    version: int


class Baseline(msgspec.Struct):
    links: list[Link]
    root: str = ""
    findings: list[Finding] = []
    unlisted: set[tuple[str, tuple[str, ...]]] = set()  # A report counted more pages with these faults than it listed.

    def __post_init__(self) -> None:
        """Take apart the findings that a report merged."""
        self.unlisted |= {(one.rule, one.arguments) for one in self.findings if one.urls and one.count > len(one.urls)}
        self.findings = [
            replace(one, url=url, count=1, urls=[], sources=[]) if one.urls else one
            for one in self.findings
            for url in one.urls or [one.url]
        ]

    def mark(self, report: ReportData, index: Index, by_place: bool = False) -> None:
        """Mark each finding new or known, and list what is fixed. With `by_place`, one with a new place is new."""
        if index.plan.secrets:
            self._hide_secrets(index.plan, {link.url for link in report.links}, report.root)
        if any(MASKED_PASSWORD in url for link in self.links for url in (link.url, *map(_page_of, link.sources))):
            self._unmask(chain((link.url for link in report.links), (row.url for row in index.store.scan())))
        if self.root == RELATIVE_ROOT and report.root.startswith("file:"):
            self._settle_in(report.root)
        self._rename_old_urls(report, index.plan)
        places = self._places(report.root) if by_place else None
        moved = partial(self._moved, root=report.root)
        earlier = {moved(link.key): link for link in self.links if link.is_finding}
        as_written = {link.key: link for link in self.links if link.is_finding}
        current = {link.key: link for link in report.links if link.is_finding}
        self._follow_generators(earlier, current, report.root)
        known = {}  # Each is an old finding, with its places on the pages where it was not found this time.
        for url, link in current.items():
            link.baseline = "new"
            if before := earlier.get(url) or as_written.get(url):
                if covers(before, link) and not (places and places.new_places(link, _page_of)):
                    link.baseline = "known"
                pages = set(map(_page_of, link.sources))
                others = [one for one in before.sources if moved(_page_of(one)) not in pages]
                known[url] = replace(before, sources=others)
        gone = {url: link for url, link in earlier.items() if url not in current and link.key not in current}
        for key in (*report.silenced, *(link.key for link in report.ignored)):
            gone.pop(key, None)
        report.has_baseline = True
        was_read, fixed = None, []
        judged = _rules_that_judged(report)
        if (gone or known) and judged is not None:
            failing = current.keys() | {link.redirected_to for link in current.values() if link.redirected_to}
            was_read = _page_test([*gone.values(), *known.values()], failing, index, moved, report.summary.complete)
            fixed = _fixed({url: link for url, link in gone.items() if _is_of(link, judged)}, was_read, index, moved)
        report.fixed = [replace(gone[url], url=moved(gone[url].url), baseline="fixed") for url in sorted(fixed)]
        unseen = [(gone[url], moved(gone[url].url), gone[url].sources) for url in sorted(gone.keys() - fixed)]
        for url, before in known.items():
            unread = [source for source in before.sources if not (was_read and was_read(source))]
            if unread or is_in_doubt(before, current[url]):
                unseen.append((before, current[url].url, unread))
        report.unseen = [
            replace(old, url=url, sources=[replace(one, page=moved(one.page)) for one in sources], baseline="known")
            for old, url, sources in unseen
        ]
        self._mark_findings(report, index, by_place)

    def _mark_findings(self, report: ReportData, index: Index, by_place: bool) -> None:
        """Mark the findings on pages and the site. Each is known by its rule, its URL and its arguments."""
        earlier = {(one.rule, self._moved(one.url, report.root), one.arguments): one for one in self.findings}
        pages = Counter((rule, arguments) for rule, _, arguments in earlier)

        def marked(finding: Finding) -> Finding:
            cause = finding.rule, finding.arguments
            is_shared = cause in self.unlisted or (finding.in_template and pages[cause] >= MIN_SHARED)
            is_known = earlier.pop(finding.identity, None) or (is_shared and not by_place)
            return replace(finding, baseline="known" if is_known else "new")

        report.findings = sorted_like(report.findings, map(marked, report.findings))
        report.ignored_findings = sorted_like(report.findings, map(marked, report.ignored_findings))
        read = {url for url, row in index.store.records({url for _, url, _ in earlier}).items() if _was_judged(row)}
        judged = _rules_that_judged(report) or ()
        report.fixed_findings, report.unseen_findings = [], []
        for (rule, url, _), finding in earlier.items():
            if rule in judged and (finding.subject is Subject.SITE or url in read):
                report.fixed_findings.append(replace(finding, url=url, baseline="fixed"))
            else:
                report.unseen_findings.append(replace(finding, url=url, baseline="known"))

    def _hide_secrets(self, plan: Plan, current: Container[str], root: str) -> None:
        """Give the starts' marks to a baseline that holds their secrets, which may have changed since."""
        by_shape = {shape_of(start): start for start in plan.starts if MARK_PREFIX in start}
        by_name = {secret.name: secret for secret in reversed(plan.secrets)}

        def old_secrets_in(url: str) -> list[Secret]:
            url = self._moved(url, root)
            marks = dict(PARAMETER.findall(by_shape.get(shape_of(url.partition("#")[0]), "")))
            pairs = () if url in current else PARAMETER.findall(url)
            return [
                Secret(marks.get(name, by_name[name].mark), name, value, "")
                for name, value in pairs
                if name in by_name and not value.startswith(MARK_PREFIX)
            ]

        for link in self.links:
            old = [secret for url in (link.url, *(one.page for one in link.sources)) for secret in old_secrets_in(url)]
            hide = Hider.of([*dict.fromkeys(old), *plan.secrets[:MAX_SOUGHT]]).in_text
            link.url, link.message = hide(link.url), hide(link.message)
            if link.url not in current:  # A start's marks have other numbers if the starts are in another order.
                link.url = by_shape.get(shape_of(link.url), link.url)
            link.redirected_to = link.redirected_to and hide(link.redirected_to)
            link.warnings = [replace(one, message=hide(one.message)) for one in link.warnings]
            link.sources = [
                replace(one, page=hide(one.page), raw=hide(one.raw), text=hide(one.text), fix=None)
                for one in link.sources
            ]

    def _unmask(self, urls: Iterable[str]) -> None:
        """Give the links and pages whose passwords a report has masked the URLs that they have in this run."""
        real: defaultdict[str, set[str]] = defaultdict(set)
        for url in urls:
            if (masked := mask_link_passwords(url)) != url:
                real[masked.partition("#")[0]].add(url.partition("#")[0])

        def spellings(url: str) -> list[str]:
            address, hash_sign, fragment = url.partition("#")
            return [one + hash_sign + fragment for one in sorted(real.get(address, [address]))]

        for link in self.links:
            link.sources = [replace(one, page=spellings(one.page)[0]) for one in link.sources]
        self.links = [replace(link, url=url) for link in self.links for url in spellings(link.url)]

    def _rename_old_urls(self, report: ReportData, plan: Plan) -> None:
        """Give the entries that release 0.1 wrote the URLs and faults that their links have now."""
        now: dict[str, list[Link]] = {}
        for link in report.links:
            for url in dict.fromkeys(old_urls_of(link, plan)):
                now.setdefault(url, []).append(link)
        renamed: list[Link] = []
        for old in self.links:
            url, fault = from_old_url(old.url)
            if fault:
                old.sources = [replace(one, raw=from_old_url(one.raw)[0]) for one in old.sources]
            names = [(link.url, link.fault) for link in now.get(self._moved(old.url, report.root), ())]
            for name, code in names or [(url, old.fault or fault)]:
                renamed.append(replace(old, url=name, fault=code))
        self.links = renamed

    def _follow_generators(self, earlier: dict[str, Link], current: dict[str, Link], root: str) -> None:
        """File each earlier finding under the URL that a generator's rules now give the same link on the same page."""
        now = {
            (_page_of(source), source.raw): url
            for url, link in current.items()
            if link.fault and url not in earlier
            for source in link.sources
        }
        for old, link in list(earlier.items()) if now else ():
            keys = ((self._moved(_page_of(source), root), source.raw) for source in link.sources)
            if urls := [now[key] for key in keys if key in now]:
                earlier.update(dict.fromkeys(urls, link))
                if old not in current:
                    del earlier[old]

    def _settle_in(self, root: str) -> None:
        """Give a baseline that was written for any checkout the URLs and paths of this one."""
        top = os.path.relpath(path_of(root))
        entries: list[Entry] = [*self.links, *self.findings]
        for link in entries:
            if link.url.startswith(RELATIVE_ROOT):
                link.url = join(root, link.url) or link.url
            link.sources = [
                replace(one, page=os.path.normpath(os.path.join(top, one.page))) if one.is_file else one
                for one in link.sources
            ]
        self.root = root

    def _places(self, root: str) -> OldPlaces:
        return OldPlaces(
            OldPlace(link, self._moved(link.url, root), self._moved(_page_of(source), root), source)
            for link in self.links
            if link.is_finding
            for source in link.sources
        )

    def _moved(self, url: str, root: str) -> str:
        return root + url.removeprefix(self.root) if root and self.root and url.startswith(self.root) else url


def unreached_in(report: ReportData, index: Index) -> list[Entry]:
    """List the unseen entries of a complete check that are left only on pages to which it found no link."""
    failing = {link.key for link in report.links if link.is_finding}
    links = [link for link in report.unseen if link.key not in failing]
    findings = [one for one in report.unseen_findings if one.subject is Subject.PAGE]
    if not (report.summary.complete and _rules_that_judged(report) is not None and (links or findings)):
        return []
    pages = {one.page for link in links for one in link.sources if not one.is_file} | {one.url for one in findings}
    lost = pages - {url for url, row in index.store.records(pages).items() if row.needs}
    held = {link.key: link for link in links if any(one.page in lost for one in link.sources)}
    was_read = _page_test(list(held.values()), failing, index, str, True)
    keys = _fixed(held, lambda source: source.page in lost or was_read(source), index, str)
    return [*map(held.__getitem__, keys), *(one for one in findings if one.url in lost)]


def _rules_that_judged(report: ReportData) -> list[str] | None:
    """List the rules whose silence shows that a fault is gone, or return None if the site was not seen."""
    if report.error or report.has_kept_result:
        return None
    return report.rules if report.summary.complete else report.local_rules


def _is_of(link: Link, rules: Container[str]) -> bool:
    """Whether the link fails, or one of these rules gave it a warning."""
    return link.verdict in _FAULTY or any(warning.code in rules for warning in link.warnings)


def _was_judged(row: Record) -> bool:
    """Whether the page was read in this run, or is known to be gone."""
    result = None if row.pending else row.current
    return bool(result and row.needs & need.LINKS and (result.succeeded or result.status in GONE_STATUSES))


def _page_of(source: Source) -> str:
    return os.path.abspath(source.page) if source.is_file else source.page


def read_baseline(path: str | os.PathLike[str]) -> Baseline:
    text = read_saved_text(path, "baseline")
    if not text.strip():
        raise UsageError(f"the baseline {path} is empty; {_HOW}")
    try:
        if (version := msgspec.json.decode(text, type=_Version).version) > JSON_VERSION:
            raise UsageError(f"the baseline {path} has version {version}, newer than this antcrawl reads")
        return msgspec.json.decode(text, type=Baseline)
    except (msgspec.DecodeError, RecursionError) as error:
        raise UsageError(f"the baseline {path} is not a JSON report of antcrawl ({error}); {_HOW}") from None


def _page_test(
    links: list[Link], failing: Container[str], index: Index, moved: Callable[[str], str], is_complete: bool
) -> _PageTest:
    """Return a function that tells whether the run read the page of one of these links' places."""
    store, plan = index.store, index.plan
    pages = {source.page for link in links for source in link.sources}
    rows_of_pages = store.records({moved(page) for page in pages if "://" in page})
    files = {os.path.abspath(page_name(plan, url)): url for url in plan.starts}
    held = () if is_complete else {files[path] for page in pages if (path := os.path.abspath(page)) in files}
    rows_of_pages |= store.records(held) if held else {}

    def was_read(source: Source) -> bool:
        """Whether the page was read, or is known to be gone with its links."""
        url = files.get(os.path.abspath(source.page)) if source.is_file else moved(source.page)
        if url is None:
            return not os.path.exists(source.page)
        if source.is_file and is_complete:
            return True
        row = rows_of_pages.get(url)
        if row is None or row.pending or (result := row.current) is None:
            return False
        if result.reason or result.truncated or result.aside:
            return False
        if result.succeeded:
            return bool(row.needs & need.READS & ~result.missing)
        # A missing page that is still linked to is a fault of its own, and its links come back when that is mended.
        return result.status in GONE_STATUSES and row.url not in failing

    return was_read


def _fixed(gone: dict[str, Link], was_read: _PageTest, index: Index, moved: Callable[[str], str]) -> list[str]:
    """The old findings that were seen to work, or whose pages were read without them. `moved` updates a root."""
    ends = (end for end in index.follow({url.partition("#")[0] for url in gone}) if end.first.needs & need.LINKED)
    # A row that is pending has been fetched, perhaps, but its anchors or its other answers are still to come.
    verdicts = {end.first.url: Verdict.SKIPPED if end.last.pending else end.judgement.verdict for end in ends}
    for url in _left_over({url: gone[url] for url in gone if verdicts.get(url) in _FAULTY}, index.store, moved):
        del verdicts[url]

    def is_fixed(url: str) -> bool:
        page, _, fragment = url.partition("#")
        is_unchecked = fragment and (index.settings.no_fragments or index.exclusions.refusal(url))
        if is_unchecked or verdicts.get(page, Verdict.OK) is not Verdict.OK:
            return False
        sources = gone[url].sources
        return (page in verdicts and not fragment) or (bool(sources) and all(map(was_read, sources)))

    return list(filter(is_fixed, gone))


def _left_over(links: dict[str, Link], store: ReadableStore, moved: Callable[[str], str]) -> set[str]:
    """Those that none of their old pages holds now. After a refresh, such a link still has its row."""
    urls = {url for url, link in links.items() if not any(source.is_file for source in link.sources)}
    for pages in batches({moved(source.page) for url in urls for source in links[url].sources}):
        for row in store.records(pages, ["links"]).values():
            urls.difference_update(unpack_targets(row.links).targets if row.links else ())
    return urls
