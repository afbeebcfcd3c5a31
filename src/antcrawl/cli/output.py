"""Where results go: standard output, or a file that is replaced only once it is whole."""

import argparse
import contextlib
import io
import os
import sys
from collections.abc import Iterable, Sequence
from typing import TextIO

from antcrawl.cli.streams import discard, output_failure
from antcrawl.model.errors import UsageError
from antcrawl.model.text import printable
from antcrawl.store.sqlite.descriptors import is_database


def wants_colour(stream: TextIO) -> bool:
    return stream.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"


def note(text: str) -> None:
    try:
        print(f"antcrawl: {printable(text)}", file=sys.stderr)
    except OSError:  # losing a note is no reason to lose the result or its exit code
        discard(sys.stderr)


def add_output_arguments(parser: argparse.ArgumentParser, formats: Sequence[str], what: str) -> None:
    """The first format is the default."""
    parser.add_argument(
        "-f", "--format", choices=formats, default=formats[0], help=f"of the {what} (default: {formats[0]})"
    )
    parser.add_argument("-o", "--output", metavar="FILE", help=f"write the {what} here")


def add_store_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("store", metavar="STORE", help="a store file, or a mongodb:// address")


class Output:
    """A file or standard output. The constructor checks that it can be written, so a long run fails early."""

    def __init__(self, path: str | None) -> None:
        self.path = None if path in (None, "-") else path
        if self.path is None:
            return
        # A device or a pipe is written in place.
        self._target = os.path.realpath(self.path)
        self._in_place = os.path.exists(self.path) and not os.path.isfile(self._target)
        self._draft = self.path if self._in_place else f"{self._target}.{os.getpid()}.part"
        if os.path.isdir(self.path) or not os.path.basename(self.path):
            raise UsageError(f"cannot write {self.path}: it is a folder")
        if os.path.exists(self.path) and not os.access(self.path, os.W_OK):
            raise UsageError(f"cannot write {self.path}: Permission denied")
        if not self._in_place:
            _spare_database(self.path)
            try:
                open(self._draft, "w").close()
                os.unlink(self._draft)
            except OSError as error:
                raise UsageError(f"cannot write {self.path}: {error.strerror}") from None

    @property
    def colour(self) -> bool:
        return self.path is None and wants_colour(sys.stdout)

    def write(self, pieces: Iterable[str] | Iterable[bytes], append: bool = False) -> None:
        try:
            if self.path is None:
                self._write_standard_output(pieces)
            else:
                self._write_file(pieces, append)
        except BrokenPipeError:
            raise
        except OSError as error:
            if self.path is None:
                raise output_failure(error) from None
            raise UsageError(f"cannot write {self.path}: {error.strerror}") from None

    def _write_standard_output(self, pieces: Iterable[str] | Iterable[bytes]) -> None:
        if isinstance(sys.stdout, io.TextIOWrapper):
            # A terminal gets what it can show; anything else gets UTF-8, whatever the locale.
            sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
        for piece in pieces:
            if isinstance(piece, str):
                sys.stdout.write(piece)
            else:
                sys.stdout.buffer.write(piece)
        sys.stdout.flush()

    def _write_file(self, pieces: Iterable[str] | Iterable[bytes], append: bool) -> None:
        if self.path and not self._in_place:
            _spare_database(self.path)  # the run itself may have made its store there
        try:
            with open(self.path if append and self.path else self._draft, "ab" if append else "wb") as file:
                for piece in pieces:
                    file.write(piece.encode("utf-8", "backslashreplace") if isinstance(piece, str) else piece)
            if not (self._in_place or append):
                os.replace(self._draft, self._target)
        finally:
            if not self._in_place:
                with contextlib.suppress(FileNotFoundError):
                    os.unlink(self._draft)


def _spare_database(path: str) -> None:
    if is_database(path):
        raise UsageError(f"will not overwrite {path}: it is a store or another SQLite database")
