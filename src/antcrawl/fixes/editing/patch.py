"""Shows an edit as a patch that `git apply` and `patch` take."""

import difflib
import json
from collections.abc import Iterator


def hunks(old_name: str, name: str, before: bytes, after: bytes) -> Iterator[str]:
    """Make a patch of a file's own bytes. Those that are not UTF-8 come as surrogate escapes."""
    codec = {b"\xff\xfe": "utf-16-le", b"\xfe\xff": "utf-16-be"}.get(before[:2], "utf-8")
    old, new = (_lines(one.decode(codec, "surrogateescape")) for one in (before, after))
    old_heading, heading = (quoted_name(one) + "\t" * (" " in one) for one in (f"a/{old_name}", f"b/{name}"))
    for line in difflib.unified_diff(old, new, old_heading, heading):
        yield line if line.endswith("\n") else line + "\n\\ No newline at end of file\n"


def quoted_name(name: str) -> str:
    """Quote a name that Git would misread."""
    return json.dumps(name, ensure_ascii=False) if set(name) & set('"\\\t\r\n') else name


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + ([last] if last else [])
