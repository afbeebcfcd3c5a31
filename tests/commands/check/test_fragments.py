import pytest

from antcrawl import check
from tests.support.findings import broken, entry, findings, outcome
from tests.support.replies import Reply, anchors, moved

SCRIPT = '<script src="data:,"></script>'


@pytest.mark.parametrize(
    ("page", "fragment"),
    [
        ("<H2 ID=plain>", "plain"),
        ('<p id="two words">', "two words"),
        ('<p id="two words">', "two%20words"),
        ('<p id="two%20words">', "two%20words"),
        ('<p id="見出し">', "見出し"),
        ('<p id="見出し">', "%e8%a6%8b%e5%87%ba%e3%81%97"),
        ('<p id="&lt;init&gt;(int[])">', "%3Cinit%3E(int%5B%5D)"),
        ('<p id="100%">', "100%"),
        ('<p id="a+b">', "a+b"),
        ('<p id="a#b">', "a#b"),
        ('<p id="/route">', "/route"),
        ('<a id="one" name="two"></a>', "two"),
        ('<svg><g id="shape"/></svg>', "shape"),
        ('<html id="root"><body>', "root"),
        ("<p>", ""),
        ("<p>", "ToP"),
        ("<p>", "%74op"),
        ("<p>", ":~:text=a,b&text=c"),
        ('<p id="x">', "x:~:text=absent"),
        ('<a id="user-content-usage"></a>' + SCRIPT, "usage"),
        ('<a name="user-content-usage"></a>' + SCRIPT, "usage"),
    ],
)
def test_fragment_that_a_browser_finds(site, page, fragment):
    site["/"], site["/p"] = anchors(f"/p#{fragment}", "/p#absent"), page
    assert broken(check(site.url), site) == {"/p#absent"}


@pytest.mark.parametrize(
    ("page", "fragment"),
    [
        ('<p id="Usage">', "usage"),
        ('<p id="a b">', "a+b"),
        ('<p id="a">', "%2561"),
        ('<p id=" x ">', "x"),
        ('<p class="x">', "x"),
        ('<meta name="x"><div name="x"><textarea name="x"></textarea>', "x"),
        ('<!-- <p id="x"> -->', "x"),
        ('<textarea><p id="x"></textarea>', "x"),
        ('<template><p id="x"></template>', "x"),
        ('<iframe srcdoc="<p id=x>"></iframe>', "x"),
        ('<p id="user-content-x">', "x"),
        ("<p>", "%ff"),
        ("", "x"),
        (SCRIPT, "x"),
    ],
)
def test_fragment_that_a_browser_does_not_find(site, page, fragment):
    site["/"], site["/p"] = anchors(f"/p#{fragment}"), page
    report = check(site.url)
    assert findings(report, site, "broken") == {f"/p#{fragment}": "missing-fragment"}
    assert report.broken[0].status == 200


def test_text_directive_does_not_excuse_a_missing_id(site):
    site["/"] = anchors("#absent:~:text=go")
    assert [link.reason for link in check(site.url).broken] == ["missing-fragment"]


@pytest.mark.parametrize("fragment", ["/", "/users/7?tab=a", "!/inbox", "!page=2"])
def test_script_route_is_unverified(site, fragment):
    site["/"], site["/app"] = anchors(f"/app#{fragment}"), SCRIPT
    report = check(site.url)
    assert outcome(report, f"#{fragment}") == ("unverified", "script-fragment")
    assert report.exit_code == 0


@pytest.mark.parametrize(
    ("kind", "fragment"),
    [("application/pdf", "nameddest=x"), ("video/mp4", "t=10,20"), ("text/plain", "line=3"), ("font/eot", "iefix")],
)
def test_fragments_of_other_types_are_not_ids(site, kind, fragment):
    site["/"], site["/f"] = anchors(f"/f#{fragment}"), Reply(b"data", type=kind)
    report = check(site.url)
    assert (broken(report), report.summary.ok) == (set(), 2)


@pytest.mark.parametrize(("typed", "meant"), [("instalation", "installation"), ("Options", "options")])
def test_nearest_fragment_is_suggested(site, typed, meant):
    site["/"] = '<p id="introduction"><p id="installation"><p id="options">' + anchors(f"#{typed}")
    assert f"#{meant}" in entry(check(site.url), f"#{typed}").message


def test_fragment_is_looked_for_where_a_redirect_lands(site):
    site["/"], site["/old"], site["/new"] = anchors("/old#kept", "/old#cut"), moved("/new", 301), '<p id="kept">'
    assert broken(check(site.url), site) == {"/old#cut"}


def test_fragment_in_a_location_replaces_that_of_the_link(site):
    site["/"], site["/old"], site["/new"] = anchors("/old#before"), moved("/new#now"), '<p id="now">'
    assert broken(check(site.url)) == set()
    assert "/new" in site.targets


def test_missing_page_is_one_entry_whatever_its_fragments(site):
    site["/"] = anchors("/void#a", "/void#b", "/void")
    report = check(site.url)
    assert broken(report, site) == {"/void"}
    assert sorted(source.raw for source in report.broken[0].sources) == ["/void", "/void#a", "/void#b"]


@pytest.mark.parametrize("where", ["site", "outside"])
def test_fragment_met_after_its_unfollowed_page_was_checked(request, site, where):
    host = request.getfixturevalue(where)
    url = f"{host.url}/elsewhere"
    host["/elsewhere"] = '<p id="real">'

    def later_page(_):
        host.wait_for("/elsewhere")
        return anchors("last")

    site["/docs/"], site["/docs/next"] = anchors(url, "next"), later_page
    site["/docs/last"] = anchors(f"{url}#real", f"{url}#unreal")
    assert broken(check(f"{site.url}/docs/")) == {f"{url}#unreal"}


def test_page_is_fetched_once_for_all_its_fragments(site):
    site["/"] = anchors(*(f"/p#s{n}" for n in range(50)))
    site["/p"] = "".join(f"<p id=s{n}>" for n in range(49)) + anchors("/#back")
    assert broken(check(site.url), site) == {"/p#s49", "/#back"}
    assert site.targets == ["/", "/p"]


def test_no_fragments(site):
    site["/"] = anchors("#absent", "#/route", "/void#x")
    assert broken(check(site.url, no_fragments=True), site) == {"/void"}


def test_fragment_of_an_svg_sprite(site):
    site["/"] = (
        '<svg><use href="/icons.svg#home"/><use href="#absent"/></svg><img src="/icons.svg#svgView(viewBox(0,0,1,1))">'
    )
    site["/icons.svg"] = Reply(
        '<svg xmlns="http://www.w3.org/2000/svg"><symbol id="home"/></svg>', type="image/svg+xml"
    )
    assert broken(check(site.url), site) == {"/#absent"}


def test_an_icon_may_be_in_a_sprite_that_a_script_loads(site):
    icon = '<script>load()</script><svg><use href="#ant"/></svg>'
    site["/"] = "<p>" + "Talk to us here. " * 60 + icon + anchors("#gone")
    report = check(site.url)
    assert (outcome(report, "#ant")[0], outcome(report, "#gone")[0]) == ("unverified", "broken")


@pytest.mark.parametrize(("script", "verdict"), [("<script>route()</script>", "unverified"), ("", "broken")])
@pytest.mark.parametrize("route", ["room/12-general/topic", "inbox?page=2"])
def test_a_route_without_a_leading_slash_needs_a_script(site, script, verdict, route):
    site["/"], site["/p"] = anchors(f"/p#{route}", "/p#gone"), "<p>" + "Talk to us here. " * 60 + script
    report = check(site.url)
    assert (outcome(report, route)[0], outcome(report, "#gone")[0]) == (verdict, "broken")
