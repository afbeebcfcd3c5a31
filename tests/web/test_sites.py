"""A site's settings, history and schedule, through the JSON routes."""

import asyncio
import codecs
import csv
import io
import json
import shutil
import time
from pathlib import Path

import pytest
from aiohttp.test_utils import TestClient, TestServer

from antcrawl.app.sites.folder import SiteFolder, attend
from antcrawl.app.sites.form import read_start
from antcrawl.app.sites.history import Attempt
from antcrawl.output.formats import REPORTS
from antcrawl.support.errors import UsageError
from antcrawl.web.guard import Guard
from antcrawl.web.server import build_app
from antcrawl.web.wording import sentence
from tests.support.cli import run_cli
from tests.support.mongo import wait_until
from tests.support.replies import Reply, anchors, status
from tests.web.in_process import interface
from tests.web.interface import running_interface

DAY = 86_400


def broken_in(ui, path, verdict="broken"):
    return sorted(link["url"].rpartition("/")[2] for link in ui.get(f"{path}/links", verdict=verdict)["links"])


def outcomes(ui, path):
    return [(run["outcome"], run["broken"]) for run in reversed(ui.get(f"{path}/history")["runs"])]


def run_again(ui, path, **fields):
    answer = ui.post(f"{path}/run", **fields)
    assert answer.status == 200, answer.body
    return ui.settle(path)


@pytest.mark.parametrize("mode", ["check", "crawl"])
def test_a_failed_run_leaves_the_result_and_the_comparison(ui, site, mode):
    site["/"] = anchors("/mended", "/still", "/später")
    site.offer("/sp%C3%A4ter")
    path = ui.start(site.url, mode=mode)
    ui.settle(path)
    (store := ui.folder / path.rpartition("/")[2]).chmod(0o600)
    routes, site.routes = site.routes, {}
    site.fallback = status(501)
    crawl = run_again(ui, path)
    assert crawl["error"] and crawl["shows_result"] and store.stat().st_mode & 0o777 == 0o600
    assert broken_in(ui, path) == ["mended", "still"]

    site.routes, site.fallback = routes | {"/mended": "<p>back", "/sp%C3%A4ter": status(404)}, status(404)
    assert run_again(ui, path)["error"] is None
    assert outcomes(ui, path) == [("finished", 2), ("failed", None), ("finished", 2)]
    assert not list(ui.folder.glob(f".antcrawl-ui/{store.name}.kept*"))
    sheet = ui.send("GET", f"{path}/downloads/report/csv").body
    assert sheet.startswith(codecs.BOM_UTF8 + b'"url"')
    changes = {
        row["url"].rpartition("/")[2]: row["baseline"] for row in csv.DictReader(io.StringIO(sheet[3:].decode()))
    }
    assert changes == {"sp%C3%A4ter": "new", "still": "known", "mended": "fixed"}


def test_a_link_that_was_taken_out_of_its_page_is_fixed(ui, site):
    site["/"] = anchors("/typo", "/still")
    path = ui.start(site.url)
    ui.settle(path)
    site["/"] = anchors("/still")
    assert run_again(ui, path)["result"]["fixed"] == 1
    assert broken_in(ui, path, "fixed") == ["typo"]
    assert ui.send("GET", f"{path}/link?url={site.url}/typo").status == 200
    for form in REPORTS:
        answer = ui.send("GET", f"{path}/downloads/report/{form}")
        assert answer.status == 200 and b"/still" in answer.body, form


def test_an_outage_during_a_run_is_a_failure_too(ui, site):
    pages = [f"/{number}" for number in range(6)]
    site["/"] = anchors("/gone", *pages)
    site.offer(*pages)
    path = ui.start(site.url)
    ui.settle(path)
    site.routes.update(dict.fromkeys(pages, status(403, {"cf-mitigated": "challenge"})))
    assert "has lost 6 of 7 stored pages" in run_again(ui, path)["error"]
    assert ui.get(path)["crawl"]["counts"]["pages"] == 7


def test_edits_apply_to_a_store_of_the_command_line_and_keep_its_other_settings(ui, site):
    site["/"], site["/teapot"] = anchors("/a/gone", "/b/lost", "/teapot"), status(418)
    run_cli("check", site.url, "--store", ui.folder / "own.antcrawl", "--exclude=/a/", "--accept=418")
    path = "/crawls/own.antcrawl"
    ui.settle(path)
    assert run_again(ui, path)["error"] is None
    assert ui.get(f"{path}/settings")["fields"]["exclude"] == "/a/"
    assert ui.post(f"{path}/settings", name="Own", exclude="").json["crawl"]["name"] == "Own"
    assert broken_in(ui, path) == ["lost"]
    run_again(ui, path)
    assert broken_in(ui, path) == ["gone", "lost"]
    ui.post(f"{path}/settings", mode="crawl", exclude="/b/")
    assert run_again(ui, path)["mode"] == "crawl"
    assert broken_in(ui, path) == ["gone"]
    assert outcomes(ui, path) == [("finished", count) for count in (1, 1, 2, 1)]
    assert ui.post(f"{path}/delete").status == 400 and (ui.folder / "own.antcrawl").exists()


def test_a_paused_run_outlasts_a_failed_resume_and_can_be_discarded(ui, site, hurry):
    hurry.set()
    path = ui.start(site.url, host_concurrency=2)
    ui.settle(path)
    hurry.clear()
    ui.post(f"{path}/run")
    wait_until(lambda: ui.get(path)["crawl"]["state"] == "running")
    assert "pause it first" in ui.post(f"{path}/delete", confirm=True).json["error"]
    ui.post(f"{path}/pause")
    paused = ui.settle(path)
    (ui.folder / "antcrawl.toml").write_text("depth = 'deep'")
    try:
        crawl = run_again(ui, path)
    finally:
        (ui.folder / "antcrawl.toml").unlink()
    assert "depth" in crawl["error"] and crawl["can_discard"]
    assert (crawl["state"], crawl["fetched"]) == ("paused", paused["fetched"])
    ui.post(f"{path}/discard")
    crawl = ui.settle(path)
    assert (crawl["state"], crawl["counts"]["pages"]) == ("finished", 301)


def test_what_ended_unwatched_and_what_failed_at_launch_is_listed_after_a_restart(tmp_path, site, hurry):
    for name in ("check", "crawl"):
        shutil.copy(Path(__file__).parents[1] / f"surface/format-1/{name}.antcrawl", tmp_path / f"old-{name}.antcrawl")
    with running_interface(tmp_path) as ui:
        slow = ui.start(site.url, name="Slow")
        site.wait_for("/page-0")
        (tmp_path / "antcrawl.toml").write_text("depth = 'deep'")
        failed = ui.start(site.url, name="Failed")
        wait_until(lambda: ui.get(failed)["crawl"]["failed_at"])
        (tmp_path / "antcrawl.toml").unlink()
    hurry.set()
    with running_interface(tmp_path) as ui:

        def listed():
            crawls = {one["name"] or one["id"]: one for one in ui.get("/crawls")["crawls"]}
            return sum(bool(one["result"]) for one in crawls.values()) == 3 and crawls

        crawls = wait_until(listed)
        assert crawls["Slow"]["result"]["broken"] == 2 and outcomes(ui, slow) == [("finished", 2)]
        assert "depth" in crawls["Failed"]["error"] and crawls["old-crawl.antcrawl"]["result"]["pages"]
        assert run_again(ui, failed)["result"]["broken"] == 2


def test_the_findings_that_the_last_release_kept_begin_the_history(ui, site):
    site["/"] = anchors("/gone")
    failure = {"verdict": "broken", "reason": "http-status", "status": 404, "message": "404 Not Found"}
    old = [{"url": f"{site.url}/{name}", **failure} for name in ("gone", "lost")]
    rounds = [{"stamp": "0123456789abcdef", "at": 1000.0, "findings": {"links": old, "root": site.url + "/"}}]
    (ui.folder / ".antcrawl-ui/released.antcrawl.runs").write_text(json.dumps(rounds))
    run_cli("check", site.url, "--store", ui.folder / "released.antcrawl")
    assert ui.settle("/crawls/released.antcrawl")["trend"] == [2, 1]


def test_turning_the_audit_off_takes_its_sitemap_along(ui, site):
    site["/"], site["/unlinked"] = "<p>home", "<p>unlinked"
    site["/sitemap.xml"] = Reply(f"<urlset><url><loc>{site.url}/unlinked</loc></url></urlset>", 200, "application/xml")
    path = ui.start(site.url, audit=True)
    assert (counts := ui.settle(path)["counts"])["pages"] == 2 and counts["findings"]
    ui.post(f"{path}/settings", audit=False)
    crawl = run_again(ui, path)
    assert (crawl["counts"]["pages"], crawl["counts"]["findings"], crawl["result"]["fixed"]) == (1, 0, 0)


def test_an_export_with_no_pages_is_refused(ui, site):
    site["/"] = status(404)
    path = ui.start(site.url, mode="crawl")
    ui.settle(path)
    answer = ui.send("GET", f"/api{path}/downloads/export/markdown")
    assert answer.status == 400 and "nothing to export" in answer.json["error"]


def test_an_https_site_is_typed_without_its_scheme(tmp_path, serve, authority, http_proxy):
    site = http_proxy.servers["shop.test", 443] = serve(tls=authority.context("shop.test"))
    site["/"] = anchors("/gone")
    (tmp_path / "antcrawl.toml").write_text(f"proxy = '{http_proxy.url}'\n")
    with running_interface(tmp_path, ".", "--config", "antcrawl.toml") as ui:
        assert "“Accept bad certificates”" in ui.post("/crawls", url="shop.test", try_first=True).json["fields"]["url"]
        (tmp_path / "antcrawl.toml").write_text(f"proxy = '{http_proxy.url}'\nca-file = '{authority.file}'\n")
        path = ui.start("shop.test", try_first=True)
        assert ui.settle(path)["start"] == "https://shop.test/"
        assert broken_in(ui, path) == ["gone"]


async def test_a_name_that_does_not_resolve_is_explained_and_makes_no_site(tmp_path, resolver):
    resolver.fail("exmaple.test")
    workspace, guard = SiteFolder(str(tmp_path)), Guard()
    async with TestClient(TestServer(build_app(workspace, guard))) as client:
        form = {"url": "exmaple.test", "try_first": "true"}
        answer = await client.post("/api/crawls", data=form, headers={"Authorization": f"Bearer {guard.token}"})
        assert (await answer.json())["fields"] == {"url": "No site named exmaple.test was found. Check the spelling."}
    assert workspace.sites() == []


class Scheduled:
    """A workspace on a clock that the test moves."""

    def __init__(self, folder, now):
        self.now = now
        self.workspace = SiteFolder(str(folder), lambda: self.now)

    async def runs_after(self, seconds):
        self.now += seconds
        await attend(self.workspace)
        (crawl,) = self.workspace.sites()
        while crawl.record.attempt:
            await asyncio.sleep(0.1)
            await attend(self.workspace)
        return [run.outcome for run in crawl.record.history]


async def test_a_schedule_runs_when_due_and_waits_for_the_login_after_a_restart(tmp_path, site):
    site["/"] = lambda request: "<p>in" if "authorization" in request.headers else status(401)
    first = Scheduled(tmp_path, time.time() + 1000)
    crawl = first.workspace.create("check", site.url + "/")
    crawl.edit(read_start({"url": site.url, "schedule": "daily", "user": "ant", "password": "hunter2"}))
    await crawl.run({})
    assert await first.runs_after(DAY - 1) == ["finished"]
    assert await first.runs_after(1) == ["finished"] * 2
    opens, site["/"] = site.routes["/"], status(404)
    assert await first.runs_after(DAY) == await first.runs_after(60) == ["finished", "finished", "failed"]
    site["/"] = opens
    await first.workspace.close()

    second = Scheduled(tmp_path, first.now)
    site.log.clear()
    assert len(await second.runs_after(30 * DAY)) == 3 and site.log == []
    (crawl,) = second.workspace.sites()
    assert crawl.describe()["needs_credentials"]
    crawl.edit(read_start({"url": site.url, "schedule": "weekly", "user": "ant", "password": "hunter2"}))
    assert len(await second.runs_after(0)) == len(await second.runs_after(6 * DAY)) == 4
    assert crawl.due_at == second.now + DAY
    await second.workspace.close()
    assert not any(b"hunter2" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())


async def test_a_schedule_goes_on_after_a_restart_and_its_runs_are_compared(tmp_path, site):
    site["/"] = anchors("/mended", "/still")
    first = Scheduled(tmp_path, time.time() + 1000)
    crawl = first.workspace.create("check", site.url + "/")
    crawl.edit(read_start({"url": site.url, "schedule": "daily"}))
    await crawl.run({})
    await first.workspace.close()  # The run is still under way.

    second = Scheduled(tmp_path, first.now)
    assert await second.runs_after(DAY - 1) == ["finished"]
    await second.workspace.close()
    site["/"] = anchors("/still", "/fresh")
    third = Scheduled(tmp_path, second.now)
    assert await third.runs_after(3 * DAY) == await third.runs_after(DAY - 1) == ["finished"] * 2
    (crawl,) = third.workspace.sites()
    assert (crawl.result.new, crawl.result.fixed, crawl.due_at) == (1, 1, third.now + 1)
    await third.workspace.close()


@pytest.mark.parametrize("ending", ["paused", "interrupted"])
async def test_a_schedule_leaves_a_run_that_would_lose_its_pages_and_says_so(tmp_path, site, hurry, ending):
    async with interface(tmp_path, clock=lambda: now) as ui:
        now = time.time()
        name = (await ui.post("/crawls", url=site.url, schedule="daily", host_concurrency=1))["crawl"]["id"]
        crawl, path = ui.workspace.find(name), f"/crawls/{name}"
        await asyncio.to_thread(site.wait_for, "/page-2", patience=90)
        await crawl.pause() if ending == "paused" else crawl.runner._process.terminate()
        while crawl.state != "paused":
            await asyncio.sleep(0.1)
            await crawl.poll(now=True)
        assert (crawl.snapshot.ending, crawl.is_held) == (ending, ending == "paused")
        await ui.post(f"{path}/settings", depth="5")
        now += 2 * DAY
        await attend(ui.workspace)
        assert (crawl.state, crawl.restarting_edits) == ("paused", ["depth"])
        for view in ("/", f"{path}/history"):
            assert "Daily, waiting until you resume" in await ui.html(view)


async def test_a_deleted_site_is_not_brought_back_by_what_still_holds_it(tmp_path, site):
    workspace = SiteFolder(str(tmp_path))
    crawl = workspace.create("check", site.url + "/")
    crawl.edit(read_start({"url": site.url, "schedule": "daily"}))
    crawl.record.attempt = Attempt(1.0)
    await workspace.delete(crawl)
    await crawl.poll()
    with pytest.raises(UsageError, match="deleted"):
        await crawl.run({})
    assert workspace.sites() == [] and not list(tmp_path.rglob("*.antcrawl*/*.antcrawl*"))


def test_a_site_is_found_at_the_moment_when_its_store_appears(tmp_path, monkeypatch):
    workspace, glob = SiteFolder(str(tmp_path)), Path.glob
    crawl = workspace.create("check", "http://127.0.0.1/")
    crawl.edit(read_start({"url": "http://127.0.0.1/"}))

    def list_then_create(folder, pattern):
        yield from list(glob(folder, pattern))
        Path(crawl.location).touch()

    monkeypatch.setattr(Path, "glob", list_then_create)
    assert workspace.find(crawl.name) is crawl


def test_an_edit_that_is_taken_back_leaves_a_crawl_its_pages(ui, site):
    site["/"] = "<p>ants"
    path = ui.start(site.url, mode="crawl")
    ui.settle(path)
    for depth in ("1", ""):
        assert ui.post(f"{path}/settings", depth=depth).status == 200
    run_again(ui, path)
    assert len(ui.get(f"{path}/page", url=site.url + "/", tab="history")["rows"]) == 2


async def test_a_login_is_not_taken_along_to_another_host(tmp_path, site, outside):
    outside.offer("/")
    crawl = SiteFolder(str(tmp_path)).create("check", site.url + "/")
    crawl.edit(read_start({"url": site.url, "user": "ant", "password": "hunter2"}))
    crawl.edit(await crawl.access.validate_start(read_start({"url": outside.url})))
    assert crawl.access.secrets == {} and "authorization" not in outside.log[0].headers


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("http://a.test/ is empty", "http://a.test/ is empty"),
        (
            "robots.txt forbids it; --robots off ignores it",
            "robots.txt forbids it; “Obey robots.txt” set to “Nowhere” ignores it",
        ),
        ("cannot read http://a.test/%C3%BC%E2%80%AE", "Cannot read http://a.test/ü%E2%80%AE"),
        ("localhost stopped answering", "localhost stopped answering"),
        (
            "cannot read it: expired; see --ca-file and --insecure",
            "Cannot read it: expired; see “Accept bad certificates”",
        ),
        ("it was refused (if only that page is closed, --no-traps helps)", "It was refused"),
        ("matches --exclude /a--depth/", "Matches “Never request” /a--depth/"),
    ],
)
def test_messages_keep_names_and_speak_of_controls(message, shown):
    assert sentence(message) == shown
