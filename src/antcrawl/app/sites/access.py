"""Holds a site's secrets, and decides whether the interface may make requests for it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Protocol

from antcrawl.app.found_stores import came_with_checkout
from antcrawl.app.sites.form import Start, as_login_fields, leaves_host, merged_secrets, user_and_password_in
from antcrawl.app.sites.history import SiteRecord
from antcrawl.app.sites.launching import folder_options
from antcrawl.app.sites.logins import SiteLogin
from antcrawl.app.sites.trial import try_start
from antcrawl.config.settings import Settings
from antcrawl.http.credentials import has_credentials
from antcrawl.model.plan import Plan
from antcrawl.model.urls import may_share_secrets, origin_of
from antcrawl.support.errors import UsageError


class _Site(Protocol):
    name: str
    location: str
    folder: Path

    @property
    def record(self) -> SiteRecord: ...
    @property
    def fields(self) -> dict[str, str]: ...
    @property
    def stored_plan(self) -> Plan | None: ...
    @property
    def plan(self) -> Plan: ...


class SiteAccess:
    def __init__(self, site: _Site, is_named: bool) -> None:
        """`is_named` says that the user named the site's store, and so trusts it."""
        self._site, self._is_named = site, is_named
        self.secrets: dict[str, str] = {}  # These are never written down.
        self._given_for: list[str] = []  # These are the starts that the site had then.

    @property
    def login(self) -> SiteLogin:
        """The starts of the next run, and what the user has given for them."""
        site = self._site
        plan, url = site.stored_plan, site.fields.get("url", "")
        starts = plan.web_starts() if plan and "url" not in site.record.edited else [url] if url else []
        starts = list({origin_of(start): start for start in starts}.values())  # One of each host says enough.
        known = self._given_for
        is_same_site = all(any(may_share_secrets(old, new) for old in known) for new in set(starts).difference(known))
        secrets = self.secrets if is_same_site else {}
        return SiteLogin(starts, site.fields.get("login_url", ""), self._stored_auth_hosts(starts), secrets)

    @property
    def needs_credentials(self) -> bool:
        site, plan = self._site, self._site.stored_plan
        if not (plan and plan.has_credentials) or self.login.secrets or "login" in site.record.edited:
            return False
        try:
            return not has_credentials(Settings.of(self.login.applied_to(folder_options(site.folder, plan.mode))))
        except UsageError:
            return True

    def keep(self, given: Mapping[str, str]) -> None:
        login, names = self.login, self._site.record.login_form
        self.secrets, self._given_for = merged_secrets(login.secrets, given), login.starts
        if "auth" in given and login.login_url and names:
            self.secrets = as_login_fields(self.secrets, names)

    def completed(self, fields: Mapping[str, str]) -> dict[str, str]:
        """Fill in the known user or password, if a form gives only the other."""
        known = user_and_password_in(self.login.secrets)
        if known is None or bool(fields.get("user", "").strip()) == bool(fields.get("password")):
            return dict(fields)
        return {
            **fields,
            "user": fields.get("user", "").strip() or known[0],
            "password": fields.get("password") or known[1],
        }

    def forget(self) -> None:
        self.secrets = {}

    async def validate_start(self, asked: Start, forget_login: bool = False) -> Start:
        """Try the form's address and login, and return the form as it works. It raises `BadFields`."""
        self._refuse_foreign_store()
        site, plan = self._site, self._site.stored_plan
        known = {} if forget_login or leaves_host(site.fields, asked.fields) else self.login.secrets
        is_new = "auth" in asked.secrets
        asked = replace(asked, secrets=merged_secrets(known, asked.secrets))
        auth_hosts = self._stored_auth_hosts([asked.fields["url"]])
        tried, names = await try_start(asked, plan.settings if plan else {}, auth_hosts, site.folder, is_new)
        site.record.login_form = names or site.record.login_form
        return tried

    def admit(self, secrets: Mapping[str, str]) -> None:
        """Raise an error unless the interface may make requests for the pages in the site's store."""
        if self._has_moved_to(self.login.starts):
            raise UsageError("these results are of the site's earlier address; run it again first")
        self.admit_run(secrets)

    def admit_run(self, secrets: Mapping[str, str]) -> None:
        """Raise an error unless the interface may run the site, at its present address."""
        self._refuse_foreign_store()
        for mount in self._site.plan.mounts:
            if not Path(mount.folder).resolve().is_relative_to(self._site.folder):
                raise UsageError(f"{mount.label} is outside this interface's folder; check it from the command line")
        self.keep(secrets)
        if self.needs_credentials:
            raise UsageError("it was made with credentials, which are never stored; give them again")

    def _refuse_foreign_store(self) -> None:
        name = self._site.name
        if not self._is_named and came_with_checkout(self._site.location):
            raise UsageError(f"it is in Git, so it may be a stranger's; if you trust it, run antcrawl ui {name}")

    def _stored_auth_hosts(self, starts: list[str]) -> list[str]:
        plan = self._site.stored_plan
        return list(plan.settings.get("auth_host", ())) if plan and not self._has_moved_to(starts) else []

    def _has_moved_to(self, starts: list[str]) -> bool:
        """Whether the store still holds another site than the one that these starts are on."""
        plan = self._site.stored_plan
        stored = plan.web_starts() if plan else []
        return bool(stored and starts) and not may_share_secrets(stored[0], starts[0])
