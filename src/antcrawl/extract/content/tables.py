"""Rewrites tables so that Markdown can hold them. Its cells take one line each, and span nothing."""

from copy import deepcopy

from turbohtml import Element

_PARTS = ("thead", "tbody", "tfoot")
_MAX_SPAN, _LEAST_ROOM = 50, 1_000  # in cells, so that a few spans cannot make a huge table


def simplify_tables(content: Element) -> None:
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
