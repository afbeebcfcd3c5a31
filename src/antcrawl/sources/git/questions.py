"""A question that Git answers while the caller does something else."""

import os
import subprocess
import weakref
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import IO, Self

from antcrawl.sources.git.commands import environment, git_command, is_in_repository

_PIECE = 1 << 16


class Question:
    """Git starts at once, and ends with this object or its `with` block. If it fails, its answer just stops."""

    def __init__(self, folder: str, *words: str, given: Sequence[str] = (), is_endless: bool = False) -> None:
        """`given` are the lines of its input.

        The answer goes to a file, so that Git never waits, unless it `is_endless` and only its start will be read.
        """
        self._folder, self._words, self._given = folder, words, given
        self._git: subprocess.Popen[bytes] | None = None
        self._file: IO[bytes] | None = None
        self._owner = os.getpid()
        with suppress(OSError, ValueError):
            if is_in_repository(folder):
                self._start(is_endless)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        _end(self._git, self._file, self._owner)

    def records(self, mark: str = "\1") -> Iterator[str]:
        """Yield the parts of the answer that the mark divides. A failure may cut the last, so it is then left out."""
        if self._owner != os.getpid():  # A fork cannot wait for its parent's child.
            with Question(self._folder, *self._words, given=self._given) as own:
                yield from own.records(mark)
        elif self._git and (answer := self._file or self._git.stdout):
            if self._file:
                self._git.wait()
                self._file.seek(0)
            rest = b""
            while piece := answer.read(max(_PIECE, len(rest))):
                *whole, rest = (rest + piece).split(mark.encode())
                yield from map(os.fsdecode, filter(None, whole))
            if rest and self._git.wait() == 0:
                yield os.fsdecode(rest)

    def _start(self, is_endless: bool) -> None:
        import tempfile

        with suppress(OSError):  # Without temporary files, a pipe serves.
            self._file = None if is_endless else tempfile.TemporaryFile()  # noqa: SIM115
        self._git = git = subprocess.Popen(
            git_command(*self._words),
            cwd=self._folder,
            env=environment(self._folder) | {"GIT_FLUSH": "0"},
            stdin=subprocess.PIPE,
            stdout=self._file or subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        weakref.finalize(self, _end, git, self._file, self._owner)
        assert git.stdin
        with git.stdin:
            git.stdin.write("".join(line + "\n" for line in self._given).encode())


def _end(git: "subprocess.Popen[bytes] | None", file: IO[bytes] | None, owner: int) -> None:
    if git and owner == os.getpid():
        with suppress(OSError), git:
            git.kill()
    if file:
        file.close()
