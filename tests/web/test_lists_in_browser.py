"""The lists and the Map in Chromium."""

from urllib.parse import parse_qs, urlsplit

import pytest

from tests.support.cli import run_cli
from tests.support.replies import anchors
from tests.web.accessibility import assert_accessible
from tests.web.test_browser import browser, expect, page  # noqa: F401

pytestmark = pytest.mark.service


def test_search_filter_select_and_come_back(page, expect, ui, shop, shop_check):
    page.goto(f"{ui.origin}{shop_check}/links")
    links = page.locator("#results tbody a.url")
    expect(page.locator("#results tbody tr").first).to_contain_text("/zz-terms")
    expect(page.locator("#results tbody tr").first).to_contain_text("10 pages")
    for words, found in (("ÜBER", "/über"), ("安装", "/安装"), ("Terms of use", "/zz-terms"), ("/x", "/x%E2%80%AEy")):
        page.get_by_role("searchbox").fill(words)
        expect(links).to_have_text([found])
    page.get_by_role("searchbox").fill("lost")
    expect(page.get_by_label("Reason").locator("option")).to_have_text(
        ["Any reason", "http-status (55)", "missing-fragment (1)"]
    )
    page.get_by_label("Reason").select_option("http-status")
    expect(page.locator(".chips [aria-current]")).to_have_text("Problems 55")
    page.get_by_role("link", name="Next").click()
    expect(links).to_have_count(5)
    query = urlsplit(page.url).query
    assert parse_qs(urlsplit(links.first.get_attribute("href")).query)["back"] == [query]

    recheck = page.get_by_role("button", name="Recheck")
    expect(recheck).to_be_hidden()
    page.get_by_label("Select all that are shown").check()
    page.get_by_label("Select /lost/9-9").uncheck()
    expect(recheck).to_be_visible()
    assert_accessible(page)
    page.route("**/recheck", lambda route: route.fulfill(status=204))  # other tests share this store
    with page.expect_request("**/recheck") as sent:
        recheck.click()
    assert parse_qs(sent.value.post_data) == {"back": [query], "url": [f"{shop.url}/lost/9-{n}" for n in range(5, 9)]}


def test_the_map_names_the_few_pages_that_hold_the_faults(page, expect, ui, shop_check):
    page.set_viewport_size({"width": 360, "height": 700})
    page.goto(f"{ui.origin}{shop_check}/map")
    expect(page.locator(".tile b", has_text="blog/")).to_be_visible()
    expect(page.locator(".tile .count:visible")).to_have_count(4)
    expect(page.locator("#worst li").first).to_have_text("blog/on 10 of 10 pages56")
    assert_accessible(page)
    page.get_by_role("link", name="56 broken links in blog/").click()
    expect(page.locator(".chips [aria-current]")).to_have_text("Broken 56")
    expect(page.locator(".folder-filter")).to_contain_text("On pages in /blog/")
    page.get_by_label("By page").check()
    expect(page.locator(".group").first).to_have_text("/blog/911 links")
    assert_accessible(page)
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    page.get_by_role("link", name="/blog/9", exact=True).click()
    expect(page.locator(".chips [aria-current]")).to_have_text("Problems 11")
    expect(page.locator("#tally")).to_have_text("11 links broken, written in 21 places on this page.")
    assert_accessible(page)


def test_from_the_untitled_pages_to_a_broken_fragment(page, expect, ui, shop_check):
    page.goto(f"{ui.origin}{shop_check}/pages?sort=url")
    page.get_by_label("Show").select_option(label="Without a title")
    expect(page.locator("a.name")).to_have_text(["/blank", "/empty", "/none"])
    assert_accessible(page)
    page.get_by_role("link", name="/empty").click()
    page.get_by_role("link", name="Links out").click()
    expect(page.locator("#results :is(.badge, .url)")).to_have_text(["Broken", "/guide/#lost"])


def test_a_new_finding_is_badged_and_a_tick_stays_with_its_link(page, expect, ui, site):
    def check():
        assert run_cli("check", site.url, "--store", ui.folder / "twice.antcrawl").code == 1
        ui.settle("/crawls/twice.antcrawl")

    site["/"] = anchors("/b-stays", "/c-stays")
    check()
    page.goto(f"{ui.origin}/crawls/twice.antcrawl/links")
    page.get_by_label("Select /b-stays").check()
    site["/"] = anchors("/a-fresh", "/b-stays", "/c-stays")
    check()
    expect(page.locator("tr:has(.badge.new) a.url")).to_have_text(["/a-fresh"])
    expect(page.locator("tr:has(:checked) a.url")).to_have_text(["/b-stays"])
    assert_accessible(page)
