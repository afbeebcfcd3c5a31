"""Which site of the interface gets which credential."""

from pathlib import Path

import pytest

import antcrawl
from antcrawl.app.sites.folder import attend
from antcrawl.app.sites.logins import SiteLogin
from tests.support import members
from tests.support.members import Members
from tests.support.proxies import basic
from tests.support.replies import anchors, status
from tests.web.in_process import interface

A, B, SSO = "https://a.test/", "https://b.test/", "https://sso.test/login"
SHARED = {"auth": "ann:pw", "header": ["X-Key: k", "Accept-Language: de"]}
HARMLESS = {"header": ["Accept-Language: de"]}
FIELDS = {"login_field": ("pw=1",)}


@pytest.mark.parametrize(
    ("login", "folder", "expected"),
    [
        (SiteLogin([A]), SHARED, HARMLESS),
        (SiteLogin([A]), SHARED | {"auth_host": ["b.test"]}, HARMLESS),
        (SiteLogin([A, B]), SHARED | {"auth_host": ["b.test"]}, HARMLESS),
        (SiteLogin(["https://a.test:8443/"]), SHARED | {"auth_host": ["a.test:9443"]}, HARMLESS),
        (SiteLogin(["http://a.test/"]), SHARED | {"auth_host": [A]}, HARMLESS),
        (SiteLogin([A]), SHARED | {"auth_host": [A, B], "input_file": ["seeds"]}, SHARED | {"auth_host": [A, B]}),
        (SiteLogin([A], secrets={"auth": "me:own"}), {"auth_host": [A, B]}, {"auth": "me:own"}),
        (SiteLogin([A], "", [A, B], {"auth": "me:own"}), {}, {"auth": "me:own"}),
        (SiteLogin([A], "", [B], {"auth": "me:own"}), {}, {"auth": "me:own", "auth_host": [B]}),
        (SiteLogin([A], "", [B]), SHARED | {"auth_host": [A]}, SHARED | {"auth_host": [A]}),
        (SiteLogin([A]), FIELDS | {"login_url": A + "in"}, FIELDS | {"login_url": A + "in"}),
        (SiteLogin([B]), FIELDS | {"login_url": A + "in"}, {}),
        (SiteLogin([B], B + "in"), FIELDS | {"login_url": A + "in"}, {"login_url": B + "in"}),
        (SiteLogin([B], B + "in"), FIELDS, {"login_url": B + "in"}),
        (SiteLogin([B], SSO), FIELDS | {"login_url": SSO}, FIELDS | {"login_url": SSO}),
        (SiteLogin([B], SSO), FIELDS | {"auth_host": [B]}, FIELDS | {"login_url": SSO, "auth_host": [B]}),
        (SiteLogin([B]), FIELDS | {"login_url": SSO, "auth_host": [B]}, FIELDS | {"login_url": SSO, "auth_host": [B]}),
        (SiteLogin([A]), {"cookies": "jar"}, {"cookies": "jar"}),
        (SiteLogin([B]), {"cookies": "jar"}, {}),
    ],
)
def test_a_site_gets_what_is_tied_to_it(login, folder, expected):
    Path("jar").write_text("a.test\tFALSE\t/\tFALSE\t0\tsid\t1\n")
    assert login.applied_to(folder) == {"login_url": "", "auth_host": []} | expected


def credentials_at(server):
    return {name for request in server.log for name in request.headers} & {"authorization", "x-key", "cookie"}


@pytest.mark.parametrize("mode", ["check", "crawl"])
async def test_the_folders_login_reaches_its_site_alone_and_outlasts_a_restart(
    tmp_path, site, outside, monkeypatch, mode
):
    Path("antcrawl.toml").write_text(f"header = ['X-Key: k']\nauth-host = ['{site.host}']\n")
    monkeypatch.setenv("ANTCRAWL_CONFIG", str(tmp_path / "antcrawl.toml"))
    monkeypatch.setenv("ANTCRAWL_AUTH", "ann:pw")
    site["/"] = lambda request: "<p>in" if request.headers.get("authorization") == basic("ann:pw") else status(401)
    outside["/"] = anchors("/gone")
    async with interface(tmp_path) as ui:
        own, _ = await ui.run("/crawls", url=site.url, mode=mode, schedule="daily", try_first=True)
        public, _ = await ui.run("/crawls", url=outside.url, mode=mode, try_first=True)
        assert (await ui.post(f"{public}/recheck", url=outside.url + "/gone"))["recheck"]["status"] == 404
        assert "/gone" in (await ui.post(f"{public}/fetch-source", url=outside.url + "/"))["source"]
    site.log.clear()
    async with interface(tmp_path, clock=lambda: 4e9) as ui:
        await attend(ui.workspace)
        await ui.settle(crawl := ui.workspace.find(own.removeprefix("/crawls/")))
        assert [run.outcome for run in crawl.record.history] == ["finished"] * 2
    assert (credentials_at(site), credentials_at(outside)) == ({"authorization", "x-key"}, set())


async def test_a_new_password_does_not_go_to_the_old_login_page(tmp_path, site, outside):
    Members(site, 2)
    Members(outside, 2).password = "second"
    async with interface(tmp_path) as ui:
        path, _ = await ui.run(
            "/crawls", url=site.url + "/home", user="ann", password=members.FIELDS["password"], try_first=True
        )
        site.log.clear()
        moved = {"url": outside.url + "/home", "login_url": site.url + "/login", "user": "ann", "password": "second"}
        assert "crawl" in await ui.post(f"{path}/settings", **moved)
        for action in ("recheck", "fetch-source"):
            assert "earlier address" in (await ui.post(f"{path}/{action}", url=site.url + "/home"))["error"]
        _, crawl = await ui.run(f"{path}/run")
    assert site.log == [] and crawl["error"] is None and crawl["result"]["pages"] == 1


async def test_a_new_password_does_not_go_to_the_old_auth_host(tmp_path, site, outside, serve):
    files = serve("127.0.0.4")
    site["/"] = outside["/"] = anchors(files.url + "/a")
    await antcrawl.check_async(site.url, store="s.antcrawl", auth="ann:old", auth_host=files.host)
    async with interface(tmp_path) as ui:
        files.log.clear()
        await ui.run("/crawls/s.antcrawl/run", auth="ann:old")
        assert credentials_at(files) == {"authorization"}
        files.log.clear()
        await ui.run("/crawls/s.antcrawl/settings", url=outside.url, auth="ann:new", try_first=True, run=True)
        await ui.run("/crawls/s.antcrawl/run")
    assert len(files.requests("/a")) == 2 and credentials_at(files) == set()
    assert {request.headers.get("authorization") for request in outside.requests("/")} == {None, basic("ann:new")}


async def test_a_password_is_forgotten_when_the_login_page_or_the_store_changes_host(tmp_path, site, outside):
    site.offer("/")
    outside.offer("/")
    async with interface(tmp_path) as ui:
        path, crawl = await ui.run("/crawls", url=site.url, auth="ann:pw")
        Path(crawl["id"]).rename("earlier")
        await antcrawl.check_async(outside.url, store=crawl["id"])
        (crawl := ui.workspace.find(crawl["id"])).store.close()
        await crawl.poll(now=True)
        assert (crawl.access.login.starts, crawl.access.login.secrets) == ([outside.url + "/"], {})
        await ui.post(f"{path}/settings", auth="ann:pw")
        assert crawl.access.login.secrets
        await ui.post(f"{path}/settings", login_url=SSO)
        assert crawl.access.secrets == {}


@pytest.mark.parametrize("mode", ["check", "crawl"])
async def test_a_token_in_the_address_is_used_and_never_shown(tmp_path, site, mode):
    site["/?token=Hush12"] = site["/b?token=Hush12"] = anchors("/gone?token=Hush12")
    async with interface(tmp_path) as ui:
        path, _ = await ui.run("/crawls", url=site.url + "/?token=Hush12", mode=mode, try_first=True)
    async with interface(tmp_path) as ui:
        address = (await ui.get(f"{path}/settings"))["fields"]["url"].replace("/?", "/b?")
        _, crawl = await ui.run(f"{path}/settings", url=address, mode=mode, scope="host", run=True)
        assert (crawl["start"], crawl["result"]["broken"]) == (site.url + "/b?token=HIDDEN_TOKEN", 1)
        assert "Hush" not in repr([await ui.get(path + view) for view in ("", "/links", "/pages", "/settings")])
    assert site.requests("/b?token=Hush12") and not any("HIDDEN" in target for target in site.targets)
