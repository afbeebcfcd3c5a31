"""Formatting text for a terminal, with escapes so that crawled text cannot control it."""

import re
from collections.abc import Sequence

# Control characters, line separators, the marks that reorder text, and what XML cannot hold.
_UNSAFE = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# GitHub's and Azure's runners obey these anywhere in a line of a job's log.
_CI_COMMAND = re.compile(r"##(?=(?:vso)?\[)")


def printable(text: str) -> str:
    text = _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)
    return _CI_COMMAND.sub(r"#\\x23", text) if "##" in text else text


def shorten(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def shared_length(one: Sequence[str], other: Sequence[str]) -> int:
    """How far the two begin alike."""
    shorter = min(len(one), len(other))
    return next((at for at in range(shorter) if one[at] != other[at]), shorter)
