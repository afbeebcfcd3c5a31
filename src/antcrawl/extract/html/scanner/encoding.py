"""Gives the scanner UTF-8, and names a page's encoding where there is no doubt that the tree would agree."""

import codecs
import re

from antcrawl.extract.html.attributes import Attributes
from antcrawl.extract.html.scanner import NeedsTreeError
from antcrawl.support.decoding import encoding_named

_PRESCAN_BYTES = 1024  # Browsers look this far for a declaration, even within scripts.
_DECLARATION = re.compile(r"""charset\s*=\s*(?:["']?([\w-]+)["';> ])?""", re.ASCII)  # in lower case
_CHANGES_ASCII = ("utf-16le", "utf-16be", "iso-2022-jp", "replacement", "x-user-defined")


def transcode(data: bytes, charset: str | None) -> tuple[bytes, str, bool]:
    """Return the page as UTF-8, its encoding, and whether that stands whatever a `<meta>` in it says."""
    from turbohtml.detect import detect

    named = encoding_named(charset)
    found = detect(data[:3] if named else data)
    encoding = (named if named and not found.bom else found.encoding or "replacement").lower().removesuffix("-sig")
    if encoding == "replacement":
        raise NeedsTreeError("an unusual or unclear encoding")
    return data.decode(f"whatwg-{encoding}").encode(), encoding, bool(named or found.bom)


def label_in(meta: Attributes) -> str | None:
    """The encoding that a `<meta>` declares; "" if it is unclear."""
    content, label = meta("content") or "", meta("charset")
    if label is None and (meta("http-equiv") or "").lower() == "content-type":
        found = re.fullmatch(r"[\w/+]+;\s*charset=([\w-]+)", content, re.IGNORECASE | re.ASCII)
        return found[1] if found else "" if "charset" in content.lower() else None
    return label


def encoding_of(data: bytes, is_ascii: bool, charset: str | None, labels: list[str]) -> str:
    """Name the encoding of a page that was scanned as it is.

    `charset` comes from the Content-Type header, and `labels` from the page's `<meta>` elements.
    """
    if data.startswith(codecs.BOM_UTF8):
        return "utf-8"
    if charset is not None:
        encodings = {encoding_named(charset)}
    else:
        early = _DECLARATION.findall(data[: _PRESCAN_BYTES + 64].lower().decode("latin-1"))
        if not labels and not early:
            return "windows-1252" if is_ascii else "utf-8"
        encodings = set(map(encoding_named, labels + early)) if labels else set()
    encoding = encodings.pop() if len(encodings) == 1 else None
    if encoding is None or (encoding != "utf-8" and (not is_ascii or encoding in _CHANGES_ASCII)):
        raise NeedsTreeError("an unusual or unclear encoding")
    return encoding
