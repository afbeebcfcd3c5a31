"""Decides what a run is: a new crawl, the rest of a stored one, or a new round of a finished check."""

import os
import re
import sys
import time
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import msgspec

from antcrawl.config import traits
from antcrawl.config.options import flag_of
from antcrawl.config.settings import Settings, options_with
from antcrawl.crawling.rewriting import refuse_idle_remaps, rewriter
from antcrawl.crawling.start_secrets import hide_in_starts, is_sure
from antcrawl.http.credentials import has_credentials
from antcrawl.model.plan import Mode, Plan
from antcrawl.model.secrets import Secret
from antcrawl.model.urls import host_of, join, split_userinfo
from antcrawl.sources.file_lists import parse_file_list
from antcrawl.sources.starts import Starts
from antcrawl.sources.targets import FolderUrl, Target, Targets, as_list, names_a_file
from antcrawl.store.connect import is_database_url, require_extra
from antcrawl.store.given_up import has_kept_result
from antcrawl.store.protocol import Store, load_plan
from antcrawl.store.restart_marks import lacks_starts, stopped_restart_error
from antcrawl.support.errors import StoreError, UsageError
from antcrawl.support.saved_text import read_saved_bytes

_CHANGES_REACH = traits.CHANGES_SCOPE | traits.CHANGES_READING | traits.CHANGES_REACH
_FILE_ENDINGS = (".antcrawl", ".txt", ".csv", ".tsv", ".xlsx", ".xls", ".ods")
_USERINFO = re.compile(r"^(\w+://)?[^/]*@")


class Planned(msgspec.Struct):
    plan: Plan
    settings: Settings
    restart: bool = False  # the rows must be found anew from the starts
    keep_visits: bool = True
    resumed: bool = False
    has_new_actions: bool = False
    retries_all: bool = False  # Failed requests are sent again, even those that may have had an effect.
    known_starts: int | None = None  # if this run gives a crawl further starts: how many it had
    notes: list[str] = []


def plan_run(
    store: Store, mode: Mode | None, starts: Starts, options: Mapping[str, object], has_spider: bool = False
) -> Planned:
    """With no `mode`, take up the stored crawl as it is. Nothing is written."""
    stored = load_plan(store)
    if stored is None and not (starts.urls and mode):
        raise UsageError(f"{store.label} holds no crawl yet; give a URL to start from")
    if stored and mode and stored.mode != mode:
        raise StoreError(f"{store.label} holds a {stored.mode}, not a {mode}; use another --store")
    if stored and stored.has_spider and not has_spider:
        raise UsageError(f"{store.label} was made by a spider; go on with antcrawl run, or worker --spider")
    if stored and has_spider and not stored.has_spider:
        raise UsageError(f"{store.label} was not made by a spider; use another --store")
    if stored and mode == "check" and starts.urls and not _sites(stored.starts) & _sites(starts.urls):
        raise StoreError(f"{store.label} holds a check of {stored.starts[0]}; use another --store")
    was_stopped_in_restart = lacks_starts(store)
    if stored and was_stopped_in_restart and mode is None:  # Only a run that enters the starts can go on with it.
        raise stopped_restart_error(store, stored)
    # A check is what its command line says; a crawl remembers its settings.
    remembers = stored is not None and (stored.mode == "crawl" or not starts.urls)
    options, hook = split_render_hook(options)
    settings = Settings.of(stored.settings if stored and remembers else {}, {"auth": starts.auth}, options)
    if settings.render == "off" and (hook or any(map(options.get, (*options_with(traits.BROWSER_ACTION), "rule")))):
        settings = _with_browser(settings, options, hook is not None, starts.notes)
    if settings.login_url and not settings.login_field:
        why = "--login-url needs" if options.get("login_url") else f"{store.label} logs in, and never stores"
        raise UsageError(f"{why} the form's fields: give each as --login-field NAME=VALUE, or in ANTCRAWL_LOGIN_FIELD")
    if settings.login_field and not settings.login_url:
        raise UsageError("--login-field needs --login-url, the page that has the form")
    urls, secrets, settings = _without_secrets(starts.urls, settings, stored if remembers else None, mode)
    plan = Plan(
        mode or "crawl",
        urls,
        starts.mounts,
        _without_passwords(settings.to_save()),
        0,
        has_credentials(settings),
        unread=starts.unread,
        has_spider=has_spider,
        secrets=secrets,
        has_render_hook=settings.render != "off" and bool(hook or (stored and remembers and stored.has_render_hook)),
    )
    plan.started_at = time.time()
    if plan.mounts:
        from antcrawl.sources.sites import find_sites

        whole = msgspec.structs.replace(plan, starts=[*plan.starts, *starts.others])
        plan.sites = find_sites(whole, settings, starts.notes, starts.workspace, starts.change)
    if starts.folders:
        from antcrawl.sources.navigation.starts import navigation_starts

        plan.navigation = navigation_starts(plan, starts, settings)
        plan.starts += plan.navigation
    if mode == "check":  # A crawl keeps its bodies, which a report searches itself.
        from antcrawl.ruleset.registry import chosen_rules

        rules = chosen_rules(settings)
        plan.selectors = sorted({selector for rule in rules for selector in rule.selectors})
        plan.keeps_facts = any(rule.needs_facts for rule in rules)
        if any(rule.needs_sitemap for rule in rules) and _may_add_sitemap(plan, settings):
            settings = settings.replace(sitemap=("auto",))
            plan.settings = _without_passwords(settings.to_save())
    if stored is None:
        return Planned(plan, settings)
    if stored.has_credentials and not plan.has_credentials:
        raise UsageError(f"{store.label} was made with credentials, which are never stored; give them again to go on")
    plan.mode, plan.run, plan.read_alike_since = stored.mode, stored.run, stored.read_alike_since
    plan.known_since = stored.known_since
    if remembers:
        plan.mounts, plan.sites, plan.unread = stored.mounts, stored.sites, stored.unread
        plan.navigation = stored.navigation
        if not mode:
            plan.selectors, plan.keeps_facts = stored.selectors, stored.keeps_facts
        plan.networks = 0 if mode else stored.networks
    # A value that only may be a secret may as well be an id, and then the same marked start is another page.
    is_other_page = any(not is_sure(one.name, settings) for one in set(stored.secrets) - set(secrets))
    if mode == "check" and (plan.mounts or was_stopped_in_restart or is_other_page or not store.backlog(1)):
        plan.run += 1
        before = Settings.of(stored.settings)
        needs_more = is_other_page or not set(plan.selectors) <= set(stored.selectors)
        needs_more |= plan.keeps_facts and not stored.keeps_facts
        if needs_more or settings.differences(before, traits.CHANGES_READING):
            plan.read_alike_since = plan.run
        if not has_kept_result(store, stored.run):
            plan.known_since = max(stored.known_since, stored.run)
        is_other_check = set(stored.starts) != set(plan.starts) or stored.has_credentials != plan.has_credentials
        if is_other_check or settings.differences(before, _CHANGES_REACH):
            plan.known_since = plan.run
        return Planned(plan, settings, restart=True, keep_visits=False)
    plan.started_at = stored.started_at
    return _resume(store, stored, Planned(plan, settings, resumed=True))


def _may_add_sitemap(plan: Plan, settings: Settings) -> bool:
    """Whether the sitemap may be read unasked. Its entries are starts, and would undo a narrow scope."""
    is_published = plan.web_starts() or (settings.base_url and all(mount.is_root for mount in plan.mounts))
    return bool(is_published) and not settings.sitemap and settings.scope != "page" and settings.depth is None


def _without_secrets(
    given: list[str], settings: Settings, stored: Plan | None, mode: Mode | None
) -> tuple[list[str], list[Secret], Settings]:
    """Give all the starts and the sitemaps with marks in place of their secrets. `stored` is a plan that goes on."""
    earlier = stored.starts if stored else []
    if mode == "check":  # A check's rows are found again if its starts change, so even a stored one can be marked.
        given, earlier = given or earlier, []
    # A crawl that already has a start with its secret in it would fetch every page again under the marked URL.
    known = set(earlier)
    given = [url for url in given if url not in known]
    first = next(iter(earlier or given), "")
    sitemaps = {
        typed: typed if "://" in typed else join(first, typed) or typed for typed in settings.sitemap if "=" in typed
    }
    old_sitemaps = stored.settings.get("sitemap", ()) if stored else ()
    urls, secrets = hide_in_starts(
        [*given, *sitemaps.values()], settings, [*earlier, *old_sitemaps], stored.secrets if stored else ()
    )
    marked = {typed: url for typed, url in zip(sitemaps, urls[len(given) :], strict=True) if url != sitemaps[typed]}
    settings = settings.replace(sitemap=tuple(marked.get(typed, typed) for typed in settings.sitemap))
    return list(dict.fromkeys(earlier + urls[: len(given)])), secrets, settings


def split_render_hook(options: Mapping[str, object]) -> tuple[Mapping[str, object], Callable[[Any], object] | None]:
    """Take `on_render` out of the options, which otherwise hold only what can be stored."""
    hook = options.get("on_render")
    if hook is not None and not callable(hook):
        raise UsageError("on_render must be an async function that takes the browser's page")
    return {name: value for name, value in options.items() if name != "on_render"}, hook


def _with_browser(settings: Settings, options: Mapping[str, object], has_hook: bool, notes: list[str]) -> Settings:
    """Turn on the least --render under which the browser's actions take place, unless the user turned it off."""
    from antcrawl.config.browser_actions import ActionRules

    actions = ActionRules(settings)
    render = "always" if has_hook or actions.everywhere else "auto" if actions.rules else "off"
    if options.get("render") is None:
        return settings.replace(render=render)
    if render != "off":
        notes.append("--render is off, so the browser's actions are left out")
    return settings


def _resume(store: Store, stored: Plan, planned: Planned) -> Planned:
    before, now = Settings.of(stored.settings), planned.settings
    if fixed := now.differences(before, traits.FIXED):
        raise UsageError(f"{flag_of(fixed[0])} cannot change within a {stored.mode}; use another --store")
    changed = [flag_of(name) for name in now.differences(before, traits.CHANGES_SCOPE)]
    if stored.mode == "check" and set(stored.starts) != set(planned.plan.starts):
        changed.append("the starts")
    elif len(planned.plan.starts) > len(stored.starts):  # a crawl only gains starts, so all of its rows stay
        planned.known_starts = len(stored.starts)
    if stored.has_credentials != planned.plan.has_credentials:
        changed.append("the credentials")
    planned.restart = bool(changed) or lacks_starts(store)
    if changed:
        planned.plan.known_since = planned.plan.run if stored.known_since else 0
        planned.notes.append(f"applying the change of {', '.join(changed)} to the pages already in {store.label}")
    if now.differences(before, traits.BROWSER_ACTION):
        planned.has_new_actions = True
        planned.notes.append("of the stored pages, the new browser actions apply only to those that were cut short")
    planned.has_new_actions |= before.rule != now.rule
    return planned


def _without_passwords(saved: dict[str, object]) -> dict[str, object]:
    for name in options_with(traits.HOLDS_URL):
        if isinstance(value := saved.get(name), str):
            saved[name] = _USERINFO.sub(r"\1", value)
        elif isinstance(value, tuple):
            saved[name] = tuple(_USERINFO.sub(r"\1", url) for url in value)
    return saved


def _sites(urls: list[str]) -> set[str]:
    return {host_of(url).removeprefix("www.") for url in urls}


def check_cluster_options(settings: Settings) -> None:
    for name in options_with(traits.NEEDS_CLUSTER):
        if getattr(settings, name) and not is_database_url(settings.store):
            raise UsageError(f"{flag_of(name)} needs a store that workers can share: --store mongodb://HOST/NAME")
    if settings.workers and not settings.ray:
        raise UsageError("--workers needs --ray; without Ray, start each worker with antcrawl worker")
    if settings.detach and settings.ray:
        raise UsageError("--ray keeps its workers only while this command runs, so it cannot go with --detach")
    if settings.ray:
        require_extra("ray", "ray", "--ray")
    if settings.metrics_port:
        require_extra("prometheus_client", "cluster", "--metrics-port")


def without_file_names(targets: Targets | None) -> list[Target]:
    urls = as_list(targets)
    for name in map(str, urls):  # such a name would pass for a host
        if "://" not in name and (os.path.isfile(name) or "/" not in name) and name.lower().endswith(_FILE_ENDINGS):
            flag = "--store" if name.endswith(".antcrawl") else "--input-file"
            raise UsageError(f"{name} is a file, not a URL; give it as {flag}")
    return urls


def listed_seeds(options: Mapping[str, object], allow_files: bool = False) -> list[Target]:
    """The URLs of each `input_file`, after --remap. With `allow_files`, one may be a list of files instead."""
    urls: list[Target] = []
    settings = Settings.of({name: options.get(name) for name in ("input_file", "column")})
    for file in settings.input_file:
        from antcrawl.sources.seed_list import parse_seed_list
        from antcrawl.support.tables import is_workbook

        data = sys.stdin.buffer.read() if file == "-" else read_saved_bytes(file, "seed list")
        listed = parse_file_list(data) if allow_files and not is_workbook(data) else []
        if any(map(names_a_file, listed)) and not any("://" in name for name in listed):
            urls += listed
        else:
            seeds = parse_seed_list(data, "standard input" if file == "-" else file, settings.column)
            urls += _remapped(seeds, Settings.of({"remap": options.get("remap")}))
    return urls


def _remapped(urls: list[str], settings: Settings) -> Iterator[Target]:
    """A password in a listed URL is for its own host, so a URL that is remapped loses it."""
    refuse_idle_remaps(settings.remap)
    rewrite = rewriter(settings, crawling=False)
    for url in urls:
        bare = split_userinfo(url)[0]
        new = rewrite(bare) if rewrite else bare
        yield url if new == bare else FolderUrl(new) if new.startswith("file:") else new
