"""A format 1 database opens whole, and becomes format 3 only when it gets a stored request or a record."""

import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import antcrawl
from antcrawl.store.mongo.connection import Connection
from antcrawl.support.errors import StoreError
from tests.cluster.kept_database import database_of, restore
from tests.support.shop import items_in
from tests.surface import sample_spider
from tests.surface.sample_site import FETCHES_KEPT, LEFT, PAGES, SITE, publish

pytestmark = pytest.mark.service

WHOLE = {SITE + path: page.encode() for path, page in PAGES.items()}
KEPT = {url: body for url, body in WHOLE.items() if url != SITE + LEFT}
# It resumes the crawl with a record and a POST, and is killed after the named step of the first commit that has them.
SCRAPER = """
import asyncio, os, signal, sys
import antcrawl
from antcrawl.store.mongo.commit import CommitSteps

store, proxy, name = sys.argv[1:]

def step_and_die(commit, step=getattr(CommitSteps, name, None)):
    step(commit)
    if any(outcome.scraped for outcome in commit._batch.outcomes):
        os.kill(os.getpid(), signal.SIGKILL)

async def scrape():
    async with antcrawl.Crawler(store=store, proxy=proxy, processes=1, lease=1) as crawler:
        async for page in crawler:
            page.emit({"method": page.method})
            if page.method == "GET":
                page.follow("/new", form={"a": 1})

setattr(CommitSteps, name, step_and_die)
asyncio.run(scrape())
"""


@pytest.fixture
def format_of_store(mongod, store):
    database = database_of(mongod, store)
    restore(Path(__file__).parents[1] / "surface/format-1/crawl.bson.gz", database)
    return lambda: database.control.find_one("format")["version"]


def bodies_in(store):
    with antcrawl.open_store(store) as crawl:
        return {page.url: page.body for page in crawl if page.status == 200 and page.method == "GET"}


def test_it_is_read_resumed_and_refreshed_as_format_1(site, store, format_of_store):
    status, options = antcrawl.status(store), publish(site)
    assert (status.state, status.fetched, bodies_in(store), items_in(store)) == ("paused", FETCHES_KEPT, KEPT, [])
    assert SITE + "/gone" in {link.url for link in antcrawl.read_report(store).broken}
    assert antcrawl.crawl(store=store, **options).fetched_now == 1
    site[SITE + "/new"] = "<title>Moved</title><p>Rewritten."
    assert bodies_in(store) == WHOLE
    assert antcrawl.refresh(store, **options).changed == [SITE + "/new"]
    assert format_of_store() == 1


def run_killed(spider, writes, monkeypatch):
    """Fail every write of data after so many. The worker may give up its lease, so that no test waits for it."""
    left, write = iter(range(writes)), Connection.write

    def dying(self, name, *rest, **more):
        if name in ("urls", "blobs", "state", "roots") and next(left, None) is None:
            raise StoreError("killed")
        return write(self, name, *rest, **more)

    with monkeypatch.context() as patch, suppress(StoreError):
        patch.setattr(Connection, "write", dying)
        spider.run(refresh=True)


@pytest.mark.parametrize("writes", [None, 3, 8])
def test_a_spider_of_format_2_goes_on_though_it_is_killed(site, mongod, store, monkeypatch, writes):
    restore(Path(__file__).parents[1] / "surface/format-2/spider.bson.gz", database := database_of(mongod, store))
    assert database.control.find_one("format")["version"] == 2
    sample_spider.go_on(site, store, lambda spider: writes and run_killed(spider, writes, monkeypatch))
    assert database.control.find_one("format")["version"] == 3


@pytest.mark.parametrize("step", ["_mark_format", "_save_as_pending", "_mark_change"])
def test_a_kill_as_it_becomes_format_3_loses_nothing(site, store, format_of_store, step):
    command = [sys.executable, "-c", SCRAPER, store, publish(site)["proxy"]]
    assert subprocess.run([*command, step], check=False, timeout=60).returncode == -9
    assert format_of_store() == 3
    assert bodies_in(store).items() >= KEPT.items()
    subprocess.run([*command, "no_step"], check=True, timeout=60)
    assert (bodies_in(store), items_in(store)) == (WHOLE, [{"method": "GET"}, {"method": "POST"}])
    assert [request.method for request in site.log].count("POST") == 1
