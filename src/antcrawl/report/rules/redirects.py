"""Warnings about a link that works only through redirects."""

from collections.abc import Iterator

from antcrawl.model import need
from antcrawl.model.plan import Plan
from antcrawl.model.urls import host_of
from antcrawl.report.data import LinkWarning
from antcrawl.report.destinations import Destination

_LONG_CHAIN = 4  # http to https to www to a language is three, and ordinary
_PERMANENT = (301, 308)
# Permalink services and URL shorteners: they exist to redirect, so a link to one needs no update.
_FORWARDERS = frozenset(
    {"doi.org", "dx.doi.org", "hdl.handle.net", "purl.org", "w3id.org", "n2t.net", "aka.ms", "go.microsoft.com"}
    | {"youtu.be", "discord.gg", "t.co", "bit.ly", "amzn.to"}
)


def moved_permanently(new_url: str) -> LinkWarning:
    return LinkWarning("permanent-redirect", f"moved permanently to {new_url}")


def redirect_warnings(url: str, end: Destination, plan: Plan) -> Iterator[LinkWarning]:
    """For a link that passed at least one redirect."""
    if end.passed[0].needs & need.START or plan.mount_of(url) or host_of(url) in _FORWARDERS:
        return
    moved_to = url
    for hop in end.passed:
        if hop.result is None or hop.result.status not in _PERMANENT:
            break  # the target of a temporary redirect is not the link's new address
        moved_to = hop.result.location or moved_to
    if not _is_respelling(url, moved_to):
        yield moved_permanently(moved_to)
    if len(end.passed) >= _LONG_CHAIN:
        yield LinkWarning("long-redirect-chain", f"takes {len(end.passed)} redirects")


def _is_respelling(url: str, moved_to: str) -> bool:
    """A slash at the end, or an added query, is not worth an edit."""
    (path, _, query), (new_path, _, new_query) = url.partition("?"), moved_to.partition("#")[0].partition("?")
    return path.rstrip("/") == new_path.rstrip("/") and query in new_query
