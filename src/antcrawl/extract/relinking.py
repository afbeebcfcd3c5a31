"""Resolves a source file's links again, by its generator's rules, and sets template expressions aside.

This happens after extraction, so that every format gains from it and none has to know.
"""

from antcrawl.extract.document import Document, LineIndex, LinkCollector
from antcrawl.extract.extractor import Resource
from antcrawl.extract.resolver import Resolved
from antcrawl.model import links as kinds
from antcrawl.model.links import unpack_places
from antcrawl.model.saved_text import decode_saved_text
from antcrawl.policy.placeholders import has_placeholder


def relink(document: Document, resource: Resource) -> None:
    site, path = resource.site, resource.path
    text = decode_saved_text(resource.data) if site else ""
    if site and document.anchors is not None:
        document.anchors += site.added_anchors(path, text)
    if (old := document.links) is None or old.overflowed:
        return
    links, new = old.links(), LinkCollector()
    for place in unpack_places(old.packed_places()):
        kind = links.kinds[place.target]
        url = site.resolve(path, place.raw, place.element) if site and place.raw else None
        if url is None and not kind & kinds.INVALID and not has_placeholder(place.raw):
            url = f"{links.targets[place.target]}#{place.fragment}"
        position = document.relocate(place.position) if document.relocate else place.position
        names_anchor = bool(place.fragment) or not kind & kinds.ASSET
        kind = kind & ~(kinds.FRAGMENT | kinds.INVALID) or kinds.PAGE
        new.add(Resolved(url), place.raw, kind, position, place.element, place.text, names_anchor)
        if place.part:
            new.name_part(len(new.places) - 1, place.part)
        if place.part:
            new.name_part(len(new.places) - 1, place.part)
    if site:
        lines = LineIndex(text)
        for offset, raw, element in sorted(site.references(path, text)):
            url = site.resolve(path, raw, element)
            resolver = Resolved(url) if url or has_placeholder(raw) else resource.resolver()
            new.add(resolver, raw, kinds.PAGE, lines.position(offset), element)
    document.links, document.relocate = new, None
