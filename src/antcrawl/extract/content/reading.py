"""A body's content as text and Markdown, whatever its kind. It needs no store, so it can run in any process."""

import re
from enum import Enum, auto
from typing import NamedTuple

import turbohtml
from turbohtml import Element, Node, Text

from antcrawl.extract.content.headings import HEADINGS, fragments_of_headings
from antcrawl.extract.content.main_content import ContentRules, cut_to_main_content
from antcrawl.extract.html.streaming import parse_page
from antcrawl.extract.media import is_document, is_pdf, split_content_type
from antcrawl.extract.metadata import read_metadata
from antcrawl.extract.registry import HAS_PDF_READER, HTML, UNTYPED, XHTML, format_of, sniff
from antcrawl.model.result import Metadata
from antcrawl.model.urls import join
from antcrawl.support.decoding import decode

# By default a list inside a table cell would keep its HTML, event handlers included.
_MARKDOWN = turbohtml.Markdown(tables=turbohtml.Markdown.Tables(cell_blocks="text"))
_MARKUP = re.compile(r"[\\`*\[<]|(?<!\w)_|&(?=#?\w+;)|^ *[#>=~|]|^ *-(?=[- ]*$)", re.MULTILINE)


class Kind(Enum):
    HTML = auto()
    XHTML = auto()
    PDF = auto()
    TEXT = auto()  # plain text or Markdown
    DATA = auto()  # JSON, XML or CSV
    CODE = auto()  # a style sheet or a script: it has text, but is no document
    OTHER = auto()


class PageBody(NamedTuple):
    url: str
    kind: Kind
    body: bytes = b""
    charset: str | None = None
    truncated: bool = False


class Heading(NamedTuple):
    line: str  # as the Markdown has it
    text: str
    fragment: str | None


class Content(NamedTuple):
    text: str = ""
    markdown: str = ""
    metadata: Metadata = Metadata()
    title: str | None = None  # a PDF's; that of a page is in its result
    problem: str | None = None  # why it could not be read
    headings: tuple[Heading, ...] = ()  # These are the page's, but for those in a list, a quotation or a table.


def kind_of_body(url: str, media_type: str, is_html: bool) -> Kind:
    if media_type in ("text/markdown", "text/plain"):
        return Kind.TEXT
    if is_html:
        return Kind.XHTML if format_of(media_type) is XHTML else Kind.HTML
    if is_pdf(media_type, url):
        return Kind.PDF
    if is_document(media_type, url):
        return Kind.DATA
    is_text = media_type.startswith("text/") or media_type.endswith(("json", "xml", "javascript"))
    return Kind.CODE if is_text else Kind.OTHER


def read_reply(url: str, content_type: str, body: bytes) -> Content:
    """Read a body that is in no store. Anything but a page or a document has a `problem`."""
    media_type, charset = split_content_type(content_type)
    form = format_of(media_type)
    kind = kind_of_body(url, media_type, (sniff(body) if form is UNTYPED else form) in (HTML, XHTML))
    if kind in (Kind.CODE, Kind.OTHER):
        return Content(problem=f"it is {media_type or 'of no known type'}, not a page or a document")
    return read_content(PageBody(url, kind, body, charset), ContentRules())


def read_content(source: PageBody, rules: ContentRules, *, with_text: bool = True) -> Content:
    """Read a body's metadata and, if `with_text` is set, its text."""
    if source.kind in (Kind.HTML, Kind.XHTML):
        return _read_page(source, rules, with_text)
    if source.kind is Kind.PDF:
        return _read_pdf(source)
    if source.kind is Kind.OTHER or not with_text:
        return Content()
    # A body that was cut inside a character would not pass for UTF-8.
    text = decode(source.body, source.charset, "utf-8" if source.truncated else None)
    if source.kind is Kind.DATA:
        fence = "`" * (1 + max(map(len, re.findall("`{3,}", text)), default=2))
        return Content(text, f"{fence}\n{text.rstrip()}\n{fence}")
    return Content(text, text if source.kind is Kind.TEXT else "")


def _read_page(source: PageBody, rules: ContentRules, with_text: bool) -> Content:
    tree = parse_page(source.body, source.charset, source.kind is Kind.XHTML)
    metadata = read_metadata(tree)
    if not with_text:
        return Content(metadata=metadata)
    declared = tree.select_one("base[href]")
    base = (declared is not None and join(source.url, declared.attr("href") or "")) or source.url
    fragments = fragments_of_headings(tree)
    content = cut_to_main_content(tree, rules)
    content.rewrite_links(lambda link: _absolute(base, link))
    for link in content.select('a[href=""]'):  # It only ran a script.
        link.tag = "span"
    text = re.sub(r"\n{4,}", "\n\n\n", content.to_text())
    headings = tuple(
        Heading(one.to_markdown(_MARKDOWN).strip().partition("\n")[0], _words_of(one), fragments.get(one))
        for one in content.select(f":is({HEADINGS}):not(:is(li, blockquote, table, a) *)")
    )
    return Content(text.strip(), content.to_markdown(_MARKDOWN).strip(), metadata, headings=headings)


def _words_of(heading: Element) -> str:
    """Give a heading's text on one line. A line break in it parts two words."""
    parts = (node.data if isinstance(node, Text) else " " * _is_break(node) for node in heading.descendants)
    return " ".join("".join(parts).split())


def _is_break(node: Node) -> bool:
    return isinstance(node, Element) and node.tag in ("br", "div", "p")


def _absolute(base: str, link: str) -> str:
    url = join(base, link) or ""
    return "" if url.startswith(("javascript:", "vbscript:", "data:")) else url


def _read_pdf(source: PageBody) -> Content:
    if not HAS_PDF_READER:
        return Content(problem="PDFs need `pip install 'antcrawl[pdf]'`")
    if source.truncated:
        return Content(problem="it is larger than --max-body-size")
    from antcrawl.extract.pdf import UnreadablePdfError, read_pdf_text

    try:
        pages, title, metadata = read_pdf_text(source.body)
    except UnreadablePdfError as error:
        return Content(problem=str(error))
    text = "\n\n".join(filter(None, pages))
    return Content(text, _MARKUP.sub(lambda mark: f"{mark[0][:-1]}\\{mark[0][-1]}", text), metadata, title)
