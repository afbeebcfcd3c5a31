"""From a body to what a `FetchResult` carries: packed links, places and anchors, and the page's facts.

What only some runs need is imported when it is first met.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING

from antcrawl.config.settings import Settings
from antcrawl.extract.css.stylesheet import read_stylesheet
from antcrawl.extract.document import MAX_LINKS, Document, Position
from antcrawl.extract.html.tree import MAX_TAGS, Tree, anchors_of, has_too_many_tags, parse_tree, read_html
from antcrawl.extract.media import Format, sniff
from antcrawl.extract.resolver import Resolver
from antcrawl.model import need
from antcrawl.model.packing import pack
from antcrawl.model.plan import Mount, Plan
from antcrawl.model.request import Request
from antcrawl.model.result import Reason, Result
from antcrawl.model.task import FetchResult
from antcrawl.policy.traps import can_vary
from antcrawl.sites.folder import SOURCE_VIEW

if TYPE_CHECKING:
    from antcrawl.extract.content.novelty import NoveltyJudge

MAX_PARSED_BYTES = 20 << 20  # parsing takes up to thirty times as much memory
MAX_SITEMAP_BYTES = 64 << 20  # the protocol allows 50 MiB

# What reading each format can give.
OFFERS = {
    Format.HTML: need.LINKS | need.ANCHORS,
    Format.XHTML: need.LINKS | need.ANCHORS,
    Format.MARKDOWN: need.LINKS | need.ANCHORS,
    Format.UNKNOWN: need.LINKS | need.ANCHORS | need.STYLE,
    Format.CSS: need.LINKS | need.STYLE,
    Format.SVG: need.ANCHORS,
    Format.OTHER: 0,
}
_IGNORE_MARK = "antcrawl-ignore"


def most_bytes_read(request: Request) -> int:
    return MAX_SITEMAP_BYTES if request.needs & need.SITEMAP else MAX_PARSED_BYTES


class Reader:
    def __init__(self, plan: Plan, settings: Settings) -> None:
        self._plan = plan
        self._settings = settings
        self._crawling = plan.mode == "crawl"
        # Otherwise a report reads a kept page's places from the page itself.
        self._quotes_kept_pages = settings.prefer_lists or settings.render != "off"
        self._novelty: NoveltyJudge | None = None
        self._rewrite: Callable[[str], str] | None = None
        if self._crawling or settings.strip_param or settings.remap:
            from antcrawl.policy.rewriting import rewriter

            self._rewrite = rewriter(settings, self._crawling)

    def read(
        self,
        request: Request,
        fetched: FetchResult,
        form: Format,
        data: bytes | str,
        nofollow: bool = False,
        refresh: str | None = None,
    ) -> None:
        """Fill in `fetched`. Text in place of bytes is HTML that is already decoded."""
        url, result = request.url, fetched.result
        mount = self._plan.mount_of(url)
        is_markdown = form is Format.MARKDOWN and bool(mount or request.needs & need.START)
        if request.needs & need.SITEMAP and isinstance(data, bytes) and not is_markdown:  # noqa: SIM102
            if self._read_sitemap(request, fetched, data, mount):
                return
        if form is Format.UNKNOWN and isinstance(data, bytes):
            form = Format.CSS if request.needs & need.STYLE else sniff(data)
        if form in (Format.HTML, Format.XHTML, Format.SVG) and has_too_many_tags(data):
            result.truncated |= not self._crawling
            if request.needs & need.LINKS and form is not Format.SVG:
                _refuse_links(result, f"over {MAX_TAGS:,} tags")
        elif form in (Format.HTML, Format.XHTML):
            tree = parse_tree(data, result.charset, is_xml=form is Format.XHTML)
            links = bool(request.needs & need.LINKS)
            if links and _may_ignore_links(data, tree):
                from antcrawl.extract.html.ignoring import drop_ignored_links

                drop_ignored_links(tree)
            quotes = fetched.body is None or self._quotes_kept_pages
            document = read_html(tree, url, links=links, mount=mount, nofollow=nofollow, refresh=refresh, quotes=quotes)
            self._fill(fetched, document)
            if links and mount is None:
                self._weigh(url, result, tree)
        elif form is Format.CSS and isinstance(data, bytes):
            self._fill(fetched, read_stylesheet(data, result.charset, Resolver(url, mount=mount)))
        elif form is Format.SVG:
            self._fill(fetched, Document(anchors=anchors_of(parse_tree(data, result.charset, is_xml=True))))
        elif is_markdown and isinstance(data, bytes) and not url.endswith(SOURCE_VIEW):
            self._read_markdown(request, fetched, data, mount)
        else:
            result.missing &= need.SITEMAP

    def _read_sitemap(self, request: Request, fetched: FetchResult, data: bytes, mount: Mount | None) -> bool:
        """False if it is none, and may be read as a page instead."""
        from antcrawl.extract.sitemap import NotASitemapError, read_sitemap

        result = fetched.result
        result.missing &= ~need.SITEMAP
        try:
            document, fault = read_sitemap(data, Resolver(request.url, mount=mount), MAX_SITEMAP_BYTES)
        except NotASitemapError as error:
            if request.needs & need.LINKS:
                return False
            result.reason, result.message = Reason.PROTOCOL, f"not a sitemap: {error}"
            return True
        self._fill(fetched, document)
        if fault and result.reason is None:
            result.reason = Reason.TOO_LARGE if result.truncated else Reason.PROTOCOL
            result.message = f"only part of the sitemap was read: {'it is too large' if result.truncated else fault}"
        return True

    def _read_markdown(self, request: Request, fetched: FetchResult, data: bytes, mount: Mount | None) -> None:
        from antcrawl.extract.markdown.document import read_markdown

        # Its links are the repository's, even where it lies within a built site.
        repositories = (one for one in self._plan.mounts if one.is_repository and request.url.startswith(one.prefix))
        links = bool(request.needs & need.LINKS)
        document, source = read_markdown(data, request.url, links=links, mount=next(repositories, mount))
        self._fill(fetched, document, source.position)

    def _weigh(self, url: str, result: Result, tree: Tree) -> None:
        """What duplicates, changes and traps are known by. This takes the tree apart."""
        content = None
        if self._crawling:
            from antcrawl.extract.content.fingerprint import fingerprint
            from antcrawl.extract.content.own_text import own_text

            content = own_text(tree)
            result.content_digest, result.simhash, result.outline = fingerprint(content, result.title)
        if not self._settings.no_traps and can_vary(url):
            if self._novelty is None:
                from antcrawl.extract.content.novelty import NoveltyJudge

                self._novelty = NoveltyJudge()
            result.novelty = self._novelty.judge(url, tree, content)

    def _fill(
        self, fetched: FetchResult, document: Document, relocate: Callable[[Position], Position] | None = None
    ) -> None:
        result, rewrite = fetched.result, self._rewrite
        result.is_page, result.title = document.is_page, document.title
        result.has_scripts, result.asks_password = document.has_scripts, document.asks_password
        result.forwards_to, result.canonical = (
            rewrite(url) if url and rewrite else url for url in (document.forwards_to, document.canonical)
        )
        result.missing &= ~need.ANCHORS
        if document.anchors is not None:
            fetched.anchors = pack(document.anchors, quickly=not self._crawling)
        if (collected := document.collected) is None:
            return
        result.missing &= ~(need.LINKS | need.STYLE)
        if collected.overflowed:
            _refuse_links(result, f"over {MAX_LINKS:,} links")
            return
        result.link_signature = collected.signature()
        links, fetched.places = collected.links(), collected.packed_places() if collected.quotes else None
        targets = list(map(rewrite, links.targets)) if rewrite else links.targets
        if relocate or targets != links.targets:
            from antcrawl.extract.relinking import relink

            links, fetched.places = relink(links, fetched.places, targets, relocate)
        fetched.links = pack(links, quickly=not self._crawling)
        if result.truncated and self._plan.mode == "check":
            result.reason, result.message = Reason.TOO_LARGE, f"only its first {result.size:,} bytes were read"


def _refuse_links(result: Result, excess: str) -> None:
    """No honest page is so large, and following even part of one would flood the queue."""
    result.reason, result.message = Reason.TOO_LARGE, f"its links were not read: it has {excess}"


def _may_ignore_links(data: bytes | str, tree: Tree) -> bool:
    if isinstance(data, str):
        return _IGNORE_MARK in data
    return _IGNORE_MARK.encode() in data or (tree.encoding or "").upper().startswith("UTF-16")
