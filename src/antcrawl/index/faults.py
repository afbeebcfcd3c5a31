"""The links that have a `LinkFault`. They have no rows, so one value of the store says since when each is broken."""

from collections.abc import Iterable

from antcrawl.config.exclusions import Exclusions
from antcrawl.index.destinations import GOOD, Destination, Judgement, judge_refusal
from antcrawl.model import need
from antcrawl.model.faults import LISTED_ELSEWHERE_KEY, LinkFault, link_key, old_urls
from antcrawl.model.plan import Plan
from antcrawl.model.report import Link
from antcrawl.model.result import Reason, Result, Verdict
from antcrawl.model.rows import Record
from antcrawl.store.protocol import ReadableStore, Store

_SINCE = "faults_since"
# These verdicts stand unless the fault's rule gives another.
_UNFILLED = Judgement(Verdict.SKIPPED, Reason.PLACEHOLDER, "only the build or the application can tell where it leads")
_NO_TARGET = Judgement(Verdict.SKIPPED, Reason.SCHEME, "it has no target")
_UNLISTED = Judgement(Verdict.BROKEN, Reason.MISSING_FRAGMENT, "neither the site nor an inventory has this name")


class FaultyLinks:
    def __init__(self, store: ReadableStore, plan: Plan, exclusions: Exclusions) -> None:
        self._store, self._plan, self._exclusions = store, plan, exclusions
        self._since: dict[str, float] | None = store.get_value(_SINCE)
        listed = store.get_value(LISTED_ELSEWHERE_KEY)
        self._listed: dict[str, bool] = listed["urls"] if listed and listed["run"] == plan.run else {}

    def destination(self, url: str, fault: LinkFault) -> Destination:
        judgement = _UNFILLED if fault is LinkFault.PLACEHOLDER else _NO_TARGET
        if fault is LinkFault.OTHER_PROJECT and url in self._listed:
            judgement = GOOD if self._listed[url] else _UNLISTED
        old_rows = self._old_rows(url, fault)
        for refusal in (*(row.refusal for row in old_rows), self._exclusions.refusal(url)):
            if refusal and refusal.reason is Reason.EXCLUDED:
                judgement = judge_refusal(refusal)
        result = Result(failing_since=self._failing_since(url, fault, old_rows))
        row = Record(url, need.LINKED, need.FETCH, 0, 0, 0.0, None, result)
        return Destination(row, judgement, url=url, fault=fault)

    def remember(self, store: Store, links: Iterable[Link], is_complete: bool) -> None:
        """Store the times for the next check. An incomplete check forgets no fault."""
        since = {} if is_complete else dict(self._since or {})
        for link in links:
            if link.fault and link.verdict is Verdict.BROKEN:
                first_seen = self._failing_since(link.url, link.fault, self._old_rows(link.url, link.fault))
                since[link.key] = first_seen or self._plan.started_at
        store.set_value(_SINCE, since)

    def _old_rows(self, url: str, fault: str) -> list[Record]:
        """The rows that release 0.1 gave the link. They count until a later release has checked the site."""
        return list(self._store.records(old_urls(url, fault)).values()) if self._since is None else []

    def _failing_since(self, url: str, fault: str, old_rows: list[Record]) -> float | None:
        old_times = (row.result.failing_since for row in old_rows if row.result)
        return next(old_times, None) or (self._since or {}).get(link_key(url, fault))
