"""A comparison's rows: all of them for programs, and the lost ones for review in a spreadsheet."""

from collections.abc import Iterator
from hashlib import sha256
from itertools import chain, pairwise

from antcrawl.model.comparison import LOST
from antcrawl.output.comparison import Comparison
from antcrawl.output.reports.csv import csv_cell, csv_lines
from antcrawl.support.json_text import json_rows, to_json

_HEADER = csv_lines([["path", "suggestion", "sure", "why", "change", "to", "message", "checksum"]])
_DIGITS = 12


def render_json(comparison: Comparison) -> Iterator[str]:
    yield to_json(comparison.head())[:-1] + ',"urls":['
    yield from json_rows(url.to_dict() for url in comparison.urls)
    yield "\n]}\n"


def render_csv(comparison: Comparison) -> Iterator[str]:
    """The last cell has a checksum of all before it, by which a later run knows that nobody has edited the file."""
    yield _HEADER
    rows = (
        (url.path, url.suggestion, url.suggestion and str(url.sure).lower(), url.why, url.change, url.to, url.message)
        for url in comparison.urls
        if url.change in LOST
    )
    digest = sha256(_without_breaks(_HEADER))
    for line, following in pairwise(chain((csv_lines([[*map(csv_cell, row), ""]]) for row in rows), [""])):
        start, quote, end = line.rpartition('"')
        digest.update(_without_breaks(line if following else start))
        yield line if following else f"{start}sum-{digest.hexdigest()[:_DIGITS]}{quote}{end}"


def is_untouched_review(data: bytes) -> bool:
    """Tell whether a file is as `render_csv` wrote it, or empty. Git may have changed its line ends."""
    data = data.translate(None, b"\r\n")
    start, _, checksum = data.rpartition(b"sum-")
    return data in (b"", _without_breaks(_HEADER)) or checksum == f'{sha256(start).hexdigest()[:_DIGITS]}"'.encode()


def _without_breaks(text: str) -> bytes:
    return text.encode("utf-8", "backslashreplace").translate(None, b"\r\n")
