"""A host's limits are one budget, by the server's own log."""

import itertools
import threading
import time

import pytest

import antcrawl
from tests.cluster.crew import NAMES, fetchers_of, plant_tree
from tests.support.mongo import wait_until
from tests.support.replies import after, anchors, moved, status, text

pytestmark = pytest.mark.service


def share_out(site, pages, answer="<p>page"):
    """Gives each worker so many pages of one host, all of them starts, and the options that make it so."""
    paths = [f"/{name}/{number}" for name in NAMES for number in range(pages)]
    site.routes.update(dict.fromkeys(paths, answer))
    rules = [f"{site.url}/{name}/={name}" for name in NAMES]
    return [site.url + path for path in paths], {"assign": rules, "pin": True}


@pytest.mark.parametrize("limit", [2, 7])
def test_concurrency(site, crew, limit):
    starts, rules = share_out(site, 6 * limit, after(0.1))
    crew.start_together(*starts, host_concurrency=limit, **rules)
    crew.finish()
    assert limit // 2 < site.peak <= limit
    assert len(site.log) == len(starts) + 1
    assert all(f"/{name}/" in url for url, name in fetchers_of(crew.store).items())


@pytest.mark.parametrize("source", ["option", "robots.txt"])
def test_delay(site, crew, source):
    starts, rules = share_out(site, 8)
    site["/robots.txt"] = after(0.3, text("User-agent: *\n" + "Crawl-delay: 0.2" * (source == "robots.txt")))
    crew.start_together(*starts, delay=0.2 * (source == "option"), **rules)
    crew.finish()
    assert len(site.log) == len(starts) + 1
    assert min(later.time - earlier.time for earlier, later in itertools.pairwise(site.log)) >= 0.2


def test_retry_after_stops_every_worker(site, crew):
    refuse, refused_at, lock = threading.Event(), [], threading.Lock()

    def answer(_):
        with lock:
            if refuse.is_set() and not refused_at:
                refused_at.append(time.monotonic())
                return status(429, {"Retry-After": "4"})
        return after(0.01 if refused_at else 0.3)

    starts, rules = share_out(site, 100, answer)
    crew.start_together(*starts, host_concurrency=6, **rules)
    crew.wait_until_all_fetch()
    refuse.set()
    crew.finish()
    # The other workers hear of it through the database, so they get a moment.
    assert not [request for request in site.log if 1.5 < request.time - refused_at[0] < 4]
    assert sum(request.time > refused_at[0] + 4 for request in site.log) > 50


def test_robots_txt_binds_on_the_host_where_another_worker_saw_the_start_land(site, outside, crew):
    site["/"] = moved(f"{outside.url}/")
    outside["/"], outside["/robots.txt"] = anchors("/w2/open", "/w2/shut"), text("User-agent: *\nDisallow: /w2/shut")
    outside.offer("/w2/open", "/w2/shut")
    rules = [f"{site.url}/=w1", f"{outside.url}/=w2"]
    crew.start_together(site.url, names=["w1", "w2"], assign=rules, pin=True)
    crew.finish()
    assert [request.target for request in outside.log] == ["/robots.txt", "/", "/w2/open"]


def test_max_pages_is_one_budget_and_resumes(site, crew):
    starts, rules = share_out(site, 40, after(0.02))
    crew.start_together(*starts, max_pages=50, **rules)
    crew.finish()
    assert len(site.targets) == antcrawl.status(crew.store).fetched == 50
    crew.seed(*starts, max_pages=70)
    crew.start(*NAMES)
    crew.finish()
    assert len(site.targets) == len(set(site.targets)) == 70


def test_allowance_of_a_killed_worker_goes_back_to_the_budget(site, crew):
    plant_tree(site, 300, lambda page: after(0.1, page))
    crew.start_together(site.url, names=["w1", "w2"], max_pages=200, lease=2)
    wait_until(lambda: len(set(fetchers_of(crew.store).values())) == 2)
    crew.processes["w1"].kill()
    crew.finish("w2")
    assert antcrawl.status(crew.store).fetched == 200
