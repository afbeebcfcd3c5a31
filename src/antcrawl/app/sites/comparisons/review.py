"""A finished comparison in a SQLite file, with what the user has decided about each suggestion."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import msgspec

from antcrawl.model.comparison import LOST, ComparedUrl
from antcrawl.model.report import Summary
from antcrawl.model.urls import WEB_SCHEMES, join, target_of
from antcrawl.output.comparison import Comparison
from antcrawl.support.errors import UsageError
from antcrawl.support.paging import Window

Decision = Literal["accept", "change", "reject", "undo"]

# `standing` is the change of a URL that is not lost. `target` is a page that the user has chosen.
_SCHEMA = """
PRAGMA journal_mode = OFF;
CREATE TABLE head (json);
CREATE TABLE urls (path PRIMARY KEY, standing, target, is_unseen, json) WITHOUT ROWID;
CREATE TABLE unreached (path PRIMARY KEY) WITHOUT ROWID;
CREATE INDEX by_standing ON urls (standing, path);
"""
_RULES = ("sure", "accepted", "changed")
_LOST = (*_RULES, "unsure", "unmatched", "rejected")
FILTERS = {
    "lost": _LOST,
    "rules": _RULES,
    **{name: (name,) for name in ("unsure", "unmatched", "rejected", "unverified", "moved", "kept", "added")},
}
_URL = msgspec.json.Decoder(ComparedUrl)
_ANY_ROOT = "http://localhost/"


def write_review(path: Path, comparison: Comparison) -> None:
    with closing(sqlite3.connect(path)) as db:
        db.executescript(_SCHEMA)
        db.execute("INSERT INTO head VALUES (?)", [msgspec.json.encode(comparison.head())])
        rows = ((url.path, _first_standing(url), msgspec.json.encode(url)) for url in comparison.urls)
        db.executemany("INSERT INTO urls VALUES (?, ?, NULL, 0, ?)", rows)
        db.executemany("INSERT INTO unreached VALUES (?)", zip(comparison.unreached()))
        db.commit()


def _first_standing(url: ComparedUrl) -> str:
    if url.change not in LOST:
        return url.change.value
    return "unmatched" if url.suggestion is None else "sure" if url.sure else "unsure"


class Review:
    """It blocks. A sure suggestion is a rule until it is rejected, and an unsure one only once it is accepted."""

    def __init__(self, path: Path) -> None:
        self._db = sqlite3.connect(f"{path.as_uri()}?mode=rw", uri=True)
        self.head: dict[str, Any] = msgspec.json.decode(self._db.execute("SELECT json FROM head").fetchone()[0])

    def close(self) -> None:
        self._db.close()

    def counts(self) -> dict[str, int]:
        found = dict(self._db.execute("SELECT standing, count(*) FROM urls GROUP BY standing"))
        return {name: sum(found.get(one, 0) for one in standings) for name, standings in FILTERS.items()}

    def rows(self, shown: str, search: str, window: Window) -> tuple[list[dict[str, Any]], int]:
        where = f"WHERE {_among(FILTERS[shown])} AND instr(lower(path), lower(?))"
        paths = self._db.execute(f"SELECT path FROM urls {where} ORDER BY path {window.sql}", [search]).fetchall()
        (total,) = self._db.execute(f"SELECT count(*) FROM urls {where}", [search]).fetchone()
        return [self.row(path) for (path,) in paths], total

    def row(self, path: str) -> dict[str, Any]:
        standing, target, is_unseen, url = self._entry(path)
        return url.to_dict() | {"standing": standing, "target": target or url.suggestion, "unseen": is_unseen}

    def decide(self, path: str, decision: Decision, typed: str = "") -> None:
        """Record a decision. `typed` is the new destination of a change."""
        standing, _, _, url = self._entry(path)
        if standing not in _LOST:
            raise UsageError(f"{path} is not lost, so it needs no redirect")
        if decision in ("accept", "reject") and url.suggestion is None:
            raise UsageError(f"{path} has no suggestion to {decision}")
        target = self._destination(path, typed) if decision == "change" else None
        standings = {"accept": "accepted", "change": "changed", "reject": "rejected", "undo": _first_standing(url)}
        values = [standings[decision], target, bool(target and not self._was_seen(target)), path]
        with self._db:
            self._db.execute("UPDATE urls SET standing = ?, target = ?, is_unseen = ? WHERE path = ?", values)

    def as_reviewed(self) -> Comparison:
        """Give the URLs with the decisions applied, for a format of `diff` to write."""
        summary = Summary(complete=self.head["summary"]["complete"], scope=self.head["summary"]["scope"])
        comparison = Comparison(summary, [], [], None, False, urls=_Reviewed(self._db))
        comparison.root, comparison.old_root = self.head["root"], self.head.get("old_root", "")
        return comparison

    def _entry(self, path: str) -> tuple[str, str | None, bool, ComparedUrl]:
        row = self._db.execute("SELECT standing, target, is_unseen, json FROM urls WHERE path = ?", [path]).fetchone()
        if row is None:
            raise UsageError(f"{path} is not in this comparison")
        return row[0], row[1], bool(row[2]), _URL.decode(row[3])

    def _standing_of(self, path: str) -> str | None:
        row = self._db.execute("SELECT standing FROM urls WHERE path = ?", [path]).fetchone()
        return str(row[0]) if row else None

    def _was_seen(self, path: str) -> bool:
        """Tell whether the new site has a page: a listed one, or the end of a redirect or of a suggestion."""
        is_unreached = self._db.execute("SELECT 1 FROM unreached WHERE path = ?", [path]).fetchone()
        if is_unreached or self._standing_of(path) == "kept":
            return True
        query = f"SELECT standing, json FROM urls WHERE {_among(('moved', *_LOST))} AND instr(json, ?)"
        rows = self._db.execute(query, [msgspec.json.encode(path)])
        urls = ((standing, _URL.decode(json)) for standing, json in rows)
        return any((url.to if standing == "moved" else url.suggestion) == path for standing, url in urls)

    def _destination(self, path: str, typed: str) -> str:
        root, typed = self.head["root"], typed.strip()
        if typed.lower().startswith(WEB_SCHEMES) and (url := join(typed, "")) and url.startswith(root):
            typed = typed if "#" in typed else "/" + url.removeprefix(root)
        if "#" in typed:
            raise UsageError("a rule leads to a page, not to a place in it; leave out the # and what follows")
        url = join(_ANY_ROOT, typed) if typed.startswith("/") else None
        if not (url and url.startswith(_ANY_ROOT)) or target_of(url).startswith("//"):
            raise UsageError("enter a page of the new site, by its whole address or a path such as /guide/")
        if (target := target_of(url)) == path:
            raise UsageError("that is the old address itself, so the redirect would never end")
        if self._standing_of(target) in _LOST:
            raise UsageError(f"{target} is lost on the new site too")
        return target


class _Reviewed:
    def __init__(self, db: sqlite3.Connection) -> None:
        self._db = db

    def __iter__(self) -> Iterator[ComparedUrl]:
        query = "SELECT standing, target, json FROM urls ORDER BY path"
        for standing, target, data in self._db.execute(query):
            url = _URL.decode(data)
            if standing == "accepted":
                url = replace(url, sure=True, why=f"accepted in review: {url.why}")
            elif standing == "changed":
                url = replace(url, suggestion=target, sure=True, why="chosen in review")
            elif standing == "rejected":
                url = replace(url, suggestion=None, sure=False, why=f"rejected in review: {url.suggestion}")
            yield url

    def __contains__(self, url: object) -> bool:
        return any(url == one for one in self)

    def __len__(self) -> int:
        return int(self._db.execute("SELECT count(*) FROM urls").fetchone()[0])


def _among(standings: tuple[str, ...]) -> str:
    return f"standing IN ({', '.join(map(repr, standings))})"
