"""A recheck: it is asked for, and tells how far it has come, in one value of the store."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Mapping
from operator import itemgetter

import msgspec

from antcrawl.app.run import Run
from antcrawl.config import traits
from antcrawl.config.settings import OPTIONS, options_with
from antcrawl.crawling.engine.extension import Extension
from antcrawl.features.monitoring.heartbeat import SILENCE_SECONDS
from antcrawl.features.recheck import Rechecker
from antcrawl.features.soft_404s import Soft404Finder
from antcrawl.model.ending import RAN_ITS_COURSE, Ending
from antcrawl.model.plan import Purpose
from antcrawl.store.connect import connect_store
from antcrawl.store.old_bodies import note_old_bodies
from antcrawl.store.protocol import PAUSE_KEY, Store
from antcrawl.support.errors import StoreError

_KEY = "recheck"
_BEAT_SECONDS, _POLL_SECONDS, _SHORT_SECONDS = 0.3, 0.02, 3.0
PATIENCE = {"max_outage": 3.0, "max_retries": 1}  # somebody is waiting, and can ask again
_RECENT_SECONDS = 600.0
MOST_NOTED = 5_000  # URLs in each of a recheck's lists


class Recheck(msgspec.Struct):
    links: list[str]
    asked_at: float  # by the store's clock
    at: float  # of its last sign of life
    pause_token: object = None
    allow_mass_change: bool = False
    rule: str = ""  # If it is set, the `links` are the pages of this rule's findings.
    holders: list[str] | None = None  # All the pages that hold the links are among these.
    after: str = ""  # the stamp of the store before it
    earlier: dict[str, float] = {}  # when each link of the rechecks before it was asked for
    added: list[str] = []  # the links that are new on the pages
    touched: list[str] | None = None  # Once it has ended, no other row has changed. None if they are very many.
    pages: int = 0  # that hold the links
    done: int = 0
    total: int = 0
    unread: int = 0  # URLs whose stored results were kept
    why: str = ""  # of the first of those
    may_be_a_change: bool = False  # they were kept because the site is unlike the stored one
    ending: str | None = None
    error: str | None = None

    @property
    def state(self) -> str:
        """`running`, `finished`, `stopped`, `failed`, or `lost` if its process was killed."""
        if self.ending is None:
            return "running" if time.time() - self.at < 2 * SILENCE_SECONDS else "lost"
        return "failed" if self.error else "finished" if self.ending in RAN_ITS_COURSE else "stopped"

    @property
    def times(self) -> dict[str, float]:
        """When each link was last rechecked."""
        return self.earlier | dict.fromkeys(() if self.rule else self.links, self.at)

    def describe(self, has_pending_rows: bool) -> dict[str, object]:
        state = self.state
        names = ("at", "rule", "pages", "done", "total", "unread", "why", "error")
        facts = {name: getattr(self, name) for name in names}
        unfinished = self.links if state in ("lost", "failed") and has_pending_rows else []
        is_recent = time.time() - self.at < _RECENT_SECONDS
        facts |= {"unfinished": unfinished, "disputed": self.links if self.may_be_a_change else []}
        return facts | {"state": state, "links": len(self.links), "is_recent": is_recent}

    def save(self, store: Store) -> None:
        self.at = time.time()
        store.set_value(_KEY, msgspec.to_builtins(self))


def last_recheck(store: Store) -> Recheck | None:
    saved = store.get_value(_KEY)
    return msgspec.convert(saved, Recheck) if saved else None


def ask_for_recheck(
    store: Store,
    links: list[str],
    allow_mass_change: bool = False,
    *,
    rule: str = "",
    holders: list[str] | None = None,
    after: str = "",
) -> None:
    """Save a request in the store, which `run_recheck` then carries out. `Recheck` describes the arguments."""
    last = last_recheck(store)
    earlier = dict(sorted(last.times.items(), key=itemgetter(1))[-MOST_NOTED:]) if last else {}
    token = store.get_value(PAUSE_KEY)
    Recheck(links, store.now(), 0.0, token, allow_mass_change, rule, holders, after, earlier).save(store)


def wait_for_recheck(store: Store) -> bool:
    """Block for a few seconds at most, and return whether the last recheck has ended."""
    deadline = time.monotonic() + _SHORT_SECONDS
    while (recheck := last_recheck(store)) and recheck.ending is None:
        if time.monotonic() > deadline:
            return False
        time.sleep(_POLL_SECONDS)
    return True


def stop_recheck(store: Store) -> None:
    store.set_value(PAUSE_KEY, repr(time.time()))


def end_recheck(store: Store, ending: Ending, error: str | None) -> None:
    """Call it once `run_recheck` has let go of the store, so that nobody takes the writer for a run."""
    if recheck := last_recheck(store):
        recheck.ending, recheck.error = str(ending), error
        recheck.save(store)


def access_options(options: Mapping[str, object]) -> dict[str, object]:
    """Pick the login, and the other options that a request needs and a store does not remember."""
    unsaved = [name for name in options_with(traits.ACCESS) if not OPTIONS[name].saved]
    return {name: options[name] for name in (*options_with(traits.LOGIN), *unsaved) if name in options}


async def run_recheck(
    location: str, options: Mapping[str, object], clock: Callable[[], float] = time.monotonic
) -> tuple[Ending, str | None]:
    with contextlib.closing(connect_store(location)) as store:
        if (recheck := last_recheck(store)) is None:
            raise StoreError(f"nobody has asked {store.label} for a recheck")
    believes = recheck.allow_mass_change or bool(options.get("allow_mass_change"))
    options = {**access_options(options), **PATIENCE, "store": location, "allow_mass_change": believes}
    async with Run(Purpose.RECHECK, None, None, options, clock) as run:
        links, pages = ([], recheck.links) if recheck.rule else (recheck.links, [])
        store, rechecker = run.store, Rechecker(links, pages, recheck.holders)
        extensions = [_Reporter(recheck, rechecker), rechecker]  # The first is stopped last.
        soft = store.get_value("soft_404s")
        if soft and run.settings.render == "off" and not set(soft["urls"]).isdisjoint(recheck.links):
            extensions.append(Soft404Finder(None, sees_all_results=False))
            recheck.after = ""  # Its verdicts on other rows may change too.
        ending, error = await run.attempt(extensions)
        if run.profile.keeps_copies and not error:
            note_old_bodies(store, rechecker.touched)
        return ending, error


class _Reporter(Extension):
    """Saves the progress, in place of a heartbeat, which would make the recheck pass for the store's last run."""

    def __init__(self, recheck: Recheck, rechecker: Rechecker) -> None:
        self._recheck, self._rechecker = recheck, rechecker

    async def run(self) -> None:
        crawl = self.crawl
        while await crawl.call_store(crawl.store.get_value, PAUSE_KEY) == self._recheck.pause_token:
            await self._save()
            await asyncio.sleep(_BEAT_SECONDS)
        crawl.stop(Ending.PAUSED)

    async def on_stop(self, ending: Ending) -> None:
        recheck, touched = self._recheck, self._rechecker.touched
        recheck.holders, recheck.added = None, sorted(self._rechecker.added)[:MOST_NOTED]
        recheck.touched = list(touched) if len(touched) <= MOST_NOTED else None
        with contextlib.suppress(StoreError):  # the run's own error says more
            await self._save()

    async def _save(self) -> None:
        recheck, rechecker = self._recheck, self._rechecker
        recheck.pages, (recheck.done, recheck.total) = rechecker.pages, rechecker.progress
        recheck.unread, recheck.why = len(rechecker.unread), next(iter(rechecker.unread.values()), "")
        recheck.may_be_a_change = self.crawl.queue.may_have_changed
        await self.crawl.call_store(recheck.save, self.crawl.store)
