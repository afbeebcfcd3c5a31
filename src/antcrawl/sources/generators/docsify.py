"""docsify: a script in `index.html` fetches the Markdown file that a route names, and `?id=` names a heading."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from msgspec.structs import replace as changed

from antcrawl.extract.dialect import Edit
from antcrawl.extract.fences import outside_code
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor
from antcrawl.sources.generators.files import relative, strings, table
from antcrawl.sources.generators.layout import Layout, LayoutSite
from antcrawl.sources.generators.scripts import first, read_script
from antcrawl.sources.generators.site import EXTERNAL, Target, is_internal, split_link
from antcrawl.support.config_patterns import config_pattern
from antcrawl.support.workspace import Workspace

_PUNCTUATION = re.compile(r"""[\u2000-\u206f\u2e00-\u2e7f\\'!"#$%&()*+,./:;<=>?@\[\]^`{|}~]""")
_EMOJI = re.compile(r"[\ufe0f\u2600-\u27bf\u2b00-\u2bff\U0001f000-\U0001faff]")
_OWN_ID = re.compile(r"\n#{1,6} [^\n]*? (:id=([\w%-]+))|\{docsify-ignore(?:-all)?\}")
_HEADING = re.compile(r"^#{1,6} +(.*)", re.MULTILINE)
_WITH_OPTIONS = re.compile(r"""\]\(\s*(\S+)\s+["'][^"'\n]*?:(include|ignore|disabled)\b""")
_MENUS = ("_sidebar.md", "_navbar.md", "_coverpage.md")


def _slug_5(heading: str) -> str:
    lower = re.sub(r"[A-Z]+", lambda letters: letters[0].lower(), _EMOJI.sub("", heading.strip()))
    return re.sub(r"^(?=\d)", "_", re.sub(r"\s", "-", _PUNCTUATION.sub("", re.sub(r"<[^>]+>", "", lower))))


def _slug_4(heading: str) -> str:
    """Version 4 makes the slug of a heading's HTML, with its entities, and keeps emoji."""
    for char, entity in ("&", "amp"), ("'", "39"), ('"', "quot"), ("<", "lt"), (">", "gt"):
        heading = heading.replace(char, entity)
    lower = re.sub(r"[A-Z]+", lambda letters: letters[0].lower(), heading.strip())
    return re.sub(r"^(?=\d)", "_", re.sub(r"[\s-]+", "-", _PUNCTUATION.sub("", lower)))


def _heading_options(text: str) -> Iterator[Edit]:
    for found in _OWN_ID.finditer(text):
        yield (*found.span(1), f"{{#{_slug_5(found[2])}}}") if found[1] else (*found.span(), "")


class Docsify(LayoutSite):
    layout = Layout(suffixes=(".md",), index_names=("README",), ending="")
    markdown = replace(LayoutSite.markdown, slug=_slug_4, other_slug=_slug_5, syntax=(_heading_options,))

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        page = cls(folder, folder, workspace, cls.layout).read(os.path.join(folder, "index.html"))
        return bool(re.search(r"\$docsify\s*=|<script[^<>]*\bdocsify(?:@[\w.]+|\.min\.js|\.js|/lib/)", page))

    def configured(self, layout: Layout) -> Layout:
        page = self.read(os.path.join(self.folder, "index.html"))
        own = (name for name in re.findall(r"""<script[^<>]*src=["']([^"':]+)""", page) if ".min." not in name)
        scripts = "\n".join([page, *(self.read(self.path_in(self.folder, name)) for name in own)])
        config = read_script(
            found[1] if (found := re.search(r"(?s)\$docsify\s*=(.*?)(?:</script|\Z)", scripts)) else ""
        )
        self._is_relative = first(config, "relativePath") is True
        self._home = "".join(strings(first(config, "homepage")))
        self._aliases: list[tuple[re.Pattern[str], str]] = []
        for old, new in table(first(config, "alias")).items():
            if isinstance(new, str):
                with suppress(re.error):
                    self._aliases.append((config_pattern(old.replace("\\\\", "\\")), new))
        self._fallbacks = strings(first(config, "fallbackLanguages"))
        pages = "".join(strings(first(config, "basePath")))
        has_folder = pages and self.workspace.is_folder(self.path_in(self.folder, pages))
        return changed(layout, pages=self.path_in(self.folder, pages) if has_folder else "")

    def find(self, path: str, link: str, element: str) -> Target | None:
        if not is_internal(link):
            return None
        if element != "a":
            return self.file_at(self.beside(self.page_of(path), split_link(link)[0]))
        option = dict(_WITH_OPTIONS.findall(self.read(path))).get(link)
        if option == "include":
            return self.file_at(self.beside(path, split_link(link)[0]))
        if option:
            return Target(path) if option == "disabled" else self._on_host(path, link)
        route = re.sub(r"^(?:\.?/)?#/", "/", link)
        address, fragment = split_link(route)
        fragment = found[1] if (found := re.search(r"[?&]id=([^&#]*)", route)) else fragment
        if not address:
            return Target(self.page_of(path), fragment)
        starts = ["/" + posixpath.dirname(relative(self.page_of(path), self.sources)) + "/", "/"]
        if address.startswith("/") or not self._is_relative:
            # Where the site is the whole repository, many of its files are written for GitHub.
            starts = starts[::-1] if self.sources == self.repository and not address.startswith("/") else ["/"]
        elif not path.endswith(_MENUS):  # A menu is shown beside pages of any folder.
            del starts[1]
        targets = [self._at_route(start + address, fragment) for start in starts]
        return next((one for one in targets if not one.fault), targets[0])

    def find_in_html(self, path: str, link: str, element: str) -> Target | None:
        """A tag is left as it is, so a browser reads its link from `index.html`."""
        if re.match(r"(?:\.?/)?#", link):
            return self.find(path, link, "a")
        return self._on_host(path, link) if is_internal(link) else None

    def included(self, path: str, text: str) -> Iterator[str]:
        found = _WITH_OPTIONS.findall(outside_code(text)) if ":include" in text else []
        return (self.beside(path, name) for name, option in found if option == "include" and name.endswith(".md"))

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        """Version 5 makes the slug of a heading as it is written, with the addresses of its links."""
        return (_slug_5(heading) for heading in _HEADING.findall(text) if "](" in heading or "<!--" in heading)

    def _on_host(self, path: str, link: str) -> Target:
        address = split_link(link)[0]
        places = (self.path_in(self.folder, address), self.beside(path, address))
        if found := next(
            filter(self.workspace.exists, places[: 1 + (self.sources == self.repository or address.startswith("./"))]),
            None,
        ):
            return self.file_at(found)
        return Target(places[0], fault=LinkFault.OTHER_SITE) if address.startswith("/") else self.file_at(places[0])

    def _at_route(self, route: str, fragment: str) -> Target:
        route = re.sub("/+", "/", route).removesuffix(".md")
        for old, new in self._aliases:
            if found := old.fullmatch(route):
                route = new
                for number, text in enumerate(found.groups(""), 1):
                    route = route.replace(f"${number}", text)
                break
        name = route + "README" * route.endswith("/")
        name = self._home if self._home and name == "/README" else name
        if EXTERNAL.match(name):
            return Target(name if name.endswith(".md") else name + ".md")
        language, _, rest = name.lstrip("/").partition("/")
        # A browser ignores a step above the root of a host.
        names = [name, posixpath.normpath("/" + name), *([rest] if language in self._fallbacks else [])]
        places = [self.path_in(self.sources, one) + end for one in names for end in (".md", "")]
        if source := next(filter(self.workspace.is_file, places), None):
            return self.file_at(source, fragment if source.endswith(".md") else "")
        if self.sources == self.repository and self.workspace.is_folder(folder := self.path_in(self.sources, route)):
            return Target(folder)
        return self.missing(places[1] if posixpath.splitext(name)[1] else places[0])
