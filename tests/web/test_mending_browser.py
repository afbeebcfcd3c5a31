"""Mending in Chromium: a link's screen, Recheck, Ignore and the page tool."""

import re
import threading
from urllib.parse import urlencode

import pytest

from tests.support.replies import Reply, anchors, moved
from tests.support.server import Server
from tests.web.accessibility import assert_accessible

pytestmark = pytest.mark.service

FILLER = "<i>ant</i>" * 300


@pytest.fixture(scope="module")
def ui(own_ui):
    return own_ui


@pytest.fixture(scope="module")
def checked(ui):
    """One check for all the tests, each of which mends links of its own."""
    with Server() as site:
        site["/"] = anchors("/minified", "/tall", "/members", "/one", "/two")
        site["/minified"] = f'{FILLER}<a title="/old" href="/old">go</a>{FILLER}'
        site["/tall"] = "<p>\n<a\n" + "  data-x=1\n" * 5 + '  href="/old">go</a>'
        site["/old"], site["/new"] = moved("/new", 301), "<p>new"
        path = ui.start(site.url)
        ui.settle(path)
        yield site, ui, path


def test_copy_the_repair_mend_the_pages_and_recheck(page, expect, checked):
    site, ui, path = checked
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto(f"{ui.base}{path}/links?verdict=warning&q=old")
    page.get_by_role("link", name="/old").click()
    expect(page.locator("mark")).to_have_text(["/old", "/old"])
    expect(page.locator(".current code")).to_contain_text(['<a title="/old" href="/old">', 'href="/old">go'])
    assert page.locator("mark").first.evaluate("mark => mark.previousSibling.data").endswith('href="')
    page.get_by_role("button", name="Copy").first.click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert page.evaluate("navigator.clipboard.readText()") == "/new"

    site["/minified"], site["/tall"] = anchors("/new"), "<h1>Moved down</h1>\n" + site.routes["/tall"]
    page.reload()
    expect(page.locator(".changed")).to_contain_text(["no longer has this link", "still there, on line 9"])
    assert_accessible(page)
    site["/tall"] = anchors("/new")
    page.get_by_role("button", name="Recheck").click()
    expect(page.locator("#recheck")).to_contain_text("No page holds it any more")
    expect(page.locator("#verdict")).not_to_contain_text("Warning")
    page.get_by_role("link", name="Back to the list").click()
    expect(page.get_by_role("searchbox")).to_have_value("old")
    expect(page.locator(".chips [aria-current]")).to_have_text("With a warning 0")


def test_recheck_a_selection_and_watch_it(page, expect, checked):
    site, ui, path = checked
    answer = threading.Event()
    site["/one"] = site["/two"] = lambda request: answer.wait(60) and "<p>here"
    page.goto(f"{ui.base}{path}/links?verdict=broken")
    for target in ("/one", "/two"):
        page.get_by_label(f"Select {target}").check()
    page.get_by_role("button", name="Recheck").click()
    expect(page.locator("#rechecking")).to_contain_text("Rechecking 2 links on 1 page: 1 of 3 read")
    assert_accessible(page)
    answer.set()
    expect(page.locator("#rechecked")).to_contain_text("Rechecked 2 links and 1 page")
    expect(page.locator("#results tbody a")).to_have_text(["/members"])
    assert page.url.endswith("/links?verdict=broken")


def test_ignore_with_a_reason_and_stop(page, expect, checked):
    site, ui, path = checked
    page.goto(f"{ui.base}{path}/link?{urlencode({'url': site.url + '/members'})}")
    page.get_by_text("Ignore this link").click()
    page.get_by_label("Why it can stay").fill("Needs a <login>")
    assert_accessible(page)
    page.keyboard.press("Enter")
    expect(page.locator("#verdict")).to_have_text(re.compile(r"Ignored\s+404 Not Found\s*$"))
    expect(page.locator("#ignored")).to_contain_text("Needs a <login>")
    assert_accessible(page)
    page.get_by_role("button", name="Stop ignoring").click()
    expect(page.locator("#verdict .badge")).to_have_text("Broken")


def test_the_page_tool_shows_an_error_as_one_and_keeps_what_was_typed(page, expect, checked):
    site, ui, _ = checked
    site["/missing"] = Reply(anchors("/"), status=404)
    page.goto(f"{ui.base}/tool")
    page.get_by_label("From the web").fill(site.url + "/missing")
    page.keyboard.press("Enter")
    expect(page.locator("#job .badge.broken")).to_have_text("Error 404")
    expect(page.get_by_label("From the web")).to_have_value(site.url + "/missing")
    assert_accessible(page)
    site["/huge"] = "x" * (9 << 20)
    page.get_by_label("From the web").fill(site.url + "/huge")
    page.keyboard.press("Enter")
    expect(page.locator("#job .bad")).to_have_text("it is over 8 MB, the most that this tool reads")
    upload = {"name": "a.html", "mimeType": "text/html", "buffer": b'<script src="//cdn.example/a.js"></script>'}
    page.get_by_label("From an HTML file").set_input_files(upload)
    page.get_by_role("button", name="List links").click()
    expect(page.locator("#results .wide .url")).to_have_text("//cdn.example/a.js")
