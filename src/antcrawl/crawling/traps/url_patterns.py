"""Groups URLs by pattern, and tells those that only combine known values, to notice endless variants of a page."""

import re
from urllib.parse import unquote_plus

from antcrawl.crawling.real_pages import orders_in, parameters_of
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
_WORD = re.compile(r"[^\W_]+(?:\.\d+)*")  # A version is one word.
_MAX_WORDS, _MAX_URL = 150_000, 2_000
_MAX_PATHS, _MAX_FORMS = 2_000, 50
_MAX_PARTS = 4  # An address has at most so many parameters.
_FAR = 90_000  # A calendar of months is still short of the year 10,000 after so many steps.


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


class Addresses:
    """Tells the queries that name a page, as `?make=&model=&year=` does, from those that filter a list.

    Filters are chosen in any order, or listed in one value. An address gains its parts in one order, with a value each.
    """

    def __init__(self) -> None:
        self._forms: dict[int, set[frozenset[str]]] = {}  # These are the sets of names that each path has had.
        self._words = Vocabulary()
        self._values: set[int] = set()

    def learn(self, url: str) -> None:
        """Note the names in the query of a URL that was requested."""
        if len(self._forms) > _MAX_PATHS:
            self._forms.clear()
        forms = self._forms.setdefault(hash(url.partition("?")[0]), set())
        if len(forms) < _MAX_FORMS and len(names := _names_in(parameters_of(url))) <= _MAX_PARTS:
            forms.add(names)

    def is_address(self, url: str) -> bool:
        path, pairs = url.partition("?")[0], parameters_of(url)
        names = _names_in(pairs)
        if not 0 < len(names) == len(pairs) <= _MAX_PARTS or orders_in(url):
            return False
        steps = [len(form) for form in self._forms.get(hash(path), ()) if form < names]
        if len(set(steps)) < len(steps):
            return False
        if len(self._values) > _MAX_WORDS:
            self._values.clear()
            self._words = Vocabulary()
        values = [f"{path}?{pair}" for pair in pairs]
        new = (value for value in values if hash(value) not in self._values)
        self._values.update(hash(value) for value in new if not self._words.recombines(value))
        return self._values.issuperset(map(hash, values))


def _names_in(parameters: list[str]) -> frozenset[str]:
    return frozenset(parameter.partition("=")[0] for parameter in parameters)


def far_along(page: str, onward: str) -> tuple[str, str] | None:
    """Return two neighbours far along a chain, given two near ones. Return None unless these differ in one number."""
    if _NUMBER.split(page) != _NUMBER.split(onward):
        return None
    pairs = zip(_NUMBER.finditer(page), _NUMBER.findall(onward), strict=True)
    changed = [(found, other) for found, other in pairs if found[0] != other]
    if len(changed) != 1 or max(len(page), len(onward)) > _MAX_URL:
        return None
    [(found, other)] = changed
    number, step = int(found[0]), abs(int(found[0]) - int(other))
    before, after = page[: found.start()], page[found.end() :]
    far, further = (f"{before}{number + step * steps:0{len(found[0])}}{after}" for steps in (_FAR, _FAR + 1))
    return far, further


def _words_in(parameters: list[str]) -> list[tuple[str, str]]:
    pairs = (parameter.partition("=") for parameter in parameters)
    return [(name, word) for name, _, value in pairs for word in _WORD.findall(unquote_plus(value)) or [value]]


def pattern_of(url: str) -> str | None:
    """Such as `example.com/events/{date}` or `example.com/shop?*`. None if nothing in the URL can vary."""
    if not can_vary(url):
        return None
    start = url.find("/", 8)
    path, mark, query = url[start : start + _MAX_URL].partition("?")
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
