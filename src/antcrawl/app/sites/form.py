"""Converts between the fields of a site's form and a command's options. Values are validated as those of flags are."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from urllib.parse import unquote

from antcrawl.app.sites.history import PERIODS
from antcrawl.config import traits
from antcrawl.config.options import OptionError, convert, flag_of
from antcrawl.config.settings import OPTIONS, Settings, options_with
from antcrawl.crawling.secret_marks import revealed
from antcrawl.crawling.start_secrets import hide_in_starts
from antcrawl.model.plan import Plan
from antcrawl.model.secrets import MARK_PREFIX, Secret
from antcrawl.model.urls import may_share_secrets, split_userinfo, typed_url
from antcrawl.support.errors import UsageError

CONTROLS = {
    "url": "Address",
    "name": "Name",
    "schedule": "Schedule",
    "scope": "How far",
    "mode": "What to do",
    "user": "User",
    "password": "Password",
    "login_url": "Login page",
    "max_pages": "Most pages",
    "depth": "Most clicks from the start",
    "host_concurrency": "Requests at once",
    "delay": "Seconds between requests",
    "include": "Follow only",
    "exclude": "Never request",
    "header": "Headers",
    "robots": "Obey robots.txt",
    "order": "Order",
    "timeout": "Seconds to wait for an answer",
    "user_agent": "User agent",
    "no_external": "Skip links to other sites",
    "no_fragments": "Skip #fragments",
    "assets": "Keep images, styles and scripts",
    "audit": "Audit the pages",
    "sitemap": "Also start from the sitemap",
    "render": "Run scripts on empty pages",
    "insecure": "Accept bad certificates",
    "allow_private": "Allow private addresses",
}
SECRET_FIELDS = [name for name in options_with(traits.IN_FORM) if OPTIONS[name].traits & traits.SECRET]
_FIELDS = [name for name in options_with(traits.IN_FORM) if name not in SECRET_FIELDS]
_OF_THE_SITE = ("name", "schedule", "user", "password", "forget_login", "try_first", "anyway", "run", "again")
_LOGINS = {"auth", "login_field"}
_LONGEST_NAME = 100
_AUTO_IF_TICKED = ("sitemap", "render")


class BadFields(UsageError):
    def __init__(self, fields: dict[str, str], retyped: Mapping[str, str] = {}) -> None:
        """`retyped` are values for the form to show in place of those that were sent."""
        super().__init__("; ".join(f"{name}: {problem}" for name, problem in fields.items()))
        self.fields, self.retyped = fields, retyped


@dataclass(frozen=True)
class Start:
    fields: dict[str, str]  # These decide a run. They hold no secret but one that is part of the address.
    secrets: dict[str, str]
    name: str
    schedule: str
    needs_proof: bool = False  # Its user and password were given without saying whether they are for a form.


def quoted(control: str) -> str:
    return f"“{CONTROLS[control]}”"


def read_url(text: str) -> str:
    if not text.strip():
        raise BadFields({"url": "Enter an address, such as example.com."})
    try:
        return typed_url(text)
    except UsageError as error:
        raise BadFields({"url": str(error)}) from None


def read_start(fields: Mapping[str, str], of_files: bool = False) -> Start:
    """Validate a form. With `of_files`, it is that of a stored check of a folder, which has no address."""
    known = {"url", "mode", *_FIELDS, *SECRET_FIELDS, *_OF_THE_SITE}
    problems = dict.fromkeys(fields.keys() - known, "no such field")
    url, userinfo, mode = "", None, fields.get("mode") or "check"
    try:
        url, userinfo = ("", None) if of_files else split_userinfo(read_url(fields.get("url", "")))
    except BadFields as error:
        problems |= error.fields
    if mode not in ("check", "crawl"):
        problems["mode"] = "expected check or crawl"
    if (schedule := fields.get("schedule", "")) and schedule not in PERIODS:
        problems["schedule"] = f"expected {' or '.join(PERIODS)}"
    if len(name := " ".join(fields.get("name", "").split())) > _LONGEST_NAME:
        problems["name"] = f"a name may have {_LONGEST_NAME} characters at most"
    kept = {"url": url, "mode": mode}
    for option in _FIELDS:
        if mode in OPTIONS[option].commands and (values := _values(option, fields.get(option, ""), problems)):
            kept[option] = "\n".join(values)
    secrets = _secrets(fields, problems)
    if userinfo:
        secrets["auth"] = unquote(userinfo if ":" in userinfo else userinfo + ":")
    if problems:
        raise BadFields(problems)
    return Start(kept, secrets, name, schedule, bool(fields.get("user", "").strip()))


def is_on(fields: Mapping[str, str], name: str) -> bool:
    return fields.get(name, "").lower() in ("true", "1")


def wants_trial(fields: Mapping[str, str]) -> bool:
    """Tell whether to try the address first. A login page needs that, to learn the names of its fields."""
    has_form_login = bool(fields.get("login_url") and (fields.get("user") or fields.get("auth")))
    return has_form_login or (is_on(fields, "try_first") and not is_on(fields, "anyway"))


def options_of(fields: Mapping[str, str]) -> dict[str, object]:
    """Convert fields that `read_start` has passed."""
    given = {name: fields[name] for name in _FIELDS if fields.get(name)}
    return {
        name: convert(name, OPTIONS[name], text.splitlines() if OPTIONS[name].many else text)
        for name, text in given.items()
    }


def flags_of(fields: Mapping[str, str], command: str) -> list[str]:
    """Give the fields as flags. The login page is left out, since it goes with the rest of the site's login."""
    flags = []
    for name, value in options_of(fields).items():
        if command in OPTIONS[name].commands and value is not False and name != "login_url":
            flag = flag_of(name)
            flags += [flag] if value is True else [f"{flag}={one}" for one in fields[name].split("\n")]
    return flags


def fields_in(plan: Plan) -> dict[str, str]:
    """Fill in the form for a store that was made elsewhere."""
    fields = {
        "url": "" if plan.mounts or not plan.starts else _with_values(plan.starts[0], plan.secrets),
        "mode": plan.mode,
    }
    for name in _FIELDS:
        if (value := plan.settings.get(name)) is not None:
            values = value if isinstance(value, list | tuple) else [value]
            fields[name] = "\n".join("true" if one is True else str(one) for one in values)
    return fields


def shown_address(url: str) -> str:
    """Give a site's address with marks in place of its secrets, as screens and the form have it."""
    return hide_in_starts([url])[0][0]


def with_saved_secrets(fields: Mapping[str, str], saved_url: str) -> dict[str, str]:
    """Put back the secrets whose marks were left in the form's address, unless it is now on another host."""
    url = fields.get("url", "")
    if MARK_PREFIX not in url or not may_share_secrets(saved_url, read_url(url)):
        return dict(fields)
    return {**fields, "url": _with_values(url, hide_in_starts([saved_url])[1])}


def _with_values(url: str, secrets: list[Secret]) -> str:
    return revealed(url, {secret.mark: secret.value for secret in secrets}.get)


def changed_fields(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
    def values(fields: Mapping[str, str]) -> dict[str, object]:
        return Settings.of(options_of(fields)).non_default() | {name: fields.get(name) for name in ("url", "mode")}

    old, new = values(before), values(after)
    return {name for name in old | new if old.get(name) != new.get(name)}


def merged_edits(was: Mapping[str, str], sent: Mapping[str, str], saved: Mapping[str, str]) -> dict[str, str]:
    """Give a form that `was` opened earlier, with what has been saved since. A field that both changed is an error."""

    def changes(before: Mapping[str, str], after: Mapping[str, str]) -> set[str]:
        settings = ({name: one[name] for name in one if name not in ("user", "password")} for one in (before, after))
        old, new = (read_start(one, of_files=not saved.get("url")) for one in settings)
        own = {name for name in ("name", "schedule") if getattr(old, name) != getattr(new, name)}
        return changed_fields(old.fields, new.fields) | own

    theirs, mine = changes(was, saved), changes(was, sent)
    if any(sent.get(name) for name in ("user", "password", *SECRET_FIELDS)):
        mine |= {"url", "login_url"}  # A login goes only where its form showed that it would.
    merged = {**sent, **{name: saved.get(name, "") for name in theirs - mine}}
    if clashes := theirs & mine & changes(saved, sent):
        now = {name: " ".join(saved.get(name, "").split()) for name in clashes}
        problems = {
            name: f"Since you opened this form, this has been {f'set to “{value}”' if value else 'cleared'} elsewhere."
            " Save again to replace that."
            for name, value in now.items()
        }
        raise BadFields(problems, merged | {"was": json.dumps(saved)})
    return merged


def leaves_host(before: Mapping[str, str], after: Mapping[str, str]) -> bool:
    """Whether the new address or login page is one that the login for the old ones was not given for."""
    old_url, new_url, new_page = before.get("url"), after.get("url"), after.get("login_url")
    if old_url and new_url and not may_share_secrets(old_url, new_url):
        return True
    known = [typed_url(url) for url in (old_url, before.get("login_url")) if url]
    return bool(known and new_page) and not any(may_share_secrets(url, typed_url(new_page or "")) for url in known)


def without_old_login_page(before: Mapping[str, str], asked: Start) -> Start:
    """Drop a login page that was left in the form from the old address, unless it is on the new one's host."""
    url, page = asked.fields["url"], asked.fields.get("login_url")
    is_left_over = page and page == before.get("login_url") and not may_share_secrets(url, typed_url(page))
    if not (url and is_left_over) or may_share_secrets(before["url"], url):
        return asked
    return replace(asked, fields={name: value for name, value in asked.fields.items() if name != "login_url"})


def as_login_fields(secrets: Mapping[str, str], names: tuple[str, str]) -> dict[str, str]:
    """Move the user and password from basic authentication to a login form's fields of these names."""
    user, _, password = secrets["auth"].partition(":")
    others = {name: value for name, value in secrets.items() if name != "auth"}
    return others | {"login_field": f"{names[0]}={user}\n{names[1]}={password}"}


def user_and_password_in(secrets: Mapping[str, str]) -> tuple[str, str] | None:
    if "login_field" in secrets:
        user, password = (line.partition("=")[2] for line in secrets["login_field"].split("\n"))
        return user, password
    user, colon, password = secrets.get("auth", "").partition(":")
    return (user, password) if colon else None


def merged_secrets(known: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """Add the given secrets. A new user and password replace the old ones, in either form."""
    replaced = _LOGINS if given.keys() & _LOGINS else set()
    return {name: value for name, value in known.items() if name not in replaced} | dict(given)


def read_secrets(fields: Mapping[str, str]) -> dict[str, str]:
    problems: dict[str, str] = {}
    secrets = _secrets(fields, problems)
    if problems:
        raise BadFields(problems)
    return secrets


def _secrets(fields: Mapping[str, str], problems: dict[str, str]) -> dict[str, str]:
    found = {name: _values(name, fields.get(name, ""), problems) for name in SECRET_FIELDS}
    secrets = {name: "\n".join(values) for name, values in found.items() if values}
    user, password = fields.get("user", "").strip(), fields.get("password", "")
    if ":" in user or not user.isprintable():
        problems["user"] = "a user name cannot hold a colon or a line break"
    elif any(character in password for character in "\0\r\n"):
        problems["password"] = "a password cannot hold a line break"
    elif user:
        secrets["auth"] = f"{user}:{password}"
    elif password:
        problems["user"] = "enter the user that this password belongs to"
    return secrets


def _values(name: str, text: str, problems: dict[str, str]) -> list[str]:
    if name in _AUTO_IF_TICKED and text.lower() in ("true", "false"):
        text = "auto" if text.lower() == "true" else ""
    values = [value.strip() for value in (text.splitlines() if OPTIONS[name].many else [text]) if value.strip()]
    try:
        for value in values:
            if "\0" in value:
                raise UsageError("holds a null character")
            convert(name, OPTIONS[name], value)
            if name in ("sitemap", "login_url") and value != "auto" and split_userinfo(typed_url(value))[1]:
                raise UsageError("this address is saved, so it cannot hold a password")
    except UsageError as error:
        problems[name] = error.problem if isinstance(error, OptionError) else str(error)
        return []
    return values
