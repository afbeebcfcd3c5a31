"""What a Sphinx source holds, in either of its markups.

A lost or misspelt label shows that a link meant one of the site's own, and not one that intersphinx finds elsewhere.
"""

import json
import re
import unicodedata
from collections.abc import Container, Iterable
from contextlib import suppress
from functools import lru_cache
from string import ascii_lowercase

from docutils.nodes import fully_normalize_name, make_id

from antcrawl.extract.rst.myst import parse_myst
from antcrawl.extract.rst.outline import Directive, Outline
from antcrawl.extract.rst.parser import parse_rst
from antcrawl.model.fetch_error import FetchError
from antcrawl.sources.git.commands import removed_lines

# Directives that describe no object, and so make no anchor from their argument.
_NO_OBJECT = re.compile(r"include|image|figure|code|table|version|admonition|note|warning|tip|only|tab|topic|rubric")
_LABEL = re.compile(r"\s*(?:\.\. _([^:]+):|\(([^()]+)\)=)\s*")  # in reStructuredText and in MyST
_MYST_SUFFIXES = (".md", ".markdown", ".myst", ".mystnb", ".Rmd", ".qmd")
_LENGTHS = range(6, 101)  # shorter names are often one letter apart by chance


def outline_of(path: str, text: str) -> Outline:
    with suppress(FetchError):  # the file itself is reported when it is read
        if path.endswith(".ipynb"):
            return _notebook_outline(text)
        return parse_myst(text).outline if path.endswith(_MYST_SUFFIXES) else parse_rst(text, True)
    return Outline()


@lru_cache(maxsize=16)
def _notebook_outline(text: str) -> Outline:
    """What a notebook's Markdown cells hold, and the raw cells that nbsphinx reads as reStructuredText."""
    try:
        cells = [(one["cell_type"], "".join(one["source"])) for one in json.loads(text)["cells"]]
    except (ValueError, LookupError, TypeError, RecursionError):
        return Outline()
    markdown = parse_myst("\n\n".join(source for kind, source in cells if kind == "markdown")).outline
    raw = parse_rst("\n\n".join(source for kind, source in cells if kind == "raw"), True)
    return Outline(
        links=markdown.links,
        directives=markdown.directives + raw.directives,
        anchors=markdown.anchors + raw.anchors,
        titles=markdown.titles + raw.titles,
        labels=markdown.labels | raw.labels,
        terms=markdown.terms + raw.terms,
    )


def term_id(term: str) -> str:
    """The id of a glossary's term. It keeps the term's case, dots and underscores, and spells `ß` as docutils does."""
    spelt = (one if one.isascii() else make_id(f"a{one}a")[1:-1] for one in unicodedata.normalize("NFKD", term))
    return re.sub(r"[^\w.]+", "-", f"term-{''.join(spelt)}").rstrip("-")


def term_key(term: str) -> str:
    """The name by which a role finds a term: its words in any script, without case or markup."""
    return "term-" + re.sub(r"[^\w.]+", "-", term.lower()).strip("-")


def object_anchors(directive: Directive) -> Iterable[str]:
    """Patterns for the ids of a documented object and its members, which carry a module's or a domain's name."""
    name = re.search(r"([\w.-]*\w)\s*(?:\(|=|$)", directive.argument[:200], re.MULTILINE)
    if directive.name in ("automodule", "automodapi", "doxygenfile", "doxygenindex", "click", "argparse"):
        return ["*.*", "module-*", "_CPP*", "cmdoption-*"]
    if not name or _NO_OBJECT.search(directive.name):
        return []
    return [f"*{name[1]}", f"*{name[1]}.*"]


def lost_labels(folder: str) -> set[str]:
    labels = filter(None, map(_LABEL.fullmatch, removed_lines(folder, r"^ *(\.\. _|\(.*\)=)")))
    return {fully_normalize_name(label[1] or label[2]) for label in labels}


def start_of(label: str) -> str:
    """A label's first word with the sign after it, or nothing if it is one word."""
    return "".join(re.findall(r"^[^\W_]+[-_.]", label))


def is_misspelling(name: str, labels: Container[str]) -> bool:
    """Is it a label but for one letter or separator, or two that are swapped? Another digit makes another name."""
    if len(name) not in _LENGTHS:
        return False
    spellings = [name.replace("_", "-"), name.replace("-", "_")]
    for at in range(len(name) + 1):
        before, here, after = name[:at], name[at : at + 1], name[at + 1 :]
        spellings += (before + letter + here + after for letter in ascii_lowercase + "-_")
        if not here.isdigit():
            spellings += (before + letter + after for letter in ("", *ascii_lowercase, "-", "_"))
            spellings.append(before + after[:1] + here + after[1:])
    return any(spelling in labels for spelling in spellings)
