import json
from html.parser import HTMLParser

import pytest

from antcrawl import check
from tests.output.reports.samples import HOSTILE, dead, report_of
from tests.web.accessibility import assert_accessible


def show(page, report, folder):
    (folder / "report.html").write_text(report.render("html"), encoding="utf-8")
    page.goto((folder / "report.html").as_uri())


def test_page_is_self_contained_and_readable_without_scripts(hostile):
    report, tags, texts = check(hostile.url), [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), texts.append
    parser.feed(report.render("html"))
    assert [name for name, _ in tags].count("script") == 2
    assert not [name for _, attributes in tags for name, _ in attributes if name in ("src", "href", "onerror")]
    data = next(text for text in texts if text.startswith('{"links"'))
    assert [link["url"] for link in json.loads(data)["links"]] == [link.url for link in report.links]
    for text in HOSTILE:
        assert any(shown.endswith(f'"{text}"') for shown in texts)


@pytest.mark.service
def test_crawled_text_stays_text_in_a_browser(hostile, page, tmp_path):
    report, requests = check(hostile.url), []
    report.links.append(dead("javascript:window.ran=1", "javascript://%0Awindow.ran=1"))
    page.on("request", lambda request: requests.append(request.url))
    show(page, report, tmp_path)
    assert set(page.locator("q").all_inner_texts()) >= set(HOSTILE)
    page.click("text=By page")
    assert page.locator("img, a:not([href^=http])").count() == 0
    assert (page.evaluate("window.ran"), len(requests)) == (None, 1)
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") <= 360


@pytest.mark.service
def test_search_filter_and_group_ten_thousand_findings(page, tmp_path):
    links = [
        dead(f"http://a.test/{n}/caf%C3%A9", f"http://a.test/page-{n % 250}/", baseline="known" if n % 100 else "new")
        for n in range(10_000)
    ]
    show(page, report_of(*links, has_baseline=True), tmp_path)

    def listed():
        return page.inner_text("#count"), page.locator("article").count()

    assert (page.inner_text("h1"), listed()) == ("10,000 broken links, 100 new", ("10,000 links", 100))
    page.click("#findings > .more")
    assert listed() == ("10,000 links", 200)
    page.fill("#search", "/9999/CAFÉ")
    assert listed() == ("1 of 10,000 links", 1)
    page.fill("#search", "page-7/ 404")
    assert listed() == ("40 of 10,000 links", 40)
    page.fill("#search", "absent")
    assert listed() == ("Nothing matches.", 0)
    page.fill("#search", "")
    page.click("text=By page")
    assert listed() == ("10,000 links on 250 pages", 100)
    page.click("#filters .new")
    assert listed() == ("100 of 10,000 links on 5 pages", 5)
    page.select_option("#reason", "http-status")
    page.locator(".rows > .more").first.click()
    assert page.locator("article").first.locator(".row").count() == 20


@pytest.mark.service
def test_what_affects_most_pages_is_first_and_a_search_starts_at_the_top(page, tmp_path):
    links = [dead(f"http://a.test/{n:03}", f"http://a.test/page-{n // 2}") for n in range(300)]
    holders = ["http://a.test/%C3%BCber", "http://a.test/page-7", "http://a.test/x%E2%80%AEy"]
    show(page, report_of(*links, dead("http://a.test/zz", *holders, text="Straße ΟΔΟΣ 安装")), tmp_path)
    first = page.locator("article").first
    assert first.locator("h2").text_content() == "brokenhttp://a.test/zzon 3 pages"
    assert first.locator(".row > .url").all_inner_texts() == ["http://a.test/über", *holders[1:]]
    assert_accessible(page)
    for words in ("STRASSE", "οδοσ", "安装", "U\u0308BER", "%c3%bcber"):
        page.fill("#search", words)
        assert page.inner_text("#count") == "1 of 301 links", words

    page.fill("#search", "")
    page.evaluate("scrollTo(0, 5000)")
    page.keyboard.type("page-1")
    assert 0 < first.bounding_box()["y"] < 250
    page.goto("about:blank")
    page.go_back()
    page.wait_for_function("() => document.querySelector('#count').textContent === '122 of 301 links'")
    assert page.input_value("#search") == "page-1"

    page.fill("#search", "")
    page.click("text=By page")
    assert first.locator(".url").all_inner_texts() == [f"http://a.test/{n}" for n in ("page-7", "zz", "014", "015")]
