"""Posts ten forms at once and prints each one's progress.

Usage: python examples/post_forms.py URL
"""

import asyncio
import sys

import antcrawl


def show(event: antcrawl.JobEvent) -> None:
    slot = "-" if event.slot is None else event.slot
    print(f"{event.job.name:8} slot {slot}  {event.state:9} {event.received} of {event.total or '?'} bytes")


async def main(url: str) -> None:
    async with antcrawl.Fetcher(concurrency=10, on_event=show) as fetcher:
        jobs = [fetcher.submit(url, form={"number": number}, name=f"form {number}") for number in range(10)]
        for job in jobs:
            result = await job
            print(f"{job.name}: {result.status or result.message} after {result.elapsed:.3f} s")


asyncio.run(main(sys.argv[1]))
