import sys

import pytest

from antcrawl import check
from tests.support.cli import run_cli
from tests.support.findings import broken, entry, outcome
from tests.support.replies import anchors, moved


def test_site_with_its_own_authority(secure_site, authority):
    secure_site["/"] = anchors("/void", f"//{secure_site.host}/relative")
    assert broken(check(secure_site.url, ca_file=authority.file), secure_site) == {"/void", "/relative"}


def test_untrusted_start_names_the_way_out(secure_site):
    report = check(secure_site.url)
    assert (report.exit_code, secure_site.log) == (2, [])
    assert "certificate" in report.error
    assert "--ca-file" in report.error or "--insecure" in report.error


@pytest.mark.parametrize(("name", "expired", "word"), [("127.0.0.2", True, "expired"), ("a.test", False, "another")])
def test_bad_certificate_is_broken_unless_insecure(site, serve, authority, name, expired, word):
    bad = serve("127.0.0.2", tls=authority.context(name, expired=expired))
    site["/"], bad["/p"] = anchors(f"{bad.url}/p"), "here"
    report = check(site.url, ca_file=str(authority.file))
    assert outcome(report, "/p") == ("broken", "tls")
    assert word in entry(report, "/p").message
    assert bad.log == []
    assert broken(check(site.url, insecure=True)) == set()


def test_https_link_to_a_plain_port(site, outside):
    site["/"] = anchors(f"https://{outside.host}/p")
    assert outcome(check(site.url, max_retries=0), "/p") == ("broken", "tls")


def test_start_that_moves_up_to_https(site, secure_site, authority):
    site["/"], secure_site["/"], secure_site["/a"] = moved(secure_site.url, 308), anchors("/a"), anchors("/void")
    assert broken(check(site.url, ca_file=str(authority.file)), secure_site) == {"/void"}


def test_odd_reply_over_tls(secure_site, authority):
    page = anchors("/void").encode()
    secure_site["/"] = (
        b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\nA : b\r\n\r\n" % len(page) + page
    )
    assert broken(check(secure_site.url, ca_file=str(authority.file)), secure_site) == {"/void"}


@pytest.mark.skipif(sys.platform != "linux", reason="other systems keep their trust store outside OpenSSL")
def test_trust_store_of_the_system(secure_site, authority):
    secure_site["/"] = "home"
    assert run_cli("check", secure_site.url, env={"SSL_CERT_FILE": str(authority.file)}).code == 0
