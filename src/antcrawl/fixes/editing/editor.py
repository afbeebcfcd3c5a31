"""Changes the targets of a file's links in memory, and reads the result again to see what they have become."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property

from antcrawl.extract.registry import OTHER, Role, format_of_path
from antcrawl.fixes.editing.layout import Layout
from antcrawl.fixes.editing.saved_file import Replacement, SavedFile
from antcrawl.fixes.editing.spans import Span, Spans
from antcrawl.index.parsed_files import Files, LinkKey, ParsedFile, ParsedLink
from antcrawl.model.finding import Edit

MAX_READINGS = 40  # of one file

# The syntax round a URL in a program or a script is unknown, so nothing that may be part of it is written there.
_INERT = re.compile(r"[\w./:~%#?=+-]*")
_INERT_IN_A_VALUE = re.compile(r"[\w./:~%#?=+@ -]*")  # A menu is parsed again after each edit, and may name `a b.md`.
_SCRIPT, _COLON = re.compile(r"\.[cm]?[jt]sx?$"), re.compile(r"[ \t]*:")


class Editor:
    def __init__(self, files: Files, path: str, keys: Iterable[LinkKey]) -> None:
        """Open a file in which the links with these keys may be changed. Raises as `SavedFile` does."""
        form = format_of_path(path)
        self._files, self._is_plain_text, self._readings = files, form is OTHER, 0
        self._inert = _INERT_IN_A_VALUE if files.site_of(path) else _INERT
        self.file = SavedFile(path, form.role is Role.PAGE, files.disk)
        self._finder = Spans(self.file.text, path.lower().endswith((".ipynb", ".json")), is_html=form.role is Role.PAGE)
        self._layout = Layout(self.file.text, form)
        found = ((key, self._finder.find(self.file.offset(*key[0]), key[1])) for key in sorted(set(keys))[::-1])
        self.spans = {key: span for key, span in found if span}

    @cached_property
    def parsed(self) -> ParsedFile:
        return self._files.read(self.file.path, self.file.data)

    def edit(self, key: LinkKey, raw: str) -> Edit | None:
        """The change that gives a link this target, if it can be written."""
        if not (replacement := self._replacement(key, raw)):
            return None
        replacement = self._merged(self._layout.completed([replacement]))
        (line, column), (end_line, end_column) = map(self.file.position, replacement[:2])
        return Edit(line, column + 1, end_line, end_column + 1, replacement.text)

    def can_write(self, key: LinkKey, raw: str) -> bool:
        return self._replacement(key, raw) is not None

    def edited(self, raws: Mapping[LinkKey, str]) -> bytes:
        replacements = filter(None, (self._replacement(*change) for change in raws.items()))
        return self.file.edited(self._layout.completed(list(replacements)))

    def attempt(self, raws: Mapping[LinkKey, str]) -> dict[LinkKey, ParsedLink]:
        """Try the changes, and return each new link that reads back as meant with all else as it was."""
        raws = {key: raw for key, raw in raws.items() if self.can_write(key, raw)}
        if not raws or self._readings >= MAX_READINGS:
            return {}
        self._readings += 1
        before, (after, anchors) = self.parsed, self._files.read(self.file.path, self.edited(raws))
        # A reference link follows its definition.
        changes = {(key[1], raw) for key, raw in raws.items()}
        pairs = [((old.position, old.raw), new) for old, new in zip(before.links, after, strict=False)]
        if (len(after), anchors) == (len(before.links), before.anchors) and all(
            new.raw == raws[key] if key in raws else new.raw == key[1] or (key[1], new.raw) in changes
            for key, new in pairs
        ):
            return {key: new for key, new in pairs if key in raws}
        if len(raws) == 1:
            return {}
        items, half = list(raws.items()), len(raws) // 2
        return self.attempt(dict(items[:half])) | self.attempt(dict(items[half:]))

    def _replacement(self, key: LinkKey, raw: str) -> Replacement | None:
        if key not in self.spans:
            return None
        whole, *repeats = (self._finder.replacement(span, key[1], raw) for span in self.spans[key])
        if not self.file.can_hold(whole.text) or (self._is_plain_text and not self._inert.fullmatch(whole.text)):
            return None
        whole = self._quoted_key(self.spans[key][0], raw) or self._merged([whole, *repeats])
        return whole if self._layout.allows(whole) else None

    def _quoted_key(self, span: Span, raw: str) -> Replacement | None:
        """Give a script's bare key the quotes that a name such as `big-meal` needs."""
        text, start, end = self.file.text, span[0], span[-1]
        is_bare_key = _SCRIPT.search(self.file.path) and text[start - 1] in "{, \t\n" and _COLON.match(text, end)
        if not is_bare_key or raw.isidentifier() or not self._files.site_of(self.file.path):
            return None
        mark = max("'\"", key=text.count)
        return Replacement(start, end, mark + raw + mark)

    def _merged(self, replacements: list[Replacement]) -> Replacement:
        whole, *others = sorted(replacements)
        for start, end, text in others:
            whole = Replacement(whole.start, end, whole.text + self.file.text[whole.end : start] + text)
        return whole
