"""Warnings about links that are never requested, from how they are written."""

import re
from urllib.parse import unquote

from antcrawl.model.links import EMPTY
from antcrawl.model.patterns import lazy_pattern
from antcrawl.report.data import LinkWarning

_EMPTY = LinkWarning("empty-target", "the link has no target, so it leads back to its own page")
_ADDRESS = r'(?:[^\s@<>()\[\],;:/"]+|"[^"]*")@(?:(?:[\w-]+\.)+[\w-]+|localhost|\[[\w:.]+\])'
_RECIPIENT = lazy_pattern(rf"{_ADDRESS}|[^<>]*<{_ADDRESS}>")


def written_warnings(url: str) -> list[LinkWarning]:
    if url == EMPTY:
        return [_EMPTY]
    if url.startswith("mailto:") and not url.endswith("…") and (problem := _mailto_problem(url)):
        return [LinkWarning("malformed-mailto", problem)]
    return []


def _mailto_problem(url: str) -> str | None:
    addresses, _, fields = url.removeprefix("mailto:").partition("?")
    recipients = list(filter(None, map(str.strip, re.split("[,;]", unquote(addresses)))))
    if not recipients:
        return None if fields else "it names no address"  # a link for sharing has only a subject and a body
    wrong = next((recipient for recipient in recipients if not _RECIPIENT.fullmatch(recipient)), None)
    return wrong and f"{wrong[:100]!r} is not a mail address"
