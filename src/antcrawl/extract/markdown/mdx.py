"""MDX: imports and exports hold no links, and JSX tags, in a prop too, are turned into HTML that has theirs."""

import html
import re
from collections.abc import Iterator
from functools import cached_property

from antcrawl.extract.dialect import Dialect, Edit, blank
from antcrawl.extract.markdown.masking import FILLER, unmask
from antcrawl.extract.markdown.syntax import HTML_LINE, LINE_START, fenced_notes

_MAX_WASTED = 2_000_000  # characters searched in vain for closing braces, after which a file's braces are text
_LOOK_BACK = 300  # characters

_PROSE = re.compile(r"(?:[^<{`~\\\n]++|\n(?!(?:import|export)[ {*])|`[^`\n]++`(?!`)|\\.?|~(?!~~))*+")
_LINE_START = re.compile(LINE_START)
_FENCE = re.compile(r"(`{3,}+(?![^`\n]*+`)|~{3,}+)")
_CODE_SPAN = re.compile(r"(`++)(?:(?:(?!\n[ \t]*\n).){1,2000}?(?<!`)\1(?!`))?|~+", re.DOTALL)
_BLANK_LINE = re.compile(r"\n[ \t]*\n")
_REST_OF_LINE = re.compile(r"[ \t]*+(\n|\Z)?")
_QUOTE_SIGNS = re.compile(r"\n[ \t]*>[ \t>]*")
_IN_URL = re.compile(r"(?:\]\([^\s)]*|://[^\s<)]*|\n *\[(?!\^)[^\]]*\]: *\S*)\Z")
_MODULE_PART = re.compile(r"\{|\n[ \t]*(?=\n)|\Z")
_TAG = re.compile(r"<(/?)([A-Za-z][\w.-]*(?=[\s/>])|(?=>))")
# Most components hold no link and no id, and need not become elements.
_IDLE_TAG = re.compile(
    r"""</?(?!Link\b)[A-Z][\w.]*+(?:\s++(?!(?:to|href|id|style)\b)[\w-]++(?:="[^"]*+")?+)*+\s*+/?>"""
)
_ATTRIBUTE = re.compile(r"""\s*(?:([\w:.-]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|(?=(\{))))?|(?=(\{)))""")
_TAG_END = re.compile(r"\s*(/?)>")
_SCRIPT_PART = re.compile(r"""[{}]|/\*.*?(?:\*/|\Z)|"[^"\n]*"|(?<!\w)'[^'\n]*'|`[^`]*`""", re.DOTALL)
# Strings and comments are matched so that the tags in them are passed over.
_LINK_IN_SCRIPT = re.compile(
    rf"""<(?:a|Link)\s[^<>{{}}]{{0,300}}?(?<![\w-])(?:href|to)="([^"\n]+)"|(?<!:)//[^\n]*|{_SCRIPT_PART.pattern}""",
    re.DOTALL,
)
_COMMENT = re.compile(r"\{\s*/\*(.*?)\*/\s*\}", re.DOTALL)
_LITERAL = re.compile(r"""\{\s*(?:require\(|useBaseUrl\()?\s*(["'`])([^"'`$]*)\1\s*\)?(?:\.default)?\s*\}""")
_LIKE_LINK = re.compile(r"\.{0,2}/|#|https?://")
_VOID = frozenset({"img", "br", "hr", "source", "track", "input", "embed", "area", "link", "meta"})


def mdx(text: str) -> Iterator[Edit]:
    return _Scanner(text).edits()


MDX = Dialect(
    heading_ids=True,
    comment_ids=True,
    bare_urls=True,
    nested_urls=True,
    indented_code=False,
    math=True,
    syntax=(mdx, fenced_notes),
)


class _Scanner:
    def __init__(self, text: str) -> None:
        self._text = text
        self._wasted = 0
        self._links_in_props: dict[int, list[re.Match[str]]] = {}  # by where their tag begins
        self._may_ignore = "-ignore" in text  # Any element may then be the one that is meant.

    def edits(self) -> Iterator[Edit]:
        text, at, block_end = self._text, 0, 0
        while (prose := _PROSE.match(text, at)) and (at := prose.end()) < len(text):
            line = text.rfind("\n", max(0, at - _LOOK_BACK), at)
            is_first = line >= 0 and bool(_LINE_START.fullmatch(text, line, at))
            is_quoted = line >= 0 and bool(_QUOTE_SIGNS.match(text, line))
            start, edits = at, []
            if text[at] == "\n":
                at += 1
                if start == block_end or text[line + 1 : start].strip()[:1] in "#":  # It cannot end a paragraph.
                    at = block_end = self._module_end(at)
                    edits = [(start + 1, at, "___")]
            elif text[at] in "`~":
                if is_first and (fence := _FENCE.match(text, at)):
                    at = block_end = self._fence_end(fence, is_quoted)
                    edits = [(start, at, "___")]
                else:
                    at = span.end() if (span := _CODE_SPAN.match(text, at)) else at + 1
            elif text.startswith("<!--", at):
                at, edits = self._comment(at, is_first)
            elif is_first and (edits := self._block(at, is_quoted)):
                at = block_end = edits[-1][1]
            else:
                at, edits = self._span(at, max(line, at - _LOOK_BACK), is_first, is_quoted)
            for edit in edits:
                yield from self._with_links_in_props(*edit)

    def _with_links_in_props(self, start: int, end: int, written: str) -> Iterator[Edit]:
        """Give each link in a tag's props an edit of its own, so that it keeps its line and column."""
        for link in self._links_in_props.get(start, ()) if end > start else ():
            opening = HTML_LINE if written.startswith(HTML_LINE) else ""  # A block of HTML is placed line by line.
            yield start, link.start(), written + "\n" * bool(opening)
            start, written = link.start(), f'{opening}<a href="{html.escape(html.unescape(link[1]))}"></a>'
        yield start, end, written

    def _module_end(self, at: int) -> int:
        """An import or export lasts to the first blank line outside its braces."""
        while (part := _MODULE_PART.search(self._text, at)) and part[0] == "{":
            at = self._expression_end(self._text, part.start()) or part.end()
        return part.start() if part else at

    def _fence_end(self, fence: re.Match[str], is_quoted: bool) -> int:
        closing = rf"{fence[0]}{fence[0][0]}*+[ \t]*+(?![^\n])"
        pattern = rf"\n[ \t>]*+{closing}|(?=\n(?![ \t]*>))" if is_quoted else rf"\n[ \t]*+{closing}"
        found = re.compile(pattern).search(self._text, fence.end())
        return found.end() if found else len(self._text)

    def _comment(self, at: int, is_first: bool) -> tuple[int, list[Edit]]:
        """Skip an HTML comment. Markdown may follow it on its line, where CommonMark would see only HTML."""
        text = self._text
        close = text.find("-->", at, None if is_first else at + 10 * _LOOK_BACK)
        if close < 0:
            return len(text) if is_first else at + 1, []
        is_in_line = is_first and text.find("\n", at, close) < 0 and _rest_of_line(text, close + 3)[1] is None
        return close + 3, [(at, at, FILLER)] if is_in_line else []

    def _block(self, at: int, is_quoted: bool) -> list[Edit]:
        """Read lines that hold only tags, expressions and comments. Unlike a paragraph, they may have blank lines."""
        edits = []
        while piece := self._piece(at, is_quoted):
            is_needed = piece[2] or self._text.endswith("- ", 0, at)  # An empty item would underline a heading.
            edits.append((at, piece[1], HTML_LINE + piece[2] if is_needed else ""))
            rest = _rest_of_line(self._text, piece[1])
            if rest[1] is not None:
                return edits
            at = rest.end()
            edits.append((at, at, "\n"))
        return []

    def _span(self, at: int, line: int, is_first: bool, is_quoted: bool) -> tuple[int, list[Edit]]:
        text = self._text
        is_target = (text[at] == "{" or text.endswith(("](", "]: "), 0, at)) and _IN_URL.search(text, max(line, 0), at)
        edits = [(at, at, FILLER)] if is_first else []  # A tag would begin a block of HTML.
        if is_target or not (piece := self._piece(at, is_quoted)) or _BLANK_LINE.search(text, at, piece[1]):
            return at + 1, edits
        return piece[1], [*edits, (at, piece[1], piece[2] or FILLER)]

    @cached_property
    def _unquoted(self) -> str:
        return _QUOTE_SIGNS.sub(lambda signs: blank(signs[0]), self._text)

    def _piece(self, start: int, is_quoted: bool) -> Edit | None:
        """Turn the tag or expression that begins here into HTML on one line."""
        text = self._unquoted if is_quoted else self._text
        if text.startswith("<", start):
            idle = not self._may_ignore and _IDLE_TAG.match(text, start)
            return (start, idle.end(), "") if idle else self._tag(text, start)
        if not text.startswith("{", start) or text.startswith("{#", start):  # the latter is a heading's id
            return None
        if (end := self._expression_end(text, start)) is None:
            return None
        comment = _COMMENT.fullmatch(text, start, end)
        return start, end, f"<!--{comment[1].replace('--', '')}-->".replace("\n", " ") if comment else ""

    def _expression_end(self, text: str, start: int) -> int | None:
        depth = 0
        if self._wasted > _MAX_WASTED:
            return None
        for part in _SCRIPT_PART.finditer(text, start):
            depth += (part[0] == "{") - (part[0] == "}")
            if depth == 0:
                return part.end()
        self._wasted += len(text) - start
        return None

    def _tag(self, text: str, start: int) -> Edit | None:
        if not (tag := _TAG.match(text, start)):
            return None
        at, attributes, links = tag.end(), {}, []
        while not (close := _TAG_END.match(text, at)):
            if not (attribute := _ATTRIBUTE.match(text, at)):
                return None
            name, double, single, expression, spread = attribute.groups()
            at, value = attribute.end(), double or single or ""
            if expression or spread:
                if (end := self._expression_end(text, at)) is None:
                    return None
                links += [one for one in _LINK_IN_SCRIPT.finditer(text, at, end) if _LIKE_LINK.match(one[1] or "")]
                literal = _LITERAL.fullmatch(unmask(text[at:end]))
                at, value = end, literal[2] if literal else ""
            if name and (value or name.startswith("data-")):
                attributes[name] = value
        is_empty = bool(close[1]) or (tag[2][:1].isupper() and tag[2] != "Link" and not self._may_ignore)  # as if idle
        self._links_in_props[start] = links
        return start, close.end(), _as_html(tag[2], attributes, is_closing=bool(tag[1]), is_empty=is_empty)


def _rest_of_line(text: str, at: int) -> re.Match[str]:
    """Match the spaces from here on. The group is None if more follows on the line."""
    rest = _REST_OF_LINE.match(text, at)
    assert rest
    return rest


def _as_html(name: str, attributes: dict[str, str], is_closing: bool, is_empty: bool) -> str:
    inner = ""
    if not name.islower():
        link = attributes.pop("to", "") or attributes.pop("href", "")
        if name == "Link":
            attributes["href"] = link
        elif _LIKE_LINK.match(link):  # any other value may mean anything to a component
            inner = f'<a href="{html.escape(link)}">{html.escape(attributes.get("title", ""))}</a>'
        name = "a" if name == "Link" else "md-component"
    if is_closing:
        return f"</{name}>"
    written = "".join(f' {key}="{html.escape(html.unescape(value))}"' for key, value in attributes.items())
    return f"{inner}<{name}{written}>".replace("\n", " ") + f"</{name}>" * (is_empty and name not in _VOID)
