"""Gives links that were already collected other targets or other positions."""

from collections.abc import Callable

from antcrawl.extract.document import Position
from antcrawl.model import links as kinds
from antcrawl.model.links import Links, pack_places, unpack_places


def relink(
    links: Links, places: bytes | None, targets: list[str], relocate: Callable[[Position], Position] | None
) -> tuple[Links, bytes | None]:
    """`targets` replace those of `links`, one for one. Those that have become equal are merged."""
    indexes: dict[str, int] = {}
    merged_kinds = bytearray()
    moves = []
    for old, new, kind in zip(links.targets, targets, links.kinds, strict=True):
        index = indexes.setdefault(old if kind & kinds.INVALID else new, len(indexes))
        if index == len(merged_kinds):
            merged_kinds.append(0)
        merged_kinds[index] |= kind
        moves.append(index)
    fragments: dict[int, list[str]] = {}
    for index, names in links.fragments.items():
        fragments.setdefault(moves[index], []).extend(names)
    merged = Links(list(indexes), bytes(merged_kinds), fragments)
    if places is None:
        return merged, None
    moved = [
        (moves[index], fragment, relocate(position) if relocate else position, *rest)
        for index, fragment, position, *rest in unpack_places(places)
    ]
    return merged, pack_places(moved)
