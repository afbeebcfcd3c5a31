"""Reads YAML, TOML, Python and `_redirects` as plain data in which every string knows where it is written.

A table is a `dict`, whose keys are located too, and a sequence is a `list`. Whatever only a program could give is a
`Computed`. Each reader raises `ValueError` for text that is malformed.
"""

import re
from typing import Any, Self

from antcrawl.sources.generators.scripts import Computed

_TOML_TOKEN = re.compile(
    r'''#[^\n]*|"""(?:[^\\]|\\.)*?"{3,5}|\'\'\'.*?'{3,5}|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'|[][{}=,\n]''', re.DOTALL
)
_AFTER_KEY = re.compile(r"[ \t]*[=.]")
_REDIRECT = re.compile(r"^[ \t]*([^\s#]\S*)(?:[ \t]+[^\s/=]+=\S*)*[ \t]+([^\s#]\S*)(?:[ \t]+(\d+)!?)?", re.MULTILINE)


class Text(str):
    """A string of the file `path`. `start` and `end` are offsets round it, with its quotes. Its letters begin `at`."""

    path: str
    start: int
    end: int
    at: int

    @classmethod
    def of(cls, value: str, path: str, text: str, start: int, end: int) -> Self:
        made, first = cls(value), start + (text[start : start + 1] in ("'", '"', "`"))
        found = text.find(value, first, end)
        made.path, made.start, made.end, made.at = path, start, end, first if found < 0 else found
        return made


def read_yaml(path: str, text: str, start: int = 0, end: int | None = None) -> object:
    """Read the part of a text between two offsets. A value with a tag of its own, such as `!ENV`, is computed."""
    import yaml

    made: dict[int, object] = {}  # An alias gives the same node again.

    def located(node: Any) -> Text:
        return Text.of(node.value, path, text, start + node.start_mark.index, start + node.end_mark.index)

    def value_of(node: Any) -> object:
        if id(node) in made:
            return made[id(node)]
        made[id(node)] = Computed([])  # This stands for a node that holds itself.
        kind = node.tag.removeprefix("tag:yaml.org,2002:")
        if kind == "str" and node.id == "scalar":
            made[id(node)] = located(node)
        elif kind in ("int", "bool") and node.id == "scalar":
            made[id(node)] = int(node.value) if node.value.isdecimal() else node.value.lower() in ("true", "yes", "on")
        elif kind == "seq" and node.id == "sequence":
            made[id(node)] = [value_of(item) for item in node.value]
        elif kind == "map" and node.id == "mapping":
            keys = (located(key) if key.id == "scalar" else f"({id(key)})" for key, _ in node.value)
            own = {key: value_of(item) for key, (_, item) in zip(keys, node.value, strict=True)}
            shared = own.pop("<<", [])
            parents = [one for one in (shared if isinstance(shared, list) else [shared]) if isinstance(one, dict)]
            made[id(node)] = {key: item for one in (*reversed(parents), own) for key, item in one.items()}
        return made[id(node)]

    try:
        root = yaml.compose(text[start:end], getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return value_of(root) if root else {}
    except (yaml.YAMLError, RecursionError) as error:
        raise ValueError(error) from None


def read_toml(path: str, text: str, start: int = 0, end: int | None = None) -> object:
    """Read the part of a text between two offsets. Its keys are not located.

    `tomllib` gives no positions, so it reads the text twice: as it is, and with each string replaced by its number.
    """
    import tomllib

    part, spans, depth, is_value = text[start:end], list[tuple[int, int]](), 0, False

    def numbered(token: re.Match[str]) -> str:
        nonlocal depth, is_value
        mark = token[0][0]
        depth += (mark in "[{") - (mark in "]}")
        is_value = mark == "=" or (is_value and (mark != "\n" or depth > 0))
        if mark not in "'\"" or not is_value or _AFTER_KEY.match(part, token.end()):
            return token[0]
        spans.append((start + token.start(), start + token.end()))
        return f'"{len(spans) - 1}"'

    def paired(value: Any, numbers: Any) -> object:
        if isinstance(value, dict):
            return {key: paired(item, numbers[key]) for key, item in value.items()}
        if isinstance(value, list):
            return list(map(paired, value, numbers))
        return Text.of(value, path, text, *spans[int(numbers)]) if isinstance(value, str) else value

    try:
        return paired(tomllib.loads(part), tomllib.loads(_TOML_TOKEN.sub(numbered, part)))
    except RecursionError as error:
        raise ValueError(error) from None


def read_python(path: str, text: str) -> object:
    """Read the names that a module assigns once, at its top level. The module is parsed, never run."""
    import ast
    import warnings
    from collections import Counter
    from itertools import accumulate

    lines = text.split("\n")
    starts = [0, *accumulate(len(line) + 1 for line in lines)]

    def offset(line: int | None, column: int | None) -> int:
        """Python counts a column in bytes."""
        return starts[(line or 1) - 1] + len(lines[(line or 1) - 1].encode()[:column].decode(errors="ignore"))

    def value_of(node: ast.expr | None) -> object:
        match node:
            case ast.Constant(value=str(value)):
                span = offset(node.lineno, node.col_offset), offset(node.end_lineno, node.end_col_offset)
                return Text.of(value, path, text, *span)
            case ast.Constant(value=value):
                return value
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return list(map(value_of, items))
            case ast.Dict(keys=keys, values=items):
                names = (name if isinstance(name := value_of(key), Text) else "..." for key in keys)
                return dict(zip(names, map(value_of, items), strict=True))
        return Computed([])

    try:
        with warnings.catch_warnings(action="ignore"):
            module = ast.parse(text)
    except (SyntaxError, RecursionError, MemoryError):  # It may be written for another version of Python.
        return {}
    uses = Counter(node.id for node in ast.walk(module) if isinstance(node, ast.Name))
    settings = {}
    for statement in module.body:
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)]) | ast.AnnAssign(target=ast.Name(id=name)):
                # Any other use of the name may change its value.
                settings[name] = value_of(statement.value) if uses[name] == 1 else Computed([])
    return settings


def read_redirects(path: str, text: str) -> dict[str, Any]:
    """Read lines of the form `FROM TO [STATUS]` as tables with the keys of `netlify.toml`."""
    rules = [
        {"from": Text.of(line[1], path, text, *line.span(1)), "to": Text.of(line[2], path, text, *line.span(2))}
        | {"status": int(line[3] or 301)}
        for line in _REDIRECT.finditer(text)
    ]
    return {"redirects": rules}
