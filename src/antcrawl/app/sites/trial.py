"""Tries a site's address and login before a run, and explains a fault at the field that can mend it."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from antcrawl.app.gates import Gate, find_gates
from antcrawl.app.inspecting import LoginTrial, try_login
from antcrawl.app.sites.form import CONTROLS, BadFields, Start, as_login_fields, options_of, quoted
from antcrawl.app.sites.launching import folder_options
from antcrawl.app.sites.logins import SiteLogin
from antcrawl.config import traits
from antcrawl.config.settings import options_with
from antcrawl.model.result import Reason, describe_status
from antcrawl.model.urls import host_of, hostname_of, may_share_secrets, typed_url
from antcrawl.support.errors import AntcrawlError, LoginFault

# Only these decide whether a request gets through. The others could write files or take ports.
_OF_ACCESS = options_with(traits.LOGIN | traits.ACCESS)
# These also bind the search for a login, which requests more than the address.
_OF_A_SEARCH = options_with(traits.RESTRAINS)
_MOST_CLOSED_PAGES = 5
_NO_ANSWER = {
    Reason.DNS: "No site named {name} was found. Check the spelling.",
    Reason.CONNECTION: "Nothing answers at {host}: {why}.",
    Reason.TIMEOUT: f"No answer came from {{host}} in time. Try again, or raise {quoted('timeout')}.",
    Reason.TLS: (
        "No secure connection to {host} could be made: {why}. "
        f"If you trust the site, turn on {quoted('insecure')}. If it has no https, begin the address with http://."
    ),
}
_NO_FORM = (
    "No form with a user and a password was found there. "
    f"If scripts do the login, log in with a browser and put its Cookie line in {quoted('header')}."
)
_NO_LOGIN = (
    "No page near the address asks for a login, so the password could not be tried. Enter the page with its form."
)
_Names = tuple[str, str] | None


async def try_start(
    asked: Start, stored: Mapping[str, object], auth_hosts: list[str], folder: Path, is_new_login: bool = True
) -> tuple[Start, _Names]:
    """Return the form as it works, and the names of the fields in the site's login form. It raises `BadFields`.

    A user and password come as `auth`, and go into that form if there is one. `stored` are its plan's settings,
    and `auth_hosts` the other hosts that share this address's login. A new login is proved on other pages if the
    address is public.
    """
    if not asked.fields["url"]:  # a check of files
        return asked, None
    try:
        merged = {name: value for name, value in stored.items() if name not in CONTROLS}
        shared = folder_options(folder, asked.fields["mode"])
        login = SiteLogin([asked.fields["url"]], asked.fields.get("login_url", ""), auth_hosts, asked.secrets)
        merged |= login.applied_to(shared) | options_of(asked.fields)
        if "auth" in asked.secrets:  # It is not known yet whether they are for a form.
            merged["auth"] = SiteLogin(login.starts).applied_to(shared).get("auth")
        # It gets a loop of its own, since a large page would hold up the views.
        options = {name: merged[name] for name in _OF_ACCESS if merged.get(name)} | {"render": "off"}
        limits = {name: merged[name] for name in _OF_A_SEARCH if merged.get(name)}
        trial = _try(asked, options, limits if is_new_login else None)
        return await asyncio.to_thread(asyncio.run, trial)
    except BadFields:
        raise
    except AntcrawlError as error:
        raise BadFields({"url": str(error)}) from None


async def _try(asked: Start, options: dict[str, object], limits: dict[str, object] | None) -> tuple[Start, _Names]:
    """With `limits`, it may search the site for the pages that need the login."""
    url, secrets = asked.fields["url"], asked.secrets
    login_url = str(options.pop("login_url", "")) or None
    login_fields = options.pop("login_field", None)
    names, closed = None, list[str]()
    if "auth" in secrets:
        first = await try_login(login_url or url, options)
        if first.fault is LoginFault.UNREACHABLE:
            raise BadFields({"login_url" if login_url else "url": _unreachable(login_url or url, first)})
        if limits is not None and (login_url or first.fault is None):
            gates = await find_gates(url, options | limits)
            own_form = login_url or (url if first.form else None)
            found, closed = _chosen_login(url, gates, own_form)
            if asked.needs_proof and not (found or closed):
                raise BadFields({"login_url": _NO_LOGIN})
            if found and not own_form:
                login_url, first = found, await try_login(found, options)
        if login_url or first.login_url or (first.form and first.scheme != "basic"):
            if first.form is None:
                raise BadFields({"login_url": _NO_FORM})
            login_url, names = login_url or first.login_url or url, first.form
            secrets = as_login_fields(secrets, names)
        else:
            options["auth"] = secrets["auth"]
    if login_fields := secrets.get("login_field", "").splitlines() or login_fields:
        options |= {"login_url": login_url, "login_field": login_fields}
    elif login_url:
        raise BadFields({"user": "Enter the user and password for the login page."})
    trial = await try_login(url, options, closed)
    if trial.fault:
        raise BadFields(_explain(url, trial, bool(login_fields or "auth" in options)))
    fields = asked.fields | ({"login_url": login_url} if login_url and names else {})
    return replace(asked, fields=fields, secrets=secrets), names


def _chosen_login(url: str, gates: list[Gate], form: str | None) -> tuple[str | None, list[str]]:
    """Give the login page, or None for basic authentication, and some pages that this login should open.

    `form` is a login page that is known already. No other host's form is chosen, since any link may lead to one.
    """
    hosts = [url, typed_url(form)] if form else [url]
    own = [gate for gate in gates if any(may_share_secrets(host, gate.login_url or url) for host in hosts)]
    if gates and not (own or form):
        page = (gates[0].login_url or "").partition("?")[0]
        raise BadFields({"login_url": f"The only login that was found is on another host. To use it, enter {page}"})
    own.sort(key=lambda gate: (not gate.is_closed, len(gate.url), gate.url))
    form = form or (own[0].login_url if own else None)
    closed = [gate.url for gate in own if gate.is_closed and bool(gate.login_url) == bool(form)]
    return form, closed[:_MOST_CLOSED_PAGES]


def _explain(url: str, trial: LoginTrial, has_login: bool) -> dict[str, str]:
    if trial.fault is LoginFault.UNREACHABLE:
        return {"url": _unreachable(url, trial)} if trial.reason or trial.status else {"login_url": trial.message}
    if trial.status == 403 and not (has_login or trial.form):
        advice = f"If it needs a login, fill in {quoted('user')} and {quoted('password')}, or {quoted('header')}."
        return {"url": f"The site turns antcrawl away ({trial.message}). {advice}"}
    if trial.scheme not in (None, "basic") and not trial.form:
        return {"header": f"The site asks for a login of the kind “{trial.scheme}”. Give its Authorization line here."}
    if not has_login:
        return {"user": "This site asks for a login. Enter the user and password."}
    if trial.fault is LoginFault.NO_FORM:
        return {"login_url": _NO_FORM}
    if trial.fault is LoginFault.WRONG_FIELDS:
        advice = f"Log in with a browser and put its Cookie line in {quoted('header')}."
        return {"login_url": f"The login form wants more than a user and a password. {advice}"}
    if trial.fault is LoginFault.INSECURE:
        return {"login_url": trial.message}
    if trial.fault is LoginFault.NO_ACCESS:
        advice = "Check the user and password, and that this user may open it."
        return {"password": f"The address still asks for a login. {advice}"}
    return {"password": f"The site refused this user and password ({trial.message})."}


def _unreachable(url: str, trial: LoginTrial) -> str:
    host = host_of(url)
    if trial.reason is Reason.DNS and trial.is_uncertain:
        return f"The name {hostname_of(host)} could not be looked up. Check the network, and try again."
    if trial.reason in _NO_ANSWER:
        return _NO_ANSWER[trial.reason].format(name=hostname_of(host), host=host, why=trial.message)
    is_status = trial.status and trial.message == describe_status(trial.status)
    return f"The address {'answers' if is_status else 'cannot be read:'} {trial.message}."
