"""Finds the code in Markdown, for readers that work on its text and not on a parser's tokens."""

import re
from collections.abc import Callable, Iterator, Sequence

from antcrawl.extract.dialect import blank
from antcrawl.support.patterns import lazy_pattern

# Colons make a fence only in MyST, whose directives may also have backticks in their argument.
FENCE = re.compile(
    r"(?P<indent>[ \t>]*+(?:(?:[-*+]|\d+[.)]) +)?)(?P<marks>`{3,}+(?=[^`]*$|\{)|~{3,}|:{3,}) *(?P<info>.*)"
)
_CODE_SPAN = lazy_pattern(r"`(?<!``)(`?)[^`\n]+`\1")
_CONTAINER = lazy_pattern(r"\s*(?:[-*+:]\s|\d+[.)]\s|\[\^|[!?=]{3}|<(?!!))")  # What is indented below these is no code.


def closes(line: str, fence: re.Match[str]) -> bool:
    """Tell whether the line closes a fence. One that is indented four columns further is a part of its content."""
    bare, marks = line.strip(" \t>"), fence["marks"]
    if not bare.startswith(marks) or bare.strip(marks[0]):
        return False
    return line.expandtabs(4).index(marks) < len(fence["indent"].expandtabs(4)) + 4


def fenced_lines(
    lines: Sequence[str], is_prose: Callable[[str], object] | None = None, *, has_underlines: bool = False
) -> set[int]:
    """Give the indexes of the lines of fenced code, with those of the fences.

    `is_prose` says from a fence's info string that it holds Markdown. With `has_underlines` the text may be
    reStructuredText, where a run of tildes or backticks as long as the line above is a title's underline.
    """
    found: set[int] = set()
    around: list[re.Match[str]] = []  # These open fences hold prose.
    code = None
    for index, line in enumerate(lines):
        if code and ">" in code["indent"] and not line.lstrip().startswith(">"):
            code = None  # It ends with its quotation.
        if code:
            found.add(index)
            code = None if closes(line, code) else code
        elif around and closes(line, around[-1]):
            around.pop()
        elif ("```" in line or "~~~" in line) and (fence := FENCE.fullmatch(line)) and fence["marks"][0] != ":":
            if has_underlines and index and not fence["info"] and len(line) >= len(lines[index - 1]) > 0:
                continue
            if is_prose and is_prose(fence["info"]):
                around.append(fence)
            else:
                found.add(index)
                code = fence
    return found


def outside_code(text: str, indented_code: bool = False) -> str:
    """Give the text with its fenced blocks and code spans blanked, and if asked its indented blocks."""
    lines = text.split("\n")
    for index in fenced_lines(lines, lambda info: info.startswith("mdx-code-block")):
        lines[index] = blank(lines[index])
    for index in list(_indented_lines(lines)) if indented_code else ():
        lines[index] = blank(lines[index])
    return _CODE_SPAN.sub(lambda span: blank(span[0]), "\n".join(lines))


def outside_python_markdown_code(text: str) -> str:
    """Blank code as Python-Markdown finds it: a container's content is indented by four, and its code by four more."""
    lines, depth, may_begin = outside_code(text).split("\n"), 0, True
    for index, line in enumerate(lines):
        level = (len(wide := line.expandtabs(4)) - len(wide.lstrip())) // 4
        if not line.strip():
            may_begin = True
        elif may_begin and level > depth:
            lines[index] = blank(line)
        else:
            depth = level + 1 if _CONTAINER.match(line) else level if may_begin else depth
            may_begin = line.lstrip().startswith("#")
    return "\n".join(lines)


def _indented_lines(lines: list[str]) -> Iterator[int]:
    """Yield the indexes of indented code, but for any inside a list or another container."""
    in_container, may_begin = False, True
    for index, line in enumerate(lines):
        if not line.strip():
            may_begin = True
        elif not line.startswith(("    ", "\t")):
            goes_on = in_container and (line[0] == " " or not may_begin)
            in_container, may_begin = goes_on or bool(_CONTAINER.match(line)), line[0] == "#"
        elif may_begin and not in_container:
            yield index
