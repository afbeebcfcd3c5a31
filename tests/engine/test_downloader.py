import asyncio
import itertools

from antcrawl.config.settings import DEFAULTS
from antcrawl.engine.workers.downloader import Downloader
from antcrawl.model.plan import LOOPBACK, Plan
from antcrawl.model.request import Request


def test_timings_come_from_the_given_clock(site):
    site["/"] = "hello"
    url = site.url + "/"

    async def fetch():
        clock = itertools.count(100.0, 7.0).__next__
        downloader = Downloader(Plan("check", [url], networks=LOOPBACK), DEFAULTS, None, clock)
        try:
            return (await downloader.fetch(Request(url))).result
        finally:
            await downloader.close()

    result = asyncio.run(fetch())
    assert (result.status, result.first_byte, result.elapsed) == (200, 7.0, 14.0)
