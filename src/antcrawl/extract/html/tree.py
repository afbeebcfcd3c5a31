"""An HTML page's tree, and its links, anchors and facts. `attributes` says which attributes are links."""

from collections.abc import Iterable, Mapping
from itertools import chain, compress, repeat
from operator import attrgetter
from typing import NamedTuple

import turbohtml
from turbohtml import Element

from antcrawl.extract.document import MAX_LINK_TEXT, MAX_LINKS, TOO_MANY_LINKS, Document, LinkCollector, Position
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.attributes import (
    LINKING_TAGS,
    collect_style_attributes,
    collect_style_element,
    label_of,
    links_in,
    refresh_target,
)
from antcrawl.extract.html.facts import FACT_TAGS, fact_in, note_facts
from antcrawl.extract.resolver import Resolver
from antcrawl.model import links as kinds
from antcrawl.support.decoding import encoding_named
from antcrawl.support.patterns import lazy_pattern

Tree = turbohtml.Document

_SELF_CLOSED_RAW_TEXT = lazy_pattern(rb"<(script|title|textarea|style|iframe|noscript|template)((?:\s[^<>]*)?)/>")
_XML_ENCODING = lazy_pattern(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""")
_DEFAULT_NAMESPACE = lazy_pattern(r"""(<\w[^<>]{0,2000}?)\sxmlns=(?:"[^"<]*"|'[^'<]*')""")
_TAGS = ("base", "title", "template", *(FACT_TAGS | LINKING_TAGS))

# No base leads these off their page: a script handles a tab, and SVG looks for an icon in its own document.
_STAY_ON_PAGE = (
    'a[href^="#"]:is([data-toggle], [data-bs-toggle], [role=tab], [aria-controls]),'
    'use:is([href^="#"], [xlink\\:href^="#"])'
)
_IGNORE_MARK = lazy_pattern(rb"-ignore(?:(?<=antcrawl-ignore)|(?<=proofer-ignore))")  # a fixed start is quick to find

_MAX_SRCDOC_NESTING = 3
_position, _text = attrgetter("position"), attrgetter("text")


def parse_tree(data: bytes | str, charset: str | None = None, is_xml: bool = False, locations: bool = False) -> Tree:
    if isinstance(data, str):
        return turbohtml.parse(data, allow_declarative_shadow_roots=False)
    if is_xml:
        data = with_end_tags(data)
        charset = charset or xml_encoding(data) or "utf-8"
    encoding = encoding_named(charset)  # Browsers ignore a charset that they do not know.
    return turbohtml.parse(
        data, encoding=encoding, detect_encoding=True, allow_declarative_shadow_roots=False, source_locations=locations
    )


def with_end_tags(xhtml: bytes) -> bytes:
    """Spell out `<script/>` and its like. In XML it is a whole element, but in HTML it would swallow the page."""
    return _SELF_CLOSED_RAW_TEXT.sub(rb"<\1\2></\1>", xhtml)


def parse_xml_tree(text: str) -> Tree:
    """Parse XML without its default namespaces, so that `//item` matches. Malformed XML is read as HTML is."""
    try:
        return turbohtml.parse_xml(_DEFAULT_NAMESPACE.sub(r"\1", text.lstrip()))
    except turbohtml.HTMLParseError:
        return parse_tree(text)


def xml_encoding(data: bytes) -> str | None:
    declared = _XML_ENCODING.match(data)
    return declared[1].decode() if declared else None


def read_html(tree: Tree, resource: Resource) -> Document:
    """Read the links, anchors and facts of a resource's tree. Inert templates are removed."""
    document = Document()
    resolver = Resolver(resource.url, tree.encoding, resource.mount)
    elements = list(tree.iter_elements(_TAGS))
    tags = [element.tag for element in elements]
    if "template" in tags:
        tree.remove("template:not([shadowrootmode])")
        elements = list(tree.iter_elements(_TAGS))
        tags = [element.tag for element in elements]
    own_resolvers: dict[Element, Resolver] = {}
    if "base" in tags and (base := tree.select_one("base[href]")):
        own_resolvers = dict.fromkeys(tree.select(_STAY_ON_PAGE), resolver)
        resolver = resolver.rebased(base.attr("href") or "")
    facts, title = [], None
    for element, tag in zip(elements, tags, strict=True):
        if tag in FACT_TAGS and (fact := fact_in(tag, element.attr)):
            facts.append(fact)
        elif tag == "title" and title is None and element.namespace is turbohtml.Namespace.HTML:
            title = element.text
    nofollow = note_facts(document, facts, title, resolver) or resource.nofollow
    document.anchors = anchors_of(tree)
    if resource.needs_facts:
        from antcrawl.extract.html.outline import outline_of
        from antcrawl.extract.html.page_facts import page_facts

        document.facts = page_facts(outline_of(tree), resolver)
    if resource.needs_links:
        collector = document.links = LinkCollector(resource.needs_places)
        page_kind = kinds.NOFOLLOW if nofollow else kinds.PAGE
        if resource.refresh and (target := refresh_target(resource.refresh)):
            collector.add(resolver, target, page_kind, None, "header")
        links = _TreeLinks(collector, tree, resolver, page_kind, own_resolvers)
        links.add_a_elements()
        links.add_others(elements)
        collector.drop_fragments(resource.url, document.anchors)
    return document


def anchors_of(tree: Tree) -> list[str]:
    ids = map(turbohtml.Element.attr, tree.select("[id]"), repeat("id"))
    names = map(turbohtml.Element.attr, tree.select("a[name]"), repeat("name"))
    return list(filter(None, chain(ids, names)))


def read_by_tree(resource: Resource, is_xml: bool = False) -> Document:
    """Read a page by way of its tree. This is the reference, with which the scanner must agree."""
    tree = parse_tree(resource.data, resource.charset, is_xml=is_xml)
    # This quick test spares most pages a walk of the tree. A byte search cannot see the mark in UTF-16.
    if resource.needs_links and (_IGNORE_MARK.search(resource.data) or "UTF-16" in (tree.encoding or "").upper()):
        from antcrawl.extract.html.ignoring import drop_ignored_links

        drop_ignored_links(tree)
    document = read_html(tree, resource)
    document.get_tree = lambda: tree
    return document


class _TreeLinks(NamedTuple):
    """Adds one tree's links to a collector."""

    collector: LinkCollector
    tree: turbohtml.Document
    resolver: Resolver
    page_kind: int  # This is the kind that the page gives to its links to pages.
    own_resolvers: Mapping[Element, Resolver]  # These elements do not follow the page's base.
    nesting: int = 0  # This counts the `srcdoc` frames round the tree.

    def add_a_elements(self) -> None:
        """Add the links of `<a>` elements. Most are plain, and are read as columns, with no Python code per link."""
        anchors = self.tree.select("a")  # quicker than a walk, since finding the named anchors has indexed the tags
        if len(anchors) > MAX_LINKS:
            self.collector.excess = TOO_MANY_LINKS
            return
        marked = self.tree.select("a[rel~=nofollow i], a[rel~=noreferrer i], a[referrerpolicy], a[xlink\\:href]")
        if unusual := dict.fromkeys([*marked, *(element for element in self.own_resolvers if element.tag == "a")]):
            for element in unusual:
                self._add_element(element, "a")
            anchors = [element for element in anchors if element not in unusual]
        hrefs = list(map(Element.attr, anchors, repeat("href")))
        if not all(hrefs):
            anchors = list(compress(anchors, hrefs))
        positions: list[Position] = [None] * len(anchors)
        texts = [""] * len(anchors)
        if self.collector.has_places:
            positions, texts = list(map(_position, anchors)), list(map(str.strip, map(_text, anchors)))
            if not all(texts) or max(map(len, texts), default=0) > MAX_LINK_TEXT:
                texts = [text[:MAX_LINK_TEXT] or _label(one) for text, one in zip(texts, anchors, strict=True)]
        self.collector.add_columns(self.resolver, list(filter(None, hrefs)), positions, texts, self.page_kind)

    def add_others(self, elements: Iterable[Element]) -> None:
        """Add the remaining links. `elements` include all those of the tree that have one of `LINKING_TAGS`."""
        for element in elements:
            tag = element.tag
            if tag == "style":
                collect_style_element(self.collector, self.resolver, element.text, element.position)
            elif tag in LINKING_TAGS:
                self._add_element(element, tag)
                if tag == "iframe" and (markup := element.attr("srcdoc")):
                    first = len(self.collector.places)
                    self._add_srcdoc(markup)
                    self.collector.move_places(first, element.position)
        for element in self.tree.select('[style*="("], [background]'):
            collect_style_attributes(self.collector, self.resolver, element.tag, element.attr, element.position)

    def _add_element(self, element: Element, tag: str) -> None:
        is_html = element.namespace is turbohtml.Namespace.HTML
        resolver = self.own_resolvers.get(element, self.resolver) if self.own_resolvers else self.resolver
        for raw, kind, label, names_anchor in links_in(tag, element.attr, is_html, self.page_kind):
            text = (element.text.strip() or _label(element)) if tag == "a" else label
            self.collector.add(resolver, raw, kind, element.position, tag, text, names_anchor)

    def _add_srcdoc(self, markup: str) -> None:
        if self.nesting >= _MAX_SRCDOC_NESTING:
            self.collector.excess = f"srcdoc frames nested over {_MAX_SRCDOC_NESTING} deep"
            return
        tree = turbohtml.parse(markup, allow_declarative_shadow_roots=False)
        tree.remove('template:not([shadowrootmode]), [href^="#"]')
        base = tree.select_one("base[href]")
        resolver = self.resolver.rebased(base.attr("href") or "") if base else self.resolver
        inner = self._replace(tree=tree, resolver=resolver, nesting=self.nesting + 1)
        for element in tree.iter_elements("a"):
            inner._add_element(element, "a")
        inner.add_others(tree.iter_elements(LINKING_TAGS))


def _label(link: Element) -> str:
    """What to show for an `<a>` without text."""
    label = label_of(link.attr)
    if not label and (image := link.find("img")):
        return (image.attr("alt") or "")[:MAX_LINK_TEXT]
    return label
