"""Which URLs in a page are links, and of what kind.

Forms, pings and connection hints are left out: nothing GETs them.
"""

import re
from collections.abc import Iterable
from itertools import compress, repeat
from operator import attrgetter

import turbohtml
from turbohtml import Element

from antcrawl.extract.css.stylesheet import collect_css
from antcrawl.extract.document import MAX_LINK_TEXT, MAX_LINKS, LinkCollector
from antcrawl.extract.resolver import Resolver
from antcrawl.model import links as kinds

_SVG_HREF = ("href", "xlink:href")
_URL_ATTRIBUTES = {
    "area": ("href",),
    "link": ("href",),
    "img": ("src", "longdesc"),
    "script": ("src", *_SVG_HREF),
    "video": ("src", "poster"),
    "object": ("data",),
    **dict.fromkeys(("iframe", "frame", "embed", "source", "track", "audio", "input"), ("src",)),
    **dict.fromkeys(("blockquote", "q", "ins", "del"), ("cite",)),
    **dict.fromkeys(("use", "image", "feImage"), _SVG_HREF),
}
LINKING_TAGS = frozenset({*_URL_ATTRIBUTES, "meta", "style"})
_SRCSET_TAGS = {"img": "srcset", "source": "srcset", "link": "imagesrcset"}
_NAVIGATING_TAGS = frozenset({"a", "area", "iframe", "frame", "meta"})
_ENDPOINTS = ("pingback", "webmention", "hub", "micropub", "microsub", "token_endpoint", "authorization_endpoint")
_NAMES_NO_RESOURCE = frozenset(
    {"preconnect", "dns-prefetch", "profile", "openid.server", "openid2.provider", *_ENDPOINTS}
)
_PAGE_RELATIONS = frozenset(
    {"alternate", "canonical", "next", "prev", "previous", "first", "last", "up", "index"}
    | {"contents", "toc", "start", "top", "home", "chapter", "section", "subsection", "appendix", "glossary"}
    | {"help", "author", "copyright", "license"}
)
_EDITING_RELATIONS = frozenset({"edit", "edituri"})
_REFRESH = re.compile(r"\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.+)", re.IGNORECASE | re.DOTALL)
_MAX_SRCDOC_NESTING = 3
_position, _text = attrgetter("position"), attrgetter("text")


def collect_links(
    collector: LinkCollector,
    tree: turbohtml.Document,
    elements: Iterable[Element],
    resolver: Resolver,
    *,
    nofollow: bool = False,
    refresh: str | None = None,
) -> None:
    """`elements` include all those of the tree that have one of `LINKING_TAGS`."""
    page_kind = kinds.NOFOLLOW if nofollow else kinds.PAGE
    if refresh and (target := refresh_target(refresh)):
        collector.add(resolver, target, page_kind, None, "header")
    _collect_a_elements(collector, tree, resolver, page_kind)
    _collect_others(collector, tree, elements, resolver, page_kind, 0)


def refresh_target(content: str) -> str | None:
    match = _REFRESH.match(content)
    if match is None:
        return None
    target = match[1].strip()
    return (target[1:].partition(target[0])[0] if target[:1] in ("'", '"') else target) or None


def _collect_a_elements(collector: LinkCollector, tree: turbohtml.Document, resolver: Resolver, page_kind: int) -> None:
    """Nearly all links are plain `<a href>`, so those are read a column at a time, with no Python code per link."""
    anchors = tree.select("a")  # quicker than a walk, since finding the named anchors has indexed the tags
    if len(anchors) > MAX_LINKS:
        collector.overflowed = True
        return
    if unusual := tree.select("a[rel~=nofollow i], a[xlink\\:href]"):
        for element in unusual:
            _collect_element(collector, resolver, element, "a", _SVG_HREF, page_kind)
        taken = set(unusual)
        anchors = [element for element in anchors if element not in taken]
    hrefs = list(map(Element.attr, anchors, repeat("href")))
    if not all(hrefs):
        anchors = list(compress(anchors, hrefs))
    if not collector.has_places:
        collector.add_columns(
            resolver, list(filter(None, hrefs)), [None] * len(anchors), [""] * len(anchors), page_kind
        )
        return
    texts = list(map(str.strip, map(_text, anchors)))
    if not all(texts) or max(map(len, texts), default=0) > MAX_LINK_TEXT:
        texts = [text[:MAX_LINK_TEXT] or _label(element) for text, element in zip(texts, anchors, strict=True)]
    collector.add_columns(resolver, list(filter(None, hrefs)), list(map(_position, anchors)), texts, page_kind)


def _collect_others(
    collector: LinkCollector,
    tree: turbohtml.Document,
    elements: Iterable[Element],
    resolver: Resolver,
    page_kind: int,
    nesting: int,
) -> None:
    for element in elements:
        tag = element.tag
        if attributes := _URL_ATTRIBUTES.get(tag):
            _collect_element(collector, resolver, element, tag, attributes, page_kind)
            if tag == "iframe" and nesting < _MAX_SRCDOC_NESTING and (markup := element.attr("srcdoc")):
                first = len(collector.places)
                _collect_srcdoc(collector, resolver, markup, page_kind, nesting + 1)
                collector.move_places(first, element.position)
        elif tag == "style":
            start = element.position
            collect_css(collector, resolver, element.text, start and (start[0], start[1] + len("<style>")), tag)
        elif tag == "meta":
            is_refresh = (element.attr("http-equiv") or "").lower() == "refresh"
            if is_refresh and (target := refresh_target(element.attr("content") or "")):
                collector.add(resolver, target, page_kind, element.position, tag)
    for element in tree.select('[style*="("], [background]'):
        first = len(collector.places)
        collect_css(collector, resolver, element.attr("style") or "", element.position, element.tag)
        collector.move_places(first, element.position)
        if element.tag in ("body", "table", "tr", "td", "th"):
            _collect_element(collector, resolver, element, element.tag, ("background",), page_kind)


def _collect_element(
    collector: LinkCollector, resolver: Resolver, element: Element, tag: str, attributes: Iterable[str], page_kind: int
) -> None:
    attr = element.attr
    found = []
    for name in attributes:
        if (raw := attr(name)) and ((name == "src" and tag != "input") or not _is_inert(element, tag, name)):
            found.append((name, raw))
    if tag in _SRCSET_TAGS and attr(srcset := _SRCSET_TAGS[tag]):
        found += [(srcset, link.url) for link in element.links() if link.attribute == srcset]
    for attribute, raw in found:
        kind = _kind_of(element, tag, attribute, page_kind)
        if kind and not raw.isspace():
            text = element.text.strip()[:MAX_LINK_TEXT] if tag == "a" else ""
            text = text or ("" if tag == "script" else _label(element))
            collector.add(resolver, raw, kind, element.position, tag, text, tag in _NAVIGATING_TAGS or tag == "use")


def _kind_of(element: Element, tag: str, attribute: str, page_kind: int) -> int:
    """The link's kind, or 0 if it is not a link."""
    if tag != "link" and tag not in _NAVIGATING_TAGS:
        return page_kind if attribute in ("cite", "longdesc") else kinds.ASSET
    relations = (element.attr("rel") or "").lower().split()
    if tag != "link":
        return kinds.NOFOLLOW if "nofollow" in relations else page_kind
    if "stylesheet" in relations or (element.attr("as") or "").lower() == "style":
        return kinds.ASSET | kinds.STYLESHEET
    if not _NAMES_NO_RESOURCE.isdisjoint(relations) or any(name.startswith("schema.") for name in relations):
        return 0
    if not _EDITING_RELATIONS.isdisjoint(relations):
        return kinds.NOFOLLOW
    return kinds.ASSET if _PAGE_RELATIONS.isdisjoint(relations) or "icon" in relations else page_kind


def _is_inert(element: Element, tag: str, attribute: str) -> bool:
    """An attribute that browsers ignore where it stands."""
    if attribute == "xlink:href":
        return element.attr("href") is not None or element.namespace is turbohtml.Namespace.HTML
    if tag == "input":
        return (element.attr("type") or "").lower() != "image"
    return attribute == "href" and tag not in ("a", "area", "link") and element.namespace is turbohtml.Namespace.HTML


def _label(element: Element) -> str:
    """A substitute for the text of a link that has none, such as an image's alt text."""
    label = element.attr("alt") or element.attr("aria-label") or element.attr("title")
    if not label and element.tag == "a" and (image := element.find("img")):
        label = image.attr("alt")
    return (label or "")[:MAX_LINK_TEXT]


def _collect_srcdoc(collector: LinkCollector, resolver: Resolver, markup: str, page_kind: int, nesting: int) -> None:
    inner = turbohtml.parse(markup, allow_declarative_shadow_roots=False)
    inner.remove('template:not([shadowrootmode]), [href^="#"]')
    if base := inner.select_one("base[href]"):
        resolver = resolver.rebased(base.attr("href") or "")
    for element in inner.iter_elements("a"):
        _collect_element(collector, resolver, element, "a", _SVG_HREF, page_kind)
    _collect_others(collector, inner, inner.iter_elements(LINKING_TAGS), resolver, page_kind, nesting)
