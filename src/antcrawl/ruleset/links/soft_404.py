"""Reports what `features/soft_404s.py` found during the run, and listed URLs that all lead to the home page."""

from collections.abc import Iterator, Sequence

from antcrawl.crawling.rewriting import remappings
from antcrawl.index.destinations import Destination
from antcrawl.index.index import Index
from antcrawl.model.finding import MIN_SHARED, Finding
from antcrawl.model.indexability import plain_url
from antcrawl.model.urls import WEB_SCHEMES
from antcrawl.ruleset.rule import LinkRule

_SENT_HOME = "probably gone: it redirects to the home page, as several other listed URLs do"


class Soft404(LinkRule):
    """The page answers 200, or redirects, exactly as the site does for a URL that cannot exist, so it is probably gone.
    Correct the link. On your own site, also make the server answer 404.

    To tell, a check requests `antcrawl-no-such-page-...` in a few folders, and `?id=999999999` of a script that shows
    records. Starts and index pages get no warning. An application's shell shows this only with `--render`. A page with
    an ordinary title is missed on an outside host, and on your own outside the start's folder and the five largest.

    URLs that you list, as starts or in a sitemap, get the warning if three or more of them redirect to the home page.
    Search engines take that for a 404. Redirect each to the page that replaces it.
    """

    code = "soft-404"
    compares_links = True
    summary = "The page is what the site gives for a URL that cannot exist"
    needs_whole_site = True

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._sent_home: list[Destination] = []  # These wait until there are enough to tell.
        self._are_many = False
        remaps = remappings(index.settings.remap)
        self._homes = {plain_url(new) for old, new in remaps if old.count("/") == 2}

    def check_links(self, links: Sequence[Destination]) -> Iterator[Finding]:
        found = self.index.soft_404s
        for link in links:
            if found and link.works and not found.isdisjoint(link.urls):
                yield self.warning(link, "probably gone: the site gives the same answer for a URL that cannot exist")
            elif link.passed and not link.first.depth and link.works and self._leads_home(link):
                self._sent_home.append(link)
        self._are_many |= len(self._sent_home) >= MIN_SHARED
        if self._are_many:
            yield from (self.warning(link, _SENT_HOME) for link in self._sent_home)
            self._sent_home = []

    def _leads_home(self, link: Destination) -> bool:
        """The home page may itself redirect, as to a language."""
        first, *others = (plain_url(url.partition("?")[0]) for url in link.urls)
        is_home = [
            url in self._homes or (url.startswith(WEB_SCHEMES) and url.count("/") == 2) for url in (first, *others)
        ]
        return link.redirects and not is_home[0] and any(is_home)
