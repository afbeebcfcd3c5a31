"""Reads a directive for its links and names. None is run, so nothing is included, fetched or executed."""

import re
from collections.abc import Iterable, Iterator
from typing import Any

from docutils import nodes
from docutils.statemachine import StringList

from antcrawl.extract.html.tree import anchors_of, parse_tree
from antcrawl.extract.rst.inline import RstText, found, split_title
from antcrawl.extract.rst.outline import Directive

_OPTION = re.compile(r":([\w -]+):(?: +|$)")
NAMES_A_FILE = frozenset({"image", "figure", "include", "literalinclude"})
# These have no argument, so their text may start on the first line.
_PROSE = frozenset(
    "attention caution danger error hint important note tip warning seealso todo epigraph highlights pull-quote "  # noqa: SIM905
    "compound header footer replace".split()
)
_TITLED = frozenset(
    "admonition topic sidebar rubric table list-table csv-table centered versionadded versionchanged deprecated "  # noqa: SIM905
    "versionremoved".split()
)
_INLINE = frozenset({"parsed-literal", "csv-table", "line-block"})
# The content of these is not markup. Extensions add many, so they are known by parts of their names.
HOLDS_CODE = re.compile(
    r"code|^math|^raw$|^meta$|doctest|^test(setup|cleanup|output)|graph|plot|mermaid|uml|diag$|tikz|ipython|jupyter"
    r"|console|prompt|terminal|program-output|command-output|^exec|jinja|productionlist|autosummary|literalinclude"
)


class DirectiveNode(nodes.Inline, nodes.Element):
    """A directive in the tree. It is inline, or docutils would move it out of a substitution's definition."""

    directive: Directive


def read_directive(state: Any, source: RstText, name: str, block: StringList, offset: int) -> DirectiveNode:
    """Read one directive. `block` starts after the `::`, on the line whose index is `offset`."""
    head = next((index for index, line in enumerate(block) if index and not line), len(block))
    first_option = next((index for index in range(head) if _OPTION.match(block[index])), head)
    argument = "\n".join(block[:first_option])
    node = DirectiveNode()
    node.directive = Directive(name, argument.strip(), {})
    options = list(_options(block[first_option:head], offset + first_option + 1))
    node.directive.options.update((option, value.strip()) for option, value, _ in options)
    if name in NAMES_A_FILE:
        node += _path(source, file_markup(node.directive), argument, offset + 1, node.directive.options.get("alt", ""))
    elif name in _PROSE:
        state.nested_parse(block[:first_option], offset, node)
    elif name in _TITLED:
        node += state.inline_text(argument, offset + 1)[0]
    for option, value, line in options:
        if option == "target" and value.endswith("_") and "/" not in value:
            node += state.inline_text(value, line)[0]
        elif option == "target" and name in ("image", "figure"):
            node += _path(source, "a", value, line)
        elif option == "file" and name in ("raw", "csv-table"):
            node += _path(source, "literalinclude", value, line)
        elif option == "name":
            node["names"].append(nodes.fully_normalize_name(value))
            state.document.note_explicit_target(node, node)
    _read_content(state, source, node, block[head:], offset + head)
    return node


def file_markup(directive: Directive) -> str:
    """How one of `NAMES_A_FILE` uses its file: "image", "include" or "literalinclude"."""
    if "include" not in directive.name:
        return "image"
    return directive.name if directive.options.keys().isdisjoint(("literal", "code")) else "literalinclude"


def _read_content(state: Any, source: RstText, node: DirectiveNode, content: StringList, offset: int) -> None:
    name, argument, _ = node.directive
    if name == "toctree":
        for line, entry in enumerate(content, offset + 1):
            if entry := entry.strip():
                title, target, start = split_title(entry)
                node += found(name, target, target, source.find(entry, line)(start), title)
    elif name == "raw" and "html" in argument.lower().split():
        _read_html(source, node, "\n".join(content), offset + 1)
    elif name in _INLINE:
        node += state.inline_text("\n".join(content), offset + 1)[0]
    elif not HOLDS_CODE.search(name):
        styles, state.memo.title_styles = state.memo.title_styles, []
        state.nested_parse(content, offset, node, match_titles=True)  # Sphinx allows headings in `only` and others
        state.memo.title_styles = styles
        if name == "glossary":
            node["terms"] = glossary_terms(content)


def glossary_terms(glossary: Iterable[str]) -> list[str]:
    return [line.partition(" : ")[0].strip() for line in glossary if line[:1].strip()]


def _options(lines: StringList, first_line: int) -> Iterator[tuple[str, str, int]]:
    starts = [(index, match) for index, line in enumerate(lines) if (match := _OPTION.match(line))]
    for (index, match), end in zip(starts, [*(index for index, _ in starts[1:]), len(lines)], strict=False):
        yield match[1].lower(), "\n".join(lines[index:end])[match.end() :], first_line + index


def _path(source: RstText, markup: str, written: str, line: int, text: str = "") -> list[nodes.Element]:
    raw = written.strip()
    if not raw or raw.startswith("<"):  # `<name>` is one of docutils' own files
        return []
    position = source.find(written, line)(written.index(raw))
    target = raw.replace("\n", "") if "include" in markup else url_of(raw)
    return [found(markup, target, raw, position, text)]


def url_of(written: str) -> str:
    """The URL without its white space, unless that is escaped."""
    return re.sub(r"\\(.)|\s", r"\1", written, flags=re.DOTALL)


def _read_html(source: RstText, node: DirectiveNode, markup: str, line: int) -> None:
    tree, locate, offset = parse_tree(markup), source.find(markup, line), 0
    node["ids"] += anchors_of(tree)
    for element, attribute, url in tree.links():
        if attribute in ("href", "src"):
            raw = url if url in markup else url.replace("&", "&amp;")
            written = re.compile(rf"=\s*[\"']?\s*({re.escape(raw)})").search(markup, offset)
            offset = written.start(1) if written else offset
            node += found(element.tag, url, raw, locate(offset), element.text)
