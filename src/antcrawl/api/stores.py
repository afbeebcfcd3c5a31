"""Looking at a store from outside its run: its status and its pages. That run can be paused too."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from datetime import datetime
from functools import partial
from operator import attrgetter
from typing import Any, Self

from msgspec.structs import replace

from antcrawl.app.spiders.rounds import Round
from antcrawl.app.spiders.tally import Tally
from antcrawl.app.status import Status, ask_to_pause, is_running, read_status, refuse_stopped_restart
from antcrawl.config.settings import Settings
from antcrawl.crawling.pages.page import Page, with_lazy_depth
from antcrawl.crawling.start_secrets import with_known_marks
from antcrawl.features.duplicates.comparison import Comparer
from antcrawl.model.result import Result
from antcrawl.model.rows import Record
from antcrawl.model.urls import typed_url
from antcrawl.store.connect import connect_store
from antcrawl.store.protocol import Part, Store, load_plan
from antcrawl.support.errors import StoreError, UsageError

Location = str | os.PathLike[str]

_PAUSE_PATIENCE = 30.0
_PARTS: tuple[Part, ...] = ("links", "scraped", "request")


def status(store: Location) -> Status:
    """Tell how far the crawl in a store has come, also while it runs."""
    with closing(connect_store(store)) as opened:
        if (tally := Tally(opened)).is_of_spider:
            tally.count()
        return replace(read_status(opened), labels=tally.labels)


def pause(store: Location, wait: bool = True) -> Status:
    """Stop every worker of a crawl cleanly. Running the crawl again resumes it."""
    with closing(connect_store(store)) as opened:
        ask_to_pause(opened)
        deadline = time.monotonic() + _PAUSE_PATIENCE
        while wait and is_running(opened):
            if time.monotonic() > deadline:
                raise StoreError(f"{opened.label} was asked to pause, but still runs after {_PAUSE_PATIENCE:g} s")
            time.sleep(0.1)
        return read_status(opened)


class StoredCrawl:
    """The pages of a store, which may still be growing. Their bodies can be read until it is closed.

    It works with `for`, `len()`, `in` and `[url]`.
    """

    def __init__(self, store: Store) -> None:
        self._store, self._comparer = store, Comparer(store.body)
        self._clicks: Callable[[Record], int | None] | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __iter__(self) -> Iterator[Page]:
        return self.pages()

    def __len__(self) -> int:
        counts = self._store.counts()
        # A page that awaits its revisit counts as pending there.
        return (
            sum(bool(row.result) and row.is_wanted for row in self._store.scan()) if counts.pending else counts.fetched
        )

    def __contains__(self, url: str) -> bool:
        return self.get(url) is not None

    def __getitem__(self, url: str) -> Page:
        if (page := self.get(url)) is None:
            raise KeyError(url)
        return page

    def pages(self, changed_since: datetime | None = None) -> Iterator[Page]:
        """Every fetched URL in the order of discovery, or those that are new or have changed since a time."""
        refuse_stopped_restart(self._store)
        since = changed_since.timestamp() if changed_since else None
        self._clicks = None  # The store may have grown.
        for record in self._store.scan(_PARTS, since):
            if record.result and record.is_wanted and (since is None or record.result.content_since >= since):
                page = self._page(record)
                page.depth = self._depth_of(record)
                yield page

    def items(self, changed_since: datetime | None = None) -> Iterator[dict[str, Any]]:
        """The records, as `export --items` gives them, or those that differ since a time, each with its `_change`."""
        with closing(Round(self._store)) as present:
            if not present.has_earlier:
                refuse_stopped_restart(self._store)
            yield from present.changes(changed_since.timestamp()) if changed_since else present.records()

    def get(self, url: str) -> Page | None:
        try:
            url = typed_url(url)
        except UsageError:
            return None
        if "=" in url and (plan := load_plan(self._store)) and plan.secrets:
            url = with_known_marks([url], plan.secrets)[0]
        for record in self._store.records([url], _PARTS).values():
            if record.result and record.is_wanted:
                return with_lazy_depth(self._page(record), partial(self._depth_of, record))
        return None

    def status(self) -> Status:
        return read_status(self._store)

    def close(self) -> None:
        self._store.close()

    def _depth_of(self, record: Record) -> int | None:
        if self._clicks is None:
            self._clicks = self._find_depths()
        return self._clicks(record)

    def _find_depths(self) -> Callable[[Record], int | None]:
        """A spider's pages keep the depths that its handlers saw."""
        if not (plan := load_plan(self._store)) or plan.has_spider:
            return attrgetter("depth")
        from antcrawl.index.clicks import ClickDepths

        return ClickDepths(self._store, plan, Settings.of(plan.settings)).shown_for

    def _page(self, record: Record) -> Page:
        """Since a page was called a duplicate, its original may have changed, gone or left the scope."""
        page = Page.stored(record, self._store)
        if page.duplicate_of and record.result:
            original = self._store.records([page.duplicate_of]).get(page.duplicate_of)
            if not (original and original.is_wanted and _repeats(record.result, original, self._comparer)):
                page.duplicate_of = None
        return page


def _repeats(page: Result, original: Record, comparer: Comparer) -> bool:
    other, declared = original.result, page.canonical == original.url
    if other is None:
        return declared
    return other.succeeded and (declared or comparer.repeats(page, other))


def open_store(store: Location) -> StoredCrawl:
    """Open a store file or a MongoDB address for reading."""
    return StoredCrawl(connect_store(store))
