"""Where on its pages each link is written: the line and column of every occurrence."""

import sys
from collections.abc import Collection, Iterator, Mapping
from functools import cache
from itertools import compress, count

from antcrawl.config.profile import Profile
from antcrawl.config.settings import Settings
from antcrawl.crawling.real_pages import parameters_of
from antcrawl.crawling.rewriting import rewriter
from antcrawl.extract.document import links_and_places
from antcrawl.extract.extractor import Resource
from antcrawl.extract.registry import extract
from antcrawl.extract.resolver import serialize_fragment
from antcrawl.index.addresses import page_name
from antcrawl.index.spool import SourceSpool
from antcrawl.model import need
from antcrawl.model.body import decompress
from antcrawl.model.finding import ON_COPY, ON_REAL_PAGE, ON_TOOL, ON_VIEW, Source
from antcrawl.model.indexability import why_not_indexable
from antcrawl.model.links import Links, Place, unpack_links, unpack_places, unpack_targets
from antcrawl.model.packing import pack
from antcrawl.model.plan import Plan
from antcrawl.model.report import Link
from antcrawl.model.rows import Record
from antcrawl.store.protocol import ReadableStore
from antcrawl.support.batches import batches

PAGES_AT_ONCE = 50
_FILES_FOR_MORE_ROOM, _MOST_ROOM = 3_000, 4


class PlaceGatherer(SourceSpool):
    """Reads the places of the links that a report lists, and keeps them until the report is whole."""

    def __init__(self, store: ReadableStore, plan: Plan, may_spill: bool = False) -> None:
        files = len(plan.starts) if plan.mounts else 0  # A check of files holds all their rows in memory anyway.
        super().__init__(may_spill, room=min(1 + files // _FILES_FOR_MORE_ROOM, _MOST_ROOM))
        self._store, self._plan = store, plan

    def expects_most_pages(self, listed: Collection[str]) -> bool:
        """Tell whether it will need most pages' places. A link on the start page is likely to be in a template."""
        starts = self._store.records(self._plan.starts[:1], ["links"]).values() if listed else ()
        return any(url in listed for row in starts if row.links for url in unpack_targets(row.links).targets)

    def quote_targets(self, pages: Mapping[str, tuple[Record, Links]], listed: Mapping[str, Link]) -> None:
        """Gather the places of listed links, by `Link.key`. `pages` come with their rows, and those rows' links."""
        rows = {url: row for url, (row, _) in pages.items() if row.places}
        rows |= records_with_places(self._store, self._plan, [url for url in pages if url not in rows])
        for url, row in rows.items():
            if row.links and row.places:
                given, links = pages[url]
                keys = (links if row.links == given.links else unpack_links(row.links)).keys()
                quoted = set(compress(count(), map(listed.__contains__, keys)))
                name, standing = page_name(self._plan, url), self._standing(row)
                for place in unpack_places(row.places, quoted):
                    self.add(listed[keys[place.target]], source_at(name, place, standing))

    def quote_fragments(self, pages: Collection[str], listed: Mapping[str, Mapping[str, Link]]) -> None:
        """Gather the places of listed fragments. `listed` is by URL, then by fragment."""
        for url, row in records_with_places(self._store, self._plan, pages).items():
            if not (row.links and row.places):
                continue
            links, name = unpack_links(row.links), page_name(self._plan, url)
            faulty = {
                index: known
                for index, fragments in links.fragments.items()
                if (known := listed.get(links.targets[index]))
                and not known.keys().isdisjoint(map(serialize_fragment, fragments))
            }
            for place in unpack_places(row.places, faulty) if faulty else ():
                if link := faulty[place.target].get(serialize_fragment(place.fragment)):
                    self.add(link, source_at(name, place, self._standing(row)))

    def _standing(self, row: Record) -> int:
        if row.result is None or not row.result.is_page or self._plan.mount_of(row.url):
            return ON_REAL_PAGE
        if row.result.aside:
            return ON_TOOL
        if why_not_indexable(row.url, row.result, self._plan):
            return ON_COPY
        return ON_VIEW if parameters_of(row.url) else ON_REAL_PAGE


def source_at(page: str, place: Place, standing: int = ON_REAL_PAGE) -> Source:
    """A stored place as a report shows it. Its strings are interned, since a footer repeats them on every page."""
    line, column = (place.position[0], place.position[1] + 1) if place.position else (None, None)
    element, raw, text = map(sys.intern, (place.element, place.raw, " ".join(place.text.split())))
    return Source(page, line, column, element, raw, text, place.part or None, standing=standing)


def records_with_places(store: ReadableStore, plan: Plan, urls: Collection[str]) -> dict[str, Record]:
    """The records of these URLs with their `links` and `places`. Beside a kept body, those are extracted again."""
    records = store.records(urls, ["links", "places"])
    lacking = [record for record in records.values() if record.links and record.places is None]
    rewrite = rewriter(Settings.of(plan.settings), Profile.of(plan).cleans_urls) if lacking else None
    template = cache(lambda key: list(store.body(key)))
    for record in lacking:
        if (result := record.result) and result.digest:
            resource = Resource(
                record.url,
                b"".join(decompress(store.body(result.digest), template)),
                result.charset,
                refresh=next((value for name, value in result.headers if name.lower() == "refresh"), None),
                needs_links=bool(record.needs & need.LINKS),
            )
            document = extract(resource, result.content_type)
            if Profile.of(plan).keeps_assets:
                from antcrawl.extract.modules import add_modules

                add_modules(document, resource)
            links, record.places = links_and_places(document, rewrite)
            stored = unpack_links(record.links).targets if record.links and not result.links_deferred else []
            if len(stored) == len(links.targets):  # They lack the session ids that the cookies of the time showed.
                links.targets = stored
            record.links = pack(links)
    return records


def places_of(
    store: ReadableStore, plan: Plan, wanted: Mapping[str, Collection[str]]
) -> Iterator[tuple[str, str, Place]]:
    """Find the places of some links without a report. `wanted` has the links of each page, by `Link.key`.

    It gives the page, the link and the place. A link without a fragment has the places of all its fragments too.
    """
    for pages in batches(wanted, PAGES_AT_ONCE):
        for page, row in records_with_places(store, plan, pages).items():
            keys, links = unpack_links(row.links).keys() if row.links else [], wanted[page]
            bare = {*links, *(link.partition("#")[0] for link in links)}
            chosen = set(compress(count(), map(bare.__contains__, keys)))
            for place in unpack_places(row.places, chosen) if row.places else ():
                key = keys[place.target]
                if key in links:
                    yield page, key, place
                if place.fragment and (whole := f"{key}#{serialize_fragment(place.fragment)}") in links:
                    yield page, whole, place
