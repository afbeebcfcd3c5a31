"""The report for people to read."""

from collections.abc import Iterator

from antcrawl.model.text import printable
from antcrawl.report.data import Link, ReportData
from antcrawl.report.formats.wording import baseline_counts, explanation, extent, kind_of, places, remarks, was_offline

_COLOURS = {"broken": "1;31", "unverified": "1;33", "warning": "33", "ok": "32", "skipped": "2"}


def render_text(report: ReportData, colour: bool = False, verbose: bool = False) -> Iterator[str]:
    def paint(text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour else text

    def describe(link: Link) -> Iterator[str]:
        kind = kind_of(link)
        label = f"{link.baseline} {kind}" if link.baseline else kind
        if was_offline(link) and not verbose:
            return
        if link.baseline == "known" and not verbose:
            yield f"{paint(label, '2')}  {printable(link.url)}\n"
            return
        yield f"{paint(label, _COLOURS[kind])}  {paint(printable(link.url), '1')}\n"
        yield from (f"    {printable(line)}\n" for line in explanation(link))
        if link.is_finding or verbose:
            lines = places(link.sources, verbose, " (-v lists them)")
            yield from (f"    {paint(printable(line), '2')}\n" for line in lines)
            yield "\n"

    # New findings come last, so that they are still on the screen.
    for link in report.fixed:
        yield f"{paint('fixed', _COLOURS['ok'])}  {printable(link.url)}\n"
    for link in report.known:
        yield from describe(link)
    if report.fixed or report.known:
        yield "\n"
    for link in report.links:
        if link.baseline != "known":
            yield from describe(link)
    summary = report.summary
    counts = {"broken": summary.broken, "unverified": summary.unverified, "ok": summary.ok}
    parts = [paint(f"{count:,} {name}", _COLOURS[name] if count else "0") for name, count in counts.items()]
    yield f"{extent(report)}: {', '.join(parts)}, {summary.skipped:,} skipped\n"
    if report.has_baseline:
        yield f"Baseline: {baseline_counts(report)}\n"
    for label, remark in remarks(report):
        yield f"{label}: {printable(remark)}\n"
    if report.error:
        yield paint("The check could not be done.", "1;31") + "\n"
    elif not summary.complete:
        yield paint("The check is incomplete.", "1;33") + "\n"
