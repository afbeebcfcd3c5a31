"""Works out which rows a run would no longer reach, once some links are gone from its stored pages."""

from collections.abc import Collection, Iterator

from antcrawl.model import links as kinds
from antcrawl.model import need
from antcrawl.model.links import unpack_targets
from antcrawl.model.rows import Record
from antcrawl.store.protocol import ReadableStore
from antcrawl.support.batches import batches


def targets_of(row: Record) -> list[str]:
    """List the URLs to which a row's redirect or links give rows. It must have been read with its `links`."""
    if (result := row.result) is None or row.refusal:
        return []
    if result.location:
        return [result.location.partition("#")[0]]
    if not (row.links and row.needs & need.READS):
        return []
    links = unpack_targets(row.links)
    if kinds.UNUSED not in links.kinds:
        return links.targets
    return [url for url, kind in zip(links.targets, links.kinds, strict=True) if kind != kinds.UNUSED]


def lost_needs(
    store: ReadableStore, roots: Collection[str], dropped: Collection[str], depth_limit: int | None
) -> dict[str, int]:
    """Give the needs that rows have lost, by URL. Some page or redirect has stopped leading to each of `dropped`.

    Only those rows and what lies behind them can go out of reach, so one that came by another way than a link stays.
    """
    reached, linked, too_deep = _walk(store, roots, dropped, depth_limit)
    lost = dict.fromkeys(too_deep, need.LINKS)
    seen, level = set[str](), {*dropped, *too_deep}
    while level:
        seen |= level
        rows, level = _rows(store, level), set()
        for row in rows:
            if row.url not in reached:
                lost[row.url] = need.EVERYTHING
            elif row.url not in linked and row.needs & need.LINKED and not row.needs & need.START:
                lost[row.url] = lost.get(row.url, 0) | need.LINKED
            if row.url not in reached or row.url in too_deep:
                level.update(targets_of(row))
        level -= seen
    return lost


def _walk(
    store: ReadableStore, roots: Collection[str], sought: Collection[str], depth_limit: int | None
) -> tuple[set[str], set[str], set[str]]:
    """Search breadth first. Return the URLs that it reached, those that a link names, and the pages past the limit.

    Without a limit, it ends once links to all of `sought` are found, since nothing else can have been lost.
    """
    reached, linked, too_deep = set(roots), set(roots), set[str]()
    level, depth, sought = set(roots), 0, set(sought)
    while level:
        clicked = set[str]()
        while level:  # A redirect or a sitemap costs no click.
            rows, level = _rows(store, level), set()
            for row in rows:
                is_redirect = bool(row.result and row.result.location)
                if depth_limit is not None and depth > depth_limit and row.needs & need.LINKS:
                    too_deep.add(row.url)
                    row.needs &= ~need.LINKS
                targets = targets_of(row)
                (level if is_redirect or row.needs & need.SITEMAP else clicked).update(targets)
                if not is_redirect:
                    linked.update(targets)
                if depth_limit is None and sought <= linked:
                    return reached | linked, linked, too_deep
            level -= reached
            reached |= level
        level, depth = clicked - reached, depth + 1
        reached |= level
    return reached, linked, too_deep


def _rows(store: ReadableStore, urls: Collection[str]) -> Iterator[Record]:
    return (row for some in batches(urls) for row in store.records(some, ["links"]).values() if row.needs)
