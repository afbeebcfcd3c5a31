"""When the stored sitemaps say that each page last changed, in sixteen bytes a page."""

from array import array
from collections.abc import Callable

from antcrawl.extract.sitemap import last_modified
from antcrawl.model import need
from antcrawl.store.protocol import Store

_CLOCK_SKEW_SECONDS = 60.0


def read_lastmods(store: Store) -> Callable[[str], float | None]:
    hashes, times = array("q"), array("d")
    for url in [row.url for row in store.scan() if row.needs & need.SITEMAP]:
        sitemap = store.records([url], ["links", "places"])[url]
        if sitemap.result and sitemap.links and sitemap.places:
            for page, at in last_modified(sitemap.links, sitemap.places):
                # A date in the future would make its page look changed after every visit.
                if at <= sitemap.result.fetched_at + _CLOCK_SKEW_SECONDS:
                    hashes.append(hash(page))
                    times.append(at)
    if not hashes:
        return lambda url: None
    import numpy as np

    order = np.lexsort((-np.array(times), np.array(hashes)))  # of several claims, the latest counts
    keys, values = np.array(hashes)[order], np.array(times)[order]

    def lastmod_of(url: str) -> float | None:
        place = keys.searchsorted(hash(url))
        return float(values[place]) if place < len(keys) and keys[place] == hash(url) else None

    return lastmod_of
