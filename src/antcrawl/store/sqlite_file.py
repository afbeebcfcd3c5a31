"""Opening a store file: its schema, format version and migrations."""

import sqlite3
from pathlib import Path

from antcrawl.model.errors import StoreError

APPLICATION_ID = 0x616E7463  # "antc"
FORMAT_VERSION = 1
PENDING = "want & 1 AND want & ~got"

# MIGRATIONS[n] is the script that takes format n to n + 1.
MIGRATIONS: dict[int, str] = {}

_SCHEMA = f"""
CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE roots (id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE);
CREATE TABLE urls (
    id INTEGER PRIMARY KEY, url TEXT NOT NULL UNIQUE, host TEXT NOT NULL,
    want INTEGER NOT NULL, got INTEGER NOT NULL DEFAULT 0,
    depth INTEGER NOT NULL, hops INTEGER NOT NULL, lineage INTEGER NOT NULL,
    priority INTEGER NOT NULL, score REAL NOT NULL,
    refusal TEXT, refusal_message TEXT, fetched_at REAL
);
CREATE INDEX queue ON urls (host, priority DESC, score DESC) WHERE {PENDING};
CREATE TABLE results (id INTEGER PRIMARY KEY, result BLOB NOT NULL, links BLOB, anchors BLOB, places BLOB);
CREATE TABLE bodies (digest TEXT NOT NULL, part INTEGER NOT NULL, data BLOB NOT NULL, UNIQUE (digest, part));
CREATE TABLE fingerprints (
    key INTEGER NOT NULL, id INTEGER NOT NULL, simhash INTEGER NOT NULL, PRIMARY KEY (key, id)
) WITHOUT ROWID;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {FORMAT_VERSION};
"""


def connect_temporary() -> sqlite3.Connection:
    """A database that spills to an unnamed file, which the system removes however the process ends."""
    connection = sqlite3.connect("", isolation_level=None, check_same_thread=False)
    connection.executescript(f"PRAGMA journal_mode = MEMORY; PRAGMA cache_size = -24000; {_SCHEMA}")
    return connection


def check_identity(path: Path, may_create: bool) -> None:
    """Judge a file by its header alone, so that one that is not ours is never touched."""
    try:
        with path.open("rb") as file:
            header = file.read(100)
    except FileNotFoundError:
        if may_create and path.parent.is_dir():
            return
        missing = f"the folder {path.parent} does not exist" if may_create else "no such file"
        raise StoreError(f"cannot open the store {path}: {missing}") from None
    except OSError as error:
        raise StoreError(f"cannot open the store {path}: {error.strerror}") from None
    if not header and may_create:
        return
    if not header.startswith(b"SQLite format 3\0") or int.from_bytes(header[68:72]) != APPLICATION_ID:
        raise StoreError(f"{path} is not an antcrawl store")
    _check_version(path, int.from_bytes(header[60:64]))


def connect(path: Path, writing: bool) -> sqlite3.Connection:
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False, timeout=30)
    try:
        version = connection.execute("PRAGMA user_version").fetchone()[0]
        _check_version(path, version)
        if version == 0:
            # Before WAL is on, so that the header names the format from the first commit.
            connection.executescript(f"BEGIN; {_SCHEMA} COMMIT;")
        for step in range(version or FORMAT_VERSION, FORMAT_VERSION):
            connection.executescript(f"BEGIN IMMEDIATE; {MIGRATIONS[step]}; PRAGMA user_version = {step + 1}; COMMIT;")
        if writing:
            connection.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA wal_autocheckpoint = 8000;"
                "PRAGMA journal_size_limit = 67108864;"
            )
        connection.execute("PRAGMA cache_size = -24000")
    except BaseException:
        connection.close()
        raise
    return connection


def _check_version(path: Path, version: int) -> None:
    if version > FORMAT_VERSION:
        raise StoreError(f"{path} has store format {version}, newer than this antcrawl reads; upgrade antcrawl")


def explain(error: sqlite3.Error) -> str:
    name = getattr(error, "sqlite_errorname", "")
    if name in ("SQLITE_FULL", "SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE"):
        return "the disk is full or cannot be written; what was stored is safe, so make room and run this again"
    return f"the file is damaged ({error})" if name.startswith("SQLITE_CORRUPT") else str(error)
