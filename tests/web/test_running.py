"""Starting and steering crawls through the JSON routes."""

import contextlib
import http.client
import json
from pathlib import Path

import pytest

import antcrawl
from tests.support.mongo import Mongod, find_program, wait_until
from tests.support.replies import anchors, moved, status
from tests.web.interface import running_interface


def test_a_crawl_outlives_the_server_and_keeps_its_secret(tmp_path, site, hurry):
    with running_interface(tmp_path) as first:
        path = first.start(site.url, auth="ant:hunter2", host_concurrency=2)
        (worker,) = wait_until(lambda: first.get(path).get("workers"))
    arguments = Path(f"/proc/{worker['name'].rpartition('-')[2]}/cmdline").read_bytes()
    assert b"check" in arguments and b"hunter2" not in arguments
    with running_interface(tmp_path) as second:
        assert second.get(path)["crawl"]["state"] == "running"
        assert second.post(f"{path}/run").json["error"] == "it is already running"
        second.post(f"{path}/pause")
        assert second.settle(path)["needs_credentials"]
        assert "give them again" in second.post(f"{path}/run").json["error"]
        hurry.set()
        second.post(f"{path}/run", auth="ant:hunter2")
        assert second.settle(path)["counts"]["pages"] == 301
    assert {request.headers["authorization"] for request in site.requests("/page-299")} == {"Basic YW50Omh1bnRlcjI="}
    assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


@pytest.mark.parametrize("mode", ["check", "crawl"])
def test_running_again_tells_what_is_new_and_what_is_fixed(ui, site, mode):
    site["/"] = anchors("/mended", "/still", "/breaks")
    site.offer("/breaks")
    path = ui.start(site.url, mode=mode)
    ui.settle(path)
    site["/mended"], site["/breaks"] = "<p>back", status(404)
    ui.post(f"{path}/run")
    ui.settle(path)
    for verdict, expected in {"new": ["/breaks"], "fixed": ["/mended"], "broken": ["/breaks", "/still"]}.items():
        links = ui.get(f"{path}/links", verdict=verdict)["links"]
        assert [link["url"].removeprefix(site.url) for link in links] == expected
    history = ui.get(f"{path}/page", url=f"{site.url}/mended", tab="history")["rows"]
    assert [(visit["status"], visit["changed"]) for visit in history] == [(200, True), (404, False)]


def test_a_recheck_keeps_to_the_rules_of_the_crawl(ui, site):
    site["/"] = anchors("/gone", "/page#part", "/private/x")
    site.offer("/page")
    path = ui.start(site.url, exclude="/private/")
    ui.settle(path)

    def recheck(target):
        return ui.post(f"{path}/recheck", url=site.url + target).json

    assert recheck("/page#part")["recheck"]["verdict"] == "broken"
    site["/gone"], site["/page"] = moved("/page"), "<p id=part>" + anchors("/further")
    site.log.clear()
    assert [recheck(target)["recheck"]["verdict"] for target in ("/gone", "/page#part")] == ["ok", "ok"]
    site["/gone"] = moved("/private/y")
    assert recheck("/gone")["recheck"]["verdict"] == "skipped"
    for target in ("/private/x", "/never-linked"):
        assert "not one that the crawl requests" in recheck(target)["error"]
    assert set(site.targets) == {"/", "/gone", "/page", "/further"}


def test_a_start_that_cannot_be_read_is_explained(ui, dead_url):
    assert "cannot read" in ui.settle(ui.start(dead_url, scope="page"))["error"]


def test_each_bad_field_is_named(ui):
    answer = ui.post("/crawls", url="ftp://x", depth=-1, exclude=["ok", "("], header="secret", scope="far", delay="\0")
    assert answer.json["fields"].keys() == {"url", "depth", "exclude", "header", "scope", "delay"}
    assert answer.status == 400 and b"secret" not in answer.body


def test_a_view_streams_as_events(ui, stored):
    with contextlib.closing(http.client.HTTPConnection(ui.host, timeout=30)) as connection:
        connection.request("GET", f"/api{stored}", headers=ui.bearer | {"Accept": "text/event-stream"})
        event = next(line for line in connection.getresponse() if line.startswith(b"data: "))
    assert json.loads(event.removeprefix(b"data: "))["statuses"] == {"2xx": 66, "3xx": 2, "4xx": 3}


@pytest.mark.service
def test_a_mongodb_crawl_is_shown_and_steered(tmp_path, site, hurry):
    if not find_program("mongod"):
        pytest.skip("no mongod on PATH")
    with Mongod(tmp_path / "mongo") as mongod:
        store = mongod.new_store()
        antcrawl.crawl(site.url, store=store, detach=True)
        with running_interface(tmp_path, store) as ui:
            path = "/crawls/" + ui.get("/crawls")["crawls"][0]["id"]
            assert path in ui.url
            ui.post(f"{path}/run")
            wait_until(lambda: any(worker["shards"] for worker in ui.get(path)["workers"]))
            assert b" shards: " in ui.send("GET", path).body
            hurry.set()
            assert ui.settle(path)["counts"]["pages"] == 301
            (source,) = ui.get(f"{path}/link", url=f"{site.url}/planted")["sources"]
            assert source["excerpt"][1]["mark"] == [9, 17]
            assert ui.send("GET", f"{path}/downloads/export/jsonl").body.count(b"\n") == 303
            assert ui.send("GET", f"{path}/downloads/report/json").json["summary"]["broken"] == 2
            assert ui.get(f"{path}/history")["runs"][0]["pages"] == 301
            del site.routes["/page-7"]
            name = path.removeprefix("/crawls/")
            compared = "/comparisons/" + ui.post("/comparisons", old=name, new=name).json["comparison"]["id"]
            assert [url["path"] for url in wait_until(lambda: ui.get(compared).get("urls"))] == ["/page-7"]
            assert ui.post(f"{path}/recheck", url=f"{site.url}/page-7").json["recheck"]["status"] == 404
            site.offer("/planted")
            ui.post(f"{path}/settings", audit=True, run=True)
            ui.settle(path)
            changes = ui.get(f"{path}/changes", show="fixed")
            assert [row["url"] for row in changes["rows"]] == [f"{site.url}/planted"] and changes["counts"]["new"] == 1
            audit = ui.get(f"{path}/audit")
            untitled = ui.get(f"{path}/findings", rule="missing-title")["findings"]
            assert f"{site.url}/" in {one["url"] for one in untitled}
            assert {one["code"]: one["count"] for one in audit["rules"]}["missing-title"] == len(untitled)
            indexable = ui.get(f"{path}/pages", show="indexable")["paging"]["total"]
            assert indexable == audit["indexability"]["indexable"] == 301
            assert ui.post(f"{path}/settings", name="Shared", delay=0.001).json["crawl"]["name"] == "Shared"
            assert ui.post(f"{path}/settings", depth=1).json["fields"].keys() == {"depth"}
            assert ui.post(f"{path}/delete", confirm=True).status == 400
            assert [ui.send("GET", f"{path}/{view}").status for view in ("history", "settings")] == [200, 200]
