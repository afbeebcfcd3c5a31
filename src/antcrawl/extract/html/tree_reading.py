"""Makes a `Document` of a page by way of its tree. This is the reference, with which the scanner must agree."""

import re

from antcrawl.extract.document import Document
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.tree import Tree, parse_tree, read_html

_IGNORE_MARK = re.compile(rb"-ignore(?:(?<=antcrawl-ignore)|(?<=proofer-ignore))")  # a fixed start is quick to find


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


def _may_ignore_links(data: bytes, tree: Tree) -> bool:
    """A quick test that spares most pages a walk of the tree. A byte search cannot see the mark in UTF-16."""
    return bool(_IGNORE_MARK.search(data)) or (tree.encoding or "").upper().startswith("UTF-16")
