"""Requests given URLs of a site beside its crawl, or in its place, and follows their redirects within the site."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import cached_property

from antcrawl.crawling.engine.extension import Commit, Extension
from antcrawl.model import links as kinds
from antcrawl.model import need
from antcrawl.model.fetch_error import FetchError
from antcrawl.model.request import Request
from antcrawl.sources.static_host import StaticHost
from antcrawl.support.batches import batches
from antcrawl.support.workspace import WorkTree

_PAGES = kinds.PAGE | kinds.NOFOLLOW
_MOST_ROUNDS = 30  # Each round may lead to further URLs, which have not passed the detection of traps.


class GivenUrls(Extension):
    """They go in once the crawl is done, when it is known where the start redirects to. None widens the scope."""

    def __init__(
        self, urls: Callable[[str], Iterable[str]], own_url: Callable[[str], str | None], twin_prefixes: tuple[str, ...]
    ) -> None:
        """`urls` gets the URL at which the start landed. `own_url` gives the site's URL for a redirect's destination,
        or for a link that starts with one of `twin_prefixes`, or None if that is outside the site.
        """
        self._urls, self._own_url, self._twin_prefixes = urls, own_url, twin_prefixes
        self._onward: set[str] = set()
        self._rounds = 0

    def after_commit(self, commit: Commit) -> None:
        follows_links = self._twin_prefixes and self.crawl.settings.depth is None
        for entry in commit.entries:
            result = entry.result
            if self._folder and entry.task.needs & need.START:
                with suppress(FetchError):
                    if forced := self._folder.forced_answer(entry.task.key):
                        self._onward.add(forced.partition("#")[0])
            if entry.task.needs & need.LINKS and (onward := result.location or result.forwards_to):
                self._onward.add(onward.partition("#")[0])
            elif follows_links and entry.kinds:
                links = zip(entry.targets, entry.kinds, strict=True)
                self._onward.update(url for url, kind in links if kind & _PAGES and url.startswith(self._twin_prefixes))

    @cached_property
    def _folder(self) -> StaticHost | None:
        """A folder's pages are read even where a rule hides them, so their results do not name its destination."""
        mounts = self.crawl.plan.mounts
        return StaticHost(mounts[0], WorkTree()) if mounts else None

    async def on_idle(self) -> bool:
        crawl = self.crawl
        if not self._rounds:
            roots = await crawl.call_store(crawl.store.roots)
            urls = self._urls(roots[0] if roots and not crawl.plan.mounts else crawl.plan.starts[0])
        elif self._onward and self._rounds < _MOST_ROUNDS:
            urls, self._onward = filter(None, map(self._own_url, sorted(self._onward))), set()
        else:
            return True
        self._rounds += 1
        for some in batches(filter(self._may_request, urls), 5_000):
            await crawl.enqueue(Request(url, needs=need.LINKS | need.LINKED) for url in some)
        return False

    def _may_request(self, url: str) -> bool:
        """A folder's run makes no request, and one with credentials none that looks like an action."""
        plan = self.crawl.plan
        return bool(plan.mount_of(url)) if plan.mounts else not self.crawl.admission.action(url, plan.host_key(url))


class WithoutStart(Extension):
    """Keeps the start from being requested, where it only names the site and says who gets the credentials."""

    def before_commit(self, commit: Commit) -> None:
        commit.batch.discoveries = [found for found in commit.batch.discoveries if not found.needs & need.START]


class OnlySitemaps(Extension):
    """Has a sitemap and those that it names read, and none of their entries."""

    def before_commit(self, commit: Commit) -> None:
        commit.batch.discoveries = [found for found in commit.batch.discoveries if found.needs & need.SITEMAP]
