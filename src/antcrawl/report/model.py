"""The link report, as the library returns it and every format prints it."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from antcrawl.model.result import Reason, Verdict

JSON_VERSION = 1


@dataclass(frozen=True, slots=True)
class Source:
    """One place that holds a link."""

    page: str  # a URL, or a file's path
    line: int | None
    column: int | None
    element: str
    raw: str
    text: str


@dataclass(frozen=True, slots=True)
class LinkWarning:
    code: str
    message: str


@dataclass(slots=True)
class Link:
    url: str
    verdict: Verdict
    reason: Reason | None
    status: int | None
    message: str
    redirected_to: str | None = None
    warnings: list[LinkWarning] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)


@dataclass(slots=True)
class Summary:
    pages: int = 0
    urls: int = 0
    ok: int = 0
    broken: int = 0
    unverified: int = 0
    skipped: int = 0
    complete: bool = True
    scope: str = ""
    skipped_by_reason: dict[str, int] = field(default_factory=dict)


@dataclass(slots=True)
class Report:
    summary: Summary
    links: list[Link] = field(repr=False)
    notes: list[str] = field(default_factory=list)
    error: str | None = None  # why the job could not be done
    interrupted: bool = False
    strict: bool = False

    @property
    def broken(self) -> list[Link]:
        return [link for link in self.links if link.verdict is Verdict.BROKEN]

    @property
    def unverified(self) -> list[Link]:
        return [link for link in self.links if link.verdict is Verdict.UNVERIFIED]

    @property
    def exit_code(self) -> int:
        if self.interrupted:
            return 130
        if self.error:
            return 2
        if self.summary.broken or (self.strict and self.summary.unverified):
            return 1
        return 0 if self.summary.complete else 3

    def head(self) -> dict[str, Any]:
        """The JSON object without its links."""
        summary = msgspec.to_builtins(self.summary)
        return {"version": JSON_VERSION, "summary": summary, "notes": list(self.notes), "error": self.error}

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return {**self.head(), "links": msgspec.to_builtins(self.links)}
