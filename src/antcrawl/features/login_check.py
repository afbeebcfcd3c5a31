"""--login-check: before anything else is requested, a start page must show that the login works."""

import re

from antcrawl.engine.extension import Extension
from antcrawl.extract.html.tree import parse_tree
from antcrawl.model.errors import LoginError
from antcrawl.model.request import Request
from antcrawl.model.result import SKIP_REASONS

_MAX_STARTS_TRIED = 5


class LoginCheck(Extension):
    """It requests the start itself, so that a resumed run is covered too."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)

    async def on_start(self) -> None:
        self._hold = self.crawl.hold("--login-check")

    async def run(self) -> None:
        for start in self.crawl.plan.web_starts()[:_MAX_STARTS_TRIED]:
            await self._confirm(start)
        self._hold.release()

    async def _confirm(self, start: str) -> None:
        url, fetched, redirects, _ = await self.crawl.fetch(Request(start), robots_everywhere=True)
        result = fetched.result
        if redirects and result.reason in SKIP_REASONS:
            place = url.partition("?")[0]
            raise LoginError(f"--login-check failed: {start} leads to {place}, which is skipped ({result.message})")
        if result.status is None:
            return  # the run itself will report why the start cannot be read
        tree = parse_tree(fetched.raw, result.charset)
        texts = (fetched.raw.decode("utf-8", "replace"), tree.html, tree.text)
        if not any(self._pattern.search(text) for text in texts):
            raise LoginError(f"{start} does not match --login-check, so the login does not work")
