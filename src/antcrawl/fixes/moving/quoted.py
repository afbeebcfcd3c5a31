"""Finds the paths that a site's pages, components and config give as plain strings, which a check takes for no links.

Only a template or a script knows what such a string means. So it counts only where the words before it suggest a path,
and only while it leads to a file. It is never called broken.
"""

import os
import re
from collections.abc import Iterator
from itertools import accumulate
from typing import NamedTuple

from antcrawl.extract.document import LineIndex
from antcrawl.extract.fences import outside_code, outside_python_markdown_code
from antcrawl.extract.front_matter import split_front_matter
from antcrawl.fixes.editing.spans import Spans
from antcrawl.index.parsed_files import ParsedLink, suffix_of
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.generators.mkdocs import MkDocs
from antcrawl.sources.generators.site import Site, split_link, without_base

PAGES = (".md", ".mdx", ".markdown", ".qmd")
_SCRIPTS = (".js", ".jsx", ".ts", ".tsx", ".mjs", ".mts", ".cjs", ".vue")
COMPONENTS = (*_SCRIPTS, ".astro", ".svelte", ".njk", ".liquid")

_PATH = r"""(?:\.\.?/|/(?!/)|@site/|~/|@/)[^\s"'<>{}$*]+|\w[^\s"'<>{}$*:]*"""
# It is in quotes, is the whole of a value in YAML, or is in a Markdown link that the parser did not take for one.
_STRING = re.compile(
    rf"""(["'])(?P<quoted>{_PATH})\1|(?<=[:-] )(?P<bare>{_PATH})(?=[ \t]*(?:$| #))"""
    r"|(?<=\]\()(?P<destination>[\w./%-]+\.[A-Za-z]\w{1,4})(?=[)# ])",
    re.MULTILINE,
)
_CUE = re.compile(
    r"(?:(?P<module>\b(?:from|import|require\(|import\())"
    r"|(?P<route>\b(?:useBaseUrl|withBase)\(|\{\{[<%] *[\w/-]+|\b(?:href|to|link|url|next|prev|previous) *[=:] *\{?)"
    r"|\b[\w-]*(?:src|href|link|url|file|path|image|img|poster|icon|logo|light|dark)[\w-]* *[=:] *\{?) *$",
    re.IGNORECASE,
)
_GLOB = re.compile(r"^[ \t]*(/?[\w.][\w./-]*)/[\w-]*\*[\w*/-]*[ \t]*$", re.MULTILINE)  # in a toctree
_OPTION = re.compile(r"^[ \t]*:(?:link|img-\w+): +([\w./-]+)[ \t]*$(?!\n[ \t]*:link-type: +ref)", re.MULTILINE)
_IN_CODE = re.compile(r"""(?:include_graphics\(|(?:root|master)_doc *= *)["']([\w./-]+)["']""")
_END_OF_A_CUE = re.compile(r"[=:({] *$|from *$|import *$|\{\{")  # This is far quicker to rule out.
_REACH = 60  # A cue starts no further before its string.
_ALIASES = {"@site/": "", "~/": "src", "@/": "src"}
_ENDINGS = ("", *_SCRIPTS, *("/index" + suffix for suffix in _SCRIPTS))


class Quoted(NamedTuple):
    position: tuple[int, int]
    raw: str
    target: str
    may_climb: bool  # A shortcode may look only among its page's own files.

    @property
    def is_a_word(self) -> bool:
        """Whether it is too plain to be taken for a path, unless a move has just written it."""
        return not (self.may_climb or re.search("[./]", self.raw))


def quoted_paths(site: Site, path: str, text: str, links: list[ParsedLink], is_config: bool) -> Iterator[Quoted]:
    """Yield the strings of a file that are none of its `links`. In a config, any that names a file counts."""
    lines, taken = LineIndex(text), None
    strings = () if path.endswith(".rst") else _strings(site, path, text, links, is_config)
    for start, raw, target, may_climb in (*strings, *_in_directives(site, path, text)):
        taken = _offsets_in(links, text) if taken is None else taken
        if start not in taken:
            taken.add(start)
            yield Quoted(lines.position(start), raw, target, may_climb)


def _in_directives(site: Site, path: str, text: str) -> Iterator[tuple[int, str, str, bool]]:
    """Yield the folders of a toctree's patterns, a card's link, Sphinx's root and a Quarto cell's pictures."""
    for found in _GLOB.finditer(text) if ":glob:" in text else ():
        if site.workspace.is_folder(folder := site.path_from(path, found[1])):
            yield found.start(1), found[1], folder, True
    options = _OPTION.finditer(text if path.endswith(".rst") else outside_code(text)) if _OPTION.search(text) else ()
    code = _IN_CODE.finditer(text) if path.endswith((".qmd", "conf.py")) else ()
    for found in (*options, *code):
        files = (site.path_from(path, found[1]) + suffix for suffix in ("", *site.page_suffixes))
        if target := next(filter(site.workspace.is_file, files), None):
            yield found.start(1), found[1], target, True


def _strings(
    site: Site, path: str, text: str, links: list[ParsedLink], is_config: bool
) -> Iterator[tuple[int, str, str, bool]]:
    is_page = path.endswith(PAGES)
    matter = split_front_matter(text) if is_page else None
    end_of_yaml = len(text) if path.endswith((".yml", ".yaml")) else matter.end if matter else 0
    prose = ""
    on_lines, lines = {(link.position[0], link.raw.partition("#")[0]) for link in links}, LineIndex(text)
    for found in _STRING.finditer(text):
        start, raw = found.start(found.lastgroup or 0), found[found.lastgroup or 0]
        if found["destination"] and (lines.position(start)[0], raw) in on_lines:
            continue
        if found["bare"] and start > end_of_yaml:
            continue
        start_of_cue = max(found.start() - _REACH, text.rfind("\n", 0, found.start()) + 1)
        may_have_cue = not found["destination"] and _END_OF_A_CUE.search(text, start_of_cue, found.start())
        cue = _CUE.search(text, start_of_cue, found.start()) if may_have_cue else None
        names_a_file = suffix_of(split_link(raw)[0]) not in ("", ".html")
        is_module, is_route = bool(cue and cue["module"]), bool(cue and cue["route"])
        if is_config:  # Its other URLs are settings, such as a base path.
            is_route = bool(cue and cue[0].lower().startswith(("link", "href", "to"))) and raw.startswith("/")
        is_link = is_page and bool(found["destination"])
        if not (is_module or is_route or is_link or (names_a_file and (cue or is_config))):
            continue
        prose = prose or (_prose(site, text) if is_page else text)
        if prose.startswith(raw, start) and (target := _target(site, path, raw, is_module, is_config or is_route)):
            yield start, raw, target, is_module or is_link or is_config or raw.startswith("../")


def _prose(site: Site, text: str) -> str:
    """Blank a page's code. On other sites than these, a shortcode or a component may hold indented Markdown."""
    if not isinstance(site, MkDocs):
        return outside_code(text, type(site) is Site)
    return outside_python_markdown_code(text)


def _offsets_in(links: list[ParsedLink], text: str) -> set[int]:
    spans, lines = Spans(text, False, False), [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    offsets = ((lines[min(link.position[0], len(lines)) - 1] + link.position[1], link.raw) for link in links)
    return {at for offset, raw in offsets for span in spans.find(offset, raw) for at in span[:-1]}


def _target(site: Site, path: str, link: str, is_module: bool, may_start_at_top: bool) -> str | None:
    address = split_link(link)[0]
    if address.startswith("/"):
        places = [site.lookup(without_base(address, site.base or "/")) or ""]
    elif alias := next(filter(address.startswith, _ALIASES), None):
        places = [site.path_in(site.folder, f"{_ALIASES[alias]}/{address[len(alias) :]}")]
    elif is_module and not address.startswith("."):  # It is a package.
        places = []
    else:
        places = [site.beside(path, address)]
        if may_start_at_top and not is_module:
            places += [site.path_in(site.sources, address), site.lookup("/" + address) or ""]
    endings = _ENDINGS if is_module else ("",)
    paths = (os.path.normpath(place + ending) for place in places if place for ending in endings)
    return next((one for one in paths if is_within(one, site.repository) and site.workspace.is_file(one)), None)
