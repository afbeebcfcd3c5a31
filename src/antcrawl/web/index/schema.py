"""The tables of an index. An index with another `VERSION` is simply built again."""

import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from antcrawl.model.urls import folder_of

VERSION = 5

# A link's kind is its verdict, except that a warning outranks ok and skipped. The index stores its position here.
KINDS = ("broken", "unverified", "warning", "ok", "skipped", "fixed")
BROKEN, UNVERIFIED, WARNING, OK, SKIPPED, FIXED = range(len(KINDS))

# `url_id` is a URL's position in the store's scan, and so is every `page`. A `pages` blob is an array of those.
# The report's links have the lowest link ids, in the order of `by_reach`. `words` is what a search looks through.
# `in_links` has the pages that name a URL, and `arrivals` those that lead to a page under any of its addresses.
TABLES = """
CREATE TABLE meta (value TEXT NOT NULL);
CREATE TABLE links (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, url_id INTEGER, host TEXT NOT NULL, kind INTEGER NOT NULL,
    verdict TEXT NOT NULL, reason TEXT, status INTEGER, message TEXT NOT NULL, redirected_to TEXT, warnings TEXT,
    broken_since TEXT, change TEXT, pages INTEGER NOT NULL, words TEXT NOT NULL
);
CREATE TABLE sources (
    link INTEGER NOT NULL, page INTEGER NOT NULL, line INTEGER, col INTEGER, element TEXT, raw TEXT, text TEXT,
    part TEXT, fix TEXT, safe INTEGER
);
CREATE TABLE holds (page INTEGER NOT NULL, link INTEGER NOT NULL, PRIMARY KEY (page, link)) WITHOUT ROWID;
CREATE TABLE holders (link INTEGER PRIMARY KEY, pages BLOB NOT NULL);
CREATE TABLE folder_links (folder INTEGER NOT NULL, link INTEGER NOT NULL, PRIMARY KEY (folder, link)) WITHOUT ROWID;
CREATE TABLE urls (id INTEGER PRIMARY KEY, url TEXT NOT NULL);
CREATE TABLE in_links (target INTEGER NOT NULL, pages BLOB NOT NULL);
CREATE TABLE arrivals (target INTEGER NOT NULL, pages BLOB NOT NULL);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, folder TEXT NOT NULL, title TEXT, status INTEGER, depth INTEGER,
    size INTEGER, time REAL, importance REAL, in_links INTEGER, broken INTEGER NOT NULL, original INTEGER,
    landing INTEGER NOT NULL, words TEXT NOT NULL
);
CREATE TABLE folders (
    url TEXT PRIMARY KEY, id INTEGER, parent TEXT, pages INTEGER, ailing INTEGER, broken INTEGER
) WITHOUT ROWID;
"""

# The menus' counts. A search or a folder has its own counted in the same way.
TALLY = "SELECT kind, change, reason, host, count(*) AS count FROM links WHERE {} GROUP BY kind, change, reason, host"

PAGE_ORDERS = ("url", "depth", "size", "time", "importance", "in_links", "broken")

_INDEXED = (
    "links (kind, pages DESC)",
    "links (kind, change, reason, host)",
    "links (url)",
    "sources (link, page)",
    "sources (page)",
    "urls (url)",
    "in_links (target)",
    "arrivals (target)",
    "pages (original) WHERE original IS NOT NULL",
    "pages (folder, broken DESC)",
    "folders (parent, pages DESC)",
    "folders (parent, broken DESC)",
    *(f"pages ({column})" for column in PAGE_ORDERS),
)
INDEXES = "".join(f"CREATE INDEX by_{number} ON {columns};" for number, columns in enumerate(_INDEXED))


def open_index(path: Path) -> sqlite3.Connection:
    """Open as immutable: a finished index is never written to, only replaced by a newer file."""
    connection = sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True)
    connection.execute("PRAGMA mmap_size = 1073741824")
    connection.row_factory = sqlite3.Row
    return connection


def read_meta(path: Path) -> dict[str, Any] | None:
    """None if there is no usable index."""
    try:
        connection = open_index(path)
        try:
            meta: dict[str, Any] = json.loads(connection.execute("SELECT value FROM meta").fetchone()[0])
        finally:
            connection.close()
    except sqlite3.Error:
        return None
    return meta if meta["version"] == VERSION else None


def folders_above(url: str) -> Iterator[str]:
    """The folder that holds a URL, and those that hold that one, up to "", which holds the hosts."""
    folder: str | None = folder_of(url)
    while folder is not None:
        yield folder
        folder = parent_folder(folder)


def parent_folder(folder: str) -> str | None:
    """The parent of a host's top folder is "", and the parent of "" is None."""
    if not folder:
        return None
    return "" if folder.count("/") <= 3 else folder[:-1].rpartition("/")[0] + "/"
