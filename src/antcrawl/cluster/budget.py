"""--max-pages as one budget. Workers draw small allowances from it, and give back what they cannot use.

What is left is `limit - base - all that was drawn`. A killed worker's allowance counts as spent until the others run
out of work; then the pages are counted afresh.
"""

from collections.abc import Container

import msgspec
from pymongo import DeleteOne, UpdateOne

from antcrawl.store.mongo.schema import CONTROL
from antcrawl.store.mongo.store import MongoStore


class Budget(msgspec.Struct):
    limit: int
    base: int = 0
    version: int = 0
    accounts: dict[str, tuple[int, int]] = {}  # by session: drawn, and spent

    @property
    def left(self) -> int:
        return self.limit - self.base - sum(drawn for drawn, _ in self.accounts.values())

    def is_spent(self, live: Container[int]) -> bool:
        unspent = (drawn > spent for session, (drawn, spent) in self.accounts.items() if int(session) in live)
        return self.left <= 0 and not any(unspent)


def read_budget(store: MongoStore) -> Budget | None:
    found = store.database.get(CONTROL, "budget")
    return msgspec.convert(found, Budget) if found else None


def set_limit(store: MongoStore, limit: int | None) -> None:
    if limit is None:
        store.database.write(CONTROL, [DeleteOne({"_id": "budget"})])
        return
    base = {"base": store.counts().fetched_in_scope}
    update = {"$set": {"limit": limit}, "$setOnInsert": base, "$inc": {"version": 1}}
    store.database.write(CONTROL, [UpdateOne({"_id": "budget"}, update, upsert=True)])


def draw(store: MongoStore, session: int, spent: int, keeps: int, wants: int) -> Budget | None:
    """Settle a worker's account at `spent + keeps`, plus up to `wants` more. Gives the budget as it then is."""
    while budget := read_budget(store):
        before = budget.accounts.get(str(session), (0, 0))
        available = budget.left + before[0] - spent - keeps
        account = (spent + keeps + max(0, min(wants, available)), spent)
        budget.accounts[str(session)] = account
        if account == before or _replace(store, budget):
            break
    return budget


def recount(store: MongoStore, live: Container[int]) -> bool:
    """Close the accounts of the dead, if there are any. Exact only while no page is being fetched."""
    while budget := read_budget(store):
        kept = {session: account for session, account in budget.accounts.items() if int(session) in live}
        if kept and kept == budget.accounts:
            break
        base = store.counts().fetched_in_scope - sum(spent for _, spent in kept.values())
        if (base, kept) == (budget.base, budget.accounts):
            break
        if _replace(store, Budget(budget.limit, base, budget.version, kept)):
            return True
    return False


def _replace(store: MongoStore, budget: Budget) -> bool:
    fields = msgspec.to_builtins(budget) | {"version": budget.version + 1}
    unchanged = {"_id": "budget", "version": budget.version}
    return bool(store.database.attempt(lambda: store.database[CONTROL].replace_one(unchanged, fields).matched_count))
