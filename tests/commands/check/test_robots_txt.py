"""How a check obeys robots.txt (RFC 9309)."""

import gzip

import pytest

from antcrawl import check
from tests.support.findings import broken, findings, skipped
from tests.support.replies import Reply, anchors, moved, sequence, status, text

SHUT = "User-agent: *\nDisallow: /shut\n"
ALL = "User-agent: *\n"

RULES = {
    "longest wins": (ALL + "Allow: /a\nDisallow: /a/b\nAllow: /a/b/c", ["/a/x", "/a/b/c"], ["/a/b", "/a/bx"]),
    "allow wins a tie": (ALL + "Disallow: /a\nAllow: /a\nDisallow: /b", ["/a"], ["/b"]),
    "end mark": (ALL + "Disallow: /*.pdf$", ["/a.pdf?v", "/a.pdfx", "/apdf"], ["/d/a.pdf"]),
    "queries": (ALL + "Disallow: /*?*id=\nDisallow: /s?", ["/id=1", "/s"], ["/p?a&id=1", "/s?q"]),
    "paths keep their case": (ALL + "Disallow: /Shut", ["/shut"], ["/Shut"]),
    "escapes": (ALL + "Disallow: /ü\nDisallow: /%c3%a9", ["/u"], ["/%C3%BC", "/%C3%A9"]),
    "empty rule": (ALL + "Disallow:\nDisallow: /b", ["/a"], ["/b"]),
    "old line ends": ("USER-AGENT : * # all\rdisallow:/b # no\r", ["/a"], ["/b"]),
    "mark and windows line ends": ("\ufeffuser-agent: *\r\n\r\nDisallow: /b\r\n", ["/a"], ["/b"]),
    "own group replaces *": (ALL + "Disallow: /a\nUser-agent: ANTCRAWL\nDisallow: /b", ["/a"], ["/b"]),
    "own empty group": (ALL + "Disallow: /a\nUser-agent: antcrawl\nDisallow:", ["/a"], []),
    "groups merge": ("User-agent: antcrawl\nDisallow: /b\nUser-agent: antcrawl\nDisallow: /c", ["/a"], ["/b", "/c"]),
    "shared group": ("User-agent: antcrawl\nUser-agent: other\nDisallow: /b", ["/a"], ["/b"]),
    "similar names": ("User-agent: crawl\nUser-agent: antcrawler\nDisallow: /a\n" + SHUT, ["/a"], ["/shut"]),
    "rule outside a group": ("Disallow: /a\n" + SHUT, ["/a"], ["/shut"]),
    "rule near 500 KiB": (ALL + ("#" * 99 + "\n") * 5100 + "Disallow: /b\n", ["/a"], ["/b"]),
    "rule in an oversized file": (SHUT + ("#" * 99 + "\n") * 30_000, ["/a"], ["/shut"]),
    "many wildcards": (ALL + "Disallow: /" + "*a" * 30 + "*b", ["/" + "a" * 90], ["/" + "a" * 90 + "b"]),
}


@pytest.mark.parametrize(("rules", "allowed", "forbidden"), RULES.values(), ids=RULES)
def test_rules(site, rules, allowed, forbidden):
    site["/robots.txt"], site["/"] = text(rules), anchors(*allowed, *forbidden)
    site.offer(*allowed)
    report = check(site.url, all=True)
    assert skipped(report, site) == dict.fromkeys(forbidden, "robots")
    assert sorted(site.targets) == sorted(["/", *allowed])


def test_robots_txt_is_fetched_first_and_once(site):
    starts = [f"/{n}" for n in range(12)]
    site.offer(*starts)
    check([site.url + start for start in starts])
    assert site.log[0].target == "/robots.txt"
    assert len(site.requests("/robots.txt")) == 1


@pytest.mark.parametrize("answer", [*(Reply(SHUT, code) for code in (400, 401, 403, 410)), moved("/robots.txt")])
def test_unavailable_robots_txt_allows(site, answer):
    site["/robots.txt"], site["/"] = answer, anchors("/shut")
    assert broken(check(site.url), site) == {"/shut"}


@pytest.mark.parametrize("code", [500, 503])
def test_failing_robots_txt_forbids_and_says_so(site, code):
    site["/robots.txt"], site["/"] = status(code), "home"
    report = check(site.url, max_retries=0)
    assert (report.exit_code, site.targets) == (2, [])
    assert "robots.txt" in report.error
    assert str(code) in report.error


def test_passing_failure_of_robots_txt_is_retried(site):
    site["/robots.txt"], site["/"] = sequence(status(502), text(SHUT)), anchors("/shut", "/void")
    assert broken(check(site.url), site) == {"/void"}


def test_forbidden_start_names_the_way_out(site):
    site["/robots.txt"], site["/"] = text(ALL + "Disallow: /"), "home"
    report = check(site.url)
    assert (report.exit_code, site.targets) == (2, [])
    assert "--robots" in report.error


def test_five_redirects_to_another_host_are_followed(site, outside):
    site["/robots.txt"], site["/"] = moved(f"{outside.url}/1", 301), anchors("/shut", "/void")
    for n in range(1, 5):
        outside[f"/{n}"] = moved(f"/{n + 1}")
    outside["/5"] = text(SHUT)
    assert broken(check(site.url), site) == {"/void"}


@pytest.mark.parametrize(
    "answer",
    [
        Reply(SHUT, type="text/html"),
        Reply(SHUT, type="application/octet-stream"),
        Reply(b"# caf\xe9\n" + SHUT.encode(), type=None),
        Reply(gzip.compress(SHUT.encode()), type="text/plain", headers={"Content-Encoding": "gzip"}),
    ],
)
def test_robots_txt_counts_however_it_is_served(site, answer):
    site["/robots.txt"], site["/"] = answer, anchors("/shut", "/void")
    assert broken(check(site.url), site) == {"/void"}


def test_redirect_to_a_forbidden_url_is_not_followed(site):
    site["/robots.txt"], site["/"], site["/p"] = text(SHUT), anchors("/p"), moved("/shut")
    assert broken(check(site.url)) == set()
    assert site.targets == ["/", "/p"]


def test_host_where_the_start_lands_has_its_own_rules(site, outside):
    site["/"] = moved(outside.url)
    outside["/robots.txt"], outside["/"] = text(SHUT), anchors("/shut", "/void")
    assert broken(check(site.url), outside) == {"/void"}


@pytest.mark.parametrize(
    ("mode", "ours", "theirs"), [("off", True, True), ("site", False, True), ("all", False, False)]
)
def test_modes(site, outside, mode, ours, theirs):
    site["/robots.txt"] = outside["/robots.txt"] = text(SHUT)
    site["/"] = anchors("/shut", f"{outside.url}/shut")
    check(site.url, robots=mode)
    assert ("/shut" in site.targets, "/shut" in outside.targets) == (ours, theirs)
    assert bool(outside.requests("/robots.txt")) == (mode == "all")


def test_unreachable_robots_txt_does_not_hide_a_dead_host(site, resolver, secure_site, dead_url):
    resolver.fail("vanished.test")
    reasons = {"http://vanished.test/p": "dns", f"{secure_site.url}/p": "tls", f"{dead_url}/p": "connection"}
    site["/"] = anchors(*reasons)
    assert findings(check(site.url, robots="all", max_retries=0, processes=1), verdict="broken") == reasons


def test_user_agent_is_honest(site):
    site["/"] = "home"
    check(site.url)
    (agent,) = {request.headers["user-agent"] for request in site.log}
    assert "antcrawl/" in agent


def test_own_user_agent_is_sent_and_picks_the_group(site, outside):
    site["/robots.txt"] = text("User-agent: antcrawl\nDisallow: /a\nUser-agent: docsbot\nDisallow: /b")
    site["/"], outside["/"] = anchors("/a", "/b", outside.url), "here"
    assert broken(check(site.url, user_agent="DocsBot/2.1 (nightly)"), site) == {"/a"}
    assert {request.headers["user-agent"] for request in site.log + outside.log} == {"DocsBot/2.1 (nightly)"}
