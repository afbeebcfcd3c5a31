"""What the reader of a source file can tell of a link by itself, where the target's URL would not show it.

Such a link is never requested. Its page keeps the code beside the target, and the rule of that code judges it.

Release 0.1 wrote each code into a made-up URL. Its stores, baselines and `ignore-link` entries still hold those, and
the functions at the end of this module are the only ones that know them.
"""

from enum import StrEnum
from urllib.parse import unquote

EMPTY = "(empty)"  # A report shows this in place of a target that is left out.
# This value of a store has a `run`, and as `urls` whether an inventory lists each `OTHER_PROJECT` link that it judged.
LISTED_ELSEWHERE_KEY = "listed_elsewhere"


class LinkFault(StrEnum):
    """What is wrong with a link, or doubtful about it.

    Stores and baselines keep these values, so none may be renamed.
    """

    NO_PAGE = "no-page"
    NOT_PUBLISHED = "not-published"
    NO_BASE = "no-base"
    OUTSIDE = "outside"
    NO_LABEL = "no-label"
    GENERATED = "generated"
    FIXTURE = "fixture"
    OTHER_SITE = "other-site"
    OTHER_COMPONENT = "other-component"
    OTHER_PROJECT = "other-project"
    UNDEFINED_REFERENCE = "undefined-reference"
    EMPTY_TARGET = "empty-target"
    RED_LINK = "red-link"
    PLACEHOLDER = "placeholder"  # The link is only skipped, so this code has no rule.


def link_key(url: str, fault: str | None) -> str:
    """What tells a report's links apart. One file may be a fault for one link, and right for another."""
    return f"{url}\n{fault}" if fault else url


_OLD_QUERY = "?antcrawl="
_OLD_STARTS = ("unfilled:", "undefined-reference:", EMPTY)


def from_old_url(url: str) -> tuple[str, LinkFault | None]:
    """The target and the fault that a made-up URL stood for. Any other URL comes back as it is."""
    if url.startswith(_OLD_STARTS):
        scheme, _, text = url.partition(":")
        if scheme == LinkFault.UNDEFINED_REFERENCE:
            return f"[{unquote(text)}]", LinkFault.UNDEFINED_REFERENCE
        return (text, LinkFault.PLACEHOLDER) if text else (url, LinkFault.EMPTY_TARGET)
    if _OLD_QUERY in url and url.startswith(("file:", "./")):
        target, _, code = url.rpartition(_OLD_QUERY)
        if code in set(LinkFault):
            return target.removesuffix("/"), LinkFault(code)
    return url, None


def old_urls(url: str, fault: str, outside_of: str | None = None) -> list[str]:
    """The made-up URLs that may have stood for a link.

    A link that leads out of the repository was named by its site's folder. For such a link, `outside_of` is the URL
    of a page that holds it.
    """
    if fault == LinkFault.OTHER_COMPONENT:
        return [f"xref:{url}"]
    names = (outside_of or "").split("/")
    places = ["/".join(names[:count]) for count in range(len(names) - 1, 2, -1)] if outside_of else [url]
    return [place + end + _OLD_QUERY + fault for place in places for end in ("", "/")]
