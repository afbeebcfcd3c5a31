"""A comparison reads a store in MongoDB, of any format, and leaves it as it is."""

from pathlib import Path

import pytest

import antcrawl
from tests.cluster.kept_database import database_of, restore
from tests.support.folders import write_files
from tests.support.migrations import changes, new_page, old_page, publish

pytestmark = pytest.mark.service


def test_a_database_is_a_side(store, site, outside):
    antcrawl.crawl(publish(outside, old_page, {"/a": "Ants", "/b": "Bees"}), store=store, processes=1)
    publish(site, new_page, {"/a": "Ants", "/c": "Bees"})
    assert changes(antcrawl.diff(store, site.url, processes=1)) == {"/b": "missing >/c", "/c": "added"}
    assert changes(antcrawl.diff(site.url, store, processes=1)) == {"/c": "missing >/b", "/b": "added"}


def test_a_database_of_the_first_format_is_not_changed(mongod, store):
    database = database_of(mongod, store)
    restore(Path(__file__).parents[1] / "surface/format-1/crawl.bson.gz", database)
    before = database.command("dbHash")["md5"]
    write_files(Path("new"), {"index.html": "<p>Only this is left."})
    assert changes(antcrawl.diff(store, "new"))["/chapter-a"] == "missing"
    assert database.command("dbHash")["md5"] == before
