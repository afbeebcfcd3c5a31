"""Where a link ends up after its redirects, and the verdict on it."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from antcrawl.model.plan import Plan
from antcrawl.model.result import Reason, Verdict
from antcrawl.model.rows import Record
from antcrawl.model.task import MAX_REDIRECTS
from antcrawl.policy.scope import Scope
from antcrawl.policy.verdict import Judgement, judge, judge_refusal
from antcrawl.store.protocol import Part, Store

_NOT_REACHED = Judgement(Verdict.SKIPPED, Reason.LIMIT, "the run ended before it was requested")
_LOOP = Judgement(Verdict.BROKEN, Reason.REDIRECT_LOOP, "the redirects go round in a loop")
_ENDLESS = Judgement(Verdict.BROKEN, Reason.REDIRECT_LOOP, f"more than {MAX_REDIRECTS} redirects")
_NOT_CRAWLED = Judgement(Verdict.SKIPPED, Reason.EXTERNAL, "redirects out of the crawl's scope")


@dataclass(slots=True)
class Destination:
    last: Record
    judgement: Judgement = _NOT_REACHED
    passed: list[Record] = field(default_factory=list)  # the redirects before `last`
    url: str = ""  # of `last`, or where it leads if that has no row
    own_fragment: bool = False  # a redirect named a fragment, which replaces the link's


class Destinations:
    def __init__(self, store: Store, plan: Plan, scope: Scope) -> None:
        self._store, self._plan, self._scope = store, plan, scope

    def of(self, records: Iterable[Record], parts: Collection[Part] = ()) -> list[Destination]:
        """Follows all the chains a hop at a time, so that the store is read in batches."""
        ends = [Destination(record, url=record.url) for record in records]
        moving = ends
        while moving := [end for end in moving if self._advance(end)]:
            rows = self._store.records({end.url for end in moving}, parts)
            for end in moving:
                if end.url in rows:
                    end.passed.append(end.last)
                    end.last = rows[end.url]
                else:
                    end.judgement = _NOT_CRAWLED
            moving = [end for end in moving if end.url in rows]
        return ends

    def _advance(self, end: Destination) -> bool:
        """Judge a destination, or point it at its next hop and return True."""
        record = end.last
        result = record.current
        if record.refusal:
            end.judgement = judge_refusal(record.refusal)
        elif result is None:
            end.judgement = _NOT_REACHED
        elif result.location is None:
            end.judgement = judge(result, result.succeeded or self._scope.owns(self._plan.host_key(record.url)))
        elif any(earlier.url == record.url for earlier in end.passed):
            end.judgement = _LOOP
        elif len(end.passed) >= MAX_REDIRECTS:
            end.judgement = _ENDLESS
        else:
            end.url, hash_sign, _ = result.location.partition("#")
            end.own_fragment |= bool(hash_sign)
            return True
        return False
