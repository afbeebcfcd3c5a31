"""Finds the page that a link on a served site meant, where only the letter case of its path differs."""

from collections.abc import Iterable
from functools import cached_property
from urllib.parse import unquote

from antcrawl.crawling.answers import GONE_STATUSES
from antcrawl.fixes.spelling import split_address, ways_to_name, ways_to_url
from antcrawl.index.index import Index
from antcrawl.model.report import Link
from antcrawl.model.urls import without_case
from antcrawl.support.batches import grouped


class OtherCases:
    """The evidence is a URL that the run has seen to work. On another host, case often tells one id from another."""

    def __init__(self, index: Index, links: Iterable[Link]) -> None:
        self._index = index
        missing = (link.url for link in links if link.status in GONE_STATUSES and not link.redirected_to)
        self._missing = {url for url in missing if index.scope.owns(index.plan.host_key(url))}

    def of(self, url: str) -> list[str]:
        """List the working URLs that a missing one may have meant."""
        others = self._working.get(without_case(url), ()) if url in self._missing else ()
        return [other for other in others if other.partition("?")[2] == url.partition("?")[2]]

    @cached_property
    def _working(self) -> dict[str, list[str]]:
        index = self._index
        ends = index.follow(set(index.in_any_case(self._missing)) - self._missing)
        return grouped(sorted(end.first.url for end in ends if end.works), without_case)


def respelt(raw: str, url: str, page: str) -> list[str]:
    """Spell `url` as `raw` is, with only its letters changed, and then from the site's top."""
    address, rest = split_address(raw)
    names, right = address.split("/"), split_address(url)[0].split("/")
    for at in range(-1, -min(len(names), len(right) - 3) - 1, -1):
        if unquote(names[at]) != unquote(right[at]) and without_case(names[at]) == without_case(right[at]):
            names[at] = ways_to_name(unquote(right[at]), names[at])[0]
    fragment = "".join(rest.partition("#")[1:])
    return ["/".join(names) + rest, *(way + fragment for way in ways_to_url(url, raw, page))]
