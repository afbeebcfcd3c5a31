"""Warns of indexable pages that share a meta description."""

from antcrawl.index.pages import IndexedPage
from antcrawl.model.finding import Finding
from antcrawl.ruleset.auditing import DuplicateRule, quoted
from antcrawl.ruleset.rule import Example


class DuplicateDescription(DuplicateRule):
    """A description that fits many pages says nothing of any, so Google is unlikely to show it. Describe each page, or
    keep the site's description for its home page.

    Only indexable pages are compared. The numbered pages of one list may share a description, and so may translations.
    """

    code = "duplicate-description"
    summary = "Several pages have one meta description"
    examples = (
        Example(
            dict.fromkeys(("index.html", "nest.html"), '<meta name="description" content="All about ants.">'),
            {"nest.html": '<meta name="description" content="How ants build.">'},
        ),
    )

    def value_of(self, page: IndexedPage) -> str:
        return page.facts.description.value if page.facts.description else ""

    def describe(self, page: IndexedPage) -> Finding:
        text, mark = self.value_of(page), page.facts.description
        return self.fault(page, f"the description {quoted(text)} is shared", text, at=[mark and mark.without_value()])
