"""Warns of what an https page loads over http."""

from collections.abc import Iterator, Sequence

from antcrawl.index.index import Index
from antcrawl.index.pages import IndexedPage
from antcrawl.model import links as kinds
from antcrawl.model import need
from antcrawl.model.finding import Finding
from antcrawl.model.links import Links
from antcrawl.model.result import Reason
from antcrawl.ruleset.rule import Example, LinkRule

_MERELY_NAMING = ("a", "link")  # A `link` to a licence or an author names a URL without loading it.


class MixedContent(LinkRule):
    """Browsers block a script or style that an https page loads over http, and upgrade or block an image or medium. Use
    an https address.

    Plain links and frames get no warning.
    """

    code = "mixed-content"
    summary = "An https page loads it over http"
    compares_links = True
    examples = (
        Example(
            {"index.html": '<img src="http://example.org/ant.png">'},
            {"index.html": '<img src="https://example.org/ant.png">'},
            {"base_url": "https://example.com/"},
        ),
    )

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._judged: set[str] = set()

    def check_pages(self, pages: Sequence[IndexedPage]) -> Iterator[Finding]:
        for page in pages:
            if not (page.url.startswith("https:") and self._plain_assets(page.links)):
                continue
            links, places = page.places()
            plain = self._plain_assets(links)
            loaded = {
                links.targets[place.target]
                for place in places
                if place.target in plain
                and (place.element not in _MERELY_NAMING or links.kinds[place.target] & kinds.STYLESHEET)
            }
            self._judged |= loaded
            for link in self.index.follow(loaded):
                if link.first.needs & need.LINKED and link.judgement.reason is not Reason.EXCLUDED:
                    yield self.warning(link, "an https page loads it over http, which browsers block or upgrade")

    def _plain_assets(self, links: Links) -> set[int]:
        return {
            at
            for at, url in enumerate(links.targets)
            if links.kinds[at] & kinds.ASSET and url.startswith("http:") and url not in self._judged
        }
