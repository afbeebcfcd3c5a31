"""Downloads a file, unless it turns out to be larger than a limit.

Usage: python examples/cancel_at_size.py URL FILE BYTES
"""

import sys

import antcrawl

url, path, limit = sys.argv[1], sys.argv[2], int(sys.argv[3])


def watch(event: antcrawl.JobEvent) -> None:
    if max(event.received, event.total or 0) > limit:
        event.cancel()


result = antcrawl.fetch(url, to=path, on_event=watch)
print(f"{result.state} after {result.size} bytes")
