"""Turns aiohttp's exceptions into `FetchError`s."""

import ssl

import aiohttp
from aiohttp.http_exceptions import HttpProcessingError

from antcrawl.http.failures import (
    explain_connecting,
    explain_cut_body,
    explain_hangup,
    explain_not_http,
    explain_proxy_status,
    explain_reaching_proxy,
    explain_timeout,
    explain_tls,
    explain_unrequestable,
)
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.result import Reason

LIBRARY_ERRORS = (aiohttp.ClientError, HttpProcessingError, OSError, ValueError)


def explain(error: Exception, timeout: float) -> FetchError:
    if isinstance(error, aiohttp.ClientHttpProxyError):
        return explain_proxy_status(error.status)
    if isinstance(error, aiohttp.ClientProxyConnectionError):
        return explain_reaching_proxy(error.os_error)
    if isinstance(error, TimeoutError):
        return explain_timeout(timeout, connecting=isinstance(error, aiohttp.ConnectionTimeoutError))
    if isinstance(error, aiohttp.ClientConnectorCertificateError):
        return explain_tls(error.certificate_error)
    if isinstance(error, aiohttp.ClientConnectorError):
        return explain_connecting(error.os_error)
    if isinstance(error, aiohttp.ClientPayloadError):
        return explain_cut_body()
    for fault in (error, error.__cause__):  # through a SOCKS proxy, a failed handshake arrives wrapped
        if isinstance(fault, ssl.SSLError):
            return explain_tls(fault)
    if isinstance(error, aiohttp.ClientConnectionError | OSError):
        return explain_hangup()
    if isinstance(error, aiohttp.InvalidURL | UnicodeError):
        return explain_unrequestable()
    if isinstance(error, ValueError):
        return FetchError(Reason.INVALID_URL, f"cannot be requested: {error}")
    return explain_not_http()
