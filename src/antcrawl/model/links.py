"""A page's links, in the two packed values that a store keeps.

`Links` names each distinct target once and is read for every page. `Place` is one occurrence, and is read only for
the pages that a report has to quote.
"""

from collections.abc import Container
from itertools import compress, count, repeat
from typing import NamedTuple

import msgspec

from antcrawl.model.packing import unpack

# How a page uses a target. Stores keep these bits: never renumber.
PAGE = 1
ASSET = 2
STYLESHEET = 4
FRAGMENT = 8
INVALID = 16  # the target is the text as written, which is no URL
NOFOLLOW = 32  # a page link that robots are asked not to follow
SITEMAP = 64


class Links(msgspec.Struct, array_like=True, gc=False):
    targets: list[str]
    kinds: bytes  # one byte a target
    fragments: dict[int, list[str]]  # as written, by the index of the target; may leave out those known to exist


class Targets(msgspec.Struct, array_like=True, gc=False):
    """The front of `Links`: decoding only this skips the fragments."""

    targets: list[str]
    kinds: bytes


class Place(NamedTuple):
    target: int  # an index into `Links.targets`
    fragment: str
    position: tuple[int, int] | None  # line from 1, column from 0
    element: str
    raw: str
    text: str


class Anchors(msgspec.Struct, array_like=True, gc=False):
    """The places of a page's plain `<a href>` links, as columns: far quicker to build and to search than rows."""

    references: dict[str, int]  # the text before the hash sign, to the index of its target
    raws: list[str]
    positions: list[tuple[int, int] | None]
    texts: list[str]


_LINKS = msgspec.msgpack.Decoder(Links)
_TARGETS = msgspec.msgpack.Decoder(Targets)
_PLACES = msgspec.msgpack.Decoder(tuple[Anchors, list[Place]])
_ANCHORS = msgspec.msgpack.Decoder(set[str])


def unpack_links(packed: bytes) -> Links:
    return unpack(packed, _LINKS)


def unpack_targets(packed: bytes) -> Targets:
    return unpack(packed, _TARGETS)


def unpack_places(packed: bytes, targets: Container[int] | None = None) -> list[Place]:
    """All the places, in no set order, or only those of some targets."""
    anchors, others = unpack(packed, _PLACES)
    indexes = {text: index for text, index in anchors.references.items() if targets is None or index in targets}
    places = [place for place in others if targets is None or place.target in targets]
    starts = tuple(indexes) if len(indexes) < 20 else ""
    for at in compress(count(), map(str.startswith, anchors.raws, repeat(starts))):
        reference, _, fragment = anchors.raws[at].partition("#")
        if reference in indexes:
            places.append(
                Place(indexes[reference], fragment, anchors.positions[at], "a", anchors.raws[at], anchors.texts[at])
            )
    return places


def unpack_anchors(packed: bytes) -> set[str]:
    return unpack(packed, _ANCHORS)
