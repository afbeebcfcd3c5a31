"""From the text of a link to the bytes of a request."""

import codecs

import pytest

from antcrawl import check
from tests.support.findings import broken, findings, skipped
from tests.support.replies import Reply, anchors

AS_WRITTEN = [
    "/User:Ann/Talk:1", "/web/2020/https://old.test/?a", "/x%2525", "/x%2fy", "/x%2Fy", "/%41", "/50%25", "/50%off",
    "/%zz", "/%ff%fe", "/a;v=1,2", "/a+b", "/@me", "/(1)!*'$", "/[0]", "/a//b", "/dot.", "/...", "/q?", "/q?&&",
    "/q?b=1&a=2&b=1", "/q?a[]=1", "/q?a=%2f+%20", "/q?next=/x?y=z", "/q?=", "/q?utm_source=x", "/q?a=1;b=2",
]  # fmt: skip


def targets_for(site, page):
    site["/dir/page?old"], site.fallback = page, "here"
    assert broken(check(f"{site.url}/dir/page?old", robots="off")) == set()
    return site.targets[1:]


@pytest.mark.parametrize("target", AS_WRITTEN)
def test_url_goes_out_as_written(site, target):
    assert targets_for(site, anchors(target)) == [target]


@pytest.mark.parametrize(
    ("href", "target"),
    [
        ("\t\n /a \r\n", "/a"),
        ("/a\tb\r\nc", "/abc"),
        ("\x0c/a\x1f", "/a"),
        ("/a b?c d", "/a%20b?c%20d"),
        ("/a\xa0", "/a%C2%A0"),
        ("..\\up\\file", "/up/file"),
        ("../../../top", "/top"),
        ("./x/%2e%2E/y", "/dir/y"),
        (".", "/dir/"),
        ("?new", "/dir/page?new"),
        ("http:same-scheme", "/dir/same-scheme"),
        ("www.example.test/x", "/dir/www.example.test/x"),
        ("/😀", "/%F0%9F%98%80"),
        ("/q?a=1&amp;amp;b", "/q?a=1&amp;b"),
        ("/q?a&#x26;b&AMP;c", "/q?a&b&c"),
        ("/q?x&para=1&notify=2&times=3&lt=4", "/q?x&para=1&notify=2&times=3&lt=4"),
        ("&#47;caf&eacute;", "/caf%C3%A9"),
        ("/q?&quot;&lt;'", "/q?%22%3C%27"),
    ],
)
def test_href_is_cleaned_as_browsers_clean_it(site, href, target):
    assert targets_for(site, f'<a href="{href}">go</a>') == [target]


def test_near_twins_are_different_urls(site):
    twins = {"/Page", "/page/", "/page?", "/page?x", "/page/index.html", f"{site.url}//page", "/%70age"}
    site["/"], site["/page"] = anchors("/page", *twins), "here"
    assert broken(check(site.url), site) == {twin.removeprefix(site.url) for twin in twins}


def test_spellings_of_one_url_are_fetched_once(site):
    spellings = ["/p", "p", "./x/../p", f"//{site.host}/p", f"HTTP://{site.host}/p", f"http://127.1:0{site.port}/p"]
    site["/"], site["/p"] = anchors(*spellings, "", "/p#"), "here"
    assert broken(check(site.url)) == set()
    assert site.targets == ["/", "/p"]


def test_same_relative_link_means_something_else_on_each_page(site):
    site["/"] = anchors("/a/one", "/a/two", "/b/one")
    site["/a/one"] = site["/a/two"] = site["/b/one"] = anchors("x", "?q", "#f")
    assert broken(check(site.url), site) == {"/a/x", "/b/x"} | {
        page + tail for page in ("/a/one", "/a/two", "/b/one") for tail in ("?q", "#f")
    }


def test_international_host_name(site, outside, resolver):
    resolver.add("xn--strae-oqa.test", outside.address)
    site["/"], outside["/"] = anchors(outside.url_as("Straße.test")), "here"
    assert broken(check(site.url, processes=1)) == set()
    assert outside.requests("/")[0].headers["host"] == f"xn--strae-oqa.test:{outside.port}"


@pytest.mark.parametrize("href", ["http://", "https://two words/", "http://[::1/", "http://127.0.0.1:99999/", "//:80"])
def test_invalid_url_is_broken(site, href):
    site["/"] = anchors(href)
    (link,) = check(site.url).broken
    assert (link.reason, link.sources[0].raw) == ("invalid-url", href)


def test_other_schemes_are_skipped(site):
    hrefs = ["MAILTO:a@b.test", "sms:+15550123", " JavaScript:go('/x')", "ftp://files.test/f", "magnet:?xt=urn:1"]
    site["/"] = (
        anchors(*hrefs, "about:blank", "vscode://file/x", "blob:null/1") + '<img src="data:image/gif;base64,R0">'
    )
    report = check(site.url, all=True)
    assert findings(report) == {}
    assert set(skipped(report).values()) == {"scheme"}
    assert site.targets == ["/"]


def test_web_page_cannot_have_local_files_checked(site, tmp_path):
    (tmp_path / "real.html").write_text(anchors(f"{site.url}/from-the-file"))
    urls = [(tmp_path / name).as_uri() for name in ("real.html", "unreal.html")]
    site["/"] = anchors(*urls)
    assert {link.url: link.reason for link in check(site.url).broken} == dict.fromkeys(urls, "invalid-url")
    assert site.targets == ["/"]


@pytest.mark.parametrize(
    ("markup", "target"),
    [
        ('<base href="/first/"><base href="/second/"><a href=x>', "/first/x"),
        ('<base target=_blank><base href="/with-href/"><a href=x>', "/with-href/x"),
        ('<a href=x>go</a><p><BASE HREF="/after/">', "/after/x"),
        ('<base href="sub/file"><a href=x>', "/dir/sub/x"),
        ('<base href="/b/"><a href="#">', "/b/"),
        ('<base href="/b/"><p style="background:url(x)">', "/b/x"),
        ('<base href="http://[bad"><a href=x>', "/dir/x"),
        ("<script>'<base href=/no/>'</script><a href=x>", "/dir/x"),
        ("<template><base href=/no/></template><a href=x>", "/dir/x"),
    ],
)
def test_base_element(site, markup, target):
    assert targets_for(site, markup) == [target]


def link_in(encoding, href, before=""):
    return f'{before}<a href="{href}">go</a>'.encode(encoding)


META_PRAGMA = '<meta http-equiv=Content-Type content="text/html; charset=euc-kr">'
ENCODED = {
    "header": ("; charset=Shift_JIS", link_in("sjis", "/あ?あ"), "/%E3%81%82?%82%A0"),
    "quoted header": ('; charset="koi8-r"', link_in("koi8-r", "/я?я"), "/%D1%8F?%D1"),
    "meta": ("", link_in("cp1251", "/я?я", "<meta charset=windows-1251>"), "/%D1%8F?%FF"),
    "meta pragma": ("", link_in("euc-kr", "/가?가", META_PRAGMA), "/%EA%B0%80?%B0%A1"),
    "header beats meta": ("; charset=utf-8", link_in("utf-8", "/ü?ü", "<meta charset=big5>"), "/%C3%BC?%C3%BC"),
    "latin-1 means 1252": ("; charset=iso-8859-1", link_in("cp1252", "/€?€"), "/%E2%82%AC?%80"),
    "unknown label": ("; charset=utf8mb4", link_in("utf-8", "/ü", "<meta charset=utf-8>"), "/%C3%BC"),
    "beyond the encoding": ("; charset=windows-1252", link_in("ascii", "/q?&#1103;"), "/q?%26%231103%3B"),
    "mark beats meta": ("", link_in("utf-8-sig", "/ü?ü", "<meta charset=gbk>"), "/%C3%BC?%C3%BC"),
    "utf-16le mark": ("; charset=utf-8", codecs.BOM_UTF16_LE + link_in("utf-16-le", "/ü?ü"), "/%C3%BC?%C3%BC"),
    "utf-16be mark": ("", codecs.BOM_UTF16_BE + link_in("utf-16-be", "/ü?ü"), "/%C3%BC?%C3%BC"),
    "meta cannot mean utf-16": ("", link_in("utf-8", "/ü", "<meta charset=utf-16>"), "/%C3%BC"),
    "bad bytes": ("; charset=utf-8", b"\xc3\xff\x00" + link_in("utf-8", "/ü"), "/%C3%BC"),
}


@pytest.mark.parametrize(("charset", "body", "target"), ENCODED.values(), ids=ENCODED)
def test_paths_are_utf8_and_queries_follow_the_page(site, charset, body, target):
    assert targets_for(site, Reply(body, type="text/html" + charset)) == [target]


def test_same_link_on_pages_with_different_encodings(site):
    site["/"] = anchors("/west", "/modern")
    site["/west"] = Reply(link_in("cp1252", "q?ü"), type="text/html; charset=windows-1252")
    site["/modern"] = anchors("q?ü")
    assert broken(check(site.url), site) == {"/q?%FC", "/q?%C3%BC"}
