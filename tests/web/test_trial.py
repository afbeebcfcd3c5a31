"""Trying an address and a login before a run."""

import socket

import pytest

from antcrawl.app.sites.form import BadFields, read_start
from antcrawl.app.sites.trial import try_start
from tests.support.members import FIELDS, FORM, Members
from tests.support.proxies import basic
from tests.support.replies import Reply, anchors, moved, status, text
from tests.web.in_process import interface

RIGHT, WRONG = FIELDS["password"], "typo"
REFUSALS = {
    "the form": FORM,
    "no form": "Wrong",
    "no form, and a cookie": Reply("Wrong", headers={"Set-Cookie": "tries=1"}),
    "the home page": moved("/", headers={"Set-Cookie": "flash=wrong"}),
}


async def outcome(folder, url, password, **fields):
    """Gives the login page of a login that works, or the fields at which it is refused."""
    try:
        tried, _ = await try_start(
            read_start({"url": url, "user": "ann", "password": password, **fields}), {}, [], folder
        )
    except BadFields as error:
        return set(error.fields)
    return tried.fields.get("login_url", "basic")


def posts(site):
    return [request for request in site.log if request.method == "POST"]


@pytest.mark.parametrize("refuse", REFUSALS.values(), ids=REFUSALS)
@pytest.mark.parametrize(("start", "named"), [("/", False), ("/", True), ("/home", False)])
async def test_a_form_takes_only_the_right_password(tmp_path, site, refuse, start, named):
    Members(site, 1, refuse=refuse)
    site["/"], site["/about"], site["/admin"] = anchors("/about"), anchors("/admin", "/home"), moved("/login")
    fields = {"login_url": site.url + "/login"} if named else {}
    assert await outcome(tmp_path, site.url + start, WRONG, **fields) == {"password"}
    assert await outcome(tmp_path, site.url + start, RIGHT, **fields) == site.url + "/login"
    assert len(posts(site)) == 2 and not any("authorization" in request.headers for request in site.log)


@pytest.mark.parametrize("link", ["/login", "/admin"])
async def test_a_form_is_found_though_no_page_for_members_is_linked(tmp_path, site, link):
    members = Members(site, 1)
    site["/admin"] = moved("/login")
    site["/"] = lambda request: anchors(link, "/logout") if members.admits(request) else anchors(link)
    assert await outcome(tmp_path, site.url, WRONG) == {"password"}
    assert await outcome(tmp_path, site.url, RIGHT) == site.url + "/login"


async def test_basic_authentication_behind_a_public_home_page(tmp_path, site):
    challenge = status(401, {"WWW-Authenticate": "Basic"})
    site["/"], site["/api"] = anchors("/api", "/staff", "/in"), status(401, {"WWW-Authenticate": "Bearer"})
    site["/staff"] = challenge
    site["/in"] = lambda request: "in" if request.headers.get("authorization") == basic(f"ann:{RIGHT}") else challenge
    assert await outcome(tmp_path, site.url, WRONG) == {"password"}
    assert await outcome(tmp_path, site.url, RIGHT) == "basic"


async def test_the_search_keeps_to_what_a_run_may_request_and_to_the_sites_own_forms(tmp_path, site, outside):
    Members(outside, 1)
    pages = [f"/{number}" for number in range(200)]
    site.offer(*pages)
    site["/robots.txt"], site["/out"] = text("User-agent: *\nDisallow: /closed"), moved(outside.url + "/login")
    site["/"] = anchors("/logout", "/closed", "/never", "/out", outside.url + "/home", *pages)
    assert await outcome(tmp_path, site.url, RIGHT, exclude="/never") == {"login_url"}
    assert not {"/logout", "/closed", "/never"} & set(site.targets) and len(site.log) < 50
    assert not posts(outside) and "/home" not in outside.targets


async def test_a_password_that_nothing_asks_for_is_sent_nowhere(tmp_path, site):
    site["/"] = anchors("/join")
    site["/join"] = "<form method=post><input name=email><input type=password name=password></form>"
    assert await outcome(tmp_path, site.url, RIGHT) == {"login_url"}
    assert not posts(site) and not any("authorization" in request.headers for request in site.log)


async def test_a_name_that_does_not_resolve(tmp_path, resolver):
    resolver.fail("no-such-site.test")
    resolver.fail("unlucky.test", socket.EAI_AGAIN)
    async with interface(tmp_path) as ui:
        problems = (await ui.post("/crawls", url="no-such-site.test", try_first=True))["fields"]
        assert problems == {"url": "No site named no-such-site.test was found. Check the spelling."}
        assert "spelling" not in (await ui.post("/crawls", url="unlucky.test", try_first=True))["fields"]["url"]
        job = await ui.look_inside("http://no-such-site.test/")
        assert job["job"]["state"] == "failed" and "no such host" in job["job"]["message"]
        assert (await ui.get("/crawls"))["crawls"] == []


async def test_https_with_a_certificate(tmp_path, secure_site, serve, authority, monkeypatch):
    secure_site["/"] = anchors("/gone")
    expired = serve(tls=authority.context("127.0.0.1", expired=True))
    async with interface(tmp_path) as ui:
        problem = (await ui.post("/crawls", url=secure_site.url, try_first=True))["fields"]["url"]
        assert "No secure connection" in problem and "“Accept bad certificates”" in problem and not secure_site.log
        monkeypatch.setenv("ANTCRAWL_CA_FILE", str(authority.file))
        assert "expired" in (await ui.post("/crawls", url=expired.url, try_first=True))["fields"]["url"]
        path, crawl = await ui.run("/crawls", url=secure_site.url, try_first=True)
        assert (crawl["start"], crawl["error"], crawl["result"]["broken"]) == (secure_site.url + "/", None, 1)
        assert "/gone" in (await ui.post(f"{path}/fetch-source", url=secure_site.url + "/"))["source"]
        assert "/gone" in (await ui.look_inside(secure_site.url))["rows"][0]["text"]
