"""Whose links are followed, and what is left out."""

import threading

import pytest

from antcrawl import check
from tests.support.findings import broken, skipped
from tests.support.replies import anchors, css, moved, when


@pytest.fixture
def sections(site, outside):
    """Each page holds one broken link of its own, so the broken links tell which pages were read."""
    everywhere = anchors("/docs/deep/b", "/docs-old/c", "/blog/d", f"{outside.url}/docs/e")
    site["/docs/"] = site["/docs/a.html"] = site["/docs"] = site["/docs/?v=/1/"] = everywhere + anchors("/from-start")
    site["/docs/deep/b"], site["/docs-old/c"] = anchors("/from-deep"), anchors("/from-old")
    site["/blog/d"], outside["/docs/e"] = anchors("/from-blog"), anchors(f"{site.url}/from-outside")
    return site


def pages_read(report, site):
    return {url.removeprefix("/from-") for url in broken(report, site)}


@pytest.mark.parametrize("start", ["/docs/", "/docs", "/docs/a.html", "/docs/?v=/1/", "/docs/#top"])
def test_default_scope_is_the_folder_of_the_start(sections, start):
    assert pages_read(check(sections.url + start), sections) == {"start", "deep"}
    assert {"/docs-old/c", "/blog/d"} <= set(sections.targets)


@pytest.mark.parametrize(
    ("options", "read"),
    [
        ({"scope": "page"}, "start"),
        ({"scope": "prefix"}, "start deep"),
        ({"scope": "host"}, "start deep old blog"),
        ({"scope": "domain"}, "start deep old blog"),
        ({"scope": "any"}, "start deep old blog outside"),
        ({"scope": "host", "include": ["/blog/", "-old/"]}, "start old blog"),
        ({"scope": "host", "exclude": ["/blog/", r"deep/b$"]}, "start old"),
        ({"scope": "host", "include": ["/blog/", "-old/"], "exclude": ["/blog/"]}, "start old"),
    ],
)
def test_scopes_and_patterns(sections, options, read):
    assert pages_read(check(f"{sections.url}/docs/", **options), sections) == set(read.split())


def test_each_start_brings_its_scope(sections):
    report = check([f"{sections.url}/docs/", f"{sections.url}/blog/d"])
    assert pages_read(report, sections) == {"start", "deep", "blog"}


def test_domain_scope_follows_the_public_suffix_list(site, resolver):
    names = ["www.shop.co.uk", "help.shop.co.uk", "shop.co.uk", "rival.co.uk", "myshop.co.uk"]
    for name in names:
        resolver.add(name, site.address)
    site["/"] = anchors(*(site.url_as(name) + "/p" for name in names))
    site["/p"] = anchors("/void")
    report = check(site.url_as(names[0]), scope="domain", allow_private=True, processes=1)
    assert broken(report) == {site.url_as(name) + "/void" for name in names[:3]}


def test_another_port_is_another_host(site, serve):
    neighbour = serve(site.address)
    site["/"], neighbour["/"] = anchors(neighbour.url), anchors("/void")
    assert broken(check(site.url, scope="host")) == set()
    assert neighbour.targets == ["/"]


def test_scope_covers_the_folder_where_the_start_lands(site, outside):
    site["/docs/"], site["/hop"] = moved("/hop"), moved(f"{outside.url}/en/v2/index.html")
    outside["/en/v2/index.html"] = anchors("a", "../v1/a")
    outside["/en/v2/a"] = outside["/en/v1/a"] = anchors("void")
    assert broken(check(f"{site.url}/docs/"), outside) == {"/en/v2/void"}


def test_page_scope_reads_the_page_where_the_start_lands(site):
    site["/"], site["/home"], site["/a"] = moved("/home"), anchors("/a#absent", "/void"), anchors("/deeper")
    assert broken(check(site.url, scope="page"), site) == {"/a#absent", "/void"}


def test_redirect_out_of_the_folder_does_not_widen_the_scope(site):
    site["/docs/"], site["/docs/news"], site["/blog/"] = anchors("news"), moved("/blog/"), anchors("void")
    assert broken(check(f"{site.url}/docs/")) == set()
    assert site.targets == ["/docs/", "/docs/news", "/blog/"]


def test_redirect_into_the_scope_is_crawled(site, outside):
    site["/"], outside["/short"] = anchors(f"{outside.url}/short"), moved(f"{site.url}/hidden")
    site["/hidden"] = anchors("/void")
    assert broken(check(site.url), site) == {"/void"}


@pytest.mark.parametrize("scope", ["page", "prefix"])
def test_stylesheet_is_read_anywhere_on_the_host_but_not_outside(site, outside, scope):
    site["/docs/"] = f'<link rel=stylesheet href=/assets/a.css><link rel=stylesheet href="{outside.url}/c.css">'
    site["/assets/a.css"] = css("@import '/theme/b.css';")
    site["/theme/b.css"] = outside["/c.css"] = css("a{background:url(void.png)}")
    assert broken(check(f"{site.url}/docs/", scope=scope), site) == {"/theme/void.png"}


def test_excluded_links_are_never_requested(site, outside):
    site["/"] = anchors("/a.pdf", "/v1.0/x", "/v1x0/x", f"{outside.url}/b.pdf")
    report = check(site.url, exclude=[r"\.pdf$"], exclude_prefix=[f"{site.url}/v1.0/"], all=True)
    assert skipped(report, site) == dict.fromkeys(["/a.pdf", "/v1.0/x", f"{outside.url}/b.pdf"], "excluded")
    assert (set(site.targets), outside.log) == ({"/", "/v1x0/x"}, [])


def test_exclusion_holds_across_a_redirect(site):
    site["/"], site["/p"] = anchors("/p"), moved("/admin/reset")
    assert broken(check(site.url, exclude=["/admin/"])) == set()
    assert site.targets == ["/", "/p"]


def test_no_external_leaves_other_hosts_alone(site, outside):
    site["/docs/"] = anchors(f"{outside.url}/a", "http://unasked.test/", "out", "/void")
    site["/docs/out"] = moved(f"{outside.url}/b")
    report = check(f"{site.url}/docs/", no_external=True, all=True)
    assert broken(report, site) == {"/void"}
    assert skipped(report)[f"{outside.url}/a"] == skipped(report)["http://unasked.test/"] == "external"
    assert outside.connections == 0


@pytest.mark.parametrize("depth", [0, 1, 3])
def test_depth(site, depth):
    for n in range(6):
        site[f"/d/{n}.html"] = anchors(f"{n + 1}.html", f"void{n}")
    report = check(f"{site.url}/d/0.html", depth=depth)
    assert broken(report, site) == {f"/d/void{n}" for n in range(depth + 1)}
    assert report.summary.pages == depth + 1


def test_depth_is_the_shortest_way_even_when_found_last(site):
    long_way_done = threading.Event()
    site["/"], site["/slow"] = anchors("/a", "/slow"), when(long_way_done, anchors("/shared"), patience=3)
    site["/a"], site["/b"] = anchors("/b"), anchors("/shared")
    site["/shared"] = lambda _: long_way_done.set() or anchors("/void")
    assert broken(check(site.url, depth=2), site) == {"/void"}


@pytest.mark.parametrize("scope", ["prefix", "host"])
@pytest.mark.parametrize(("start", "twin"), [("site.test", "www.site.test"), ("www.site.test", "site.test")])
def test_the_www_twin_is_part_of_the_site(site, resolver, start, twin, scope):
    for name in (start, twin, "blog.site.test"):
        resolver.add(name, site.address)
    there = site.url_as(twin)
    site["/docs/"] = anchors(f"{there}/docs/a", f"{there}/shop", site.url_as("blog.site.test") + "/docs/b")
    site["/docs/a"], site["/shop"], site["/docs/b"] = anchors("void"), anchors("/sold"), anchors("unread")
    expected = {f"{there}/docs/void"} | ({f"{there}/sold"} if scope == "host" else set())
    assert broken(check(site.url_as(start) + "/docs/", scope=scope, processes=1)) == expected


def test_a_link_to_a_twin_that_does_not_exist_is_broken(site, resolver):
    resolver.add("site.test", site.address)
    resolver.fail("www.site.test")
    dead = [site.url_as("www.site.test") + f"/{n}" for n in range(12)]
    site["/"] = anchors(*dead)
    report = check(site.url_as("site.test"), processes=1)
    assert (broken(report), report.summary.complete) == (set(dead), True)
