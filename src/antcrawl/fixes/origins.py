"""Carries a fix from a built page to the source in which its link was written."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from antcrawl.config.settings import Settings
from antcrawl.fixes.editing.editor import Editor
from antcrawl.index.parsed_files import Files, ParsedLink
from antcrawl.model.finding import Source
from antcrawl.model.plan import Mount, Plan
from antcrawl.model.report import Link
from antcrawl.output.reports.wording import as_authored
from antcrawl.sources.file_kinds import kind_of_file
from antcrawl.sources.folder import file_url
from antcrawl.sources.git.commands import repository_root
from antcrawl.support.workspace import WorkTree

_NESTING = 2  # a picture within a link


def files_round(path: str) -> Files:
    """Mount the repository round a source file, which the check has not mounted."""
    top = repository_root(os.path.dirname(path))
    mount = Mount(file_url(os.path.join(top, "")), top, top, is_root=False, is_repository=True)
    return Files(Plan("check", [], [mount]), Settings())


def doubt_origins(links: Iterable[Link], folder: str) -> None:
    """Take the safety from each fix whose link was traced to a fixture, a template or vendored text in `folder`."""
    sources = os.path.abspath(folder)
    top, disk = repository_root(sources), WorkTree()
    kind_of = cache(lambda page: kind_of_file(os.path.abspath(page), top, disk, sources))

    def doubted(source: Source) -> Source:
        if source.origin and source.fix and source.fix.safe and (kind := kind_of(source.origin.page)):
            return replace(source, fix=replace(source.fix, safe=False, doubt=kind))
        return source

    for link in links:
        if link.is_finding and isinstance(link.sources, list):
            link.sources = list(map(doubted, link.sources))


def in_origin(files: Files, path: str, sources: Iterable[Source]) -> Iterator[Source]:
    """Move places to the source at `path`. One that is on several pages counts only if their fixes agree."""
    links = Editor(files, path, ()).parsed.links
    found: dict[ParsedLink, dict[str, Source]] = {}
    for source in sources:
        if source.origin and source.fix:
            # An origin is where the target is written, which is at or after the start of its link.
            end = bisect_left(links, (source.origin.line, source.origin.column), key=lambda link: link.position)
            for link in reversed(links[max(0, end - _NESTING) : end]):
                if raw := _carried(source.raw, source.fix.raw, link.raw):
                    line, column = link.position
                    moved = replace(as_authored(source), line=line, column=column + 1, raw=link.raw)
                    found.setdefault(link, {})[raw] = replace(moved, fix=replace(source.fix, raw=raw, edit=None))
                    break
    for by_raw in found.values():
        yield from by_raw.values() if len(by_raw) == 1 else ()


def _carried(built: str, fixed: str, written: str) -> str | None:
    """Apply a built link's fix to the link as written. One that the build rewrote can take only a new fragment."""
    (address, _, fragment), (new_address, _, new_fragment) = built.partition("#"), fixed.partition("#")
    if written == built:
        return fixed
    is_in_fragment = address == new_address and written.endswith("#" + fragment)
    return written.removesuffix(fragment) + new_fragment if is_in_fragment else None
