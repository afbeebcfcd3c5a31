"""The reasons to refuse a move within a site whose generator we do not know.

Its menus and redirects lie in scripts and data that we cannot read as links, and its templates find files by name.
"""

import os
import re
from collections.abc import Collection, Iterator, Mapping
from urllib.parse import unquote

from antcrawl.config.settings import Settings
from antcrawl.extract.front_matter import split_front_matter
from antcrawl.fixes.known_rules import KnownRules
from antcrawl.fixes.moving.mentions import Mention
from antcrawl.fixes.moving.move import Move, name_of
from antcrawl.fixes.moving.objections import route_of
from antcrawl.fixes.moving.program_text import program_text
from antcrawl.fixes.moving.quoted import COMPONENTS, PAGES
from antcrawl.fixes.moving.respelling import ORDER
from antcrawl.fixes.moving.side import Lead, Side
from antcrawl.model.evidence import Doubt
from antcrawl.sources.file_targets import is_page, is_source, walk_files, without_ignored
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.generators.others import reach_of_config
from antcrawl.support.saved_text import is_text
from antcrawl.support.workspace import MAX_PARSED_BYTES

_FIRST_BYTES = 4096
_DATA = (".yml", ".yaml", ".json", ".jsonc", ".toml", ".xml")
_SCRIPTS = (*COMPONENTS, ".jl", ".exs", ".rb", ".erb", ".py", ".php", ".html")
# A value is in quotes, is the fixed start of a computed path or a pattern, or is the whole of one in YAML.
_VALUE = re.compile(
    r"""(["'`])([\w./%-][\w./%() -]*)(?:(?:#[\w-]*)?\1|(?<=/)(?=[$#]?\{|\*|<%))|(?<=[:-] )([\w./%-]+)(?=[ \t\r]*$)"""
)
_MENU = re.compile(r"(?i)menu|nav|sidebar|toc\b|contents|conf\b|config|\.cfg$|meta|routes|pages|docs\.|make\.jl")
_NO_MENUS = re.compile(r"/(?:__)?tests?(?:__)?/|\.(?:test|spec|min)\.|[-.]lock\.|/package\.json$|/\.github/")


class UnknownSites:
    def __init__(self, before: Side, move: Move, files: Collection[str], settings: Settings) -> None:
        """`files` are those that move."""
        self._before, self._move = before, move
        self._rules = KnownRules(before.files, settings.generator, lambda page, link: True)
        self._files = [path for path in files if self._is_of_one(path)]

    def unlinked_files(self, leads: Mapping[str, list[Lead]]) -> Iterator[str]:
        """Name the pictures and the like whose use we do not see. One that moves along with pages may be theirs."""
        if self._files and not any(is_source(path) or is_page(path) for path in self._files):
            linked = {lead.target for found in leads.values() for lead in found}
            for path in (path for path in self._files if path not in linked):
                yield f"no link leads to {name_of(path)}, and an unknown generator may find it by name; use git mv"

    def parted_pages(self) -> Iterator[str]:
        """Name a folder that has all the pages of the config beside it, since a generator expects it by its name."""
        old, top, disk = self._move.pairs[0][0], self._move.top, self._before.disk
        home = os.path.dirname(old)
        if any(map(is_source, self._files)) and disk.is_folder(old) and reach_of_config(home, top, disk):
            others = (path for path in self._before.paths if is_within(path, home) and not is_within(path, old))
            if not any(is_source(path) and os.path.dirname(path) != home for path in others):
                yield f"{name_of(old)} has all the pages of an unknown generator, which may find it by name; use git mv"

    def unread_menus(self, after: Side) -> Iterator[Mention]:
        """Yield the strings of scripts, data and front matter that end like an old path, and that were not mended."""
        if not self._files:
            return
        top, old = self._move.top, self._move.pairs[0][0]
        endings = {self._route(old)[-1:]: old}  # A menu may give the last name alone, below its folder's.
        for path in (old, *self._files):
            names, later = self._route(path), self._route(self._move.after(path))
            endings |= {names[-size:]: path for size in range(2, len(names) + 1) if names[-size:] != later[-size:]}
        # Outside a folder of documentation, a lone word is more likely to name a part of the product.
        home = os.path.join(top, first) if (first := relative(old, top).partition("/")[0]) in ("doc", "docs") else top
        for path, line, value in self._values(after, {names[-1] for names in endings if names}):
            names = route_of(ORDER.sub("/", "/" + unquote(value)))
            if names and names in endings and not self._is_other(after, path, line, value):
                is_menu = not is_source(path) and _MENU.search(relative(path, top))
                if (is_menu or re.search("[./]", value)) and (len(names) > 1 or is_within(path, home)):
                    yield Mention(path, line, value, True)

    def _values(self, after: Side, words: set[str]) -> Iterator[tuple[str, int, str]]:
        """Yield the file, the line and the text of each value that may hold one of the words.

        A menu or a config lies above its pages, so there a file of any kind is read.
        """
        top, disk, old = self._move.top, self._before.disk, self._move.pairs[0][0]

        def may_list(path: str) -> bool:
            is_above = is_within(old, os.path.dirname(path)) and is_text(disk.head(path, _FIRST_BYTES))
            return is_above or path.endswith((*_DATA, *_SCRIPTS, *PAGES))

        found = walk_files(top, disk, may_list)
        for path in without_ignored(list(found), top, disk):
            if disk.is_link(path) or _NO_MENUS.search("/" + relative(path, top)):
                continue
            text = after.disk.text(self._move.after(path))
            if path.endswith(PAGES):
                text = text[: matter.end] if (matter := split_front_matter(text)) else ""
            if len(text) < MAX_PARSED_BYTES and any(map(unquote(text).lower().__contains__, words)):
                text = text if path.endswith(PAGES) else program_text(relative(path, top), text)
                for number, line in enumerate(text.split("\n"), 1):
                    yield from ((path, number, one[2] or one[3]) for one in _VALUE.finditer(line))

    def _is_other(self, after: Side, path: str, line: int, value: str) -> bool:
        """Whether a value is a link that works, or the path of a module beside its file."""
        path = self._move.after(path)
        beside = os.path.normpath(os.path.join(os.path.dirname(path), value))
        if value.startswith(".") and any(after.disk.exists(beside + suffix) for suffix in ("", *COMPONENTS)):
            return True
        return any(one.works and (one.position[0], one.raw.split("#")[0]) == (line, value) for one in after.leads(path))

    def _route(self, path: str) -> tuple[str, ...]:
        return route_of(ORDER.sub("/", "/" + relative(path, self._move.top)))

    def _is_of_one(self, path: str) -> bool:
        sites = [site for site in self._before.sites.values() if is_within(path, site.folder)]
        if site := self._before.files.site_of(path):
            return site.is_inferred
        if sites and not is_source(path):
            return all(site.is_inferred for site in sites)
        return self._rules.off_limits(path) is Doubt.UNKNOWN_GENERATOR
