import pytest

from antcrawl import check
from tests.support.findings import broken, entry, findings, outcome
from tests.support.replies import anchors, moved, status


@pytest.mark.parametrize("code", [301, 302, 303, 307, 308])
def test_link_is_judged_by_where_it_lands(site, code):
    site["/"] = anchors("/old", "/stale")
    site["/old"], site["/stale"], site["/new"] = moved("/new", code), moved("/void", code), "here"
    report = check(site.url, all=True)
    assert broken(report, site) == {"/stale"}
    assert (entry(report, "/old").redirected_to, entry(report, "/old").status) == (f"{site.url}/new", 200)
    assert (entry(report, "/stale").redirected_to, entry(report, "/stale").status) == (f"{site.url}/void", 404)


@pytest.mark.parametrize(
    ("location", "target"),
    [
        ("next", "/dir/next"),
        ("../up", "/up"),
        ("?page=2", "/dir/from?page=2"),
        ("//{host}/root", "/root"),
        ("\\back\\slash", "/back/slash"),
        ("/two words", "/two%20words"),
        ("/kept%2fas%7eis", "/kept%2fas%7eis"),
        ("/to#part", "/to"),
        ("/日本".encode().decode("latin-1"), "/%E6%97%A5%E6%9C%AC"),
        ("/gr\xfc\xdfe", "/gr%FC%DFe"),
        ("/find?q=\xf1", "/find?q=%F1"),
    ],
)
def test_location_is_read_as_a_browser_reads_it(site, location, target):
    site["/"], site["/dir/from"] = anchors("/dir/from"), moved(location.format(host=site.host))
    site[target] = '<p id="part">'
    assert broken(check(site.url)) == set()
    assert target in site.targets


def test_loops_of_every_shape(site, outside):
    site["/"] = anchors("/self", "/a", "/across", "/count?0")
    site["/self"] = moved("/self")
    site["/a"], site["/b"], site["/c"] = moved("/b"), moved("/c", 301), moved("/a", 307)
    site["/across"], outside["/back"] = moved(f"{outside.url}/back"), moved(f"{site.url}/across")
    for n in range(500):
        site[f"/count?{n}"] = moved(f"/count?{n + 1}")
    assert findings(check(site.url), site, "broken") == dict.fromkeys(
        ["/self", "/a", "/across", "/count?0"], "redirect-loop"
    )


def test_long_chain_is_not_a_loop(site):
    site["/"], site["/hop15"] = anchors("/hop0"), anchors("/void")
    for n in range(15):
        site[f"/hop{n}"] = moved(f"/hop{n + 1}")
    assert broken(check(site.url), site) == {"/void"}


def test_redirect_to_itself_that_sets_a_cookie(site):
    site["/"] = anchors("/gate")
    site["/gate"] = lambda request: (
        anchors("/void")
        if request.headers.get("cookie") == "seen=a/b=="
        else moved("/gate", headers={"Set-Cookie": "seen=a/b==; HttpOnly"})
    )
    assert broken(check(site.url), site) == {"/void"}


def test_cookie_survives_a_trip_through_another_host(site, outside, serve):
    consent = serve("127.0.0.4")
    site["/"] = anchors(f"{outside.url}/article")
    outside["/article"] = lambda request: (
        "text"
        if "ok=yes" in request.headers.get("cookie", "")
        else moved(f"{consent.url}/ask", headers={"Set-Cookie": "ok=yes"})
    )
    consent["/ask"] = moved(f"{outside.url}/article")
    assert broken(check(site.url)) == set()
    assert "cookie" not in consent.requests("/ask")[0].headers


def test_page_behind_several_redirects_is_read_once(site):
    site["/"] = anchors("/one", "/two", "/end/")
    site["/one"] = site["/two"] = moved("/end/")
    site["/end/"] = anchors("void")
    report = check(site.url)
    assert [source.page for source in entry(report, "/end/void").sources] == [f"{site.url}/end/"]
    assert report.summary.pages == 2


def test_links_resolve_against_the_final_url(site):
    site["/"], site["/latest"] = anchors("/latest"), moved("/v2/guide/intro?lang=en")
    site["/v2/guide/intro?lang=en"] = anchors("setup", "../api", "?lang=fr")
    assert broken(check(site.url), site) == {"/v2/guide/setup", "/v2/api", "/v2/guide/intro?lang=fr"}


def test_redirect_to_an_invalid_url_is_broken(site):
    site["/"], site["/p"] = anchors("/p"), moved("http://[oops/")
    assert broken(check(site.url), site) == {"/p"}


def test_redirect_to_an_app_is_not_broken(site):
    site["/"], site["/call"] = anchors("/call"), moved("tel:5550123")
    assert broken(check(site.url)) == set()
    assert "/call" in site.targets


def test_redirect_never_reads_a_local_file(site, tmp_path):
    (tmp_path / "local.html").write_text(anchors(f"{site.url}/from-the-file"))
    site["/"], site["/p"] = anchors("/p"), moved((tmp_path / "local.html").as_uri())
    assert entry(check(site.url, all=True), "/p").verdict != "ok"
    assert "/from-the-file" not in site.targets


def test_redirect_to_a_dead_host_is_broken(site, dead_url):
    site["/"], site["/p"] = anchors("/p"), moved(dead_url)
    assert outcome(check(site.url, max_retries=0), "/p") == ("broken", "connection")


def test_wall_at_the_end_of_a_redirect_off_the_site_is_unverified(site, outside):
    site["/"], site["/chat"], outside["/join"] = anchors("/chat"), moved(f"{outside.url}/join"), status(403)
    assert entry(check(site.url), "/chat").verdict == "unverified"


def test_refresh_header_is_a_link(site):
    site["/"] = status(200, {"Refresh": "0; url=/void"})
    assert broken(check(site.url), site) == {"/void"}


def test_link_to_the_middle_of_a_chain_has_its_own_entry(site):
    site["/"] = anchors("/first", "/second")
    site["/first"], site["/second"] = moved("/second"), moved("/void")
    report = check(site.url)
    assert findings(report, site) == {"/first": "http-status", "/second": "http-status"}
    assert {link.redirected_to for link in report.broken} == {f"{site.url}/void"}
