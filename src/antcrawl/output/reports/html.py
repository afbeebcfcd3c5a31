"""The report as one page that needs no other file.

The findings are data, which the page's script lists a screenful at a time. Its policy admits only that script and
its style sheet, by their hashes.
"""

import base64
import hashlib
import heapq
import time
from collections.abc import Iterator
from html import escape
from importlib.resources import files
from itertools import chain, islice

from antcrawl.index.addresses import legible
from antcrawl.index.spool import PageNumbers
from antcrawl.model.finding import Source
from antcrawl.model.report import Entry, Link, ReportData
from antcrawl.model.version import __version__
from antcrawl.output.reports import wording
from antcrawl.support.batches import batches
from antcrawl.support.json_text import json_items, to_json
from antcrawl.support.text import plural, printable, shorten

_WITHOUT_SCRIPTS = 500  # So many findings are listed where scripts are off, as in a mail client or on Jenkins.

_CONTROLS = """<section id="controls" hidden>
<input id="search" type="search" placeholder="Search links, texts, pages and messages" aria-label="Search">
<select id="reason" aria-label="Reason"><option value="">Any reason</option></select>
<div id="grouping" role="group" aria-label="Group">
<button value="link" aria-pressed="true">By link</button><button value="page" aria-pressed="false">By page</button>
</div>
<div id="filters" role="group" aria-label="Show only"></div>
</section>
<p id="count" role="status"></p>
"""


def render_html(report: ReportData) -> Iterator[str]:
    style, script = (files(__package__).joinpath(f"assets/report.{kind}").read_text("utf-8") for kind in ("css", "js"))
    policy = f"default-src 'none'; style-src {_hash(style)}; script-src {_hash(script)}; base-uri 'none'"
    yield (
        '<!doctype html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{policy}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        '<meta name="referrer" content="no-referrer">\n<meta name="robots" content="noindex, nofollow">\n'
        f"<title>Link report: {_text(report.summary.scope)}</title>\n<style>{style}</style>\n</head>\n<body>\n"
    )
    yield from _header(report)
    yield f'<main>\n{_CONTROLS}<div id="findings">\n'
    yield from _plain_list(report)
    yield "</div>\n</main>\n<footer>\n"
    yield from (f"<p>{label}: {_text(remark)}</p>\n" for label, remark in wording.remarks(report) if label != "Scope")
    yield f"<p>Made by antcrawl {__version__}</p>\n</footer>\n"
    yield '<script id="data" type="application/json">'
    yield from (piece.replace("<", "\\u003c") for piece in _data(report))
    yield f"</script>\n<script>{script}</script>\n</body>\n</html>\n"


def _header(report: ReportData) -> Iterator[str]:
    summary = report.summary
    failing_findings = sum(map(report.fails, report.findings))
    if failing := sum(map(report.fails, report.links)) + failing_findings:
        noun = "fault" if failing_findings else "link"
        mood, title = "broken", f"{plural(failing, f'new {noun}' if report.has_baseline else noun)} to fix"
    elif wording.shortfall(report):
        mood, title = "unverified", "The check did not finish"
    elif report.changes:
        mood, title = "ok", "No URL is lost"
    else:
        mood, title = "ok", "No broken links"
    if report.has_baseline and summary.broken:
        new = sum(link.baseline == "new" for link in report.broken)
        others = f", and {plural(failing - new, 'other new fault')}" if failing > new else ""
        mood, title = "broken", f"{plural(summary.broken, 'broken link')}, {f'{new:,}' if new else 'none'} new{others}"
    yield f'<header>\n<p class="scope">Link report: {_text(summary.scope)}</p>\n<h1 class="{mood}">{title}</h1>\n'
    compared = f"; against the baseline, {wording.baseline_counts(report)}" if report.has_baseline else ""
    day = time.strftime(", checked on %Y-%m-%d %H:%M UTC", time.gmtime(report.checked_at)) if report.checked_at else ""
    yield f"<p>{wording.extent(report)}{day}{compared}</p>\n"
    if problem := wording.shortfall(report):
        yield f'<p class="alert" role="alert">{_text(problem)}</p>\n'
    tiles = [
        ("broken", "Broken", summary.broken),
        ("unverified", "Unverified", summary.unverified),
        ("warning", "Warnings", wording.count_by(report.entries, wording.kind_of)["warning"]),
        ("ok", "OK", summary.ok),
        ("skipped", "Skipped", summary.skipped),
    ]
    if report.changes:
        tiles = [(kind, name.capitalize(), count) for kind, name, count in wording.tallies(report)]
    yield "<dl>\n"
    for kind, label, count in tiles:
        yield f'<div class="{kind if count else "skipped"}"><dt>{label}</dt><dd>{count:,}</dd></div>\n'
    yield "</dl>\n</header>\n"


def _plain_list(report: ReportData) -> Iterator[str]:
    for link in islice(chain(report.entries, report.fixed_entries), _WITHOUT_SCRIPTS):
        label = link.baseline if link.baseline == "fixed" else wording.label_of(link)
        lines = "".join(f"<li>{_text(line)}</li>" for line in wording.places(wording.own_places(link)))
        yield f"<article><p><b>{label}</b> {_text(wording.one_line(link))}</p><ul>{lines}</ul></article>\n"
    if (others := len(report.links) + len(report.findings) + len(report.fixed_entries) - _WITHOUT_SCRIPTS) > 0:
        yield f"<p>Allow scripts to see the other {others:,}.</p>\n"


def _data(report: ReportData) -> Iterator[str]:
    """Give the findings as JSON. Each page is named once, since a broken footer link is on all of them."""
    pages = PageNumbers()
    yield '{"links":['
    listed = wording.in_order(report, lambda entry: (_urgency(entry), *wording.reach(entry)))
    for number, link in enumerate(heapq.merge(listed, report.fixed_entries, key=_urgency)):
        entry = {
            "url": printable(link.url),
            "name": printable(wording.name_of(link, report.root)),
            "kind": "fixed" if link.baseline == "fixed" else wording.kind_of(link),
            "baseline": None if link.baseline == "fixed" else link.baseline,
            "reasons": wording.codes_of(link),
            "count": 1 if isinstance(link, Link) else link.count,
            "said": [printable(line) for line in wording.explanation(link)],
        }
        yield (",\n" if number else "\n") + to_json(entry)[:-1] + ',"sources":['
        rows = (
            [pages.of(one.page), one.line, one.column, one.element, *_words(one)]
            for one in map(wording.as_authored, link.sources)
        )
        yield from json_items(batches(rows))
        yield "]}"
    yield '],\n"pages":['
    yield from json_items(batches(printable(legible(page) if "://" in page else page) for page in pages.drain()))
    yield '],"noun":"result"}' if report.findings or report.fixed_findings else '],"noun":"link"}'


def _words(source: Source) -> tuple[str | None, ...]:
    words = printable(shorten(source.raw, 300)), printable(shorten(source.text, 300)), source.part
    fix = source.fix
    return (*words, wording.fix_label(fix), printable(fix.raw), wording.fix_reason(fix).strip()) if fix else words


def _urgency(link: Entry) -> int:
    return ("new", "known", "fixed", None).index(link.baseline)


def _text(text: str) -> str:
    return escape(printable(text))


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
