"""What has changed on a page that is still there, where that matters to readers and search engines."""

import re
from collections.abc import Collection, Iterator

from antcrawl.migration.pages import Overlap, Page, words_of
from antcrawl.migration.paths import Paths, front_of, site_of
from antcrawl.model.urls import WEB_SCHEMES, host_of, target_of
from antcrawl.support.text import shorten

_MOST, _NEARLY_ALL = 0.5, 0.9
_SHRUNK = 0.75  # A page that is rewritten as it grows has lost nothing.
_STAGING_HOST = re.compile(
    r"(?:^|[.-])(?:stag(?:e|ing)|stg|preview|preprod|dev|test|uat|qa|beta|localhost)\d*(?:[.-]|:|$)(?<!\.dev)(?<!\.test)"
    r"|\.(?:netlify\.app|vercel\.app|pages\.dev|wpengine\.com|local)(?::|$)"
)


class Differences:
    def __init__(self, old: Paths, new: Paths, canonical_sites: Collection[str]) -> None:
        """`canonical_sites` are those that the new site's pages name."""
        self._old, self._new = old, new
        self._old_site = site_of(old.root.origin) if old.root.origin.startswith(WEB_SCHEMES) else ""
        self._names_old_site = self._old_site in canonical_sites

    def between(self, old: Page, new: Page, texts: Overlap | None) -> Iterator[tuple[str, str]]:
        """Give the name of each difference, and words for it."""
        if old.title and not (new.title and (new.name or not old.name)):
            yield "title", f"it has lost its title, “{shorten(old.title, 80)}”"
        elif old.name and old.name != new.name and not _holds(new.title, old.name) and not _holds(old.title, new.name):
            yield "title", f"its title was “{shorten(old.title, 80)}”, and is “{shorten(new.title, 80)}”"
        if new.noindex and (old.noindex is False or not old.is_known):
            yield "indexable", "it says noindex" + (", and did not before" if old.is_known else "")
        if new.canonical and (fault := self._canonical(old, new, new.canonical)):
            yield "canonical", fault
        if texts and 1 - texts.left > (_MOST if texts.growth < _SHRUNK else _NEARLY_ALL):
            yield "text", f"about {round(1 - texts.left, 1):.0%} of its text is gone"

    def _canonical(self, old: Page, new: Page, named: str) -> str | None:
        if not named.startswith(WEB_SCHEMES):
            return None
        was = old.canonical if old.canonical and old.canonical.startswith(WEB_SCHEMES) else None
        site, earlier = site_of(named), site_of(was) if was else self._old_site
        if site != earlier and not self._old.owns(named):
            # A site that names itself may have moved there, so it takes a sign that this is not its public address.
            is_staging = _STAGING_HOST.search(site) and not _STAGING_HOST.search(earlier)
            was_elsewhere = was and not self._old.owns(was)
            if not self._new.owns(named) or is_staging or was_elsewhere or self._names_old_site:
                return f"its canonical is on {host_of(named)}"
        if not old.is_known or _names(named, self._new, new.path) or (was and not _names(was, self._old, old.path)):
            return None
        return f"its canonical is another page, {named}"


def _names(canonical: str, paths: Paths, path: str) -> bool:
    """Whether a canonical URL is that of the path. On another host it may have a further folder before it."""
    named, own = front_of(target_of(canonical)), front_of(path)
    return named == front_of(paths.prefix + path) or (not paths.owns(canonical) and named.endswith(own))


def _holds(title: str, name: str) -> bool:
    return f" {name} " in f" {' '.join(words_of(title))} "
