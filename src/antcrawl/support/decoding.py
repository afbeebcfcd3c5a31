"""Turns bytes into text, with the encodings and the detector that browsers have. turbohtml does both."""

from functools import lru_cache

# Python's codecs for the encodings that browsers define more widely, or call by another name.
_PYTHON_CODECS = {
    "gbk": "gb18030",
    "big5": "big5hkscs",
    "shift_jis": "cp932",
    "euc-kr": "cp949",
    "windows-874": "cp874",
    "iso-8859-8-i": "iso-8859-8",
    "x-mac-cyrillic": "mac-cyrillic",
    "x-user-defined": "ascii",
    "replacement": "utf-8",
    "utf-8-sig": "utf-8",
}


def encoding_of(data: bytes, *labels: str | None) -> str:
    """Name the encoding: that of a byte order mark, else the first label that browsers know, else the likeliest."""
    from turbohtml.detect import detect

    declared = _declared(labels)
    # The detector would obey a `<meta charset>` that a Markdown file or a table only quotes.
    found = detect(data[:3] if declared else data.replace(b"<", b">"))
    return declared if declared and not found.bom else (found.encoding or "utf-8").lower()


def decode(data: bytes, *labels: str | None) -> str:
    """Decode by `encoding_of`, without the byte order mark. Bytes that the encoding lacks become U+FFFD."""
    if _declared(labels) in (None, "utf-8") and (text := as_utf8(data)) is not None:
        return text.removeprefix("\ufeff")
    encoding = encoding_of(data, *labels)  # Its import registers the codecs.
    return data.decode(f"whatwg-{encoding}").removeprefix("\ufeff")


def _declared(labels: tuple[str | None, ...]) -> str | None:
    return next(filter(None, map(encoding_named, labels)), None)


def as_utf8(data: bytes) -> str | None:
    """Decode valid UTF-8, which most files are. The detector would agree, after an import and a pass of its own."""
    try:
        return None if b"\x1b" in data else data.decode()  # An escape character may begin ISO-2022-JP.
    except UnicodeDecodeError:
        return None


@lru_cache(maxsize=256)
def encoding_named(label: str | None) -> str | None:
    """Give the encoding that browsers mean by a label, such as windows-1252 for latin1. None if they do not know it."""
    if not label or label.lower() == "utf-8":  # The scanner reads such pages without importing turbohtml.
        return "utf-8" if label else None
    import turbohtml

    try:
        return (turbohtml.parse(b"", encoding=label).encoding or "").lower()
    except (LookupError, ValueError):
        return None


def python_codec(encoding: str) -> str:
    """Give the codec that writes an encoding, since those of turbohtml only read."""
    return _PYTHON_CODECS.get(encoding.lower(), encoding.lower())
