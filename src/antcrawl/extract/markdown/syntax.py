"""Syntax beyond CommonMark. Each public function is a `Syntax`, which rewrites it as CommonMark with the same links.

They do not know where code is, so their edits must leave code as code.
"""

from collections.abc import Iterator

from antcrawl.extract.dialect import Edit
from antcrawl.extract.markdown.masking import FILLER, hide
from antcrawl.support.patterns import lazy_pattern

# A heading is a block of one line, which may end a paragraph. One that begins like this gets no id.
OWN_LINE = "######\t" + FILLER
HTML_LINE = "<!---->"  # The rest of a line that begins with a comment is HTML, and the next line is not.
LINE_START = r"\n[ \t>]*+(?:(?:[-*+] |\d{1,9}[.)] |\[\^[^\]\s]++\]:)[ \t>]*+)*+"  # with the signs of its containers

_NOTE = lazy_pattern(rf"{LINE_START}((?:!!!|\?\?\?\+?) ?(?=[\w-])|===[+!]{{0,2}} +(?=\")|: {{1,3}}(?=\S))")
_FENCED_NOTE = lazy_pattern(rf"{LINE_START}(?=:::|///+(?![^ \n]))")
_MARKDOWN_TAG = lazy_pattern(
    rf"{LINE_START}(?=<\w[^<>\n]{{0,500}}\smarkdown\b[^<>\n]{{0,500}}>|</(?:div|details|figure|section)>)"
)
_BLOCK_TAG = lazy_pattern(rf"{LINE_START}(?=</?(?:div|details|summary|figure|section|center|aside)\b[^<>\n]{{0,500}}>)")
_FENCE_AFTER_TAG = lazy_pattern(r">[ \t]*+(?=\n[ \t]*+(?:```|~~~))")
_BARE_ATTRIBUTE = lazy_pattern(r"\n#{1,6} [^\n{]*+(?<= )\{:?+ *+(?=[^\s{}%#.][^{}\n]*+\}[ \t]*+(?![^\n]))")
_BRACKETED_ID = lazy_pattern(r"(\\?\[#([^\s\[\]\\{}]{1,200})\\?\])[ \t]*+(?![^\n])")
_WIKILINK = lazy_pattern(r"(!?)(?<!\\)(?<!<code>)\[\[([^\[\]\n]{1,500}+)\]\](?![(\]]|</code>)")
_PICTURE = lazy_pattern(r"(?i)\.(?:png|jpe?g|gif|svg|webp|avif|bmp)(?:#.*)?$")
_ESCAPE = lazy_pattern(r"%(?=[\dA-Fa-f]{2})")
_INDENT = lazy_pattern(r"\n(?: {0,3}>)*+( {4}[ \t]*| {0,3}\t[ \t]*)")
_FORMULA = lazy_pattern(
    r"\$(?:(?<![A-Za-z0-9\\#/$]\$)\$(?:[^$`\n]++|\n(?![ \t>]*\n)){1,400}+\$\$"
    r"|(?<![^\s(]\$)(?![\s`])(?:(?! \| )[^$`\n]){1,1000}+(?<![\s\\])\$(?!\w))"
)
_AFTER_INDENT = lazy_pattern(r"[^\s>].*")
_SPACED_TARGET = lazy_pattern(r"""\]\(([^\s()<>"'`]{1,300}+(?: [^\s()<>"'`]{1,300}+){1,20}+)(?=\)| ["'])""")
_EXPRESSION = lazy_pattern(r"\{(?:\{[^{}\n`]{0,300}+\}\}|%[^{}\n`]{0,300}%\})")
_URL_START = lazy_pattern(r"""\]\(|\]:\s{0,80}|\b(?:href|src)=["']|https?://""")
_URL_PART_BACKWARDS = lazy_pattern(r"""[^\s{()"'<]{0,300}+""")


def indented_notes(text: str) -> Iterator[Edit]:
    """Read Python-Markdown's `!!! note`, `??? note`, `=== "Tab"` and `: definition` as items, indented by four."""
    return ((*note.span(1), "-   ") for note in _NOTE.finditer(text))


def fenced_notes(text: str) -> Iterator[Edit]:
    """Read `:::tip` and `/// note`. Such a line is a block of its own, and what lies between two is Markdown."""
    if ":::" in text or "///" in text:
        yield from ((line.end(), line.end(), OWN_LINE) for line in _FENCED_NOTE.finditer(text))


def markdown_in_html(text: str) -> Iterator[Edit]:
    """Let Markdown go on without a blank line inside `<div markdown>`."""
    return ((line.end(), line.end(), OWN_LINE) for line in _MARKDOWN_TAG.finditer(text))


def no_indented_code(text: str) -> Iterator[Edit]:
    """Cut each indent to the most that makes no code."""
    return ((*indent.span(1), "   ") for indent in _INDENT.finditer(text))


def formulas(text: str) -> Iterator[Edit]:
    """Read what stands between dollar signs as plain text. Each line keeps its indent, and so stays in its list."""
    for formula in _FORMULA.finditer(text):
        for line in _AFTER_INDENT.finditer(text, *formula.span()):
            yield *line.span(), hide(line[0])


def spaced_targets(text: str) -> Iterator[Edit]:
    """Take `[a](my file.md)` as a link."""
    return ((*link.span(1), link[1].replace(" ", hide(" "))) for link in _SPACED_TARGET.finditer(text))


def template_expressions(text: str) -> Iterator[Edit]:
    """Hide the punctuation of the expressions in a URL, so that `[a]({{ site.url }}/b)` is a link."""
    last = -1  # where the last one in a URL ended
    for expression in _EXPRESSION.finditer(text):
        start = expression.start()
        run = _URL_PART_BACKWARDS.match(text[max(0, start - 300) : start][::-1])
        first = start - (run.end() if run else 0)
        if first < last or any(one.end() >= first for one in _URL_START.finditer(text, max(0, first - 82), start)):
            last = expression.end()
            yield start, last, expression[0][:2] + hide(expression[0][2:-2]) + expression[0][-2:]


def markdown_in_any_html(text: str) -> Iterator[Edit]:
    """Let Markdown go on without a blank line after a line that is a `<div>` or the like, as Pandoc does."""
    return ((line.end(), line.end(), OWN_LINE) for line in _BLOCK_TAG.finditer(text))


def fences_after_html(text: str) -> Iterator[Edit]:
    """Let a fence open straight after a line of HTML, where CommonMark needs a blank line."""
    return ((tag.end(), tag.end(), "\n") for tag in _FENCE_AFTER_TAG.finditer(text))


def bare_attributes(text: str) -> Iterator[Edit]:
    """Read any words in braces after a heading as its attributes, as Python-Markdown does."""
    return ((found.end(), found.end(), ".a ") for found in _BARE_ATTRIBUTE.finditer(text))


def bracketed_ids(text: str) -> Iterator[Edit]:
    """Read `## Title [#id]` as `## Title {#id}`."""
    if "[#" in text:
        yield from ((*found.span(1), f"{{#{found[2]}}}") for found in _BRACKETED_ID.finditer(text))


def wikilinks(text: str, is_label_first: bool = False) -> Iterator[Edit]:
    """Read `[[Page#Heading|label]]` and `![[picture.png]]`. The target is a name, in which `%20` is no escape."""
    for link in _WIKILINK.finditer(text) if "[[" in text else ():
        target, _, label = link[2].replace("\\|", "|").partition("|")
        if is_label_first and label and not _PICTURE.search(target.strip()):
            target, label = label, target
        if (target := target.strip()) and "`" not in target:
            mark = "!" if (link[1] or is_label_first) and _PICTURE.search(target) else ""
            address = target if "://" in target else _ESCAPE.sub("%25", target)
            yield *link.span(), f"{mark}[{label or hide(target)}](<{hide(address)}>)"


def label_first_wikilinks(text: str) -> Iterator[Edit]:
    """Read `[[label|Page]]`, as a GitHub wiki does."""
    return wikilinks(text, is_label_first=True)
