"""robots.txt, fetched by one worker and read from the store by the others."""

from collections import Counter
from datetime import UTC, datetime, timedelta

from pymongo import DeleteMany, ReplaceOne

from antcrawl.cluster.threads import Threads
from antcrawl.engine.engine import Engine
from antcrawl.engine.robots_cache import RobotsCache
from antcrawl.model.result import Result
from antcrawl.model.task import FetchResult
from antcrawl.model.urls import host_of
from antcrawl.policy.robots import RobotsPolicy
from antcrawl.store.mongo.connection import Connection
from antcrawl.store.mongo.schema import ROBOTS, key_of

_KEPT = timedelta(hours=1)


class SharedRobotsGate(RobotsCache):
    def __init__(self, engine: Engine, database: Connection, loading: Counter[str]) -> None:
        """`loading` counts, by host, the files that are on their way."""
        super().__init__(engine.settings.user_agent, self._recall_or_ask)
        self._engine, self._database, self._loading = engine, database, loading
        self.threads = Threads()  # a thousand new hosts must not delay a lease

    async def load(self, origin: str) -> RobotsPolicy:
        host = Counter([host_of(origin + "/")])
        self._loading += host
        try:
            return await super().load(origin)
        finally:
            self._loading -= host

    async def _recall_or_ask(self, url: str, max_bytes: int) -> FetchResult:
        if kept := await self.threads.run(self._database.get, ROBOTS, key_of(url)):
            return FetchResult(Result(status=kept["status"], location=kept["location"]), raw=kept["raw"])
        fetched = await self._engine.dispatcher.ask(url, max_bytes)
        result = fetched.result
        if result.status and result.status < 500 and result.reason is None:  # a failure may be this worker's alone
            fields = {"status": result.status, "location": result.location, "expires": datetime.now(UTC) + _KEPT}
            write = ReplaceOne({"_id": key_of(url)}, {**fields, "raw": fetched.raw * result.succeeded}, upsert=True)
            await self.threads.run(self._database.write, ROBOTS, [write])
        return fetched


def forget_robots(database: Connection) -> None:
    database.write(ROBOTS, [DeleteMany({})])
