"""Logins, Settings, Resume, Source and Compare, in Chromium."""

import re
from pathlib import Path

import pytest

from tests.support.cli import run_cli
from tests.support.members import FIELDS, Members
from tests.support.replies import anchors
from tests.support.workbooks import workbook
from tests.web.accessibility import assert_accessible
from tests.web.screens import field, open_tab, press

pytestmark = pytest.mark.service


def test_a_login_behind_a_public_home_page_and_settings_in_two_tabs(page, expect, ui, site, outside):
    members = Members(site, 2, refuse="Wrong")
    site["/"] = anchors("/home")
    field(page, "Address").fill(site.url)
    page.get_by_text("The site needs a login").click()
    field(page, "User").fill("ann")
    field(page, "Password").fill("wrong")
    press(page, "Start")
    expect(field(page, "Password")).to_have_accessible_description(re.compile("refused this user and password"))
    field(page, "Password").fill(FIELDS["password"])
    press(page, "Start")
    expect(page.locator("#state")).to_have_text("Finished")
    path = page.url.removeprefix(ui.base)
    assert (ui.settle(path)["error"], bool(site.requests("/p1"))) == (None, True)

    open_tab(page, "Settings")
    members.password = "second"
    field(page, "Password").fill("second")
    press(page, "Save")
    expect(page.locator("#settings")).to_have_count(0)
    assert len(members.sessions) == 3
    assert "user" in ui.post(f"{path}/settings", url=outside.url, password="third").json["fields"]

    open_tab(page, "Settings")
    field(page, "Most pages").fill("70")
    field(page, "Name").fill("Mine")
    ui.post(f"{path}/settings", name="Theirs", exclude="/a\n/b", schedule="weekly", no_external="true")
    press(page, "Save")
    expect(field(page, "Name")).to_have_accessible_description(re.compile("set to “Theirs” elsewhere"))
    expect(field(page, "Weekly")).to_be_checked()
    assert_accessible(page)
    press(page, "Save")
    expect(page.locator("h1")).to_have_text("Mine")
    expected = {"max_pages": "70", "exclude": "/a\n/b", "schedule": "weekly", "no_external": "true"}
    assert ui.get(f"{path}/settings")["fields"].items() >= expected.items()

    open_tab(page, "Settings")
    field(page, "User").fill("ann")
    field(page, "Password").fill("second")
    ui.post(f"{path}/settings", url=outside.url, name="", schedule="")
    press(page, "Save")
    expect(field(page, "Address")).to_have_accessible_description(re.compile("elsewhere"))
    assert not outside.log
    open_tab(page, "Overview")
    expect(page.locator("h1")).to_contain_text(outside.host)
    expect(page.locator("#earlier-address")).to_contain_text(site.host)


def test_resume_goes_on_or_asks(page, expect, ui, site, hurry):
    path = ui.start(site.url, host_concurrency=1)
    page.goto(ui.base + path)

    def pause_and_save(after, label, value):
        site.wait_for(after, patience=90)
        press(page, "Pause")
        expect(page.locator("#state")).to_have_text("Paused")
        open_tab(page, "Settings")
        field(page, label).fill(value)
        press(page, "Save and run")

    pause_and_save("/page-2", "Most clicks from the start", "5")
    expect(page.locator("#restart")).to_contain_text("cannot go on with the new “Most clicks from the start”")
    assert "cannot go on" in ui.post(f"{path}/run").json["error"]
    assert_accessible(page)
    press(page, "Undo the change and resume")
    expect(page.locator("#state")).to_have_text("Running")
    assert "depth" not in ui.get(f"{path}/settings")["fields"]
    pause_and_save("/page-8", "Requests at once", "2")
    expect(page.locator("#state")).to_have_text("Running")
    pause_and_save("/page-14", "Never request (a regex a line)", "/page-..")
    assert len(site.requests("/page-0")) == 1
    hurry.set()
    press(page, "Start again")
    expect(page.locator("#state")).to_have_text("Finished")
    assert len(site.requests("/page-0")) == 2


@pytest.mark.parametrize("kind", ["file", "web"])
def test_source_shows_a_links_line_after_an_edit(page, expect, ui, site, kind):
    file = ui.folder / "edited/index.html"
    file.parent.mkdir(exist_ok=True)

    def write(above, href="gone.html"):
        site["/"] = source = "<p>text\n" * above + f"<a href='{href}'>Here</a>\n" + "<p>more\n" * 200
        file.write_text(source)

    def look_again():
        press(page, "Fetch it again") if kind == "web" else page.reload()

    write(100)
    store = ui.folder / f"edited-{kind}.antcrawl"
    assert run_cli("check", site.url if kind == "web" else file.parent, "--store", "made").code == 1
    Path("made").rename(store)  # The open list of sites would read it while it is being made.
    ui.settle(path := f"/crawls/{store.name}")
    page.goto(f"{ui.base}{path}/pages")
    page.locator("#results a.name").first.click()
    open_tab(page, "line 101")
    if kind == "web":
        press(page, "Fetch the source")
    current = page.locator(".code .current")
    expect(current).to_be_in_viewport()
    expect(current).to_contain_text(re.compile("101<a href='gone"))

    write(650)
    look_again()
    expect(current).to_contain_text(re.compile("651<a href='gone"))
    expect(current).to_be_in_viewport()
    expect(page.locator("#source-notice")).to_contain_text("now on line 651")

    write(100, "good.html")
    look_again()
    expect(page.locator("#source-notice")).to_contain_text("no longer has this link")
    expect(page.locator("#source-notice")).to_be_in_viewport()
    expect(current).to_have_count(0)
    assert_accessible(page)


def article(title):
    words = " ".join(f"{title.lower()}{number}" for number in range(120))
    return f"<title>{title}</title><main><h1>{title}</h1><p>{words}</p></main>"


def test_comparing_reviewing_and_downloading(page, expect, ui, site, outside):
    old = {"/ants": "Ants", "/bees": "Bees", "/wasps": "Wasps", "/moths": "Moths", "/flies": "Flies"}
    new = {"/1/": "Ants", "/2/": "Bees", "/flies": "Flies", "/insects/": "Insects"}
    for server, pages in ((site, old), (outside, new)):
        server.routes.update({path: article(title) for path, title in pages.items()})
        server["/"] = "<title>Home</title>" + anchors(*pages, *(["/3/"] if server is outside else []))
    outside["/3/"] = article("Hornets").replace("<title>Hornets", "<title>Wasps")
    ids = [ui.start(site.url, mode="crawl", name="Before"), ui.start(outside.url, name="After")]
    old_id, new_id = (ui.settle(path)["id"] for path in ids)

    open_tab(page, "Compare")
    press(page, "Compare")
    expect(page.locator("#old")).to_have_accessible_description("Choose a site")
    assert_accessible(page)
    page.locator("#old").select_option(old_id)
    page.locator("#new").select_option(new_id)
    press(page, "Compare")
    expect(page.locator("#state")).to_have_text("Finished")
    standings = page.locator("#results .badge")
    expect(standings).to_have_text(["Sure", "Sure", "No suggestion", "Unsure"])
    assert_accessible(page)

    press(page, "Reject /bees")
    press(page, "Accept /wasps")
    page.get_by_text("Choose a page").click()
    target = field(page, "New address of /moths")
    target.fill("/ants")
    target.press("Enter")
    expect(target).to_have_accessible_description("/ants is lost on the new site too")
    assert_accessible(page)
    target.fill(outside.url + "/insects/")
    target.press("Enter")
    expect(standings).to_have_text(["Sure", "Rejected", "Changed", "Accepted"])
    expect(page.locator("#rules")).to_contain_text("3 redirects for 4 lost URLs")
    for name in ("Netlify", "nginx", "Apache", "CSV"):
        with page.expect_download() as download:
            open_tab(page, name)
        rules = [line for line in download.value.path().read_text().splitlines() if not re.search("^#|rejected", line)]
        assert re.findall(r"/\d/|/insects/", "".join(rules)) == ["/1/", "/insects/", "/3/"], name

    open_tab(page, "Compare")
    field(page, "List of URLs").check()
    rows = [["Pages of the old site"], [], ["Views", "Page"], [9, "/flies"], [3, "/old/insects.html"]]
    field(page, "File").set_input_files({"name": "Pages.ods", "mimeType": "text/plain", "buffer": workbook(Sheet=rows)})
    page.locator("#new").select_option(new_id)
    assert_accessible(page)
    press(page, "Compare")
    expect(page.locator("#results tbody tr")).to_have_text(re.compile(r"/old/insects.html\s+→\s+/insects/"))
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_text("Delete…").click()
    press(page, "Delete it and its decisions")
    expect(page.locator("#comparisons tr")).to_have_text(re.compile("Before.*After.*4 lost", re.DOTALL))
