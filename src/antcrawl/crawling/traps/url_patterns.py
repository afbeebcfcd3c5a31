"""Groups URLs by pattern, and tells those that only combine known values, to notice endless variants of a page."""

import re
from urllib.parse import unquote_plus

from antcrawl.crawling.real_pages import parameters_of
from antcrawl.crawling.traps.growing_urls import can_vary
from antcrawl.extract.content.volatile import MONTH, is_token

DATE, TOKEN = "{date}", "{token}"

_YEAR = r"(?:19|2[01])\d\d"
_MONTH = rf"(?:0?[1-9]|1[0-2]|[Ww]\d\d?|(?i:{MONTH.decode()}))"
_DATE = re.compile(
    rf"(?<![\dA-Za-z])(?:{_YEAR}[-/_.]{_MONTH}(?:[-/_.]\d\d?)?|\d\d?[-.]\d\d?[-.]{_YEAR}|{_YEAR}[01]\d[0-3]\d)(?![\dA-Za-z])"
)
_DATE_PARAMETER = re.compile(rf"(?:^|[&;_\]B])(?:(?:year|month|week|day|date)\]?=-?\d|y={_YEAR}\b)", re.IGNORECASE)
_CALENDAR = re.compile(r"calend|kalend", re.IGNORECASE).search
_NUMBER = re.compile(r"\d+")
_LONG_WORD = re.compile(r"[A-Za-z0-9_-]{16,}")
_SESSION_PARAMETER = re.compile(r"(?:^|[&;])\w*(?:sid|sess|session|sess(?:ion)?_?id|token)=", re.IGNORECASE).search
_WORD = re.compile(r"[^\W_]+")
_MAX_WORDS = 150_000


class Vocabulary:
    """The words that each parameter of each path has had. Forgetting them makes a URL look new."""

    def __init__(self) -> None:
        self._known: set[int] = set()

    def recombines(self, url: str) -> bool:
        """Learn a URL's words, and return whether all were known and two or more choose something other than a page."""
        path, _, query = url.partition("?")
        if len(self._known) > _MAX_WORDS:
            self._known.clear()
        before = len(self._known)
        self._known.update(hash((path, word)) for word in _words_in(query.split("&") if query else []))
        return len(self._known) == before and len(_words_in(parameters_of(url))) > 1


def _words_in(parameters: list[str]) -> list[tuple[str, str]]:
    pairs = (parameter.partition("=") for parameter in parameters)
    return [(name, word) for name, _, value in pairs for word in _WORD.findall(unquote_plus(value)) or [value]]


def pattern_of(url: str) -> str | None:
    """Such as `example.com/events/{date}` or `example.com/shop?*`. None if nothing in the URL can vary."""
    if not can_vary(url):
        return None
    start = url.find("/", 8)
    path, mark, query = url[start : start + 2000].partition("?")
    path = _NUMBER.sub("{n}", _DATE.sub(DATE, _LONG_WORD.sub(_token_or_word, path)))
    if _CALENDAR(path):
        path = path.replace("{n}", DATE)
    if mark:
        if _DATE.search(query) or _DATE_PARAMETER.search(query) or (_CALENDAR(url, start) and _NUMBER.search(query)):
            mark += DATE
        elif _SESSION_PARAMETER(query) or TOKEN in _LONG_WORD.sub(_token_or_word, query):
            mark += TOKEN
        else:
            mark += "*"
    return (url[url.index("//") + 2 : start] + path)[:200] + mark


def _token_or_word(word: re.Match[str]) -> str:
    return TOKEN if is_token(word[0].encode()) else word[0]
