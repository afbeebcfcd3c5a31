"""Reports each request of a crawl as a job, with the events that a `Fetcher` gives."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable

from antcrawl.jobs.job import Audience, Job, JobStopped, Life
from antcrawl.jobs.states import JobState
from antcrawl.model import want as wants
from antcrawl.model.result import Reason, Result
from antcrawl.model.task import Errand, Task, Visit
from antcrawl.net.client import Response, chunk_watcher


class Escort:
    def __init__(self, audience: Audience) -> None:
        self._audience = audience
        self._ids = itertools.count(1)
        self._slots: set[int] = set()

    async def __call__(self, task: Task, errand: Errand, do: Callable[[Errand], Awaitable[Visit]]) -> Visit:
        if errand.want & wants.RAW:  # robots.txt is not the caller's to cancel
            return await do(errand)
        life = Life(Job(next(self._ids), task.url, priority=task.priority), self._audience, None)
        visit = None
        try:
            with life:
                visit = await self._accompany(life, errand, do)
        except JobStopped as why:
            if visit and visit.body:
                visit.body.discard()
            reason = Reason.EXCLUDED if why.state is JobState.CANCELLED else Reason.PROTOCOL
            visit = Visit(Result(reason=reason, message=why.message, uncertain=True, fetched_at=time.time()))
        except asyncio.CancelledError:
            life.stopped = JobStopped("the crawl was stopped", JobState.CANCELLED)
            raise
        except Exception as error:
            life.stopped = JobStopped(f"failed with {error!r}", error=error)
            raise
        finally:
            if visit and visit.result.reason and not life.stopped:
                life.stopped = JobStopped(visit.result.message, reason=visit.result.reason)
            await life.end(retries=task.attempt)
            self._slots.discard(-1 if life.slot is None else life.slot)
        assert visit is not None
        return visit

    async def _accompany(self, life: Life, errand: Errand, do: Callable[[Errand], Awaitable[Visit]]) -> Visit:
        async def on_chunk(response: Response, chunk: bytes) -> None:
            life.status, life.headers = response.status, response.headers
            life.total = None if response.is_encoded() else response.length()
            life.received += len(chunk)
            await life.tell(chunk)

        await life.tell()
        life.move(JobState.QUEUED)
        await life.tell()
        life.move(JobState.RUNNING)
        life.slot = next(slot for slot in itertools.count() if slot not in self._slots)
        self._slots.add(life.slot)
        chunk_watcher.set(on_chunk)  # each errand has a task, and so a context, of its own
        visit = await do(errand)
        life.status, life.timings.first_byte = visit.result.status, visit.result.first_byte or None
        if not life.received and visit.result.reason is None:
            await life.tell()
        return visit
