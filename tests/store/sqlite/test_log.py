"""Who sends the write-ahead log to the disk, and who folds it back into the store."""

import contextlib
import os
import sys
import threading

import pytest

from antcrawl.model.body import body_from
from antcrawl.model.rows import Batch
from antcrawl.store.sqlite.store import SqliteStore
from tests.store.contract import fetched, found


def pages(count):
    urls = [f"http://a.test/{number}" for number in range(count)]
    return Batch(list(map(found, urls)), list(map(fetched, urls)))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux flushes ahead")
def test_a_busy_crawl_does_not_wait_while_its_log_is_flushed(tmp_path, monkeypatch):
    flushed, may_end = [], threading.Event()

    def slow_disk(file):
        flushed.append((file.name, may_end.wait(60)))
        raise OSError("a failure here is left for SQLite to meet")

    monkeypatch.setattr(os, "fdatasync", slow_disk)
    with contextlib.closing(SqliteStore(tmp_path / "slow")) as store:
        store.commit(pages(5))
    with contextlib.closing(SqliteStore(tmp_path / "busy")) as store:
        store.commit(pages(100))
        store.commit(pages(200))
        assert store.counts().fetched == 200
        may_end.set()
    assert flushed == [(f"{tmp_path.resolve()}/busy-wal", True)]


def test_a_reader_that_sets_a_value_leaves_checkpoints_to_the_writer(tmp_path):
    path = tmp_path / "store"
    with contextlib.closing(SqliteStore(path)) as writer:
        writer.commit(Batch(templates=[body_from(os.urandom(4 << 20))]))
        size = path.stat().st_size
        with contextlib.closing(SqliteStore(path, writing=False)) as reader:
            reader.set_value("pause", 1)
        assert (writer.get_value("pause"), path.stat().st_size) == (1, size)
