"""A site's runs."""

import msgspec
from aiohttp import web

from antcrawl.web.asking import Data, crawl_of, window_of

_CHARTED = 60


async def show(request: web.Request) -> Data:
    crawl, window = await crawl_of(request), window_of(request)
    history = crawl.site.history
    return {
        "crawl": crawl.describe(),
        "runs": [msgspec.structs.asdict(run) for run in window.of(history[::-1])],
        "trend": [{"at": run.at, "broken": run.broken} for run in crawl.site.results[-_CHARTED:]],
        "paging": window.describe(len(history)),
    }
