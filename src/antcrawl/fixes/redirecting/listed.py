"""Redirects in a list: a map or tables in a config, or the lines of `_redirects`."""

import json
import os
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from antcrawl.fixes.editing.saved_file import Replacement
from antcrawl.fixes.redirecting.brackets import Brackets, Group, end_of_line, indent_at, start_of_line, step_of
from antcrawl.fixes.redirecting.strings import quote_of, replacing, string
from antcrawl.fixes.redirecting.ways import Edits, Wanted, Way
from antcrawl.fixes.redirecting.yaml_items import adding_to_key
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.moves.answers import Published
from antcrawl.sources.moves.lists import Entry, RedirectList, data_of, is_table_of_lines
from antcrawl.sources.moves.losses import DOCUMENTS
from antcrawl.sources.moves.spellings import Routes, UnspeltError
from antcrawl.sources.navigation.keys import find

_NOT_LITERAL = "its redirects are not a plain literal"
_PERMANENT = "permanenttrue|status(?:Code)?30[18]"  # as a table has it, without spaces and punctuation
_HEADER = re.compile(r"""(?m)^(?:[ \t]*#.*\n)*([ \t]*)\[\[?[ \t]*([\w."' -]+?)[ \t]*\]\]?[ \t]*(?:#.*)?$""")


class Listed(Way):
    def __init__(self, published: Published, listing: RedirectList) -> None:
        self._published, self._site = published, published.site
        self._kind, self._origin, self.entries = listing
        self.name = f"{self._origin}:{self._kind.keys}"
        self._spelling = self._kind.spelling(self._site)
        plain = [entry for entry in self.entries if entry.is_plain and entry.old_url]
        working = [entry for entry in plain if entry.new_url.startswith("/") and self._site.lookup(entry.new_url)]
        self.uses = len(working)
        # A new entry is written like this one, and after it if the list is no literal in brackets.
        self._model = next(reversed(working or plain), None)
        self._path = self._model.new.path if self._model else self._origin
        self._text = self._site.read(self._path)

    @property
    def is_available(self) -> bool:
        """Whether the site surely obeys the list. A host's config above its folder may be another site's."""
        site, kind, text = self._site, self._kind, self._site.read(self._origin)
        if kind.plugin and not re.search(rf"(?m)^(?![ \t]*(?:#|//)).*{kind.plugin}", text):
            return False
        if self.uses or not kind.is_of_host or is_within(self._origin, site.folder):
            return bool(self.entries) or not kind.needs_entries
        return bool(
            re.search(rf"""["'\s/]{re.escape(relative(site.folder, os.path.dirname(self._origin)))}["'/\s]""", text)
        )

    def file_of(self, wanted: Wanted) -> str:
        return self._path

    def line(self, wanted: Wanted) -> str:
        old, new = self._strings(wanted)
        return f"{old} {new}" if is_table_of_lines(self._path) else self._item(old, new)

    def edits(self, wanted: Sequence[Wanted]) -> Edits:
        pairs = [self._strings(one) for each in wanted for one in (each, *self._without_html(each))]
        if is_table_of_lines(self._path):
            return {self._path: self._lines(wanted, pairs)}
        if self._path.endswith((".yml", ".yaml")):
            return {self._path: self._in_yaml(pairs)}
        if self._path.endswith(".toml") and not self._group:
            return {self._path: self._toml_tables(wanted, pairs) if self._kind.fields else self._toml_keys(pairs)}
        return {self._path: self._in_brackets(wanted, pairs)}

    def repointed(self, entry: Entry, wanted: Wanted, is_turned: bool) -> Iterator[Replacement]:
        """Lead an entry to the page. One that `is_turned` was for the page's present URL, and gets the old one."""
        text, redirect = self._site.read(entry.new.path), wanted.redirect
        old = redirect.url if is_turned else entry.old_url or "/" + entry.old.lstrip("/")
        if is_turned:
            yield replacing(text, entry.old, self._spelling.write_old(old, redirect.old_path, entry.new))
        rest = re.search(r"[?#][^\"']*", entry.new)
        link = self._spelling.write_new(
            self._published.as_linked(wanted.new_url), redirect.path, old, entry.new.strip("'\"")
        )
        yield replacing(text, entry.new, link + (rest[0] if rest else ""))

    def _without_html(self, wanted: Wanted) -> list[Wanted]:
        """Where a host's rules name pages without `.html`, visitors have that spelling too, and it needs a rule."""
        url, model = self._published.as_linked(wanted.redirect.url), self._model
        if not (self._kind.is_of_host and model and url.endswith(".html")) or model.old.endswith(".html"):
            return []
        bare = url.removesuffix("index.html").removesuffix(".html")
        return [wanted._replace(redirect=wanted.redirect._replace(url=bare))]

    def _strings(self, wanted: Wanted) -> tuple[str, str]:
        (url, path, old_path), model = wanted.redirect, self._model
        # A generator writes a page at the old URL, and gives each language the same list.
        if not self._kind.is_of_host and self._site.language_prefix(url):
            raise UnspeltError
        if self._kind.spelling is not Routes and not self._kind.is_of_host and path.lower().endswith(DOCUMENTS):
            raise UnspeltError  # A generator redirects only to its own pages.
        url, new_url = map(self._published.as_linked, (url, wanted.new_url))
        like = model.new.strip("'\"") if model else ""
        old, new = (
            self._spelling.write_old(url, old_path, like),
            self._spelling.write_new(new_url, path, url, like),
        )
        default = "" if self._path.endswith((".yml", ".yaml")) or is_table_of_lines(self._path) else self._quote
        old_quote, new_quote = (quote_of(self._text, model and model[at], default) for at in (0, 1))  # type: ignore[arg-type]
        return string(old, old_quote, self._path), string(new, new_quote, self._path)

    @cached_property
    def _quote(self) -> str:
        return "'" if self._text.count("'") > self._text.count('"') and not self._path.endswith(".json") else '"'

    def _item(self, old: str, new: str) -> str:
        is_toml, is_json = self._path.endswith(".toml"), self._path.endswith(".json")
        sign = " = " if is_toml else ": "
        if not self._kind.fields:
            return old + sign + new
        values = [
            *zip(self._kind.fields, (old, new), strict=True),
            *((key, json.dumps(value)) for key, value in self._kind.more),
        ]
        return "{ " + ", ".join((f'"{key}"' if is_json else key) + sign + value for key, value in values) + " }"

    def _first_rival(self, wanted: Sequence[Wanted]) -> Entry | None:
        """Give the first entry that would take one of the URLs, as one for a fallback page does."""
        taken = {rule.to for one in wanted for rule, _ in self._published.rules_for(one.redirect.url)}
        rivals = (entry for entry in self.entries if not entry.old_url and entry.new in taken)
        return next(rivals, None) if self._kind.is_of_host else None

    def _lines(self, wanted: Sequence[Wanted], pairs: list[tuple[str, str]]) -> list[Replacement]:
        text, model, rival = self._text, self._model, self._first_rival(wanted)
        gap = text[model.old.end : model.new.start] if model else " "
        width = model.new.start - model.old.start if model and gap.startswith("  ") else 0
        status = re.match(r"[ \t]+301\b", text[model.new.end :]) if model else None
        lines = [
            f"{old.ljust(width - 1)}{' ' if width else gap}{new}{status[0] if status else ''}" for old, new in pairs
        ]
        if rival and not (model and model.old.start < rival.old.start):
            at = len(re.sub(r"(?m)(?:^[ \t]*#.*\n)+\Z", "", text[: start_of_line(text, rival.old.start)]))
            return [Replacement(at, at, "".join(line + "\n" for line in lines))]
        return _after_line(text, model.new.end if model else len(text.rstrip("\n")), lines)

    def _in_yaml(self, pairs: list[tuple[str, str]]) -> list[Replacement]:
        key = next(find(data_of(self._site, self._path), self._kind.keys, in_keys=True), None)
        if not key:
            raise ValueError(_NOT_LITERAL)
        last = max((entry.new for entry in self.entries), key=lambda new: new.end, default=None)
        return adding_to_key(self._text, key.value, last, [self._item(*pair) for pair in pairs], is_list=False)

    def _toml_keys(self, pairs: list[tuple[str, str]]) -> list[Replacement]:
        text, items = self._text, [self._item(*pair) for pair in pairs]
        if self.entries:
            last = self.entries[-1].new
            return _after_line(text, last.end, [indent_at(text, last.start) + item for item in items])
        if header := next((one for one in _HEADER.finditer(text) if one[2].endswith("." + self._kind.name)), None):
            return _after_line(text, header.end(), items)
        if "*" in self._kind.keys:
            raise ValueError(_NOT_LITERAL)
        return _after_line(text, len(text.rstrip("\n")), ["", f"[{self._kind.keys}]", *items])

    def _toml_tables(self, wanted: Sequence[Wanted], pairs: list[tuple[str, str]]) -> list[Replacement]:
        text, model, rival = self._text, self._model, self._first_rival(wanted)
        headers = [one for one in _HEADER.finditer(text) if not one[2].startswith(self._kind.name + ".")]
        like = model or rival
        own = next((one for one in reversed(headers) if like and one.start() < like.old.start), None)
        outer, inner = own[1] if own else "", indent_at(text, like.old.start) if like else "  "
        status = [f"{inner}status = 301"] if re.search(r"(?m)^[ \t]*status *= *301", text) else []
        tables = [
            "\n".join([f"{outer}[[{self._kind.name}]]", f"{inner}from = {old}", f"{inner}to = {new}", *status])
            for old, new in pairs
        ]
        if rival and not (model and model.old.start < rival.old.start):
            at = max(one.start() for one in headers if one.start() < rival.old.start)
            return [Replacement(at, at, "".join(table + "\n\n" for table in tables))]
        end = next((one.start() for one in headers if model and one.start() > model.old.start), len(text))
        return _after_line(text, len(text[:end].rstrip()), [f"\n{table}" for table in tables])

    @cached_property
    def _brackets(self) -> Brackets:
        return Brackets(self._path, self._text)

    @cached_property
    def _group(self) -> Group | None:
        """The brackets round the list."""
        keyed = self._brackets.named(self._kind.name, "[" if self._kind.fields else "{")
        if not self._model:
            return self._brackets.first() if self._text.lstrip().startswith("[") and self._is_data else keyed
        groups = self._brackets.round(self._model.old.start)
        bracket = "[" if self._kind.fields else "{"
        outer = (one for one in groups[self._model.is_shared :] if self._text[one.start] == bracket)
        group = next(outer, None)
        # Where the list is not found by its key, a function may have changed it on the way.
        return (
            None
            if self._kind.keys == "**" and self._path == self._origin and not self._is_data and group != keyed
            else group
        )

    @property
    def _is_data(self) -> bool:
        return self._path.endswith(".json")

    def _in_brackets(self, wanted: Sequence[Wanted], pairs: list[tuple[str, str]]) -> list[Replacement]:
        if not self._group:
            return self._as_new_key([self._item(*pair) for pair in pairs])
        if not self._group.is_plain:
            raise ValueError(_NOT_LITERAL)
        items = [self._like_the_model(*pair) or self._item(*pair) for pair in pairs]
        return self._brackets.adding(self._group, items, at_start=bool(self._first_rival(wanted)))

    def _like_the_model(self, old: str, new: str) -> str | None:
        if not self._model or not self._frame:
            return None
        first, second = (old, new) if self._model.old.start < self._model.new.start else (new, old)
        return self._frame[0] + first + self._frame[1] + second + self._frame[2]

    @cached_property
    def _frame(self) -> tuple[str, str, str] | None:
        """The model's table round its two strings, unless it holds something that a new one should not."""
        if not (model := self._model) or not self._kind.fields or model.is_shared:
            return None
        text, table = self._text, self._brackets.round(model.old.start)[0]
        one, other = sorted((model.old, model.new), key=lambda value: value.start)
        pieces = text[table.start : one.start], text[one.end : other.start], text[other.end : table.end + 1]
        words = re.sub(r"""[\s"'{}:=,]""", "", "".join(pieces))
        return pieces if re.fullmatch(f"(?:{'|'.join(self._kind.fields)}|{_PERMANENT})+", words) else None

    def _as_new_key(self, items: list[str]) -> list[Replacement]:
        """Start the list, in a config that is a literal and has none."""
        text, name, beside = self._text, self._kind.name, self._kind.beside
        if beside is None or re.search(rf"""\b{name}["']?\s*[:,(}}]""", text):
            raise ValueError(
                _NOT_LITERAL if re.search(rf"\b{name}\b(?![-'\"])", text) else "it has no list of redirects"
            )
        key = next(find(data_of(self._site, self._path), beside, in_keys=True), None) if beside else None
        group = next(iter(self._brackets.round(key.value.start)), None) if key else self._brackets.first()
        if not group or text[group.start] != "{" or (beside and not key):
            raise ValueError(_NOT_LITERAL)
        is_tall = group.first is None or "\n" in text[group.start : group.first]
        outer = indent_at(text, group.first) if group.first else step_of(text)
        inside = (
            ",".join(f"\n{outer}{step_of(text)}{item}" for item in items) + f"\n{outer}"
            if is_tall
            else ", ".join(items)
        )
        value = f"[{inside}]" if self._kind.fields else f"{{{inside}}}"
        return self._brackets.adding(group, [f'"{name}": {value}' if self._is_data else f"{name}: {value}"])


def _after_line(text: str, offset: int, lines: list[str]) -> list[Replacement]:
    end = end_of_line(text, offset)
    added = "".join("\n" + line for line in lines)
    return [Replacement(end, end, added if text.strip() else added.lstrip("\n") + "\n" * (not text))]
