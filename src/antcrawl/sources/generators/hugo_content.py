"""Hugo's content tree: its pages, sections and bundles, and the URL of each."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from fnmatch import fnmatchcase
from functools import cache, partial
from typing import Any

from antcrawl.sources.generators.files import front_matter, relative, setting, strings, tables
from antcrawl.sources.generators.hugo_config import HugoMount, languages_of, lower_keys
from antcrawl.sources.generators.hugo_markup import json_matter
from antcrawl.sources.generators.site import Site
from antcrawl.sources.generators.templates import is_built_with, moment_of, zone_named
from antcrawl.support.config_patterns import config_pattern

PAGE_SUFFIXES = (".md", ".markdown", ".mdown", ".html", ".htm", ".adoc", ".org", ".rst", ".pdc")

_DATE_TOKENS = {
    "year": "%Y", "month": "%m", "day": "%d", "monthname": "%B", "weekday": "%w", "weekdayname": "%A",
    "2006": "%Y", "06": "%y", "01": "%m", "02": "%d", "Jan": "%b", "January": "%B",
}  # fmt: skip
# For each of a page's dates, the keys that give it unless the config names others, and the other spellings of each.
_DATE_KEYS = {
    "date": ("date", "publishdate", "lastmod"),
    "publishdate": ("publishdate", "date"),
    "expirydate": ("expirydate",),
}
_DATE_ALIASES = {"publishdate": ("pubdate", "published"), "lastmod": ("modified",), "expirydate": ("unpublishdate",)}
_DATED_NAME = re.compile(r"(\d{4}-\d\d-\d\d)[ _-]*(.*)")
_TOKEN = re.compile(r":(\w+)(?:\[([\w:]*)\])?")


@dataclass(eq=False)
class HugoPage:
    path: str  # This is its file, or its folder for a section that has no `_index.md`.
    language: str
    name: str  # its path in the content tree, without a suffix: "/docs/setup", or "/" for the home page
    form: str  # "index" for a leaf bundle, "_index" for a section, otherwise ""
    matter: dict[str, Any] = field(default_factory=dict)

    @property
    def folder(self) -> str:
        return self.name if self.form else posixpath.dirname(self.name)


class Content:
    def __init__(self, config: dict[str, Any], mounts: list[HugoMount], site: Site) -> None:
        self._config = config
        self.languages = languages_of(config)
        self.pages: dict[str, HugoPage] = {}  # by file
        # A file has copies if it is also mounted elsewhere, or for other languages.
        self.copies: dict[str, list[HugoPage]] = {}
        self.resources: dict[str, str] = {}  # by file: its path in the content tree
        self.sections: dict[str, list[HugoPage]] = {}  # by folder: those that have no file
        self._named: dict[tuple[str, str], HugoPage] = {}
        self._now, self._zone = datetime.now(UTC), zone_named(config.get("timezone"))
        self._is_built_with = cache(partial(is_built_with, site))
        self._cascades = cache(self._find_cascades)
        self._ignored = [config_pattern(one) for one in strings(config.get("ignorefiles")) if _is_pattern(one)]
        self.is_draft = cache(self._is_draft)
        self.is_published, self.url_of = cache(self._is_published), cache(self._url_of)
        for mount in mounts:
            for path in site.walk(mount.source) if site.workspace.is_folder(mount.source) else [mount.source]:
                name = posixpath.normpath(f"/{mount.target.partition('/')[2]}/{relative(path, mount.source)}")
                if (
                    site.workspace.is_file(path)
                    and "/." not in name
                    and not any(one.search(path.removeprefix(site.repository)) for one in self._ignored)
                ):
                    self._add(path, "/" + name.lstrip("/"), mount.language or self.languages[0], site.read)
        for page in list(self.pages.values()):
            self._add_sections_above(page)
        self._by_last_name = {(key[0], posixpath.basename(key[1])): page for key, page in self._named.items()}

    def get_page(self, origin: HugoPage | None, reference: str, language: str = "") -> HugoPage | None:
        """Find a page as `ref` and `.GetPage` do: beside the origin, then from the root, then by its bare name."""
        language = language or (origin.language if origin else self.languages[0])
        name = re.sub(r"(?:^|(?<=/))_?index$", "", self._without_suffixes(reference)[0])
        beside = [origin.folder] if origin and not reference.startswith("/") else []
        if origin and beside and origin.form == "index":
            beside.append(posixpath.dirname(origin.name))
        for folder in (*beside, "/"):
            key = _key("/" + posixpath.normpath(posixpath.join(folder, name)).lstrip("/"))
            if page := self._named.get((language, key)):
                return page
        return self._by_last_name.get((language, _key(name)))

    def bundle_of(self, language: str, name: str) -> HugoPage | None:
        """The nearest bundle or section that holds this path."""
        return next((page for page in self._above(language, name) if page.form), None)

    def _is_published(self, page: HugoPage) -> bool:
        if any(above.form == "index" for above in self._above(page.language, page.name)):
            return False  # It is a resource of that bundle.
        is_hidden = self.is_draft(page) or page.matter.get("headless") is True
        return not is_hidden and self.render_of(page) not in ("never", "link", False)

    def render_of(self, page: HugoPage) -> object:
        return setting(self._value(page, "build") or self._value(page, "_build"), "render")

    def _is_draft(self, page: HugoPage) -> bool:
        """Tell whether a page is held back: it is a draft, has expired, is not due yet, or its language is off."""
        config, is_marked = self._config, self._value(page, "draft") in (True, "true")
        is_off = setting(config, "languages", page.language, "disabled") is True
        if (
            (is_marked and not config.get("builddrafts"))
            or is_off
            or page.language in strings(config.get("disablelanguages"))
        ):
            return True
        start = self._date(page, "publishdate") or self._date(page, "date")
        if start and start > self._now and not (config.get("buildfuture") or self._is_built_with(_flag("Future"))):
            return True
        end = self._date(page, "expirydate")
        return bool(
            end and end < self._now and not (config.get("buildexpired") or self._is_built_with(_flag("Expired")))
        )

    def _date(self, page: HugoPage, kind: str) -> datetime | None:
        for named in strings(setting(self._config, "frontmatter", kind)) or [":default"]:
            for key in _DATE_KEYS[kind] if named == ":default" else [named.lower()]:
                dated = key == ":filename" and _DATED_NAME.fullmatch(posixpath.basename(page.name))
                values = [dated[1]] if dated else (self._value(page, one) for one in (key, *_DATE_ALIASES.get(key, ())))
                if moment := next(filter(None, (moment_of(value, self._zone) for value in values if value)), None):
                    return moment
        return None

    def aliases_of(self, page: HugoPage, prefix: str) -> Iterator[str]:
        """The URLs that redirect to a page. `prefix` goes before those that are written from the root."""
        folder = posixpath.dirname(self.url_of(page).rstrip("/")) or "/"
        for alias in strings(self._value(page, "aliases")):
            url = posixpath.normpath(prefix + alias if alias.startswith("/") else posixpath.join(folder, alias))
            yield url if url.endswith(".html") else url + ".html" if self.is_ugly(page) else url.rstrip("/") + "/"

    def ways_home(self, page: HugoPage) -> list[str]:
        """For the default language's home page, the URL with or without a prefix that redirects to it."""
        if page.name != "/" or page.language != self.languages[0]:
            return []
        return ["/"] if self.prefix_of(page.language) else [f"/{page.language}/"] * (len(self.languages) > 1)

    def is_ugly(self, page: HugoPage) -> bool:
        ugly = self._config.get("uglyurls")
        return ugly is True or setting(ugly, page.name.split("/")[1]) is True

    def parameter(self, page: HugoPage, name: str) -> str:
        """The text that the `param` shortcode gives, or nothing."""
        first, *rest = name.lower().split(".")
        places = (self._value(page, first), setting(self._value(page, "params"), first))
        values = (setting(one, *rest) for one in (*places, setting(self._config, "params", first)))
        return next((value for value in values if isinstance(value, str)), "")

    def _url_of(self, page: HugoPage) -> str:
        prefix = self.prefix_of(page.language)
        if own := strings(self._value(page, "url")):
            url = self._expand(own[0], page) if ":" in own[0] else own[0]
            url = url if url.startswith("/") else f"{prefix}/{url}"
            return url if url.endswith("/") or posixpath.splitext(url)[1] else url + "/"
        if pattern := self._permalink(page):
            url = self._expand(pattern, page)
        elif page.form != "_index" and (slug := self._value(page, "slug")):
            url = f"{posixpath.dirname(page.name)}/{slug}"
        else:
            url = page.name
        url = re.sub(r"/+", "/", f"{prefix}/{self.urlize(url)}/")
        is_ugly = self.is_ugly(page)
        return url[:-1] + ".html" * is_ugly if (is_ugly and page.form != "_index") or url.endswith(".html/") else url

    def urls_of_resource(self, name: str, in_drafts: bool = False) -> Iterator[str]:
        for language in self.languages:
            if (bundle := self.bundle_of(language, name)) and self.is_draft(bundle) == in_drafts:
                folder = self.url_of(bundle).removesuffix("index.html").removesuffix(".html").rstrip("/")
                yield folder + "/" + name[len(bundle.name) :].lstrip("/")

    def prefix_of(self, language: str) -> str:
        in_root = language == self.languages[0] and not self._config.get("defaultcontentlanguageinsubdir")
        return "" if in_root or setting(self._config, "languages", language, "baseurl") else f"/{language}"

    def urlize(self, text: str) -> str:
        if self._config.get("removepathaccents"):
            text = "".join(char for char in unicodedata.normalize("NFD", text) if not unicodedata.combining(char))
        kept = (char for char in text if char in " /._#+~@-" or unicodedata.category(char)[0] in "LMN")
        text = re.sub(r" *- *| +", "-", "".join(kept).strip())
        return text if self._config.get("disablepathtolower") else text.lower()

    def _add(self, path: str, name: str, language: str, read: Callable[[str], str]) -> None:
        if not name.endswith(PAGE_SUFFIXES):
            self.resources.setdefault(path, name)
            return
        name, own_language = self._without_suffixes(name)
        form = posixpath.basename(name) if posixpath.basename(name) in ("index", "_index") else ""
        page = HugoPage(path, own_language or language, posixpath.dirname(name) if form else name, form)
        page.form = "_index" if page.name == "/" else form
        text = read(path)
        page.matter = lower_keys(json_matter(text)[0] or front_matter(text) or {})
        if self.pages.setdefault(path, page) is not page:
            self.copies.setdefault(path, []).append(page)
        self._named.setdefault((page.language, _key(page.name)), page)

    def _add_sections_above(self, page: HugoPage) -> None:
        """The home page and the top-level sections exist even without a file."""
        folder, name = os.path.dirname(page.path), page.folder
        while True:
            if name.count("/") == 1 and (page.language, _key(name)) not in self._named:
                section = self._named[page.language, _key(name)] = HugoPage(folder, page.language, name, "_index")
                self.sections.setdefault(folder, []).append(section)
            if name == "/":
                return
            folder, name = os.path.dirname(folder), posixpath.dirname(name)

    def _without_suffixes(self, name: str) -> tuple[str, str]:
        """Split a name such as `setup.fr.md` into `setup` and its language, `fr`."""
        if not name.endswith(PAGE_SUFFIXES):
            return name, ""
        name = posixpath.splitext(name)[0]
        stem, language = posixpath.splitext(name)
        return (stem, language[1:].lower()) if language[1:].lower() in self.languages else (name, "")

    def _above(self, language: str, name: str) -> Iterator[HugoPage]:
        while name != "/":
            if page := self._named.get((language, _key(name := posixpath.dirname(name)))):
                yield page

    def _value(self, page: HugoPage, key: str) -> Any:
        """A value from the page's front matter, or else from the nearest `cascade` that applies to it."""
        if key in page.matter:
            return page.matter[key]
        return next((one[key] for one in self._cascades(page) if key in one), None)

    def _find_cascades(self, page: HugoPage) -> list[dict[str, Any]]:
        holders = [page.matter, *(above.matter for above in self._above(page.language, page.name)), self._config]
        return [one for holder in holders for one in tables(holder.get("cascade")) if _is_target(one, page)]

    def _permalink(self, page: HugoPage) -> str | None:
        own = setting(self._config, "languages", page.language, "permalinks")
        for patterns in (own, self._config.get("permalinks")) if page.name != "/" else ():
            if isinstance(patterns, list):
                return next((str(one.get("pattern")) for one in tables(patterns) if _is_target(one, page)), None)
            section = page.name.split("/")[1].lower() if page.name.count("/") > 1 or page.form == "_index" else "/"
            kind = "section" if page.form == "_index" else "page"
            if found := strings(setting(patterns, kind, section) or (kind == "page" and setting(patterns, section))):
                return found[0]
        return None

    def _expand(self, pattern: str, page: HugoPage) -> str:
        file_name = posixpath.basename(page.name)
        dated = _DATED_NAME.fullmatch(file_name)
        if ":filename" not in strings(setting(self._config, "frontmatter", "date")):
            dated = None
        day = self._date(page, "date") or date.min
        slug = str(self._value(page, "slug") or (dated[2] if dated else ""))
        title = str(self._value(page, "title") or "")
        chain = [*reversed(list(self._above(page.language, page.name))), page]
        sections = [one for one in chain if one.form == "_index" and one.name != "/"]
        names = sections[-1].name.split("/")[1:] if sections else []
        slugs = [str(one.matter.get("slug") or one.matter.get("title") or one.name.split("/")[-1]) for one in sections]
        values = {token: [day.strftime(form).zfill(4 * (form == "%Y"))] for token, form in _DATE_TOKENS.items()} | {
            "1": [str(day.month)],
            "2": [str(day.day)],
            "yearday": [str(day.timetuple().tm_yday)],
            "section": names[:1],
            "sections": names,
            "sectionslug": slugs[:1],
            "sectionslugs": slugs,
            "title": [title],
            "slug": [slug or title],
        }
        for token in ("filename", "contentbasename"):
            values |= {token: [file_name], f"slugor{token}": [slug or file_name]}
        return _TOKEN.sub(lambda one: self.urlize("/".join(_sliced(values.get(one[1], []), one[2]))), pattern)


def _flag(name: str) -> str:
    """A pattern for an option such as `--buildFuture`, or `-F`."""
    return rf"--build{name}|HUGO_BUILD{name.upper()}|\bhugo\b.* -[DEF]*{name[0]}[DEF]*\b"


def _is_pattern(text: str) -> bool:
    """Tell whether Python can read one of Go's regular expressions."""
    try:
        return bool(re.compile(text))
    except (re.error, RecursionError, OverflowError):
        return False


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).lower().replace(" ", "-")


def _sliced(parts: list[str], bounds: str | None) -> list[str]:
    start, colon, end = (bounds or ":").replace("last", "-1").partition(":")
    first, last = (int(bound) if re.fullmatch(r"-?\d{1,3}", bound) else None for bound in (start, end))
    return parts[first:last] if colon else parts[first:][:1]


def _is_target(entry: dict[str, Any], page: HugoPage) -> bool:
    """Does an entry of `cascade` or `permalinks` apply to the page?"""
    target = entry.get("target") or entry.get("_target")
    kind = "home" if page.name == "/" else "section" if page.form == "_index" else "page"
    wanted = {
        _key(page.name): strings(setting(target, "path")),
        kind: strings(setting(target, "kind")),
        page.language: strings(setting(target, "lang") or setting(target, "sites", "matrix", "languages")),
    }
    return all(
        not globs or any(fnmatchcase(value, one) for glob in globs for one in glob.strip("{}").split(","))
        for value, globs in wanted.items()
    )
