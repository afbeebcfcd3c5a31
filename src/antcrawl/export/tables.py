"""A row for each fetched URL, as JSON Lines or CSV."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from operator import attrgetter

from antcrawl.extract.html.tree import parse_tree
from antcrawl.extract.page import Page
from antcrawl.model.errors import UsageError
from antcrawl.model.json_text import to_json
from antcrawl.model.text import printable

Fields = dict[str, Callable[[Page], object]]
Standings = Callable[[str], tuple[float, int]]  # a URL's PageRank and number of in-links

CONTENT = ("text", "markdown", "html", "headers")
_BASICS = (
    *("url", "status", "depth", "fetched_at", "content_type", "title", "digest", "duplicate_of", "links", "worker"),
    *("error", "redirected_to", "canonical", "size", "truncated", "elapsed", "changed_at"),
)
_ATTRIBUTE = re.compile(r"(.+)@([\w:.-]+)", re.DOTALL)
_FORMULA = re.compile(r"[\s\ufeff\u200b]*[=+\-@＝＋－＠]|[\t\r\n]")


def chosen_fields(content: Iterable[str], selections: Iterable[str]) -> Fields:
    """The fields that --with and --select add."""
    fields: Fields = {}
    for name in (name.strip() for names in content for name in names.split(",")):
        if name not in CONTENT:
            raise UsageError(f"--with: expected some of {', '.join(CONTENT)}, not {name!r}")
        fields[name] = _header_pairs if name == "headers" else attrgetter(name)
    for selection in selections:
        name, _, selector = (part.strip() for part in selection.partition("="))
        if not selector or not re.fullmatch(r"\w[\w .-]*", name):
            raise UsageError(f"--select: expected NAME=CSS, not {selection!r}")
        if name in fields or name == "url":
            raise UsageError(f"--select: the name {name!r} is taken")
        fields[name] = _selection(selector)
    return fields


def all_fields(standings: Standings, chosen: Fields) -> Fields:
    fields: Fields = {name: attrgetter(name) for name in _BASICS}
    fields["elapsed"] = lambda page: round(page.elapsed, 4)
    fields["pagerank"] = lambda page: float(f"{standings(page.url)[0]:.6g}")
    fields["inlinks"] = lambda page: standings(page.url)[1]
    return fields | chosen


def json_lines(pages: Iterable[Page], fields: Fields) -> Iterator[str]:
    for page in pages:
        yield to_json({name: read(page) for name, read in fields.items()}) + "\n"


def csv_lines(pages: Iterable[Page], fields: Fields) -> Iterator[str]:
    """`links` is a count here, since a spreadsheet's cell cannot hold a large page's list."""
    if isinstance(fields["links"], attrgetter):
        fields = fields | {"links": lambda page: len(page.links)}
    yield _csv_line(fields)
    for page in pages:
        yield _csv_line(read(page) for read in fields.values())


def _header_pairs(page: Page) -> list[tuple[str, str]]:
    """The names are a subclass of `str`, which the JSON encoder refuses."""
    return [("".join(name), value) for name, value in page.headers.items()]


def _selection(selector: str) -> Callable[[Page], list[str]]:
    match = _ATTRIBUTE.fullmatch(selector)
    css, attribute = (match[1], match[2]) if match else (selector, None)
    try:
        parse_tree("").select(css)
    except ValueError as error:
        raise UsageError(f"--select: {css!r} is not a valid CSS selector: {error}") from None
    if attribute is None:
        return lambda page: [element.text for element in page.select(css)]
    return lambda page: [value for element in page.select(css) if (value := element.attr(attribute)) is not None]


def _csv_line(values: Iterable[object]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(map(_cell, values))
    return line.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, datetime):
        return to_json(value).strip('"')
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        value = "\n".join(item if isinstance(item, str) else ": ".join(item) for item in value)
    if not isinstance(value, str):
        return value
    text = "".join(
        part if part in "\n\t" else printable(part) for part in re.split("([\n\t])", value.replace("\r\n", "\n"))
    )
    return "'" + text if _FORMULA.match(text) else text
