"""The folder that the interface works in: its sites, and their runs on schedule."""

import asyncio
import contextlib
import os
import re
import shutil
import tempfile
import time
from contextlib import closing
from pathlib import Path

from antcrawl.app.crawling import default_store
from antcrawl.app.sites.comparisons.keeper import Comparisons
from antcrawl.app.sites.form import BadFields
from antcrawl.app.sites.history import SiteRecord
from antcrawl.app.sites.runner import Clock
from antcrawl.app.sites.site import WatchedSite
from antcrawl.model.packing import clean_text
from antcrawl.sources.git.commands import is_committed
from antcrawl.store.connect import connect_store, is_database_url
from antcrawl.support.atomic import write_atomically
from antcrawl.support.errors import AntcrawlError, UsageError

_NOTES = ".antcrawl-ui"
_BUILDS_AT_ONCE = 2
_TICK_SECONDS = 5.0


def _refuse_foreign_notes(notes: Path) -> None:
    """Refuse notes that may be a stranger's. They hold schedules, and their files are overwritten."""
    if any(path.is_symlink() for path in (notes, *notes.glob("*"))):
        raise UsageError(f"{notes} is or holds a symbolic link, which the interface would write through; remove it")
    if is_committed(str(notes)):
        raise UsageError(f"{notes} is in Git, so its sites may be a stranger's; delete it, or git rm -r --cached it")


class SiteFolder:
    def __init__(self, place: str, clock: Clock = time.time) -> None:
        """`place` is a folder, or a store, whose folder it then works in. `clock` times the schedules."""
        self.clock = clock
        self._sites: dict[str, WatchedSite] = {}
        self._turns = asyncio.Semaphore(_BUILDS_AT_ONCE)
        self._named: dict[str, str] = {}  # the store on the command line
        path = Path(place).expanduser()
        if "://" not in place and path.is_dir():
            self.path = path.resolve()
        elif "://" not in place and not path.exists():
            raise UsageError(f"{place}: no such folder or store")
        else:
            with closing(connect_store(place)) as store:
                label = store.label
            if is_database_url(place):
                self.path = Path.cwd().resolve()
                self._named["mongodb-" + re.sub(r"[^\w.-]+", "-", label.partition("://")[2].rpartition("@")[2])] = place
            else:
                self.path = path.resolve().parent
                self._named[clean_text(path.resolve().name)] = str(path.resolve())
        self._notes, self._temporary = self.path / _NOTES, False
        _refuse_foreign_notes(self._notes)
        try:
            self._notes.mkdir(exist_ok=True)
            write_atomically(self._notes / ".gitignore", b"*\n", sync=False)
        except OSError:  # A folder that is read-only can still be looked at.
            self._notes, self._temporary = Path(tempfile.mkdtemp(prefix="antcrawl-ui-")), True
        self.comparisons = Comparisons(self.path, self._notes)

    @property
    def named(self) -> str | None:
        return next(iter(self._named), None)

    def sites(self) -> list[WatchedSite]:
        return [self._site(*pair) for pair in self._locations().items()]

    def find(self, name: str) -> WatchedSite | None:
        """Look the name up among the folder's files. It is never joined to a path, so it cannot escape the folder."""
        location = self._locations().get(name)
        return self._site(name, location) if location else None

    def create(self, mode: str, url: str) -> WatchedSite:
        stem = re.sub(r"[^\w.-]|^-", "_", default_store(url).removesuffix(".antcrawl"))[:150]
        stem += "-check" if mode == "check" else ""
        name, number = f"{stem}.antcrawl", 1
        while name in self._sites or name in self._locations() or os.path.lexists(self.path / name):
            number += 1
            name = f"{stem}-{number}.antcrawl"
        self._remove_notes(name)  # A deleted store of that name may have left some.
        return self._site(name, str(self.path / name))

    async def delete(self, site: WatchedSite) -> None:
        """Remove a site's store and all that is remembered of it."""
        await site.delete_store()
        self._remove_notes(site.name)
        self._sites.pop(site.name, None)
        self._named.pop(site.name, None)

    async def close(self) -> None:
        for site in self._sites.values():
            await site.listing.close()
            site.store.close()
        if self._temporary:
            shutil.rmtree(self._notes, ignore_errors=True)

    def _locations(self) -> dict[str, str]:
        files = (path for path in self.path.glob("*.antcrawl") if path.is_file())
        inside = {path for path in files if path.resolve().is_relative_to(self.path)}
        # A site outlives its store, and has none if its first run failed at launch.
        # Its run may also have made the store only now, since the listing.
        remembered = {self.path / path.stem for path in self._notes.glob("*.antcrawl.site")} - inside
        others = (path for path in remembered if not path.is_symlink() and self._is_set_up(path.name))
        return {clean_text(path.name): str(path) for path in sorted((*inside, *others))} | self._named

    def _is_set_up(self, name: str) -> bool:
        return bool(SiteRecord.load(self._notes / f"{name}.site").fields.get("url"))

    def _remove_notes(self, name: str) -> None:
        for path in self._notes.glob("*"):
            if path.stem == name:
                path.unlink(missing_ok=True)

    def _site(self, name: str, location: str) -> WatchedSite:
        if name not in self._sites:
            is_named = name in self._named
            self._sites[name] = WatchedSite(name, location, self.path, self._notes, self._turns, self.clock, is_named)
        return self._sites[name]


async def keep_watch(folder: SiteFolder) -> None:
    """Attend to the sites while nobody looks."""
    while True:
        await attend(folder)
        await asyncio.sleep(_TICK_SECONDS)


async def attend(folder: SiteFolder) -> None:
    """Record the runs that have ended, and begin one that is due. After a restart they may all be due."""
    watched = [site for site in folder.sites() if site.record.attempt or site.record.schedule]
    for site in watched:
        with contextlib.suppress(AntcrawlError, OSError):  # The site's own screen tells of it.
            await site.poll(builds_listing=False)
            if site.record.attempt and not site.is_active:
                await site.poll()
    if any(site.is_active and site.record.attempt and site.record.schedule for site in watched):
        return
    if due := next((site for site in watched if _is_due(site, folder.clock())), None):
        with contextlib.suppress(OSError):
            await _begin(due, folder.clock())


def _is_due(site: WatchedSite, now: float) -> bool:
    return (site.due_at or now + 1) <= now and not (site.is_active or site.is_held or site.access.needs_credentials)


async def _begin(site: WatchedSite, now: float) -> None:
    try:
        await site.run({}, again=site.is_at_limit, try_first=True)
    except (AntcrawlError, OSError) as error:
        if not site.record.schedule:  # It was deleted meanwhile.
            return
        site.record.tried_at = now
        if isinstance(error, BadFields):  # `run` has recorded it.
            site.runner.save()
        else:
            site.runner.note_refusal(str(error))
