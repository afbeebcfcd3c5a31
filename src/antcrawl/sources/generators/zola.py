"""Zola: `content/` holds pages and sections, and `@/` begins a link to one of their source files."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from msgspec.structs import replace as changed

from antcrawl.extract.dialect import Dialect
from antcrawl.extract.fences import outside_code
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.files import relative, setting, strings, table, tables
from antcrawl.sources.generators.layout import Layout, LayoutSite
from antcrawl.sources.generators.scripts import values_in
from antcrawl.sources.generators.site import Target, base_path, split_link
from antcrawl.sources.generators.templates import computed_headings, hide_tag, template_ids
from antcrawl.support.config_patterns import config_pattern
from antcrawl.support.workspace import Workspace

_DATE = re.compile(r"^\d{4}-\d\d-\d\d(?:T[\d:.]+(?:Z|[+-]\d\d:\d\d))?\s?[_-](?=.)")
_SHORTCODE = re.compile(r"\{\{ *(\w+)\(.{0,1000}?\) *\}\}|\{% *(\w+)(?:\(.{0,1000}?\))? *%\}", re.DOTALL)
_HEADING = re.compile(r"^#{1,6} +(.*)", re.MULTILINE)
_SPELT_OUT = str.maketrans({"ß": "ss", "æ": "ae", "œ": "oe", "ø": "o", "ł": "l", "đ": "d", "þ": "th", "\u0131": "i"})


def _slug(text: str) -> str:
    """Zola spells out every script and emoji in ASCII. This does so for Latin letters, with a star for the rest."""
    plain = re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text.lower())).translate(_SPELT_OUT)
    words = re.sub(r"[^a-z0-9\x80-\u200f\u2028-\U0010ffff]+", "-", plain)
    return re.sub(r"-?[^a-z0-9-][^a-z0-9]*", "*", words).strip("-")


class Zola(LayoutSite):
    layout = Layout(
        pages="content",
        suffixes=(".md",),
        index_names=("index", "_index"),
        alias_keys=("aliases",),
        draft_key="draft",
        source_links=False,
        relative_links="url",
        bundles_images=False,
    )
    markdown = Dialect(
        slug=_slug,
        heading_ids=True,
        footnote_ids=("{label}", "fn-{label}", "fr-{label}-1"),
        prepare=lambda text: _SHORTCODE.sub(hide_tag, text),
    )

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        """Whether the folder is Zola's. Many other programs have a config.toml."""
        config = cls(folder, folder, workspace, cls.layout).read(_config_in(folder, workspace))
        return workspace.is_folder(os.path.join(folder, "content")) and bool(re.search(r"(?m)^base_url *=", config))

    def configured(self, layout: Layout) -> Layout:
        config = self.read_config(_config_in(self.folder, self.workspace))
        self._slugify = table(config.get("slugify"))
        if self._slugify.get("anchors", "on") != "on":
            self.markdown = replace(self.markdown, slug=lambda heading: re.sub(r"[ \t]", "_", heading))
        self._tops = [
            self.folder,
            *(self.path_in(self.folder, f"themes/{one}") for one in strings(config.get("theme"))),
        ]
        lists = [table(one).get("taxonomies") for one in values_in(config)]
        taxonomies = [re.escape(_slug(str(one.get("name")))) for found in lists for one in tables(found)]
        generated = [
            r"/(?:|404\.html|robots\.txt|elasticlunr\.min\.js|search_index\..*|processed_images/.*)",
            r".*\.(?:xml|css)|.*/page/\d+/?",
            *(rf"(?:/[\w-]+)?/{name}(?:/.*)?" for name in taxonomies),
        ]
        if not all(self.workspace.listing(top) for top in self._tops):  # The theme is a submodule that is not there.
            generated.append(r".*\.(?:js|svg|ico|woff2?)")
        return changed(
            layout,
            static=tuple(os.path.join(top, "static") for top in self._tops),
            base=base_path(config.get("base_url")),
            excluded=tuple(f"**/{one.removeprefix('*/')}" for one in strings(config.get("ignored_content"))),
            generated="|".join(generated),
            locales=(
                "",
                *(name for name in table(config.get("languages")) if name != config.get("default_language", "en")),
            ),
        )

    def urls_of(self, path: str) -> Iterator[str]:
        """The files in a page's folder are published below the page's URL, in each of its languages."""
        if not self.is_page(path) and self.section_of(path):
            folder = os.path.dirname(path)
            while self.section_of(folder) and not self.workspace.is_file(os.path.join(folder, "index.md")):
                folder = os.path.dirname(folder)
            names = (f"index.{locale}.md" if locale else "index.md" for locale in self.layout.locales)
            for page in (os.path.join(folder, name) for name in names) if self.section_of(folder) else ():
                if self.workspace.is_file(page) and self.has_url(page):
                    yield self.url_of(page) + relative(path, folder)
        yield from super().urls_of(path)

    def page_urls(self, path: str) -> Iterator[str]:
        matter = self.matter_of(path)
        if matter.get("render") is False:
            return
        url, *aliases = super().page_urls(path)
        folder, name = posixpath.split(url.rstrip("/"))
        if isinstance(matter.get("path"), str):
            url = base_path(matter["path"])
        elif name and not os.path.basename(path).startswith("_index."):
            name = name if self._slugify.get("paths_keep_dates") else _DATE.sub("", name)
            name = str(matter.get("slug") or name)
            url = posixpath.join(folder, _slug(name) if self._slugify.get("paths", "on") == "on" else name, "")
        yield from (url, *aliases, *map(base_path, strings(matter.get("aliases"))))

    def may_generate(self, url: str) -> bool:
        return super().may_generate(url) or any(one.fullmatch(url.rstrip("/")) for one in self._spelt_out)

    def find(self, path: str, link: str, element: str) -> Target | None:
        if not link.startswith("@/"):
            return super().find(path, link, element)
        address, fragment = split_link(link)
        source = self.path_in(self.sources, address[2:])
        is_published = self.workspace.is_file(source) and self.has_url(source)
        return Target(source, fragment) if is_published else self.missing(source)

    def has_known_ids(self, path: str) -> bool:
        return not any("*" in _slug(heading) for heading in _HEADING.findall(self.read(path)))

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        yield from self._template_ids
        yield "continue-reading"
        slugs = map(_slug, _HEADING.findall(text)) if not text.isascii() else ()
        yield from (AnchorPattern(slug + "*") for slug in slugs if "*" in slug)
        yield from computed_headings(text)
        for name in {"".join(names) for names in _SHORTCODE.findall(outside_code(text) if "(" in text else "")} - {
            "end"
        }:
            places = (f"{top}/templates/shortcodes/{name}.{end}" for top in self._tops for end in ("html", "md"))
            source = "".join(map(self.read, places))
            yield from (
                template_ids(source) if source and not re.search("(?m)^#|load_data", source) else [AnchorPattern()]
            )
        if setting(self.matter_of(path), "template") and not _HEADING.search(text):  # Its template has the content.
            yield AnchorPattern()

    @cached_property
    def _spelt_out(self) -> list[re.Pattern[str]]:
        urls = (self.url_of(page).rstrip("/") for page in self.pages())
        return [config_pattern(re.escape(url).replace(r"\*", "[^/]*")) for url in urls if "*" in url]

    @cached_property
    def _template_ids(self) -> set[Anchor]:
        paths = (path for top in self._tops for path in self.walk(os.path.join(top, "templates")))
        return {name for path in paths if "shortcodes" not in path for name in template_ids(self.read(path), True)}


def _config_in(folder: str, workspace: Workspace) -> str:
    own = os.path.join(folder, "zola.toml")
    return own if workspace.is_file(own) else os.path.join(folder, "config.toml")
