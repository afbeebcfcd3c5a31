"""Adds items between the brackets of a literal in JSON, JavaScript, Python, TOML or YAML, in its own layout."""

import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from antcrawl.fixes.editing.saved_file import Replacement
from antcrawl.sources.generators.scripts import TOKEN

_WITH_HASH_COMMENTS = re.compile(
    r'''(?<![^\s,\[{])#[^\n]*|"""(?:[^\\]|\\.)*?"""|\'\'\'.*?\'\'\'|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|\w+|\S''', re.DOTALL
)
_BEFORE_A_VALUE = frozenset({":", "=", ">", "(", ")", "{", "async", "return"})


class Group(NamedTuple):
    """What lies between two brackets. The numbers are offsets in the text."""

    start: int  # of the opening bracket
    end: int  # of the closing one
    first: int | None  # The first item begins here.
    last: int  # The last token ends here.
    has_comma: bool  # That token is a comma.
    is_plain: bool  # Nothing is done to the literal, as `.map()` would.


class Brackets:
    """The brackets of one text, from an offset on."""

    def __init__(self, path: str, text: str, start: int = 0) -> None:
        is_script = re.search(r"\.(?:[cm]?[jt]sx?|json)$", path)
        comments = ("//", "/*") if is_script else ("#",)
        found = (TOKEN if is_script else _WITH_HASH_COMMENTS).finditer(text, start)
        self.text, self._tokens = text, [token for token in found if not token[0].startswith(comments)]

    def round(self, offset: int) -> list[Group]:
        """Give the groups that hold an offset, innermost first."""
        return [group for group in self._groups if group.start < offset <= group.end]

    def first(self) -> Group | None:
        """Give the group with which the text begins."""
        return self._at(self._tokens[0].start()) if self._tokens else None

    def named(self, name: str, bracket: str) -> Group | None:
        """Give the literal that a key or a variable has as its value, or that a function of this name returns."""
        for at in (at for at, token in enumerate(self._tokens) if token[0].strip("'\"") == name):
            for token in self._tokens[at + 1 : at + 10]:
                if token[0] == bracket:
                    return self._at(token.start())
                if token[0] not in _BEFORE_A_VALUE:
                    break
        return None

    def adding(self, group: Group, items: Sequence[str], at_start: bool = False) -> list[Replacement]:
        """An item of several lines has the indentation of those after its first already."""
        text = self.text
        if group.first is None:
            outer = indent_at(text, group.start)
            lines = ",".join(f"\n{outer}{step_of(text)}{item}" for item in items)
            blank = len(text[: group.end].rstrip())
            return [Replacement(blank, group.end, f"{lines}\n{outer}")]
        is_tall = "\n" in text[group.start : group.first]
        gap = "\n" + indent_at(text, group.first) if is_tall else " "
        if at_start:
            return [Replacement(group.first, group.first, "".join(f"{item},{gap}" for item in items))]
        added = ",".join(gap + item for item in items) + "," * group.has_comma
        # A comment after the last item stays on its line.
        end = end_of_line(text, group.last)
        if not is_tall or end > group.end or end == group.last or "/*" in text[group.last : end]:
            return [Replacement(group.last, group.last, "," * (not group.has_comma) + added)]
        return [Replacement(group.last, end, "," * (not group.has_comma) + text[group.last : end] + added)]

    def _at(self, start: int) -> Group | None:
        return next((group for group in self._groups if group.start == start), None)

    @cached_property
    def _groups(self) -> list[Group]:
        """Every group, in the order in which they close."""
        groups = []
        tokens, opened = self._tokens, []
        for at, token in enumerate(tokens):
            if token[0] in ("(", "[", "{"):
                opened.append(at)
            elif token[0] in (")", "]", "}") and opened:
                start, last = opened.pop(), tokens[at - 1]
                first = tokens[start + 1].start() if at > start + 1 else None
                is_plain = not (tokens[at + 1 : at + 2] and tokens[at + 1][0] in (".", "+", "|"))
                groups.append(Group(tokens[start].start(), token.start(), first, last.end(), last[0] == ",", is_plain))
        return groups


def start_of_line(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def end_of_line(text: str, offset: int) -> int:
    end = text.find("\n", offset)
    return len(text) if end < 0 else end


def indent_at(text: str, offset: int) -> str:
    line = text[start_of_line(text, offset) : end_of_line(text, offset)]
    return line[: len(line) - len(line.lstrip(" \t"))]


def step_of(text: str) -> str:
    """Give one level of a text's indentation."""
    found = re.search(r"(?m)^(\t|  +)[^\s*]", text)
    return found[1] if found else "  "
