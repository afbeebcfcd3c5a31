"""The extractors for HTML, XHTML and SVG, which all build a tree."""

from antcrawl.extract.document import Document
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.tree import Tree, anchors_of, parse_tree, read_html

MAX_TAGS = 1_000_000  # in one page
_EXCESS = f"over {MAX_TAGS:,} tags"
_IGNORE_MARK = b"antcrawl-ignore"


def extract_html(resource: Resource) -> Document:
    return _extract_page(resource, is_xml=False)


def extract_xhtml(resource: Resource) -> Document:
    return _extract_page(resource, is_xml=True)


def extract_svg(resource: Resource) -> Document:
    if _has_too_many_tags(resource.data):
        return Document(excess=_EXCESS)
    return Document(anchors=anchors_of(parse_tree(resource.data, resource.charset, is_xml=True)))


def _extract_page(resource: Resource, is_xml: bool) -> Document:
    if _has_too_many_tags(resource.data):
        return Document(excess=_EXCESS)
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


def _has_too_many_tags(data: bytes) -> bool:
    """A tree takes over 100 bytes an element, so a page's size alone does not bound its memory."""
    return len(data) > MAX_TAGS and data.count(b"<") > MAX_TAGS


def _may_ignore_links(data: bytes, tree: Tree) -> bool:
    """A quick test that spares most pages a walk of the tree. A byte search cannot see the mark in UTF-16."""
    return _IGNORE_MARK in data or (tree.encoding or "").upper().startswith("UTF-16")
