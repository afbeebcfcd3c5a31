import ssl
import sys

import pytest
import trustme

from antcrawl import check, fetch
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


@pytest.mark.parametrize(
    ("suite", "opens"),
    [("AES128-GCM-SHA256", True), ("AES256-SHA", True), ("ECDHE-RSA-AES128-SHA", True), ("AES128-SHA256", False)],
)
def test_the_cipher_suites_are_chromiums(serve, suite, opens):
    context, root = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), trustme.CA()
    root.issue_cert("127.0.0.1", key_type=trustme.KeyType.RSA).configure_cert(context)
    root.cert_pem.write_to_path("root.pem")
    context.maximum_version = ssl.TLSVersion.TLSv1_2
    context.set_ciphers(suite)
    old = serve(tls=context)
    old["/"] = "here"
    assert fetch(old.url, ca_file="root.pem", max_retries=0).ok is opens


def test_an_intermediate_in_the_file_is_trusted_but_not_its_siblings(serve):
    root = trustme.CA()
    ours, theirs = root.create_child_ca(), root.create_child_ca()
    ours.cert_pem.write_to_path("ours.pem")
    for issuer, reason in ((ours, None), (theirs, "tls")):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        issuer.issue_cert("127.0.0.1").configure_cert(context)
        assert fetch(serve(tls=context).url, ca_file="ours.pem").reason == reason
