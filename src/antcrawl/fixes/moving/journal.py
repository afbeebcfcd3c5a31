"""Makes a move on disk whole or not at all.

The journal is durable before the first change, and is emptied after the last. It has all that is needed to go back, and
going back from any step is safe to repeat. An exception goes back at once. After a kill, the next move does.
"""

import contextlib
import json
import os
import signal
from collections.abc import Iterator
from typing import BinaryIO

import msgspec

from antcrawl.fixes.moving.move import name_of
from antcrawl.sources.file_targets import is_page, is_source, walk_files
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.git.commands import GitError, ask, is_in_repository
from antcrawl.sources.git.staging import Entries, Staging
from antcrawl.support.atomic import write_atomically
from antcrawl.support.errors import AntcrawlError, UsageError
from antcrawl.support.workspace import WorkTree

_NAME = "antcrawl-mv.journal"


class Rewrite(msgspec.Struct, array_like=True):
    """A file's content, or a symbolic link's target, before and after. It is changed before it is moved."""

    old_path: str
    new_path: str
    before: bytes
    after: bytes
    is_link: bool = False


class Steps(msgspec.Struct):
    top: str
    renames: list[tuple[str, str]]
    rewrites: list[Rewrite]
    entries: Entries = {}  # These are the index's entries before and after, for the names that change.
    new_entries: Entries = {}
    made: list[str] = []  # These folders are new, outermost first.
    emptied: dict[str, int] = {}  # These folders are removed, innermost first. Each has its mode.
    head: str = ""


def carry_out(steps: Steps) -> None:
    """Raises `AntcrawlError` if it cannot, with everything as it was."""
    _add_folders(steps)
    steps.head = _head(steps.top)
    try:
        with _opened(steps.top) as journal:
            if journal.read():
                raise UsageError("another antcrawl mv has changed these files meanwhile; run it again")
            try:
                left = json.dumps(msgspec.to_builtins(steps)).encode()  # msgspec refuses a name that is not UTF-8.
                while left:
                    left = left[journal.write(left) :]
                os.fsync(journal.fileno())
                _forward(steps)
                with _undisturbed():
                    journal.truncate(0)
            except BaseException:
                with _undisturbed():
                    _go_back(steps, journal)
                raise
    except (OSError, GitError) as error:
        raise AntcrawlError(f"nothing was moved: {_reason(error)}") from None


def recover(top: str, may_write: bool) -> str | None:
    """Take back a move that was killed halfway, and say so."""
    if not os.path.lexists(path := _path_of(top)):
        return None
    if not may_write:
        raise UsageError("an earlier move was stopped halfway; run antcrawl mv without --diff, which takes it back")
    try:
        with _opened(top) as journal:
            try:
                steps = msgspec.convert(json.loads(journal.read()), Steps)
            except ValueError:  # It was not whole, so nothing had been changed.
                journal.truncate(0)
                return None
            if obstacle := _obstacle(steps, top) or _later_work(steps, os.fstat(journal.fileno()).st_mtime_ns):
                raise UsageError(
                    f"an earlier move was stopped halfway, and {obstacle}; to keep it so, delete {name_of(path)}"
                )
            with _undisturbed():
                _go_back(steps, journal)
    except (OSError, GitError) as error:
        raise AntcrawlError(f"an earlier move was stopped halfway: {_reason(error)}") from None
    old, new = map(name_of, steps.renames[0])
    return f"an earlier move of {old} to {new} was stopped halfway, and has been taken back"


def _forward(steps: Steps) -> None:
    for one in steps.rewrites:
        if _content(one.old_path, one.is_link) != one.before:
            raise OSError(0, "it has changed since it was read", one.old_path)
        _put(one.old_path, one.after, one.is_link)
    for folder in steps.made:
        os.mkdir(folder)
    for old, new in steps.renames:
        if _is_listed(new):
            raise FileExistsError(0, "it has appeared meanwhile", new)
        os.rename(old, new)
    for folder in steps.emptied:
        with contextlib.suppress(OSError):
            os.rmdir(folder)
    if steps.new_entries:
        with _undisturbed():  # A Git that is stopped may leave its lock behind.
            Staging(steps.top).write(steps.new_entries)


def _go_back(steps: Steps, journal: BinaryIO) -> None:
    try:
        staging = Staging(steps.top) if steps.new_entries != steps.entries else None
        if staging and staging.entries_of(steps.new_entries) == steps.new_entries:
            staging.write(steps.entries)
        for folder in reversed(steps.emptied):
            if not os.path.lexists(folder):
                os.mkdir(folder)
                os.chmod(folder, steps.emptied[folder])
        for old, new in reversed(steps.renames):
            if _is_listed(new) and not _is_listed(old):
                os.rename(new, old)
        for folder in reversed(steps.made):
            with contextlib.suppress(OSError):
                os.rmdir(folder)
        for one in steps.rewrites:
            if _content(one.old_path, one.is_link) == one.after:
                _put(one.old_path, one.before, one.is_link)
        for folder in {os.path.dirname(one.old_path) for one in steps.rewrites}:
            _remove_drafts(folder)
    except (OSError, GitError) as error:
        raise AntcrawlError(f"the move stopped halfway: {_reason(error)}; the next antcrawl mv takes it back") from None
    journal.truncate(0)


def _obstacle(steps: Steps, top: str) -> str | None:
    """Say why going back could undo what the user has done since."""
    disk = WorkTree()
    paths = [*(path for pair in steps.renames for path in pair), *steps.made, *steps.emptied, *steps.entries]
    paths += (path for one in steps.rewrites for path in (one.old_path, one.new_path))
    if (
        steps.top != top
        or not steps.renames
        or not all(
            disk.stays_in(os.path.dirname(path), steps.top) and os.path.basename(path) not in ("..", ".git")
            for path in paths
        )
    ):
        return "its journal names files outside the repository"
    if steps.head != _head(steps.top):
        return "Git has another commit checked out since"
    for one in steps.rewrites:
        path = one.old_path if _is_listed(one.old_path) else one.new_path
        if _content(path, one.is_link) not in (one.before, one.after):
            return f"{name_of(path)} has been changed since"
    unclear = (old for old, new in steps.renames if _is_listed(old) == _is_listed(new))
    return next((f"{name_of(old)} has been changed since" for old in unclear), None)


def _later_work(steps: Steps, since: int) -> str | None:
    """Say what the user has built on the half-made move: a staged part of it, or text that may name the new place."""
    if steps.new_entries and Staging(steps.top).entries_of(steps.entries) not in (steps.entries, steps.new_entries):
        return "Git's index has been changed since"
    disk, ours = WorkTree(), {path for one in steps.rewrites for path in (one.old_path, one.new_path)}
    moved = [new for _, new in steps.renames if _is_listed(new)]
    names = {os.path.splitext(os.path.basename(new))[0] for new in moved}
    for path in walk_files(steps.top, disk, lambda path: is_source(path) or is_page(path)) if moved else ():
        is_later = path not in ours and os.lstat(path).st_mtime_ns > since
        if is_later and (any(is_within(path, new) for new in moved) or any(name in disk.text(path) for name in names)):
            return f"{name_of(path)} has been changed since"
    return None


def _add_folders(steps: Steps) -> None:
    """Note the folders that the move needs, and those that it may leave empty. The working folder stays."""
    here = os.path.join(os.path.realpath("."), "")
    for old, new in steps.renames:
        while not os.path.lexists(new := os.path.dirname(new)):
            steps.made.append(new)
        while (old := os.path.dirname(old)) != steps.top and not here.startswith(os.path.join(old, "")):
            steps.emptied[old] = os.stat(old).st_mode & 0o7777
    steps.made, steps.emptied = sorted(set(steps.made)), dict(sorted(steps.emptied.items(), reverse=True))


def _content(path: str, is_link: bool) -> bytes | None:
    if os.path.islink(path) != is_link or not os.path.lexists(path):
        return None
    if is_link:
        return os.fsencode(os.readlink(path))
    with open(path, "rb") as file:
        return file.read()


def _put(path: str, data: bytes, is_link: bool) -> None:
    if not is_link:
        write_atomically(path, data)
        return
    draft = os.path.join(os.path.dirname(path), f".antcrawl-{os.urandom(6).hex()}.part")
    os.symlink(os.fsdecode(data), draft)
    os.replace(draft, path)


def _remove_drafts(folder: str) -> None:
    for name in WorkTree().listing(folder):
        if name.startswith(".antcrawl-") and name.endswith(".part"):
            os.unlink(os.path.join(folder, name))


def _is_listed(path: str) -> bool:
    """Whether a folder has this very name, also on a file system that ignores letter case."""
    return os.path.lexists(path) and os.path.basename(path) in os.listdir(os.path.dirname(path))


def _head(top: str) -> str:
    return ask(top, "rev-parse", "HEAD") or ""


def _path_of(top: str) -> str:
    """Give the journal's path. In Git's own folder, it cannot come with a checkout or get into a commit."""
    folder = (ask(top, "rev-parse", "--absolute-git-dir") or "").removesuffix("\n") if is_in_repository(top) else ""
    if not folder and os.path.isdir(os.path.join(top, ".git")):
        folder = os.path.join(top, ".git")
    return os.path.join(folder, _NAME) if folder else os.path.join(top, "." + _NAME)


@contextlib.contextmanager
def _opened(top: str) -> Iterator[BinaryIO]:
    """Open and lock the journal. It is removed at the end if it is empty."""
    from filelock import lock_descriptor

    path, flags = _path_of(top), os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0) | getattr(os, "O_NOFOLLOW", 0)
    with open(os.open(path, flags, 0o600), "r+b", buffering=0) as file:
        if not lock_descriptor(file.fileno(), blocking=False):
            raise UsageError("another antcrawl mv is at work in this repository")
        try:
            yield file
        finally:
            if not os.fstat(file.fileno()).st_size:
                with contextlib.suppress(OSError):  # Windows keeps an open file. An empty journal means nothing.
                    os.unlink(path)


@contextlib.contextmanager
def _undisturbed() -> Iterator[None]:
    """Hold Ctrl-C and its like back until the block has ended."""
    if not hasattr(signal, "pthread_sigmask"):
        yield
        return
    earlier = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT, signal.SIGTERM, signal.SIGHUP})
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, earlier)


def _reason(error: OSError | GitError) -> str:
    if isinstance(error, GitError):
        return f"Git cannot change its index: {error}"
    return f"{name_of(error.filename)}: {error.strerror}" if isinstance(error.filename, str) else str(error.strerror)
