"""A row of the table of navigation, and a string that it matches."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from antcrawl.sources.generators.site import Site, Target
from antcrawl.sources.navigation.keys import Match

MENU, FRONT_MATTER = "navigation", "front-matter"  # A report shows these as the link's element.


class Entry(NamedTuple):
    site: Site
    origin: str  # This is the file that the row names. The string may be in a module that it imports.
    match: Match

    @property
    def link(self) -> str:
        return self.match.value.strip()


Form = Callable[[Entry], Target | None]  # It tells where an entry leads, or gives None if that is no link.
Files = Callable[[Site], Iterable[str]]


class Row(NamedTuple):
    """Says that certain keys of certain files are links of one form."""

    files: Files | None  # None stands for the front matter of every page.
    keys: str  # This is a pattern, as `keys.py` describes.
    form: Form
    element: str = MENU
    # If a theme or a host decides what the key means, a dead link counts only where most of those round it work.
    is_sure: bool = True
    in_keys: bool = False  # The link is the last key, and not its value.
