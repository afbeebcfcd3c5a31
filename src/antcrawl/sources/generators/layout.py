"""The site that a `Layout` describes, which is inferred, stated in the config file or declared by a generator."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from antcrawl.extract.dialect import Dialect, github_slug
from antcrawl.extract.markdown.syntax import fenced_notes
from antcrawl.model.faults import LinkFault
from antcrawl.model.layout import Layout
from antcrawl.model.plan import SiteRoot
from antcrawl.sources.generators.files import front_matter, is_within, relative, strings
from antcrawl.sources.generators.scripts import glob_pattern
from antcrawl.sources.generators.site import Site, Target, is_internal, split_link
from antcrawl.support.workspace import Workspace

__all__ = ["Layout", "LayoutSite", "laid_out"]

NAVIGATING = ("a", "area", "iframe")  # Any other element embeds its target.


class LayoutSite(Site):
    """Follows a `Layout`. A generator's subclass declares `layout`, and reads its config in `configured`."""

    layout = Layout()
    markdown = Dialect(
        heading_ids=True,
        bare_urls=True,
        math=True,
        footnote_ids=("fn{number}", "fn-{label}", "fn:{label}", "user-content-fn-{label}"),
        syntax=(fenced_notes,),
    )

    def __init__(self, folder: str, repository: str, workspace: Workspace, layout: Layout | None = None) -> None:
        super().__init__(folder, repository, workspace)
        layout = self.layout = layout or self.configured(self.layout)
        self.sources = os.path.normpath(os.path.join(folder, layout.pages))
        self.base = None if layout.url is None else layout.base
        self.page_suffixes, self.alias_keys = layout.suffixes, layout.alias_keys
        self.static = [os.path.normpath(os.path.join(folder, one)) for one in layout.static]
        self.prefix = layout.url or "/"
        self._excluded = glob_pattern([*layout.excluded, "**/.*", "**/.*/**", "**/node_modules/**"])
        self._dropped, self._generated = re.compile(layout.dropped or "(?!)"), re.compile(layout.generated)

    def configured(self, layout: Layout) -> Layout:
        """The declared layout, with what the site's config sets."""
        return layout

    def owns(self, path: str) -> bool:
        return super().owns(path) and not self._static_folder_of(path) and not self.is_excluded(path)

    def is_excluded(self, path: str) -> bool:
        return bool(self._excluded.fullmatch(relative(path, self.sources)))

    def files(self) -> Iterator[str]:
        for folder in self.static:
            if not is_within(folder, self.sources):
                yield from self.walk(folder)
        yield from self.walk(self.sources)

    def urls_of(self, path: str) -> Iterator[str]:
        if self.owns(path):
            yield from self.page_urls(path)
        elif folder := self._static_folder_of(path):
            yield "/" + relative(path, folder)
        elif self.layout.copies_files and is_within(path, self.sources) and not self.is_excluded(path):
            yield self.prefix + relative(path, self.sources)

    def page_urls(self, path: str) -> Iterator[str]:
        """A page's own URL, then its aliases."""
        layout = self.layout
        matter = self.matter_of(path) if layout.slug_keys or layout.url_keys or layout.alias_keys else {}
        route = self.route_of(posixpath.splitext(relative(path, self.sources))[0])
        if (own := _first_string(matter, layout.url_keys)) is not None:
            route = own.lstrip("/")
        elif slug := _first_string(matter, layout.slug_keys):
            route = posixpath.join(posixpath.dirname(route.rstrip("/")), slug.strip("/"))
        is_complete = not route or route.endswith("/") or (own and posixpath.splitext(route)[1] == ".html")
        url = self.prefix + route + ("" if is_complete else layout.ending)
        yield url if layout.ending or url == "/" else url.rstrip("/")
        for key in layout.alias_keys:
            for alias in strings(matter.get(key)):
                yield posixpath.normpath(posixpath.join(posixpath.dirname(url.rstrip("/")) or "/", alias))

    def route_of(self, stem: str) -> str:
        """What follows `url` for the page at this path, which has no suffix. An index's route is its folder's."""
        folder, name = posixpath.split(self._dropped.sub("", stem))
        route = posixpath.join(folder, "" if name in self.layout.index_names else name)
        if self.layout.names == "slug":
            return "/".join(map(self.slug_of_name, route.split("/")))
        return route.lower() if self.layout.names == "lower" else route

    def slug_of_name(self, name: str) -> str:
        return github_slug(name)

    def matter_of(self, path: str) -> dict[str, Any]:
        return front_matter(self.read(path)) or {}

    def lookup(self, url: str) -> str | None:
        """Hosts add and remove a trailing slash, so a page answers with one and without."""
        return super().lookup(url) or (super().lookup(url[:-1]) if url.endswith("/") and url != "/" else None)

    def may_generate(self, url: str) -> bool:
        return super().may_generate(url) or bool(self._generated.fullmatch(url))

    def at_url(self, url: str, fragment: str = "") -> Target:
        target = super().at_url(url, fragment)
        if not target.fault:
            return target
        is_below = (url + "/").startswith(self.prefix)
        if target.fault is LinkFault.NO_PAGE and (self.layout.shares_host or not is_below) and self._is_foreign(url):
            target = target._replace(fault=LinkFault.OTHER_SITE)
        return target._replace(path=self.path_in(self.sources, url[len(self.prefix) :])) if is_below else target

    def find(self, path: str, link: str, element: str) -> Target | None:
        address, fragment = split_link(link)
        if not address or not is_internal(link):
            return super().find(path, link, element)
        layout, page = self.layout, self.page_of(path)
        is_rooted = address.startswith("/")
        source = self.path_from(page, address)
        if layout.relative_links == "root" and not is_rooted:
            source, link, is_rooted = self.path_in(self.sources, address), self.prefix + link, True
        is_bundled = element not in NAVIGATING and layout.bundles_images and not address.startswith("/")
        if is_bundled and self.workspace.is_file(beside := self.beside(path, address)):
            return self.file_at(beside, fragment)
        names_source = layout.source_links and address.lower().endswith(self.page_suffixes)
        if names_source and self.has_url(source) and self.workspace.is_file(source):
            return Target(source, fragment)
        if is_rooted:
            link = layout.base + link[1:] if layout.adds_base and self.base else link
            target = super().find(page, link, element)
        else:
            target = self._find_relative(page, link, element)
        if target and target.fault is LinkFault.NO_PAGE and not is_rooted and posixpath.splitext(address)[1]:
            return self.missing(source) if names_source or not self.workspace.exists(source) else target
        return target

    def dialect(self, path: str) -> Dialect:
        return self._mdx if path.endswith(".mdx") else self._markdown

    def _find_relative(self, page: str, link: str, element: str) -> Target | None:
        start = self.layout.relative_links
        by_url = super().find(page, link, element) if start != "file" else None
        if start == "url" or (by_url and not by_url.fault):
            return by_url
        address, fragment = split_link(link)
        place = self.beside(page, address)
        if not is_within(place, self.sources):
            return by_url or self.missing(place)
        name = relative(place, self.sources).removesuffix(".")
        by_file = self.at_url(self.prefix + name, fragment)
        if by_file.fault and (found := self.lookup(self.prefix + self.route_of(name.removesuffix(".html")))):
            return Target(found, fragment)
        return by_url if by_url and by_file.fault else by_file

    def _static_folder_of(self, path: str) -> str | None:
        return next((folder for folder in self.static if is_within(path, folder)), None)

    def _is_foreign(self, url: str) -> bool:
        """Whether the URL lies in a part of the host where the site has nothing."""
        if self.prefix != "/" and (url + "/").startswith(self.prefix):
            return False
        return url.split("/")[1] not in self._sections

    @cached_property
    def _sections(self) -> set[str]:
        """The folders at the root in which the site has something. Those above `url` are shared with others."""
        shared = self.prefix.split("/")[1] if self.prefix != "/" else None
        return {url.split("/")[1] for url in self._by_url if url.count("/") > 1} - {shared or ""}

    @cached_property
    def _markdown(self) -> Dialect:
        if self.layout.slugs == "github":
            return self.markdown
        from antcrawl.sources.generators.registry import site_at

        return site_at(SiteRoot(self.layout.slugs, self.folder, self.repository), self.workspace).markdown

    @cached_property
    def _mdx(self) -> Dialect:
        from antcrawl.extract.markdown.mdx import MDX

        ids = self._markdown
        return replace(MDX, slug=ids.slug, other_slug=ids.other_slug, repeat=ids.repeat, footnote_ids=ids.footnote_ids)


def laid_out(layout: Layout, folder: str, repository: str, workspace: Workspace) -> LayoutSite:
    return LayoutSite(folder, repository, workspace, layout)


def _first_string(matter: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((str(matter[key]) for key in keys if type(matter.get(key)) in (str, int)), None)
