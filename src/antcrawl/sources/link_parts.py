"""Takes apart a link as a source writes it. A check needs this even where there is no site."""

import re
from urllib.parse import unquote

from antcrawl.extract.resolver import has_placeholder
from antcrawl.support.patterns import lazy_pattern

EXTERNAL = lazy_pattern(r"[a-z][a-z0-9+.-]*:|//", re.IGNORECASE)


def is_internal(link: str) -> bool:
    """Whether a link can be looked up in its site: it names no host, and holds no template expression."""
    return not EXTERNAL.match(link) and not has_placeholder(link)


def split_link(link: str) -> tuple[str, str]:
    """A link's unescaped path, without its query, and its fragment."""
    address, _, fragment = link.partition("#")
    return unquote(address.partition("?")[0]).replace("\0", ""), fragment


def without_base(link: str, base: str) -> str:
    return link[len(base) - 1 :] if link.startswith(base) else link
