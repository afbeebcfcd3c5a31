"""Deletes the bodies that later fetches have replaced. Equal pages share a body, so one still in use is kept."""

import time
from collections.abc import Iterable, Iterator
from itertools import chain

from antcrawl.model.rows import Record
from antcrawl.store.protocol import Store
from antcrawl.support.batches import batches

_SWEPT_AT, _NOTED = "bodies_swept_at", "replaced_bodies"
_MOST_NOTED = 5_000
_DIGESTS_AT_ONCE = 200_000
_SLACK_SECONDS = 3600.0  # for requests that were under way at the last sweep, and other workers' clocks


def drop_old_bodies(store: Store) -> None:
    """A result names only the last body that it replaced, so call this between any two fetches of a page."""
    now, since = time.time(), store.get_value(_SWEPT_AT)
    rows = store.scan(fetched_since=since and since - _SLACK_SECONDS * store.shared)
    replaced = chain(store.get_value(_NOTED) or (), _replaced_in(rows))
    for unused in map(set, batches(replaced, _DIGESTS_AT_ONCE)):
        unused.difference_update(row.result.digest for row in store.scan() if row.result)
        store.drop_bodies(unused)
    store.set_value(_SWEPT_AT, now)
    store.set_value(_NOTED, None)


def note_old_bodies(store: Store, urls: Iterable[str]) -> None:
    """Leave the bodies that these rows have replaced to the next `drop_old_bodies`, since that reads every row."""
    rows = (row for some in batches(urls) for row in store.records(some).values())
    noted = {*(store.get_value(_NOTED) or ()), *_replaced_in(rows)}
    if len(noted) > _MOST_NOTED:
        drop_old_bodies(store)
    elif noted:
        store.set_value(_NOTED, sorted(noted))


def _replaced_in(rows: Iterable[Record]) -> Iterator[str]:
    return (row.result.superseded for row in rows if row.result and row.result.superseded)
