"""Fetches each origin's robots.txt once, by RFC 9309, and answers for its URLs."""

import time
from collections.abc import Awaitable, Callable

from antcrawl.model.result import Reason
from antcrawl.model.task import FetchResult
from antcrawl.model.urls import WEB_SCHEMES, origin_of
from antcrawl.policy.robots import RobotsPolicy
from antcrawl.policy.robots_txt import MAX_ROBOTS_BYTES, parse_robots, product_token
from antcrawl.policy.verdict import describe_status

MAX_CRAWL_DELAY = 300.0
_MAX_REDIRECTS = 5
_MAX_AGE = 24 * 3600.0
_MAX_AGE_OF_FAILURE = 600.0
_MAX_ORIGINS = 30_000
# The host cannot be reached at all, so its links fail for the same reason and are not merely skipped.
_HOST_FAULTS = (Reason.DNS, Reason.TLS, Reason.PRIVATE_ADDRESS, Reason.CONNECTION, Reason.TIMEOUT, Reason.INVALID_URL)

Ask = Callable[[str, int], Awaitable[FetchResult]]


class RobotsCache:
    def __init__(self, user_agent: str, ask: Ask) -> None:
        self._token = product_token(user_agent)
        self._ask = ask
        self._permits: dict[str, RobotsPolicy] = {}

    def permit(self, origin: str, now: float) -> RobotsPolicy | None:
        permit = self._permits.get(origin)
        return permit if permit and permit.expires > now else None

    async def load(self, origin: str) -> RobotsPolicy:
        url = origin + "/robots.txt"
        for _ in range(_MAX_REDIRECTS + 1):
            fetched = await self._ask(url, MAX_ROBOTS_BYTES + 1)
            location = fetched.result.location
            if not location or not location.startswith(WEB_SCHEMES):
                break
            url = location.partition("#")[0]
        permit = self._interpret(fetched, own_answer=origin_of(url) == origin)
        permit.expires = time.monotonic() + (_MAX_AGE_OF_FAILURE if permit.ban else _MAX_AGE)
        if len(self._permits) >= _MAX_ORIGINS:
            del self._permits[next(iter(self._permits))]
        self._permits[origin] = permit
        return permit

    def _interpret(self, fetched: FetchResult, own_answer: bool) -> RobotsPolicy:
        result = fetched.result
        if result.status is None or (result.reason and result.status < 300):
            unreachable = own_answer and result.status is None and result.reason in _HOST_FAULTS
            ban = f"robots.txt could not be read ({result.message}), which forbids the whole host"
            return RobotsPolicy(ban=ban, failure=result if unreachable else None, is_outage=True)
        if 500 <= result.status < 600:
            ban = f"robots.txt answered {describe_status(result.status)}, which forbids the whole host"
            return RobotsPolicy(ban=ban, is_outage=True)
        if not result.succeeded:
            return RobotsPolicy()
        rules = parse_robots(fetched.raw, self._token)
        if (rules.crawl_delay or 0) > MAX_CRAWL_DELAY:
            return RobotsPolicy(ban=f"robots.txt asks for a Crawl-delay of {rules.crawl_delay:.0f} s, too long to wait")
        return RobotsPolicy(rules)
