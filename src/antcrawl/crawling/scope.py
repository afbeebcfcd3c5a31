"""Which pages have their links followed. The scope comes from roots: the starts, and the URLs they redirect to.

A host and its `www.` twin are one site, so hosts and prefixes are kept and compared without that label.
"""

import re
from collections.abc import Iterable
from urllib.parse import unquote

from antcrawl.model.domains import domain_of
from antcrawl.model.plan import Plan
from antcrawl.model.secrets import marks_in
from antcrawl.model.urls import LOCAL_HOST, WEB_SCHEMES, folder_of, host_of

_MAX_GRANTED = 32  # Each request carries them.
_FILE_NAME = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,5}$")


class Scope:
    def __init__(self, kind: str, plan: Plan, roots: Iterable[str] = ()) -> None:
        self.kind = kind
        self._plan = plan
        self._roots: dict[str, None] = {}
        self._prefixes: dict[str, set[str]] = {}  # by host
        self._domains: set[str] = set()
        self.granted_marks: dict[str, tuple[str, ...]] = {}  # By host: the secrets in the roots that are no starts.
        for start in plan.starts:
            self.add_root(start)
        self.granted_marks.clear()
        for root in roots:
            self.add_root(root)

    def add_root(self, url: str) -> bool:
        """True if the root is new."""
        if url in self._roots:
            return False
        self._roots[url] = None
        host = self._plan.host_key(url)
        prefixes = self._prefixes.setdefault(host.removeprefix("www."), set())
        if host == LOCAL_HOST:
            return True
        if self._plan.secrets and len(granted := self.granted_marks.get(host, ())) < _MAX_GRANTED:
            self.granted_marks[host] = granted + marks_in(url)
        prefixes.add(unquote(prefix_of(_without_www(url, host))))
        if self.kind == "domain":
            self._domains.add(domain_of(host))
        return True

    def owns(self, host: str) -> bool:
        """Is this one of the site's own hosts, as opposed to an outside one?"""
        return host.removeprefix("www.") in self._prefixes or (
            self.kind == "domain" and domain_of(host) in self._domains
        )

    def follows_host(self, host: str) -> bool:
        return self.kind == "any" or self.owns(host)

    def contains(self, url: str, host: str) -> bool:
        if url in self._roots:
            return True
        if self.kind == "page":
            return False
        if host == LOCAL_HOST:
            return False  # every page to be read from disk is a start
        if self.kind != "prefix":
            return self.follows_host(host)
        prefixes = self._prefixes.get(host.removeprefix("www."))
        if not prefixes:
            return False
        path = _without_www(url, host).partition("?")[0] + "/"
        if "%" in path:  # sites differ in what they escape, and in which letter case
            path = unquote(path)
        if len(prefixes) < 8:
            return path.startswith(tuple(prefixes))
        return any(path[: slash.end()] in prefixes for slash in re.finditer("/", path))

    def covers(self, roots: Iterable[str]) -> bool:
        """Does the scope already include all that these roots would add?"""
        for root in roots:
            host = self._plan.host_key(root)
            widest = prefix_of(root) if self.kind == "prefix" else root
            if root not in self._roots and not (self.owns(host) and self.contains(widest, host)):
                return False
        return True

    def describe(self) -> str:
        web_roots = [root for root in self._roots if root.startswith(WEB_SCHEMES) and not self._plan.mount_of(root)]
        if self.kind == "any":
            return "every host"
        if self.kind == "prefix":
            prefixes = sorted({prefix_of(root) for root in web_roots})
            names = [name for at, name in enumerate(prefixes) if not (at and name.startswith(prefixes[at - 1]))]
        elif self.kind == "page":
            names = web_roots
        else:
            names = sorted(self._domains or {host_of(root) for root in web_roots})
        for mount in sorted(self._plan.mounts, key=lambda mount: not (mount.is_repository and self._plan.sites)):
            files = sum(root.startswith(mount.prefix) for root in self._roots)
            used = sorted({site.describe() for site in self._plan.sites if site.repository == mount.folder})
            generators = (
                f" ({('; ' if ':' in ''.join(used) else ', ').join(used)})" if used and mount.is_repository else ""
            )
            names.append(f"{files:,} file{'s' * (files != 1)} in {mount.label}{generators}")
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        return f"{self.kind + ' ' if web_roots else ''}{', '.join(names[:3])}{more}"


def prefix_of(url: str) -> str:
    """`/docs`, `/docs/` and `/docs/a.html` all give `/docs/`."""
    path = url.partition("?")[0]
    return folder_of(url) if path.endswith("/") or _FILE_NAME.search(path) else path + "/"


def _without_www(url: str, host: str) -> str:
    return url.replace("://www.", "://", 1) if host.startswith("www.") else url
