"""What an earlier result means for a new visit to the same URL."""

from msgspec.structs import replace

from antcrawl.model import want as wants
from antcrawl.model.plan import Plan
from antcrawl.model.result import PastVisit, Result
from antcrawl.model.task import Errand, Task, Visit

MAX_HISTORY = 32
GONE_STATUSES = (404, 410)


def can_replay(task: Task) -> bool:
    """Does the stored result already hold all that is wanted?"""
    return task.previous is not None and bool(task.got & wants.FETCH) and not task.want & task.previous.lacks


def errand_for(task: Task, cookie: str) -> Errand:
    previous = task.previous
    if previous is None or not previous.succeeded or task.want & previous.lacks:
        return Errand(task.url, task.want, cookie)
    return Errand(task.url, task.want, cookie, previous.etag, previous.last_modified)


def carry_over(previous: Result | None, visit: Visit, plan: Plan) -> None:
    """Make `visit` the next entry in its URL's history."""
    seen = visit.result
    failed = not (seen.succeeded or seen.location or (seen.status == 304 and previous))
    if previous is None:
        seen.failing_since = seen.fetched_at if failed else None
        return
    # A crawl's stored copy outlives a failed visit.
    keeps_copy = plan.mode == "crawl" and failed and previous.succeeded and seen.status not in GONE_STATUSES
    if seen.status == 304 or keeps_copy:
        visit.result = replace(previous, fetched_at=seen.fetched_at, elapsed=seen.elapsed, first_byte=seen.first_byte)
        visit.unchanged = True
    result = visit.result
    changed = not visit.unchanged and _essence(result) != _essence(previous)
    history = previous.history or [PastVisit(previous.fetched_at, previous.status, False)]
    result.history = [*history, PastVisit(seen.fetched_at, seen.status, changed)][-MAX_HISTORY:]
    result.changed_at = seen.fetched_at if changed else previous.changed_at
    result.failing_since = (previous.failing_since or seen.fetched_at) if failed else None


def _essence(result: Result) -> tuple[object, ...]:
    return result.status, result.location, result.content_digest or result.digest
