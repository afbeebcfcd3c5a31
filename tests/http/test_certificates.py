"""Chains that stop short, and certificates near their end."""

import datetime
import ssl

import pytest
import trustme
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.x509.oid import AuthorityInformationAccessOID

from antcrawl import check
from tests.support.findings import entry, outcome
from tests.support.replies import Reply, anchors


class Chain:
    """A root that the run trusts, and servers that send only their own certificate."""

    def __init__(self, folder, serve):
        self.root, self.file = trustme.CA(), folder / "root.pem"
        self.root.cert_pem.write_to_path(self.file)
        self.repository = serve("127.0.0.4")
        self._folder, self._serve = folder, serve

    def server(self, issuer, name="127.0.0.2", days=90, names_issuer=True):
        authority = x509.load_pem_x509_certificate(issuer.cert_pem.bytes())
        self.repository["/issuer.der"] = Reply(authority.public_bytes(serialization.Encoding.DER), type=None)
        issued = issuer.issue_cert(name, not_after=datetime.datetime.now(datetime.UTC) + datetime.timedelta(days))
        leaf = x509.load_pem_x509_certificate(issued.cert_chain_pems[0].bytes())
        builder = x509.CertificateBuilder(
            leaf.issuer,
            leaf.subject,
            leaf.public_key(),
            leaf.serial_number,
            leaf.not_valid_before_utc.replace(tzinfo=None),
            leaf.not_valid_after_utc.replace(tzinfo=None),
            list(leaf.extensions),
        )
        if names_issuer:
            where = x509.UniformResourceIdentifier(f"{self.repository.url}/issuer.der")
            access = x509.AccessDescription(AuthorityInformationAccessOID.CA_ISSUERS, where)
            builder = builder.add_extension(x509.AuthorityInformationAccess([access]), critical=False)
        leaf = builder.sign(serialization.load_pem_private_key(issuer.private_key_pem.bytes(), None), hashes.SHA256())
        path = self._folder / "server.pem"
        path.write_bytes(issued.private_key_pem.bytes() + leaf.public_bytes(serialization.Encoding.PEM))
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        context.load_cert_chain(path)
        server = self._serve("127.0.0.2", tls=context)
        server.offer("/p", "/q")
        return server


@pytest.fixture
def chain(tmp_path, serve):
    return Chain(tmp_path, serve)


def test_missing_intermediate_is_unverified_and_gets_no_credentials(site, chain):
    server = chain.server(chain.root.create_child_ca())
    site["/"] = anchors(f"{server.url}/p", f"{server.url}/q")
    report = check(site.url, ca_file=chain.file, auth="ann:secret", auth_host=server.host, external_concurrency=1)
    assert outcome(report, "/p") == outcome(report, "/q") == ("unverified", "tls")
    assert entry(report, "/p").message.startswith("the server leaves out its intermediate")
    assert chain.repository.targets == ["/issuer.der"]
    assert [(request.method, "authorization" in request.headers) for request in server.log] == [("HEAD", False)]


@pytest.mark.parametrize(
    ("make", "word"),
    [
        (lambda chain: chain.server(trustme.CA()), "not trusted"),
        (lambda chain: chain.server(trustme.CA().create_child_ca()), "not trusted"),
        (lambda chain: chain.server(chain.root.create_child_ca(), days=-1), "expired"),
        (lambda chain: chain.server(chain.root.create_child_ca(), name="other.test"), "another"),
        (lambda chain: chain.server(chain.root.create_child_ca(), names_issuer=False), "intermediate"),
    ],
)
def test_certificate_that_a_browser_would_refuse_too_is_broken(site, chain, make, word):
    server = make(chain)
    site["/"] = anchors(f"{server.url}/p")
    report = check(site.url, ca_file=chain.file)
    assert (outcome(report, "/p"), server.log) == (("broken", "tls"), [])
    assert word in entry(report, "/p").message


def test_intermediate_that_cannot_be_had_leaves_a_doubt(site, chain):
    server = chain.server(chain.root.create_child_ca())
    site["/"], chain.repository["/issuer.der"] = anchors(f"{server.url}/p"), "no certificate"
    report = check(site.url, ca_file=chain.file)
    assert outcome(report, "/p") == ("unverified", "tls")
    assert "probably" in entry(report, "/p").message


def test_no_external_fetches_no_intermediate(chain):
    report = check(chain.server(chain.root.create_child_ca()).url, ca_file=chain.file, no_external=True)
    assert (report.exit_code, chain.repository.log) == (2, [])
    assert "intermediate" in report.error


@pytest.mark.parametrize(("days", "warned"), [(5, ["/p"]), (30, [])])
def test_certificate_near_its_end_is_named_once(site, chain, days, warned):
    server = chain.server(chain.root, days=days)
    site["/"] = anchors(f"{server.url}/q", f"{server.url}/p")
    report = check(site.url, ca_file=chain.file)
    found = [(link.url, warning.code) for link in report.links for warning in link.warnings]
    assert (found, report.exit_code) == ([(server.url + path, "certificate-expiry") for path in warned], 0)
