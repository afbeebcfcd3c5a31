"""Docusaurus: docs, their versions, a blog and pages. A link names a Markdown file, an asset or a URL."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cache, cached_property, lru_cache

from antcrawl.extract.dialect import Dialect, blank, github_slug
from antcrawl.extract.extractor import Reference
from antcrawl.extract.fences import outside_code
from antcrawl.extract.markdown.mdx import MDX
from antcrawl.extract.markdown.syntax import fenced_notes
from antcrawl.model.links import Anchor
from antcrawl.sources.generators.docusaurus_sections import Section, is_literal, locales_of, plugins_of, sections_of
from antcrawl.sources.generators.files import front_matter, is_within, relative, setting, strings, table
from antcrawl.sources.generators.located_scripts import Scripts
from antcrawl.sources.generators.registry import GENERATORS
from antcrawl.sources.generators.scripts import Computed, first, read_script, values_in
from antcrawl.sources.generators.site import Site, Target, base_path, is_internal, split_link, without_base
from antcrawl.sources.generators.templates import component_anchors
from antcrawl.support.workspace import Workspace

_IMPORT = re.compile(r"""^import\s+([\w\s{},*]{1,500}?)\sfrom\s+["']((?:\.|@site/)[^"'\n]+)["']""", re.MULTILINE)
_FOREIGN_PARTIAL = re.compile(r"""^import \w+ from ["'](?!\.|@site/)[^"'\n]+\.mdx?["']""", re.MULTILINE)
_PLUGIN_FOR_HEADINGS = re.compile(r"beforeDefaultRemarkPlugins:\s*\[[^]]*[hH]ead(?:er|ing)")
_CHOICE_OF_BASE = re.compile(r"""\bbaseUrl:[^\n?]+\?\s*["'](/[\w/-]*)["']\s*:\s*["'](/[\w/-]*)["']""")
_MDX_BLOCK = re.compile(r"^([ \t]*(`{3,})mdx-code-block)(\n.*?^[ \t]*)(\2|\Z)", re.DOTALL | re.MULTILINE)
_SCRIPT_ENDINGS = ("", *(f"{name}.{suffix}" for name in ("", "/index") for suffix in ("js", "jsx", "ts", "tsx")))
_OWN_IDS = re.compile(r"slug(?:ger|ify)|re(?:hype|mark)-?slug|heading-?ids?\b", re.IGNORECASE)
_SLUG = re.compile(r"""slug["']?:\s*["']?/?([^"'\s,}]+)""")
_PAGE_WRITERS = re.compile(r"typedoc|openapi|redoc|graphql|remote-content|api-(?:docs|extractor)")

_LOCALE = re.compile(r"/[a-z]{2,3}(?:-\w{2,4}){0,2}(?=/|$)")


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
        self._plugins = list(plugins_of(config))
        keeps_case = setting(first(config, "markdown"), "anchors", "maintainCase")
        self.makes_own_ids |= "maintainCase" in script and not isinstance(keeps_case, bool)
        is_cased = keeps_case is True
        self._mdx, self._commonmark = (
            replace(one, slug=_cased_slug) if is_cased else one for one in (_MDX, _COMMONMARK)
        )
        i18n = first(config, "i18n")
        self._locales = locales_of(self, i18n, self._base)
        self._prefixes = list(filter(None, self._locales.values()))
        self._computes_locales = i18n is not None and not is_literal(setting(i18n, "locales"))
        self._sections = sorted(
            sections_of(self, self._plugins, self._locales), key=lambda section: -len(section.folder)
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
        if "import " in text and _FOREIGN_PARTIAL.search(outside_code(text)):
            yield from component_anchors("")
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
            yield from section.ids_of(path, self._front_matter(path))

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
        return {
            name: path
            for path in filter(self.owns, self.walk(folder))
            for name in section.ids_of(path, self._front_matter(path))
        }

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

    def _is_held_back(self, path: str, section: Section) -> bool:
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

    def _find_section(self, path: str) -> Section | None:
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
