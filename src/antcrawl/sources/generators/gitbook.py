"""GitBook: the files that `SUMMARY.md` lists are pages, and a link names a source file, as it does on GitHub."""

import os
import posixpath
import re
from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from urllib.parse import unquote

from msgspec.structs import replace as changed

from antcrawl.extract.dialect import GITHUB, Edit, github_slug
from antcrawl.extract.extractor import Reference
from antcrawl.extract.fences import outside_code
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.files import setting, strings, table
from antcrawl.sources.generators.layout import Layout, LayoutSite
from antcrawl.sources.generators.site import Target, is_internal, split_link
from antcrawl.sources.generators.templates import hide_tag
from antcrawl.sources.link_forms import written_headings
from antcrawl.support.workspace import Workspace

_CONFIGS = (".gitbook.yaml", ".gitbook.yml")
_ROOT = re.compile(r"""^root: *["']?([^\s"']+)""", re.MULTILINE)
_TAG = re.compile(r"\{%[^{}\n]{0,1000}%\}")
_LINKING_TAG = re.compile(r"""\{% *(content-ref|embed|file|include) +(?:(?:url|src)=)?["']([^"'\n]+)""")
_ITEM = re.compile(
    r"^(?:#{2,} +(?P<group>[^<\n]*)(?:<a [^<>]*?\bid=\"(?P<id>[^\"]*))?|(?P<rule>\*{3,}|-{3,})$"
    r"|(?P<indent>[ \t]*)(?:[-*+] +)?\[.*?\]\((?:<(?P<spaced>[^<>\n]+)>|(?P<link>[^()\s]+)))",
    re.MULTILINE,
)
_TITLE = re.compile(r"""\{% *tab +title=["']([^"\n]+)["']|<summary>(.{1,300}?)</summary>""")
_SRCSET = re.compile(r'<source srcset="([^"\n]*\.gitbook/[^"\n]*)"')
_API = re.compile(r"\{% *(?:openapi|swagger|api-method)")
_BY_ID = re.compile(r"/(?:pages|files|spaces|s|o)/[\w-]{20}")  # The editor writes these, and only it can find them.
_SPELT_OUT = str.maketrans({"&": " and ", "|": " or ", "<": " less than ", ">": " greater than ", "$": "usd"})


def _slug(heading: str) -> str:
    """Keep dots and underscores, spell out some signs, and put `id-` before a digit."""
    words = re.sub(r"['\u2019]", "", heading.lower()).translate(_SPELT_OUT)
    words = re.sub(r"\.-(?=less-than)|(?<=greater-than)-\.", ".", re.sub(r"[^\w.+]+", "-", words))
    return re.sub(r"^(?=\d)", "id-", words.strip("-").rstrip("."))[:100]


def _letters(name: str) -> str:
    return re.sub(r"^id-|[\W_]", "", name)


def _spaced_pictures(text: str) -> Iterator[Edit]:
    """A `srcset` holds one file's path, which may have spaces."""
    return ((*found.span(1), found[1].replace(" ", "%20").replace(",", "%2C")) for found in _SRCSET.finditer(text))


class GitBook(LayoutSite):
    layout = Layout(suffixes=(".md",), base=None, copies_files=False, index_names=("README", "readme"), ending="")
    is_service = True
    # The service is closed and its ids have changed over the years, so GitHub's count too.
    markdown = replace(
        GITHUB,
        slug=_slug,
        other_slug=github_slug,
        prepare=lambda text: _TAG.sub(hide_tag, text),
        syntax=(_spaced_pictures,),
    )

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        """A folder without a config is a space of its own, unless it is the `root` of a config above it."""
        if any(name in workspace.listing(folder) for name in _CONFIGS):
            return True
        above = folder
        while not os.path.exists(os.path.join(above, ".git")) and above != os.path.dirname(above):
            above = os.path.dirname(above)
            texts = (workspace.text(os.path.join(above, name)) for name in _CONFIGS)
            if any(cls.path_in(above, root) == folder for text in texts for root in _ROOT.findall(text)):
                return False
        return "SUMMARY.md" in workspace.listing(folder)

    def configured(self, layout: Layout) -> Layout:
        config = next(filter(None, (self.read_config(os.path.join(self.folder, name)) for name in _CONFIGS)), {})
        root = self.path_in(self.folder, "".join(strings(config.get("root"))))
        self._home, self._summary = (
            self.path_in(root, "".join(strings(setting(config, "structure", key))) or key.upper() + ".md")
            for key in ("readme", "summary")
        )
        self._moved = {f"/{str(old).strip('/')}": str(new) for old, new in table(config.get("redirects")).items()}
        self.makes_own_ids = True
        return changed(layout, pages=root)

    def is_page(self, path: str) -> bool:
        return path in self._listed or (super().is_page(path) and not self.workspace.is_file(self._summary))

    def owns(self, path: str) -> bool:
        is_reused = path.endswith(".md") and path.startswith(os.path.join(self.sources, ".gitbook", "includes"))
        return path == self._summary or is_reused or self.is_page(path)

    def page_urls(self, path: str) -> Iterator[str]:
        yield from [self._listed[path]] if path in self._listed else super().page_urls(path)

    def must_list(self, path: str) -> bool:
        return self.workspace.is_file(self._summary)

    def at_url(self, url: str, fragment: str = "") -> Target:
        if not self.lookup(url) and (moved := self._moved.get(url.rstrip("/"))):
            return self.find(os.path.join(self.sources, "README.md"), moved.lstrip("/"), "a") or Target(moved)
        return super().at_url(url, fragment)

    def find(self, path: str, link: str, element: str) -> Target | None:
        """A link to a file that is no page leads to the repository's host, so it works."""
        if not is_internal(link):
            return None
        address, fragment = split_link(link)
        if not address:
            return self._at_heading(self.page_of(path), fragment)
        place = self.path_from(path, address)
        for one in (place, *([self.path_in(self.repository, address)] if address.startswith("/") else ())):
            if found := next(filter(self.workspace.is_file, (one, os.path.join(one, "README.md"))), None):
                return self._at_heading(found, fragment)
            if self.workspace.is_folder(one):
                return self.file_at(one)
        if _BY_ID.match(address):
            return Target(place, fault=LinkFault.OTHER_SITE)
        is_route = address.startswith("/") and not (posixpath.splitext(address)[1] or address.startswith("/broken/"))
        return self.at_url(address, fragment) if is_route else self.missing(place)

    def references(self, path: str, text: str) -> Iterator[Reference]:
        for found in _LINKING_TAG.finditer(outside_code(text)) if "{%" in text else ():
            yield Reference(found.start(2), found[2], found[1])

    def included(self, path: str, text: str) -> Iterator[str]:
        found = self.references(path, text) if "include" in text else ()
        return (self.path_from(path, one.raw) for one in found if one.element == "include" and is_internal(one.raw))

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        for title in map("".join, _TITLE.findall(text)):
            slug = _slug(re.sub(r"<[^<>]*>", "", title))
            yield from (slug, AnchorPattern(f"{slug}-[0-9]*"))
        if _API.search(text):
            yield AnchorPattern()

    def shared_state(self, path: str, text: str) -> object:
        return text if path == self._summary else None

    def _at_heading(self, path: str, fragment: str) -> Target:
        """A fragment with a heading's letters and other punctuation may be one that the editor wrote."""
        if fragment and self.is_page(path) and f'id="{fragment}"' not in (text := self.read(path)):
            name = unquote(fragment)
            ids = {slug(heading) for heading in written_headings(text) for slug in (_slug, github_slug)}
            if re.sub(r"-\d+$", "", name) not in ids and name not in ids and _letters(name) in map(_letters, ids):
                return Target(path, fault=LinkFault.GENERATED)
        return self.file_at(path, fragment)

    @cached_property
    def _listed(self) -> dict[str, str]:
        """Each page's URL: its group's slug, the names of the pages above it in the summary, and its own name."""
        urls, group = {self._home: "/"}, ""
        above: list[tuple[int, str]] = []  # the indent and the URL of each open item
        for item in _ITEM.finditer(re.sub(r"(?s)<!--.*?(?:-->|$)", "", self.read(self._summary))):
            if item["indent"] is None:
                group, above = "" if item["rule"] else "/" + (item["id"] or _slug(item["group"])), []
                continue
            link, indent = (item["spaced"] or item["link"]).replace("\\", ""), len(item["indent"].expandtabs(4))
            path = self.path_from(self._summary, split_link(link)[0])
            path = os.path.join(path, "README.md") if self.workspace.is_folder(path) else path
            above = [one for one in above if one[0] < indent]
            name = posixpath.basename(self.route_of(path.replace(os.sep, "/").removesuffix(".md")).rstrip("/"))
            url = f"{above[-1][1] if above else group}/{'readme' if path == self._home else name.lower()}"
            above.append((indent, url))
            if is_internal(link) and path.endswith(".md"):
                urls.setdefault(path, url)
        return urls
