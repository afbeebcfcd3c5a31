"""Reads the checked files through the code that the check itself used."""

import os
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from antcrawl.config.settings import Settings
from antcrawl.extract.registry import Role, format_of_path
from antcrawl.model import need
from antcrawl.model.faults import LinkFault
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.links import Anchor, unpack_anchors, unpack_links, unpack_places
from antcrawl.model.plan import Mount, Plan
from antcrawl.model.request import MAX_REDIRECTS, Request
from antcrawl.model.result import Result
from antcrawl.model.rows import Record
from antcrawl.model.task import FetchResult
from antcrawl.sources.folder import file_url, url_path
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.store.protocol import Part, ReadableStore
from antcrawl.support.workspace import Workspace, WorkTree

if TYPE_CHECKING:
    from antcrawl.crawling.workers.file_reader import FileReader
    from antcrawl.sources.generators.site import Site

LinkKey = tuple[tuple[int, int], str]  # A link's position and its `raw` tell it from the others in its file.


class ParsedLink(NamedTuple):
    """A link in a file."""

    position: tuple[int, int]  # line from 1, column from 0
    raw: str
    url: str
    fragment: str
    fault: LinkFault | None  # With one, the link does not work, even if a file answers `url`.


class ParsedFile(NamedTuple):
    links: list[ParsedLink]  # in the order that they are written
    anchors: frozenset[Anchor]


class Files:
    def __init__(
        self, plan: Plan, settings: Settings, store: ReadableStore | None = None, disk: Workspace | None = None
    ) -> None:
        """`store` has what the check read, which spares parsing those files again. `disk` is what it just read from."""
        self._is_fresh = disk is not None
        self.plan, self._store, self.disk = plan, store, disk or WorkTree()
        self._settings = settings
        self.anchors = lru_cache(maxsize=256)(self._read_anchors)
        self.url_of, self.path_of = lru_cache(maxsize=4096)(self._url_of), lru_cache(maxsize=4096)(self._path_of)
        self.mount_of, self.site_of = lru_cache(maxsize=4096)(self._mount_of), lru_cache(maxsize=4096)(self._site_of)
        self.end_of = lru_cache(maxsize=4096)(self._follow)

    @cached_property
    def _reader(self) -> "FileReader":
        from antcrawl.crawling.workers.file_reader import FileReader  # A served site's suggestions read no file.
        from antcrawl.crawling.workers.reader import Reader

        return FileReader(self.plan, self._settings, Reader(self.plan, self._settings), self.disk)

    def _mount_of(self, path: str) -> Mount | None:
        return next((mount for mount in self.plan.mounts if is_within(path, mount.folder)), None)

    def _site_of(self, path: str) -> "Site | None":
        return self._reader.sites.site_of(path) or self._reader.site_listing(path)

    def lies_in_inferred_site(self, path: str) -> bool:
        """Whether it is in the folder of an inferred site's pages, even if it was not taken for one of them."""
        return any(
            is_within(path, one) for site in self._reader.sites.by_root.values() for one in site.inferred_folders
        )

    def is_published(self, path: str) -> bool:
        """Whether it becomes a page of a site, and is not just read in its repository."""
        return bool(self.site_of(path)) or format_of_path(path).role is Role.PAGE

    def _url_of(self, path: str) -> str:
        mount = self.mount_of(path)
        return mount.prefix + url_path(relative(path, mount.folder)) if mount else file_url(path)

    def _path_of(self, url: str) -> str | None:
        """Where a URL points on disk, whether or not a file is there."""
        address = unquote(url.partition("#")[0].partition("?")[0], errors="surrogateescape").replace("\0", "")
        if mount := self.plan.mount_of(url):
            return os.path.normpath(os.path.join(mount.folder, address[len(unquote(mount.prefix)) :].lstrip("/")))
        is_file = url.startswith("file:///")
        return os.path.abspath(address.removeprefix("file:///" if os.name == "nt" else "file://")) if is_file else None

    def read(self, path: str, data: bytes | None = None) -> ParsedFile:
        """The links and anchors that a file has, or that it would have with these bytes."""
        url, needs = self.url_of(path), need.LINKED | need.LINKS | need.STYLE | need.START | need.ANCHORS
        is_as_checked = data is None or (self._is_fresh and self.disk.head(path, len(data) + 1) == data)
        row = self._stored(url, ["links", "places", "anchors"]) if is_as_checked else None
        fetched = row if row and row.needs & need.START and row.places else self._read(url, needs, data)
        if not (fetched and fetched.links and fetched.places):
            return ParsedFile([], frozenset())
        links = unpack_links(fetched.links)
        found = (
            ParsedLink(one.position, one.raw, links.targets[one.target], one.fragment, links.fault_of(one.target))
            for one in unpack_places(fetched.places)
            if one.position
        )
        anchors = frozenset(unpack_anchors(fetched.anchors) if fetched.anchors else ())
        return ParsedFile(sorted(found, key=lambda link: link.position), anchors)

    def problem_of(self, path: str) -> str | None:
        """Say why a file's links cannot all be read, if that is so."""
        url, fetched = self.url_of(path), FetchResult(Result())
        if mount := self.plan.mount_of(url):
            try:
                self._reader.read(Request(url, needs=need.LINKED | need.LINKS | need.START), fetched, mount)
            except Exception as error:
                return getattr(error, "message", None) or str(error)
        return "it is too large" if fetched.result.truncated else fetched.result.message or None

    def _follow(self, url: str) -> str | None:
        """The own URL of the file that answers `url`. None if there is none."""
        for _ in range(MAX_REDIRECTS):
            if not (mount := self.plan.mount_of(url)):
                break
            try:
                own = self._reader.folders[mount].locate(url, is_start=False)[1].partition("#")[0]
            except FetchError:
                break
            if own == url:
                return url
            url = own
        return None

    def _read_anchors(self, url: str) -> frozenset[Anchor] | None:
        """Read a file's anchors. None if fragments name nothing in a file of its kind."""
        if (row := self._stored(url, ["anchors"])) and row.anchors:
            return frozenset(unpack_anchors(row.anchors))
        fetched = self._read(url, need.LINKED | need.ANCHORS)
        return frozenset(unpack_anchors(fetched.anchors)) if fetched and fetched.anchors else None

    def _stored(self, url: str, parts: list[Part]) -> Record | None:
        return self._store.records([url], parts).get(url) if self._store else None

    def _read(self, url: str, needs: int, data: bytes | None = None) -> FetchResult | None:
        fetched = FetchResult(Result())
        if not (mount := self.plan.mount_of(url)):
            return None
        try:
            self._reader.read(Request(url, needs=needs), fetched, mount, data)
        except Exception:  # as in a run, a file that its extractor fails on must not end the report
            return None
        return fetched


@lru_cache(maxsize=4096)
def suffix_of(path: str) -> str:
    return os.path.splitext(path)[1].lower()
