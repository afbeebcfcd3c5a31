"""Character references, by the tokenizer's rules. `html.unescape` drops control characters and knows no attributes."""

import re
from functools import lru_cache
from html.entities import html5

_NUMBER = re.compile(r"#(?:[xX]0*([0-9a-fA-F]+)|0*([0-9]+));?")
_LONGEST_NAME = 32
_LONGEST_NAME_WITHOUT_SEMICOLON = 6


def _read_reference(candidate: bytes, in_attribute: bool) -> tuple[bytes, int]:
    text = candidate.decode()
    if number := _NUMBER.match(text):
        code = int(number[1][:8], 16) if number[1] else int(number[2][:8])  # eight digits are already out of range
        return _character(code).encode(), number.end()
    for length in (len(text), *range(min(len(text), _LONGEST_NAME_WITHOUT_SEMICOLON), 1, -1)):
        if replacement := html5.get(text[:length]):
            if in_attribute and length < len(text):
                break  # as in "?a=1&copy=2"
            return replacement.encode(), length
    return b"&", 0


_read_short_reference = lru_cache(maxsize=4096)(_read_reference)


def read_reference(candidate: bytes, in_attribute: bool) -> tuple[bytes, int]:
    """`candidate` follows an `&`: perhaps a `#`, letters and digits, and perhaps a `;` or `=`.

    Return the UTF-8 that stands for the `&` and for some of those bytes, and for how many.
    """
    read = _read_short_reference if len(candidate) <= _LONGEST_NAME else _read_reference
    return read(candidate, in_attribute)


def _character(code: int) -> str:
    if code == 0 or code > 0x10FFFF or 0xD800 <= code <= 0xDFFF:
        return "\ufffd"
    return (0x80 <= code <= 0x9F and bytes([code]).decode("cp1252", "ignore")) or chr(code)
