"""Writes a report's fixes into its files, or shows them as a diff."""

import os
import posixpath
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial

from antcrawl.config.settings import Settings
from antcrawl.fixes.editing.editor import Editor
from antcrawl.fixes.editing.patch import hunks
from antcrawl.fixes.editing.saved_file import SavedFile, is_writable
from antcrawl.fixes.origins import files_round, in_origin
from antcrawl.fixes.redirecting.ways import Redirect
from antcrawl.fixes.suggest import key_of
from antcrawl.index.parsed_files import Files
from antcrawl.model.body import digest_of
from antcrawl.model.evidence import Why
from antcrawl.model.finding import NEW_REDIRECT, Fix, Source
from antcrawl.model.plan import Plan, SiteRoot
from antcrawl.model.report import Link
from antcrawl.sources.file_targets import is_page
from antcrawl.sources.generators.files import is_within
from antcrawl.store.protocol import ReadableStore
from antcrawl.support.errors import UsageError
from antcrawl.support.text import plural
from antcrawl.support.workspace import Workspace, WorkTree

_CHANGED = "it has changed since it was read"
_READ_ONLY = "it is read-only"


@dataclass
class FixResult:
    applied: list[Source] = field(default_factory=list)
    diff: str = ""
    notes: list[str] = field(default_factory=list)


class Fixer:
    def __init__(
        self,
        store: ReadableStore,
        plan: Plan,
        settings: Settings,
        targets: Sequence[str | os.PathLike[str]],
        rewritten: list[Source],
    ) -> None:
        """`targets` are the files, folders and globs that the user named.

        `rewritten` gains the places that are changed on disk, and is right even after an exception.
        """
        self._rewritten = rewritten
        self._saved: set[str] = set()
        self._shown: dict[str, tuple[SavedFile, bytes]] = {}  # For --diff, this has each file and its new content.
        self._store, self._settings, self._files = store, settings, Files(plan, settings)
        self._named = {os.path.realpath(target) for target in targets if os.path.lexists(target)}
        self._folders = list(filter(os.path.isdir, self._named))
        self._matches = set(plan.starts) if not all(map(os.path.lexists, targets)) else set()

    def apply(self, links: list[Link], redirects: Mapping[SiteRoot, list[Redirect]], checked: Workspace) -> FixResult:
        """Mend the links first, since a redirect would make them work as they are. `checked` has the files as read."""
        by_file: dict[str, list[Source]] = {}
        for source in (source for link in links for source in link.sources):
            if (
                self._can_edit(source)
                and source.fix
                and not _would_loop(source)
                and (source.fix.safe or self._settings.unsafe_fixes)
            ):
                by_file.setdefault((source.origin or source).page, []).append(source)
        outcome = FixResult()
        if not (self._files.plan.mounts or self._settings.sources):
            outcome.notes.append("--fix edits only files; --sources names those that a site is built from")
        for name, sources in sorted(by_file.items()):
            try:
                self._fix_file(name, sources, outcome)
            except (OSError, ValueError) as error:
                outcome.notes.append(f"{name} was left alone: {getattr(error, 'strerror', None) or error}")
        for root, wanted in redirects.items():
            self._redirect(root, wanted, checked, outcome)
        outcome.diff = "".join(line for path, (file, data) in sorted(self._shown.items()) for line in _diff(file, data))
        return outcome

    def _redirect(self, root: SiteRoot, wanted: list[Redirect], checked: Workspace, outcome: FixResult) -> None:
        from antcrawl.fixes.redirecting.adding import add_redirects

        workspace = WorkTree().with_edits({path: data for path, (_, data) in self._shown.items()})
        try:
            additions = add_redirects(root, workspace, wanted, partial(self._refusal, checked))
        except UsageError as error:  # With --staged, the work tree may have another config than the index.
            outcome.notes.append(f"no redirect was added: {error}")
            return
        outcome.notes += additions.notes
        for path, data in sorted(additions.edits.items()):
            name = os.path.relpath(path)
            places = [
                Source(name, None, None, NEW_REDIRECT if new else "redirect", old, "", fix=Fix(to, True, Why.GIT_MOVE))
                for edited, old, to, new in additions.added
                if edited == path
            ]
            try:
                file = SavedFile(path, False)
                if path not in self._shown and file.data != additions.originals[path]:
                    raise ValueError(_CHANGED)
                self._save(file, data, places, outcome)
            except (OSError, ValueError) as error:
                outcome.notes.append(f"{name} was left alone: {getattr(error, 'strerror', None) or error}")

    def _refusal(self, checked: Workspace, path: str) -> str | None:
        if not self._is_target(path):
            return "it is outside the targets"
        if self._settings.staged and path not in self._saved and checked.text(path) != WorkTree().text(path):
            return "it has unstaged changes"
        return None if self._settings.diff or is_writable(path) else _READ_ONLY

    def _fix_file(self, name: str, places: list[Source], outcome: FixResult) -> None:
        """Rewrite one file. Raises `OSError` or `ValueError` with the reason to leave it alone."""
        path, files = os.path.abspath(name), self._files
        sources = {key_of(source): source for source in places if not source.origin}
        if traced := [source for source in places if source.origin]:
            if os.path.islink(path):
                raise ValueError("it is a symbolic link")
            files = files if sources else files_round(path)
            sources |= {key_of(source): source for source in in_origin(files, path, traced)}
        elif not self._is_target(path):
            raise ValueError("it is outside the targets")
        editor, url = Editor(files, path, sources), files.url_of(path)
        row = self._store.records([url]).get(url)
        if row and row.result and row.result.digest not in (None, digest_of(editor.file.data)):
            raise ValueError(_CHANGED)
        wanted = {key: source.fix.raw for key, source in sources.items() if source.fix}
        raws = {key: wanted[key] for key in editor.attempt(wanted)}
        if (left := len({source.raw for source in places}) - len({key[1] for key in raws})) > 0:
            outcome.notes.append(f"{plural(left, 'link')} in {name} cannot be rewritten safely")
        if not raws:
            return
        self._save(editor.file, editor.edited(raws), [sources[key] for key in sorted(raws)], outcome)

    def _save(self, file: SavedFile, data: bytes, applied: list[Source], outcome: FixResult) -> None:
        if self._settings.diff:
            self._shown[file.path] = file, data
        elif not is_writable(file.path):
            raise ValueError(_READ_ONLY)
        else:
            self._write(file, data, applied)
        self._saved.add(file.path)
        outcome.applied += applied

    def _write(self, file: SavedFile, data: bytes, places: list[Source]) -> None:
        """Write a file and list its places. Ctrl-C may come at any step, so the disk has the last word on the list."""
        earlier = len(self._rewritten)
        try:
            self._rewritten += places
            if not file.replace(data):
                raise ValueError(_CHANGED)
        except BaseException as error:
            if isinstance(error, Exception) or not file.holds(data):
                del self._rewritten[earlier:]
            raise

    def _can_edit(self, source: Source) -> bool:
        """Tell whether a place is in a source file. The next build would undo an edit of a built page."""
        return bool(source.origin) or (source.is_file and not (self._settings.sources and is_page(source.page)))

    def _is_target(self, path: str) -> bool:
        real = os.path.realpath(path)
        if real in self._named or any(is_within(real, folder) for folder in self._folders):
            return True
        url = self._files.url_of(path)
        return url in self._matches and self._files.path_of(url) == real  # a glob may pass through a symbolic link


def _would_loop(source: Source) -> bool:
    """Whether the place is the destination of a redirect, and its page has moved back to that redirect's old URL."""
    if source.element != "redirect" or not source.fix or not source.text:
        return False
    from antcrawl.sources.moves.answers import page_key

    old, new = (page_key("/" + one.partition("#")[0].lstrip("/")) for one in (source.text, source.fix.raw))
    return old == new or old == posixpath.normpath(posixpath.dirname(old) + "/" + page_key(source.fix.raw))


def _diff(file: SavedFile, data: bytes) -> Iterator[str]:
    name = os.path.relpath(file.path).replace(os.sep, "/")
    return hunks(name, name, file.data, data)
