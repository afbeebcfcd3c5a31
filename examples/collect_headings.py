"""Prints each page's headings as a line of JSON. Stop it in any way; the same command goes on.

Usage: python examples/collect_headings.py URL STORE
"""

import asyncio
import json
import sys

import antcrawl


async def main(url: str, store: str) -> None:
    async with antcrawl.Crawler([url], store=store, follow=lambda link: "?" not in link) as crawler:
        async for page in crawler:
            if page.ok:
                headings = [heading.text for heading in page.select("h1, h2")]
                print(json.dumps({"url": page.url, "title": page.title, "headings": headings}), flush=True)


asyncio.run(main(sys.argv[1], sys.argv[2]))
