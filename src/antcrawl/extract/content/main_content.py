"""The part of a page that a reader came for, without its menus, banners and footers."""

import re
from typing import NamedTuple

from turbohtml import Element, Text

from antcrawl.extract.content.blocks import simplify_code, simplify_lists, simplify_tables
from antcrawl.extract.content.notices import remove_notices
from antcrawl.extract.content.visible import keep_visible, size_of
from antcrawl.extract.html.tree import Tree
from antcrawl.extract.metadata import declares_article

MAX_ARTICLE_CHARACTERS = 300_000  # a longer page is no article, and is not worth trafilatura's time

_NAVIGATION = "nav, [role=navigation], [role=search]"
_NEIGHBOUR = "a:is([rel=prev], [rel=next])"
_PAGE_FURNITURE = (
    ":is(header, footer, aside):not(article *, section *), [role=banner], [role=contentinfo], [role=complementary],"
    " div:is(.footer, #footer, #titlearea, #masthead), :is(li, address).footer"
)
_LEAD_OR_NOTE = (
    ":is(header, #masthead):has(h1 ~ p):not(:has(a)), aside:is([role=note], .note, .warning, .admonition, .footnote)"
)
_MAYBE_MENU = ", ".join(
    f":is(div, ul, table):is([class*={word} i], [id*={word} i])" for word in ("nav", "menu", "sidebar", "breadcrumb")
)
_MENU_NAME = re.compile(
    r"(?:^|[\s_-])(?:nav(?:bar|header|footer|igation)?|menu|\w*sidebar|breadcrumbs?)(?:$|[\s_-])", re.I
)
_TECHNICAL = "pre, dt[id], dt code, td code, a.headerlink, link[rel=up], link[rel=index]"
_MANUAL_GENERATORS = re.compile(
    "sphinx|docutils|mkdocs|docusaurus|vitepress|vuepress|starlight|docbook|javadoc|doxygen|rustdoc|asciidoc|antora"
    "|texinfo|gitbook|mintlify|wiki",
    re.IGNORECASE,
)
_EMPTY = ":is(li, ul, ol, a, h1, h2, h3, h4, h5, h6, blockquote):not(:has(img))"


class ContentRules(NamedTuple):
    """The user's CSS selectors: `export --content` and `--drop`."""

    content: str | None = None
    drop: str | None = None


def cut_to_main_content(tree: Tree, rules: ContentRules) -> Element:
    """Prune the tree to its main content. When in doubt, more is kept."""
    if rules.drop:
        tree.remove(rules.drop)
    if rules.content and (matches := tree.select(rules.content)):
        content = _gather(tree, matches)
        remove_notices(tree, spared=set(matches))
        _simplify(tree)
    else:
        content = _find_content(tree)
    simplify_tables(content)
    simplify_lists(content)
    for element in content.select(_EMPTY):
        if not element.text.strip():
            element.replace_with(Text(element.text[:1]))
    for node in content.descendants if "\xa0" in content.text else ():
        if isinstance(node, Text) and "\xa0" in node.data:
            node.data = node.data.replace("\xa0", " ")  # in Markdown some would be written as entities
    return content


def _gather(tree: Tree, matches: list[Element]) -> Element:
    """Make the outermost of these elements the whole of the page."""
    matched, content = set(matches), Element("div")
    for element in [one for one in matches if matched.isdisjoint(one.ancestors)]:
        if element.tag in ("html", "body"):
            return tree.select_one("body") or element
        content.append(Element("div", None, [element.extract()]))
    assert tree.root is not None
    tree.root.clear()
    tree.root.append(content)
    return content


def _simplify(tree: Tree) -> None:
    keep_visible(tree)
    simplify_code(tree)


def _find_content(tree: Tree) -> Element:
    is_declared, is_technical = declares_article(tree), tree.select_one(_TECHNICAL) is not None
    generators = tree.select("meta[name=generator i]")
    is_manual = any(_MANUAL_GENERATORS.search(one.attr("content") or "") for one in generators)
    remove_notices(tree)
    _simplify(tree)
    _remove_navigation(tree)
    title = _title_heading(tree)
    content = _marked_main(tree)
    is_marked = content is not None
    if content is None:
        content = tree.select_one("body") or Element("div")
        _remove_furniture(content)
    _remove_menus(content)
    if title is not None and content not in title.ancestors and content.select_one("h1") is None:
        content.insert(0, title := Element("h1", None, [Text(title.text)]))
    keeps_all = is_manual or (is_technical and is_marked and not is_declared)
    if not keeps_all and size_of(content) <= MAX_ARTICLE_CHARACTERS:
        from antcrawl.extract.content.article import narrow_to_article  # trafilatura is slow to import

        narrow_to_article(content, title, is_declared=is_declared, is_technical=is_technical)
    return content


def _marked_main(tree: Tree) -> Element | None:
    """The element that is marked as the main content: the first that is not far smaller than another."""
    sizes = {element: size_of(element) for element in tree.select("main, [role=main]")}
    least = max(sizes.values(), default=0) / 4
    return next((element for element, size in sizes.items() if size > least), None)


def _title_heading(tree: Tree) -> Element | None:
    """The `h1` that the title repeats most of, since the first is often the site's name."""
    headings = [one for one in tree.select(":is(main, [role=main]) h1") or tree.select("h1") if one.text.strip()]
    title = "".join((tree.select_one("title") or Element("title")).text.split())
    return max(headings, key=lambda one: size_of(one) * ("".join(one.text.split()) in title), default=None)


def _remove_navigation(tree: Tree) -> None:
    """A table of contents can be the whole page, with its heading, and then it stays."""
    for element in tree.select(_NAVIGATION):
        if element.select_one("h1") is None or size_of(element) < 0.7 * size_of(tree.select_one("body") or tree):
            element.extract()
    for pager in tree.select(f"div:has(> {_NEIGHBOUR}):not(:has(h1, img))"):
        if size_of(pager) == sum(map(size_of, pager.select(_NEIGHBOUR))):
            pager.extract()


def _remove_furniture(body: Element) -> None:
    """An unclosed header can hold the whole page, and then it stays."""
    most = max(0.9 * size_of(body), 500)
    for element in body.select(_PAGE_FURNITURE):
        if size_of(element) < most and not element.matches(_LEAD_OR_NOTE):
            element.extract()


def _remove_menus(content: Element) -> None:
    """Those that only a name marks. The name alone is not trusted: there must be little but links."""
    most = 0.9 * size_of(content)
    for element in content.select(_MAYBE_MENU):
        if name := _MENU_NAME.search(f"{element.attr('class') or ''} {element.attr('id') or ''}"):
            size, linked = size_of(element), sum(map(size_of, element.select("a[href]")))
            has_links = linked > 0 or len(element.select("a[href] img")) > 1
            is_trail = "nav" in name[0].lower() and has_links and size < 300  # Previous, Up, Next and their titles
            if (is_trail or (most > size and linked > 0.7 * size)) and not element.select_one("h1, pre"):
                element.extract()
