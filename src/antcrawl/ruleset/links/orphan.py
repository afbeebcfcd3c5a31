"""Pages that a sitemap lists and no chain of clicks reaches."""

from collections.abc import Iterator, Sequence

from antcrawl.index.destinations import Destination
from antcrawl.index.index import Index
from antcrawl.model import need
from antcrawl.model.finding import Finding
from antcrawl.model.links import unpack_targets
from antcrawl.ruleset.rule import Example, LinkRule


class Orphan(LinkRule):
    """Visitors can reach the page only from a search engine. Link to it, or take it out of the sitemap. Links
    from other orphans do not count, and nor does a `<link>` element, such as an hreflang twin's.

    It needs `--sitemap`, and a complete run without `--depth` or `--scope page`, since an unread page might hold
    the link.
    """

    code = "orphan"
    compares_links = True
    summary = "A sitemap lists the page, but no chain of clicks reaches it"
    needs_whole_site = True
    examples = (
        Example(
            {
                "index.html": "<h1>Ants</h1>",
                "nest.html": "<h1>Nest</h1>",
                "sitemap.xml": "https://example.com/nest.html",
            },
            {"index.html": '<a href="nest.html">Nest</a>'},
            {"base_url": "https://example.com/", "sitemap": True},
        ),
    )

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._listed = _listed_pages(index)

    def check_links(self, links: Sequence[Destination]) -> Iterator[Finding]:
        for link in links if self._listed else ():
            result = link.last.current
            is_page = link.works and result and result.is_page and link.last.needs & need.LINKS
            if is_page and link.first.url in self._listed and self.index.clicks.of(link.last.url) is None:
                yield self.warning(link, "it is in the sitemap, but no chain of links leads to it from the start")


def _listed_pages(index: Index) -> set[str]:
    """What the sitemaps list. It is empty if the run cannot show that a page is an orphan."""
    settings, listed = index.settings, set[str]()
    if not settings.sitemap or settings.scope == "page" or settings.depth is not None:
        return listed
    for row in index.store.scan(["links"]):
        if row.pending:
            return set()
        if row.needs & need.SITEMAP and row.links and (result := row.current) and not result.is_page:
            listed.update(unpack_targets(row.links).clickable())
    return listed if listed and index.clicks.has_start else set()
