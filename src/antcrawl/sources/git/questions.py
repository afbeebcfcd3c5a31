"""A question that Git answers while the caller does something else."""

import os
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from typing import IO, Self

from antcrawl.sources.git.commands import environment, git_command, is_in_repository

_PIECE = 1 << 16


class Question:
    """Git starts when the block is entered, and is ended when it is left. If it fails, its answer just stops."""

    def __init__(self, folder: str, *words: str, given: Sequence[str] = ()) -> None:
        """`given` are the lines of its input. With them the answer goes to a file, so that Git never waits."""
        self._folder, self._words, self._given = folder, words, given
        self._cleanup = ExitStack()
        self._git: subprocess.Popen[bytes] | None = None
        self._file: IO[bytes] | None = None

    def __enter__(self) -> Self:
        with suppress(OSError):  # Without temporary files, a pipe serves.
            self._file = self._cleanup.enter_context(tempfile.TemporaryFile()) if self._given else None
        with suppress(OSError, ValueError):
            if is_in_repository(self._folder):
                self._start()
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._cleanup.close()

    def records(self, mark: str = "\1") -> Iterator[str]:
        """Yield the parts of the answer that the mark divides. A failure may cut the last, so it is left out."""
        if not self._git:
            return
        if self._file:
            self._git.wait()
            self._file.seek(0)
        answer, separator, rest = self._file or self._git.stdout, mark.encode(), b""
        assert answer
        while piece := answer.read(max(_PIECE, len(rest))):
            *whole, rest = (rest + piece).split(separator)
            yield from map(os.fsdecode, filter(None, whole))
        if rest and self._git.wait() == 0:
            yield os.fsdecode(rest)

    def _start(self) -> None:
        self._git = git = subprocess.Popen(
            git_command(*self._words),
            cwd=self._folder,
            env=environment(self._folder) | {"GIT_FLUSH": "0"},
            stdin=subprocess.PIPE,
            stdout=self._file or subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )
        self._cleanup.enter_context(git)
        self._cleanup.callback(git.kill)
        assert git.stdin
        with git.stdin:
            git.stdin.write("".join(line + "\n" for line in self._given).encode())
