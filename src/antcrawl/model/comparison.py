"""What a comparison of two sites says of each URL."""

from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import msgspec


class Change(StrEnum):
    """What has become of a URL on the new site."""

    KEPT = "kept"
    MOVED = "moved"
    MISSING = "missing"
    MISDIRECTED = "misdirected"
    ADDED = "added"
    UNVERIFIED = "unverified"


LOST = (Change.MISSING, Change.MISDIRECTED)
META_REFRESH = 200  # This is the status of a redirect that a page makes.


@dataclass(frozen=True, slots=True)
class Redirect:
    """One step of a chain of redirects."""

    status: int  # It is 200 for a meta refresh.
    to: str


@dataclass(slots=True)
class ComparedUrl:
    """One URL of a comparison. Paths start at the site's root, and a place outside it is a whole URL."""

    path: str
    change: Change
    to: str | None = None  # where its redirects end
    suggestion: str | None = None  # the page that it should lead to
    sure: bool = False  # The suggestion is certain enough to be a rule.
    why: str = ""  # the evidence for the suggestion, and any doubt
    differences: dict[str, str] = field(default_factory=dict)  # words for `title`, `indexable`, `canonical` and `text`
    redirects: list[Redirect] = field(default_factory=list)
    status: int | None = None  # of the new site's last answer
    message: str = ""

    @property
    def is_chain(self) -> bool:
        return len(self.redirects) > 1

    @property
    def is_temporary(self) -> bool:
        return any(one.status not in (301, 308, META_REFRESH) for one in self.redirects)

    def to_dict(self) -> dict[str, Any]:
        """Its entry in the JSON report, where `differences` has only the names."""
        entry: dict[str, Any] = msgspec.to_builtins(self)
        return entry | {"differences": list(self.differences), "chain": self.is_chain, "temporary": self.is_temporary}
