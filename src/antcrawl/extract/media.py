"""What kind of document a reply is."""

import re
from enum import Enum
from functools import lru_cache


class Format(Enum):
    HTML = "html"
    XHTML = "xhtml"
    MARKDOWN = "markdown"
    SVG = "svg"
    CSS = "css"
    UNKNOWN = "unknown"  # the first bytes decide
    OTHER = "other"


_FORMATS = {
    "text/html": Format.HTML,
    "application/xhtml+xml": Format.XHTML,
    "image/svg+xml": Format.SVG,
    "text/markdown": Format.MARKDOWN,
    "text/css": Format.CSS,
    "": Format.UNKNOWN,
    "unknown/unknown": Format.UNKNOWN,
    "application/unknown": Format.UNKNOWN,
    "*/*": Format.UNKNOWN,
}
_CHARSET = re.compile(r""";\s*charset\s*=\s*["']?([^\s"';,]+)""", re.IGNORECASE)
_LOOKS_LIKE_HTML = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*<"
    rb"(?:(?:!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p)[\s>]|!--)",
    re.IGNORECASE,
)


@lru_cache(maxsize=256)
def split_content_type(header: str) -> tuple[str, str | None]:
    """The media type in lower case, and the charset."""
    charset = _CHARSET.search(header)
    return re.split("[;,]", header, maxsplit=1)[0].strip().lower(), charset[1] if charset else None


def format_of(media_type: str) -> Format:
    return _FORMATS.get(media_type, Format.OTHER)


def sniff(data: bytes) -> Format:
    """As browsers treat a reply with no Content-Type."""
    return Format.HTML if _LOOKS_LIKE_HTML.match(data) else Format.OTHER
