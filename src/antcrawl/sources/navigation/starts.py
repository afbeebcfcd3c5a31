"""Chooses the files whose menus and redirects a check of a folder reads, besides its pages."""

import os
import re
from collections.abc import Iterator

from antcrawl.config.exclusions import first_match
from antcrawl.config.settings import Settings
from antcrawl.model.plan import Mount, Plan
from antcrawl.sources.folder import url_path
from antcrawl.sources.ignore_rules import ExcludedPaths
from antcrawl.sources.starts import Starts


def navigation_starts(plan: Plan, starts: Starts, settings: Settings) -> list[str]:
    """Give the URLs of those that lie in a named folder, or belong to a site whose pages all do."""
    excluded, include = ExcludedPaths(settings.exclude_path), list(map(re.compile, settings.include))
    named, urls = tuple(os.path.join(folder, "") for folder in starts.folders), []
    for path, pages, mount in _candidates(plan, starts):
        name = url_path(os.path.relpath(path, mount.folder))
        is_named = path.startswith(named) or os.path.join(pages, "").startswith(named)
        is_included = not include or first_match(include, name) or first_match(include, "/" + name)
        if is_named and is_included and not excluded.matches(path, starts.folders[0]):
            urls.append(mount.prefix + name)
    return sorted(set(urls).difference(plan.starts))


def _candidates(plan: Plan, starts: Starts) -> Iterator[tuple[str, str, Mount]]:
    """Yield each file, the folder of its site's pages, and its mount."""
    for mount in plan.mounts:
        # Below a base path, a rule may be written with that path or without.
        is_at_root = mount.is_root and (mount.prefix.startswith("file:") or mount.prefix.count("/") == 3)
        if is_at_root and starts.workspace.is_file(path := os.path.join(mount.folder, "_redirects")):
            yield path, mount.folder, mount
    if plan.sites:
        from antcrawl.sources.navigation.navigation import navigation_of

        navigation = navigation_of(plan.sites, starts.workspace)
        for mount in (mount for mount in plan.mounts if mount.is_repository):
            for path in (path for path in navigation.files if path.startswith(os.path.join(mount.folder, ""))):
                site = navigation.site_of(path)
                yield path, site.sources if site else path, mount
