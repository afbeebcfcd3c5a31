"""Quarto: a project's documents become `.html` files, and whatever they link to is copied beside them."""

import os
import re
from collections.abc import Iterator
from functools import cached_property

from msgspec.structs import replace as changed

from antcrawl.extract.dialect import blank
from antcrawl.extract.extractor import Reference
from antcrawl.extract.fences import outside_code
from antcrawl.extract.markdown.pandoc import PANDOC
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.files import is_within, relative, setting, strings
from antcrawl.sources.generators.layout import Layout, LayoutSite
from antcrawl.sources.generators.scripts import glob_pattern
from antcrawl.sources.generators.site import Target, is_internal, split_link

_KINDS = "fig|tbl|lst|sec|eq|thm|lem|cor|prp|cnj|def|exm|exr|sol|rem|alg|tip|nte|wrn|imp|cau"
_CROSS_REFERENCE = re.compile(rf"@(?<![\w/\\.]@)((?i:{_KINDS})-\w+(?:[.:-]\w+)*)")
# In attributes, in a cell's options, in the head of a knitr chunk, and in what a shortcode embeds.
_LABEL = re.compile(
    r"""(?:[{ ]#|\| *label: *["']?|```+ *\{\w+[ ,]+(?:label *= *["'])?|\.(?:ipynb|qmd)#)(\w+(?:[.:-]+\w+)*)"""
)
_SHORTCODE = re.compile(r"""\{\{(?<!\{\{\{)< *(include|embed) +["']?([^\s"'#>]+)""")
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_MAKES_HEADINGS = re.compile(
    r"""\b(?:output|results) *[:=] *["']?asis|^listing:|^#+ .*(?:\{\{<|`\{?r\b)""", re.MULTILINE
)
_OWN_IDS = ("ref-*", "refs", "references", "footnotes", "cb[0-9]*", "tabset-*", "listing-*", "category=*", "/*")


class Quarto(LayoutSite):
    layout = Layout(
        suffixes=(".qmd", ".md", ".ipynb", ".rmd"),
        adds_base=True,
        excluded=("**/{README,CLAUDE,AGENTS}.{md,qmd}", "{_site,_book,_freeze,_extensions,renv}/**"),
        partials=("**/_*.{md,qmd}", "**/_*/**/*.{md,qmd}"),
        generated=r"/(?:|index\.html|search\.json|.*\.xml|robots\.txt|llms[\w-]*\.txt|site_libs/.*|.*_files/.*)",
        index_names=("index",),
        ending=".html",
        alias_keys=("aliases",),
        relative_links="url",
    )
    markdown = PANDOC

    def configured(self, layout: Layout) -> Layout:
        names = sorted(name for name in self.workspace.listing(self.folder) if re.fullmatch(r"_quarto.*\.ya?ml", name))
        configs = [self.read_config(os.path.join(self.folder, name)) for name in names]  # Each profile has one.
        self._written = str(configs)
        self._is_book = any(setting(one, "project", "type") == "book" or "book" in one for one in configs)
        lists = {name: strings(setting(one, "project", "render")) for name, one in zip(names, configs, strict=True)}
        base = lists.get("_quarto.yml") or lists.get("_quarto.yaml") or []
        self._profiles = [_render_patterns([*base, *own]) for own in lists.values() or [[]]]
        outputs = [name.strip("./") for one in configs for name in strings(setting(one, "project", "output-dir"))]
        generated = [layout.generated, r"/[^/]*\.(?:pdf|epub|docx)" if self._is_book else ""]
        for one in configs:
            if "quartodoc" in one:  # It writes the pages of an API.
                generated.append(f"/{re.escape(str(setting(one, 'quartodoc', 'dir') or 'reference'))}(?:/.*)?")
        excluded = (*layout.excluded, *(f"{name}/**" for name in outputs if name))
        return changed(layout, excluded=excluded, generated="|".join(generated))

    def owns(self, path: str) -> bool:
        """An HTML file of the project is copied to the site, or included in its pages."""
        is_html = path.endswith(".html") and self.section_of(path) and not self.is_excluded(path)
        return bool(is_html) or super().owns(path)

    def is_page(self, path: str) -> bool:
        return super().is_page(path) and (path.endswith(".qmd") or self._is_rendered(path))

    def draft_url(self, path: str) -> str | None:
        return next(self.page_urls(path)) if self.is_page(path) and not self._is_rendered(path) else None

    def urls_of(self, path: str) -> Iterator[str]:
        if self.is_page(path):
            yield from self.page_urls(path) if self._is_rendered(path) else ()
        elif is_within(path, self.sources) and not path.endswith(".qmd"):
            yield "/" + relative(path, self.sources)

    def page_urls(self, path: str) -> Iterator[str]:
        for name in strings(self.matter_of(path).get("output-file")):
            yield "/" + relative(self.beside(path, name.removesuffix(".html") + ".html"), self.sources)
        yield from super().page_urls(path)

    def may_generate(self, url: str) -> bool:
        """A document may be rendered in other formats too."""
        stem, suffix = os.path.splitext(url)
        is_output = suffix in (".pdf", ".docx", ".pptx", ".epub", ".ipynb") and self.lookup(stem + ".html")
        return bool(is_output) or super().may_generate(url)

    def find(self, path: str, link: str, element: str) -> Target | None:
        page = self.page_of(path)
        if element in ("include", "embed"):
            places = [self.path_from(one, link) for one in (page, path)]
            return self.file_at(next(filter(self.workspace.is_file, places), places[0]))
        if element == "cross-reference":
            return self._labelled(page, link[1].lower() + link[2:], link)
        address, fragment = split_link(link)
        if element == "img" and address and is_internal(link) and not os.path.splitext(address)[1]:
            link = address + ".png"  # This is the default for HTML.
        if not address and fragment:
            is_elsewhere = self._is_book and fragment not in self._labels_of(page)
            return Target(self._homes.get(fragment, page) if is_elsewhere else page, fragment)
        return super().find(page, link, element)

    def references(self, path: str, text: str) -> Iterator[Reference]:
        if path.endswith(".ipynb") or not ("{{<" in text or _CROSS_REFERENCE.search(text)):
            return
        prose = _COMMENT.sub(lambda found: blank(found[0]), outside_code(text, indented_code=True))
        yield from (Reference(found.start(2), found[2], found[1]) for found in _SHORTCODE.finditer(prose))
        yield from (Reference(found.start(), found[0], "cross-reference") for found in _CROSS_REFERENCE.finditer(prose))

    def included(self, path: str, text: str) -> Iterator[str]:
        found = _SHORTCODE.findall(outside_code(text)) if "{{<" in text else []
        return (self.path_from(path, name) for kind, name in found if kind == "include")

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        yield from _LABEL.findall(text)
        yield from map(AnchorPattern, ("*",) if _MAKES_HEADINGS.search(text) else _OWN_IDS)

    def shared_state(self, path: str, text: str) -> object:
        return sorted(_LABEL.findall(text))

    def _is_rendered(self, path: str) -> bool:
        """Whether any profile builds a document. A book builds its chapters, which a further file may list."""
        name = relative(path, self.sources)
        if self._is_book:
            return f"{name}'" in self._written or (name.endswith(".qmd") and "'metadata-files'" in self._written)
        return any(wanted.fullmatch(name) and not skipped.fullmatch(name) for wanted, skipped in self._profiles)

    def _labelled(self, page: str, label: str, written: str) -> Target:
        """A cell with several figures or tables numbers them after its label."""
        for name in (label, re.sub(r"-\d+$", "", label)):
            if name in self._labels_of(page):
                return Target(page)
            if self._is_book and name in self._homes:
                return Target(self._homes[name])
        is_unsure = not self.is_page(page) or _MAKES_HEADINGS.search(self.read(page))
        return Target(written, fault=LinkFault.GENERATED if is_unsure else LinkFault.NO_LABEL)

    def _labels_of(self, page: str) -> set[str]:
        if page not in self._labels:
            labels = self._labels[page] = set(_LABEL.findall(self.read(page)))
            labels.update(*map(self._labels_of, self.included(page, self.read(page))))
        return self._labels[page]

    @cached_property
    def _labels(self) -> dict[str, set[str]]:
        return {}

    @cached_property
    def _homes(self) -> dict[str, str]:
        return {label: page for page in filter(self.is_page, self.files()) for label in self._labels_of(page)}


def _render_patterns(targets: list[str]) -> tuple[re.Pattern[str], re.Pattern[str]]:
    """Give the patterns of the files that a `render` list names, and of those that it leaves out."""
    wanted = [name for name in targets if name[:1] != "!"] or ["**"]
    return _targets(wanted), _targets([name[1:] for name in targets if name[:1] == "!"])


def _targets(globs: list[str]) -> re.Pattern[str]:
    """A target may be a folder, and one such as `*.qmd` counts at any depth."""
    names = [one.removeprefix("./").strip("/") for one in globs]
    return glob_pattern([form.format(one) for one in names for form in ("**/{}", "{}/**")])
