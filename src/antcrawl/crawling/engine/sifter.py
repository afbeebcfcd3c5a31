"""Decides which pages are tools or copies, and which of a page's links are requested at once, later or not at all.

It only ever withholds needs from a discovery, and another page's link can always add them. So the rows that a run has
when no work is left are the same in any order of answers, after a resume, and on any number of workers.
"""

from collections.abc import Iterator

from msgspec.structs import replace

from antcrawl.crawling.engine.extension import Entry
from antcrawl.crawling.real_pages import (
    DOUBTS_KEY,
    Review,
    is_about,
    is_plain,
    names_a_tool,
    names_the_past,
    patterns_of,
)
from antcrawl.crawling.scope import Scope
from antcrawl.model import links as kinds
from antcrawl.model import need
from antcrawl.model.links import Targets
from antcrawl.model.result import Aside, Reason, Refusal, Result
from antcrawl.model.rows import Batch, Discovery
from antcrawl.model.task import Task
from antcrawl.model.urls import LOCAL_HOST, target_of
from antcrawl.store.protocol import ReadableStore

_WAITING = Refusal(Reason.SAMPLED, "one of many links of its kind, of which a sample is checked")


class Sifter:
    def __init__(self, store: ReadableStore, scope: Scope, is_reviewed: bool) -> None:
        """`is_reviewed` says that a review will follow. Without one, nothing new may be left to wait."""
        self._store, self._scope, self._is_reviewed = store, scope, is_reviewed
        self._loaded: Review | None = None

    def begin_commit(self) -> None:
        self._loaded = None

    @property
    def _review(self) -> Review:
        self._loaded = self._loaded or Review.of(self._store)
        return self._loaded

    def aside_of(self, task: Task, result: Result, batch: Batch) -> Aside | None:
        """Judge a page that says `noindex`."""
        url = task.key
        is_revision = names_a_tool(url) or names_the_past(url)
        is_read = result.is_page and task.needs & need.LINKS and task.host != LOCAL_HOST
        if not is_read or task.needs & need.START or not (result.nofollow or is_revision):
            return None
        review = self._review
        wikis = tuple(review.wikis or ())
        # A wiki hides its pages too while they are new or staged. A tool may show another page's tabs, from its folder.
        is_article = result.wiki and not is_revision and (result.wiki[0] in wikis or not url.startswith(wikis))
        if is_article and (review.wikis is not None or not self._is_reviewed):
            return None
        if self._is_reviewed and not review.knows_wikis:
            batch.values[DOUBTS_KEY] = True
            return Aside.UNDECIDED
        return Aside.TOOL if url.startswith(wikis) else Aside.VIEW if names_a_tool(url) else None

    def sift(self, entry: Entry, links: Targets) -> list[str]:
        """Change what a page has found, and return the URLs that did not get all that their links ask for."""
        found, result = entry.found, entry.result
        machines = links.for_machines() if True in links.unclicked.values() else set()
        suspects = (one.host for one in found if "?" in one.url or one.url in machines)
        if not (result.aside or result.wiki or any(map(self._scope.owns, suspects))):
            return []
        if result.aside is Aside.TOOL:
            entry.found = list(self._of_tool(entry, links))
            return [one.url for one in found]
        page, clicked, withheld = entry.task.key, set(links.clickable()), list[str]()
        name = page.removeprefix(result.wiki[0]) if result.wiki else ""
        entry.found = []
        for one in found:
            url, is_clicked = one.url, one.url in clicked
            if result.aside and is_clicked and one.needs & need.LINKS and names_a_tool(url):
                withheld.append(url)
                continue
            is_own = is_clicked and (is_about(url, page) if "?" in url else bool(name) and url.endswith("/" + name))
            if (is_own if is_clicked else url in machines) and self._may_wait(one, is_clicked):
                # ENTER stays on a link that visitors follow, so that the row tells of one whichever link came first.
                one.needs &= ~(need.FETCH if is_clicked else need.FETCH | need.ENTER)
                one.refusal = _WAITING
                withheld.append(url)
            entry.found.append(one)
        return withheld

    def _may_wait(self, found: Discovery, is_clicked: bool) -> bool:
        if not (found.needs & need.FETCH and self._scope.owns(found.host)) or found.host == LOCAL_HOST:
            return False
        review = self._review
        if self._is_reviewed and review.takes_patterns:
            return True
        return any(pattern in review.samples for pattern in patterns_of(found.url, is_clicked))

    def _of_tool(self, entry: Entry, links: Targets) -> Iterator[Discovery]:
        """Choose among the links of a wiki's tool.

        One that a real page links to has its plain links requested, but not as LINKED: the review does that, once it
        knows which of them are further tools. Any other is followed only down its own path, as to a list's next page.
        """
        page, clicked = entry.task.key, set(links.clickable())
        path, is_linked = page.partition("?")[0], bool(entry.task.needs & need.LINKED)
        is_checked = is_linked and not names_the_past(page)
        embedded = {url for url, kind in zip(links.targets, links.kinds, strict=True) if kind & kinds.ASSET}
        embedded = set(filter(is_plain, embedded - links.for_machines()))
        for one in entry.found:
            is_below = target_of(path) != "/" and one.url.startswith(path.rstrip("/") + "/")
            if one.url not in clicked or not one.needs & need.LINKS:
                if is_checked and (one.url in clicked or one.url in embedded):
                    yield one
            elif is_plain(one.url) and is_below and is_checked and page == path:
                yield one  # A subpage has its parent's standing.
            elif is_plain(one.url) and (is_linked or is_below or one.url.startswith(path + "?")):
                yield replace(one, needs=one.needs & ~(need.LINKED | need.ANCHORS))
