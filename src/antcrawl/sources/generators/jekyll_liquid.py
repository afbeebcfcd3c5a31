"""The syntax of Jekyll's pages: kramdown, and as much Liquid as can be worked out without running it."""

import re
from collections.abc import Iterator
from functools import partial

from antcrawl.extract.dialect import Dialect, blank, github_slug
from antcrawl.sources.generators.templates import definitions_as_lists, hide_tag

FILE_TAG = re.compile(
    r"""\{%-?\s*(link|post_url|include|include_relative)\s++["']?+(?!\s)([^{}%"'\n]{1,500}?)["']?\s*-?%\}"""
)

_HIDING_TAG = re.compile(r"\{%-?\s*(end|)(raw|comment|highlight)\b[^%]{0,200}%\}")
_STATEMENT = re.compile(r"\{%[^%]{0,500}%\}")
_MARKDOWN_BLOCK = re.compile(
    r"""<(?:div|section|details|aside|article|p)\b[^<>]{0,300}\smarkdown *= *+["']?+(?!0)[^<>]*>"""
)
_OUTPUT = re.compile(r"\{\{-?\s*([^{}]*?)\s*-?\}\}")
_HEADING = re.compile(r"\n(?:[ >]*+#{1,6}[ \t].*|.*+(?=\n[ >]*+(?:=+|-+)[ \t\r]*$))", re.MULTILINE)
_CODE_SPAN = re.compile(r"`[^`]+`|<code>[^<]+")
_KEPT_HYPHEN = "\u2011"  # It stands in for a hyphen in a heading's code, which never becomes a dash.
_QUOTED = re.compile(r""""([^"]*)"|'([^']*)'""")


def without_blocks(text: str, *names: str) -> str:
    """Blank the Liquid blocks of these names, such as `comment`. No tag counts within `raw`."""
    pieces, kept, opening = [], 0, None
    for tag in _HIDING_TAG.finditer(text):
        if opening is None and not tag[1] and tag[2] in ("raw", *names):
            opening = tag
        elif opening and tag[1] and tag[2] == opening[2]:
            if tag[2] in names:
                pieces += [text[kept : opening.start()], blank(text[opening.start() : tag.end()])]
                kept = tag.end()
            opening = None
    return "".join(pieces) + text[kept:]


def file_tags(text: str) -> Iterator[re.Match[str]]:
    """The tags that name a file. Liquid runs before Markdown, so they count in code too."""
    return FILE_TAG.finditer(without_blocks(text, "raw", "comment"))


def fill_in(link: str, values: dict[str, str]) -> str:
    """Fill in the expressions that use only these variables and the filters for URLs. Others stay."""
    return _OUTPUT.sub(partial(_evaluate, values=values), link)


def _evaluate(output: re.Match[str], values: dict[str, str]) -> str:
    def value_of(term: str) -> str | None:
        quoted = _QUOTED.fullmatch(term.strip())
        return quoted[1] or quoted[2] or "" if quoted else values.get(term.strip())

    first, *filters = output[1].split("|")
    text = value_of(first)
    for name, _, term in (one.strip().partition(":") for one in filters):
        argument = value_of(term)
        if text is not None and name in ("relative_url", "absolute_url"):
            text = text if "://" in text else f"{values['site.baseurl']}/{text.strip().lstrip('/')}"
        elif text is not None and argument is not None and name in ("prepend", "append"):
            text = argument + text if name == "prepend" else text + argument
        else:
            return output[0]
    return output[0] if text is None else text


def _prepare(text: str) -> str:
    text = _STATEMENT.sub(hide_tag, without_blocks(text, "comment", "highlight"))
    if text.count("--") > text.count("---\n"):
        text = _HEADING.sub(lambda heading: _CODE_SPAN.sub(_keep_hyphens, heading[0]), "\n" + text)[1:]
    return definitions_as_lists(_MARKDOWN_BLOCK.sub(hide_tag, text))


def _keep_hyphens(code: re.Match[str]) -> str:
    return code[0].replace("--", 2 * _KEPT_HYPHEN)


def _slug(heading: str) -> str:
    """A heading's id. Two or three hyphens have become a dash by the time that the id is made."""
    return github_slug(re.sub(r"---?", "", heading.strip()).replace(_KEPT_HYPHEN, "-"))


def _slug_without_gfm(heading: str) -> str:
    heading = heading.replace(_KEPT_HYPHEN, "-")
    return re.sub(r"^[^a-z]+|[^a-z0-9 -]", "", heading.strip().lower()).replace(" ", "-") or "section"


def _slug_with_hyphens(heading: str) -> str:
    return github_slug(heading.strip().replace(_KEPT_HYPHEN, "-"))


def dialect_of(converter: str, is_gfm: bool) -> Dialect:
    """The converters for CommonMark differ in their ids, so with one of those both usual kinds count."""
    is_kramdown = converter == "kramdown"
    return Dialect(
        slug=_slug if is_gfm and is_kramdown else _slug_without_gfm,
        other_slug=None if is_kramdown else _slug_with_hyphens,
        heading_ids=True,
        attributes=True,
        footnote_ids=("fn:{label}", "fnref:{label}"),
        prepare=_prepare,
    )
