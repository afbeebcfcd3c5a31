"""Inverts the link graph: each target gets arrays of the ids of the pages that link to it, written in batches."""

import sqlite3
from array import array
from collections.abc import Collection

import numpy as np

_LINKS_AT_ONCE = 2_000_000


class InLinks:
    def __init__(self, db: sqlite3.Connection, table: str, url_count: int) -> None:
        self.counts = np.zeros(url_count, np.int64)
        self._db, self._table = db, table
        self._pages, self._targets = array("i"), array("i")

    def add(self, page: int, targets: Collection[int]) -> None:
        self._targets.extend(targets)
        self._pages.extend(array("i", [page]) * len(targets))
        if len(self._targets) >= _LINKS_AT_ONCE:
            self.flush()

    def flush(self) -> None:
        targets, pages = np.array(self._targets, np.int32), np.array(self._pages, np.int32)
        self._pages, self._targets = array("i"), array("i")
        pages = pages[np.argsort(targets, kind="stable")]
        counts = np.bincount(targets, minlength=len(self.counts))
        self.counts += counts
        ends = np.cumsum(counts)
        rows = ((int(at), pages[ends[at] - counts[at] : ends[at]].tobytes()) for at in np.flatnonzero(counts))
        self._db.executemany(f"INSERT INTO {self._table} VALUES (?, ?)", rows)
