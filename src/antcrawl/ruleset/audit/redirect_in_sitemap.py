"""Warns of a URL that a sitemap lists and that redirects."""

from collections.abc import Iterable, Iterator

from antcrawl.index.pages import IndexedPage
from antcrawl.model.finding import Finding, Source
from antcrawl.ruleset.auditing import SitemapRule
from antcrawl.ruleset.rule import Example


class RedirectInSitemap(SitemapRule):
    """A sitemap should list the URLs that are to appear in search results, and one that redirects never does. List the
    URL that it leads to instead. An immediate meta refresh counts, and so does a rule in a folder's `_redirects`.
    """

    code = "redirect-in-sitemap"
    summary = "A sitemap lists a URL that redirects"
    needs_facts = False
    examples = (
        Example(
            {
                "index.html": '<a href="old.html">Ants</a>',
                "old.html": '<meta http-equiv="refresh" content="0; url=/">',
                "sitemap.xml": "https://example.com/old.html",
            },
            {"sitemap.xml": "https://example.com/"},
            {"base_url": "https://example.com/"},
        ),
    )

    def check(self, page: IndexedPage) -> Iterable[Finding]:
        return ()

    def after_pages(self) -> Iterator[Finding]:
        for url, sitemap, leads_to in self.index.sitemaps.redirects():
            name = self.name_of(sitemap)
            message = f"it redirects to {self.name_of(leads_to)}, but {name} lists it"
            source = Source(self.name_of(url) if url.startswith("file:") else url, None, None, "", "", "")
            cause = f"{name} lists a URL that redirects"
            yield Finding(self.code, self.subject, self.severity, url, message, sources=[source], cause=cause)
