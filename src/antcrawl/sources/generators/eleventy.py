"""Eleventy: each template in the input folder is a page, at its path or at the `permalink` that its data gives."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cache, cached_property
from typing import Any

from msgspec.structs import replace as changed

from antcrawl.extract.dialect import blank
from antcrawl.extract.fences import fenced_lines, outside_code
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.files import is_within, relative, strings, table
from antcrawl.sources.generators.layout import Layout, LayoutSite
from antcrawl.sources.generators.scripts import first, glob_pattern, read_script
from antcrawl.sources.generators.site import Target, base_path, split_link, without_base
from antcrawl.sources.generators.templates import any_slug, computed_headings, hide_tag, template_ids
from antcrawl.support.config_patterns import config_pattern

_SUFFIXES = ("js", "mjs", "cjs", "ts")
_CONFIGS = (".eleventy.js", *(f"eleventy.config.{end}" for end in _SUFFIXES))
_TAG = re.compile(r"\{%-? *comment\b.{0,5000}?endcomment *-?%\}|\{#\s.{0,5000}?#\}|\{%.{0,1000}?%\}", re.DOTALL)
# These blocks may hold code. A variable's name, or the filter that it is given to, says whether it does.
_BLOCK = re.compile(r"\{%-? *(set(?= +\w+ *-?%)|capture|highlight)\b *(\w*).{0,10000}?\{%-? *end\1 *-?%\}", re.DOTALL)
_NAMES_CODE = re.compile(r"code|snippet|source", re.IGNORECASE)
_SHOWN_AS_CODE = re.compile(r"\{\{-? *(\w+) *\|[^{}]{0,200}?\b(?:highlight|escape)")
_EXPRESSION = re.compile(r"\{\{.*?\}\}|\$\{.*?\}|\{%.*%\}", re.DOTALL)
_OF_THE_PAGE = re.compile(r"\{\{-? *page\.(fileSlug|filePathStem) *(?:\| *slug(?:ify)? *)?-?\}\}")
_SLUGGED = re.compile(r"\{\{-? *([\w.]+) *\| *slug(?:ify)? *-?\}\}")
_WORDS = re.compile(r"[A-Za-z\d][a-z\d]*(?: [A-Za-z\d][a-z\d]*)*", re.ASCII)
_OWN_FILTER = re.compile(r"""Filter\(\s*["']slug""")
_COPY = re.compile(r"addPassthroughCopy\(((?:[^()]++|\([^()]*+\))*+)\)")
_PERMALINK_IN_CODE = re.compile(r"""\bpermalink\b["']?(?:\s*[:=]\s*(?:(false)|["'`]([^"'`\n]*)["'`]))?""")
_HEADING = re.compile(r"^#{1,6} +(\S.{0,200})", re.MULTILINE)
_MAKES_CONTENT = re.compile(r"\{%-? *(?:include|render\w*|for)\b|\{\{ *content|^<[a-z]+-[\w-]+", re.MULTILINE)
_VERSION = re.compile(r"/(?:v\d+|\d+\.[\dx]+)(?:\.[\dx]+)*(?=/|$)")
_UNKNOWN = "{{ unknown }}"


def _without_fences(text: str) -> str:
    lines = text.split("\n")
    fenced = fenced_lines(lines)
    return "\n".join(line for index, line in enumerate(lines) if index not in fenced)


def _without_tags(text: str) -> str:
    as_code = set(_SHOWN_AS_CODE.findall(text))

    def hide_code(block: re.Match[str]) -> str:
        is_code = block[1] == "highlight" or block[2] in as_code or _NAMES_CODE.search(block[2])
        return blank(block[0]) if is_code else block[0]

    return _TAG.sub(hide_tag, _BLOCK.sub(hide_code, text)) if "{" in text else text


class Eleventy(LayoutSite):
    layout = Layout(
        suffixes=(".md", ".html", ".njk", ".liquid", ".webc", ".hbs", ".ejs", ".pug", ".11ty.js", ".11ty.cjs"),
        generated=r".*\.(?:css|m?js|xml|json|txt|woff2?|webmanifest)",  # Bundlers and plugins write these.
        index_names=("index",),
        dropped=r"\.11ty$",
        relative_links="url",
    )
    markdown = replace(
        LayoutSite.markdown,
        bare_urls=False,
        indented_code=False,
        attributes=True,
        prepare=_without_tags,
    )

    def configured(self, layout: Layout) -> Layout:
        # The config's name may begin with a dot, and its parts may lie in a folder of their own.
        paths = [os.path.join(self.folder, name) for name in _CONFIGS]
        texts = [self.workspace.text(path) for path in paths if self.workspace.stays_in(path, self.repository)]
        for name in ("config", "_config", "_11ty", "src/_config", "src/_11ty"):
            texts += (
                self.read(path) for path in self.walk(self.path_in(self.folder, name)) if path.endswith(_SUFFIXES)
            )
        self._script = script = "\n".join(texts)
        config, commands = read_script(script), self.read(os.path.join(self.folder, "package.json"))
        folders = table(first(config, "dir"))

        def folder(key: str, default: str) -> str:
            called = re.search(rf"""set{key.title()}Directory\(\s*["']([^"']+)""", script)
            given = re.search(rf"""eleventy[^"\n]*--{key}[= ]([\w./-]+)""", commands)
            name = re.search(rf"\b{key}: *(\w+)", script)
            named = name and re.search(rf"""\bconst {name[1]} = [^"'\n]*["']([^"']+)["']\)?;?\n""", script)
            written = [found[1] for found in (given, called) if found] + strings(folders.get(key))
            return next(iter(written), named[1] if named else default)

        pages = self.path_in(self.folder, folder("input", "."))
        self._templates = {self.path_in(pages, folder(key, "_includes")) for key in ("includes", "layouts")}
        ignored = [
            line.strip()
            for top in {self.folder, pages}
            for line in self.workspace.text(os.path.join(top, ".eleventyignore")).split("\n")
        ]
        # One that is indented further mostly depends on a condition.
        ignored += re.findall(r"""(?m)^(?:\t|  )\w+\.ignores\.add\(\s*["']([^"']+)""", script)
        hidden = [
            self.path_in(self.folder, one) for one in (*ignored, folder("output", "_site")) if one[:1] not in "#!"
        ]
        hidden += [*self._templates, self.path_in(pages, folder("data", "_data"))]
        self._base = base_path(first(config, "pathPrefix"))
        self._shared_data = cache(self._read_shared_data)
        self.makes_own_ids = True
        return changed(
            layout,
            pages=pages,
            excluded=tuple(relative(one, pages) + end for one in hidden for end in ("", "/**")),
            source_links="InputPathToUrl" in script,
            shares_host=self._base != "/" or bool(re.search(r"\bpathPrefix\b(?!: *[\"'])", script)),
        )

    def owns(self, path: str) -> bool:
        """A file such as a README is written for GitHub, unless it has front matter."""
        is_for_github = os.path.basename(path)[:-3].isupper() and not self.read(path).startswith("---")
        return super().owns(path) and not is_for_github

    def files(self) -> Iterator[str]:
        yield from self._copies
        yield from super().files()

    def urls_of(self, path: str) -> Iterator[str]:
        yield from self._copies.get(path, ()) if not self.is_page(path) else ()
        yield from super().urls_of(path)
        yield from self._copies.get(path, ())

    def page_urls(self, path: str) -> Iterator[str]:
        permalink = self._permalink(path)
        if permalink is None or _EXPRESSION.search(permalink):
            yield from super().page_urls(path)
        elif permalink:
            yield "/" + permalink.removeprefix("./").lstrip("/").removesuffix("index.html")

    def has_computed_url(self, path: str) -> bool:
        return self.is_page(path) and bool(_EXPRESSION.search(self._permalink(path) or ""))

    def route_of(self, stem: str) -> str:
        return super().route_of(re.sub(r"(?:^|(?<=/))([^/]+)/\1$", r"\1/index", stem))

    def may_generate(self, url: str) -> bool:
        return (
            super().may_generate(url)
            or url.rstrip("/") in self._without_versions
            or any(one.fullmatch(url.removesuffix("index.html").rstrip("/")) for one in self._computed_urls)
        )

    def find(self, path: str, link: str, element: str) -> Target | None:
        address, fragment = split_link(link)
        if self.layout.source_links and address.endswith(self.page_suffixes):  # It may begin at either folder.
            places = (self.beside(path, address), *(self.path_in(top, address) for top in (self.sources, self.folder)))
            if source := next((one for one in places if self.workspace.is_file(one) and self.has_url(one)), None):
                return Target(source, fragment)
        return super().find(path, without_base(link, self._base), element)

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        """Eleventy gives headings no ids. The plugins that do so differ in all but the words."""
        yield from self._template_ids
        yield from template_ids(text)
        yield from computed_headings(text)
        prose = outside_code(text)
        prefix = "*" if "slugify" in self._script else ""
        yield from (AnchorPattern(prefix + any_slug(one).pattern) for one in _HEADING.findall(_without_fences(text)))
        if _MAKES_CONTENT.search(prose) or not path.endswith(".md"):
            yield AnchorPattern()

    def _is_partial(self, path: str) -> bool:
        """The folder of includes may lie outside that of the pages."""
        return path.endswith(".md") and any(is_within(path, folder) for folder in self._templates)

    def _permalink(self, path: str) -> str | None:
        """What the page's data gives, with the page's own names filled in. Empty if the page is not written."""
        is_code = path.endswith("js") or self.read(path).startswith("---js")
        value = _permalink_in_code(self.read(path)) if is_code else _permalink_in(self.matter_of(path))
        stem = os.path.splitext(path)[0]
        value = self._read_data(stem) if value is None else value
        value = self._shared_data(os.path.dirname(path)) if value is None else value
        route = "/" + relative(stem, self.sources)
        names = {"filePathStem": route, "fileSlug": route.removesuffix("/index").rpartition("/")[2]}
        if value and _SLUGGED.search(value) and not _OWN_FILTER.search(self._script):
            value = _with_plain_slugs(value, self.matter_of(path))
        return value and _OF_THE_PAGE.sub(lambda found: re.sub(r"\d{4}-\d\d-\d\d-", "", names[found[1]]), value)

    def _read_shared_data(self, folder: str) -> str | None:
        if not is_within(folder, self.sources):
            return None
        own = self._read_data(os.path.join(folder, os.path.basename(folder)))
        return self._shared_data(os.path.dirname(folder)) if own is None and folder != self.sources else own

    def _read_data(self, stem: str) -> str | None:
        """The permalink in the data files with this stem."""
        endings = (*(f".11tydata.{end}" for end in (*_SUFFIXES, "json")), ".json")
        texts = (self.read(stem + ending) for ending in endings if self.workspace.is_file(stem + ending))
        return next((value for value in map(_permalink_in_code, texts) if value is not None), None)

    @cached_property
    def _computed_urls(self) -> list[re.Pattern[str]]:
        """Patterns for the URLs that templates and pagination make."""
        patterns = set()
        for page in filter(self.is_page, self.files()):
            permalink = self._permalink(page) or ""
            if permalink == _UNKNOWN and "pagination" not in self.read(page)[:2000]:
                # Code mostly moves a page, and keeps its name.
                name = re.sub(r"^\d{4}-\d\d-\d\d-", "", self.url_of(page).rstrip("/").rpartition("/")[2])
                patterns.add(f".*/{re.escape(name)}(?:\\.html)?")
            elif _EXPRESSION.search(permalink):
                patterns.add(_pattern_of(permalink, self.matter_of(page)))
            elif "pagination" in self.matter_of(page):
                patterns.add(re.escape(self.url_of(page)) + r"\d+")
        return list(map(config_pattern, patterns))

    @cached_property
    def _without_versions(self) -> set[str]:
        """The URLs of versioned pages without their version. A script or the host mostly serves the latest there."""
        urls = (url.removesuffix("/index.html") for url in self.all_urls())
        return {_VERSION.sub("", url, count=1) for url in urls if _VERSION.search(url)}

    @cached_property
    def _copies(self) -> dict[str, list[str]]:
        """The URLs of the files that `addPassthroughCopy` names."""
        copies: dict[str, list[str]] = {}
        named: list[Any] = [one for call in _COPY.findall(self._script) for one in read_script(call)[:1]]
        for source, to in (pair for one in named for pair in (table(one) or dict.fromkeys(strings(one))).items()):
            start = self.path_in(self.folder, re.sub(r"[^/]*[*{].*", "", source))
            matches = glob_pattern([source]).fullmatch if re.search("[*{]", source) else None
            for path in [start] if self.workspace.is_file(start) else self.walk(start):
                if not matches or matches(relative(path, self.folder)):
                    copies.setdefault(path, []).append(self._url_of_copy(path, start, to, bool(matches)))
        return copies

    def _url_of_copy(self, path: str, start: str, to: object, is_glob: bool) -> str:
        if not isinstance(to, str):
            return "/" + relative(path, self.sources if is_within(path, self.sources) else self.folder)
        if path == start and not to.endswith("/"):
            return base_path(to)[:-1]
        return base_path(to) + (os.path.basename(path) if is_glob or path == start else relative(path, start))

    @cached_property
    def _template_ids(self) -> set[Anchor]:
        paths = (path for folder in self._templates for path in self.walk(folder) if path.endswith(self.page_suffixes))
        return {name for path in paths for name in template_ids(self.read(path), is_layout=True)}


def _with_plain_slugs(permalink: str, matter: dict[str, Any]) -> str:
    """Fill in the slugs of those values of front matter that are only words."""

    def slug(found: re.Match[str]) -> str:
        value = None if "eleventyComputed" in matter else matter.get(found[1])
        return value.lower().replace(" ", "-") if isinstance(value, str) and _WORDS.fullmatch(value) else found[0]

    return _SLUGGED.sub(slug, permalink)


def _pattern_of(permalink: str, matter: dict[str, Any]) -> str:
    """A pattern for what a permalink with expressions may come to, without a slash at its end."""
    permalink = permalink.strip().removesuffix("index.html").strip("/")
    first_text, *texts = (re.escape(text.strip("/")) for text in _EXPRESSION.split(permalink))
    pattern = "/" + first_text
    for expression, text in zip(_EXPRESSION.findall(permalink), texts, strict=True):
        if not (slugged := _SLUGGED.fullmatch(expression)):
            pattern += ".*" + text
            continue
        # Filters differ in punctuation and accents, but keep a value's plain words, and never write a slash.
        value = None if "eleventyComputed" in matter else matter.get(slugged[1])
        words = re.findall(r"[a-z]{3,}", value) if isinstance(value, str) else []
        pattern += "/?" + "".join(f"(?>[^/]*?{word})" for word in words) + "[^/]*/?" + text
    return pattern + r"(?<!\.md)" * (not texts[-1:] or not texts[-1])


def _permalink_in(matter: dict[str, Any]) -> str | None:
    value = table(matter.get("eleventyComputed")).get("permalink", matter.get("permalink"))
    return "" if value is False else value if value is None or isinstance(value, str) else _UNKNOWN


def _permalink_in_code(code: str) -> str | None:
    if not (found := _PERMALINK_IN_CODE.search(code)):
        return None
    return "" if found[1] else found[2] or _UNKNOWN
