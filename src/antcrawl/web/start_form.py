"""From the fields of the start form to a command. Values are validated as those of flags are."""

from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import unquote

from antcrawl.config.options import OptionError, convert, flag_of
from antcrawl.config.settings import OPTIONS
from antcrawl.model.errors import UsageError
from antcrawl.model.urls import split_userinfo, typed_url
from antcrawl.web.asking import BadFields
from antcrawl.web.launching import STORE

SECRET_FIELDS = ("auth", "header")
# Never add an option that names a file or a program: the browser must not choose what is read or run.
_FIELDS = (
    *("scope", "depth", "max_pages", "include", "exclude", "host_concurrency", "delay", "timeout", "robots", "order"),
    *("user_agent", "no_external", "no_fragments", "assets", "insecure", "allow_private", "sitemap", "render"),
)
_SWITCHED_VALUES = {"sitemap": "auto", "render": "auto"}  # check boxes in the form


@dataclass(frozen=True)
class Start:
    mode: str
    url: str
    words: list[str]
    secrets: dict[str, str]


def read_url(text: str) -> str:
    if not text.strip():
        raise BadFields({"url": "Enter an address, such as example.com."})
    try:
        return typed_url(text)
    except UsageError as error:
        raise BadFields({"url": str(error)}) from None


def read_start(fields: Mapping[str, str]) -> Start:
    problems = dict.fromkeys(fields.keys() - {"url", "mode", *_FIELDS, *SECRET_FIELDS}, "no such field")
    url, userinfo, mode = "", None, fields.get("mode") or "check"
    try:
        url, userinfo = split_userinfo(read_url(fields.get("url", "")))
    except BadFields as error:
        problems |= error.fields
    if mode not in ("check", "crawl"):
        problems["mode"] = "expected check or crawl"
    words = [mode, url, "--store", STORE]
    for name in _FIELDS:
        if mode in OPTIONS[name].commands:
            words += _words(name, fields.get(name, ""), problems)
    secrets = _secrets(fields, problems)
    if userinfo:
        secrets["auth"] = unquote(userinfo if ":" in userinfo else userinfo + ":")
    if problems:
        raise BadFields(problems)
    return Start(mode, url, words, secrets)


def read_secrets(fields: Mapping[str, str]) -> dict[str, str]:
    problems: dict[str, str] = {}
    secrets = _secrets(fields, problems)
    if problems:
        raise BadFields(problems)
    return secrets


def _secrets(fields: Mapping[str, str], problems: dict[str, str]) -> dict[str, str]:
    found = {name: _values(name, fields.get(name, ""), problems) for name in SECRET_FIELDS}
    return {name: "\n".join(values) for name, values in found.items() if values}


def _words(name: str, text: str, problems: dict[str, str]) -> list[str]:
    if name in _SWITCHED_VALUES and text.lower() in ("true", "false"):
        text = _SWITCHED_VALUES[name] * (text.lower() == "true")
    values = _values(name, text, problems)
    if OPTIONS[name].kind is bool:
        return [flag_of(name) for value in values if convert(name, OPTIONS[name], value)]
    return [f"{flag_of(name)}={value}" for value in values]


def _values(name: str, text: str, problems: dict[str, str]) -> list[str]:
    values = [value.strip() for value in (text.splitlines() if OPTIONS[name].many else [text]) if value.strip()]
    try:
        for value in values:
            if "\0" in value:
                raise UsageError("holds a null character")
            convert(name, OPTIONS[name], value)
            if name == "sitemap" and value != "auto":
                typed_url(value)
    except UsageError as error:
        problems[name] = error.problem if isinstance(error, OptionError) else str(error)
        return []
    return values
