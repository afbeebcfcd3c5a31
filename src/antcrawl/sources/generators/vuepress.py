"""VuePress: each Markdown file beside or below `.vuepress/` is a page, and a README is its folder's."""

import os
import re
from collections.abc import Iterator
from dataclasses import replace

from msgspec.structs import replace as changed

from antcrawl.extract.extractor import Reference
from antcrawl.extract.fences import outside_code
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor
from antcrawl.sources.generators.files import strings, table
from antcrawl.sources.generators.layout import NAVIGATING, Layout, LayoutSite
from antcrawl.sources.generators.scripts import first, read_script, values_in
from antcrawl.sources.generators.site import Target, base_path, split_link, without_base
from antcrawl.sources.generators.templates import component_anchors
from antcrawl.sources.generators.vitepress import VitePress

_INCLUDE = re.compile(r"<!--\s*@include:\s*([^\s#{@][^\s#{]*?)(?:[#{][^>\n]*)?\s*-->|!!! *include\(([^()\n]+)\) *!!!")
_VERSION_1 = re.compile(r'"vuepress": *"[~^]?[01]\.')
_COMPONENT = re.compile(r"^<(?!Badge)([A-Z]\w+)\b[^<>]*/>[ \t]*$", re.MULTILINE)
_OF_A_BLOG = r"(?:/[\w-]+)?/(?:tags?|categor(?:y|ies)|timeline|article|archives|star)(?:/.*)?"


class VuePress(LayoutSite):
    layout = Layout(
        static=(".vuepress/public",),
        suffixes=(".md",),
        copies_files=False,
        generated=r"/(?:404\.html|sitemap\.xml|robots\.txt|llms[\w-]*\.txt|(?:[\w-]+/)?(?:rss|atom|feed)\.\w+)",
        index_names=("index", "README", "readme", "Readme"),
        ending=".html",
        url_keys=("permalink",),
        alias_keys=("redirectFrom",),
    )
    markdown = VitePress.markdown

    def configured(self, layout: Layout) -> Layout:
        stems = (".vuepress/config", ".vuepress/theme", "vuepress.config", "../vuepress.config")
        script = "\n".join(
            self.read(self.path_in(self.folder, f"{stem}.{end}")) for stem in stems for end in ("ts", "js", "mjs")
        )
        config = read_script(script)
        self._base = base_path(first(config, "base"))
        self.makes_own_ids = "slugify" in script
        self._has_catalogs = bool(re.search("theme-hope|catalog", script))  # These list a folder that has no README.
        moved = table(first(config, "config")).items() if "redirect" in script else ()
        self.redirects = {old: new for old, new in moved if old.startswith("/") and isinstance(new, str)}
        for one in (one for one in values_in(first(config, "redirectors")) if "alternative" in table(one)):
            for name in strings(one["alternative"])[:1]:
                self.redirects[base_path(one.get("base"))] = base_path(one.get("base")) + name
        if any(_VERSION_1.search(self.read(self.path_in(self.folder, f"{up}package.json"))) for up in ("", "../")):
            self.markdown = replace(self.markdown, repeat="{0}-{2}")
        patterns = strings(first(config, "pagePatterns") or first(config, "patterns"))
        generated = [layout.generated, _OF_A_BLOG if re.search("blog|vdoing|reco", script) else ""]
        generated.append(
            ".*" if re.search(r"\bpermalink(?:Pattern)?: *['\"][^'\"]*:|createPage\(|additionalPages", script) else ""
        )
        return changed(
            layout, partials=tuple(one[1:] for one in patterns if one[:1] == "!"), generated="|".join(generated)
        )

    def may_generate(self, url: str) -> bool:
        return super().may_generate(url) or (
            self._has_catalogs and self.workspace.is_folder(self.path_in(self.sources, url))
        )

    def find(self, path: str, link: str, element: str) -> Target | None:
        address = split_link(link)[0]
        if address.startswith(("@", "~")):  # The bundler knows this alias.
            place = self.path_in(self.sources, address.removeprefix("@source"))
            return self.file_at(place) if address.startswith("@source/") else Target(address, fault=LinkFault.GENERATED)
        if element == "include":
            return self.file_at(self._included_file(path, address))
        if address and re.search(rf"@\[code[^\]]*\]\({re.escape(link)}", self.read(path)):
            return self.file_at(self.beside(path, address))
        if element in NAVIGATING and address and "://" not in link:
            link = re.sub(r"#(?=\d)", "#_", link)
        return super().find(path, without_base(link, self._base), element)

    def references(self, path: str, text: str) -> Iterator[Reference]:
        for found in _INCLUDE.finditer(outside_code(text)) if _INCLUDE.search(text) else ():
            yield Reference(found.start(found.lastindex or 0), found[1] or found[2], "include")

    def included(self, path: str, text: str) -> Iterator[str]:
        return (self._included_file(path, one.raw) for one in self.references(path, text))

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        for name in set(_COMPONENT.findall(outside_code(text) if _COMPONENT.search(text) else "")):
            yield from component_anchors(self.read(os.path.join(self.folder, ".vuepress", "components", f"{name}.vue")))

    def _included_file(self, path: str, name: str) -> str:
        """markdown-it-include starts from a folder that the config gives it."""
        has_own_root = f"include({name})" in self.read(path)
        tops = (self.sources, os.path.dirname(self.sources)) if has_own_root else ()
        places = [*(self.path_in(top, name) for top in tops), self.beside(path, name)]
        return next(filter(self.workspace.is_file, places), places[0])
