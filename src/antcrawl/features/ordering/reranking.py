"""Hands an order the whole link graph at growing intervals, while the crawl goes on."""

import asyncio
import contextlib
import itertools
from collections.abc import Iterator

import numpy as np

from antcrawl.engine.engine import Engine
from antcrawl.engine.extension import Entry
from antcrawl.model.errors import UsageError
from antcrawl.policy.orders.base import Order
from antcrawl.store.link_graph import StoredGraph, next_records

_LEAST_INTERVAL = 10
_EARLY_PAGES = 1_000  # up to here a computation is cheap, and the order matters most
_SHARED_POLL_SECONDS = 5.0
_ROWS_AT_ONCE = 900


def _next_due(fetched: int) -> int:
    """Geometric, so that all the computations together cost a few times the last one."""
    return fetched + max(_LEAST_INTERVAL, fetched // 3 if fetched < _EARLY_PAGES else fetched)


class Reranking:
    """If a computation is still running when the next is due, the crawl waits for it."""

    def __init__(self, engine: Engine, order: Order) -> None:
        self._engine, self._order = engine, order
        self._fetched = engine.store.counts().fetched
        self._due_at = max(_LEAST_INTERVAL, self._fetched)  # a resumed crawl starts with one
        self._due = asyncio.Event()
        self._running = self._holding = False
        engine.listeners.append(self._count)
        engine.companions.append(self._run)
        self._count([])

    def _count(self, entries: list[Entry]) -> None:
        self._fetched += len(entries)
        if self._fetched >= self._due_at:
            self._due.set()
            # With one request at a time the order is promised to be exact, so it must not depend on a race.
            self._hold(self._holding or self._running or self._engine.settings.concurrency == 1)

    def _hold(self, holding: bool) -> None:
        self._engine.held_back += holding - self._holding
        self._holding = holding
        self._engine.wake()

    async def _run(self) -> None:
        engine = self._engine
        while True:
            with contextlib.suppress(TimeoutError):
                await asyncio.wait_for(self._due.wait(), _SHARED_POLL_SECONDS if engine.store.shared else None)
            self._due.clear()
            if engine.store.shared and engine.leads():  # the other workers' pages count too
                self._fetched = max(self._fetched, (await engine.on_store(engine.store.counts)).fetched)
            if self._fetched >= self._due_at:
                self._due_at = _next_due(self._fetched)
                if engine.leads():
                    self._running = True
                    await self._rerank()
                    self._running = False
            self._hold(False)

    async def _rerank(self) -> None:
        engine = self._engine
        with StoredGraph() as graph:
            records = engine.store.scan(["links"])
            while some := await engine.on_store(next_records, records):
                graph.add(some)
                await asyncio.sleep(0)
            scores = await asyncio.to_thread(self._compute, graph)
            while ranks := dict(itertools.islice(scores, _ROWS_AT_ONCE)):
                await engine.on_store(self._save, ranks)
                await asyncio.sleep(0)
        engine.add_backlog(dict.fromkeys(engine.frontier.hosts, 0), reorder=True)

    def _compute(self, graph: StoredGraph) -> Iterator[tuple[str, float]]:
        graph.finish()
        given = self._order.rerank(graph)
        if given is None:
            return iter(())
        scores = np.asarray(given, np.float64)
        if scores.shape != (graph.size,) or not np.isfinite(scores).all():
            raise UsageError(f"{type(self._order).__name__}.rerank must give one finite number for each page")
        return zip(graph.urls(), map(float, scores), strict=True)

    def _save(self, scores: dict[str, float]) -> None:
        store = self._engine.store
        store.rescore([(url, row.priority, scores[url]) for url, row in store.records(scores).items() if row.pending])
