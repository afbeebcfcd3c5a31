"""Workers have the features of a run on its own."""

import threading

import pytest

import antcrawl
from tests.cluster.crew import pages_of
from tests.features.traps.test_trap_budget import month_view
from tests.support.mongo import wait_until
from tests.support.replies import anchors, moved, status, when

pytestmark = pytest.mark.service


def test_workers_find_soft_404s_with_one_probe(site, crew):
    site["/"], site["/real"], site["/robots.txt"] = anchors("/real", "/gone"), "<p>We have it all.", status(404)
    site.fallback = "<h1>Hoppla</h1>"
    antcrawl.check(site.url, store=crew.store, detach=True)
    crew.start("w1", "w2")
    crew.finish()
    warned = antcrawl.read_report(crew.store).warned
    assert [(link.url, link.warnings[0].code) for link in warned] == [(f"{site.url}/gone", "soft-404")]
    assert sum("no-such-page" in request.target for request in site.log) == 1


def test_workers_trap_counts_add_up(site, outside, crew):
    for server in (site, outside):
        first, server.fallback = month_view("/cal/{}/{}")
        server["/"], server["/robots.txt"] = anchors(first), status(404)
    rules = [f"{site.url}/=w1", f"{outside.url}/=w2"]
    crew.start_together(site.url, outside.url, names=["w1", "w2"], assign=rules, pin=True)
    crew.finish()
    ended = antcrawl.status(crew.store)
    assert (len(ended.traps), sum(ended.traps.values())) == (2, ended.skipped)


def test_workers_read_links_again_after_a_late_redirect(site, outside, crew):
    read = threading.Event()
    site["/a/"], outside["/old/"] = anchors(f"{outside.url}/new/only-from-a"), when(read, moved("/new/", 301))
    outside.offer("/new/", "/new/only-from-a")
    rules = [f"{site.url}/=w1", f"{outside.url}/=w2"]
    crew.start_together(f"{site.url}/a/", f"{outside.url}/old/", names=["w1", "w2"], assign=rules, pin=True)
    wait_until(lambda: antcrawl.status(crew.store).fetched)
    read.set()
    crew.finish()
    assert f"{outside.url}/new/only-from-a" in pages_of(crew.store)
