"""What a link report holds. Every format prints these values."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple, Self

import msgspec

from antcrawl.model.faults import link_key
from antcrawl.model.finding import BaselineState, Finding, Severity, Source
from antcrawl.model.packing import clean_text
from antcrawl.model.result import Cause, Reason, Verdict

JSON_VERSION = 1
MOVED = "permanent-redirect"
MAX_PLACES_WITH_FIXES = 1_000  # of one link, unless they are to be applied
RELATIVE_ROOT = "./"  # the root of a baseline whose URLs and paths are those of any checkout


_RANKS = {Verdict.BROKEN: 0, Verdict.UNVERIFIED: 1, Verdict.OK: 2, Verdict.SKIPPED: 3}


class Note(NamedTuple):
    """A note in parts, so that a front end without flags can give its own advice."""

    code: str
    fact: str
    advice: str = ""  # for the command line, with the punctuation that joins it to the fact

    def __str__(self) -> str:
        return self.fact + self.advice


@dataclass(frozen=True, slots=True)
class LinkWarning:
    code: str
    message: str
    arguments: tuple[str, ...] = field(default=(), repr=False, compare=False)  # those of its finding; not public


@dataclass(frozen=True, slots=True)
class Group:
    """The one cause of several links' findings."""

    message: str
    count: int  # of the links


@dataclass(slots=True)
class Link:
    """A URL that the site links to, with all that the rules found wrong with it."""

    url: str
    verdict: Verdict
    reason: Reason | None
    status: int | None
    message: str
    redirected_to: str | None = None
    warnings: list[LinkWarning] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    broken_since: str | None = None  # ISO 8601, in UTC; known when a store saw it fail before this run
    baseline: BaselineState | None = None
    fault: str | None = None  # This is the code of what the link's source or its site's generator showed.
    cause: Cause | None = field(default=None, repr=False, compare=False)  # not public, and in no report
    group: Group | None = field(default=None, compare=False)  # It is set if other links fail for the same cause.

    @property
    def key(self) -> str:
        return link_key(self.url, self.fault)

    @property
    def is_finding(self) -> bool:
        """Whether it is broken, unverified or has a warning."""
        return self.verdict in (Verdict.BROKEN, Verdict.UNVERIFIED) or bool(self.warnings)

    @property
    def severity(self) -> Severity | None:
        """That of its worst finding."""
        if self.verdict is Verdict.BROKEN:
            return Severity.ERROR
        if self.verdict is Verdict.UNVERIFIED:
            return Severity.UNVERIFIED
        return Severity.WARNING if self.warnings else None

    @property
    def moved_to(self) -> str | None:
        """Its new address, if it has the warning `permanent-redirect`."""
        return next((one.arguments[0] for one in self.warnings if one.code == MOVED and one.arguments), None)

    def skip(self, reason: Reason, message: str) -> None:
        """Take away its findings, and count it as skipped."""
        self.verdict, self.reason, self.message, self.warnings = Verdict.SKIPPED, reason, message, []

    def to_dict(self) -> dict[str, Any]:
        entry: dict[str, Any] = msgspec.to_builtins(replace(self, sources=[]))
        del entry["cause"]
        entry["warnings"] = [{"code": warning.code, "message": warning.message} for warning in self.warnings]
        entry["sources"] = [source.to_dict() for source in self.sources]
        for name in ("broken_since", "baseline", "fault", "group"):
            if entry[name] is None:
                del entry[name]
        return entry


Entry = Link | Finding  # what a report lists


def tally_key(verdict: Verdict, reason: Reason | None) -> str:
    """What a link is counted under: its reason if it is skipped, and else its verdict."""
    return reason if verdict is Verdict.SKIPPED and reason else verdict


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
    unread: dict[str, int] = field(default_factory=dict)  # by suffix: files that may hold links and were not read


@dataclass(slots=True)
class ReportData:
    """Everything in a report. `Report` adds the method that renders it."""

    summary: Summary
    links: list[Link] = field(repr=False)
    notes: list[str] = field(default_factory=list)
    error: str | None = None  # why the job could not be done
    interrupted: bool = False
    strict: bool = False
    fail_on_warnings: bool = False
    root: str = ""  # the URL of the site or project; a baseline from elsewhere is matched relative to it
    has_baseline: bool = False
    fixed: list[Link] = field(default_factory=list, repr=False)  # the baseline's entries that no longer apply
    allow_incomplete: bool = False
    group_by: str = "link"
    applied: list[Source] = field(default_factory=list, repr=False)  # the places that --fix rewrote, as they were
    diff: str = field(default="", repr=False)  # with --diff, what --fix would change
    has_all_fixes: bool = field(default=True, repr=False)  # If not, only the places that are shown have theirs.
    ignored: list[Link] = field(default_factory=list, repr=False)  # by `ignore_link`; in `links` only with `all`
    # For each ignored link, by its key, this has what is wrong with it and why that is ignored.
    excuses: dict[str, tuple[str, str]] = field(default_factory=dict, repr=False, compare=False)
    has_kept_result: bool = False  # the site was not seen, so the verdicts are those of an earlier check
    coded_notes: list[Note] = field(default_factory=list, repr=False, compare=False)  # the notes about the store
    findings: list[Finding] = field(default_factory=list, repr=False)  # about pages and the site
    each_finding: list[Finding] = field(default_factory=list, repr=False, compare=False)  # before any were merged
    fixed_findings: list[Finding] = field(default_factory=list, repr=False)
    ignored_findings: list[Finding] = field(default_factory=list, repr=False)
    rules: list[str] = field(default_factory=list, repr=False, compare=False)  # the codes of those that were on
    changes: dict[str, int] = field(default_factory=dict, repr=False)  # how many URLs have each `Change`
    # An unfinished check can tell that a fault of one of these rules is gone from a page that it has read.
    local_rules: list[str] = field(default_factory=list, repr=False, compare=False)
    silenced: list[str] = field(default_factory=list, repr=False, compare=False)  # keys; each warning is ignored
    checked_at: float = field(default=0.0, repr=False, compare=False)  # when the check began, or a crawl last read
    unlisted: dict[str, int] = field(default_factory=dict, repr=False, compare=False)  # links, by `tally_key`
    # These are the baseline's entries, or those of their places, that this check could not confirm or call fixed.
    unseen: list[Link] = field(default_factory=list, repr=False, compare=False)
    unseen_findings: list[Finding] = field(default_factory=list, repr=False, compare=False)

    @property
    def entries(self) -> Iterator[Entry]:
        return chain(self.links, self.findings)

    def ungrouped(self) -> Self:
        """The report with a finding for each page, where several with one cause were merged."""
        return replace(self, findings=self.each_finding or self.findings, each_finding=[])

    @property
    def fixed_entries(self) -> list[Entry]:
        return [*self.fixed, *self.fixed_findings]

    @property
    def broken(self) -> list[Link]:
        return [link for link in self.links if link.verdict is Verdict.BROKEN]

    @property
    def unverified(self) -> list[Link]:
        return [link for link in self.links if link.verdict is Verdict.UNVERIFIED]

    @property
    def warned(self) -> list[Link]:
        return [link for link in self.links if link.warnings]

    @property
    def new(self) -> list[Link]:
        return [link for link in self.links if link.baseline == "new"]

    @property
    def known(self) -> list[Link]:
        return [link for link in self.links if link.baseline == "known"]

    def fails(self, link: Entry) -> bool:
        """Whether a link or a finding makes the run fail."""
        return link.baseline not in ("known", "fixed") and self.fails_on(link.severity)

    def fails_on(self, severity: Severity | None) -> bool:
        if severity is Severity.UNVERIFIED:
            return self.strict
        return self.fail_on_warnings if severity is Severity.WARNING else severity is Severity.ERROR

    def count(self, keep_all: bool) -> None:
        """Fill in the summary's counts, once the filters have run. Unless `keep_all`, only findings stay listed."""
        if not keep_all:
            passed = Counter(tally_key(link.verdict, link.reason) for link in self.links if not link.is_finding)
            self.unlisted = dict(passed + Counter(self.unlisted))
            self.links = [link for link in self.links if link.is_finding]
        self.links.sort(key=lambda link: (_RANKS[link.verdict], link.url, link.fault or ""))
        counts = Counter(self.unlisted) + Counter(tally_key(link.verdict, link.reason) for link in self.links)
        summary = self.summary
        summary.urls = counts.total()
        summary.ok, summary.broken, summary.unverified = (
            counts.pop(verdict, 0) for verdict in (Verdict.OK, Verdict.BROKEN, Verdict.UNVERIFIED)
        )
        summary.skipped = counts.total()
        summary.skipped_by_reason = {str(reason): counts[reason] for reason in sorted(counts)}

    @property
    def exit_code(self) -> int:
        if self.interrupted:
            return 130
        if self.error:
            return 2
        if self.has_kept_result and not self.allow_incomplete:
            return 3
        if any(map(self.fails, self.entries)):
            return 1
        return 0 if self.summary.complete or self.allow_incomplete else 3

    def head(self) -> dict[str, Any]:
        """The JSON object without its findings and links."""
        summary = msgspec.to_builtins(self.summary)
        head = {"version": JSON_VERSION, "summary": summary, "notes": list(self.notes), "error": self.error}
        head["root"] = self.root
        if self.applied:
            head["applied"] = [source.to_dict() for source in self.applied]
        if self.diff:
            head["diff"] = clean_text(self.diff)
        if self.has_baseline:
            summary.update(new=len(self.new), known=len(self.known), fixed=len(self.fixed))
            head["fixed"] = [link.to_dict() for link in self.fixed]
            head["fixed_findings"] = [finding.to_dict() for finding in self.fixed_findings]
        return head

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        findings = [finding.to_dict() for finding in self.findings]
        return {**self.head(), "findings": findings, "links": [link.to_dict() for link in self.links]}
