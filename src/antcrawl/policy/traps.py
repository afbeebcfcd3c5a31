"""URLs that grow for ever.

Each row has a `lineage`, which says how its URL came from its ancestors' URLs:
bits 0-7 count the generations in a row that were longer than their parent, bits 8-15 how many of those came from
pages whose links were written exactly like their own parent's, and the rest is the parent's link signature.
Ordinary pagination keeps the URL's length, so it never counts.
"""

import re
from collections import Counter

from antcrawl.model.urls import target_of

MAX_GROWING_GENERATIONS = 24
MAX_ECHOES = 3
MAX_REPEATS = 5

_VARIES = re.compile(r"\?|[/;=_-]\d|\d[A-Za-z]{0,9}\d").search


def can_vary(url: str) -> bool:
    """Does the URL have a query, a number or a token? Only then can it have endless variants; see `url_patterns`."""
    start = url.find("/", 8)
    return start >= 0 and _VARIES(url, start) is not None


def lineage_of(url: str, parent_url: str, parent_lineage: int, parent_signature: int) -> int:
    if len(url) <= len(parent_url):
        return 0
    growth, echoes = (parent_lineage & 0xFF) + 1, 0
    # If a page has the same hrefs as its parent, a new URL can only come from a relative link.
    if parent_lineage >> 16 == parent_signature:
        echoes = (parent_lineage >> 8 & 0xFF) + 1
    return parent_signature << 16 | min(echoes, 255) << 8 | min(growth, 255)


def growth_trap(url: str, lineage: int) -> str | None:
    """The name of the trap, if the URL is in one."""
    growth = lineage & 0xFF
    if lineage >> 8 & 0xFF >= MAX_ECHOES:
        return "the same relative links lead to ever longer URLs"
    if growth > MAX_GROWING_GENERATIONS:
        return "each page links to a longer URL than its own"
    if growth >= 3:
        parts = Counter(part for part in re.split("[/?&;]", target_of(url)) if part and not part.isdigit())
        for part, count in parts.most_common(1):
            if count >= MAX_REPEATS:
                return f"{part[:40]!r} repeats in ever longer URLs"
    return None
