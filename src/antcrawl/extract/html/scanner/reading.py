"""Makes a `Document` of a scan, in the order and by the rules of `html.tree`."""

from functools import lru_cache
from typing import NamedTuple

from antcrawl.extract.document import Document, LinkCollector
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.attributes import (
    Attributes,
    Link,
    collect_style_attributes,
    collect_style_element,
    links_in,
    refresh_target,
)
from antcrawl.extract.html.facts import MAY_STATE_A_FACT, Fact, fact_in, note_facts
from antcrawl.extract.html.outline import Outline, OutlineTag
from antcrawl.extract.html.page_facts import page_facts, summary_of
from antcrawl.extract.html.scanner import NeedsTreeError, core
from antcrawl.extract.html.scanner.encoding import encoding_of, label_in, transcode
from antcrawl.extract.resolver import Resolver
from antcrawl.model import links as kinds
from antcrawl.model.page_facts import PageFacts
from antcrawl.support.decoding import encoding_named
from antcrawl.support.patterns import lazy_pattern

_MAX_REMEMBERED_TAG = 500  # bytes
_MAY_HAVE_TABS = lazy_pattern(rb"(?i)<a[\s/][^<]{0,2000}(?:-toggle|role|aria-controls)\s*=")


class _StartTag(NamedTuple):
    """All that follows from a start tag alone. A site's pages repeat most of theirs, so it is remembered."""

    name: str
    attr: Attributes
    links: list[Link]  # on a page that lets robots follow its links
    fact: Fact | None
    encoding_label: str | None


def scan_html(resource: Resource) -> Document:
    """Read a page in one pass. Raises `NeedsTreeError` if the page must be read from its tree."""
    data, is_ascii, encoding, is_certain = resource.data, resource.data.isascii(), None, False
    if not _is_utf8(data, is_ascii):
        data, encoding, is_certain = transcode(data, resource.charset)
        is_ascii = data.isascii()
    scan = core.Scan(data, is_ascii, resource.needs_facts or resource.wants_summary)
    tags = [
        (_recall_tag if len(source) <= _MAX_REMEMBERED_TAG else _read_tag)(source, language)
        for source, language, _, _ in scan.elements
        if resource.needs_links or MAY_STATE_A_FACT.match(source)
    ]
    labels = [tag.encoding_label for tag in tags if tag.encoding_label is not None]
    if encoding and not is_certain and any(encoding_named(label) != encoding for label in labels):
        raise NeedsTreeError("an unusual or unclear encoding")
    resolver = Resolver(resource.url, encoding or encoding_of(data, is_ascii, resource.charset, labels), resource.mount)
    if bases := [base for tag in tags if tag.name == "base" and (base := tag.attr("href")) is not None]:
        resolver = resolver.rebased(bases[0])
        if any(tag.name == "use" for tag in tags) or _MAY_HAVE_TABS.search(data):
            raise NeedsTreeError("tabs or icons under a base")
    anchors = scan.ids + scan.names
    document = Document(anchors=anchors)
    nofollow = note_facts(document, [tag.fact for tag in tags if tag.fact], scan.title, resolver) or resource.nofollow
    if scan.outline and resource.needs_facts:
        document.facts = _facts_of(scan.outline, scan.ids, resolver)
    elif scan.outline:
        document.summary = summary_of(*scan.outline.texts())
    if resource.needs_links:
        collector = document.links = LinkCollector(resource.needs_places)
        page_kind = kinds.NOFOLLOW if nofollow else kinds.PAGE
        if resource.refresh and (target := refresh_target(resource.refresh)):
            collector.add(resolver, target, page_kind, None, "header")
        _collect_links(collector, resolver, scan, tags, page_kind)
        collector.drop_fragments(resource.url, anchors)
    return document


def _facts_of(scanned: core.Outline, ids: list[str], resolver: Resolver) -> PageFacts:
    tags = []
    for source, position, text, is_in_head, is_hidden in scanned.tags:
        name, attributes = (_recall_start if len(source) <= _MAX_REMEMBERED_TAG else core.read_start_tag)(source)
        tags.append(OutlineTag(name, attributes.get, position, text, is_in_head, is_hidden))
    placed = list(zip(ids, scanned.positions_of_ids(), strict=True)) if len(set(ids)) < len(ids) else []
    return page_facts(Outline(tags, placed, *scanned.texts()), resolver)


def _collect_links(
    collector: LinkCollector, resolver: Resolver, scan: core.Scan, tags: list[_StartTag], page_kind: int
) -> None:
    for raw, position, text, relations, policy in scan.unusual_links:
        if not raw.isspace():
            collector.add(resolver, raw, _kind_of_a(relations, policy, page_kind), position, "a", text)
    scan.columns.add_to(collector, resolver, page_kind)
    for tag, (_, _, position, css) in zip(tags, scan.elements, strict=True):
        if css:
            collect_style_element(collector, resolver, css, position)
        for raw, kind, text, names_anchor in tag.links:
            own_kind = kind & ~kinds.PAGE | page_kind if kind & kinds.PAGE else kind
            collector.add(resolver, raw, own_kind, position, tag.name, text, names_anchor)
    for source, language, position in scan.styled_elements:
        name, attributes = core.read_start_tag(source)
        collect_style_attributes(collector, resolver, _spell(name, language), attributes.get, position)


@lru_cache(maxsize=256)
def _kind_of_a(relations: str | None, policy: str | None, page_kind: int) -> int:
    [(_, kind, _, _)] = links_in("a", {"href": "/", "rel": relations, "referrerpolicy": policy}.get, True, page_kind)
    return kind


def _read_tag(source: bytes, language: str) -> _StartTag:
    name, attributes = core.read_start_tag(source)
    name, attr = _spell(name, language), attributes.get
    links = links_in(name, attr, language == "html", kinds.PAGE)
    return _StartTag(name, attr, links, fact_in(name, attr), label_in(attr) if name == "meta" else None)


_recall_tag = lru_cache(maxsize=2048)(_read_tag)
_recall_start = lru_cache(maxsize=256)(core.read_start_tag)


def _spell(name: str, language: str) -> str:
    return _svg_spelling(name) if language == "svg" and name.isalpha() and len(name) < 30 else name


@lru_cache(maxsize=256)
def _svg_spelling(name: str) -> str:
    """The name as SVG spells it. Some have capitals, as "feImage" has."""
    import turbohtml

    return turbohtml.parse(f"<svg><{name}>").select("svg > *")[0].tag


def _is_utf8(data: bytes, is_ascii: bool) -> bool:
    return b"\x1b" not in data and (is_ascii or core.is_valid_utf8(data))  # An escape is a sign of ISO-2022-JP.
