"""Leads a full URL to the sources, where it is the address of one of the checked sites or of their repository.

A link stays an outside one wherever the sources cannot judge it: for another version, and for a part of the host that
something else may publish.
"""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, cached_property, partial
from typing import TYPE_CHECKING
from urllib.parse import unquote

from antcrawl.extract.code_hosts import GITHUB_VIEW, SOURCE_VIEW
from antcrawl.extract.registry import Role, format_of_path
from antcrawl.extract.resolver import Resolved
from antcrawl.model.plan import Plan, SiteRoot
from antcrawl.sources.folder import file_url
from antcrawl.sources.git.remotes import file_prefixes, is_at_tag
from antcrawl.support.workspace import Workspace

if TYPE_CHECKING:
    from antcrawl.sources.generators.site import Site

_START = re.compile(r"https?://(?:www\.)?")

_Finder = Callable[[str, str], Resolved | None]  # It takes what follows the prefix, and the fragment.


class OwnLinks:
    def __init__(
        self, plan: Plan, sites: Mapping[SiteRoot, Site], workspace: Workspace, is_spared: Callable[[str], bool]
    ) -> None:
        """`is_spared` says whether the user's options name a URL, which then stays as it is."""
        self._plan, self._sites, self._workspace, self._is_spared = plan, sites, workspace, is_spared
        self._is_at_tag = cache(is_at_tag)

    def resolve(self, url: str, fragment: str) -> Resolved | None:
        """Give where a normalised URL leads among the sources, or None if it is an outside link."""
        if not self._finders or not (start := _START.match(url)):
            return None
        rest = url[start.end() :]
        lower = rest.lower().partition("?")[0] + "/"
        if not lower.startswith(self._prefixes) or self._is_spared(url):
            return None
        if fragment and self._is_spared(f"{url}#{fragment}"):
            return None
        found = [find(rest[len(prefix) - 1 :], fragment) for prefix, find in self._finders if lower.startswith(prefix)]
        # Several sites may share a host.
        return next((one for one in found if one and not one.fault), found[0])

    @cached_property
    def _prefixes(self) -> tuple[str, ...]:
        return tuple(prefix for prefix, _ in self._finders)

    @cached_property
    def _finders(self) -> list[tuple[str, _Finder]]:
        return sorted(self._find_prefixes(), key=lambda pair: -len(pair[0]))

    def _find_prefixes(self) -> Iterator[tuple[str, _Finder]]:
        for mount in self._plan.mounts:
            for prefix in file_prefixes(mount.folder) if mount.is_checkout else ():
                yield prefix.lower(), partial(self._in_repository, mount.folder)
        for root, site in self._sites.items():
            from antcrawl.sources.navigation.addresses import address_of, at_own_address
            from antcrawl.sources.navigation.navigation import navigation_of

            if address := address_of(root.generator, site):
                navigation = navigation_of(self._plan.sites, self._workspace)
                yield _START.sub("", address, 1).lower(), partial(at_own_address, navigation, site, address)

    def _in_repository(self, top: str, link: str, fragment: str) -> Resolved | None:
        address = unquote(link.partition("?")[0])
        path = os.path.normpath(os.path.join(top, address.lstrip("/")))
        if not self._workspace.stays_in(path, top) or re.search(r"[{}<*$]", address):
            return None
        if not self._workspace.exists(path) and self._is_at_tag(top):
            return None
        if format_of_path(path).role is Role.PAGE:  # A code host shows its text, where a fragment names lines.
            fragment = ""
        is_in_site = fragment and any(site.owns(path) for site in self._sites.values())
        view = SOURCE_VIEW if "plain=1" in link else GITHUB_VIEW if is_in_site else ""
        return Resolved(f"{file_url(path)}{'/' * (path == top)}{view}#{fragment}")
