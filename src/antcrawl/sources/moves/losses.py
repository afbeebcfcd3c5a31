"""Finds the published URLs that one workspace answers and another does not.

A URL counts if it is a page's, an alias, a document's such as a PDF, or one that a list redirects. What pages only
embed, such as a picture or a style, does not: visitors do not bookmark it.
"""

import os
import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from enum import Enum
from functools import cached_property
from typing import NamedTuple
from urllib.parse import unquote

from antcrawl.model.plan import SiteRoot
from antcrawl.sources.generators.files import front_matter, is_within, strings
from antcrawl.sources.generators.registry import Sites
from antcrawl.sources.generators.site import Site
from antcrawl.sources.moves.answers import Answer, Outcome, Published, page_key, url_key
from antcrawl.sources.moves.mentions import Mentions
from antcrawl.support.errors import UsageError
from antcrawl.support.workspace import Workspace

DOCUMENTS = (
    ".html",
    ".htm",
    ".pdf",
    ".epub",
    ".doc",
    ".docx",
    ".odt",
    ".xls",
    ".xlsx",
    ".ods",
    ".ppt",
    ".pptx",
    ".odp",
)
_ROOTED = re.compile(r"""(?:\]\(|\]: |href=["'])(/[^\s)"'#?]*)""")
_CONFIG = re.compile(r"\.(?:ya?ml|toml|jsonc?|[cm]?[jt]sx?|astro|vue|mod)$|^conf\.py$|redirect|ignore$|^[^.]+$")
_OUTER_CONFIG = re.compile(r"^(?:netlify\.toml|vercel\.json|mkdocs.*\.ya?ml|\.readthedocs\.ya?ml)$|redirect")
_URL_KEYS = {"slug", "id", "permalink", "url", "path", "route"}


class Loss(Enum):
    """What became of a URL's page, in the words of a report."""

    DELETED = "its file was deleted"
    MOVED = "its file was moved"
    RENAMED = "its page has another URL now"
    WITHDRAWN = "its page is no longer published"
    REDIRECT = "its redirect was removed"
    BASE = "the site's base path was changed"
    DEAD_END = "its redirect leads nowhere"


class LostUrl(NamedTuple):
    url: str  # It starts at the site's own root, and is unescaped.
    address: str  # This is the URL with the base path that the site had.
    loss: Loss
    root: SiteRoot  # This is the site as it is now.
    old_path: str  # This file had the URL: a page, or a list of redirects.
    path: str | None = None  # This file has the page's content now.
    leads_to: str = ""  # For a dead end, this is where the redirect leads.
    doubt: str = ""  # This says why the URL may be answered all the same. Claim a loss only if it is empty.


def lost_urls(
    before: Workspace,
    after: Workspace,
    old_roots: Sequence[SiteRoot],
    new_roots: Sequence[SiteRoot],
    moves: Mapping[str, str],
    changed: Collection[str],
) -> list[LostUrl]:
    """Give each URL of the old sites that the new ones leave with no page and no working redirect.

    `moves` has the new paths by the old. `changed` names every file that was added, deleted or edited.
    """
    lost: list[LostUrl] = []
    for old_root in old_roots:
        old = before.once(Published, old_root)
        if not old.site.is_editor and (telling := [path for path in changed if _may_move_urls(path, old.site, after)]):
            new = _successor(old, old_roots, new_roots, moves, after)
            losses = _Comparison(old, new, after, moves, changed).losses(telling)
            lost += (one for one in losses if not _is_taken_over(one.old_path, old.site, old_roots))
    return sorted(lost, key=lambda one: (one.root.folder, one.url))


def _is_taken_over(path: str, site: Site, roots: Sequence[SiteRoot]) -> bool:
    """Tell whether a generator publishes a service's page, so that nothing shows the service still to have it."""
    owner = Sites(roots, site.workspace).site_of(path) if site.is_service and site.owns(path) else None
    return owner is not None and not owner.is_service


def _may_move_urls(path: str, site: Site, after: Workspace) -> bool:
    """Whether a changed file can alter any of a site's URLs. Most edits are of a page's text, and cannot."""
    before = site.workspace
    if not (path.lower().endswith(site.page_suffixes) and before.is_file(path) and after.is_file(path)):
        name = os.path.basename(path)
        is_near = is_within(path, site.folder) or is_within(path, site.sources) or site.owns(path)
        may_matter = name.lower().endswith(site.page_suffixes + DOCUMENTS) or _CONFIG.search(name)
        return bool(may_matter and is_near) or bool(_OUTER_CONFIG.search(name)) or before.is_link(path)
    old, new = before.text(path), after.text(path)
    return front_matter(old) != front_matter(new) or site.shared_state(path, old) != site.shared_state(path, new)


def _successor(
    old: Published, old_roots: Sequence[SiteRoot], roots: Sequence[SiteRoot], moves: Mapping[str, str], after: Workspace
) -> Published | None:
    """Find what a site has become: it may have another folder or another generator."""
    places = {(root.generator, root.folder) for root in old_roots}
    same = [root for root in roots if (root.generator, root.folder) == (old.root.generator, old.root.folder)]
    try:
        if same:
            return after.once(Published, next((root for root in same if root == old.root), same[0]))
        pages = [moves.get(path, path) for path in old.site.pages()]
        fresh = (after.once(Published, root) for root in roots if (root.generator, root.folder) not in places)
        return next((one for one in fresh if 2 * sum(map(one.site.owns, pages)) > len(pages)), None)
    except UsageError:
        return None


class _Comparison:
    def __init__(
        self,
        old: Published,
        new: Published | None,
        after: Workspace,
        moves: Mapping[str, str],
        changed: Collection[str],
    ) -> None:
        self._old, self._new, self._after, self._moves, self._changed = old, new, after, moves, changed

    def losses(self, telling: list[str]) -> Iterator[LostUrl]:
        old, site = self._old, self._old.site
        # A page decides only its own URLs, unless others are listed in it or lie below it.
        is_local = all(map(self._decides_only_its_own, telling))
        paths = filter(site.workspace.is_file, telling) if is_local else site.files()
        seen: set[str] = set()
        has_losses = False
        for path in paths:
            for url, is_own in _urls_of(site, path) if not is_local or self._is_of_site(path) else ():
                if url_key(url) not in seen:
                    seen.add(url_key(url))
                    if lost := self._loss(url, path, is_own):
                        has_losses = True
                        yield lost
        for url, entry in old.redirected_urls() if has_losses or not is_local else ():
            if url_key(url) not in seen:
                seen.add(url_key(url))
                if lost := self._loss(url, entry.old.path, None):
                    yield lost

    def _decides_only_its_own(self, path: str) -> bool:
        site, stem = self._old.site, os.path.basename(path).partition(".")[0].lower()
        if not path.lower().endswith(site.page_suffixes) or stem in ("index", "_index", "readme", "summary"):
            return False
        # A new page may take the place of another, as a translation does of its original.
        return site.workspace.is_file(path) and not site.workspace.is_link(path)

    def _is_of_site(self, path: str) -> bool:
        return self._old.site.owns(path) or path in self._files

    @cached_property
    def _files(self) -> set[str]:
        return set(self._old.site.files())

    def _loss(self, url: str, old_path: str, is_own: bool | None) -> LostUrl | None:
        """`is_own` is false for an alias, and None for an entry of a list."""
        old, new = self._old, self._new
        answer = new.answer(url, self._base) if new else Answer(Outcome.UNKNOWN)
        if answer.outcome in (Outcome.PAGE, Outcome.ELSEWHERE) or (answer.steps and answer.outcome is Outcome.UNKNOWN):
            return None
        earlier = old.answer(url)
        # A redirect that led nowhere has lost nothing, nor has a page that one hid.
        if earlier.outcome is Outcome.NOTHING or (is_own is None and not earlier.steps):
            return None
        if answer.steps and earlier.steps and earlier.outcome is not Outcome.PAGE:
            return None
        loss, path = self._cause(url, old_path, is_own, answer)
        doubt = self._doubt(url, old_path, answer)
        root, leads_to = (new or old).root, answer.steps[0] if answer.steps else ""
        return LostUrl(url, old.base[:-1] + old.as_linked(url), loss, root, old_path, path, leads_to, doubt)

    def _cause(self, url: str, old_path: str, is_own: bool | None, answer: Answer) -> tuple[Loss, str | None]:
        site, path = (self._new or self._old).site, self._moves.get(old_path, old_path)
        if answer.steps:
            return Loss.DEAD_END, path if is_own is not None and self._after.is_file(path) else None
        if self._base:
            return Loss.BASE, None
        if is_own is None:
            return Loss.REDIRECT, None
        if not self._after.exists(path):
            return Loss.DELETED, None
        if not is_own and not site.language_prefix(url) and _aliases(self._old.site, old_path) - _aliases(site, path):
            return Loss.REDIRECT, None
        if path != old_path:
            return Loss.MOVED, path
        if not site.has_url(path):
            return Loss.WITHDRAWN, None
        is_same_page = site.url_of(path) == self._old.site.url_of(path)
        return (Loss.REDIRECT, None) if is_same_page and not is_own else (Loss.RENAMED, path)

    def _doubt(self, url: str, old_path: str, answer: Answer) -> str:
        old, new = self._old, self._new
        if old.site.has_computed_url(old_path):
            return "a template may have given the pages other URLs"
        if not new:
            return "their site is gone, or its generator or config is unknown now"
        if answer.outcome is Outcome.UNKNOWN:
            return "the build or the host may still answer them"
        if new.has_malformed_rules:
            return "the host's config cannot be read"
        if old.site.is_inferred or old.site.is_stated:
            has_own_url = not _URL_KEYS.isdisjoint(front_matter(old.site.read(old_path)) or ())
            if (old.site.is_inferred or has_own_url) and url_key(url) not in self._linked:
                return "no link shows that the site had those URLs"
        if not answer.steps and (holder := self._mentions.holder_of(url, old_path)):
            return f"{os.path.relpath(holder)} may redirect them"
        return ""

    @cached_property
    def _linked(self) -> set[str]:
        """The rooted paths that the old site's pages spell."""
        site = self._old.site
        return {url_key(unquote(link)) for page in site.pages() for link in _ROOTED.findall(site.read(page))}

    @cached_property
    def _base(self) -> str | None:
        """The earlier base path, if the site has left it for another on the same host.

        With another host, or another version in the path, the earlier build may well stay where it is.
        """
        old, new = self._old, self._new
        if not new or old.base == new.base or not old.origin or old.origin != new.origin:
            return None
        return None if old.origin.endswith(".github.io") else old.base

    @cached_property
    def _mentions(self) -> Mentions:
        return Mentions(self._new or self._old, self._old.site, self._changed)


def _urls_of(site: Site, path: str) -> Iterable[tuple[str, bool]]:
    """Give a page's or a document's URLs, each with whether it is the file's own, and each in one spelling."""
    name = os.path.basename(path)
    is_page = name.lower().endswith(site.page_suffixes + DOCUMENTS)
    urls: dict[str, tuple[str, bool]] = {}
    for url in site.urls_of(path):
        is_copy = url.endswith(name) and "." in name and not name.lower().endswith(DOCUMENTS)
        is_route = url.endswith("/") or (posixpath.splitext(url)[1] in ("", ".html") and not url.endswith(name))
        if (is_page or is_route) and not is_copy and page_key(url) != "/404":
            key = url_key(url) if url.endswith(".html") and _aliases(site, path) else page_key(url)
            urls.setdefault(key, (url, not urls))
    return urls.values()


def _aliases(site: Site, path: str) -> set[str]:
    keys = {key.lower() for key in site.alias_keys}
    matter = front_matter(site.read(path)) if keys and path.lower().endswith(site.page_suffixes) else None
    return {alias for key, value in (matter or {}).items() if str(key).lower() in keys for alias in strings(value)}
