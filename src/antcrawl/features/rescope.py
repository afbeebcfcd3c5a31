"""A start that redirects widens the scope, perhaps after the pages of another start have had their links entered.

Those pages are replayed from the store, so that the report does not depend on which start answered first.
"""

from antcrawl.engine.engine import Engine
from antcrawl.model import need
from antcrawl.model.rows import Batch, Outcome
from antcrawl.policy.scope import Scope

_REPLAYS_AT_ONCE = 5_000


class LateLandings:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._done = False
        engine.end_checks.append(self._is_settled)

    async def _is_settled(self) -> bool:
        if self._done:
            return True
        self._done = True
        return not await self._engine.on_store(self._replay)

    def _replay(self) -> bool:
        engine = self._engine
        plan, store = engine.plan, engine.store
        if Scope(engine.settings.scope, plan).covers(store.roots()):
            return False
        outcomes = []
        for row in store.scan():
            if (result := row.current) and (result.location or row.needs & need.READS):
                outcomes.append(Outcome(row.url, row.done & ~need.ENTER, row.depth))
            if len(outcomes) >= _REPLAYS_AT_ONCE:
                store.commit(Batch(outcomes=outcomes))
                outcomes = []
        store.commit(Batch(outcomes=outcomes))
        return True
