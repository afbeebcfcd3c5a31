import pytest

import antcrawl
from tests.support.replies import anchors

STORE = "site.antcrawl"


@pytest.fixture
def crawled(site):
    """Crawls a home page that links to the given pages into site.antcrawl, and empties the server's log."""

    def crawl(pages, **options):
        site.routes = {"/": anchors(*pages), **site.routes, **pages}
        antcrawl.crawl(site.url, store=STORE, no_traps=True, **options)
        site.log.clear()
        return STORE

    return crawl
