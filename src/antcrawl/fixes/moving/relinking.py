"""Rewrites the links that a move leads astray, until every link leads where it did.

One edit can decide what another must be: a chapter has no URL until SUMMARY.md lists it. So each round works all edits
out afresh, from the original texts, in the repository as the last round's edits left it. The round that reads every
file and changes nothing is the proof.
"""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple
from urllib.parse import unquote

from antcrawl.extract.registry import OTHER, format_of_path
from antcrawl.fixes.editing.editor import Editor
from antcrawl.fixes.moving.move import Move, name_of
from antcrawl.fixes.moving.respelling import Change, Speller
from antcrawl.fixes.moving.side import Lead, Side
from antcrawl.index.parsed_files import LinkKey
from antcrawl.sources.file_targets import is_source
from antcrawl.support.errors import UsageError
from antcrawl.support.workspace import MAX_PARSED_BYTES

_MAX_ROUNDS = 8
_MAX_WAYS = 24  # for one link
# These menus can name only what is in their own folder, though we would find a path too.
_OF_ONE_FOLDER = re.compile(r"_meta\.(?:json|[jt]sx?)")


class Astray(NamedTuple):
    """A link that no longer leads where it did. `page` is its file's earlier path."""

    page: str
    lead: Lead
    reason: str


@dataclass
class Mended:
    """The outcome for one file."""

    data: bytes | None = None
    raws: dict[LinkKey, str] = field(default_factory=dict)
    astray: list[Astray] = field(default_factory=list)


class Relinker:
    def __init__(
        self,
        before: Side,
        after: Side,
        leads: Mapping[str, list[Lead]],
        move: Move,
        spared: Collection[tuple[str, int]],
        are_known: Callable[[str], bool],
    ) -> None:
        """`leads` are those of `before`, by file. `spared` names the files and lines whose links are left alone.

        `are_known` tells whether a file is read by our rules. If not, a link that fails by them is never rewritten.
        """
        self._are_known = are_known
        self._before, self._move, self._moved = before, move, after.disk
        self._leads = {
            path: [lead for lead in found if (path, lead.position[0]) not in spared and _is_path(lead)]
            for path, found in leads.items()
        }
        self._all_leads = leads
        self.after = after
        self.mended: dict[str, Mended] = {}  # by earlier path

    def run(self) -> None:
        """Set `mended`, and `after` to the side that has its edits."""
        move, linking = self._move, [path for path, leads in self._leads.items() if leads]
        suspects = [
            path
            for path in linking
            if any(move.after(one) != one for one in (path, *(lead.target for lead in self._leads[path])))
        ]
        for _ in range(_MAX_ROUNDS):
            earlier = self.edits()
            self.mended = self._round(suspects)
            if self.edits() == earlier:
                others = self._round(sorted(set(linking).difference(suspects)))
                self.mended |= others
                suspects += others
            if self.edits() == earlier:
                return
            self.after = self.after.on(self._moved.with_edits(self.edits()))
        raise UsageError("the links do not settle: each edit of them calls for another")

    def edits(self) -> dict[str, bytes]:
        """Give the new content of each edited file, by its new path."""
        return {self._move.after(path): one.data for path, one in self.mended.items() if one.data is not None}

    def _round(self, paths: list[str]) -> dict[str, Mended]:
        originals = {path: self._moved.head(path, MAX_PARSED_BYTES) for path in self.edits()}
        speller, mended = Speller(self._before, self.after, self._move), {}
        found = self.after.all_leads([self._move.after(path) for path in paths], originals)
        for path, leads in zip(paths, found, strict=True):
            now = _paired(self._all_leads[path], {}, leads)
            wrong = [lead for lead in self._leads[path] if not self._holds(lead, now[lead])]
            exact = dict(self._exact_ways(path, set(wrong), speller))
            if wrong or exact:
                mended[path] = self._mend(path, wrong, exact, now, speller)
        return mended

    def _exact_ways(self, path: str, wrong: set[Lead], speller: Speller) -> Iterator[tuple[Lead, str]]:
        """Yield the links that hold only by a site's leniency, each with its exact spelling."""
        site, has_moved = self._before.files.site_of(path), self._move.after(path) != path
        for lead in self._leads[path] if not (site and site.is_editor) else ():
            is_touched = has_moved or self._move.after(lead.target) != lead.target
            if is_touched and lead.works and lead not in wrong:
                yield from ((lead, raw) for raw in [speller.exact_way(self._change(path, lead), lead)] if raw)

    def _change(self, path: str, lead: Lead) -> Change:
        target = self._target_of(lead)
        old_target = lead.folder if lead.folder and target == self._move.after(lead.folder) else lead.target
        return Change(path, self._move.after(path), old_target, target)

    def _target_of(self, lead: Lead) -> str:
        """A link to a folder stays one, unless the folder is gone and its page lives on."""
        folder = self._move.after(lead.folder)
        return folder if lead.folder and self.after.disk.is_folder(folder) else self._move.after(lead.target)

    def _holds(self, lead: Lead, now: Lead | None) -> bool:
        """Whether a link leads where it did. One that failed may also stay as it was, or come to work."""
        if lead.is_generated and now and (now.is_by_path or not (now.works or now.is_generated)):
            return False
        if not lead.works:
            return not now or now.target in (lead.target, self._move.after(lead.target)) or now.works
        if now and now.is_by_path and not lead.is_by_path:
            return False
        return bool(now and now.works and self._target_of(lead) in (now.target, now.folder))

    def _mend(
        self, path: str, wrong: list[Lead], exact: dict[Lead, str], now: Mapping[Lead, Lead | None], speller: Speller
    ) -> Mended:
        page, leads = self._move.after(path), self._all_leads[path]
        try:
            editor = Editor(self._before.files, path, [lead.key for lead in leads])
        except (OSError, ValueError) as error:
            reason = f"its file cannot be edited: {getattr(error, 'strerror', None) or error}"
            return Mended(astray=[Astray(path, lead, reason) for lead in wrong])
        raws: dict[LinkKey, str] = {}
        # A menu's other links may start at one of its folders, and be right once that is.
        folders = [lead for lead in wrong if self._before.disk.is_folder(lead.folder or lead.target)]
        for group in filter(None, (folders, wrong)):
            if raws:
                now = _paired(leads, raws, self.after.leads(page, editor.edited(raws)))
            left = (lead for lead in group if lead.key in editor.spans and not self._holds(lead, now[lead]))
            raws = self._try(editor, {lead: self._ways(editor, speller, lead, now[lead]) for lead in left}, raws)
        ways = {lead: iter([raw]) for lead, raw in exact.items() if lead.key in editor.spans}
        raws = self._try(editor, {lead: way for lead, way in ways.items() if not _is_wikilink(editor, lead)}, raws)
        data = editor.edited(raws)
        # A reference link follows its definition.
        defined = {key[1]: raw for key, raw in raws.items()}
        followers = {one.key: defined[one.raw] for one in leads if one.raw in defined and one.key not in editor.spans}
        now = _paired(leads, raws | followers, self.after.leads(page, data))
        astray = [lead for lead in self._leads[path] if not self._holds(lead, now[lead])]
        if astray and format_of_path(page) is not OTHER:
            # A site may read the page itself to judge a link. So the next round gets the likeliest way to try.
            guesses = {
                lead.key: raw
                for lead in astray
                if lead.works
                and lead.key in editor.spans
                and (raw := next(self._ways(editor, speller, lead, None), None))
            }
            data = editor.edited(raws := guesses | raws)
        return Mended(data if raws else None, raws, [Astray(path, lead, self._reason(path, lead)) for lead in astray])

    def _try(self, editor: Editor, ways: dict[Lead, Iterator[str]], raws: dict[LinkKey, str]) -> dict[LinkKey, str]:
        """Add each link's first way that works to `raws`. One reading tries the next way of all that are left."""
        path = editor.file.path
        while tried := {lead: raw for lead, found in ways.items() if (raw := next(found, None)) is not None}:
            trial = raws | {lead.key: raw for lead, raw in tried.items()}
            now = _paired(self._all_leads[path], trial, self.after.leads(self._move.after(path), editor.edited(trial)))
            for lead, raw in tried.items():
                # The build is not told of the move, so what it makes stays where it was.
                is_same = (new := now[lead]) and not new.works and (new.target == lead.target or not lead.is_generated)
                if self._holds(lead, new) and (lead.works or is_same):
                    raws[lead.key] = raw
                    del ways[lead]
        return raws

    def _ways(self, editor: Editor, speller: Speller, lead: Lead, now: Lead | None) -> Iterator[str]:
        path = editor.file.path
        if not (lead.works or self._are_known(path)):
            return iter(())
        ways = speller.ways(self._change(path, lead), lead, now, _is_wikilink(editor, lead))
        if _OF_ONE_FOLDER.fullmatch(os.path.basename(path)) and "/" not in lead.raw:
            ways = (raw for raw in ways if "/" not in raw)
        if format_of_path(path) is OTHER and is_source(lead.raw) and "%" not in lead.raw:
            ways = (raw for raw in ways if unquote(raw) == raw)  # A config that names a source file reads no escapes.
        ways = (raw for raw in ways if lead.may_climb or not raw.startswith("../"))
        return islice((raw for raw in ways if editor.can_write(lead.key, raw)), _MAX_WAYS)

    def _reason(self, path: str, lead: Lead) -> str:
        target, site = self._target_of(lead), self.after.files.site_of(self._move.after(path))
        if lead.is_generated:
            return "the build may make its target, and is not known to after the move"
        if not lead.works:
            return "it was not seen to work, and would lead elsewhere"
        if not self.after.disk.exists(target):
            return f"{name_of(target)} would be gone"
        if _OF_ONE_FOLDER.fullmatch(os.path.basename(path)):
            return "this menu can list only its own folder; take the entry out first"
        if not lead.may_climb:
            return f"a template reads it, and is not known to find {name_of(target)} from there"
        old_site = self._before.files.site_of(path)
        if (site and site.folder) != (old_site and self._move.after(old_site.folder)):
            return "its page would be read by another site's rules"
        if site and not site.lookup(site.url_of(target)):
            return f"its site would not publish {name_of(target)}"
        return f"no way to write it was seen to lead to {name_of(target)}"


def _is_path(lead: Lead) -> bool:
    """A target in backticks names a part of the code, which a documentation tool looks up."""
    return os.path.isabs(lead.target) and (lead.works or "`" not in lead.raw)


def _is_wikilink(editor: Editor, lead: Lead) -> bool:
    opening = editor.file.text[editor.file.offset(*lead.position) : editor.spans[lead.key][0][0]]
    return opening.startswith(("[[", "![[")) and "](" not in opening


def _paired(leads: list[Lead], raws: Mapping[LinkKey, str], found: list[Lead]) -> dict[Lead, Lead | None]:
    """Find each link among those that its file has now, where some have new `raws`. Lines keep their numbers."""
    by_text = defaultdict(list)
    for lead in reversed(found):
        by_text[lead.position[0], lead.raw].append(lead)
    alike = ((lead, by_text[lead.position[0], raws.get(lead.key, lead.raw)]) for lead in leads)
    return {lead: left.pop() if left else None for lead, left in alike}
