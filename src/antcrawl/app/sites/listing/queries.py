"""What the views ask of a listing. Every list is paged in SQL."""

import dataclasses
import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Literal, cast

import numpy as np
from numpy.typing import NDArray

from antcrawl.app.sites.listing.schema import (
    BROKEN,
    FIXED,
    KINDS,
    SKIPPED,
    TALLY,
    WARNING,
    conditions_of,
    load_array,
)
from antcrawl.model import links as kinds
from antcrawl.model.indexability import NotIndexable
from antcrawl.model.result import Reason
from antcrawl.support.paging import Window

Row = dict[str, Any]

VERDICT_FILTERS = {
    "problems": f"kind <= {WARNING}",
    **{name: f"kind = {at}" for at, name in enumerate(KINDS)},
    "new": f"kind <= {WARNING} AND change = 'new'",
    "ignored": f"kind = {SKIPPED} AND reason = 'ignored'",
    "all": f"kind < {FIXED}",
}
_FAULTY = ("problems", "broken", "unverified", "new")
LINK_ORDERS = {"-pages": ("kind", "-pages", "position"), "url": ("url", "id")}
PAGE_FILTERS = {
    "all": "1",
    "broken": "broken > 0",
    "sound": "broken = 0",
    "duplicates": "original IS NOT NULL",
    "untitled": "coalesce(title, '') = ''",
    "not-indexable": "indexability NOT IN ('indexable', 'unknown')",
    **{name: f"indexability = '{name}'" for name in ("indexable", *NotIndexable, "unknown")},
}

_LINKS_SHOWN_OF_A_PAGE = 8
_MENU_LENGTH = 40
_QUICK_TO_SORT = 10_000
_PAGE_COLUMNS = """url, title, status, depth, size, time, importance, in_links, broken, indexability,
    (SELECT url FROM urls WHERE urls.id = original) AS duplicate_of"""
_SOURCE_COLUMNS = "line, col AS column, element, raw, text, part, fix, safe, why AS fix_reason"
_FOLDERS = "SELECT url, pages, ailing, broken FROM folders"
_IN_FOLDER = "url >= ? AND url < ? || char(1114111)"
_HELD_IN_FOLDER = "id IN (SELECT link FROM folder_links WHERE folder = (SELECT id FROM folders WHERE url = ?))"
_OF_CAUSE = "id IN (SELECT link FROM causes WHERE cause = ?)"
_FOLLOWERS = "SELECT link FROM causes WHERE NOT is_first"
_LINKS_SHOWN_OF_A_CAUSE = 5
_MAX_FOLDERS, _MAX_PAGES = 100, 150  # This many get a tile each on the Map, and the rest share one.
MOST_WORST = 12  # This many folders or pages with the most broken links get a tile, however small they are.
_NAMED_BEFORE = "SELECT max(url) FROM named WHERE is_folder AND named.url <= pages.folder"
_UNNAMED = f"url NOT IN (SELECT url FROM named) AND coalesce(instr(folder, ({_NAMED_BEFORE})), 0) != 1"
_HELD_BY_PAGE = f"""FROM sources CROSS JOIN links ON links.id = link
    WHERE page = (SELECT id FROM urls WHERE url = ?) AND kind <= {WARNING}"""


@dataclass(frozen=True)
class LinkFilter:
    verdict: str = "problems"
    reason: str = ""
    host: str = ""
    q: str = ""
    folder: str = ""  # of the pages that hold the link, which a listing knows only for findings
    sort: str = "-pages"
    cause: str = ""  # the `id` of a link's `group`

    def as_sql(self) -> tuple[str, list[str]]:
        return _where(VERDICT_FILTERS[self.verdict], *self.menus().values(), *self.narrowing())

    def menus(self) -> dict[str, tuple[str, str]]:
        return {"reason": ("reason = ?", self.reason), "host": ("host = ?", self.host)}

    def narrowing(self) -> list[tuple[str, str]]:
        """Give the conditions that the tallies know nothing of."""
        return [(_HELD_IN_FOLDER, self.folder), (_OF_CAUSE, self.cause), *conditions_of(self.q)]


class Queries:
    def __init__(self, db: sqlite3.Connection, is_waiting: bool = False) -> None:
        """`is_waiting` says that the run will still request the links that it has not."""
        self._db, self._is_waiting = db, is_waiting
        self._narrowed: tuple[str, list[str]] | None = None  # what the table of that name counts

    def links(self, chosen: LinkFilter, window: Window) -> tuple[list[Row], int]:
        where, values = _where(VERDICT_FILTERS[chosen.verdict], *chosen.menus().values())
        total = int(self._one(f"SELECT total(count) FROM {self._tallies(chosen)} WHERE {where}", values))
        where, values = chosen.as_sql()
        index = "tally" if total <= _QUICK_TO_SORT else "url" if chosen.sort == "url" else "reach"
        hint = "" if chosen.folder or chosen.cause else f"INDEXED BY links_by_{index}"
        query = f"SELECT id FROM links {hint} WHERE {where}"
        ids = self._ids(query, values, LINK_ORDERS[chosen.sort], window, total)
        return list(map(self._link, self._rows("* FROM links", ids))), total

    def links_by_cause(self, chosen: LinkFilter, window: Window) -> tuple[list[Row], int]:
        """List links with one cause as one entry, whose `sample` has the first of them. A filter keeps them apart."""
        where = f"{VERDICT_FILTERS[chosen.verdict]} AND id < 0"
        is_filtered = chosen != LinkFilter(chosen.verdict, sort=chosen.sort) or chosen.verdict not in _FAULTY
        if is_filtered or not self._one(_FOLLOWERS, []):
            return self.links(chosen, window)
        where += f" AND id NOT IN ({_FOLLOWERS})"
        total = self._one(f"SELECT count(*) FROM links WHERE {where}", [])
        ids = self._ids(f"SELECT id FROM links WHERE {where}", [], LINK_ORDERS[chosen.sort], window, total)
        entries = list(map(self._link, self._rows("* FROM links", ids)))
        for entry in entries:
            if group := entry.get("group"):
                size = _LINKS_SHOWN_OF_A_CAUSE + (group["count"] == _LINKS_SHOWN_OF_A_CAUSE + 1)
                entry["sample"], _ = self.links(dataclasses.replace(chosen, cause=group["id"]), Window(1, size))
        return entries, total

    def _tallies(self, chosen: LinkFilter) -> str:
        """Give the name of a table of counts. A search reads every link, so the list and its menus share one."""
        where, values = _where("1", *chosen.narrowing())
        if values and self._narrowed != (where, values):
            self._db.execute("DROP TABLE IF EXISTS temp.narrowed")
            self._db.execute(f"CREATE TEMP TABLE narrowed AS {TALLY.format(where)}", values)
            self._narrowed = (where, values)
        return "narrowed" if values else "tallies"

    def menus(self, chosen: LinkFilter) -> dict[str, dict[str, int]]:
        """Count the links that each verdict, reason and host would list, with the other choices as they are."""
        tallies = self._tallies(chosen)

        def menu(column: str) -> dict[str, int]:
            others = (condition for name, condition in chosen.menus().items() if name != column)
            where, values = _where(f"{VERDICT_FILTERS[chosen.verdict]} AND {column} != ''", *others)
            # Values that occur among the findings come first, since those are what people filter by.
            order = f"ORDER BY min(kind) <= {WARNING} DESC, 2 DESC, 1 LIMIT {_MENU_LENGTH}"
            query = f"SELECT {column}, sum(count) FROM {tallies} WHERE {where} GROUP BY 1 {order}"
            return dict(self._db.execute(query, values))

        where, values = _where("1", *chosen.menus().values())
        sums = ", ".join(f"total(CASE WHEN {condition} THEN count END)" for condition in VERDICT_FILTERS.values())
        counts = map(int, self._db.execute(f"SELECT {sums} FROM {tallies} WHERE {where}", values).fetchone())
        verdicts = dict(zip(VERDICT_FILTERS, counts, strict=True))
        return {"verdicts": verdicts, "reasons": menu("reason"), "hosts": menu("host")}

    def links_by_page(self, chosen: LinkFilter, window: Window) -> tuple[list[Row], int]:
        """Group the findings by page, with the most broken links first. Other links are not indexed by page."""
        where, values = dataclasses.replace(chosen, folder="").as_sql()
        broken, others = (self.holders(f"{where} AND kind {sign} {BROKEN}", values) for sign in ("=", ">"))
        counts = broken + others
        pages = np.flatnonzero(counts)
        if chosen.folder:
            inside = self._db.execute(f"SELECT id FROM urls WHERE {_IN_FOLDER}", [chosen.folder] * 2)
            pages = pages[np.isin(pages, [page for (page,) in inside])]
        pages = pages[np.lexsort((-counts[pages], -broken[pages]))]
        shown = f"""SELECT links.*, min(line) AS line, element FROM sources CROSS JOIN links ON links.id = link
            WHERE page = ? AND kind <= {WARNING} AND {where}
            GROUP BY link ORDER BY kind, pages DESC, position LIMIT {_LINKS_SHOWN_OF_A_PAGE}"""
        groups = []
        for page in window.of(pages.tolist()):
            url = self._url_of(page)
            links = [self._link(row) | {"page": url} for row in self._all(shown, [page, *values])]
            groups.append({"page": url, "count": int(counts[page]), "links": links})
        return groups, len(pages)

    def holders(self, where: str, values: Sequence[object]) -> NDArray[np.intp]:
        """Count how many of these links each page holds. Counting in SQL is too slow if a footer has a few."""
        counts = np.zeros(self._one("SELECT coalesce(max(id), 0) + 1 FROM urls", []), np.intp)
        query = f"SELECT holders.pages FROM links CROSS JOIN holders ON link = id WHERE kind <= {WARNING} AND {where}"
        found, held = self._db.execute(query, values), bytearray()
        for (packed,) in found:
            held += packed
            if len(held) > counts.nbytes:
                counts += np.bincount(np.frombuffer(held, np.int32), minlength=len(counts))
                held = bytearray()
        return counts + np.bincount(np.frombuffer(held, np.int32), minlength=len(counts))

    def link(self, url: str) -> Row | None:
        """Find a link. One that works again is listed twice, as ok and as fixed, and this returns the first."""
        rows = self._all("SELECT * FROM links WHERE url = ? ORDER BY kind", [url])
        return self._link(rows[0] | {"change": rows[-1]["change"]}) if rows else None

    def is_quoted_in_full(self, url: str) -> bool:
        """Whether the listing has a link's places on all its pages."""
        return not self._one("SELECT length(unread) FROM links JOIN holders ON link = id WHERE url = ?", [url])

    def sources(self, url: str, window: Window) -> tuple[list[Row], int]:
        """List the places of a link that the report lists. Unless it `is_quoted_in_full`, the window is of pages."""
        row = self._db.execute("SELECT id, pages FROM links WHERE url = ? ORDER BY kind", [url]).fetchone()
        if row is None:  # A recheck has taken it out since the view asked for it.
            return [], 0
        link, total = row
        query = "SELECT rowid FROM sources WHERE link = ?"
        if not self.is_quoted_in_full(url):
            pages = np.frombuffer(self._one("SELECT pages FROM holders WHERE link = ?", [link]), np.int32).tolist()
            query += f" AND page IN ({', '.join(map(str, window.of(pages)))}) ORDER BY page, line, col"
            ids = [row_id for (row_id,) in self._db.execute(query, [link])]
        else:
            total = self._one("SELECT count(*) FROM sources WHERE link = ?", [link])
            ids = self._ids(query, [link], ("page", "line", "col", "rowid"), window, total)
        rows = self._rows(f"page, {_SOURCE_COLUMNS} FROM sources", ids)
        return [_with_fix(row) | {"page": self._url_of(row["page"])} for row in rows], total

    def problems_on(self, page: str) -> list[Row]:
        """List each place on a page of a link that is broken, unverified or has a warning."""
        rows = self._all(f"SELECT links.*, {_SOURCE_COLUMNS} {_HELD_BY_PAGE} ORDER BY position, sources.rowid", [page])
        return [self._link(_with_fix(row)) | {"page": page} for row in rows]

    def findings(self, rule: str, url: str, window: Window, ignored: bool = False) -> tuple[list[Row], int]:
        """List the findings about pages and the site, as a JSON report has them."""
        where, values = _where("1", ("rule = ?", rule), ("url = ?", url))
        table = "ignored_findings" if ignored else "findings"
        rows = self._db.execute(f"SELECT value FROM {table} WHERE {where} ORDER BY rowid {window.sql}", values)
        total = self._one(f"SELECT count(*) FROM {table} WHERE {where}", values)
        return [json.loads(value) for (value,) in rows], total

    def pages_with(self, rule: str) -> list[str]:
        return [url for (url,) in self._db.execute("SELECT DISTINCT url FROM findings WHERE rule = ?", [rule])]

    def problems_among(self, urls: Iterable[str]) -> list[Row]:
        """List those of the links that are broken, unverified or have a warning, the worst first."""
        query = f"SELECT * FROM links INDEXED BY links_by_url WHERE url = ? AND kind <= {WARNING}"
        rows = [row for url in urls for row in self._all(query, [url])]
        return list(map(self._link, sorted(rows, key=lambda row: row["kind"])))

    def may_hold(self, url: str, most: int) -> list[str]:
        """List pages among which are all that hold a link, unless they are `most` or more."""
        address = url if self._id_of(url) is not None else url.partition("#")[0]
        query = "SELECT holders.pages FROM links CROSS JOIN holders ON link = id WHERE url = ?"
        found = [np.frombuffer(pages, np.int32) for (pages,) in self._db.execute(query, [url])]
        if (target := self._id_of(address)) is not None:
            bounds = self._bounds("in_links", target)
            pages, uses = (load_array(self._db, name, *bounds) for name in ("in_links", "in_links_kinds"))
            found.append(pages if address == url else pages[uses & kinds.FRAGMENT > 0])
        ids = np.unique(np.concatenate(found))[:most].tolist() if found else []
        return list(dict.fromkeys([address, *map(self._url_of, ids)]))

    def _id_of(self, url: str) -> int | None:
        return cast("int | None", self._one("SELECT id FROM urls WHERE url = ?", [url]))

    def linking_to(self, url: str, window: Window) -> tuple[list[str], int]:
        """List the pages that name this very URL."""
        return self._holders_in("in_links", self._id_of(url), window)

    def leading_to(self, url: str, window: Window) -> tuple[list[str], int]:
        """List the pages whose links end on this page, under whichever address."""
        landing = self._one("SELECT landing FROM pages WHERE url = ?", [url])
        return self.linking_to(url, window) if landing is None else self._holders_in("arrivals", landing, window)

    def _holders_in(self, name: str, target: int | None, window: Window) -> tuple[list[str], int]:
        if target is None:
            return [], 0
        start, stop = self._bounds(name, target)
        first = min(start + window.start, stop)
        pages = load_array(self._db, name, first, min(first + window.size, stop))
        return list(map(self._url_of, pages.tolist())), stop - start

    def _bounds(self, name: str, target: int) -> tuple[int, int]:
        bounds = load_array(self._db, f"{name}_starts", target, target + 2).tolist()
        return (bounds[0], bounds[1]) if len(bounds) == 2 else (0, 0)

    def pages(
        self, q: str, show: str, folder: str, order: str, window: Window, *, only_others: bool = False
    ) -> tuple[list[Row], int]:
        """List pages. `order` is one of `PAGE_ORDERS`, with a minus sign in front for descending order.

        With `only_others`, it leaves out those that are in one of the folder's `tiles`.
        """
        where, values = _where(PAGE_FILTERS[show], ("substr(url, 1, length(?)) = ?", folder), *conditions_of(q))
        if only_others:
            self._db.execute("CREATE TEMP TABLE named (url TEXT PRIMARY KEY, is_folder INTEGER) WITHOUT ROWID")
            named = ((tile["url"], tile["kind"] == "folder") for tile in self.tiles(folder))
            self._db.executemany("INSERT OR IGNORE INTO named VALUES (?, ?)", named)
            where += f" AND {_UNNAMED}"
        total = self._one(f"SELECT count(*) FROM pages WHERE {where}", values)
        by = (order, "-id" if order.startswith("-") else "id")
        query = f"SELECT id FROM pages {'NOT INDEXED' if values and total <= _QUICK_TO_SORT else ''} WHERE {where}"
        return self._rows(f"{_PAGE_COLUMNS} FROM pages", self._ids(query, values, by, window, total)), total

    def page(self, url: str) -> Row | None:
        return next(iter(self._all(f"SELECT {_PAGE_COLUMNS} FROM pages WHERE url = ?", [url])), None)

    def duplicates(self, url: str, window: Window) -> tuple[list[Row], int]:
        """List the other pages with the same content, their original among them."""
        first = self._one("SELECT coalesce(original, id) FROM pages WHERE url = ?", [url])
        same = "FROM pages WHERE (original = ? OR id = ?) AND url != ?"
        rows = self._all(f"SELECT {_PAGE_COLUMNS} {same} ORDER BY id {window.sql}", [first, first, url])
        return rows, self._one(f"SELECT count(*) {same}", [first, first, url])

    def indexability(self) -> dict[str, int]:
        """Count the pages that a search engine would list, and the others by why it would not."""
        return dict(self._db.execute("SELECT indexability, count(*) FROM pages GROUP BY 1 ORDER BY 2 DESC"))

    def reasons(self) -> list[Row]:
        """Count the faulty links, and the `new` among them, by `kind` and `reason`."""
        sums = "sum(count) AS count, coalesce(sum(count * (change = 'new')), 0) AS new"
        return self._all(f"SELECT kind, reason, {sums} FROM tallies WHERE kind <= {WARNING} GROUP BY 1, 2", [])

    def top_importance(self) -> float:
        return float(self._one("SELECT max(importance) FROM pages", []) or 1)

    def folder(self, url: str) -> Row | None:
        return next(iter(self._all(f"{_FOLDERS} WHERE url = ?", [url])), None)

    def subfolders(self, url: str, most: int, by: Literal["pages", "broken"] = "pages") -> list[Row]:
        """List the folders in a folder that have the most pages, or the most broken links."""
        return self._all(f"{_FOLDERS} WHERE parent = ? AND {by} > 0 ORDER BY {by} DESC LIMIT ?", [url, most])

    def tiles(self, folder: str) -> list[Row]:
        """List the folders and pages in a folder that the Map names."""
        folders = self.subfolders(folder, _MAX_FOLDERS) + self.subfolders(folder, MOST_WORST, by="broken")
        tiles = list({row["url"]: row | {"kind": "folder"} for row in folders}.values())
        query = "SELECT url, broken FROM pages WHERE folder = ? ORDER BY broken DESC LIMIT ?"
        if len(pages := self._all(query, [folder, _MAX_PAGES + 1])) > _MAX_PAGES:
            pages = [row for row in pages[:MOST_WORST] if row["broken"]]
        return tiles + [row | {"pages": 1, "ailing": int(row["broken"] > 0), "kind": "page"} for row in pages]

    def _link(self, row: Row) -> Row:
        link = {key: value for key, value in row.items() if key not in ("id", "position", "details", "stem", "words")}
        link |= json.loads(row["details"]) if row["details"] else {"warnings": [], "broken_since": None}
        link["kind"] = KINDS[row["kind"]]
        return self.as_waiting(link) if self._is_waiting else link

    @staticmethod
    def as_waiting(link: Row) -> Row:
        """Mark a link that has not been requested as one that will be."""
        is_waiting = link["reason"] == Reason.LIMIT
        return link | {"waiting": True, "message": "the run has not requested it yet"} if is_waiting else link

    def _url_of(self, url_id: int) -> str:
        return str(self._one("SELECT url FROM urls WHERE id = ?", [url_id]))

    def _ids(self, query: str, values: Sequence[object], order: Iterable[str], window: Window, total: int) -> list[int]:
        """Find the window's ids, counted from the nearer end of the list. A minus sign makes a column descend."""
        shown = range(total)[window.start : window.start + window.size]
        backwards = shown.start > total - shown.stop
        by = ", ".join(one.lstrip("-") + " DESC" * (one.startswith("-") != backwards) for one in order)
        limit = f"LIMIT {len(shown)} OFFSET {total - shown.stop if backwards else shown.start}"
        ids = [row_id for (row_id,) in self._db.execute(f"{query} ORDER BY {by} {limit}", values)]
        return ids[::-1] if backwards else ids

    def _rows(self, what: str, ids: Iterable[int]) -> list[Row]:
        """Read rows by id. Finding the ids first lets SQLite skip to a late page without reading the rows before it."""
        return [self._all(f"SELECT {what} WHERE rowid = ?", [row_id])[0] for row_id in ids]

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


def _with_fix(row: Row) -> Row:
    safe = row.pop("safe")
    return row | {"fix": None if row["fix"] is None else {"raw": row["fix"], "safe": bool(safe)}}
