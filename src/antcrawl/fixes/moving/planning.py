"""Works out all that a move changes, and refuses it unless that is proved. Nothing is written."""

import os
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import islice

from antcrawl.config.settings import Settings
from antcrawl.fixes.editing.saved_file import is_writable
from antcrawl.fixes.moving.journal import Rewrite
from antcrawl.fixes.moving.mentions import climbing_paths, outgrown_patterns, stale_mentions
from antcrawl.fixes.moving.move import Move, Moved, is_in_other_repository, name_of, require_free, symbolic_links
from antcrawl.fixes.moving.objections import Objections
from antcrawl.fixes.moving.readers import Readers
from antcrawl.fixes.moving.relinking import Relinker
from antcrawl.fixes.moving.side import Lead, Side
from antcrawl.fixes.moving.urls import Redirected, Urls
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.ignore_rules import ExcludedPaths
from antcrawl.support.errors import UsageError
from antcrawl.support.workspace import MAX_PARSED_BYTES, Workspace

_SHOWN = 10  # of the reasons for a refusal, and of the notes of one kind


@dataclass
class MovePlan:
    move: Move
    files: dict[str, str]  # This has the new path of each file that moves.
    rewrites: list[Rewrite]
    links: list[tuple[str, Lead, str]]  # Each has its file's new path, the link as it was, and its new target.
    redirected: Redirected
    unproved: list[str]  # These lines say what the move may break.
    notes: list[str]


def plan_move(move: Move, settings: Settings, disk: Workspace) -> MovePlan:
    """Raises `UsageError` with the first reason against the move. Its notes have the others."""
    notes: list[str] = []
    before = Side.of_repository(move.top, settings, disk, notes)
    move = _with_translations(move, before)
    files, symbolic = move.files(disk), symbolic_links(move, disk)
    leads = dict(zip(before.paths, before.all_leads(before.paths, {}), strict=True))
    objections, urls = Objections(before, move, leads), Urls(before, move, files)
    _refuse(objections.unread_files())
    readers = Readers(before, move, leads, settings.generator)

    after = before.moved(move, moved := Moved(disk, move, symbolic))
    relinker = Relinker(before, after, leads, move, turned := urls.turned_round(after), readers.are_known)
    relinker.run()
    after, edits = relinker.after, relinker.edits()
    astray = [one for mended in relinker.mended.values() for one in mended.astray]
    broken = (f"{one.lead.place(one.page)}: {one.reason}" for one in astray if one.lead.works or one.lead.is_generated)
    _refuse(urls.objections(after), broken, objections.lost_anchors(after, edits), objections.parted_includes())
    _refuse(objections.ignored_files(files, moved))
    notes += _some(f"{one.lead.place(move.after(one.page))}: {one.reason}" for one in astray)

    redirected = urls.redirect(after, set(edits), lambda path: _why_not_edit(move.before(path), move.top))
    edits |= redirected.edits
    locked = ((path, _why_not_edit(path, move.top)) for path in [*map(move.before, edits), *symbolic])
    _refuse(
        urls.hidden_pages(after.on(moved.with_edits(edits))),
        (f"{name_of(path)} must be edited, but {why}" for path, why in locked if why),
    )
    mentions = [*stale_mentions(move, before, after, turned, redirected.edits), *climbing_paths(move, before, after)]
    mentions = sorted({*mentions, *outgrown_patterns(move, before, files)})
    excluded = ExcludedPaths(settings.exclude_path)
    read = dict.fromkeys(one for one in mentions if one.is_read and not excluded.matches(one.path, move.top))
    unproved = [*readers.unknown(files), *dict.fromkeys(objections.unknown_rules(files, readers.are_known))]
    unproved += (f"{name_of(one.path)}:{one.line}: {one.word}: a program may read this old path" for one in read)
    if unproved and not settings.anyway:
        raise _unproved_error(unproved)
    notes += [*_some(redirected.doubts), *_some(objections.antora_aliases(files))]
    notes += _some(objections.left_patterns(after))
    notes += _some(
        f"{name_of(move.after(one.path))}:{one.line} is left as it is, and may mean the old place: {one.word}"
        for one in mentions
        if one not in read
    )

    rewrites = [Rewrite(move.before(path), path, moved.head(path, MAX_PARSED_BYTES), edits[path]) for path in edits]
    for path, target in symbolic.items():
        rewrites.append(Rewrite(path, move.after(path), os.fsencode(disk.load_link(path)), os.fsencode(target), True))
    links = [
        (move.after(path), lead, mended.raws[lead.key])
        for path, mended in sorted(relinker.mended.items())
        for lead in dict.fromkeys(leads[path])
        if lead.key in mended.raws
    ]
    return MovePlan(move, files, rewrites, links, redirected, unproved, notes)


def _refuse(*reasons: Iterable[str]) -> None:
    if found := _some(dict.fromkeys(reason for some in reasons for reason in some)):
        error = UsageError(f"nothing was moved: {found[0]}")
        for reason in found[1:]:
            error.add_note(reason)
        raise error


def _unproved_error(unproved: list[str]) -> UsageError:
    """Every place is listed, since the user must visit each."""
    error = UsageError("nothing was moved: it may break what mv cannot mend")
    for line in unproved:
        error.add_note(line)
    error.add_note("--anyway makes the move, mends the links that mv can follow, and leaves these to you")
    return error


def _some(lines: Iterable[str]) -> list[str]:
    rest = iter(lines)
    first, more = list(islice(rest, _SHOWN)), sum(1 for _ in rest)
    return [*first, f"and {more:,} more"] if more else first


def _why_not_edit(path: str, top: str) -> str | None:
    if not is_within(path, top) or is_in_other_repository(path, top):
        return "it belongs to another repository"
    return None if os.path.islink(path) or is_writable(path) else "it is read-only"


def _with_translations(move: Move, before: Side) -> Move:
    """Add the files that a site takes for the moved one in other languages only while they have its name."""
    (old, new), disk = move.pairs[0], before.disk
    pairs = [
        (one, other)
        for site in before.sites.values()
        for one, other in site.translations_of(old, new)
        if disk.kind(one) and not is_within(one, old) and not is_within(other, one)
    ]
    move = Move(move.top, tuple(dict.fromkeys([(old, new), *pairs])))
    require_free(move, disk)
    return move
