"""Marks the links that fail for one cause, such as a deleted folder or a lapsed domain.

Each stays a link of its own, so that baselines and the JSON report know it. Reports for people show a group as one.
"""

import os
import posixpath
from collections import defaultdict
from collections.abc import Iterator

from antcrawl.index.addresses import is_on_disk, path_of
from antcrawl.index.index import Index
from antcrawl.model.faults import LinkFault
from antcrawl.model.finding import MIN_SHARED
from antcrawl.model.packing import clean_text
from antcrawl.model.report import Group, Link
from antcrawl.model.result import Reason, Verdict
from antcrawl.model.urls import host_of

_OF_THE_HOST = (Reason.DNS, Reason.CONNECTION, Reason.TLS)
_OWN_CAUSES = (LinkFault.NO_BASE, LinkFault.FIXTURE, LinkFault.OTHER_SITE)  # Their messages name the cause.


def group_links(links: list[Link], index: Index) -> None:
    """Set `Link.group`. New links stay apart from those that a baseline knows."""
    failing = [link for link in links if link.verdict in (Verdict.BROKEN, Verdict.UNVERIFIED) and not link.cause]
    by_cause: defaultdict[tuple[object, ...], list[Link]] = defaultdict(list)
    for link in failing if len(failing) >= MIN_SHARED else ():
        for rank, cause in _causes_of(link, index):
            by_cause[rank, cause, link.verdict, link.baseline or ""].append(link)
    for key in sorted(by_cause):
        if len(left := [link for link in by_cause[key] if not link.group]) >= MIN_SHARED:
            group = Group(str(key[1]), len(left))
            for link in left:
                link.group = group


def _causes_of(link: Link, index: Index) -> Iterator[tuple[int, str]]:
    """Give what may be a link's cause, each with a rank. A lower rank explains more."""
    if link.reason is Reason.UNKNOWN_RULES or link.fault in _OWN_CAUSES:
        yield 0, link.message
    elif link.reason in _OF_THE_HOST:
        yield 0, f"{host_of(link.redirected_to or link.url)} fails as a whole: {link.message}"
    elif link.verdict is Verdict.BROKEN and is_on_disk(link) and (first := next(iter(link.sources), None)):
        if link.reason is Reason.MISSING_FILE and (folder := _missing_folder(link, first.page, first.raw, index)):
            yield 1, folder
        yield 2, f"{first.raw} fails alike in several files named {os.path.basename(first.page)}"


def _missing_folder(link: Link, page: str, raw: str, index: Index) -> str | None:
    """Name the outermost folder of the link's path that does not exist, on disk or on the page's site."""
    if link.fault == LinkFault.NO_PAGE and raw.startswith("/"):
        site = index.sites.site_of(os.path.abspath(page))
        section = site.missing_section(posixpath.dirname(raw.partition("#")[0].rstrip("/"))) if site else None
        return section and f"the site has nothing under {section}"
    missing, folder = None, os.path.dirname(path_of(link.url).rstrip("/"))
    while not link.fault and not index.workspace.exists(folder) and folder != missing:
        missing, folder = folder, os.path.dirname(folder)
    mount = index.plan.mount_of(link.url)
    if not (missing and mount and missing.startswith(mount.folder + os.sep)):
        return None
    return f"there is no folder {clean_text(os.path.relpath(missing, mount.folder))}"
