"""A page's links, in the two packed values that a store keeps.

`Links` names each distinct target once and is read for every page. `Place` is one occurrence, and is read only for
the pages that a report has to quote.
"""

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
    fragments: dict[int, list[str]]  # by the index of the target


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


_LINKS = msgspec.msgpack.Decoder(Links)
_TARGETS = msgspec.msgpack.Decoder(Targets)
_PLACES = msgspec.msgpack.Decoder(list[Place])
_ANCHORS = msgspec.msgpack.Decoder(set[str])


def unpack_links(packed: bytes) -> Links:
    return unpack(packed, _LINKS)


def unpack_targets(packed: bytes) -> Targets:
    return unpack(packed, _TARGETS)


def unpack_places(packed: bytes) -> list[Place]:
    return unpack(packed, _PLACES)


def unpack_anchors(packed: bytes) -> set[str]:
    return unpack(packed, _ANCHORS)
