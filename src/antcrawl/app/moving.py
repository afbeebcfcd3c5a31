"""`antcrawl mv`: plans a move, and then shows it or makes it."""

import os
import shutil
from collections.abc import Iterator
from dataclasses import dataclass

from antcrawl.config.settings import Settings
from antcrawl.fixes.editing.patch import hunks, quoted_name
from antcrawl.fixes.moving.journal import Steps, carry_out, recover
from antcrawl.fixes.moving.move import Move, name_of, read_move, top_of
from antcrawl.fixes.moving.planning import MovePlan, plan_move
from antcrawl.sources.file_targets import is_page, is_source
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.git.commands import GitError, is_in_repository
from antcrawl.sources.git.staging import Staging
from antcrawl.support.errors import AntcrawlError, UsageError
from antcrawl.support.workspace import WorkTree


@dataclass(frozen=True, slots=True)
class Rewritten:
    """A link whose target was changed from `old` to `new`, or a redirect that now leads from `old` to `new`."""

    file: str
    line: int | None
    old: str
    new: str


@dataclass(slots=True)
class MoveSummary:
    old: str
    new: str
    files: dict[str, str]  # This has the new path of each moved file.
    links: list[Rewritten]
    redirects: list[Rewritten]
    lost: list[str]  # These URLs got no redirect.
    advice: list[str]  # These lines say what to add for them.
    notes: list[str]
    unproved: list[str]  # With `anyway`, these lines say what the move may break.
    staged: bool = False
    diff: str = ""


def run_move(old: str, new: str, settings: Settings) -> MoveSummary:
    recovered = recover(top_of(old), not settings.diff)
    try:
        summary = _move(old, new, settings)
    except AntcrawlError as error:
        for line in filter(None, [recovered]):
            error.add_note(line)
        raise
    summary.notes[:0] = filter(None, [recovered])
    return summary


def _move(old: str, new: str, settings: Settings) -> MoveSummary:
    disk = WorkTree()
    move = read_move(old, new, disk)
    try:
        staging = _staging(move)
        plan = plan_move(move, settings, disk)
        if staging:
            _require_free_entries(plan, staging)
        summary = _summary(plan)
        if settings.diff:
            summary.diff = "".join(_patch(plan))
            return summary
        steps = Steps(move.top, list(plan.move.pairs), plan.rewrites)
        if staging:
            summary.notes += _stage(plan, staging, steps)
    except GitError as error:
        raise UsageError(f"nothing was moved: Git cannot use its index: {error}") from None
    summary.staged = bool(steps.new_entries)
    carry_out(steps)
    return summary


def _staging(move: Move) -> Staging | None:
    if not is_in_repository(move.top) or not shutil.which("git"):
        return None
    staging = Staging(move.top)
    if staging.conflicts:
        raise UsageError(f"{name_of(staging.conflicts[0])} has a conflict; resolve it and git add it first")
    if path := next((path for path in staging.submodules if move.after(path) != path), None):
        raise UsageError(f"{name_of(path)} is a submodule; use git mv")
    if path := next(
        (path for path in staging.left_out if is_source(path) or is_page(path) or move.after(path) != path), None
    ):
        raise UsageError(f"this sparse checkout lacks {name_of(path)}, so its links cannot be mended")
    return staging


def _require_free_entries(plan: MovePlan, staging: Staging) -> None:
    """Git drops an entry that lies at, above or below a new one, and it may hold the only copy of staged work."""
    for path in staging.tracked():
        if plan.move.after(path) == path:
            if any(is_within(path, new) or is_within(new, path) for _, new in plan.move.pairs):
                raise UsageError(f"Git's index has {name_of(path)}, and nothing is overwritten; git rm it first")
        elif path in staging.hidden:
            raise UsageError(f"Git is told to overlook changes of {name_of(path)}, and would stop; use git mv")


def _stage(plan: MovePlan, staging: Staging, steps: Steps) -> Iterator[str]:
    """Put the index's new entries into `steps`, and name the files whose edits are left out.

    A file is staged only if it has no other change, which the user may want to keep apart. If Git does not track what
    is moved, nothing is staged.
    """
    moved = {path: new for path in staging.tracked() if (new := plan.move.after(path)) != path}
    entries = {moved[path]: entry for path, entry in staging.entries_of(moved).items()} | dict.fromkeys(moved, "")
    for path in staging.only_announced().intersection(moved) if moved else ():
        entries[moved[path]] = ""
    rewrites = [one for one in plan.rewrites if moved and one.old_path in staging.tracked()]
    edited = staging.edited_entries({one.old_path: (one.before, one.after) for one in rewrites})
    for one in rewrites:
        if one.old_path in edited:
            entries[one.new_path] = edited[one.old_path]
        else:
            yield f"{name_of(one.new_path)} has other changes too, so its edit is not staged"
    steps.new_entries, steps.entries = entries, staging.entries_of(entries)


def _summary(plan: MovePlan) -> MoveSummary:
    old, new = map(name_of, plan.move.pairs[0])
    files = {name_of(path): name_of(to) for path, to in plan.files.items()}
    links = [Rewritten(name_of(path), lead.position[0], lead.raw, raw) for path, lead, raw in plan.links]
    links += (
        Rewritten(name_of(one.new_path), None, os.fsdecode(one.before), os.fsdecode(one.after))
        for one in plan.rewrites
        if one.is_link
    )
    redirects = [Rewritten(name_of(one.path), None, one.old, one.new) for one in plan.redirected.added]
    lost, advice = plan.redirected.lost, plan.redirected.advice
    return MoveSummary(old, new, files, links, redirects, lost, advice, plan.notes, plan.unproved)


def _patch(plan: MovePlan) -> Iterator[str]:
    rewrites = {one.old_path: one for one in plan.rewrites}
    for path in sorted(plan.files.keys() | rewrites.keys()):
        one, top = rewrites.get(path), plan.move.top
        old, new = (relative(name, top) for name in (path, plan.move.after(path)))
        yield f"diff --git {quoted_name('a/' + old)} {quoted_name('b/' + new)}\n"
        yield from (f"rename from {quoted_name(old)}\n", f"rename to {quoted_name(new)}\n") if old != new else ()
        yield from hunks(old, new, one.before, one.after) if one else ()
