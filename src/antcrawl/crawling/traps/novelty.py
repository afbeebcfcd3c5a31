"""Does a page say anything that the pages before it have not?

Each process remembers a bounded amount. Forgetting makes a page look new, which only delays the detection of a trap.
"""

from __future__ import annotations

import re
import time
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import groupby
from typing import TYPE_CHECKING

from antcrawl.crawling.traps.url_patterns import DATE, TOKEN, Vocabulary, pattern_of
from antcrawl.extract.content.own_text import NODE_BREAK, OwnText, own_text
from antcrawl.extract.content.volatile import MONTH, WEEKDAY
from antcrawl.model.result import Novelty
from antcrawl.support.patterns import lazy_pattern

if TYPE_CHECKING:
    import turbohtml

_UNEXAMINED = 4  # pages skipped at the start of each URL pattern, since most patterns have no more than this
_UNEXAMINED_OF_NUMBERED = 32  # chapters and versions look like a sequence, whose budget is far larger
_TRUSTED_AFTER, _SAMPLE = 16, 8  # after so many new pages in a row, only one in so many is examined
_MAX_PATTERNS, _MAX_REMEMBERED = 20_000, 150_000
_MAX_LABEL_WORDS = 20
_MAX_LABEL_BYTES = 80
_MAX_COUNTS = 3  # A page may show its own number and those of its two neighbours.
_TEXT_WORD = re.compile(rb"[\w\x80-\xff]+")
_DIGITS = b"0123456789"
_CALENDAR_WORD = lazy_pattern(rb"\b(?:%b|%b)\b" % (MONTH, WEEKDAY))
_YEAR_IN_URL = lazy_pattern(r"(?<!\d)((?:19|2\d)\d\d)(?:[01]\d(?:[0-3]\d)?)?(?!\d)")
_DAY = rb"\d\d?(?:st|nd|rd|th|\.)?"
_NOT_DATA = lazy_pattern(
    b"|".join(
        [
            rb"\b\d{1,4}([-/.])\d\d?\1\d{1,4}\b",
            rb"\b\d\d?:\d\d(?::\d\d)?",
            rb"\b%b (?:of )?%b\b" % (_DAY, MONTH),
            rb"\b(?:%b|%b|week|day)\.?,? \d+\b(?![.,]\d)" % (MONTH, WEEKDAY),
            # What the page cost to make, and how far its date is from today.
            rb"\b\d[\d.,]{0,20} ?(?:m?s|(?:milli)?sec(?:ond)?s?|[km]i?b|bytes|queries|days?|weeks?|months?|years?)\b",
        ]
    )
)
_NUMBER = lazy_pattern(rb"(?<![a-z\d])\d+(?:[.,]\d+)*")
_SHORTEST_RUN = 5  # of numbers that count up by one: the days of a grid, or a menu of years
FIRST_YEAR = 1930  # Earlier years have no records, so a calendar that computes its numbers still ends.


class NoveltyJudge:
    def __init__(self) -> None:
        self._pages: Counter[str] = Counter()
        self._streaks: dict[str, int] = {}
        self._remembered: set[int] = set()
        self._vocabulary = Vocabulary()

    def judge(self, url: str, get_tree: Callable[[], turbohtml.Document], content: OwnText | None) -> Novelty | None:
        """None if the page is not examined. Without `content`, it may destroy the tree."""
        pattern = pattern_of(url)
        if pattern is None:
            return None
        if len(self._pages) > _MAX_PATTERNS:
            self._pages.clear()
            self._streaks.clear()
        if len(self._remembered) > _MAX_REMEMBERED:
            self._remembered.clear()
        count = self._pages[pattern] = self._pages[pattern] + 1
        streak = self._streaks.get(pattern, 0)
        recombined = self._vocabulary.recombines(url)
        unexamined = _UNEXAMINED if "?" in pattern or DATE in pattern or TOKEN in pattern else _UNEXAMINED_OF_NUMBERED
        if count <= unexamined or (streak >= _TRUSTED_AFTER and count % _SAMPLE and not recombined):
            return None
        content = content or own_text(get_tree())
        kind, phrases = _phrases(url, pattern, recombined, content)
        news = self._learn(phrases)
        self._streaks[pattern] = streak + 1 if news else 0
        if count == unexamined + 1:
            return None  # there was nothing to compare it with
        if not news:
            return kind
        is_counter = kind is Novelty.SEQUENCE and self._only_counts(news, pattern, content)
        return Novelty.COUNTER if is_counter else Novelty.NEW

    def _learn(self, phrases: Iterable[bytes]) -> list[bytes]:
        """Remember some phrases, and return those that were new."""
        news = [phrase for phrase in set(phrases) if hash(phrase) not in self._remembered]
        self._remembered.update(map(hash, news))
        return news

    def _only_counts(self, news: list[bytes], pattern: str, content: OwnText) -> bool:
        """Whether a page's new phrases are known labels with a few new numbers in them, and no picture."""
        if not all(len(phrase) <= _MAX_LABEL_BYTES and _NUMBER.search(phrase) for phrase in news):
            return False
        labels = self._learn(_NUMBER.sub(b"#", phrase) for phrase in news)
        numbers = self._learn(pattern.encode() + number for phrase in news for number in _NUMBER.findall(phrase))
        return not labels and len(numbers) <= _MAX_COUNTS and all(phrase in content.text for phrase in news)


def _phrases(url: str, pattern: str, recombined: bool, content: OwnText) -> tuple[Novelty, list[bytes]]:
    """The page's texts and images, less what merely echoes its URL. A `recombined` query has only known values."""
    images = [(image.attr("src") or "").partition("?")[0] for image in content.root.iter_elements("img")]
    phrases = [image.encode(errors="replace") for image in images]
    if DATE in pattern:
        undated = _CALENDAR_WORD.sub(b"", content.text.lower()).translate(None, _DIGITS + b" ,./-")
        return Novelty.CALENDAR, phrases + undated.split(NODE_BREAK) + [_figures_of(url, content.text)]
    if not recombined:
        return Novelty.SESSION if TOKEN in pattern else Novelty.SEQUENCE, phrases + content.text.split(NODE_BREAK)
    for text in set(content.text.split(NODE_BREAK)):
        # A heading spells out the combination, so a short text counts word by word.
        words = _TEXT_WORD.findall(text)
        phrases += words if len(words) <= _MAX_LABEL_WORDS else [text]
    return Novelty.FILTER, phrases


def _figures_of(url: str, text: bytes) -> bytes:
    """A dated page's data, such as prices or scores, as one phrase. Empty if its year cannot have records."""
    found = _YEAR_IN_URL.search(url, url.find("/", 8))
    if not found or not FIRST_YEAR <= (year := int(found[1])) <= time.gmtime().tm_year + 1:
        return b""
    near_years = [b"%d" % (year + step) for step in (-1, 0, 1)]
    numbers = _NUMBER.findall(_NOT_DATA.sub(b" ", text.lower()))
    return b" ".join(number for number in _without_runs(numbers) if number not in near_years)


def _without_runs(numbers: list[bytes]) -> list[bytes]:
    def offset(item: tuple[int, bytes]) -> int | None:
        at, number = item
        return int(number) - at if number.isdigit() and len(number) <= 4 else None

    kept = []
    for key, group in groupby(enumerate(numbers), offset):
        run = [number for _, number in group]
        if key is None or len(run) < _SHORTEST_RUN:
            kept += run
    return kept
