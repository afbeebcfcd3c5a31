"""Jekyll, with the plugins that GitHub Pages turns on. A file with front matter is a page; others are copied."""

import os
import posixpath
import re
from collections.abc import Iterator
from datetime import UTC, date, datetime, tzinfo
from fnmatch import fnmatchcase
from functools import cache, cached_property, lru_cache
from typing import Any
from urllib.parse import unquote

from antcrawl.extract.extractor import Reference
from antcrawl.extract.fences import outside_code
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.files import (
    front_matter,
    is_within,
    relative,
    setting,
    strings,
    table,
)
from antcrawl.sources.generators.jekyll_liquid import FILE_TAG, dialect_of, file_tags, fill_in, without_blocks
from antcrawl.sources.generators.site import EXTERNAL, Site, Target, base_path, is_internal, split_link
from antcrawl.sources.generators.templates import (
    computed_headings,
    date_of,
    is_built_with,
    is_in_link,
    moment_of,
    template_ids,
    zone_named,
)
from antcrawl.support.workspace import Workspace

_CONFIGS = ("_config.yml", "_config.yaml", "_config.toml")
_GITHUB_PLUGINS = ("jekyll-relative-links", "jekyll-optional-front-matter", "jekyll-readme-index")
_ALWAYS_EXCLUDED = ("gemfiles", "Gemfile", "vendor/bundle/", "vendor/cache/", "vendor/gems/", "vendor/ruby/")
_FOR_GITHUB = re.compile(
    r"readme|license|licence|copying|code_of_conduct|contributing|issue_template|pull_request_template", re.IGNORECASE
)
_PLUGIN_URLS = {
    "jekyll-feed": ("/feed.xml", "/feed/*.xml"),
    "jekyll-sitemap": ("/sitemap.xml", "/robots.txt"),
    "jekyll-redirect-from": ("/redirects.json",),
    "jekyll-paginate-v2": ("*/page/[0-9]*", "/tag/*", "/category/*"),
    "jekyll-archives": ("/[12][0-9][0-9][0-9]/", "/[12][0-9][0-9][0-9]/??/", "/tag/*", "/category/*"),
}

_MARKDOWN = (".md", ".markdown", ".mkdown", ".mkdn", ".mkd")
# The extensions that a plugin turns into HTML.
_CONVERTERS = {
    "jekyll-asciidoc": (".adoc", ".asciidoc", ".ad"),
    "jekyll-haml": (".haml",),
    "jekyll-org": (".org",),
    "jekyll-pug": (".pug",),
    "jekyll-rst": (".rst",),
    "jekyll-slim": (".slim",),
    "jekyll-textile-converter": (".textile",),
}
_CONVERTER = re.compile(
    r"""def matches\b(.{0,300}?)\bend\b.{0,1000}?def output_ext\b[^"']{0,100}["'](\.\w+)""", re.DOTALL
)
_TEMPLATED = (".xml", ".json", ".txt", ".css", ".js", ".php", ".rss", ".atom", ".ics", ".webmanifest", ".xhtml")
_DATED_NAME = re.compile(r"(\d{2,4}-\d{1,2}-\d{1,2})-(.*)")

_STYLES = {
    "none": "/:categories/:title:output_ext",
    "date": "/:categories/:year/:month/:day/:title:output_ext",
    "ordinal": "/:categories/:year/:y_day/:title:output_ext",
    "pretty": "/:categories/:year/:month/:day/:title/",
    "weekdate": "/:categories/:year/W:week/:short_day/:title:output_ext",
}
_DATE_FORMATS = {
    "year": "%Y", "month": "%m", "day": "%d", "hour": "%H", "minute": "%M", "second": "%S", "short_month": "%b",
    "long_month": "%B", "short_year": "%y", "w_year": "%G", "week": "%V", "w_day": "%u", "short_day": "%a",
    "long_day": "%A", "y_day": "%j",
}  # fmt: skip


class Jekyll(Site):
    page_suffixes = (*_MARKDOWN, ".html", ".htm")
    has_router = False
    rewrites_html = False  # jekyll-relative-links sees only Markdown's own links.

    def __init__(self, folder: str, repository: str, workspace: Workspace) -> None:
        super().__init__(folder, repository, workspace)
        configs = (self.read_config(os.path.join(folder, name)) for name in _CONFIGS)
        self._config = config = next(filter(None, configs), {})
        self.sources = self.path_in(folder, str(config.get("source") or ""))
        self.base = base_path(config.get("baseurl"))
        self._baseurl = self.base.rstrip("/")
        self._converter = str(config.get("markdown") or "kramdown").lower()
        self.markdown = dialect_of(self._converter, str(setting(config, "kramdown", "input") or "GFM").upper() == "GFM")
        self._zone = zone_named(config.get("timezone"))
        self._templates = [self._folder_of("layouts"), self._folder_of("includes")]
        named = config.get("collections")
        self._collections = {"posts": None} | (table(named) or dict.fromkeys(strings(named)))
        gems = self.read(os.path.join(folder, "Gemfile")) or self.read(os.path.join(repository, "Gemfile"))
        gems = re.sub(r"#.*", "", gems)
        self._plugins = {*strings(config.get("plugins")), *strings(config.get("gems"))}
        self._plugins.update(re.findall(r"jekyll-[\w-]+", gems.partition(":jekyll_plugins")[2]))
        # Without a Gemfile, it is GitHub that builds the site.
        self._is_built_by_github = not gems or "github-pages" in gems
        self._plugins.update(_GITHUB_PLUGINS if self._is_built_by_github else ())
        self.alias_keys = ("redirect_from",) if "jekyll-redirect-from" in self._plugins else ()
        self.published_at = "https://pages.github.io/" if self._is_built_by_github else str(config.get("url"))
        self._has_theme = bool(config.get("theme") or config.get("remote_theme"))
        self._matter, self._layout_ids = cache(self._read_matter), cache(self._find_layout_ids)
        self._is_read, self._own_url = cache(self._find_whether_read), cache(self._find_own_url)

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        """Whether the folder is Jekyll's.

        Jupyter Book and Hexo, and Hexo's themes, use the same name for their config.
        """
        of_others = ("_toc.yml", "scaffolds", "source/_posts")
        return not any(workspace.exists(os.path.join(folder, name)) for name in of_others)

    def owns(self, path: str) -> bool:
        if not super().owns(path):
            return False
        if self._is_template(path):
            return True
        if not self._is_read(path):
            return False
        is_for_github = _FOR_GITHUB.fullmatch(_stem(path)) and front_matter(self.read(path)) is None
        return not is_for_github and (self._matter(path) is not None or not path.endswith(_MARKDOWN))

    def files(self) -> Iterator[str]:
        return filter(self._is_read, super().files())

    def urls_of(self, path: str) -> Iterator[str]:
        collection, name = self._place(path)
        matter = self._matter(path)
        if collection not in (None, "posts") and not setting(self._collections, collection, "output"):
            return
        if matter is None:
            template = str(setting(self._collections, collection, "permalink") or "") if collection else ""
            folder = template.partition(":path")[0].replace(":collection", collection) if collection else ""
            yield posixpath.join(folder if ":path" in template else f"/{collection or ''}", name)
        elif not self._is_held_back(path, matter) and (collection != "posts" or _DATED_NAME.match(_stem(path))):
            yield self._own_url(path)
            if self.alias_keys:
                for old in strings(matter.get("redirect_from")):
                    yield "/" + old.lstrip("/") + ".html" * (not old.endswith(("/", ".html", ".htm")))
            if path.endswith(_MARKDOWN) and not collection and front_matter(self.read(path)) is None:
                yield "/" + name  # the plugin that makes it a page leaves the file too

    def likely_urls_of(self, path: str) -> Iterator[str]:
        """Without a `timezone`, a post's day is that of the machine that builds it, which may be its author's."""
        matter = self._matter(path) or {}
        if "date" in matter and "timezone" not in self._config and self._place(path)[0] and self.has_url(path):
            yield self._find_own_url(path, date_of(matter["date"]))

    def draft_url(self, path: str) -> str | None:
        matter = self._matter(path)
        return self._own_url(path) if matter is not None and self._is_held_back(path, matter) else None

    def url_of(self, path: str) -> str:
        return self._own_url(path) if self._matter(path) is not None else super().url_of(path)

    def may_generate(self, url: str) -> bool:
        if self._may_be_converted(url):
            return True
        return any(fnmatchcase(url, pattern) or fnmatchcase(url + "/", pattern) for pattern in self._generated_urls)

    def has_known_ids(self, path: str) -> bool:
        """A page without front matter is as likely to be read on GitHub, whose ids differ from kramdown's."""
        return self._converter == "kramdown" and front_matter(self.read(path)) is not None

    def expand(self, path: str, raw: str, element: str) -> str:
        link = fill_in(raw, self._variables(path)) if "{{" in raw else raw
        return link[1:] if link.startswith("//") and not raw.startswith("//") else link

    def find(self, path: str, link: str, element: str) -> Target | None:
        if element in ("link-tag", "post_url", "include", "include_relative"):
            return self._tagged_file(path, element.removesuffix("-tag"), link)
        if (tag := FILE_TAG.search(link)) and tag[1] in ("link", "post_url") and not EXTERNAL.match(link):
            target = self._tagged_file(path, tag[1], tag[2])
            return target._replace(fragment=link[tag.end() :].partition("#")[2])
        if not is_internal(link):
            return None
        if self._is_template(path) and not link.startswith("/"):
            return Target(path, fault=LinkFault.GENERATED)  # it depends on the page that uses the template
        address, fragment = split_link(link)
        if address and element != "html" and self._links_to_files(path):
            file = self.path_from(path, address)
            if self._is_published(file):
                return Target(file, fragment)
        return super().find(path, self._without_project_name(link), element)

    def references(self, path: str, text: str) -> Iterator[Reference]:
        for tag in file_tags(text) if self._is_template(path) or self._matter(path) is not None else ():
            if tag[1].startswith("include"):
                yield Reference(tag.start(2), tag[2].split()[0], tag[1])
            elif not is_in_link(text, tag.start()):
                yield Reference(tag.start(2), tag[2], tag[1].replace("link", "link-tag"))

    def included(self, path: str, text: str) -> Iterator[str]:
        tags = (tag for tag in file_tags(text) if tag[1].startswith("include"))
        return (self._tagged_file(path, tag[1], tag[2].split()[0]).path for tag in tags)

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        if path.endswith(_MARKDOWN):
            text = without_blocks(text, "raw", "comment", "highlight")
            yield from computed_headings(text)
            text = outside_code(text) if "id=" in text or ":toc" in text else ""
        yield from template_ids(text)
        if ":toc" in text:
            yield AnchorPattern("markdown-toc*")
        yield from self._layout_ids(*self._layout_of(self._matter(path)))

    def _find_layout_ids(self, *layouts: str) -> list[Anchor]:
        ids, templates = list[Anchor](), list(layouts)
        for template in templates:
            ids += template_ids(text := self.read(template), is_layout=True)
            used = (*self._layout_of(front_matter(text)), *self.included(template, text))
            templates += [one for one in used if one not in templates]
        return ids

    def _folder_of(self, kind: str) -> str:
        return self.path_in(self.sources, str(self._config.get(f"{kind}_dir") or f"_{kind}"))

    def _is_template(self, path: str) -> bool:
        return any(is_within(path, folder) for folder in self._templates)

    def _layout_of(self, matter: dict[str, Any] | None) -> list[str]:
        return [self.path_in(self._templates[0], f"{name}.html") for name in strings(setting(matter, "layout"))]

    def _place(self, path: str) -> tuple[str | None, str]:
        """The file's collection, if it has one, and its path within that or the site."""
        name = relative(path, self.sources)
        inner = name.removeprefix(f"{self._config.get('collections_dir')}/")
        first, _, rest = inner.partition("/")
        if first.startswith("_") and first[1:] in self._collections:
            return first[1:], rest
        return ("posts", inner.partition("/_posts/")[2]) if "/_posts/" in inner else (None, name)

    def _find_whether_read(self, path: str) -> bool:
        name, included = relative(path, self.sources), [*strings(self._config.get("include")), ".htaccess"]
        if not is_within(path, self.sources):
            return False
        if name in included:
            return True
        excluded = (*strings(self._config.get("exclude")), *_ALWAYS_EXCLUDED, f"{self._config.get('destination')}/")
        if any(name.startswith(one.lstrip("/")) or fnmatchcase(name, one) for one in excluded if one.strip("/")):
            return False
        special = (part for part in self._place(path)[1].split("/") if part[:1] in "._#~" or part.endswith("~"))
        return all(any(fnmatchcase(part, one.strip("/")) for one in included) for part in special)

    def _is_published(self, path: str) -> bool:
        return self.workspace.is_file(path) and self._is_read(path) and self.has_url(path)

    def _is_held_back(self, path: str, matter: dict[str, Any]) -> bool:
        """Tell whether a page is unpublished, or is a post whose time has not come. GitHub publishes those."""
        if matter.get("published") is False and not self._config.get("unpublished"):
            return True
        moment = self._place(path)[0] and _moment(_stem(path), matter, self._zone)
        return bool(moment and moment > datetime.now(UTC) and not self._publishes_future)

    @cached_property
    def _publishes_future(self) -> bool:
        return bool(self._config.get("future", self._is_built_by_github)) or is_built_with(self, "--future")

    @cached_property
    def _converted(self) -> dict[str, str]:
        """For each extension that a converter takes, the one that it gives."""
        named = re.findall(r"\w+", str(self._config.get("markdown_ext") or ""))
        pages = [f".{name.lower()}" for name in named] or [*_MARKDOWN]
        pages += (extension for plugin in self._plugins for extension in _CONVERTERS.get(plugin, ()))
        converted = dict.fromkeys(pages, ".html") | {".scss": ".css", ".sass": ".css", ".coffee": ".js"}
        for path in self.walk(self._folder_of("plugins")):
            for test, output in _CONVERTER.findall(self.read(path)):
                names = re.findall(r"""(?:[\\"']\.\(?(?:\?:)?|\|)(\w+)""", test)
                converted |= {f".{name.lower()}": output for name in names}
        return converted

    def _may_be_converted(self, url: str) -> bool:
        """Tell whether a file of this name has front matter, and an extension that only some plugin can know."""
        folder, stem = os.path.split(os.path.splitext(self.path_in(self.sources, url))[0])
        names = self.workspace.listing(folder) if is_within(folder, self.sources) else ()
        paths = (os.path.join(folder, name) for name in names if name.startswith(stem + "."))
        unknown = (path for path in paths if self._is_read(path) and self._matter(path) is None)
        return any(b"---" in self.workspace.head(path, 16) for path in unknown)

    def _read_matter(self, path: str) -> dict[str, Any] | None:
        """The front matter over its defaults; None for a file that is only copied."""
        extension = os.path.splitext(path)[1].lower()
        is_text = extension in self.page_suffixes or extension in self._converted
        is_text = is_text or (extension in _TEMPLATED and b"---" in self.workspace.head(path, 16))
        matter = front_matter(self.read(path)) if is_text else None
        if matter is None and extension in _CONVERTERS["jekyll-asciidoc"] and is_text:
            matter = {}  # AsciiDoc has a header of its own.
        if matter is None and path.endswith(self.page_suffixes):
            matter = self._implied_matter(path)
        return None if matter is None else self._defaults(path) | matter

    def _implied_matter(self, path: str) -> dict[str, Any] | None:
        collection, name = self._place(path)
        if collection or not path.endswith(_MARKDOWN):
            return {} if collection == "posts" else None
        if _stem(path).lower() == "readme" and "jekyll-readme-index" in self._plugins:
            indexes = (os.path.join(os.path.dirname(path), "index" + suffix) for suffix in self.page_suffixes)
            if not any(map(self.workspace.exists, indexes)):
                return {"permalink": posixpath.dirname(name) + "/"}
        is_optional = "jekyll-optional-front-matter" in self._plugins
        return {} if is_optional and not _FOR_GITHUB.fullmatch(posixpath.splitext(name)[0]) else None

    def _defaults(self, path: str) -> dict[str, Any]:
        name, kind = relative(path, self.sources), self._place(path)[0] or "pages"
        name = name.removeprefix(f"{self._config.get('collections_dir')}/")
        return {
            key: value
            for scope, wanted, values in self._sets_of_defaults
            if wanted in (None, kind) and (not scope or fnmatchcase(name, scope) or fnmatchcase(name, scope + "/*"))
            for key, value in values.items()
        }

    @cached_property
    def _sets_of_defaults(self) -> list[tuple[str, object, dict[str, Any]]]:
        """Give each set's path, its type of page and its values. The most specific comes last."""
        sets = self._config.get("defaults")
        found = [
            (str(setting(one, "scope", "path") or "").strip("/."), setting(one, "scope", "type"), values)
            for one in (sets if isinstance(sets, list) else ())
            if isinstance(values := setting(one, "values"), dict)
        ]
        return sorted(found, key=lambda one: (len(one[0]), one[1] is not None))

    def _find_own_url(self, path: str, day: date | None = None) -> str:
        matter = self._matter(path) or {}
        (collection, name), style = self._place(path), str(self._config.get("permalink") or "date")
        stem, extension = posixpath.splitext(name)
        name = stem + self._converted.get(extension.lower(), extension)
        if collection is None:
            return _page_url(name, matter, style)
        above = relative(path, self.sources).removeprefix(f"{self._config.get('collections_dir')}/")
        folders = above.partition("_posts/")[0].split("/")[:-1] if collection == "posts" else []
        template = next(iter(strings(setting(self._collections, collection, "permalink"))), None)
        day = day or _moment(_stem(path), matter, self._zone) or date.today()
        return _document_url(collection, name, matter, style, template, folders, day)

    def _variables(self, path: str) -> dict[str, str]:
        """The site's own origin is left out, so that links which begin with it are checked here."""
        values = {f"site.{key}": value for key, value in self._config.items() if isinstance(value, str)}
        if not self._is_template(path):
            values["page.url"] = self.url_of(path)
        return values | {"site.url": "", "site.baseurl": self._baseurl, "site.github.url": self._baseurl}

    def _links_to_files(self, path: str) -> bool:
        options = self._config.get("relative_links")
        is_on = "jekyll-relative-links" in self._plugins and setting(options, "enabled") is not False
        return (
            is_on and path.endswith(_MARKDOWN) and (not self._place(path)[0] or bool(setting(options, "collections")))
        )

    def _without_project_name(self, link: str) -> str:
        """The link without the project's name.

        GitHub Pages publishes a project under its name, and sets `baseurl` itself.
        """
        if "baseurl" in self._config or self.workspace.exists(os.path.join(self.sources, "CNAME")):
            return link
        project = "/" + posixpath.basename(str(self._config.get("repository") or os.path.basename(self.repository)))
        is_prefixed = link.startswith(project + "/") and not self.lookup(split_link(link)[0])
        return link.removeprefix(project) if is_prefixed else link

    def _tagged_file(self, path: str, tag: str, name: str) -> Target:
        if tag == "include_relative" and any(is_within(path, folder) for folder in self._templates):
            return Target(self.beside(path, name), fault=LinkFault.GENERATED)  # It lies beside the page.
        if tag == "include_relative":
            return self.file_at(self.beside(path, name))
        if tag == "include":
            file = self.path_in(self._templates[1], name)
            return Target(
                file, fault=LinkFault.GENERATED if self._has_theme and not self.workspace.exists(file) else None
            )
        if tag == "post_url":
            if post := self._posts.get(name.rpartition("/")[2]):
                return Target(post)
            return Target(self.path_in(self.sources, f"_posts/{name}"), fault=LinkFault.NO_PAGE)
        file = self.path_in(self.sources, name)
        if not self.workspace.exists(file) and name.startswith("_"):
            file = self.path_in(self.sources, f"{self._config.get('collections_dir') or ''}/{name}")
        if {".", ".."}.intersection(name.split("/")):  # Jekyll compares the name as it is written.
            return Target(file, fault=LinkFault.NO_PAGE)
        return Target(file) if self._is_published(file) else self.missing(file)

    @cached_property
    def _posts(self) -> dict[str, str]:
        posts = (path for path in self.files() if self._place(path)[0] == "posts")
        return {_stem(path): path for path in posts if self._is_published(path)}

    @cached_property
    def _generated_urls(self) -> list[str]:
        """Shell patterns for what plugins and the theme add."""
        patterns = [pattern for plugin in self._plugins for pattern in _PLUGIN_URLS.get(plugin, ())]
        templates = strings(list(table(setting(self._config, "jekyll-archives", "permalinks")).values()))
        templates += strings(setting(self._config, "feed", "path"))
        templates += strings(self._config.get("paginate_path", "/page:num")) if self._config.get("paginate") else []
        for template in templates:
            patterns += ["/" + re.sub(r":\w+", "*", re.sub(":num|:year", "[0-9]*", template)).strip("/") + "/"]
        if self._has_theme:
            patterns += ["/assets/*.css", "/assets/*.js"]
        for path in self.walk(self._folder_of("plugins")):
            if "Generator" in (code := self.read(path)):  # its pages most likely go to a folder that it names
                patterns += [f"/{word}/*" for word in re.findall(r"""["']/?([\w-]+)["'/]""", code)]
        return patterns


def _stem(path: str) -> str:
    return os.path.splitext(os.path.basename(path))[0]


def _page_url(name: str, matter: dict[str, Any], style: str) -> str:
    """A page's URL. `name` is the file's path in the site, and `style` the site's `permalink` setting."""
    folder, stem, extension = _split(name)
    if extension != ".html":
        template = "/:path/:basename:output_ext"
    else:
        template = "/:path/" if stem == "index" else "/:path/:basename" + _ending(style)
    values = {"path": folder, "basename": stem, "output_ext": extension}
    return _fill(str(matter.get("permalink") or template), values)


def _document_url(
    collection: str, name: str, matter: dict[str, Any], style: str, template: str | None, folders: list[str], day: date
) -> str:
    """The URL of a document in a collection.

    `name` is the path in the collection, and `template` its `permalink`. `folders` above `_posts` are categories.
    """
    folder, stem, extension = _split(name)
    dated = _DATED_NAME.fullmatch(stem)
    slug = str(matter.get("slug") or (dated[2] if dated else stem))
    named = matter.get("category") or matter.get("categories") or []
    named = named if isinstance(named, list) else [named] if "category" in matter else str(named).split()
    categories = list(dict.fromkeys(str(one).lower() for one in (*folders, *named)))
    values = _date_values(day) | {
        "i_day": str(day.day),
        "i_month": str(day.month),
        "collection": collection,
        "path": posixpath.join(folder, stem),
        "output_ext": extension,
        "name": _slugify(stem),
        "slug": _slugify(slug),
        "title": re.sub(r"[^\w.~!$&'()+,;=@]+", "-", slug).strip("-"),
        "categories": "/".join(categories),
        "slugified_categories": "/".join(map(_slugify, categories)),
    }
    usual = _STYLES.get(style, style) if collection == "posts" else "/:collection/:path" + _ending(style)
    return _fill(str(matter.get("permalink") or _STYLES.get(template or "", template) or usual), values)


@lru_cache(maxsize=256)
def _date_values(day: date) -> dict[str, str]:
    return {key: day.strftime(form) for key, form in _DATE_FORMATS.items()}


def _slugify(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text).strip("-").lower()


def _split(name: str) -> tuple[str, str, str]:
    """The folder, the name without its extension, and the extension."""
    return posixpath.dirname(name), *posixpath.splitext(posixpath.basename(name))


def _moment(stem: str, matter: dict[str, Any], zone: tzinfo) -> datetime | None:
    """A document's time in the site's zone. YAML takes a time with seconds and without a zone for UTC."""
    written, dated = matter.get("date"), _DATED_NAME.fullmatch(stem)
    moment = moment_of(written, UTC if isinstance(written, datetime) else zone) or moment_of(dated and dated[1], zone)
    try:
        return moment and moment.astimezone(zone)
    except OverflowError:
        return None


def _ending(style: str) -> str:
    template = _STYLES.get(style, style)
    return "/" if template.endswith("/") else ":output_ext" * template.endswith(":output_ext")


def _fill(template: str, values: dict[str, str]) -> str:
    keys = re.compile(":(" + "|".join(sorted(values, key=len, reverse=True)) + ")")
    url = re.sub(r"/+", "/", "/" + keys.sub(lambda key: values[key[1]], unquote(template)))
    return url if url.endswith(("/", values["output_ext"])) else url + values["output_ext"]
