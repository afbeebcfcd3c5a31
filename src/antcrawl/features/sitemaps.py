"""Enters a run's sitemaps as rows, and says what went wrong with them.

They go in once the starts have landed, because a start that redirects widens the scope that their URLs must be in.
"""

import asyncio
import os
import time
from pathlib import Path

from antcrawl.engine.engine import Engine
from antcrawl.engine.extension import Entry
from antcrawl.model import links as kinds
from antcrawl.model import need
from antcrawl.model.errors import UsageError
from antcrawl.model.plan import Plan
from antcrawl.model.result import Reason
from antcrawl.model.urls import WEB_SCHEMES, join, origin_of, split_userinfo, target_of, typed_url
from antcrawl.policy.verdict import judge
from antcrawl.sites.folder import url_path

_STARTS_AWAITED = 100
_MAX_NOTES = 10


def named_sitemap(typed: str, plan: Plan) -> str | None:
    """The URL for a value of `--sitemap`. None if the site is to be asked."""
    if typed == "auto":
        return None
    if "://" not in typed and os.path.isfile(typed):
        path = Path(typed).resolve()
        mount = next((mount for mount in plan.mounts if path.is_relative_to(mount.folder)), None)
        if mount is None:
            raise UsageError(f"--sitemap: {typed} is a file outside the folders being checked; give its URL")
        return mount.prefix + url_path(str(path.relative_to(mount.folder)))
    first = typed.partition("/")[0]
    if "://" not in typed and (not first or first.endswith((".xml", ".gz", ".txt")) or not set(first) & set(".:")):
        mount = plan.mount_of(plan.starts[0])
        url = join(mount.prefix, typed.lstrip("/")) if mount else join(plan.starts[0], typed)
    else:
        url = split_userinfo(typed_url(typed))[0]
    if url is None:
        raise UsageError(f"--sitemap: {typed!r} is not a valid URL")
    return None if target_of(url) == "/" else url.partition("#")[0]


class SitemapStarts:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._named = [named_sitemap(typed, engine.plan) for typed in engine.settings.sitemap]
        self._guessed: set[str] = set()
        self._awaited: set[str] = set()
        self._stirred = asyncio.Event()
        self._dry = self._entered = False
        self._notes = 0
        engine.companions.append(self._enter)
        engine.listeners.append(self._watch)
        engine.end_checks.append(self._is_done)

    async def _enter(self) -> None:
        engine = self._engine
        plan, store = engine.plan, engine.store
        while not self._dry:
            self._stirred.clear()
            starts = await engine.on_store(store.records, plan.starts[:_STARTS_AWAITED])
            if not any(row.pending for row in starts.values()):
                break
            await self._stirred.wait()
        urls = list(filter(None, self._named))
        if None in self._named:
            urls += await self._discover()
        seeds = [engine.ledger.admission.start(url, need.SITEMAP) for url in dict.fromkeys(urls)]
        for seed in seeds:
            if seed.url in self._guessed:
                seed.needs &= ~need.LINKED  # nobody said that it exists, so it cannot be a broken link
        self._awaited = {seed.url for seed in seeds}
        engine.add_backlog(await engine.on_store(engine.ledger.seed, seeds), reorder=True)
        self._entered = True

    async def _discover(self) -> list[str]:
        engine, robots = self._engine, self._engine.dispatcher.robots
        starts = engine.plan.web_starts()
        rows = await engine.on_store(engine.store.records, starts[:_STARTS_AWAITED])
        moved = {url for url, row in rows.items() if row.result and row.result.location}
        landed = [url for url in starts if url not in moved] + await engine.on_store(engine.store.roots)
        origins = list({origin_of(url): None for url in landed if not engine.plan.mount_of(url)})
        now = time.monotonic()

        async def named_by(origin: str) -> list[str]:
            permit = robots.permit(origin, now) or await robots.load(origin)
            urls = [(join(origin, line) or "").partition("#")[0] for line in permit.rules.sitemaps]
            return [url for url in urls if url.startswith(WEB_SCHEMES)]

        found: list[str] = []
        guesses = [mount.prefix + "sitemap.xml" for mount in engine.plan.mounts if mount.is_root]
        for origin, named in zip(origins, await asyncio.gather(*map(named_by, origins)), strict=True):
            found += named
            guesses += [] if named else [origin + "/sitemap.xml"]
        self._guessed = set(guesses) - {*found, *self._named}
        return found + guesses

    def _watch(self, entries: list[Entry]) -> None:
        self._stirred.set()
        for entry in entries:
            url, result = entry.task.url, entry.result
            if not entry.task.needs & need.SITEMAP:
                continue
            if result.location:
                self._awaited.update(entry.targets)
                if url in self._guessed:
                    self._guessed.update(entry.targets)
            elif not result.succeeded:
                self._note_fault(url, judge(result, own_host=True).message)
            elif not entry.targets:
                self._note(f"the sitemap {url} lists no URLs")
            elif not any(map(self._is_of_use, entry.targets, entry.kinds)):
                self._note(f"nothing that the sitemap {url} lists is in scope, such as {entry.targets[0]}")

    def _is_of_use(self, url: str, kind: int) -> bool:
        if kind & (kinds.SITEMAP | kinds.INVALID) or not url.startswith((*WEB_SCHEMES, "file:")):
            return bool(kind & kinds.SITEMAP)
        engine = self._engine
        host, scope = engine.plan.host_key(url), engine.ledger.scope
        return scope.contains(url, host) or (scope.owns(host) and (scope.kind == "page" or bool(engine.plan.mounts)))

    async def _is_done(self) -> bool:
        if not self._entered:
            self._dry = True
            self._stirred.set()
            return False
        awaited, self._awaited = self._awaited, set()
        for url, row in (await self._engine.on_store(self._engine.store.records, awaited)).items():
            if row.refusal and row.refusal.reason is not Reason.EXCLUDED:
                self._note_fault(url, row.refusal.message)
        return True

    def _note_fault(self, url: str, fault: str) -> None:
        if url in self._guessed:
            self._note(f"no sitemap: robots.txt names none, and {url} gave: {fault}")
        else:
            self._note(f"cannot read the sitemap {url}: {fault}")

    def _note(self, note: str) -> None:
        self._notes += 1
        if self._notes <= _MAX_NOTES:
            self._engine.dispatcher.notes[note] = None
