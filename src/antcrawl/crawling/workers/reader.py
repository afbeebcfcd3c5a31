"""Runs the right extractor for a run's response or file, and puts the links, anchors and facts in its `FetchResult`.

Modules that only some runs need are imported on first use.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from antcrawl.config.profile import Profile
from antcrawl.config.settings import Settings
from antcrawl.crawling.real_pages import text_digest, wiki_of
from antcrawl.crawling.rewriting import rewriter
from antcrawl.crawling.traps.growing_urls import can_vary
from antcrawl.extract.code_hosts import SOURCE_VIEW
from antcrawl.extract.document import Document, links_and_places
from antcrawl.extract.extractor import Resource
from antcrawl.extract.html.absence import mark_red_links, streams_not_found
from antcrawl.extract.html.facts import forward_target, translations_in
from antcrawl.extract.html.wording import is_empty_shell
from antcrawl.extract.registry import CSS, HTML, NOTEBOOK, OTHER, PDF, UNTYPED, XHTML, Format, Role, is_page_copy, sniff
from antcrawl.extract.resolver import has_placeholder
from antcrawl.model import need
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.packing import pack
from antcrawl.model.page_facts import ListedTranslation
from antcrawl.model.plan import Mount, Plan
from antcrawl.model.request import Request
from antcrawl.model.result import Reason, Result
from antcrawl.model.task import FetchResult
from antcrawl.support.saved_text import is_text
from antcrawl.support.workspace import MAX_PARSED_BYTES

if TYPE_CHECKING:
    from turbohtml import Document as Tree

    from antcrawl.crawling.traps.novelty import NoveltyJudge

MAX_SITEMAP_BYTES = 64 << 20  # the protocol allows 50 MiB
_EVENT_HANDLER = rb"(?i)\son(click|scroll|load)\s*="


def max_bytes_read(needs: int) -> int:
    return MAX_SITEMAP_BYTES if needs & need.SITEMAP else MAX_PARSED_BYTES


class Reader:
    def __init__(self, plan: Plan, settings: Settings) -> None:
        self._plan = plan
        self._settings = settings
        self.profile = profile = Profile.of(plan, settings)
        # Usually a page whose body is stored needs no stored places: a report extracts them again from the body.
        self._always_needs_places = settings.prefer_lists or settings.render != "off"
        self._novelty: NoveltyJudge | None = None
        self._rewrite = rewriter(settings, profile.cleans_urls)
        if settings.render != "off":
            from antcrawl.config.browser_actions import ActionRules

            self._actions = ActionRules(settings)

    def read(self, resource: Resource, needs: int, fetched: FetchResult, form: Format) -> None:
        """Fill in `fetched`."""
        url = resource.url
        if form.role is Role.SOURCE and (resource.mount or needs & need.START):
            is_in_site = resource.mount and resource.mount.is_root
            if not (is_in_site and resource.workspace and is_page_copy(resource.path, resource.workspace)):
                resource.mount = self.repository_of(url) or resource.mount
            if url.endswith(SOURCE_VIEW):
                form = OTHER
        elif needs & need.SITEMAP and self._read_sitemap(resource, needs, fetched):
            return
        elif form.role is Role.SOURCE:
            form = OTHER  # a browser shows it as plain text
        elif form is UNTYPED:
            form = CSS if needs & need.STYLE else sniff(resource.data)
        self._extract(resource, needs, fetched, form)

    def read_rendered(self, url: str, needs: int, fetched: FetchResult, html: str, *, nofollow: bool = False) -> None:
        """Fill in `fetched` again, from the HTML that a browser made of the page."""
        self._extract(Resource(url, html.encode(), "utf-8", self._plan.mount_of(url), nofollow), needs, fetched, HTML)

    def note_scripts(self, fetched: FetchResult, request: Request, form: Format, data: bytes) -> None:
        """Mark a page that is empty without its scripts. If --render applies, pass its source on in `fetched.raw`."""
        result, render = fetched.result, self._settings.render
        if form.role is not Role.PAGE or result.reason:
            return
        if result.has_scripts:
            result.is_shell = not result.forwards_to and is_empty_shell(data, result.charset)
        if render == "off" or not (result.has_scripts or self._may_be_acted_on(request.url, data)):
            return
        if render == "always" or result.is_shell or self._actions.singles_out(request.url):
            if request.needs & (need.LINKS | need.ANCHORS):
                fetched.raw = data
            else:
                result.missing |= need.ANCHORS  # so that a later link to a fragment has it fetched again, and rendered

    def repository_of(self, url: str) -> Mount | None:
        """A source file's links are relative to its repository, even if the file lies within a built site."""
        return next((one for one in self._plan.mounts if one.is_repository and url.startswith(one.prefix)), None)

    def _may_be_acted_on(self, url: str, data: bytes) -> bool:
        """Whether a page without a script element needs the browser all the same."""
        return self._plan.has_render_hook or bool(self._actions.of(url) and re.search(_EVENT_HANDLER, data))

    def _may_have_placeholders(self, resource: Resource, form: Format) -> bool:
        """In a built site, a template expression that was left in a link is a fault."""
        if form.role is Role.SOURCE:
            return True
        return bool(self.repository_of(resource.url)) and has_placeholder(resource.data.decode("latin-1"))

    def _extract(self, resource: Resource, needs: int, fetched: FetchResult, form: Format) -> None:
        result = fetched.result
        if form is OTHER:
            result.missing &= need.SITEMAP
            return
        resource.needs_places = fetched.body is None or self._always_needs_places
        may_defer = self.profile.defers_links and form is HTML and not resource.needs_places
        result.links_deferred = may_defer and needs & (need.READS | need.START) == need.LINKS
        resource.needs_links = bool(needs & need.LINKS) and not result.links_deferred
        resource.needs_facts = self._plan.keeps_facts and resource.needs_links and form in (HTML, XHTML)
        resource.wants_summary = self.profile.finds_duplicates and resource.needs_links
        document = _document(form, resource, result)
        if document.problem and resource.mount and needs & need.START:
            raise FetchError(Reason.UNREADABLE, f"its links were not read: {document.problem}", uncertain=True)
        if document.problem:  # the link to it works all the same
            result.missing &= need.SITEMAP
            result.warnings = [*result.warnings, ("not-read", f"its links were not read: {document.problem}")]
            return
        if document.excess:
            result.truncated |= self.profile.verifies_links
            if needs & form.provides & need.LINKS:
                _refuse_links(result, document.excess)
            return
        is_in_site = resource.site or resource.listed
        if is_in_site or (resource.mount and document.links and self._may_have_placeholders(resource, form)):
            from antcrawl.extract.relinking import relink

            relink(document, resource)
        if self.profile.keeps_assets:
            from antcrawl.extract.modules import add_modules

            add_modules(document, resource)
        if resource.mount is None:
            mark_red_links(document, resource.url, resource.data)
        if resource.refresh and not document.forwards_to and (onward := forward_target(resource.refresh)):
            document.forwards_to = resource.resolver().resolve(onward)[0]
        if document.facts and result.facts:  # A browser's page has the headers of the one that was served.
            document.facts.translations += [one for one in result.facts.translations if one.mark.element == "header"]
        elif document.facts and resource.link_header:
            document.facts.translations += translations_in(resource.link_header, resource.url)
        self._fill(fetched, document, is_page=form.role is not Role.ASSET)
        if streams_not_found(document, resource.data):
            result.reason, result.message = Reason.HTTP_STATUS, "404 Not Found, streamed after a status of 200"
        if self._plan.selectors and resource.needs_links and form in (HTML, XHTML):
            from antcrawl.extract.selecting import located_tree, select

            tree = located_tree(resource.data, resource.charset, form is XHTML)
            result.selected = {selector: select(tree, selector) for selector in self._plan.selectors}
        if document.get_tree and resource.needs_links and resource.mount is None:
            is_compared = self.profile.finds_real_pages and self._note_tools(resource, document, result)
            self._fingerprint(resource.url, result, document.get_tree, is_compared)
        elif document.get_tree and resource.needs_links and self._plan.keeps_sketches:
            from antcrawl.extract.content.own_text import own_root
            from antcrawl.extract.content.sketch import sketch_of

            result.sketch = sketch_of(own_root(document.get_tree()))

    def _note_tools(self, resource: Resource, document: Document, result: Result) -> bool:
        """Keep what tells real pages from tools, and return whether it may be one of many equal forms to log in.

        What scripts will make of a page cannot be compared, so a run that renders compares none.
        """
        url, targets = resource.url, document.links.indexes if document.links else {}
        result.nofollow = bool(result.noindex and (document.nofollow or resource.nofollow))
        listed = "\n".join(targets)
        if "=history" in listed or "=revisions" in listed:
            result.wiki = wiki_of(url, targets)
        return self._settings.render == "off" and "?" in url and document.asks_password

    def _read_sitemap(self, resource: Resource, needs: int, fetched: FetchResult) -> bool:
        """Return False if it is not a sitemap and may be read as a page instead.

        Sitemaps are not in the registry: they come under any media type, so only the request says what they are.
        """
        from antcrawl.extract.sitemap import NotASitemapError, read_sitemap

        result = fetched.result
        result.missing &= ~need.SITEMAP
        translations: list[ListedTranslation] | None = (
            [] if self._plan.keeps_facts or self.profile.keeps_copies else None
        )
        try:
            document, fault = read_sitemap(resource.data, resource.resolver(), MAX_SITEMAP_BYTES, translations)
        except NotASitemapError as error:
            if needs & need.LINKS:
                return False
            result.reason, result.message = Reason.PROTOCOL, f"not a sitemap: {error}"
            return True
        self._fill(fetched, document, is_page=False)
        result.listed_translations = pack(translations) if translations else b""
        if fault and result.reason is None:
            result.reason = Reason.TOO_LARGE if result.truncated else Reason.PROTOCOL
            result.message = f"only part of the sitemap was read: {'it is too large' if result.truncated else fault}"
        return True

    def _fingerprint(self, url: str, result: Result, get_tree: Callable[[], Tree], is_compared: bool) -> None:
        """Work out the values that reveal duplicates, changes and traps. This destroys the tree."""
        content = None
        if is_compared:
            from antcrawl.extract.content.own_text import own_text

            content = own_text(get_tree())
            result.text_digest = text_digest(result.title, content) if content.text.strip() else 0
        if self.profile.finds_duplicates:
            from antcrawl.extract.content.fingerprint import exact_digest, fingerprint
            from antcrawl.extract.content.own_text import own_text
            from antcrawl.extract.metadata import read_metadata

            result.metadata = read_metadata(tree := get_tree())
            content = own_text(tree)
            result.content_digest, result.simhash, result.outline = fingerprint(content, result.title)
            if self._settings.no_bodies:
                result.exact_digest = exact_digest(content, result.title)
        if self.profile.finds_traps and can_vary(url):
            if self._novelty is None:
                from antcrawl.crawling.traps.novelty import NoveltyJudge

                self._novelty = NoveltyJudge()
            result.novelty = self._novelty.judge(url, get_tree, content)
        if content and self._plan.keeps_sketches:
            from antcrawl.extract.content.sketch import sketch_of

            result.sketch = sketch_of(content.root)

    def _fill(self, fetched: FetchResult, document: Document, is_page: bool) -> None:
        result, rewrite = fetched.result, self._rewrite
        if document.facts and not result.is_page:  # On a first reading, only a header can have named a canonical.
            document.facts.add_header_canonical(result.canonical)
        result.is_page, result.title = is_page, document.title
        result.has_scripts, result.asks_password = document.has_scripts, document.asks_password
        result.hides_referrer = result.hides_referrer or document.hides_referrer
        result.noindex, result.facts = result.noindex or document.noindex, document.facts
        named = (document.forwards_to, document.canonical or result.canonical)  # A header may have named one.
        result.forwards_to, result.canonical = (rewrite(url) if url and rewrite else url for url in named)
        result.summary = document.summary
        result.missing &= ~need.ANCHORS
        if document.anchors is not None:
            fetched.anchors = pack(document.anchors, quickly=not self.profile.keeps_copies)
        if document.links is not None or result.links_deferred:
            result.missing &= ~(need.LINKS | need.STYLE)
        if document.links is None:
            return
        if document.links.excess:
            _refuse_links(result, document.links.excess)
            return
        result.link_signature = document.links.signature()
        links, fetched.places = links_and_places(document, rewrite)
        fetched.links = pack(links, quickly=not self.profile.keeps_copies)
        if result.truncated and self.profile.verifies_links:
            result.reason, result.message = Reason.TOO_LARGE, f"only its first {result.size:,} bytes were read"


def _document(form: Format, resource: Resource, result: Result) -> Document:
    if form in (PDF, NOTEBOOK) and result.truncated:
        return Document(problem=f"it is larger than {result.size:,} bytes")
    # Any bytes parse as Markdown, so a binary file would pass as a page without links.
    data = resource.data
    if form.role is Role.SOURCE and not is_text(data) and (b"\0\0" in data or b"\0" in data[:4]):
        return Document(problem="it is not text; if it is meant to be, save it as UTF-8")
    return form.extract(resource)


def _refuse_links(result: Result, excess: str) -> None:
    """No real page is so large, and following even part of one would flood the queue."""
    result.reason, result.message = Reason.TOO_LARGE, f"its links were not read: it has {excess}"
