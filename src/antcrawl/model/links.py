"""A page's links, in the two packed values that a store keeps.

`Links` names each target once, and once more for each fault that links to it have. It is read for every page.
`Place` is one occurrence of a link, and is read only for the pages that a report has to quote.
"""

import struct
from collections.abc import Collection, Iterator, Sequence
from itertools import chain, compress
from typing import NamedTuple

import msgspec

from antcrawl.model.faults import LinkFault, from_old_url, link_key
from antcrawl.model.packing import pack, unpack

# How a page uses a target. Stores keep these bits: never renumber.
PAGE = 1
ASSET = 2
STYLESHEET = 4  # It loads other assets. A crawl that keeps assets gives this to a script module too.
FRAGMENT = 8
INVALID = 16  # the target is the text as written, because it is not a valid URL
NOFOLLOW = 32  # a page link that robots are asked not to follow
SITEMAP = 64
NO_REFERRER = 128  # another origin must not be told which page has this link
UNUSED = 0  # The link gives its target no row, usually because it has a `LinkFault`.
FOR_MACHINES = 256  # No visitor follows it, as with a feed or a shortlink. It is kept in `Links.unclicked`.


class AnchorPattern(NamedTuple):
    """The site's build may add to a page any anchor that matches this shell pattern."""

    pattern: str = "*"


Anchor = str | AnchorPattern


class Links(msgspec.Struct, array_like=True, gc=False):
    targets: list[str]
    kinds: bytes  # one byte a target
    fragments: dict[int, list[str]]  # as written, by the index of the target; may leave out those known to exist
    faults: dict[int, LinkFault] | None = None  # This is by the index of the target. Release 0.1 did not store it.
    # This has the index of each target that only `<link>` elements name, and whether they are all `FOR_MACHINES`.
    unclicked: dict[int, bool] = {}

    def fault_of(self, target: int) -> LinkFault | None:
        return self.faults.get(target) if self.faults else None

    def keys(self) -> list[str]:
        """The `link_key` of each target."""
        if not self.faults:
            return self.targets
        return [link_key(url, self.faults.get(at)) for at, url in enumerate(self.targets)]


class Targets(msgspec.Struct, array_like=True, gc=False):
    """`Links` without its fragments and faults, which is quicker to decode."""

    targets: list[str]
    kinds: bytes
    _fragments: msgspec.Raw = msgspec.Raw()
    _faults: msgspec.Raw = msgspec.Raw()
    unclicked: dict[int, bool] = {}

    def has_fault(self, fault: LinkFault) -> bool:
        return len(self._faults) > 1 and fault in msgspec.msgpack.decode(self._faults).values()

    def clickable(self) -> Iterator[str]:
        """The targets that a visitor can go to."""
        chosen = bytearray(self.kinds.translate(_IS_NAVIGATION))
        for at in self.unclicked:
            chosen[at] = 0
        return compress(self.targets, chosen)

    def for_machines(self) -> set[str]:
        return {self.targets[at] for at, is_for_machines in self.unclicked.items() if is_for_machines}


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

    targets: bytes = b""  # the index of each link's target, as by `pack_numbers`
    raws: str = " "  # the hrefs as written, which hold no spaces, joined by spaces and with a space at each end
    positions: bytes = b""  # a `POSITION` each; line 0 for none
    texts: str = ""  # joined by NUL, which no parsed text holds


class _PackedPlaces(msgspec.Struct, array_like=True, gc=False):
    """`LinkColumns`, and the other places."""

    targets: bytes | dict[str, int]  # format 1 maps each href, without its fragment, to the index
    raws: str
    positions: bytes
    texts: str
    others: list[Place]


POSITION = struct.Struct("<II")
_IS_NAVIGATION = bytes(kind & (PAGE | NOFOLLOW) for kind in range(256))
_NUMBER_BYTES = 4
_FEW_TARGETS = 4  # For this few, searching the bytes is quicker than unpacking them.
_LINKS = msgspec.msgpack.Decoder(Links)
_TARGETS = msgspec.msgpack.Decoder(Targets)
_PLACES = msgspec.msgpack.Decoder(_PackedPlaces)
_ANCHORS = msgspec.msgpack.Decoder(set[Anchor])


def unpack_links(packed: bytes) -> Links:
    links = unpack(packed, _LINKS)
    if links.faults is None:
        links.faults, uses = {}, bytearray(links.kinds)
        for at, (url, fault) in enumerate(map(from_old_url, links.targets)):
            if fault:
                links.targets[at], links.faults[at], uses[at] = url, fault, UNUSED
        links.kinds = bytes(uses)
    return links


def unpack_targets(packed: bytes) -> Targets:
    return unpack(packed, _TARGETS)


def pack_places(others: Sequence[tuple[object, ...]], anchors: LinkColumns | None = None) -> bytes:
    """Pack a page's places. `others` are `Place`s, or plain tuples like them."""
    return pack((*(anchors or LinkColumns()), others), quickly=True)


def pack_numbers(numbers: Sequence[int]) -> bytes:
    return struct.pack(f"<{len(numbers)}I", *numbers)


def pack_positions(positions: Sequence[tuple[int, int] | None]) -> bytes:
    if not all(positions):
        positions = [position or (0, 0) for position in positions]
    return pack_numbers(list(chain.from_iterable(positions)))  # type: ignore[arg-type]


def unpack_places(packed: bytes, targets: Collection[int] | None = None) -> list[Place]:
    """Return the places, in no set order. With `targets`, return only the places of those targets."""
    columns = unpack(packed, _PLACES)
    places = [place for place in columns.others if targets is None or place.target in targets]
    indexes = columns.targets
    if isinstance(indexes, dict):
        indexes = pack_numbers([indexes[raw.partition("#")[0]] for raw in columns.raws.split(" ")[1:-1]])
    if not (found := _find_targets(indexes, targets)):
        return places
    chosen, total = sorted(found), len(indexes) // _NUMBER_BYTES
    raws, texts = _pieces(columns.raws[1:-1], " ", total, chosen), _pieces(columns.texts, "\0", total, chosen)
    for at, raw, text in zip(chosen, raws, texts, strict=True):
        line, column = POSITION.unpack_from(columns.positions, at * POSITION.size)
        places.append(Place(found[at], raw.partition("#")[2], (line, column) if line else None, "a", raw, text))
    return places


def _find_targets(indexes: bytes, wanted: Collection[int] | None) -> dict[int, int]:
    """The target of each link that has one of the `wanted` targets, by the link's number."""
    if wanted is None or len(wanted) > _FEW_TARGETS:
        every = struct.unpack(f"<{len(indexes) // _NUMBER_BYTES}I", indexes)
        return {at: index for at, index in enumerate(every) if wanted is None or index in wanted}
    found = {}
    for index in wanted:
        packed, at = index.to_bytes(_NUMBER_BYTES, "little"), -1
        while (at := indexes.find(packed, at + 1)) >= 0:
            if at % _NUMBER_BYTES == 0:
                found[at // _NUMBER_BYTES] = index
    return found


def _pieces(joined: str, separator: str, total: int, chosen: Sequence[int]) -> list[str]:
    """The pieces of `joined` at the indexes `chosen`, which are sorted and at least one.

    It splits from the nearer end and no further than it must: a link on every page is in a menu or a footer.
    """
    if chosen[-1] < total - chosen[0]:
        pieces = joined.split(separator, chosen[-1] + 1)
        return [pieces[at] for at in chosen]
    pieces = joined.rsplit(separator, total - chosen[0])
    return [pieces[at - total] for at in chosen]


def unpack_anchors(packed: bytes) -> set[Anchor]:
    return unpack(packed, _ANCHORS)
