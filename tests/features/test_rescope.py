"""A start that redirects late widens the scope for the pages that were read before."""

import threading

import pytest

import antcrawl
from antcrawl.app.crawling import run_crawl
from antcrawl.engine.extension import Extension
from tests.support.crawls import STORE, kept
from tests.support.replies import anchors, moved, when


class Commits(Extension):
    def __init__(self):
        self.first, self.reused = threading.Event(), []

    def after_commit(self, commit):
        self.first.set()
        self.reused += [entry.task.url for entry in commit.entries if entry.fetched is None]


@pytest.mark.parametrize("elsewhere", [False, True])
async def test_a_crawl_finds_what_only_the_earlier_start_links_to(site, outside, elsewhere):
    new, commits = outside if elsewhere else site, Commits()
    site["/a/"], site["/old/"] = (
        anchors(f"{new.url}/new/only-from-a"),
        when(commits.first, moved(f"{new.url}/new/", 301)),
    )
    new.offer("/new/", "/new/only-from-a")
    starts = [f"{site.url}/a/", f"{site.url}/old/"]
    assert (await run_crawl(starts, {"store": STORE}, extensions=[commits])).ending == "finished"
    assert "/new/only-from-a" in kept(new)
    assert len(site.requests("/a/")) == 1
    await run_crawl(starts, {"store": STORE}, extensions=[again := Commits()])
    assert again.reused == []
    assert antcrawl.status(STORE).state == "finished"
