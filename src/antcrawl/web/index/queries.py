"""What the views ask of an index. Every list is paged in SQL."""

import json
import sqlite3
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from antcrawl.web.index.schema import FIXED, KINDS, SKIPPED, WARNING
from antcrawl.web.paging import Window

Row = dict[str, Any]

VERDICT_FILTERS = {
    "problems": f"kind <= {WARNING}",
    **{name: f"kind = {at}" for at, name in enumerate(KINDS)},
    "new": f"kind <= {WARNING} AND change = 'new'",
    "ignored": f"kind = {SKIPPED} AND reason = 'excluded'",
    "all": f"kind < {FIXED}",
}
PAGE_FILTERS = {"all": "1", "broken": "broken > 0", "duplicates": "original IS NOT NULL", "untitled": "title IS NULL"}

_LINKS_SHOWN_OF_A_PAGE = 8
_PAGE_COLUMNS = """url, title, status, depth, size, time, importance, in_links, broken,
    (SELECT url FROM urls WHERE urls.id = original) AS duplicate_of"""
_SOURCE_COLUMNS = "line, col AS column, element, raw, text, part, fix, safe"


@dataclass(frozen=True)
class LinkFilter:
    verdict: str = "problems"
    reason: str = ""
    host: str = ""
    q: str = ""

    def as_sql(self) -> tuple[str, list[str]]:
        return _where(
            VERDICT_FILTERS[self.verdict],
            ("reason = ?", self.reason),
            ("host = ?", self.host),
            (r"(url LIKE ? ESCAPE '\' OR message LIKE ? ESCAPE '\')", _pattern(self.q)),
        )


class Queries:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def links(self, chosen: LinkFilter, window: Window) -> tuple[list[Row], int]:
        where, values = chosen.as_sql()
        ids = f"SELECT id FROM links WHERE {where} ORDER BY kind, id {window.sql}"
        rows = self._rows("* FROM links", ids, values)
        return list(map(_link, rows)), self._one(f"SELECT count(*) FROM links WHERE {where}", values)

    def links_by_page(self, chosen: LinkFilter, window: Window) -> tuple[list[Row], int]:
        """Group the findings by the page that holds them. Other links are not indexed by page."""
        where, values = chosen.as_sql()
        held = f"FROM holds WHERE link IN (SELECT id FROM links WHERE kind <= {WARNING} AND {where})"
        groups = []
        for page, count in self._db.execute(f"SELECT page, count(*) {held} GROUP BY page {window.sql}", values):
            shown = f"""SELECT links.*, (SELECT min(line) FROM sources WHERE link = links.id AND page = holds.page) line
                FROM holds CROSS JOIN links ON links.id = link WHERE page = ? AND {where}
                LIMIT {_LINKS_SHOWN_OF_A_PAGE}"""
            links = list(map(_link, self._all(shown, [page, *values])))
            groups.append({"page": self._url_of(page), "count": count, "links": links})
        return groups, self._one(f"SELECT count(DISTINCT page) {held}", values)

    def link(self, url: str) -> Row | None:
        """A link that works again is listed twice, as ok and as fixed; this returns the first."""
        rows = self._all("SELECT * FROM links WHERE url = ? ORDER BY kind", [url])
        return _link(rows[0] | {"change": rows[-1]["change"]}) if rows else None

    def sources(self, url: str, window: Window) -> tuple[list[Row], int]:
        """The places of a link that the report lists."""
        link = self._one("SELECT id FROM links WHERE url = ? ORDER BY kind", [url])
        query = f"SELECT page, {_SOURCE_COLUMNS} FROM sources WHERE link = ? ORDER BY page, rowid {window.sql}"
        rows = [_with_fix(row) | {"page": self._url_of(row["page"])} for row in self._all(query, [link])]
        return rows, self._one("SELECT count(*) FROM sources WHERE link = ?", [link])

    def findings_on(self, page: str, window: Window) -> tuple[list[Row], int]:
        held = f"""FROM sources CROSS JOIN links ON links.id = link
            WHERE page = (SELECT id FROM urls WHERE url = ?) AND kind <= {WARNING}"""
        rows = self._all(f"SELECT links.*, {_SOURCE_COLUMNS} {held} ORDER BY kind, line {window.sql}", [page])
        return [_link(_with_fix(row)) for row in rows], self._one(f"SELECT count(*) {held}", [page])

    def linking_to(self, url: str, window: Window) -> tuple[list[str], int]:
        pages = array("i")
        query = "SELECT pages FROM in_links WHERE target = (SELECT id FROM urls WHERE url = ?) ORDER BY rowid"
        for (packed,) in self._db.execute(query, [url]):
            pages.frombytes(packed)
        return [self._url_of(page) for page in window.of(pages)], len(pages)

    def pages(self, q: str, show: str, folder: str, order: str, window: Window) -> tuple[list[Row], int]:
        """`order` is one of `PAGE_ORDERS`, with a minus sign in front for descending order."""
        where, values = _where(
            PAGE_FILTERS[show],
            (r"(url LIKE ? ESCAPE '\' OR title LIKE ? ESCAPE '\')", _pattern(q)),
            ("substr(url, 1, length(?)) = ?", folder),
        )
        by = f"{order[1:]} DESC, id DESC" if order.startswith("-") else f"{order}, id"
        ids = f"SELECT id FROM pages WHERE {where} ORDER BY {by} {window.sql}"
        rows = self._rows(f"{_PAGE_COLUMNS} FROM pages", ids, values)
        return rows, self._one(f"SELECT count(*) FROM pages WHERE {where}", values)

    def page(self, url: str) -> Row | None:
        return next(iter(self._all(f"SELECT {_PAGE_COLUMNS} FROM pages WHERE url = ?", [url])), None)

    def pages_among(self, urls: Iterable[str]) -> list[Row]:
        return [self.page(url) or {"url": url, "title": None} for url in urls]

    def duplicates(self, url: str, window: Window) -> tuple[list[Row], int]:
        """The other pages with the same content, their original among them."""
        first = self._one("SELECT coalesce(original, id) FROM pages WHERE url = ?", [url])
        same = "FROM pages WHERE (original = ? OR id = ?) AND url != ?"
        rows = self._all(f"SELECT {_PAGE_COLUMNS} {same} ORDER BY id {window.sql}", [first, first, url])
        return rows, self._one(f"SELECT count(*) {same}", [first, first, url])

    def top_importance(self) -> float:
        return float(self._one("SELECT max(importance) FROM pages", []) or 1)

    def folder(self, url: str) -> Row | None:
        return next(iter(self._all("SELECT url, pages, ailing FROM folders WHERE url = ?", [url])), None)

    def subfolders(self, url: str, most: int) -> list[Row]:
        query = "SELECT url, pages, ailing FROM folders WHERE parent = ? ORDER BY pages DESC LIMIT ?"
        return self._all(query, [url, most])

    def pages_in(self, folder: str, most: int) -> list[Row]:
        """The pages directly in the folder, those with the most broken links first."""
        return self._all("SELECT url, broken FROM pages WHERE folder = ? ORDER BY broken DESC LIMIT ?", [folder, most])

    def _url_of(self, url_id: int) -> str:
        return str(self._one("SELECT url FROM urls WHERE id = ?", [url_id]))

    def _rows(self, what: str, ids: str, values: Sequence[object]) -> list[Row]:
        """Finding the ids first lets SQLite skip to a late page without reading the rows before it."""
        found = self._db.execute(ids, values).fetchall()
        return [self._all(f"SELECT {what} WHERE id = ?", [row_id])[0] for (row_id,) in found]

    def _all(self, query: str, values: Sequence[object]) -> list[Row]:
        return list(map(dict, self._db.execute(query, values)))

    def _one(self, query: str, values: Sequence[object]) -> Any:
        row = self._db.execute(query, values).fetchone()
        return row[0] if row else None


def _where(always: str, *optional: tuple[str, str]) -> tuple[str, list[str]]:
    """Join the conditions whose value is not empty. A value is bound to every `?` in its condition."""
    given = [(condition, value) for condition, value in optional if value]
    values = [value for condition, value in given for _ in range(condition.count("?"))]
    return " AND ".join([always, *(condition for condition, _ in given)]), values


def _pattern(text: str) -> str:
    return "%" + text.replace("\\", "\\\\").replace("%", r"\%").replace("_", r"\_") + "%" if text else ""


def _with_fix(row: Row) -> Row:
    safe = row.pop("safe")
    return row | {"fix": None if row["fix"] is None else {"raw": row["fix"], "safe": bool(safe)}}


def _link(row: Row) -> Row:
    shown = {key: value for key, value in row.items() if key not in ("id", "url_id")}
    return shown | {"kind": KINDS[row["kind"]], "warnings": json.loads(row["warnings"])}
