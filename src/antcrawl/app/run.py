"""One run of the engine on one store: the wiring that every command shares."""

import asyncio
import contextlib
import re
import shutil
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from types import TracebackType
from typing import TYPE_CHECKING, Self

from antcrawl.app.planning import Planned, check_cluster_options, plan_run
from antcrawl.config.file import with_config
from antcrawl.config.settings import Settings
from antcrawl.engine.committer import Bookkeeper, Committer
from antcrawl.engine.engine import Engine
from antcrawl.features.login_check import confirm_login
from antcrawl.features.monitoring.heartbeat import Heartbeat
from antcrawl.features.monitoring.progress import Meter, Progress
from antcrawl.features.ordering.ranking import ranking_for, split_order
from antcrawl.features.traps.budget import TrapBudget
from antcrawl.http.cookies import Cookies
from antcrawl.http.names import networks_of_starts
from antcrawl.http.proxies import ProxyConfig
from antcrawl.http.tls import TlsConfig
from antcrawl.inputs.cookie_file import load_cookies
from antcrawl.inputs.targets import Targets, read_targets, sites_of_sitemaps
from antcrawl.model.ending import Ending
from antcrawl.model.errors import UsageError
from antcrawl.model.plan import ALL_NETWORKS, Mode
from antcrawl.model.rows import Batch
from antcrawl.model.task import FetchResult, Task
from antcrawl.model.urls import typed_url
from antcrawl.policy.rewriting import remap_destinations
from antcrawl.store.connect import connect_store
from antcrawl.store.protocol import Store, plan_value

if TYPE_CHECKING:
    from antcrawl.app.clustering import Cluster


class Run:
    """Entering opens the store and builds the engine; `execute` seeds and runs it.

    With no `mode`, it takes up whatever the store holds.
    """

    store: Store
    engine: Engine
    meter: Meter
    cluster: "Cluster | None" = None
    refreshing = False  # set it before entering
    render: Callable[[Task, FetchResult], Awaitable[None]] | None = None

    def __init__(self, mode: Mode | None, targets: Targets | None, options: Mapping[str, object]) -> None:
        options = with_config(mode or "worker", options, resuming=not targets)
        self._own_order, options = split_order(options)
        self._mode, self._options = mode, options
        self._given = Settings.of(options)
        if not targets and self._given.store is None:
            targets = sites_of_sitemaps(self._given.sitemap)
        self._starts = read_targets(targets, self._given.base_url, allow_files=mode == "check")
        if not self._starts.urls and self._given.store is None:
            raise UsageError("nothing to start from: give a URL" + (", a folder or a file" * (mode == "check")))
        # Everything that can be wrong with the options is found before the store is touched.
        self._cookies = load_cookies(self._given.cookies)
        ProxyConfig(self._given)
        TlsConfig(self._given)
        remap_destinations(self._given)
        check_cluster_options(self._given)
        for host in (*self._given.auth_host, *self._given.exclude_prefix):
            if not host.startswith(("/", "file:")):
                typed_url(host)
        self._spool: str | None = None

    async def __aenter__(self) -> Self:
        self.store = connect_store(self._given.store, writing=True, create=bool(self._starts.urls))
        try:
            self.heartbeat = Heartbeat(self.store)
            self.heartbeat.name = self._given.name or self.heartbeat.name
            await self._build()
        except BaseException:
            self.store.close()
            raise
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        self._clear_spool()
        self.store.close()

    @property
    def notes(self) -> list[str]:
        return [*self.planned.notes, *list(self.engine.dispatcher.notes)[:20]]

    def watch(self, watcher: Callable[[Progress], object] | None) -> None:
        if watcher:
            self.engine.companions.append(lambda: self.meter.report_to(watcher))

    async def execute(self) -> Ending:
        engine = self.engine
        if engine.settings.max_time is not None:
            engine.companions.append(self._stop_in_time)
        if engine.settings.login_check:
            engine.held_back += 1
            engine.companions.append(lambda: confirm_login(engine, re.compile(engine.settings.login_check or "")))
        drive: Callable[[], Awaitable[Ending]] = engine.run
        if self._given.store:
            drive = partial(self.heartbeat.accompany, engine, self.meter)
        if self.cluster:
            drive = partial(self.cluster.run, engine, self.heartbeat, drive)
        if engine.settings.log_format or engine.settings.metrics_port:
            from antcrawl.features.monitoring.event_log import monitored

            drive = partial(monitored, engine, self.meter, self.heartbeat, drive)
        return await drive()

    async def _build(self) -> None:
        store = self.store
        planned = self.planned = plan_run(store, self._mode, self._starts, self._options)
        plan, settings = planned.plan, planned.settings
        plan.refreshing = self.refreshing
        if store.shared:
            from antcrawl.app.clustering import Cluster

            self.cluster = Cluster(store, planned, self._given)
            if self._mode is not None:
                await self.cluster.lay_out()
        if self._mode is not None:
            plan.networks |= await self._networks(planned)
            self._save_plan(planned)
        if self._given.store and not store.shared:
            self._spool = f"{self._given.store}-spool"
            self._clear_spool()
        self.ranking = ranking_for(settings, store, self._own_order, may_rerank=self._mode is not None)
        bookkeepers: list[Bookkeeper] = []
        if not settings.no_traps:
            bookkeepers.append(TrapBudget(store, settings.scope in ("domain", "any")))
        if plan.mode == "crawl":
            from antcrawl.features.duplicates.index import Duplicates

            bookkeepers.append(Duplicates(store))
        ledger = Committer(plan, settings, store, [*bookkeepers, self.ranking])
        if self._mode is not None:
            ledger.seed([ledger.admission.start(url) for url in plan.starts])
            store.set_value("restarting", False)
        self.engine = Engine(plan, settings, store, ledger, Cookies(self._cookies), self._spool)
        if settings.render != "off":
            from antcrawl.features.render.renderer import Renderer

            self.render = Renderer(self.engine).render
        if settings.sitemap and self._mode is not None:
            from antcrawl.features.sitemaps import SitemapStarts

            SitemapStarts(self.engine)
        self.ranking.attach(self.engine)
        self.meter = Meter(self.engine, store.counts())

    async def _networks(self, planned: Planned) -> int:
        plan, settings = planned.plan, planned.settings
        if settings.allow_private:
            return ALL_NETWORKS
        return await networks_of_starts(
            plan.web_starts() + remap_destinations(settings), ProxyConfig(settings), settings.timeout
        )

    def _save_plan(self, planned: Planned) -> None:
        """The mark makes a run that dies between forgetting the rows and seeding them start over next time."""
        if planned.restart:
            self.store.set_value("restarting", True)
            self.store.restart(planned.keep_visits)
            self.store.commit(Batch(values={"traps": {}, "trap_accounts": {}}))
        self.store.commit(Batch(values={**plan_value(planned.plan), "restarting": True}))

    async def _stop_in_time(self) -> None:
        await asyncio.sleep(self.engine.settings.max_time or 0)
        self.engine.stop(Ending.LIMIT)

    def _clear_spool(self) -> None:
        if self._spool:
            with contextlib.suppress(FileNotFoundError):
                shutil.rmtree(self._spool)
