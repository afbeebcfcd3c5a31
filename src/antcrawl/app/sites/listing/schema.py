"""The tables of a listing, and how they are written and searched. One with another `VERSION` is built again."""

import json
import sqlite3
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import numpy as np
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest

from antcrawl.index.addresses import legible
from antcrawl.model.packing import clean_text
from antcrawl.model.report import MAX_PLACES_WITH_FIXES, Link
from antcrawl.model.urls import WEB_SCHEMES, folder_of
from antcrawl.output.reports.wording import kind_of

Array = NDArray[Any]

VERSION = 13
MOST_QUOTED = MAX_PLACES_WITH_FIXES  # pages of one link
_MOST_WORDS = 8  # The last is the rest of the search, as one phrase.
_PART = 1 << 15  # An array is kept in parts of so many numbers, so that a slice is read without the rest.

# A link's kind is its verdict, except that a warning outranks ok and skipped. A listing stores its position here.
KINDS = ("broken", "unverified", "warning", "ok", "skipped", "fixed")
BROKEN, UNVERIFIED, WARNING, OK, SKIPPED, FIXED = range(len(KINDS))

# A URL's id is its position in the store's scan, and so is every `page`. A `pages` blob is an array of those.
# A link that the report lists has a negative id, its `key_of`, and any other has its URL's. `position` breaks ties.
# `words` is what a search looks through; after its first `stem` characters come the link's texts.
# A source with no `element` stands for a page whose places have not been read. `report` is the report
# before any filter. `onward` has where each redirect, or page that forwards, leads.
# `causes` has the links that fail for one cause, and marks the one that stands for the others in a list.
# Of the `arrays`, `in_links` has the pages that name a URL, and `arrivals` those that lead to it under any address.
TABLES = """
CREATE TABLE meta (value TEXT NOT NULL);
CREATE TABLE report (value TEXT NOT NULL, links BLOB NOT NULL);
CREATE TABLE arrays (name TEXT, start INTEGER, type TEXT NOT NULL, data BLOB NOT NULL, PRIMARY KEY (name, start));
CREATE TABLE links (
    id INTEGER PRIMARY KEY, position INTEGER NOT NULL, url TEXT NOT NULL, host TEXT NOT NULL, kind INTEGER NOT NULL,
    verdict TEXT NOT NULL, reason TEXT, status INTEGER, message TEXT NOT NULL, redirected_to TEXT, details TEXT,
    change TEXT, pages INTEGER NOT NULL, stem INTEGER NOT NULL, words TEXT NOT NULL
);
CREATE TABLE sources (
    link INTEGER NOT NULL, page INTEGER NOT NULL, line INTEGER, col INTEGER, element TEXT, raw TEXT, text TEXT,
    part TEXT, fix TEXT, safe INTEGER, why TEXT
);
CREATE TABLE holders (link INTEGER PRIMARY KEY, texts TEXT NOT NULL, pages BLOB NOT NULL, unread BLOB NOT NULL);
CREATE TABLE folder_links (folder INTEGER NOT NULL, link INTEGER NOT NULL, PRIMARY KEY (folder, link)) WITHOUT ROWID;
CREATE TABLE causes (link INTEGER PRIMARY KEY, cause TEXT NOT NULL, is_first INTEGER NOT NULL);
CREATE TABLE findings (rule TEXT NOT NULL, url TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE ignored_findings (rule TEXT NOT NULL, url TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE onward (id INTEGER PRIMARY KEY, target TEXT NOT NULL);
CREATE TABLE urls (id INTEGER PRIMARY KEY, url TEXT NOT NULL);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, folder TEXT NOT NULL, title TEXT, status INTEGER, depth INTEGER,
    size INTEGER, time REAL, importance REAL, in_links INTEGER, broken INTEGER NOT NULL, original INTEGER,
    landing INTEGER NOT NULL, words TEXT NOT NULL, indexability TEXT NOT NULL
);
CREATE TABLE folders (
    url TEXT PRIMARY KEY, id INTEGER, parent TEXT, pages INTEGER, ailing INTEGER, broken INTEGER
) WITHOUT ROWID;
"""

# Python binds None slowly, so "" stands for it where that is the usual value.
ADD_LINK = "INSERT INTO links VALUES (?, ?, ?, ?, ?, ?, nullif(?, ''), ?, ?, nullif(?, ''), ?, nullif(?, ''), ?, ?, ?)"

# These are the menus' counts. A search or a folder has its own counted in the same way.
TALLY = "SELECT kind, change, reason, host, count(*) AS count FROM links WHERE {} GROUP BY kind, change, reason, host"

PAGE_ORDERS = ("url", "depth", "size", "time", "importance", "in_links", "broken")

_INDEXES = {
    "links": {
        "reach": "(kind, pages DESC, position)",
        "tally": "(kind, change, reason, host, words)",  # a search is counted from this alone
        "url": "(url)",
    },
    "sources": {"link": "(link, page, line, col)", "page": "(page)"},
    "causes": {"cause": "(cause)"},
    "findings": {"rule": "(rule)", "url": "(url)"},
    "onward": {"target": "(target)"},
    "urls": {"url": "(url)"},
    "pages": {
        "original": "(original) WHERE original IS NOT NULL",
        "folder": "(folder, broken DESC)",
        "indexability": "(indexability)",
        **{column: f"({column})" for column in PAGE_ORDERS},
    },
    "folders": {"pages": "(parent, pages DESC)", "broken": "(parent, broken DESC)"},
}


def add_indexes(db: sqlite3.Connection, table: str) -> None:
    """Index a table. That is quicker once it is full."""
    for name, columns in _INDEXES[table].items():
        db.execute(f"CREATE INDEX IF NOT EXISTS {table}_by_{name} ON {table} {columns}")


def key_of(value: str | bytes) -> int:
    """Give the negative number that stands for a value in every listing."""
    return ~(xxh3_64_intdigest(value.encode() if isinstance(value, str) else value) >> 1)


def link_row(
    link_id: int, position: int, link: Link, pages: int = 0, texts: str = "", details: str = ""
) -> tuple[object, ...]:
    """Give the values for `ADD_LINK`. `texts` are folded for the search, and `details` are further keys, as JSON."""
    url, kind = link.url, FIXED if link.baseline == "fixed" else KINDS.index(kind_of(link))
    host = url.split("/", 3)[2] if url.startswith(WEB_SCHEMES) else ""
    reason = link.warnings[0].code if kind == WARNING else link.reason
    verdict = (kind, str(link.verdict), reason or "", link.status, link.message, link.redirected_to or "")
    words = words_of(url, link.message, link.redirected_to, *(warning.message for warning in link.warnings))
    return (link_id, position, url, host, *verdict, details, link.baseline or "", pages, len(words), words + texts)


def save_array(db: sqlite3.Connection, name: str, values: Array) -> None:
    db.execute("DELETE FROM arrays WHERE name = ?", [name])
    parts = ((name, at, values.dtype.str, values[at : at + _PART].tobytes()) for at in range(0, len(values), _PART))
    db.executemany("INSERT INTO arrays VALUES (?, ?, ?, ?)", parts)


def load_array(db: sqlite3.Connection, name: str, start: int = 0, stop: int = 1 << 62) -> Array:
    """Read a slice of an array. It is empty if there is none of this name."""
    query = "SELECT type, data FROM arrays WHERE name = ? AND start > ? AND start < ? ORDER BY start"
    parts = [np.frombuffer(data, dtype) for dtype, data in db.execute(query, [name, start - _PART, stop])]
    return np.concatenate(parts)[start % _PART :][: stop - start] if parts else np.zeros(0, np.int64)


def set_column(db: sqlite3.Connection, table: str, column: str, values: Sequence[float | None]) -> None:
    """Set a column to `values`, which are by URL id. Only the rows that differ are written."""
    name = f"new_{table}_{column}"
    db.create_function(name, 1, values.__getitem__)
    db.execute(f"UPDATE {table} SET {column} = {name}(id) WHERE id >= 0 AND {column} IS NOT {name}(id)")


def open_listing(path: Path) -> sqlite3.Connection:
    """Open as immutable: a finished listing is never written to, only replaced by a newer file."""
    connection = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)
    connection.execute("PRAGMA mmap_size = 1073741824")
    connection.row_factory = sqlite3.Row
    return connection


def read_meta(path: Path) -> dict[str, Any] | None:
    """Read what a listing says of itself, or return None if there is no usable one."""
    try:
        with closing(open_listing(path)) as db:
            meta: dict[str, Any] = json.loads(db.execute("SELECT value FROM meta").fetchone()[0])
    except sqlite3.Error:
        return None
    return meta if meta["version"] == VERSION else None


def folders_above(url: str) -> Iterator[str]:
    """Give the folder that holds a URL, and those that hold that one, up to "", which holds the hosts."""
    folder: str | None = folder_of(url)
    while folder is not None:
        yield folder
        folder = parent_folder(folder)


def parent_folder(folder: str) -> str | None:
    """Give the folder above. That of a host's top folder is "", which has none."""
    if not folder:
        return None
    return "" if folder.count("/") <= 3 else folder[:-1].rpartition("/")[0] + "/"


def words_of(url: str, *texts: str | None) -> str:
    """Give what a search looks through, for a link or a page."""
    hosts = [legible(url)] if "xn--" in url else []
    return folded([url, *hosts, *filter(None, texts)])


def folded(texts: Iterable[str]) -> str:
    """Take away letter case and escapes, in any script. SQLite's own LIKE knows the case of ASCII only."""
    text = unquote("\n".join(texts))
    if text.isascii():
        return text.lower().replace("\0", " ")
    text = unicodedata.normalize("NFKC", clean_text(text)).casefold().replace("\0", " ")
    return text.replace("i\N{COMBINING DOT ABOVE}", "i").replace("\N{LATIN SMALL LETTER DOTLESS I}", "i")  # Turkish


def conditions_of(search: str) -> list[tuple[str, str]]:
    """Give the conditions of a search. A row must hold each word, in any order."""
    return [("instr(words, ?)", word) for word in folded([search]).split(maxsplit=_MOST_WORDS - 1)]
