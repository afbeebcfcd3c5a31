"""The reasons to refuse a move whose links could all be rewritten: each is something that the proof does not cover."""

import os
import re
from collections.abc import Callable, Collection, Iterator, Mapping
from pathlib import Path
from urllib.parse import unquote

from antcrawl.extract.asciidoc.antora import module_of
from antcrawl.fixes.history.moves import is_index
from antcrawl.fixes.moving.move import Move, name_of
from antcrawl.fixes.moving.side import Lead, Side
from antcrawl.fixes.spelling import split_address
from antcrawl.sources.file_kinds import kind_of_input
from antcrawl.sources.file_targets import is_source
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.generators.registry import has_unreadable_config
from antcrawl.sources.git.commands import is_in_repository
from antcrawl.sources.git.ignores import IgnoreRules
from antcrawl.support.batches import grouped
from antcrawl.support.workspace import Workspace

_RELATIVE = re.compile(r"(?!/|\w+:)[^#{]*[./]")


class Objections:
    def __init__(self, before: Side, move: Move, leads: Mapping[str, list[Lead]]) -> None:
        """`leads` are those of `before`, by file."""
        self._before, self._move, self._leads = before, move, leads

    def unread_files(self) -> Iterator[str]:
        """Name the files whose links could not be read, and that move or hold the name of what does."""
        old, disk = self._move.pairs[0][0], self._before.disk
        name = os.path.basename(os.path.dirname(old) if is_index(old) else os.path.splitext(old)[0])
        for folder in map(str, Path(old).parents):
            if is_within(folder, self._move.top) and has_unreadable_config(folder, self._move.top, disk):
                yield f"the config of the site in {name_of(folder)} cannot be read; antcrawl check says why"
        for path in (path for path, leads in self._leads.items() if not leads):
            may_matter = self._move.after(path) != path or name in disk.text(path) or not os.access(path, os.R_OK)
            if may_matter and (problem := self._before.files.problem_of(path)):
                yield f"{name_of(path)} cannot be read ({problem}); mend it, or leave it out with --exclude-path"

    def unknown_rules(self, moved: Mapping[str, str], are_known: Callable[[str], bool]) -> Iterator[str]:
        """Name the links that fail by the rules that we apply, and that other rules may lead to a moved file."""
        before, endings = self._before, dict[tuple[str, ...], str]()
        for old, new in moved.items():
            names, later = (_route_of(relative(path, before.top)) for path in (old, new))
            endings |= {names[-size:]: old for size in range(1, len(names) + 1) if names[-size:] != later[-size:]}
        for path, lead in self._links(works=False):
            if "//" in lead.raw or not is_source(path) or kind_of_input(path, before.top, before.disk):
                continue
            names = _route_of(unquote(split_address(lead.raw)[0]))
            meant = endings.get(names) or (endings.get(names[1:]) if len(names) > 2 else None)
            if meant and not are_known(path):
                yield f"{lead.place(path)}: by rules that are not known, it may lead to {name_of(meant)}"

    def antora_aliases(self, moved: Collection[str]) -> Iterator[str]:
        for page in (path for path in moved if path.endswith(".adoc") and self._is_of_antora(path)):
            module, name = relative(page, self._before.top).rpartition("modules/")[2].split("/pages/", 1)
            yield f"to keep its old URL, add to {name_of(self._move.after(page))}: :page-aliases: {module}:{name}"

    def ignored_files(self, moved: Mapping[str, str], later: Workspace) -> Iterator[str]:
        """Name the files that Git would start or cease to ignore. The one is lost, and the other may be private."""
        top, disk = self._move.top, self._before.disk
        before, after = IgnoreRules(top, disk, top), IgnoreRules(top, later, top)
        for old, new in moved.items() if is_in_repository(top) else ():
            if after.cause(new) and not before.cause(old):
                yield f"Git would ignore {name_of(new)}; change .gitignore first"
            elif before.cause(old) and not after.cause(new) and old != self._move.pairs[0][0]:
                yield f"Git ignores {name_of(old)}, but would not ignore {name_of(new)}; change .gitignore first"

    def lost_anchors(self, after: Side, edited: Collection[str]) -> Iterator[str]:
        """Name the links whose fragment a page would lack, as when another program makes the ids in its new place."""
        old_files, files = self._before.files, after.files
        links = (link for link in self._links(works=True) if link[1].fragment)
        for old, found in grouped(links, lambda link: link[1].target).items():
            if (target := self._move.after(old)) != old or target in edited:
                had, has = old_files.anchors(old_files.url_of(old)), files.anchors(files.url_of(target))
                for path, lead in found if had and has is not None and (lost := had - has) else ():
                    if (name := unquote(lead.fragment)) in lost:
                        yield f"{lead.place(path)}: {name_of(target)} would have no anchor {name}"

    def parted_includes(self) -> Iterator[str]:
        """Name the relative links of a page that another includes, if the two part. No spelling suits both folders."""
        for site in self._before.sites.values():
            for part, page in site.includers.items():
                were_together = os.path.dirname(part) == os.path.dirname(page)
                are_together = os.path.dirname(self._move.after(part)) == os.path.dirname(self._move.after(page))
                if were_together and not are_together and site.owns(part) and site.has_url(part):
                    for lead in (one for one in self._leads.get(part, ()) if one.works and _RELATIVE.match(one.raw)):
                        yield f"{lead.place(part)}: {name_of(page)} includes this page, and would be in another folder"

    def left_patterns(self, after: Side) -> Iterator[str]:
        """Name the pages that a wildcard has in the navigation, and would no longer have."""
        for old, new in self._before.successors(after, self._move).items():
            listed = {self._move.after(path) for path in self._before.sites[old].listed_by_patterns()}
            for path in sorted(listed - after.sites[new].listed_by_patterns()) if listed else ():
                yield f"no pattern of the navigation lists {name_of(path)} any more; add it to a toctree"

    def _is_of_antora(self, path: str) -> bool:
        module = self._before.disk.once(module_of, os.path.dirname(path), self._before.top)
        is_page = module and is_within(path, os.path.join(module.folder, "pages"))
        return bool(module and is_page and self._move.after(module.folder) == module.folder)

    def _links(self, works: bool) -> Iterator[tuple[str, Lead]]:
        return ((path, lead) for path, leads in self._leads.items() for lead in leads if lead.works is works)


def _route_of(path: str) -> tuple[str, ...]:
    """Give the names on a path that a site's URL would have too."""
    stem, suffix = os.path.splitext(path.rstrip("/").lower())
    names = (stem if suffix == ".html" or is_source(path) else stem + suffix).split("/")
    return tuple(name for name in names[: -1 if is_index(names[-1]) else None] if name.strip("."))
