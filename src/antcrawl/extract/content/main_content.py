"""The part of a page that a reader came for, without its menus, banners and footers."""

import turbohtml

from antcrawl.extract.html.tree import Tree

_NEVER_CONTENT = "script, style, template, noscript, nav, [role=navigation], [role=search], dialog"
_PAGE_FURNITURE = (
    ":is(header, footer, aside):not(article *, section *), [role=banner], [role=contentinfo], [role=complementary]"
)
_LEAST_SHARE = 0.6  # of the page's text, for a guess at the main content to be believed


def cut_to_main_content(tree: Tree) -> turbohtml.Element | Tree:
    """Prune the tree to its main content. The page's markup is trusted first; when in doubt, more is kept."""
    tree.remove(_NEVER_CONTENT)
    for marked in tree.select("main:not([hidden]), [role=main]"):
        if marked.text.strip():
            return marked
    heading = tree.select_one("h1")
    tree.remove(_PAGE_FURNITURE)
    content = tree.select_one("body")
    if content is None:
        return tree
    guess = tree.main_content()
    if guess is not None and _size(guess) >= _LEAST_SHARE * _size(content):
        content = guess
    if heading is not None and content is not heading and content.select_one("h1") is None:
        content.insert(0, turbohtml.Element("h1", None, [turbohtml.Text(heading.text)]))
    return content


def _size(element: turbohtml.Element) -> int:
    return len("".join(element.text.split()))
