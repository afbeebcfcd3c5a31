"""Where a Docusaurus site's content is: each plugin's folder in each version and language, and its pages' URLs."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

from antcrawl.sources.generators.files import relative, setting, strings, table
from antcrawl.sources.generators.scripts import Computed, first, glob_pattern, read_script, values_in
from antcrawl.sources.generators.site import Site, base_path, without_base
from antcrawl.support.workspace import Workspace

_MAX_PLUGINS = 10_000  # constants that hold one another could multiply without end
_DEFAULTS = {"docs": ("docs", "docs"), "blog": ("blog", "blog"), "pages": ("src/pages", "")}  # folder and route
_PLUGIN = re.compile(r"(?:^|plugin-)content-(docs|blog|pages)$")
_NUMBER_PREFIX = re.compile(r"(?<![^/])(?!\d+[-_.]\d)\d+\s*[-_.]+\s*(?=[^-_.\s/])")
_DATED = re.compile(r"(.*)(\d{4})[-/](\d\d?)[-/](\d\d?)[-/]?(.*)")
_LISTS = {
    "docs": re.compile(r"(?:tags|category)(?:/.*)?"),
    "blog": re.compile(r"(?:tags|page|archive|authors)(?:/.*)?|(?:rss|atom)\.xml|feed\.json"),
}


@dataclass(frozen=True)
class Section:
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

    def ids_of(self, path: str, matter: Mapping[str, object]) -> Iterator[str]:
        """A page has one id, but a parser of the site's own may or may not take its number prefixes off."""
        stem = posixpath.splitext(relative(path, self.folder))[0]
        names = [stem if matter.get("parse_number_prefixes") is False else _NUMBER_PREFIX.sub("", stem)]
        for name in dict.fromkeys(names + [stem] * ("numberPrefixParser" in self.options)):
            yield posixpath.join(posixpath.dirname(name), str(matter.get("id") or posixpath.basename(name)))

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


def plugins_of(config: object) -> Iterator[tuple[str, dict[str, Any]]]:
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


def sections_of(site: Site, plugins: list[tuple[str, dict[str, Any]]], locales: dict[str, str]) -> Iterator[Section]:
    preset = next((options for name, options in plugins if "classic" in name or "docs" in options), {})
    chosen = [(found[1], options) for name, options in plugins if (found := _PLUGIN.search(name))]
    replaced = {kind for kind, options in chosen if setting(options, "id") in (None, "default")}
    of_preset = [kind for kind in _DEFAULTS if kind not in replaced and preset.get(kind) is not False]
    for kind, options in chosen + [(kind, table(preset.get(kind))) for kind in of_preset]:
        folder = [*strings(options.get("path")), _DEFAULTS[kind][0]][0]
        route = [*strings(options.get("routeBasePath")), _DEFAULTS[kind][1]][0]
        section = Section(kind, site.path_in(site.folder, folder), _route(route), options)
        for version, one in _versions(site, section) if kind == "docs" else [("", section)]:
            yield one
            yield from _translations(site, one, version, locales)


def _versions(site: Site, docs: Section) -> Iterator[tuple[str, Section]]:
    """The latest version has the section's own route; the sources in progress are then under `next`."""
    prefix = "".join(f"{name}_" for name in strings(docs.options.get("id")) if name != "default")
    listed = values_in(read_script(site.read(os.path.join(site.folder, f"{prefix}versions.json"))))
    names = [name for name in listed if isinstance(name, str) and docs.options.get("disableVersioning") is not True]
    only: Any = docs.options.get("onlyIncludeVersions")
    built = [name for name in names if not is_literal(only) or name in only]
    latest = [*strings(docs.options.get("lastVersion")), *built, "current"][0]
    kept = site.workspace.listing(os.path.join(site.folder, f"{prefix}versioned_docs"))
    archived = sorted({one.removeprefix("version-") for one in kept if one.startswith("version-")}.difference(names))
    for name in ("current", *names, *archived):
        default = "" if name == latest else "next" if name == "current" else name
        route = _route(docs.route, [*strings(setting(docs.options, "versions", name, "path")), default][0])
        is_left_out = name in archived or (name == "current" and docs.options.get("includeCurrentVersion") is False)
        is_built = not is_left_out and (not is_literal(only) or name in only)
        if name == "current":
            yield name, replace(docs, route=route, is_built=is_built)
        else:
            folder = os.path.join(site.folder, f"{prefix}versioned_docs", f"version-{name}")
            yield f"version-{name}", replace(docs, folder=folder, route=route, is_built=is_built)


def locales_of(site: Site, i18n: object, base: str) -> dict[str, str]:
    """For each language's folder, the prefix of its URLs. The folders show the languages if the config does not."""
    top = site.path_in(site.folder, [*strings(setting(i18n, "path")), "i18n"][0])
    listed = setting(i18n, "locales")
    folders = [
        name for name in sorted(site.workspace.listing(top)) if site.workspace.is_folder(os.path.join(top, name))
    ]
    default = [*strings(setting(i18n, "defaultLocale")), "en"][0]
    locales = {}
    for locale in listed if is_literal(listed) else folders:
        own = setting(i18n, "localeConfigs", locale)
        prefix = without_base(base_path(setting(own, "baseUrl")), base).rstrip("/") or f"/{locale}"
        locales[site.path_in(top, [*strings(setting(own, "path")), locale][0])] = "" if locale == default else prefix
    return locales


def is_literal(names: object) -> bool:
    return isinstance(names, list) and names == strings(names)


def _translations(site: Site, section: Section, version: str, locales: dict[str, str]) -> Iterator[Section]:
    suffix = "".join(f"-{name}" for name in strings(section.options.get("id")) if name != "default")
    for locale, prefix in locales.items():
        folder = site.path_in(locale, f"docusaurus-plugin-content-{section.kind}{suffix}/{version}")
        if site.workspace.is_folder(folder):
            yield replace(section, folder=folder, original=section.folder, prefix=prefix)


def _route(*parts: str) -> str:
    return "/" + "".join(f"{name}/" for part in parts for name in part.split("/") if name not in ("", "."))
