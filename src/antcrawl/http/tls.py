"""Which certificates a connection trusts."""

import contextlib
import ssl
import sys

from antcrawl.config.settings import Settings
from antcrawl.model.errors import UsageError

_UNKNOWN_ISSUER = 20  # OpenSSL's code


class TlsConfig:
    """Building one checks --ca-file. `protocols` are offered to the server by ALPN."""

    def __init__(self, settings: Settings, protocols: tuple[str, ...] = ("http/1.1",)) -> None:
        self._settings, self._protocols = settings, protocols
        self._context: ssl.SSLContext | None = None
        if settings.ca_file:
            self.context()

    def context(self) -> ssl.SSLContext:
        """Built at the first https request, because loading a trust store takes about 0.1 s."""
        if self._context is None:
            self._context = _tls_context(self._settings)
            self._context.set_alpn_protocols(self._protocols)
        return self._context


class _IssuerNamingHandshake(ssl.SSLObject):
    """When an issuer is unknown, adds `issuer_url` to the error: where the chain says its certificate can be had."""

    def do_handshake(self) -> None:
        try:
            super().do_handshake()
        except ssl.SSLCertVerificationError as error:
            if error.verify_code == _UNKNOWN_ISSUER:
                # The public form of this call needs Python 3.13, and gives only undecoded bytes.
                with contextlib.suppress(AttributeError, LookupError, TypeError):
                    last = self._sslobj.get_unverified_chain()[-1]  # type: ignore[attr-defined]
                    vars(error)["issuer_url"] = last.get_info()["caIssuers"][0]
            raise


def _tls_context(settings: Settings) -> ssl.SSLContext:
    context: ssl.SSLContext
    if settings.insecure:
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.check_hostname = False
        context.verify_mode = ssl.CERT_NONE
    elif sys.platform in ("darwin", "win32"):
        import truststore

        context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    else:  # OpenSSL's own paths are the system's store here, and truststore would load them for every connection
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.load_default_certs()
        context.sslobject_class = _IssuerNamingHandshake
    if settings.ca_file:
        try:
            context.load_verify_locations(settings.ca_file)
        except ssl.SSLError:
            raise UsageError(f"--ca-file: {settings.ca_file} holds no PEM certificate") from None
        except OSError as error:
            raise UsageError(f"--ca-file: cannot read {settings.ca_file}: {error.strerror}") from None
    return context
