"""A Markdown or MDX file's links and anchors, as GitHub or a site generator shows it.

A file whose HTML or ignore comments may bear on them is read as a page. Any other is read from its outline alone,
which gives the same answer sooner.
"""

import re
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from antcrawl.extract.dialect import GITHUB, Dialect
from antcrawl.extract.document import MAX_LONG_LINK_CHARACTERS, Document, LinkCollector, Position
from antcrawl.extract.extractor import Resource
from antcrawl.extract.front_matter import split_front_matter
from antcrawl.extract.html.attributes import LINKING_TAGS
from antcrawl.extract.ignore_comments import ignored_lines, may_ignore
from antcrawl.extract.markdown import syntax
from antcrawl.extract.markdown.masking import unmask
from antcrawl.extract.markdown.outline import CLOSE, Outline
from antcrawl.extract.markdown.source import Source
from antcrawl.extract.resolver import Resolved
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import ASSET, PAGE

if TYPE_CHECKING:
    from antcrawl.extract.html.tree import Tree

_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_HIDING_TAGS = ("template", "textarea", "title", "xmp", "plaintext", "noembed", "noframes", "select", "svg", "math")
_TELLING_TAG = re.compile(rf"<(?:{'|'.join(('a', 'base', *_HEADINGS, *_HIDING_TAGS, *LINKING_TAGS)).lower()})(?![\w-])")
_TELLING_ATTRIBUTE = re.compile(r"id(?<![\w-]id)\s*=|name\s*=|background\s*=|url\(|image-set\(|-ignore")
# In Liquid, Hugo, mdBook, VitePress and MkDocs. What is included may define the page's references.
_INCLUDE = re.compile(r"\{[{%][-<%# ]{0,4}include|@include:|-8<-")
_ATTRIBUTES = re.compile(r"\{:?[ \t]*((?:[#.]|[\w-]+=)[^{}\n]{0,500})\}")
_ID = re.compile(r"""(?<!\S)(?:#|id=["']?)([^\s"']+)""")


class _Reading(NamedTuple):
    """What a file holds. Its `document` has the working links, and the anchors that are written as HTML."""

    document: Document
    headings: list[tuple[str, str]]  # tag and text
    undefined: list[tuple[str, Position, str]]  # label, position and text
    empty: list[tuple[Position, str, str]]  # position, tag and text
    text: str  # This is empty unless the dialect has attributes.


def extract_markdown(resource: Resource) -> Document:
    return _extract(resource, GITHUB)


def extract_mdx(resource: Resource) -> Document:
    from antcrawl.extract.markdown.mdx import MDX

    return _extract(resource, MDX)


def extract_quarto(resource: Resource) -> Document:
    from antcrawl.extract.markdown.pandoc import PANDOC

    return _extract(resource, PANDOC)


def _extract(resource: Resource, default: Dialect) -> Document:
    dialect = resource.site.dialect(resource.path) if resource.site else default
    text = resource.text().replace("\0", "\ufffd")
    # Generators allow empty lines above the front matter, and GitHub does not.
    if (matter := split_front_matter(text)) and matter.has_keys and (resource.site or not text[0].isspace()):
        text = "\n" * text.count("\n", 0, matter.end) + text[matter.end :]
    text = dialect.prepare(text) if dialect.prepare else text
    before = [syntax.template_expressions, *([syntax.formulas] if dialect.math else [])]
    source = Source(text, [*before, *dialect.syntax, *([] if dialect.indented_code else [syntax.no_indented_code])])
    outline = Outline(source, dialect)
    if _needs_page(outline, text):
        reading = _read_page(outline, source, text, resource, dialect)
    else:
        reading = _read_outline(outline, source, resource, dialect)
    document = reading.document
    if links := document.links:
        if reading.undefined and not (resource.site and _INCLUDE.search(text)):
            for label, position, words in reading.undefined:
                links.add(
                    Resolved(f"[{label}]", LinkFault.UNDEFINED_REFERENCE), f"[{label}]", PAGE, position, "a", words
                )
        if not resource.url.endswith("/SUMMARY.md"):  # There, an empty link is mdBook's draft chapter.
            for position, tag, words in reading.empty:
                links.add(Resolved(None), "", PAGE, position, tag, words)
        if outline.is_cut_short:
            links.excess = f"over {MAX_LONG_LINK_CHARACTERS:,} characters in long links"
    names = list(document.anchors or ())
    for slug in filter(None, (dialect.slug, dialect.other_slug)):
        names += _heading_anchors(reading.headings, dialect, slug)
    for number, label in enumerate(outline.footnotes, 1):
        names += [form.format(label=label, number=number) for form in dialect.footnote_ids]
    if dialect.attributes:
        everything = "\n".join([reading.text, *outline.fences])  # A fence may have an id too.
        names += [name for attributes in _ATTRIBUTES.findall(everything) for name in _ID.findall(attributes)]
    if "ALL-CONTRIBUTORS-LIST:START" in text:  # That tool gives each badge a fragment that is meant to lead nowhere.
        table = text.partition("ALL-CONTRIBUTORS-LIST:START")[2].partition("ALL-CONTRIBUTORS-LIST:END")[0]
        names += re.findall(r"""["(]#([^\s"()]+)(?:" title=| ")""", table)
    if dialect.is_github:
        names += ["readme"] * resource.url.rpartition("/")[2].lower().startswith("readme.")
        names += [f"user-content-{name}" for name in names]
    document.anchors = names
    return document


def _needs_page(outline: Outline, text: str) -> bool:
    """Tell whether the file's HTML may hold a link, an anchor or a heading, or may hide those of its Markdown."""
    if not outline.markup:
        return False
    markup = "".join(outline.markup).lower()
    if _TELLING_TAG.search(markup) or _TELLING_ATTRIBUTE.search(markup) or may_ignore(text):
        return True
    return any(one.rfind("<!--") > one.rfind("-->") for one in outline.markup)


def _read_outline(outline: Outline, source: Source, resource: Resource, dialect: Dialect) -> _Reading:
    links, resolver = LinkCollector() if resource.needs_links else None, resource.resolver()
    text = unmask("".join([*outline.texts, *outline.markup])).replace(CLOSE, "\n") if dialect.attributes else ""
    reading = _Reading(Document(links), [], [], [], text)
    for index, part in enumerate(outline.parts):
        if part.kind in _HEADINGS:
            reading.headings.append((part.kind, outline.text_of(part)))
        elif part.kind == "html" or not links:
            continue
        elif part.kind == "undefined":
            reading.undefined.append((part.value, source.position(part.offset), part.words))
        elif part.kind == "img":
            if not part.value:
                reading.empty.append((source.position(part.offset), "img", ""))
            elif not part.value.isspace():
                links.add(resolver, part.value, ASSET, source.position(part.offset), "img", part.words, False)
        else:
            words = part.words or outline.text_of(part)
            if part.value:
                words = words.strip() or outline.image_in(index) or ""
                links.add(resolver, part.value, PAGE, source.position(part.offset), "a", words)
            elif words or outline.image_in(index) is not None:  # `[](){#id}` only makes an anchor
                reading.empty.append((source.position(part.offset), "a", words))
    return reading


def _read_page(outline: Outline, source: Source, text: str, resource: Resource, dialect: Dialect) -> _Reading:
    from antcrawl.extract.html.ignoring import drop_ignored_links
    from antcrawl.extract.html.tree import parse_tree, read_html
    from antcrawl.extract.markdown.page import Page

    page = Page(outline, source, ignored_lines(text, dialect.indented_code).named)
    tree = parse_tree(page.html)
    if may_ignore(text) or "data-proofer-ignore" in text:
        drop_ignored_links(tree)
        _spread_ignoring(tree)
    undefined = []
    if "<area md-undefined" in page.html or "<area data-" in page.html:
        for one in tree.select("[md-undefined][href]"):
            undefined.append((one.attr("href") or "", one.position, one.attr("alt") or ""))
        tree.remove("[md-undefined]")
    document = read_html(tree, Resource(resource.url, b"", mount=resource.mount, needs_links=resource.needs_links))
    document.relocate = page.position
    if dialect.is_github and "name" in page.html:  # GitHub's script finds any element by its name, and not only a link.
        document.anchors = [*(document.anchors or ()), *(one.attr("name") or "" for one in tree.select("[name]"))]
    empty = [
        (one.position, one.tag, one.text or (one.tag == "a" and one.attr("title")) or "")
        for one in tree.select('a[href=""], img[src=""]')
        if one.tag == "img" or one.text or one.find("img") or one.attr("md-defines")
    ]
    headings = [
        (one.tag, one.text)
        for one in tree.iter_elements(_HEADINGS)
        if dialect.html_headings or one.attr("md-heading") is not None  # Generators pass HTML on as it is.
    ]
    return _Reading(document, headings, undefined, empty, tree.text if dialect.attributes else "")


def _spread_ignoring(tree: "Tree") -> None:
    """Ignore the uses of an ignored link definition, and a definition whose uses are all ignored."""
    defined = {element.attr("md-defines") for element in tree.select("[md-defines]:is([href], [src])")}
    used = {element.attr("md-uses") for element in tree.select("[md-uses]:is([href], [src])")}
    for element in tree.select("[md-uses], [md-defines]"):
        label = element.attr("md-uses") or element.attr("md-defines")
        if label not in defined or label not in used:
            element.attrs.pop("href", None)
            element.attrs.pop("src", None)


def _heading_anchors(headings: list[tuple[str, str]], dialect: Dialect, slug: Callable[[str], str]) -> Iterator[str]:
    repeats: dict[str, int] = {}
    slugs, own_ids = [], []
    for tag, text in headings:
        if (
            dialect.heading_ids
            and "{" in text
            and (attributes := _ATTRIBUTES.fullmatch(text.rstrip(), text.rfind("{")))
        ):
            text = text[: attributes.start()].rstrip()
            if own := _ID.search(attributes[1]):
                own_ids.append(own[1])
                continue
        name = first = slug(text)
        if dialect.unique:
            slugs.append(name)
            continue
        while name in repeats:
            repeats[first] += 1
            name = dialect.repeat.format(first, repeats[first], repeats[first] + 1)
        repeats[name] = 0
        if tag == "h1" and not dialect.title_ids:
            continue
        yield name
        if "\ufe0f" in name:  # the invisible half of an emoji, which links are written both with and without
            yield name.replace("\ufe0f", "")
    yield from own_ids
    yield from dialect.unique(slugs, own_ids) if dialect.unique else ()
