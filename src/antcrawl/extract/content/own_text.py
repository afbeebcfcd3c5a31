"""A page's text without its menus and footers, found by markup alone. Scoring the text costs several times more."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from antcrawl.extract.content.volatile import steady

if TYPE_CHECKING:
    import turbohtml

_AROUND_CONTENT = ("script", "style", "noscript", "nav", "aside", "footer")
_HEADINGS = ("h1", "h2", "h3")
_NAMES = ("nav", "navbar", "navheader", "navfooter", "navigation", "menu", "sidebar", "footer", "breadcrumbs", "ad")
_UNMARKED_TEMPLATE = ", ".join(
    ["[role=navigation], [role=contentinfo], [role=complementary]", *(f"div.{name}, div#{name}" for name in _NAMES)]
)
NODE_BREAK = b"\x0c"  # counts as white space


class OwnText(NamedTuple):
    root: turbohtml.Node
    text: bytes  # UTF-8, without volatile parts, with a `NODE_BREAK` between text nodes
    headings: bytes


def own_text(tree: turbohtml.Document) -> OwnText:
    """The text that is the page's own. This removes all else from the tree, so it must be the tree's last use."""
    root = own_root(tree)
    headings = " ".join([element.text for element in root.iter_elements(_HEADINGS)])
    text = NODE_BREAK.decode().join(root.strings)
    return OwnText(root, steady(text.encode(errors="replace")), headings.encode(errors="replace"))


def own_root(tree: turbohtml.Document) -> turbohtml.Node:
    """The element that holds the page's own text, once all else has been removed from it."""
    root: turbohtml.Node | None = next(tree.iter_elements("main"), None) or tree.select_one("[role=main]")
    if root is None:
        root = next(tree.iter_elements("body"), None) or tree
        for element in root.select(_UNMARKED_TEMPLATE):
            if next(element.iter_elements("h1"), None) is None:  # With an `h1` it wraps the content, whatever its name.
                element.extract()
    for element in list(root.iter_elements(_AROUND_CONTENT)):
        element.extract()
    return root
