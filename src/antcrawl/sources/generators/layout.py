"""The site that a `Layout` describes, which is inferred, stated in the config file or declared by a generator."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from typing import Any

from antcrawl.extract.dialect import Dialect, github_slug
from antcrawl.extract.markdown.syntax import fenced_notes
from antcrawl.model.faults import LinkFault
from antcrawl.model.layout import Layout
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.sources.generators.configs import add_on_in
from antcrawl.sources.generators.files import front_matter, is_within, relative, strings, with_languages
from antcrawl.sources.generators.scripts import glob_pattern
from antcrawl.sources.generators.site import EXTERNAL, Site, Target, is_internal, split_link
from antcrawl.sources.redirect_rules import RedirectRules, route_rule
from antcrawl.support.workspace import Workspace

__all__ = ["Layout", "LayoutSite"]

NAVIGATING = ("a", "area", "iframe")  # Any other element embeds its target.
_INTERNAL_LINK = re.compile(r"\]\((?!\w+:)([^\s()#?]+)")
_SAMPLED_PAGES, _LEAST_PAGES = 40, 3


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
    mdx: Dialect | None = None  # Without this, an `.mdx` file is plain MDX with the ids of `markdown`.

    def __init__(self, folder: str, repository: str, workspace: Workspace, layout: Layout | None = None) -> None:
        super().__init__(folder, repository, workspace)
        self.redirect_tables: list[dict[str, Any]] = []  # each with a `source` and a `destination`, as Next.js has them
        layout = self.layout = layout or self.configured(self.layout)
        self.sources, self.prefix = self._folder_named(layout.pages), layout.url or "/"
        self.base = None if layout.url is None else layout.base
        self.page_suffixes, self.alias_keys = layout.suffixes, layout.alias_keys
        self.static = list(map(self._folder_named, layout.static))
        # This gives the path at which each folder of pages is published.
        self.sections = {self.sources: self.prefix} | {self._folder_named(one): url for one, url in layout.more_pages}
        self._excluded = glob_pattern([*layout.excluded, "**/.*", "**/.*/**", "**/node_modules/**"])
        self._partials = glob_pattern(list(layout.partials))
        self._dropped, self._generated = re.compile(layout.dropped or "(?!)"), re.compile(layout.generated)

    def configured(self, layout: Layout) -> Layout:
        """The declared layout, with what the site's config sets."""
        return layout

    def owns(self, path: str) -> bool:
        return self.is_page(path) or self._is_partial(path) or self._is_static_page(path)

    def is_page(self, path: str) -> bool:
        if not path.lower().endswith(self.page_suffixes) or not self.section_of(path):
            return False
        return not (self._static_folder_of(path) or self.is_excluded(path) or self._is_partial(path))

    def is_excluded(self, path: str) -> bool:
        return bool(self._excluded.fullmatch(self._name_of(path)))

    def section_of(self, path: str) -> str | None:
        """The folder of pages that holds a file."""
        return next((folder for folder in self.sections if is_within(path, folder)), None)

    def files(self) -> Iterator[str]:
        for folder in (*(one for one in self.static if not self.section_of(one)), *self.sections):
            yield from self.walk(folder)

    def pages(self) -> Iterator[str]:
        return filter(self.is_page, self.files())

    @cached_property
    def includers(self) -> dict[str, str]:
        """For each included file, the first page that shows it, also by way of another such file."""
        found: dict[str, str] = {}
        for page in self.pages():
            pending = [page]
            for path in pending:
                parts = [part for part in dict.fromkeys(self.included(path, self.read(path))) if part not in found]
                found |= dict.fromkeys(parts, page)
                pending += parts
        return found

    def urls_of(self, path: str) -> Iterator[str]:
        if self.is_page(path):
            yield from () if self._is_draft(path) else self.page_urls(path)
        elif folder := self._static_folder_of(path):
            yield "/" + relative(path, folder)
        elif self.layout.copies_files and (folder := self.section_of(path)) and not self.is_excluded(path):
            yield from () if self._is_partial(path) else [self.sections[folder] + relative(path, folder)]

    def draft_url(self, path: str) -> str | None:
        return next(self.page_urls(path), None) if self.is_page(path) and self._is_draft(path) else None

    def route_folders(self) -> Iterator[str]:
        return (folder for folder, prefix in self.sections.items() if prefix == "/")

    def page_urls(self, path: str) -> Iterator[str]:
        """A page's own URL, then its aliases."""
        layout = self.layout
        matter = self.matter_of(path) if layout.slug_keys or layout.url_keys or layout.alias_keys else {}
        locale, stem = self._split_locale(path)
        prefix, route = self.sections[self.section_of(path) or self.sources], self.route_of(stem)
        if (own := _first_string(matter, layout.url_keys)) is not None:
            locale, route = "", own.lstrip("/")
        elif slug := _first_string(matter, layout.slug_keys):
            route = posixpath.join(posixpath.dirname(route.rstrip("/")), slug.strip("/"))
        is_complete = not route or route.endswith("/") or (own and posixpath.splitext(route)[1] == ".html")
        url = (f"/{locale}" if locale else "") + prefix + route + ("" if is_complete else layout.ending)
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
        for one in self._translations(url):
            if found := super().lookup(one) or (one.endswith("/") and one != "/" and super().lookup(one[:-1])):
                return found
        return None

    def may_generate(self, url: str) -> bool:
        return super().may_generate(url) or bool(self._generated.fullmatch(url))

    def at_url(self, url: str, fragment: str = "") -> Target:
        for _ in range(MAX_REDIRECTS):
            target = super().at_url(url, fragment)
            moved = (rule.destination(url, {}) for rule in self._rules.near([url]))
            if not target.fault or not (link := next(filter(None, moved), None)):
                break
            if EXTERNAL.match(link):
                return Target(link)
            url, fragment = split_link(link)[0], split_link(link)[1] or fragment
        if not target.fault:
            return target
        if target.fault is LinkFault.NO_PAGE and self._is_foreign(url):
            # Where the base is unknown, the first folder may be it.
            rest = "/" + url[1:].partition("/")[2]
            if self.layout.base is None and not self._is_foreign(rest):
                return self.at_url(rest, fragment)
            target = target._replace(fault=LinkFault.OTHER_SITE)
        holders = [(len(prefix), folder) for folder, prefix in self.sections.items() if (url + "/").startswith(prefix)]
        length, folder = max(holders, key=lambda holder: holder[0], default=(0, ""))
        if not folder:
            return target
        place = self.path_in(folder, url[length:])
        is_built = not posixpath.splitext(place)[1] and self._is_left_to_build(place + ".mdx")
        return Target(place, fault=LinkFault.GENERATED if is_built else target.fault)

    def find(self, path: str, link: str, element: str) -> Target | None:
        address, fragment = split_link(link)
        if not address or not is_internal(link) or self._is_static_page(path):
            return super().find(self.page_of(path), link, element)
        layout, page = self.layout, self.page_of(path)
        is_rooted = address.startswith("/")
        source = self.path_from(page, address)
        is_bundled = element not in NAVIGATING and layout.bundles_images and not is_rooted
        if is_bundled and self.workspace.is_file(beside := self.beside(path, address)):
            return self.file_at(beside, fragment)
        names_source = address.lower().endswith(self.page_suffixes) and (layout.source_links or self._rewrites_links)
        if names_source and not layout.source_links and not self.workspace.is_file(source):
            # The plugin may only drop the suffix.
            others = (os.path.splitext(source)[0] + suffix for suffix in self.page_suffixes)
            source = next(filter(self.workspace.is_file, others), source)
        if names_source and self.workspace.is_file(source) and self.has_url(source):
            return Target(source, fragment)
        target = (self._find_rooted if is_rooted else self._find_relative)(page, link, element)
        if target and target.fault and not is_rooted and page == path and self._is_partial(path):
            return target._replace(fault=LinkFault.GENERATED)  # We do not know which page shows this file.
        if target and target.fault and not is_rooted:
            names_file = posixpath.splitext(address)[1] and not self.workspace.exists(source)
            is_dead = target.fault is LinkFault.NO_PAGE
            if (names_file and is_dead) or (names_source and target.fault is not LinkFault.GENERATED):
                return self.missing(source)
        return target

    def dialect(self, path: str) -> Dialect:
        return (self.mdx or self._mdx) if path.endswith(".mdx") else self.markdown

    def _find_rooted(self, page: str, link: str, element: str) -> Target | None:
        locale = self._split_locale(page)[0] if self.layout.adds_locale else ""
        address, fragment = split_link(link)
        if locale and (found := self.lookup(f"/{locale}{address}")):
            return Target(found, fragment)
        return super().find(page, self.base + link[1:] if self.layout.adds_base and self.base else link, element)

    def _find_relative(self, page: str, link: str, element: str) -> Target | None:
        by_url = super().find(page, link, element)
        if self.layout.relative_links == "url" or not by_url or not by_url.fault:
            return by_url
        address, fragment = split_link(link)
        place = self.beside(page, address)
        if not (folder := self.section_of(place)):
            return by_url
        name, prefix = relative(place, folder).removesuffix("."), self.sections[folder]
        by_file = self.at_url(prefix + name, fragment)
        if by_file.fault and (found := self.lookup(prefix + self.route_of(name.removesuffix(".html")))):
            return Target(found, fragment)
        return by_url if by_file.fault else by_file

    def _folder_named(self, name: str) -> str:
        return os.path.normpath(os.path.join(self.folder, name))

    def _name_of(self, path: str) -> str:
        return relative(path, self.section_of(path) or self.sources)

    def _static_folder_of(self, path: str) -> str | None:
        return next((folder for folder in self.static if is_within(path, folder)), None)

    def _is_static_page(self, path: str) -> bool:
        """Whether a file is HTML that is served as it is, among the site's pages."""
        return path.endswith(".html") and not self.is_inferred and self._static_folder_of(path) is not None

    def _is_draft(self, path: str) -> bool:
        key = self.layout.draft_key
        return bool(key) and key in self.read(path) and self.matter_of(path).get(key) is True

    def _is_partial(self, path: str) -> bool:
        may_be = self.layout.partials and path.endswith(self.page_suffixes) and self.section_of(path)
        return bool(may_be and self._partials.fullmatch(self._name_of(path)))

    def translations_of(self, path: str, new_path: str) -> Iterator[tuple[str, str]]:
        default, *others = self.layout.locales or ("",)
        if self.is_page(path):
            yield from with_languages(path, new_path, default, others)
        home = self.path_in(self.sources, default)
        home = home if self.workspace.is_folder(home) else self.sources
        names = [relative(one, home) for one in (path, new_path)]
        if all(name.partition("/")[0] not in (*others, ".", "..") for name in names):
            for folder in (self.path_in(self.sources, other) for other in others):
                yield self.path_in(folder, names[0]), self.path_in(folder, names[1])

    def _split_locale(self, path: str) -> tuple[str, str]:
        """A page's language, and its path without that and without its suffix."""
        stem = posixpath.splitext(self._name_of(path))[0]
        (folder, _, below), (before, _, last) = stem.partition("/"), stem.rpartition(".")
        if below and folder in self.layout.locales:
            return folder, below
        return (last, before) if before and last in self.layout.locales else ("", stem)

    def _translations(self, url: str) -> list[str]:
        """The URL, and those in the default language that may answer for it."""
        if not (locales := self.layout.locales):
            return [url]
        default, (first, _, rest) = f"/{locales[0]}".rstrip("/"), url[1:].partition("/")
        if first and first in locales:
            falls_back = self.layout.has_fallback or first == locales[0]
            return [url, f"{default}/{rest}", f"/{rest}"] if falls_back else [url]
        return [url, default + url] if self.layout.adds_locale or url == "/" else [url]

    def _is_foreign(self, url: str) -> bool:
        """Whether the URL lies in a part of the host that another site may serve."""
        prefixes = [prefix for prefix in self.sections.values() if (url + "/").startswith(prefix)]
        is_shared = self.layout.shares_host or self.layout.base is None
        if prefixes and (not is_shared or prefixes != ["/"]):
            return False
        return url.split("/")[1] not in self._top_folders

    @cached_property
    def _rewrites_links(self) -> bool:
        """Whether a plugin seems to turn links to sources into routes: the site has one, and authors rely on that."""
        if not self.workspace.once(add_on_in, self.folder, self.repository):
            return False
        pages = list(self.pages())
        links = (_INTERNAL_LINK.findall(self.read(page)) for page in pages[:: len(pages) // _SAMPLED_PAGES + 1])
        habits = [any(link.endswith(self.page_suffixes) for link in found) for found in links if found]
        return sum(habits) >= _LEAST_PAGES and 2 * sum(habits) > len(habits)

    @cached_property
    def _top_folders(self) -> set[str]:
        """The folders at the root in which the site has something. Those above `url` are shared with others."""
        shared = {prefix.split("/")[1] for prefix in self.sections.values()}
        return {*(url.split("/")[1] for url in self._by_url if url.count("/") > 1), *self.layout.locales} - shared

    @cached_property
    def _rules(self) -> RedirectRules:
        rules = []
        for one in self.redirect_tables:
            if isinstance(one.get("source"), str) and isinstance(one["destination"], str) and "has" not in one:
                with suppress(re.error):
                    rules.append(route_rule(one["source"], one["destination"]))
        return RedirectRules(rules)

    @cached_property
    def _mdx(self) -> Dialect:
        from antcrawl.extract.markdown.mdx import MDX

        ids = self.markdown
        return replace(MDX, slug=ids.slug, other_slug=ids.other_slug, repeat=ids.repeat, footnote_ids=ids.footnote_ids)


def _first_string(matter: dict[str, Any], keys: tuple[str, ...]) -> str | None:
    return next((str(matter[key]) for key in keys if type(matter.get(key)) in (str, int)), None)
