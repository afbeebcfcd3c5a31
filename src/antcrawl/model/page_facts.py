"""What the audit needs to know of a page's markup. It is a few hundred bytes, so a check keeps it and no body."""

from typing import NamedTuple

import msgspec


class Mark(msgspec.Struct, array_like=True, frozen=True, gc=False):
    """An element, and the one value of it that matters. Lines and columns count from 1."""

    element: str
    value: str
    line: int | None
    column: int | None
    sitemap: str = ""  # This names the sitemap that it is in, if it is not in the page.

    def without_value(self) -> "Mark":
        return msgspec.structs.replace(self, value="")


class Declared(NamedTuple):
    """A `<link>`, a header or a sitemap's entry that names the page's canonical URL or one of its translations."""

    mark: Mark  # Its value is the `href` as written.
    url: str
    is_in_head: bool
    hreflang: str = ""


class ListedTranslation(NamedTuple):
    """An `<xhtml:link>` in a sitemap's entry."""

    page: str
    hreflang: str
    href: str
    url: str
    line: int
    column: int


class Summary(NamedTuple):
    """The two facts that an exported row shows."""

    h1: str | None
    word_count: int


class PageFacts(msgspec.Struct, omit_defaults=True, gc=False):
    root: Mark | None = None  # This is the `<html>` tag, if it is written, with its language.
    title: Mark | None = None  # Its value is in `Result.title`.
    description: Mark | None = None
    noindex: Mark | None = None
    h1: str | None = None  # It is empty for a heading that has only a picture or a label.
    word_count: int = 0  # of the page's own text
    text_digest: int = 0  # This covers that text but for its `h1`, the file names of its pictures, and its media.
    canonicals: list[Declared] = []
    translations: list[Declared] = []
    unnamed_images: list[Mark] = []  # Each has its source.
    repeated_ids: list[Mark] = []  # These are the elements that use an id again.
    json_ld_faults: list[Mark] = []  # Each says what is wrong.

    def add_header_canonical(self, url: str | None) -> None:
        if url:
            self.canonicals.append(Declared(Mark("header", url, None, None), url, True))
