"""A resource that honours Range and If-Range, and can break off or stall."""

import asyncio
import random
import re
import threading

from antcrawl import Fetcher


def noise(size, seed=1):
    return random.Random(seed).randbytes(size)


class Resource:
    """Each entry of `cuts` ends one reply after that many bytes: with a hang-up, or with `stalls` a wait for `go`."""

    def __init__(self, body, validator=("ETag", '"one"'), cuts=(), stalls=False, honours_if_range=True, most=None):
        self.body, self.validator, self.cuts, self.stalls = body, validator, list(cuts), stalls
        self.honours_if_range, self.most = honours_if_range, most
        self.go = threading.Event()

    def __call__(self, request):
        body, fields = self.body, ["{}: {}".format(*self.validator)] if self.validator else []
        asked = re.fullmatch(r"bytes=(\d+)-", request.headers.get("range", ""))
        code = 200
        if asked and (not self.honours_if_range or request.headers.get("if-range") == self.validator[1]):
            start = int(asked[1])
            body = body[start:][: self.most]
            code = 206 if body else 416
            fields.append(f"Content-Range: bytes {start}-{start + len(body) - 1}/{len(self.body)}")
        head = "\r\n".join([f"HTTP/1.1 {code} -", "Connection: close", f"Content-Length: {len(body)}", *fields, "", ""])
        return self._pieces(head.encode(), body, self.cuts.pop(0) if self.cuts else None)

    def _pieces(self, head, body, cut):
        yield head + body[:cut]
        if cut is not None and self.stalls and self.go.wait(30):
            yield body[cut:]


async def run_job(url, options=None, **job):
    async with Fetcher(**(options or {})) as fetcher:
        return await fetcher.submit(url, **job)


async def until(condition):
    async with asyncio.timeout(20):
        while not condition():
            await asyncio.sleep(0.002)
