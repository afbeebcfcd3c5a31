"""Finds the strings that a pattern of keys names in located data.

A pattern is keys joined by dots, in any letter case. `a|b` is either key, `*` is any one, and `**` is any number of
them. A list takes no step: `nav.link` names the `link` of each of its items. Only a `**` at the start looks into a
computed value, so a function may be given a whole config, but a menu that passes through one is not read.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from antcrawl.sources.generators.located import Text
from antcrawl.sources.generators.scripts import Computed


class Match(NamedTuple):
    value: Text
    keys: tuple[str, ...]  # These lead to it from the top.
    tables: tuple[dict[str, Any], ...]  # Each holds one of the keys.
    is_item: bool  # It stands in a list.

    def beside(self, key: str) -> Any:
        """Give another value of the table that holds this one, or None."""
        return self.tables[-1].get(key) if self.tables else None


def find(data: object, pattern: str, in_keys: bool = False) -> Iterator[Match]:
    """Yield each match once, however many aliases or constants lead to it. With `in_keys`, yield its key instead."""
    steps = [step if "*" in step else set(step.lower().split("|")) for step in pattern.split(".") if step]
    pending: list[tuple[object, int, tuple[str, ...], tuple[dict[str, Any], ...], bool]] = [(data, 0, (), (), False)]
    seen = set()
    while pending:
        value, at, keys, tables, is_item = pending.pop()
        step = steps[at] if at < len(steps) else None
        if step is None and in_keys:
            yield from [Match(keys[-1], keys, tables, False)] if keys and isinstance(keys[-1], Text) else ()
            continue
        if (id(value), at) in seen:
            continue
        seen.add((id(value), at))
        if isinstance(value, list):
            pending += ((item, at, keys, tables, True) for item in reversed(value))
            continue
        if step == "**":
            pending.append((value, at + 1, keys, tables, is_item))
        if step is None and isinstance(value, Text):
            yield Match(value, keys, tables, is_item)
        elif isinstance(value, Computed) and step == "**" and not at:
            pending += ((part, at, (), (), False) for part in reversed(value.parts))
        elif isinstance(value, dict) and step:
            for key, item in reversed(value.items()):
                if isinstance(step, str) or key.lower() in step:
                    pending.append((item, at + (step != "**"), (*keys, key), (*tables, value), False))
