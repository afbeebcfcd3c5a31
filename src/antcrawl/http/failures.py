"""Why an exchange failed, in plain words."""

import errno
import os
import socket
import ssl

from antcrawl.model.fetch_error import FetchError
from antcrawl.model.result import Reason
from antcrawl.policy.verdict import NO_ROUTE

VETO_MARK = "address, which needs --allow-private"
_NO_SUCH_NAME = {socket.EAI_NONAME, getattr(socket, "EAI_NODATA", socket.EAI_NONAME)}
_OUR_SIDE = {errno.ENETUNREACH, errno.ENETDOWN, errno.EMFILE, errno.ENFILE, errno.EADDRNOTAVAIL, errno.ENOBUFS}
_CERTIFICATE_FAULTS = {
    2: "the certificate comes from an authority that is not trusted",
    9: "the certificate is not valid yet",
    10: "the certificate has expired",
    18: "the certificate is self-signed",
    19: "the certificate comes from an authority that is not trusted",
    20: "the certificate's issuer is unknown: it is not trusted, or the server leaves out an intermediate certificate",
    62: "the certificate is for another host name",
    64: "the certificate is for another address",
}


class UnknownIssuer(FetchError):
    """A certificate's chain stops short, but says where its next link can be had."""

    def __init__(self, issuer_url: str) -> None:
        super().__init__(Reason.TLS, _CERTIFICATE_FAULTS[19])
        self.issuer_url = issuer_url


def explain(error: Exception, timeout: float) -> FetchError:
    """Translate what the HTTP library raised."""
    import aiohttp

    if isinstance(error, FetchError):
        return error
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return FetchError(Reason.CONNECTION, f"the proxy answered {error.status}", uncertain=True)
    if isinstance(error, aiohttp.ClientProxyConnectionError) or type(error).__name__.startswith("Proxy"):
        cause = _describe(error.os_error) if isinstance(error, aiohttp.ClientConnectorError) else str(error)
        return FetchError(Reason.CONNECTION, f"the proxy failed: {cause}", transient=True, uncertain=True)
    if isinstance(error, TimeoutError):
        stage = "connection" if isinstance(error, aiohttp.ConnectionTimeoutError) else "answer"
        return FetchError(Reason.TIMEOUT, f"timed out: no {stage} within {timeout:g} s", transient=True)
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return _explain_tls(error.certificate_error)
    if isinstance(error, aiohttp.ClientConnectorError):
        return _explain_connecting(error.os_error)
    if isinstance(error, aiohttp.ClientPayloadError):
        return FetchError(Reason.PROTOCOL, "the body was cut off or malformed", transient=True)
    for fault in (error, error.__cause__):  # through a SOCKS proxy, a failed handshake arrives wrapped
        if isinstance(fault, ssl.SSLError):
            return _explain_tls(fault)
    if isinstance(error, aiohttp.ClientConnectionError | OSError):
        return FetchError(Reason.CONNECTION, "the server closed the connection without a whole answer", transient=True)
    if isinstance(error, aiohttp.InvalidURL | UnicodeError):
        return FetchError(Reason.INVALID_URL, "not a URL that can be requested")
    if isinstance(error, ValueError):
        return FetchError(Reason.INVALID_URL, f"cannot be requested: {error}")
    return FetchError(Reason.PROTOCOL, "the answer is not valid HTTP")


def _explain_connecting(error: OSError) -> FetchError:
    if VETO_MARK in str(error):
        network = str(error).partition(VETO_MARK)[0].split()[-1]
        return FetchError(Reason.PRIVATE_ADDRESS, f"on a {network} {VETO_MARK}")
    if isinstance(error, socket.gaierror):
        if error.errno in _NO_SUCH_NAME:
            return FetchError(Reason.DNS, "no such host")
        return FetchError(Reason.DNS, f"the name resolver failed: {error.strerror}", transient=True, uncertain=True)
    if isinstance(error, ssl.SSLError):
        return _explain_tls(error)
    return FetchError(Reason.CONNECTION, _describe(error), transient=True, uncertain=error.errno in _OUR_SIDE)


def _explain_tls(error: Exception) -> FetchError:
    if isinstance(error, ssl.SSLCertVerificationError):
        if issuer_url := getattr(error, "issuer_url", None):
            return UnknownIssuer(issuer_url)
        fault = _CERTIFICATE_FAULTS.get(getattr(error, "verify_code", 0))
        return FetchError(Reason.TLS, fault or f"bad certificate: {getattr(error, 'verify_message', error)}")
    detail = str(getattr(error, "reason", None) or "the connection broke").replace("_", " ").lower()
    return FetchError(Reason.TLS, f"TLS failed: {detail}", transient=isinstance(error, ssl.SSLEOFError))


def _describe(error: OSError) -> str:
    if error.errno in (errno.ENETUNREACH, errno.ENETDOWN):
        return NO_ROUTE
    if error.errno and error.errno > 0:
        return os.strerror(error.errno).lower()
    if isinstance(error, socket.gaierror):
        return "no such host"
    return "connection refused" if f"Errno {errno.ECONNREFUSED}" in str(error) else "could not connect"
