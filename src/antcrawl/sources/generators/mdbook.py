"""mdBook: the chapters that SUMMARY.md lists become `.html` files, and the other files are copied."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cached_property

from antcrawl.extract.dialect import Dialect, Edit
from antcrawl.extract.extractor import Reference
from antcrawl.model.faults import LinkFault
from antcrawl.sources.generators.files import relative, setting, table
from antcrawl.sources.generators.site import Site, Target, split_link, without_base
from antcrawl.support.workspace import Workspace

_CHAPTER = re.compile(r"\][(:]\s*(?:<([^<>\n]+)>|([^()\s]+))")
_INCLUDE = re.compile(r"(?<!\\)\{\{\s*#(?:include|rustdoc_include|playground)\s+([^\s:{}]+)[^{}]*\}\}")
_DEFINITION = re.compile(r"\n(?:[ \t>]*+\n)?([ \t>]*+):(?=[ \t])")
_MARKDOWN_SUFFIX = re.compile(r"^([^#?]*)\.md(?=[#?]|$)")


def _slug(heading: str) -> str:
    return re.sub(r"\s", "-", re.sub(r"[^\w\s-]", "", heading.strip().lower()))


def _smart_slug(heading: str) -> str:
    """A heading's id with smart punctuation. From version 0.5, `--` becomes a dash, which a slug leaves out."""
    return _slug(re.sub("--+", "", heading))


def _definition_lists(text: str) -> Iterator[Edit]:
    """Read a term as an underlined heading, whose id it gets from version 0.5, and its meaning as a list's item."""
    return ((*found.span(), f"\n{found[1]}---\n{found[1]}-") for found in _DEFINITION.finditer(text))


class MdBook(Site):
    built_in_urls = r"/(?:print\.html|toc\.html|404\.html|favicon\.\w+|(?:css|fonts|FontAwesome|theme)/.*)"
    has_router = False
    markdown = Dialect(
        slug=_slug,
        other_slug=_smart_slug,
        heading_ids=True,
        html_headings=True,
        footnote_ids=("footnote-{label}", "{label}"),
    )

    def __init__(self, folder: str, repository: str, workspace: Workspace) -> None:
        super().__init__(folder, repository, workspace)
        config = self.read_config(os.path.join(folder, "book.toml"))
        self.sources = self.path_in(folder, str(setting(config, "book", "src") or "src"))
        site_url = setting(config, "output", "html", "site-url")
        self.base = site_url.rstrip("/") + "/" if isinstance(site_url, str) and site_url.startswith("/") else None
        if setting(config, "output", "html", "definition-lists") is not False:
            self.markdown = replace(self.markdown, syntax=(_definition_lists,))
        self._summary = os.path.join(self.sources, "SUMMARY.md")
        for old, new in table(setting(config, "output", "html", "redirect")).items():
            self.redirects["/" + old.lstrip("/")] = without_base(str(new), self.base or "/")

    def urls_of(self, path: str) -> Iterator[str]:
        url = "/" + relative(path, self.sources)
        if not path.endswith(".md"):
            yield url
        elif path in self._chapters:
            yield re.sub(r"(?i)/readme\.md$", "/index.md", url).removesuffix(".md") + ".html"
            if path == next(iter(self._chapters)):
                yield "/"

    def must_list(self, path: str) -> bool:
        return True

    def find(self, path: str, link: str, element: str) -> Target | None:
        if element == "include" or (path == self._summary and link.endswith(".md")):
            return self.file_at(self.beside(path, split_link(link)[0]))
        page, url = self.page_of(path), _MARKDOWN_SUFFIX.sub(r"\1.html", link)
        target = super().find(page, url, element)
        if target and target.fault is LinkFault.OTHER_SITE and url != link and url.startswith("../"):
            # Another book may have a page of the same name, but a link to it would not name its source.
            nearer = super().find(page, url.removeprefix("../"), element)
            return target._replace(fault=LinkFault.NO_BASE) if nearer and not nearer.fault else target
        return target

    def references(self, path: str, text: str) -> Iterable[Reference]:
        return (Reference(found.start(1), found[1], "include") for found in _INCLUDE.finditer(text))

    def included(self, path: str, text: str) -> Iterable[str]:
        return (self.beside(path, name) for name in _INCLUDE.findall(text) if name.endswith(".md"))

    def shared_state(self, path: str, text: str) -> object:
        return text if path == self._summary else None

    @cached_property
    def _chapters(self) -> dict[str, None]:
        links = _CHAPTER.findall(re.sub(r"(?s)<!--.*?(?:-->|$)", "", self.read(self._summary)))
        return dict.fromkeys(self.path_in(self.sources, split_link(one or other)[0]) for one, other in links)
