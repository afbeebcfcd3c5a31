"""Requesting a crawl's URLs again."""

from collections.abc import Mapping

from antcrawl.app.revisit import Revisit, revisit
from antcrawl.web.crawl import Crawl
from antcrawl.web.source_lines import source_of

_REVISITS_KEPT = 20


async def revisit_in(crawl: Crawl, url: str, secrets: Mapping[str, str], keep_body: bool) -> Revisit:
    crawl.admit(secrets)
    plan = crawl.plan
    found = await crawl.store.read(
        lambda store: revisit(store, plan, url, crawl.secrets, source_of if keep_body else None)
    )
    crawl.revisits.pop(url, None)
    crawl.revisits[url] = found
    if len(crawl.revisits) > _REVISITS_KEPT:
        del crawl.revisits[next(iter(crawl.revisits))]
    return found
