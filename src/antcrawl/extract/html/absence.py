"""What a page that answers 200 says of a missing page: that it is one, or that it links to one.

A page that answers 404 may also say that it is not missing.
"""

from antcrawl.extract.document import Document
from antcrawl.extract.resolver import Resolver
from antcrawl.model.faults import LinkFault
from antcrawl.support.patterns import lazy_pattern

# React ends a streamed part with this call or this attribute, and Next.js's notFound() gives it these values.
_STREAMED_404 = lazy_pattern(rb'(?:\$RX\("[\w:]+",|<template data-dgst=)"NEXT_(?:NOT_FOUND|HTTP_ERROR_FALLBACK;404)"')
_RED = "redlink=1"
_HEAD_BYTES = 2_000  # A page names its generator within these.
# A skin's tabs and user links invite the reader to make a page. No author wrote those.
_WRITTEN_RED_LINKS = (
    f"a.new[href*='{_RED}']:not([rel~=discussion], .mw-userlink, [id^=ca-] a, [id^=pt-] a),"  # MediaWiki
    ".mode_show a.wikilink2:not(.breadcrumbs a, .youarehere a, .trace a)"  # DokuWiki
)


def streams_not_found(document: Document, data: bytes) -> bool:
    """Whether the server found the page missing after it had sent its status. It then adds `noindex` too."""
    return document.noindex and bool(_STREAMED_404.search(data))


def lists_nothing(data: bytes) -> bool:
    """Whether a page that answers 404 is a wiki's list of changes, with none to show."""
    return b'class="mw-changeslist-empty"' in data


def mark_red_links(document: Document, url: str, data: bytes) -> None:
    """Take a wiki's word that a link's page does not exist. Such a link leads to an offer to write it, with a 200."""
    links = document.links
    if links is None or document.get_tree is None:
        return
    is_dokuwiki = b"DokuWiki" in data[:_HEAD_BYTES] and b"wikilink2" in data
    if not (is_dokuwiki or _RED in links.columns.raws):
        return
    resolver, tree = Resolver(url), document.get_tree()
    if base := tree.select_one("base[href]"):
        resolver = resolver.rebased(base.attr("href") or "")
    written = {resolver.resolve(link.attr("href") or "")[0] for link in tree.select(_WRITTEN_RED_LINKS)}
    for target in links.indexes:
        if target in written or target.endswith("&" + _RED):
            links.leave_unrequested(target, LinkFault.RED_LINK if target in written else None)
