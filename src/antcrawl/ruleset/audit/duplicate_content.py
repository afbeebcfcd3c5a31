"""Warns of indexable pages that have the same text."""

from antcrawl.index.pages import IndexedPage
from antcrawl.model.finding import Finding
from antcrawl.ruleset.auditing import DuplicateRule
from antcrawl.ruleset.rule import Example

_MIN_WORDS = 25  # Less may be a notice such as "No results", which many pages rightly show.
_TEXT = """<p>Wood ants heap needles into a mound that faces south.
The sun warms it by day, and the workers close its doors at night,
so the brood stays warm in spring.</p>"""


class DuplicateContent(DuplicateRule):
    """Google lists only one of several copies, and chooses which unless the site does. Redirect the copies to one URL,
    or name that URL in their `<link rel="canonical">`.

    Only indexable pages are compared. They must have the same pictures, frames, video and audio, and the same main text
    of at least 25 words but for its `<h1>`. Translations that name each other with `hreflang` may be equal.
    """

    code = "duplicate-content"
    summary = "Several pages have the same text, and name no canonical URL"
    examples = (
        Example(
            {"index.html": _TEXT, "print.html": _TEXT},
            {"print.html": f'<link rel="canonical" href="index.html">\n{_TEXT}'},
        ),
    )

    def value_of(self, page: IndexedPage) -> int | None:
        return page.facts.text_digest if page.facts.word_count >= _MIN_WORDS else None

    def address_of(self, url: str) -> str:
        return url

    def describe(self, page: IndexedPage) -> Finding:
        finding = self.fault(page, "the same text is published under several URLs")
        finding.cause_key = str(page.facts.text_digest)
        return finding
