"""The comments by which markdown-link-check is told to pass over lines."""

import re
from collections.abc import Iterator

from markdown_it.token import Token

_COMMENT = re.compile(r"(?<!`)<!--\s*markdown-link-check-(disable-next-line|disable-line|disable|enable)\s*-->")


def disabled_lines(lines: list[str], tokens: list[Token]) -> Iterator[int]:
    """Counted from 1. A comment that is shown as code has no effect."""
    blocks = (token.map for token in tokens if token.type in ("fence", "code_block"))
    in_code = {index + 1 for block in blocks if block for index in range(*block)}
    is_disabled = False
    for number, line in enumerate(lines, 1):
        said = () if number in in_code else _COMMENT.findall(line)
        if is_disabled or "disable" in said or "disable-line" in said:
            yield number
        if "disable-next-line" in said:
            yield number + 1
        for word in said:
            if word in ("disable", "enable"):
                is_disabled = word == "disable"
