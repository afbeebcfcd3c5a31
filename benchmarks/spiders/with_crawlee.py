"""The shop's spider in Crawlee: with_crawlee.py CONNECTIONS OUTPUT."""

import json
import os
import sys
from urllib.parse import urljoin

import uvloop
from crawlee import ConcurrencySettings, Request
from crawlee.configuration import Configuration
from crawlee.crawlers import ParselCrawler
from crawlee.router import Router
from crawlee.storage_clients import MemoryStorageClient

router = Router()


@router.default_handler
async def home(context):
    await context.enqueue_links(selector=".categories a", label="list")


@router.handler("list")
async def listing(context):
    await context.add_requests(
        [
            Request.from_url(
                urljoin(context.request.url, card.css("h3 a::attr(href)").get()),
                label="product",
                user_data={"price": card.css(".price::text").get()},
            )
            for card in context.selector.css("article.product")
        ]
    )
    await context.enqueue_links(selector="li.next a", label="list")


@router.handler("product")
async def product(context):
    await context.push_data(
        {
            "name": context.selector.css("h1::text").get(),
            "price": context.request.user_data["price"],
            "code": context.selector.css("td.code::text").get(),
            "description": context.selector.css("#description p::text").get(),
            "tags": context.selector.css("a.tag::text").getall(),
        }
    )


async def scrape(connections, output):
    crawler = ParselCrawler(
        request_handler=router,
        storage_client=MemoryStorageClient(),
        configuration=Configuration(log_level="ERROR"),
        # A fixed pool: the autoscaler would start low, and shrink when the CPU is busy.
        concurrency_settings=ConcurrencySettings(
            min_concurrency=connections, desired_concurrency=connections, max_concurrency=connections
        ),
    )
    await crawler.run([os.environ["SHOP"]])
    with open(output, "w") as file:  # `export_data` has JSON and CSV, but no JSON Lines
        async for item in (await crawler.get_dataset()).iterate_items():
            file.write(json.dumps(item) + "\n")


if __name__ == "__main__":
    uvloop.run(scrape(int(sys.argv[1]), sys.argv[2]))
