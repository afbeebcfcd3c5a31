"""The links and anchors in the Markdown cells of a Jupyter notebook.

A place has the line and column of the notebook's JSON, where editors and annotations need them, and names its cell.
"""

import json
import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from json.decoder import scanstring  # type: ignore[attr-defined]
from json.scanner import py_make_scanner  # type: ignore[attr-defined]
from typing import Any, NamedTuple
from urllib.parse import unquote

import pyromark

from antcrawl.extract.document import Document, LineIndex, LinkCollector, links_and_places
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.tree import anchors_of, parse_tree
from antcrawl.extract.ignore_comments import ignored_lines
from antcrawl.extract.markdown.document import extract_markdown
from antcrawl.extract.resolver import Resolved
from antcrawl.model import links as kinds
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.links import unpack_places
from antcrawl.model.result import Reason
from antcrawl.support.workspace import MAX_PARSED_BYTES

# Each gives one character. The first is a surrogate pair.
_ESCAPE = re.compile(r"\\ud[89ab]..\\ud[c-f]..|\\u....|\\.", re.IGNORECASE)

_LINE_BREAK = re.compile(r"\r\n?|\n")
# Jupyter takes more for mathematics than GitHub does, and takes it out before it reads the Markdown.
_MATH = re.compile(
    r"`[^`\n]*`|\\\$|(?P<math>\$\$[^$]*\$\$|\$(?:[^$`\n]|\n(?!\n))+\$|\\begin\{(?:(?!\\begin\{).)*?\\end\{)", re.DOTALL
)
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")


class _PlacedString(str):
    """A JSON string that knows where in the file each of its characters is written."""

    file_text: str
    start: int  # of what stands between the quotes
    end: int

    def offset_of(self, index: int) -> int:
        """Where in the file the character at `index` is written."""
        indexes, excesses = self._escapes
        return self.start + index + excesses[bisect_left(indexes, index)]

    @cached_property
    def _escapes(self) -> tuple[list[int], list[int]]:
        """The index of each escaped character, and by how much the file has got ahead before it and after the last."""
        indexes, excesses = [], [0]
        for escape in _ESCAPE.finditer(self.file_text, self.start, self.end):
            indexes.append(escape.start() - self.start - excesses[-1])
            excesses.append(excesses[-1] + len(escape[0]) - 1)
        return indexes, excesses


def _load_with_places(text: str) -> Any:
    """As `json.loads`, with a `PlacedString` for each string that is a value."""
    decoder: Any = json.JSONDecoder(strict=False, object_hook=_without_outputs)
    decoder.parse_string = _parse_string
    decoder.scan_once = py_make_scanner(decoder)  # the scanner in C has no such hook
    return decoder.decode(text)


def _without_outputs(value: dict[str, Any]) -> dict[str, Any]:
    """Let go of each cell's outputs as soon as it is read, since they are most of a large notebook."""
    value.pop("outputs", None)
    return value


def _parse_string(text: str, start: int, strict: bool) -> tuple[_PlacedString, int]:
    value, end = scanstring(text, start, strict)
    placed = _PlacedString(value)
    placed.file_text, placed.start, placed.end = text, start, end - 1
    return placed, end


class _Cell(NamedTuple):
    number: int  # from 1, among cells of every kind
    pieces: list[_PlacedString]
    attachments: dict[str, object]
    is_heading: bool  # format 3 has cells that hold only a heading's text


def extract_notebook(resource: Resource) -> Document:
    text = resource.text()
    try:
        every_cell = _cells_of(_load_with_places(text)) if text.strip() else []
        cells = list(_markdown_cells(every_cell))
    except (ValueError, RecursionError) as error:
        raise FetchError(Reason.UNREADABLE, f"not a valid notebook: {error}") from None
    if sum(len(piece) for cell in cells for piece in cell.pieces) > MAX_PARSED_BYTES:
        return Document(problem=f"it has over {MAX_PARSED_BYTES:,} characters of Markdown")
    links, lines = LinkCollector(), LineIndex(text)
    anchors = list(_cell_anchors(every_cell))
    needs_links = resource.needs_links and not any(ignored_lines("".join(cell.pieces)).is_whole_file for cell in cells)
    for cell in cells:
        source = "".join(cell.pieces).encode(errors="replace").decode()  # JSON can hold half a surrogate pair
        anchors += _anchors("# " * cell.is_heading + source)
        # A generator gives headings its own ids.
        document = extract_markdown(_as_markdown(resource, source)) if needs_links or resource.site else Document()
        if resource.site:
            anchors += document.anchors or ()
        if needs_links:
            _add_links(links, resource, cell, document, lines)
    return Document(links if resource.needs_links else None, anchors)


def _cells_of(notebook: Any) -> list[Any]:
    match notebook:
        case {"cells": list(cells)} | {"worksheets": [{"cells": list(cells)}, *_]}:
            return cells
    raise ValueError("it has no list of cells")


def _cell_anchors(cells: list[Any]) -> Iterator[kinds.Anchor]:
    """The fragments with which Colab and JupyterLab name a cell. Colab may add other parameters."""
    for cell in cells:
        holders = [cell, cell.get("metadata")] if isinstance(cell, dict) else []
        for name in (one["id"] for one in holders if isinstance(one, dict) and "id" in one):
            yield from (f"scrollTo={name}", f"cell-id={name}")
    yield from map(kinds.AnchorPattern, ("scrollTo=*&*", "*&scrollTo=*"))


def _markdown_cells(cells: list[Any]) -> Iterator[_Cell]:
    for number, cell in enumerate(cells, 1):
        match cell:
            case {"cell_type": "markdown" | "heading" as kind, "source": source}:
                pieces = source if isinstance(source, list) else [source]
                if not all(isinstance(piece, str) for piece in pieces):
                    raise ValueError(f"the source of cell {number} is not text")
                yield _Cell(number, pieces, cell.get("attachments") or {}, kind == "heading")


def _anchors(source: str) -> list[str]:
    """The ids of a cell's headings. Jupyter's id for a heading is its text, with a hyphen for each space."""
    tree = parse_tree(pyromark.html(source))
    return [*anchors_of(tree), *(heading.text.replace(" ", "-") for heading in tree.iter_elements(_HEADINGS))]


def _as_markdown(notebook: Resource, source: str) -> Resource:
    source = _MATH.sub(lambda found: found[0].replace("](", "] ") if found["math"] else found[0], source)
    return Resource(notebook.url, source.encode(), mount=notebook.mount, site=notebook.site, path=notebook.path)


def _add_links(links: LinkCollector, resource: Resource, cell: _Cell, document: Document, lines: LineIndex) -> None:
    found, places = links_and_places(document)
    if places is None:
        links.excess = document.links.excess if document.links else document.excess
        return
    line_starts = [0, *(line_break.end() for line_break in _LINE_BREAK.finditer("".join(cell.pieces)))]
    piece_starts = list(accumulate(map(len, cell.pieces[:-1]), initial=0))
    first, resolver = len(links.places), resource.resolver()
    for place in sorted(unpack_places(places), key=lambda place: place.position or (1, 0)):
        if place.raw.startswith("attachment:") and unquote(place.raw.partition(":")[2]) in cell.attachments:
            continue
        line, column = place.position or (1, 0)
        index = line_starts[line - 1] + column
        piece = bisect_right(piece_starts, index) - 1
        position = lines.position(cell.pieces[piece].offset_of(index - piece_starts[piece]))
        kind = found.kinds[place.target] & ~(kinds.FRAGMENT | kinds.INVALID) or kinds.PAGE
        words = place.element, place.text
        resolved = resolver if place.raw and not found.kinds[place.target] & kinds.INVALID else Resolved(None)
        if fault := found.fault_of(place.target):
            resolved = Resolved(found.targets[place.target], fault)
        links.add(resolved, place.raw, kind, position, *words, bool(place.fragment))
    links.name_part(first, f"cell {cell.number}")
