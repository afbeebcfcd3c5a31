"""Rechecks and lists in Chromium, once a site has been worked on for a while. The tests share one check, in order."""

import json
import re
import threading
from urllib.parse import urlencode

import pytest

from tests.support.cli import run_cli
from tests.support.folders import write_files
from tests.support.replies import anchors, moved
from tests.support.server import Server
from tests.web.accessibility import assert_accessible

pytestmark = pytest.mark.service

HOME = ("/a", "/b", "/c", "/many", "/guide", "/Guide")
# The tiles whose count lies over their name.
COVERED = """[...document.querySelectorAll(".tile:has(.count)")].filter((tile) => {
  const [name, count] = ["b", ".count"].map((part) => tile.querySelector(part).getBoundingClientRect());
  return name.width && count.width && name.bottom > count.top && name.right > count.left;
}).map((tile) => tile.textContent)"""


@pytest.fixture(scope="module")
def down():
    """Links to a server that has stopped."""
    with Server("127.0.0.2") as other:
        return [f"{other.url}/{number}" for number in range(8)]


@pytest.fixture(scope="module")
def ui(own_ui):
    return own_ui


@pytest.fixture(scope="module")
def checked(ui, down):
    with Server() as site:
        site["/"] = anchors(*HOME, "/old/")
        site["/a"], site["/b"] = anchors("/typo", "/c#part"), anchors("/c#part", *down)
        site["/c"], site["/guide"] = anchors("#own"), "<title>Guide</title>" + anchors(*down)
        site["/old/"], site["/old/1"] = anchors("/old/1", "/old/lost"), anchors("/old/", "/old/also-lost", "/guide")
        wares = [f"/wares/{number}" for number in range(160)]
        shelves = [f"/shelf-{number}/" for number in range(14)]
        site["/many"] = anchors(*wares, *shelves, "/wares/top/1")
        site.routes.update({path: f"<title>{path}</title>" for path in (*wares, "/wares/top/1")})
        site.routes.update({path: anchors(*(f"x{n}" for n in range(4))) for path in shelves})
        options = ["--no-traps", "--max-retries=0", "--max-outage=0", "--store", ui.folder / "site.antcrawl"]
        assert run_cli("check", site.url, *options).code == 1
        ui.settle(path := "/crawls/site.antcrawl")
        yield site, ui, path


@pytest.fixture
def visit(page, checked):
    site, ui, path = checked
    return lambda view, url="", **query: page.goto(
        f"{ui.base}{path}/{view}?{urlencode({'url': site.url + url} | query)}"
    )


def test_a_recheck_tells_the_truth(page, expect, checked, visit):
    site, ui, path = checked
    site["/a"] = anchors("/gide", "/c#part")
    visit("link", "/typo")
    page.get_by_role("button", name="Recheck").click()
    expect(page.locator("#added li")).to_have_text("Broken /gide 404 Not Found")
    expect(page.locator("#verdict")).to_have_text("Gone")
    assert_accessible(page)

    site["/a"] = anchors("/guide", "/c#part")
    page.locator("#added a").click()
    page.get_by_role("button", name="Recheck").click()
    expect(page.locator("#verdict")).to_have_text("Fixed")

    site["/c"] = '<p id="part"><p id="own">' + anchors("#own")
    ui.post(f"{path}/recheck", url=[site.url + "/c#part", site.url + "/c#own"])
    site["/"] = anchors(*HOME)
    counts = ui.post(f"{path}/recheck", url=site.url + "/old/").json["crawl"]["counts"]
    fresh = json.loads(
        run_cli("check", site.url, "--no-traps", "--max-retries=0", "--max-outage=0", "--format=json").out
    )
    assert all(counts[key] == fresh["summary"][key] for key in ("pages", "broken", "ok")), (counts, fresh["summary"])

    for url, verdict, found in (("/gide", "Fixed", []), ("/old/lost", "Gone", []), ("/c#own", "OK", ["/c"])):
        visit("link", url)
        expect(page.locator("#verdict")).to_have_text(verdict)
        expect(page.locator(".source > a")).to_have_text(found)
    visit("link", "/c#part")
    expect(page.locator("#verdict")).to_have_text("OK")
    expect(page.locator("#sources h2")).to_have_text("Found on 2 pages")
    expect(page.locator(".source > a")).to_have_text(["/a", "/b"])


def test_one_cause_a_letter_case_and_the_way_back(page, expect, down, visit):
    visit("links")
    expect(page.locator("tr.cause")).to_contain_text(
        re.compile(r"8 links with one cause: 127.0.0.2:\d+ fails as a whole")
    )
    expect(page.locator(".in-cause a")).to_have_text([*down[:5], "and 3 more"])
    assert_accessible(page)
    last = page.locator("#results a.url").last
    last.scroll_into_view_if_needed()
    scrolled = page.evaluate("scrollY")
    last.click()
    page.get_by_role("link", name="Back to the list").click()
    expect(last).to_be_in_viewport()
    assert page.evaluate("scrollY") == scrolled > 1000
    page.get_by_role("link", name="and 3 more").click()
    expect(page.locator("#results a.url")).to_have_text(down)

    visit("pages", show="broken", sort="url")
    page.locator("#results a.name").first.click()
    page.get_by_role("link", name="/Guide").click()
    expect(page.locator(".repair")).to_contain_text(re.compile(r"Change it to\s+/guide\s+Known to work"))
    page.get_by_role("link", name="Back to the page").click()
    page.get_by_role("link", name="Back to the list").click()
    expect(page.get_by_label("Show", exact=True)).to_have_value("broken")


def test_the_map(page, expect, checked, visit):
    for width in (1280, 800, 360):
        page.set_viewport_size({"width": width, "height": 800})
        visit("map")
        expect(page.locator(".tile .count:visible").first).to_be_visible()
        assert page.evaluate(COVERED) == []
    visit("map", folder=checked[0].url + "/wares/")
    page.get_by_role("link", name="Other pages: 160 pages").click()
    expect(page.locator(".pager")).to_contain_text("of 160 pages")
    assert_accessible(page)


def test_ignore_a_last_page_and_break_the_config_file(page, expect, checked, visit):
    _, ui, _ = checked
    visit("links", q="shelf", page=2)
    page.get_by_label("Select all that are shown").check()
    reason = page.get_by_label("Why they are ignored")
    reason.fill("  ")
    page.get_by_role("button", name="Ignore").click()
    expect(page.locator("[name=reason]:invalid")).to_be_focused()
    reason.fill("old shelves")
    page.get_by_role("button", name="Ignore").click()
    expect(page.locator(".pager")).to_have_text("50 links")
    expect(page.locator("#results a.url")).to_have_count(50)

    (ui.folder / "antcrawl.toml").write_text("ignore-link = [")
    expect(page.locator(".note")).to_contain_text("No link is ignored until the config file is mended")
    assert_accessible(page)
    (ui.folder / "antcrawl.toml").unlink()
    expect(page.locator(".note")).to_have_count(0)


def test_what_a_run_has_not_reached_is_waiting(page, expect, checked, visit):
    site, ui, path = checked
    answer, home = threading.Event(), site.routes["/"]
    site["/"] = home + anchors("/fresh")
    site["/many"], site["/fresh"] = (
        lambda _, body=body: answer.wait(60) and body for body in (site.routes["/many"], "<p>")
    )
    ui.post(f"{path}/run")
    try:
        visit("links", verdict="skipped", q="fresh")
        expect(page.locator("#results tbody tr")).to_have_text(re.compile(r"Waiting\s+/fresh\s*the run has not"))
        for url in ("/fresh", "/wares/1"):
            visit("page", url)
            expect(page.locator("#unreached")).to_contain_text("WaitingThe run has not requested it yet")
            expect(page.locator("main")).not_to_contain_text("1073741824")
            assert_accessible(page)
        visit("link", "/wares/1")
        expect(page.locator("#verdict")).to_contain_text("Waiting")
    finally:
        answer.set()
    ui.settle(path)


def test_an_address_that_loops_is_explained(checked):
    site, ui, _ = checked
    site["/round"], site["/about"] = moved("/about"), moved("/round")
    fields = ui.post("/crawls", url=site.url + "/round", try_first=True).json["fields"]
    assert fields == {"url": "The address cannot be read: the redirects go round in a loop."}


def test_a_check_of_files_has_duplicates_and_its_notes(page, expect, checked):
    _, ui, _ = checked
    files = {"book.toml": "[preprocessor.rules]", "src/SUMMARY.md": "[Soil](soil.md) [Dig](dig.md)", ".git/HEAD": ""}
    files |= {
        "src/soil.md": "rule[soil.a] rule[soil.b] rule[soil.c] rule[soil.d] rule[soil.e]",
        "src/dig.md": "".join(f"[a](soil.{name}) " for name in "abcde"),
    }
    write_files(ui.folder / "book", files | {"one.md": "# Same", "two.md": "# Same"})
    printed = json.loads(run_cli("check", "book", "--store=docs.antcrawl", "--format=json", cwd=ui.folder).out)
    ui.settle(path := "/crawls/docs.antcrawl")
    page.goto(f"{ui.base}{path}/pages?show=duplicates")
    expect(page.locator("#results tbody tr")).to_contain_text([re.compile(r"Duplicate\s+/two.md|two.md\s+Duplicate")])
    page.goto(f"{ui.base}{path}/links")
    (note,) = printed["notes"]
    expect(page.locator(".note")).to_have_text(re.compile(re.escape(note[1:])))
    group = printed["links"][-1]["group"]
    expect(page.locator("tr.cause")).to_contain_text(f"{group['count']} links with one cause: {group['message']}")
