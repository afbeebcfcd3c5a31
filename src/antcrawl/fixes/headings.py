"""What became of a heading, by the changes that Git has of its file."""

import re
from collections.abc import Iterable
from itertools import zip_longest
from typing import NamedTuple

from antcrawl.inputs.git_history import Hunk
from antcrawl.policy.anchors import letters_of

_MARKED = re.compile(r"""[\s"]*(?:#{1,6}|={1,6})[ \t]+(.+?)(?:\\n)?[",\s]*$|.*?<h[1-6]\b(.*)""")
_UNDERLINE = re.compile(r"""([=~^"'`#*+-])\1{2,}\s*$""")
_OWN_ID = re.compile(r"""\{:?\s*#([\w:.-]+)|\bid=["']?([\w:.-]+)""")
_MARKUP = re.compile(r"\]\([^()]*\)|<[^<>]*>")
_LONGEST_HEADING = 500
_GAP = 2  # between a heading and its text: an underline and an empty line


class Successor(NamedTuple):
    """Headings are given by their letters, which are the same in every generator's slug."""

    path: str  # as the file was called then
    letters: str
    is_sure: bool


def successors_of(commits: Iterable[list[Hunk]]) -> dict[tuple[str, str], Successor]:
    """By the path and letters of a heading that is gone. `commits` come newest first."""
    successors: dict[tuple[str, str], Successor] = {}
    for hunks in commits:
        parsed = [(hunk.path, _headings(hunk.removed), _headings(hunk.added), hunk) for hunk in hunks]
        added_to: dict[str, set[str]] = {}
        for path, _, added, _ in parsed:
            for letters in added:
                added_to.setdefault(letters, set()).add(path)
        for (path, removed, added, hunk), following in zip_longest(parsed, hunks[1:]):
            for number, letters in enumerate(removed):
                if len(paths := added_to.get(letters, ())) == 1:
                    if path not in paths:
                        successors.setdefault((path, letters), Successor(min(paths), letters, True))
                elif len(added) == len(removed):
                    # If the text under it changed as well, it may be another section.
                    is_sure = _count_lines(hunk.removed) == _count_lines(hunk.added) == len(added)
                    is_sure &= not (following and _changes_text_under(hunk, following))
                    successors.setdefault((path, letters), Successor(path, added[number], is_sure))
    return successors


def _changes_text_under(heading: Hunk, following: Hunk) -> bool:
    is_near = following.path == heading.path and following.line <= heading.line + len(heading.removed) + _GAP
    return is_near and not all(_MARKED.match(line[:_LONGEST_HEADING]) for line in following.removed)


def _headings(lines: list[str]) -> list[str]:
    titles = []
    for line, below in zip(lines, [*lines[1:], ""], strict=False):
        if marked := _MARKED.match(line[:_LONGEST_HEADING]):
            titles.append(marked[1] or "<h" + marked[2])
        elif (_UNDERLINE.match(below) or len(lines) == 1) and not _UNDERLINE.match(line):
            titles.append(line[:_LONGEST_HEADING])  # a line that changed alone may be above an underline that did not
    ids = ((_OWN_ID.search(title), title) for title in titles)
    return [*filter(None, (letters_of(own[1] or own[2] if own else _MARKUP.sub("", title)) for own, title in ids))]


def _count_lines(lines: list[str]) -> int:
    return sum(bool(line.strip()) and not _UNDERLINE.match(line) for line in lines)
