"""What a run does differently on a MongoDB store."""

import asyncio
import contextlib
import sys
from collections.abc import Awaitable, Callable

from antcrawl.app.planning import Planned
from antcrawl.cluster.budget import set_limit
from antcrawl.cluster.member import Member
from antcrawl.cluster.membership import Membership
from antcrawl.cluster.robots import forget_robots
from antcrawl.config.settings import Settings
from antcrawl.engine.engine import Engine
from antcrawl.features.monitoring.heartbeat import Heartbeat
from antcrawl.model.ending import Ending
from antcrawl.model.errors import UsageError
from antcrawl.model.shards import Layout
from antcrawl.store.mongo.store import Lease, MongoStore
from antcrawl.store.protocol import Store


class Cluster:
    def __init__(self, store: Store, planned: Planned, given: Settings) -> None:
        assert isinstance(store, MongoStore)
        self.keeps_terms = False  # leave the crawl's page limit as it is
        self._store, self._planned, self._given = store, planned, given
        self._settings = planned.settings
        self._membership = Membership(store.database, planned.settings.lease)

    async def lay_out(self) -> None:
        """For a run that seeds the store, before it writes anything else."""
        store, settings = self._store, self._settings
        if settings.pin and not settings.assign:
            raise UsageError("--pin needs --assign")
        layout = Layout.of(settings.assign, settings.pin)
        if self._planned.restart or layout != store.layout:
            if name := await asyncio.to_thread(self._membership.running):
                raise UsageError(
                    f"worker {name} is running on {store.label}, so its scope and rules cannot change;"
                    " stop the workers with antcrawl pause first"
                )
            store.set_layout(layout)
        self._set_terms()
        self.keeps_terms = True

    async def run(self, engine: Engine, heartbeat: Heartbeat, drive: Callable[[], Awaitable[Ending]]) -> Ending:
        """`drive` runs the engine."""
        if not self.keeps_terms:
            self._set_terms()
        if self._settings.detach:
            return Ending.DETACHED
        if self._settings.ray:
            return await self._run_on_ray(engine)
        if await asyncio.to_thread(self._membership.running, heartbeat.name):
            raise UsageError(f"a worker named {heartbeat.name} is already running; choose another --name")
        member = Member(engine, self._store, heartbeat.name, heartbeat.extra)
        try:
            ending = await drive()
        finally:
            await member.leave()
        return self._as_a_whole(engine, ending) if member.limited else ending

    def _set_terms(self) -> None:
        set_limit(self._store, self._settings.max_pages)
        if not self._membership.live():
            forget_robots(self._store.database)

    async def _run_on_ray(self, engine: Engine) -> Ending:
        """This engine owns no shard: it only waits, so that time limits and Ctrl-C work as ever."""
        from antcrawl.cluster.ray import RayWorkers

        # Ray prints its warnings to standard output, which is for results.
        with contextlib.redirect_stdout(sys.stderr), contextlib.closing(RayWorkers(self._given)) as workers:
            self._store.lease = Lease()
            engine.end_checks = [workers.are_done]
            engine.leads = lambda: False
            try:
                ending = await engine.run()
            finally:
                self._store.lease = None
        if ending is Ending.FINISHED and Ending.PAUSED in workers.endings:
            return Ending.PAUSED
        return self._as_a_whole(engine, ending)

    def _as_a_whole(self, engine: Engine, ending: Ending) -> Ending:
        """The page limit may have left rows only in other workers' shards."""
        if ending is Ending.FINISHED and self._store.backlog(1):
            engine.dispatcher.pages_left = -1
            return Ending.LIMIT
        return ending
