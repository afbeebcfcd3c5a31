"""A site's record: its settings, and the counts of its past runs. `fault_history.py` keeps what those runs found."""

from pathlib import Path
from typing import Literal

import msgspec

from antcrawl.support.atomic import write_atomically

PERIODS = {"daily": 86_400, "weekly": 7 * 86_400}
TREND_RUNS = 12  # A small chart shows so many of the latest results.
_RUNS_KEPT = 400


class PastRun(msgspec.Struct, omit_defaults=True):
    at: float  # This is when it ended, which also tells it from the others.
    outcome: Literal["finished", "incomplete", "limit", "failed"]
    error: str | None = None
    pages: int | None = None
    broken: int | None = None
    unverified: int | None = None
    new: int | None = None  # None if there was no run to compare with
    fixed: int | None = None
    partial: bool = False  # Something was not checked.
    may_be_a_change: bool = False  # It failed as the site was unlike the stored one, which the user can accept.
    findings: int | None = None  # about pages and the site
    moved_to: str | None = None  # This is the site's address, if the run before was of another.


class Attempt(msgspec.Struct):
    """A run that was launched, and whose outcome is not on record yet."""

    at: float
    edited: list[str] = []  # the fields whose change it applies
    resumes: float | None = None  # `at` of the unfinished run that it goes on with


class SiteRecord(msgspec.Struct, omit_defaults=True):
    name: str = ""
    fields: dict[str, str] = {}  # as typed in the form; empty for a store that was made elsewhere
    edited: list[str] = []  # the fields that the store does not reflect yet
    login_form: tuple[str, str] | None = None  # the names of its user and password fields
    schedule: str = ""
    tried_at: float = 0.0  # by the schedule's clock
    attempt: Attempt | None = None
    history: list[PastRun] = []  # oldest first

    @classmethod
    def load(cls, path: Path) -> "SiteRecord":
        try:
            return msgspec.json.decode(path.read_bytes(), type=cls)
        except (OSError, msgspec.DecodeError):
            return cls()

    def save(self, path: Path) -> None:
        path.parent.mkdir(exist_ok=True)
        write_atomically(path, msgspec.json.encode(self), private=True)

    @property
    def results(self) -> list[PastRun]:
        return [run for run in self.history if run.outcome != "failed"]

    @property
    def trend(self) -> list[PastRun]:
        """The results since the address last changed."""
        results = self.results
        return results[max((at for at, run in enumerate(results) if run.moved_to), default=0) :]

    def add_run(self, run: PastRun) -> bool:
        """Add a run, and return whether it is new. What is done to its store later does not change its counts."""
        if any(one.at == run.at for one in self.history):
            return False
        self.history = sorted((*self.history, run), key=lambda one: one.at)
        if len(self.history) > _RUNS_KEPT:  # However long a site is down, its last result stays.
            del self.history[int(self.results == self.history[:1])]
        return True

    def failure_since(self, at: float) -> PastRun | None:
        last, at = self.history[-1] if self.history else None, max(at, self.attempt.at if self.attempt else 0.0)
        return last if last and last.outcome == "failed" and last.at >= at else None
