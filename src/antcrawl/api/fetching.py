"""One request, for a caller who is not async."""

import inspect
from typing import Any

from antcrawl.api.blocking import run_blocking
from antcrawl.jobs.fetcher import Fetcher
from antcrawl.jobs.result import JobResult

_OF_A_JOB = frozenset(inspect.signature(Fetcher.submit).parameters)


def fetch(url: str, **keywords: Any) -> JobResult:
    """Run one job and give its result, however it ended. It takes the keywords of `Fetcher.submit` and of `Fetcher`."""
    job = {name: value for name, value in keywords.items() if name in _OF_A_JOB}
    options = {name: value for name, value in keywords.items() if name not in _OF_A_JOB}

    async def run() -> JobResult:
        # With one `timeout` for both, the default limit on silence cannot cut a longer one short.
        async with Fetcher(**options, timeout=job.get("timeout")) as fetcher:
            return await fetcher.submit(url, **job)

    return run_blocking(run())
