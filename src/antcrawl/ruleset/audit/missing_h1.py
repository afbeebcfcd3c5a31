"""Warns of an indexable page without a main heading."""

from collections.abc import Iterator

from antcrawl.index.pages import IndexedPage
from antcrawl.model.finding import Finding
from antcrawl.ruleset.auditing import AuditRule
from antcrawl.ruleset.rule import Example


class MissingH1(AuditRule):
    """People who use a screen reader jump to the main heading, and Google reads it to word a result's title. Mark the
    page's visible title as `<h1>`.

    Only indexable pages are judged. `role="heading"` with `aria-level="1"` counts, and several `<h1>` are no fault.
    An `<h1>` with no text, picture or label in it does not count.
    """

    code = "missing-h1"
    summary = "The page has no main heading"
    only_indexable = True
    examples = (Example({"index.html": "<b>Ants</b>"}, {"index.html": "<h1>Ants</h1>"}),)

    def check(self, page: IndexedPage) -> Iterator[Finding]:
        if page.facts.h1 is None:
            yield self.fault(page, "there is no <h1>, or only an empty one")
