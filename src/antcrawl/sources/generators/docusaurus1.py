"""Docusaurus 1: `website/siteConfig.js` publishes `docs/`. A link names a source, from its page or from `docs/`."""

import os
import posixpath
import re
from collections.abc import Iterator

from msgspec.structs import replace as changed

from antcrawl.extract.dialect import github_slug
from antcrawl.model.links import Anchor
from antcrawl.sources.generators.files import relative, strings
from antcrawl.sources.generators.layout import Layout, LayoutSite
from antcrawl.sources.generators.scripts import first, read_script
from antcrawl.sources.generators.site import Target, base_path, is_internal, split_link
from antcrawl.support.workspace import Workspace

_HEADING = re.compile(r"^#{1,6} +(.*[]>].*)", re.MULTILINE)


class Docusaurus1(LayoutSite):
    layout = Layout(
        static=("static",),
        suffixes=(".md",),
        generated=r"/(?:|index\.html|sitemap\.xml|(?:blog|css|js)(?:/.*)?)",
        index_names=(),
        ending=".html",
        relative_links="url",
        bundles_images=False,
    )
    names_pages = True

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        """Other sites have a siteConfig.js too."""
        return "headerLinks" in cls(folder, folder, workspace, cls.layout).read(os.path.join(folder, "siteConfig.js"))

    def configured(self, layout: Layout) -> Layout:
        script = self.read(os.path.join(self.folder, "siteConfig.js"))
        config = read_script(script)
        self.makes_own_ids = "slugPreprocessor" in script
        url = base_path([*strings(first(config, "docsUrl")), "docs"][0])
        versions = sorted(self.workspace.listing(os.path.join(self.folder, "versioned_docs")), reverse=True)
        own = (os.path.basename(path).partition(".")[0] for path in self.walk(os.path.join(self.folder, "pages")))
        generated = [
            layout.generated,
            *(rf"(?:/[\w-]+)?/{re.escape(name)}(?:\.html|/)?" for name in own),
            rf"{re.escape(url)}(?:[a-z]{{2}}(?:-\w+)?|next|v?\d[\w.-]*)/.*",  # in another language or version
        ]
        return changed(
            layout,
            pages="../" + [*strings(first(config, "customDocsPath")), "docs"][0],
            url=url,
            more_pages=tuple((f"versioned_docs/{one}", f"{url}{one.removeprefix('version-')}/") for one in versions),
            base=next(map(base_path, strings(first(config, "baseUrl"))), None),
            generated="|".join(generated),
        )

    def urls_of(self, path: str) -> Iterator[str]:
        if self.is_page(path):
            yield from (f"{self.sections[self.section_of(path) or '']}{name}.html" for name in self.names_of(path))
        elif self._static_folder_of(path) or relative(path, self.sources).startswith("assets/"):
            yield from super().urls_of(path)

    def likely_urls_of(self, path: str) -> Iterator[str]:
        """The newest version has the URLs without one, and shows each page that an older version has."""
        is_versioned = self.section_of(path) != self.sources
        return (f"{self.prefix}{name}.html" for name in self.names_of(path) if is_versioned)

    def names_of(self, path: str) -> Iterator[str]:
        if self.is_page(path):
            matter, (folder, name) = self.matter_of(path), posixpath.split(self._name_of(path))
            yield posixpath.join(folder, str(matter.get("original_id") or matter.get("id") or name[: -len(".md")]))

    def find(self, path: str, link: str, element: str) -> Target | None:
        address, fragment = split_link(link)
        if not is_internal(link) or not self.is_page(path):
            return super().find(path, link, element)
        if address.startswith("assets/"):
            return self.file_at(self.path_in(self.sources, address))
        if address.endswith(".md"):  # A version holds only the pages that changed in it.
            names = (self._name_of(self.beside(path, address)), address)
            folders = (self.section_of(path) or self.sources, *self.sections)
            places = (self.path_in(folder, name) for folder in folders for name in names)
            if found := next(filter(self.workspace.is_file, places), None):
                return Target(found, fragment) if self.is_page(found) else self.missing(found)
        target = super().find(path, link, element)
        if target and target.fault and self.section_of(path) != self.sources:
            return super().find(self.path_in(self.sources, self._name_of(path)), link, element)
        return target

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        """An id is made of a heading as it is written, with its tags and the addresses of its links."""
        return (github_slug(heading.strip()) for heading in _HEADING.findall(text))
