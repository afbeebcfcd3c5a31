"""Tells a site that is away from one that has changed, as far as its answers alone can.

An answer's `Look` is what stays the same when one answer is given for many URLs. The engine compares the looks of
different URLs to notice an outage, and those of one URL in two runs to notice a mass change.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

import msgspec
import xxhash

from antcrawl.model.result import Result, describe_status
from antcrawl.model.urls import WEB_SCHEMES, host_of, target_of
from antcrawl.support.patterns import lazy_pattern

FEW = 5  # so many URLs with one answer call for a probe, and so many lost pages are never a mass change

_NO_LINKS = xxhash.xxh32_intdigest(b"")  # as a `link_signature`
_SIZE_SLACK = 64  # bytes, for a time and a request id
_MOST_BLANK_BYTES = 512
_URLS_WITH_ONE_ANSWER = 3
_BLANK_TYPES = ("", "text/plain", "application/json", "application/octet-stream")
_VALUE = lazy_pattern(r"\b(?=[a-zA-Z-]*\d)(?:[\w-]{16,}|[\da-f-]{8,}\b)|\d(?:\d?:\d\d|[\d.]{5})[\d:.]*")
_MAY_HOLD_A_VALUE = lazy_pattern(r"\d(?:[\w:.-]{3}|(?<=[\w-]{5}))")  # It is far quicker, and misses none.
_FILE = lazy_pattern(r"^[^?]*\.(?!html?\b|php\b|aspx?\b|jsp\b)\w{1,5}(?:\?|$)")
_NOTICE_TITLE = lazy_pattern(
    r"^\W*(?:site )?maintenance\W*$|(?:for|under|undergoing|scheduled|in|en) maintenance|maintenance (?:mode|in prog)"
    r"|back (?:soon|shortly)|be right back|(?:temporarily|service) (?:unavailable|offline|down)"
    r"|wartungs(?:modus|arbeiten)|en mantenimiento|em manutenção|in manutenzione"
    r"|технические работы|メンテナンス中|维护中"
)
_NOTICE_PLACE = lazy_pattern(r"[/_-](?:maintenance|wartung|offline|unavailable|503)(?:[/._-]|$)")


class Kind(Enum):
    PAGE = auto()
    BLANK = auto()  # a success with next to nothing in it, or of a type that does not fit its URL
    FILE = auto()
    MOVE = auto()  # a redirect that keeps the URL's name, and so is that URL's own
    REDIRECT = auto()
    FAILURE = auto()


class Look(msgspec.Struct, gc=False):
    kind: Kind
    name: str = ""  # a page's title without times and ids, a redirect's place, a blank's type, or a failure's wording
    is_notice: bool = False  # it says that the site is in maintenance
    links: int = 0  # their signature; 0 if they were not read
    size: int = 0
    slack: int = 0  # by how much the size may differ for another URL, which the page may quote
    digest: str | None = None
    is_rendered: bool = False

    @property
    def is_dead_end(self) -> bool:
        return self.links == _NO_LINKS

    def is_like(self, other: "Look") -> bool:
        if self.name != other.name or self.kind is not other.kind:
            return False
        if self.kind is not Kind.PAGE:
            return True
        has_same_links = self.links == other.links or not (self.links and other.links)
        return abs(self.size - other.size) <= max(self.slack, other.slack) and (bool(self.name) or has_same_links)

    def is_copy_of(self, other: "Look") -> bool:
        return self.digest is not None and self.digest == other.digest

    def describe(self) -> str:
        if self.kind is Kind.REDIRECT:
            return f"a redirect to {self.name}"
        if self.kind is Kind.PAGE:
            return f"one page, “{self.name[:60]}”" if self.name else "one page"
        return self.name if self.kind is Kind.FAILURE else "an empty answer"


class Witness(NamedTuple):
    """A page that worked, and so can show whether its host still does."""

    url: str
    look: Look | None  # None if only another worker has seen it
    is_earlier: bool = False  # it worked in an earlier run, so the site may have changed since


class Earlier(msgspec.Struct):
    """What a store knew of its site when a run began."""

    witnesses: dict[str, list[Witness]] = {}  # by host: pages other than the starts, which look unlike each other
    fronts: dict[str, Witness] = {}  # by host: a start
    starts: dict[str, Result] = {}  # by URL, since the hops of a start's redirects do not bring their stored results
    common_titles: set[str] = set()  # they tell no page from another
    pages: dict[str, int] = {}  # Each host had at least so many.
    must_find_all: bool = False  # The run is a check that should find them all again.
    confirmed: int = 0  # pages that this check has read before it was stopped
    is_revisit: bool = False  # the run asks again for what the store holds, and does not only add to it
    is_sample: bool = False  # it asks for chosen pages, among which the lost ones may be far more than their share
    is_recheck: bool = False  # it does not count as a run

    def knows(self, host: str) -> bool:
        return self.is_revisit and (host in self.fronts or host in self.witnesses)


class OneAnswer:
    """Notices that all the pages of a check are one page, which takes no page that worked before."""

    def __init__(self) -> None:
        self._look: Look | None = None
        self._has_others = False
        self._pages: set[str] = set()
        self._redirects: dict[str, str] = {}  # the temporary ones

    def add(self, url: str, result: Result) -> None:
        if self._has_others:
            return
        if result.location and result.status in (302, 303, 307) and "#" not in result.location:
            self._redirects[_place(url)] = _place(result.location)
        elif result.succeeded and result.is_page and url.startswith(WEB_SCHEMES):
            look = look_of(url, result)
            first = self._look = self._look or look
            is_same = look.is_copy_of(first) or (bool(look.name) and look.is_like(first))
            self._has_others = result.is_shell or look.is_rendered or not is_same
            self._pages.add(_place(url))

    def describe(self) -> str | None:
        """None if there are other pages, or too few URLs to tell it from a site of one page."""
        urls = self._pages | {url for url, place in self._redirects.items() if place in self._pages}
        if self._look is None or self._has_others or len(urls) < _URLS_WITH_ONE_ANSWER:
            return None
        return f"all {len(urls):,} pages of the site gave {self._look.describe()}"


def look_of(url: str, result: Result) -> Look:
    if result.location:
        return _look_of_redirect(url, result.location, result.status)
    if result.is_page and result.size:
        title = _plain_title(result.title, url) if result.title else ""
        return Look(
            Kind.PAGE,
            title,
            bool(title) and _NOTICE_TITLE.search(title.lower()) is not None,
            result.link_signature,
            result.size,
            _SIZE_SLACK + len(url) + result.size // 100,
            result.digest,
            result.rendered_text is not None,
        )
    if not result.succeeded:
        return Look(Kind.FAILURE, result.message or describe_status(result.status or 0))
    is_file = _FILE.match(target_of(url)) is not None
    is_misfit = result.content_type == "text/html" if is_file else result.content_type in _BLANK_TYPES
    is_blank = result.is_page or (is_misfit and result.size <= _MOST_BLANK_BYTES)
    return Look(Kind.BLANK if is_blank else Kind.FILE, result.content_type, size=result.size, digest=result.digest)


def is_much(lost: int, of: int, is_sample: bool = False) -> bool:
    """Whether losing so many pages is a mass change: over a third of them, or over two thirds of a chosen few."""
    return lost > FEW and 3 * lost > of * (2 if is_sample else 1)


def lost_among(changes: Sequence[tuple[Look, Look]]) -> set[int]:
    """The positions of those changes, each a look before and now, after which a URL has no content of its own."""
    lost: set[int] = set()
    groups: dict[object, list[int]] = defaultdict(list)
    for at, (_, now) in enumerate(changes):
        if now.is_notice or now.kind in (Kind.FAILURE, Kind.BLANK):
            lost.add(at)
        elif now.kind in (Kind.PAGE, Kind.REDIRECT):
            groups[now.kind, now.name or now.links].append(at)
            groups[now.digest or at].append(at)
    for group in groups.values():
        lost.update(_merged(group, changes) if len(group) > 1 else ())
    return lost


def _merged(group: list[int], changes: Sequence[tuple[Look, Look]]) -> Iterator[int]:
    """Those that now give one answer. A redesign leaves alike the pages that were alike, so these do not count."""
    middle = sorted(group, key=lambda at: changes[at][1].size)[len(group) // 2]
    was, now = changes[middle]
    alike = [at for at in group if changes[at][1].is_like(now)]
    if now.kind is Kind.REDIRECT:
        yield from alike
    elif all(changes[at][1].is_copy_of(now) for at in alike):
        yield from alike if 2 * sum(not changes[at][0].is_copy_of(was) for at in alike) >= len(alike) > 1 else ()
    elif 2 * sum(not changes[at][0].is_like(was) for at in alike) >= len(alike):
        yield from alike


def _plain_title(title: str, url: str) -> str:
    if "/" in title and len(path := target_of(url).partition("?")[0]) > 1:
        title = title.replace(url, "").replace(target_of(url), "").replace(path, "")
    return (_VALUE.sub("", title) if _MAY_HOLD_A_VALUE.search(title) else title).strip()


def _look_of_redirect(url: str, location: str, status: int | None) -> Look:
    place = re.split("[?#;]", location, maxsplit=1)[0]
    if not place.startswith(WEB_SCHEMES):
        return Look(Kind.REDIRECT, place)
    if _NOTICE_PLACE.search(place.lower()) and not _NOTICE_PLACE.search(url.lower().partition("?")[0]):
        return Look(Kind.REDIRECT, place, is_notice=status not in (301, 308))
    if _last_name(place) != _last_name(url):
        return Look(Kind.REDIRECT, place)
    hosts = {host_of(one).removeprefix("www.").partition(":")[0] for one in (url, place)}
    is_own = len(hosts) == 1 or status in (301, 308)
    return Look(Kind.MOVE, place) if is_own else Look(Kind.REDIRECT, host_of(place))


def _place(url: str) -> str:
    """The path, the same for every spelling of a folder's front page."""
    return re.sub(r"/(?:index\.\w+)?$", "", target_of(url).partition("?")[0]) if url.startswith(WEB_SCHEMES) else url


def _last_name(url: str) -> str:
    """`/a/B.html`, `/b/` and `/c/b/index.html` all give `b`."""
    path = re.sub(r"(?:/index)?\.\w{1,5}$", "", target_of(url).partition("?")[0])
    return path.rstrip("/").rpartition("/")[2].lower()
