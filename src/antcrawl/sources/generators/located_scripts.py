"""Reads JSON, and what a JavaScript or TypeScript module exports, as located values. Nothing is run.

It follows constants, functions that only return a literal, and imports of the site's own modules. A list that is spread
into another stays a list within it. All else is `Computed`, and holds the literals that it is made from.
"""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from antcrawl.sources.generators.located import Text
from antcrawl.sources.generators.scripts import TOKEN, Computed

SPREAD = "..."  # A table has this key for the entries that are not known.

_SUFFIXES = (".ts", ".mts", ".js", ".mjs", ".cjs", ".tsx", ".jsx", ".json")
_STATEMENTS = frozenset({";", ",", "const", "let", "var", "export", "import", "return", "module", "if", "for"})
_CHANGES = frozenset({"forEach", "splice", "pop", "shift"})
_ESCAPE = re.compile(r"\\(?:u([\da-fA-F]{4})|(.))", re.DOTALL)
_TYPING = re.compile(r"define\w*|navbar|sidebar")  # These functions only give their argument a type.
_WORDS = {"true": True, "false": False}
_MAX_NESTING = 100


class _Group(NamedTuple):
    bracket: str
    parts: "list[_Part]"


_Part = str | _Group  # A string literal is a `Text`, a name is a `_Word`, and any other token a plain `str`.


class Scripts:
    """The modules of one site."""

    def __init__(self, read: Callable[[str], str]) -> None:
        """`read` gives a file's text, or nothing if there is no such file."""
        self._read, self._module = read, cache(lambda path: _Module(path, read(path), self))

    def exported(self, path: str, name: str = "default") -> object:
        """Raises `ValueError` if the script is nested too deeply."""
        try:
            return self._module(path).named(name)
        except RecursionError:
            raise ValueError("it is nested too deeply") from None

    def imported(self, importer: str, module: str, name: str) -> object:
        """TypeScript names a module by its file's stem, by its folder, or by the script that it becomes."""
        path = os.path.normpath(os.path.join(os.path.dirname(importer), module))
        stem = path.rpartition(".")[0] if path.endswith(_SUFFIXES) else path
        paths = [path] * (stem != path) + [stem + end for end in _SUFFIXES]
        paths += [os.path.join(path, "index" + end) for end in _SUFFIXES]
        found = next(filter(self._read, paths), None) if module.startswith(".") else None
        return self._module(found).named(name) if found else Computed([])


class _Module:
    def __init__(self, path: str, text: str, scripts: Scripts) -> None:
        self._path, self._scripts = path, scripts
        self._written: dict[str, list[_Part]] = {}  # This has the expression that each name stands for.
        self._imports: dict[str, tuple[str, str]] = {}
        self._passed_on: list[str] = []  # It exports all that these modules do.
        self._bindings: Counter[str] = Counter()
        self._values: dict[str, object] = {}
        parts = _parts(path, text)
        if path.endswith(".json"):
            self._written["default"] = parts
        else:
            self._declare(parts)

    def named(self, name: str) -> object:
        if name not in self._values:
            self._values[name] = Computed([])  # This stands for a name that is defined by itself.
            if name in self._imports:
                self._values[name] = self._scripts.imported(self._path, *self._imports[name])
            elif name in self._written:
                self._values[name] = self._value(self._written[name])
            else:
                found = (self._scripts.imported(self._path, module, name) for module in self._passed_on)
                self._values[name] = next((one for one in found if isinstance(one, list | dict)), Computed([]))
            if self._bindings[name] > 1:  # It has two definitions, or a statement changes it.
                self._values[name] = Computed([self._values[name]])
        return self._values[name]

    def _declare(self, parts: list[_Part]) -> None:
        """Note the names that these statements, and those within them, define."""
        for at, part in enumerate(parts):
            if isinstance(part, _Group):
                self._declare(part.parts)
                continue
            match _words(parts[at : at + 4]):
                case ["const" | "let" | "var", name, "=" | ":", *_]:
                    self._define(name, list(_statement(parts, at + 1)), after="=")
                case ["export", "default", *_]:
                    self._define("default", list(_statement(parts, at + 1)), after="default")
                case ["module", ".", "exports", "="]:
                    self._define("default", list(_statement(parts, at + 3)), after="=")
                case ["function", name, "(", *_]:
                    body = next((one for one in parts[at + 3 : at + 40] if _words([one]) == ["{"]), "")
                    self._define(name, ["=", parts[at + 2], "=", ">", body], after="=")
                case ["import" | "export", "{", "from", '"'] | ["import", _, "from", '"']:
                    self._import(parts[at + 1], str(parts[at + 3]))
                case ["export", "*", "from", '"']:
                    self._passed_on.append(str(parts[at + 3]))
                case [name, ".", method, "("] if method in _CHANGES:
                    self._bindings[name] += 1
                case ["of", name]:
                    self._bindings[name] += 1

    def _define(self, name: str, parts: list[_Part], after: str) -> None:
        if after in (words := _words(parts)):
            self._written[name] = parts[words.index(after) + 1 :]
            self._bindings[name] += 1

    def _import(self, names: _Part, module: str) -> None:
        if isinstance(names, str):
            self._imports[names] = module, "default"
            return
        for words in map(_words, _items(names.parts)):
            self._imports[words[-1]] = module, words[0]

    def _value(self, parts: list[_Part]) -> object:
        words = _words(parts)
        if cast := next((at for at, word in enumerate(words) if at and word in ("as", "satisfies")), 0):
            parts, words = parts[:cast], words[:cast]
        inner = parts[-1].parts if parts and isinstance(parts[-1], _Group) else []
        match words:
            case ['"']:
                return parts[0]
            case ["["]:
                return [self._value(_unspread(item)) for item in _items(inner)]
            case ["{"]:
                return self._table(inner)
            case ["("] if len(_items(inner)) == 1:
                return self._value(inner)
            case [name] if name != "(":
                return _WORDS[name] if name in _WORDS else self.named(name)
            case ["require", "("] if _words(inner) == ['"']:
                return self._scripts.imported(self._path, str(inner[0]), "default")
            case [name, "("] if _TYPING.fullmatch(name) and name not in self._written and len(_items(inner)) == 1:
                return self._value(_items(inner)[0])
            case [name, "("] if not inner and isinstance(function := self.named(name), _Function):
                return function.parts[0]
            case [name, ".", key] if isinstance(table := self.named(name), dict) and key in table:
                return table[key]
            case ["(", "=", ">", *_] | ["(", ":", *_] if parts[0] == _Group("(", []) and "=" in words:
                body = parts[words.index("=") + 2 :]
                if _words(body) != ["{"]:
                    return _Function([self._value(body)])
                if _words(inner[:1]) == ["return"]:
                    return _Function([self._value(list(_statement(inner, 1)))])
        return Computed([value for value in self._within(_outcomes(parts)) if not isinstance(value, str)])

    def _within(self, parts: list[_Part]) -> Iterator[object]:
        for at, part in enumerate(parts):
            if isinstance(part, _Group):
                yield from map(self._value, _items(part.parts)) if part.bracket == "(" else [self._value([part])]
            elif (part in self._written or part in self._imports) and _words(parts[at - 1 : at + 1]) != [".", part]:
                yield self.named(part)

    def _table(self, parts: list[_Part]) -> dict[str, object]:
        table: dict[str, object] = {}
        unknown: list[object] = []
        for item in _items(parts):
            key, is_entry = item[0], _words(item[1:2]) == [":"]
            if isinstance(key, str) and (is_entry or len(item) == 1):
                table[key] = self._value(item[2:] if is_entry else item)
            elif isinstance(value := self._value(_unspread(item)), dict) and key == ".":
                unknown += [value[SPREAD]] if SPREAD in value else []
                table |= value
            else:
                unknown.append(value)
        return table | ({SPREAD: Computed(unknown)} if unknown else {})


class _Function(Computed):
    """A function without parameters. Its one part is what it returns."""


def _parts(path: str, text: str) -> list[_Part]:
    """Split a script into tokens, with those between brackets as groups."""
    open_groups: list[list[_Part]] = [[]]
    for token in TOKEN.finditer(text):
        word = token[0]
        if word in "([{":
            if len(open_groups) > _MAX_NESTING:
                raise RecursionError
            open_groups[-1].append(group := _Group(word, []))
            open_groups.append(group.parts)
        elif word in ")]}":
            open_groups = open_groups[:-1] or open_groups
        elif len(word) > 1 and word[0] in "'\"`" and not (word[0] == "`" and "${" in word):
            value = _ESCAPE.sub(lambda escape: escape[2] or chr(int(escape[1], 16)), word[1:-1])
            value = value if value.isascii() else value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            open_groups[-1].append(Text.of(value, path, text, *token.span()))
        elif not word.startswith(("//", "/*")):
            open_groups[-1].append(_Word.of(word, path, text, *token.span()) if word[0].isalpha() else word)
    return open_groups[0]


class _Word(Text):
    """A name, which is located because it may be a key."""


def _words(parts: list[_Part]) -> list[str]:
    """Give the shape of an expression: a quote for each string, and the opening bracket for each group."""
    return [part.bracket if isinstance(part, _Group) else '"' if type(part) is Text else part for part in parts]


def _items(parts: list[_Part]) -> list[list[_Part]]:
    items: list[list[_Part]] = [[]]
    for part in parts:
        if part == "," and type(part) is str:
            items.append([])
        else:
            items[-1].append(part)
    return list(filter(None, items))


def _statement(parts: list[_Part], start: int) -> Iterator[_Part]:
    """Yield the parts up to the next statement, which need not follow a semicolon."""

    def goes_on(at: int) -> bool:
        before, word = _words([parts[at - 1], parts[at]])
        return word not in _STATEMENTS and (word not in ("function", "async") or before not in ("[", "{", "(", '"'))

    return (parts[at] for at in takewhile(goes_on, range(start, len(parts))))


def _outcomes(parts: list[_Part]) -> list[_Part]:
    """Drop the condition of `a ? b : c` or `a && b`, since it is no part of the value."""
    shape = "".join(word if word in ("?", ".", "&", "|") else " " for word in _words(parts))
    condition = re.match(r".*?(?<!\?)\?(?![?.])|[^|?]*&&", shape)
    return parts[condition.end() :] if condition else parts


def _unspread(item: list[_Part]) -> list[_Part]:
    return item[3:] if _words(item[:3]) == [".", ".", "."] else item
