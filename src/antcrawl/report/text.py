"""The report for people to read."""

from collections.abc import Iterator

from antcrawl.model.result import Verdict
from antcrawl.report.model import Link, Report, Source
from antcrawl.report.plain import plural, printable, shorten

_SOURCES_SHOWN = 5
_COLOURS = {Verdict.BROKEN: "1;31", Verdict.UNVERIFIED: "1;33", Verdict.OK: "32", Verdict.SKIPPED: "2"}
_SKIP_ADVICE = {
    "external": "on other hosts (checked without --no-external)",
    "excluded": "excluded (by --exclude or --exclude-prefix, or outside the folder)",
    "robots": "forbidden by robots.txt (--robots off ignores it)",
    "scheme": "not http or https, such as mailto:",
    "private-address": "on private addresses (--allow-private requests them)",
    "action": "like actions, such as logging out (--follow-actions requests them)",
    "trap": "in a trap (--no-traps follows them)",
    "limit": "not reached before the run ended (see --max-pages and --max-time)",
}


def render_text(report: Report, colour: bool = False, verbose: bool = False) -> Iterator[str]:
    def paint(text: str, code: str) -> str:
        return f"\x1b[{code}m{text}\x1b[0m" if colour else text

    for link in report.links:
        yield f"{paint(link.verdict.value, _COLOURS[link.verdict])}  {paint(printable(link.url), '1')}\n"
        yield from (f"    {printable(line)}\n" for line in _explanation(link))
        if link.verdict in (Verdict.BROKEN, Verdict.UNVERIFIED) or link.warnings or verbose:
            yield from (f"    {paint(printable(line), '2')}\n" for line in _places(link.sources, verbose))
            yield "\n"
    summary = report.summary
    counts = [(summary.broken, Verdict.BROKEN), (summary.unverified, Verdict.UNVERIFIED), (summary.ok, Verdict.OK)]
    parts = [paint(f"{count:,} {name}", _COLOURS[name] if count else "0") for count, name in counts]
    parts.append(f"{summary.skipped:,} skipped")
    yield f"{plural(summary.urls, 'link')} on {plural(summary.pages, 'page')}: {', '.join(parts)}\n"
    yield f"Scope: {printable(summary.scope)}\n"
    for reason, count in summary.skipped_by_reason.items():
        yield f"Skipped: {count:,} {_SKIP_ADVICE[reason]}\n"
    for note in report.notes:
        yield f"Note: {printable(note)}\n"
    if report.error:
        yield paint("The check could not be done.", "1;31") + "\n"
    elif not summary.complete:
        yield paint("The check is incomplete.", "1;33") + "\n"


def _explanation(link: Link) -> Iterator[str]:
    if link.redirected_to:
        yield f"redirects to {link.redirected_to}"
    if link.message:
        yield link.message
    for warning in link.warnings:
        yield f"warning: {warning.message}"


def _places(sources: list[Source], verbose: bool) -> Iterator[str]:
    shown = sources if verbose or len(sources) <= _SOURCES_SHOWN + 1 else sources[:_SOURCES_SHOWN]
    for source in shown:
        position = f":{source.line}:{source.column}" if source.line else ""
        what = f'"{shorten(source.text, 60)}"' if source.text else f"<{source.element}>"
        yield f"in {source.page}{position}  {what}"
    if len(shown) < len(sources):
        pages = len({source.page for source in sources})
        yield f"and {len(sources) - len(shown):,} more, on {plural(pages, 'page')} in all (-v lists them)"
