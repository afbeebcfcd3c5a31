"""A comparison of two sites, as the library returns it."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from typing import Any

from antcrawl.model.comparison import ComparedUrl
from antcrawl.model.report import JSON_VERSION, ReportData
from antcrawl.output.formats import format_named


@dataclass(slots=True)
class Comparison(ReportData):
    """The outcome of `diff`."""

    urls: Collection[ComparedUrl] = field(default=(), repr=False)  # by path; each loop reads them from a temporary file
    old_root: str = ""  # Paths start here on the old site, as they do at `root` on the new.
    unreached: Callable[[], Iterable[str]] = field(default=tuple, repr=False)  # new pages that no old URL leads to

    @property
    def complete(self) -> bool:
        """Whether both sites were read in full, and every URL has a verdict."""
        return self.summary.complete

    def head(self) -> dict[str, Any]:
        """The JSON object without its URLs."""
        summary = {**self.changes, "complete": self.complete, "scope": self.summary.scope}
        return {
            "version": JSON_VERSION,
            "summary": summary,
            "notes": self.notes,
            "error": self.error,
            "root": self.root,
            "old_root": self.old_root,
        }

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        return {**self.head(), "urls": [url.to_dict() for url in self.urls]}

    def render(self, format: str = "text") -> str:
        """Give what `--format` prints."""
        return "".join(format_named("diff", format).render(self))
