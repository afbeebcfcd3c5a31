"""The comments by which an author has links left unchecked. Every format puts the same words in its own comments."""

import re
from typing import NamedTuple

from antcrawl.extract.fences import outside_code
from antcrawl.support.patterns import lazy_pattern

# This matches the start of a comment's text. Its group is None where the comment covers one element, block or line.
DIRECTIVE = re.compile(r"\s*antcrawl-ignore(?:-(start|end|file))?(?![\w-])")

_IN_MARKDOWN = lazy_pattern(rf"(?:<!--|\{{/\*){DIRECTIVE.pattern}(?P<ends_line>.{{0,300}}?(?:-->|\*/\}})(?=[ \t|]*$))?")
_IN_DATA = lazy_pattern(rf"(?:^|\s)(?:#|//|/\*){DIRECTIVE.pattern}")
_OF_LINK_CHECK = lazy_pattern(r"<!--\s*markdown-link-check-(disable-next-line|disable-line|disable|enable)\s*-->")


class IgnoredLines(NamedTuple):
    """The lines that ignore comments cover. Lines count from 1."""

    named: set[int]  # A comment at the end of the line names it, or one of markdown-link-check does.
    covered: set[int]  # These add the ranges and next lines, for links that are not in the page's tree.
    is_whole_file: bool


def may_ignore(text: str) -> bool:
    return "antcrawl-ignore" in text or "markdown-link-check-disable" in text


def ignored_data_lines(text: str) -> set[int]:
    """Find the lines of YAML, TOML or a script that ignore comments cover: each one's own line, or else the next."""
    covered: set[int] = set()
    lines, in_range = text.split("\n") if "antcrawl-ignore" in text else [], False
    for number, line in enumerate(lines, 1):
        if comment := _IN_DATA.search(line):
            if comment[1] == "file":
                return set(range(len(lines) + 1))
            in_range = comment[1] == "start" if comment[1] else in_range
            covered.add(number if comment[1] or line[: comment.start()].strip() else number + 1)
        if in_range:
            covered.add(number)
    return covered


def ignored_lines(markdown: str, indented_code: bool = True) -> IgnoredLines:
    """Find the lines that ignore comments cover. A comment that is shown as code has no effect."""
    named: set[int] = set()
    covered: set[int] = set()
    if not may_ignore(markdown):
        return IgnoredLines(named, covered, False)
    is_whole_file = in_range = covers_next = is_disabled = False
    lines = markdown.split("\n")
    for number, (line, prose) in enumerate(
        zip(lines, outside_code(markdown, indented_code).split("\n"), strict=True), 1
    ):
        if in_range or covers_next:
            covered.add(number)
        covers_next = covers_next and not line.strip()
        for comment in _IN_MARKDOWN.finditer(prose):
            covered.add(number)
            if comment[1]:
                is_whole_file |= comment[1] == "file"
                in_range = comment[1] == "start"
            elif not line[: comment.start()].strip(" \t>"):
                covers_next = True
            elif comment["ends_line"]:
                named.add(number)
        said = _OF_LINK_CHECK.findall(prose)
        if is_disabled or "disable" in said or "disable-line" in said:
            named.add(number)
        if "disable-next-line" in said:
            named.add(number + 1)
        for word in said:
            if word in ("disable", "enable"):
                is_disabled = word == "disable"
    return IgnoredLines(named, set(range(len(lines) + 1)) if is_whole_file else covered | named, is_whole_file)
