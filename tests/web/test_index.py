"""An index that is updated holds exactly what a full build gives."""

import asyncio
import json
import sqlite3
from contextlib import closing

import pytest

import antcrawl
from antcrawl.app.rechecking import ask_for_recheck, end_recheck, run_recheck
from antcrawl.app.sites import config_file
from antcrawl.app.sites.listing.build import build_listing
from antcrawl.app.sites.listing.places import with_places
from antcrawl.app.sites.listing.queries import LINK_ORDERS, LinkFilter, Queries
from antcrawl.app.sites.listing.schema import open_listing
from antcrawl.index.graph import LinkScores
from antcrawl.index.places import PlaceGatherer
from antcrawl.store.connect import connect_store
from antcrawl.store.protocol import load_plan
from antcrawl.support.paging import Window
from tests.support.replies import anchors, moved, status


class Indexed:
    def __init__(self, folder):
        self.folder, self.store, self.path = folder, folder / "site.antcrawl", folder / "site.listing"

    def build(self, path):
        """Gives its steps."""
        steps = []
        with closing(connect_store(str(self.store))) as store:
            build_listing(store, path, self.folder / "draft", steps.append)
        (self.folder / "draft").replace(path)
        return steps

    def recheck(self, *urls):
        with closing(connect_store(str(self.store))) as store:
            ask_for_recheck(store, list(urls))
        ending, error = asyncio.run(run_recheck(str(self.store), {"processes": 1}))
        assert error is None
        with closing(connect_store(str(self.store))) as store:
            end_recheck(store, ending, error)

    def assert_update_is_exact(self):
        before, full = contents(self.path), self.folder / "full.index"
        full.unlink(missing_ok=True)
        self.build(full)
        steps = self.build(self.path)
        assert contents(self.path) == contents(full) != before
        return steps


def contents(path):
    with closing(sqlite3.connect(path)) as db:
        names = [name for (name,) in db.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        tables = {name: sorted(db.execute(f"SELECT * FROM {name}"), key=repr) for name in names}
    return tables | {"meta": json.loads(tables["meta"][0][0]) | {"built_at": 0, "seconds": 0}}


@pytest.fixture(params=[antcrawl.check, antcrawl.crawl])
def indexed(request, site, tmp_path, monkeypatch):
    """A site's second run. The first had a broken link and a page that this one has not."""
    monkeypatch.chdir(tmp_path)
    site["/"] = anchors("/a", "/docs/", "/docs/index.html", "/old", "/made", "/twin", "/still", "/footer")
    site["/a"] = anchors("/typo", "/docs/b#instal", "/footer") + '<a href="/docs/c">Early name</a>'
    site["/docs/"] = site["/docs/index.html"] = anchors("/docs/b", "/footer", "/former", "/was-broken")
    site["/docs/b"] = '<p id="install">' + anchors("/footer", "/#lost") + '<a href="/docs/c">Later name</a>'
    site["/docs/c"] = site["/twin"] = (
        "<title>C</title>" + anchors("/", "/footer") + '<a rel=nofollow href="/new">Soon</a>'
    )
    site["/still"], site["/former"] = anchors("/footer", "/docs/b#instal", "/typo2"), anchors("/a")
    site["/old"], indexed = moved("/docs/c", 301), Indexed(tmp_path)
    for _ in range(2):
        if request.param is antcrawl.crawl:
            indexed.store.unlink(missing_ok=True)
        request.param(site.url, store=indexed.store, processes=1, no_traps=True)
        indexed.build(indexed.path)
        site["/docs/"] = site["/docs/index.html"] = anchors("/docs/b", "/footer")
    return indexed


def test_after_each_kind_of_recheck(site, indexed):
    changes = [
        ("/typo", {"/a": anchors("/new", "/former", "/footer", "/docs/b#install"), "/new": anchors("/typo2", "/x")}),
        ("/made", {"/made": "<title>Made</title>" + anchors("/docs/c", "/old")}),
        ("/old", {"/old": moved("/still", 302)}),
        ("/docs/b#instal", {"/docs/b": '<p id="instal">' + anchors("/footer")}),
        ("/docs/c", {"/docs/c": status(404)}),
        ("/docs/index.html", {"/docs/index.html": "<title>Its own</title>"}),
        ("/footer", {"/footer": "<title>Footer</title>"}),
    ]
    for link, pages in changes:
        site.routes.update(pages)
        indexed.recheck(site.url + link)
        indexed.assert_update_is_exact()


def test_a_link_on_very_many_pages_has_its_later_places_read_on_demand(site, indexed, monkeypatch):
    def places():
        with closing(connect_store(str(indexed.store))) as store, closing(open_listing(indexed.path)) as db:
            listing, plan = Queries(db), load_plan(store)
            assert listing.sources("http://a.test/no-longer-listed", Window(1, 10)) == ([], 0)
            rows = [row | {"url": footer} for row in listing.sources(footer, Window())[0]]
            unread = sum(row["element"] is None for row in rows)
            rows += listing.problems_on(site.url + "/still")
            return unread, [
                (row["page"], row["url"], row["line"], row["raw"]) for row in with_places(store, plan, rows)
            ]

    footer = site.url + "/footer"
    unread, whole = places()
    assert not unread and len(whole) > 8
    monkeypatch.setattr("antcrawl.app.sites.listing.places.MOST_QUOTED", 2)
    indexed.path.unlink()
    indexed.build(indexed.path)
    unread, on_demand = places()
    assert unread > 3 and on_demand == whole
    for link, pages in (("/typo", {"/a": "<p>none"}), ("/footer", {"/footer": "<title>Footer</title>"})):
        site.routes.update(pages)
        indexed.recheck(site.url + link)
        indexed.assert_update_is_exact()


def test_a_page_that_has_not_changed_is_not_quoted_again(site, indexed, monkeypatch):
    quoted = set()

    def watched(quote):
        return lambda self, pages, listed: (quoted.update(pages), quote(self, pages, listed))

    site["/a"] = anchors("/footer", "/docs/b#instal")
    indexed.recheck(site.url + "/typo")
    for name in ("quote_targets", "quote_fragments"):
        monkeypatch.setattr(PlaceGatherer, name, watched(getattr(PlaceGatherer, name)))
    indexed.build(indexed.path)
    assert quoted == {site.url + "/a"}


def test_after_a_change_to_the_config_file(site, indexed):
    links = [site.url + link for link in ("/footer", "/docs/b#instal", "/old")]
    config_file.ignore(indexed.folder, links, "later")
    assert indexed.assert_update_is_exact() == ["Sorting"]
    site["/still"] = anchors("/footer")
    indexed.recheck(site.url + "/typo2")
    indexed.assert_update_is_exact()
    config_file.stop_ignoring(indexed.folder, links)
    assert indexed.assert_update_is_exact() == ["Sorting"]
    (indexed.folder / "antcrawl.toml").write_text('ignore-warning = ["permanent-redirect"]')
    indexed.assert_update_is_exact()


def test_a_damaged_index_is_built_anew(site, indexed):
    whole = contents(indexed.path)
    with closing(sqlite3.connect(indexed.path)) as db:
        db.execute("DROP TABLE holders")
    indexed.build(indexed.path)
    assert contents(indexed.path) == whole


def test_importance_is_that_of_an_export_and_lists_are_the_same_from_either_end(indexed):
    with closing(connect_store(str(indexed.store))) as store, closing(open_listing(indexed.path)) as db:
        scores, index = LinkScores(store), Queries(db)
        pages, _ = index.pages("", "all", "", "url", Window())
        assert [page["importance"] for page in pages] == pytest.approx([scores.of(page["url"])[0] for page in pages])
        lists = [lambda window, by=by: index.links(LinkFilter("all", q="http", sort=by), window) for by in LINK_ORDERS]
        lists += [lambda window, by=by: index.pages("http", "all", "", by, window) for by in ("depth", "-broken")]
        for read in lists:
            rows, total = read(Window())
            assert total == len(rows) > 6
            assert [row for page in range(1, 20) for row in read(Window(page, 3))[0]] == rows
