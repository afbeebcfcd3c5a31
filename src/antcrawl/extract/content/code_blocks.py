"""Rewrites each code block as `<pre><code class=language-x>` round its bare text, whatever highlighter made it."""

import re
from itertools import islice

from turbohtml import Element, Text

from antcrawl.extract.html.tree import Tree

_LINE_NUMBERS = (
    "pre :is(.linenos, .lineno, .linenumber, .line-number, .line-numbers-rows, .ln, .lnt, .gutter),"
    " pre ~ :is(.line-numbers, .line-numbers-wrapper), span.lang:has(+ pre)"
)
_LINE_OF_CODE = ".code, .blob-code, code *, pre *"  # numbers beside any other cell are data, such as error codes
_LANGUAGE = re.compile(
    r"(?:(?:^|\s)(?:language-|lang-|highlight-(?:source-)?|brush:\s*|sourceCode\s+(?!sourceCode))"
    r"|^(?:code|code file|file) (?=[a-z+#]+(?: literal-block)?$))([a-z][\w+#-]*)",
    re.IGNORECASE,
)
_NO_LANGUAGE = frozenset(
    {"default", "none", "plain", "plaintext", "undefined", "auto", "highlight", "block", "file", "notranslate"}
)
_WRAPPERS = 4  # how far above a block its language may be named


def simplify_code(tree: Tree) -> None:
    for table in tree.select("table:is(:has(pre), :has(.code, .blob-code), code *, pre *):not(:has(th, table))"):
        _drop_number_column(table)
    for numbers in tree.select(_LINE_NUMBERS):
        if not numbers.text.strip(" \t\n\xa00123456789.:"):
            numbers.extract()
    for block in tree.select("pre:not(pre *)"):
        language, text = _language_of(block), _text_of(block)
        block.clear()
        block.attrs.clear()
        block.append(Element("code", {"class": f"language-{language}"} if language else None, [Text(text)]))


def _drop_number_column(table: Element) -> None:
    """A table of line numbers beside code becomes the code: one row for it all, or a row for each line."""
    rows = [row.select("td") for row in table.select("tr")]
    if not rows or any(len(cells) != 2 for cells in rows):
        return
    numbers = [word for cells in rows for word in " ".join(cells[0].strings).split()]
    if numbers and not (all(map(str.isdecimal, numbers)) and (len(rows) == 1 or not table.select_one("pre"))):
        return
    if len(rows) == 1 and rows[0][1].select_one("pre"):
        if numbers:
            rows[0][1].tag = "div"
            table.replace_with(Element("div", {"class": table.attr("class") or ""}, [rows[0][1].extract()]))
    elif not table.select_one("pre") and all(cells[1].matches(_LINE_OF_CODE) for cells in rows):
        lines = [_text_of(cells[1]).rstrip("\n") for cells in rows]
        table.replace_with(Element("pre", {"class": table.attr("class") or ""}, [Text("\n".join(lines))]))


def _text_of(block: Element) -> str:
    for line in block.select("div, p, li"):
        after = line.next_sibling
        is_ended = line.text.endswith("\n") or (after is not None and after.text.startswith("\n"))
        if not is_ended and not line.select_one("br, div, p, li"):
            line.append(Text("\n"))
    for line_break in block.select("br"):
        line_break.replace_with(Text("\n"))
    return block.text.replace("\xa0", " ")


def _language_of(block: Element) -> str | None:
    for element in (block.select_one("code"), block, *islice(block.ancestors, _WRAPPERS)):
        if isinstance(element, Element) and element.tag not in ("body", "html"):
            declared = element.attr("data-language") or element.attr("data-lang")
            match = _LANGUAGE.search(f"language-{declared}" if declared else element.attr("class") or "")
            if match:
                return None if match[1].lower() in _NO_LANGUAGE else match[1].lower()
    return None
