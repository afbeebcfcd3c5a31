"""URLs that grow for ever end; long honest sequences do not."""

import pytest

from antcrawl import check
from tests.support.findings import broken, skipped
from tests.support.replies import anchors

GROWTH = {
    "one segment": lambda target: ["more/"],
    "two segments": lambda target: ["en/docs/"],
    "branching": lambda target: ["a/", "b/"],
    "new segments": lambda target: [f"n{len(target)}/"],
    "slashes": lambda target: [target + "/"],
    "repeated parameter": lambda target: [target + ("&" if "?" in target else "?") + "sort=up"],
    "nested return address": lambda target: ["/t/?back=" + target.replace("%", "%25").replace("?", "%3F")],
    "longer name": lambda target: [target + "index.php"],
}


@pytest.mark.parametrize("grow", GROWTH.values(), ids=GROWTH)
def test_growing_urls_end_as_a_trap(site, grow):
    site["/"], site["/honest"] = anchors("/t/", "/honest"), anchors("/void")
    site["/robots.txt"] = site["/void"] = site.fallback
    site.fallback = lambda request: anchors(*grow(request.target))
    report = check(site.url, all=True, max_pages=2000)
    assert broken(report, site) == {"/void"}
    assert set(skipped(report).values()) == {"trap"}
    assert report.summary.complete


def test_deep_pages_below_a_long_menu_are_no_trap(site):
    menu = anchors(*(f"/?item={n}" for n in range(60)))
    for n in range(7):
        site["/abcdefg"[: n + 1]] = menu + anchors("/abcdefg"[: n + 2])
    assert broken(check(site.url, exclude="item"), site) == {"/abcdefg"}


def test_no_traps(site):
    for n in range(60):
        site["/" + "a/" * n] = anchors("a/")
    assert broken(check(site.url, no_traps=True), site) == {"/" + "a/" * 60}


def test_ten_thousand_pages_of_pagination(site):
    site["/"] = anchors("/list?page=1")
    for n in range(1, 10_001):
        site[f"/list?page={n}"] = anchors(*(f"?page={n + step}" for step in range(1, 11) if n + step <= 10_001))
    report = check(site.url)
    assert broken(report, site) == {"/list?page=10001"}
    assert (report.summary.pages, report.summary.skipped) == (10_001, 0)


def test_long_chain_of_next_links(site):
    site["/"] = anchors("/page/1/")
    for n in range(1, 400):
        site[f"/page/{n}/"] = anchors(f"../{n + 1}/")
    assert broken(check(site.url), site) == {"/page/400/"}


@pytest.mark.parametrize(
    "target",
    [
        "/api/java.base/java/util/concurrent/atomic/class-use/AtomicLong.html",
        "/2011/11/11/post",
        "/src/main/java/org/app/app/app.html",
        "/tiles/0/0/0/0.png",
        "/search?tag=a&tag=b&tag=c&tag=d&tag=e",
        pytest.param("/download?signature=" + "".join(map(str, range(900))), id="long signed URL"),
    ],
)
def test_honest_url_is_no_trap(site, target):
    site["/"] = anchors(target)
    assert broken(check(site.url), site) == {target}
