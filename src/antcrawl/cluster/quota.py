"""One worker's part of the page budget, kept in its dispatcher's `pages_left`."""

import asyncio
from collections.abc import Container

from antcrawl.cluster.budget import draw
from antcrawl.cluster.threads import Threads
from antcrawl.engine.engine import Engine
from antcrawl.model import need
from antcrawl.model.task import Task
from antcrawl.store.mongo.store import MongoStore


class Allowance:
    def __init__(self, engine: Engine, store: MongoStore, threads: Threads, wake: asyncio.Event) -> None:
        self._engine, self._dispatcher, self._store = engine, engine.dispatcher, store
        self._threads, self._wake = threads, wake
        self._drawn = 0
        self._all_spent = False
        self._may_draw = True
        self._none_left = False

    def reset(self) -> None:
        """A new session has a new account."""
        self._drawn = self._dispatcher.pages_left = 0
        self._all_spent = False

    @property
    def is_waiting(self) -> bool:
        """Is the rest of the budget in other workers' hands?"""
        return self._dispatcher.pages_left == 0 and self._none_left and not self._all_spent

    def admits(self, task: Task) -> bool:
        """Once the whole budget is spent tasks go on to the dispatcher, which leaves them pending."""
        left = self._dispatcher.pages_left
        if left is None or left > 0 or self._all_spent or not task.needs & need.LINKS or task.attempt or task.trail:
            return True
        if self._may_draw:
            self._may_draw = False
            self._wake.set()
        return False

    async def settle(self, session: int, live: Container[int], limited: bool, leaving: bool = False) -> None:
        dispatcher, frontier = self._dispatcher, self._engine.frontier
        if not limited:
            self._set(None, all_spent=False)
            return
        have = max(0, dispatcher.pages_left or 0)
        waiting = sum(len(host.queue) + len(host.urgent) for host in frontier.hosts.values())
        needs = 0 if leaving else min(waiting, self._engine.settings.concurrency)
        spent, keeps = self._drawn - have, min(have, needs)
        if not self._all_spent:
            self._drawn, dispatcher.pages_left = spent + keeps, keeps
        budget = await self._threads.run(draw, self._store, session, spent, keeps, needs - keeps)
        if budget is not None:
            gained = budget.accounts[str(session)][0] - self._drawn
            self._drawn += gained
            self._may_draw, self._none_left = budget.left > 0, budget.left <= 0
            all_spent = budget.is_spent(live)
            left = dispatcher.pages_left or 0  # below zero, it tells the report that the limit was met
            self._set(left if all_spent else max(0, left) + gained, all_spent)

    def _set(self, left: int | None, all_spent: bool) -> None:
        if self._all_spent and not all_spent:
            for host in self._engine.frontier.hosts.values():
                host.closed, host.backlog = False, 0
        if (left, all_spent) != (self._dispatcher.pages_left, self._all_spent):
            self._engine.wake()
        self._dispatcher.pages_left, self._all_spent = left, all_spent
