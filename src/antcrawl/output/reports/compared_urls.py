"""A comparison's rows: all of them for programs, and the lost ones for review in a spreadsheet."""

from collections.abc import Iterator

from antcrawl.model.comparison import LOST
from antcrawl.output.comparison import Comparison
from antcrawl.output.reports.csv import csv_cell, csv_lines
from antcrawl.support.batches import batches
from antcrawl.support.json_text import json_rows, to_json


def render_json(comparison: Comparison) -> Iterator[str]:
    yield to_json(comparison.head())[:-1] + ',"urls":['
    yield from json_rows(url.to_dict() for url in comparison.urls)
    yield "\n]}\n"


def render_csv(comparison: Comparison) -> Iterator[str]:
    yield csv_lines([["path", "suggestion", "sure", "why", "change", "to", "message"]])
    rows = (
        (url.path, url.suggestion, url.suggestion and str(url.sure).lower(), url.why, url.change, url.to, url.message)
        for url in comparison.urls
        if url.change in LOST
    )
    yield from map(csv_lines, batches(list(map(csv_cell, row)) for row in rows))
