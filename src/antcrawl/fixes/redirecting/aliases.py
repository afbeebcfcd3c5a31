"""Redirects in a page's front matter, such as Hugo's `aliases` and Jekyll's `redirect_from`."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from antcrawl.extract.front_matter import split_front_matter
from antcrawl.fixes.editing.saved_file import Replacement
from antcrawl.fixes.redirecting.brackets import Brackets, end_of_line
from antcrawl.fixes.redirecting.strings import quote_of, replacing, string
from antcrawl.fixes.redirecting.ways import Edits, Wanted, Way
from antcrawl.fixes.redirecting.yaml_items import adding_to_key
from antcrawl.sources.generators.files import strings, table
from antcrawl.sources.generators.located import Text, read_toml, read_yaml
from antcrawl.sources.generators.site import Site
from antcrawl.sources.moves.answers import url_key
from antcrawl.sources.moves.spellings import UnspeltError

_WITH_FRONT_MATTER = (".md", ".mdx", ".markdown", ".qmd", ".rmd")  # A file of another kind gets none that it lacks.
_TOML_TABLE = re.compile(r"""(?m)^(?:[ \t]*(?:#.*)?\n)*[ \t]*\[\[?[\w."' -]+\]\]?[ \t]*(?:#.*)?$""")
_OF_UNKNOWN_SITES = ("aliases", "redirect_from", "redirectFrom")


def aliases_of(generator: str, site: Site) -> "Aliases | None":
    """Give the site's way, if it has one. Where we cannot see the plugin, that takes pages which use it."""
    is_unknown = site.is_stated or site.is_inferred
    keys = _OF_UNKNOWN_SITES if is_unknown else site.alias_keys
    if not keys:
        return None
    pattern = re.compile(rf"""(?im)^["']?({"|".join(keys)})["']? *[:=]""")
    matters = filter(None, (split_front_matter(site.read(page)) for page in site.pages()))
    counts = Counter(found[1].lower() for matter in matters if (found := pattern.search(matter.text)))
    key = max(keys, key=lambda one: counts[one.lower()])
    return Aliases(site, key, counts[key.lower()]) if counts or not (is_unknown or generator == "vuepress") else None


class Aliases(Way):
    def __init__(self, site: Site, key: str, uses: int) -> None:
        self._site, self._key, self.uses = site, key, uses

    def file_of(self, wanted: Wanted) -> str:
        return wanted.redirect.path

    def line(self, wanted: Wanted) -> str:
        matter = split_front_matter(self._site.read(wanted.redirect.path))
        alias = string(self._alias(wanted), '"', ".toml")
        return f"{self._key}{' =' if matter and matter.is_toml else ':'} [{alias}]"

    def edits(self, wanted: Sequence[Wanted]) -> Edits:
        path, aliases = wanted[0].redirect.path, list(map(self._alias, wanted))
        text = self._site.read(path)
        if not (matter := split_front_matter(text)):
            if not path.lower().endswith(_WITH_FRONT_MATTER) or text.lstrip().startswith(("{", "---", "+++")):
                raise ValueError("it has no front matter in YAML or TOML")
            return {path: [Replacement(0, 0, f"---\n{self._block(aliases, path)}---\n\n")]}
        start, end, values = _located(path, text)
        key = next((one for one in values if one.lower() == self._key.lower()), None)
        last = next(reversed(strings(values.get(key or ""))), None)
        assert last is None or isinstance(last, Text)
        if matter.is_toml:
            items = [string(alias, quote_of(text, last), path) for alias in aliases]
            return {path: self._in_toml(path, text[:end], start, key, last, items)}
        if not isinstance(key, Text):
            return {path: [Replacement(end, end, self._block(aliases, path))]}
        items = [string(alias, quote_of(text, last or None, ""), path) for alias in aliases]
        return {path: adding_to_key(text[:end], key, last or None, items, is_list=True)}

    def turned_round(self, wanted: Wanted) -> Iterator[Replacement]:
        """A page that has moved back has its own URL as an alias. That alias becomes the URL which it has left."""
        path, own = wanted.redirect.path, url_key(wanted.new_url)
        text = self._site.read(path)
        values = _located(path, text)[2] if split_front_matter(text) else {}
        for alias in (one for key in values if key.lower() == self._key.lower() for one in strings(values[key])):
            url = posixpath.normpath(posixpath.join(posixpath.dirname(own) or "/", alias))
            if isinstance(alias, Text) and own in (url_key(url), url_key("/" + alias), url + ".html"):
                yield replacing(text, alias, self._alias(wanted))

    def _alias(self, wanted: Wanted) -> str:
        url, site = wanted.redirect.url, self._site
        is_page = url.endswith(("/", ".html")) or not posixpath.splitext(url)[1]
        if not is_page or not wanted.redirect.path.lower().endswith(site.page_suffixes):
            raise UnspeltError
        if not site.language_prefix(wanted.new_url):
            return url
        # Hugo's versions differ on whether a rooted alias gets the page's language, and agree on a relative one.
        return posixpath.relpath(url, posixpath.dirname(wanted.new_url.rstrip("/"))) + "/" * url.endswith("/")

    def _block(self, aliases: list[str], path: str) -> str:
        return f"{self._key}:\n" + "".join(f"  - {string(alias, '', path)}\n" for alias in aliases)

    def _in_toml(
        self, path: str, text: str, start: int, key: str | None, last: Text | None, items: list[str]
    ) -> list[Replacement]:
        brackets = Brackets(path, text, start)
        if key is None:
            first_table = _TOML_TABLE.search(text, start)
            at = first_table.start() if first_table else len(text)
            return [Replacement(at, at, f"{self._key} = [{', '.join(items)}]\n")]
        if last and not brackets.round(last.start):
            return [Replacement(last.start, last.end, f"[{', '.join([text[last.start : last.end], *items])}]")]
        if not (group := brackets.round(last.start)[0] if last else brackets.named(key, "[")):
            raise ValueError(f"its {key} are no list")
        if group.first is None and end_of_line(text, group.start) > group.end:
            return [Replacement(group.end, group.end, ", ".join(items))]
        return brackets.adding(group, items)


def _located(path: str, text: str) -> tuple[int, int, dict[str, Any]]:
    """Give the offsets round the front matter's lines, and its values. Raises `ValueError`."""
    matter = split_front_matter(text)
    assert matter
    end = text.rindex("\n", 0, matter.end) + 1
    start = end - len(matter.text)
    try:
        return start, end, table((read_toml if matter.is_toml else read_yaml)(path, text, start, end))
    except ValueError:
        raise ValueError("its front matter is malformed") from None
