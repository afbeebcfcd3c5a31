"""Reads the literal values in a JavaScript or TypeScript config, without running it."""

import re
from collections.abc import Iterator
from typing import Any

from antcrawl.support.config_patterns import config_pattern

TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`"""
    r"|(?<=[(,=:\s])/(?:[^/\\\s]|\\.){1,200}/|[\w$]+|\S",
    re.DOTALL,
)
_WRAPPERS = frozenset({"require", ".", "resolve", "path", "join"})  # as in `require.resolve("a")`
_DECLARATION = re.compile(r"\bconst (\w+) (?::[^=]*)?=$")
_GLOB_PART = re.compile(r"\*\*/?|\{([^{}]*)\}|.")
_BOOLEANS = {"true": True, "false": False}
_MAX_NESTING = 100


class Computed:
    """A value that only running the config would give. `parts` are the literal ones within it."""

    def __init__(self, parts: list[Any]) -> None:
        self.parts = parts


def read_script(text: str) -> list[Any]:
    """The script's strings, booleans, arrays and objects, as `str`, `bool`, `list` and `dict`."""
    tokens = [token for token in TOKEN.findall(text) if not token.startswith(("//", "/*"))]
    constants = {
        tokens[at + 1]: tokens[at + 3][1:-1]
        for at, token in enumerate(tokens[:-4])
        if token == "const" and tokens[at + 2] == "=" and _is_string(tokens[at + 3]) and tokens[at + 4] not in "+.?"
    }
    return [_value(item, constants) for item in _items(iter(tokens), constants, 0)]


def values_in(value: object) -> Iterator[Any]:
    """A value and all that it holds, outermost first."""
    queue, seen = [value], set()
    for one in queue:
        yield one
        if isinstance(one, dict | list | Computed) and id(one) not in seen:  # a constant may be used many times
            seen.add(id(one))
            queue += one.parts if isinstance(one, Computed) else one.values() if isinstance(one, dict) else one


def first(value: object, key: str, beside: tuple[str, ...] = ()) -> Any:
    """The outermost value with this key, or None. With `beside`, its object must also have one of those keys."""
    tables = (one for one in values_in(value) if isinstance(one, dict) and key in one)
    return next((table[key] for table in tables if not beside or table.keys() & beside), None)


def _items(tokens: Iterator[str], constants: dict[str, Any], depth: int) -> list[list[Any]]:
    """What lies between commas, up to the closing bracket: tokens, and the values of inner brackets."""
    items: list[list[Any]] = [[]]
    for token in tokens:
        if token in ")]}" and depth:
            break
        if token == ",":
            items.append([])
        elif token in "([{" and depth < _MAX_NESTING:
            group = _group(token, _items(tokens, constants, depth + 1), constants)
            before = " ".join(part if isinstance(part, str) else "_" for part in items[-1][-12:])
            if declared := _DECLARATION.search(before):
                constants[declared[1]] = group
            items[-1].append(group)
        else:
            items[-1].append(token)
    return list(filter(None, items))


def _group(bracket: str, items: list[list[Any]], constants: dict[str, Any]) -> object:
    if bracket != "{":
        values = [_value(item, constants) for item in items]
        return values if bracket == "[" else Computed(values)
    table: dict[str, Any] = {}
    for item in items:
        if isinstance(item[0], str) and item[1:2] == [":"]:
            table[item[0].strip("'\"")] = _value(item[2:], constants)
        else:  # a shorthand, a method, a spread or a function's body
            name = item[0] if isinstance(item[0], str) else ""
            table[name if name not in table else f"{name} {len(table)}"] = _value(item, constants)
    return table


def _value(item: list[Any], constants: dict[str, Any]) -> object:
    item = item[: next((at for at, part in enumerate(item[1:2], 1) if part in ("as", "satisfies")), len(item))]
    if len(item) == 1 and isinstance(item[0], str):
        word = item[0]
        return word[1:-1] if _is_string(word) else constants.get(word, _BOOLEANS.get(word, Computed([])))
    if len(item) == 1 and not isinstance(item[0], Computed):
        return item[0]
    if item and isinstance(item[-1], Computed) and all(isinstance(one, str) and one in _WRAPPERS for one in item[:-1]):
        arguments = item[-1].parts
        if arguments and all(not getattr(one, "parts", True) for one in arguments[:-1]):
            return arguments[-1]
    parts = (constants.get(part, part) if isinstance(part, str) else part for part in item)
    return Computed([part for part in parts if not isinstance(part, str)])


def _is_string(token: str) -> bool:
    return len(token) > 1 and token[0] in "'\"`" and "${" not in token


def glob_pattern(globs: list[str], flags: int = 0) -> re.Pattern[str]:
    """Matches the paths that any of these JavaScript-style globs does."""
    pattern = "|".join(_GLOB_PART.sub(_glob_part, glob.removeprefix("./")) for glob in globs) or "(?!)"
    is_quick = all(len(re.findall(r"\*\*?|\{", glob)) <= 4 for glob in globs)
    return re.compile(pattern, flags) if is_quick else config_pattern(pattern, flags)


def _glob_part(part: re.Match[str]) -> str:
    if part[1] is not None:
        return f"(?:{'|'.join(_GLOB_PART.sub(_glob_part, one) for one in part[1].split(','))})"
    return {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}.get(part[0], re.escape(part[0]))
