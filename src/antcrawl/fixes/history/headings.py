"""Finds what became of a heading, by the changes that Git has of its file."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from antcrawl.extract.fences import fenced_lines
from antcrawl.extract.front_matter import split_front_matter
from antcrawl.index.anchors import letters_of
from antcrawl.sources.git.history import Hunk, Patch, RecentPatches
from antcrawl.support.patterns import lazy_pattern

_MARKED = lazy_pattern(r"""[\s"]*(#{1,6}|={1,6})[ \t]+(.+?)(?:\\n)?[",\s]*$|.*?<h([1-6])\b(.*)""")
_UNDERLINE = lazy_pattern(r"""([=~^"'`#*+-])\1{2,}\s*$""")
_MAY_HAVE_HEADING = lazy_pattern(r"""\n(?:(?:[^\S\n]|")*+[#=]|([~^"'`*+-])\1{2,}+[^\S\n]*+(?![^\n]))""")
_JSON_QUOTES = lazy_pattern(r'^\s*"|(?:\\n)?",?$')  # A notebook has each line in a string.
_OWN_ID = lazy_pattern(r"""\{:?\s*#([\w:.-]+)|\bid=["']?([\w:.-]+)""")
_MARKUP = lazy_pattern(r"\]\([^()]*\)|<[^<>]*>")
_WORD = lazy_pattern(r"\w+")
_TITLE_FIELD = lazy_pattern(r"^title *[:=](.*)", re.MULTILINE)
_LONGEST_HEADING = 500
_SHORT_TEXT = 40  # characters
_FEW_LINES = 2
_KEPT = 0.9  # of a longer text


class Successor(NamedTuple):
    """A heading that took another's place. It is named by its letters, which every generator's slug keeps."""

    letters: str
    removed_by: Hunk
    added_by: Hunk


class Section(NamedTuple):
    title: str
    letters: str
    text: list[str]  # its lines up to the next heading, without the empty ones and without spacing
    whole: list[str]  # with its subsections


class Successors:
    """Finds the heading that took another's place. It reads a file's changes only as far back as it must."""

    def __init__(self, patches: RecentPatches) -> None:
        self.patches = patches
        self._removals, self._homes = cache(_removals), cache(_homes)

    def of(self, path: str, letters: str) -> Successor | None:
        """Give the successor of the heading that had this path and these letters."""
        for patch in self.patches.of(path):
            for hunk, removed in self._removals(patch, path).get(letters, ()):
                if len(homes := self._homes(patch).get(letters, {})) == 1:
                    if path not in homes:
                        return Successor(letters, hunk, *homes.values())
                elif len(added := _changed_headings(hunk.added)) == len(removed):
                    return Successor(added[removed.index(letters)], hunk, hunk)
        return None


def _removals(patch: Patch, path: str) -> dict[str, list[tuple[Hunk, list[str]]]]:
    """For each heading that a file lost, give the hunks that removed it, each with all that it removed."""
    removals: dict[str, list[tuple[Hunk, list[str]]]] = {}
    for hunk in patch.hunks(path):
        for letters in (removed := _changed_headings(hunk.removed)):
            removals.setdefault(letters, []).append((hunk, removed))
    return removals


def _homes(patch: Patch) -> dict[str, dict[str, Hunk]]:
    """For each heading that was added, give the hunk that added it to each file."""
    homes: dict[str, dict[str, Hunk]] = {}
    for path in patch.paths:
        for hunk in patch.hunks(path):
            for letters in _changed_headings(hunk.added):
                homes.setdefault(letters, {})[path] = hunk
    return homes


def sections_of(text: str) -> list[Section]:
    sections: list[Section] = []
    enclosing: list[tuple[int, Section]] = []
    for level, line in _lines_and_titles(text.splitlines()):
        while level and enclosing and enclosing[-1][0] >= level:
            enclosing.pop()
        for _, section in enclosing:
            section.whole.append(line)
        if level:
            sections.append(Section(line, _letters(line), [], []))
            enclosing.append((level, sections[-1]))
        elif sections:
            sections[-1].text.append(line)
    return sections


def is_same_section(old: Section, new: Section, others: list[Section]) -> bool:
    """Whether the text under two headings shows them to be one. `others` are all the sections beside `old`."""
    if not _stayed(old.text, new.text):
        return False
    if _is_telling(old.text, [other.text for other in others if other is not old]):
        return True
    if not _stayed(old.whole, new.whole):
        return False
    if _is_telling(old.whole, [other.whole for other in others if other is not old]):
        return True
    # "Enable" is nearly "Disable", so one title must have all the words of the other.
    fewer, more = sorted((set(_WORD.findall(_MARKUP.sub("", one.title).lower())) for one in (old, new)), key=len)
    return bool(old.whole) and fewer <= more


def title_of(text: str) -> str:
    """The letters of a page's title. Empty if it has none."""
    if (matter := split_front_matter(text)) and (field := _TITLE_FIELD.search(matter.text)):
        return letters_of(field[1])
    return next((_letters(line) for level, line in _lines_and_titles(text.splitlines()) if level), "")


def has_own_id(title: str) -> bool:
    return bool(_OWN_ID.search(title))


def _stayed(old: list[str], new: list[str]) -> bool:
    """Tell whether a text stayed. A few lines must do so word for word, since one word may change their subject."""
    kept = list((Counter(old) & Counter(new)).elements())
    return old == new or (len(kept) > _FEW_LINES and _size(kept) >= _KEPT * max(_size(old), _size(new)))


def _is_telling(text: list[str], others: list[list[str]]) -> bool:
    """Tell whether a text identifies its section. "Coming soon", or what another section repeats, does not."""
    return _size([_MARKUP.sub("", line) for line in text]) >= _SHORT_TEXT and text not in others


def _size(lines: list[str]) -> int:
    return sum(map(len, lines))


def _lines_and_titles(lines: list[str]) -> Iterator[tuple[int, str]]:
    """The lines that are not empty, without their spacing. A heading comes as its level and title; text has level 0."""
    code = fenced_lines([_JSON_QUOTES.sub("", line) if '"' in line else line for line in lines], has_underlines=True)
    underlines: list[str] = []
    for index, (line, below) in enumerate(zip(lines, [*lines[1:], ""], strict=False)):
        if (
            not line.strip()
            or _UNDERLINE.match(line)
            or (index in code and line.lstrip(' \t"').startswith(("```", "~~~")))
        ):
            continue
        if index not in code and (marked := _MARKED.match(line[:_LONGEST_HEADING])):
            yield (len(marked[1]), marked[2]) if marked[1] else (int(marked[3]), "<h" + marked[4])
        elif index not in code and _UNDERLINE.match(below) and (below[0] in "=-" or len(below) >= len(line)):
            underlines += [] if below[0] in underlines else [below[0]]
            yield underlines.index(below[0]) + 1, line.strip()[:_LONGEST_HEADING]
        else:
            yield 0, " ".join(line.split())


def _changed_headings(text: str) -> list[str]:
    titles = []
    if _MAY_HAVE_HEADING.search("\n" + text) or "<h" in text:
        titles = [title for level, title in _lines_and_titles(list(map(str.rstrip, text.split("\n")))) if level]
    if not titles and text and "\n" not in text:  # A line that changed alone may be above an underline that did not.
        titles = [text[:_LONGEST_HEADING]]
    return list(filter(None, map(_letters, titles)))


def _letters(title: str) -> str:
    own = _OWN_ID.search(title) if "{" in title or "id=" in title else None
    return letters_of(own[1] or own[2] if own else _MARKUP.sub("", title) if "](" in title or "<" in title else title)
