"""The Referer of each request, by the browsers' default policy, strict-origin-when-cross-origin.

The store has no record of which page a URL was found on, so that is kept only in memory. Where it is not known (after a
resume, on another worker, in a very long queue) the site's origin stands in. That is all that a browser tells another
origin anyway, and it satisfies the servers that protect their files from being embedded elsewhere.
"""

from collections.abc import Iterable

from antcrawl.model.plan import Plan
from antcrawl.model.rows import Discovery
from antcrawl.model.task import Task
from antcrawl.model.urls import WEB_SCHEMES, origin_of, split_userinfo
from antcrawl.policy.scope import Scope

MAX_REMEMBERED = 50_000
_MAX_LENGTH = 4096  # browsers cut a longer one down to its origin


def referrer_for(page: str, url: str) -> str:
    """What a browser sends to `url` from `page`. Empty for none."""
    if not page.startswith(WEB_SCHEMES) or (page.startswith("https:") and not url.startswith("https:")):
        return ""
    origin = origin_of(page) + "/"
    if not url.startswith(origin) or len(page) > _MAX_LENGTH:
        return origin
    return split_userinfo(page)[0] if "@" in page else page


class Referrers:
    def __init__(self, plan: Plan, scope: Scope) -> None:
        self._scope = scope
        first = plan.starts[0] if plan.starts else ""
        origin = origin_of(first) + "/" if first.startswith(WEB_SCHEMES) else ""
        # With starts on several sites, a guess might name one that never linked there.
        self._site = origin if all(start.startswith(origin) for start in plan.starts) else ""
        self._pages: dict[str, str] = {}  # by a URL that has not been requested yet

    def remember(self, page: str, found: Iterable[Discovery]) -> None:
        """The first page that links to a URL is its referrer."""
        pages = self._pages
        if len(pages) > MAX_REMEMBERED:
            pages.clear()
        for one in found:
            if one.refusal is None:
                pages.setdefault(one.url, page)

    def of(self, task: Task) -> str:
        """The task keeps it, for its retries and for where it redirects to."""
        if task.referrer is None:
            page = self._pages.pop(task.url, None)
            if task.trail:
                page = task.trail[-1][0].referrer
            elif task.depth == 0:  # a start, or an entry of a sitemap
                page = None
            elif page is None:
                page = origin_of(task.url) + "/" if self._scope.owns(task.host) else self._site
            task.referrer = referrer_for(page, task.url) if page else ""
        return task.referrer
