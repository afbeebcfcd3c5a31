"""The sentences that several formats share. They hold crawled text, which each format must escape."""

import dataclasses
import heapq
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter
from typing import TypeVar

from antcrawl.index.addresses import address, is_on_disk, legible
from antcrawl.index.spool import sorted_like
from antcrawl.model.evidence import in_words
from antcrawl.model.finding import NEW_REDIRECT, REMOVED_URL, STANDINGS, Finding, Fix, Severity, Source, place_order
from antcrawl.model.report import MAX_PLACES_WITH_FIXES, Entry, Link, ReportData
from antcrawl.model.result import Cause, Verdict
from antcrawl.support.text import plural, shorten

_Key = TypeVar("_Key")

_SOURCES_SHOWN = 5
_LINKS_SHOWN = 5  # of a group
_KINDS = {Severity.ERROR: "broken", Severity.UNVERIFIED: "unverified", Severity.WARNING: "warning"}
_GRAVEST_FIRST = (*_KINDS.values(), Verdict.OK, Verdict.SKIPPED)
_KINDS_OF_CHANGES = {"missing": "broken", "misdirected": "broken", "unverified": "unverified"}
_SKIP_ADVICE = {
    "external": "on other hosts (checked without --no-external)",
    "excluded": "excluded (by an --exclude option or .lycheeignore, or outside the folder)",
    "robots": "forbidden by robots.txt (--robots off ignores it)",
    "scheme": "not http or https, such as mailto:",
    "private-address": "on private addresses (--allow-private requests them)",
    "action": "like actions, such as logging out (--follow-actions requests them)",
    "placeholder": "with a template expression",
    "unchanged": "that the change neither added nor broke (checked and listed without --changed)",
    "ignored": "ignored (by --ignore-link, or [[ignore-link]] in the config file)",
    "trap": "in a trap (--no-traps follows them)",
    "sampled": "like others that were checked, such as feeds and edit links (--follow-tools checks them all)",
    "example": "on a domain that is reserved for examples",
    "limit": "not reached before the run ended (see --max-pages, --max-time and --max-outage)",
}


def kind_of(entry: Entry) -> str:
    """Give `broken`, `unverified` or `warning`, or the verdict of a link that has no finding."""
    if isinstance(entry, Finding):
        return _KINDS[entry.severity]
    return _KINDS[entry.severity] if entry.severity else entry.verdict.value


def label_of(entry: Entry) -> str:
    """Give a label such as `broken`, or `new broken` against a baseline."""
    kind = entry.severity.value if isinstance(entry, Finding) else kind_of(entry)
    return f"{entry.baseline} {kind}" if entry.baseline else kind


def count_by(entries: Iterable[Entry], key: Callable[[Entry], _Key]) -> Counter[_Key]:
    """Count links and findings. Findings that were merged count once for each page, as in the interface."""
    counts: Counter[_Key] = Counter()
    for entry in entries:
        counts[key(entry)] += entry.count if isinstance(entry, Finding) else 1
    return counts


def codes_of(entry: Entry) -> list[str]:
    """List an entry's rules, and for a skipped link the reason."""
    if isinstance(entry, Finding):
        return [entry.rule]
    return list(dict.fromkeys(filter(None, [entry.reason, entry.fault, *(one.code for one in entry.warnings)])))


def reach(entry: Entry) -> tuple[int, int]:
    """Sort entries for a report: the gravest come first, and among those what affects most pages."""
    return _GRAVEST_FIRST.index(kind_of(entry)), -_count_pages(entry.sources)


def in_order(report: ReportData, key: Callable[[Entry], tuple[int, ...]] = reach) -> Iterator[Entry]:
    """Give a report's links and findings together."""
    links: Iterable[Entry] = sorted(report.links, key=key)
    return iter(heapq.merge(links, sorted_like(report.findings, report.findings, key), key=key))


def gathered(entries: Iterable[Entry], report: ReportData) -> Iterator[Entry | list[Link]]:
    """Give the links of each group as one list, in the place of the first of them."""
    groups: dict[object, list[Link]] = {}
    for link in report.links:
        if link.group:
            groups.setdefault((link.group, link.verdict, link.baseline), []).append(link)
    for entry in entries:
        if not (isinstance(entry, Link) and entry.group) or entry.baseline in ("known", "fixed"):
            yield entry
        elif links := groups.pop((entry.group, entry.verdict, entry.baseline), None):
            yield links


def sample_of(links: list[Link]) -> tuple[str, list[tuple[Link, Source | None]], str | None]:
    """Give a group's heading, its first links with the first place of each, and a sentence that counts the rest."""
    heading = f"{plural(len(links), 'link')} with one cause: {links[0].group and links[0].group.message}"
    shown = links if len(links) <= _LINKS_SHOWN + 1 else links[:_LINKS_SHOWN]
    rest = f"and {len(links) - len(shown):,} more" if len(shown) < len(links) else None
    return heading, [(link, next(iter(link.sources), None)) for link in shown], rest


def other_places(link: Link) -> str:
    """Give the suffix that counts a link's places after its first."""
    return f" and {plural(len(link.sources) - 1, 'other place')}" if len(link.sources) > 1 else ""


def known_in(report: ReportData) -> Iterator[Entry]:
    """List the entries that the baseline has."""
    return (entry for entry in report.entries if entry.baseline == "known")


def _count_pages(sources: Iterable[Source]) -> int:
    return sum(1 for _ in groupby(source.page for source in sources))


def by_file(report: ReportData, is_shown: Callable[[Entry], bool]) -> Iterator[tuple[str, list[tuple[Source, Entry]]]]:
    """Give each file or page with its places in the order of their lines."""

    def places_of(link: Entry) -> Iterator[tuple[Source, Entry]]:
        return ((source, link) for sources in authored(link) for source in sorted(sources, key=place_order))

    shown = filter(is_shown, report.findings)
    singles = (dataclasses.replace(finding, sources=[source]) for finding in shown for source in finding.sources)
    findings = sorted_like(report.findings, singles, lambda one: (*place_order(one.sources[0]), *reach(one)))
    links = map(places_of, sorted(filter(is_shown, report.links), key=reach))
    places = heapq.merge(*links, ((one.sources[0], one) for one in findings), key=lambda pair: place_order(pair[0]))
    return ((page, list(in_page)) for page, in_page in groupby(places, lambda pair: pair[0].page))


def authored(link: Entry) -> Iterator[Iterable[Source]]:
    """Give a link's places `as_authored`, in groups that share no page. Those on disk come a page at a time."""
    if isinstance(link.sources, list):
        return iter([map(as_authored, link.sources)])

    def of_standing(standing: int) -> Iterator[Source]:
        return (source for source in link.sources if source.standing == standing)

    page = attrgetter("page")
    by_page = heapq.merge(*map(of_standing, STANDINGS), key=page)
    return (in_page for _, in_page in groupby(by_page, page))


def as_authored(source: Source) -> Source:
    """Give the place where the link is mended: in the site's sources, if it was traced to them."""
    origin = source.origin
    if origin is None:
        return source
    fix = source.fix and dataclasses.replace(source.fix, edit=None)  # Its edit is for the built page.
    return dataclasses.replace(source, page=origin.page, line=origin.line, column=origin.column, origin=None, fix=fix)


def name_of(link: Entry, root: str = "") -> str:
    """Give the URL, or for a file the link as first written and the path that it leads to."""
    first = next(iter(link.sources), None)
    if not (first and isinstance(link, Link) and is_on_disk(link)):
        return address(link)
    written, path = shorten(legible(first.raw), 200), address(link, root if os.path.isabs(first.page) else "")
    return path if written in ("", path) else f"{written} -> {path}"


def was_offline(link: Entry) -> bool:
    """Tell whether a link is unverified only because the machine was offline. One note stands for all such links."""
    return isinstance(link, Link) and link.cause is Cause.OFFLINE


def extent(report: ReportData) -> str:
    if report.changes:
        return plural(sum(report.changes.values()), "URL")
    return f"{plural(report.summary.urls, 'link')} on {plural(report.summary.pages, 'page')}"


def tallies(report: ReportData) -> list[tuple[str, str, int]]:
    """Give the counts that sum a report up, each after the kind of entry that it is shown as, and its name."""
    if report.changes:
        return [(_KINDS_OF_CHANGES.get(name, "ok"), name, count) for name, count in report.changes.items()]
    return [(name, name, getattr(report.summary, name)) for name in ("broken", "unverified", "ok", "skipped")]


def headline(report: ReportData) -> str:
    line = f"{extent(report)}: {', '.join(f'{count:,} {name}' for _, name, count in tallies(report))}"
    return f"{line} ({baseline_counts(report)})" if report.has_baseline else line


def baseline_counts(report: ReportData) -> str:
    counts = count_by(report.entries, attrgetter("baseline"))
    return f"{counts['new']:,} new, {counts['known']:,} known, {len(report.fixed_entries):,} fixed"


def shortfall(report: ReportData) -> str | None:
    """Say why the check failed or is incomplete, or return None if it ran to its end."""
    if report.error:
        return f"The check could not be done: {report.error}"
    return None if report.summary.complete else "The check is incomplete."


def remarks(report: ReportData) -> Iterator[tuple[str, str]]:
    """Give the remarks that follow the counts, each with its label."""
    advice = "" if report.fail_on_warnings else " (--fail-on-warnings makes them fail the run)"
    if warned := len(report.warned):
        yield "Warnings", f"on {plural(warned, 'link')}{advice}"
    if by_rule := count_by(report.findings, attrgetter("rule", "severity")):
        counts = ", ".join(f"{count:,} {rule}" for (rule, _), count in by_rule.items())
        fails = any(report.fails_on(severity) for _, severity in by_rule)
        has_warnings = any(severity is Severity.WARNING for _, severity in by_rule)
        yield "Findings", counts + (advice if has_warnings and not (fails or report.has_baseline) else "")
    if report.ignored_findings:
        yield "Findings", f"{len(report.ignored_findings):,} {_SKIP_ADVICE['ignored']}"
    yield from (("Fixes", remark) for remark in _fix_remarks(report))
    yield "Scope", report.summary.scope
    for reason, count in report.summary.skipped_by_reason.items():
        yield "Skipped", f"{count:,} {_SKIP_ADVICE[reason]}"
    if unread := report.summary.unread:
        kinds = ", ".join(f"{count:,} {suffix or 'without a suffix'}" for suffix, count in unread.items())
        yield "Unread", f"{plural(sum(unread.values()), 'file')} that may hold links: {kinds}"
    for note in report.notes:
        yield "Note", note


def _fix_remarks(report: ReportData) -> Iterator[str]:
    for is_added, noun, verbs in (
        (False, "link", ("rewrote", "would rewrite")),
        (True, "redirect", ("added", "would add")),
    ):
        if pages := [source.page for source in report.applied if (source.element == NEW_REDIRECT) is is_added]:
            yield f"{verbs[bool(report.diff)]} {plural(len(pages), noun)} in {plural(len(set(pages)), 'file')}"
    if report.diff:  # A patch has no room for the reasons.
        reasons = Counter(in_words(one.fix.why, one.fix.doubt) for one in report.applied if one.fix)
        yield from (f"{count:,} because {reason}" for reason, count in reasons.most_common())
    first = (one for link in report.links if link.is_finding for one in islice(link.sources, MAX_PLACES_WITH_FIXES))
    fixes = {(one.page, one.line, one.column): one.fix for one in first if one.fix and (one.fix.edit or one.origin)}
    least = "" if report.has_all_fixes else "at least "
    if (safe := sum(fix.safe for fix in fixes.values())) and not report.diff:
        links = least + plural(safe, "link")
        yield f"left {links} with a safe fix as written" if report.applied else f"{links} can be rewritten by --fix"
    removed = (source for finding in report.findings if finding.rule == REMOVED_URL for source in finding.sources)
    if (moved := sum(bool(one.fix and one.fix.safe) for one in removed)) and not (report.diff or report.applied):
        yield f"--fix adds the redirects for {plural(moved, 'moved URL')}, or says what to add"
    if unsafe := sum(not fix.safe for fix in fixes.values()):
        yield f"{least}{plural(unsafe, 'suggestion')} to review (--fix --unsafe-fixes applies them)"


def explanation(link: Entry) -> Iterator[str]:
    if isinstance(link, Finding):
        yield f"{link.message} ({link.rule})"
        return
    if link.redirected_to and link.redirected_to != link.moved_to:  # The warning would say it again.
        yield f"redirects to {legible(link.redirected_to)}"
    if link.message:
        yield link.message
    if link.broken_since:
        day = link.broken_since[:16].replace("T", " ")
        yield f"{'broken' if link.verdict is Verdict.BROKEN else 'failing'} since {day} UTC"
    for warning in link.warnings:
        yield f"warning: {warning.message}"


def name_at(link: Entry, source: Source | None) -> str:
    """Give the URL, or for a file the link as it is written at this place."""
    if not is_on_disk(link):
        return link.url
    return legible(source.raw) if source and source.raw else address(link)


def one_line(link: Entry, source: Source | None = None) -> str:
    return f"{name_at(link, source)}: {'; '.join(explanation(link)) or kind_of(link)}"


def place(source: Source) -> str:
    position = "".join(f":{number}" for number in (source.line, source.column) if number)
    here = (source.page if source.is_file else legible(source.page)) + position + in_part(source)
    return f"{place(as_authored(source))} (built as {here})" if source.origin else here


def in_part(source: Source | None) -> str:
    """Give the suffix that names the cell or page that holds a link, if the format has such parts."""
    return f" ({source.part})" if source and source.part else ""


def suggestion(source: Source | None, before: str = "; ") -> str:
    """Give the suffix that shows a place's fix, if it has one."""
    return f"{before}{fix_label(source.fix)}: {source.fix.raw}{fix_reason(source.fix)}" if source and source.fix else ""


def fix_label(fix: Fix) -> str:
    return "fix" if fix.safe else "perhaps"


def fix_reason(fix: Fix | None) -> str:
    """Give the suffix that says why a fix is suggested."""
    return f" ({in_words(fix.why, fix.doubt)})" if fix and fix.why else ""


def caption(source: Source) -> str:
    return f'"{shorten(source.text, 60)}"' if source.text else source.element and f"<{source.element}>"


def own_places(entry: Entry) -> Sequence[Source]:
    """Give the places that say more than the entry's name does. A finding on a page as a whole has none."""
    is_on_page = isinstance(entry, Finding) and entry.count == 1 and len(entry.sources) == 1
    return () if is_on_page and not any(source.element for source in entry.sources) else entry.sources


def first_sources(sources: Iterable[Source]) -> tuple[list[Source], str | None]:
    """Give the first few sources, and a sentence that counts the rest: a footer link is on every page."""
    first: list[Source] = []
    count, pages, last_page = 0, 0, None
    for count, source in enumerate(sources, 1):  # They come page by page.
        pages, last_page = pages + (source.page != last_page), source.page
        if count <= _SOURCES_SHOWN + 1:
            first.append(source)
    if count == len(first):
        return first, None
    return first[:_SOURCES_SHOWN], f"and {count - _SOURCES_SHOWN:,} more, on {plural(pages, 'page')} in all"


def places(sources: Iterable[Source], every: bool = False, advice: str = "", moved_to: str = "") -> Iterator[str]:
    """Describe each place. A fix that only repeats `moved_to` is left out, unless --fix can apply it."""
    shown, rest = (sources, None) if every else first_sources(sources)
    for source in shown:
        yield f"in {place(source)}  {caption(source)}".rstrip()
        if source.fix and (source.is_file or not moved_to.endswith(source.fix.raw)):
            yield suggestion(source, "  ")
    if rest:
        yield rest + advice
