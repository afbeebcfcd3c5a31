"""Pandoc's Markdown, as Quarto reads it."""

import re
from collections.abc import Iterator

from antcrawl.extract.dialect import Dialect, Edit
from antcrawl.extract.markdown.syntax import fenced_notes, fences_after_html, markdown_in_any_html, spaced_targets

_UNNUMBERED = re.compile(r"\{-(?=[ }])|(?<= )-(?=\}[ \t]*$)", re.MULTILINE)


def pandoc_slug(heading: str) -> str:
    words = re.sub(r"[^\w\s.-]", "", heading.lower()).split()
    return re.sub(r"^[\W\d_]+", "", "-".join(words)) or "section"


def _typeset_slug(heading: str) -> str:
    """Outside code, smart punctuation makes dashes and ellipses, which a slug leaves out."""
    return pandoc_slug(re.sub(r"--+|\.\.\.", "", heading))


def _unnumbered(text: str) -> Iterator[Edit]:
    """Read the attribute `-` as a class."""
    return ((found.end() - 1, found.end(), ".u") for found in _UNNUMBERED.finditer(text))


PANDOC = Dialect(
    slug=pandoc_slug,
    other_slug=_typeset_slug,
    heading_ids=True,
    attributes=True,
    math=True,
    outside_references=True,  # A heading defines one, and citations look like them.
    footnote_ids=("fn{number}", "fnref{number}"),
    syntax=(_unnumbered, spaced_targets, fenced_notes, markdown_in_any_html, fences_after_html),
)
