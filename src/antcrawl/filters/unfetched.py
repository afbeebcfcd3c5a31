"""Doubts the links whose targets depend on the text of files that a sparse, partial clone has not fetched."""

import os
import posixpath
from functools import cache, cached_property

from antcrawl.filters.regions import Doubt
from antcrawl.index.parsed_files import Files, ParsedLink
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.generators.registry import PROJECT_MARKS
from antcrawl.sources.generators.site import Site, split_link
from antcrawl.sources.link_forms import Form


class UnfetchedFiles:
    """Says which unfetched file a failing link may depend on. Paths are absolute."""

    def __init__(self, files: Files) -> None:
        self._files, self._lacking = files, files.disk.unfetched()
        self._lacking_page = cache(self._find_lacking_page)

    def doubt_of(self, page: str, link: ParsedLink, is_fragment: bool) -> Doubt | None:
        """A generator's config may give any link its meaning, front matter a page its URL, and an include its ids."""
        address = split_link(link.raw)[0]
        names_a_file = not address.startswith("/") and posixpath.splitext(address)[1] not in ("", ".html")
        if not self._lacking or (names_a_file and not is_fragment):
            return None
        if not (site := self._files.site_of(page)) or site.is_inferred:
            near = (one for one in self._configs if is_within(page, os.path.dirname(os.path.dirname(one))))
            path = next(near, None)
        else:
            path = self._lacking_part(site, link) if is_fragment else self._lacking_page(site)
        if path is None:
            return None
        advice = f"git sparse-checkout add fetches files such as {os.path.relpath(path)}"
        return Doubt(Form.UNFETCHED, os.path.relpath(os.path.dirname(page)), advice)

    @cached_property
    def _configs(self) -> list[str]:
        return sorted(path for path in self._lacking if os.path.basename(path) in PROJECT_MARKS)

    def _find_lacking_page(self, site: Site) -> str | None:
        pages = (path for path in self._lacking if path.lower().endswith(site.page_suffixes) and site.owns(path))
        return min(pages, default=None)

    def _lacking_part(self, site: Site, link: ParsedLink) -> str | None:
        parts, pending = set[str](), list(filter(None, [self._files.path_of(link.url)]))
        while pending:
            if (path := pending.pop()) not in parts:
                parts.add(path)
                pending += site.included(path, site.read(path))
        return min(parts & self._lacking, default=None)
