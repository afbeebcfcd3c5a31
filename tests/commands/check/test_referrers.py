import pytest

from antcrawl import check
from antcrawl.policy.referrers import referrer_for
from tests.support.replies import anchors, moved, sequence, status


def referrers(server, target):
    return [request.headers.get("referer") for request in server.requests(target)]


@pytest.mark.parametrize(
    ("page", "url", "sent"),
    [
        ("https://ann:pw@a.test/p?q", "https://a.test/x", "https://a.test/p?q"),
        ("https://a.test/p?q", "https://a.test:8443/x", "https://a.test/"),
        ("https://a.test/p?q", "https://a.test.b.test/x", "https://a.test/"),
        ("http://a.test/p", "https://a.test/x", "http://a.test/"),
        ("https://a.test/p", "http://a.test/x", ""),
        ("https://a.test/" + "p" * 5000, "https://a.test/x", "https://a.test/"),
        ("file:///home/ann/p.html", "https://a.test/x", ""),
    ],
)
def test_the_default_policy(page, url, sent):
    assert referrer_for(page, url) == sent


def test_each_link_names_its_page_and_outsiders_learn_only_the_origin(site, outside):
    page = site.url + "/p?secret"
    site["/"], site["/p?secret"] = anchors(page), anchors("/again", "/hop", "/away", outside.url + "/x")
    site["/again"], site["/hop"], site["/away"] = (
        sequence(status(500), "here"),
        moved("/end"),
        moved(outside.url + "/y"),
    )
    check(site.url)
    assert referrers(site, "/") == [None]
    assert referrers(site, "/again") + referrers(site, "/end") == [page] * 3
    assert referrers(outside, "/x") + referrers(outside, "/y") == [site.url + "/"] * 2
    assert outside.log[0].headers["accept-language"].startswith("en")


def test_after_a_resume_the_origin_stands_in(site):
    site["/docs/"], site["/docs/a"] = anchors("a"), "here"
    check(site.url + "/docs/", store="s.antcrawl", max_pages=1)
    check(site.url + "/docs/", store="s.antcrawl")
    assert referrers(site, "/docs/a") == [site.url + "/"]


@pytest.mark.parametrize(("base_url", "sent"), [(None, None), ("http://site.test/docs/", "http://site.test/")])
def test_a_file_is_named_only_by_where_it_is_published(outside, tmp_path, base_url, sent):
    (tmp_path / "index.html").write_text(anchors(outside.url + "/x"))
    check("index.html", base_url=base_url, allow_private=True)
    assert referrers(outside, "/x") == [sent]


@pytest.mark.parametrize(("header", "sent"), [("Referer: http://b.test/", "http://b.test/"), ("Referer:", None)])
def test_the_users_header_wins(site, header, sent):
    site["/"] = anchors("/a")
    check(site.url, header=[header])
    assert referrers(site, "/a") == [sent]
