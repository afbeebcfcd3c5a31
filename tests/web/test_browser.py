"""The interface in Chromium."""

import html
import re
from urllib.parse import urlencode

import pytest

from tests.support.replies import Reply, anchors, drip, status
from tests.web.accessibility import assert_accessible

pytestmark = pytest.mark.service

INJECTION = "</title></a><script>window.owned=1</script><img src=x onerror=window.owned=1>{{7*7}}"


def test_start_watch_pause_resume_and_find_the_line(page, expect, ui, site, hurry):
    assert ui.token not in page.url
    page.get_by_label("Address", exact=True).fill(site.host)
    page.get_by_text("More options").click()
    page.get_by_label("Requests at once").fill("1")
    page.get_by_role("button", name="Start").click()
    state = page.locator("#state")
    expect(state).to_have_text("Running")
    expect(page.locator("#broken-links")).to_contain_text("/planted")
    expect(page.locator("#hosts")).to_contain_text(site.host)
    expect(page.locator(".chart polyline")).to_be_attached()
    fetched = page.locator("#fetched strong")
    expect(fetched).not_to_have_text(fetched.inner_text())

    page.get_by_role("button", name="Pause").click()
    expect(state).to_have_text("Paused")
    assert len(site.targets) - 2 <= int(fetched.inner_text()) < 303  # the trial, and a request that the pause dropped
    hurry.set()
    page.get_by_role("button", name="Resume").click()
    expect(state).to_have_text("Finished")
    assert len(site.targets) - 3 <= len(set(site.targets)) == 303

    page.get_by_role("link", name="Links", exact=True).click()
    rows = page.locator("#results tbody tr")
    expect(rows).to_have_count(2)
    page.keyboard.press("/")
    page.keyboard.type("planted")
    expect(rows).to_have_count(1)
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.get_by_role("link", name="/planted").click()
    expect(page.locator("#sources")).to_contain_text("line 2, column 1")
    expect(page.locator(".current code")).to_have_text('<a href="/planted">go</a>')
    expect(page.locator("mark")).to_have_text("/planted")

    site.offer("/planted")
    page.get_by_role("button", name="Recheck").click()
    expect(page.locator("#recheck")).to_contain_text("Rechecked")
    expect(page.get_by_text("OK", exact=True)).to_be_visible()


def test_a_host_that_asks_for_a_slower_pace_shows_as_backing_off(page, expect, ui, site, hurry):
    site.routes.update({f"/page-{number}": status(429) for number in range(300)})
    path = ui.start(site.url)
    page.goto(ui.base + path)
    expect(page.locator("#hosts")).to_contain_text("Backing off")
    ui.post(f"{path}/pause")
    expect(page.locator("#state")).to_have_text("Paused")


def test_errors_appear_beside_their_fields(page, expect):
    page.get_by_text("More options").click()
    page.get_by_label("Never request").fill("(")
    page.get_by_label("Address", exact=True).fill("ftp://localhost/")
    page.keyboard.press("Enter")
    address = page.get_by_label("Address", exact=True)
    expect(address).to_have_accessible_description(re.compile("not an http or https URL"))
    expect(address).to_be_focused()
    expect(page.get_by_label("Never request")).to_have_value("(")
    expect(page.get_by_text("not a valid regular expression")).to_be_visible()


def test_injections_show_as_text(page, expect, ui, site):
    escaped, invalid = html.escape(INJECTION), f"http://[{INJECTION}"
    links = "".join(
        f'<a href="{html.escape(href)}">{escaped}</a>\n' for href in (invalid, "javascript:window.owned=1", "/x'\"><b>")
    )
    site["/"] = Reply(f"<title>{escaped}</title>\n{links}{INJECTION}", headers={"X-Note": INJECTION})
    path = ui.start(site.url, mode="check")
    ui.settle(path)
    ui.post(f"{path}/fetch-source", url=f"{site.url}/")
    job = ui.post("/tool", url=site.url).json["job"]["id"]
    views = [f"{path}/page?{urlencode({'url': site.url + '/', 'tab': tab})}" for tab in ("problems", "out", "source")]
    views += [f"{path}/link?{urlencode({'url': url})}" for url in (invalid, "javascript:window.owned=1")]
    views += [path, f"{path}/links?verdict=all", f"{path}/links?group=page", f"{path}/pages", f"/tool/{job}"]
    for view in views:
        page.goto(ui.base + view)
        expect(page.locator("main")).to_contain_text(INJECTION)
        assert page.locator("main script, main img, [onerror], a[href^='javascript']").count() == 0
        assert page.evaluate("window.owned") is None
    page.goto(f"{ui.base}{path}/pages?q=nothing-matches")  # and when it arrives as an event
    page.get_by_role("searchbox").fill("onerror")
    expect(page.locator("a.name")).to_have_text(INJECTION)
    assert page.locator("main img").count() == 0


def test_from_the_map_down_to_a_highlighted_line(page, expect, ui, stored):
    page.goto(f"{ui.base}{stored}/map")
    page.get_by_role("link", name="docs/: 3 pages, 2 with broken links").focus()
    page.keyboard.press("Enter")
    page.get_by_role("link", name="3 broken links in a").click()
    page.get_by_role("link", name="line 4").click()
    expect(page.locator(".current code")).to_have_text('<a href="/gone">go</a>')


def test_the_tool_shows_progress_cancels_and_lists_links(page, expect, site):
    site["/endless"], site["/"] = lambda _: Reply(drip(b"x" * 1000)), anchors("/a#b")
    page.get_by_role("link", name="Page tool").click()
    page.get_by_label("From the web").fill(f"{site.url}/endless")
    page.keyboard.press("Enter")
    expect(page.locator("#job")).to_contain_text(re.compile(r"\d\d kB"))
    page.get_by_role("button", name="Cancel").click()
    expect(page.locator("#job .badge")).to_have_text("Cancelled")
    page.get_by_label("From the web").fill(site.url)
    page.keyboard.press("Enter")
    expect(page.locator("#results .wide .url")).to_have_text([f"{site.url}/a#b"])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_the_tool_opens_a_file_as_it_was_saved(page, expect, ui, encoding):
    page.goto(f"{ui.base}/tool")
    data = '<p>\r\n<a href="../up.html">café</a>'.encode(encoding)
    page.get_by_label("From an HTML file").set_input_files({"name": "a b.html", "mimeType": "", "buffer": data})
    page.get_by_role("button", name="List links").click()
    expect(page.locator("#results tbody td")).to_have_text(["../up.htmlcafé", "<a>", "2"])


def test_every_view_fits_a_phone(page, expect, ui, stored, museum):
    page.set_viewport_size({"width": 360, "height": 700})
    views = ["", "/links", "/links?group=page", f"/link?url={museum.url}/old", "/pages", "/map", "/downloads"]
    for view in ["/", "/tool", *(stored + view for view in [*views, f"/page?url={museum.url}/&tab=source"])]:
        assert page.goto(ui.base + view).ok
        assert page.evaluate("document.documentElement.scrollWidth") <= 360, view
    assert_accessible(page)
    page.goto(f"{ui.base}{stored}/settings")
    expect(page.locator(".tabs [aria-current]")).to_be_in_viewport(ratio=1)
    assert len({tab.bounding_box()["y"] for tab in page.locator(".tabs a").all()}) == 1


def test_the_theme_follows_the_system_until_it_is_chosen(page):
    def is_dark():
        return int(re.search(r"\d+", page.evaluate("getComputedStyle(document.body).backgroundColor"))[0]) < 128

    assert not is_dark()
    page.emulate_media(color_scheme="dark")
    assert is_dark()
    page.get_by_role("button", name="Switch between light and dark").click()
    page.reload()
    assert not is_dark()


def test_axe_passes_the_start_form_and_sees_a_fault_of_one_scheme(page):
    assert_accessible(page)
    page.evaluate("document.querySelector('h1').style.color = '#222'")
    with pytest.raises(AssertionError, match=r"^\S+\ndark: color-contrast at \['h1'\]"):
        assert_accessible(page)
