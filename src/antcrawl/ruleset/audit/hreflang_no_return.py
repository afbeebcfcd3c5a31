"""Warns of a translation that does not link back."""

from collections.abc import Iterable, Iterator

from antcrawl.index.index import Index
from antcrawl.index.pages import IndexedPage
from antcrawl.index.scratch import ScratchTable
from antcrawl.model.finding import Finding, Subject
from antcrawl.model.indexability import names_itself, plain_url
from antcrawl.model.page_facts import Declared
from antcrawl.ruleset.auditing import AuditRule
from antcrawl.ruleset.rule import Example
from antcrawl.support.batches import batches

_PAGE = '<link rel="alternate" hreflang="en" href="https://example.com/">\n'
_PAGE += '<link rel="alternate" hreflang="de" href="https://example.com/de.html">'
_UNRETURNED = """SELECT DISTINCT link.page, link.name, other.page FROM notes link
    JOIN notes other ON other.is_own AND other.name = link.name AND other.page != link.page
    WHERE link.is_own = 0 AND link.is_judged AND NOT EXISTS (
        SELECT 1 FROM notes own JOIN notes back ON back.is_own = 0 AND back.name = own.name AND back.page = other.page
        WHERE own.is_own = 1 AND own.page = link.page)"""


class HreflangNoReturn(AuditRule):
    """Google ignores an `hreflang` link unless the page that it names links back, so that no site can claim another's
    pages. Give every version of the page the same set of links, its own included.

    Indexable pages are judged, by their `<link>`s, `Link` headers and sitemap entries, and only against pages
    that the run has read.
    """

    code = "hreflang-no-return"
    summary = "A translation does not link back with hreflang"
    subject = Subject.SITE
    examples = (
        Example(
            {"index.html": _PAGE, "de.html": "<h1>Ameisen</h1>"},
            {"de.html": _PAGE},
            {"base_url": "https://example.com/"},
        ),
    )

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        self._names = ScratchTable("page, name, is_own, is_judged")  # A page has names of its own, and names others.
        self._has_links = False

    def check(self, page: IndexedPage) -> Iterable[Finding]:
        canonical = page.result.canonical
        self._names.add(page.url, self._name(page.url), 1, 0)
        if canonical and canonical != page.url and names_itself(page.url, canonical, self.index.plan):
            self._names.add(page.url, self._name(canonical), 1, 0)
        for link in self.translations_of(page):
            self._has_links = True
            self._names.add(page.url, self._target(link), 0, not page.why_not_indexable)
        return ()

    def after_pages(self) -> Iterator[Finding]:
        if not self._has_links:
            return
        self._names.index("name, is_own, page", "page, is_own")
        for some in batches(self._names.query(_UNRETURNED)):
            pages = {page.url: page for page in self.index.pages_at({url for url, _, _ in some})}
            for url, name, other in some:
                marks = [link.mark for link in self.translations_of(pages[url]) if self._target(link) == name]
                message = f"the translation {self.name_of(other)} does not link back"
                yield self.fault(pages[url], message, self.key_of(other), at=marks)

    def _name(self, url: str) -> int:
        """A folder serves one file under several URLs, and a server its index under two."""
        return hash(plain_url(url) if self.index.plan.mounts else url.removesuffix("index.html"))

    def _target(self, link: Declared) -> int:
        rewrite = self.index.rewrite
        return self._name(rewrite(link.url) if rewrite and link.url else link.url)
