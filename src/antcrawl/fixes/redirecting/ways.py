"""What a way to redirect is: front matter, or one of a site's lists."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

from antcrawl.fixes.editing.saved_file import Replacement

Edits = dict[str, list[Replacement]]  # by path; the offsets are in `Workspace.text`


class Redirect(NamedTuple):
    """An old URL, unescaped and from the site's own root, and the file whose page is to answer it."""

    url: str
    path: str
    old_path: str = ""  # This file had the URL, if that is known. Some lists name it.


class Wanted(NamedTuple):
    redirect: Redirect
    new_url: str


class Way(ABC):
    name = ""  # This tells it from the site's other ways.
    uses = 0  # The site has so many working redirects of this kind.

    def can_redirect(self, wanted: Wanted) -> bool:
        try:
            return bool(self.line(wanted))
        except ValueError:
            return False

    @abstractmethod
    def file_of(self, wanted: Wanted) -> str:
        """Give the file in which the redirect belongs."""

    @abstractmethod
    def line(self, wanted: Wanted) -> str:
        """Give what to add by hand, on one line. Raises `UnspeltError` if this way cannot redirect the URL."""

    @abstractmethod
    def edits(self, wanted: Sequence[Wanted]) -> Edits:
        """Add redirects that all have one `file_of`. Raises `ValueError` with the reason why it cannot."""
