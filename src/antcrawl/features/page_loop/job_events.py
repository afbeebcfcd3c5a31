"""Reports each request of a crawl as a job, with the events that a `Fetcher` gives."""

import asyncio
import itertools
import time
from collections.abc import Awaitable, Callable

from antcrawl.fetcher.job import Job, JobRun, JobStopped, Subscribers
from antcrawl.fetcher.states import JobState
from antcrawl.http.client import Response, chunk_watcher
from antcrawl.model import need
from antcrawl.model.request import Request
from antcrawl.model.result import Reason, Result
from antcrawl.model.task import FetchResult, Task


class JobEventAdapter:
    def __init__(self, audience: Subscribers) -> None:
        self._audience = audience
        self._ids = itertools.count(1)
        self._slots: set[int] = set()

    async def __call__(
        self, task: Task, request: Request, do: Callable[[Request], Awaitable[FetchResult]]
    ) -> FetchResult:
        if request.needs & need.RAW:  # robots.txt is not the caller's to cancel
            return await do(request)
        life = JobRun(Job(next(self._ids), task.url, priority=task.priority), self._audience, None)
        fetched = None
        try:
            with life:
                fetched = await self._accompany(life, request, do)
        except JobStopped as why:
            if fetched and fetched.body:
                fetched.body.discard()
            reason = Reason.EXCLUDED if why.state is JobState.CANCELLED else Reason.PROTOCOL
            fetched = FetchResult(Result(reason=reason, message=why.message, uncertain=True, fetched_at=time.time()))
        except asyncio.CancelledError:
            life.stopped = JobStopped("the crawl was stopped", JobState.CANCELLED)
            raise
        except Exception as error:
            life.stopped = JobStopped(f"failed with {error!r}", error=error)
            raise
        finally:
            if fetched and fetched.result.reason and not life.stopped:
                life.stopped = JobStopped(fetched.result.message, reason=fetched.result.reason)
            await life.end(retries=task.attempt)
            self._slots.discard(-1 if life.slot is None else life.slot)
        assert fetched is not None
        return fetched

    async def _accompany(
        self, life: JobRun, request: Request, do: Callable[[Request], Awaitable[FetchResult]]
    ) -> FetchResult:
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
        fetched = await do(request)
        life.status, life.timings.first_byte = fetched.result.status, fetched.result.first_byte or None
        if not life.received and fetched.result.reason is None:
            await life.tell()
        return fetched
