"""What Git knows of a folder. A check works without Git, so each question may go unanswered."""

import os
from pathlib import Path


def repository_root(folder: str) -> str:
    """The nearest folder with a `.git`; failing that, the working folder if this one lies within it."""
    path, here = Path(folder), Path.cwd().resolve()
    marked = next((above for above in (path, *path.parents) if (above / ".git").exists()), None)
    return str(marked or (here if path.is_relative_to(here) and here != here.parent else path))


def tracked_files(folder: str) -> set[str]:
    """Those in the index, by absolute path."""
    return {os.path.join(folder, *name.split("/")) for name in (_ask(folder, "ls-files", "-z") or "").split("\0")}


def was_tracked(path: str) -> bool | None:
    """Whether a path that is not on disk is in the index or in an earlier commit. None if Git cannot say."""
    if indexed := _ask(".", "ls-files", "--", path):
        return True
    return None if indexed is None else bool(_ask(".", "rev-list", "-1", "--all", "--", path))


def _ask(folder: str, *words: str) -> str | None:
    import subprocess

    # A repository's config can name a program as its file monitor, which must not be run.
    command = ["git", "-c", "core.fsmonitor=", "--literal-pathspecs", *words]
    try:
        return os.fsdecode(subprocess.run(command, cwd=folder, capture_output=True, check=True).stdout)
    except (OSError, ValueError, subprocess.CalledProcessError):
        return None
