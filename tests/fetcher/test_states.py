"""Every job ends exactly once, whatever happens to it."""

import asyncio
import io
import itertools
from collections import defaultdict

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from antcrawl import Fetcher, JobState
from antcrawl.fetcher.states import ENDS, TRANSITIONS, advance
from tests.support.downloads import Resource
from tests.support.replies import Reply, drip, moved, silence, status
from tests.support.server import Server

ANSWERS = {
    "/small": "here",
    "/empty": status(204),
    "/large": Resource(bytes(700_000)),
    "/drip": lambda _: Reply(itertools.islice(drip(every=0.001), 6)),
    "/moved": moved("/small"),
    "/busy": status(503),
    "/hangs-up": b"",
    "/garbage": b"not HTTP\r\n\r\n",
    "/cut": b"HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\nfour",
    "/bad-gzip": Reply(b"plain text", headers={"Content-Encoding": "gzip"}),
    "/silent": silence,
}
JOBS = st.fixed_dictionaries(
    {
        "target": st.sampled_from(list(ANSWERS)),
        "method": st.sampled_from(["GET", "GET", "GET", "POST", "BREW"]),
        "priority": st.integers(0, 2),
        "to": st.sampled_from(["memory", "file", "stream"]),
        "mishap": st.sampled_from(["none", "cancel", "raise", "outside", "neighbour"]),
        "at": st.integers(0, 5),  # which event
        "ticks": st.integers(0, 12),
        "slow": st.booleans(),
    }
)


def test_the_table():
    assert set(TRANSITIONS) == set(JobState)
    assert {"completed", "failed", "cancelled"} == ENDS
    assert all({JobState.FAILED, JobState.CANCELLED} <= TRANSITIONS[state] for state in set(JobState) - ENDS)
    with pytest.raises(RuntimeError, match="a completed job cannot become cancelled"):
        advance(JobState.COMPLETED, JobState.CANCELLED)


@pytest.fixture(scope="module")
def server():
    with Server() as server:
        server.routes.update(ANSWERS)
        yield server


@settings(max_examples=150)
@given(st.lists(JOBS, min_size=1, max_size=6), st.integers(1, 3), st.booleans(), st.booleans())
def test_every_job_ends_exactly_once(server, tmp_path_factory, plans, concurrency, preempt, abandoned):
    folder = tmp_path_factory.mktemp("jobs")
    heard, jobs, cancelled, faults = defaultdict(list), [], set(), []

    def cancel(job):
        if job.cancel():
            cancelled.add(job.id)

    async def cancel_later(job, ticks):
        for _ in range(ticks):
            await asyncio.sleep(0)
        cancel(job)

    def handler(event):
        job, plan = event.job, event.job.context
        heard[job.id].append(event)
        if len(heard[job.id]) == plan["at"] + 1:
            if plan["mishap"] == "raise":
                raise ValueError
            if plan["mishap"] in ("cancel", "neighbour"):
                cancel(job if plan["mishap"] == "cancel" else jobs[job.id - 2])
            elif plan["mishap"] == "outside":
                cancellers.append(asyncio.create_task(cancel_later(job, plan["ticks"])))
        return asyncio.sleep(0.001) if plan["slow"] else None

    async def run():
        asyncio.get_running_loop().set_exception_handler(lambda _, context: faults.append(context))
        async with Fetcher(concurrency=concurrency, preempt=preempt, on_event=handler, max_retries=1) as fetcher:
            for number, plan in enumerate(plans):
                to = {"memory": None, "file": folder / str(number), "stream": io.BytesIO()}[plan["to"]]
                timeout = 0.02 if plan["target"] == "/silent" else None
                details = {"method": plan["method"], "priority": plan["priority"], "timeout": timeout}
                jobs.append(fetcher.submit(server.url + plan["target"], to=to, context=plan, **details))
                for _ in range(plan["ticks"]):
                    await asyncio.sleep(0)
            if abandoned:
                await fetcher.close()
        results = [await job for job in jobs]
        await asyncio.gather(*cancellers)
        assert len(asyncio.all_tasks()) == 1
        return results

    cancellers = []
    results = asyncio.run(run())
    assert not faults
    for job, result in zip(jobs, results, strict=True):
        states = [event.state for event in heard[job.id]]
        assert states[0] == "created"
        assert [state for state in states if state in ENDS] == [states[-1]] == [result.state] == [job.state]
        # Running shows only with a chunk, so a state can also be heard twice in a row.
        assert all(new in TRANSITIONS[old] or new == old for old, new in itertools.pairwise(states))
        assert abandoned or (result.state == "cancelled") == (job.id in cancelled)
        assert result.error is None or isinstance(result.error, ValueError)
        assert {event.slot for event in heard[job.id]} <= {None, *range(concurrency)}
