"""Starlight, on Astro: `src/content/docs/` holds the pages, and links are URLs, which include the base path."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace

from msgspec.structs import replace as changed

from antcrawl.extract.dialect import github_slug
from antcrawl.model.links import Anchor
from antcrawl.sources.generators.components import ComponentSite, route_pattern
from antcrawl.sources.generators.files import relative, strings, table
from antcrawl.sources.generators.layout import Layout, LayoutSite
from antcrawl.sources.generators.scripts import Computed, first, read_script, values_in
from antcrawl.sources.generators.site import base_path
from antcrawl.support.workspace import Workspace

_ROUTE = re.compile(r"((?:(?!_)[^/]+/)*?)(?:index|(?!_)([^/]+))\.(?:astro|mdx?|html|[jt]s)")
_REWRITES_LINKS = re.compile(r"(?i)relative[\w-]{0,12}links|re(?:mark|hype)[\w-]{0,20}(?:md|markdown|rewrite)-?links")
# Plugins that add pages, each with their URLs unless an option moves them.
_PLUGINS = {
    "starlight-blog": r"(?:/[\w-]+)?/blog(?:/\d*|/(?:tags|authors)/.*|/rss\.xml)?/?",
    "starlight-typedoc": "/api/.*",
    "starlight-changelogs": "/changelog.*",
}


def _typeset_slug(heading: str) -> str:
    """Smart punctuation makes a dash of `--`, and before version 6 Astro drops a hyphen at the end."""
    return github_slug(re.sub("(?<!-)--(?!-)", "", heading)).removesuffix("-")


class Starlight(ComponentSite):
    layout = Layout(
        suffixes=(".md", ".mdx", ".markdown", ".mdoc"),
        partials=("**/_*.*",),
        copies_files=False,
        generated=r"/(?:404(?:\.html|/)?|sitemap[\w-]*\.xml|llms[\w-]*\.txt|(?:_astro|pagefind)/.*)",
        index_names=("index",),
        names="slug",
        url_keys=("slug",),
        draft_key="draft",
        relative_links="url",
        has_fallback=True,
    )
    markdown = replace(LayoutSite.markdown, other_slug=_typeset_slug)
    plain_modules = ("@astrojs/starlight", "astro:")

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        return "@astrojs/starlight" in cls(folder, folder, workspace, cls.layout).script("astro.config")

    def configured(self, layout: Layout) -> Layout:
        script = self.script("astro.config")
        config = read_script(script)
        astro = next((one for one in values_in(config) if isinstance(one, dict) and "integrations" in one), {})
        self._code = self.path_in(self.folder, "".join(strings(astro.get("srcDir"))) or "src")
        base = None if isinstance(astro.get("base"), Computed) else base_path(astro.get("base"))
        generated = [layout.generated, *(urls for name, urls in _PLUGINS.items() if name in script)]
        for options in values_in(first(config, "plugins", beside=("title",))):
            folders = (one for key in ("base", "output", "prefix") for one in strings(table(options).get(key)))
            generated += (re.escape(base_path(one)[:-1]) + "(?:/.*)?" for one in folders if one.strip("./"))
        collections = self.script("src/content.config", "src/content/config")
        if re.search(r"\bgenerateId\b|\bglob\(", collections) and "docsLoader()" not in collections:
            generated.append(".*")  # A loader of the site's own decides the URLs.
        bases = re.findall(r"""\bbase: *["']([\w/-]+)["']""", collections) if "Loader(" in collections else []
        generated += (
            re.escape(base_path(one)[:-1]) + "(?:/.*)?" for one in bases
        )  # A plugin's loader has pages there.
        imported = [read_script(text) for text in self.imported_by(script)] if "redirects" in astro else []
        moves = (pair for one in values_in([astro.get("redirects"), imported]) for pair in table(one).items())
        for old, new in (pair for pair in moves if pair[0].startswith("/")):
            if "[" in old or isinstance(new, Computed):
                generated.append(route_pattern(old) + "/?")
            for link in strings(table(new).get("destination", new)) if "[" not in old else ():
                self.redirects[old] = link.removeprefix((base or "/")[:-1]) or "/"
        is_bare = astro.get("trailingSlash") == "never" or first(astro.get("build"), "format") in ("file", "preserve")
        return changed(
            layout,
            pages=os.path.join(self._code, "content", "docs"),
            static=("".join(strings(astro.get("publicDir"))) or "public",),
            base=base,
            adds_base=bool(
                re.search(r"(?i)re(?:mark|hype)[\w-]{0,20}base|base[\w-]{0,10}(?:links|path)\b.*from", script)
            ),
            generated="|".join(generated),
            ending="" if is_bare else "/",
            source_links=bool(_REWRITES_LINKS.search(script)),
            locales=self._locales(config),
        )

    def routes(self) -> Iterator[tuple[str, str]]:
        folder = os.path.join(self._code, "pages")
        for path in self.walk(folder):
            if route := _ROUTE.fullmatch(relative(path, folder)):
                yield path, f"/{route[1]}{route[2] or ''}"

    def route_of(self, stem: str) -> str:
        return re.sub(r"(^|/)index$", r"\1", super().route_of(stem))  # The name is compared once it is a slug.

    def names_of(self, path: str) -> Iterable[str]:
        return [self.url_of(path).strip("/") or "index"] if self.is_page(path) else []

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        yield from ("_top", "footnote-label")
        yield from super().own_anchors(path, text)

    def _locales(self, config: object) -> tuple[str, ...]:
        """The default comes first. Where code makes the list, the folders that are named like languages are taken."""
        locales, default = first(config, "locales"), "".join(strings(first(config, "defaultLocale")))
        names = [name for name in table(locales) if re.fullmatch(r"[\w-]+", name)]
        if isinstance(locales, Computed):
            folders = self.workspace.listing(os.path.join(self._code, "content", "docs"))
            names = [name for name in folders if re.fullmatch(r"[a-z]{2}(?:-\w{2,4})?", name)]
        return tuple("" if name == "root" else name for name in (default, *names)) if names else ()
