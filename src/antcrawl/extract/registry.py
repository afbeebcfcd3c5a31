"""Every format whose links or anchors antcrawl reads. To add one, write an `Extractor` and add an entry to `FORMATS`.

An extractor's module is imported when its format is first read, so an entry adds nothing to start-up.
"""

import os
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property
from importlib import import_module
from importlib.util import find_spec

from antcrawl.extract.document import Document, LinkCollector
from antcrawl.extract.extractor import Extractor, Resource
from antcrawl.extract.media import looks_like_html
from antcrawl.model import need
from antcrawl.support.workspace import MAX_PARSED_BYTES, Workspace


class Role(Enum):
    """How a check treats the files of a format."""

    PAGE = auto()  # a web page; every one in a folder is checked
    SOURCE = auto()  # A source file is checked too, and makes its folder a repository. On the web, only a start is.
    ASSET = auto()  # read only if something links to it or the user names it, and never counted as a page


@dataclass(frozen=True, eq=False)
class Format:
    role: Role
    extractor_name: str  # "module:function"
    media_types: tuple[str, ...]  # in lower case; the first is the one that its files are given
    suffixes: tuple[str, ...] = ()  # in lower case, each with one dot
    provides: int = need.LINKS | need.ANCHORS  # the `need` bits that reading it can satisfy
    max_file_bytes: int = MAX_PARSED_BYTES

    @property
    def module(self) -> str:
        return self.extractor_name.partition(":")[0]

    @cached_property
    def extract(self) -> Extractor:
        extractor: Extractor = getattr(import_module(self.module), self.extractor_name.partition(":")[2])
        return extractor


HTML = Format(Role.PAGE, "antcrawl.extract.html.extractor:extract_html", ("text/html",), (".html", ".htm"))
XHTML = Format(Role.PAGE, "antcrawl.extract.html.extractor:extract_xhtml", ("application/xhtml+xml",), (".xhtml",))
CSS = Format(Role.ASSET, "antcrawl.extract.css:extract_css", ("text/css",), (".css",), need.LINKS | need.STYLE)
ASCIIDOC = Format(
    Role.SOURCE,
    "antcrawl.extract.asciidoc.extractor:extract_asciidoc",
    ("text/asciidoc",),
    (".adoc", ".asciidoc", ".asc"),
)
NOTEBOOK = Format(
    Role.SOURCE,
    "antcrawl.extract.notebook:extract_notebook",
    ("application/x-ipynb+json",),
    (".ipynb",),
    max_file_bytes=100 << 20,  # Most of a large one is pictures, which are not parsed. GitHub has the same limit.
)
# A response without a type. `sniff` settles its format once the body is there.
UNTYPED = Format(
    Role.PAGE,
    "antcrawl.extract.registry:_extract_nothing",
    ("", "unknown/unknown", "application/unknown", "*/*"),
    provides=need.LINKS | need.ANCHORS | need.STYLE,
)
HAS_PDF_READER = find_spec("pypdfium2") is not None
PDF = Format(Role.ASSET, "antcrawl.extract.pdf:extract_pdf", ("application/pdf",), (".pdf",), need.LINKS)
# Only a crawl that keeps assets reads a script, and only one that a page loads as a module.
SCRIPT = Format(
    Role.ASSET,
    "antcrawl.extract.modules:extract_module",
    ("text/javascript", "application/javascript", "application/x-javascript", "application/ecmascript"),
    provides=need.STYLE,
)
# Whatever no entry claims.
OTHER = Format(Role.ASSET, "antcrawl.extract.registry:_extract_nothing", ("application/octet-stream",), provides=0)
# What the user names and no entry reads the links of.
TEXT = Format(Role.PAGE, "antcrawl.extract.text:extract_text", ("text/plain",), provides=need.LINKS)
# A config or data file. It has only the links that `Resource.listed` gives.
NAVIGATION = Format(Role.ASSET, "antcrawl.extract.registry:_extract_no_links", ("text/plain",), provides=need.LINKS)

FORMATS = (
    HTML,
    XHTML,
    CSS,
    UNTYPED,
    *([PDF] if HAS_PDF_READER else []),
    Format(Role.ASSET, "antcrawl.extract.html.extractor:extract_svg", ("image/svg+xml",), (".svg",), need.ANCHORS),
    Format(
        Role.SOURCE,
        "antcrawl.extract.markdown.document:extract_markdown",
        ("text/markdown",),
        (".md", ".markdown", ".mdown", ".mkd"),
    ),
    NOTEBOOK,
    ASCIIDOC,
    Format(Role.SOURCE, "antcrawl.extract.markdown.document:extract_mdx", ("text/mdx",), (".mdx",)),
    Format(Role.SOURCE, "antcrawl.extract.markdown.document:extract_quarto", ("text/x-quarto",), (".qmd",)),
    Format(Role.SOURCE, "antcrawl.extract.rst.parser:extract_rst", ("text/x-rst",), (".rst",)),
)

_BY_MEDIA_TYPE = {media_type: one for one in FORMATS for media_type in one.media_types}
_BY_SUFFIX = {suffix: one for one in FORMATS for suffix in one.suffixes}


def format_of(media_type: str) -> Format:
    return _BY_MEDIA_TYPE.get(media_type, OTHER)


def format_of_path(path: str) -> Format:
    return _BY_SUFFIX.get(os.path.splitext(path)[1].lower(), OTHER)


def suffixes_of(*roles: Role) -> tuple[str, ...]:
    return tuple(suffix for suffix, one in _BY_SUFFIX.items() if one.role in roles)


def sniff(data: bytes) -> Format:
    """The format of an `UNTYPED` response, judged by its first bytes as a browser does."""
    return HTML if looks_like_html(data) else OTHER


def extract(resource: Resource, media_type: str) -> Document:
    """Read a body outside a run. A run uses `Reader`, which also applies its settings."""
    form = format_of(media_type)
    return (sniff(resource.data) if form is UNTYPED else form).extract(resource)


def _extract_nothing(resource: Resource) -> Document:
    return Document()


def _extract_no_links(resource: Resource) -> Document:
    return Document(LinkCollector())


def is_page_copy(path: str, workspace: Workspace) -> bool:
    """Whether a source file has its page beside it: `a.md` or `a.html.md`, and `a.html` or `a/index.html`.

    Sites publish such Markdown copies of their pages for language models to read.
    """
    stem = os.path.splitext(path)[0].removesuffix(".html")
    return workspace.is_file(stem + ".html") or workspace.is_file(os.path.join(stem, "index.html"))
