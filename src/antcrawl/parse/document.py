"""What a parser learns from one body, and the collector that gathers its links."""

from dataclasses import dataclass

import xxhash

from antcrawl.model import links as kinds
from antcrawl.model.links import Links
from antcrawl.parse.resolver import Resolver

MAX_LINKS = 200_000  # on one page
MAX_LINK_TEXT = 200

Position = tuple[int, int] | None


class LinkCollector:
    """Gathers occurrences and the distinct targets that they name."""

    def __init__(self) -> None:
        self.indexes: dict[str, int] = {}
        self.kinds = bytearray()
        self.fragments: dict[int, dict[str, None]] = {}
        self.places: list[tuple[int, str, Position, str, str, str]] = []  # `Place`s, as plain tuples for speed
        self.overflowed = False

    def add(
        self,
        resolver: Resolver,
        raw: str,
        kind: int,
        position: Position,
        element: str,
        text: str = "",
        names_anchor: bool = True,
    ) -> None:
        """`names_anchor` is false where a fragment means something else, as in `font.eot#iefix`."""
        if len(self.places) >= MAX_LINKS:
            self.overflowed = True
            return
        url, fragment = resolver.resolve(raw)
        if url is None:
            url, fragment, kind = raw.strip()[:2000], "", kinds.INVALID
        if not names_anchor:
            fragment = ""
        index = self.note(url, fragment, kind)
        self.places.append((index, fragment, position, element, raw[:2000], text[:MAX_LINK_TEXT]))

    def note(self, url: str, fragment: str, kind: int) -> int:
        """Record a use of a target, and give its index."""
        index = self.indexes.get(url)
        if index is None:
            index = self.indexes[url] = len(self.kinds)
            self.kinds.append(kind)
        else:
            self.kinds[index] |= kind
        if fragment:
            if index in self.fragments:
                self.fragments[index][fragment] = None
            else:
                self.fragments[index] = {fragment: None}
                self.kinds[index] |= kinds.FRAGMENT
        return index

    def links(self) -> Links:
        fragments = {index: list(names) for index, names in self.fragments.items()}
        return Links(list(self.indexes), bytes(self.kinds), fragments)

    def signature(self) -> int:
        """Equal for two pages whose first links are written alike, wherever the pages are."""
        return xxhash.xxh32_intdigest("\n".join([place[4] for place in self.places[:50]]).encode())


@dataclass(slots=True)
class Document:
    collected: LinkCollector | None = None  # None when links were not asked for
    anchors: list[str] | None = None  # None when the format has none that can be checked
    is_page: bool = False
    title: str | None = None
    encoding: str | None = None
    has_scripts: bool = False
    asks_password: bool = False
    forwards_to: str | None = None
    canonical: str | None = None


class LineIndex:
    """Positions for offsets that mostly increase, without indexing the whole text."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._offset = self._line_start = 0
        self._line = 1

    def position(self, offset: int) -> tuple[int, int]:
        if offset < self._offset:
            self._offset = self._line_start = 0
            self._line = 1
        if newlines := self._text.count("\n", self._offset, offset):
            self._line += newlines
            self._line_start = self._text.rindex("\n", self._offset, offset) + 1
        self._offset = offset
        return self._line, offset - self._line_start
