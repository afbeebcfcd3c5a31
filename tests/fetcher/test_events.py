"""Events, handlers and cancelling."""

import asyncio
import gzip
import threading

import pytest

from antcrawl import Fetcher
from tests.support.downloads import noise, run_job, until
from tests.support.replies import Reply, drip, silence

BODY = noise(1_500_000)


class Flood:
    """Sends 400 MB as fast as the client takes it."""

    def __init__(self):
        self.sent, self.hung_up = 0, threading.Event()

    def __call__(self, _):
        try:
            yield b"HTTP/1.1 200 OK\r\nContent-Length: 400000000\r\n\r\n"
            while self.sent < 400_000_000:
                yield bytes(100_000)
                self.sent += 100_000
        finally:
            self.hung_up.set()


@pytest.mark.parametrize(
    ("reply", "total"),
    [
        (Reply(BODY), len(BODY)),
        (Reply([BODY[:10], BODY[10:]]), None),
        (Reply(gzip.compress(BODY, 1), headers={"Content-Encoding": "gzip"}), None),
    ],
    ids=["plain", "chunked", "gzip"],
)
async def test_the_events_of_a_job(site, reply, total):
    site["/"], events, context = reply, [], object()
    result = await run_job(site.url, on_event=events.append, name="one", context=context)
    running = events[2:-1]
    assert [event.state for event in events] == ["created", "queued", *["running"] * len(running), "completed"]
    assert len(running) > 1 and b"".join(event.chunk for event in running) == BODY == result.body
    assert {event.total for event in running} == {total}
    assert [event.received - len(event.chunk) for event in running[1:]] == [event.received for event in running[:-1]]
    assert [event.slot for event in events] == [None, None, *[0] * len(running), 0]
    assert {(event.job.id, event.job.name, event.job.context) for event in events} == {(1, "one", context)}
    assert events[-1].result is result


async def test_every_way_of_listening_hears_the_same(site):
    own, shared = [], []

    async def handler(event):
        await asyncio.sleep(0)
        shared.append(event.state)

    async with Fetcher(on_event=handler) as fetcher:
        everything = fetcher.events()
        job = fetcher.submit(site.url, on_event=lambda event: own.append(event.state))
        of_job = [event.state async for event in job]
        streamed = [event.state async for event in everything]
        assert [event async for event in job] == [event async for event in fetcher.events()] == []
    assert own == shared == of_job == streamed == ["created", "queued", "running", "completed"]


@pytest.mark.parametrize("state", ["created", "queued"])
async def test_cancelled_before_it_runs_nothing_is_sent(site, state):
    result = await run_job(site.url, on_event=lambda event: event.state == state and event.cancel())
    assert (result.state, site.connections) == ("cancelled", 0)


async def test_cancelling_at_running_closes_the_connection(site):
    flood = site["/"] = Flood()
    finished = []

    async def handler(event):
        if event.state == "running":
            event.cancel()
            await asyncio.sleep(0.001)
            finished.append(event.received)

    async with Fetcher(max_body_size=1 << 30) as fetcher:
        result = await fetcher.submit(site.url, on_event=handler)
        await until(flood.hung_up.is_set)
    assert (result.state, result.status, finished) == ("cancelled", 200, [result.size])
    assert flood.sent < 100_000_000


async def test_cancelling_from_outside(site):
    site["/"] = silence
    async with Fetcher(concurrency=1) as fetcher:
        running, queued = fetcher.submit(site.url), fetcher.submit(site.url + "/never")
        await until(lambda: site.log)
        assert (running.state, queued.state) == ("running", "queued")
        assert queued.cancel() and (await queued).state == "cancelled"
        assert running.cancel() and (await running).state == "cancelled"
        assert not running.cancel()
    assert site.targets == ["/"]


async def test_cancelling_the_awaiting_task_leaves_the_job_alone(site):
    site["/"] = silence
    with pytest.raises(KeyError):
        async with Fetcher() as fetcher:
            job = fetcher.submit(site.url)
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(job, 0.05)
            assert job.result is None
            raise KeyError
    assert job.state == "cancelled"


@pytest.mark.parametrize("state", ["created", "queued", "running"])
@pytest.mark.parametrize("error", [OSError("mine"), TimeoutError("mine"), asyncio.CancelledError("mine")], ids=repr)
async def test_a_handler_that_raises_fails_its_own_job_only(site, state, error):
    def handler(event):
        if event.job.name == "bad" and event.state == state:
            raise error

    async with Fetcher(on_event=handler, concurrency=1) as fetcher:
        bad, good = fetcher.submit(site.url, name="bad"), fetcher.submit(site.url)
    assert (bad.state, bad.result.error, good.state) == ("failed", error, "completed")
    assert "mine" in bad.result.message


async def test_a_handler_that_raises_after_the_end_is_logged(site, caplog):
    async def handler(event):
        if event.result:
            raise KeyError((await event.job).status)

    assert (await run_job(site.url, on_event=handler)).state == "completed"
    assert "KeyError: 404" in caplog.text


@pytest.mark.parametrize("listener", ["handler", "stream"])
async def test_a_slow_listener_holds_back_its_own_download_only(site, listener):
    flood = site["/"] = Flood()
    site["/other"] = Reply(BODY)

    async def stuck(event):
        if event.state == "running":
            await asyncio.Event().wait()

    async with Fetcher(max_body_size=1 << 30) as fetcher:
        job = fetcher.submit(site.url, on_event=stuck if listener == "handler" else None)
        stream = job.events() if listener == "stream" else None
        assert (await fetcher.submit(site.url + "/other")).body == BODY
        sent = 0
        while not sent or sent != flood.sent:
            sent = flood.sent
            await asyncio.sleep(0.15)
        assert sent < 60_000_000  # socket buffers
        job.cancel()
    assert job.state == "cancelled"
    assert stream is None or [event.state async for event in stream][-1] == "cancelled"


async def test_a_handler_stuck_at_created_holds_up_no_other_job(site):
    async with Fetcher(concurrency=1) as fetcher:
        stuck = fetcher.submit(site.url, on_event=lambda event: event.result or asyncio.Event().wait())
        assert (await fetcher.submit(site.url)).status == 404
        stuck.cancel()


async def test_leaving_an_event_loop_lets_the_job_go_on(site):
    site["/"] = Reply(piece for piece, _ in zip(drip(b"x", 0.002), range(60), strict=False))
    async with Fetcher() as fetcher:
        job = fetcher.submit(site.url)
        async for _ in job:
            break
        assert (await job).body == b"x" * 59


async def test_a_stream_can_outlast_idle_spells(site):
    async with Fetcher() as fetcher:
        stream = fetcher.events(until="closed")
        await fetcher.submit(site.url)
        await fetcher.submit(site.url)
    assert [event.job.id async for event in stream if event.result] == [1, 2]
