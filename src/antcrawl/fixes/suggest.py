"""Gives each place of a report's findings its fix, where there is evidence for one."""

import contextlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from antcrawl.extract.document import MAX_RAW_LENGTH
from antcrawl.extract.registry import ASCIIDOC, Role, format_of_path
from antcrawl.extract.resolver import Resolver
from antcrawl.fixes.candidate import Candidate
from antcrawl.fixes.candidates import Candidates
from antcrawl.fixes.editor import Editor, Spot
from antcrawl.model.plan import Plan
from antcrawl.report.data import Fix, Link, Source
from antcrawl.report.spool import replace_first
from antcrawl.store.protocol import Store

_MAY_END_A_LINK = re.compile(r"[ ()]")


class _Attempt(NamedTuple):
    candidate: Candidate
    raw: str


def add_fixes(links: list[Link], store: Store, plan: Plan, tried: Mapping[str, bool], most: int | None) -> None:
    """Only the first `most` places of each link are considered."""
    first = [replace(link, sources=link.sources[:most]) for link in links]
    candidates = Candidates(store, plan, first, tried)
    by_page: dict[str, list[tuple[Link, int]]] = {}
    for link in first:
        for number, source in enumerate(link.sources):
            by_page.setdefault(source.page, []).append((link, number))
    for page, places in by_page.items():
        sources = [(link, link.sources[number]) for link, number in places]
        for (link, number), fix in zip(places, _Page(candidates, page).fixes(sources), strict=True):
            if fix:
                link.sources[number] = replace(link.sources[number], fix=fix)
    for link, fixed in zip(links, first, strict=True):
        replace_first(link, fixed.sources)


def spot_of(source: Source) -> Spot:
    return (source.line or 1, (source.column or 1) - 1), source.raw


class _Page:
    def __init__(self, candidates: Candidates, name: str) -> None:
        self._candidates, self._files = candidates, candidates.files
        self._path = None if "://" in name else os.path.abspath(name)
        self._url = self._files.url_of(self._path) if self._path else name
        self._resolver = Resolver(self._url, mount=self._files.plan.mount_of(self._url))
        self._editor: Editor | None = None

    def fixes(self, places: list[tuple[Link, Source]]) -> Iterator[Fix | None]:
        attempts: dict[tuple[str, str], list[_Attempt]] = {}
        for link, source in places:
            if (link.url, source.raw) not in attempts:
                bare = source.raw.strip()
                found = self._candidates.of(link, bare, self._url) if bare and len(source.raw) < MAX_RAW_LENGTH else ()
                ways = [
                    _Attempt(one, source.raw.replace(bare, raw)) for one in found for raw in one.raws if raw != bare
                ]
                attempts[link.url, source.raw] = ways
        pending = {spot_of(source): (link, ways) for link, source in places if (ways := attempts[link.url, source.raw])}
        if pending and self._path:
            with contextlib.suppress(OSError, ValueError):
                self._editor = Editor(self._files, self._path, pending)
        fixes = self._try(pending)
        # A reference link is given the fix of its definition.
        by_raw = {raw: replace(fix, edit=None) for (_, raw), fix in fixes.items()}
        for _, source in places:
            is_reference = self._editor and spot_of(source) not in self._editor.spans
            yield fixes.get(spot_of(source)) or (by_raw.get(source.raw) if is_reference else None)

    def _try(self, pending: dict[Spot, tuple[Link, list[_Attempt]]]) -> dict[Spot, Fix]:
        """Each round tries the next way of every link that has none yet, so that the file is read once a round."""
        fixes: dict[Spot, Fix] = {}
        round_number = 0
        while pending:
            attempts = {spot: ways[round_number] for spot, (_, ways) in pending.items()}
            urls = {spot: link.url for spot, (link, _) in pending.items()}
            for spot, (url, fragment) in self._resolve(attempts, urls).items():
                candidate, raw = attempts[spot]
                if (works := self._candidates.works(candidate, url, fragment)) is not False:
                    edit = self._editor.edit(spot, raw) if self._editor else None
                    fixes[spot] = Fix(raw, bool(works) and candidate.is_sure, edit)
            round_number += 1
            pending = {spot: one for spot, one in pending.items() if spot not in fixes and round_number < len(one[1])}
        return fixes

    def _resolve(self, attempts: dict[Spot, _Attempt], urls: dict[Spot, str]) -> dict[Spot, tuple[str, str]]:
        """The URL and fragment that each link would have.

        Reading the file as edited always tells, but is slow, so the plain resolver is asked where it has the last word.
        """
        resolved, others = {}, {}
        for spot, (_, raw) in attempts.items():
            if not self._is_plain(spot[1], urls[spot], raw):
                others[spot] = raw
            elif (target := self._resolver.resolve(raw))[0]:
                resolved[spot] = (target[0], target[1])
        if self._editor and others:
            resolved |= {spot: (link.url, link.fragment) for spot, link in self._editor.attempt(others).items()}
        return resolved

    def _is_plain(self, raw: str, url: str, new_raw: str) -> bool:
        """Whether the resolver explains the link as it is, and neither the format nor a generator has a say."""
        if self._resolver.resolve(raw)[0] not in (url.partition("#")[0], None):
            return False
        if self._path is None:
            return True
        form = format_of_path(self._path)
        if form.role is not Role.SOURCE:
            return not self._files.site_of(self._path)
        return not self._files.plan.sites and form is not ASCIIDOC and not _MAY_END_A_LINK.search(new_raw)
