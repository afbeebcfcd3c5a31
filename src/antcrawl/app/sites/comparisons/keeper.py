"""Starts comparisons, each in a process of its own, and keeps them among the interface's notes."""

import asyncio
import contextlib
import re
import secrets
import sqlite3
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from antcrawl.app.sites.comparisons.review import Review
from antcrawl.app.sites.comparisons.sides import ChosenSide, Label
from antcrawl.app.sites.launching import COMPARE, complaint_in, launch
from antcrawl.support.atomic import write_atomically
from antcrawl.support.errors import AntcrawlError

T = TypeVar("T")

_ID = re.compile(r"[0-9a-f]{12}")
_SILENT_SECONDS = 30.0  # A process that an earlier interface launched counts as dead after so long without a sign.


class Files:
    """The files of one comparison. Its process stops when `about` is deleted."""

    def __init__(self, about: Path) -> None:
        self.about = about
        self.log, self.beat, self.draft, self.result = map(about.with_suffix, (".log", ".beat", ".draft", ".compared"))

    def delete(self) -> None:
        for path in (self.about, self.log, self.beat, self.draft, self.result):
            path.unlink(missing_ok=True)


class About(msgspec.Struct):
    at: float
    old: Label
    new: Label


class Job(msgspec.Struct):
    """What the comparing process is told."""

    old: ChosenSide
    new: ChosenSide
    column: str = ""
    scratch: str = ""  # The process deletes this folder, which holds an uploaded list.


class KeptComparison:
    def __init__(self, files: Files, about: About, process: subprocess.Popen[bytes] | None = None) -> None:
        self.id, self.files, self.about, self._process = files.about.stem, files, about, process

    @property
    def is_running(self) -> bool:
        if self._process:
            return self._process.poll() is None
        with contextlib.suppress(OSError):
            return time.time() - self.files.beat.stat().st_mtime < _SILENT_SECONDS
        return False

    async def review(self, use: Callable[[Review], T]) -> T:
        def work() -> T:
            try:
                with contextlib.closing(Review(self.files.result)) as review:
                    return use(review)
            except sqlite3.Error as error:
                raise AntcrawlError(f"this comparison cannot be used: {error}") from None

        return await asyncio.to_thread(work)

    async def describe(self) -> dict[str, Any]:
        is_running = self.is_running  # This is asked first, since the process may end meanwhile.
        facts = {"id": self.id, **msgspec.to_builtins(self.about), "state": "failed", "error": None}
        if self.files.result.exists():
            try:
                head, counts = await self.review(lambda review: (review.head, review.counts()))
            except AntcrawlError as error:
                return facts | {"error": str(error)}
            state = "finished" if head["summary"]["complete"] and not head["error"] else "incomplete"
            return facts | {"state": state, "counts": counts} | {key: head[key] for key in ("error", "notes", "root")}
        if not is_running:
            return facts | {"error": complaint_in(self.files.log) or "the comparison ended before it had a result"}
        with contextlib.suppress(OSError, ValueError):
            facts["done"] = int(self.files.beat.read_text())
        return facts | {"state": "running"}


class Comparisons:
    def __init__(self, folder: Path, notes: Path) -> None:
        self._folder, self._notes = folder, notes
        self._known: dict[str, KeptComparison] = {}

    def all(self) -> list[KeptComparison]:
        found = (self.find(path.stem) for path in self._notes.glob("*.comparison"))
        return sorted(filter(None, found), key=lambda one: -one.about.at)

    def find(self, name: str) -> KeptComparison | None:
        if not (_ID.fullmatch(name) and (files := self._files(name)).about.exists()):
            return None
        with contextlib.suppress(OSError, msgspec.DecodeError):
            if name not in self._known:
                self._known[name] = KeptComparison(files, msgspec.json.decode(files.about.read_bytes(), type=About))
        return self._known.get(name)

    def begin(self, job: Job) -> KeptComparison:
        files, about = self._files(secrets.token_hex(6)), About(time.time(), job.old.label, job.new.label)
        write_atomically(files.about, msgspec.json.encode(about), private=True)
        files.beat.touch()
        process = launch([COMPARE, str(files.about)], "", self._folder, files.log, job=job)
        kept = self._known[files.about.stem] = KeptComparison(files, about, process)
        return kept

    def _files(self, name: str) -> Files:
        return Files(self._notes / f"{name}.comparison")
