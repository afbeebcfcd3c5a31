"""GitHub wikis and Obsidian vaults, where a link names a page wherever its file is, in either letter case."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from unicodedata import normalize
from urllib.parse import quote, unquote

from antcrawl.extract.dialect import GITHUB, Dialect, blank
from antcrawl.extract.markdown.syntax import label_first_wikilinks, wikilinks
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor
from antcrawl.sources.generators.files import relative
from antcrawl.sources.generators.layout import Layout, LayoutSite
from antcrawl.sources.generators.site import Target, is_internal, split_link
from antcrawl.support.workspace import Workspace

_BLOCK_ID = re.compile(r"(?<![^\s\])])\^[A-Za-z\d-]+(?=[ \t]*$)", re.MULTILINE)
_COMMENT_OR_CODE = re.compile(r"(`+).*?\1|%%.*?%%", re.DOTALL)
_OTHER_PROGRAM = re.compile(r"[a-z][a-z\d+.-]*:(?! )|//")
_PROJECT_FILE = re.compile(r"\.\./(?!.*\b(?:blob|tree|raw|blame|releases|actions|archive|wiki)/).*\.[a-z]\w{0,4}")
_OF_THE_WIKI = re.compile(r"^(?:\./|\.\./wiki/|wiki/)")


def _words(heading: str) -> str:
    """Obsidian compares headings by their words, so a link may keep or leave out the punctuation."""
    return " ".join(re.sub(r"""[!"#$%&()*+,.:;<=>?@^`{|}~/\[\]\\_]""", " ", heading).lower().split())


def _without_comments(text: str) -> str:
    return _COMMENT_OR_CODE.sub(lambda found: found[0] if found[1] else blank(found[0]), text) if "%%" in text else text


class _Wiki(LayoutSite):
    """A site whose links give only the end of a file's path."""

    def name_key(self, name: str) -> str:
        """What a file's name and the links that name it have in common."""
        stem, suffix = posixpath.splitext(name := normalize("NFC", name).lower())
        return stem if suffix in self.page_suffixes else name

    def named(self, path: str, name: str) -> str | None:
        """The file whose path ends in a name that the page at `path` gives. Of several, the nearest counts."""
        key = self.name_key(name)
        files = self._by_name.get(posixpath.basename(key), {})
        exact = (
            self.name_key(relative(one, self.sources))
            for one in (self.beside(path, name), self.path_in(self.sources, name))
        )
        ending = (one for one in files if one.endswith("/" + key))
        nearest = sorted(ending, key=lambda one: -len(os.path.commonpath([files[one], path])))
        return next((files[one] for one in (*exact, *nearest) if one in files), None)

    @cached_property
    def _by_name(self) -> dict[str, dict[str, str]]:
        """The files by the `name_key` of their names, and then by that of their paths."""
        found: dict[str, dict[str, str]] = {}
        for path in filter(self.has_url, self.files()):
            key = self.name_key(relative(path, self.sources))
            found.setdefault(posixpath.basename(key), {})[key] = path
        return found


class Obsidian(_Wiki):
    layout = Layout(suffixes=(".md",), index_names=(), ending="")
    markdown = Dialect(slug=_words, bare_urls=True, math=True, prepare=_without_comments, syntax=(wikilinks,))
    is_editor = True

    def find(self, path: str, link: str, element: str) -> Target | None:
        name, *headings = (unquote(part).strip() for part in link.split("#"))
        if _OTHER_PROGRAM.match(link) or "{{" in link or "<%" in link:
            return None
        if not (found := self.named(path, name) if name else path):
            place = self.path_from(path, name)
            if self.workspace.exists(place):  # This is a folder, or lies outside the vault.
                return self.file_at(place)
            return self.missing(place if re.search(r"\.[a-z]\w{1,5}$", name) else place + ".md")
        last = headings[-1] if headings and found.endswith(".md") else ""
        return Target(found, quote(last.lower() if last.startswith("^") else _words(last)))

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        return (name.lower() for name in _BLOCK_ID.findall(text))


class GitHubWiki(_Wiki):
    layout = Layout(
        suffixes=(
            ".md",
            ".markdown",
            ".rst",
            ".adoc",
            ".asciidoc",
            ".textile",
            ".mediawiki",
            ".org",
            ".rdoc",
            ".creole",
        ),
        ending="",
    )
    markdown = replace(GITHUB, syntax=(label_first_wikilinks,))

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        """Whether a folder with a home page is a wiki: it has a wiki's name, or a wiki's sidebar or footer."""
        names = workspace.listing(folder)
        has_parts = "_Sidebar.md" in names or "_Footer.md" in names
        return ".obsidian" not in names and (
            has_parts or bool(re.search(r"(?i)(?:^|[.-])wiki$", os.path.basename(folder)))
        )

    def route_of(self, stem: str) -> str:
        return posixpath.basename(stem).replace(" ", "-")

    def name_key(self, name: str) -> str:
        return super().name_key(name).replace(" ", "-")

    def find(self, path: str, link: str, element: str) -> Target | None:
        address, fragment = split_link(link)
        name = _OF_THE_WIKI.sub("", unquote(link.partition("#")[0])).rstrip("/")
        # A title may hold a question mark, a colon or a slash. The last is a hyphen in its file's name.
        for one in (name, name.replace("/", "-"), _OF_THE_WIKI.sub("", address)) if name and "//" not in link else ():
            # A page's URL has no folders, though its raw file's has.
            if (found := self.named(path, one)) and not (
                "/" in one and self.is_page(found) and not found.endswith(one)
            ):
                return Target(found, self._id_in(found, fragment))
        if not is_internal(link):
            return None
        if not address or name in ("", ".", "../wiki"):
            return Target(path, self._id_in(path, fragment)) if not address else Target(self.sources)
        # A wiki that is kept in its project's repository is also read there, where such a link names a file.
        names_file = self.sources != self.repository and _PROJECT_FILE.fullmatch(address)
        if address.startswith(("/", "../")) and not (names_file or self.workspace.exists(self.beside(path, address))):
            return Target(address, fault=LinkFault.OTHER_SITE)  # It leads to the repository's other pages on GitHub.
        place = self.beside(path, name)
        if self.workspace.exists(place) or name in ("_pages", "_history", "_new"):
            return self.file_at(place if name[0] != "_" else self.sources)
        return self.missing(
            place if re.search(r"\.[a-z]\w{1,3}$", name) else self.beside(path, name.replace(" ", "-") + ".md")
        )

    def _id_in(self, path: str, fragment: str) -> str:
        """A heading may be named by its text, or in either letter case. An id in HTML keeps its case."""
        if re.search(rf"""\b(?:id|name)=["']?{re.escape(fragment)}["'\s>]""", self.read(path)):
            return fragment
        return self.markdown.slug(fragment) if " " in fragment else fragment.lower()
