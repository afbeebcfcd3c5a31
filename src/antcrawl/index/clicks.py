"""How many clicks each URL is from a start. A row's own depth is only how the run happened to find it."""

import tempfile
from array import array
from collections.abc import Iterable, Iterator
from typing import IO

from antcrawl.config.settings import Settings
from antcrawl.model import need
from antcrawl.model.links import unpack_targets
from antcrawl.model.plan import Plan
from antcrawl.model.rows import Record
from antcrawl.store.protocol import ReadableStore

_HELD_BYTES = 8 << 20
_LINKS_AT_ONCE = 50_000


class ClickDepths:
    """A breadth-first search over a store. A URL is known by its hash, and the links wait in a temporary file.

    A redirect costs no click, and a page stands for its canonical. What only a `<link>` names is not clicked.
    """

    def __init__(self, store: ReadableStore, plan: Plan, settings: Settings) -> None:
        self._plan, self._settings = plan, settings
        hashes, aliases, ends = array("q"), array("q"), array("q", [0])
        starts = array("q", (hash(mount.prefix + name) for mount in plan.mounts for name in ("", "index.html")))
        with tempfile.SpooledTemporaryFile(_HELD_BYTES) as file:
            for row in store.scan(["links"]):
                if not row.needs & need.FETCH:
                    continue
                result = row.result if row.refusal is None else None
                hashes.append(hash(row.url))
                aliases.append(hash(((result and (result.location or result.canonical)) or "").partition("#")[0]))
                if self._is_start(row):
                    starts.append(hashes[-1])
                if result and row.links and not result.location:
                    if result.is_page and row.needs & need.LINKS:
                        file.write(array("q", list(map(hash, unpack_targets(row.links).clickable()))))
                    elif row.needs & need.SITEMAP and row.needs & need.START:
                        starts.extend(map(hash, unpack_targets(row.links).targets))
                ends.append(file.tell())
            self._hashes, self._slots, self._depths = hashes, _table_of(hashes), array("i", [-1]) * len(hashes)
            self._search(starts, aliases, file, ends)

    @property
    def has_start(self) -> bool:
        """A folder has none unless it has a home page."""
        return self._depths.count(-1) < len(self._depths)

    def of(self, url: str) -> int | None:
        """Return None for a URL that no chain of clicks reaches."""
        row = self._row_of(hash(url))
        return self._depths[row] if row >= 0 and self._depths[row] >= 0 else None

    def shown_for(self, row: Record) -> int | None:
        """The depth that users see. What nobody clicks keeps its row's, unless it is a page and a sitemap gave that."""
        if (depth := self.of(row.url)) is not None:
            return depth
        return None if self._settings.sitemap and row.result and row.result.is_page else row.depth

    def _is_start(self, row: Record) -> bool:
        """Each file of a folder is a start of the run, but not of a visit. A request that code added has depth 0."""
        if self._plan.mounts and self._plan.mount_of(row.url):
            return False
        is_named = row.depth == 0 and (not self._settings.sitemap or self._settings.scope == "page")
        return is_named or bool(row.needs & need.START)

    def _search(self, starts: "array[int]", aliases: "array[int]", file: IO[bytes], ends: "array[int]") -> None:
        depths = self._depths

        def reach(hashes: Iterable[int], depth: int) -> Iterator[int]:
            for row in map(self._row_of, hashes):
                while row >= 0 > depths[row]:
                    depths[row] = depth
                    yield row
                    row = self._row_of(aliases[row])

        def linked_from(rows: "array[int]") -> Iterator[int]:
            linked: set[int] = set()  # Most links repeat on pages that lie near each other.
            for row in rows:
                file.seek(ends[row])
                linked.update(array("q", file.read(ends[row + 1] - ends[row])))
                if len(linked) >= _LINKS_AT_ONCE:
                    yield from linked
                    linked.clear()
            yield from linked

        level, depth = array("i", reach(starts, 0)), 0
        while level:
            depth += 1
            level = array("i", reach(linked_from(level), depth))

    def _row_of(self, hashed: int) -> int:
        """Give the number of the row with this hash, or -1."""
        slots, at = self._slots, hashed % len(self._slots)
        while (row := slots[at]) >= 0 and self._hashes[row] != hashed:
            at -= 1
        return row


def _table_of(hashes: "array[int]") -> "array[int]":
    """Make a hash table of the hashes' positions, half empty. It takes a tenth of a dictionary's memory."""
    slots = array("i", [-1]) * (2 * len(hashes) + 1)
    for row, hashed in enumerate(hashes):
        at = hashed % len(slots)
        while slots[at] >= 0:
            at -= 1  # A negative index goes on from the end.
        slots[at] = row
    return slots
