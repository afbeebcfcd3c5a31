"""Requests some links of a store again, and reads again the pages that hold them.

Its rows are in the refresh's lane, so their stored results stand until new ones are in. What an unfinished run left
pending stays untouched.
"""

from collections import defaultdict
from collections.abc import AsyncIterator, Collection, Iterable

from msgspec.structs import replace

from antcrawl.crawling.engine.extension import Commit, Extension, read_in_batches
from antcrawl.crawling.reach import lost_needs, targets_of
from antcrawl.crawling.revisits import keeps_stored_copy
from antcrawl.extract.resolver import serialize_fragment
from antcrawl.model import need
from antcrawl.model.ending import Ending
from antcrawl.model.links import unpack_links
from antcrawl.model.result import SKIP_REASONS, Cause, Reason, Result, describe_status
from antcrawl.model.rows import Batch, Outcome, Record
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import LOCAL_HOST
from antcrawl.store.protocol import Store
from antcrawl.support.batches import batches

_OUTAGE_STATUSES = (429, 502, 503, 504)
_PAGES_AT_ONCE = 500
_DROPPED_KEY = "recheck_dropped"  # It outlasts a recheck that is killed.


def rows_of_links(store: Store, links: Collection[str]) -> dict[str, Record]:
    """Return each link's row. An invalid link's row is named by its whole text, and any other's has no fragment."""
    rows = store.records({*links, *(link.partition("#")[0] for link in links)})
    found = {link: rows.get(link) or rows.get(link.partition("#")[0]) for link in links}
    return {link: row for link, row in found.items() if row}


class Rechecker(Extension):
    def __init__(self, links: Collection[str], pages: Collection[str], holders: Collection[str] | None) -> None:
        """`pages` are read again for their own sake. `holders` spares a search, and must have all that hold a link."""
        self._asked, self._asked_pages, self._holders = set(links), set(pages), holders
        self.pages = 0  # how many hold the links, or were asked for
        self.unread: dict[str, str] = {}  # the reason, for each URL whose stored result was kept
        self.added: set[str] = set()  # the links that are new on a page
        self.touched: dict[str, None] = {}  # every row that may have changed, the new ones in the store's order
        self._links: set[str] = set()  # the rows that are requested for their own verdict
        self._before: dict[str, Outcome] = {}  # how to put each reopened row back
        self._waiting: set[str] = set()
        self._due: set[str] = set()  # where the new links and redirects lead
        self._found_again: set[str] = set()  # A page may need more of these than their stored results hold.
        self._fresh: set[str] = set()
        self._dropped: set[str] = set()  # One page or redirect has dropped these, though another may lead there.
        self._has_begun = False

    @property
    def progress(self) -> tuple[int, int]:
        """How many of the reopened rows are done, and how many there are."""
        return len(self._before) - len(self._waiting), len(self._before)

    async def on_start(self) -> None:
        self.crawl.queue.keep_to_refresh()
        self._dropped.update(await self.crawl.call_store(self.crawl.store.get_value, _DROPPED_KEY) or ())

    async def on_idle(self) -> bool:
        if not self._has_begun:
            self._has_begun = True
            await self._begin()
            return False
        due, self._due = self._due - self._fresh - self._before.keys(), set()
        self._links |= due
        if await self.crawl.call_store(self._reopen, due, 0.0) or await self.crawl.call_store(self._reopen_lacking):
            return False
        if self.unread or self._waiting:  # the site is in trouble, so no other extension should go on to judge it
            why = self.crawl.queue.why_given_up or next(iter(self.unread.values()), "the site stopped answering")
            self.unread |= dict.fromkeys(self._waiting, why)
            self.crawl.stop(Ending.FINISHED)
            return False
        return True

    async def _begin(self) -> None:
        crawl = self.crawl
        rows = await crawl.call_store(rows_of_links, crawl.store, self._asked)
        self._links = {row.url for row in rows.values()}
        holders = [url async for url, links in self._pages() if not self._asked.isdisjoint(links_in(links))]
        self.pages = len(pages := {*holders, *self._asked_pages})
        await crawl.call_store(self._reopen, self._links, 1.0)
        await crawl.call_store(self._reopen, sorted(pages), 0.0)

    async def _pages(self) -> AsyncIterator[tuple[str, bytes]]:
        """Yield each page that may hold one of the links, with its links."""
        store, holders = self.crawl.store, self._holders if self._asked else ()
        known = (row for some in batches(holders or ()) for row in store.records(some, ["links"]).values())
        rows = store.scan(["links"]) if holders is None else known
        async for some in read_in_batches(self.crawl, rows, _PAGES_AT_ONCE):
            for row in some:
                if row.links and row.needs & need.READS and row.current:
                    yield row.url, row.links

    def _reopen_lacking(self) -> bool:
        """Reopen the fetched rows that a new link has made pending, as one to a fragment does."""
        found, self._found_again = self._found_again, set()
        rows = [row for row in self.crawl.store.records(found).values() if row.pending and row.done & need.FETCH]
        for row in rows:
            self._before.pop(row.url, None)
        return self._reopen((row.url for row in rows), 0.0)

    def _withdraw(self) -> None:
        """Take what no link leads to any more out of the counts. A crawl keeps its pages, as in a refresh."""
        crawl, store = self.crawl, self.crawl.store
        depth_limit = crawl.settings.depth if crawl.profile.starts_over else None
        lost = dict.fromkeys(self._unheld_dead_ends(), need.LINKED)
        # A row's depth is never raised, so any new link or redirect may have led past the limit.
        if (dropped := self._dropped - lost.keys()) or depth_limit is not None:
            lost |= lost_needs(store, self._roots(), dropped, depth_limit)
        by_needs = defaultdict(list)
        for url, needs in lost.items():
            by_needs[needs if crawl.profile.starts_over else need.LINKED].append(url)
        self.touched |= dict.fromkeys(lost)
        for needs, urls in by_needs.items():
            for some in batches(urls):
                store.withdraw(some, needs)
        store.set_value(_DROPPED_KEY, None)

    def _unheld_dead_ends(self) -> set[str]:
        """Find the asked links that lead no further and have left all their pages. That takes no search of the site."""
        store = self.crawl.store
        rows = store.records(self._dropped & self._asked if self._holders is not None else (), ["links"]).values()
        ends = {row.url for row in rows if not (targets_of(row) or row.pending or row.needs & need.START)}
        ends -= {row.url for row in rows if row.result and row.result.is_page}
        for some in batches({*(self._holders or ()), *self.touched} if ends else ()):
            for row in store.records(some, ["links"]).values():
                ends.difference_update(targets_of(row))
        return ends

    def _roots(self) -> set[str]:
        """Give the rows that need no link to stay."""
        crawl = self.crawl
        staying = need.SITEMAP if crawl.profile.starts_over else need.READS
        rows = crawl.store.scan() if crawl.settings.sitemap or not crawl.profile.starts_over else ()
        kept = (row.url for row in rows if row.needs & need.START or (row.needs & staying and _is_read(row)))
        return {*crawl.plan.starts, *kept}

    def _reopen(self, urls: Iterable[str], score: float) -> bool:
        store, known = self.crawl.store, len(self._before)
        for some in batches(url for url in urls if url not in self._before):
            rows = [row for row in store.records(some, ["request"]).values() if row.needs & need.FETCH]
            rows = [row for row in rows if not row.request]  # a form is never sent twice
            self._before |= {row.url: Outcome(row.url, row.done, row.depth, refusal=row.refusal) for row in rows}
            self._waiting.update(row.url for row in rows)
            store.reopen({row.url: score for row in rows}, keep=True)
        return len(self._before) > known

    async def on_response(self, task: Task, fetched: FetchResult) -> None:
        seen = fetched.result
        if task.previous and task.host != LOCAL_HOST and self._keeps(task, task.previous, seen):
            self.unread[task.key] = seen.message or describe_status(seen.status or 0)
            if seen.reason in SKIP_REASONS:  # that would take the row out of the report
                seen.reason = Reason.CONNECTION
            fetched.unchanged, fetched.links = True, None

    def _keeps(self, task: Task, previous: Result, seen: Result) -> bool:
        """Whether the stored result stays. A page that cannot be read must not make its broken links vanish."""
        if seen.status == 304 or (seen.reason in SKIP_REASONS and seen.cause is not Cause.ROBOTS_OUTAGE):
            return False
        if task.key not in self._links or self.crawl.profile.keeps_copies:
            return keeps_stored_copy(previous, seen)
        may_be_an_outage = self.crawl.scope.owns(task.host) or seen.uncertain
        return may_be_an_outage and _is_outage(seen) and not _is_outage(previous)

    def before_commit(self, commit: Commit) -> None:
        """A link that is new on a page may lead to a row whose stored result is out of date."""
        batch, changed, known = commit.batch, {}, len(self._dropped)
        for entry in commit.entries:
            if entry.fetched:
                self._fresh.add(entry.task.key)
                if entry.result.location:
                    self._due.update(entry.targets)
                if not entry.fetched.unchanged:
                    changed[entry.task.key] = entry
        refused = [outcome.url for outcome in batch.outcomes if outcome.refusal]
        for url, row in self.crawl.store.records([*changed, *refused], ["links"]).items():
            packed = read.fetched.links if (read := changed.get(url)) and read.fetched else None
            now = replace(row, result=read and read.result, links=packed, refusal=None)
            has_moved = bool(now.result and now.result.location) and not (row.result and row.result.location)
            self._dropped.update(set(targets_of(row)).difference(() if has_moved else targets_of(now)))
            added = (links_in(packed) if packed else set()) - (links_in(row.links) if row.links else set())
            self.added |= added if row.needs & need.READS else set()
            if row.links:
                self._due.update(link.partition("#")[0] for link in added)
        self._found_again.update(found.url for found in batch.discoveries if found.url not in commit.new)
        self.touched |= dict.fromkeys([*(one.url for one in batch.discoveries), *(one.url for one in batch.outcomes)])
        self._waiting.difference_update(outcome.url for outcome in batch.outcomes)
        if len(self._dropped) > known:
            batch.values[_DROPPED_KEY] = sorted(self._dropped)

    async def on_stop(self, ending: Ending) -> None:
        """What was not reached is put back, so that a finished run stays finished."""
        self.touched |= dict.fromkeys(self._before)
        for some in batches(self._before[url] for url in self._waiting):
            await self.crawl.call_store(self.crawl.store.commit, Batch(outcomes=some))
        await self.crawl.call_store(self._withdraw)


def links_in(packed: bytes) -> set[str]:
    """A page's links as a report names them, with and without their fragments."""
    links = unpack_links(packed)
    written = ((links.targets[at], one) for at, fragments in links.fragments.items() for one in fragments)
    return {*links.targets, *(f"{url}#{serialize_fragment(fragment)}" for url, fragment in written)}


def _is_read(row: Record) -> bool:
    return row.result is not None and row.result.succeeded


def _is_outage(result: Result) -> bool:
    return result.status is None or result.status in _OUTAGE_STATUSES
