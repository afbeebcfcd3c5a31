"""A Markdown file's links and anchors, as GitHub or a site generator shows it.

The file is converted to bare HTML, so that inline HTML and ignore comments mean what they mean in a page. A
`SourceMap` turns positions in that HTML back into positions in the file.
"""

import html
import re
from bisect import bisect_right

from markdown_it.token import Token

from antcrawl.extract.dialect import GITHUB, Dialect
from antcrawl.extract.document import Document, Position
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.ignoring import ATTRIBUTE, drop_ignored_links
from antcrawl.extract.html.tree import Tree, parse_tree, read_html
from antcrawl.extract.markdown.headings import attribute_anchors, heading_anchors
from antcrawl.extract.markdown.masking import mask, unmask, unmask_html
from antcrawl.extract.markdown.tokens import tokenize
from antcrawl.extract.resolver import Resolved
from antcrawl.model.links import PAGE
from antcrawl.model.saved_text import decode_saved_text

_Spot = tuple[int, int]

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\n(?=\s*(?:#[^\n]*\n\s*)*[\"'\w-]+\s*[:=]).*?\n\1[ \t]*$", re.S | re.M)
_FOOTNOTE = re.compile(r"^( {0,3})\[\^[^\]\s]{1,200}\]:", re.MULTILINE)
# GitHub shows these tags as text, or drops them.
_FILTERED_TAG = re.compile(
    r"<(?=/?(?:title|textarea|style|xmp|iframe|noembed|noframes|script|plaintext|template|select|base|meta)\b)", re.I
)
_TRAILING_IGNORE = re.compile(r"\S[ \t]*<!--\s*antcrawl-ignore(?![\w-])(?:(?!-->).){0,300}-->[ \t|]*$")
_OPENING_TAG = re.compile(r"<[A-Za-z][\w-]*")


def extract_markdown(resource: Resource) -> Document:
    dialect = resource.site.dialect(resource.path) if resource.site else GITHUB
    text = decode_saved_text(resource.data)
    if matter := _FRONT_MATTER.match(text):
        text = "\n" * matter[0].count("\n") + text[matter.end() :]
    # Blank out footnote labels, or `[^1]: word` would be parsed as a link definition.
    text = _FOOTNOTE.sub(lambda note: note[1] + "." * (len(note[0]) - len(note[1])), text)
    text = mask(dialect.prepare(text) if dialect.prepare else text)
    source = SourceMap(text, dialect)
    tree = parse_tree(source.render(tokenize(text, dialect)))
    if "antcrawl-ignore" in text:
        drop_ignored_links(tree)
        _spread_ignoring(tree)
    document = read_html(tree, resource.url, links=resource.needs_links, mount=resource.mount)
    if document.links and not resource.url.endswith("/SUMMARY.md"):  # there, mdBook takes one for a draft chapter
        for element in tree.select('a[href=""], img[src=""]'):
            document.links.add(Resolved(None), "", PAGE, element.position, element.tag, element.text)
    names = [*(document.anchors or ()), *heading_anchors(tree, dialect)]
    if dialect.attributes:
        names += attribute_anchors(text)
    if dialect.is_github:
        names += ["readme"] * resource.url.rpartition("/")[2].lower().startswith("readme.")
        names += [f"user-content-{name}" for name in names]
    document.anchors = names
    document.relocate = source.position
    return document


def _spread_ignoring(tree: Tree) -> None:
    """Ignore the uses of an ignored link definition, and a definition whose uses are all ignored."""
    defined = {element.attr("md-defines") for element in tree.select("[md-defines][href]")}
    used = {element.attr("md-uses") for element in tree.select("[md-uses]:is([href], [src])")}
    for element in tree.select("[md-uses], [md-defines]"):
        label = element.attr("md-uses") or element.attr("md-defines")
        if label not in defined or label not in used:
            element.attrs.pop("href", None)
            element.attrs.pop("src", None)


class SourceMap:
    def __init__(self, text: str, dialect: Dialect) -> None:
        self._dialect = dialect
        self._lines = text.split("\n")
        self._pieces: list[str] = ["<body>"]
        self._at = (1, len("<body>"))
        self._marks: list[_Spot] = []
        self._origins: list[_Spot] = []
        self._taken: dict[int, int] = {}  # by line: where its last table cell ended
        self._definitions: dict[str, Token] = {}
        self._used: set[str] = set()
        self._ignored_lines = {
            number
            for number, line in enumerate(self._lines if "antcrawl-ignore" in text else (), 1)
            if _TRAILING_IGNORE.search(line) and line.lstrip(" \t>").rfind("<!--") > 0
        }

    def position(self, generated: Position) -> Position:
        at = bisect_right(self._marks, generated) - 1 if generated else -1
        if generated is None or at < 0:
            return None
        line, column = self._origins[at]
        return line, column + generated[1] - self._marks[at][1]

    def render(self, tokens: list[Token]) -> str:
        self._used = {child.meta["label"] for t in tokens for child in t.children or () if "label" in child.meta}
        for token in tokens:
            if token.type == "inline":
                self._inline(token)
            elif token.type == "html_block":
                self._markup(token.content, self._line_starts(token))
            elif token.type == "definition":
                self._definition(token)
            elif token.nesting:
                # Real tables and paragraphs would close, or move, the author's own elements.
                tag = token.tag if token.type.startswith("heading") else "md-block"
                self._write(f"<{tag} md-heading>" if token.nesting > 0 else f"</{tag}>\n")
            else:
                self._write("<md-block></md-block>\n")
        return "".join(self._pieces)

    def _definition(self, token: Token) -> None:
        """A link definition is reported as a place, since the URL is fixed there. Unused ones are left out."""
        if token.meta["id"] in self._used and self._definitions.setdefault(token.meta["id"], token) is token:
            line = token.map[0] if token.map else 0
            origin = (line + 1, max(0, self._lines[line].find("[")))
            self._write(f'<a href="{_escape(token.meta["url"])}" md-defines="{_escape(token.meta["id"])}">', origin)
            self._write(f"{_escape(token.meta['label'])}</a>\n")
        else:
            self._write("<md-block></md-block>\n")

    def _inline(self, token: Token) -> None:
        starts = self._line_starts(token)
        row = row_offset = counted = 0
        for child in token.children or ():
            origin = None
            if (offset := child.meta.get("offset")) is not None and offset >= counted:
                if breaks := token.content.count("\n", counted, offset):
                    row, row_offset = row + breaks, token.content.rindex("\n", counted, offset) + 1
                counted = offset
                origin = (starts[row][0], starts[row][1] + offset - row_offset)
            uses = f' md-uses="{_escape(child.meta["label"])}"' if "label" in child.meta else ""
            if child.type == "link_open":
                self._write(f'<a{uses} href="{_escape(str(child.attrs["href"]))}">', origin)
            elif child.type == "link_close":
                self._write("</a>")
            elif child.type == "image":
                source, label = _escape(str(child.attrs["src"])), _escape(child.content)
                self._write(f'<img{uses} src="{source}" alt="{label}">', origin)
            elif child.type == "html_inline":
                more = starts[row + 1 : row + 1 + child.content.count("\n")]
                self._markup(child.content, [origin or starts[row], *more])
            elif child.type in ("text", "code_inline", "softbreak", "hardbreak"):
                self._write(html.escape(unmask(child.content), quote=False) or "\n" * child.type.endswith("break"))

    def _markup(self, markup: str, starts: list[_Spot]) -> None:
        lines = unmask_html(_FILTERED_TAG.sub(" ", markup) if self._dialect.is_github else markup).split("\n")
        for number, line in enumerate(lines):
            self._write(line + "\n" * (number + 1 < len(lines)), starts[min(number, len(starts) - 1)])

    def _line_starts(self, token: Token) -> list[_Spot]:
        """Where each line of a block's content begins, after the signs of its lists, quotes and cells."""
        first = token.map[0] if token.map else 0
        starts = []
        for number, content in enumerate(token.content.split("\n"), first):
            line, bare = self._lines[min(number, len(self._lines) - 1)], content.lstrip()
            found = line.find(bare.partition("|")[0], self._taken.get(number, 0))
            if found >= 0 and bare:
                self._taken[number] = found + len(bare)
            starts.append((number + 1, max(0, found) - (len(content) - len(bare))))
        return starts

    def _write(self, markup: str, origin: _Spot | None = None) -> None:
        if origin:
            self._marks.append(self._at)
            self._origins.append(origin)
            if origin[0] in self._ignored_lines:
                markup = _OPENING_TAG.sub(rf"\g<0> {ATTRIBUTE}", markup).replace("<!--", "<!--.")
        self._pieces.append(markup.replace("\r", " "))  # from `&#13;`; the parser would count a line
        line, column = self._at
        breaks = markup.count("\n")
        self._at = (line + breaks, len(markup) - markup.rfind("\n") - 1 + (0 if breaks else column))


def _escape(text: str) -> str:
    return html.escape(unmask(text).replace("\n", " "))
