"""--login-check: before anything else is requested, a start page must show that the login works.

A later reply that does not show it waits until the start has shown it again, since it may be a guest's.
"""

import asyncio
import re
from collections.abc import Awaitable, Callable

from antcrawl.crawling.engine.extension import Crawl, Extension, Interception
from antcrawl.features.login.form import page_matches
from antcrawl.model import need
from antcrawl.model.body import decompress
from antcrawl.model.request import Request
from antcrawl.model.result import SKIP_REASONS
from antcrawl.model.secrets import marks_in
from antcrawl.model.stored_request import FILE_LABEL
from antcrawl.model.task import FetchResult, Task
from antcrawl.support.errors import LoginError, LoginFault

_MAX_STARTS_TRIED = 5
_OUTAGE_POLL_SECONDS = 2.0
_HIDING_STATUSES = (401, 403, 404)


def may_be_a_guests(pattern: re.Pattern[str], task: Task, fetched: FetchResult) -> bool:
    """Tell whether a row's reply may be what a guest gets, and does not itself show the login.

    A site may hide a page from guests with a redirect or a 404. Of the files, only those that a handler reads count.
    """
    result, body = fetched.result, fetched.body
    if task.needs & (need.RAW | need.SITEMAP):
        return False
    if not result.succeeded:
        return bool(result.location) or result.status in _HIDING_STATUSES
    is_handled = task.request is not None and task.request.label != FILE_LABEL
    if not (result.is_page or result.content_type.endswith("json") or is_handled):
        return False
    if body is None or body.spool:
        return True
    data = b"".join(decompress(body.parts(), lambda _: body.template.parts() if body.template else ()))
    return not (pattern.search(data.decode("utf-8", "replace")) or page_matches(pattern, data, result.charset))


async def once_a_start_answers(crawl: Crawl, test: Callable[[], Awaitable[bool | None]]) -> bool:
    """Repeat a test of the starts for as long as it gives None, which says that they are down, up to --max-outage."""
    deadline = crawl.now() + crawl.settings.max_outage
    while (is_logged_in := await test()) is None:
        if (left := deadline - crawl.now()) <= 0:
            message = "--login-check needs a start, and none can be read; run this again when the site is back"
            raise LoginError(message, LoginFault.UNREACHABLE)
        await asyncio.sleep(min(left, _OUTAGE_POLL_SECONDS))
    return is_logged_in


class LoginCheck(Extension):
    """It requests the start itself, so that a resumed run is covered too."""

    def __init__(self, pattern: str) -> None:
        self._pattern = re.compile(pattern)
        self._turn = asyncio.Lock()
        self._doubts = self._cleared = 0  # The login was seen to work after so many replies that did not show it.

    async def on_start(self) -> None:
        self._hold = self.crawl.hold("--login-check")

    async def run(self) -> None:
        await self._test("so the login does not work")
        self._hold.release()

    def intercept(self, task: Task, reply: FetchResult | None) -> Interception | None:
        if not (reply and self.crawl.scope.owns(task.host) and may_be_a_guests(self._pattern, task, reply)):
            return None
        self._doubts += 1
        return self._confirm(reply, self._doubts)

    async def _confirm(self, reply: FetchResult, doubt: int) -> FetchResult:
        """One test serves all the replies that came before it. Unless it passes, they are not stored."""
        async with self._turn:
            if doubt > self._cleared:
                doubts = self._doubts
                meaning = "so the login has ended; renew it, and run this again"
                await once_a_start_answers(self.crawl, lambda: self._test(meaning))
                self._cleared = doubts
        return reply

    async def _test(self, meaning: str) -> bool | None:
        """Raise if a start shows that the login does not work. Return None if none has answered."""
        skipped, has_answered = [], False
        for start in self.crawl.plan.web_starts()[:_MAX_STARTS_TRIED]:
            request = Request(start, granted_marks=marks_in(start))
            url, fetched, _, _ = await self.crawl.fetch(request, robots_everywhere=True)
            result = fetched.result
            if result.reason in SKIP_REASONS:
                skipped.append(f"{url.partition('?')[0]}, which is skipped ({result.message})")
            is_down = self._doubts and not result.succeeded and result.status not in _HIDING_STATUSES
            if result.status is not None and not is_down:  # Otherwise the run itself reports the start's failure.
                has_answered = True
                if not page_matches(self._pattern, fetched.raw, result.charset):
                    message = f"{start} does not match --login-check, {meaning}"
                    raise LoginError(message, LoginFault.CHECK_FAILED)
        if skipped and not has_answered:
            raise LoginError(f"--login-check failed: it needs {skipped[0]}")
        return has_answered or None
