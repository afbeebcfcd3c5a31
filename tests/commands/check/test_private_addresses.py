"""A site that is not on loopback cannot make the checker connect to loopback.

Such a site is played by a folder, or by a name that only the proxy knows. Every link leads to a listener of the
test's own, so a guard that failed would reach nothing else.
"""

import ipaddress

import pytest

from antcrawl import check
from tests.support.findings import broken, outcome, skipped
from tests.support.folders import write_files
from tests.support.replies import anchors, moved

SPELLINGS = ["127.0.0.1", "127.1", "0x7f.0.0.1", "0177.0.0.1", "[::ffff:127.0.0.1]", "localhost", "inner.test"]


@pytest.mark.parametrize("name", [*SPELLINGS, str(int(ipaddress.ip_address("127.0.0.1")))])
def test_loopback_is_closed_however_it_is_spelled(site, resolver, tmp_path, name):
    resolver.add("inner.test", site.address)
    write_files(tmp_path, {"index.html": anchors(site.url_as(name) + "/p")})
    report = check(str(tmp_path), all=True, processes=1)
    assert outcome(report, "/p") == ("skipped", "private-address")
    assert site.connections == 0


def test_robots_txt_is_not_fetched_from_a_closed_address(site, tmp_path):
    write_files(tmp_path, {"index.html": anchors(f"{site.url}/p")})
    assert outcome(check(str(tmp_path), all=True, robots="all"), "/p") == ("skipped", "private-address")
    assert site.connections == 0


def test_allow_private(site, tmp_path):
    write_files(tmp_path, {"index.html": anchors(f"{site.url}/void")})
    assert broken(check(str(tmp_path), allow_private=True), site) == {"/void"}


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost", "dev.test"])
def test_start_on_loopback_opens_loopback(site, outside, resolver, name):
    resolver.add("dev.test", site.address)
    site["/"] = anchors(f"{outside.url}/void")
    assert broken(check(site.url_as(name), processes=1), outside) == {"/void"}


@pytest.mark.parametrize("direct", [False, True])
def test_public_site_cannot_link_or_redirect_to_loopback(site, outside, http_proxy, monkeypatch, direct):
    http_proxy.names["public.test"] = site.address
    monkeypatch.setenv("http_proxy", http_proxy.url)
    monkeypatch.setenv("no_proxy", outside.address if direct else "")
    site["/"], site["/hop"] = anchors(f"{outside.url}/link", "/hop"), moved(f"{outside.url}/landing")
    start = site.url_as("public.test")
    report = check(start, all=True, processes=1)
    assert skipped(report, start) == dict.fromkeys([f"{outside.url}/link", "/hop"], "private-address")
    assert outside.connections == 0


def test_public_start_that_redirects_to_loopback_opens_nothing(site, outside, http_proxy):
    http_proxy.names["public.test"] = site.address
    site["/"], outside["/"] = moved(outside.url), "inner"
    report = check(site.url_as("public.test"), proxy=http_proxy.url, processes=1)
    assert (report.exit_code, outside.connections) == (2, 0)
    assert "--allow-private" in report.error
