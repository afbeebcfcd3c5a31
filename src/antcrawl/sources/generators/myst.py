"""MyST, the engine of Jupyter Book 2: a link names a source file, or a label anywhere in the project."""

import os
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from urllib.parse import unquote

from msgspec.structs import replace as changed

from antcrawl.extract.dialect import Dialect, blank
from antcrawl.extract.extractor import Reference
from antcrawl.extract.fences import outside_code
from antcrawl.extract.rst.myst import parse_myst
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor
from antcrawl.sources.generators.files import relative, setting, strings
from antcrawl.sources.generators.layout import Layout, LayoutSite
from antcrawl.sources.generators.scripts import values_in
from antcrawl.sources.generators.site import Target, is_internal, split_link

# A target line, an option, a key of a cell or of front matter, attributes, and the labels of a formula.
_LABEL = re.compile(
    r"""^[ \t>"]*\(([^()\n]+)\)=|(?:^|[:|"])[ \t]*(?:label|name)"?: +["']?([^\n"'\\]+)|\{(?:\.[\w-]+ +)*#([\w:.-]+)"""
    r"|\\label\{([^{}]+)\}|\$\$ *\(([^()\s]+)\)",
    re.MULTILINE,
)
_HEADING = re.compile(r"""^ *"?#{1,6} +(.*?)(?:(?:\\n)?",?)?$""", re.MULTILINE)
_CITATION = re.compile(r"@(?<![\w/\\.=]@)([^\W\d]\w*+(?:[.:-]\w++)*+)(?![/@]|\][(\[])")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_BIBLIOGRAPHY_KEY = re.compile(r"@\w+\s*[{(]\s*([^\s,]+)\s*,")
_KINDS = ("fig", "figure", "tbl", "tab", "table", "eq", "eqn", "sec", "section", "thm", "lst")
_BY_LABEL = (":ref:", ":numref:", ":eq:")
_BY_FILE = (":doc:", ":download:", "image", "include", "literalinclude")


def _html_id(name: str) -> str:
    plain = re.sub(r"[^a-z0-9-]", "-", re.sub("['\"\u2018\u2019\u201c\u201d]", "", name).strip().lower())
    return re.sub("-+", "-", re.sub(r"^(?=[0-9-])", "id-", plain)).strip("-")


class Myst(LayoutSite):
    layout = Layout(
        suffixes=(".md", ".ipynb", ".tex"),
        excluded=("_build/**",),
        generated=r"/(?:|sitemap\.xml|robots\.txt|objects\.inv|myst\.\w+\.json|.*\.json)",
        shares_host=True,
        index_names=(),
        ending="",
    )
    markdown = Dialect(
        slug=_html_id,
        bare_urls=True,
        indented_code=False,
        math=True,
        footnote_ids=("fn-{label}",),
        prepare=lambda text: parse_myst(text).markdown,
    )

    def configured(self, layout: Layout) -> Layout:
        config = self.read_config(os.path.join(self.folder, "myst.yml"))
        self._contents = str(setting(config, "project", "toc") or "")
        self._keeps_folders = bool(setting(config, "site", "options", "folders"))
        plugins = [name for one in values_in(setting(config, "project", "plugins")) for name in strings(one)]
        sources = (self.read(self.path_in(self.folder, name)) for name in plugins)
        self._plugin_makes_labels = any(re.search(r"\b(?:identifier|label|html_id)\b", one) for one in sources)
        self._cites_elsewhere = "://" in str(setting(config, "project", "bibliography"))
        excluded = [
            form.format(one) for one in strings(setting(config, "project", "exclude")) for form in ("{}", "{}/**")
        ]
        return changed(layout, excluded=(*layout.excluded, *excluded))

    def is_page(self, path: str) -> bool:
        """A file such as a README is written for GitHub, unless the table of contents names it or there is none."""
        name = relative(path, self.sources)
        is_for_github = self._contents and os.path.basename(name)[:-3].isupper() and name not in self._contents
        return super().is_page(path) and not is_for_github

    def route_of(self, stem: str) -> str:
        names = (re.sub(r"^(?![12]\d{3}|\d{5})[\d_.-]+(?=[^\d_.-])", "", name) for name in stem.split("/"))
        slugs = [re.sub(r"[^a-z0-9]+", "-", name.lower().replace("&", "-and-")).strip("-")[:50] for name in names]
        return "/".join(slugs).removesuffix("/index") if self._keeps_folders else slugs[-1]

    def find(self, path: str, link: str, element: str) -> Target | None:
        address, fragment = split_link(link)
        if element == "cross-reference":
            return self._cited(path, link)
        if element in _BY_LABEL or link.startswith("#"):
            return self._labelled(path, unquote(link.removeprefix("#"))) if link != "#" else Target(path)
        if not is_internal(link):
            return self._labelled(path, link) if _html_id(link) in self._homes and "//" not in link else None
        place = self.path_from(path, address)
        if address.endswith(".*"):  # MyST chooses among the formats of a picture.
            names = sorted(self.workspace.listing(os.path.dirname(place)))
            return self.file_at(
                next((one for name in names if (one := self.beside(place, name)).startswith(place[:-1])), place)
            )
        if found := next(filter(self.workspace.is_file, (place + end for end in ("", *self.page_suffixes))), None):
            return self.file_at(found, _html_id(fragment) if self.is_page(found) else "")
        if element == "a" and _html_id(link) in self._homes:
            return self._labelled(path, link)
        is_route = element == "a" and not address.endswith(self.page_suffixes)
        by_url = super().find(path, link, element) if is_route else None
        if by_url and by_url.fault is LinkFault.OTHER_SITE and not address.startswith("/"):
            by_url = None
        return by_url if by_url and by_url.fault is not LinkFault.NO_PAGE else self.missing(place)

    def references(self, path: str, text: str) -> Iterator[Reference]:
        if not path.endswith(".md"):
            return
        starts = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
        for link in parse_myst(text).outline.links:
            if link.markup in (*_BY_LABEL, *_BY_FILE, "a"):
                yield Reference(starts[link.position[0] - 1] + link.position[1], link.raw, link.markup, link.text)
        prose = outside_code(parse_myst(text).markdown) if _CITATION.search(text) else ""
        for found in _CITATION.finditer(_COMMENT.sub(lambda comment: blank(comment[0]), prose)):
            # A name that is neither in brackets nor like a label may be a person's handle.
            kind, _, rest = (name := _html_id(found[1])).partition("-")
            is_bracketed = prose[found.start() - 1] == "[" and prose[found.end() :][:1] in ("]", ";", ",")
            if is_bracketed or name in self._homes or (rest and kind in self._kinds):
                yield Reference(found.start(), found[0], "cross-reference")

    def included(self, path: str, text: str) -> Iterator[str]:
        found = self.references(path, text) if "{include}" in text else ()
        return (self.path_from(path, one.raw) for one in found if one.element == "include")

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        yield from _labels(text)
        yield from _heading_ids(text) if path.endswith(".ipynb") else ()

    def shared_state(self, path: str, text: str) -> object:
        return _labels(text), _heading_ids(text)

    def _labelled(self, path: str, label: str) -> Target:
        name = _html_id(label)
        if home := self._homes.get(name) or self._homes.get(re.sub(r"-(?:[a-z]|\d+)$", "", name)):  # or a part of it
            return Target(home)
        if label.startswith(("term-", "cite-", "fn-")) or f'id="{label}"' in self.read(path):
            return Target(path)
        return Target(f"#{label}", fault=LinkFault.GENERATED if self._plugin_makes_labels else LinkFault.NO_LABEL)

    def _cited(self, path: str, written: str) -> Target:
        """Find `@name`, which is a key of a bibliography or else a label."""
        if written[1:].lower() in self._bibliography:
            return Target(path)
        target = self._labelled(path, written[1:])
        if not target.fault:
            return target
        return Target(written, fault=LinkFault.GENERATED if self._cites_elsewhere else target.fault)

    @cached_property
    def _bibliography(self) -> set[str]:
        files = (path for path in self.walk(self.repository) if path.endswith(".bib"))
        return {key.lower() for path in files for key in _BIBLIOGRAPHY_KEY.findall(self.read(path))}

    @cached_property
    def _kinds(self) -> set[str]:
        """The first words of labels: the usual ones, and those of the project's own."""
        return {*_KINDS, *(name.partition("-")[0] for page in self.pages() for name in _labels(self.read(page)))}

    @cached_property
    def _homes(self) -> dict[str, str]:
        """The page of each label. A heading counts as a label, unless another page has that label."""
        texts = {page: self.read(page) for page in self.pages()}
        implicit = {name: page for page, text in texts.items() for name in _heading_ids(text)}
        return implicit | {name: page for page, text in texts.items() for name in _labels(text)}


def _labels(text: str) -> list[str]:
    return [_html_id("".join(groups)) for groups in _LABEL.findall(text)]


def _heading_ids(text: str) -> list[str]:
    titles = (re.sub(r"\]\([^()]*\)|\{[\w:-]+\}(?=`)|[`*\[]", "", title) for title in _HEADING.findall(text))
    return list(map(_html_id, titles))
