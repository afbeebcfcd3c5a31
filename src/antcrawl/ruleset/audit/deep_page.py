"""Warns of an indexable page that is many clicks from the start."""

from collections.abc import Iterator

from antcrawl.index.pages import IndexedPage
from antcrawl.model.finding import Finding
from antcrawl.ruleset.auditing import AuditRule, is_later_page
from antcrawl.ruleset.rule import Example

_MOST_CLICKS = 4


class DeepPage(AuditRule):
    """The page is more than four clicks from the start. Few visitors get so far, and Google takes the links that it
    must follow to reach a page as a sign of how much that page matters. If it does matter, link to it from a page
    nearer the start, such as a category or an index.

    Only indexable pages are judged, and not the numbered pages of a list. Google names no number; four is antcrawl's.
    """

    code = "deep-page"
    summary = "The page is more than four clicks from the start"
    needs_whole_site = True
    only_indexable = True
    examples = (
        Example(
            {"index.html": '<a href="1.html">Next</a>'}
            | {f"{number}.html": f'<a href="{number + 1}.html">Next</a>' for number in range(1, 5)}
            | {"5.html": "<h1>The queen</h1>"},
            {"index.html": '<a href="1.html">Next</a> <a href="5.html">The queen</a>'},
        ),
    )

    def check(self, page: IndexedPage) -> Iterator[Finding]:
        clicks = self.index.clicks.of(page.url)
        if clicks and clicks > _MOST_CLICKS and not is_later_page(page.url):
            finding = self.fault(page, f"it is {clicks} clicks from the start")
            finding.cause = f"the start is more than {_MOST_CLICKS} clicks away"
            yield finding
