"""Chooses which waiting links to request: all of them, unless a sample shows a large pattern to hold nothing new."""

from bisect import insort
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain, islice

import msgspec
from xxhash import xxh3_64_intdigest

from antcrawl.crawling.real_pages import REVIEW_KEY, SORTED, Review, orders_in, patterns_of
from antcrawl.features.real_pages.lists import Lists
from antcrawl.features.real_pages.wikis import WikiTools
from antcrawl.model import need
from antcrawl.model.result import Aside, Reason
from antcrawl.model.rows import Batch, Discovery, Record
from antcrawl.model.urls import target_of
from antcrawl.store.protocol import Store
from antcrawl.support.batches import batches

_FEW = 25  # A pattern with no more waiting links than this is checked whole.
_LEAST_SAMPLE, _LARGEST_SAMPLE = 5, 20
_MAX_ORDERS = 200  # So many of a pattern's orders each get a link in its sample.
_COUNTERS = 1 << 22  # Most links have one pattern to themselves, so patterns are counted by their hashes.

_Candidate = tuple[int, str, Discovery]  # The lowest hashes are chosen.


class Sampler:
    def __init__(self, store: Store, review: Review, tools: WikiTools) -> None:
        self._store, self._review, self._tools = store, review, tools
        self._lists = Lists(store, review)

    def release(self) -> bool:
        """Have the waiting links requested that no sample stands for, and return whether there were any."""
        review, has_released = self._review, False
        refuted = {pattern for pattern, urls in review.samples.items() if not self._is_dull(pattern, urls)}
        counts, sizes = self._count(), Counter[str]()
        chosen = defaultdict[str, list[_Candidate]](list)
        # One order of a list may fail where the others work, so a sample has a link for each.
        by_order = defaultdict[str, dict[str, _Candidate]](dict)
        covered = {pattern: set(chain(*map(orders_in, urls))) for pattern, urls in review.samples.items()}

        def unsampled() -> Iterator[Discovery]:
            for link in self._waiting():
                patterns = self._patterns(link)
                large = (one for one in patterns if one in review.samples or (counts and counts[_slot(one)] > _FEW))
                if (pattern := next(large, None)) is None or pattern in refuted:
                    yield link
                    continue
                candidate = xxh3_64_intdigest(target_of(link.url).encode()), link.url, link
                if pattern not in review.samples:
                    sizes[pattern] += 1
                    insort(chosen[pattern], candidate)
                    del chosen[pattern][_LARGEST_SAMPLE:]
                for order in set(orders_in(link.url)).difference(covered.get(pattern, ())):
                    best = by_order[pattern]
                    best[order] = min(best.get(order, candidate), candidate)
                    if len(best) + len(covered.get(pattern, ())) > _MAX_ORDERS:
                        del best[max(best)]

        for links in batches(unsampled()):
            self._store.commit(Batch(list(map(_wanted, links))))
            has_released = True
        sampled: list[Discovery] = []
        for pattern in sorted({*chosen, *by_order}):
            candidates = chosen[pattern][: max(_LEAST_SAMPLE, sizes[pattern].bit_length() - 1)]
            by_url = {url: link for _, url, link in [*candidates, *by_order[pattern].values()]}
            review.samples.setdefault(pattern, []).extend(by_url)
            sampled += map(_wanted, by_url.values())
        if not (has_released or sampled):
            return False
        for pattern in refuted:
            del review.samples[pattern]
        review.rounds += 1
        self._store.commit(Batch(sampled, values={REVIEW_KEY: msgspec.to_builtins(review)}))
        return True

    def _waiting(self) -> Iterator[Discovery]:
        return self._store.refused(Reason.SAMPLED)

    def _patterns(self, link: Discovery) -> tuple[str, ...]:
        """The patterns whose samples may stand for a link. None stands for a list that is read in no order yet."""
        patterns = patterns_of(link.url, is_clicked=bool(link.needs & need.ENTER))
        return () if patterns[0].startswith(SORTED) and not self._lists.has_read(link.url) else patterns

    def _count(self) -> bytearray | None:
        """Count each pattern's links, up to one more than `_FEW`. Return None if no new pattern can be sampled."""
        if not self._review.takes_patterns or not any(islice(self._waiting(), _FEW, _FEW + 1)):
            return None
        counts = bytearray(_COUNTERS)
        for link in self._waiting():
            for slot in map(_slot, self._patterns(link)):
                counts[slot] += counts[slot] <= _FEW
        return counts

    def _is_dull(self, pattern: str, urls: list[str]) -> bool:
        """Whether a sample speaks for the rest. One failure or one page with something of its own refutes that."""
        rows = list(self._store.records(urls, ["links"]).values())
        results = [row.current for row in rows if row.current]
        if len(results) < len(urls):
            return False
        if pattern in patterns_of(urls[0], is_clicked=False):
            return all(result.succeeded or result.location for result in results)
        if all(map(self._is_tool_or_copy, rows)):
            return True
        if pattern.startswith(SORTED) and all(result.succeeded for result in results):
            return not (self._lists.shows_more(rows) or self._lists.has_failing_link(rows))
        # Only a form to log in is known to be one page. Scripts may fill any other differently.
        texts = {result.text_digest if result.succeeded else 0 for result in results}
        return len(texts) == 1 and 0 not in texts

    def _is_tool_or_copy(self, row: Record) -> bool:
        result = row.current
        if result and result.aside is Aside.TOOL:
            return not self._tools.hides_pages(row.url)
        if result and result.aside is Aside.VIEW:
            return result.canonical not in (None, row.url)
        return self._tools.is_empty(row)


def _slot(pattern: str) -> int:
    return xxh3_64_intdigest(pattern.encode()) % _COUNTERS


def _wanted(link: Discovery) -> Discovery:
    link.needs |= need.FETCH | need.ENTER
    return link
