"""Which URLs in a page are links, and of what kind."""

import re

import turbohtml
from turbohtml import Element

from antcrawl.model import links as kinds
from antcrawl.parse.document import MAX_LINK_TEXT, MAX_LINKS, LinkCollector, Position
from antcrawl.parse.resolver import Resolver
from antcrawl.parse.stylesheet import collect_css

_NAVIGATING_TAGS = frozenset({"a", "area", "iframe", "frame", "meta"})
# Forms and pings are POSTed to, `base` and `codebase` only prefix others, and CSS gets a fuller reading of its own.
_NOT_LINKS = frozenset({None, "style", "action", "formaction", "ping", "codebase", "archive", "classid", "profile"})
_NOT_LINKS |= {"usemap", "itemid", "itemtype"}
_NAMES_NO_RESOURCE = frozenset({"preconnect", "dns-prefetch", "profile", "pingback", "webmention", "openid.server"})
_PAGE_RELATIONS = frozenset({"alternate", "canonical", "next", "prev", "previous", "first", "last", "up", "index"})
_REFRESH = re.compile(r"\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.+)", re.IGNORECASE | re.DOTALL)
_NEEDS_CARE = re.compile(r"[^!#-;=?-_a-~]").search
_MAX_SRCDOC_NESTING = 3


def collect_links(
    collector: LinkCollector,
    tree: turbohtml.Document,
    resolver: Resolver,
    *,
    nofollow: bool = False,
    refresh: str | None = None,
    nesting: int = 0,
) -> None:
    page_kind = kinds.NOFOLLOW if nofollow else kinds.PAGE
    if refresh and (target := refresh_target(refresh)):
        collector.add(resolver, target, page_kind, None, "header")
    found = tree.links()
    if len(found) > MAX_LINKS:
        collector.overflowed = True
        del found[MAX_LINKS:]

    # Nearly all links are plain anchors, and this loop is where a check spends its time.
    resolved: dict[str, tuple[int, str]] = {}
    known, note, add_place = resolver.known, collector.note, collector.places.append
    unusual = set(tree.select("a[rel~=nofollow i], a[src], a[xlink\\:href]"))
    for element, attribute, raw in found:
        if attribute != "href" or element.tag != "a" or (unusual and element in unusual):
            _collect_other(collector, resolver, element, attribute, raw, page_kind)
            continue
        text = element.text[:MAX_LINK_TEXT] or _label(element)
        hit = resolved.get(raw)
        if hit is None:
            reference, _, fragment = raw.partition("#")
            url = None if _NEEDS_CARE(raw) else known.get(reference) or resolver.target(reference)
            if url is None or len(raw) > 2000:
                collector.add(resolver, raw, page_kind, element.position, "a", text)
                continue
            hit = resolved[raw] = (note(url, fragment, page_kind), fragment)
        add_place((hit[0], hit[1], element.position, "a", raw, text))

    for element in tree.select('style, [style*="("], iframe[srcdoc]'):
        _collect_embedded(collector, resolver, element, nofollow, nesting)


def refresh_target(content: str) -> str | None:
    match = _REFRESH.match(content)
    if match is None:
        return None
    target = match[1].strip()
    return (target[1:].partition(target[0])[0] if target[:1] in ("'", '"') else target) or None


def _collect_other(
    collector: LinkCollector, resolver: Resolver, element: Element, attribute: str | None, raw: str, page_kind: int
) -> None:
    tag = element.tag
    if attribute in _NOT_LINKS or tag == "base" or _is_inert(element, tag, attribute):
        return
    relations = (element.attr("rel") or "").lower().split()
    kind = kinds.ASSET
    if tag == "link":
        if _NAMES_NO_RESOURCE.intersection(relations) or any(name.startswith("schema.") for name in relations):
            return
        if "stylesheet" in relations or (element.attr("as") or "").lower() == "style":
            kind |= kinds.STYLESHEET
        elif _PAGE_RELATIONS.intersection(relations) and "icon" not in relations:
            kind = page_kind
    elif tag in _NAVIGATING_TAGS or attribute in ("cite", "longdesc"):
        kind = kinds.NOFOLLOW if "nofollow" in relations else page_kind
    text = (element.text[:MAX_LINK_TEXT] if tag == "a" else "") or _label(element)
    collector.add(resolver, raw, kind, element.position, tag, text, tag in _NAVIGATING_TAGS or tag == "use")


def _is_inert(element: Element, tag: str, attribute: str | None) -> bool:
    """An attribute that browsers ignore where it stands."""
    if attribute == "xlink:href":
        return element.attr("href") is not None
    if tag == "input":
        return (element.attr("type") or "").lower() != "image"
    if attribute == "href":
        return element.namespace is turbohtml.Namespace.HTML and tag not in ("a", "area", "link")
    return tag == "a"


def _label(element: Element) -> str:
    """What stands for the text of a link that has none."""
    label = element.attr("alt") or element.attr("aria-label") or element.attr("title")
    if not label and len(element) and (image := element.find("img")):
        label = image.attr("alt")
    return (label or "")[:MAX_LINK_TEXT]


def _collect_embedded(
    collector: LinkCollector, resolver: Resolver, element: Element, nofollow: bool, nesting: int
) -> None:
    position: Position = element.position
    if element.tag == "style":
        collect_css(collector, resolver, element.text, position and (position[0], position[1] + 7), "style")
    first = len(collector.places)
    if style := element.attr("style"):
        collect_css(collector, resolver, style, position, element.tag)
    if element.tag == "iframe" and (markup := element.attr("srcdoc")) and nesting < _MAX_SRCDOC_NESTING:
        inner = turbohtml.parse(markup, allow_declarative_shadow_roots=False)
        inner.remove('template:not([shadowrootmode]), [href^="#"]')
        base = inner.select_one("base[href]")
        inner_resolver = resolver.rebased(base.attr("href") or "") if base else resolver
        collect_links(collector, inner, inner_resolver, nofollow=nofollow, nesting=nesting + 1)
    # What an attribute holds is found at its element.
    collector.places[first:] = [(*place[:2], position, *place[3:]) for place in collector.places[first:]]
