"""URL identity: a URL is its WHATWG serialisation, without the fragment.

The helpers that take such a URL apart rely on that form and use string operations, because they run for every link.
"""

import re
from urllib.parse import unquote

import ada_url

from antcrawl.model.secrets import MARK_PREFIX, PARAMETER, is_secret_name
from antcrawl.support.errors import UsageError
from antcrawl.support.patterns import lazy_pattern

WEB_SCHEMES = ("http://", "https://")
MAX_URL_LENGTH = 32_768  # beyond what servers accept
LOCAL_HOST = "file"  # stands in as the host of everything read from disk

_SCHEME = lazy_pattern(r"[A-Za-z][A-Za-z0-9+.-]*:(?!\d+(?:[/?#]|$))")
_PLAIN_HTTP_HOST = lazy_pattern(
    r"(localhost|[^/]*\.localhost|[\d.]+|\[[^\]]*\]|[^/]*:(?!443\b|8443\b)\d+)(:\d+)?([/?#]|$)"
)
_PASSWORD = lazy_pattern(r"(://[^/\s:@]*:|https?://(?=[^/\s:?#]+@))[^/\s]*@")
_LINK_PASSWORD = lazy_pattern(rf"""(://[^/\\\s"<>`?#:@]*:)(?!{MARK_PREFIX})[^/\\\s"<>`?#]+@""")
MASKED_PASSWORD = ":***@"
_PUNCTUATION = "':,.)"  # It belongs to the sentence round a URL.


def join(base: str, reference: str) -> str | None:
    """Resolve as a browser does, keeping the fragment. None if the result is no URL."""
    try:
        return ada_url.join_url(base, reference)
    except ValueError:
        return None


def normalize(url: str) -> str | None:
    try:
        return ada_url.URL(url).href
    except ValueError:
        return None


def typed_url(text: str) -> str:
    """The web URL that a person means by `text`, which may lack a scheme. The fragment is dropped."""
    typed = text.strip().removeprefix("//")
    if typed.startswith(("/", "\\", "./", "../", "?", "#")):
        raise UsageError(f"{mask_password(text)!r} is not a valid URL: it has no host")
    if not _SCHEME.match(typed):
        typed = ("http://" if _PLAIN_HTTP_HOST.match(typed) else "https://") + typed
    url = normalize(typed)
    if url is None:
        raise UsageError(f"{mask_password(text)!r} is not a valid URL")
    if not url.startswith(WEB_SCHEMES):
        raise UsageError(f"{mask_password(text)!r} is not an http or https URL")
    return url.partition("#")[0]


def host_of(url: str) -> str:
    """The name, with its port unless that is the scheme's default."""
    return url.split("/", 3)[2].rpartition("@")[2]


def hostname_of(host: str) -> str:
    """A host without its port, or the brackets of an IPv6 address."""
    return host[1 : host.index("]")] if host.startswith("[") else host.partition(":")[0]


def is_address(hostname: str) -> bool:
    """Whether a host's name is an IP address."""
    return ":" in hostname or hostname.replace(".", "").isdigit()


def origin_of(url: str) -> str:
    return f"{url[: url.index(':')]}://{host_of(url)}"


def may_share_secrets(given_for: str, url: str) -> bool:
    """Whether a secret for one URL may go to another: to the same host and port or its `www.` twin, and as safely."""
    if not (given_for.startswith(WEB_SCHEMES) and url.startswith(WEB_SCHEMES)):
        return False
    is_downgrade = given_for.startswith("https:") and url.startswith("http:")
    return not is_downgrade and host_of(given_for).removeprefix("www.") == host_of(url).removeprefix("www.")


def target_of(url: str) -> str:
    """The path and query."""
    return "/" + url.split("/", 3)[3]


def folder_of(url: str) -> str:
    return url.partition("?")[0].rpartition("/")[0] + "/"


def split_userinfo(url: str) -> tuple[str, str | None]:
    """The URL without `user:password@`, and that part as written."""
    userinfo = url.split("/", 3)[2].rpartition("@")[0]
    return (origin_of(url) + target_of(url), userinfo) if userinfo else (url, None)


def mask_password(text: str) -> str:
    """Mask the passwords of the URLs in a message, and the parameters whose names say that they are secret."""
    text = _PASSWORD.sub(r"\1***@", text) if "@" in text else text
    return PARAMETER.sub(_masked, text) if "=" in text else text


def mask_link_passwords(text: str) -> str:
    """Mask only what is surely a URL's password. No match spans a quote, a tag or an escape, so markup stays valid."""
    return _LINK_PASSWORD.sub(r"\1***@", text) if "@" in text else text


def _masked(pair: re.Match[str]) -> str:
    if not is_secret_name(pair[1]) or pair[2].startswith(MARK_PREFIX):
        return pair[0]
    return f"{pair[1]}=***{pair[2][len(pair[2].rstrip(_PUNCTUATION)) :]}"


def without_case(url: str) -> str:
    """Give what the spellings of a URL share that differ only in letter case, of any script."""
    return (unquote(url) if "%" in url else url).lower()
