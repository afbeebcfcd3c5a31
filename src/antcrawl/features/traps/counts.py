"""How many URLs each trap has cut off. Each worker of a cluster keeps its own counts, so none overwrites another's."""

import heapq
from collections import Counter
from collections.abc import Mapping

from antcrawl.store.protocol import Store

COUNTS = "traps"  # the key in the store, or its prefix
_MAX_NAMES = 200


def trap_counts(store: Store) -> dict[str, int]:
    total: Counter[str] = Counter()
    for counts in store.get_values(COUNTS).values():
        total.update(counts)
    return largest(+total)


def largest(counts: Mapping[str, int]) -> dict[str, int]:
    """A worker's count is negative if it has admitted URLs that another had cut off."""
    return dict(heapq.nlargest(_MAX_NAMES, filter(lambda item: item[1], counts.items()), lambda item: abs(item[1])))
