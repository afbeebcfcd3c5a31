"""Adds items to the value of a YAML key, in block style or between its brackets."""

import re
from collections.abc import Sequence

from antcrawl.fixes.editing.saved_file import Replacement
from antcrawl.fixes.redirecting.brackets import Brackets, end_of_line, start_of_line
from antcrawl.sources.generators.located import Text

_AFTER_KEY = re.compile(r"[ \t]*:(?:\s|(?<=\s)#.*)*")
_NULL = re.compile(r"""[ \t]*:((?:[ \t]+(?:~|null|""|''))?)""")


def adding_to_key(text: str, key: Text, last: Text | None, items: Sequence[str], is_list: bool) -> list[Replacement]:
    """`last` is the last string of the key's value, if it has any. Raises `ValueError`."""
    after, null = _AFTER_KEY.match(text, key.end), _NULL.match(text, key.end)
    if not after or not null:
        raise ValueError("its YAML is unusual")
    if text[after.end() : after.end() + 1] in ("[", "{"):
        brackets = Brackets(key.path, text, after.end())
        if not (group := brackets.first()):
            raise ValueError("its YAML is unusual")
        if group.first is not None:
            return brackets.adding(group, items)
        return (
            [Replacement(group.end, group.end, ", ".join(items))]
            if is_list
            else _below(text, key, group.end + 1, items)
        )
    items = [f"- {item}" for item in items] if is_list else items
    if not last:
        return _below(text, key, null.end(), items)
    end, column = end_of_line(text, last.end), after.end() - start_of_line(text, after.end())
    if is_list and after.end() == last.start:  # One string stood for the list.
        indent = "\n" + " " * (key.start - start_of_line(text, key.start) + 2)
        lines = "".join(indent + item for item in items)
        return [Replacement(null.start(1), last.start, indent + "- "), Replacement(end, end, lines)]
    return [Replacement(end, end, "".join(f"\n{' ' * column}{item}" for item in items))]


def _below(text: str, key: Text, empty_end: int, items: Sequence[str]) -> list[Replacement]:
    """Replace an empty value with a block."""
    indent, end = " " * (key.start - start_of_line(text, key.start) + 2), end_of_line(text, empty_end)
    return [Replacement(key.end, end, ":" + text[empty_end:end] + "".join(f"\n{indent}{item}" for item in items))]
