"""The findings alone, as a JSON report that is the same in every checkout, and when lines move."""

import os
from collections.abc import Iterator
from typing import Any

from antcrawl.filters.comparison import with_unseen
from antcrawl.index.addresses import from_root, is_on_disk, path_of
from antcrawl.model.finding import Finding, Source
from antcrawl.model.report import JSON_VERSION, RELATIVE_ROOT, Entry, Link, ReportData
from antcrawl.model.result import Reason
from antcrawl.support.batches import batches
from antcrawl.support.json_text import json_items, json_rows, to_json


def render_baseline(report: ReportData) -> Iterator[str]:
    report = with_unseen(report.ungrouped())
    root = RELATIVE_ROOT if report.root.startswith("file:") else report.root
    yield to_json({"version": JSON_VERSION, "root": root})[:-1] + ',"links":['
    entries = [(_entry(link, report.root), link) for link in report.links if link.is_finding]
    for number, (entry, link) in enumerate(sorted(entries, key=lambda pair: (pair[0]["url"], pair[1].key))):
        yield (",\n" if number else "\n") + to_json(entry)[:-1] + ',"sources":['
        yield from json_items(batches(_place(source, report.root) for source in link.sources))
        yield "]}"
    yield "\n]"
    if report.findings:
        yield ',"findings":['
        yield from json_rows(_finding(one, report.root) for one in report.findings)
        yield "\n]"
    yield "}\n"


def _url(entry: Entry, root: str) -> str:
    return RELATIVE_ROOT + from_root(entry.url, root) if root.startswith("file:") and is_on_disk(entry) else entry.url


def _finding(finding: Finding, root: str) -> dict[str, Any]:
    kind = {"rule": finding.rule, "subject": finding.subject, "severity": finding.severity}
    return kind | {"url": _url(finding, root), "message": "", "arguments": finding.arguments}


def _entry(link: Link, root: str) -> dict[str, Any]:
    """Describe a link without the messages that may name a path or a time. `covers` needs that of `unknown-rules`."""
    return {
        "url": _url(link, root),
        "verdict": link.verdict,
        "reason": link.reason,
        **({"fault": link.fault} if link.fault else {}),
        "status": link.status,
        "message": link.message if link.reason is Reason.UNKNOWN_RULES else "",
        "warnings": [{"code": warning.code, "message": ""} for warning in link.warnings],
    }


def _place(source: Source, root: str) -> dict[str, Any]:
    written = {"element": source.element, "raw": source.raw, "text": source.text}
    return {"page": _page(source, root), "line": None, "column": None, **written}


def _page(source: Source, root: str) -> str:
    if not source.is_file:
        return source.page
    folder, name = os.path.split(source.page)
    top = path_of(root) if root.startswith("file:") else None
    return os.path.relpath(os.path.join(os.path.realpath(folder), name), top).replace(os.sep, "/")
