"""Turns finished tasks into one commit: their results, and the rows for what they link to.

It never touches the event loop, so with a remote store it runs on a thread.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from antcrawl.config.profile import Profile
from antcrawl.config.settings import Settings
from antcrawl.crawling.admission import Admission
from antcrawl.crawling.engine.extension import Commit, Entry, Extension, overriding
from antcrawl.crawling.engine.seen import Seen
from antcrawl.crawling.engine.sifter import Sifter
from antcrawl.crawling.logins import looks_like_login
from antcrawl.crawling.revisits import carry_over
from antcrawl.crawling.scope import Scope
from antcrawl.model import need
from antcrawl.model.links import unpack_targets
from antcrawl.model.plan import Plan
from antcrawl.model.result import SKIP_REASONS, Aside, Reason, Refusal
from antcrawl.model.rows import Batch, Discovery, Outcome, Record
from antcrawl.model.secrets import marks_in
from antcrawl.model.stored_request import (
    Ask,
    Scraped,
    StoredRequest,
    asks_of,
    decode_request,
    encode_ask,
    pack_scraped,
    unpack_scraped,
)
from antcrawl.model.task import FetchResult, Lane, Task
from antcrawl.model.urls import LOCAL_HOST, WEB_SCHEMES
from antcrawl.store.protocol import Store
from antcrawl.support.batches import batches

_SEED_BATCH = 5_000
_LONG_ASKS = 20_000  # A row's asks are cached once they have more characters than this.
_LONG_ASKS_KEPT = 32  # The cache holds so many rows.

Finished = tuple[Task, FetchResult | None]  # without a result, the stored one is reused


class Committer:
    def __init__(
        self, plan: Plan, settings: Settings, store: Store, extensions: Sequence[Extension], worker: str | None
    ) -> None:
        self._plan, self._store, self._hooks = plan, store, overriding(extensions, "before_commit")
        self._depth_matters = settings.depth is not None
        self.profile = Profile.of(plan, settings)
        roots = store.roots()
        self._roots_read = len(roots)
        self.scope = Scope(settings.scope, plan, roots)
        filters = [one.admits for one in overriding(extensions, "admits")]
        skips = [one.skips for one in overriding(extensions, "skips")]
        self.admission = Admission(plan, settings, self.profile, self.scope, filters, skips)
        self._worker = worker
        is_reviewed = self.profile.explores and bool(plan.web_starts())
        self._sifter = Sifter(store, self.scope, is_reviewed) if self.profile.finds_real_pages else None
        self._templates: set[str] = set()  # already in the store
        # For each row, this has the length of the asks that were read, and their identities.
        self._long_asks: dict[str, tuple[int, set[tuple[str | None, str]]]] = {}
        self._seen = Seen()  # depth << 8 | the link kinds already entered

    def seed(self, discoveries: list[Discovery], as_roots: bool = False) -> Counter[str]:
        """Enter URLs that no page led to. With `as_roots`, they are starts that the plan lacks."""
        added: Counter[str] = Counter()
        for some in batches(discoveries, _SEED_BATCH):
            batch = Batch(some)
            for start in some if as_roots else ():
                self._add_root(start.url, batch)
            added += self._write([], batch)[1]
        return added

    def seed_links(self, entries: Iterable[Entry]) -> None:
        """Enter what these have found, but not their own results."""
        for some in batches(entries):
            self._write(some, Batch([found for entry in some for found in entry.found]))

    def commit(self, finished: list[Finished]) -> tuple[Commit, Counter[str]]:
        """Also returns, by host, about how many rows became pending."""
        if self._store.shared:
            self.read_roots()
        if self._sifter:
            self._sifter.begin_commit()
        batch = Batch()
        steps: list[Finished] = [step for task, fetched in finished for step in (*task.trail, (task, fetched))]
        of_hops = self._store.records([task.key for task, _ in steps if task.trail])
        for task, fetched in steps:
            if task.trail and task.key in of_hops:
                task.previous = of_hops[task.key].result
            if fetched is not None and fetched.result.reason not in SKIP_REASONS:
                carry_over(task.previous, fetched, self.profile.keeps_copies, self.profile.keeps_records)
                fetched.result.run, fetched.result.worker = self._plan.run, self._worker
        stored = self._store.records(
            [task.key for task, fetched in steps if (not fetched or fetched.unchanged) and not task.is_scraped_stored],
            ["links", "scraped"],
        )
        entries = []
        for task, fetched in steps:
            if entry := self._enter(task, fetched, stored.get(task.key), batch):
                entries.append(entry)
        written = self._write(entries, batch)
        for _, fetched in steps:
            if fetched and fetched.body:
                fetched.body.discard()
        return written

    def read_roots(self) -> None:
        for root in self._store.roots(self._roots_read):
            self._roots_read += 1
            if self.scope.add_root(root):
                self._seen.clear()

    def _enter(self, task: Task, fetched: FetchResult | None, stored: Record | None, batch: Batch) -> Entry | None:
        links = (fetched and fetched.links) or (stored.links if stored else None)
        result = fetched.result if fetched else task.previous
        assert result is not None
        if result.reason in SKIP_REASONS:
            refusal = Refusal(result.reason, result.message, result.cause)
            batch.outcomes.append(Outcome(task.key, need.EVERYTHING, task.depth, refusal=refusal))
            return None
        entry = Entry(task, result, fetched)
        done = need.EVERYTHING & ~result.missing
        if result.location:
            done = 0  # whatever is needed later must be passed on too
            entry.targets = [result.location.partition("#")[0]]
            onward = (self.admission.redirect(entry.targets[0], one, result.status) for one in _for_each_ask(task))
            entry.found = list(filter(None, onward))
        else:
            # A root grants its marks to its host, so one that has any counts only if it could really be sent.
            if task.needs & need.START and (result.status or not marks_in(task.key)):
                self._add_root(task.key, batch)
            aside = self._sifter.aside_of(task, result, batch) if self._sifter and result.noindex else None
            if aside is not result.aside and result.aside is not Aside.EMPTY:
                result.aside, fetched = aside, fetched or FetchResult(result, unchanged=True)
            if links and task.needs & self.profile.entered_needs:
                self._enter_links(entry, links)
                if result.forwards_to and task.needs & need.START:
                    self._follow_stub(entry, result.forwards_to, batch)
            elif links:
                done &= ~need.READS
            if scraped := task.scraped or (stored and stored.scraped and unpack_scraped(stored.scraped)):
                entry.found = [*self._follow(task, scraped), *entry.found]  # first, so that they win over plain links
        batch.discoveries += entry.found
        packed = pack_scraped(task.scraped) if task.scraped and not task.is_scraped_stored else None
        outcome = Outcome(task.key, done | task.needs | need.LINKED, task.depth, fetched, None, packed)
        if result.aside and not task.needs & need.LINKED:
            outcome.done &= ~need.LINKED  # A later link from a real page has more of its links checked.
        if self.profile.keeps_records:
            outcome.asks_read = len(task.asks)
            if task.trail:  # A redirect's hop did not come with its row's asks, so a replay serves them.
                outcome.done &= ~need.ENTER
        batch.outcomes.append(outcome)
        return entry

    def _follow(self, task: Task, scraped: Scraped) -> list[Discovery]:
        """Admit a page's requests, and note with the page those that are ruled out."""
        admitted, ruled_out = [], []
        for request in scraped.follows:
            if found := self.admission.follow(request, task):
                admitted.append(found)
            if not (found and found.needs & need.FETCH):
                ruled_out.append((request.label, self.admission.why_not_followed(request, task, found)))
        if ruled_out != scraped.ruled_out:
            scraped.ruled_out, task.is_scraped_stored = ruled_out, False
        return admitted

    def _mark_new_asks(self, discoveries: list[Discovery], rows: dict[str, tuple[int, int]]) -> None:
        """Give its `ask` to each discovery that brings a label or a context which its row lacks."""
        wanted = [key for key, (needs, _) in rows.items() if needs & need.FETCH]
        known = {key: self._asked_of(row) for key, row in self._store.records(wanted, ["request", "asks"]).items()}
        new: set[tuple[str, tuple[str | None, str]]] = set()
        for found in discoveries:
            ask = found.request.ask if found.request else Ask()
            is_known = (identity := ask.identity) in known.get(found.url, ()) or (found.url, identity) in new
            if found.needs & need.FETCH and not is_known:
                new.add((found.url, identity))
                found.ask = encode_ask(ask)

    def _asked_of(self, row: Record) -> set[tuple[str | None, str]]:
        """Give the identities of a row's asks. They are only ever appended to, so a long list is read once."""
        asks, (read, asked) = row.asks or "", self._long_asks.pop(row.url, (0, set()))
        asked.update(one.identity for one in asks_of(decode_request(row.request) if row.request else None, asks[read:]))
        if len(asks) > _LONG_ASKS:
            self._long_asks[row.url] = len(asks), asked
            if len(self._long_asks) > _LONG_ASKS_KEPT:
                del self._long_asks[next(iter(self._long_asks))]
        return asked

    def _add_root(self, url: str, batch: Batch) -> None:
        if self.scope.add_root(url):
            batch.roots.append(url)
            self._seen.clear()

    def _follow_stub(self, entry: Entry, url: str, batch: Batch) -> None:
        """A static host redirects with a page that holds nothing but a meta refresh."""
        if list(entry.targets) != [url] or not url.startswith(WEB_SCHEMES) or entry.task.host == LOCAL_HOST:
            return
        if not self.scope.owns(self._plan.host_key(url)) or looks_like_login(url):
            return
        if not set(marks_in(url)) <= set(marks_in(entry.task.key)):
            return
        if (found := self.admission.redirect(url, entry.task)) and found.needs & need.FETCH:
            entry.found = [*entry.found, found]
            self._add_root(url, batch)

    def _enter_links(self, entry: Entry, links: bytes) -> None:
        if entry.result.aside is Aside.UNDECIDED:
            return
        unpacked = unpack_targets(links)
        entry.targets, entry.kinds = unpacked.targets, unpacked.kinds
        task, signature, seen, older = entry.task, entry.result.link_signature, self._seen.recent, self._seen.older
        self._seen.make_room()
        depth = task.depth + (not task.needs & need.SITEMAP)
        deeper = (depth + 1) << 8
        entry.found = found = []
        for url, kind in zip(unpacked.targets, unpacked.kinds, strict=True):
            known = seen.get(url) or older(url) or deeper
            if known < deeper and known & kind == kind:
                continue
            discovery = self.admission.link(url, kind, task, signature)
            if discovery is not None:
                found.append(discovery)
                if discovery.refusal and discovery.refusal.reason is Reason.TRAP:
                    continue  # another page may lead there without a trap
            seen[url] = depth << 8 | kind | (known & 0xFF if known >> 8 <= depth else 0)
        if self._sifter and found and entry.result.is_page and task.host != LOCAL_HOST:
            for url in self._sifter.sift(entry, unpacked):
                self._seen.forget(url)

    def _drop_redundant_parts(self, batch: Batch) -> None:
        """Keep each template once, and no places beside a page from which `index.places` can read them again."""
        for outcome in batch.outcomes:
            if (fetched := outcome.fetched) is None or fetched.body is None:
                continue
            if fetched.result.is_page and fetched.result.rendered_text is None:
                fetched.places = None
            if (template := fetched.body.template) and template.digest not in self._templates:
                self._templates.add(template.digest)
                batch.templates.append(template)

    def _write(self, entries: list[Entry], batch: Batch) -> tuple[Commit, Counter[str]]:
        rows = self._store.lookup({found.url for found in batch.discoveries})
        news, new, added = [], set(), Counter[str]()
        if self.profile.keeps_records:
            self._mark_new_asks(batch.discoveries, rows)
        for found in batch.discoveries:
            needs, depth = rows.get(found.url) or (0, found.depth + 1)
            if found.needs & ~needs or found.depth < depth or found.ask:
                news.append(found)
                rows[found.url] = (needs | found.needs, min(depth, found.depth))
                if found.needs & need.FETCH:
                    added[found.host] += not needs & need.FETCH or bool(found.ask)
                    if not needs & need.FETCH:
                        new.add(found.url)
        batch.discoveries, batch.depth_matters, batch.new = news, self._depth_matters, new
        commit = Commit(entries, batch, new)
        for extension in self._hooks:
            extension.before_commit(commit)
        for found in news:
            if found.refusal and found.refusal.reason is Reason.TRAP:
                self._seen.forget(found.url)
            elif self.profile.refreshes and found.url in new:
                found.lane = Lane.REFRESH
        self._drop_redundant_parts(batch)
        self._store.commit(batch)
        return commit, added


def _for_each_ask(task: Task) -> list[Task]:
    """Give the task as each of its row's asks made it, since a redirect passes them all on."""
    request = task.request or StoredRequest(task.key)
    return [task, *(replace(task, request=request.asked_as(ask)) for ask in asks_of(task.request, task.asks)[1:])]
