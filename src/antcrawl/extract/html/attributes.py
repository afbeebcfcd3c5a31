"""Which attributes of an element are links, and of what kind.

Forms, pings and connection hints are left out: nothing GETs them.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

from antcrawl.extract.css import collect_css
from antcrawl.extract.document import MAX_LINK_TEXT, LinkCollector, Position
from antcrawl.extract.resolver import Resolver
from antcrawl.model import links as kinds
from antcrawl.model.referrers import hides_referrer
from antcrawl.support.patterns import lazy_pattern

_SVG_HREF = ("href", "xlink:href")
_URL_ATTRIBUTES = {
    "a": _SVG_HREF,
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
LINKING_TAGS = frozenset({*_URL_ATTRIBUTES, "meta", "style"}) - {"a"}  # `<a>` is so common that it is read apart
_SRCSET_TAGS = {"img": "srcset", "source": "srcset", "link": "imagesrcset"}
_LAZY_TAGS = frozenset({"img", "source", "video", "audio", "iframe"})  # elsewhere `data-src` may mean anything
_NAVIGATING_TAGS = frozenset({"a", "area", "iframe", "frame"})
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
_FOR_READERS = lazy_pattern(r"html|pdf|epub", re.IGNORECASE)  # These are media types.
PREVIEW_IMAGES = frozenset({"og:image", "og:image:url", "og:image:secure_url", "twitter:image", "twitter:image:src"})
_REFRESH = lazy_pattern(r"\s*[\d.]+(?:\s*[;,]\s*|\s+)(?:url\s*=\s*)?(.+)", re.IGNORECASE | re.DOTALL)
# A URL, which may hold commas, and then either commas or descriptors such as "2x".
_SRCSET_CANDIDATE = lazy_pattern(r"([^\t\n\f\r ,][^\t\n\f\r ]*+)(?:(?<=,)|(?:[^,(]++|\([^)]*+)*+)")
_URL_SHAPE = lazy_pattern(r"\A\s*(?:https?:|\.{0,2}/)|\.[a-z][a-z0-9]{1,4}(?:[?#]|\s*\Z)", re.IGNORECASE)
_PLACEHOLDER = lazy_pattern(r"[{}<>]|%7B|holder\.js/", re.IGNORECASE)

# The target as written, its kind, a text to show for it, and whether its fragment names an anchor.
Link = tuple[str, int, str, bool]
Attributes = Callable[[str], str | None]  # gives an attribute's value, or None if it is absent


def links_in(tag: str, attr: Attributes, is_html: bool, page_kind: int) -> list[Link]:
    """The links that one tag holds.

    `is_html` is false within SVG and MathML. `page_kind` is the kind that this page gives to links to pages.
    """
    if tag == "meta":
        return _meta_links(attr, page_kind)
    names = _URL_ATTRIBUTES.get(tag, ())
    found = [(name, raw) for name in names if (raw := attr(name)) and not _is_inert(tag, attr, is_html, name)]
    if tag in _SRCSET_TAGS:
        found += [("srcset", raw) for raw in _srcset_urls(attr(_SRCSET_TAGS[tag]))]
    if tag in _LAZY_TAGS:
        lazy = [attr("data-src") or "", *_srcset_urls(attr("data-srcset"))]
        found += [("src", raw) for raw in lazy if _looks_like_url(raw) and ("src", raw) not in found[:1]]
    hidden = kinds.NO_REFERRER if found and element_hides_referrer(attr) else 0
    return [
        (raw, kind | hidden, "" if tag == "script" else label_of(attr), tag in _NAVIGATING_TAGS or tag == "use")
        for name, raw in found
        if not raw.isspace() and (kind := _kind_of(tag, attr, name, page_kind))
    ]


def link_spans(tag: str, attr: Attributes, is_html: bool) -> Iterator[tuple[str, int, int]]:
    """Give the attribute that holds each of `links_in`, and where the link starts and ends in its value."""
    links = {link[0] for link in links_in(tag, attr, is_html, kinds.PAGE)}
    if tag == "meta":
        yield from (("content", at := (attr("content") or "").rindex(raw), at + len(raw)) for raw in links)
    elif links:
        for name in (*_URL_ATTRIBUTES.get(tag, ()), "data-src"):
            if (raw := attr(name)) in links:
                yield name, 0, len(raw)
        for name in ("srcset", "imagesrcset", "data-srcset"):
            for candidate in _SRCSET_CANDIDATE.finditer(attr(name) or ""):
                if (raw := candidate[1].rstrip(",")) in links:
                    yield name, candidate.start(), candidate.start() + len(raw)


def element_hides_referrer(attr: Attributes) -> bool:
    """Tell whether an element's `rel` or `referrerpolicy` keeps its page from other origins."""
    policy = attr("referrerpolicy")
    return "noreferrer" in (attr("rel") or "").lower().split() or bool(policy and hides_referrer(policy))


def label_of(attr: Attributes) -> str:
    """A substitute for the text of a link that has none, such as an image's alt text."""
    return (attr("alt") or attr("aria-label") or attr("title") or "")[:MAX_LINK_TEXT]


def refresh_target(content: str) -> str | None:
    match = _REFRESH.match(content)
    if match is None:
        return None
    target = match[1].strip()
    return (target[1:].partition(target[0])[0] if target[:1] in ("'", '"') else target) or None


def _meta_links(attr: Attributes, page_kind: int) -> list[Link]:
    content = attr("content") or ""
    if (attr("http-equiv") or "").lower() == "refresh":
        return [(target, page_kind, "", True)] if (target := refresh_target(content)) else []
    for name in (attr("property"), attr("name")):
        if name and name.lower() in PREVIEW_IMAGES and _looks_like_url(content):
            return [(content, kinds.ASSET, name, False)]
    return []


def _srcset_urls(srcset: str | None) -> list[str]:
    return [url.rstrip(",") for url in _SRCSET_CANDIDATE.findall(srcset)] if srcset else []


def _looks_like_url(value: str) -> bool:
    """Whether a value that no browser reads is a URL, and not an id or a pattern that a script fills in."""
    return bool(_URL_SHAPE.search(value)) and not _PLACEHOLDER.search(value)


def _kind_of(tag: str, attr: Attributes, attribute: str, page_kind: int) -> int:
    """The link's kind, or 0 if it is not a link."""
    if tag != "link" and tag not in _NAVIGATING_TAGS:
        return page_kind if attribute in ("cite", "longdesc") else kinds.ASSET
    if tag != "link":
        return kinds.NOFOLLOW if "nofollow" in (attr("rel") or "").lower().split() else page_kind
    return _kind_of_link(attr("rel") or "", attr("as") or "", attr("type"), page_kind)


@lru_cache(maxsize=256)
def _kind_of_link(rel: str, used_as: str, media_type: str | None, page_kind: int) -> int:
    relations = rel.lower().split()
    if "stylesheet" in relations or used_as.lower() == "style":
        return kinds.ASSET | kinds.STYLESHEET
    if not _NAMES_NO_RESOURCE.isdisjoint(relations) or any(name.startswith("schema.") for name in relations):
        return 0
    if not _EDITING_RELATIONS.isdisjoint(relations):
        return kinds.NOFOLLOW | kinds.FOR_MACHINES
    if "shortlink" in relations or any("://" in name for name in relations):
        return kinds.ASSET | kinds.FOR_MACHINES
    if "search" in relations and not media_type:  # With a type, it names an OpenSearch description.
        return page_kind
    if _PAGE_RELATIONS.isdisjoint(relations) or "icon" in relations:
        return kinds.ASSET
    is_data = "alternate" in relations and not _FOR_READERS.search(media_type or "html")
    return page_kind | kinds.FOR_MACHINES if is_data else page_kind


def _is_inert(tag: str, attr: Attributes, is_html: bool, attribute: str) -> bool:
    """An attribute that browsers ignore where it stands."""
    if attribute == "xlink:href":
        return is_html or attr("href") is not None
    if tag == "input":
        return (attr("type") or "").lower() != "image"
    return attribute == "href" and tag not in ("a", "area", "link") and is_html


def collect_style_element(collector: LinkCollector, resolver: Resolver, css: str, position: Position) -> None:
    collect_css(collector, resolver, css, position and (position[0], position[1] + len("<style>")), "style")


def collect_style_attributes(
    collector: LinkCollector, resolver: Resolver, tag: str, attr: Attributes, position: Position
) -> None:
    """Add the links of `style`, and the `background` of old pages."""
    first = len(collector.places)
    collect_css(collector, resolver, attr("style") or "", position, tag)
    collector.move_places(first, position)
    if tag in ("body", "table", "tr", "td", "th") and (raw := attr("background")) and not raw.isspace():
        collector.add(resolver, raw, kinds.ASSET, position, tag, label_of(attr), names_anchor=False)
