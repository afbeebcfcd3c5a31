"""What a job sends, and what becomes of that at a redirect."""

import dataclasses
import json as jsonlib
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlencode

import msgspec

from antcrawl.config.options import convert
from antcrawl.config.settings import OPTIONS, Settings
from antcrawl.model.errors import UsageError
from antcrawl.model.urls import host_of, split_userinfo, typed_url
from antcrawl.policy.credentials import Credentials

METHODS = ("GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS", "MKCOL", "CONNECT")
IDEMPOTENT = frozenset(METHODS) - {"POST", "PATCH", "CONNECT"}
FORM_TYPE, JSON_TYPE = "application/x-www-form-urlencoded", "application/json"
NO_JSON: Any = object()  # None is a JSON value

Headers = Mapping[str, str] | Iterable[str]
Form = Mapping[str, Any] | Iterable[tuple[str, Any]]

_ABOUT_BODY = ("Content-Type", "Content-Encoding", "Content-Language", "Content-Location")
# Any other header may be a secret, and stays with the job's own host.
_TRAVELLING = ("Accept", "Accept-Encoding", "Accept-Language", "Range", "If-Range", "User-Agent", *_ABOUT_BODY)


class Request(msgspec.Struct, frozen=True, gc=False):
    url: str
    method: str
    body: bytes | Path | None
    content_type: str | None
    first_url: str
    header_lines: tuple[str, ...]
    auth: str | None

    def headers(self, settings: Settings) -> dict[str, str]:
        headers = {"Accept": "*/*"}
        if self.content_type:
            headers["Content-Type"] = self.content_type
        if not (self.header_lines or self.auth):
            return headers
        own = dataclasses.replace(settings, header=self.header_lines, auth=self.auth)
        credentials = Credentials(own, [self.first_url])
        given = credentials.headers_for(self.first_url)
        if self.url != self.first_url:
            given = credentials.headers_for(self.url) or {name: given[name] for name in _TRAVELLING if name in given}
            if host_of(self.url) != host_of(self.first_url):
                given.pop("Host", None)
        for name in ("Content-Length", "Transfer-Encoding"):  # a wrong one would hang or split the request
            given.pop(name, None)
        return headers | given

    def redirected(self, status: int, location: str) -> "Request":
        """As in the Fetch standard: 303 turns all but HEAD into GET, and 301 and 302 turn POST into GET."""
        url = split_userinfo(location.partition("#")[0])[0]
        if (status == 303 and self.method not in ("GET", "HEAD")) or (status in (301, 302) and self.method == "POST"):
            lines = tuple(line for line in self.header_lines if not line.title().startswith(_ABOUT_BODY))
            return Request(url, "GET", None, None, self.first_url, lines, self.auth)
        return msgspec.structs.replace(self, url=url)


def build_request(
    settings: Settings, url: str, method: str, headers: Headers | None, body: bytes | Path | None, kind: str | None
) -> Request:
    if method not in METHODS:
        raise UsageError(f"unsupported method {method!r}; use one of {', '.join(METHODS)}")
    if not isinstance(url, str):
        raise UsageError(f"{type(url).__name__} is not a valid URL; give text")
    if method == "CONNECT" and "://" not in url:  # the authority form
        url = "http://" + url
    url = typed_url(url)
    url, userinfo = split_userinfo(url) if "@" in url else (url, None)
    auth = settings.auth
    if userinfo:
        user, _, password = userinfo.partition(":")
        auth = f"{unquote(user)}:{unquote(password)}"
    lines: Any = convert("header", OPTIONS["header"], headers) if headers else ()
    return Request(url, method, body, kind, url, settings.header + lines, auth)


def encode_body(body: Any, form: Form | None, json: Any, file: Any) -> tuple[bytes | Path | None, str | None]:
    """The body, and its media type."""
    if (body is not None) + (form is not None) + (json is not NO_JSON) + (file is not None) > 1:
        raise UsageError("give only one of body, form, json and file")
    try:
        if form is not None:
            return urlencode(list(form.items() if isinstance(form, Mapping) else form), doseq=True).encode(), FORM_TYPE
        if json is not NO_JSON:
            return jsonlib.dumps(json, separators=(",", ":"), allow_nan=False).encode(), JSON_TYPE
        if file is not None or isinstance(body, os.PathLike):
            import mimetypes

            path = Path(body or file).absolute()
            media_type, packing = mimetypes.guess_type(path.name)
            return path, (None if packing else media_type) or "application/octet-stream"
        if isinstance(body, str):
            return body.encode(), "text/plain; charset=utf-8"
    except (TypeError, ValueError) as error:
        raise UsageError(f"the body cannot be encoded: {error}") from None
    if body is None:
        return None, None
    if not isinstance(body, bytes | bytearray | memoryview):
        raise UsageError(f"body must be bytes, text or a path, not {type(body).__name__}; see form= and json=")
    return bytes(body), "application/octet-stream"
