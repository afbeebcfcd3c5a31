"""What a rule finds wrong with a link, a page or the site, and the places where that is written."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, Literal

import msgspec

from antcrawl.model.evidence import Doubt, Why

MIN_SHARED = 3  # A fault that this many pages have is taken for one of their template.
REMOVED_URL = "removed-url"  # The `url` of this rule's finding is a path on the published site.
NEW_REDIRECT = "new-redirect"  # This is the `element` of a place at which --fix has added a redirect.
BaselineState = Literal["new", "known", "fixed"]

# An author is likeliest to mend a link in the first. A view has a query, and a copy is not indexable.
STANDINGS = ON_REAL_PAGE, ON_VIEW, ON_COPY, ON_TOOL = range(4)


class Subject(StrEnum):
    LINK = "link"
    PAGE = "page"
    SITE = "site"


class Severity(StrEnum):
    ERROR = "error"  # It fails the run. A link with an error is broken.
    UNVERIFIED = "unverified"  # There is no proof either way. It fails the run with --strict.
    WARNING = "warning"  # It fails the run with --fail-on-warnings.


@dataclass(frozen=True, slots=True)
class Edit:
    """Text to put in place of a part of a file. Lines and columns count from 1, and the end is exclusive."""

    line: int
    column: int
    end_line: int
    end_column: int
    text: str


@dataclass(frozen=True, slots=True)
class Fix:
    """A link as it should be written."""

    raw: str
    safe: bool  # The link is surely broken, and this surely leads to its old target.
    why: Why | None = field(default=None, compare=False)  # It is None only in a saved report that does not tell.
    doubt: Doubt | None = field(default=None, compare=False)  # This is what speaks against it.
    edit: Edit | None = field(default=None, repr=False, compare=False)  # not public; SARIF gives it


@dataclass(frozen=True, slots=True)
class Origin:
    """Where a built page's link was written."""

    page: str  # a file's path
    line: int
    column: int


@dataclass(frozen=True, slots=True)
class Source:
    """One place in a page or a file: where a link is written, or what a finding points at."""

    page: str  # a URL, or a file's path
    line: int | None
    column: int | None
    element: str
    raw: str
    text: str
    part: str | None = None  # such as "cell 3" of a notebook
    fix: Fix | None = None
    origin: Origin | None = None  # It is set with --sources.
    end: tuple[int, int] | None = field(default=None, repr=False, compare=False)  # line and column; it is not public
    standing: int = field(default=0, repr=False, compare=False)  # One of `STANDINGS`; nor is this public.

    @property
    def is_file(self) -> bool:
        return "://" not in self.page

    def to_dict(self) -> dict[str, Any]:
        entry: dict[str, Any] = msgspec.to_builtins(self)
        del entry["end"], entry["standing"]
        for name in ("part", "fix", "origin"):
            if entry[name] is None:
                del entry[name]
        if "fix" in entry:
            entry["fix"] = {key: value for key, value in entry["fix"].items() if key != "edit" and value is not None}
        return entry


def place_order(source: Source) -> tuple[str, int, int]:
    return source.page, source.line or 0, source.column or 0


def source_order(source: Source) -> tuple[int, str, int, int]:
    """The order of `Link.sources`, which has the real pages first."""
    return source.standing, *place_order(source)


@dataclass(slots=True)
class Finding:
    """One fault, by one rule. A report gathers those of a link in its `Link`, and lists the others as they are."""

    rule: str
    subject: Subject
    severity: Severity
    url: str  # It names the link, the page or the site.
    message: str
    arguments: tuple[str, ...] = ()  # These tell it from the rule's other findings on the same subject.
    sources: list[Source] = field(default_factory=list)
    baseline: BaselineState | None = None
    # A report merges the findings of one rule that have the same `cause`, `arguments` and `cause_key`.
    cause: str = field(default="", compare=False)  # It is their message, and is true of each. Without it none merge.
    cause_key: str = field(default="", compare=False)  # Unlike an argument, it may change while the fault stays known.
    in_template: bool = field(default=False, compare=False)  # If a baseline has it on several pages, it has it on all.
    count: int = 1  # of the findings that were merged into this one
    urls: list[str] = field(default_factory=list)  # These are the URLs of those, or of the first of them.

    @property
    def identity(self) -> tuple[str, str, tuple[str, ...]]:
        """What a baseline knows it by, and what reports sort by."""
        return self.rule, self.url, self.arguments

    def to_dict(self) -> dict[str, Any]:
        """The finding as JSON gives it. `page`, `line` and `column` repeat the first place."""
        first = self.sources[0] if self.sources else None
        entry: dict[str, Any] = {"rule": self.rule, "severity": self.severity.value}
        entry |= {name: getattr(first, name, None) for name in ("page", "line", "column")}
        entry |= {"message": self.message, "subject": self.subject.value, "url": self.url}
        entry |= {"arguments": list(self.arguments), "sources": [source.to_dict() for source in self.sources]}
        entry |= {"count": self.count} | ({"urls": list(self.urls)} if self.urls else {})
        return entry | {"baseline": self.baseline} if self.baseline else entry
