"""Mintlify: each MDX file beside or below `docs.json` is a page, at its path without the suffix."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any
from urllib.parse import quote, unquote

from antcrawl.extract.dialect import Dialect, github_slug
from antcrawl.extract.markdown.mdx import MDX
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.components import ComponentSite, tags_in
from antcrawl.sources.generators.files import relative, strings, table, tables
from antcrawl.sources.generators.layout import Layout
from antcrawl.sources.generators.scripts import values_in
from antcrawl.sources.generators.site import Target, base_path
from antcrawl.sources.git.ignores import is_valid_pattern, spec_of
from antcrawl.support.errors import UsageError
from antcrawl.support.workspace import Workspace

_CONFIGS = ("docs.json", "mint.json")
_SPECIFICATIONS = ("openapi", "asyncapi")
_OWN_URL = re.compile(r"""\bhref["']?: *["']?(/[^\s"']+)""")  # as `x-mint` gives an endpoint
_DROPPED = re.compile(r"""[?,;:"\[\]{}\u200d\ufe0f\u2600-\u27bf\U0001f000-\U0001faff]""")
_TITLES = {"Accordion": "title", "Tab": "title", "Step": "title", "Update": "label"}


def _slug(heading: str) -> str:
    """Mintlify makes a slug of the heading as a URL spells it, so what a URL escapes is kept."""
    typeset = re.sub(r"(?<=\w)'", "\u2019", heading.lower().strip())
    escaped = quote(re.sub(r"\s+", "-", typeset), safe="!*'()")
    return _DROPPED.sub("", unquote(re.sub(r"[^\w%]+", "-", escaped).strip("-")))


def _as_route(written: str, wildcard: str) -> str:
    """Spell one side of a redirect as Next.js does. It may lack its first slash, and have a star by itself."""
    route = re.sub(r"(:\w+\*)|\*", lambda star: star[1] or wildcard, written)
    return route if "://" in route else "/" + route.lstrip("/")


class Mintlify(ComponentSite):
    layout = Layout(
        suffixes=(".mdx", ".md"),
        excluded=("**/{README,LICENSE,CHANGELOG,CONTRIBUTING}.md", "{build,dist,coverage,tmp,temp}/**", "AGENTS.md"),
        partials=("snippets/**/*.{md,mdx}",),
        generated=r"/(?:|sitemap\.xml|robots\.txt|llms[\w-]*\.txt|skill\.md|mcp|\.well-known/.*|.*/rss\.xml)",
        index_names=("index",),
        ending="",
        source_links=False,
    )
    markdown = replace(MDX, slug=_slug, repeat="{0}-{2}")
    mdx: Dialect | None = markdown
    plain_components = (
        "Cards?|Icon|Tile|Badge|Color|Tree|Frame|Tooltip|ParamField|ResponseField|Step|Prompt|Snippet|Expandable"
    )

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        """Whether the folder is Mintlify's. Other programs have a docs.json."""
        site = cls(folder, folder, workspace, cls.layout)
        return any(re.search(r'"navigation"\s*:|mintlify', site.read(os.path.join(folder, name))) for name in _CONFIGS)

    def configured(self, layout: Layout) -> Layout:
        path = next(filter(self.workspace.is_file, (os.path.join(self.folder, name) for name in _CONFIGS)), "")
        self._tables = list(self._tables_in(path, set()))
        for rule in self._tables:
            if isinstance(rule.get("source"), str) and isinstance(rule.get("destination"), str):
                old, new = _as_route(rule["source"], "(.*)"), _as_route(rule["destination"], "$1")
                self.redirect_tables.append({"source": old, "destination": new})
        ignored = self.workspace.text(os.path.join(self.folder, ".mintignore")).split("\n")
        self._left_out = spec_of(filter(is_valid_pattern, ignored))
        return layout

    def is_excluded(self, path: str) -> bool:
        return super().is_excluded(path) or self._left_out.match_file(relative(path, self.folder))

    def is_mdx(self, path: str) -> bool:
        return True

    def page_urls(self, path: str) -> Iterator[str]:
        """A page also answers at its file's name, and gives its Markdown at that name with `.md`."""
        yield from super().page_urls(path)
        stem = "/" + os.path.splitext(relative(path, self.sources))[0]
        yield from (stem, stem + ".md")

    def may_generate(self, url: str) -> bool:
        """An API's specification makes pages, and a folder's URL may lead to the first page in it."""
        is_folder = self.workspace.is_folder(self.path_in(self.sources, url))
        return is_folder or super().may_generate(url) or (url + "/").startswith(self._endpoints)

    def at_url(self, url: str, fragment: str = "") -> Target:
        """The site may be published below a path, which its config does not say."""
        target = super().at_url(url, fragment)
        if target.fault is LinkFault.NO_PAGE and url.startswith("/docs/") and self.lookup(url.removeprefix("/docs")):
            return target._replace(fault=LinkFault.OTHER_SITE)
        return target

    def find(self, path: str, link: str, element: str) -> Target | None:
        target = super().find(path, link, element)
        if target and "%" in target.fragment and os.path.isabs(target.path):  # Ids once kept what a URL escapes.
            return target._replace(fragment=quote(_DROPPED.sub("", unquote(target.fragment))))
        return target

    def module_of(self, path: str, name: str) -> str | None:
        return self.path_from(path, name) if name.startswith((".", "/")) else None

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        yield from super().own_anchors(path, text)
        if re.match(r"---\n(?:(?!---).*\n){0,50}(?:openapi|asyncapi|api)[\w-]*:", text):
            yield AnchorPattern()
        for name, attributes, _ in tags_in(text):
            if title := attributes.get(_TITLES.get(name, ""), (0, ""))[1]:
                for slug in {_slug(title), github_slug(title), re.sub(r"[\W_]+", "-", title.lower()).strip("-")}:
                    yield from (slug, AnchorPattern(f"{slug}-[0-9]*"))
            elif name in ("ParamField", "ResponseField"):
                yield AnchorPattern("param-*")

    def _tables_in(self, path: str, seen: set[str]) -> Iterator[dict[str, Any]]:
        """Every table of a config, and of the files that its `$ref`s name."""
        seen.add(path)
        try:
            config = json.loads(self.read(path) or "{}")
        except (ValueError, RecursionError) as error:
            raise UsageError(f"cannot read {os.path.relpath(path)}: {error}") from None
        for one in tables(list(values_in(config))):
            yield one
            for part in (self.beside(path, name) for name in strings(one.get("$ref"))):
                yield from self._tables_in(part, seen) if part not in seen else ()

    @cached_property
    def _endpoints(self) -> tuple[str, ...]:
        """The folders and URLs of the pages that specifications make."""
        urls = []
        for value in (one[key] for one in self._tables for key in _SPECIFICATIONS if key in one):
            urls.append(table(value).get("directory") or "api-reference")
            for name in strings(table(value).get("source", value)):
                urls += _OWN_URL.findall(self.read(self.path_in(self.folder, name)))
        return tuple(map(base_path, urls))
