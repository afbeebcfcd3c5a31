"""Applies an `Order`, --priority, --prefer-lists and --ageing to each commit, through the store alone."""

import itertools
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from antcrawl.config.settings import Settings
from antcrawl.crawling.engine.extension import Commit, Entry, Extension
from antcrawl.crawling.url_shapes import template_of
from antcrawl.features.ordering.orders import ASSET_PRIORITY, RANKED_BY, BreadthFirst, DepthFirst, Fetched, Opic, Order
from antcrawl.model import links as kinds
from antcrawl.model import need
from antcrawl.model.links import unpack_places
from antcrawl.model.rows import UNREACHED, Batch, Discovery, Record
from antcrawl.model.task import Lane
from antcrawl.model.urls import target_of
from antcrawl.store.protocol import Store
from antcrawl.support.batches import batches
from antcrawl.support.errors import UsageError

_CACHED_URLS = 100_000
_LEAST_LOOKAHEAD, _MAX_LOOKAHEAD, _PAGES_A_STEP = 2, 8, 250
_MEMORY = "order_memory"
_AGED = 1 << 32  # This priority is above any that --priority gives.
_AGED_SHARE = 20
_MIN_ITEMS = 8
_MAX_TEMPLATES = 200
_LIST_URL = re.compile(
    r"[?&](page|paged|pg|pagenum|page_?no|offset|start|seite|pagina)=\d"
    r"|/(page|seite|pagina)[/_-]?\d+(/|\.\w+)?(\?|$)"
    r"|/(categor(y|ies)|tags?|archives?|collections|catalog(ue)?|browse|list(ing)?s?|sitemap)"
    r"(/[^/?]*/?|\.\w+)?(\?|$)",
    re.IGNORECASE,
)
_PAGER_TEXT = re.compile(
    r"\W*(\d{1,5}|(next|older|more|last|load more|show more)( (page|posts|entries|results))?|weiter|suivante?"
    r"|siguiente|[>›»→]+)\W*",
    re.IGNORECASE,
)


def _built_in(name: str) -> Order:
    if name == "pagerank":
        from antcrawl.features.ordering.reranking import PartialPageRank  # loads numpy

        return PartialPageRank()
    orders: dict[str, type[Order]] = {"bfs": BreadthFirst, "dfs": DepthFirst, "opic": Opic}
    return orders[name]()


class Ordering(Extension):
    """A row's stored priority is twice its --priority, plus one for a list, so a list never outranks a rule."""

    def __init__(self, settings: Settings, store: Store, own: Order | None) -> None:
        self._store = store
        self.order = own or _built_in(settings.order)
        name = type(own).__qualname__ if own else settings.order
        self._description = {"order": name, "priority": list(settings.priority), "lists": settings.prefer_lists}
        rules = (rule.rpartition("=") for rule in settings.priority)
        self._rules = [(re.compile(pattern), int(number)) for pattern, _, number in rules]
        self._prefers_lists = settings.prefer_lists
        self._ageing = Ageing(store, settings.ageing)
        self._pages: dict[str, str] = {}  # the hosts of URLs known to be pages in scope
        self._lifted: set[str] = set()
        self._reordered: set[str] = set()  # hosts whose window may be out of order
        self._fetched = 0
        self._load_memory(_MEMORY)

    def rank_pending_rows(self, plain: bool) -> None:
        """Rank the pending rows anew, if other options ranked them. `plain` leaves no trace of an order."""
        store, before = self._store, self._store.get_value(RANKED_BY) or {"order": "bfs"}
        if before == self._description:
            return
        same_order = before["order"] == self._description["order"]
        if not same_order:
            self.order.memory.clear()
        ranks = (
            (row.url, self._priority(row.url), row.score if same_order else self._score(row.url, row.depth, None))
            for row in store.scan()
            if row.pending and row.priority != ASSET_PRIORITY
        )
        for some in batches(ranks):
            store.rescore(some)
        store.commit(Batch(values={RANKED_BY: None if plain else self._description, self._key: self._memory}))

    async def on_start(self) -> None:
        self.crawl.queue.follow_scores(_LEAST_LOOKAHEAD)

    def before_commit(self, commit: Commit) -> None:
        entries, batch, new, worker = commit.entries, commit.batch, commit.new, self.crawl.worker
        if worker and self._store.shared and self._key == _MEMORY:  # workers must not overwrite each other's
            self._load_memory(f"{_MEMORY}:{worker}")
        # Of several discoveries of one URL, the store takes the score of the first that wants it fetched.
        fresh = {d.url: d for d in reversed(batch.discoveries) if d.url in new and d.needs & need.FETCH}
        for found in batch.discoveries:
            if found.needs & need.FETCH:
                found.priority = self._priority(found.url)
        unscored = dict(fresh)
        self._learn_pages(entries, batch)
        # A task's own score is as old as the window; credits may have come since.
        stored = self._store.records([entry.task.key for entry in entries]) if self.overrides("credit") else {}
        for entry in entries:
            task = entry.task
            row = fresh.get(task.key) or stored.get(task.key) or task
            score = row.score + batch.credits.get(task.key, 0.0)
            history = task.previous.order_history if task.previous else 0.0
            page = Fetched(task.key, task.depth, score, entry.result.title, list(self._targets(entry)), history)
            unseen = [unscored.pop(found.url) for found in entry.found if found.url in unscored]
            for found in unseen:
                found.score = self._score(found.url, found.depth, page)
            self._credit(page, batch)
            entry.result.order_history = page.history
            if self._lists and self._lists.learn(task.key, [found.url for found in unseen if found.needs & need.LINKS]):
                self._lift_lists(entry, page, batch)
        for found in reversed(unscored.values()):
            found.score = self._score(found.url, found.depth, None)
        for url in self._ageing.due(len(entries)):
            self._raise_priority(url, _AGED, batch)
        if self.order.memory or self._memory["lists"]:
            batch.values[self._key] = self._memory

    def _load_memory(self, key: str) -> None:
        self._key = key
        self._memory: dict[str, Any] = self._store.get_value(key) or {"order": {}, "lists": []}
        self.order.memory = self._memory["order"]
        self._lists = ListSpotter(self._memory["lists"]) if self._prefers_lists else None

    def overrides(self, method: str) -> bool:
        return getattr(type(self.order), method) is not getattr(Order, method)

    def _score(self, url: str, depth: int, parent: Fetched | None) -> float:
        return self._number(self.order.score(url, depth, parent), "score", url)

    def _number(self, value: Any, method: str, url: str) -> float:
        try:
            if math.isfinite(value):
                return float(value)
        except TypeError:
            pass
        raise UsageError(f"{type(self.order).__name__}.{method} gave {value!r} for {url}; expected a finite number")

    def _priority(self, url: str, is_list: bool = False) -> int:
        """The first rule that matches counts."""
        given = next((number for pattern, number in self._rules if pattern.search(url)), 0)
        return 2 * given + (is_list or bool(self._lists and self._lists.expects_list(url)))

    def _learn_pages(self, entries: list[Entry], batch: Batch) -> None:
        pages, host_key = self._pages, self.crawl.plan.host_key
        if len(pages) > _CACHED_URLS:
            pages.clear()
        pages.update((found.url, found.host) for found in batch.discoveries if found.needs & need.LINKS)
        unknown = {url for entry in entries for url in _followed(entry) if url not in pages}
        for url, (needs, _) in self._store.lookup(unknown).items():
            if needs & need.LINKS:
                pages[url] = host_key(url)

    def _targets(self, entry: Entry) -> Iterator[str]:
        pages, own = self._pages, entry.task.key
        return (url for url in _followed(entry) if url in pages and url != own)

    def _credit(self, page: Fetched, batch: Batch) -> None:
        amounts, credits = self.order.credit(page), batch.credits
        if amounts:
            self._number(sum(amounts.values()), "credit", page.url)
            for url, amount in amounts.items():
                credits[url] = credits.get(url, 0.0) + amount
            self._reordered.update(filter(None, map(self._pages.get, amounts)))

    def _lift_lists(self, entry: Entry, page: Fetched, batch: Batch) -> None:
        """A list leads to more lists: through its pager, and through links to pages like itself."""
        assert self._lists
        places = unpack_places(entry.fetched.places) if entry.fetched and entry.fetched.places else []
        pagers = {entry.targets[place.target] for place in places if entry.kinds and is_pager(place.text)}
        if len(self._lifted) > _CACHED_URLS:
            self._lifted.clear()
        for url in page.targets:
            if url not in self._lifted and (url in pagers or self._lists.expects_list(url)):
                self._lifted.add(url)
                self._raise_priority(url, self._priority(url, is_list=True), batch)

    def _raise_priority(self, url: str, priority: int, batch: Batch) -> None:
        """Finding a row again with a higher priority changes nothing else about it."""
        host = self.crawl.plan.host_key(url)
        batch.discoveries.append(Discovery(url, host, need.FETCH, UNREACHED, UNREACHED, priority=priority))
        self._reordered.add(host)

    def after_commit(self, commit: Commit) -> None:
        # A short window follows the scores closely but costs many commits, and matters less as the crawl grows.
        self._fetched += len(commit.entries)
        self.crawl.queue.follow_scores(min(_MAX_LOOKAHEAD, _LEAST_LOOKAHEAD + self._fetched // _PAGES_A_STEP))
        hosts, self._reordered = self._reordered, set()
        self.crawl.queue.reorder(hosts)


def _followed(entry: Entry) -> list[str]:
    if not entry.kinds:  # a redirect
        return list(entry.targets)
    return [url for url, kind in zip(entry.targets, entry.kinds, strict=True) if kind & kinds.PAGE]


class Ageing:
    """Keeps any URL from waiting for ever: one fetch in twenty goes to those that have waited longest.

    A fixed share, unlike a bonus that grows with age, leaves the order intact however long the queue becomes.
    """

    def __init__(self, store: Store, interval: int) -> None:
        """The oldest are picked after every `interval` fetches, counted across resumes; with 0, never."""
        self._store, self._interval = store, interval
        self._fetched = store.counts().fetched % interval if interval else 0
        self._rows: Iterator[Record] = iter(())  # one slow walk through the store, so each row is passed once

    def due(self, fetched: int) -> list[str]:
        """The URLs that go first now, given that so many more were fetched."""
        if not self._interval:
            return []
        turns, self._fetched = divmod(self._fetched + fetched, self._interval)
        count = turns * max(1, self._interval // _AGED_SHARE)
        due = self._walk(count)
        if len(due) < count:
            self._rows = self._store.scan()
            due += self._walk(count - len(due))
        return due

    def _walk(self, count: int) -> list[str]:
        due: list[str] = []
        waiting = (row.url for row in self._rows if _waits(row))
        while urls := list(itertools.islice(waiting, count - len(due))):
            # The walk may have read these rows long ago.
            due += [url for url, row in self._store.records(urls).items() if _waits(row)]
        return due


def _waits(row: Record) -> bool:
    return row.pending and row.lane is Lane.CRAWL and row.priority < _AGED


class ListSpotter:
    """Tells listing and pagination pages from detail pages, by their URLs and by the links that similar pages had."""

    def __init__(self, templates: list[str]) -> None:
        """`templates` are the URL templates of known lists. New ones are appended, so the caller can store them."""
        self._templates = templates

    def expects_list(self, url: str) -> bool:
        return bool(_LIST_URL.search(target_of(url))) or template_of(url) in self._templates

    def learn(self, url: str, unseen: Iterable[str]) -> bool:
        """Was this page a list? One is, if it led to many unseen URLs of one template other than its own."""
        own = template_of(url)
        counts = Counter(map(template_of, unseen))
        del counts[own]
        if max(counts.values(), default=0) < _MIN_ITEMS:
            return self.expects_list(url)
        if own not in self._templates:
            self._templates[:] = [*self._templates, own][-_MAX_TEMPLATES:]
        return True


def is_pager(link_text: str) -> bool:
    return _PAGER_TEXT.fullmatch(link_text.strip()) is not None
