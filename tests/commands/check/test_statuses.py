"""From a status code or a failed connection to a verdict."""

import socket

import pytest

from antcrawl import check
from tests.support.findings import broken, entry, findings, outcome
from tests.support.replies import Reply, anchors, drip, silence, status


def echo_status(request):
    return status(int(request.target[1:]) if request.target[1:].isdigit() else 404)


@pytest.mark.parametrize("code", [200, 201, 202, 203, 204, 206])
def test_any_2xx_is_ok(site, code):
    site["/"], site["/p"] = anchors("/p"), status(code)
    report = check(site.url, all=True)
    link = entry(report, "/p")
    assert (link.verdict, link.reason, link.status, report.exit_code) == ("ok", None, code, 0)


@pytest.mark.parametrize("code", [400, 401, 403, 404, 410, 418, 500, 502, 503, 504])
def test_errors_on_the_site_are_broken(site, code):
    site["/"], site.fallback = anchors(f"/{code}"), echo_status
    report = check(site.url, max_retries=0)
    assert findings(report, site, "broken") == {f"/{code}": "http-status"}
    assert report.broken[0].status == code
    assert str(code) in report.broken[0].message
    assert report.exit_code == 1


@pytest.mark.parametrize(
    ("code", "verdict"),
    [(code, "broken") for code in (404, 405, 410)]
    + [(code, "unverified") for code in (400, 401, 403, 406, 500, 502, 522, 999)],
)
def test_errors_on_outside_hosts(site, outside, code, verdict):
    site["/"], outside.fallback = anchors(f"{outside.url}/{code}"), echo_status
    report = check(site.url, max_retries=0)
    assert [(link.verdict, link.status) for link in report.links] == [(verdict, code)]
    assert report.exit_code == (1 if verdict == "broken" else 0)


def test_429_is_unverified_even_on_the_site(site):
    site["/"], site["/p"] = anchors("/p"), status(429)
    assert outcome(check(site.url, max_retries=0), "/p") == ("unverified", "rate-limited")


def test_bot_wall_is_named(site, outside):
    site["/"] = anchors(f"{outside.url}/p")
    outside["/p"] = Reply("<title>Just a moment...</title>", 403, headers={"cf-mitigated": "challenge"})
    assert outcome(check(site.url), "/p") == ("unverified", "blocked")


@pytest.mark.parametrize("to_head", [status(400), status(403), status(404), status(501), b"", b"nonsense\r\n\r\n"])
def test_only_a_get_may_condemn(site, outside, to_head):
    site["/"] = f'<img src="/a.png"><img src="{outside.url}/b.png">' + anchors("/c.zip")
    site["/a.png"] = site["/c.zip"] = outside["/b.png"] = lambda request: (
        to_head if request.method == "HEAD" else Reply(b"data", type="application/octet-stream")
    )
    report = check(site.url, max_retries=0)
    assert broken(report) == set()
    assert report.summary.ok == 4


def test_requests_accept_what_a_browser_accepts(site, outside):
    def serving(*types):
        return lambda request: status(200 if any(kind in request.headers["accept"] for kind in types) else 406)

    site["/"] = anchors(f"{outside.url}/page") + '<img src="/pic"><script src="/code"></script>'
    outside["/page"] = serving("text/html")
    site["/pic"], site["/code"] = serving("image/", "*/*"), serving("*/*")
    report = check(site.url)
    assert (broken(report), report.summary.ok) == (set(), 4)


def test_links_on_an_error_page_are_not_followed(site):
    site["/"], site["/lost"] = anchors("/lost"), Reply(anchors("/suggestion"), 404)
    assert broken(check(site.url), site) == {"/lost"}
    assert "/suggestion" not in site.targets


def test_refused_connection_is_broken(site, dead_url):
    site["/"] = anchors(f"{dead_url}/a", f"{dead_url}/b")
    report = check(site.url, max_retries=0)
    assert findings(report, dead_url, "broken") == {"/a": "connection", "/b": "connection"}
    assert report.broken[0].status is None
    assert "refused" in report.broken[0].message.lower()


@pytest.mark.parametrize(("code", "verdict"), [(socket.EAI_NONAME, "broken"), (socket.EAI_AGAIN, "unverified")])
def test_unknown_host_is_told_from_a_failing_resolver(site, resolver, code, verdict):
    resolver.fail("vanished.test", code)
    site["/"] = anchors("http://vanished.test/p")
    assert outcome(check(site.url, max_retries=0, processes=1), "/p") == (verdict, "dns")


def test_second_address_of_a_host_is_tried(site, outside, resolver):
    resolver.add("twin.test", "127.0.0.3", outside.address)
    site["/"], outside["/p"] = anchors(outside.url_as("twin.test") + "/p"), "here"
    assert broken(check(site.url, max_retries=0, processes=1)) == set()
    assert outside.targets == ["/p"]


def test_silence_is_broken_on_the_site_and_unverified_outside(simulation):
    site, outside = simulation.serve(), simulation.serve("127.0.0.2")
    site["/"] = anchors("/ours", f"{outside.url}/theirs")
    site["/ours"] = outside["/theirs"] = silence
    report = simulation.check(site.url, timeout=0.7, max_retries=0)
    assert outcome(report, "/ours") == ("broken", "timeout")
    assert outcome(report, "/theirs") == ("unverified", "timeout")


def test_page_that_drips_for_ever_meets_the_request_limit(site):
    site["/"], site["/p"] = anchors("/p"), Reply(drip())
    assert outcome(check(site.url, max_request_time=0.7, max_retries=0), "/p") == ("broken", "timeout")
