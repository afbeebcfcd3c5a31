"""A page's source as numbered lines of text."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from typing import Any

from antcrawl.extract.page import Page
from antcrawl.model.links import Place
from antcrawl.model.result import Result
from antcrawl.web.paging import Window

MAX_SOURCE_BYTES = 8 << 20
_BREAK = re.compile(r"\r\n?|\n")  # as an HTML parser counts lines
_CONTEXT_LINES, _ROWS = 2, 500
_EXCERPT_WIDTH, _LINE_WIDTH = 240, 2_000


class _HeldPage(Page):
    """A page whose body is in memory, not in a store."""

    def __init__(self, url: str, data: bytes, result: Result) -> None:
        super().__init__(url, 0, result, None, lambda digest: ())
        self._data = data

    def iter_body(self) -> Iterator[bytes]:
        return iter([self._data])


def text_of(url: str, data: bytes, media_type: str, charset: str | None) -> str | None:
    """Decode a body as a browser would. None if it is not text."""
    return _decoded(_HeldPage(url, data, Result(content_type=media_type, charset=charset)))


def source_of(page: Page) -> str | None:
    """None for a body that was not kept, is too large to show, or is not text."""
    return _decoded(page) if page.size <= MAX_SOURCE_BYTES and page.has_body else None


def describe_place(place: Place) -> dict[str, Any]:
    line, column = (place.position[0], place.position[1] + 1) if place.position else (None, None)
    text = " ".join(place.text.split())
    words = {"element": place.element, "raw": place.raw, "text": text, "part": place.part or None}
    return {"line": line, "column": column, **words}


def split_lines(source: str) -> list[str]:
    return _BREAK.split(source.rstrip("\r\n"))


def source_rows(lines: Sequence[str], line: int, page: int | None) -> dict[str, Any]:
    """One page of rows: `page`, or else the one that holds `line`. A minified line takes several rows."""
    rows = [(n, at) for n, text in enumerate(lines, 1) for at in range(0, len(text) or 1, _LINE_WIDTH)]
    window = Window(page or min(bisect_left(rows, (line, 0)), max(len(rows) - 1, 0)) // _ROWS + 1, _ROWS)
    shown = [{"number": n, "offset": at, "text": lines[n - 1][at : at + _LINE_WIDTH]} for n, at in window.of(rows)]
    return {"rows": shown, "paging": window.describe(len(rows))}


def excerpt(lines: Sequence[str], line: int, column: int, raw: str) -> list[dict[str, Any]]:
    """The lines round a link. Where one holds the link as written, `mark` is its start and end in `text`."""
    shown, found = [], False
    for number in range(max(1, line - _CONTEXT_LINES), min(len(lines), line + _CONTEXT_LINES) + 1):
        text, spellings = lines[number - 1], (raw, raw.replace("&", "&amp;"))
        start = column - 1 if number == line else 0
        written = next((one for one in spellings if one and text.find(one, start) >= 0), None)
        if written and number >= line and not found:  # a tag may go on over several lines
            found, at = True, text.index(written, start)
            before = _cut(text[:at], max(0, at - _EXCERPT_WIDTH // 2), _EXCERPT_WIDTH)
            marked = before + written[:_LINE_WIDTH]
            after = _cut(text[at + len(written) :], 0, _EXCERPT_WIDTH // 2)
            shown.append({"number": number, "text": marked + after, "mark": (len(before), len(marked))})
        else:
            shown.append({"number": number, "text": _cut(text, max(0, start - _EXCERPT_WIDTH // 2), _EXCERPT_WIDTH)})
    return shown


def _decoded(page: Page) -> str | None:
    return page.html or page.text or None


def _cut(text: str, start: int, width: int) -> str:
    return "…" * (start > 0) + text[start : start + width] + "…" * (len(text) > start + width)
