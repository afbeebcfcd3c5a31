"""Rewrites a page in place: its links, and the few things that would keep it from working on disk."""

import json
import re
from bisect import bisect_left
from collections import defaultdict
from html import escape

import turbohtml
from turbohtml import Element

from antcrawl.extract.html.attributes import LINKING_TAGS, link_spans
from antcrawl.extract.modules import imports_of, read_import_map, script_type
from antcrawl.output.exports.site.links import Edit, Links, edited
from antcrawl.output.exports.site.modules import DiskModules, script_json
from antcrawl.output.exports.site.names import XHTML
from antcrawl.output.exports.site.sprites import Sprites
from antcrawl.support.decoding import encoding_named

_SELECTOR = ",".join([*sorted(LINKING_TAGS), "a", "base", "form", "[formaction]", '[style*="("]', "[background]"])
_NAMING_TAGS = frozenset({"a", "area", "meta", "blockquote", "q", "ins", "del"})
_LOADED_RELATIONS = frozenset({"stylesheet", "icon", "preload"})
_BEFORE_VALUE = re.compile(r"""[^=]*=\s*(["']?)""")
_NEEDS_QUOTES = re.compile(r"""[\s"'=<>`]""")
_CHARSET = re.compile(r"""(?i)(charset\s*=\s*["']?)([\w.:-]+)""")
_JSON_STRING = re.compile(r'(:\s*)("(?:[^"\\]|\\.)*")')
_MAX_NESTING = 3
# These frameworks draw a page again from its address, and take over its links. In a copy, both go wrong.
_ROUTERS = ("__next", "__docusaurus", "__nuxt", "___gatsby", "__NEXT_DATA__")
_ROUTED = ",".join(f"[id={name}]" for name in _ROUTERS)
_STARTS_ROUTER = re.compile(r"__(?:next_f|VP_HASH_MAP__|remixContext|reactRouterContext)").search


class PageEditor:
    """Gathers edits by their offsets in the source, so that all else stays as the site wrote it."""

    def __init__(self, text: str, links: Links, modules: DiskModules, nesting: int = 0) -> None:
        self._text, self._modules, self._nesting = text, modules, nesting
        self._tree = turbohtml.parse(text, allow_declarative_shadow_roots=False, source_locations=True)
        base = self._tree.select_one("base[href]")
        self._links = links.rebased(base.attr("href") or "") if base else links
        # The parser counts a CRLF as one character.
        self._line_ends = [found.start() - count for count, found in enumerate(re.finditer("\r\n", text))]
        self._edits: list[Edit] = []
        self._sprites = Sprites(self._links)
        self._imported: list[str] = []
        self._import_map: dict[str, str] = {}
        self._first_module: int | None = None
        inline = (script.text for script in self._tree.select("script:not([src])"))
        self.is_routed = self._tree.select_one(_ROUTED) is not None or any(map(_STARTS_ROUTER, inline))
        self.loads_code = False  # It has a script or a style sheet, which takes the page's encoding as its own.

    def rewritten(self) -> str:
        for element in self._tree.select(_SELECTOR):
            self._edit(element)
        if self._first_module is not None:
            loader = self._modules.loader(self._links, self._imported, self._import_map)
            self._edits.append((self._first_module, self._first_module, loader))
        if symbols := self._sprites.markup():
            ends = [found.start() for found in re.finditer("(?i)</body", self._text)] or [len(self._text)]
            self._edits.append((ends[-1], ends[-1], symbols))
        return edited(self._text, self._edits)

    def _edit(self, element: Element) -> None:
        tag, attr, links = element.tag, element.attr, self._links
        if "(" in (style := attr("style") or ""):
            self._set(element, "style", links.in_css(style))
        if tag in ("body", "table", "tr", "td", "th") and (background := attr("background")):
            self._set(element, "background", links.rewritten(background))
        if tag == "a" and (href := attr("href")):
            self._set(element, "href", links.rewritten(href, is_embedded=False))
            return
        for name in ("action", "formaction"):
            if action := attr(name):
                self._set(element, name, self._action(element, action))
        if not self._edit_by_tag(element):
            self._edit_links(element)

    def _action(self, form: Element, raw: str) -> str:
        """Lead a form to the live site, unless a static page answers it by script, as a manual's search page does."""
        file, is_get = self._links.target(raw), (form.attr("method") or form.attr("formmethod") or "").lower() != "post"
        return (
            self._links.rewritten(raw) if file and is_get and file.url.endswith(".html") else self._links.absolute(raw)
        )

    def _edit_by_tag(self, element: Element) -> bool:
        """Make the edits that only one kind of element needs. Return True if they have dealt with its links."""
        attr = element.attr
        match element.tag:
            case "base":
                self._remove(element, "href")
            case "style":
                self._set_text(element, self._links.in_css(element.text))
            case "script":
                return self._edit_script(element)
            case "meta":
                return self._edit_meta(element)
            case "link" if "modulepreload" in (attr("rel") or "").lower():
                return self._drop(element)
            case "iframe" if (markup := attr("srcdoc")) and self._nesting < _MAX_NESTING:
                inner = PageEditor(markup, self._links, self._modules, self._nesting + 1)
                self._set(element, "srcdoc", inner.rewritten())
            case "use":
                name = "href" if attr("href") else "xlink:href"
                if link := self._sprites.embed(attr(name) or ""):
                    self._set(element, name, link)
                    return True
        return False

    def _edit_links(self, element: Element) -> None:
        tag, attr, links = element.tag, element.attr, self._links
        is_embedded = tag not in _NAMING_TAGS
        if tag == "link":
            is_embedded = not _LOADED_RELATIONS.isdisjoint((attr("rel") or "").lower().split())
        self.loads_code |= is_embedded and tag in ("link", "script")
        edits, is_kept = defaultdict[str, list[Edit]](list), False
        for name, start, end in link_spans(tag, attr, element.namespace is turbohtml.Namespace.HTML):
            raw = (attr(name) or "")[start:end]
            edits[name].append((start, end, links.rewritten(raw, is_embedded)))
            is_kept = is_kept or links.target(raw) is not None
        for name, some in edits.items():
            self._set(element, name, edited(attr(name) or "", some))
        if tag == "link" and not edits and (href := attr("href")):  # It names an endpoint, such as for pingbacks.
            self._set(element, "href", links.absolute(href))
        if is_kept or tag in ("audio", "video"):  # With either, a browser refuses a file on disk.
            self._remove(element, "crossorigin")
            self._remove(element, "integrity")

    def _edit_meta(self, meta: Element) -> bool:
        header = (meta.attr("http-equiv") or "").lower()
        if header == "content-security-policy":  # It names the hosts that the files no longer come from.
            return self._drop(meta)
        if (label := meta.attr("charset")) and encoding_named(label) != "utf-8":
            self._set(meta, "charset", "utf-8")
        content = meta.attr("content") or ""
        if header == "content-type" and (found := _CHARSET.search(content)) and encoding_named(found[2]) != "utf-8":
            self._set(meta, "content", _CHARSET.sub(r"\1utf-8", content))
        return False

    def _edit_script(self, script: Element) -> bool:
        links, kind, source = self._links, script_type(script), script.attr("src")
        # A routed page's own classic scripts stay, since they choose its colours and put streamed parts in place.
        is_off = links.file.is_rendered or (self.is_routed and bool(source or kind in ("module", "importmap")))
        if is_off and "json" not in kind:
            self._disable(script)
            return False
        location = script.source_location
        if kind not in ("module", "importmap") or not (location and location.end_tag):
            return False
        if self._first_module is None and links.file.media_type != XHTML:  # XHTML has no `document.write`.
            self._first_module = self._offset(location.start_tag.start_offset)
        if kind == "importmap":
            pairs = read_import_map(script.text)
            self._import_map |= dict(pairs)
            self._set_text(script, self._in_import_map(script.text, {raw for _, raw in pairs}))
        elif not source:
            self._imported += [one.specifier for one in imports_of(script.text, self._import_map)]
            self._set_text(script, links.in_module(script.text, import_map=self._import_map))
        elif links.target(source):  # An import map has a say only in imports.
            self._imported.append(source)
            for name in ("src", "integrity", "crossorigin"):
                self._remove(script, name)
            self._set_text(script, f"import {script_json(links.specifier(source))}")
        else:
            return False
        return True

    def _in_import_map(self, text: str, addresses: set[str]) -> str:
        def rewritten(value: re.Match[str]) -> str:
            if (raw := json.loads(value[2])) not in addresses:
                return value[0]
            return value[1] + script_json(self._links.absolute(raw) if raw[-1] == "/" else self._links.specifier(raw))

        return _JSON_STRING.sub(rewritten, text) if addresses else text

    def _disable(self, script: Element) -> None:
        """Keep a script from running. The page holds its work already, and it would do that again."""
        if location := script.source_location:
            self._remove(script, "type")
            at = self._offset(location.start_tag.start_offset) + len("<script")
            self._edits.append((at, at, ' type="text/plain"'))

    def _set(self, element: Element, name: str, value: str) -> None:
        if value == element.attr(name) or not (span := self._span_of(element, name)):
            return
        if head := _BEFORE_VALUE.match(self._text, *span):
            quote = head[1] or ('"' if _NEEDS_QUOTES.search(value) else "")
            value = value.replace("&", "&amp;").replace("<", "&lt;")
            value = value.replace(quote, escape(quote)) if quote else value
            self._edits.append((head.start(1), span[1], f"{quote}{value}{quote}"))

    def _remove(self, element: Element, name: str) -> None:
        if element.attr(name) is not None and (span := self._span_of(element, name)):
            start, end = span
            is_spaced = self._text[start - 1] == " " and self._text[end : end + 1] in " >\r\n"
            self._edits.append((start - is_spaced, end, ""))

    def _drop(self, element: Element) -> bool:
        if location := element.source_location:
            tag = location.start_tag
            self._edits.append((self._offset(tag.start_offset), self._offset(tag.end_offset), ""))
        return True

    def _set_text(self, element: Element, text: str) -> None:
        if text != element.text and (location := element.source_location) and location.end_tag:
            start, end = self._offset(location.start_tag.end_offset), self._offset(location.end_tag.start_offset)
            if element.namespace is not turbohtml.Namespace.HTML:  # There the parser has resolved references.
                text = escape(text, quote=False)
            self._edits.append((start, end, text.replace("\n", "\r\n") if "\r\n" in self._text[start:end] else text))

    def _span_of(self, element: Element, name: str) -> tuple[int, int] | None:
        span = location.attrs.get(name) if (location := element.source_location) else None
        return (self._offset(span.start_offset), self._offset(span.end_offset)) if span else None

    def _offset(self, parsed: int) -> int:
        return parsed + bisect_left(self._line_ends, parsed)
