"""A check into a store that already holds a finished one."""

import contextlib
import datetime
from pathlib import Path

import pytest

from antcrawl import UsageError, check
from antcrawl.config.settings import Settings
from antcrawl.store.sqlite.store import SqliteStore
from tests.support.findings import broken
from tests.support.replies import Reply, anchors, moved, sequence, status

STORE = "check.antcrawl"


def failing_since(url):
    with contextlib.closing(SqliteStore(Path(STORE), writing=False)) as store:
        return store.records([url])[url].result.failing_since


def test_unmodified_page_keeps_its_links_and_anchors(site):
    site["/"] = sequence(Reply(anchors("/a#here", "/a#not", "/b"), headers={"ETag": '"1"'}), status(304))
    site["/a"] = sequence(Reply("<p id=here>", headers={"Last-Modified": "Tue, 01 Jan 2019 00:00:00 GMT"}), status(304))
    site["/b"] = sequence("here today", status(404))
    assert broken(check(site.url, store=STORE), site) == {"/a#not"}
    report = check(site.url, store=STORE)
    assert broken(report, site) == {"/a#not", "/b"}
    assert [source.line for link in report.broken for source in link.sources] == [2, 3]
    assert site.requests("/")[1].headers["if-none-match"] == '"1"'
    assert site.requests("/a")[1].headers["if-modified-since"] == "Tue, 01 Jan 2019 00:00:00 GMT"


@pytest.mark.parametrize(("max_age", "asked"), [("1d", {"/bad"}), (1e-6, None), (None, None)])
def test_good_outside_results_are_reused_while_young(site, outside, max_age, asked):
    site["/"], site["/own"] = anchors("/own", *(outside.url + path for path in ("/good#top", "/old", "/bad"))), "own"
    outside["/good"], outside["/old"], outside["/new"] = "<p id=top>", moved("/new"), "new"
    first = check(site.url, store=STORE)
    outside.log.clear()
    second = check(site.url, store=STORE, max_age=max_age)
    assert set(outside.targets) == (asked or {"/good", "/old", "/new", "/bad"})
    assert (second.summary, broken(second, outside)) == (first.summary, {"/bad"})
    assert len(site.requests("/own")) == 2


def test_reuse_does_not_make_a_result_younger(site, outside):
    site["/"], outside["/"] = anchors(outside.url), "there"
    times = []
    for _ in range(2):
        check(site.url, store=STORE, max_age="1h")
        with contextlib.closing(SqliteStore(Path(STORE), writing=False)) as store:
            times.append(store.records([outside.url + "/"])[outside.url + "/"].result.fetched_at)
    assert times[0] == times[1]


def test_failure_is_dated_from_its_first_run_until_it_is_mended(site):
    site["/"] = anchors("/a")
    dates = []
    for answer in (status(429), "fine", status(404), status(429), status(500), "mended", status(404)):
        site["/a"] = answer
        check(site.url, store=STORE, max_retries=0)
        dates.append(failing_since(site.url + "/a"))
    assert dates[:6] == [None, None, dates[2], dates[2], dates[2], None]
    assert dates[6] > dates[2]


@pytest.mark.parametrize(
    ("typed", "seconds"),
    [("90", 90), (0.5, 0.5), ("15m", 900), ("1h30m", 5400), ("2 Days", 172_800), (datetime.timedelta(1), 86_400)],
)
def test_durations(typed, seconds):
    assert Settings.of({"max_age": typed}).max_age == seconds


@pytest.mark.parametrize("typed", ["soon", "1x", "-5m", "1h30", "", "5ms"])
def test_what_is_no_duration_is_refused(typed):
    with pytest.raises(UsageError, match="--max-age"):
        Settings.of({"max_age": typed})
