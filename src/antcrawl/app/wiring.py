"""Which extensions and which coordination a run has. Every command gets them here.

A command adds only those that are its own work, such as the `Refresher`, or its front end, such as the `Crawler`.
A feature that few runs use is imported when it is chosen, so that start-up stays quick.
"""

import os
from collections.abc import Callable, Sequence
from typing import Any

import msgspec

from antcrawl.app.planning import Planned
from antcrawl.config.profile import Profile
from antcrawl.config.settings import Settings
from antcrawl.crawling.engine.coordination import Coordination
from antcrawl.crawling.engine.extension import Extension
from antcrawl.features.monitoring.heartbeat import Heartbeat, worker_name
from antcrawl.features.monitoring.progress import EventLog, Meter
from antcrawl.features.ordering.orders import Order
from antcrawl.features.ordering.ranking import AssetsFirst, BreadthFirstRanking, ranking_for
from antcrawl.features.referrers import Referrers
from antcrawl.features.render.hint import RenderHint
from antcrawl.features.retry_failed import RetryFailed
from antcrawl.features.soft_404s import Render, Soft404Finder
from antcrawl.features.time_limit import TimeLimit
from antcrawl.features.traps import TrapBudget, forget_traps
from antcrawl.model.cookie import SavedCookie
from antcrawl.model.plan import Purpose
from antcrawl.model.progress import Progress
from antcrawl.store.protocol import Store
from antcrawl.store.sessions import SESSION_PREFIX
from antcrawl.support.errors import UsageError


class Setup(msgspec.Struct, frozen=True):
    """What the wiring knows of a run."""

    planned: Planned
    profile: Profile
    given: Settings  # without those that the store remembers
    store: Store
    own_order: Order | None
    pause_token: object
    cookies: list[SavedCookie]
    render_hook: Callable[[Any], object] | None

    @property
    def worker(self) -> str:
        return worker_name(self.given.name)


def extensions_for(
    setup: Setup, on_progress: Callable[[Progress], object] | None, own: Sequence[Extension] = ()
) -> list[Extension]:
    """In the order in which their hooks are called. `own` are the caller's, which come after these."""
    planned, profile, store = setup.planned, setup.profile, setup.store
    plan, settings, purpose = planned.plan, planned.settings, planned.plan.purpose
    extensions = _monitoring(setup, Meter(on_progress))
    extensions.append(Referrers(plan.starts))
    if settings.max_time is not None:
        extensions.append(TimeLimit(settings.max_time))
    extensions += _sessions(setup, own)
    if settings.login_check and not settings.login_url:  # a form login makes the check itself, at each login
        from antcrawl.features.login.check import LoginCheck

        extensions.append(LoginCheck(settings.login_check))
    if purpose is Purpose.START and planned.resumed:
        extensions.append(RetryFailed(planned.has_new_actions, planned.retries_all))
    render: Render | None = None
    render_probe: Render | None = None
    if settings.render == "off":
        extensions.append(RenderHint())
    else:
        from antcrawl.features.render.renderer import Renderer

        extensions.append(renderer := Renderer(plan, settings, setup.render_hook))
        render, render_probe = renderer.on_response, renderer.render
    revisits = profile.refreshes or purpose is Purpose.JOIN or planned.restart
    if revisits and profile.keeps_copies and not profile.keeps_records:  # To a handler, no difference is noise.
        from antcrawl.features.refresh.edits import EditFinder

        extensions.append(EditFinder(render))
    if planned.restart:
        forget_traps(store)
    if profile.finds_traps:
        extensions.append(TrapBudget(store, settings.scope in ("domain", "any"), setup.worker))
    if profile.finds_real_pages and profile.explores and plan.web_starts():
        from antcrawl.features.real_pages.reviewing import Reviewing

        extensions.append(Reviewing(store, planned.restart))
    if profile.finds_duplicates:
        from antcrawl.features.duplicates.index import Duplicates

        extensions.append(Duplicates())
    if profile.refreshes:  # It sets the order, whatever order the crawl had.
        extensions.append(BreadthFirstRanking())
    else:
        extensions += ranking_for(settings, store, setup.own_order, may_rerank=purpose is Purpose.START)
        if profile.keeps_assets:
            extensions.append(AssetsFirst())
    if profile.takes_requests and purpose not in (Purpose.INSPECT, Purpose.RECHECK):
        from antcrawl.features.added_starts import StartIntake

        extensions.append(StartIntake())
    if profile.explores and settings.sitemap:
        from antcrawl.features.sitemaps import Sitemaps

        extensions.append(Sitemaps(plan, settings.sitemap))
    if profile.explores and plan.web_starts():
        from antcrawl.features.rescope import Rescope

        extensions.append(Rescope(store, planned.restart))
    if profile.explores and 0 < plan.known_since < plan.run and plan.web_starts() and not settings.allow_mass_change:
        from antcrawl.features.earlier_result import UnreachedPages

        extensions.append(UnreachedPages())
    if profile.explores and profile.verifies_links and "soft-404" not in settings.ignore_warning:
        extensions.append(Soft404Finder(render_probe, sees_all_results=not (store.shared or planned.resumed)))
    checks_links = profile.verifies_links and purpose is not Purpose.INSPECT
    if checks_links and not settings.no_external and (token := _github_token()):
        from antcrawl.features.github import GitHubLinks

        extensions.append(GitHubLinks(token))
    return extensions


def _sessions(setup: Setup, own: Sequence[Extension]) -> list[Extension]:
    """A form's token is looked at first, since a new one costs less than a new login."""
    plan, settings = setup.planned.plan, setup.planned.settings
    extensions: list[Extension] = []
    if setup.profile.takes_requests:
        from antcrawl.features.form_tokens import FormTokens
        from antcrawl.features.held_headers import HeldHeaders

        extensions += [HeldHeaders(own), FormTokens()]
    if settings.login_url:
        from antcrawl.features.login.form_login import FormLogin

        extensions.append(FormLogin(settings, setup.cookies))
    elif plan.has_credentials:
        from antcrawl.features.login.refusals import RefusedCredentials

        extensions.append(RefusedCredentials())
    return extensions


def _github_token() -> str | None:
    """GitHub Enterprise Server, Gitea and Forgejo set the same variable, to a token that github.com must not see."""
    server = os.environ.get("GITHUB_SERVER_URL") or "https://github.com"
    return os.environ.get("GITHUB_TOKEN") if server.rstrip("/") == "https://github.com" else None


def _monitoring(setup: Setup, meter: Meter) -> list[Extension]:
    settings = setup.planned.settings
    extensions: list[Extension] = [meter]
    if settings.metrics_port:
        from antcrawl.features.monitoring.metrics import Metrics

        extensions.append(Metrics(settings.metrics_port))
    if settings.log_format or settings.metrics_port:
        extensions.append(EventLog(meter, setup.worker))
    if settings.store and not (settings.detach or settings.ray or setup.planned.plan.purpose is Purpose.RECHECK):
        extensions.append(Heartbeat(meter, setup.pause_token))
    return extensions


async def coordination_for(setup: Setup, own: Sequence[Extension]) -> Coordination:
    """Call it before the plan is saved: a cluster refuses some changes while its workers run.

    `own` are the caller's extensions. Of these, Ray's workers get a spider's handlers.
    """
    settings = setup.planned.settings
    if not setup.store.shared:
        return Coordination()
    from antcrawl.cluster.setup import ClusterSetup, Detached

    cluster = ClusterSetup(setup.store, settings)
    if setup.planned.plan.purpose is Purpose.START:
        await cluster.set_layout(setup.planned.restart, setup.planned.known_starts is not None)
    if setup.planned.plan.purpose is not Purpose.JOIN:
        cluster.begin()
    if settings.detach:
        return Detached()
    if settings.ray:
        from antcrawl.cluster.ray import RayDriver
        from antcrawl.cluster.shipping import pack_handlers
        from antcrawl.features.handlers import Handlers

        spider = next((one for one in own if isinstance(one, Handlers)), None)
        handlers = pack_handlers(spider.by_label, setup.render_hook) if spider else None
        return RayDriver(cluster.store, setup.given, setup.cookies, handlers, "antcrawl.app.working:Worker")
    return await cluster.member(setup.worker)


def steering_for(setup: Setup, own: Sequence[Extension]) -> tuple[list[Extension], list[Extension]]:
    """Give the extensions that go before and after all others, if the user's code steers the crawl or has done so.

    Call it before the plan is saved.
    """
    if not setup.profile.takes_requests or setup.planned.plan.purpose is Purpose.INSPECT:
        return [], []
    from antcrawl.features.page_loop.page_queue import PageQueue

    first, last = _stand_in_for_filter(setup, own), list[Extension]()
    if setup.profile.keeps_records or any(isinstance(one, PageQueue) for one in own):
        from antcrawl.features.repeated_forms import RepeatedForms

        last.append(RepeatedForms())
    if last or setup.store.get_values(SESSION_PREFIX):
        from antcrawl.features.session_state import SessionState

        first.append(SessionState(own))
    return first, last


def _stand_in_for_filter(setup: Setup, own: Sequence[Extension]) -> list[Extension]:
    """Without the function, a run would either request what it rules out or lose the links of the pages it reads."""
    from antcrawl.features.page_loop.link_filter import FILTERED_KEY, KnownUrlsOnly, LinkFilter

    store = setup.store
    if any(isinstance(one, LinkFilter) for one in own):
        if setup.given.ray:
            raise UsageError("follow cannot be sent to --ray; give it to a Crawler on each machine")
        store.set_value(FILTERED_KEY, True)
    elif store.get_value(FILTERED_KEY):
        if setup.profile.refreshes:
            return [KnownUrlsOnly()]
        raise UsageError(f"{store.label} was made with follow=, which is never stored; pass it to a Crawler to go on")
    return []
