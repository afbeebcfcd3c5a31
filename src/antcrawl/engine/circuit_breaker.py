"""Stops asking a host that keeps refusing or timing out."""

import time

from msgspec.structs import replace

from antcrawl.model.result import Reason, Result
from antcrawl.model.task import FetchResult
from antcrawl.policy.retry import MAX_RETRY_AFTER
from antcrawl.policy.scope import Scope

_REFUSALS_BEFORE_GIVING_UP = 3
_429S_BEFORE_GIVING_UP = 6
_SILENCES_BEFORE_GIVING_UP = 8


class CircuitBreaker:
    def __init__(self, scope: Scope) -> None:
        self._scope = scope
        self._strikes: dict[str, int] = {}  # by host: bad answers in a row
        self._given_up: dict[str, Result] = {}

    def given_up(self, host: str) -> Result | None:
        """The result for any URL on a host that is no longer asked."""
        result = self._given_up.get(host)
        return result and replace(result, fetched_at=time.time())

    def record(self, host: str, fetched: FetchResult) -> None:
        result = fetched.result
        if result.status in (429, 503) and (fetched.retry_after or 0) > MAX_RETRY_AFTER:
            most, reason = _REFUSALS_BEFORE_GIVING_UP, Reason.RATE_LIMITED
            why = f"asks for no requests for {fetched.retry_after:.0f} s"
        elif result.status == 429 and not self._scope.follows_host(host):
            # A host that says when to come back has earned more patience.
            most = _429S_BEFORE_GIVING_UP * (2 if fetched.retry_after else 1)
            reason, why = Reason.RATE_LIMITED, "keeps answering 429 Too Many Requests"
        elif result.reason is Reason.TIMEOUT and not self._scope.follows_host(host):
            most, reason, why = _SILENCES_BEFORE_GIVING_UP, Reason.TIMEOUT, "keeps timing out"
        else:
            self._strikes.pop(host, None)
            return
        self._strikes[host] = self._strikes.get(host, 0) + 1
        if self._strikes[host] >= most:
            self._given_up[host] = Result(reason=reason, message=f"not requested: the host {why}", uncertain=True)
