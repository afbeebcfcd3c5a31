"""What the sites of JavaScript frameworks share: MDX pages that import and use components, and routes in code."""

import os
import re
from collections.abc import Iterator
from functools import cached_property, lru_cache
from typing import ClassVar

from antcrawl.extract.dialect import blank
from antcrawl.extract.extractor import Reference
from antcrawl.extract.fences import outside_code
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.generators.layout import LayoutSite
from antcrawl.sources.generators.site import Target
from antcrawl.sources.generators.templates import component_anchors
from antcrawl.support.config_patterns import config_pattern

_NOT_PROSE = re.compile(r"\{/\*(?:[^*]++|\*(?!/))*+(?:\*/)?|[={] ?`(?!`)(?:[^`\\]++|\\.)*+`", re.DOTALL)
_IMPORT = re.compile(r"""^import\s([^;'"]{1,500}?)\bfrom\s*["']([^"'\n?]+)""", re.MULTILINE)
_TAG = re.compile(r"""<([A-Z][\w.]*+)((?:[^<>"'{]++|"[^"]*+"|'[^']*+'|\{(?:[^{}]++|\{[^{}]*+\})*+\}){0,100}+)>""")
_ATTRIBUTE = re.compile(r"""([\w-]+)=(?:"([^"]*)"|'([^']*)')|\{(?:[^{}]++|\{[^{}]*+\})*+\}""")
_PICTURE = re.compile(r"(?:\.{0,2}/|https?://)[^?#]*\.(?:png|jpe?g|gif|svg|webp|avif|mp4|webm|mov)(?:[?#].*)?", re.I)
_PICTURE_ATTRIBUTES = ("src", "img", "image", "icon", "poster", "logo", "lightSrc", "darkSrc")
_BARE_LINK = re.compile(r"(?!\.{0,2}/|#|\w+:)\S+")
_LINKING = ("Card", "Cards.Card", "LinkCard", "LinkButton", "Tile")  # Their `href` is surely a link.
_CHECKED_IMPORT = re.compile(r"\.(?:mdx?|png|jpe?g|gif|svg|webp|avif)$")
# Icons, and the packages that embed a video or a post, make no headings.
_SHOWS_MEDIA = re.compile(r"icon|^(?![.~#]|@/).*\b(?:astro-embed|youtube|vimeo|tweet|player)\b", re.IGNORECASE)
_SCRIPT_ENDINGS = ("", ".tsx", ".jsx", ".ts", ".js", "/index.tsx", "/index.jsx", "/index.ts", "/index.js")
_SHARED_COMPONENTS = ("mdx-components", "src/mdx-components", "components/mdx", "src/components/mdx", "theme.config")
_TAKES_ALL = re.compile(r"/\[\[?\.\.\.\w+\]\]?/?")
_PARAMETER = re.compile(r"(/?)(\[\[?\.\.\.\w+\]\]?)|\[\w+\]|(.)")


class ComponentSite(LayoutSite):
    """A site whose pages may be MDX. A subclass names the files of its framework's routes in `routes`."""

    plain_modules: ClassVar[tuple[str, ...]] = ()  # The components of these packages make no ids of their own.
    plain_components: ClassVar[str] = ""  # This pattern matches the like components that need no import.

    def routes(self) -> Iterator[tuple[str, str]]:
        """Each file of code that answers a URL, with that URL. It may hold parameters, such as `[id]`."""
        return iter(())

    def owns(self, path: str) -> bool:
        """An MDX file that a page imports is shown by the site, wherever in its folder it is."""
        return super().owns(path) or (path.endswith(".mdx") and is_within(path, self.folder) and path in self.includers)

    def files(self) -> Iterator[str]:
        yield from self._routes
        yield from super().files()

    def urls_of(self, path: str) -> Iterator[str]:
        if path not in self._routes:
            yield from super().urls_of(path)
        elif "[" not in self._routes[path]:
            yield self._routes[path]

    def may_generate(self, url: str) -> bool:
        """A route that takes every URL is no sign of more pages in the folders that hold the sources."""
        is_among_pages = self.has_section(f"/{url.split('/')[1]}/")
        routes = (one for route, one in self._dynamic_routes if not (is_among_pages and _TAKES_ALL.fullmatch(route)))
        return super().may_generate(url) or any(one.fullmatch(url.rstrip("/")) for one in routes)

    def find(self, path: str, link: str, element: str) -> Target | None:
        if element == "import":
            return self.file_at(self.module_of(path, link) or path)
        if element == "img" and link.startswith(("@", "~")):  # The bundler knows this alias.
            place = self.module_of(path, link)
            return self.file_at(place) if place else Target(link, fault=LinkFault.GENERATED)
        return super().find(path, link, element)

    def module_of(self, path: str, name: str) -> str | None:
        """The file that an import names. None for a package, or for an alias that leads to no file."""
        if name.startswith("."):
            return self.beside(path, name)
        inner = re.sub(r"^[@~#]?/?", "", name)
        places = (self.path_in(self.folder, start + inner) for start in ("src/", ""))
        return next((one for one in places if any(self.workspace.is_file(one + end) for end in _SCRIPT_ENDINGS)), None)

    def references(self, path: str, text: str) -> Iterator[Reference]:
        if not self.is_mdx(path):
            return
        for found in _imports(text):
            if _CHECKED_IMPORT.search(found[2]) and self.module_of(path, found[2]):
                yield Reference(found.start(2), found[2], "import")
        for name, attributes, _ in tags_in(text):
            for key, (offset, value) in attributes.items():
                if key in _PICTURE_ATTRIBUTES and _PICTURE.fullmatch(value):
                    yield Reference(offset, value, "img", attributes.get("alt", (0, ""))[1])
                elif key == "href" and name in _LINKING and _BARE_LINK.fullmatch(value):
                    yield Reference(offset, value, "a", attributes.get("title", (0, ""))[1])

    def included(self, path: str, text: str) -> Iterator[str]:
        names = (found[2] for found in _imports(text) if found[2].endswith((".md", ".mdx")))
        return filter(None, (self.module_of(path, name) for name in names))

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        return self._anchors_of_components(path, text, set()) if self.is_mdx(path) else iter(())

    def _anchors_of_components(self, path: str, text: str, seen: set[str]) -> Iterator[Anchor]:
        """The anchors that the components in a page, or in another component, may make.

        One from a package is taken to make none if it has children, since it then only wraps what is written.
        """
        imports, is_nested = self._shared_imports | _imported_names(path, text), bool(seen)
        for name, is_empty in sorted({(name.partition(".")[0], is_empty) for name, _, is_empty in tags_in(text)}):
            importer, module = imports.get(name, (path, ""))
            if module.startswith(self.plain_modules) or _CHECKED_IMPORT.search(module) or _SHOWS_MEDIA.search(module):
                continue
            if place := module and self.module_of(importer, module):
                file = next(filter(self.workspace.is_file, (place + end for end in _SCRIPT_ENDINGS)), place)
                if file not in seen:
                    seen.add(file)
                    yield from component_anchors(self.read(file))
                    yield from self._anchors_of_components(file, self.read(file), seen) if is_empty else ()
            elif is_empty and (module or not is_nested) and not re.fullmatch(self.plain_components, name):
                yield from component_anchors("")

    def is_mdx(self, path: str) -> bool:
        return path.endswith(".mdx")

    def script(self, *stems: str) -> str:
        """The texts of the scripts with these names, whatever their suffixes."""
        suffixes = ("mjs", "js", "ts", "mts", "cjs", "tsx")
        return "\n".join(self.read(os.path.join(self.folder, f"{stem}.{end}")) for stem in stems for end in suffixes)

    def imported_by(self, script: str) -> list[str]:
        """The texts of the project's own modules that a config imports. Long lists, as of redirects, are kept there."""
        names = re.findall(r"""(?:\bfrom\s*|\brequire\(|\bimport\()["'](\.[^"'\n]+)""", script)
        stems = (self.path_in(self.folder, re.sub(r"\.m?js$", "", name)) for name in dict.fromkeys(names))
        return ["".join(self.read(stem + end) for end in (*_SCRIPT_ENDINGS, ".mjs", ".cjs")) for stem in stems]

    @cached_property
    def _shared_imports(self) -> dict[str, tuple[str, str]]:
        """The components that every page has without an import of its own."""
        stems = (self.path_in(self.folder, name) for name in _SHARED_COMPONENTS)
        paths = (stem + end for stem in stems for end in _SCRIPT_ENDINGS)
        return {name: one for path in paths for name, one in _imported_names(path, self.read(path)).items()}

    @cached_property
    def _routes(self) -> dict[str, str]:
        return dict(self.routes())

    @cached_property
    def _dynamic_routes(self) -> list[tuple[str, re.Pattern[str]]]:
        return [(url, config_pattern(route_pattern(url))) for url in self._routes.values() if "[" in url]


def route_pattern(url: str) -> str:
    """A pattern for a route such as `/blog/[id]` or `/files/[...path]`, without a slash at its end."""

    def part(found: re.Match[str]) -> str:
        return f"(?:{found[1]}.*)?" if found[2] else re.escape(found[3]) if found[3] else "[^/]+"

    return _PARAMETER.sub(part, url.rstrip("/"))


@lru_cache(maxsize=4)
def tags_in(text: str) -> list[tuple[str, dict[str, tuple[int, str]], bool]]:
    """Each component's name, its literal attributes with their offsets, and whether it has no children."""
    tags = []
    for tag in _TAG.finditer(prose_of(text)) if re.search("<[A-Z]", text) else ():
        written = (one for one in _ATTRIBUTE.finditer(tag.string, *tag.span(2)) if one[1])
        spans = {one[1]: one.span(one.lastindex or 0) for one in written}
        tags.append((tag[1], {key: (start, text[start:end]) for key, (start, end) in spans.items()}, tag[0][-2] == "/"))
    return tags


@lru_cache(maxsize=4)
def prose_of(text: str) -> str:
    """The text with its code, its comments and its template strings blanked."""
    return _NOT_PROSE.sub(lambda found: found[0][0] + blank(found[0][1:]), outside_code(text))


def _imports(text: str) -> list[re.Match[str]]:
    return list(_IMPORT.finditer(prose_of(text))) if _IMPORT.search(text) else []


def _imported_names(path: str, text: str) -> dict[str, tuple[str, str]]:
    """For each name that a file imports, that file and the module."""
    return {name: (path, found[2]) for found in _imports(text) for name in re.findall(r"\w+", found[1])}
