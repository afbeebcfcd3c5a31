"""Requests the URLs that mistyped links may mean, so that their fixes can be safe."""

import asyncio

from antcrawl.engine.extension import Extension
from antcrawl.fixes.addresses import mistyped
from antcrawl.model.request import Request
from antcrawl.model.urls import WEB_SCHEMES, normalize
from antcrawl.policy.logins import looks_like_action
from antcrawl.report.findings import build_report

MAX_GUESSES = 500

_GONE = (404, 410)


class Guesses(Extension):
    def __init__(self, tried: dict[str, bool]) -> None:
        """Fills in `tried`: whether each URL works, where that is clear."""
        self._tried = tried
        self._is_done = False

    async def on_idle(self) -> bool:
        if not self._is_done:
            self._is_done = True
            broken = build_report(self.crawl.store, self.crawl.settings).broken
            slips = filter(None, map(mistyped, {source.raw for link in broken for source in link.sources}))
            urls = {normalize(slip.raws[0].partition("#")[0]) or "" for slip in slips}
            await asyncio.gather(*map(self._try, sorted(filter(self._may_request, urls))[:MAX_GUESSES]))
        return True

    def _may_request(self, url: str) -> bool:
        crawl = self.crawl
        if not url.startswith(WEB_SCHEMES) or crawl.plan.mount_of(url) or looks_like_action(url):
            return False
        return not crawl.settings.no_external or crawl.scope.owns(crawl.plan.host_key(url))

    async def _try(self, url: str) -> None:
        result = (await self.crawl.fetch(Request(url), retries=False)).fetched.result
        if result.succeeded or result.status in _GONE:
            self._tried[url] = result.succeeded
