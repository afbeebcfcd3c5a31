"""An HTML page's tree, anchors and facts. Its links are the job of `html.links`."""

import re
from itertools import chain, repeat

import turbohtml

from antcrawl.extract.document import Document, LinkCollector
from antcrawl.extract.html.links import LINKING_TAGS, collect_links, refresh_target
from antcrawl.extract.resolver import Resolver
from antcrawl.model.plan import Mount

Tree = turbohtml.Document

_SELF_CLOSED_RAW_TEXT = re.compile(rb"<(script|title|textarea|style|iframe|noscript|template)((?:\s[^<>]*)?)/>")
_XML_ENCODING = re.compile(rb"""<\?xml[^>]*encoding=["']([\w.-]+)""")
_FACT_TAGS = frozenset({"base", "title", "script", "meta", "link", "input", "template"})
_TAGS = tuple(_FACT_TAGS | LINKING_TAGS)


def parse_tree(data: bytes | str, charset: str | None = None, is_xml: bool = False) -> Tree:
    if isinstance(data, str):
        return turbohtml.parse(data, allow_declarative_shadow_roots=False)
    if is_xml:
        # In XML `<script/>` is a whole element; to an HTML parser it would swallow the rest of the page.
        data = _SELF_CLOSED_RAW_TEXT.sub(rb"<\1\2></\1>", data)
        declared = _XML_ENCODING.match(data)
        charset = charset or (declared[1].decode() if declared else "utf-8")
    try:
        return turbohtml.parse(data, encoding=charset, allow_declarative_shadow_roots=False)
    except LookupError:  # browsers ignore a charset that they do not know
        return turbohtml.parse(data, allow_declarative_shadow_roots=False)


def read_html(
    tree: Tree,
    url: str,
    *,
    links: bool,
    mount: Mount | None = None,
    nofollow: bool = False,
    refresh: str | None = None,
    places: bool = True,
) -> Document:
    """`nofollow` and `refresh` come from the X-Robots-Tag and Refresh headers. Inert templates are removed."""
    document = Document()
    resolver = Resolver(url, tree.encoding, mount)
    elements = list(tree.iter_elements(_TAGS))
    tags = [element.tag for element in elements]
    if "template" in tags:
        tree.remove("template:not([shadowrootmode])")
        elements = list(tree.iter_elements(_TAGS))
        tags = [element.tag for element in elements]
    if "base" in tags and (base := tree.select_one("base[href]")):
        resolver = resolver.rebased(base.attr("href") or "")
    for element, tag in zip(elements, tags, strict=True):
        if tag in _FACT_TAGS:
            nofollow |= _note_fact(document, element, tag, resolver)
    document.anchors = anchors_of(tree)
    if links:
        document.links = LinkCollector(places)
        collect_links(document.links, tree, elements, resolver, nofollow=nofollow, refresh=refresh)
        document.links.drop_fragments(url, document.anchors)
    return document


def anchors_of(tree: Tree) -> list[str]:
    ids = map(turbohtml.Element.attr, tree.select("[id]"), repeat("id"))
    names = map(turbohtml.Element.attr, tree.select("a[name]"), repeat("name"))
    return list(filter(None, chain(ids, names)))


def _note_fact(document: Document, element: turbohtml.Element, tag: str, resolver: Resolver) -> bool:
    """Record the element's fact, and return True if it asks robots not to follow the page's links."""
    if tag == "script":
        document.has_scripts = document.has_scripts or "json" not in (element.attr("type") or "")
    elif tag == "link":
        if document.canonical is None and "canonical" in (element.attr("rel") or "").lower().split():
            document.canonical = resolver.resolve(element.attr("href") or "")[0]
    elif tag == "meta":
        content = element.attr("content") or ""
        if (element.attr("name") or "").lower() in ("robots", "antcrawl"):
            return says_nofollow(content)
        is_refresh = (element.attr("http-equiv") or "").lower() == "refresh"
        if is_refresh and content.lstrip()[:1] == "0" and (target := refresh_target(content)):
            document.forwards_to = resolver.resolve(target)[0]
    elif tag == "input":
        document.asks_password |= (element.attr("type") or "").lower() == "password"
    elif tag == "title" and document.title is None and element.namespace is turbohtml.Namespace.HTML:
        document.title = " ".join(element.text[:1000].split())
    return False


def says_nofollow(directives: str) -> bool:
    """For a robots meta element or an X-Robots-Tag header, which may be addressed to another robot."""
    agent, colon, _ = directives.lower().partition(":")
    if colon and re.fullmatch(r"\s*\w*(bot|spider|slurp)[\w-]*\s*", agent):
        return False
    return bool(re.search(r"(?:^|,|\s|antcrawl:)\s*(?<!: )none\b|\bnofollow\b", directives, re.IGNORECASE))
