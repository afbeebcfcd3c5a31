"""Crawls one site with Scrapy: run_scrapy.py URL CONNECTIONS [--tuned]. Runs in the peers' venv."""

import re
import sys
from collections.abc import Iterator
from typing import Any

from own_filter import NewLinks
from scrapy import Request, Spider
from scrapy.crawler import AsyncCrawlerProcess
from scrapy.http import HtmlResponse, Response
from scrapy.linkextractors import LinkExtractor


class SiteSpider(Spider):
    name = "site"

    def __init__(self, url: str, tuned: bool) -> None:
        super().__init__()
        self.start_urls = [url]
        self._extractor = LinkExtractor(allow="^" + re.escape(url))
        self._new_links = NewLinks(url) if tuned else None

    def parse(self, response: Response, **kwargs: Any) -> Iterator[Request]:
        if not isinstance(response, HtmlResponse):
            return
        if self._new_links:
            hrefs = response.selector.root.xpath("//a/@href", smart_strings=False)
            yield from map(Request, self._new_links.among(response.url, hrefs))
        else:
            yield from (Request(link.url) for link in self._extractor.extract_links(response))


def crawl(start: str, connections: int, *, tuned: bool) -> None:
    process = AsyncCrawlerProcess(
        {
            "CONCURRENT_REQUESTS": connections,
            "CONCURRENT_REQUESTS_PER_DOMAIN": connections,
            "DOWNLOAD_DELAY": 0,
            "ASYNCIO_EVENT_LOOP": "uvloop.Loop",
            "SCHEDULER_PRIORITY_QUEUE": "scrapy.pqueues.ScrapyPriorityQueue",  # the one for a single domain
            "LOG_LEVEL": "ERROR",
            "COOKIES_ENABLED": False,
            "RETRY_ENABLED": False,
            "REFERER_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
        }
    )
    process.crawl(SiteSpider, url=start, tuned=tuned)
    process.start()


if __name__ == "__main__":
    url, count, *flags = sys.argv[1:]
    crawl(url, int(count), tuned="--tuned" in flags)
