"""However a crawl stops, running it again finishes it."""

import os
import random
import resource
import signal
import threading
import time
from collections import Counter

import pytest

import antcrawl
from antcrawl import crawl, status
from tests.support.cli import finish, press_ctrl_c, run_cli, started
from tests.support.crawls import STORE, grow_tree, kept, served
from tests.support.replies import Reply, after, anchors, sequence, silence


@pytest.fixture
def stuck(site):
    """A crawl that has stored its first pages and waits for one more, which answers only when asked again."""
    targets = grow_tree(site, 40)
    expected = served(site, targets)
    site["/p30"] = sequence(silence, site.routes["/p30"])
    with started("crawl", site.url, "--store", STORE, "--timeout", "100") as process:
        site.wait_for("/p30")
        wait_until(lambda: status(STORE).fetched == 39)
        yield process
    crawl(store=STORE)
    assert kept(site) == expected
    assert Counter(site.targets) == Counter([*targets, "/p30"])
    assert (status(STORE).state, os.listdir()) == ("finished", [STORE])


def wait_until(condition, patience=30):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)


@pytest.mark.parametrize("stop", [press_ctrl_c, lambda process: process.terminate()], ids=["ctrl-c", "sigterm"])
def test_a_signal_stops_it_cleanly(stuck, stop):
    stop(stuck)
    done = finish(stuck)
    assert (done.code, status(STORE).workers[0].ending) == (130, "interrupted")
    assert f"1 pending. To go on, run: antcrawl crawl --store {STORE}" in done.out


def test_a_killed_run_does_not_show_as_running(stuck):
    stuck.kill()
    finish(stuck)
    now = status(STORE)
    assert (now.state, now.fetched, now.pending, now.workers[0].alive) == ("paused", 39, 1, False)
    assert "died" in run_cli("status", STORE).out


def test_it_can_be_read_and_paused_but_not_written_while_it_runs(stuck):
    now = run_cli("status", STORE, "--format", "json").json
    assert (now["state"], now["fetched"], now["pending"], now["workers"][0]["alive"]) == ("running", 39, 1, True)
    assert len(run_cli("export", STORE).out.splitlines()) == 39
    run_cli("crawl", "--store", STORE).assert_refused(f"process {stuck.pid} on")
    assert "paused: 39 fetched, 1 pending" in run_cli("pause", STORE).out
    done = finish(stuck)
    assert (done.code, done.out.split(":")[0]) == (0, "Paused")


def test_a_check_can_be_paused_too(site):
    site["/"], site["/slow"] = anchors("/slow"), silence
    with started("check", site.url, "--store", STORE, "--timeout", "100", "-f", "json") as process:
        site.wait_for("/slow")
        assert (antcrawl.pause(STORE).state, finish(process).code) == ("paused", 3)


def test_pausing_what_does_not_run_does_not_hold_up_the_next_run(site):
    grow_tree(site, 10)
    site["/p9"] = after(0.6)
    crawl(site.url, store=STORE, max_pages=2)
    assert antcrawl.pause(STORE).state == "paused"
    assert crawl(store=STORE).ending == "finished"


def test_the_page_limit_counts_across_runs(site):
    targets = grow_tree(site, 30)
    runs = [crawl(site.url, store=STORE, max_pages=most) for most in (10, 10, 25, None)]
    assert [(run.ending, run.fetched) for run in runs] == [
        ("limit", 10),
        ("limit", 10),
        ("limit", 25),
        ("finished", 30),
    ]
    assert sorted(site.targets) == sorted(targets)


def test_the_time_limit_leaves_the_rest_pending(site):
    site["/"] = sequence(silence, "home")
    assert crawl(site.url, store=STORE, max_time=0.001).ending == "limit"
    site["/"] = "home"
    assert crawl(store=STORE).fetched == 1


def test_a_finished_crawl_says_so_and_requests_nothing(site):
    site["/"], site["/robots.txt"] = anchors("/void", "/private"), "User-agent: *\nDisallow: /private"
    crawl(site.url, store=STORE)
    site.log.clear()
    done = run_cli("crawl", site.url, "--store", STORE)
    assert (done.code, site.log) == (0, [])
    assert "is finished" in done.out and f"antcrawl refresh {STORE}" in done.out


@pytest.mark.parametrize("target", ["/p1", "/robots.txt"])
@pytest.mark.parametrize("outage", [b"", Reply("", 503)], ids=["no reply", "503"])
def test_an_outage_leaves_no_hole_once_the_crawl_is_run_again(site, target, outage):
    targets = grow_tree(site, 10)
    expected, working = served(site, targets), site.routes.get(target, "")
    crawl(site.url, store=STORE, max_pages=1, max_retries=0)
    site[target] = outage
    summary = crawl(store=STORE)
    assert summary.ending == "finished"
    assert target != "/robots.txt" or "went unread" in summary.notes[0]
    assert "/p4" not in kept(site)
    site[target] = working
    assert crawl(store=STORE).retried_now > 0
    assert (kept(site), len(site.requests("/p2"))) == (expected, 1)


def test_settings_are_remembered_but_credentials_are_asked_for_again(site):
    grow_tree(site, 10)
    crawl(site.url, store=STORE, max_pages=1, exclude="/p2", user_agent="mine", auth="me:s3cret")
    with pytest.raises(antcrawl.UsageError, match="credentials"):
        crawl(store=STORE)
    crawl(store=STORE, auth="me:s3cret")
    assert set(site.targets) == {"/", "/p1", "/p3", "/p4", "/p5", "/p6"}
    assert {request.headers["user-agent"] for request in site.log} == {"mine"}
    with open(STORE, "rb") as file:
        assert b"s3cret" not in file.read()


def test_a_changed_scope_is_applied_without_fetching_anything_twice(site):
    targets = grow_tree(site, 13)
    crawl(site.url, store=STORE, depth=1)
    assert list(kept(site)) == targets[:4]
    assert "--depth" in crawl(store=STORE, depth=2).notes[0]
    assert kept(site) == served(site, targets)
    assert crawl(store=STORE, exclude="/p[12]$").fetched == 5
    assert set(kept(site)) == {"/", "/p3", "/p10", "/p11", "/p12"}
    crawl(store=STORE, exclude=[])
    assert (len(kept(site)), sorted(site.targets)) == (13, sorted(targets))


def test_a_further_start_widens_the_scope_for_pages_already_read(site):
    site["/a/"] = anchors("/b/hidden")
    site.offer("/b/", "/b/hidden")
    crawl(f"{site.url}/a/", store=STORE)
    crawl(f"{site.url}/b/", store=STORE)
    assert sorted(site.targets) == ["/a/", "/b/", "/b/hidden"]


@pytest.mark.parametrize("option", ["assets", "no_bodies"])
def test_what_is_kept_cannot_change(site, option):
    site["/"] = "home"
    crawl(site.url, store=STORE)
    with pytest.raises(antcrawl.UsageError, match="cannot change"):
        crawl(store=STORE, **{option: True})


@pytest.mark.parametrize("room", [0, 10_000, 600_000])
def test_a_full_disk_loses_nothing(site, room):
    targets = grow_tree(site, 100)
    for number, target in enumerate(targets):
        site.routes[target] += random.Random(number).randbytes(10_000).hex()

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    no_cache = {"PYTHONDONTWRITEBYTECODE": "1"}  # the limit would leave Python's own cache files cut off
    full = run_cli("crawl", site.url, "--store", STORE, preexec_fn=limit_files, env=no_cache)
    assert (full.code, len(full.err.splitlines()), "the disk is full" in full.err) == (2, 1, True), full
    assert crawl(site.url, store=STORE).ending == "finished"
    assert kept(site) == served(site, targets)


def test_ten_kills_at_random_moments_lose_nothing_and_repeat_little(site):
    size, most_a_second = 3000, 800  # 8 requests at once, each held for 10 ms
    targets = grow_tree(site, size)
    expected, moments = served(site, targets), sorted(random.Random(9).sample(range(1, size - 100), 10))
    seen, reached, moment = set(), threading.Event(), 0
    pages, site.routes = site.routes, {}

    def answer(request):
        seen.add(request.target)
        if len(seen) >= moment:
            reached.set()
        return after(0.01, pages.get(request.target, ""))

    site.fallback = answer
    repeats = []
    for moment in [*moments, None]:
        reached.clear()
        before, first = set(seen), len(site.log)
        with started("crawl", site.url, "--store", STORE, "--processes", "2", "--robots", "off") as process:
            if moment is None:
                moment = size
                assert finish(process).code == 0
            else:
                assert reached.wait(60)
                process.kill()  # the parent alone; a child that lived on would hold standard error open
                assert finish(process, timeout=20).code == -signal.SIGKILL
        repeats.append(sum(request.target in before for request in site.log[first:]))
    assert kept(site) == expected
    assert max(repeats) <= most_a_second / 4, repeats
