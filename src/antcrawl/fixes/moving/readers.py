"""Tells whether we know who reads each file that moves.

Rereading the links proves a move only for readers whose rules we have: a known generator, and GitHub. Any other program
may find a file by a convention that no text shows. So a file counts as theirs only on evidence.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from functools import cache

from antcrawl.extract.asciidoc.antora import module_of
from antcrawl.fixes.known_rules import KnownRules
from antcrawl.fixes.moving.move import Move, name_of
from antcrawl.fixes.moving.program_text import is_program
from antcrawl.fixes.moving.side import Lead, Side
from antcrawl.model.evidence import Doubt
from antcrawl.sources.file_targets import is_page, is_source, without_ignored
from antcrawl.sources.generators.files import is_within, relative

# GitHub and packaging tools look for these by name.
_OF_THE_PROJECT = re.compile(
    r"(?i)(?:(?:\.github/|docs/)?(contributing|security|support|code.of.conduct)|(?:\.github/)?(readme)"
    r"|(licen[cs]e|copying))(?:\.\w+)?"
)
_READERS = {
    Doubt.UNKNOWN_GENERATOR: "an unknown generator may publish it, with menus, links and URLs of its own",
    Doubt.FIXTURE: "a test may find it by name",
    Doubt.TEMPLATE: "a program may use it as a template",
    Doubt.VENDORED: "it seems to be another project's",
}


class Readers:
    def __init__(self, before: Side, move: Move, leads: Mapping[str, list[Lead]], generator: str) -> None:
        """`leads` are those of `before`, by file. `generator` is the option's value."""
        self._before, self._move, self._leads = before, move, leads
        self._rules = KnownRules(before.files, generator, lambda page, link: True)
        self._sites = [site for site in before.sites.values() if not site.is_inferred]
        self.are_known = cache(self._are_known)
        self._linking: dict[str, set[str]] = {}
        for path, found in leads.items():
            for lead in (one for one in found if one.works):
                self._linking.setdefault(lead.target, set()).add(path)

    def unknown(self, moved: Collection[str]) -> Iterator[str]:
        """Say of which files we do not know who reads them, with one line for each reason."""
        disk = self._before.disk
        paths = without_ignored([one for one in moved if not disk.is_link(one)], self._move.top, disk)
        doubts = {path: self._doubt(path) for path in paths}
        has_known = not all(doubts.values())
        by_reason: dict[str, list[str]] = {}
        for path, doubt in doubts.items():
            if doubt and not (has_known and self._goes_along(path)):
                by_reason.setdefault(doubt, []).append(path)
        for reason, (first, *others) in by_reason.items():
            yield f"{name_of(first)}{f' and {len(others):,} more' if others else ''}: {reason}"

    def _are_known(self, path: str) -> bool:
        """Whether a file's links are read by the rules that we apply."""
        if site := self._before.files.site_of(path):
            return not site.is_inferred
        if not _is_document(path):
            return not self._rules.off_limits(path) or any(is_within(path, site.folder) for site in self._sites)
        if path.endswith(".adoc") and self._before.disk.once(module_of, os.path.dirname(path), self._move.top):
            return True
        return self._is_of_a_site(path) or (not self._rules.off_limits(path) and self._rules.are_known(path))

    def _doubt(self, path: str) -> str | None:
        if any(self._move.after(site.folder) != site.folder and is_within(path, site.folder) for site in self._sites):
            return None  # Its whole site moves.
        was, now = (_OF_THE_PROJECT.fullmatch(relative(one, self._move.top)) for one in (path, self._move.after(path)))
        is_in_docs = bool(was and was[0].startswith("docs/") and self._before.files.site_of(path))
        if was and not is_in_docs and not (now and was.lastindex == now.lastindex):
            return "GitHub or a packaging tool finds it by its name and place"
        if _is_document(path) and self.are_known(path):
            return None
        if not self.are_known(path) and (doubt := self._rules.off_limits(path)):
            return _READERS[doubt]
        if _is_document(path):
            is_read = self._is_plain(path) and self._is_reached(path)
            return None if is_read else "no known generator publishes it, and nothing shows that it is read on GitHub"
        if not self._is_of_a_site(path) and is_program(path, self._before.disk):
            return "it is code or data, which a program may find by name"
        return None if self._is_reached(path) else "no known page links to it, so a program may find it by name"

    def _is_reached(self, path: str) -> bool:
        """Whether working links lead to a file from one whose readers we know, through plain pages."""
        seen, pending = {path}, [path]
        while pending:
            for page in self._linking.get(pending.pop(), set()) - seen:
                seen.add(page)
                if self.are_known(page):
                    return True
                if self._is_plain(page):
                    if os.path.splitext(page)[0].lower() == os.path.join(self._move.top, "readme").lower():
                        return True
                    pending.append(page)
        return False

    def _is_plain(self, page: str) -> bool:
        """Whether GitHub shows a page, and nothing in it or round it speaks of another reader."""
        is_shown = page.endswith((".adoc", ".ipynb")) or (is_source(page) and not self._rules.has_signs(page))
        return is_shown and not self._rules.off_limits(page)

    def _goes_along(self, path: str) -> bool:
        """Whether a file needs no evidence of its own, since it keeps its place among others whose readers we know."""
        if self._before.files.site_of(path) or self._is_of_a_site(path):
            return self.are_known(path)
        if _is_document(path):
            return self._is_plain(path)
        return self.are_known(path) and not is_program(path, self._before.disk)

    def _is_of_a_site(self, path: str) -> bool:
        """Whether a known site publishes a file, or has it in a folder that is only for its pages."""
        folders = (site.sources for site in self._sites if site.sources != site.repository)
        sites = (site for site in self._sites if is_within(path, site.folder))
        return any(is_within(path, one) for one in folders) or any(
            site.lookup(site.url_of(path)) == path for site in sites
        )


def _is_document(path: str) -> bool:
    return is_source(path) or is_page(path)
