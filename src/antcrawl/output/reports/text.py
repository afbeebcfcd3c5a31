"""The report for people to read."""

from collections.abc import Iterator

from antcrawl.index.addresses import legible
from antcrawl.model.finding import NEW_REDIRECT
from antcrawl.model.report import Entry, Link, ReportData
from antcrawl.output.reports import wording
from antcrawl.support.text import printable, printable_line, shorten, without_line_commands

_COLOURS = {"broken": "1;31", "unverified": "1;33", "warning": "33", "ok": "32", "skipped": "2"}


def places_shown(report: ReportData) -> dict[str, int]:
    """Say by `Link.key` how many of a link's first places `render_text` shows, unless it is verbose or by file."""
    shown: dict[str, int] = {}
    for entry in wording.gathered((link for link in report.links if link.baseline != "known"), report):
        if isinstance(entry, list):
            shown |= {link.key: 1 for link, source in wording.sample_of(entry)[1] if source}
        elif isinstance(entry, Link):
            shown[entry.key] = len(wording.first_sources(entry.sources)[0])
    return shown


def render_text(report: ReportData, colour: bool = False, verbose: bool = False) -> Iterator[str]:
    def paint(text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour else text

    def name(link: Entry) -> str:
        return printable(wording.name_of(link, report.root))

    def describe(link: Entry) -> Iterator[str]:
        kind, label = wording.kind_of(link), wording.label_of(link)
        if wording.was_offline(link) and not verbose:
            return
        if link.baseline == "known" and not verbose:
            rule = "" if isinstance(link, Link) else f" ({link.rule})"
            yield f"{paint(label, '2')}  {name(link)}{rule}\n"
            return
        yield f"{paint(label, _COLOURS[kind])}  {paint(name(link), '1')}\n"
        yield from (f"    {printable_line(line)}\n" for line in wording.explanation(link))
        if link.severity or verbose:
            moved_to = link.redirected_to if isinstance(link, Link) else None
            lines = wording.places(wording.own_places(link), verbose, " (-v lists them)", moved_to or "")
            yield from (f"    {paint(printable(line), '2')}\n" for line in lines)
            yield "\n"

    def describe_group(links: list[Link]) -> Iterator[str]:
        heading, shown, rest = wording.sample_of(links)
        label = paint(wording.label_of(links[0]), _COLOURS[wording.kind_of(links[0])])
        yield f"{label}  {paint(printable(heading), '1')}\n"
        for link, source in shown:
            where = f" in {wording.place(source)}{wording.other_places(link)}" if source else ""
            line = shorten(wording.name_at(link, source), 200) + where + wording.suggestion(source)
            yield f"    {printable_line(line)}\n"
        yield f"    {paint(rest + ' (-v lists them)', '2')}\n\n" if rest else "\n"

    def describe_files() -> Iterator[str]:
        for page, in_page in wording.by_file(
            report, lambda one: one.baseline != "known" and (verbose or not wording.was_offline(one))
        ):
            yield paint(printable_line(legible(page) if "://" in page else page), "1") + "\n"
            for source, link in in_page:
                label = paint(wording.label_of(link), _COLOURS[wording.kind_of(link)])
                said = wording.one_line(link, source) + wording.suggestion(source)
                yield without_line_commands(f"    {printable(wording.place(source))}  {label}  {printable(said)}\n")
            yield "\n"

    for source in () if report.diff else report.applied:
        change = (
            f"{wording.place(source)}  {source.raw} -> {source.fix and source.fix.raw}{wording.fix_reason(source.fix)}"
        )
        verb = "redirected" if source.element == NEW_REDIRECT else "rewrote"
        yield f"{paint(verb, _COLOURS['ok'])}  {printable(change)}\n"
    # New findings come last, so that they are still on the screen.
    for link in report.fixed_entries:
        yield f"{paint('fixed', _COLOURS['ok'])}  {name(link)}\n"
    has_known = False
    for link in wording.known_in(report):
        has_known = True
        yield from describe(link)
    if report.fixed_entries or has_known or (report.applied and not report.diff):
        yield "\n"
    if report.group_by == "file":
        yield from describe_files()
    is_by_file = report.group_by == "file"
    others = (one for one in wording.in_order(report) if one.baseline != "known" and not (is_by_file and one.sources))
    for entry in others if verbose or is_by_file else wording.gathered(others, report):
        yield from describe_group(entry) if isinstance(entry, list) else describe(entry)
    summary = report.summary
    parts = [
        f"{count:,} {name}" if kind == "skipped" else paint(f"{count:,} {name}", _COLOURS[kind] if count else "0")
        for kind, name, count in wording.tallies(report)
    ]
    yield f"{wording.extent(report)}: {', '.join(parts)}\n"
    if report.has_baseline:
        yield f"Baseline: {wording.baseline_counts(report)}\n"
    for label, remark in wording.remarks(report):
        yield f"{label}: {printable(remark)}\n"
    if report.error:
        yield paint("The check could not be done.", "1;31") + "\n"
    elif not summary.complete:
        yield paint("The check is incomplete.", "1;33") + "\n"
