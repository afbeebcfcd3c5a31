"""Warns of structured data that cannot be read."""

from collections.abc import Iterator

from antcrawl.index.pages import IndexedPage
from antcrawl.model.finding import Finding
from antcrawl.ruleset.auditing import AuditRule
from antcrawl.ruleset.rule import Example


class InvalidJsonLd(AuditRule):
    """Search engines drop a block of structured data that they cannot parse, and its rich result with it. The usual
    causes are a comma after the last item, and a quote or a line break in a value. Have the template write the block
    with a JSON encoder.

    The block must be JSON, hold an object or a list of objects, and give a `@context` for its `@type`. Its vocabulary
    is not checked.
    """

    code = "invalid-json-ld"
    summary = "A JSON-LD block cannot be read"
    examples = (
        Example(
            {"index.html": '<script type="application/ld+json">{"name": "Ants",}</script><h1>Ants</h1>'},
            {"index.html": '<script type="application/ld+json">{"name": "Ants"}</script><h1>Ants</h1>'},
        ),
    )

    def check(self, page: IndexedPage) -> Iterator[Finding]:
        if faults := page.facts.json_ld_faults:
            yield self.fault(page, f"a JSON-LD block {faults[0].value}", at=(one.without_value() for one in faults))
