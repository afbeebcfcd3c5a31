"""What every store does. The calls block, take batches, and raise `StoreError`."""

from collections.abc import Collection, Container, Iterable, Iterator, Mapping
from typing import Any, Literal, Protocol

import msgspec

from antcrawl.config.settings import rememberable
from antcrawl.model.plan import Plan, Purpose
from antcrawl.model.result import Reason
from antcrawl.model.rows import Batch, Counts, Discovery, Record
from antcrawl.model.task import Task

Part = Literal["links", "places", "anchors", "scraped", "request", "asks"]
PAUSE_KEY = "pause"  # A new token under this key asks the workers to stop.


class ReadableStore(Protocol):
    """All that an `Index` reads. Whatever gives these can be judged and reported, with no database behind it."""

    label: str  # Messages show this, so it holds no password.

    def get_value(self, key: str) -> Any:
        """A small piece of JSON-like state, or None."""

    def get_values(self, prefix: str) -> dict[str, Any]:
        """The values whose keys start with `prefix`, by key."""

    def roots(self, skip: int = 0) -> list[str]:
        """The URLs that the starts led to after redirects, oldest first, after the first `skip`."""

    def records(self, urls: Collection[str], parts: Collection[Part] = ()) -> dict[str, Record]: ...

    def scan(self, parts: Collection[Part] = (), fetched_since: float | None = None) -> Iterator[Record]:
        """Stream every row in the order of discovery; with `fetched_since`, only those with a result that recent."""

    def body(self, digest: str) -> Iterator[bytes]:
        """The compressed parts of a body (see `model.body.decompress`); none if it was not kept."""


class Store(ReadableStore, Protocol):
    shared: bool  # other engines write to it too, over a network

    def now(self) -> float:
        """Seconds since the epoch, by the one clock that every user of the store can read: the database's."""

    def set_value(self, key: str, value: Any) -> None:
        """None deletes it. A store opened for reading may set values too, to ask for a pause or to add starts."""

    def swap_value(self, key: str, expected: Any, value: Any) -> bool:
        """Set a small value only if it is still `expected`, as `get_value` gave it. Of several at once, one wins."""

    def lookup(self, urls: Collection[str]) -> dict[str, tuple[int, int]]:
        """The `needs` and depth of those URLs that have a row."""

    def commit(self, batch: Batch) -> None:
        """See `Batch`, `Discovery` and `Outcome`. Committing a batch twice changes nothing but its credits."""

    def backlog(self, limit: int) -> dict[str, int]:
        """Pending rows by host, for up to `limit` hosts."""

    def peek(self, wanted: Mapping[str, int], skip: Container[str]) -> dict[str, list[Task]]:
        """Up to `wanted[host]` pending rows of each host, in the order of `Task.rank`, without the URLs in `skip`."""

    def body_digests(self) -> Iterator[str]:
        """The digest of each body that is no template. Bodies may be dropped meanwhile."""

    def refused(self, reason: Reason) -> Iterator[Discovery]:
        """Stream the rows that this reason kept from being queued, each as a discovery with no refusal."""

    def drop_bodies(self, digests: Collection[str]) -> None:
        """Delete bodies, whoever refers to them. Unknown digests are ignored."""

    def similar(self, keys: Collection[int]) -> list[tuple[int, int, str]]:
        """The fingerprints filed under these keys."""

    def counts(self) -> Counts: ...

    def restart(self, keep_visits: bool) -> None:
        """Clear the roots and each row's `needs`, request and asks, so that the rows are found again from the starts.

        Results stay. With `keep_visits` a rediscovered row reuses its stored result; without, it is requested again.
        """

    def drop_unreached(self) -> None:
        """Delete the rows that have no `needs`, and all that no row holds any longer, but for bodies."""

    def reopen(self, scores: Mapping[str, float], *, keep: bool) -> None:
        """Make wanted rows pending again, to be requested in the order of these scores.

        With `keep` they join the refresh's lane, so their stored results stand until new ones are in.
        """

    def withdraw(self, urls: Collection[str], needs: int) -> None:
        """Clear needs of rows that are not pending, since no link gives them those any more.

        With FETCH among them, any row is left as `restart` leaves it: unreached, but with its result.
        """

    def rescore(self, ranks: Iterable[tuple[str, int, float]]) -> None:
        """Set the priority and score of rows. Their lanes stay as they are."""

    def close(self) -> None: ...


def load_plan(store: ReadableStore) -> Plan | None:
    saved = store.get_value("plan")
    if saved is None:
        return None
    plan = msgspec.convert(saved, Plan)
    plan.settings = rememberable(plan.settings)
    return plan


def plan_value(plan: Plan) -> dict[str, Any]:
    """The plan, as `Batch.values`."""
    return {"plan": msgspec.to_builtins(msgspec.structs.replace(plan, purpose=Purpose.START))}
