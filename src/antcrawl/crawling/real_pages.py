"""The evidence that tells a site's real pages from its tools and copies: what a URL asks for, and what a page holds.

Everything here depends on one page alone, so no order of answers can change it. What needs the whole site is a
`Review`, which is made only when no work is left. `crawling.engine.sifter` applies both to a page's links.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import TYPE_CHECKING
from urllib.parse import unquote, unquote_plus

import msgspec
import xxhash

from antcrawl.model.urls import origin_of, target_of
from antcrawl.store.protocol import ReadableStore
from antcrawl.support.patterns import lazy_pattern

if TYPE_CHECKING:
    from antcrawl.extract.content.own_text import OwnText

REVIEW_KEY = "real_pages"
DOUBTS_KEY = "real_pages_in_doubt"  # It is set once a page waits for the review to name the wikis.
SORTED = "sorted "  # The patterns of links to a list in another order begin so.

_PAGER = lazy_pattern(r"(?:[\w-]*page|paged|pg|pagenum|page_?no|p|offset|start|skip)=\d{1,7}", re.IGNORECASE)
_TOOL = lazy_pattern(r"[?&](?:(?:action|do)=(?:edit|history|revisions|diff|info)|reply\w*=\d+)(?:&|$)")
_PAST = lazy_pattern(r"[?&](?:(?:oldid|rev|revision|version|diff)=\d+|(?:action|do)=diff)(?:&|$)")
_HISTORY = lazy_pattern(r"[?&](?:action|do)=(?:history|revisions)(?:&|$)")
_CHANGE = lazy_pattern(r"[?&](?:action|do)=(?:edit|diff)(?:&|$)")
_EDITION = lazy_pattern(
    r"(?:lang|language|locale|lng|hl)=[a-z]{2,3}(?:[-_]\w+)*|(?:v|ver|version|rev|revision)=[\w.-]+", re.IGNORECASE
)
_VERB = lazy_pattern(r"(?:action|act|do|op|cmd|mode|task|view|type|format)=[a-z_-]{1,20}", re.IGNORECASE)
_ORDER = lazy_pattern(
    r"(?:\w*_)?(?:sort|order|ordering)(?:_?(?:by|field|key|asc|desc))?=(?:[-+@]|%40)?[a-z][a-z_.:-]*"
    r"|\w+=(?:a|de)sc|(?:a|de)sc=[01]",
    re.IGNORECASE,
)
_WORD = lazy_pattern(r"[^\W_]+")
_ROUNDS = 8  # Each round waits for all requests to end, so a long chain of waiting links must not need one a link.


class Review(msgspec.Struct):
    """What the reviews of a run have concluded so far. The store keeps it, for a resumed run and for other workers."""

    wikis: list[str] | None = None  # The URLs of wikis begin with these. It is None before the first review.
    knows_wikis: bool = False  # `wikis` is final.
    samples: dict[str, list[str]] = {}  # This has the URLs that stand for each sampled pattern.
    rounds: int = 0
    is_done: bool = False  # The links that still wait are those that a sample stands for.

    @classmethod
    def of(cls, store: ReadableStore) -> Review:
        return msgspec.convert(store.get_value(REVIEW_KEY) or {}, cls)

    @property
    def takes_patterns(self) -> bool:
        return self.rounds < _ROUNDS


def parameters_of(url: str) -> list[str]:
    """The query's `name=value` pairs, without those that only number the pages of a list."""
    return [pair for pair in url.partition("?")[2].split("&") if pair and not _PAGER.fullmatch(pair)]


def names_the_past(url: str) -> bool:
    """Whether a URL asks for a numbered version of a page, or for a difference between two."""
    return bool(_PAST.search(url))


def names_a_tool(url: str) -> bool:
    """Whether a URL asks to edit or answer a page, or for its past. A version alone may be an edition of a manual."""
    return bool(_TOOL.search(url) or (_PAST.search(url) and not all(map(_EDITION.fullmatch, parameters_of(url)))))


def names_an_order(url: str) -> bool:
    """Whether a URL asks for a list in some order, as with `sort=price` or `dir=desc`."""
    return bool(orders_in(url)) and not names_a_tool(url)


def orders_in(url: str) -> list[str]:
    """The `name=value` pairs of a URL that name an order."""
    return list(filter(_ORDER.fullmatch, parameters_of(url)))


def unordered(url: str) -> str:
    """A URL without the parameters that name an order, and with the others sorted."""
    path, _, query = url.partition("?")
    return f"{path}?{'&'.join(sorted(pair for pair in query.split('&') if not _ORDER.fullmatch(pair)))}"


def is_plain(url: str) -> bool:
    """Whether a URL may be a wiki page's own address. One parameter can name a page, and a second names a view."""
    return len(parameters_of(url)) < 2 and not (names_a_tool(url) or names_the_past(url))


def wiki_of(page: str, targets: Iterable[str]) -> list[str]:
    """Return how the URLs of a page's wiki begin, first those of its pages and then any other of its tools.

    A page is a wiki's if it links to its own history, and to its own edit form or last change. Otherwise this is empty.
    """
    origin = origin_of(page) + "/"
    tools = [url for url in targets if "?" in url and url.startswith(origin)]
    for history in filter(_HISTORY.search, tools):
        base = _base_of(page, history)
        if base and any(_base_of(page, url) for url in filter(_CHANGE.search, tools)):
            return [base] if history.startswith(base) else [base, history.partition("?")[0] + "?"]
    return []


def _base_of(page: str, tool: str) -> str | None:
    """The part of a page's URL before its name, if the tool's URL has that name."""
    path, own, parameters = page.partition("?")[0], parameters_of(page), parameters_of(tool)
    if tool.partition("?")[0] == path:
        folder = path.rstrip("/").rpartition("/")[0] + "/" if target_of(path) != "/" else path
        return None if set(own) - set(parameters) else path + "?" if own else folder
    names = (unquote_plus(pair.partition("=")[2]) for pair in parameters)
    name = next((name for name in names if name and unquote(target_of(path)).endswith("/" + name)), None)
    return path.rsplit("/", name.count("/") + 1)[0] + "/" if name else None


def is_about(url: str, page: str) -> bool:
    """Whether a link's query asks for a tool or a view of the page that holds it, as a template's links do.

    A language or a version does not. That some pages are alike in two editions says nothing of the rest.
    """
    own, parameters = set(parameters_of(page)), set(parameters_of(url))
    path = page.partition("?")[0]
    adds_no_filter = parameters != own and all(map(_ORDER.fullmatch, parameters - own))
    if adds_no_filter and url.startswith(path + "?") and names_an_order(url):
        return True
    if all(map(_EDITION.fullmatch, parameters - own)):
        return False
    if names_a_tool(url) or (url.partition("?")[0] == path and own < parameters):
        return True
    names = [target_of(path).rstrip("/").rpartition("/")[2], *(pair.partition("=")[2] for pair in own)]
    values = [_words(pair.partition("=")[2]) for pair in parameters]
    return any(name in value for name in map(_words, names) if name.strip() for value in values)


def _words(text: str) -> str:
    """The words of a URL's part with a space round each, so that `Red_ant` and `Red+ant` are equal."""
    return f" {' '.join(_WORD.findall(unquote_plus(text).casefold()))} "


def patterns_of(url: str, is_clicked: bool) -> tuple[str, str]:
    """The two patterns that a URL may be one of many in. The first is preferred.

    They are such as `/index.php?action=edit&title` and `/*?replytocom`, or `/posts/*` and `/*/feed/`.
    """
    path, _, query = url.partition("?")
    kind, origin = "a " if is_clicked else "link ", origin_of(url)
    if is_clicked and names_an_order(url):  # All of a script's lists share a pattern, whatever their filters.
        form = "&".join(sorted(filter(_VERB.fullmatch, query.split("&"))))
        return f"{SORTED}{path}?{form}", f"{SORTED}{origin}/*?{form}"
    if query:
        form = "&".join(
            sorted({pair if _VERB.fullmatch(pair) else pair.partition("=")[0] for pair in query.split("&")})
        )
        return f"{kind}{path}?{form}", f"{kind}{origin}/*?{form}"
    folder = path.rstrip("/").rpartition("/")[0]
    return f"{kind}{folder}/*", f"{kind}{origin}/*{path.removeprefix(folder)}"


def text_digest(title: str | None, content: OwnText) -> int:
    """A digest that is equal for two views of one text. Links count without their queries."""
    links = {(link.attr("href") or "").partition("?")[0] for link in content.root.iter_elements("a")}
    images = (image.attr("src") or "" for image in content.root.iter_elements("img"))
    named = "\n".join([title or "", *sorted(links), *sorted(images)])
    return xxhash.xxh3_64_intdigest(named.encode(errors="replace") + content.text) >> 1 or 1
