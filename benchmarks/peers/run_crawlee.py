"""Crawls one site with Crawlee: run_crawlee.py URL CONNECTIONS [--keep-bodies] [--tuned]. Runs in the peers' venv."""

import sys

import uvloop
from crawlee import ConcurrencySettings
from crawlee.configuration import Configuration
from crawlee.crawlers import ParselCrawler, ParselCrawlingContext
from crawlee.storage_clients import MemoryStorageClient
from own_filter import NewLinks


async def crawl(start: str, connections: int, *, keep_bodies: bool, tuned: bool) -> None:
    new_links = NewLinks(start)

    async def visit(context: ParselCrawlingContext) -> None:
        if "html" not in context.http_response.headers.get("content-type", ""):
            return
        if keep_bodies:
            body = await context.http_response.read()
            await context.push_data({"url": context.request.url, "body": body.decode(errors="replace")})
        if tuned:
            hrefs = context.selector.root.xpath("//a/@href", smart_strings=False)
            await context.add_requests(new_links.among(context.request.url, hrefs))
        else:
            await context.enqueue_links(strategy="same-origin")

    crawler = ParselCrawler(
        request_handler=visit,
        storage_client=MemoryStorageClient(),
        configuration=Configuration(log_level="ERROR"),
        # A fixed pool: the autoscaler would start low, and shrink when the CPU is busy.
        concurrency_settings=ConcurrencySettings(
            min_concurrency=connections, desired_concurrency=connections, max_concurrency=connections
        ),
        use_session_pool=False,
        retry_on_blocked=False,
        max_request_retries=0,
    )
    await crawler.run([start])


if __name__ == "__main__":
    url, count, *flags = sys.argv[1:]
    uvloop.run(crawl(url, int(count), keep_bodies="--keep-bodies" in flags, tuned="--tuned" in flags))
