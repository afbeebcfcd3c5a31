"""How a request leaves this machine: through which proxy, trusting which certificates."""

import contextlib
import os
import ssl
import sys
from functools import lru_cache

from antcrawl.config.settings import Settings
from antcrawl.model.errors import UsageError
from antcrawl.model.urls import host_of, hostname_of, mask_password, normalize

_UNKNOWN_ISSUER = 20  # OpenSSL's code
_PROXY_SCHEMES = ("http://", "https://", "socks4://", "socks4a://", "socks5://", "socks5h://")


class Routes:
    """Reads the proxy variables once. Building one checks the settings that it uses."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._tls: ssl.SSLContext | None = None
        self._bypass = "" if settings.proxy else _variable("no_proxy")
        self._proxies = {
            scheme: _proxy_url(proxy)
            for scheme in ("http", "https")
            if (proxy := settings.proxy or _variable(f"{scheme}_proxy") or _variable("all_proxy"))
        }
        if settings.ca_file:
            self.tls()

    def proxy_for(self, url: str) -> str | None:
        if not self._proxies:
            return None
        return None if _bypasses(host_of(url), self._bypass) else self._proxies.get(url.partition(":")[0])

    def tls(self) -> ssl.SSLContext:
        """Built at the first https request, because loading a trust store takes about 0.1 s."""
        if self._tls is None:
            self._tls = _tls_context(self._settings)
        return self._tls


def _variable(name: str) -> str:
    return os.environ.get(name) or os.environ.get(name.upper()) or ""


def _proxy_url(text: str) -> str:
    url = text if "://" in text else "http://" + text
    if not url.startswith(_PROXY_SCHEMES) or normalize("http://" + url.partition("://")[2]) is None:
        raise UsageError(f"the proxy {mask_password(url)!r} is not an http, https, socks4 or socks5 URL")
    return url


@lru_cache(maxsize=1024)
def _bypasses(host: str, no_proxy: str) -> bool:
    import ipaddress

    name = hostname_of(host)
    for entry in no_proxy.lower().replace(",", " ").split():
        domain = entry.lstrip("*.")
        if entry == "*" or domain in (host, name) or name.endswith("." + domain):
            return True
        try:
            if ipaddress.ip_address(name) in ipaddress.ip_network(entry, strict=False):
                return True
        except ValueError:
            continue
    return False


class _TellingHandshake(ssl.SSLObject):
    """Adds to the error for an unknown issuer the URL that the last certificate gives for that issuer."""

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
        context.sslobject_class = _TellingHandshake
    if settings.ca_file:
        try:
            context.load_verify_locations(settings.ca_file)
        except ssl.SSLError:
            raise UsageError(f"--ca-file: {settings.ca_file} holds no PEM certificate") from None
        except OSError as error:
            raise UsageError(f"--ca-file: cannot read {settings.ca_file}: {error.strerror}") from None
    context.set_alpn_protocols(["http/1.1"])
    return context
