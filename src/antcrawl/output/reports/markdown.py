"""The report for a pull request, an issue or a job summary.

Crawled text goes in code spans, the only place where GitHub makes no link, mention or emoji of it.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby

from antcrawl.index.addresses import legible
from antcrawl.model.finding import Source
from antcrawl.model.report import Entry, Link, ReportData
from antcrawl.model.urls import WEB_SCHEMES
from antcrawl.output.reports import wording
from antcrawl.support.text import printable, shorten

_TITLES = {"broken": "Broken", "unverified": "Unverified", "warning": "Warnings", "ok": "OK", "skipped": "Skipped"}
_HARMLESS_WORD = re.compile(r"\(?(?:[A-Za-z0-9'-]+|\d[\d,]*)[.,:;)?]*")


def render_markdown(report: ReportData) -> Iterator[str]:
    yield f"# Link report\n\n{wording.headline(report)}\n\n"
    if problem := wording.shortfall(report):
        yield f"> {_prose(problem)}\n\n"
    if report.group_by == "file":
        yield from _files(report)

    def title_of(entry: Entry) -> str | None:
        """The title of its section, or None if it is listed under its files."""
        if entry.baseline == "known":
            return "Known"
        if report.group_by == "file" and entry.sources:
            return None
        title = _TITLES[wording.kind_of(entry)]
        return f"New: {title.lower()}" if entry.baseline else title

    counts = wording.count_by(report.entries, title_of)
    others = (entry for entry in wording.in_order(report) if title_of(entry) not in ("Known", None))
    for title, entries in groupby(others, title_of):
        yield from _section(title, wording.gathered(entries, report), counts[title])
    yield from _section("Known", wording.known_in(report), counts["Known"])
    yield from _section("Fixed", report.fixed_entries, len(report.fixed_entries))
    yield "---\n\n"
    yield from (f"- {label}: {_prose(remark)}\n" for label, remark in wording.remarks(report))


def _files(report: ReportData) -> Iterator[str]:
    for page, in_page in wording.by_file(report, lambda entry: entry.baseline != "known"):
        yield f"## {_linked(page, page)} ({len(in_page):,})\n\n"
        for source, link in in_page:
            line = f"line {source.line}: " if source.line else ""
            said = "; ".join(map(_prose, wording.explanation(link)))
            written = f" {_code(legible(source.raw))}" if isinstance(link, Link) else ""
            yield f"- {line}{wording.label_of(link)}{written}{': ' * bool(said)}{said}{_fix(source)}\n"
        yield "\n"


def _section(title: str | None, links: Iterable[Entry | list[Link]], count: int) -> Iterator[str]:
    if count:
        yield f"## {title} ({count:,})\n\n"
        for link in links:
            yield from _group(link) if isinstance(link, list) else _item(link)
        yield "\n"


def _group(links: list[Link]) -> Iterator[str]:
    heading, shown, rest = wording.sample_of(links)
    yield f"- {_prose(heading)}\n"
    for link, source in shown:
        yield f"  - {_linked(shorten(wording.name_at(link, source), 200), link.url)}"
        if source:
            yield f" in {_linked(wording.place(source), source.page)}{wording.other_places(link)}{_fix(source)}"
        yield "\n"
    if rest:
        yield f"  - {rest}\n"


def _item(link: Entry) -> Iterator[str]:
    said = "" if link.baseline == "fixed" else "; ".join(map(_prose, wording.explanation(link)))
    yield f"- {_linked(wording.name_of(link), link.url)}{': ' * bool(said)}{said}\n"
    if link.severity and link.baseline != "fixed":
        shown, rest = wording.first_sources(wording.own_places(link))
        for source in shown:
            what = f", {_code(shorten(source.text, 60) or f'<{source.element}>')}" if source.element else ""
            yield f"  - in {_linked(wording.place(source), source.page)}{what}{_fix(source)}\n"
        if rest:
            yield f"  - {rest}\n"


def _fix(source: Source) -> str:
    return (
        f"; {wording.fix_label(source.fix)}: {_code(source.fix.raw)}{wording.fix_reason(source.fix)}"
        if source.fix
        else ""
    )


def _linked(text: str, url: str) -> str:
    # An invalid URL may hold any characters.
    if not url.startswith(WEB_SCHEMES) or not re.fullmatch(r"[!-;=?-_a-~]+", url):
        return _code(text)
    # A backslash before each bracket keeps `##[` from a CI runner, and leaves the target as it is.
    escaped = re.sub(r"[\\&[]", r"\\\g<0>", url)
    return f"[{_code(text)}](<{escaped}>)"


def _prose(text: str) -> str:
    """Put anything but a plain word in a code span, since a message may quote crawled text."""
    return " ".join(map(_word, printable(text).split()))


def _word(word: str) -> str:
    if _HARMLESS_WORD.fullmatch(word):
        return word
    stem = word.rstrip(".,;?") or word
    return _code(stem) + word.removeprefix(stem)


def _code(text: str) -> str:
    text = printable(text).strip() or " "
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " * ("`" in text)
    return f"{fence}{padding}{text}{padding}{fence}"
