"""The findings alone, as a JSON report that is the same in every checkout, and when lines move."""

import os
from collections.abc import Iterator
from typing import Any

from antcrawl.model.json_text import to_json
from antcrawl.report.addresses import from_root, is_on_disk, path_of
from antcrawl.report.data import JSON_VERSION, RELATIVE_ROOT, Link, ReportData, Source


def render_baseline(report: ReportData) -> Iterator[str]:
    root = RELATIVE_ROOT if report.root.startswith("file:") else report.root
    yield to_json({"version": JSON_VERSION, "root": root})[:-1] + ',"links":['
    entries = [_entry(link, report.root) for link in report.links if link.is_finding]
    for number, entry in enumerate(sorted(entries, key=lambda entry: entry["url"])):
        yield (",\n" if number else "\n") + to_json(entry)
    yield "\n]}\n"


def _entry(link: Link, root: str) -> dict[str, Any]:
    """Messages are left out, since they may name a path or a time."""
    is_relative = root.startswith("file:") and is_on_disk(link)
    return {
        "url": RELATIVE_ROOT + from_root(link.url, root) if is_relative else link.url,
        "verdict": link.verdict,
        "reason": link.reason,
        "status": link.status,
        "message": "",
        "warnings": [{"code": warning.code, "message": ""} for warning in link.warnings],
        "sources": [
            {
                "page": _page(one, root),
                "line": None,
                "column": None,
                "element": one.element,
                "raw": one.raw,
                "text": one.text,
            }
            for one in link.sources
        ],
    }


def _page(source: Source, root: str) -> str:
    if not source.is_file:
        return source.page
    folder, name = os.path.split(source.page)
    top = path_of(root) if root.startswith("file:") else None
    return os.path.relpath(os.path.join(os.path.realpath(folder), name), top).replace(os.sep, "/")
