import pytest

import antcrawl
from antcrawl.app.blocking import run_blocking
from antcrawl.app.crawling import run_crawl


@pytest.fixture
def store(tmp_path):
    return tmp_path / "site.antcrawl"


@pytest.fixture
def crawl(store):
    """`crawl(site, **options)` gives the stored pages by path, and keeps the run's notes in `crawl.said`."""

    def run(site, **options):
        options |= {"store": store, "processes": 1}
        run.said = "\n".join(run_blocking(run_crawl(site.url, options)).notes)
        with antcrawl.open_store(store) as stored:
            return {page.url.removeprefix(site.url): page for page in stored.pages()}

    return run
