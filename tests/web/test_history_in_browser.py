"""History, the audit, downloads and a failed run, in Chromium."""

import csv
import re
import zipfile
from pathlib import Path

import pytest

from tests.support.replies import anchors, status
from tests.web.accessibility import assert_accessible
from tests.web.screens import open_tab, press

pytestmark = pytest.mark.service


@pytest.fixture(scope="module")
def ui(own_ui):
    return own_ui


def look_at(page):
    """Check the screen with axe-core, and at a phone's width."""
    assert_accessible(page)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360, page.url
    page.set_viewport_size({"width": 1280, "height": 800})


def begin(page, ui, url, **fields):
    ui.settle(path := ui.start(url, **fields))
    page.goto(ui.base + path)
    return path


def download(page, title, shelf=0):
    with page.expect_download() as made:
        page.locator(".shelf").nth(shelf).locator("a", has=page.get_by_text(title, exact=True)).click()
    return made.value.suggested_filename, Path(made.value.path())


def test_the_second_week_of_a_site(page, expect, ui, site):
    pages = [f"/page-{number}" for number in range(12)]
    site.routes |= {path: f"<title>{path}</title><p>{path}" for path in pages}
    site["/"] = anchors("/mended", "/still", *pages)
    path = begin(page, ui, site.url)
    site["/"] = anchors("/fresh", "/still", *pages)
    press(page, "Run again")
    expect(page.locator("#changes")).to_contain_text("1 new and 1 fixed")

    open_tab(page, "Downloads")
    rows = csv.DictReader(download(page, "CSV")[1].read_text("utf-8-sig").splitlines())
    verdicts = {row["url"].removeprefix(site.url): (row["verdict"], row["status"]) for row in rows}
    assert verdicts == {"/fresh": ("broken", "404"), "/still": ("broken", "404"), "/mended": ("fixed", "")}
    assert re.search(r">2 broken links, 1 new</h1>\n<p>.*checked on \d{4}-\d\d", download(page, "HTML")[1].read_text())

    open_tab(page, "Overview")
    routes, site.routes = site.routes, {"/": status(503)}
    assert ui.post(f"{path}/run", try_first=True).status == 400
    expect(page.locator("#failure")).to_contain_text(re.compile("answers 503.*This is still the result of", re.DOTALL))
    site.routes = {"/": routes["/"], pages[0]: routes[pages[0]]}
    press(page, "Run again")
    expect(page.locator("#failure")).to_contain_text("has lost 11 of 13 stored pages")
    expect(page.locator("#broken strong")).to_have_text("2")
    look_at(page)
    press(page, "Accept the change")
    expect(page.locator("#changes")).to_contain_text("11 new and 0 fixed")

    ui.post(f"{path}/ignore", url=f"{site.url}/still", reason="known")
    open_tab(page, "History")
    expect(page.locator("#runs td:nth-child(2)")).to_have_text(["Finished", "Failed", "Failed", "Finished", "Finished"])
    expect(page.locator("#runs tbody tr").first).to_contain_text(re.compile("13 broken.*Now 12 broken", re.DOTALL))
    look_at(page)
    open_tab(page, "1 fixed")
    expect(page.locator("#results tr")).to_have_text([re.compile(r"Fixed\s+/mended\s+was: 404 Not Found")])
    open_tab(page, "New 1")
    expect(page.locator("#results tr")).to_have_text([re.compile(r"Broken\s+/fresh")])
    look_at(page)
    page.get_by_label("To").last.select_option(index=0)
    press(page, "Compare")
    expect(page.get_by_label("Change").get_by_role("link")).to_have_text(["New 12", "Fixed 1", "Still there 1"])


def test_an_audit_is_turned_on_read_and_worked_off(page, expect, ui, site):
    head = '<html lang="en"><title>{0}</title><meta name="description" content="About {0}"><h1>{0}</h1>\n'
    site["/"] = head.format("Home") + anchors("/a", "/b", "/c", "/hidden")
    site["/hidden"], site["/ant.png"] = head.format("Hidden") + '<meta name="robots" content="noindex">', "<p>"
    for name in "abc":
        site[f"/{name}"] = head.format(name) + f'<p>Of {name}\n<img src="/ant.png">'
    begin(page, ui, site.url, mode="crawl")
    open_tab(page, "Audit")
    press(page, "Turn it on and run")
    expect(page.locator("#rules")).to_contain_text("A picture has no alt text")
    expect(page.locator("#warnings strong")).to_have_text("3")
    page.click("#warnings")
    expect(page.locator("#warning-rules tbody tr")).to_have_text([re.compile(r"no alt text.*3\s*$", re.DOTALL)])
    look_at(page)
    open_tab(page, "Not indexable: says noindex")
    expect(page.locator("#results tbody tr")).to_have_text([re.compile("Hidden.*says noindex", re.DOTALL)])
    page.go_back()

    open_tab(page, "A picture has no alt text")
    expect(page.locator("#rule code").first).to_have_text("alt")
    assert "`" not in page.inner_text("main")
    rows = page.locator("#results tbody tr")
    rows.first.get_by_role("link", name="line 3").click()
    expect(page.locator(".code .current")).to_contain_text("/ant.png")
    page.go_back()
    site["/a"] = site.routes["/a"].replace("<img", '<img alt=""')
    page.get_by_label("Select /a").check()
    look_at(page)
    press(page, "Recheck")
    expect(rows).to_have_count(2)
    page.get_by_label("Select /b").check()
    page.get_by_label("Why they are ignored").fill("a decoration")
    press(page, "Ignore")
    expect(rows).to_have_text([re.compile("/c")])
    open_tab(page, "Ignored 1")
    expect(rows).to_have_text([re.compile("/b.*Ignored: a decoration", re.DOTALL)])
    page.get_by_label("Select /b").check()
    press(page, "Stop ignoring")
    open_tab(page, "Open 2")
    page.get_by_label("Why the rule is ignored").fill("later")
    press(page, "Ignore on every page")
    open_tab(page, "Ignored 2")
    press(page, "Stop ignoring on every page")
    expect(rows).to_have_count(2)

    open_tab(page, "Downloads")
    look_at(page)
    made = {title: download(page, title, shelf=1) for title in ("Site", "Chunks", "llms.txt", "Links")}
    assert any(name.endswith("/a.html") for name in zipfile.ZipFile(made["Site"][1]).namelist())
    assert "Of b" in made["Chunks"][1].read_text()
    assert made["llms.txt"][0] == "llms.txt" and f"{site.url}/c" in made["llms.txt"][1].read_text()
    links = csv.DictReader(made["Links"][1].read_text("utf-8-sig").splitlines())
    assert (site.url + "/", site.url + "/hidden") in {(row["source"], row["target"]) for row in links}
