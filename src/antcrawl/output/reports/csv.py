"""The report for a spreadsheet: a row for each place of a link or a finding."""

import csv
import io
from collections.abc import Iterable, Iterator
from itertools import chain

from antcrawl.model.finding import Finding
from antcrawl.model.report import Entry, ReportData
from antcrawl.output.spreadsheets import without_formula
from antcrawl.support.batches import batches
from antcrawl.support.text import printable

_LINK_COLUMNS = ("url", "verdict", "reason", "status", "message", "redirected_to", "broken_since", "baseline")
_SOURCE_COLUMNS = ("page", "line", "column", "element", "raw", "text", "part")


def render_csv(report: ReportData) -> Iterator[str]:
    yield csv_lines([[*_LINK_COLUMNS, "warnings", *_SOURCE_COLUMNS, "fix", "fix_is_safe", "fix_why"]])
    for link in chain(report.entries, report.fixed_entries):
        yield from map(csv_lines, batches(_rows(link)))


def _rows(link: Entry) -> Iterator[list[str]]:
    known: dict[str, object]
    if isinstance(link, Finding):  # Its severity stands as the verdict, and its rule as the reason.
        known = {"url": link.url, "verdict": link.severity, "reason": link.rule, "message": link.message}
    else:
        known = {name: getattr(link, name) for name in _LINK_COLUMNS}
        known["warnings"] = "; ".join(f"{warning.code}: {warning.message}" for warning in link.warnings)
    if link.baseline == "fixed":  # What the baseline says of it is no longer true.
        was = known["message"] or known.get("warnings") or known["reason"]
        known = {"url": link.url, "verdict": "fixed", "reason": known["reason"], "message": f"was: {was}"}
    known["baseline"] = link.baseline
    front = [csv_cell(known.get(name)) for name in (*_LINK_COLUMNS, "warnings")]
    for source in link.sources or (None,):  # A start has no place, and still needs its row.
        found = source and source.fix
        fix = [csv_cell(found.raw), str(found.safe).lower(), csv_cell(found.why)] if found else ["", "", ""]
        yield [*front, *(csv_cell(getattr(source, name, None)) for name in _SOURCE_COLUMNS), *fix]


def csv_cell(value: object) -> str:
    return "" if value is None else without_formula(printable(str(value)))


def csv_lines(rows: Iterable[list[str]]) -> str:
    buffer = io.StringIO()
    # Where the list separator is a semicolon, a bare one would start a new cell, and so a formula.
    csv.writer(buffer, quoting=csv.QUOTE_ALL).writerows(rows)
    return buffer.getvalue()
