"""Warns of a certificate that is about to expire."""

import time
from collections.abc import Iterable, Sequence

from antcrawl.index.destinations import Destination
from antcrawl.index.index import Index
from antcrawl.model.finding import Finding
from antcrawl.model.urls import host_of
from antcrawl.ruleset.rule import LinkRule

_SOON = 14 * 86_400


class CertificateExpiry(LinkRule):
    """Once it has expired, browsers show a warning in place of each page. Renew it, or tell the host's owner.

    A host gets one warning, on its first link in alphabetical order.
    """

    code = "certificate-expiry"
    summary = "The host's certificate ends within 14 days"
    compares_links = True

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._by_host: dict[str, Finding] = {}

    def check_links(self, links: Sequence[Destination]) -> Iterable[Finding]:
        for link in links:
            for row in link.chain if link.passed else (link.last,):
                result = row.result
                expires = result and result.certificate_expires
                if result and expires and expires - result.fetched_at < _SOON and link.works:
                    self._note(link, host_of(row.url), expires)
        return ()

    def after_links(self) -> Iterable[Finding]:
        return self._by_host.values()

    def _note(self, link: Destination, host: str, expires: float) -> None:
        if host not in self._by_host or link.first.url < self._by_host[host].url:
            day = time.strftime("%Y-%m-%d", time.gmtime(expires))
            self._by_host[host] = self.warning(link, f"the certificate of {host} expires on {day}")
