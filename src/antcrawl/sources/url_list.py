"""A file that lists a site's URLs: a sitemap, a plain list or a table."""

import os
import re
from collections.abc import Sequence
from typing import NamedTuple

from antcrawl.extract.resolver import Resolver
from antcrawl.extract.sitemap import NotASitemapError, read_sitemap
from antcrawl.model import links as kinds
from antcrawl.model.urls import WEB_SCHEMES
from antcrawl.sources.seed_list import parse_seed_list
from antcrawl.support.errors import UsageError
from antcrawl.support.saved_text import read_saved_bytes

_SITEMAP = re.compile(rb"\x1f\x8b|[^\w<]*<\0?(\?|!|\w)(?![^>]*://[^>\s]*>)")  # `<https://example.com/>` is a list's.
_MOST_BYTES = 64 << 20


class UrlList(NamedTuple):
    urls: list[str]
    sitemaps: list[str]  # A sitemap index names these, and they are not beside it on disk.


def parse_url_list(data: bytes, name: str, columns: Sequence[str], origin: str) -> UrlList:
    """Read the file called `name`. A bare path in it, as analytics exports have, gets `origin` before it."""
    if not _SITEMAP.match(data):
        return UrlList(parse_seed_list(data, name, columns, origin), [])
    urls, named = _entries(data, name, origin)
    sitemaps = []
    for url in named:
        beside = os.path.join(os.path.dirname(name), url.partition("?")[0].rpartition("/")[2])
        if os.path.isfile(beside) and not os.path.samefile(beside, name if os.path.exists(name) else os.curdir):
            more, deeper = _entries(read_saved_bytes(beside, "sitemap"), beside, origin)
            urls += more
            sitemaps += deeper
        else:
            sitemaps.append(url)
    if not (urls or sitemaps):
        raise UsageError(f"{name} holds no URL")
    return UrlList(urls, sitemaps)


def _entries(data: bytes, name: str, origin: str) -> UrlList:
    try:
        document, fault = read_sitemap(data, Resolver(origin + "/"), _MOST_BYTES)
    except NotASitemapError as error:
        raise UsageError(f"{name} is not a sitemap or a list of URLs: {error}") from None
    assert document.links is not None
    if fault := fault or document.links.excess:
        raise UsageError(f"{name} could be read only in part: {fault}")
    found = UrlList([], [])
    for url, kind in zip(document.links.indexes, document.links.kinds, strict=True):
        if url.startswith(WEB_SCHEMES) and kind & (kinds.PAGE | kinds.SITEMAP):
            (found.sitemaps if kind & kinds.SITEMAP else found.urls).append(url)
    return found
