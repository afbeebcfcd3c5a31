"""Fetches each origin's robots.txt once, by RFC 9309, and answers for its URLs."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from msgspec.structs import replace

from antcrawl.model.result import Reason, Result
from antcrawl.model.task import Visit
from antcrawl.model.urls import WEB_SCHEMES, origin_of, target_of
from antcrawl.parse.robots import MAX_ROBOTS_BYTES, RobotsRules, parse_robots, product_token
from antcrawl.policy.verdict import describe_status

MAX_CRAWL_DELAY = 300.0
_MAX_REDIRECTS = 5
_MAX_AGE = 24 * 3600.0
_MAX_AGE_OF_FAILURE = 600.0
_MAX_ORIGINS = 30_000
# The host cannot be reached at all, so its links fail for the same reason and are not merely skipped.
_HOST_FAULTS = (Reason.DNS, Reason.TLS, Reason.PRIVATE_ADDRESS, Reason.CONNECTION, Reason.TIMEOUT, Reason.INVALID_URL)

Ask = Callable[[str, int], Awaitable[Visit]]


@dataclass(slots=True)
class Permit:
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


class RobotsGate:
    def __init__(self, user_agent: str, ask: Ask) -> None:
        self._token = product_token(user_agent)
        self._ask = ask
        self._permits: dict[str, Permit] = {}

    def permit(self, origin: str, now: float) -> Permit | None:
        permit = self._permits.get(origin)
        return permit if permit and permit.expires > now else None

    async def load(self, origin: str) -> Permit:
        url = origin + "/robots.txt"
        for _ in range(_MAX_REDIRECTS + 1):
            visit = await self._ask(url, MAX_ROBOTS_BYTES + 1)
            location = visit.result.location
            if not location or not location.startswith(WEB_SCHEMES):
                break
            url = location.partition("#")[0]
        permit = self._interpret(visit, own_answer=origin_of(url) == origin)
        permit.expires = time.monotonic() + (_MAX_AGE_OF_FAILURE if permit.ban else _MAX_AGE)
        if len(self._permits) >= _MAX_ORIGINS:
            del self._permits[next(iter(self._permits))]
        self._permits[origin] = permit
        return permit

    def _interpret(self, visit: Visit, own_answer: bool) -> Permit:
        result = visit.result
        if result.status is None or (result.reason and result.status < 300):
            unreachable = own_answer and result.status is None and result.reason in _HOST_FAULTS
            ban = f"robots.txt could not be read ({result.message}), which forbids the whole host"
            return Permit(ban=ban, failure=result if unreachable else None, is_outage=True)
        if 500 <= result.status < 600:
            ban = f"robots.txt answered {describe_status(result.status)}, which forbids the whole host"
            return Permit(ban=ban, is_outage=True)
        if not result.succeeded:
            return Permit()
        rules = parse_robots(visit.raw, self._token)
        if (rules.crawl_delay or 0) > MAX_CRAWL_DELAY:
            return Permit(ban=f"robots.txt asks for a Crawl-delay of {rules.crawl_delay:.0f} s, too long to wait")
        return Permit(rules)
