"""Rewrites code blocks, tables and lists so that Markdown can hold them."""

import re
from copy import deepcopy
from itertools import islice

from turbohtml import Element, Text

from antcrawl.extract.html.tree import Tree

_LINE_NUMBERS = (
    "pre :is(.linenos, .lineno, .linenumber, .line-number, .line-numbers-rows, .ln, .lnt, .gutter),"
    " pre ~ :is(.line-numbers, .line-numbers-wrapper), span.lang:has(+ pre)"
)
_CODE_WITHOUT_PRE = "div.fragment:has(> div.line)"  # Doxygen writes this.
_LINE_OF_CODE = ".code, .blob-code, code *, pre *"  # numbers beside any other cell are data, such as error codes
_LANGUAGE = re.compile(
    r"(?:(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode\s+(?!sourceCode))"
    r"|^(?:code|code file|file) (?=[a-z+#]+(?: literal-block)?$))([a-z][\w+#-]*)",
    re.IGNORECASE,
)
_NO_LANGUAGE = frozenset(
    {"default", "none", "plain", "plaintext", "undefined", "auto", "highlight", "block", "file", "notranslate"}
)
_WRAPPERS = 4  # how far above a block its language may be named

_PARTS = ("thead", "tbody", "tfoot")
_MAX_SPAN, _LEAST_ROOM = 50, 1_000  # in cells, so that a few spans cannot make a huge table


def simplify_code(tree: Tree) -> None:
    """Rewrite each block as `<pre><code class=language-x>` round its bare text, whatever highlighter made it."""
    for table in tree.select("table:is(:has(pre), :has(.code, .blob-code), code *, pre *):not(:has(th, table))"):
        _drop_number_column(table)
    for block in tree.select(_CODE_WITHOUT_PRE):
        for hidden in block.select(".ttc"):  # Doxygen's tips show only under the pointer.
            hidden.extract()
        block.tag = "pre"
    for numbers in tree.select(_LINE_NUMBERS):
        if not numbers.text.strip(" \t\n\xa00123456789.:"):
            numbers.extract()
    for block in tree.select("pre:not(pre *)"):
        language, text = _language_of(block), _text_of(block)
        block.clear()
        block.attrs.clear()
        block.append(Element("code", {"class": f"language-{language}"} if language else None, [Text(text)]))


def _drop_number_column(table: Element) -> None:
    """A table of line numbers beside code becomes the code: one row for it all, or a row for each line."""
    rows = [row.select("td") for row in table.select("tr")]
    if not rows or any(len(cells) != 2 for cells in rows):
        return
    numbers = [word for cells in rows for word in " ".join(cells[0].strings).split()]
    if numbers and not (all(map(str.isdecimal, numbers)) and (len(rows) == 1 or not table.select_one("pre"))):
        return
    if len(rows) == 1 and rows[0][1].select_one("pre"):
        if numbers:
            rows[0][1].tag = "div"
            table.replace_with(Element("div", {"class": table.attr("class") or ""}, [rows[0][1].extract()]))
    elif not table.select_one("pre") and all(cells[1].matches(_LINE_OF_CODE) for cells in rows):
        lines = [_text_of(cells[1]).rstrip("\n") for cells in rows]
        table.replace_with(Element("pre", {"class": table.attr("class") or ""}, [Text("\n".join(lines))]))


def _text_of(block: Element) -> str:
    for line in block.select("div, p, li"):
        after = line.next_sibling
        is_ended = line.text.endswith("\n") or (after is not None and after.text.startswith("\n"))
        if not is_ended and not line.select_one("br, div, p, li"):
            line.append(Text("\n"))
    for line_break in block.select("br"):
        line_break.replace_with(Text("\n"))
    return block.text.replace("\xa0", " ")


def _language_of(block: Element) -> str | None:
    for element in (block.select_one("code"), block, *islice(block.ancestors, _WRAPPERS)):
        if isinstance(element, Element) and element.tag not in ("body", "html"):
            declared = element.attr("data-language") or element.attr("data-lang")
            match = _LANGUAGE.search(f"language-{declared}" if declared else element.attr("class") or "")
            if match:
                return None if match[1].lower() in _NO_LANGUAGE else match[1].lower()
    return None


def simplify_lists(content: Element) -> None:
    """Unwrap each list whose items all begin with a heading, as Javadoc's do. Those are sections."""
    for holder in content.select("ul:has(h2, h3, h4, h5, h6)"):
        items = [item for item in _children(holder, ("li",)) if item.text.strip()]
        firsts = [(item, item.select_one("h2, h3, h4, h5, h6")) for item in items]
        if all(heading and item.text.lstrip().startswith(heading.text.strip()) for item, heading in firsts):
            for element in (holder, *_children(holder, ("li",))):
                element.tag = "div"


def simplify_tables(content: Element) -> None:
    """Rewrite each table so that its cells take one line each, and span nothing."""
    for table in reversed(content.select("table")):  # inner ones first
        rows = [row for part in _children(table, _PARTS) for row in _children(part, ("tr",))]
        for caption in _children(table, ("caption",)):
            caption.tag = "p"
            table.insert_before(caption.extract())
        if _is_layout(table, rows) or not _make_grid(rows):
            table.replace_with(*map(_as_blocks, rows), Element("div"))
            continue
        for block in table.select("pre"):
            if "\n" not in block.text.strip():
                block.tag = "p"
        if table.select_one("pre"):
            _split_at_code(table, rows)


def _children(element: Element, tags: tuple[str, ...]) -> list[Element]:
    return [child for child in element.children if isinstance(child, Element) and child.tag in tags]


def _cells(row: Element) -> list[Element]:
    return _children(row, ("td", "th"))


def _is_layout(table: Element, rows: list[Element]) -> bool:
    if table.attr("role") in ("presentation", "none") or table.select_one("h1, h2"):
        return True
    if any(_children(row, ("th",)) for row in rows):
        return False
    return table.select_one("table, h3, blockquote, td > p ~ p, td > br ~ br ~ br") is not None


def _as_blocks(row: Element) -> Element:
    for element in (*_cells(row), row):
        element.tag = "div"
    return row.extract()


def _make_grid(rows: list[Element]) -> bool:
    """Put an empty cell wherever another spans or a row ends early, so that each value stays under its heading.

    Return False if that takes too many.
    """
    covered_until: dict[int, int] = {}  # the last row that is covered, by column
    cells = [_cells(row) for row in rows]
    most, widths = _LEAST_ROOM + 3 * sum(map(len, cells)), []
    room = most
    for number, row in enumerate(cells):
        column = 0
        for cell in row:
            while covered_until.get(column, -1) >= number:
                cell.insert_before(Element("td"))
                column += 1
            width, height = min(_take_span(cell, "colspan"), _MAX_SPAN), _take_span(cell, "rowspan")
            for _ in range(width - 1):
                cell.insert_after(Element("td"))
            if height > 1:
                covered_until |= dict.fromkeys(range(column, column + width), number + height - 1)
            column += width
            if column > room:
                return False
        widths.append(column)
        room -= column
    widest = max(widths, default=0)
    if widest * len(rows) > most:
        return False
    for element, width in zip(rows, widths, strict=True):
        element.extend([Element("td") for _ in range(widest - width)])
    return True


def _take_span(cell: Element, name: str) -> int:
    written = cell.attr(name)
    if written is None:
        return 1
    del cell.attrs[name]
    return max(int(written), 1) if written.isdecimal() and len(written) < 9 else 1


def _split_at_code(table: Element, rows: list[Element]) -> None:
    """A row with several lines of code becomes blocks of its own. The table goes on below, under the same heading."""
    has_heading = not _children(rows[0], ("td",)) and not rows[0].select_one("pre")
    heading = rows.pop(0) if has_heading else None
    piece: Element | None = None
    for row in rows:
        if row.select_one("pre"):
            table.insert_before(_as_blocks(row))
            piece = None
            continue
        if piece is None:
            piece = Element("table", None, [deepcopy(heading)] if heading else [])
            table.insert_before(piece)
        piece.append(row.extract())
    table.extract()
