"""Chooses the files whose menus and redirects a check of a folder reads, besides its pages."""

import re

from antcrawl.config.exclusions import first_match
from antcrawl.config.settings import Settings
from antcrawl.model.plan import Plan
from antcrawl.sources.folder import url_path
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.ignore_rules import ExcludedPaths
from antcrawl.sources.navigation.navigation import navigation_of
from antcrawl.sources.starts import Starts


def navigation_starts(plan: Plan, starts: Starts, settings: Settings) -> list[str]:
    """Give the URLs of those that lie in a named folder, or belong to a site whose pages all do."""
    navigation, excluded = navigation_of(plan.sites, starts.workspace), ExcludedPaths(settings.exclude_path)
    include, known, urls = list(map(re.compile, settings.include)), set(plan.starts), []
    for path in sorted(navigation.files):
        site = navigation.site_of(path)
        tops = [one for one in starts.folders if is_within(path, one) or (site and is_within(site.sources, one))]
        mount = next((one for one in plan.mounts if one.is_repository and is_within(path, one.folder)), None)
        if mount and tops and not excluded.matches(path, tops[0]):
            name = url_path(relative(path, mount.folder))
            if not include or first_match(include, name) or first_match(include, "/" + name):
                urls.append(mount.prefix + name)
    return [url for url in urls if url not in known]
