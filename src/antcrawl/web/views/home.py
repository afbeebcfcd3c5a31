"""The start form, and the crawls so far."""

import asyncio

from aiohttp import web

from antcrawl.web.asking import WORKSPACE, Data, fields_of, window_of
from antcrawl.web.rendering import crawl_path
from antcrawl.web.routing import Done
from antcrawl.web.start_form import read_start


async def show(request: web.Request) -> Data:
    crawls, window = request.app[WORKSPACE].crawls(), window_of(request, 20)
    await asyncio.gather(*(crawl.look(indexing=False) for crawl in crawls))
    described = sorted((crawl.describe() for crawl in crawls), key=lambda crawl: -(crawl["active_at"] or 0))
    return {"crawls": window.of(described), "paging": window.describe(len(crawls))}


async def start(request: web.Request) -> Done:
    asked = read_start(await fields_of(request))
    crawl = request.app[WORKSPACE].create(asked.mode, asked.url)
    crawl.secrets = asked.secrets
    crawl.start(asked.words)
    return Done(crawl_path(crawl.name), {"crawl": crawl.describe()})
