"""What script modules import: from a file, from a page's own scripts, and through its import map."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from turbohtml import Element

from antcrawl.extract.document import Document, LineIndex, LinkCollector
from antcrawl.extract.extractor import Resource
from antcrawl.model import links as kinds
from antcrawl.support.decoding import decode

_MODULE = kinds.ASSET | kinds.STYLESHEET
_COMMENT = r"//[^\n]*+|/\*.*?(?:\*/|\Z)"
_GAP = r"(?:\s++|//[^\n]*+|/\*[^*]{0,200}+\*/)*+"
# In valid code, only an import or an export has a string right after `from`.
_TOKEN = re.compile(
    rf"""(?=[if"'`/{{}}])(?:
    (?<![\w$.])(?:from|import(?P<call>{_GAP}\()?){_GAP}(?P<quote>["'])(?P<name>[^"'\\\n]++)(?P=quote)(?(call)(?=\s*[,)]))
    |{_COMMENT}|"(?:[^"\\\n]++|\\.)*+"?|'(?:[^'\\\n]++|\\.)*+'?|[`/{{}}])""",
    re.DOTALL | re.VERBOSE,
)
_TEMPLATE_TEXT = re.compile(r"(?:[^`\\$]++|\\.|\$(?!\{))*+(`|\$\{)?", re.DOTALL)
_PATTERN_TEXT = re.compile(r"(?:[^/\\\[\n]++|\\.|\[(?:[^\]\\\n]++|\\.)*+\]?)*+/?")
_BEFORE_PATTERN = re.compile(r"(?:^|[(,=:\[!&|?{};*%<>~^]|(?<!\+)\+|(?<!-)-|\b(?:return|typeof|case|else|in|of))\Z")
_IS_URL = re.compile(r"\.{0,2}/|https?://", re.IGNORECASE).match
_MENTIONS_MODULES = re.compile(rb"""(?i)=\s*["']?(?:module|importmap)""").search


class Import(NamedTuple):
    specifier: str
    start: int
    end: int
    is_dynamic: bool


def imports_of(script: str, import_map: Mapping[str, str] | None = None) -> Iterator[Import]:
    """Find the imports that name a URL, by themselves or through a folder of the page's import map.

    Any other bare name, such as `react`, is left to the map.
    """
    at, braces = 0, list[bool]()  # Each open brace is true if it belongs to a template's `${`.
    while token := _TOKEN.search(script, at):
        at, text = token.end(), token[0]
        if token["name"]:
            if url := token["name"] if _IS_URL(token["name"]) else _in_mapped_folder(token["name"], import_map or {}):
                yield Import(url, *token.span("name"), bool(token["call"]))
        elif text == "{":
            braces.append(False)
        elif text == "`" or (text == "}" and braces and braces.pop()):
            rest = _TEMPLATE_TEXT.match(script, at)
            assert rest is not None
            at = rest.end()
            if rest[1] == "${":
                braces.append(True)
        elif text == "/" and _BEFORE_PATTERN.search(script[max(0, at - 80) : at - 1].rstrip()[-8:]):
            rest = _PATTERN_TEXT.match(script, at)
            assert rest is not None
            at = rest.end()


def _in_mapped_folder(name: str, import_map: Mapping[str, str]) -> str | None:
    folder = name if name not in import_map else ""
    while folder := folder.rpartition("/")[0]:
        if import_map.get(folder + "/", "").endswith("/"):
            return import_map[folder + "/"] + name[len(folder) + 1 :]
    return None


def read_import_map(text: str) -> list[tuple[str, str]]:
    """List the names and addresses of an import map. Those of its scopes come first."""
    try:
        whole = json.loads(text)
        tables = [*whole.get("scopes", {}).values(), whole.get("imports", {})]
        return [(name, url) for table in tables for name, url in table.items() if isinstance(url, str) and _IS_URL(url)]
    except (ValueError, AttributeError, RecursionError):  # A browser ignores it too.
        return []


def script_type(script: Element) -> str:
    return (script.attr("type") or "").strip().lower()


def extract_module(resource: Resource) -> Document:
    links, resolver, script = LinkCollector(), resource.resolver(), decode(resource.data, resource.charset, "utf-8")
    lines = LineIndex(script)
    for raw, start, _, is_dynamic in imports_of(script):
        if not is_dynamic:
            links.add(resolver, raw, _MODULE, lines.position(start), "import", names_anchor=False)
    return Document(links)


def add_modules(document: Document, resource: Resource) -> None:
    """Mark the modules among a page's links, and add those that its own scripts and its import map name."""
    links = document.links
    if links is None or document.get_tree is None or not _MENTIONS_MODULES(resource.data):
        return
    tree, resolver = document.get_tree(), resource.resolver()
    if base := tree.select_one("base[href]"):
        resolver = resolver.rebased(base.attr("href") or "")
    import_map: dict[str, str] = {}
    for element in tree.select("script[type], link[rel~=modulepreload i]"):
        kind, address = script_type(element), element.attr("src") or element.attr("href")
        named = []
        if address and (kind == "module" or element.tag == "link"):
            links.add_kind(resolver.resolve(address)[0], _MODULE)
        elif kind == "module":
            named = [one.specifier for one in imports_of(element.text, import_map) if not one.is_dynamic]
        elif kind == "importmap":
            import_map |= (pairs := read_import_map(element.text))
            named = [url for _, url in pairs if not url.endswith("/")]
        for raw in named:
            links.add(resolver, raw, _MODULE, element.position, "script", names_anchor=False)
