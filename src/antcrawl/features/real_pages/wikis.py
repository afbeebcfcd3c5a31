"""Finds a site's wikis, and settles which links of their tools are reported.

Only a wiki's tools lose any link but those to further tools. Elsewhere `noindex, nofollow` is as likely to mark a
booking form, a calendar or a members' page, on which an author can break a link as on any other.
"""

from collections import Counter
from collections.abc import Iterator

from antcrawl.crawling.real_pages import is_plain, names_the_past
from antcrawl.model import need
from antcrawl.model.links import unpack_targets
from antcrawl.model.request import MAX_REDIRECTS
from antcrawl.model.result import Aside, Reason, Refusal
from antcrawl.model.rows import Batch, Discovery, Outcome, Record
from antcrawl.store.protocol import Store

_WIKI_PAGES = 5  # So many pages with a history of their own make a wiki, and so does a start alone.
_EMPTY = Refusal(Reason.SAMPLED, "a wiki's tool that has nothing to show")


def find_wikis(store: Store) -> tuple[list[str], bool]:
    """Return how the URLs of the wikis begin, and whether undecided pages may be those of a further one."""
    counts, has_hidden_pages = Counter[tuple[str, ...]](), False
    for row in store.scan():
        if row.needs and (result := row.current) and result.wiki:
            if result.aside:
                has_hidden_pages = True
            else:
                counts[tuple(result.wiki)] += _WIKI_PAGES if row.needs & need.START else 1
    return sorted({base for wiki, count in counts.items() if count >= _WIKI_PAGES for base in wiki}), has_hidden_pages


def undecided_pages(store: Store) -> Iterator[Outcome]:
    """Give the outcomes that have the undecided pages judged again, without a request."""
    for row in store.scan():
        if row.needs and (result := row.current) and result.aside is Aside.UNDECIDED:
            yield Outcome(row.url, row.done & ~need.ENTER, row.depth)


class WikiTools:
    """The tools that a run has read in its wikis."""

    def __init__(self, store: Store, wikis: list[str]) -> None:
        self._store, self._wikis = store, wikis
        self._checked: list[str] = []  # Real pages link to these, and they show no past.
        self._folders: set[str] = set()  # Tools lie here, as "What links here" does for each page.
        self._missing: list[Record] = []
        for row in store.scan() if wikis else ():
            if not (row.needs and (result := row.current)):
                continue
            if result.aside is Aside.TOOL:
                if "?" not in row.url:
                    self._folders.update([row.url + "/", row.url.rpartition("/")[0] + "/"])
                if row.needs & need.LINKED and not names_the_past(row.url):
                    self._checked.append(row.url)
            elif _is_missing(row):
                self._missing.append(row)
        absent = Counter(folder for row in self._missing for folder in self._folders_of(row.url))
        self._folders.update(
            one for one, count in absent.items() if count >= _WIKI_PAGES and one.startswith(tuple(wikis))
        )
        self._folders -= set(wikis)

    def is_empty(self, row: Record) -> bool:
        """Whether a 404 is a tool's way to say that it has nothing to list for the wiki, or for a page that exists."""
        if row.current and row.current.aside is Aside.EMPTY:
            return True
        return _is_missing(row) and not self._folders.isdisjoint(self._folders_of(row.url))

    def hides_pages(self, url: str) -> bool:
        """Whether a tool leads to a real page that no real page links to."""
        results = (row.current for row in self._unlinked_targets(url))
        return any(one and one.is_page and one.succeeded and not one.aside for one in results)

    def settle(self) -> None:
        """Have the links of the checked tools reported, but for those to further tools, and no empty tool."""
        for url in self._checked:
            rows = (row for row in self._unlinked_targets(url) if not self._leads_to_tool(row))
            if found := [Discovery(row.url, "", need.LINKED, row.depth) for row in rows]:
                self._store.commit(Batch(found))
        empty = filter(self.is_empty, self._missing)
        if outcomes := [Outcome(row.url, need.EVERYTHING, row.depth, refusal=_EMPTY) for row in empty]:
            self._store.commit(Batch(outcomes=outcomes))

    def _folders_of(self, url: str) -> list[str]:
        """The beginnings of a URL after which it has the name of a wiki's page."""
        cuts = [at + 1 for at, letter in enumerate(url) if letter == "/"][2:]
        named = {base + url[at:]: url[:at] for base in self._wikis for at in cuts if url[at:]}
        pages = self._store.records(named).values()
        return [named[page.url] for page in pages if page.needs and page.current and page.current.wiki]

    def _leads_to_tool(self, row: Record) -> bool:
        for _ in range(MAX_REDIRECTS):
            onward = row.current and row.current.location and row.current.location.partition("#")[0]
            row = self._store.records([onward]).get(onward, row) if onward else row
        if _is_missing(row):
            return not self._folders.isdisjoint([row.url + "/", row.url.rpartition("/")[0] + "/"])
        return bool(row.current and row.current.aside)

    def _unlinked_targets(self, url: str) -> list[Record]:
        links = self._store.records([url], ["links"])[url].links
        targets = list(filter(is_plain, unpack_targets(links).clickable())) if links else []
        rows = self._store.records(targets).values()
        return [row for row in rows if row.needs & (need.FETCH | need.LINKED) == need.FETCH]


def _is_missing(row: Record) -> bool:
    return bool(row.current and row.current.status == 404 and row.current.content_type == "text/html")
