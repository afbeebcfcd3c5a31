"""Comparing two sites, through the JSON routes."""

import asyncio
import csv
import io
from contextlib import closing

import aiohttp
import pytest

import antcrawl
from antcrawl.app.sites.comparisons.review import Review, write_review
from antcrawl.model.comparison import Change, ComparedUrl
from antcrawl.model.report import Summary
from antcrawl.output.comparison import Comparison
from antcrawl.support.errors import UsageError
from antcrawl.support.paging import Window
from tests.support.members import FIELDS, Members
from tests.support.proxies import basic
from tests.support.replies import anchors, silence, status
from tests.web.in_process import interface


@pytest.fixture
def review(tmp_path):
    urls = [
        ComparedUrl("/sure", Change.MISSING, suggestion="/new/sure", sure=True, why="the same text"),
        ComparedUrl("/unsure", Change.MISSING, suggestion="/new/unsure", why="the same title"),
        ComparedUrl("/gone", Change.MISSING),
        ComparedUrl("/moved", Change.MOVED, to="/new/moved"),
        ComparedUrl("/", Change.KEPT),
        *(ComparedUrl(f"/added/{number:03}", Change.ADDED) for number in range(120)),
    ]
    comparison = Comparison(Summary(complete=True), [], [], None, False, urls=urls)
    comparison.root, comparison.unreached = "https://new.test/docs/", lambda: ["/added/007", "/unlisted"]
    write_review(tmp_path / "a?b", comparison)
    with closing(Review(tmp_path / "a?b")) as review:
        yield review


def rules_of(review):
    return [line for line in review.as_reviewed().render("netlify").splitlines() if not line.startswith("#")]


def test_the_rules_follow_the_decisions(review):
    assert rules_of(review) == ["/docs/sure /docs/new/sure 301"]
    review.decide("/sure", "reject")
    review.decide("/unsure", "accept")
    review.decide("/gone", "change", "/a b;$x")
    assert rules_of(review) == ["/docs/gone /docs/a%20b;%24x 301", "/docs/unsure /docs/new/unsure 301"]
    assert "# rejected in review: /docs/sure\n" in review.as_reviewed().render("nginx")
    assert [review.counts()[name] for name in ("lost", "rules", "rejected", "unsure")] == [3, 2, 1, 0]
    for path in ("/sure", "/unsure", "/gone"):
        review.decide(path, "undo")
    assert rules_of(review) == ["/docs/sure /docs/new/sure 301"]
    for path, decision in (("/gone", "accept"), ("/moved", "reject"), ("/unknown", "undo")):
        with pytest.raises(UsageError, match=path):
            review.decide(path, decision)


@pytest.mark.parametrize(
    ("typed", "target", "unseen"),
    [
        (" /added/007 ", "/added/007", False),
        ("https://NEW.test/docs/new/moved", "/new/moved", False),
        ("/new/sure", "/new/sure", False),
        ("/unlisted", "/unlisted", False),
        ("/café?a=1", "/caf%C3%A9?a=1", True),
        ("/a\nb", "/ab", True),
    ],
)
def test_a_destination_as_people_type_it(review, typed, target, unseen):
    review.decide("/gone", "change", typed)
    assert (review.row("/gone")["target"], review.row("/gone")["unseen"]) == (target, unseen)


@pytest.mark.parametrize(
    "typed", ["", "page", "//other.test/", "/\\other.test", "https://other.test/", "/a#b", "/gone", "/sure"]
)
def test_a_destination_that_no_rule_could_have(review, typed):
    with pytest.raises(UsageError):
        review.decide("/gone", "change", typed)
    assert review.row("/gone")["standing"] == "unmatched"


def test_a_long_list_is_paged_and_searched(review):
    rows, total = review.rows("added", "", Window(3))
    assert (rows[0]["path"], len(rows), total) == ("/added/100", 20, 120)
    assert [review.rows("added", search, Window())[1] for search in ("ADDED/11", "%")] == [10, 0]


async def ended(ui, answer):
    path = f"/comparisons/{answer['comparison']['id']}"
    while (answer := await ui.get(path))["comparison"]["state"] == "running":
        await asyncio.sleep(0.1)
    return path, answer


def list_form(name, data, **fields):
    form = aiohttp.FormData(fields)
    form.add_field("file", data, filename=name)
    return form


async def test_each_side_has_only_its_own_login_and_settings(tmp_path, site, outside, monkeypatch):
    members, challenge = Members(outside, 1), status(401, {"WWW-Authenticate": "Basic"})
    members.link(site.url + "/p0")
    page = anchors("/home", "/p0", "/p1", "/never", outside.url + "/p0")
    for path in ("/home", "/p0", "/p1"):
        site[path] = lambda one: page + one.target if one.headers.get("authorization") == basic("old:pw") else challenge
    monkeypatch.setenv("ANTCRAWL_NEW_HEADER", "X-Key: for another site")
    async with interface(tmp_path) as ui:
        _, old = await ui.run(
            "/crawls", url=site.url + "/home", auth="old:pw", exclude="/never", scope="host", user_agent="Old"
        )
        _, new = await ui.run("/crawls", url=outside.url + "/home", try_first=True, scope="host", **FIELDS)
        site.log.clear()
        outside.log.clear()
        path, answer = await ended(ui, await ui.post("/comparisons", old=old["id"], old_as="live", new=new["id"]))
        assert [url["path"] for url in answer["urls"]] == ["/p1"]
        assert answer["comparison"]["counts"]["kept"] == 2
    assert {request.headers["user-agent"] for request in site.log} == {"Old"} and "/never" not in site.targets
    assert not any({"cookie", "x-key"} & request.headers.keys() for request in site.log)
    assert not any(
        {"authorization", "x-key"} & one.headers.keys() or "Old" in one.headers.values() for one in outside.log
    )
    assert not any(b"hush" in file.read_bytes() for file in tmp_path.rglob("*") if file.is_file())
    async with interface(tmp_path) as ui:  # After a restart the result is there, and the logins are not.
        assert (await ui.get(path))["urls"] == answer["urls"]
        problems = (await ui.post("/comparisons", old=old["id"], new=new["id"]))["fields"]
        assert list(problems) == ["new"] and "give them again" in problems["new"]


async def test_a_list_that_is_unusable_or_not_all_verified_and_a_comparison_that_is_cancelled(tmp_path, site):
    site["/"], site["/shy"] = anchors("/"), status(403)
    await antcrawl.check_async(site.url, store="new.antcrawl")
    async with interface(tmp_path) as ui:

        async def begin(name, data):
            return await ui.upload("/comparisons", list_form(name, data, new="new.antcrawl"))

        assert "is empty" in (await begin("a.txt", b"\n"))["fields"]["file"]
        assert "is a store" in (await begin("a.txt", b"SQLite format 3\0" + bytes(200)))["fields"]["file"]
        assert (await ui.post("/comparisons", old="../x"))["fields"].keys() == {"old", "new"}
        same = await ui.post("/comparisons", old="new.antcrawl", new="new.antcrawl", new_as="stored")
        assert "old side too" in same["fields"]["new"]

        _, answer = await ended(ui, await begin("../notes.txt", b"Call Ann\nBuy milk\n"))
        error = answer["comparison"]["error"]
        assert (answer["comparison"]["state"], "notes.txt" in error, "antcrawl-ui-" in error) == ("failed", True, False)

        path, answer = await ended(
            ui, await begin("pages.csv", "Page;Views\r\n/;9\r\n/shy;2\r\n/lost;1\r\n".encode("utf-16"))
        )
        assert (answer["comparison"]["state"], answer["comparison"]["counts"]["unverified"]) == ("incomplete", 1)
        assert "This comparison is incomplete" in await ui.html(path)
        assert "incomplete" in await ui.html(f"{path}/downloads/nginx")
        sheet = await ui.html(f"{path}/downloads/csv")
        assert [row[0] for row in csv.reader(io.StringIO(sheet.lstrip("\ufeff")))] == ["path", "/lost"]

        site["/slow"] = silence
        name = (await begin("slow.txt", b"/slow\n"))["comparison"]["id"]
        await asyncio.to_thread(site.wait_for, "/slow", patience=90)
        kept = ui.workspace.comparisons.find(name)
        await ui.post(f"/comparisons/{name}/delete")
        while kept.is_running:
            await asyncio.sleep(0.05)
        assert not list(tmp_path.rglob(f"{name}*")) and len(site.requests("/slow")) == 1


async def test_a_built_folder_is_compared_with_its_last_check(tmp_path):
    (built := tmp_path / "public").mkdir()
    (built / "index.html").write_text(anchors("a.html"))
    (built / "a.html").write_text("<title>All about ants</title>")
    await antcrawl.check_async("public", store="s.antcrawl")
    (built / "a.html").rename(built / "b.html")
    async with interface(tmp_path) as ui:
        _, answer = await ended(ui, await ui.post("/comparisons", old="s.antcrawl", new="s.antcrawl"))
    assert [(url["path"], url["target"]) for url in answer["urls"]] == [("/a.html", "/b.html")]
