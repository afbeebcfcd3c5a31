"""The report for programs to read: one object, a link to a line."""

from collections.abc import Iterator
from dataclasses import replace

from antcrawl.model.batches import batches
from antcrawl.model.json_text import json_items, to_json
from antcrawl.report.data import Link, ReportData


def render_json(report: ReportData) -> Iterator[str]:
    yield to_json(report.head())[:-1] + ',"links":['
    for number, link in enumerate(report.links):
        yield ",\n" if number else "\n"
        yield from _link(link)
    yield "\n]}\n"


def _link(link: Link) -> Iterator[str]:
    before, marker, after = to_json(replace(link, sources=[]).to_dict()).partition('"sources":[')
    yield before + marker
    yield from json_items(replace(link, sources=some).to_dict()["sources"] for some in batches(link.sources))
    yield after
