"""Finds the characters in which a link's target is written, and writes another target with the same escapes.

A place's `raw` has had its format's escapes taken out, and its position is often that of the whole element.
"""

import html
import json
import re
from bisect import bisect_left
from collections.abc import Iterator
from urllib.parse import unquote

from antcrawl.fixes.editing.saved_file import Replacement
from antcrawl.support.text import shared_length

_REACH = 20_000  # from the start of an element to its target
_ENTITY = re.compile(r"&(?:#\d{1,7}|#[xX][\da-fA-F]{1,6}|\w{2,31});")
_JSON_ESCAPE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u[\da-f]{4}|\\[^u]", re.IGNORECASE)
_BRACKET = re.compile(r"\\.|(?<!`)(`++)(?:(?!\n\n).){1,1000}?(?<!`)\1(?!`)|[][]", re.DOTALL)
_BEFORE_DESTINATION = re.compile(r"[(:]\s*(?:>\s*)*(<?)")
_WIKILINK = re.compile(r"!?\[\[ *+([^][|\n]*+)(?:\| *+([^][\n]*+))?\]\](?![(\]\[:])")
_ATTRIBUTE = re.compile(r"""[\s/]*([^\s=/>]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?""")
_TAG = re.compile(r"<[A-Za-z][\w.-]*(?::\w+)?(?=[\s/])")
# Any other attribute, such as `alt` or `onclick`, may repeat the target without being a link.
_HOLDS_LINKS = re.compile(
    r"(?:xlink:)?href|(?:data-|image)?src(?:set|doc)?|longdesc|poster|data|cite|style|content|to", re.I
)
_PIECE = re.compile(r"""(?<![^\s,;='"(<])(?=\S)""")  # where a target can start, within an attribute or a rule
_ENDS = {"", *" \t\r\n\f\"'`<>()[]{},;|"}

Span = list[int]  # where each character of `raw` starts, and where the last one ends


class Spans:
    def __init__(self, text: str, is_json: bool, is_html: bool) -> None:
        self._is_json, self._is_html = is_json, is_html
        self._escapes_unicode = is_json and text.isascii() and "\\u" in text
        self._taken: set[int] = set()
        # For JSON, `_text` has the escapes undone. Each is noted by where it ends, there and in the file.
        self._ends, self._ends_in_file = [0], [0]
        self._text = _JSON_ESCAPE.sub(self._undo_escape, text) if is_json else text

    def find(self, offset: int, raw: str) -> list[Span]:
        """Find where a link's target is written: nowhere for a reference, and perhaps several times in a tag."""
        at, spans = _moved(offset, self._ends_in_file, self._ends), []
        for start, must_end in self._starts(at):
            span = None if start in self._taken else self._match(start, raw)
            if span and (not must_end or self._text[span[-1] : span[-1] + 1] in _ENDS):
                self._taken.add(start)
                spans.append(span)
                if not _TAG.match(self._text, at):
                    break
        return spans

    def replacement(self, span: Span, old: str, new: str) -> Replacement:
        """Replace only the part of a target that differs."""
        head = shared_length(old, new)
        tail = shared_length(old[head:][::-1], new[head:][::-1])
        text = new[head : len(new) - tail]
        if self._is_html or _ENTITY.search(new) or "&amp;" in self._text[span[0] : span[-1]]:
            text = text.replace("&", "&amp;")
        if self._is_json:
            text = json.dumps(text, ensure_ascii=self._escapes_unicode)[1:-1]
        start, end = (_moved(span[at], self._ends, self._ends_in_file) for at in (head, len(old) - tail))
        return Replacement(start, end, text)

    def _undo_escape(self, escape: re.Match[str]) -> str:
        self._ends.append(self._ends[-1] + escape.start() - self._ends_in_file[-1] + 1)
        self._ends_in_file.append(escape.end())
        character: str = json.loads(f'"{escape[0]}"')
        return character

    def _starts(self, at: int) -> Iterator[tuple[int, bool]]:
        """Where the target of a link at this offset may start, and whether a delimiter must follow it."""
        text = self._text
        if wikilink := _WIKILINK.match(text, at):  # Its target is before the bar, or in a GitHub wiki after it.
            yield from ((wikilink.start(part), True) for part in (1, 2) if wikilink[part])
        elif text.startswith(("[", "!["), at) and (after := self._after_brackets(at)):
            if opening := _BEFORE_DESTINATION.match(text, after):
                yield opening.end(), True
        elif tag := _TAG.match(text, at):
            end = tag.end()
            while attribute := _ATTRIBUTE.match(text, end):
                end = attribute.end()
                if (value := attribute.lastindex or 1) > 1 and _HOLDS_LINKS.fullmatch(attribute[1]):
                    yield attribute.start(value), True
                    yield from ((piece.start(), True) for piece in _PIECE.finditer(text, *attribute.span(value)))
        else:
            yield at, False
            line_end = text.find("\n", at, at + _REACH)
            pieces = _PIECE.finditer(text, at, line_end if line_end > 0 else at + _REACH)
            yield from ((piece.start(), True) for piece in pieces)

    def _after_brackets(self, at: int) -> int | None:
        depth = 0
        for mark in _BRACKET.finditer(self._text, at, at + _REACH):
            depth += (mark[0] == "[") - (mark[0] == "]")
            if not depth:
                return mark.end()
        return None

    def _match(self, at: int, raw: str) -> Span | None:
        text = self._text
        if text.startswith(raw, at) and "&" not in raw:
            return list(range(at, at + len(raw) + 1))
        span = [at]
        for index, character in enumerate(raw):
            entity = _ENTITY.match(text, at)
            if entity and html.unescape(entity[0]) == character and not raw.startswith(entity[0], index):
                at = entity.end()
            elif text.startswith(character, at):
                at += 1
            elif text.startswith("\\" + character, at):
                at += 2
            elif text.startswith("\\", at) and unquote(raw[index : index + 3]) == "\\":
                span += [at, at]  # Markdown's parser gives a backslash as %5C
                return (rest := self._match(at + 1, raw[index + 3 :])) and span + rest
            else:
                return None
            span.append(at)
        return span


def _moved(offset: int, ends: list[int], other_ends: list[int]) -> int:
    escape = bisect_left(ends, offset + 1) - 1
    return other_ends[escape] + offset - ends[escape]
