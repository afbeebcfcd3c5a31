"""Reads the literal values in a JavaScript or TypeScript config, without running it."""

import re
from collections.abc import Iterator
from typing import Any

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?(?:\*/|\Z)|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\.)*`"""
    r"|(?<=[(,=:\s])/(?:[^/\\\s]|\\.){1,200}/|[\w$]+|\S",
    re.DOTALL,
)
_WRAPPERS = frozenset({"require", ".", "resolve", "path", "join"})  # as in `require.resolve("a")`
_GLOB_PART = re.compile(r"\*\*/?|\{([^{}]*)\}|.")
_MAX_NESTING = 100


class Computed:
    """A value that only running the config would give. `parts` are the literal ones within it."""

    def __init__(self, parts: list[Any]) -> None:
        self.parts = parts


def read_script(text: str) -> list[Any]:
    """The script's strings, booleans, arrays and objects, as `str`, `bool`, `list` and `dict`."""
    tokens = [token for token in _TOKEN.findall(text) if not token.startswith(("//", "/*"))]
    constants = {
        tokens[at + 1]: tokens[at + 3]
        for at, token in enumerate(tokens[:-4])
        if token == "const" and tokens[at + 2] == "=" and _is_string(tokens[at + 3]) and tokens[at + 4] not in "+.?"
    }
    return [_value(item, constants) for item in _items(iter(tokens), constants, 0)]


def values_in(value: object) -> Iterator[Any]:
    """A value and all that it holds, outermost first."""
    queue = [value]
    for one in queue:
        yield one
        if isinstance(one, dict | list | Computed):
            queue += one.parts if isinstance(one, Computed) else one.values() if isinstance(one, dict) else one


def first(value: object, key: str, beside: tuple[str, ...] = ()) -> Any:
    """The outermost value with this key, or None. With `beside`, its object must also have one of those keys."""
    tables = (one for one in values_in(value) if isinstance(one, dict) and key in one)
    return next((table[key] for table in tables if not beside or table.keys() & beside), None)


def _items(tokens: Iterator[str], constants: dict[str, str], depth: int) -> list[list[Any]]:
    """What lies between commas, up to the closing bracket: tokens, and the values of inner brackets."""
    items: list[list[Any]] = [[]]
    for token in tokens:
        if token in ")]}" and depth:
            break
        if token == ",":
            items.append([])
        elif token in "([{" and depth < _MAX_NESTING:
            items[-1].append(_group(token, _items(tokens, constants, depth + 1), constants))
        else:
            items[-1].append(token)
    return list(filter(None, items))


def _group(bracket: str, items: list[list[Any]], constants: dict[str, str]) -> object:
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


def _value(item: list[Any], constants: dict[str, str]) -> object:
    item = item[: next((at for at, part in enumerate(item[1:2], 1) if part in ("as", "satisfies")), len(item))]
    if len(item) == 1 and isinstance(item[0], str):
        token = constants.get(item[0], item[0])
        return token[1:-1] if _is_string(token) else {"true": True, "false": False}.get(token, Computed([]))
    if len(item) == 1 and not isinstance(item[0], Computed):
        return item[0]
    if item and isinstance(item[-1], Computed) and all(isinstance(one, str) and one in _WRAPPERS for one in item[:-1]):
        arguments = item[-1].parts
        if arguments and all(not getattr(one, "parts", True) for one in arguments[:-1]):
            return arguments[-1]
    return Computed([part for part in item if not isinstance(part, str)])


def _is_string(token: str) -> bool:
    return len(token) > 1 and token[0] in "'\"`" and "${" not in token


def glob_pattern(globs: list[str]) -> re.Pattern[str]:
    """Matches the paths that any of these JavaScript-style globs does."""
    return re.compile("|".join(_GLOB_PART.sub(_glob_part, glob.removeprefix("./")) for glob in globs) or "(?!)")


def _glob_part(part: re.Match[str]) -> str:
    if part[1] is not None:
        return f"(?:{'|'.join(_GLOB_PART.sub(_glob_part, one) for one in part[1].split(','))})"
    return {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}.get(part[0], re.escape(part[0]))
