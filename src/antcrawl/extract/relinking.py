"""Resolves a source file's links again, by its generator's rules, and sets template expressions aside.

This happens after extraction, so that every format gains from it and none has to know.
"""

from antcrawl.extract.code_hosts import GITHUB_VIEW
from antcrawl.extract.document import Document, LineIndex, LinkCollector, Position
from antcrawl.extract.extractor import Listed, Resource, SiteRules
from antcrawl.extract.ignore_comments import ignored_data_lines, ignored_lines, may_ignore
from antcrawl.extract.resolver import Resolved, Resolver, has_placeholder
from antcrawl.model import links as kinds
from antcrawl.model.faults import LinkFault
from antcrawl.model.urls import join
from antcrawl.support.patterns import lazy_pattern

_BASE = lazy_pattern(r"""(?i)<base\s[^<>]{0,200}?href=["']?([^"'\s>]+)""")
_ABSOLUTE = lazy_pattern(r"(?i)[a-z][a-z0-9+.-]*:|//")


def relink(document: Document, resource: Resource) -> None:
    site, path = resource.site, resource.path
    text = resource.text() if site or resource.listed else ""
    if site and document.anchors is not None:
        document.anchors = [*document.anchors, *site.added_anchors(path, text)]
    if (old := document.links) is None or old.excess:
        return
    links, new, rows = old.links(), LinkCollector(), text.split("\n")
    base = _base_of(text) if path.endswith((".html", ".htm")) else ""
    for place in old.all_places():
        url, kind, fault = links.targets[place.target], links.kinds[place.target], links.fault_of(place.target)
        position = document.relocate(place.position) if document.relocate else place.position
        resolved: Resolver | None = None
        if site and place.raw and fault is not LinkFault.UNDEFINED_REFERENCE:
            resolved = site.resolve(path, _rebased(place.raw, base), place.element, _is_tag(rows, position))
        if fault:
            resolved = resolved or Resolved(url, fault)
        elif not (resolved or kind & kinds.INVALID or has_placeholder(place.raw)):
            view = GITHUB_VIEW if place.fragment and _enters_site(resource, url) else ""
            resolved = Resolved(f"{url}{view}#{place.fragment}")
        resolved = _to_sources(resource, resolved)
        names_anchor = bool(place.fragment) or not kind & kinds.ASSET
        kind = kind & ~(kinds.FRAGMENT | kinds.INVALID) or kinds.PAGE
        new.add(resolved or Resolved(None), place.raw, kind, position, place.element, place.text, names_anchor)
        if place.part:
            new.name_part(len(new.places) - 1, place.part)
    if site:
        lines, ignored = LineIndex(text), _ignored_lines(site, path, text)
        for offset, raw, element, label in sorted(site.references(path, text)):
            if (position := lines.position(offset))[0] in ignored:
                continue
            resolver = Resolved(None) if has_placeholder(raw) else resource.resolver()
            resolved = _to_sources(resource, site.resolve(path, raw, element) or resolver, raw)
            new.add(resolved or resolver, raw, kinds.PAGE, position, element, label)
    if resource.listed and (listed := list(resource.listed(text))):
        _add_listed(new, listed, resource, text)
    document.links, document.relocate = new, None


def _base_of(html: str) -> str:
    """The page's `<base href>`, unless a template fills it in."""
    found = _BASE.search(html.partition("<body")[0])
    return found[1] if found and not has_placeholder(found[1]) else ""


def _rebased(raw: str, base: str) -> str:
    """Write a link as it would be on the same page without its base."""
    if not base or has_placeholder(raw) or _ABSOLUTE.match(raw):
        return raw
    if _ABSOLUTE.match(base):
        return join(base, raw) or raw
    return raw if raw[0] == "/" else base + raw if raw[0] in "#?" else base[: base.rfind("/") + 1] + raw


def _add_listed(links: LinkCollector, listed: list[Listed], resource: Resource, text: str) -> None:
    """Add the links that the text holds as data. A URL may have been found there already, as a bare one."""
    lines, ignored, taken = LineIndex(text), ignored_data_lines(text), {place[2] for place in links.places}
    for (offset, raw, element, label), resolved in listed:
        if (position := lines.position(offset))[0] not in ignored and position not in taken:
            links.add(_to_sources(resource, resolved) or Resolved(None), raw, kinds.PAGE, position, element, label)


def _to_sources(resource: Resource, resolver: Resolver | None, raw: str = "") -> Resolver | None:
    """Lead a link to the site's own address, or to its repository's, to the sources."""
    if resolver and resource.own_target and not resolver.fault:
        url, fragment = resolver.resolve(raw)
        return (url and url[0] == "h" and resource.own_target(url, fragment)) or resolver
    return resolver


def _enters_site(resource: Resource, url: str) -> bool:
    """Does a file that is read on GitHub link to a site's source? Its headings have GitHub's ids there."""
    return not resource.site and url != resource.url and bool(resource.is_site_page and resource.is_site_page(url))


def _ignored_lines(site: SiteRules, path: str, text: str) -> set[int]:
    if path.endswith(".rst") or not may_ignore(text):  # The parser of reStructuredText has applied its comments.
        return set()
    dialect = site.dialect(path)
    has_indented_code = dialect.indented_code and not path.endswith((".html", ".htm"))
    return ignored_lines(dialect.prepare(text) if dialect.prepare else text, has_indented_code).covered


def _is_tag(rows: list[str], position: Position) -> bool:
    return bool(position and position[0] <= len(rows) and rows[position[0] - 1].startswith("<", position[1]))
