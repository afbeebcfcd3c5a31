"""The passes over a large folder's pages that need nothing of the link rules, and so run beside them in forks.

A store's pages get one pass for everything, since a database's connection must not cross a fork.
"""

from collections.abc import Iterator, Mapping, Sequence

import msgspec

from antcrawl.index.files import FileRows
from antcrawl.index.index import Index
from antcrawl.index.places import PAGES_AT_ONCE, PlaceGatherer
from antcrawl.model.finding import Finding, Source
from antcrawl.model.links import UNUSED, Links, unpack_links, unpack_targets
from antcrawl.model.report import Link, Note
from antcrawl.ruleset.rule import Rule
from antcrawl.support.batches import batches
from antcrawl.support.process import may_fork

_WORTH_A_FORK = 2_000  # files


class Remarks(msgspec.Struct):
    """What a rule has to say beside its findings."""

    notes: list[Note]
    unjudged: int


class Judged(msgspec.Struct):
    findings: list[Finding] = []
    remarks: dict[str, Remarks] = {}  # by the rule's code


def has_side_passes(index: Index) -> bool:
    files = index.store
    return isinstance(files, FileRows) and files.done >= _WORTH_A_FORK and files.processes > 1 and may_fork()


def remarks_of(rules: Sequence[Rule]) -> dict[str, Remarks]:
    return {rule.code: Remarks(list(rule.notes()), rule.unjudged) for rule in rules}


def judge_pages(index: Index, kinds: Sequence[type[Rule]]) -> Iterator[Judged]:
    """Run some page rules."""
    rules = [kind(index) for kind in kinds]
    for pages in index.pages():
        yield Judged([finding for rule in rules for finding in rule.check_pages(pages)])
    for rule in rules:
        yield from map(Judged, batches(rule.after_pages()))
    yield Judged(remarks=remarks_of(rules))


def quote_links(index: Index, listed: Mapping[str, Link]) -> Iterator[list[tuple[str, Source]]]:
    """Give the places of the listed links, each with its `Link.key`."""
    gatherer = PlaceGatherer(index.store, index.plan)
    for rows in batches(index.rows_with_links(), PAGES_AT_ONCE):
        pages = ((row, _without_fragments(row.links)) for row in rows if row.links)
        holders = {row.url: (row, links) for row, links in pages if not listed.keys().isdisjoint(links.keys())}
        gatherer.quote_targets(holders, listed)
        yield [(link.key, source) for link, source in gatherer.take()]


def _without_fragments(packed: bytes) -> Links:
    """Unpack less where that can be done. A link with a fault is `UNUSED`, and its key needs the fault."""
    links = unpack_targets(packed)
    return unpack_links(packed) if UNUSED in links.kinds else Links(links.targets, links.kinds, {})
