"""The tables of an index. An index with another `VERSION` is simply built again."""

import json
import sqlite3
from pathlib import Path
from typing import Any

VERSION = 3

# A link's kind is its verdict, except that a warning outranks ok and skipped. The index stores its position here.
KINDS = ("broken", "unverified", "warning", "ok", "skipped", "fixed")
BROKEN, UNVERIFIED, WARNING, OK, SKIPPED, FIXED = range(len(KINDS))

# `url_id` is a URL's position in the store's scan. Findings have the lowest link ids, in the order that they are shown.
TABLES = """
CREATE TABLE meta (value TEXT NOT NULL);
CREATE TABLE links (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, url_id INTEGER, host TEXT NOT NULL, kind INTEGER NOT NULL,
    verdict TEXT NOT NULL, reason TEXT, status INTEGER, message TEXT NOT NULL, redirected_to TEXT, warnings TEXT,
    broken_since TEXT, change TEXT, pages INTEGER NOT NULL
);
CREATE TABLE sources (
    link INTEGER NOT NULL, page INTEGER NOT NULL, line INTEGER, col INTEGER, element TEXT, raw TEXT, text TEXT,
    part TEXT, fix TEXT, safe INTEGER
);
CREATE TABLE holds (page INTEGER NOT NULL, link INTEGER NOT NULL, PRIMARY KEY (page, link)) WITHOUT ROWID;
CREATE TABLE urls (id INTEGER PRIMARY KEY, url TEXT NOT NULL);
CREATE TABLE in_links (target INTEGER NOT NULL, pages BLOB NOT NULL);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL, folder TEXT NOT NULL, title TEXT, status INTEGER, depth INTEGER,
    size INTEGER, time REAL, importance REAL, in_links INTEGER, broken INTEGER NOT NULL, original INTEGER
);
CREATE TABLE folders (url TEXT PRIMARY KEY, parent TEXT, pages INTEGER, ailing INTEGER) WITHOUT ROWID;
"""

PAGE_ORDERS = ("url", "depth", "size", "time", "importance", "in_links", "broken")

_INDEXED = (
    "links (kind, id)",
    "links (url)",
    "sources (link, page)",
    "sources (page)",
    "urls (url)",
    "in_links (target)",
    "pages (original) WHERE original IS NOT NULL",
    "pages (folder, broken DESC)",
    "folders (parent, pages DESC)",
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


def parent_folder(folder: str) -> str | None:
    """The parent of a host's top folder is "", and the parent of "" is None."""
    if not folder:
        return None
    return "" if folder.count("/") <= 3 else folder[:-1].rpartition("/")[0] + "/"
