"""One public site on ports 80 and 443, played through a proxy."""

from pathlib import Path
from types import SimpleNamespace

import pytest

from antcrawl import check
from tests.support.findings import broken
from tests.support.replies import Reply, anchors, moved, text


@pytest.fixture
def docs(serve, authority, http_proxy, resolver):
    plain, secure = serve(), serve(tls=authority.context("docs.test", "www.docs.test"))
    for name in ("docs.test", "www.docs.test"):
        resolver.fail(name)
        http_proxy.servers |= {(name, 80): plain, (name, 443): secure}
    options = {"proxy": http_proxy.url, "ca_file": authority.file, "processes": 1, "max_retries": 0}
    return SimpleNamespace(plain=plain, secure=secure, check=lambda start, **more: check(start, **options, **more))


@pytest.mark.parametrize("start", ["docs.test/guide/", "DOCS.test:443/guide/"])
def test_name_without_a_scheme_means_https(docs, start):
    docs.secure["/guide/"] = anchors("void")
    assert broken(docs.check(start)) == {"https://docs.test/guide/void"}


def test_host_scope_ignores_the_scheme(docs):
    docs.secure["/"], docs.plain["/old"] = anchors("http://docs.test:80/old"), anchors("void")
    assert broken(docs.check("https://docs.test/", scope="host", no_external=True)) == {"http://docs.test/void"}


def test_each_scheme_has_its_own_robots_txt(docs):
    docs.secure["/"] = anchors("/a", "/b", "http://docs.test/a", "http://docs.test/b")
    docs.secure["/robots.txt"] = text("User-agent: *\nDisallow: /a")
    docs.plain["/robots.txt"] = text("User-agent: *\nDisallow: /b")
    assert broken(docs.check("https://docs.test/", scope="host")) == {"https://docs.test/b", "http://docs.test/a"}


def test_secrets_follow_the_start_up_to_https_and_www(docs):
    docs.plain["/"], docs.secure["/"] = moved("https://www.docs.test/", 301), anchors("/void")
    assert broken(docs.check("http://docs.test/", header=["X-Key: k"])) == {"https://www.docs.test/void"}
    assert {request.headers.get("x-key") for request in docs.secure.log} == {"k"}


def test_secrets_and_secure_cookies_never_go_down_on_the_same_host(docs):
    docs.secure["/"] = Reply(anchors("/down", "http://docs.test/a"), headers={"Set-Cookie": "sid=1; Secure"})
    docs.secure["/down"] = moved("http://docs.test/b")
    docs.check("https://docs.test/", header=["X-Key: k"], auth="ann:pw", scope="host")
    assert set(docs.plain.targets) == {"/a", "/b"}
    assert not any({"x-key", "authorization", "cookie"} & request.headers.keys() for request in docs.plain.log)
    assert docs.secure.requests("/down")[0].headers["cookie"] == "sid=1"


def test_a_session_and_a_starts_token_never_go_down_either(docs):
    Path("jar").write_text("docs.test\tFALSE\t/\tFALSE\t0\tsid\t1\n")
    docs.secure["/?token=Hush12"] = anchors("/down", "http://docs.test/a?token=Hush12")
    docs.secure["/down"] = moved("http://docs.test/b")
    docs.check("https://docs.test/?token=Hush12", cookies="jar", scope="host")
    assert docs.plain.targets == ["/b"] and not any("cookie" in request.headers for request in docs.plain.log)
    assert docs.secure.requests("/down")[0].headers["cookie"] == "sid=1"


def test_site_without_tls_is_checked_whole_though_it_links_to_its_https_twin(site):
    twin = site.url.replace("http:", "https:") + "/"
    site.routes.update({"/": anchors(twin, "/0"), **{f"/{n}": anchors(f"/{n + 1}") for n in range(30)}})
    report = check(site.url, processes=1, max_retries=0, timeout=1)
    assert report.summary.complete
    assert {link.url for link in report.links} == {twin, site.url + "/30"}
