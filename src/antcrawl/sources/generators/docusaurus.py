"""Docusaurus: docs, their versions, a blog and pages. A link names a Markdown file, an asset or a URL."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import islice
from typing import Any

from antcrawl.extract.dialect import Dialect, blank, github_slug
from antcrawl.extract.extractor import Reference
from antcrawl.extract.fences import outside_code
from antcrawl.extract.markdown.mdx import MDX
from antcrawl.extract.markdown.syntax import fenced_notes
from antcrawl.model.links import Anchor
from antcrawl.sources.generators.files import front_matter, is_within, relative, setting, strings, table
from antcrawl.sources.generators.located_scripts import Scripts
from antcrawl.sources.generators.registry import GENERATORS
from antcrawl.sources.generators.scripts import Computed, first, glob_pattern, read_script, values_in
from antcrawl.sources.generators.site import Site, Target, base_path, is_internal, split_link, without_base
from antcrawl.sources.generators.templates import component_anchors
from antcrawl.support.workspace import Workspace

_IMPORT = re.compile(r"""^import\s+([\w\s{},*]{1,500}?)\sfrom\s+["']((?:\.|@site/)[^"'\n]+)["']""", re.MULTILINE)
_PLUGIN_FOR_HEADINGS = re.compile(r"beforeDefaultRemarkPlugins:\s*\[[^]]*[hH]ead(?:er|ing)")
_CHOICE_OF_BASE = re.compile(r"""\bbaseUrl:[^\n?]+\?\s*["'](/[\w/-]*)["']\s*:\s*["'](/[\w/-]*)["']""")
_MDX_BLOCK = re.compile(r"^([ \t]*(`{3,})mdx-code-block)(\n.*?^[ \t]*)(\2|\Z)", re.DOTALL | re.MULTILINE)
_SCRIPT_ENDINGS = ("", *(f"{name}.{suffix}" for name in ("", "/index") for suffix in ("js", "jsx", "ts", "tsx")))
_OWN_IDS = re.compile(r"slug(?:ger|ify)|re(?:hype|mark)-?slug|heading-?ids?\b", re.IGNORECASE)
_SLUG = re.compile(r"""slug["']?:\s*["']?/?([^"'\s,}]+)""")
_PAGE_WRITERS = re.compile(r"typedoc|openapi|redoc|graphql|remote-content|api-(?:docs|extractor)")

_LOCALE = re.compile(r"/[a-z]{2,3}(?:-\w{2,4}){0,2}(?=/|$)")

_MAX_PLUGINS = 10_000  # constants that hold one another could multiply without end
_DEFAULTS = {"docs": ("docs", "docs"), "blog": ("blog", "blog"), "pages": ("src/pages", "")}  # folder and route
_PLUGIN = re.compile(r"(?:^|plugin-)content-(docs|blog|pages)$")
_NUMBER_PREFIX = re.compile(r"(?<![^/])(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s/])")
_DATED = re.compile(r"(.*)(\d{4})[-/](\d\d?)[-/](\d\d?)[-/]?(.*)")
_LISTS = {
    "docs": re.compile(r"(?:tags|category)(?:/.*)?"),
    "blog": re.compile(r"(?:tags|page|archive|authors)(?:/.*)?|(?:rss|atom)\.xml|feed\.json"),
}


def _unwrap(text: str) -> str:
    """A fence marked `mdx-code-block` holds MDX, not code."""
    if "mdx-code-block" not in text:
        return text
    return _MDX_BLOCK.sub(lambda block: blank(block[1]) + block[3] + blank(block[4]), text)


_FOOTNOTES = ("user-content-fn-{label}", "user-content-fnref-{label}")
_MDX = replace(MDX, title_ids=False, prepare=_unwrap, footnote_ids=_FOOTNOTES)
_COMMONMARK = replace(_MDX, indented_code=True, nested_urls=False, syntax=(fenced_notes,))


def _cased_slug(heading: str) -> str:
    return "".join(char if char.isupper() and github_slug(char) else github_slug(char) for char in heading)


@lru_cache(maxsize=4)
def _prose_with_imports(text: str) -> str:
    """The text outside code, or nothing if it imports no file."""
    return outside_code(_unwrap(text)) if "\nimport" in "\n" + text and _IMPORT.search(text) else ""


@dataclass(frozen=True)
class _Section:
    """The content of one plugin, in one version and language."""

    kind: str  # docs, blog or pages
    folder: str
    route: str  # with both slashes
    options: Mapping[str, Any]
    original: str | None = None  # the folder that this one translates
    prefix: str = ""  # Its language puts this before each URL, as in `/fr`.
    is_built: bool = True  # The config may leave a version out.

    def url_of(self, path: str, matter: Mapping[str, object]) -> str | None:
        name = relative(path, self.folder)
        stem, suffix = posixpath.splitext(name)
        suffixes = (".md", ".mdx", ".js", ".jsx", ".ts", ".tsx") if self.kind == "pages" else (".md", ".mdx")
        excluded, included = strings(self.options.get("exclude")), strings(self.options.get("include"))
        if suffix not in suffixes:
            return None
        if glob_pattern(excluded).fullmatch(name) if excluded else "/_" in "/" + name:
            return None
        if included and not glob_pattern(included).fullmatch(name):
            return None
        slug = str(matter["slug"]) if matter.get("slug") is not None else None
        if self.kind == "docs":
            slug = self._doc_slug(stem, slug, matter)
        elif slug is None:
            slug = re.sub(r"(?:^|/)index$", "/" * (self.kind == "pages"), stem)
            if self.kind == "blog" and (dated := _DATED.fullmatch(slug)):
                slug = dated.expand(r"\2/\3/\4/\1\5")
        return self.prefix + self.route + slug.lstrip("/")

    def may_generate(self, url: str, workspace: Workspace) -> bool:
        if self.kind not in _LISTS or not (url + "/").startswith(self.route):
            return False
        return bool(_LISTS[self.kind].fullmatch(url[len(self.route) :].rstrip("/"))) and workspace.is_folder(
            self.folder
        )

    def _doc_slug(self, stem: str, slug: str | None, matter: Mapping[str, object]) -> str:
        *folders, name = stem.split("/")
        is_index = name.lower() in ("index", "readme", *(folder.lower() for folder in folders[-1:]))
        if matter.get("parse_number_prefixes") is not False and self.options.get("numberPrefixParser") is not False:
            stem = _NUMBER_PREFIX.sub("", stem)
        folder, name = posixpath.split("/" + stem)
        slug = slug or ("" if is_index else str(matter.get("id") or name))
        return posixpath.normpath(posixpath.join(folder, slug)) + "/" * (slug[-1:] in "/")


class Docusaurus(Site):
    built_in_urls = r"/(?:404\.html|search/?|sitemap\.xml|llms[\w-]*\.txt)"
    page_suffixes = (".md", ".mdx")
    names_pages = True

    def __init__(self, folder: str, repository: str, workspace: Workspace) -> None:
        super().__init__(folder, repository, workspace)
        script = "\n".join(self.read(os.path.join(folder, name)) for name in GENERATORS["docusaurus"][1])
        config = read_script(script)
        self._format = setting(first(config, "markdown"), "format")
        self.makes_own_ids = bool(_OWN_IDS.search(script) or _PLUGIN_FOR_HEADINGS.search(script))
        self._front_matter = cache(self._read_front_matter)
        self.documents = cache(self._find_documents)
        self._base = self.base_url = base_path(first(config, "baseUrl"))
        if choice := _CHOICE_OF_BASE.search(script):  # A preview is served at the root, and the site below it.
            self._base = self.base_url = base_path(max(choice.groups(), key=len))
        statics = strings(first(config, "staticDirectories")) or ["static"]
        self.static = [self.path_in(folder, name) for name in statics]
        self._plugins = list(_plugins_of(config))
        keeps_case = setting(first(config, "markdown"), "anchors", "maintainCase")
        self.makes_own_ids |= "maintainCase" in script and not isinstance(keeps_case, bool)
        is_cased = keeps_case is True
        self._mdx, self._commonmark = (
            replace(one, slug=_cased_slug) if is_cased else one for one in (_MDX, _COMMONMARK)
        )
        i18n = first(config, "i18n")
        self._locales = _locales_of(self, i18n, self._base)
        self._prefixes = list(filter(None, self._locales.values()))
        self._computes_locales = i18n is not None and not _is_literal(setting(i18n, "locales"))
        self._sections = sorted(
            _sections_of(self, self._plugins, self._locales), key=lambda section: -len(section.folder)
        )
        self._sections_by_folder = {one.folder: one for one in reversed(self._sections)}
        self._section_of = cache(self._find_section)
        self._slash = "/" * (first(config, "trailingSlash") is True)
        options = next((options for name, options in self._plugins if "client-redirects" in name), {})
        self._old_suffixes = tuple(f".{suffix}" for suffix in strings(options.get("fromExtensions")))
        self._computes_redirects = "createRedirects" in options
        redirects = options.get("redirects")
        if isinstance(redirects, Computed):  # A long list is often in a module of its own.
            scripts = Scripts(self.read)
            with suppress(ValueError):
                exports = [scripts.exported(os.path.join(folder, name)) for name in GENERATORS["docusaurus"][1]]
                redirects = [redirects, *(table(one).get("redirects") for one in values_in(exports))]
        for redirect in values_in(redirects):
            if isinstance(new := setting(redirect, "to"), str):
                self.redirects.update(dict.fromkeys(map(str, strings(redirect.get("from"))), str(new)))

    def owns(self, path: str) -> bool:
        if path.endswith(".html"):
            return self._static_of(path) is not None
        return path.lower().endswith(self.page_suffixes) and self._section_of(path) is not None

    def files(self) -> Iterator[str]:
        for folder in dict.fromkeys([*self.static, *(section.folder for section in self._sections)]):
            yield from self.walk(folder)

    def urls_of(self, path: str) -> Iterator[str]:
        """Each language is a build of its own, with a copy of every file that has no translation."""
        section = self._section_of(path)
        if static := self._static_of(path):
            urls = ["/" + relative(path, static)]
        elif section and (url := self._page_url(path)) and not self._is_held_back(path, section):
            urls = [url, *(url.rstrip("/") + suffix for suffix in self._old_suffixes if url != section.prefix + "/")]
        else:
            return
        yield from urls
        if self._prefixes and (static or (section and not section.original)):
            name = relative(path, section.folder) if section else ""
            translations = (one for one in self._sections if section and one.original == section.folder)
            taken = {one.prefix for one in translations if self.workspace.is_file(os.path.join(one.folder, name))}
            yield from (prefix + url for prefix in self._prefixes if prefix not in taken for url in urls)

    def draft_url(self, path: str) -> str | None:
        section = self._section_of(path)
        return self._page_url(path) if section and self._is_held_back(path, section) else None

    def lookup(self, url: str) -> str | None:
        """The router finds a page with or without a slash."""
        page = url.removesuffix("index.html").rstrip("/")
        found = super().lookup(url)
        if not found and page != url and (found := super().lookup(page)) and self._static_of(found):
            return None
        return found

    def is_other_version(self, path: str, address: str, target: str) -> bool:
        if not (section := self._section_of(target)) or not self.owns(target):
            return False
        routes = {one.route for one in self._sections if one.options is section.options}
        url = without_base(address, self._base)
        url = posixpath.normpath(posixpath.join(posixpath.dirname(self.url_of(self.page_of(path))), url)) + "/"
        url = url.removeprefix(self.language_prefix(url))
        return len(routes) > 1 and max(filter(url.startswith, routes), key=len, default=None) != section.route

    def at_url(self, url: str, fragment: str = "") -> Target:
        if (prefix := self.language_prefix(url)) and not self.lookup(url):
            # A language has the default one's redirects and generated pages, but a translation has its own slug.
            plain = url.removeprefix(prefix) or "/"
            if not (self.lookup(plain) or self._redirected(url, fragment)):
                return self.at_url(plain, fragment)
        blogs = (one.folder for one in self._sections if one.kind == "blog" and one.route == url.rstrip("/") + "/")
        blog = next(filter(self.workspace.is_folder, blogs), None)
        return Target(blog) if blog and not self.lookup(url) else super().at_url(url, fragment)

    def may_generate(self, url: str) -> bool:
        if super().may_generate(url) or any(section.may_generate(url, self.workspace) for section in self._sections):
            return True
        if url.rstrip("/") in self._index_pages or url.startswith(self._written_by_plugins):
            return True
        if self._computes_locales and (locale := _LOCALE.match(url)) and self.lookup(url[locale.end() :] or "/"):
            return True
        if url.rstrip("/") in self._pages_of_missing_versions:
            return True
        # A function that makes redirects usually renames folders, and keeps the pages' names.
        return self._computes_redirects and posixpath.basename(url.rstrip("/")) in self._page_names

    def find(self, path: str, link: str, element: str) -> Target | None:
        if path.endswith(".html"):
            return self._at_address(path, link)
        if link.startswith("pathname://"):  # Docusaurus leaves this as it is, for a file that its router does not know.
            return self._at_address(path, link.removeprefix("pathname://"))
        address, fragment = split_link(link)
        if not is_internal(link):
            return None
        if address.startswith("@site/"):
            return self.file_at(self._module(path, address), fragment)
        if element == "import":
            return self.file_at(self._module(path, address))
        beside = self.beside(path, address)
        if element not in ("a", "iframe") and not address.startswith("/"):
            return self.file_at(beside)
        if element == "a" and address.lower().endswith(self.page_suffixes):
            return self._source(path, address, fragment)
        if address and not address.startswith("/") and not address.endswith(".html") and self.workspace.is_file(beside):
            return Target(beside, fragment)
        return self._at_address(path, link)

    def find_in_html(self, path: str, link: str, element: str) -> Target | None:
        text = self.read(path)
        if is_internal(link) and any(f"useBaseUrl({mark}{link}{mark}" in text for mark in "\"'"):
            return self._at_address(path, "/" + link.lstrip("/"))
        if link.startswith("/") and any(f"require({mark}{link}{mark}" in text for mark in "\"'"):
            return self.file_at(self.path_in(self.folder, link))  # The bundler starts at the site's folder.
        is_source = split_link(link)[0].endswith(self.page_suffixes)
        return self._at_address(path, link) if is_source else self.find(path, link, element)

    def dialect(self, path: str) -> Dialect:
        chosen = setting(self._front_matter(path), "mdx", "format") or self._format
        return self._commonmark if chosen == "md" or (chosen == "detect" and path.endswith(".md")) else self._mdx

    def references(self, path: str, text: str) -> Iterator[Reference]:
        for found in _IMPORT.finditer(_prose_with_imports(text)):
            if found[2].endswith(self.page_suffixes):
                yield Reference(found.start(2), found[2], "import")

    def included(self, path: str, text: str) -> Iterator[str]:
        return (self._module(path, reference.raw) for reference in self.references(path, text))

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        text = _prose_with_imports(text)
        for names, module in _IMPORT.findall(text):
            if not module.endswith(self.page_suffixes) and any(f"<{one}" in text for one in re.findall(r"\w+", names)):
                sources = (self.read(self._module(path, module) + ending) for ending in _SCRIPT_ENDINGS)
                yield from component_anchors(next(filter(None, sources), "")) if ".svg" not in module else ()

    def usual_paths(self, url: str) -> Iterator[str]:
        docs = (one for one in self._sections if one.kind == "docs" and not one.original and url.startswith(one.route))
        if section := max(docs, key=lambda one: len(one.route), default=None):
            yield self.path_in(section.folder, url.removeprefix(section.route))

    def names_of(self, path: str) -> Iterator[str]:
        if (section := self._section_of(path)) and section.kind == "docs":
            yield from self._ids_of(path, section)

    def translations_of(self, path: str, new_path: str) -> Iterator[tuple[str, str]]:
        for one in self._sections:
            if (
                one.original
                and path != one.original
                and is_within(path, one.original)
                and is_within(new_path, one.original)
            ):
                yield one.folder + path[len(one.original) :], one.folder + new_path[len(one.original) :]

    def docs_folders(self, plugin: str | None = None) -> list[str]:
        """The folders of every version and translation of the docs, or of those that have this plugin's id."""
        docs = (one for one in self._sections if one.kind == "docs")
        return [one.folder for one in docs if plugin in (None, one.options.get("id") or "default")]

    @cached_property
    def sidebars(self) -> dict[str, str]:
        """The folder of docs that each file of sidebars lists."""
        found: dict[str, str] = {}
        for one in (one for one in self._sections if one.kind == "docs" and not one.original):
            above, version = os.path.split(one.folder)
            names = strings(one.options.get("sidebarPath"))
            if above.endswith("versioned_docs"):
                names = [relative(above.removesuffix("docs") + f"sidebars/{version}-sidebars.json", self.folder)]
            for path in (self.path_in(self.folder, name) for name in names):  # `a.js` also finds `a.ts`.
                paths = (path, *(path.removesuffix(".js") + end for end in (".js", ".ts")))
                found[next(filter(self.workspace.is_file, paths), path)] = one.folder
        return found

    def is_written_by_plugin(self, *paths: str) -> bool:
        return any(path.startswith(self._written_by_plugins) for path in paths)

    def _find_documents(self, folder: str) -> dict[str, str]:
        """The documents in a folder of docs, by their ids."""
        section = self._sections_by_folder[folder]
        return {name: path for path in filter(self.owns, self.walk(folder)) for name in self._ids_of(path, section)}

    def _ids_of(self, path: str, section: _Section) -> Iterator[str]:
        """A page has one id, but a parser of the site's own may or may not take its number prefixes off."""
        matter, stem = self._front_matter(path), posixpath.splitext(relative(path, section.folder))[0]
        names = [stem if matter.get("parse_number_prefixes") is False else _NUMBER_PREFIX.sub("", stem)]
        for name in dict.fromkeys(names + [stem] * ("numberPrefixParser" in section.options)):
            yield posixpath.join(posixpath.dirname(name), str(matter.get("id") or posixpath.basename(name)))

    def _at_address(self, path: str, link: str) -> Target | None:
        """Find a URL with or without the base path, since Docusaurus adds that where it is left out."""
        link, section = without_base(link, self._base), self._section_of(path)
        if section and link.startswith("/") and not link.startswith("//") and not self.language_prefix(link):
            link = section.prefix + link
        return super().find(self.page_of(path), link, "a")

    def language_prefix(self, url: str) -> str:
        return next((prefix for prefix in self._prefixes if (split_link(url)[0] + "/").startswith(prefix + "/")), "")

    def _static_of(self, path: str) -> str | None:
        return next((folder for folder in self.static if is_within(path, folder)), None)

    def _page_url(self, path: str) -> str | None:
        section = self._section_of(path)
        url = section.url_of(path, self._front_matter(path)) if section else None
        return url if not url or url.endswith("/") else url + self._slash

    def _is_held_back(self, path: str, section: _Section) -> bool:
        """Tell whether a page is a draft, is of a version that is not built, or translates a page that is gone."""
        original = self.path_in(section.original, relative(path, section.folder)) if section.original else None
        is_orphan = original and not self.workspace.is_file(original)
        return bool(is_orphan) or not section.is_built or self._front_matter(path).get("draft") is True

    def _module(self, path: str, name: str) -> str:
        name = name.replace("\\_", "_")  # Formatters write this escape, which a script's string drops.
        if name.startswith("@site/"):
            return self.path_in(self.folder, name.removeprefix("@site/"))
        return self.beside(path, name)

    def _source(self, path: str, address: str, fragment: str) -> Target:
        """A Markdown file is looked for beside the page, then in its section's folder, then in the site's."""
        section = self._section_of(path)
        folders = [] if address.startswith("/") else [os.path.dirname(path)]
        if section and not address.startswith(("./", "../")):
            folders += [section.folder, section.original or section.folder, self.folder]
        paths = [self.path_in(folder, address) for folder in folders or [self.folder]]
        if section and section.original:  # a page that is not translated comes from the original
            paths.append(self.path_in(section.original, relative(paths[0], section.folder)))
        found = next((one for one in paths if self.workspace.is_file(one) and self.has_url(one)), None)
        found = found or (self.lookup(address) if address.startswith("/") else None)
        return Target(found, fragment) if found else self.missing(paths[0])

    def _find_section(self, path: str) -> _Section | None:
        while path not in self._sections_by_folder and (above := os.path.dirname(path)) != path:
            path = above
        return self._sections_by_folder.get(path)

    def _read_front_matter(self, path: str) -> dict[str, object]:
        return table(self.owns(path) and front_matter(self.read(path)))

    @cached_property
    def _pages_of_missing_versions(self) -> set[str]:
        """The URLs of each listed version that has no folder. A script most likely copies the current docs to it."""
        docs = [one for one in self._sections if one.kind == "docs" and not one.original]
        urls = set()
        for version in (one for one in docs if not self.workspace.is_folder(one.folder)):
            for current in (
                one for one in docs if one.options is version.options and "versioned_docs" not in one.folder
            ):
                copy = replace(current, route=version.route)
                urls |= {copy.url_of(path, self._front_matter(path)) for path in self.walk(current.folder)}
        return {url.rstrip("/") for url in urls if url}

    @cached_property
    def _page_names(self) -> set[str]:
        return {posixpath.basename(self.url_of(page).rstrip("/")) for page in self.pages()}

    @cached_property
    def _index_pages(self) -> set[str]:
        """The URLs that sidebars and `_category_` files choose for a category's generated index."""
        names = [path for path in self.walk(self.folder) if "sidebar" in relative(path, self.folder)]
        names += [path for path in self.files() if os.path.basename(path).startswith("_category_.")]
        slugs = {slug for path in names for slug in _SLUG.findall(self.read(path))}
        return {posixpath.join(section.route, slug).rstrip("/") for section in self._sections for slug in slugs}

    @cached_property
    def _written_by_plugins(self) -> tuple[str, ...]:
        """The URL prefixes of API references. Their plugins are told a route, or a folder to write pages in."""
        prefixes = []
        for options in (options for name, options in self._plugins if _PAGE_WRITERS.search(name)):
            keys = ("out", "outputDir", "outDir", "route", "routeBasePath", "baseURL")
            names = [name for one in values_in(options) for key in keys for name in strings(setting(one, key))]
            for name in names or ["api"]:
                name = posixpath.normpath("/" + name)
                prefixes += [name, *(section.route.rstrip("/") + name for section in self._sections)]
        return tuple(prefix for prefix in prefixes if prefix != "/")


def _plugins_of(config: object) -> Iterator[tuple[str, dict[str, Any]]]:
    """The name and options of each plugin, preset and theme."""
    for key in ("presets", "plugins", "themes"):
        entries = first(config, key)
        pending = list(entries) if isinstance(entries, list) else [entries]
        for entry in islice(pending, _MAX_PLUGINS):
            if isinstance(entry, str):
                yield entry, {}
            elif isinstance(entry, list) and entry and isinstance(entry[0], str) and not strings(entry[1:]):
                yield entry[0], next((one for one in values_in(entry[1:]) if isinstance(one, dict)), {})
            elif isinstance(entry, list | Computed):  # as in `[...].filter(Boolean)` and `isLive && [...]`
                pending += entry.parts if isinstance(entry, Computed) else entry


def _sections_of(site: Site, plugins: list[tuple[str, dict[str, Any]]], locales: dict[str, str]) -> Iterator[_Section]:
    preset = next((options for name, options in plugins if "classic" in name or "docs" in options), {})
    chosen = [(found[1], options) for name, options in plugins if (found := _PLUGIN.search(name))]
    replaced = {kind for kind, options in chosen if setting(options, "id") in (None, "default")}
    of_preset = [kind for kind in _DEFAULTS if kind not in replaced and preset.get(kind) is not False]
    for kind, options in chosen + [(kind, table(preset.get(kind))) for kind in of_preset]:
        folder = [*strings(options.get("path")), _DEFAULTS[kind][0]][0]
        route = [*strings(options.get("routeBasePath")), _DEFAULTS[kind][1]][0]
        section = _Section(kind, site.path_in(site.folder, folder), _route(route), options)
        for version, one in _versions(site, section) if kind == "docs" else [("", section)]:
            yield one
            yield from _translations(site, one, version, locales)


def _versions(site: Site, docs: _Section) -> Iterator[tuple[str, _Section]]:
    """The latest version has the section's own route; the sources in progress are then under `next`."""
    prefix = "".join(f"{name}_" for name in strings(docs.options.get("id")) if name != "default")
    listed = values_in(read_script(site.read(os.path.join(site.folder, f"{prefix}versions.json"))))
    names = [name for name in listed if isinstance(name, str) and docs.options.get("disableVersioning") is not True]
    only: Any = docs.options.get("onlyIncludeVersions")
    built = [name for name in names if not _is_literal(only) or name in only]
    latest = [*strings(docs.options.get("lastVersion")), *built, "current"][0]
    for name in ("current", *names):
        default = "" if name == latest else "next" if name == "current" else name
        route = _route(docs.route, [*strings(setting(docs.options, "versions", name, "path")), default][0])
        is_left_out = name == "current" and docs.options.get("includeCurrentVersion") is False
        is_built = not is_left_out and (not _is_literal(only) or name in only)
        if name == "current":
            yield name, replace(docs, route=route, is_built=is_built)
        else:
            folder = os.path.join(site.folder, f"{prefix}versioned_docs", f"version-{name}")
            yield f"version-{name}", replace(docs, folder=folder, route=route, is_built=is_built)


def _locales_of(site: Site, i18n: object, base: str) -> dict[str, str]:
    """For each language's folder, the prefix of its URLs. The folders show the languages if the config does not."""
    top = site.path_in(site.folder, [*strings(setting(i18n, "path")), "i18n"][0])
    listed = setting(i18n, "locales")
    folders = [
        name for name in sorted(site.workspace.listing(top)) if site.workspace.is_folder(os.path.join(top, name))
    ]
    default = [*strings(setting(i18n, "defaultLocale")), "en"][0]
    locales = {}
    for locale in listed if _is_literal(listed) else folders:
        own = setting(i18n, "localeConfigs", locale)
        prefix = without_base(base_path(setting(own, "baseUrl")), base).rstrip("/") or f"/{locale}"
        locales[site.path_in(top, [*strings(setting(own, "path")), locale][0])] = "" if locale == default else prefix
    return locales


def _is_literal(names: object) -> bool:
    return isinstance(names, list) and names == strings(names)


def _translations(site: Site, section: _Section, version: str, locales: dict[str, str]) -> Iterator[_Section]:
    suffix = "".join(f"-{name}" for name in strings(section.options.get("id")) if name != "default")
    for locale, prefix in locales.items():
        folder = site.path_in(locale, f"docusaurus-plugin-content-{section.kind}{suffix}/{version}")
        if site.workspace.is_folder(folder):
            yield replace(section, folder=folder, original=section.folder, prefix=prefix)


def _route(*parts: str) -> str:
    return "/" + "".join(f"{name}/" for part in parts for name in part.split("/") if name not in ("", "."))
