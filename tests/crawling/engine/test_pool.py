"""When the pool starts children."""

import asyncio
from types import SimpleNamespace

import pytest

from antcrawl.config.settings import Settings
from antcrawl.crawling.engine import pool as pools
from antcrawl.crawling.engine.state import RunState
from antcrawl.model.request import Request
from antcrawl.model.result import Result
from antcrawl.model.task import FetchResult, Task


@pytest.mark.parametrize(("statuses", "children"), [([200, 200, 304], 1), ([304, 304, 200], 0)])
async def test_a_busy_process_gets_a_child_only_if_it_has_pages_to_parse(monkeypatch, statuses, children):
    now, left, fetched = [0.0], list(statuses), asyncio.Queue()

    async def fetch(request):
        return FetchResult(Result(left.pop()))

    monkeypatch.setattr(pools, "time", SimpleNamespace(monotonic=lambda: now[0], process_time=lambda: now[0]))
    monkeypatch.setattr(pools, "child_count", lambda settings: 1)
    monkeypatch.setattr(pools, "Downloader", lambda *_: SimpleNamespace(fetch=fetch))
    monkeypatch.setattr(pools.Pool, "_start_child", lambda self: self._children.append(None))
    state = RunState(lambda: now[0], False)
    pool = pools.Pool(None, Settings.of({}), None, "", state, lambda *reply: fetched.put_nowait(reply))
    for _ in statuses:
        pool.submit(Task("http://a/", "a", 0), Request("http://a/"))
        await fetched.get()
    now[0] = 1.0
    pool.grow_if_busy(lambda: 1_000)
    assert len(pool._children) == children
