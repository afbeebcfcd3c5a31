"""VitePress: each Markdown file is a page, `public/` is copied, and links leave out the base path."""

import os
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property

from antcrawl.extract.dialect import Dialect
from antcrawl.extract.extractor import Reference
from antcrawl.extract.fences import fenced_lines, outside_code
from antcrawl.extract.markdown.syntax import fenced_notes
from antcrawl.model.links import Anchor
from antcrawl.sources.generators.files import is_within, relative, strings, table
from antcrawl.sources.generators.scripts import Computed, first, glob_pattern, read_script
from antcrawl.sources.generators.site import Site, Target, base_path, is_internal, split_link, without_base
from antcrawl.sources.generators.templates import any_slug, component_anchors
from antcrawl.support.config_patterns import config_pattern
from antcrawl.support.workspace import Workspace

_CONFIGS = [f"{name}.{suffix}" for name in ("config", "config/index") for suffix in ("ts", "mts", "js", "mjs")]
_INCLUDE = re.compile(r"<!--\s*@include:\s*([^\s#{]+?)(?:[#{][^>\n]*)?\s*-->")
_SNIPPET = re.compile(r"^[ \t]*<<< *([^\s#{\[]+)", re.MULTILINE)
_COMPONENT = re.compile(r"^[ \t]*+<([A-Z]\w+)\b[^<>]*/>[ \t]*$", re.MULTILINE)
_ROOTED_LINK = re.compile(r"""(?:\]\(|\bhref=["'])(/[^\s()"']++)""")
_HEADING = re.compile(r"^#{1,6} +(\S.{0,200})", re.MULTILINE)
_SEPARATORS = re.compile(r"""[\s~`!@#$%^&*()\-_+=\[\]{}|\\;:"'\u201c\u201d\u2018\u2019<>,.?/]+""")
_EMOJI = re.compile(r"(?<!\S):[\w+-]+:(?!\S)")
_PARAMETER = re.compile(r":(\w+)(\*|\(\.\*\))?")
_OWN_SLUGIFY = re.compile(r"\banchor: *\{[^{}]{0,500}\bslugify\b")
_NAVIGATING = ("a", "area", "iframe")


def _slug(heading: str) -> str:
    plain = re.sub(r"[\x00-\x1f\u0300-\u036f]", "", unicodedata.normalize("NFKD", _EMOJI.sub("", heading)))
    return re.sub(r"^(?=[0-9])", "_", _SEPARATORS.sub("-", plain).strip("-")).lower()


def _show_slots(text: str) -> str:
    """Rename each `<template>`, since Vue shows what one holds and a browser would not."""
    return re.sub(r"(</?)template\b", r"\1vue-slot", text)


class VitePress(Site):
    built_in_urls = r"/(?:404(?:\.html)?|sitemap\.xml|llms[\w-]*\.txt|[\w-]+\.(?:rss|atom))"
    markdown = Dialect(
        slug=_slug,
        heading_ids=True,
        attributes=True,
        bare_urls=True,
        math=True,
        footnote_ids=("fn{number}", "fnref{number}", "footnote{number}"),
        prepare=_show_slots,
        syntax=(fenced_notes,),
    )

    def __init__(self, folder: str, repository: str, workspace: Workspace) -> None:
        super().__init__(folder, repository, workspace)
        scripts = [self.read(os.path.join(folder, ".vitepress", name)) for name in _CONFIGS]
        config = read_script("\n".join(scripts))
        scripts += map(self.read, self.walk(os.path.join(folder, ".vitepress", "config")))  # It may be split up.
        self.makes_own_ids = any(map(_OWN_SLUGIFY.search, scripts))
        named = [one for one in strings(first(config, "srcDir")) if ".vitepress" not in one]  # A plugin has one too.
        self.sources = self.path_in(folder, "".join(named))
        self._public = os.path.join(self.sources, "public")
        self.static = [self._public]
        self._excluded = glob_pattern(strings(first(config, "srcExclude")))
        self.has_clean_urls = first(config, "cleanUrls") is True
        self._rewrites = first(config, "rewrites")
        # The sidebar has a `base` of its own, so only one beside the site's other settings counts.
        self.base_url = base_path(first(config, "base", beside=("title", "themeConfig", "description", "lang")))

    def owns(self, path: str) -> bool:
        if path.endswith(".md") and is_within(path, os.path.join(self.folder, ".vitepress", "theme")):
            return self._links_to_routes(path)
        if not super().owns(path) or is_within(path, self._public) or "/." in "/" + relative(path, self.sources):
            return False
        if path == os.path.join(self.repository, "README.md"):
            return False
        if not self._excluded.fullmatch(relative(path, self.sources)) or path in self._parts:
            return True
        return self._links_to_routes(path)

    def _links_to_routes(self, path: str) -> bool:
        """A link to one of the site's routes shows that a component puts this text on a page."""
        return any(self.lookup(split_link(link)[0]) for link in _ROOTED_LINK.findall(self.read(path)))

    def urls_of(self, path: str) -> Iterator[str]:
        name = relative(path, self.sources)
        if is_within(path, self._public):
            yield "/" + relative(path, self._public)
        elif name.endswith(".md") and not self._excluded.fullmatch(name):
            yield "/" + self._rewritten(name).removesuffix(".md") + ".html"

    def may_generate(self, url: str) -> bool:
        page = url.removesuffix(".html") + "index" * url.endswith("/")
        if isinstance(self._rewrites, Computed) and any(name.endswith(page + ".md") for name in self._names):
            return True  # a function may have moved it here
        return super().may_generate(url) or any(route.fullmatch(page) for route in self._dynamic_routes)

    def find(self, path: str, link: str, element: str) -> Target | None:
        if element in ("include", "snippet"):
            return self.file_at(self._file(path, link))
        address = split_link(link)[0]
        page = self._parts.get(path, path)
        if not address or not is_internal(link):
            return super().find(page, link, element)
        if element not in _NAVIGATING and not self.lookup(address):  # Vite bundles what a page embeds
            return self.file_at(self._file(page, address))
        return super().find(page, re.sub(r"^([^#?]*)\.md(?=[#?]|$)", r"\1.html", link), element)

    def find_in_html(self, path: str, link: str, element: str) -> Target | None:
        if element not in _NAVIGATING:
            return self.find(path, link, element)
        return super().find(self._parts.get(path, path), without_base(link, self.base_url or "/"), element)

    def references(self, path: str, text: str) -> Iterator[Reference]:
        text = outside_code(text) if "@include" in text or "<<<" in text else ""
        yield from (Reference(found.start(1), found[1], "include") for found in _INCLUDE.finditer(text))
        yield from (Reference(found.start(1), found[1], "snippet") for found in _SNIPPET.finditer(text))

    def included(self, path: str, text: str) -> Iterator[str]:
        names = _INCLUDE.findall(outside_code(text)) if "@include" in text else []
        return (self._file(path, name) for name in names)

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        if self.makes_own_ids:
            lines = text.split("\n")
            fenced = fenced_lines(lines)
            headings = (_HEADING.match(line) for index, line in enumerate(lines) if index not in fenced)
            yield from (any_slug(heading[1]) for heading in headings if heading)
        for name in set(_COMPONENT.findall(outside_code(text) if _COMPONENT.search(text) else "")) - {"Badge"}:
            yield from component_anchors(self.read(self._components.get(name, "")))

    def _file(self, path: str, name: str) -> str:
        return self.path_from(path, re.sub("^@", "/", name))

    def _rewritten(self, name: str) -> str:
        for old, new in table(self._rewrites).items():
            parts = _PARAMETER.split(old)
            pattern = re.escape(parts[0]) + "".join(
                f"({'.*' if many else '[^/]+'}){re.escape(text)}"
                for many, text in zip(parts[2::3], parts[3::3], strict=True)
            )
            if isinstance(new, str) and (found := config_pattern(pattern).fullmatch(name)):
                values = dict(zip(parts[1::3], found.groups(), strict=True))
                return _PARAMETER.sub(lambda one: values.get(one[1], ""), new)  # noqa: B023
        return name

    @cached_property
    def _names(self) -> list[str]:
        return ["/" + relative(path, self.sources) for path in self.files() if path.endswith(".md")]

    @cached_property
    def _parts(self) -> dict[str, str]:
        """The page that includes each file. `includers` cannot serve here, because it asks `owns`."""
        pages = (self.path_in(self.sources, name) for name in reversed(self._names))
        return {part: page for page in pages for part in self.included(page, self.read(page))}

    @cached_property
    def _dynamic_routes(self) -> list[re.Pattern[str]]:
        """Patterns for the URLs of dynamic routes. `[package].md` stands for the pages that a script lists."""
        routes = (re.split(r"\[\w+\]", name.removesuffix(".md")) for name in self._names)
        return [re.compile(".+".join(map(re.escape, parts))) for parts in routes if len(parts) > 1]

    @cached_property
    def _components(self) -> dict[str, str]:
        files = self.walk(self.folder)
        return {os.path.basename(path).removesuffix(".vue"): path for path in files if path.endswith(".vue")}
