"""What the audit's rules share: which pages they judge, and how they word a finding. The rules are in `audit/`."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, ClassVar

from antcrawl.index.addresses import legible, page_name
from antcrawl.index.index import Index
from antcrawl.index.pages import IndexedPage, NotKeptError
from antcrawl.index.scratch import ScratchTable
from antcrawl.model.finding import Finding, Source, Subject
from antcrawl.model.indexability import names_itself
from antcrawl.model.page_facts import Declared, Mark
from antcrawl.model.report import Note
from antcrawl.ruleset.rule import PageRule, Rule, place_of
from antcrawl.sources.folder import url_path
from antcrawl.support.batches import batches
from antcrawl.support.text import plural, shorten

if TYPE_CHECKING:
    from antcrawl.index.repository import Repository

# Lists and comments are numbered in these ways. `/page2.html` and `/landing-page-2/` may be any page.
_PAGE_NUMBER = re.compile(
    r"/(?:page/|comment-page-)\d+(?=[/?]|\.html|$)|/page\d+(?=/(?:index\.html)?$)"
    r"|[?&](?:[\w%[-]*page(?:%5D|\])?|paged|pg|page_?(?:no|num)|offset|start|skip)=\d+"
)


class AuditRule(PageRule):
    """A rule about the HTML pages of a live or built site. Override `check`."""

    default = False
    in_audit = True
    needs_facts = True
    only_indexable: ClassVar[bool] = False  # The fault matters only to search engines.
    # The same arguments on several pages are one element of a template, so a baseline knows it on new pages too.
    in_template: ClassVar[bool] = False

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._judged = self._passed_over = self._among_sources = 0

    def check_pages(self, pages: Sequence[IndexedPage]) -> Iterator[Finding]:
        soft_404s = self.index.soft_404s
        for page in pages:
            try:
                if not page.is_audited or page.url in soft_404s:
                    self._among_sources += page.is_html and page.is_among_sources
                elif self.only_indexable and page.why_not_indexable:
                    self._passed_over += 1
                else:
                    self._judged += 1
                    yield from self.check(page)
            except NotKeptError:
                self.unjudged += 1

    def notes(self) -> Iterator[Note]:
        if self._passed_over > 9 * self._judged:
            pages = f"{self._passed_over:,} of {plural(self._passed_over + self._judged, 'page')}"
            fact = f"the rules about search results left out {pages}, for a noindex or another canonical URL"
            yield Note("not-indexable", fact)
        if self._among_sources:
            fact = f"the audit left out {plural(self._among_sources, 'HTML file')} among sources, as possible templates"
            yield Note("among-sources", fact, "; check the built folder, or pass --base-url")

    def fault(self, page: IndexedPage, message: str, *arguments: str, at: Iterable[Mark | None] = ()) -> Finding:
        """A finding on the page, or `at` some of its elements. A report merges those that have one message."""
        is_rendered = page.result.rendered_text is not None  # The lines of what a browser made are in no file.
        sources = [
            Source(page.name, None, None, mark.element, "", mark.value[:200])
            if is_rendered and not mark.sitemap
            else Source(mark.sitemap or page.name, mark.line, mark.column, mark.element, "", mark.value[:200])
            for mark in filter(None, at)
        ]
        finding = Finding(self.code, self.subject, self.severity, page.url, message, arguments)
        finding.sources, finding.cause, finding.in_template = sources or [place_of(page)], message, self.in_template
        return finding

    def translations_of(self, page: IndexedPage) -> list[Declared]:
        """A page's `hreflang` links, from its markup, its Link header and the sitemaps."""
        return [*page.facts.translations, *self.index.sitemaps.translations_of(page.url)]

    def name_of(self, url: str) -> str:
        """A URL for a message. A file has its path."""
        return page_name(self.index.plan, url) if url.startswith("file:") else legible(url)

    def key_of(self, url: str) -> str:
        """A URL as a finding's argument, which must be the same in each checkout and preview."""
        return url.removeprefix(self.index.root)


class DuplicateRule(AuditRule):
    """A rule about indexable pages that share a value. Override `value_of` and `describe`.

    It keeps a hash for each page in a temporary table, and reads again only the pages that have a twin.
    """

    subject = Subject.SITE
    only_indexable = True

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._values = ScratchTable("value, url")

    def value_of(self, page: IndexedPage) -> str | int | None:
        raise NotImplementedError

    def describe(self, page: IndexedPage) -> Finding:
        raise NotImplementedError

    def address_of(self, url: str) -> str:
        """Pages with one address may share the value. Google allows that to the pages of one list."""
        return without_page_number(url)

    def check(self, page: IndexedPage) -> Iterable[Finding]:
        if value := self.value_of(page):
            self._values.add(hash(value), page.url)
        return ()

    def after_pages(self) -> Iterator[Finding]:
        twins = ScratchTable("value, family, url")
        for page in self._pages_in(self._values, "count(*) > 1"):
            twins.add(hash(self.value_of(page)), hash(self._family_of(page)), page.url)
        return map(self.describe, self._pages_in(twins, "min(family) < max(family)"))

    def _pages_in(self, table: ScratchTable, condition: str) -> Iterator[IndexedPage]:
        """Read again the pages whose value's rows meet the condition."""
        shared = f"SELECT value FROM notes GROUP BY value HAVING {condition}"
        for urls in batches(url for (url,) in table.query(f"SELECT url FROM notes WHERE value IN ({shared})")):
            yield from self.index.pages_at(urls)

    def _family_of(self, page: IndexedPage) -> str:
        versions = [one.url for one in self.translations_of(page)]
        own, plan = page.url.removesuffix("index.html"), self.index.plan
        is_version = any(url == own or names_itself(page.url, url, plan) for url in versions)
        return self.address_of(min(versions) if is_version else page.result.canonical or page.url)


class SitemapRule(AuditRule):
    """A rule that compares pages with the sitemaps. It judges nothing unless those list some of the site's pages."""

    needs_sitemap = True

    def check_pages(self, pages: Sequence[IndexedPage]) -> Iterator[Finding]:
        return super().check_pages(pages if self.index.sitemaps.lists_own_pages else ())

    def notes(self) -> Iterator[Note]:
        plan = self.index.plan
        has_site = any(not mount.is_repository for mount in plan.mounts)
        if not self.index.settings.sitemap and (has_site or plan.web_starts()):
            needed = "--sitemap" if plan.web_starts() or self.index.settings.base_url else "--base-url"
            yield Note("no-sitemap", "no sitemap was read, so its rules judged nothing", f"; they need {needed}")


class SourceRule(Rule):
    """A rule about the files of a repository. Override `check`."""

    subject = Subject.SITE
    default = False
    in_audit = True

    def check(self, repository: "Repository") -> Iterable[Finding]:
        raise NotImplementedError

    def after_pages(self) -> Iterator[Finding]:
        has_sources = any(mount.is_repository for mount in self.index.plan.mounts)
        for repository in self.index.repositories if has_sources else ():
            yield from self.check(repository)

    def file_finding(self, repository: "Repository", path: str, message: str) -> Finding:
        url = repository.mount.prefix + url_path(os.path.relpath(path, repository.mount.folder))
        source = Source(page_name(self.index.plan, url), None, None, "", "", "")
        return Finding(self.code, self.subject, self.severity, url, message, sources=[source])


def without_page_number(url: str) -> str:
    """The same text for all the pages of one list, such as `/news/` and `/news/page/2/`."""
    return (
        (_PAGE_NUMBER.sub("", url) if is_later_page(url) else url)
        .replace("&", "?")
        .removesuffix("index.html")
        .rstrip("/")
    )


def is_later_page(url: str) -> bool:
    """Whether the URL is that of a numbered page of a list."""
    return ("page" in url or "?" in url) and bool(_PAGE_NUMBER.search(url))


def quoted(text: str) -> str:
    return f'"{shorten(text, 80)}"'
