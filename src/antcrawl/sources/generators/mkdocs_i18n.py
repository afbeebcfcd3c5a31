"""The plugin mkdocs-static-i18n, which builds a site once for each language.

A file's language is in its name, as in `setup.de.md`, or is its top folder. Its `plain` name has neither.
"""

import posixpath
import re
from collections.abc import Iterator

from antcrawl.sources.generators.files import setting, strings, table, tables

_LOCALE = re.compile(r"[a-z]{2}(?:-[A-Za-z]{4})?(?:[-_][A-Z]{2})?")


class Translations:
    def __init__(self, options: object) -> None:
        listed = setting(options, "languages")
        entries = tables(listed) if isinstance(listed, list) else [{"locale": name} for name in table(listed)]
        named = [str(entry.get("locale")) for entry in entries]
        chosen = [name for name, entry in zip(named, entries, strict=True) if entry.get("default") is True]
        self.default = [*chosen, *strings(setting(options, "default_language")), *named, "en"][0]
        self.others = [name for name in named if name not in (self.default, "default", "null")]
        self._has_folders = setting(options, "docs_structure") == "folder"
        self._falls_back = setting(options, "fallback_to_default") is not False

    def split(self, name: str) -> tuple[str, str]:
        """Give a file's language and its plain name."""
        if self._has_folders:
            language, _, plain = name.partition("/")
        else:
            stem, suffix = posixpath.splitext(name)
            stem, language = posixpath.splitext(stem)
            language, plain = language[1:], stem + suffix
        is_language = language in (self.default, *self.others) or (_LOCALE.fullmatch(language) and name.endswith(".md"))
        return (language, plain) if plain and is_language else (self.default, name)

    def prefixes(self, language: str, is_page: bool) -> list[str]:
        """Give the start of a file's own URL, then of each URL at which it may stand in for a translation."""
        if language != self.default:
            return [f"/{language}"]
        return ["", *(f"/{other}" for other in self.others if is_page and self._falls_back)]

    def spellings(self, name: str, language: str) -> Iterator[str]:
        """Yield the files, best first, that a page in this language may mean by a name."""
        own, plain = self.split(name)
        if own != language and plain != name:
            return  # The link asks for that translation.
        stem, suffix = posixpath.splitext(plain)
        for one in (language, self.default) if self._falls_back else (language,):
            yield f"{one}/{plain}" if self._has_folders else f"{stem}.{one}{suffix}"
        yield plain

    def counterparts(self, name: str, new_name: str) -> Iterator[tuple[str, str]]:
        """For a file in the default language that gets a new name, yield both names in each other language."""
        if self.split(name)[0] == self.split(new_name)[0] == self.default:
            for language in self.others:
                old, new = (next(self.spellings(self.split(one)[1], language)) for one in (name, new_name))
                yield old, new
