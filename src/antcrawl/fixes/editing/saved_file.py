"""Holds a file's bytes as text, so that a part can be replaced and every other byte kept."""

import codecs
import os
import re
from bisect import bisect_right
from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from antcrawl.support.atomic import replacing
from antcrawl.support.decoding import as_utf8, encoding_of, python_codec
from antcrawl.support.workspace import MAX_PARSED_BYTES, Workspace, WorkTree, read_start

# A byte order mark is in no column, even where `cat` has left one at the start of a later line.
_LINE_BREAK = re.compile(r"\r\n?\ufeff?|\n\ufeff?")
_LINE_FEED = re.compile("\n")  # This is found several times as fast.


class Replacement(NamedTuple):
    start: int  # in the text
    end: int
    text: str


class _ChangedError(Exception):
    pass


class SavedFile:
    def __init__(self, path: str, is_html: bool, workspace: Workspace | None = None) -> None:
        """Read a file. Raises `OSError`, or `ValueError` if the text would not give the same bytes again."""
        self.path, workspace = path, workspace or WorkTree()
        self.data, is_too_large = workspace.load_file(workspace.real(path), MAX_PARSED_BYTES)
        if is_too_large:
            raise ValueError("it is too large")
        self.codec = _codec_of(self.data, is_html)
        self.text = self.data.decode(self.codec, "surrogateescape")
        if self.edited([]) != self.data:
            raise ValueError(f"it would not be saved alike as {self.codec}")
        self._line_starts = [len(self.text) - len(self.text.lstrip("\ufeff"))]  # as far as they were needed
        is_plain = "\r" not in self.text and "\ufeff" not in self.text
        self._breaks = (_LINE_FEED if is_plain else _LINE_BREAK).finditer(self.text)

    def offset(self, line: int, column: int) -> int:
        """Find a position in the text. Lines count from 1 and columns from 0."""
        self._line_starts += map(re.Match.end, islice(self._breaks, max(0, line - len(self._line_starts))))
        return self._line_starts[line - 1] + column if line <= len(self._line_starts) else len(self.text)

    def position(self, offset: int) -> tuple[int, int]:
        while self._line_starts[-1] <= offset and (line_break := next(self._breaks, None)):
            self._line_starts.append(line_break.end())
        line = bisect_right(self._line_starts, offset)
        return line, offset - self._line_starts[line - 1]

    def can_hold(self, text: str) -> bool:
        return text.encode(self.codec, "ignore").decode(self.codec) == text

    def edited(self, replacements: Iterable[Replacement]) -> bytes:
        pieces, done = [], 0
        for start, end, text in sorted(replacements):
            pieces += [self.text[done:start], text]
            done = end
        return "".join([*pieces, self.text[done:]]).encode(self.codec, "surrogateescape")

    def replace(self, data: bytes) -> bool:
        """Write the file atomically. False if it has changed since it was read."""
        try:
            with replacing(self.path) as draft:
                draft.write(data)
                if not self.holds(self.data):
                    raise _ChangedError
        except _ChangedError:
            return False
        return True

    def holds(self, data: bytes) -> bool:
        """Whether the file on disk has these bytes now."""
        return read_start(self.path, len(data)) == (data, False)


def is_writable(path: str) -> bool:
    """Whether a file may be edited. A mode without any right to write holds for root too."""
    return os.access(path, os.W_OK) and bool(os.stat(path).st_mode & 0o222)


def _codec_of(data: bytes, is_html: bool) -> str:
    """Choose the codec that writes what the extractors read. It leaves a byte order mark in the text."""
    if (data.isascii() or not is_html) and as_utf8(data) is not None:
        return "utf-8"
    from antcrawl.extract.html.tree import parse_tree

    encoding = parse_tree(data).encoding if is_html else encoding_of(data)
    return codecs.lookup(python_codec(encoding or "utf-8")).name
