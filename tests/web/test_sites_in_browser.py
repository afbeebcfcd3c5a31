"""Setting a site up, running it again and deleting it, in Chromium."""

import codecs
import re

import pytest

from antcrawl.app.sites.history import SiteRecord
from tests.support.django_shop import PASSWORD, Shop
from tests.support.proxies import basic
from tests.support.replies import anchors, status, text
from tests.web.accessibility import assert_accessible
from tests.web.screens import field, open_tab, press

pytestmark = pytest.mark.service


def test_a_site_from_its_first_run_to_its_deletion(page, expect, ui, site, dead_url):
    site["/"], site["/robots.txt"] = anchors("/a", "/b", "/c", "/closed"), text("User-agent: *\nDisallow: /closed")
    site.offer("/a", "/b", "/c")
    page.get_by_text("More options").click()
    for label, value in {"Address": dead_url, "Name": "Ant hill", "Most pages": "2"}.items():
        field(page, label).fill(value)
    field(page, "Weekly").check()
    press(page, "Start")
    expect(field(page, "Address")).to_have_accessible_description(re.compile("Nothing answers at 127.0.0.3"))
    expect(field(page, "Address")).to_be_focused()
    assert_accessible(page)
    field(page, "Address").fill(site.host)
    press(page, "Start")

    expect(page.locator("h1")).to_have_text("Ant hill")
    expect(page.locator("#due")).to_contain_text("Weekly, next on")
    expect(page.locator("#limit")).to_contain_text("Stopped at “Most pages” (2)")
    assert_accessible(page)
    field(page, "Most pages").fill("50")
    press(page, "Raise it and go on")
    expect(page.locator("#state")).to_have_text("Finished")
    expect(page.locator("#unchecked")).to_contain_text("robots.txt forbids 1 page of the site. To check them, set")
    expect(page.locator("#broken-links")).to_contain_text("None among the links that were checked")
    assert page.locator(".disc.good").count() == 0 and "--" not in page.locator("main").inner_text()

    open_tab(page, "Links")
    expect(page.locator("#results")).to_contain_text("No problems among the links that were checked")
    assert page.locator(".disc.good").count() == 0
    open_tab(page, "See what was not checked")

    open_tab(page, "Change Obey robots.txt")
    expect(field(page, "Obey robots.txt")).to_be_focused()
    expect(field(page, "Most pages")).to_have_value("50")
    assert_accessible(page)
    field(page, "Obey robots.txt").select_option("Nowhere")
    press(page, "Save and run")
    expect(page.locator("#changes")).to_contain_text("1 new")
    expect(page.locator("#broken-links tr")).to_contain_text("/closed New")
    path = page.url.removeprefix(ui.base)

    site["/"] = status(501)
    press(page, "Run again")
    expect(field(page, "Address")).to_have_accessible_description(re.compile("answers 501"))
    field(page, "Go on even if the address does not open").check()
    press(page, "Save and run")
    expect(page.locator("#failure")).to_contain_text("This is still the result of")
    expect(page.locator("#broken-links")).to_contain_text("/closed")
    page.set_viewport_size({"width": 360, "height": 700})
    tops = [page.locator(name).bounding_box()["y"] for name in ("#broken-links", "#answers", ".chart")]
    assert tops == sorted(tops)

    open_tab(page, "History")
    outcomes = ["Failed", "Failed", "Finished", "Finished", "At its limit"]  # One did not get past its trial.
    expect(page.locator("#runs td:nth-child(2)")).to_have_text(outcomes)
    assert_accessible(page)
    for view in ("History", "Downloads", "Settings", "Sites"):
        open_tab(page, view)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
        if view in ("Downloads", "Sites"):
            assert_accessible(page)
    row = page.locator("#sites tr", has_text="Ant hill")
    expect(row).to_contain_text(re.compile("1 broken.*Failed", re.DOTALL))
    expect(row.get_by_role("img")).to_have_accessible_name(re.compile("0, 0, 1$"))

    page.goto(f"{ui.base}{path}/settings")
    open_tab(page, "Delete…")
    assert_accessible(page)
    files = f"{path.rpartition('/')[2]}*"
    assert list(ui.folder.rglob(files))
    press(page, "Delete the site")
    expect(page.locator("h1")).to_have_text("Sites")
    assert row.count() == 0 and not list(ui.folder.rglob(files))


@pytest.mark.parametrize("kind", ["basic", "form"])
def test_a_login_is_asked_for_and_corrected_in_place(page, expect, ui, site, closing, tmp_path, kind):
    challenge = status(401, {"WWW-Authenticate": "Basic"})
    site["/"] = lambda request: (
        "<p>in" if request.headers.get("authorization") == basic(f"ann:{PASSWORD}") else challenge
    )
    url = site.url if kind == "basic" else closing(Shop(tmp_path, 3)).url + "catalogue/"
    field(page, "Address").fill(url)
    press(page, "Start")
    expect(field(page, "User")).to_have_accessible_description(re.compile("asks for a login"))
    field(page, "User").fill("ann")
    field(page, "Password").fill("wrong")
    press(page, "Start")
    expect(field(page, "Password")).to_have_accessible_description(re.compile("refused this user and password"))
    expect(field(page, "User")).to_have_value("ann")
    field(page, "Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("#state")).to_have_text("Finished")
    press(page, "Run again")
    expect(page.locator("#changes")).to_be_visible()
    assert not any(b"hush" in file.read_bytes() for file in ui.folder.rglob("*") if file.is_file())


def test_focus_stays_on_its_row_when_a_live_list_is_reordered(page, expect, ui, site):
    site["/"] = anchors("/b", "/c")
    path = ui.start(site.url)
    ui.settle(path)
    page.goto(f"{ui.base}{path}/links")
    page.get_by_role("link", name="/b", exact=True).focus()
    site["/"], site["/more"] = anchors("/a", "/b", "/c", "/more"), anchors("/c")
    ui.post(f"{path}/run")
    expect(page.locator("#results a.url")).to_have_text(["/c", "/a", "/b"])
    expect(page.locator(":focus")).to_have_text("/b")


def test_a_schedule_runs_by_itself_and_the_next_run_tells_what_was_fixed(page, expect, ui, site):
    site["/"], site["/docs/"] = anchors("/docs/", "/dropped"), anchors("/void")
    due = SiteRecord("Nightly", {"url": site.url + "/", "mode": "crawl"}, schedule="daily")
    due.save(ui.folder / ".antcrawl-ui/nightly.antcrawl.site")
    expect(page.locator("#sites tr", has_text="Nightly")).to_contain_text("2 broken")
    open_tab(page, "Nightly")
    expect(page.locator("#unchecked")).to_contain_text("images and outside links were not checked")

    site["/"], site["/docs/"] = anchors("/docs/"), status(404)
    press(page, "Run again")
    open_tab(page, "1 fixed")
    expect(page.locator("#results tbody tr")).to_have_text(re.compile(r"^\s*Fixed\s+/dropped\s*was: 404 Not Found\s*$"))
    open_tab(page, "Links")
    expect(page.locator("#results tbody a")).to_have_text(["/docs/"])
    open_tab(page, "Downloads")
    with page.expect_download() as download:
        page.get_by_text("For a spreadsheet").click()
    sheet = download.value.path().read_bytes()
    assert sheet.startswith(codecs.BOM_UTF8) and b'"new"' in sheet and b'"fixed"' in sheet


def test_a_run_that_fails_at_launch_is_listed_and_an_empty_export_is_explained(page, expect, ui, site):
    (ui.folder / "antcrawl.toml").write_text("depth = 'deep'")
    try:
        ui.start(site.url, name="Misconfigured", mode="crawl")
        expect(page.locator("#sites tr", has_text="Misconfigured")).to_contain_text("Failed")
    finally:
        (ui.folder / "antcrawl.toml").unlink()
    open_tab(page, "Misconfigured")
    expect(page.locator("#failure")).to_contain_text("depth")
    ui.post(page.url.removeprefix(ui.base) + "/run")
    expect(page.locator("#failure")).to_contain_text("404")
    open_tab(page, "Downloads")
    page.get_by_text("main text, in a ZIP").click()
    expect(page.get_by_role("alert")).to_contain_text("nothing to export")
    assert_accessible(page)
