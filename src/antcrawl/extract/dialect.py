"""The ways in which one Markdown differs from another."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

Edit = tuple[int, int, str]  # a start, an end, and what replaces the text between them
# Finds an extension's syntax in a text, and gives the edits, in order, that make CommonMark of it.
Syntax = Callable[[str], Iterable[Edit]]

_SLUG_CATEGORIES = frozenset({"Lu", "Ll", "Lt", "Lm", "Lo", "Mn", "Mc", "Me", "Nd", "Nl", "Pc"})


class _SlugCharacters(dict[int, str | None]):
    """A table for `str.translate` that fills as it is used."""

    def __missing__(self, code: int) -> str | None:
        char = chr(code)
        self[code] = "-" if char in " -" else char if unicodedata.category(char) in _SLUG_CATEGORIES else None
        return self[code]


_SLUG_CHARACTERS = _SlugCharacters()


def github_slug(heading: str) -> str:
    return heading.lower().translate(_SLUG_CHARACTERS)


@dataclass(frozen=True)
class Dialect:
    """The defaults suit a generator that reads CommonMark with tables and footnotes."""

    slug: Callable[[str], str] = github_slug  # a heading's id, from its text
    other_slug: Callable[[str], str] | None = None  # Its ids count too, where versions of the generator differ.
    repeat: str = "{}-{}"  # the id of a repeated heading, from its slug, a count from 1 and a count from 2
    # This replaces `repeat`. It gives the headings' ids from all their slugs and the ids that are written out.
    unique: Callable[[list[str], list[str]], Iterable[str]] | None = None
    heading_ids: bool = False  # `## Title {#id}`, also as `{: #id .class }`
    comment_ids: bool = False  # `## Title <!-- #id -->`
    attributes: bool = False  # `{#id}` also counts after any block or span.
    title_ids: bool = True  # `# Title` gets an id, as lower headings do
    html_headings: bool = False  # `<h2>` gets an id too
    bare_urls: bool = False
    nested_urls: bool = False  # A bare URL is a link even within `<a>`.
    indented_code: bool = True
    math: bool = False  # Text between dollar signs is a formula.
    outside_references: bool = False  # `[text][label]` may be defined outside the file
    footnote_ids: tuple[str, ...] = ()  # such as "fn:{label}" and "fnref{number}"
    # Rewrites the text before it is parsed. All that stays must keep its line and column: see `blank`.
    prepare: Callable[[str], str] | None = None
    syntax: tuple[Syntax, ...] = ()  # These apply in turn, after `prepare`. Most are in `markdown/syntax.py`.
    is_github: bool = False  # some tags are dropped, and ids get a prefix


GITHUB = Dialect(
    html_headings=True, bare_urls=True, math=True, footnote_ids=("fn-{label}", "fnref-{label}"), is_github=True
)


def blank(text: str) -> str:
    """Spaces in place of the text, with its line breaks."""
    return "\n".join(" " * len(line) for line in text.split("\n")) if "\n" in text else " " * len(text)
