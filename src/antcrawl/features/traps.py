"""Cuts off the URL patterns that go on without yielding anything, and counts what every trap refused.

A page is *barren* if it says nothing new and leads to no new URL of a livelier pattern. A pattern is *dull* after a
few pages in a row without anything new. Each new URL that a barren page adds to a dull pattern is charged to that
pattern, each new page earns some back, and past the budget such URLs are refused. Other pages' links always go in.

Combinations of filters have a budget of their own, so they never cost a list its next page or a filter a new value.
A chain of pages that only count on gets a small allowance, unless a request far along it shows that it has an end.
"""

from __future__ import annotations

import heapq
from collections import Counter
from collections.abc import Awaitable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

import msgspec

from antcrawl.crawling.engine.extension import Commit, Entry, Extension
from antcrawl.crawling.real_pages import parameters_of
from antcrawl.model import need
from antcrawl.model.domains import domain_of
from antcrawl.model.request import Request
from antcrawl.model.result import Novelty, Reason, Refusal
from antcrawl.model.rows import Batch, Discovery
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import LOCAL_HOST, origin_of
from antcrawl.store.protocol import Store

if TYPE_CHECKING:
    from antcrawl.crawling.traps.url_patterns import Addresses, Vocabulary

# How many URLs a pattern may gain from barren pages of each kind, and what it is then called.
ALLOWANCES = {
    Novelty.CALENDAR: (250, "an endless calendar"),
    Novelty.SESSION: (100, "session ids"),
    Novelty.FILTER: (200, "combinations of filters"),
    Novelty.SEQUENCE: (20_000, "an endless sequence"),
    Novelty.COUNTER: (1_000, "an endless chain of empty pages"),
}
ADDRESSES = 5_000  # This replaces the filters' allowance where the parameters together name a page.
MAX_SUBDOMAINS = 1_000  # of one domain, found on its other subdomains

_BUDGET = 100_000
_REFUND = _BUDGET // 10
_DULL_AFTER = 5
_DEEP = 50  # Only a chain leads so many clicks from the start. Nearer to it, a new number is news.
_NEIGHBOURS = 4  # A chain's page links to the first, the previous, itself and the next.
# These are keys in the store. Each worker of a cluster adds its name, so that none overwrites another's.
_ACCOUNTS, _COUNTS = "trap_accounts", "traps"
_MAX_ACCOUNTS, _MAX_HOSTS, _MAX_NAMES = 2_000, 50_000, 200
_MAX_PROBE_BYTES = 2 << 20


class _Account(msgspec.Struct, array_like=True):
    """Holds what a pattern has spent of its budget, and what is known of its pages."""

    dull_pages: int = 0  # in a row
    spent: int = 0
    kind: int = 0  # This is the place in `ALLOWANCES` of the one that it was last spent on.
    spent_on_filters: int = 0
    has_end: bool | None = None  # It is None until a page far along its chain has been requested.

    @property
    def debt(self) -> int:
        return max(self.spent, self.spent_on_filters)


class _Charge(NamedTuple):
    found: Discovery
    pattern: str
    kind: Novelty
    allowance: int


def forget_traps(store: Store) -> None:
    store.commit(Batch(values={key: {} for prefix in (_COUNTS, _ACCOUNTS) for key in store.get_values(prefix)}))


class TrapBudget(Extension):
    def __init__(self, store: Store, many_hosts: bool, worker: str | None) -> None:
        self._store, self._many_hosts = store, many_hosts
        self._key_suffix = f":{worker}" if store.shared else ""
        by_worker = msgspec.convert(store.get_values(_ACCOUNTS), dict[str, dict[str, _Account]])
        saved = (item for accounts in by_worker.values() for item in accounts.items())
        self._accounts = dict(sorted(saved, key=lambda item: item[1].debt))  # the most spent wins
        self._vocabulary: Vocabulary | None = None
        self._to_probe: dict[str, tuple[str, str]] = {}  # This has two neighbours far along each pattern's chain.
        counts = store.get_values(_COUNTS)
        self._counts = Counter[str](counts.get(_COUNTS + self._key_suffix))
        self._any_refused = any(counts.values())
        self._hosts: set[str] = set()
        self._changed = False

    @cached_property
    def _addresses(self) -> Addresses:
        from antcrawl.crawling.traps.url_patterns import Addresses

        return Addresses()

    def on_response(self, task: Task, fetched: FetchResult) -> Awaitable[None] | None:
        return self._probe(*self._to_probe.popitem()) if self._to_probe else None

    async def _probe(self, pattern: str, neighbours: tuple[str, str]) -> None:
        """Find out whether a chain has an end. It has none only if a page far along it still links onward."""
        from antcrawl.extract.extractor import Resource
        from antcrawl.extract.registry import HTML

        far, further = neighbours
        account = self._accounts.get(pattern)
        if account is None or account.has_end is not None:
            return
        account.has_end = False  # Other replies may come meanwhile, and must not ask again.
        url, fetched, _, _ = await self.crawl.fetch(Request(far, max_bytes=_MAX_PROBE_BYTES))
        links = fetched.result.succeeded and HTML.extract(Resource(url, fetched.raw, fetched.result.charset)).links
        if not (links and further in links.indexes):
            account.has_end, account.spent = True, 0
        self._changed = True

    def before_commit(self, commit: Commit) -> None:
        entries, batch, new = commit.entries, commit.batch, commit.new
        for entry in entries:
            if "?" in entry.task.key and entry.task.needs & need.LINKS:
                self._addresses.learn(entry.task.key)
        if self._accounts or any(_novelty_of(entry) not in (None, Novelty.NEW) for entry in entries):
            self._charge_patterns(commit)
        if self._many_hosts:
            self._charge_subdomains(entries, new)
        refused = {d.url: d.refusal.message for d in batch.discoveries if d.refusal and d.refusal.reason is Reason.TRAP}
        if refused or self._any_refused:
            self._count(refused, new, batch)
        if self._changed:
            self._changed = False
            if len(self._accounts) > _MAX_ACCOUNTS:
                heaviest = sorted(self._accounts.items(), key=lambda item: (item[1].debt, item[1].dull_pages))
                self._accounts = dict(heaviest[-_MAX_ACCOUNTS // 2 :])
            batch.values[_ACCOUNTS + self._key_suffix] = msgspec.to_builtins(self._accounts)

    def _charge_patterns(self, commit: Commit) -> None:
        from antcrawl.crawling.traps.url_patterns import Vocabulary, pattern_of

        vocabulary = self._vocabulary = self._vocabulary or Vocabulary()
        # A link that waits for a sample counts too, or a review would release an endless set past the budget.
        waiting = (d.url for d in commit.batch.discoveries if d.refusal and d.refusal.reason is Reason.SAMPLED)
        unseen, vouched = commit.new.union(waiting), set[str]()
        recombined: dict[str, bool] = {}
        charges: list[_Charge] = []
        for entry in commit.entries:
            page, own = entry.task.key, pattern_of(entry.task.key)
            if not (own and self._may_be_barren(entry, own)):
                vouched.update(entry.targets)
                continue
            fresh = [(d, pattern_of(d.url)) for d in entry.found if d.url in unseen and d.needs & need.LINKS]
            recombined |= {d.url: vocabulary.recombines(d.url) for d, _ in fresh if d.url not in recombined}
            lively = (d.url for d, pattern in fresh if pattern != own and not self._is_dull(pattern))
            if not all(recombined[url] or _echoes(url, page) for url in lively):
                vouched.update(entry.targets)
                continue
            for found, pattern in fresh:
                if recombined[found.url] and _echoes(found.url, page):
                    pattern = own  # A view's exports share its fate.
                if pattern and (kind := self._allowance_for(entry, own, found.url, pattern, recombined[found.url])):
                    is_named = kind is Novelty.FILTER and self._addresses.is_address(found.url)
                    charges.append(_Charge(found, pattern, kind, ADDRESSES if is_named else ALLOWANCES[kind][0]))
        self._settle(charges, vouched, commit.new)

    def _allowance_for(self, entry: Entry, own: str, url: str, pattern: str, recombines: bool) -> Novelty | None:
        """Say which allowance pays for a barren page's link, or None if it is free. `own` is the page's pattern."""
        kind, is_dull = _novelty_of(entry), self._is_dull(pattern)
        page = entry.task.key
        is_same_list = url.startswith(page.partition("?")[0] + "?") and parameters_of(url) == parameters_of(page)
        if kind is Novelty.FILTER and recombines and not is_same_list:
            # Now and then a filter shows a new word, so its own combinations count even while it is not dull.
            return kind if is_dull or pattern == own else None
        if not is_dull:
            return None
        if kind in (Novelty.CALENDAR, Novelty.SESSION):
            return kind
        is_chain = pattern == own and entry.task.depth >= _DEEP and not _has_long_pager(entry)
        return Novelty.COUNTER if is_chain and not self._has_end(pattern, page, url) else Novelty.SEQUENCE

    def _has_end(self, pattern: str, page: str, onward: str) -> bool:
        """Whether a chain is known to end. Once half of its budget is gone, ask for a probe."""
        from antcrawl.crawling.traps.url_patterns import DATE, TOKEN, far_along

        if DATE in pattern or TOKEN in pattern:  # These do not count on, so no far page can be named.
            return False
        account = self._accounts[pattern]
        if account.has_end is None and account.spent >= _BUDGET // 2 and (neighbours := far_along(page, onward)):
            self._to_probe[pattern] = neighbours
        return bool(account.has_end)

    def _settle(self, charges: list[_Charge], vouched: set[str], new: set[str]) -> None:
        """Charge each URL once, unless a page that is not barren links to it too, and refuse those past the budget."""
        rows = self._store.lookup({charge.found.url for charge in charges} - vouched) if charges else {}
        vouched.update(url for url, (needs, _) in rows.items() if needs & need.LINKS)  # These wait already.
        refused: dict[str, str | None] = {}
        for found, pattern, kind, allowance in charges:
            if found.url not in vouched:
                if found.url not in refused:
                    refused[found.url] = self._charge(pattern, kind, allowance)
                if trap := refused[found.url]:
                    _refuse(found, f"{trap} at {pattern}", new)

    def _may_be_barren(self, entry: Entry, pattern: str) -> bool:
        """Note what an answer says of its pattern, and return whether it is a page without anything new."""
        novelty, result, account = _novelty_of(entry), entry.result, self._accounts.get(pattern)
        if novelty is Novelty.NEW:
            if account:
                account.dull_pages, self._changed = 0, True
                account.spent = max(0, account.spent - _REFUND)
                account.spent_on_filters = max(0, account.spent_on_filters - _REFUND)
                if not account.debt:
                    del self._accounts[pattern]
            return False
        if novelty or (entry.fetched and (result.location or (result.status or 0) >= 400)):
            account = self._accounts.setdefault(pattern, _Account())
            self._changed |= account.dull_pages < _DULL_AFTER
            account.dull_pages = min(account.dull_pages + 1, _DULL_AFTER)
        if entry.task.needs & need.START or account is None:
            return False
        # A page that was not examined is taken for barren only in a chain, or where the budget is gone already.
        return bool(novelty) or account.spent >= _BUDGET or (entry.task.depth >= _DEEP and self._is_dull(pattern))

    def _is_dull(self, pattern: str | None) -> bool:
        account = self._accounts.get(pattern or "")
        return account is not None and (account.dull_pages >= _DULL_AFTER or account.debt >= _BUDGET // 2)

    def _charge(self, pattern: str, kind: Novelty, allowance: int) -> str | None:
        """Charge a pattern for one more URL. If its budget is gone, return what the trap is called."""
        account, kinds = self._accounts.get(pattern), list(ALLOWANCES)
        if account is None:
            return None
        if kind is Novelty.FILTER:
            if account.spent_on_filters >= _BUDGET:
                return ALLOWANCES[kind][1]
            account.spent_on_filters += _BUDGET // allowance
        elif account.spent >= _BUDGET:
            return ALLOWANCES[kinds[account.kind]][1]
        else:
            account.spent, account.kind = account.spent + _BUDGET // allowance, kinds.index(kind)
        self._changed = True
        return None

    def _charge_subdomains(self, entries: list[Entry], new: set[str]) -> None:
        if len(self._hosts) > _MAX_HOSTS:
            self._hosts.clear()
        for entry in entries:
            parent = entry.task.host
            self._hosts.add(parent)
            for found in entry.found:
                if found.host in self._hosts or found.url not in new or not found.needs & need.LINKS:
                    continue
                domain = domain_of(found.host)
                is_sibling = parent != LOCAL_HOST and domain_of(parent) == domain
                if is_sibling and entry.task.depth and parent.partition(":")[0] not in (domain, f"www.{domain}"):
                    account = self._accounts.setdefault(f"*.{domain}", _Account())
                    if account.spent < _BUDGET:
                        account.spent, self._changed = account.spent + _BUDGET // MAX_SUBDOMAINS, True
                    elif not self._was_entered(found):
                        _refuse(found, f"endless subdomains at *.{domain}", new)
                        continue
                self._hosts.add(found.host)

    def _was_entered(self, found: Discovery) -> bool:
        """Whether an earlier run, whose hosts this one does not remember, has entered this host."""
        return any(needs & need.FETCH for needs, _ in self._store.lookup([origin_of(found.url) + "/"]).values())

    def _count(self, refused: dict[str, str], new: set[str], batch: Batch) -> None:
        """A URL counts once, and no longer when an honest page has led to it after all."""
        rows = self._store.records([*refused, *new])
        change = Counter(
            name for url, name in refused.items() if url not in new and not (url in rows and rows[url].needs)
        )
        for url in new:
            if url in rows and (refusal := rows[url].refusal) and refusal.reason is Reason.TRAP:
                change[refusal.message] -= 1
        if change:
            self._counts.update(change)
            self._counts = Counter(_largest(self._counts))
            batch.values[_COUNTS + self._key_suffix] = dict(self._counts)
            self._any_refused = True


def _novelty_of(entry: Entry) -> Novelty | None:
    novelty = entry.result.novelty
    return Novelty.NEW if novelty is Novelty.COUNTER and entry.task.depth < _DEEP else novelty


def _has_long_pager(entry: Entry) -> bool:
    """Whether a page is a numbered one of a list that offers many others. Such a list knows how long it is."""
    path, mark, query = entry.task.key.partition("?")
    is_numbered = bool(mark) and query.count("&") >= len(parameters_of(entry.task.key))
    return is_numbered and sum(url.startswith(path + "?") for url in entry.targets) > _NEIGHBOURS


def _echoes(url: str, page: str) -> bool:
    """Whether a link passes its page's query on, as one to an export or to a form to log in does."""
    return "?" in page and unquote(page.partition("?")[2]) in unquote(url.partition("?")[2])


def _refuse(found: Discovery, trap: str, new: set[str]) -> None:
    found.needs &= ~(need.FETCH | need.ENTER | need.LINKS)
    found.refusal = Refusal(Reason.TRAP, trap)
    new.discard(found.url)


def trap_counts(store: Store) -> dict[str, int]:
    """Return how many URLs each trap has cut off."""
    total: Counter[str] = Counter()
    for counts in store.get_values(_COUNTS).values():
        total.update(counts)
    return _largest(+total)


def _largest(counts: Mapping[str, int]) -> dict[str, int]:
    """A worker's count is negative if it has admitted URLs that another had cut off."""
    return dict(heapq.nlargest(_MAX_NAMES, filter(lambda item: item[1], counts.items()), lambda item: abs(item[1])))
