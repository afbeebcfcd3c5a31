"""The syntax of Hugo's pages, Goldmark and shortcodes, and what a search of the templates shows them to do."""

import json
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from typing import Any, NamedTuple

from antcrawl.extract.dialect import Dialect, blank
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.files import setting
from antcrawl.sources.generators.templates import definitions_as_lists, hide_tag, is_in_link, template_ids

# A shortcode that is commented out, `{{</* so */>}}`, does not match.
_SHORTCODE = re.compile(r"\{\{[<%]\s*(/?\s*\w[\w/.-]*)((?:(?!\{\{[<%]).){0,2000}?)/?\s*[>%]\}\}", re.DOTALL)
_ARGUMENT = re.compile(r"""(?:([\w-]+)\s*=\s*)?(?:"((?:\\.|[^"\\])*)"|`([^`]*)`|([^\s"`]+))""")
_CODE = re.compile(r"\{\{[<%]\s*(highlight|comment)\b(?:(?!\{\{[<%]\s*/?\1).)*+\{\{[<%]\s*/\1\s*[>%]\}\}", re.DOTALL)
_DOTLESS_URL = re.compile(r"h(?<!<h)ttps?://(?=[\w-]++(?!\.\w))")  # Goldmark does not link it if it is bare
_TERM_OR_HEADING = re.compile(r"^[ \t>]*+(?:#+ (.+)|([^:\s].*)\n(?=\n?[ \t>]*: ))", re.MULTILINE)
_JSON_START = re.compile(r'\s*+(\{)\s*+["}]')

_WRITES_SECTIONS = re.compile(r"""\sid=["']?\{\{|markdownify|RenderString|\.GetPage|[rR]eadFile""")
_LOOKS_UP = re.compile(r"GetPage|(?i:relref)|Resources\.Get|\.md\b")
_INCLUDES = re.compile(r"\.RenderShortcodes|\.(?:Raw)?Content\b|[rR]eadFile")
_WRITES_HEADINGS_OR_TERMS = re.compile(r'^[ \t]*(?:#{1,6}|:) |"(?:\\n)*#{1,6} |\\n: ', re.MULTILINE)
_PLAIN_ID = re.compile(r"""\bid=["']?\{\{-? *\.Anchor(?: *\| *safe\w+)? *-?\}\}["' >]""")
_KEYWORD = re.compile(r'\beq (?:\.Destination|\$\w+\.(?:String|Path)) "(\w+)"')


class Shortcode(NamedTuple):
    name: str
    start: int
    end: int
    arguments: dict[str, tuple[int, str]]  # by name, or by position as "0"; each with its offset in the text

    def first(self, *names: str) -> tuple[int, str] | None:
        return next((self.arguments[name] for name in names if name in self.arguments), None)


def shortcodes(text: str) -> Iterator[Shortcode]:
    """Find the shortcodes. Hugo runs them before it reads the Markdown, so they count in code too."""
    return iter(_shortcodes(text))


@lru_cache(maxsize=2)  # A page's anchors, includes and references all ask.
def _shortcodes(text: str) -> list[Shortcode]:
    found = []
    for tag in _SHORTCODE.finditer(text):
        arguments = {}
        for number, one in enumerate(_ARGUMENT.finditer(text, *tag.span(2))):
            group = one.lastindex or 0
            arguments[one[1] or str(number)] = one.start(group), one[group]
        found.append(Shortcode(tag[1], tag.start(), tag.end(), arguments))
    return found


def goldmark(config: dict[str, Any]) -> Dialect:
    options = setting(config, "markup", "goldmark")
    style = setting(options, "parser", "autoidtype") or setting(options, "parser", "autoheadingidtype")
    typographer = setting(options, "extensions", "typographer")
    # Two or three hyphens become a dash, which an id drops, unless the config replaces them with something else.
    dashes = {"--": setting(typographer, "endash"), "---": setting(typographer, "emdash")}
    has_dashes = typographer is not False and not setting(typographer, "disable")

    def slug(heading: str) -> str:
        text = heading.strip().lower()
        if has_dashes:
            text = re.sub(r"(?<![\w-])--(?=\w)|(---?)", lambda run: _dash(run, dashes), text)
        if style == "blackfriday":
            return re.sub(r"[\W_]+", "-", text).strip("-")
        if style == "github-ascii":
            text = unicodedata.normalize("NFD", text).encode("ascii", "ignore").decode()
        return re.sub(r"[^\w -]", "", text).replace(" ", "-") or "heading"

    return Dialect(
        slug=slug,
        # Some versions make the emoji before the id.
        other_slug=(lambda heading: slug(re.sub(r":[\w+-]+:", "☺", heading))) if config.get("enableemoji") else None,
        heading_ids=True,
        attributes=bool(setting(options, "parser", "attribute", "block")),
        bare_urls=setting(options, "extensions", "linkify") is not False,
        math=bool(setting(options, "extensions", "passthrough", "enable")),
        footnote_ids=("fn:{number}", "fnref:{number}"),
        prepare=_prepare,
    )


def _dash(run: re.Match[str], dashes: dict[str, Any]) -> str:
    """The dash that a run of hyphens becomes.

    Hyphens before a word are taken for a command's flag, which is written as code and so keeps them.
    """
    return re.sub(r"&\w+;", "", str(dashes[run[1]] or "")) if run[1] else run[0]


def term_ids(text: str, slug: Callable[[str], str]) -> Iterator[str]:
    """The ids of a definition list's terms. Repeats are numbered together with the headings."""
    seen: Counter[str] = Counter()
    for heading, term in _TERM_OR_HEADING.findall(text):
        name = slug(re.sub(r"\]\([^()]*\)|\]\[[^\[\]]*\]|(?<![\w`])_|_(?![\w`])", "", heading or term))
        if term or seen[name]:
            yield f"{name}-{seen[name]}" if seen[name] else name
        seen[name] += 1


def json_matter(text: str) -> tuple[dict[str, Any], int]:
    """Give the front matter that is written as a JSON object, and the offset of its end."""
    if start := _JSON_START.match(text):
        with suppress(ValueError, RecursionError):
            return json.JSONDecoder().raw_decode(text, start.start(1))
    return {}, 0


def _prepare(text: str) -> str:
    if end := json_matter(text)[1]:
        text = blank(text[:end]) + text[end:]
    text = _DOTLESS_URL.sub(lambda url: url[0] if is_in_link(text, url.start()) else url[0].replace("/", "."), text)
    return definitions_as_lists(_SHORTCODE.sub(hide_tag, _CODE.sub(lambda code: blank(code[0]), text)))


class Layouts:
    def __init__(self, texts: dict[str, str]) -> None:
        """`texts` is by path within `layouts`."""
        self.shortcodes: dict[str, str] = {}  # each one's template, by name
        self.hooks: dict[str, str] = {}  # These are the templates of the render hooks "link" and "image".
        self.ids: set[Anchor] = set()  # which layout a page gets is not worked out, so any of these may be on it
        self.redirected_urls: list[str] = []  # shell patterns, from a template for `_redirects`
        self._texts = texts
        headings = (text for name, text in texts.items() if name.endswith("/render-heading.html"))
        self.makes_own_ids = not all(map(_PLAIN_ID.search, headings))
        for name, text in texts.items():
            if shortcode := re.fullmatch(r"/_?shortcodes/([^.]+)\..*", name):
                self.shortcodes[shortcode[1]] = text
            elif hook := re.search(r"/render-(link|image)\.html$", name):
                self.hooks[hook[1]] = text
            elif "redir" in name:
                sources = re.findall(r"(?m)^(/\S+)\s", text)
                self.redirected_urls += (re.sub(r":\w+", "*", url).rstrip("/") for url in sources)
            else:
                ids = template_ids(text, is_layout=True)
                self.ids.update(AnchorPattern(one) if isinstance(one, str) else one for one in ids)
        self._including = {name for name, template in self.shortcodes.items() if _INCLUDES.search(template)}
        self._including.update(name for name in ("include", "readfile") if not self.shortcodes.get(name))
        self._anchors = cache(self._find_anchors)
        # Destinations to which the hook gives a meaning of its own.
        self.link_keywords = set(_KEYWORD.findall(self.hooks.get("link", "")))

    def may_fill(self, layout: str) -> bool:
        """Tell whether a layout that a page asks for may add sections, with ids that only the build knows."""
        names = (name for name in self._texts if name.endswith(f"/{layout}.html") or name.startswith(f"/{layout}/"))
        return any(_WRITES_SECTIONS.search(self._texts[name]) for name in names)

    def looks_up(self, hook: str) -> bool:
        """Does the hook take a link for the name of a page or a resource?"""
        return bool(_LOOKS_UP.search(self.hooks[hook]))

    def included_name(self, code: Shortcode) -> tuple[int, str] | None:
        """The argument that names a file, if this shortcode includes one."""
        return code.first("0", "file", "page", "path") if code.name in self._including else None

    def anchors_of(self, code: Shortcode) -> Iterator[Anchor]:
        yield from self._anchors(code.name)
        if named := code.first("id", "anchor"):
            yield AnchorPattern(named[1])

    def _find_anchors(self, name: str) -> list[Anchor]:
        template = self.shortcodes.get(name, "")
        return [*template_ids(template), *([AnchorPattern()] if _WRITES_HEADINGS_OR_TERMS.search(template) else ())]
