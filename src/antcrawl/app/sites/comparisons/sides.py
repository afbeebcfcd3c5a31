"""Turns a site of the interface, or an uploaded list, into one side of a comparison."""

import os
import re
from pathlib import Path
from typing import Literal

import msgspec

from antcrawl.app.sites.form import CONTROLS, options_of, shown_address
from antcrawl.app.sites.logins import SiteLogin
from antcrawl.app.sites.site import WatchedSite
from antcrawl.config import traits
from antcrawl.config.settings import options_with
from antcrawl.store.sqlite.descriptors import is_database
from antcrawl.support.errors import UsageError

_LONGEST_NAME = 50


class Label(msgspec.Struct):
    """What the screens say of a side."""

    name: str
    kind: Literal["stored", "live", "list"]


class ChosenSide(msgspec.Struct):
    """One side, as the comparing process is told of it. It may hold secrets, so it is never written down."""

    label: Label
    target: str
    options: dict[str, object] = {}  # These apply to this side alone.
    login: SiteLogin | None = None


def side_of(site: WatchedSite, is_live: bool) -> ChosenSide:
    """Give a site's stored result, or the site as it is now, with its own settings and login."""
    plan = site.stored_plan
    if plan and any(mount.is_repository for mount in plan.mounts):
        raise UsageError("this is a check of sources, not of a site; check the built site, and compare that")
    if plan and (is_live or plan.mounts):
        site.access.admit_run({})
    if not is_live:
        if site.is_active:
            raise UsageError("it is running, so its result is not whole; wait for it, or compare the live site")
        start = site.plan.mounts[0].label if site.plan.mounts else site.plan.starts[0]
        name = start if "url" in site.record.edited else site.record.name or start
        return ChosenSide(Label(name, "stored"), site.location)
    if plan and plan.mounts:
        return ChosenSide(Label(site.record.name or plan.mounts[0].label, "live"), plan.mounts[0].folder)
    if not (url := site.fields.get("url")):
        raise UsageError(f"{site.name} holds no crawl yet")
    stored = {name: value for name, value in (plan.settings if plan else {}).items() if name not in CONTROLS}
    settings = stored | options_of(site.fields)
    own = {name: settings[name] for name in options_with(traits.IN_DIFF) if name in settings and name != "include"}
    if settings.get("scope") in ("host", "domain", "any"):  # A comparison knows paths, so it keeps to one host.
        own["scope"] = "host"
    return ChosenSide(Label(site.record.name or shown_address(url), "live"), url, own, site.access.login)


def listed_side(name: str, data: bytes, scratch: Path) -> ChosenSide:
    """Save an uploaded list in `scratch`. It keeps the end of its name, which tells a workbook's kind."""
    path = scratch / (re.sub(r"[^\w. ()-]", "_", os.path.basename(name))[-_LONGEST_NAME:].lstrip(". ") or "list")
    path.write_bytes(data)
    if not data.strip():
        raise UsageError(f"{path.name} is empty")
    if path.suffix == ".antcrawl" or is_database(str(path)):
        raise UsageError(f"{path.name} is a store, not a list; put it in this folder, and it becomes a site to choose")
    return ChosenSide(Label(path.name, "list"), str(path))
