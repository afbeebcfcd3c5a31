"""Describes the warning of a URL that a change takes away. `app/removed.py` finds those, since it has both sides."""

from antcrawl.model.finding import REMOVED_URL, Subject
from antcrawl.ruleset.rule import Example, Rule

_SITE = {"hugo.toml": "baseURL = '/'", "content/_index.md": "# Ants", "content/nest.md": "---\ntitle: Nests\n---\n"}


class RemovedUrl(Rule):
    """Bookmarks, search results and other sites still point at the URL. It is reported only by `--changed` and
    `--staged`, for a page or a document whose file was moved or deleted, or whose slug, alias, redirect or config
    was changed.

    Add a redirect, which `--fix` does for a move. If the URL is meant to go, ignore it with a reason.
    """

    code = REMOVED_URL
    subject = Subject.PAGE
    summary = "The change leaves a published URL with no page and no redirect"
    examples = (
        Example(
            {**_SITE, "content/nest.md": "---\nslug: hill\n---\n"},
            {"content/nest.md": "---\nslug: hill\naliases: [/nest/]\n---\n"},
            {"changed": "HEAD"},
            committed=_SITE,
        ),
    )
