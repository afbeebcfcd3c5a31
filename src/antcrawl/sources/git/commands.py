"""What Git knows of a folder. A check works without Git, so each question may go unanswered."""

import os
from contextlib import suppress
from pathlib import Path

_COMMITS_COMPARED = 500  # This many commits are compared line by line.
# Git sets these for a hook. They would turn a question about a submodule or a subfolder to the hook's own repository.
_OF_ONE_REPOSITORY = ("GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_PREFIX", "GIT_IMPLICIT_WORK_TREE")


class GitError(Exception):
    """Git gave no answer. The message is its own reason, if it gave one."""


def repository_root(folder: str) -> str:
    """The nearest folder with a `.git`; failing that, the working folder if this one lies within it."""
    path, here = Path(folder), Path.cwd().resolve()
    marked = next((above for above in (path, *path.parents) if (above / ".git").exists()), None)
    return str(marked or (here if path.is_relative_to(here) and here != here.parent else path))


def is_in_repository(folder: str) -> bool:
    """Tell whether Git is worth starting."""
    mark = os.path.join(repository_root(os.path.realpath(folder)), ".git")
    return os.path.isfile(mark) or os.path.exists(os.path.join(mark, "HEAD"))


def may_be_sparse(root: str) -> bool:
    """Tell whether a checkout has the patterns of a sparse one, without starting Git."""
    own = Path(root, ".git")
    with suppress(OSError):  # In a linked worktree or a submodule, it is a file that names the folder.
        own = Path(root, os.fsdecode(own.read_bytes()).removeprefix("gitdir:").strip())
    return os.path.isfile(own / "info" / "sparse-checkout")


def is_partial_clone(root: str) -> bool:
    return bool(ask(root, "config", "--get-regexp", r"^remote\..*\.promisor$"))


def was_tracked(path: str) -> bool | None:
    """Whether a path that is not on disk is in the index or in an earlier commit. None if Git cannot say."""
    if indexed := ask(".", "ls-files", "--", path):
        return True
    return None if indexed is None else bool(ask(".", "rev-list", "-1", "--all", "--", path))


def is_committed(path: str) -> bool:
    """Tell whether a file or link, or anything in a folder, is in Git's index, and so comes with a checkout."""
    if not os.path.lexists(path):
        return False
    folder, name = os.path.split(path)
    root = repository_root(folder := os.path.realpath(folder))
    if not os.path.exists(os.path.join(root, ".git")):
        return False
    name = Path(folder, name).relative_to(root).as_posix()
    # The disk may ignore letter case.
    if (listed := ask(root, "--no-literal-pathspecs", "ls-files", "--", f":(literal,icase){name}")) is not None:
        return bool(listed)
    # Git is missing, or refuses another user's repository, as in a container. Only format 4 abbreviates names.
    try:
        index = Path(root, ".git", "index").read_bytes()
    except OSError as error:
        return not isinstance(error, FileNotFoundError)
    return index[7:8] == b"\4" or os.fsencode(name).lower() in index.lower()


def removed_lines(folder: str, pattern: str) -> list[str]:
    """The lines that the folder's files lost, in recent commits or the index, in changes that match the pattern."""
    patch = ("--unified=0", "--no-ext-diff", "--no-textconv", "--no-renames", "--no-color", f"-G{pattern}")
    # A range bounds the commits that are compared, where a count would bound only those that match.
    oldest = ask(folder, "rev-list", "--first-parent", f"--skip={_COMMITS_COMPARED}", "-1", "HEAD") or ""
    commits = f"{oldest.strip()}..HEAD" if oldest else "HEAD"
    past = ask(folder, "log", "--format=", "--no-show-signature", *patch, commits, "--", ".") or ""
    staged = ask(folder, "diff", "--cached", *patch, "--", ".") or ""
    return [line[1:] for line in (past + staged).split("\n") if line.startswith("-")]


def diff_work_tree(folder: str, *words: str) -> str | None:
    """Run `git diff` so that it runs no filter of the repository or its submodules, and does not rewrite the index."""
    if (flags := without_programs(folder)) is None:
        return None
    flags += ["-c", "diff.autoRefreshIndex=false", "-c", "core.quotePath=false"]
    return ask(folder, *flags, "diff", "--ignore-submodules", *words)


def without_programs(folder: str) -> list[str] | None:
    """Give the flags that turn a repository's filters and hooks off, or None if no flag can."""
    keys = (ask(folder, "config", "-z", "--name-only", "--get-regexp", r"^filter\.") or "").split("\0")
    settings = [f"core.hooksPath={os.devnull}", *(f"{key}=" for key in keys if key)]
    return None if any("=" in key for key in keys) else [word for setting in settings for word in ("-c", setting)]


def git_command(*words: str) -> list[str]:
    """A repository's config can name a program as its file monitor, which must not be run.

    A checkout can also hold a bare repository, with a config of its own, which Git would take for the nearest one.
    """
    return ["git", "-c", "core.fsmonitor=", "-c", "safe.bareRepository=explicit", "--literal-pathspecs", *words]


def environment(folder: str) -> dict[str, str]:
    """Give the variables for a question about a folder.

    A partial clone would fetch what it lacks, with whatever program its config names. `git commit -a` hands its hook an
    index of its own, which belongs to the repository of the working folder.
    """
    variables = {name: value for name, value in os.environ.items() if name not in _OF_ONE_REPOSITORY}
    if "GIT_INDEX_FILE" in variables and len({repository_root(os.path.realpath(one)) for one in (folder, ".")}) > 1:
        del variables["GIT_INDEX_FILE"]
    return variables | {"GIT_NO_LAZY_FETCH": "1", "GIT_ALLOW_PROTOCOL": "none", "GIT_OPTIONAL_LOCKS": "0"}


def ask(folder: str, *words: str, given: str = "", also_fine: int = 0) -> str | None:
    """As `run_git`, but None if it fails."""
    try:
        return run_git(folder, *words, given=given, also_fine=also_fine)
    except GitError:
        return None


def run_git(folder: str, *words: str, given: str = "", also_fine: int = 0) -> str:
    """Give what Git prints for the input `given`. Raises `GitError` unless it exits with 0 or `also_fine`."""
    try:
        if not is_in_repository(folder):
            raise GitError("it is not a Git repository")
        import subprocess

        variables = environment(folder) | {"GIT_FLUSH": "0"}
        command, data = git_command(*words), os.fsencode(given)
        done = subprocess.run(command, cwd=folder, env=variables, input=data, capture_output=True, check=False)
    except (OSError, ValueError) as error:
        raise GitError(error) from None
    if done.returncode not in (0, also_fine):
        raise GitError(" ".join(done.stderr.decode(errors="replace").split()).removeprefix("fatal: "))
    return os.fsdecode(done.stdout)
