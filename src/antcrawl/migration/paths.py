"""Where each site of a comparison is, and the paths by which their URLs are compared."""

import re
from posixpath import commonpath
from typing import NamedTuple

from antcrawl.crawling.scope import prefix_of
from antcrawl.model.indexability import plain_url
from antcrawl.model.plan import Plan
from antcrawl.model.secrets import MARK_PREFIX
from antcrawl.model.urls import WEB_SCHEMES, host_of, origin_of, target_of

_FRONT_FILE = re.compile(r"/(?:index|default|home)(?:\.\w+)?$", re.IGNORECASE)


class Root(NamedTuple):
    """Where a site is. For a folder without an address, `origin` is its `file:` URL."""

    origin: str
    folder: str  # It begins and ends with a slash.

    @classmethod
    def of_url(cls, url: str) -> "Root":
        return cls(origin_of(url), target_of(prefix_of(url)))

    @classmethod
    def of_plan(cls, plan: Plan) -> "Root":
        if plan.mounts:
            prefix = plan.mounts[0].prefix
            return cls(prefix[:-1], "/") if prefix.startswith("file:") else cls.of_url(prefix)
        origin = origin_of(plan.starts[0])
        if plan.settings.get("scope", "prefix") != "prefix":
            return cls(origin, "/")
        folders = [cls.of_url(url).folder for url in plan.starts if site_of(url) == site_of(origin)]
        return cls(origin, commonpath(folders).rstrip("/") + "/")

    def __str__(self) -> str:
        return self.origin + self.folder


class Paths:
    """Turns a site's URLs into the paths that both sides share, and back."""

    def __init__(self, root: Root, other: Root) -> None:
        """If the two sites are in different folders, paths start at those folders."""
        self.root, self.origins = root, [root.origin]
        self.prefix = "" if root.folder == other.folder else root.folder[:-1]
        self.home = root.folder[len(self.prefix) :]
        self._sites = {site_of(root.origin)}

    def land_at(self, url: str) -> None:
        """Note where the site's start redirects to, since its pages have that scheme and host."""
        if url.startswith(WEB_SCHEMES) and origin_of(url) not in self.origins:
            self.origins.insert(0, origin_of(url))
            self._sites.add(site_of(url))

    def owns(self, url: str) -> bool:
        return site_of(url) in self._sites if url.startswith(WEB_SCHEMES) else url.startswith(self.root.origin + "/")

    def path_of(self, url: str) -> str | None:
        if url.startswith(self.origins[0] + "/"):
            target = url[len(self.origins[0]) :]
        elif self.owns(url):
            target = target_of(url)
        else:
            return None
        if MARK_PREFIX in target:  # One side's token must not be asked of the other, even by name.
            path, _, query = target.partition("?")
            target = f"{path}?{'&'.join(one for one in query.split('&') if MARK_PREFIX not in one)}".rstrip("?")
        if target == self.prefix:
            return "/"
        return target[len(self.prefix) :] if target.startswith(self.prefix + "/") else None

    def url_of(self, path: str) -> str:
        return self.origins[0] + self.prefix + path


def site_of(url: str) -> str:
    """A host and its `www.` twin are one site."""
    return host_of(url).removeprefix("www.")


def front_of(path: str) -> str:
    """Give one spelling for `/a`, `/a/` and `/a/index.php`."""
    return plain_url(_FRONT_FILE.sub("", path))
