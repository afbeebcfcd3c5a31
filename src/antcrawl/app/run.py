"""One run of the engine on one store, for any command.

The engine is imported only once it has work, since a check of files may have none for it.
"""

import contextlib
import os
import re
import time
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Self, TypeVar

from antcrawl.app.folders import ReadFiles, needs_engine, needs_store, notes_on, read_files
from antcrawl.app.planning import Planned, check_cluster_options, plan_run, split_render_hook
from antcrawl.config.profile import Profile
from antcrawl.config.settings import Settings
from antcrawl.crawling.engine.extension import Crawl, Extension
from antcrawl.crawling.rewriting import refuse_idle_remaps, remap_destinations
from antcrawl.features.ordering.ranking import split_order
from antcrawl.http.proxy.config import ProxyConfig
from antcrawl.index.files import FileRows
from antcrawl.model.body import clear_spool, spool_folder_of
from antcrawl.model.cookie import SavedCookie
from antcrawl.model.ending import Ending
from antcrawl.model.plan import ALL_NETWORKS, Mode, Purpose
from antcrawl.model.progress import Progress
from antcrawl.model.rows import Batch
from antcrawl.model.urls import typed_url
from antcrawl.sources.starts import Starts
from antcrawl.sources.targets import Targets, as_list, read_targets, sites_of_sitemaps
from antcrawl.store.connect import connect_store, is_database_url, require_extra
from antcrawl.store.protocol import PAUSE_KEY, ReadableStore, plan_value
from antcrawl.store.restart_marks import REPLAYING_KEY, SEEDING_KEY, is_replaying
from antcrawl.support.errors import AntcrawlError, LocalError, LoginError, StoreError, UsageError
from antcrawl.support.loop import need_loop
from antcrawl.support.process import connection_allowance
from antcrawl.support.workspace import WorkTree

if TYPE_CHECKING:
    from antcrawl.app.spiders.planning import SpiderRun
    from antcrawl.crawling.engine.engine import Engine
    from antcrawl.crawling.outages import Earlier

E = TypeVar("E", bound=Extension)

_MAX_NOTES = 20


class Run:
    """Entering opens the store and plans the run, and writes nothing. `execute` does the rest.

    With a `mode` it enters the starts. Without one it takes up whatever the store holds.
    """

    crawl: Crawl  # It is set once an engine runs. A check that only reads files has none.
    rows: ReadableStore  # It has what the run has found: it is the store, or the files if they need none.
    failure: AntcrawlError | None = None  # what ended an `attempt`

    def __init__(
        self,
        purpose: Purpose,
        mode: Mode | None,
        targets: Targets | Starts | None,
        options: Mapping[str, object],
        clock: Callable[[], float] = time.monotonic,
        cookies: Sequence[SavedCookie] | None = None,
        *,
        spider: "SpiderRun | None" = None,
    ) -> None:
        """`cookies` are what the cookie file holds, if another machine has read it."""
        self._spider = spider
        self._extensions: list[Extension] = []
        self._file_notes: list[str] = []
        self._files_ending = Ending.FINISHED
        self._own_order, options = split_order(options)
        self._purpose, self._mode, self._options, self._clock = purpose, mode, options, clock
        options, self._render_hook = split_render_hook(options)
        self._given = Settings.of(options)
        if self._given.login_field:
            _refuse_stray_fields(targets)
        if not targets and self._given.store is None:
            targets = sites_of_sitemaps(self._given.sitemap)
        self.starts = targets if isinstance(targets, Starts) else read_targets(targets, self._given, mode == "check")
        if not (self.starts.urls or self.starts.notes) and self._given.store is None:
            raise UsageError("nothing to start from: give a URL" + (", a folder or a file" if mode == "check" else ""))
        # Everything that can be wrong with the options is found before the store is touched.
        self._cookies = _saved_cookies(self._given) if cookies is None else list(cookies)
        ProxyConfig(self._given)
        if self._given.ca_file:
            from antcrawl.http.tls import TlsConfig

            TlsConfig(self._given)
        refuse_idle_remaps(self._given.remap)
        check_cluster_options(self._given)
        if self._given.login_field and is_database_url(self._given.store):
            require_extra("cryptography", "cluster", "a login that workers share")
        if self._given.login_url and "@" in typed_url(self._given.login_url).split("/")[2]:
            raise UsageError("--login-url cannot hold a password; use --login-field for the form, or --auth")
        for host in (*self._given.auth_host, *self._given.exclude_prefix):
            if not host.startswith(("/", "file:")):
                typed_url(host)

    async def __aenter__(self) -> Self:
        location = self._given.store
        self._spool = spool_folder_of(location) if location and not is_database_url(location) else None
        self.store = store = connect_store(location, writing=True, create=bool(self.starts.urls))
        self.rows = store
        try:
            self._pause_token = store.get_value(PAUSE_KEY)
            self._planned = planned = plan_run(store, self._mode, self.starts, self._options, bool(self._spider))
            if self._spider:
                from antcrawl.app.spiders.planning import plan_spider

                plan_spider(store, planned, self._spider, self._mode is not None)
            self._check_render_hook()
        except BaseException:
            store.close()
            raise
        _fit_open_files(planned)
        self.plan, self.settings = planned.plan, planned.settings
        self.plan.purpose = self._purpose
        self.profile = Profile.of(self.plan, self.settings)
        return self

    async def __aexit__(self, *_: object) -> None:
        self._clear_spool()
        self.store.close()

    async def execute(
        self, extensions: Sequence[Extension] = (), on_progress: Callable[[Progress], object] | None = None
    ) -> Ending:
        """`extensions` are the caller's own, and come after the standard ones."""
        engine = await self._assemble(extensions, on_progress)
        return await self._run(engine) if engine else self._files_ending

    async def attempt(
        self, extensions: Sequence[Extension] = (), on_progress: Callable[[Progress], object] | None = None
    ) -> tuple[Ending, str | None]:
        """As `execute`, but a lost login, proxy or store is returned, since what is stored can still be reported."""
        engine = await self._assemble(extensions, on_progress)
        try:
            return await self._run(engine) if engine else self._files_ending, None
        except (LocalError, LoginError, StoreError) as error:
            self.failure = error
            return Ending.FAILED, str(error)

    @property
    def notes(self) -> list[str]:
        own = [*self._file_notes, *(self.crawl.notes if self._extensions else ())]
        return [*self.starts.notes, *self._planned.notes, *own[:_MAX_NOTES]]

    @property
    def plan_notes(self) -> list[str]:
        """The notes that are known before the run begins."""
        return self._planned.notes

    @property
    def hit_page_limit(self) -> bool:
        return self.rows is self.store and self._coordination.quota.was_hit

    def extension(self, kind: type[E]) -> E | None:
        return next((one for one in self._extensions if isinstance(one, kind)), None)

    async def _run(self, engine: "Engine") -> Ending:
        try:
            ending = await engine.run()
        finally:
            if isinstance(self.rows, FileRows):
                self.rows.take_over(self.store)
        has_found_all = ending is Ending.FINISHED or (ending is Ending.LIMIT and self.hit_page_limit)
        if has_found_all and self._purpose is not Purpose.RECHECK and is_replaying(self.store):
            self.store.set_value(REPLAYING_KEY, None)
        return ending

    def _check_render_hook(self) -> None:
        """Refuse a run that would lack `on_render`, since its pages would silently differ from the stored ones."""
        if self._render_hook and self._given.ray and not self._spider:
            raise UsageError("on_render cannot be sent to --ray; give it to antcrawl.work on each machine")
        if self._planned.plan.has_render_hook and not self._render_hook and self._purpose is not Purpose.INSPECT:
            raise UsageError(
                f"{self.store.label} was made with on_render, which is never stored; pass it again to go on"
            )

    async def _assemble(
        self, own: Sequence[Extension], on_progress: Callable[[Progress], object] | None
    ) -> "Engine | None":
        """Read the files, if there are any, and then make the engine, if it has anything to do."""
        plan, store = self.plan, self.store
        files = await read_files(plan, self.settings, self.starts.workspace, own, on_progress, self._clock)
        if files and not needs_store(files, self.settings, own):
            self.rows, self._file_notes = files, notes_on(files, plan)
            self._files_ending = Ending.INTERRUPTED if files.is_stopped else Ending.FINISHED
            if not needs_engine(files, own):
                return None
            own = [*own, ReadFiles(files)]
        await need_loop()
        from antcrawl.app.wiring import Setup, coordination_for, extensions_for, steering_for
        from antcrawl.crawling.engine.engine import Engine
        from antcrawl.http.cookies import Cookies

        setup = Setup(
            self._planned,
            self.profile,
            self._given,
            store,
            self._own_order,
            self._pause_token,
            self._cookies,
            self._render_hook,
        )
        first, last = steering_for(setup, own)
        self._coordination = await coordination_for(setup, own)
        earlier = self._read_earlier()
        if self._mode is not None:
            plan.networks |= await self._networks()
            self._save_plan()
        if self._spider:
            from antcrawl.app.spiders.planning import begin_work

            begin_work(store, self._planned)
        self._clear_spool()
        self._extensions = [*first, *extensions_for(setup, on_progress, own), *own, *last]
        engine = Engine(
            plan,
            self.settings,
            store,
            self._extensions,
            self._coordination,
            Cookies(self._cookies),
            worker=setup.worker if self._given.store else None,
            spool=self._spool,
            earlier=earlier,
            workspace=None if isinstance(self.starts.workspace, WorkTree) else self.starts.workspace,
            clock=self._clock,
        )
        self.crawl = engine.crawl
        if files and self.rows is files:
            engine.seed_links(files.leading_out())
        elif self._mode is not None:
            engine.seed(plan.starts, files.finished() if files else ())
            store.set_value(SEEDING_KEY, False)
        return engine

    def _read_earlier(self) -> "Earlier | None":
        """What the run's answers are compared with. An inspection only shows what a URL gives now."""
        from antcrawl.crawling.outages import Earlier

        purpose, planned, plan = self._purpose, self._planned, self.plan
        if purpose is Purpose.INSPECT:
            return None
        earlier = Earlier()
        if (planned.resumed or planned.restart) and plan.web_starts() and not self.settings.allow_mass_change:
            from antcrawl.features.earlier_result import read_earlier

            earlier = read_earlier(self.store, plan, self.profile)
            earlier.is_revisit = self.profile.refreshes or plan.known_since > 0
            if purpose is Purpose.START and not planned.restart and plan.known_since:
                earlier.confirmed = self.store.counts().fetched_in_scope
        earlier.is_recheck = purpose is Purpose.RECHECK
        earlier.is_sample = earlier.is_recheck or self.settings.budget is not None
        return earlier

    async def _networks(self) -> int:
        from antcrawl.http.names import networks_of_starts

        plan, settings = self.plan, self.settings
        if settings.allow_private:
            return ALL_NETWORKS
        named = plan.web_starts() + remap_destinations(settings)
        named += [typed_url(settings.login_url)] if settings.login_url else []
        return await networks_of_starts(named, ProxyConfig(settings).proxies_for, settings.timeout)

    def _save_plan(self) -> None:
        """Save the plan, with a mark that stands until the starts are in. While it is True, a later run starts over."""
        planned, store = self._planned, self.store
        if self.plan.secrets and self._given.store and not store.shared:
            _keep_private(self._given.store)
        if self._spider:
            from antcrawl.app.spiders.planning import prepare_store

            prepare_store(store, planned, self._spider)
        if planned.restart:
            from antcrawl.store.added_starts import mark_all_waiting

            store.commit(Batch(values={REPLAYING_KEY: planned.keep_visits or None, SEEDING_KEY: True}))
            store.restart(planned.keep_visits)
            mark_all_waiting(store)
        elif planned.known_starts is not None:
            from antcrawl.features.rescope import note_further_starts

            note_further_starts(store, planned.known_starts)
        mark = "seeding" if planned.resumed and not planned.restart else True
        store.commit(Batch(values={**plan_value(self.plan), SEEDING_KEY: mark}))

    def _clear_spool(self) -> None:
        if self._spool:
            clear_spool(self._spool)


def given_settings(options: Mapping[str, object]) -> Settings:
    """Read a run's options, without those that are functions."""
    return Settings.of(split_render_hook(split_order(options)[1])[0])


def _keep_private(store: str) -> None:
    """Close a store's files to other users. Later logs get the mode of the store from SQLite."""
    for ending in ("", "-wal", "-shm"):
        path = os.path.realpath(store) + ending
        with contextlib.suppress(OSError):  # Some file systems have no modes.
            os.chmod(path, os.stat(path).st_mode & 0o700)


def _refuse_stray_fields(targets: Targets | Starts | None) -> None:
    """In `--login-field user=ann password=x` the password is taken for a start, and any other error would quote it."""
    for target in () if isinstance(targets, Starts) else as_list(targets):
        if re.match(r"[^/?]+=", str(target)) and not os.path.exists(target):
            raise UsageError("a start looks like NAME=VALUE; write --login-field before each field")


def _saved_cookies(settings: Settings) -> list[SavedCookie]:
    if not settings.cookies:
        return []
    from antcrawl.http.cookie_file import load_cookies

    return load_cookies(settings.cookies)


def _fit_open_files(planned: Planned) -> None:
    """Lower this run's concurrency to fit the limit on open files. The plan keeps what was asked for."""
    if planned.settings.concurrency > (allowance := connection_allowance()):
        planned.settings = Settings.of(planned.settings.non_default(), {"concurrency": allowance})
        planned.notes.append(f"--concurrency was lowered to {allowance} to fit the limit on open files (ulimit -n)")
