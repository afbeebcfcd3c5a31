"""What a format must provide so that its links are checked. `registry` lists the formats."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple, Protocol

import msgspec

from antcrawl.extract.document import Document
from antcrawl.extract.resolver import Resolved, Resolver
from antcrawl.model.links import Anchor
from antcrawl.model.plan import Mount
from antcrawl.support.saved_text import decode_saved_text
from antcrawl.support.workspace import Workspace

if TYPE_CHECKING:
    from antcrawl.extract.dialect import Dialect


class Reference(NamedTuple):
    """A link in a generator's own syntax, which the format's parser does not see: an include, say."""

    offset: int  # in the file's text
    raw: str
    element: str  # names the syntax, for `resolve` and for reports
    text: str = ""


class Listed(NamedTuple):
    """A link that is kept as data: in a menu, a redirect map or front matter."""

    reference: Reference
    resolved: Resolved | None  # None if it is no valid URL


class SiteRules(Protocol):
    """What extraction needs to know of a site generator. `sources/generators/` provides it.

    Each `path` is the absolute path of one of the site's source files.
    """

    def dialect(self, path: str) -> "Dialect": ...

    def resolve(self, path: str, raw: str, element: str, in_html: bool = False) -> Resolved | None:
        """Where a link leads, and any fault that it has. None if the generator has no say in it."""

    def references(self, path: str, text: str) -> Iterable[Reference]: ...

    def added_anchors(self, path: str, text: str) -> Iterable[Anchor]: ...


class Resource(msgspec.Struct):
    """The bytes of a response or a file, and what is known about them."""

    url: str
    data: bytes
    charset: str | None = None  # from the Content-Type header
    mount: Mount | None = None  # the folder that it came from
    nofollow: bool = False  # from the X-Robots-Tag header
    refresh: str | None = None  # the Refresh header
    link_header: str = ""
    # An extractor may use these two to save work, or ignore them.
    needs_links: bool = True  # false if only the anchors and facts are needed
    needs_places: bool = True  # false if the links' positions and texts are not needed
    wants_summary: bool = False  # Only the scanner gives one, since a walk of the tree would slow a crawl.
    needs_facts: bool = False  # The audit asks for these of an HTML page.
    site: SiteRules | None = None  # the site whose source it is
    path: str = ""  # of its file, if it has one
    workspace: Workspace | None = None  # A file comes with this, and what it includes is read from it.
    is_site_page: Callable[[str], bool] | None = None  # is this URL a source of any site?
    listed: Callable[[str], Iterable[Listed]] | None = None  # It gives the links that the file's text holds as data.
    own_target: Callable[[str, str], Resolved | None] | None = None  # It may lead a URL and a fragment to the sources.
    _decoded: tuple[bytes, str] | None = None

    def text(self) -> str:
        """Decode a source file."""
        if self._decoded is None or self._decoded[0] is not self.data:
            text = self.workspace.decoded(self.path, self.data) if self.workspace else decode_saved_text(self.data)
            self._decoded = self.data, text
        return self._decoded[1]

    def resolver(self) -> Resolver:
        """Resolves links against this resource's URL."""
        return Resolver(self.url, mount=self.mount)


# An extractor gives a body's links, anchors and facts. It may run in a child process, and does no network I/O.
# If it raises, only this URL fails. Raise `FetchError` to choose the reason and message.
Extractor = Callable[[Resource], Document]
