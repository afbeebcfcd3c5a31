"""The tables of the setting `ignore_link`: findings that the user knows of, each with a reason."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from antcrawl.model.faults import from_old_url
from antcrawl.model.urls import WEB_SCHEMES, mask_link_passwords, normalize

EVERY_PAGE = "*"
RELATIVE = "./"  # begins the URL of a file, so that the table holds in any checkout


def check_ignored_link(table: Mapping[str, Any]) -> None:
    for key, value in table.items():
        if key not in ("url", "reason", "rule", "about"):
            raise ValueError(f"unknown key {key!r}; the keys are url, reason, rule and about")
        if not isinstance(value, str):
            raise ValueError(f"expected text as the {key}")
    if not table.get("url"):
        raise ValueError("each needs `url`, the link as a report gives it")
    if (table["url"] == EVERY_PAGE or "about" in table) and not table.get("rule"):
        raise ValueError(f"`about`, and the url {EVERY_PAGE!r}, need a `rule`")


def absolute_url(url: str, folder: str | os.PathLike[str]) -> str:
    return _url_of(folder) + url.removeprefix(RELATIVE) if url.startswith(RELATIVE) else url


def relative_url(url: str, folder: str | os.PathLike[str]) -> str:
    top = unquote(_url_of(folder))
    return RELATIVE + url.split("/", top.count("/"))[-1] if unquote(url).startswith(top) else url


class IgnoredLinks:
    def __init__(self, tables: Iterable[Mapping[str, Any]]) -> None:
        named = [(absolute_url(one["url"], os.curdir), one) for one in tables]
        self._reasons = {
            (_key(url), one.get("rule")): one.get("reason", "") for url, one in named if "about" not in one
        }
        self._about = {(_key(url), one["rule"], one["about"]) for url, one in named if "about" in one}
        self._written = {unquote(url) for url, _ in named}

    def is_written(self, url: str) -> bool:
        """Whether a table has this very URL, and not only one that stands for the same link."""
        return unquote(url) in self._written

    def reason_for(self, url: str, rule: str | None = None) -> str | None:
        """None unless a table names this URL and this rule. With no `rule`, it must name the link as a whole."""
        return self._reasons.get((_key(url), rule)) if self._reasons else None

    def names_path(self, path: str, rule: str, origins: Iterable[str]) -> bool:
        """Whether a table names a site's path, or a folder above it with `/*`. It may put an origin before that."""
        path = path.rstrip("/")
        folders = (path[:at] + "/*" for at, letter in enumerate(path + "/") if letter == "/")
        urls = [origin + one for one in (path, path + "/", *folders) for origin in ("", *origins)]
        return any(self.reason_for(url, one) is not None for url in urls for one in (None, rule))

    def has_table(self, url: str, rule: str | None = None, about: str | None = None) -> bool:
        """Whether a table has just these keys."""
        return (_key(url), rule) in self._reasons if about is None else (_key(url), rule, about) in self._about

    def covers(self, url: str, rule: str, arguments: Iterable[str]) -> bool:
        """Whether a table names a page's finding: by its page or any, its rule, and perhaps one of its arguments."""
        return any(
            (page, rule) in self._reasons or any((page, rule, about) in self._about for about in arguments)
            for page in (_key(url), EVERY_PAGE)
        )


def _url_of(folder: str | os.PathLike[str]) -> str:
    return Path(os.path.abspath(folder)).as_uri().removesuffix("/") + "/"


def _key(url: str) -> str:
    """People write `https://Example.com/café` as well as `https://example.com/caf%C3%A9`."""
    address, hash_sign, fragment = from_old_url(url)[0].partition("#")
    if address.lower().startswith(WEB_SCHEMES):
        address = normalize(address) or address
    return unquote(mask_link_passwords(address) + hash_sign + fragment, errors="surrogateescape")
