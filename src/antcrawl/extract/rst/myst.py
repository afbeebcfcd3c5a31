"""MyST: the directives, roles and labels of reStructuredText, written in Markdown."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import takewhile

from docutils.nodes import fully_normalize_name, make_id

from antcrawl.extract.dialect import blank
from antcrawl.extract.document import LineIndex
from antcrawl.extract.fences import FENCE, closes
from antcrawl.extract.rst.directives import HOLDS_CODE, NAMES_A_FILE, file_markup, glossary_terms
from antcrawl.extract.rst.inline import split_title
from antcrawl.extract.rst.outline import Directive, Outline, OutlineLink
from antcrawl.extract.rst.parser import parse_rst

_DIRECTIVE = re.compile(r"(?:\{([\w:.+-]+)\} *)?(.*)")
_OPTION = re.compile(r"\s*:?([\w-]+):(?: +|$)(.*)")
_LABEL = re.compile(r"\s*\(([^()]+)\)=\s*")
_OWN_ID = re.compile(r"\{(?:\.[\w-]+ +)*#([\w:.-]+)[^{}]{0,200}\}")
_HEADING = re.compile(r" {0,3}#{1,6} +(.*)")
_ROLE_OR_CODE = re.compile(r"(?:\{([\w:.+-]{1,80})\})?(?<![`\\])(`++)((?:(?!\n\s*\n).){1,1000}?)(?<!`)\2(?!`)", re.S)


@dataclass(frozen=True)
class Myst:
    markdown: str  # the text with MyST's own syntax blanked, so that a directive's content is plain Markdown
    outline: Outline  # It holds what was blanked, and the roles.


@lru_cache(maxsize=2048)
def parse_myst(text: str) -> Myst:
    lines, outline = text.split("\n"), Outline()
    open_fences: list[re.Match[str]] = []
    at = 0
    while at < len(lines):
        line, end = lines[at], at + 1
        if open_fences and closes(line, open_fences[-1]):
            open_fences.pop()
        elif fence := FENCE.fullmatch(line):
            end, is_open = _read_fence(fence, lines, at, outline)
            open_fences += [fence] if is_open else []
        elif label := _LABEL.fullmatch(line):
            _add_label(outline, label[1])
        elif not line.lstrip().startswith("%"):  # a comment
            if heading := _HEADING.match(line):
                outline.titles.append(re.sub(r"\]\([^()]*\)|\{[\w:-]+\}(?=`)", "", heading[1]))
            for name in _OWN_ID.findall(line):
                _add_label(outline, name)
            at += 1
            continue
        lines[at:end] = map(blank, lines[at:end])
        at = end
    markdown = "\n".join(lines)
    outline.links += _roles(markdown)
    outline.anchors += map(make_id, outline.titles)
    return Myst(markdown, outline)


def _add_label(outline: Outline, name: str) -> None:
    outline.labels.add(fully_normalize_name(name))
    outline.anchors.append(make_id(name))


def _read_fence(fence: re.Match[str], lines: list[str], at: int, outline: Outline) -> tuple[int, bool]:
    """Return the index of the next line to read, and whether that is inside the fence."""
    info = _DIRECTIVE.match(lines[at], fence.start("info"))
    assert info
    name = (info[1] or "").lower()
    directive, start = Directive(name, info[2].strip(), {}), at + 1
    if name:
        start = _read_options(directive, lines, start, outline)
        outline.directives.append(directive)
    if name in NAMES_A_FILE and directive.argument:
        path, position = directive.argument, (at + 1, info.start(2))
        outline.links.append(
            OutlineLink(file_markup(directive), path, path, position, directive.options.get("alt", ""))
        )
    is_code = HOLDS_CODE.search(name) if name else fence["marks"][0] != ":"
    if not (is_code or name in ("toctree", "eval-rst", "glossary")):
        return start, True
    rest = (lines[index] for index in range(start, len(lines)))
    content = list(takewhile(lambda line: not closes(line, fence), rest))
    if name == "glossary":
        outline.terms += glossary_terms(content)
        return start, True
    if name == "toctree":
        for number, line in enumerate(content, start + 1):
            if entry := line.strip():
                title, target, offset = split_title(entry)
                outline.links.append(OutlineLink(name, target, target, (number, line.index(entry) + offset), title))
    elif name == "eval-rst":
        inner = parse_rst("\n".join(content), True)
        outline.links += (link._replace(position=(link.position[0] + start, link.position[1])) for link in inner.links)
        outline.directives += inner.directives
        outline.anchors += inner.anchors
        outline.labels |= inner.labels
        outline.terms += inner.terms
    return start + len(content) + 1, False


def _read_options(directive: Directive, lines: list[str], at: int, outline: Outline) -> int:
    """Read lines such as `:name: value`, or YAML between dashes, and return the index of the next line."""
    is_yaml = at < len(lines) and lines[at].strip() == "---"
    for index in range(at + is_yaml, len(lines)):
        line = lines[index]
        if is_yaml and line.strip() == "---":
            return index + 1
        if (option := _OPTION.fullmatch(line)) and (is_yaml or line.lstrip().startswith(":")):
            value = directive.options[option[1]] = option[2].strip()
            if option[1] in ("name", "label"):
                _add_label(outline, value)
            elif option[1] == "target" and directive.name in ("image", "figure"):
                outline.links.append(OutlineLink("a", value, value, (index + 1, option.start(2))))
        elif not (is_yaml and line[:1] in " \t#-"):
            return index
    return len(lines)


def _roles(markdown: str) -> Iterator[OutlineLink]:
    lines = LineIndex(markdown)
    for role in _ROLE_OR_CODE.finditer(markdown):
        if role[1]:
            title, raw, offset = split_title(role[3])
            target = " ".join(raw.split())
            yield OutlineLink(f":{role[1]}:", target, target, lines.position(role.start(3) + offset), title)
