"""JSON whose strings know where in the file each of their characters is written."""

import json
import re
from bisect import bisect_left
from functools import cached_property
from json.decoder import scanstring  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from typing import Any

# Each gives one character. The first is a surrogate pair.
_ESCAPE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.", re.IGNORECASE)


class PlacedString(str):
    file_text: str
    start: int  # of what stands between the quotes
    end: int

    def offset_of(self, index: int) -> int:
        """Where in the file the character at `index` is written."""
        indexes, excesses = self._escapes
        return self.start + index + excesses[bisect_left(indexes, index)]

    @cached_property
    def _escapes(self) -> tuple[list[int], list[int]]:
        """The index of each escaped character, and by how much the file has got ahead before it and after the last."""
        indexes, excesses = [], [0]
        for escape in _ESCAPE.finditer(self.file_text, self.start, self.end):
            indexes.append(escape.start() - self.start - excesses[-1])
            excesses.append(excesses[-1] + len(escape[0]) - 1)
        return indexes, excesses


def load_with_places(text: str) -> Any:
    """As `json.loads`, with a `PlacedString` for each string that is a value."""
    decoder: Any = json.JSONDecoder(strict=False)
    decoder.parse_string = _parse_string
    decoder.scan_once = py_make_scanner(decoder)  # the scanner in C has no such hook
    return decoder.decode(text)


def _parse_string(text: str, start: int, strict: bool) -> tuple[PlacedString, int]:
    value, end = scanstring(text, start, strict)
    placed = PlacedString(value)
    placed.file_text, placed.start, placed.end = text, start, end - 1
    return placed, end
