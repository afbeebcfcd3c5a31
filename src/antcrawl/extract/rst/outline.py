"""What a reStructuredText file holds that matters to links. It names no other file's contents, so it can be cached."""

from dataclasses import dataclass, field
from typing import NamedTuple


class OutlineLink(NamedTuple):
    """Something in the text that points elsewhere."""

    markup: str  # an HTML tag, a directive's name such as "include", or a role's name in colons such as ":doc:"
    target: str  # without escapes and line breaks
    raw: str  # as written, unless it is spread over lines
    position: tuple[int, int]  # of the first character of `raw`
    text: str = ""

    @property
    def needs_sphinx(self) -> bool:
        return self.markup == "toctree" or self.markup.startswith(":")


class Directive(NamedTuple):
    name: str
    argument: str
    options: dict[str, str]


@dataclass(slots=True)
class Outline:
    links: list[OutlineLink] = field(default_factory=list)
    directives: list[Directive] = field(default_factory=list)
    anchors: list[str] = field(default_factory=list)
    titles: list[str] = field(default_factory=list)  # the text of each heading
    labels: set[str] = field(default_factory=set)  # the names given to places, in lower case
    terms: list[str] = field(default_factory=list)  # those of glossaries, as written
    names: set[str] = field(default_factory=set)  # all that `name`_ can refer to
    named_links: list[OutlineLink] = field(default_factory=list)  # each `name`_

    def undefined_names(self) -> list[OutlineLink]:
        """Each `name`_ without a target, unless the file includes another, where the target may be."""
        has_includes = any(link.markup == "include" for link in self.links)
        return [] if has_includes else [link for link in self.named_links if link.target not in self.names]
