"""Rechecking and ignoring links, through the JSON routes."""

import asyncio
import json
import os
import signal
import threading
import time
from contextlib import closing
from pathlib import Path

import pytest
import xxhash

import antcrawl
from antcrawl.app.rechecking import ask_for_recheck, run_recheck
from antcrawl.app.sites import config_file
from antcrawl.app.sites.listing.build import LARGE
from antcrawl.store.connect import connect_store
from tests.support.cli import run_cli
from tests.support.mongo import wait_until
from tests.support.replies import anchors, moved, status
from tests.support.server import Server


@pytest.fixture(scope="module")
def ui(own_ui):
    return own_ui


@pytest.fixture
def checked(ui, request):
    """Checks or crawls a site into the interface's folder, and gives its path there and its store."""

    def run(url, command=antcrawl.check, **options):
        store = ui.folder / f"{abs(hash(request.node.name))}.antcrawl"
        command(url, store=store, processes=1, **options)
        ui.settle(f"/crawls/{store.name}")
        return f"/crawls/{store.name}", store

    return run


def problems(ui, path, site):
    return {link["url"].removeprefix(site.url): link["pages"] for link in ui.get(f"{path}/links")["links"]}


def assert_mending_is_stored(ui, path, store, site):
    """`site` is as `plant` made it."""
    site["/a"] = anchors("/b#new", "/added", "/footer")
    site["/b"] = "<p id=new>" + anchors("/footer")
    site.offer("/made")
    site.log.clear()
    answer = ui.post(f"{path}/recheck", url=[site.url + one for one in ("/typo", "/made")]).json
    assert [(one["gone"], one["verdict"]) for one in answer["links"]] == [(True, "ok"), (False, "ok")]
    assert "/c" not in site.targets
    assert problems(ui, path, site) == {"/footer": 2, "/added": 1}
    assert (answer["crawl"]["state"], answer["crawl"]["counts"]["broken"]) == ("finished", 2)
    report = antcrawl.read_report(store)
    assert [link.url for link in report.broken] == [site.url + "/added", site.url + "/footer"]
    assert report.summary.complete and report.summary.broken == 2
    assert ui.send("GET", f"{path}/downloads/report/json").json["summary"]["broken"] == 2


def plant(site):
    site["/"] = anchors("/a", "/b", "/c", "/made")
    site["/a"], site["/b"], site["/c"] = anchors("/typo", "/footer"), anchors("/footer"), "<p>c"


@pytest.mark.parametrize("command", [antcrawl.check, antcrawl.crawl])
def test_lists_counts_downloads_and_the_report_agree_after_a_recheck(ui, site, checked, command):
    plant(site)
    path, store = checked(site.url, command)
    assert problems(ui, path, site) == {"/footer": 2, "/typo": 1, "/made": 1}
    assert_mending_is_stored(ui, path, store, site)


def test_a_working_link_is_counted_only_while_a_page_holds_it(ui, site, checked):
    site["/"], site["/a"], site["/old"] = anchors("/a", "/shared"), anchors("/old", "/own", "/shared"), moved("/a", 301)
    site.offer("/own", "/shared")
    path, store = checked(site.url)
    for held, rechecked in (([], "/old"), (["/own"], "/a")):
        site["/a"] = anchors(*held)
        ui.post(f"{path}/recheck", url=site.url + rechecked)
        listed = [link["url"].removeprefix(site.url) for link in ui.get(f"{path}/links", verdict="all")["links"]]
        assert sorted(listed) == ["/", "/a", *held, "/shared"]
        assert antcrawl.read_report(store).summary.ok == len(listed)


def test_an_invalid_link_that_was_taken_out_still_has_its_screen(ui, site, checked):
    site["/"] = anchors(invalid := "http://[oops")
    path, _ = checked(site.url)
    site["/"] = "<p>mended"
    assert ui.post(f"{path}/recheck", url=invalid).json["recheck"]["gone"]
    assert ui.get(f"{path}/link", url=invalid)["recheck"]["gone"] and not problems(ui, path, site)


def test_a_soft_404_that_was_mended_loses_its_warning(ui, site, checked):
    site["/"], site["/lost"] = anchors("/lost"), (error := "<title>Not found</title><p>Sorry")
    site["/antcrawl-no-such-page-" + xxhash.xxh32_hexdigest(f"{site.url}/".encode())] = error
    path, _ = checked(site.url)
    ui.post(f"{path}/recheck", url=site.url + "/lost")
    assert problems(ui, path, site) == {"/lost": 1}
    site["/lost"] = "<title>Ants</title><p>Back again"
    ui.post(f"{path}/recheck", url=site.url + "/lost")
    assert problems(ui, path, site) == {}


def test_the_login_is_asked_for_and_used(ui, site, checked):
    def private(page):
        return lambda request: page if request.headers.get("authorization") else status(401)

    site["/"] = private(anchors("/gone"))
    path, _ = checked(site.url, auth="ann:secret")
    assert "credentials" in ui.post(f"{path}/recheck", url=site.url + "/gone").json["error"]
    site["/"] = private("<p>mended")
    assert ui.post(f"{path}/fetch-source", url=site.url + "/", auth="ann:secret").json["source"] == "<p>mended"
    assert ui.post(f"{path}/recheck", url=site.url + "/gone").json["recheck"]["gone"]


def test_a_redirect_is_followed_to_a_fresh_answer(ui, site, checked):
    site["/"], site["/old"] = anchors("/old"), moved("/end")
    path, _ = checked(site.url)
    site.offer("/end")
    assert ui.post(f"{path}/recheck", url=site.url + "/old").json["recheck"]["verdict"] == "ok"


@pytest.mark.parametrize("outage", ["503", "refused"])
def test_a_site_that_is_down_changes_nothing(ui, checked, outage):
    with Server() as site:
        plant(site)
        path, store = checked(site.url)
        before = problems(ui, path, site)
        site.routes.update(dict.fromkeys(["/robots.txt", "/a", "/b", "/footer"], status(503)))
        if outage == "503":
            crawl = ui.post(f"{path}/recheck", url=site.url + "/footer").json["crawl"]
    if outage == "refused":
        crawl = ui.post(f"{path}/recheck", url=site.url + "/footer").json["crawl"]
    assert (crawl["state"], crawl["recheck"]["unread"]) == ("finished", 3)
    assert problems(ui, path, site) == before
    assert [link.status for link in antcrawl.read_report(store).broken] == [404] * 3


def test_what_an_unfinished_run_left_stays_pending(ui, site, checked):
    site["/"] = anchors("/gone", *(f"/{number}" for number in range(20)))
    path, _ = checked(site.url, max_pages=2, concurrency=1)
    site.offer("/gone")
    site.log.clear()
    answer = ui.post(f"{path}/recheck", url=site.url + "/gone").json
    assert (answer["recheck"]["verdict"], answer["crawl"]["state"], answer["crawl"]["pending"]) == ("ok", "paused", 20)
    assert sorted(site.targets) == ["/", "/gone", "/gone"]  # an answer unlike the stored one must come twice


@pytest.mark.parametrize("how", ["stop", "kill"])
def test_a_footer_link_cut_short_loses_nothing(ui, site, checked, how):
    pages, is_slow = [f"/{number}" for number in range(200)], threading.Event()
    site["/"] = anchors(*pages)
    site.routes.update({page: f"<title>{page[1:]}</title>" + anchors("/footer") for page in pages})
    path, store = checked(site.url, no_traps=True)

    def mended(request):
        time.sleep(0.3 * is_slow.is_set())
        return f"<title>{request.target[1:]}</title><p>The link is mended."

    is_slow.set()
    site.routes.update(dict.fromkeys(pages, mended))
    asking = threading.Thread(target=ui.post, args=[f"{path}/recheck"], kwargs={"url": site.url + "/footer"})
    asking.start()
    wait_until(lambda: (ui.get(path)["crawl"]["recheck"] or {}).get("done", 0) > 5)
    assert "another recheck" in ui.post(f"{path}/recheck", url=site.url + "/footer").json["error"]
    if how == "stop":
        ui.post(f"{path}/stop-recheck")
    else:
        os.kill(int(Path(f"{store}-lock").read_text().split()[1]), signal.SIGKILL)
    asking.join()
    crawl = ui.settle(path)
    assert (crawl["state"], bool(crawl["recheck"]["unfinished"])) == (("finished", False), ("paused", True))[
        how == "kill"
    ]
    assert 0 < problems(ui, path, site)["/footer"] < 200 and crawl["counts"]["pages"] == 201
    is_slow.clear()
    answer = ui.post(f"{path}/recheck", url=site.url + "/footer").json
    assert answer["recheck"]["gone"] and answer["crawl"]["state"] == "finished" and not problems(ui, path, site)


def test_a_folder_check_shows_its_files_and_is_rechecked(ui):
    docs = ui.folder / "docs"
    docs.mkdir()
    (docs / "a.md").write_text("\ufeff# A\r\n\r\nSee [Guide.md](Guide.md).\r\n", newline="")
    (docs / "old.md").write_text("[x](Guide.md) [key](secret.env)")
    (docs / "guide.md").write_text("# Guide")
    (docs / "secret.env").write_text("KEY=1")
    assert run_cli("check", "docs", "--store", "docs.antcrawl", cwd=ui.folder).code == 1
    path = "/crawls/docs.antcrawl"
    ui.settle(path)
    (link,) = ui.get(f"{path}/links")["links"]

    def source():
        return min(ui.get(f"{path}/link", url=link["url"])["sources"], key=lambda one: one["page"])

    assert source()["excerpt"][-1] == {
        "number": 3,
        "text": "See [Guide.md](Guide.md).",
        "mark": [15, 23],
        "current": True,
    }
    assert (source()["fix"], source()["changed"]) == ({"raw": "guide.md", "safe": True}, False)
    assert ui.post(f"{path}/fetch-source", url=source()["page"]).json["source"].startswith("# A")
    assert "did not read" in ui.post(f"{path}/fetch-source", url=(docs / "secret.env").as_uri()).json["error"]

    assert ui.post(f"{path}/ignore", url=link["url"], reason="later").json["crawl"]["counts"]["ignored"] == 1
    assert 'url = "./docs/Guide.md"' in (ui.folder / "antcrawl.toml").read_text()
    assert run_cli("check", "docs", cwd=ui.folder).code == 0
    ui.post(f"{path}/unignore", url=link["url"])

    (docs / "a.md").write_text("See [it](guide.md).")
    (docs / "old.md").unlink()
    assert (source()["changed"], source()["excerpt"]) == (True, [])
    assert ui.post(f"{path}/recheck", url=link["url"]).json["recheck"]["gone"]
    assert ui.get(f"{path}/links")["links"] == []
    assert run_cli("report", "docs.antcrawl", cwd=ui.folder).code == 0


def test_an_ignored_link_is_ignored_everywhere_until_it_is_not(ui, site, checked):
    site["/"] = anchors("/gone", "/#lost", "/other")
    path, store = checked(site.url)
    chosen, why = [site.url + "/gone", site.url + "/#lost"], 'Ann\'s "old" page\n[check]'
    assert "reason" in ui.post(f"{path}/ignore", url=chosen, reason=" ").json["fields"]
    assert ui.post(f"{path}/ignore", url="http://localhost/never", reason="x").status == 404
    counts = ui.post(f"{path}/ignore", url=chosen, reason=why).json["crawl"]["counts"]
    assert (counts["broken"], counts["ignored"], problems(ui, path, site)) == (1, 2, {"/other": 1})
    assert ui.get(f"{path}/link", url=chosen[0])["ignored"] == why.replace("\n", " ")
    printed = [run_cli(*words, "--format=json", cwd=ui.folder) for words in (("report", store), ("check", site.url))]
    for report in (ui.send("GET", f"{path}/downloads/report/json").json, *(json.loads(one.out) for one in printed)):
        assert (report["summary"]["broken"], report["summary"]["skipped_by_reason"]) == (1, {"ignored": 2})
    assert ui.post(f"{path}/unignore", url=chosen).json["crawl"]["counts"]["broken"] == 3


def test_no_view_or_download_runs_ahead_of_the_lists(ui, site, checked):
    site["/"] = anchors("/gone", "/other")
    path, _ = checked(site.url)
    config_file.ignore(ui.folder, [site.url + "/gone"], "later")
    data = ui.get(f"{path}/link", url=site.url + "/gone")
    assert (data["link"]["kind"], data["ignored"]) in [("broken", None), ("skipped", "later")]
    assert ui.send("GET", f"{path}/downloads/report/json").json["summary"]["broken"] == 1
    assert problems(ui, path, site) == {"/other": 1}


def test_a_rules_findings_are_ignored_and_rechecked_as_links_are(ui, site, checked):
    def pages():
        return sorted(one["url"].removeprefix(site.url) for one in ui.get(f"{path}/findings")["findings"])

    site["/"], site["/a"], site["/b"] = anchors("/a", "/b", "/gone"), "<html>a", "<html>b"
    path, _ = checked(site.url, warn=[rule := "missing-title"])
    assert ui.post(f"{path}/ignore", url="*", rule="no-such-rule", reason="x").status == 400
    ui.post(f"{path}/ignore", url=site.url + "/a", rule=rule, reason="a stub")
    ui.post(f"{path}/ignore", url=site.url + "/a", reason="as a link")
    assert ui.post(f"{path}/unignore", url=site.url + "/a").json["unignored"] and pages() == ["/", "/b"]
    site["/b"] = "<title>B</title>"
    assert ui.post(f"{path}/recheck", url="*", rule=rule).json["crawl"]["recheck"]["pages"] == 2
    assert pages() == ["/"]
    ui.post(f"{path}/ignore", url="*", rule=rule, reason="later")
    assert pages() == []
    assert ui.post(f"{path}/unignore", url=["*", site.url + "/a"], rule=rule).json["crawl"]["counts"]["findings"] == 2


def test_a_large_listing_is_completed_after_its_counts_are_shown(ui, site, checked):
    def completed():
        wait_until(lambda: ui.get(path)["crawl"]["index"]["whole"])
        return {page["url"].removeprefix(site.url): page["depth"] for page in ui.get(f"{path}/pages")["pages"]}

    site["/"], site["/a"] = anchors("/a", "/b", *(f"tel:{number}" for number in range(LARGE))), anchors("/c", "/typo")
    path, _ = checked(site.url)
    site["/b"], site["/c"] = anchors("/"), "<h1>C</h1>"
    for link, left in (("/b", {"/c": 1, "/typo": 1}), ("/c", {"/typo": 1})):
        index = ui.post(f"{path}/recheck", url=site.url + link).json["crawl"]["index"]
        assert (index["current"], index["whole"], problems(ui, path, site)) == (True, False, left)
    assert completed() == {"/": 0, "/a": 1, "/b": 1, "/c": 2}


def test_the_next_refresh_deletes_each_body_that_a_recheck_replaced(site, tmp_path):
    def bodies():
        with closing(connect_store(store)) as opened:
            return set(opened.body_digests())

    store, site["/"] = str(tmp_path / "site.antcrawl"), "<p>first"
    antcrawl.crawl(site.url, store=store, processes=1)
    for text in ("<p>second", "<p>third"):
        site["/"], old = text, bodies()
        with closing(connect_store(store)) as opened:
            ask_for_recheck(opened, [site.url + "/"])
        asyncio.run(run_recheck(store, {"processes": 1}))
    (latest,) = bodies() - old
    antcrawl.refresh(store, processes=1)
    assert bodies() == {latest}
