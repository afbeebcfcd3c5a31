"""A row for each fetched URL, or for each of a spider's records, as JSON Lines or CSV."""

import itertools
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from operator import attrgetter

from antcrawl.crawling.pages.page import Page, indexability_of, kind_of, onward_url_of, summary_of
from antcrawl.extract.content.reading import Content, Kind
from antcrawl.index.index import Index
from antcrawl.model.result import Metadata
from antcrawl.model.stored_request import has_plain_key
from antcrawl.output.exports import items
from antcrawl.output.exports.export import Export, Omissions, valid_selector
from antcrawl.output.spreadsheets import csv_line
from antcrawl.support.errors import UsageError
from antcrawl.support.json_text import json_rows, to_json

Fields = dict[str, Callable[[Page, Content], object]]
Contents = Iterable[tuple[Page, Content]]

_GROUPS = ("text", "markdown", "html", "headers", "metadata")
_BASICS = (
    *("url", "status", "depth", "fetched_at", "content_type", "title", "digest", "duplicate_of", "links", "worker"),
    *("error", "redirected_to", "canonical", "size", "truncated", "elapsed", "changed_at"),
)
_ATTRIBUTE = re.compile(r"(.+)@([\w:.-]+)", re.DOTALL)


def write_jsonl(export: Export) -> None:
    if export.items is not None and not export.options["format"] and export.path_ends_with(".json", ".json.gz"):
        export.write(itertools.chain("[", json_rows(export.items), ["\n]\n"]))
    else:
        rows = _table(export)[1] if export.items is None else export.items
        export.write(to_json(row) + "\n" for row in rows)


def write_csv(export: Export) -> None:
    if export.items is None:
        columns, rows = _table(export)
        export.write(map(csv_line, itertools.chain([columns], (row.values() for row in rows))))
    else:
        export.write(items.csv_lines(export.items))


def _table(export: Export) -> tuple[list[str], Iterator[dict[str, object]]]:
    if "links" not in export.options:
        return _page_table(export)
    from antcrawl.output.exports.links import COLUMNS, link_rows

    if export.options.keys() & {"with", "select", "content", "drop", "changed_since"}:
        raise UsageError("--links writes every link; it takes only --format and --output")
    return COLUMNS, link_rows(export.index)


def _page_table(export: Export) -> tuple[list[str], Iterator[dict[str, object]]]:
    """Give the names of the columns, and the rows."""
    from antcrawl.output.exports.contents import with_contents  # A spider's records need no readers.

    chosen = _chosen_fields(export.values("with"), export.values("select"))
    with_text = "text" in chosen or "markdown" in chosen
    if any(export.rules) and not with_text:
        raise UsageError("--content and --drop need --format markdown, --with text or --with markdown")
    if chosen.keys() - {"headers"}:
        export.require_bodies("--select" if "select" in export.options else "--with")
    fields = _basic_fields(export.index, is_flat=export.format.name == "csv") | chosen
    fields |= {name: read for name, read in _audit_fields(export.index).items() if name not in chosen}
    # What the user selects may lie outside the main content, where a refresh calls no difference a change.
    reads_whole_page = any(export.rules) or chosen.keys() - {"text", "markdown", "content_error", *Metadata._fields}
    pages = export.pages_with_new_bodies() if reads_whole_page else export.pages()
    contents: Contents = ((page, Content()) for page in pages)
    if with_text or "description" in fields:
        contents = with_contents(pages, export.rules, with_text=with_text)
    if with_text:
        contents = _counted(contents, export.omissions)
    return list(fields), ({name: read(*pair) for name, read in fields.items()} for pair in contents)


def _counted(contents: Contents, omissions: Omissions) -> Contents:
    omissions.part = "the text of "
    for page, content in contents:
        if content.problem:
            omissions.add_unread(page.url, content.problem)
        elif page.ok and not content.text and (kind_of(page) is Kind.OTHER or not page.has_body):
            omissions.add_page(page)
        yield page, content


def _chosen_fields(groups: Iterable[str], selections: Iterable[str]) -> Fields:
    """Give the fields that --with and --select add."""
    fields: Fields = {}
    for name in (name.strip() for names in groups for name in names.split(",")):
        if name in ("text", "markdown"):
            fields |= {name: _of_content(name), "content_error": _of_content("problem")}
        elif name == "metadata":
            fields |= _metadata_fields()
        elif name in _GROUPS:
            fields[name] = _header_pairs if name == "headers" else _of_page(name)
        else:
            raise UsageError(f"--with: expected some of {', '.join(_GROUPS)}, not {name!r}")
    for selection in selections:
        name, _, selector = (part.strip() for part in selection.partition("="))
        if not selector or not re.fullmatch(r"\w[\w .-]*", name):
            raise UsageError(f"--select: expected NAME=CSS, not {selection!r}")
        if name in fields or name == "url":
            raise UsageError(f"--select: the name {name!r} is taken")
        fields[name] = _selection(selector)
    return fields


def _metadata_fields() -> Fields:
    return {name: _of_content(f"metadata.{name}") for name in Metadata._fields}


def _basic_fields(index: Index, is_flat: bool) -> Fields:
    standings = index.scores.of
    fields: Fields = {name: _of_page(name) for name in _BASICS}
    fields["title"] = lambda page, content: None if page.gone else page.title or content.title
    fields["elapsed"] = lambda page, _: round(page.elapsed, 4)
    fields["pagerank"] = lambda page, _: float(f"{standings(page.url)[0]:.6g}")
    fields["inlinks"] = lambda page, _: standings(page.url)[1]
    if is_flat:  # A spreadsheet's cell cannot hold a large page's links.
        return fields | {"links": lambda page, _: len(page.links)}
    return fields | {"gone": _of_page("gone")} | _metadata_fields()


def _audit_fields(index: Index) -> Fields:
    reason = lru_cache(maxsize=1)(lambda page: indexability_of(page, index.plan))
    facts, sitemaps = lru_cache(maxsize=1)(summary_of), index.sitemaps

    def final_url(page: Page, _: Content) -> str:
        """A redirect's target may have no row, and a request that is no GET has its row under another key."""
        if not (onward := onward_url_of(page)):
            return page.url
        target = onward.partition("#")[0]
        return next((end.url for end in index.follow([target]) if has_plain_key(end.url)), target)

    return {
        "indexable": lambda page, _: reason(page) is None,
        "indexability_reason": lambda page, _: (why := reason(page)) and why.value,
        "h1": lambda page, _: (found := facts(page)) and found.h1,
        "word_count": lambda page, _: (found := facts(page)) and found.word_count,
        "in_sitemap": lambda page, _: bool(sitemaps.listing(page.url)) if sitemaps.lists_own_pages else None,
        "final_url": final_url,
    }


def _of_page(name: str) -> Callable[[Page, Content], object]:
    return lambda page, _: getattr(page, name)


def _of_content(name: str) -> Callable[[Page, Content], object]:
    read = attrgetter(name)
    return lambda _, content: read(content)


def _header_pairs(page: Page, _: Content) -> list[tuple[str, str]]:
    """The names are a subclass of `str`, which the JSON encoder refuses."""
    return [("".join(name), value) for name, value in page.headers.items()]


def _selection(selector: str) -> Callable[[Page, Content], list[str]]:
    match = _ATTRIBUTE.fullmatch(selector)
    css, attribute = (match[1], match[2]) if match else (selector, None)
    valid_selector("select", css)

    def read(page: Page, _: Content) -> list[str]:
        values = (one.attr(attribute) if attribute else one.text for one in ([] if page.gone else page.select(css)))
        return [value for value in values if value is not None]

    return read
