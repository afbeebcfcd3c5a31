"""What one origin's robots.txt means for its URLs."""

import time
from dataclasses import dataclass, field

from msgspec.structs import replace

from antcrawl.model.result import Reason, Result
from antcrawl.model.urls import target_of
from antcrawl.policy.robots_txt import RobotsRules


@dataclass(slots=True)
class RobotsPolicy:
    """What one origin's robots.txt allows."""

    rules: RobotsRules = field(default_factory=RobotsRules)
    ban: str | None = None  # why nothing is allowed
    failure: Result | None = None
    expires: float = 0.0
    is_outage: bool = False  # the ban is for want of a robots.txt to read

    def decide(self, url: str) -> tuple[bool, str | None]:
        """Whether the URL is allowed, and by which rule."""
        return (False, self.ban) if self.ban else self.rules.decide(target_of(url))

    def refusal(self, url: str, has_copy: bool = False) -> Result | None:
        """For a page that a crawl holds, an outage is a failed visit: a refusal would take it out of the crawl."""
        if self.failure:
            return replace(self.failure, fetched_at=time.time())
        if has_copy and self.is_outage:
            return Result(reason=Reason.CONNECTION, message=self.ban or "", uncertain=True, fetched_at=time.time())
        allowed, rule = self.decide(url)
        return None if allowed else Result(reason=Reason.ROBOTS, message=self.ban or f"robots.txt says {rule}")
