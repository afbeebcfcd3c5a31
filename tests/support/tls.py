"""A throw-away certificate authority."""

import datetime
import ssl

import trustme


class Authority:
    def __init__(self, folder):
        self._ca = trustme.CA()
        self.file = folder / "authority.pem"
        self._ca.cert_pem.write_to_path(self.file)

    def context(self, *names, expired=False):
        """A server-side context whose certificate is valid for these names or addresses."""
        end = datetime.datetime(2001, 1, 1, tzinfo=datetime.UTC) if expired else None
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._ca.issue_cert(*names, not_after=end).configure_cert(context)
        return context
