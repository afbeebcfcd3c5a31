"""Opens what the user named as one side of a comparison: a store, a built folder, a live site or a list of URLs.

Each side that has to be read gets a run of its own, with only its own credentials, and never requests the other side.
"""

import os
import re
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import AsyncExitStack, closing, suppress
from enum import Enum, auto

from antcrawl.app.run import Run
from antcrawl.config.settings import Settings, options_of
from antcrawl.crawling.engine.extension import Extension
from antcrawl.extract.extractor import Resource
from antcrawl.extract.registry import HTML
from antcrawl.features.given_urls import OnlySitemaps
from antcrawl.index.index import Index
from antcrawl.migration.paths import Root, site_of
from antcrawl.migration.side import NO_SUCH_PAGE
from antcrawl.model import links as kinds
from antcrawl.model.ending import Ending
from antcrawl.model.links import unpack_targets
from antcrawl.model.plan import Mode, Purpose
from antcrawl.model.progress import Progress
from antcrawl.model.urls import WEB_SCHEMES, mask_password, split_userinfo, typed_url
from antcrawl.sources.git.committed_links import refuse_stray_link
from antcrawl.sources.targets import Target, as_path
from antcrawl.sources.url_list import UrlList, parse_url_list
from antcrawl.store.connect import connect_store, is_database_url
from antcrawl.store.sqlite.descriptors import is_database
from antcrawl.support.errors import LoginError, UsageError
from antcrawl.support.saved_text import read_saved_bytes

_SITEMAP_URL = re.compile(r"[^?]*\.xml(?:\.gz)?(?:\?|$)")
_NO_FAULTS = ("no sitemap", "nothing that the sitemap")  # Nobody asked for one, and staging's lists production.
_FILE_NAME = re.compile(r"[^/]*\.(?:antcrawl|csv|tsv|xlsx?|ods|xml|gz)$", re.IGNORECASE)


class Kind(Enum):
    STORE = auto()
    FOLDER = auto()
    SITE = auto()
    LIST = auto()  # It is a file or a sitemap's URL.


class Source:
    """One side as the user named it. Making it requests nothing."""

    def __init__(self, name: str, target: Target, settings: Settings, stack: AsyncExitStack) -> None:
        """`name` is `old` or `new`."""
        self.name, self.target, self.label = name, os.fspath(target), mask_password(os.fspath(target))
        self.kind, self._settings = _kind_of(target), settings
        given, prefix = settings.non_default(), f"{name}_"
        self.credentials = {key.removeprefix(prefix): value for key, value in given.items() if key.startswith(prefix)}
        self.options: Mapping[str, object] = {}  # These apply to its run alone.
        self.root: Root | None = None  # That of a folder or a list may have to be taken from the other side.
        if self.kind is Kind.STORE:
            self.index = Index(store := stack.enter_context(closing(connect_store(self.target))))
            if any(mount.is_repository for mount in self.index.plan.mounts):
                raise UsageError(f"{store.label} holds a check of sources, not of a site; compare the built site")
            self.root, self.label = Root.of_plan(self.index.plan), store.label
        elif self.kind is Kind.SITE:
            self.root = Root.of_url(split_userinfo(typed_url(self.target))[0])
        elif self.kind is Kind.FOLDER:
            self.target = as_path(target) or self.target
            address = settings.base_url or _own_address(self.target)
            self.root = Root.of_url(split_userinfo(typed_url(address))[0].rstrip("/") + "/") if address else None
        elif name == "new":
            raise UsageError(f"{self.label} is not a store, a folder or a site; only OLD may be a list or a sitemap")
        if self.credentials and self.kind in (Kind.STORE, Kind.FOLDER):
            flag = f"--{name}-{next(iter(self.credentials)).replace('_', '-')}"
            raise UsageError(f"{flag} is for a live site, and {self.label} is not one")

    def set_options(self, options: Mapping[str, object]) -> None:
        self.options = options
        if self.kind is Kind.SITE and self.root and options.get("scope") == "host":
            self.root = Root(self.root.origin, "/")

    def read_file(self, origin: str) -> UrlList:
        """Read a list. For a sitemap on the web, this only names it."""
        if self.target == "-":
            return parse_url_list(sys.stdin.buffer.read(), "standard input", self._settings.column, origin)
        if (path := as_path(self.target)) is None:
            return UrlList([], [self.target])
        return parse_url_list(read_saved_bytes(path, "list of URLs"), path, self._settings.column, origin)


class Runs:
    """Runs the engine for each side, in temporary stores that last as long as `stack`."""

    def __init__(
        self,
        settings: Settings,
        stack: AsyncExitStack,
        extensions: Sequence[Extension],
        on_progress: Callable[[Progress], object] | None,
    ) -> None:
        given, known = settings.non_default(), options_of("crawl")
        # --include chooses among the old URLs, and any page may lead to those.
        self._options = {name: value for name, value in given.items() if name in known and name != "include"}
        self._stack, self._extensions, self._on_progress = stack, extensions, on_progress
        self.notes: list[str] = []
        self.error: str | None = None
        self.is_interrupted = False

    async def folder(self, source: Source, root: Root, extra: Sequence[Extension]) -> tuple[Index, str | None]:
        options = {"base_url": str(root), "no_external": True, "no_fragments": True}
        return await self._run(source, "check", [source.target], options, extra)

    async def site(
        self, source: Source, other: Root | None, extra: Sequence[Extension], explores: bool = True
    ) -> tuple[Index, str | None]:
        """A staging site often says nofollow on every page, so that is not obeyed."""
        assert source.root
        options: dict[str, object] = {"no_bodies": True, "ignore_nofollow": True}
        options |= {"sitemap": True} if explores else {"scope": "host", "depth": 0, "no_traps": True}
        options["exclude_prefix"] = spellings(other, source.root) if other else ()
        return await self._run(source, "crawl", [source.target], options, extra)

    async def sitemaps(self, source: Source, urls: list[str], other: Root | None) -> tuple[list[str], list[str]]:
        """Give the entries of sitemaps on the web, and why some may be lacking."""
        own = Root.of_url(split_userinfo(typed_url(urls[0]))[0])
        options = {"scope": "page", "no_fragments": True, "ignore_warning": "soft-404"}
        excluded = spellings(other, own) if other and site_of(other.origin) != site_of(own.origin) else ()
        index, failure = await self._run(
            source, "check", urls, {**options, "exclude_prefix": excluded}, [OnlySitemaps()]
        )
        entries, gaps = [], [failure] if failure else []
        for rows in index.rows():
            for end in index.destinations.of(rows):
                if not end.works:
                    gaps.append(f"cannot read the sitemap {end.first.url}: {end.judgement.message}")
        for row in index.rows_with_links():
            if row.current and row.current.is_page:
                raise UsageError(f"{row.url} is a page, not a sitemap")
            links = unpack_targets(row.links or b"")
            entries += [url for url, kind in zip(links.targets, links.kinds, strict=True) if kind & kinds.PAGE]
        return [url for url in entries if url.startswith(WEB_SCHEMES)], gaps

    async def _run(
        self, source: Source, mode: Mode, starts: list[str], options: Mapping[str, object], extra: Sequence[Extension]
    ) -> tuple[Index, str | None]:
        run = Run(Purpose.START, mode, starts, {**self._options, **source.options, **source.credentials, **options})
        await self._stack.enter_async_context(run)
        run.plan.keeps_sketches = True
        ending, failure = await run.attempt([*self._extensions, *extra], self._on_progress)
        if failure and isinstance(run.failure, LoginError):
            failure = self.error = re.sub(r"--(?=auth|header|cookies|login-)", f"--{source.name}-", failure)
        self.is_interrupted |= ending is Ending.INTERRUPTED
        notes = [note for note in run.notes if not note.startswith(_NO_FAULTS) and NO_SUCH_PAGE not in note]
        self.notes += [f"the {source.name} site: {note}" for note in notes]
        return Index(run.rows, run.starts.workspace), failure


def spellings(other: Root, own: Root) -> tuple[str, ...]:
    """Give the prefixes of the other side's URLs: all of its host's, unless the two sides share that."""
    if not other.origin.startswith(WEB_SCHEMES):
        return ()
    site = site_of(other.origin)
    folder = other.folder if site == site_of(own.origin) else "/"
    if site == site_of(own.origin) and (own.folder.startswith(folder) or folder.startswith(own.folder)):
        return ()
    hosts = [site] if re.match(r"\[|[\d.]+(?::|$)", site) else [site, f"www.{site}"]
    return tuple(f"{scheme}{host}{folder}" for scheme in WEB_SCHEMES for host in hosts)


def _kind_of(target: Target) -> Kind:
    text = os.fspath(target)
    if is_database_url(text):
        return Kind.STORE
    if text == "-":
        return Kind.LIST
    path = as_path(target) or (text if _FILE_NAME.match(text) else None)
    if path is None:
        return Kind.LIST if _SITEMAP_URL.match(text) else Kind.SITE
    if not os.path.exists(path):
        raise UsageError(f"{path!r} is not a store, a folder, a file or a URL")
    refuse_stray_link(path)
    if os.path.isdir(path):
        return Kind.FOLDER
    return Kind.STORE if path.endswith(".antcrawl") or (os.path.isfile(path) and is_database(path)) else Kind.LIST


def _own_address(folder: str) -> str | None:
    """Give the address that a folder was built for, by its canonical or its sitemap. Its redirects are written so."""
    for read in (_canonical_of_home, _top_of_sitemap):
        with suppress(UsageError):
            if (url := read(folder)).startswith(WEB_SCHEMES) and (root := Root.of_url(url)):
                is_inside = root.folder != "/" and os.path.isdir(os.path.join(folder, root.folder.split("/")[-2]))
                return None if is_inside else str(root)
    return None


def _canonical_of_home(folder: str) -> str:
    data = read_saved_bytes(os.path.join(folder, "index.html"), "page")
    return HTML.extract(Resource("file:///index.html", data, needs_links=False)).canonical or ""


def _top_of_sitemap(folder: str) -> str:
    """Give the sitemap's entry for the home page, which all of its others begin with."""
    path = os.path.join(folder, "sitemap.xml")
    urls = parse_url_list(read_saved_bytes(path, "sitemap"), path, (), "file://").urls
    tops = (url.removesuffix("index.html") for url in urls if url.endswith(("/", "/index.html")))
    top = min(tops, key=len, default="")
    return top if all(url.startswith(top) for url in urls) else ""
