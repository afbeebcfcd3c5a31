"""Finds the new page that has an old page's content, by main text, title and path, and says how sure that is."""

from typing import NamedTuple
from urllib.parse import unquote

import msgspec
from rapidfuzz.distance import Indel

from antcrawl.migration.catalogue import Catalogue
from antcrawl.migration.pages import SAME, Overlap, Page, Reading, overlap, slug_of, words_of
from antcrawl.migration.paths import front_of
from antcrawl.migration.side import Side
from antcrawl.model.indexability import plain_url
from antcrawl.support.text import listed

SAME_TEXT, MUCH_TEXT, SOME_TEXT = 0.75, 0.45, 0.25
_TEXT_WEIGHT, _TITLE_WEIGHT, _PATH_WEIGHT = 0.6, 0.25, 0.15
_CLEAR_LEAD = 0.05
_MOST_PATH = 300


class Likeness(NamedTuple):
    score: float
    text: float | None  # It is None if the texts are unknown, or too short to tell.
    same_title: bool
    same_slug: bool

    @property
    def is_plausible(self) -> bool:
        if self.text is None:
            return self.same_title or self.same_slug
        is_named = self.same_title + self.same_slug
        return self.text >= MUCH_TEXT or (self.text >= SOME_TEXT and is_named > 0) or self.same_title

    def describe(self) -> str:
        text = self.text or 0
        words = ["the same text" if text >= 0.95 else f"{text:.0%} of the text"] if text >= SOME_TEXT else []
        return listed(words + ["the same title"] * self.same_title + ["the same name"] * self.same_slug)


class Match(msgspec.Struct, array_like=True):
    path: str
    likeness: Likeness
    doubt: str = ""  # It is empty if the match is sure.
    needs_unique: bool = False  # It rests on a title or a name, so no other old page may have that.


class Matcher:
    def __init__(self, old: Side | None, new: Catalogue, reading: Reading) -> None:
        self._old, self._new, self._reading = old, new, reading

    def texts(self, old: Page, new: Page) -> Overlap | None:
        """As `overlap`. Bodies are read only if the pages differ."""
        if not old.is_known:
            return None
        if old.content_id == new.content_id and not old.is_shell:
            return SAME
        return overlap(self._reading.own_text(self._old, old), self._new.text_of(new))

    def likeness(self, old: Page, new: Page) -> Likeness:
        texts, slug = self.texts(old, new), slug_of(old.path)
        same_title = bool(old.name) and old.name == new.name
        same_slug = bool(slug) and (slug == slug_of(new.path) or (not old.is_known and slug == new.name))
        title = 1.0 if same_title else Indel.normalized_similarity(old.name, new.name) / 2
        ours, theirs = (set(words_of(unquote(plain_url(page.path[:_MOST_PATH])))) for page in (old, new))
        path = (same_slug + len(ours & theirs) / (len(ours | theirs) or 1)) / 2
        score = _TEXT_WEIGHT * (texts.likeness if texts else 0) + _TITLE_WEIGHT * title + _PATH_WEIGHT * path
        return Likeness(score, texts.likeness if texts else None, same_title, same_slug)

    def best(self, old: Page, asked: str) -> Match | None:
        """Find the best page for an old one, which the new site lacks at the path `asked`."""
        self._reading.own_text(self._old, old)
        pages = [
            page
            for page in self._new.candidates(old)
            if page.is_document == old.is_document
            and page.path != asked
            and not self._new.side.is_hidden(page.path)
            and (old.is_known or page.content_id not in self._new.repeated)
        ]
        ranked = sorted(((self.likeness(old, page), page.path) for page in self._originals(pages)), key=_best_first)
        if not (ranked and ranked[0][0].is_plausible):
            return None
        (best, path), rival = ranked[0], ranked[1] if len(ranked) > 1 else None
        match = Match(path, best, needs_unique=best.text is None)
        is_near = rival and (
            rival[0].score > best.score - _CLEAR_LEAD
            or (best.text is None and (rival[0].same_title, rival[0].same_slug) == (best.same_title, best.same_slug))
        )
        match.doubt = f"{rival[1]} fits about as well" if rival and is_near else self._doubt(old, path, best)
        return match

    def _doubt(self, old: Page, path: str, best: Likeness) -> str:
        side = self._new.side
        if (side.gaps or not side.is_explored) and not ((best.text or 0) >= SAME_TEXT and best.same_title):
            return "not all of the new site was read"
        if side.is_home(path) and not (self._old or side).is_home(old.path):
            return "it is the home page"
        if best.text is not None:
            is_sure = best.text >= (MUCH_TEXT if best.same_title or best.same_slug else SAME_TEXT)
            return "" if is_sure else "much of the text differs"
        if best.same_title or front_of(old.path) == front_of(path):
            return ""
        if old.name:
            return "the title differs"
        # One word, such as `install`, names too many things.
        return "" if sum(not word.isdigit() for word in slug_of(old.path).split()) > 1 else "only a short name agrees"

    def _originals(self, pages: list[Page]) -> list[Page]:
        """Leave out the other spellings of a page, and the copies that name it as their canonical."""
        if len(pages) < 2:
            return pages
        by_spelling: dict[tuple[str, int], Page] = {}
        for page in sorted(pages, key=lambda page: len(page.path)):
            by_spelling.setdefault((front_of(page.path.partition("?")[0]), page.content_id), page)
        named = {page.path: canonical_path(self._new.side, page) for page in by_spelling.values()}
        originals = {path for path, canonical in named.items() if canonical in (None, path)}
        return [one for one in by_spelling.values() if one.path in originals or named[one.path] not in originals]


def canonical_path(side: Side, page: Page) -> str | None:
    """Give the path that a page names as its canonical, if that is on its site or the twin."""
    return page.canonical and (
        side.path_of(page.canonical) or (side.twin.path_of(page.canonical) if side.twin else None)
    )


def _best_first(pair: tuple[Likeness, str]) -> tuple[float, int, str]:
    return -pair[0].score, len(pair[1]), pair[1]
