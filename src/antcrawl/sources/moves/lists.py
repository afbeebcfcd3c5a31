"""The lists in which generators and hosts keep redirects, and the entries that a site has in them."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

from antcrawl.sources.generators.located import Text, read_redirects
from antcrawl.sources.generators.site import Site
from antcrawl.sources.moves.spellings import (
    Documents,
    Escaped,
    Files,
    Names,
    Relative,
    Routes,
    Spelling,
    UrlToFile,
    WithBase,
)
from antcrawl.sources.navigation import entries
from antcrawl.sources.navigation.forms import mkdocs_configs, named, rediraffe_file, static_file
from antcrawl.sources.navigation.keys import Match, find
from antcrawl.sources.navigation.reading import Reader
from antcrawl.support.workspace import Workspace

_TOML_KEY = re.compile(r"""("(?:[^"\\]|\\.)*"|'[^']*')[ \t]*=[ \t]*$""")


class ListKind(NamedTuple):
    """A kind of list. It is a map from old URL to new, unless `fields` names the two keys of each of its tables."""

    files: entries.Files
    keys: str  # This pattern of `navigation/keys.py` leads to the list.
    spelling: type[Spelling]
    fields: tuple[str, ...] = ()
    more: tuple[tuple[str, bool | int], ...] = ()  # A new table has these too.
    plugin: str = ""  # It works only if a config names this.
    is_of_host: bool = False
    needs_entries: bool = False  # Its key says too little for an empty one to be known.
    beside: str | None = None  # A new list goes beside the key with this pattern, or with "" at the top.

    @property
    def name(self) -> str:
        return self.keys.rpartition(".")[2].replace("**", "") or "redirects"


class Entry(NamedTuple):
    """One redirect, as it is written."""

    old: Text
    new: Text
    old_url: str | None  # It is None for a pattern.
    new_url: str  # This has no fragment, and may be a full URL.
    is_plain: bool  # It is a redirect for every reader, and no rewrite or error.
    is_shared: bool  # Other old URLs have the same `new`.


class RedirectList(NamedTuple):
    kind: ListKind
    origin: str  # This is the file that the generator or the host reads. The entries may be in one that it imports.
    entries: list[Entry]

    @property
    def paths(self) -> set[str]:
        return {self.origin, *(entry.new.path for entry in self.entries)}


def _mkdocs_configs(site: Site) -> Iterator[str]:
    paths = [*named("zensical.toml", "mkdocs.yml", "mkdocs.yaml")(site), *mkdocs_configs(site)][:1]
    for path in paths:
        parents = re.findall(r"""(?m)^INHERIT: *["']?([^\s"']+)""", site.read(path))
        paths += [one for name in parents if (one := site.beside(path, name)) not in paths]
    return iter(paths)


def _mintlify_configs(site: Site) -> Iterator[str]:
    from antcrawl.sources.navigation.menus import mintlify_configs

    config, *parts = list(mintlify_configs(site)) or [""]
    return iter([config, *(one for one in parts if "redirect" in one or '"destination"' in site.read(one))])


def _redirects_file(site: Site) -> Iterator[str]:
    published = site.lookup("/_redirects")
    return iter([published]) if published else filter(site.workspace.is_file, static_file("_redirects")(site))


def _nearest(name: str) -> entries.Files:
    """Name a host's config, in the site's folder or the nearest one above it."""

    def files(site: Site) -> Iterator[str]:
        folder = site.folder
        while not site.workspace.is_file(os.path.join(folder, name)) and len(folder) > len(site.repository):
            folder = os.path.dirname(folder)
        return filter(site.workspace.is_file, [os.path.join(folder, name)])

    return files


_FROM_TO, _ROUTE, _PERMANENT = ("from", "to"), ("source", "destination"), (("permanent", True),)
_NEXT = (ListKind(named("next.config.*"), "**", Routes, _ROUTE, _PERMANENT),)
_OF_GENERATORS = {
    "mkdocs": (ListKind(_mkdocs_configs, "**.redirects.redirect_maps", Files, plugin="redirect_maps"),),
    "docusaurus": (
        ListKind(named("docusaurus.config.*"), "**.redirects", Spelling, _FROM_TO, plugin="client-redirects"),
    ),
    "mdbook": (ListKind(named("book.toml"), "output.html.redirect", Relative),),
    "sphinx": (
        ListKind(named("conf.py"), "redirects", Documents, plugin="sphinx_reredirects"),
        ListKind(named("conf.py"), "rediraffe_redirects", Names, plugin="rediraffe"),
        ListKind(rediraffe_file, "redirects", Names, _FROM_TO),
    ),
    "starlight": (ListKind(named("astro.config.*"), "**.redirects", WithBase, beside="**.integrations"),),
    "nextra": _NEXT,
    "fumadocs": _NEXT,
    "mintlify": (ListKind(_mintlify_configs, "**", Routes, _ROUTE, beside=""),),
    "gitbook": (ListKind(named(".gitbook.yaml", ".gitbook.yml"), "redirects", UrlToFile),),
    "vuepress": (
        ListKind(
            named(".vuepress/config.*", ".vuepress/theme.*"),
            "**.config",
            Spelling,
            plugin="redirect",
            needs_entries=True,
        ),
    ),
}
_OF_HOSTS = (
    ListKind(_redirects_file, "redirects", Escaped, _FROM_TO, is_of_host=True),
    ListKind(_nearest("netlify.toml"), "redirects", Escaped, _FROM_TO, is_of_host=True),
    ListKind(_nearest("vercel.json"), "redirects", Routes, _ROUTE, _PERMANENT, is_of_host=True, beside=""),
)


def lists_of(generator: str, site: Site, _: Workspace) -> list[RedirectList]:
    """Give each list that the site has a file for, even an empty one. Call it through `Workspace.once`."""
    lists = []
    for kind in (*_OF_GENERATORS.get(generator, ()), *_OF_HOSTS):
        for origin in kind.files(site):
            with suppress(ValueError):  # The check of the site's navigation tells of a malformed file.
                lists.append(RedirectList(kind, origin, list(_entries(kind, site, origin))))
    return lists


def is_table_of_lines(path: str) -> bool:
    """Whether each of the file's lines is an old URL and a new one."""
    return os.path.splitext(path)[1] in ("", ".txt")


def data_of(site: Site, path: str) -> object:
    """Read a list's file as located values. Raises `ValueError`."""
    if is_table_of_lines(path):
        return read_redirects(path, site.read(path))
    reader: Reader = site.workspace.once(Reader.of, site)
    return reader.data_of(path)


def _entries(kind: ListKind, site: Site, origin: str) -> Iterator[Entry]:
    spelling = kind.spelling(site)
    for old, new, match in _pairs(kind, site, origin):
        is_bare = is_table_of_lines(new.path)  # rediraffe's names may have quotes round them.
        written, link = (one.strip("'\"") if is_bare else one for one in (old, new))
        old_url = spelling.read_old(written)
        try:
            new_url = spelling.read_new(link.partition("#")[0], old_url or "/" + written.lstrip("/"))
        except ValueError:
            continue
        table = match.tables[-1] if kind.fields else {}
        status = table.get("status") or table.get("statusCode") or 301
        is_plain = not (isinstance(status, int) and status // 100 != 3)
        is_plain = is_plain and not table.keys() & {"has", "missing", "conditions", "query"}
        # In Next.js' config a rewrite has the same keys as a redirect, but for these.
        is_plain = is_plain and (kind not in _NEXT or bool(table.keys() & {"permanent", "statusCode"}))
        yield Entry(old, new, old_url, new_url, is_plain, match.is_item)


def _pairs(kind: ListKind, site: Site, origin: str) -> Iterator[tuple[Text, Text, Match]]:
    data = data_of(site, origin)
    if kind.fields:
        for match in find(data, f"{kind.keys}.{kind.fields[0]}"):
            if isinstance(new := match.beside(kind.fields[1]), Text):
                yield match.value, new, match
        return
    for ending, depth in (("*", 1), ("*.destination", 2)):
        for match in find(data, f"{kind.keys}.{ending}"):
            if isinstance(old := match.keys[-depth], Text):
                yield old, match.value, match
            elif match.value.path.endswith(".toml"):
                yield _toml_key(old, match.value, site.read(origin)), match.value, match


def _toml_key(key: str, value: Text, text: str) -> Text:
    """Locate the key before a value, which the reader of TOML does not."""
    found = _TOML_KEY.search(text, text.rfind("\n", 0, value.start) + 1, value.start)
    return Text.of(key, value.path, text, *(found.span(1) if found else (value.start, value.start)))
