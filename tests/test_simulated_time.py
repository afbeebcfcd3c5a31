"""The clock that the tests of timing rely on."""

import asyncio
import time

import pytest

from tests.support.findings import broken, outcome
from tests.support.replies import after, anchors, status
from tests.support.simulated_time import Simulation, gaps, seconds


def test_slow_answers_take_simulated_time(simulation):
    site = simulation.serve()
    site["/"], site["/a"], site["/b"] = after(15, anchors("/a")), after(7, anchors("/b")), "end"
    assert broken(simulation.check(site.url)) == set()
    assert gaps(site.requests(target)[0] for target in ["/", "/a", "/b"]) == seconds(15, 7)


def test_a_large_body_takes_no_time(simulation):
    site = simulation.serve()
    site["/"], site["/a"] = " " * 10_000_000 + anchors("/a"), "end"
    assert broken(simulation.check(site.url, timeout=0.01, max_retries=0)) == set()
    assert site.targets == ["/", "/a"]


def test_an_outage_can_be_scripted_by_the_time_of_the_request(simulation):
    site = simulation.serve()
    site["/"], site["/p"] = anchors("/p"), lambda request: status(500) if request.time < 60 else "up"
    assert broken(simulation.check(site.url, max_retries=9)) == set()
    assert gaps(site.requests("/p")) == seconds(0.5, 1, 2, 4, 8, 16, 30)


def test_a_body_can_trickle(simulation):
    async def trickle(_):
        yield b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\n\r\n"
        while True:
            yield await asyncio.sleep(10, b" ")

    site = simulation.serve()
    site["/"], site["/p"] = anchors("/p"), trickle
    assert outcome(simulation.check(site.url, max_retries=0), "/p") == ("broken", "timeout")
    assert 120 <= simulation.now < 122


def test_the_clock_stands_still_while_a_thread_works(simulation):
    simulation.run(asyncio.wait_for(asyncio.to_thread(time.sleep, 0.05), 0.001))
    assert simulation.now == 0


@pytest.mark.parametrize(
    ("wait", "words"), [(lambda: asyncio.Event().wait(), "deadlock"), (lambda: asyncio.sleep(61), "still running")]
)
def test_a_run_that_would_hang_fails_at_once(wait, words):
    with Simulation(limit=60) as simulation, pytest.raises(AssertionError, match=words):
        simulation.run(wait())
