"""What the lists of links, pages and folders hold, and in which order."""

import time

import pytest

import antcrawl
from tests.support.folders import write_files
from tests.support.mongo import wait_until
from tests.support.replies import anchors, moved, status


def checked(ui, site, name, **options):
    path, began = f"/crawls/{name}.antcrawl", time.time()
    antcrawl.check(site.url, store=ui.folder / f"{name}.antcrawl", processes=1, **options)
    wait_until(lambda: ui.settle(path)["index"]["built_at"] > began)
    return path


def listed(ui, path, site, view="links", key="links", **query):
    return [row["url"].removeprefix(site.url) for row in ui.get(f"{path}/{view}", **query)[key]]


def test_a_place_has_its_fix_and_excluded_links_are_listed(ui, site):
    site["/"] = anchors("/guide", "/guide#instal", "/gone", "/private")
    site["/guide"] = '<h2 id="install">Install</h2>'
    path = checked(ui, site, "fixes", exclude=["private"])
    fixes = [ui.get(f"{path}/link", url=site.url + url)["sources"][0]["fix"] for url in ("/guide#instal", "/gone")]
    assert fixes == [{"raw": "/guide#install", "safe": False}, None]
    assert listed(ui, path, site, verdict="skipped", reason="excluded") == ["/private"]


def test_what_affects_most_pages_is_first(ui, shop, shop_check):
    assert listed(ui, shop_check, shop)[:3] == ["/zz-terms", "/guide/#lost", "/%C3%BCber"]
    assert listed(ui, shop_check, shop, sort="url")[0] == "/%C3%BCber"
    assert listed(ui, shop_check, shop, verdict="ok")[0] == "/guide/"
    assert ui.get(shop_check)["broken"]["links"][0]["url"] == f"{shop.url}/zz-terms"
    first = ui.get(f"{shop_check}/links", group="page")["groups"][0]
    assert (first["page"], first["count"]) == (f"{shop.url}/blog/9", 11)
    assert first["links"][0]["url"] == f"{shop.url}/zz-terms"


@pytest.mark.parametrize(
    ("search", "expected"),
    [
        ("ÜBER", "/%C3%BCber"),
        ("u\u0308ber", "/%C3%BCber"),
        ("%c3%bcber", "/%C3%BCber"),
        ("安装", "/%E5%AE%89%E8%A3%85"),
        ("terms OF use", "/zz-terms"),
        ("STRASSE", "/%C3%BCber"),
        ("οδοσ ıstanbul", "/%C3%BCber"),
        ("handbook", "/guide/"),
    ],
)
def test_search_finds_texts_and_decoded_addresses(ui, shop, shop_check, search, expected):
    assert listed(ui, shop_check, shop, verdict="all", q=search) == [expected]


@pytest.mark.parametrize("search", ["\0", "%00x", "%FF", " ".join(map(str, range(900)))])
def test_an_odd_search_is_answered(ui, shop_check, search):
    assert ui.get(f"{shop_check}/links", q="absent " + search)["links"] == []


def test_each_menu_counts_what_choosing_it_would_list(ui, shop, shop_check):
    for query in ({}, {"verdict": "ok"}, {"q": "guide", "verdict": "all"}, {"folder": f"{shop.url}/blog/"}):
        data = ui.get(f"{shop_check}/links", **query)
        assert data["hosts"] == {shop.host: data["paging"]["total"]}
        for name in ("verdict", "reason"):
            for value, count in data[f"{name}s"].items():
                assert ui.get(f"{shop_check}/links", **query | {name: value})["paging"]["total"] == count
    assert ui.get(f"{shop_check}/links", verdict="warning")["reasons"] == {"permanent-redirect": 1}


def test_a_folder_has_the_links_that_its_pages_hold(ui, shop, shop_check):
    blog = ui.get(f"{shop_check}/map")["worst"][0]
    assert (blog["url"], blog["ailing"], blog["broken"]) == (f"{shop.url}/blog/", 10, 56)
    assert ui.get(f"{shop_check}/links", verdict="broken", folder=blog["url"])["paging"]["total"] == 56
    assert ui.get(f"{shop_check}/links", group="page", folder=blog["url"])["paging"]["total"] == 10
    assert listed(ui, shop_check, shop, folder=f"{shop.url}/nowhere/") == []


def test_pages_are_found_by_title_in_any_case_and_by_having_none(ui, shop, shop_check):
    assert listed(ui, shop_check, shop, "pages", "pages", q="ПРИВЕТ") == ["/"]
    assert listed(ui, shop_check, shop, "pages", "pages", show="untitled", sort="url") == ["/blank", "/empty", "/none"]


def test_links_out_name_the_fragment_that_is_broken(ui, shop, shop_check):
    def out(path):
        rows = ui.get(f"{shop_check}/page", url=shop.url + path, tab="out")["rows"]
        return [(row["url"].removeprefix(shop.url), row["kind"]) for row in rows]

    assert out("/empty") == [("/guide/#lost", "broken")]
    assert out("/blank") == [("/guide/", "ok"), ("/guide/#lost", "broken")]


def test_a_pages_counts_agree(ui, shop, shop_check):
    data = ui.get(f"{shop_check}/page", url=f"{shop.url}/blog/9")
    assert (data["page"]["broken"], data["totals"]["problems"]) == (11, 21)
    assert data["findings"] == {"broken": 11, "unverified": 0, "warning": 0}


@pytest.mark.parametrize("address", ["/guide/", "/guide/index.html"])
def test_links_in_come_by_every_address(ui, site, address):
    site["/"], site["/old"] = anchors("/a", "/b", "/c", "/guide/", "/guide/index.html"), moved("/guide/index.html")
    site["/a"], site["/b"], site["/c"] = anchors("/guide/"), anchors("/guide/index.html"), anchors("/old")
    site["/guide/"] = site["/guide/index.html"] = anchors("./", "index.html")
    path = checked(ui, site, f"addresses-{len(address)}")
    data = ui.get(f"{path}/page", url=site.url + address, tab="in")
    assert sorted(row["url"].removeprefix(site.url) for row in data["rows"]) == ["/", "/a", "/b", "/c"]
    assert data["page"]["in_links"] == 4


def test_links_in_come_by_the_folder_on_disk_too(ui, tmp_path):
    files = {"index.html": anchors("guide/"), "a.html": anchors("guide"), "guide/index.html": "<title>Guide</title>"}
    antcrawl.check(write_files(tmp_path / "site", files), store=ui.folder / "disk.antcrawl", processes=1)
    ui.settle("/crawls/disk.antcrawl")
    (guide,) = ui.get("/crawls/disk.antcrawl/pages", q="guide")["pages"]
    assert guide["in_links"] == ui.get("/crawls/disk.antcrawl/page", url=guide["url"])["totals"]["in"] == 2


def test_a_refresh_takes_a_dropped_link_off_the_lists(ui, site):
    store, path = ui.folder / "refreshed.antcrawl", "/crawls/refreshed.antcrawl"
    site["/"] = anchors("/dropped", "/stays")
    antcrawl.crawl(site.url, store=store, processes=1)
    site["/"] = anchors("/stays")
    antcrawl.refresh(store, processes=1)
    assert ui.settle(path)["counts"]["broken"] == 1
    assert listed(ui, path, site, verdict="all") == ["/stays", "/"]


def test_a_removed_link_is_fixed_but_not_one_below_a_section_that_is_gone(ui, site):
    site["/"], site["/docs/"] = anchors("/docs/", "/removed"), anchors("/docs/a", "/void")
    site["/docs/a"] = anchors("/deep-void")
    checked(ui, site, "sections")
    site["/"], site["/docs/"] = anchors("/docs/"), status(404)
    path = checked(ui, site, "sections")
    assert listed(ui, path, site, verdict="fixed") == ["/removed"]
    assert listed(ui, path, site, verdict="new") == ["/docs/"]
    assert ui.send("GET", f"{path}/link?url={site.url}/removed").status == 200
