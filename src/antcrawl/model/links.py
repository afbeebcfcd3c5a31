"""A page's links, in the two packed values that a store keeps.

`Links` names each distinct target once and is read for every page. `Place` is one occurrence, and is read only for
the pages that a report has to quote.
"""

import struct
from collections.abc import Container, Iterable, Iterator, Sequence
from itertools import chain
from typing import NamedTuple

import msgspec

from antcrawl.model.packing import pack, unpack

# How a page uses a target. Stores keep these bits: never renumber.
PAGE = 1
ASSET = 2
STYLESHEET = 4
FRAGMENT = 8
INVALID = 16  # the target is the text as written, because it is not a valid URL
NOFOLLOW = 32  # a page link that robots are asked not to follow
SITEMAP = 64

EMPTY = "(empty)"  # the INVALID target of a link that has none
UNFILLED = "unfilled:"  # begins a target that holds a variable whose value is not known

UNDEFINED_REFERENCE = "undefined-reference:"  # with its label, the target of a `[text][label]` that nothing defines
GENERATED_ANCHORS = "\0"  # begins an entry among a page's anchors that is a pattern, not a name


def generated_anchors(pattern: str = "*") -> str:
    """An entry for a page's anchors: the build may add any that match this shell pattern."""
    return GENERATED_ANCHORS + pattern


class Links(msgspec.Struct, array_like=True, gc=False):
    targets: list[str]
    kinds: bytes  # one byte a target
    fragments: dict[int, list[str]]  # as written, by the index of the target; may leave out those known to exist


class Targets(msgspec.Struct, array_like=True, gc=False):
    """The first two fields of `Links`. Decoding into this is quicker, because it skips the fragments."""

    targets: list[str]
    kinds: bytes


class Place(NamedTuple):
    target: int  # an index into `Links.targets`
    fragment: str
    position: tuple[int, int] | None  # line from 1, column from 0
    element: str
    raw: str
    text: str
    part: str = ""  # such as "cell 3" or "page 12", in a format whose lines mean little to a reader


class LinkColumns(NamedTuple):
    """The places of a page's plain `<a href>` links, as columns: far quicker to build and to search than rows.

    Each column is one value, so that finding one link among hundreds decodes next to nothing.
    """

    references: dict[str, int]  # maps each href, without its fragment, to the index of its target
    raws: str = " "  # the hrefs as written, which hold no spaces, joined by spaces and with a space at each end
    positions: bytes = b""  # a `POSITION` each; line 0 for none
    texts: str = ""  # joined by NUL, which no parsed text holds


class _PackedPlaces(msgspec.Struct, array_like=True, gc=False):
    """`LinkColumns`, and the other places."""

    references: dict[str, int]
    raws: str
    positions: bytes
    texts: str
    others: list[Place]


POSITION = struct.Struct("<II")
_FEW_REFERENCES = 8
_LINKS = msgspec.msgpack.Decoder(Links)
_TARGETS = msgspec.msgpack.Decoder(Targets)
_PLACES = msgspec.msgpack.Decoder(_PackedPlaces)
_ANCHORS = msgspec.msgpack.Decoder(set[str])


def unpack_links(packed: bytes) -> Links:
    return unpack(packed, _LINKS)


def unpack_targets(packed: bytes) -> Targets:
    return unpack(packed, _TARGETS)


def pack_places(others: Sequence[tuple[object, ...]], anchors: LinkColumns | None = None) -> bytes:
    """`others` are `Place`s, or plain tuples like them."""
    return pack((*(anchors or LinkColumns({})), others), quickly=True)


def pack_positions(positions: Sequence[tuple[int, int] | None]) -> bytes:
    if not all(positions):
        positions = [position or (0, 0) for position in positions]
    return struct.pack(f"<{2 * len(positions)}I", *chain.from_iterable(positions))  # type: ignore[arg-type]


def unpack_places(packed: bytes, targets: Container[int] | None = None) -> list[Place]:
    """Return the places, in no set order. With `targets`, return only the places of those targets."""
    columns = unpack(packed, _PLACES)
    indexes = {text: index for text, index in columns.references.items() if targets is None or index in targets}
    places = [place for place in columns.others if targets is None or place.target in targets]
    texts = columns.texts.split("\0") if indexes else []
    few = len(indexes) <= _FEW_REFERENCES
    for at, raw in _search(columns.raws, indexes) if few else enumerate(columns.raws.split(" ")[1:-1]):
        reference, _, fragment = raw.partition("#")
        if reference in indexes:
            line, column = POSITION.unpack_from(columns.positions, at * POSITION.size)
            places.append(Place(indexes[reference], fragment, (line, column) if line else None, "a", raw, texts[at]))
    return places


def _search(raws: str, references: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Yield the index and the href of each link that has one of these references."""
    for reference in references:
        start = counted = number = 0
        while 0 <= (start := raws.find(" " + reference, start)) < len(raws) - 1:
            end = raws.index(" ", start + 1)
            if raws[start + 1 + len(reference)] in " #":
                number += raws.count(" ", counted, start)
                counted = start
                yield number, raws[start + 1 : end]
            start = end


def unpack_anchors(packed: bytes) -> set[str]:
    return unpack(packed, _ANCHORS)
