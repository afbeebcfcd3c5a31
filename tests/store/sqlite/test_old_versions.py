"""The SQL keeps to what SQLite 3.24 and Python 3.12.1 take, whichever versions run the tests."""

import ast
import re
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import antcrawl
from antcrawl.model import need
from antcrawl.model.rows import Batch, Discovery
from antcrawl.store.sqlite.store import SqliteStore

SOURCE = Path(antcrawl.__file__).parent
USERS_OF_SQLITE = sorted(path for path in SOURCE.rglob("*.py") if "import sqlite3" in path.read_text("utf-8"))
# Before adding one, look up its first version. The JSON and math functions are missing from many builds.
FUNCTIONS = {
    "char",
    "coalesce",
    "count",
    "instr",
    "length",
    "lower",
    "max",
    "min",
    "nullif",
    "substr",
    "sum",
    "total",
    "in_count",
}
TOO_NEW = re.compile(
    r"\?\d"  # Python 3.12.0 to 3.12.3 warn of a numbered placeholder
    r"|\b(FILTER|OVER|WINDOW|RETURNING|STRICT|MATERIALIZED|GENERATED|sqlite_schema)\b|->"
    r"|\b(NULLS (FIRST|LAST)|(RIGHT|FULL)( OUTER)? JOIN|(DROP|RENAME) COLUMN|DISTINCT FROM|VACUUM INTO)\b"
    r"|\bON CONFLICT DO UPDATE|\bON CONFLICT\b.*\bON CONFLICT\b|\bUPDATE \w+ SET [^(;]*\bFROM\b",
    re.DOTALL,
)


def too_new(source):
    """What the strings of a module hold that an old SQLite would refuse."""
    nodes = list(ast.walk(ast.parse(source)))
    docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
    for node in nodes:
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in docstrings:
            yield from (match[0] for match in TOO_NEW.finditer(node.value))
            yield from (name for name in re.findall(r"\b(\w+)\(", node.value) if name.lower() not in FUNCTIONS)


@pytest.mark.parametrize("path", USERS_OF_SQLITE, ids=lambda path: path.relative_to(SOURCE).as_posix())
def test_no_statement_needs_a_newer_version(path):
    assert list(too_new(path.read_text("utf-8"))) == []


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT iif(a, 1, 0)",
        "SELECT ?1",
        "SELECT count(*) FILTER (WHERE a)",
        "DELETE FROM t RETURNING id",
        "SELECT value FROM json_each(?)",
        "UPDATE t SET a = u.a FROM u",
    ],
)
def test_the_search_finds_what_is_too_new(sql):
    assert list(too_new(f"query = f'{sql} {{more}}'"))


def test_no_statement_has_more_than_999_placeholders():
    urls = [f"http://localhost/{number}" for number in range(2500)]
    with closing(SqliteStore(None)) as store:
        store._db.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 999)
        store.commit(Batch([Discovery(url, "localhost", need.FETCH) for url in urls]))
        assert len(store.lookup(urls)) == len(store.records(urls)) == len(urls)
        assert store.similar(range(2500)) == []


def test_an_older_sqlite_is_named_before_a_store_is_made(monkeypatch, tmp_path):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 22, 0))
    monkeypatch.setattr(sqlite3, "sqlite_version", "3.22.0")
    with pytest.raises(antcrawl.StoreError, match=r"uses SQLite 3\.22\.0, and antcrawl needs 3\.24 or newer"):
        SqliteStore(tmp_path / "site.antcrawl")
    assert list(tmp_path.iterdir()) == []
