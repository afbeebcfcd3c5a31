"""Decides what a spider's run is to its store: the rest of a round, a rerun or a new round."""

import os
import sys
import sysconfig
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from xxhash import xxh3_128

from antcrawl.app.planning import Planned
from antcrawl.app.spiders.rounds import close_round, has_reached
from antcrawl.store.connect import connect_store
from antcrawl.store.protocol import Store
from antcrawl.store.restart_marks import is_replaying, lacks_starts
from antcrawl.store.spider_values import (
    PAGE_LIMIT_KEY,
    PUBLISHED_KEY,
    SpiderSource,
    load_consent,
    load_source,
    save_consent,
    save_source,
)
from antcrawl.support.errors import UsageError


class SpiderRun(NamedTuple):
    """What the user asks of a spider, beside its options."""

    source: SpiderSource | None = None
    rerun: bool = False
    refresh: bool = False
    retry_failed: bool = False


def source_of(file: str) -> SpiderSource:
    """Read a spider's file, and the modules that are loaded from its folder. Without a file, its code is unknown."""
    path, digest = Path(file).absolute(), xxh3_128()
    if not path.is_file():
        return SpiderSource("", f"{time.time_ns():x}")
    folder, library = str(path.parent), (sysconfig.get_path("stdlib"), str(Path(__file__).parents[2]))
    loaded = (getattr(module, "__dict__", {}).get("__file__") for module in list(sys.modules.values()))
    beside = {name for name in loaded if isinstance(name, str) and name.startswith(folder) and name.endswith(".py")}
    for name in sorted(one for one in beside | {str(path)} if one == str(path) or not _is_installed(one, library)):
        with suppress(OSError):
            digest.update(Path(name).read_bytes())
    return SpiderSource(path.name, digest.hexdigest(), os.path.normpath(folder))


def _is_installed(file: str, library: tuple[str, ...]) -> bool:
    return file.startswith(library) or "-packages" in file


def own_store(usual: str, source: SpiderSource | None) -> str:
    """Give the usual name of a site's store or, if another spider has that, one with this spider's name in it."""
    if not (source and source.name):
        return usual
    site, path = usual.removesuffix(".antcrawl"), Path(source.path)
    names = [usual, f"{site}.{path.stem}.antcrawl", f"{site}.{path.parent.name}.{path.stem}.antcrawl"]

    def rank(name: str) -> int:
        """Prefer this very file's store, then one that may be its own, and then a new one."""
        if not (Path(name).is_file() and Path(name).stat().st_size):
            return 3
        with closing(connect_store(name)) as store:
            stored = load_source(store)
        return 4 if _is_other(stored, source) else 0 if stored and stored.path == source.path else 2 - (name != usual)

    return min(names, key=rank)


def _is_other(stored: SpiderSource | None, source: SpiderSource) -> bool:
    """A file that is only renamed, or only edited, is still the same spider. So is one that has left its folder."""
    if not (stored and stored.name and source.name) or stored.code == source.code:
        return False
    are_two_files = os.path.isfile(stored.path) and not os.path.samefile(stored.path, source.path)
    return stored.name != source.name or are_two_files


def plan_spider(store: Store, planned: Planned, spider: SpiderRun, enters_starts: bool) -> None:
    """Complete the plan. Nothing is written."""
    stored, source = load_source(store), spider.source
    if stored and source and not spider.rerun and _is_other(stored, source):
        first, second = (stored.path, source.path) if stored.name == source.name else (stored.name, source.name)
        raise UsageError(
            f"{store.label} was made by the spider {first}, not {second}; use another --store,"
            " or --rerun to replace its records"
        )
    planned.retries_all = spider.retry_failed
    if enters_starts and planned.resumed:
        was_opening = lacks_starts(store) and not is_replaying(store)
        can_go_on = store.backlog(1) and not has_reached(store, planned.settings.max_pages)
        is_due = spider.refresh and not (lacks_starts(store) or is_replaying(store) or can_go_on)
        if was_opening or is_due:
            planned.restart, planned.keep_visits, planned.resumed = True, False, False
            planned.plan.run += 1
            if spider.rerun:
                planned.plan.read_alike_since = planned.plan.run
        elif spider.refresh:
            planned.notes.append("the last round was not finished, so this run goes on with it")
        planned.restart |= spider.rerun
    if stored and source and source.name and stored.code != source.code and not planned.restart:
        planned.notes.append(
            f"{source.name} has changed since it made the records in {store.label}; --rerun makes them again"
        )


def prepare_store(store: Store, planned: Planned, spider: SpiderRun) -> None:
    """Write what must precede the plan and any restart."""
    if planned.restart and not lacks_starts(store):
        close_round(store, opens_next=not planned.keep_visits)
    if spider.source and (planned.restart or load_source(store) is None):
        save_source(store, spider.source)
    if (limit := planned.settings.max_pages) != store.get_value(PAGE_LIMIT_KEY):
        if not planned.restart and store.backlog(1) and has_reached(store, limit):
            consent = load_consent(store, planned.plan.run)
            consent.page_limit = time.time()
            save_consent(store, consent)
        store.set_value(PAGE_LIMIT_KEY, limit)


def begin_work(store: Store, planned: Planned) -> None:
    """Note that the rows may change, and what the user allows of this round."""
    store.set_value(PUBLISHED_KEY, None)
    settings, consent = planned.settings, load_consent(store, planned.plan.run)
    if settings.allow_incomplete or settings.allow_mass_change:
        consent.incomplete = consent.incomplete or time.time() * settings.allow_incomplete
        consent.mass_change = consent.mass_change or time.time() * settings.allow_mass_change
        save_consent(store, consent)
