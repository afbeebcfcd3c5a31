"""Every view of the web interface, on a MongoDB store."""

from urllib.parse import urlencode

import pytest

import antcrawl
from tests.support.replies import anchors, moved
from tests.web.interface import running_interface
from tests.web.test_outages import screen
from tests.web.test_recheck import assert_mending_is_stored, plant
from tests.web.test_sites import outcomes, run_again

pytestmark = pytest.mark.service

_TABS = ("problems", "out", "in", "source", "duplicates", "history", "headers")
_TIMES = ("time", "at", "fetched_at", "throughput")
_OF_THE_RUN = (*_TIMES, "crawl", "back", "hosts", "workers", "importance", "top_importance")


def lasting(value):
    """Without what differs between two runs."""
    if isinstance(value, dict):
        return {key: lasting(one) for key, one in value.items() if key not in _OF_THE_RUN}
    return sorted(map(lasting, value), key=repr) if isinstance(value, list) else value


@pytest.mark.parametrize("run", [antcrawl.check, antcrawl.crawl])
def test_every_view_is_as_on_a_file(site, store, tmp_path, run):
    site["/"], site["/old"] = "<title>Home</title>" + anchors("/docs/a", "/old", "/über"), moved("/docs/b", 301)
    site["/docs/a"], site["/docs/b"] = anchors("/über", "/docs/b#lost"), '<a href="/">Front door</a>'
    for place in (store, tmp_path / "site.antcrawl"):
        run(site.url, store=place, processes=1, audit=True)
    folder = f"{site.url}/docs/"
    views = [
        ("", {}),
        *(("/links", {"verdict": name}) for name in ("problems", "ok", "all")),
        *(("/links", query) for query in ({"q": "ÜBER"}, {"q": "door", "verdict": "ok"}, {"folder": folder})),
        ("/links", {"group": "page"}),
        *(("/link", {"url": site.url + path}) for path in ("/%C3%BCber", "/docs/b#lost", "/old", "/docs/a")),
        *(("/pages", {"show": name}) for name in ("all", "indexable")),
        ("/audit", {}),
        *(("/findings", {"rule": code}) for code in ("missing-title", "http-status")),
        *(("/page", {"url": f"{folder}a", "tab": tab}) for tab in _TABS),
        *(("/map", query) for query in ({}, {"folder": folder})),
        ("/downloads", {}),
    ]
    with running_interface(tmp_path, store) as ui:
        on_file = "/crawls/site.antcrawl"
        (on_mongo,) = {f"/crawls/{crawl['id']}" for crawl in ui.get("/crawls")["crawls"]} - {on_file}
        counts = ui.settle(on_mongo)["counts"]
        assert counts == ui.settle(on_file)["counts"] and (counts["broken"], counts["pages"]) == (2, 3)
        for view, query in views:
            assert lasting(ui.get(on_mongo + view, **query)) == lasting(ui.get(on_file + view, **query)), (view, query)
            assert ui.send("GET", f"{on_mongo}{view}?{urlencode(query)}").status == 200
        assert [run["broken"] for run in ui.get(f"{on_mongo}/history")["runs"]] == [2]
        for path in ("/", f"{on_mongo}/history", f"{on_mongo}/settings"):
            assert ui.send("GET", path).status == 200
        assert ui.send("GET", f"{on_mongo}/downloads/report/json").json["summary"]["broken"] == 2
        if run is antcrawl.crawl:
            assert b"/docs/b" in ui.send("GET", f"{on_mongo}/downloads/export/jsonl").body
        site["/%C3%BCber"] = "mended"
        assert ui.post(f"{on_mongo}/recheck", url=f"{site.url}/%C3%BCber").json["recheck"]["verdict"] == "ok"
        assert ui.settle(on_mongo)["counts"]["broken"] == 1


def test_runs_are_compared_and_a_doubtful_one_can_be_accepted(site, store, tmp_path):
    pages = [f"/{number}" for number in range(12)]
    site.routes |= {path: f"<title>{path}</title><p>{path}" for path in pages}
    site["/"] = anchors("/mended", "/still", *pages)
    antcrawl.check(site.url, store=store, processes=1)
    with running_interface(tmp_path, store) as ui:
        path = "/crawls/" + ui.get("/crawls")["crawls"][0]["id"]
        first = ui.settle(path)["result"]["at"]
        site.routes = {"/": anchors("/still", *pages), "/0": site.routes["/0"]}
        crawl = run_again(ui, path)
        assert crawl["may_be_a_change"] and (crawl["result"]["at"], crawl["counts"]["pages"]) == (first, 13)
        assert "Accept the change" in (shown := screen(ui, path)) and "is still the result of" in shown
        run_again(ui, path, allow_mass_change=True)
        assert outcomes(ui, path) == [("finished", 2), ("failed", None), ("finished", 12)]
        changes = ui.get(f"{path}/changes", since=first, show="fixed")
        assert (changes["counts"]["new"], [row["url"] for row in changes["rows"]]) == (11, [f"{site.url}/mended"])


def test_a_recheck_is_stored(site, store, tmp_path):
    plant(site)
    antcrawl.check(site.url, store=store, processes=1)
    with running_interface(tmp_path, store) as ui:
        path = "/crawls/" + ui.get("/crawls")["crawls"][0]["id"]
        ui.settle(path)
        assert_mending_is_stored(ui, path, store, site)
