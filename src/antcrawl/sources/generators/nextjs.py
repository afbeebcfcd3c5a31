"""Nextra and Fumadocs, which publish folders of MDX within a Next.js application."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from msgspec.structs import replace as changed

from antcrawl.extract.dialect import Dialect, github_slug
from antcrawl.extract.extractor import Reference
from antcrawl.extract.markdown.mdx import MDX
from antcrawl.extract.markdown.syntax import bracketed_ids
from antcrawl.model.links import Anchor
from antcrawl.sources.generators.components import ComponentSite, prose_of
from antcrawl.sources.generators.files import relative, strings, table
from antcrawl.sources.generators.layout import Layout, LayoutSite
from antcrawl.sources.generators.scripts import Computed, first, read_script, values_in
from antcrawl.sources.generators.site import Target, base_path
from antcrawl.support.workspace import Workspace

_GROUP = r"(?:(?<=/)|^)(?:\([^/]*\)|@[^/]*)/"  # Such a folder is no part of a URL.
_LANGUAGE = r"(?:(?<=/)|^)\[(?:lang|locale|lng)\]/"
_IN_APP = re.compile(r"((?:(?!_)[^/]+/)*)(?:(?:page|route)\.(?:[jt]sx?|mdx?)|((?:favicon|icon|apple-icon)\.\w+))")
_IN_PAGES = re.compile(r"((?:[^/]+/)*?)(?:index|(?!_)([^/]+))\.[jt]sx?")
_SHOWS_CONTENT = re.compile(r"\bimportPage\b|\.getPage\(")
_INCLUDE = re.compile(r"<include\b([^<>]*)>\s*([^\s<#]+)")
_TITLES = re.compile(r"<summary>([^<]+)|\bitems=\{\[([^\]]*)\]")
_COLLECTION = re.compile(r"\bconst\s+(?:\{[^{}]*\}|(\w+))\s*=\s*define(?:Docs|Collections)\(")
_SOURCE_MODULE = re.compile(r"[/\\](?:source|loader)s?\.[jt]sx?$")
_BASE_URL = re.compile(r"""\bbaseUrl:\s*(?:["'`]([^"'`$]*)["'`]|(\w+))""")


class _NextSite(ComponentSite):
    layout = Layout(
        static=("public",),
        adds_base=True,
        copies_files=False,
        generated=r"/(?:404(?:\.html)?|sitemap[\w-]*\.xml|robots\.txt|llms[\w-]*\.txt|_next/.*|_pagefind/.*)",
        index_names=("index",),
        ending="",
        dropped=f"{_GROUP}|{_LANGUAGE}",
        relative_links="url",
        adds_locale=True,
    )
    markdown = replace(LayoutSite.markdown, syntax=(bracketed_ids, *LayoutSite.markdown.syntax))
    mdx: Dialect | None = replace(MDX, syntax=(bracketed_ids, *MDX.syntax))

    def configured(self, layout: Layout) -> Layout:
        self._config = config = read_script(self.script("next.config"))
        imported = [read_script(text) for text in self.imported_by(self.script("next.config")) if "destination" in text]
        self.redirect_tables = [one for one in values_in([config, imported]) if "destination" in table(one)]
        self._top = "src/" if any(map(self._has, ("src/app", "src/pages"))) else ""
        base = first(config, "basePath")
        return changed(
            layout,
            base=None if isinstance(base, Computed) else base_path(base),
            ending="/" if first(config, "trailingSlash") is True else "",
        )

    def routes(self) -> Iterator[tuple[str, str]]:
        for name, pattern in (("app", _IN_APP), ("pages", _IN_PAGES)):
            folder = self.path_in(self.folder, self._top + name)
            for path in self.walk(folder):
                if (route := pattern.fullmatch(relative(path, folder))) and not self.is_page(path):
                    url = "/" + (re.sub(f"{_GROUP}|{_LANGUAGE}", "", route[1]) + (route[2] or "")).rstrip("/")
                    if "route." in os.path.basename(path) or not self._shows_content(path, url):
                        yield path, url

    def _shows_content(self, path: str, url: str) -> bool:
        """Whether a route with a parameter is the one for a folder of pages."""
        start, _, rest = url.partition("[")
        is_at_folder = rest.endswith("]") and "/" not in rest and start in set(self.sections.values()) - {"/"}
        return is_at_folder or ("[..." in url and bool(_SHOWS_CONTENT.search(self.read(path))))

    def _has(self, folder: str) -> bool:
        return self.workspace.is_folder(self.path_in(self.folder, folder))


class Nextra(_NextSite):
    """Up to version 3 the pages are in `pages/`. From 4 they are in `content/`, or are `page.mdx` files in `app/`."""

    plain_modules = ("nextra/components", "nextra-theme", "next/")

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        return bool(re.search(r"""["']nextra["']""", cls(folder, folder, workspace, cls.layout).script("next.config")))

    def configured(self, layout: Layout) -> Layout:
        layout = super().configured(layout)
        url = base_path(first(self._config, "contentDirBasePath"))
        folders = [("src/content", url), ("content", url), (self._top + "pages", "/"), (self._top + "app", "/")]
        if self._has(self._top + "pages") and not self._has(self._top + "app"):
            del folders[:2]
        (pages, url), *more = [one for one in folders if self._has(one[0])] or [("content", url)]
        self._app = self.path_in(self.folder, self._top + "app")
        locales = _locales(first(self._config, "i18n"), "defaultLocale", "locales")
        return changed(layout, pages=pages, url=url, more_pages=tuple(more), locales=locales)

    def is_page(self, path: str) -> bool:
        is_in_app = self.section_of(path) == self._app
        return super().is_page(path) and (not is_in_app or os.path.basename(path).startswith("page."))

    def route_of(self, stem: str) -> str:
        return super().route_of(re.sub(r"(^|/)page$", r"\1index", stem))

    def find(self, path: str, link: str, element: str) -> Target | None:
        is_route = (
            element == "a" and "://" not in link
        )  # Nextra takes the suffix off, and leaves the rest to a browser.
        return super().find(path, re.sub(r"\.mdx?(?=[#?]|$)", "", link) if is_route else link, element)

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        yield from super().own_anchors(path, text)
        for summary, tabs in _TITLES.findall(text):
            yield from map(github_slug, [summary] if summary else re.findall(r"""["']([^"']+)["']""", tabs))


class Fumadocs(_NextSite):
    """Each collection is a folder, which a call of `loader` publishes at a `baseUrl`."""

    plain_modules = ("fumadocs-ui/components", "next/", "lucide-react")
    plain_components = "Cards?|Callout|Files?|Folder|Tabs?|Steps?|Accordions?"

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        return "fumadocs-mdx" in cls(folder, folder, workspace, cls.layout).script("source.config", "next.config")

    def configured(self, layout: Layout) -> Layout:
        layout = super().configured(layout)
        folders = (self.path_in(self.folder, name) for name in ("lib", "src/lib", "app/lib"))
        paths = [path for folder in folders for path in self.walk(folder) if path.endswith((".ts", ".tsx", ".js"))]
        paths += (path for path in self.walk(self.folder) if _SOURCE_MODULE.search(path) and path not in paths)
        code = "\n".join([self.script("source.config"), *map(self.read, paths)])
        statements = re.split(r"\n(?=(?:export )?const )", code)
        found = [
            (_folder_of(one), _url_of(name[1], statements)) for one in statements if (name := _COLLECTION.search(one))
        ]
        (pages, url), *more = [one for one in found if one[1]] or [("content/docs", _url_of(None, statements))]
        languages = next((read_script(one) for one in statements if "defaultLanguage" in one), None)
        return changed(
            layout,
            pages=pages,
            url=url,
            more_pages=tuple((folder, own or "/") for folder, own in more),
            partials=("**/.*.mdx",),
            # Other frameworks' routes are not read, nor are the pages that a source other than MDX adds.
            shares_host=not self._has(self._top + "app") or not self.script("next.config").strip(),
            generated=layout.generated + r"|.*\.mdx?" * ("llms.mdx" in code + self.script("next.config")),
            locales=self._languages(languages, pages),
            has_fallback=True,
        )

    def _languages(self, config: Any, pages: str) -> tuple[str, ...]:
        """Where code makes the list, the languages are those in the names of the pages."""
        named = _locales(config, "defaultLanguage", "languages")
        if not isinstance(first(config, "languages"), Computed):
            return named
        found = (
            re.search(r"\.([a-z]{2}(?:-\w+)?)\.mdx?$", path) for path in self.walk(self.path_in(self.folder, pages))
        )
        return (*named, *sorted({one[1] for one in found if one}))

    def find(self, path: str, link: str, element: str) -> Target | None:
        if element in ("include", "include from the top"):
            return self.file_at(self.beside(path, link) if element == "include" else self.path_in(self.folder, link))
        return super().find(path, link, element)

    def references(self, path: str, text: str) -> Iterator[Reference]:
        yield from super().references(path, text)
        yield from _includes(text)

    def included(self, path: str, text: str) -> Iterator[str]:
        yield from super().included(path, text)
        targets = (self.find(path, one.raw, one.element) for one in _includes(text))
        yield from (target.path for target in targets if target and target.path.endswith(self.page_suffixes))


def _includes(text: str) -> Iterator[Reference]:
    for found in _INCLUDE.finditer(prose_of(text)) if "<include" in text else ():
        yield Reference(found.start(2), found[2], "include from the top" if "cwd" in found[1] else "include")


def _folder_of(statement: str) -> str:
    return next(iter(strings(first(read_script(statement), "dir"))), "content/docs")


def _url_of(collection: str | None, statements: list[str]) -> str | None:
    """The `baseUrl` of the loader that is given a collection, or of the first loader."""
    for statement in statements:
        uses_it = not collection or re.search(rf"""(?<![\w/'"]){collection}\b(?![:/'"])""", statement.partition("=")[2])
        if "loader(" in statement and uses_it and (found := _BASE_URL.search(statement)):
            named = re.search(rf"""\bconst {found[2]} = ["']([^"']*)["']""", "\n".join(statements))
            return base_path(found[1]) if found[1] is not None else base_path(named[1]) if named else None
    return None


def _locales(config: Any, default: str, others: str) -> tuple[str, ...]:
    return (*strings(first(config, default)), *strings(first(config, others)))
