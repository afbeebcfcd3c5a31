"""The extractors for HTML, XHTML and SVG. HTML goes to the scanner first, where there is one; the rest needs a tree."""

from collections.abc import Callable
from functools import cache, partial

from antcrawl.extract.document import Document
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.scanner import NeedsTreeError, why_unused
from antcrawl.extract.html.tree import Tree, anchors_of, parse_tree, read_html

MAX_TAGS = 1_000_000  # in one page
_EXCESS = f"over {MAX_TAGS:,} tags"
_IGNORE_MARK = b"antcrawl-ignore"


def extract_html(resource: Resource) -> Document:
    if _has_too_many_tags(resource.data):
        return Document(excess=_EXCESS)
    if scan_html := _scanner():
        try:
            document = scan_html(resource)
        except NeedsTreeError:
            pass
        else:
            document.get_tree = partial(parse_tree, resource.data, resource.charset)
            return document
    return read_by_tree(resource)


def extract_xhtml(resource: Resource) -> Document:
    if _has_too_many_tags(resource.data):
        return Document(excess=_EXCESS)
    return read_by_tree(resource, is_xml=True)


def extract_svg(resource: Resource) -> Document:
    if _has_too_many_tags(resource.data):
        return Document(excess=_EXCESS)
    return Document(anchors=anchors_of(parse_tree(resource.data, resource.charset, is_xml=True)))


def read_by_tree(resource: Resource, is_xml: bool = False) -> Document:
    tree = parse_tree(resource.data, resource.charset, is_xml=is_xml)
    if resource.needs_links and _may_ignore_links(resource.data, tree):
        from antcrawl.extract.html.ignoring import drop_ignored_links

        drop_ignored_links(tree)
    document = read_html(
        tree,
        resource.url,
        links=resource.needs_links,
        mount=resource.mount,
        nofollow=resource.nofollow,
        refresh=resource.refresh,
        places=resource.needs_places,
    )
    document.get_tree = lambda: tree
    return document


@cache
def _scanner() -> Callable[[Resource], Document] | None:
    if why_unused():
        return None
    from antcrawl.extract.html.scanner.reading import scan_html

    return scan_html


def _has_too_many_tags(data: bytes) -> bool:
    """A tree takes over 100 bytes an element, so a page's size alone does not bound its memory."""
    return len(data) > MAX_TAGS and data.count(b"<") > MAX_TAGS


def _may_ignore_links(data: bytes, tree: Tree) -> bool:
    """A quick test that spares most pages a walk of the tree. A byte search cannot see the mark in UTF-16."""
    return _IGNORE_MARK in data or (tree.encoding or "").upper().startswith("UTF-16")
