"""Slips in how an address is written, and the permanent redirects that are worth following."""

import re
from functools import lru_cache
from urllib.parse import unquote

from antcrawl.fixes.candidate import Candidate
from antcrawl.model.patterns import lazy_pattern
from antcrawl.model.urls import WEB_SCHEMES, host_of, split_userinfo, target_of
from antcrawl.policy.logins import looks_like_login
from antcrawl.policy.unrequestable import scheme_meant

_MAIL = lazy_pattern(r"[\w.+-]+@(?:[A-Za-z\d-]+\.)+(?P<ending>[A-Za-z]{2,})")
_FILE_ENDING = lazy_pattern(
    r"png|jpe?g|gif|svg|webp|avif|md|mdx|rst|html?|pdf|js|css|json|ya?ml|txt|zip", re.IGNORECASE
)
# Many suffixes of files are top-level domains too, so only the usual domains count.
_HOST = lazy_pattern(
    r"(?:www(?:\.[a-z\d-]+){2,}|(?:[a-z\d-]+\.)+(?:com|org|net|io|dev|edu|gov|co|info|app|ly|be|me|eu|de|uk|fr|cn|jp))"
    r"(?::\d+)?(?:[/?#]|$)",
    re.IGNORECASE,
)
_HOST_AND_PORT = lazy_pattern(r"(?:localhost|\d+(?:\.\d+){3})(?::\d+)?(?:[/?#]|$)")
_SCHEME = lazy_pattern(r"([a-z]+)(?::/*|//)(?!\d+(?:/|$))", re.IGNORECASE)
_OPENING = lazy_pattern(r"""^(?:[\s(\[<"'`\u201c\u2018\u200b\ufeff]|%(?:20|22|3C|5B))*""", re.IGNORECASE)
_CLOSING = lazy_pattern(r"""(?:[\s.,;:!*)\]>"'`\u201d\u2019\u3002\u200b]|%(?:20|22|3E|5D))$""", re.IGNORECASE)
_DOI = lazy_pattern(r"/10\.\d{4,}/")
_LANGUAGE = lazy_pattern(
    r"(?:ar|cs|da|de|el|en|es|fi|fr|he|hu|it|ja|ko|nl|pl|pt|ro|ru|sv|th|tr|uk|vi|zh)(?:[-_][a-z]{2,4})?"
    r"|(?:hl|lang|language|locale)=.*"
)
_VERSION = lazy_pattern(r"(?:[\w=-]*[=@-])?(?:v\d+(?:\.\w+)*|\d+(?:\.(?:\d+|x))+)(?:-\w+)?|[\da-f]{40}")
_NEWEST = frozenset({"latest", "stable", "current"})
_ERROR_PAGE = lazy_pattern(r"(?:(?:error|page)[-_]?)?(?:40[34]|410|not[-_]?found)(?:\.\w+)?|error(?:\.\w+)?")
_INDEX = lazy_pattern(r"/(?:(?:index|home|default|readme)(?:\.\w+)?/?)?$", re.IGNORECASE)
_HOME = lazy_pattern(r"/(?:(?:index|home|default)(?:\.\w+)?/?)?(?:\?.*)?")


@lru_cache(maxsize=256)  # a footer's link is asked about for every page
def mistyped(raw: str) -> Candidate | None:
    """A link without its scheme, with a misspelt one, or with the punctuation round it."""
    link = _without_punctuation(raw.rpartition("](")[2])  # a whole Markdown link may be pasted as the target
    if (mail := _MAIL.fullmatch(link)) and not _FILE_ENDING.fullmatch(mail["ending"]):
        return Candidate(["mailto:" + link], True, needs_no_check=True)
    if _HOST_AND_PORT.match(link):
        link = "http://" + link
    elif _HOST.match(link):
        link = "https://" + link
    elif scheme := _SCHEME.match(link):
        meant = scheme[1] if scheme[1] in ("http", "https") else scheme_meant(scheme[1].lower())
        link = f"{meant}:{'//' * (meant != 'mailto')}{link[scheme.end() :]}" if meant else link
    return Candidate([link], True) if link and link != raw else None


def _without_punctuation(raw: str) -> str:
    link = _OPENING.sub("", raw)
    while (closing := _CLOSING.search(link, len(link) - 3)) and not link.endswith(("/.", "/..")):
        opening = {")": "(", "]": "["}.get(closing[0])
        if opening and link.count(opening) >= link.count(closing[0]):
            break
        link = link[: closing.start()]
    return link


def is_new_address(url: str, moved_to: str) -> bool:
    """Whether the end of a permanent redirect is the same page, for every reader and from now on."""
    if not moved_to.startswith(WEB_SCHEMES) or split_userinfo(moved_to)[1] or _DOI.search(unquote(url)):
        return False
    if (url.startswith("https:") and moved_to.startswith("http:")) or (
        looks_like_login(moved_to) and not looks_like_login(url)
    ):
        return False
    if _HOME.fullmatch(target_of(moved_to)) and not _HOME.fullmatch(target_of(url)):
        return False
    added, dropped = _words(moved_to) - _words(url), _words(url) - _words(moved_to)
    if dropped & _NEWEST and any(map(str.isdigit, added)):
        return False
    return not any(kind.fullmatch(word) for word in added for kind in (_LANGUAGE, _VERSION, _ERROR_PAGE))


def leads_up(url: str, moved_to: str) -> bool:
    """A site often sends the readers of a deleted page to the section that held it."""
    old, new = (_INDEX.sub("", target_of(one).partition("?")[0]) for one in (url, moved_to))
    return old.startswith(new + "/")


def _words(url: str) -> set[str]:
    return {host_of(url).partition(".")[0], *re.split("[/?&]", target_of(url).lower())}
