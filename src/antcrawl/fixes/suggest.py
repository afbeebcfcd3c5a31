"""Gives each place of a report's findings its fix, where there is evidence for one."""

import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from antcrawl.extract.document import MAX_RAW_LENGTH
from antcrawl.extract.registry import ASCIIDOC, Role, format_of_path
from antcrawl.extract.resolver import Resolved, Resolver
from antcrawl.fixes.candidates import Candidate, Candidates
from antcrawl.index.files import FileRows
from antcrawl.index.index import Index
from antcrawl.index.parsed_files import LinkKey
from antcrawl.index.spool import replace_first
from antcrawl.model.evidence import Doubt
from antcrawl.model.finding import Fix, Source
from antcrawl.model.report import Link
from antcrawl.model.result import Verdict
from antcrawl.model.urls import folder_of
from antcrawl.support.cores import map_on_cores
from antcrawl.support.process import may_fork

if TYPE_CHECKING:
    from antcrawl.fixes.editing.editor import Editor

_MAY_END_A_LINK = re.compile(r"[ ()]")
_SIMPLE_FORMATS = (".md", ".markdown", ".mdx", ".html")
_NO_MARKUP = re.compile(r"[\w./#%-]*")


class _Attempt(NamedTuple):
    candidate: Candidate
    raw: str


_Pending = dict[LinkKey, tuple[str, _Attempt]]  # each link's URL, and the way to try next


def add_fixes(
    links: list[Link],
    index: Index,
    tried: Mapping[str, str] | None,
    most: int | None,
    finds_edits: bool,
    shown: Mapping[str, int] | None = None,
) -> None:
    """Set the `fix` of the first `most` places of each link.

    `shown` says by `Link.key` how many of them need one. It changes no fix, since the evidence is that of all.
    """
    first = [replace(link, sources=link.sources[:most]) for link in links]
    candidates = Candidates(index, first, tried or {})
    by_page: dict[str, list[tuple[Link, int]]] = {}
    # A place may both redirect and lack its anchor. The last fix wins, and the redirect's mends both.
    wanted = [link for link in first if shown is None or link.key in shown]
    for link in sorted(wanted, key=lambda link: link.verdict is not Verdict.BROKEN):
        # A reference link gets the fix of its definition, so a page's places stay together.
        pages = {source.page for source in link.sources[: shown[link.key] if shown else None]}
        for number, source in enumerate(link.sources):
            if source.page in pages:
                by_page.setdefault(source.page, []).append((link, number))

    of_served: dict[object, list[Fix | None]] = {}

    def fixes_of(page: str) -> list[Fix | None]:
        sources = [(link, link.sources[number]) for link, number in by_page[page]]
        if "://" not in page:
            return list(_Page(candidates, page, finds_edits).fixes(sources))
        # A template's link is mended alike on all the served pages of a folder, unless it starts from the page itself.
        is_own = any(source.raw.strip()[:1] in "#?" for _, source in sources)
        key = (page if is_own else folder_of(page), *((link.url, source.raw) for link, source in sources))
        if key not in of_served:
            of_served[key] = list(_Page(candidates, page, finds_edits).fixes(sources))
        return of_served[key]

    # Only a fork can share what is known so far, and a database's connection must not cross one.
    processes = index.store.processes if isinstance(index.store, FileRows) and may_fork() else 1
    if len(by_page) > 2:
        candidates.read_history(wanted)
    found = list(chain.from_iterable(map_on_cores(fixes_of, list(by_page), list[Fix | None], processes, least_chunk=1)))
    for places, fixes in zip(by_page.values(), found, strict=True):
        for (link, number), fix in zip(places, fixes, strict=True):
            if fix:
                link.sources[number] = replace(link.sources[number], fix=fix)
    for link, fixed in zip(links, first, strict=True):
        replace_first(link, fixed.sources)


def key_of(source: Source) -> LinkKey:
    return (source.line or 1, (source.column or 1) - 1), source.raw


class _Page:
    def __init__(self, candidates: Candidates, name: str, finds_edits: bool) -> None:
        self._candidates, self._files, self._finds_edits = candidates, candidates.files, finds_edits
        self._path = None if "://" in name else os.path.abspath(name)
        self._url = self._files.url_of(self._path) if self._path else name
        self._resolver = Resolver(self._url, mount=self._files.plan.mount_of(self._url))
        self._elements: dict[LinkKey, str] = {}  # of the links that may be changed

    @cached_property
    def _editor(self) -> "Editor | None":
        if self._path is None:
            return None
        from antcrawl.fixes.editing.editor import Editor

        try:
            return Editor(self._files, self._path, self._elements)
        except (OSError, ValueError):
            return None

    def fixes(self, places: list[tuple[Link, Source]]) -> Iterator[Fix | None]:
        ways = {(link.url, source.raw): self._ways(link, source.raw) for link, source in places}
        first = {pair: next(found, None) for pair, found in ways.items()}
        pending = {key_of(source): (link.url, way) for link, source in places if (way := first[link.url, source.raw])}
        self._elements = {key: source.element for _, source in places if (key := key_of(source)) in pending}
        fixes = self._try(pending, ways)
        # A reference link is given the fix of its definition.
        by_raw = {raw: fix for (_, raw), fix in fixes.items()}
        for _, source in places:
            key = key_of(source)
            if key not in fixes and source.raw in by_raw and self._editor and key not in self._editor.spans:
                yield replace(by_raw[source.raw], edit=None)
            else:
                yield fixes.get(key)

    def _ways(self, link: Link, written: str) -> Iterator[_Attempt]:
        """Yield the ways to mend a link. The later ones are costlier to find, and most are never asked for."""
        bare = written.strip()
        if bare and len(written) < MAX_RAW_LENGTH:
            for candidate in self._candidates.of(link, bare, self._url):
                yield from (_Attempt(candidate, written.replace(bare, raw)) for raw in candidate.raws if raw != bare)

    def _try(self, pending: _Pending, ways: dict[tuple[str, str], Iterator[_Attempt]]) -> dict[LinkKey, Fix]:
        """Try the ways in rounds, the next of every unmended link in each, so that the file is read once a round."""
        fixes: dict[LinkKey, Fix] = {}
        while pending:
            for key, (url, fragment) in self._resolve(pending).items():
                candidate, raw = pending[key][1]
                if (works := self._candidates.works(candidate, url, fragment)) is not False:
                    edit = self._editor.edit(key, raw) if self._finds_edits and self._editor else None
                    doubt = self._doubt_of(candidate, bool(works))
                    fixes[key] = Fix(raw, candidate.why.is_proof and not doubt, candidate.why, doubt, edit)
            left = {key: (url, key[1]) for key, (url, _) in pending.items() if key not in fixes}
            following = {pair: next(ways[pair], None) for pair in dict.fromkeys(left.values())}
            pending = {key: (pair[0], way) for key, pair in left.items() if (way := following[pair])}
        return fixes

    def _doubt_of(self, candidate: Candidate, works: bool) -> Doubt | None:
        off_limits = self._candidates.rules.off_limits(self._path) if self._path else None
        if off_limits or not candidate.why.is_proof:
            return off_limits
        return candidate.doubt or (None if works else Doubt.UNCHECKED)

    def _resolve(self, pending: _Pending) -> dict[LinkKey, tuple[str, str]]:
        """The URL and fragment that each link would have.

        Reading the file as edited always tells, but is slow, so a resolver is asked where it has the last word.
        """
        resolved, others = {}, {}
        for key, (url, (_, raw)) in pending.items():
            resolver = self._resolver if self._is_plain(key[1], url, raw) else self._by_rules(key, url, raw)
            if not resolver:
                others[key] = raw
            elif not resolver.fault and (target := resolver.resolve(raw))[0]:
                resolved[key] = (target[0], target[1])
        if others and self._editor:
            edited = self._editor.attempt(others)
            resolved |= {key: (link.url, link.fragment) for key, link in edited.items() if not link.fault}
        return resolved

    def _by_rules(self, key: LinkKey, url: str, new_raw: str) -> Resolver | None:
        """Give the answer of the page's rules, if they explain the link as it is and neither spelling holds markup."""
        path, raw, element = self._path or "", key[1], self._elements[key]
        is_simple = element in ("a", "img") and path.endswith(_SIMPLE_FORMATS) and _NO_MARKUP.fullmatch(raw + new_raw)
        if not (is_simple and self._editor):
            return None
        if not self._editor.can_write(key, new_raw):
            return Resolved(None)
        old: Resolver | None = self._resolver
        new: Resolver | None
        if site := self._files.site_of(path):
            text, at = self._editor.file.text, self._editor.file.offset(*key[0])
            if text.startswith(("[[", "![["), at):  # A wikilink has no escapes, which only its reader knows.
                return None
            in_html = text.startswith("<", at)
            old, new = (site.resolve(path, one, element, in_html) for one in (raw, new_raw))
        else:
            target, fragment = self._resolver.resolve(new_raw)
            enters_site = fragment and self._files.site_of(self._files.path_of(target or "") or "")
            new = None if enters_site else old  # A site's page has other anchors for GitHub's readers.
        return new if old and old.resolve(raw)[0] == url.partition("#")[0] else None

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
