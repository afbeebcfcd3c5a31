"""The links of a crawl."""

import dataclasses

from aiohttp import web

from antcrawl.web import asking
from antcrawl.web.asking import Data
from antcrawl.web.index.queries import LINK_ORDERS, VERDICT_FILTERS, LinkFilter, Queries


async def listing(request: web.Request) -> Data:
    verdict = asking.choice_of(request, "verdict", VERDICT_FILTERS, "problems")
    group = asking.choice_of(request, "group", ("link", "page"), "link")
    reason, host = asking.text_of(request, "reason"), asking.text_of(request, "host")
    order = asking.choice_of(request, "sort", LINK_ORDERS, "-pages")
    chosen = LinkFilter(verdict, reason, host, asking.search_of(request), asking.text_of(request, "folder"), order)
    window = asking.window_of(request, 50 if group == "link" else 25)
    crawl = await asking.indexed_crawl_of(request)
    read = Queries.links if group == "link" else Queries.links_by_page
    (rows, total), menus = await crawl.on_index(lambda index: (read(index, chosen, window), index.menus(chosen)))
    return {
        "crawl": crawl.describe(),
        "filter": dataclasses.asdict(chosen) | {"group": group},
        "links" if group == "link" else "groups": rows,
        "paging": window.describe(total),
        "compared_with": (crawl.index.meta or {})["compared_with"],
        **menus,
    }
