"""Hugo. Its templates are never run, only searched for signs of what they do."""

import os
import posixpath
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from functools import cache, cached_property
from urllib.parse import unquote

from antcrawl.extract.extractor import Reference
from antcrawl.extract.front_matter import split_front_matter
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.files import is_within, relative, setting, strings, tables, walk, with_languages
from antcrawl.sources.generators.hugo_config import HugoMount, languages_of, mounts_of, read_hugo_config, themes_of
from antcrawl.sources.generators.hugo_content import Content, HugoPage
from antcrawl.sources.generators.hugo_markup import Layouts, goldmark, json_matter, shortcodes, term_ids
from antcrawl.sources.generators.site import Site, Target, base_path, is_internal, split_link
from antcrawl.sources.generators.templates import computed_headings, is_in_link
from antcrawl.support.workspace import Workspace

_BUILT_IN = re.compile(r"(.*/)(?:index\.(?:xml|json)|sitemap\.xml|robots\.txt|404\.html|page/\d+/?|_print/?)")
_THEME_FILES = ("*.css", "*.js", "*.woff2", "/favicon*")


class Hugo(Site):
    page_suffixes = (".md", ".markdown", ".mdown", ".html", ".htm")
    has_router = False
    alias_keys = ("aliases",)
    rewrites_html = False  # Render hooks see only Markdown's own links.

    def __init__(self, folder: str, repository: str, workspace: Workspace) -> None:
        super().__init__(folder, repository, workspace)
        self._config = read_hugo_config(folder, repository, workspace)
        self._mounts = mounts_of(folder, self._config, workspace)
        self._sources = {kind: {one.source for one in self._mounted(kind)} for kind in ("content", "layouts", "static")}
        self.markdown = goldmark(self._config)
        self._resolves, self._anchors_in = cache(self._find_whether_resolves), cache(self.anchors_of)
        self.base = self._base = base_path(self._config.get("baseurl"))
        self.published_at = str(self._config.get("baseurl"))
        themes = themes_of(folder, self._config, workspace)
        self._lacks_theme = not all(self.workspace.is_folder(os.path.join(theme, "layouts")) for theme in themes)

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        """Whether the folder is Hugo's. Many other programs have a config.toml."""
        names = workspace.listing(folder)
        if any(name.startswith("hugo.") for name in names):
            return "theme.toml" not in names
        configs = [os.path.join(folder, name) for name in names if name.startswith("config.")]
        configs += walk(os.path.join(folder, "config", "_default"), folder, workspace)
        return any(re.search(r"(?i)\bbaseurl\b", Site(folder, folder, workspace).read(one)) for one in configs)

    def owns(self, path: str) -> bool:
        """A file that is mounted by itself, such as a README, is written for GitHub."""
        kinds = ("content", "layouts", "static") if path.endswith(".html") else ("content", "layouts")
        folders = [source for kind in kinds for source in self._sources[kind] if source != path]
        folders += [os.path.join(self.folder, "themes")] * ("/layouts/" in path)
        return path.endswith(self.page_suffixes) and any(is_within(path, folder) for folder in folders)

    def files(self) -> Iterator[str]:
        yield from self._static
        yield from self._content.sections
        yield from self._content.resources
        yield from self._content.pages

    def urls_of(self, path: str) -> Iterator[str]:
        content = self._content
        if path in self._static:
            yield from self._static[path]
        elif path in content.resources:
            yield from content.urls_of_resource(content.resources[path])
        elif path in content.sections:
            for section in content.sections[path]:
                yield from (content.url_of(section), *content.ways_home(section))
        elif (page := content.pages.get(path)) and content.is_published(page):
            yield content.url_of(page)
            yield from map(content.url_of, content.copies.get(path, ()))
            if not self._config.get("disablealiases"):
                yield from content.aliases_of(page, content.prefix_of(page.language))
            yield from content.ways_home(page)

    def likely_urls_of(self, path: str) -> Iterator[str]:
        """Older versions give an alias no language's prefix, and no `.html` for `uglyURLs`.

        With `disableAliases`, a template may still write the aliases as rules for the host.
        """
        content = self._content
        if self._config.get("disablealiases") and not self._lists_aliases:
            return
        if (page := content.pages.get(path)) and content.is_published(page):
            for one in (page, *content.copies.get(path, ())):
                yield from content.aliases_of(one, content.prefix_of(one.language))
            for alias in content.aliases_of(page, ""):
                yield from (alias, alias.removesuffix(".html") + "/") if content.is_ugly(page) else [alias]

    def draft_url(self, path: str) -> str | None:
        content = self._content
        if path in content.resources:
            return next(content.urls_of_resource(content.resources[path], in_drafts=True), None)
        page = content.pages.get(path)
        return content.url_of(page) if page and content.is_draft(page) else None

    def language_prefix(self, url: str) -> str:
        prefixes = map(self._content.prefix_of, languages_of(self._config))
        return next((prefix for prefix in prefixes if prefix and url.startswith(prefix + "/")), "")

    def usual_paths(self, url: str) -> Iterator[str]:
        languages = ("", languages_of(self._config)[0])
        mounts = (one for one in self._mounts if one.target == "content" and one.language in languages)
        return (self.path_in(mount.source, url) for mount in mounts)

    def url_of(self, path: str) -> str:
        page = self._content.pages.get(path)
        return self._content.url_of(page) if page else super().url_of(path)

    def may_generate(self, url: str) -> bool:
        if (built_in := _BUILT_IN.fullmatch(url)) and (self.lookup(built_in[1]) or self.may_generate(built_in[1])):
            return True
        if url.removesuffix("index.html").rstrip("/") in self._taxonomy_urls:
            return True
        is_made = url.rstrip("/") in self._placeholder_urls or any(
            fnmatchcase(url.rstrip("/"), pattern) for pattern in self._generated_urls
        )
        name = url + "index.md" * url.endswith("/")
        folders = filter(
            self.workspace.is_folder, (one.source for one in self._mounts if one.target in ("content", "static"))
        )
        is_ignored = any(self._is_left_to_build(self.path_in(folder, name)) for folder in folders)
        return is_made or is_ignored or posixpath.splitext(url)[0] in self._asset_stems

    def has_known_ids(self, path: str) -> bool:
        """Whether the ids are known. Before version 0.60, Hugo read Markdown with Blackfriday, whose ids differ."""
        handler = setting(self._config, "markup", "defaultmarkdownhandler") or "goldmark"
        return handler == "goldmark" and "blackfriday" not in self._config and not self._layouts.makes_own_ids

    def expand(self, path: str, raw: str, element: str) -> str:
        if "{{" not in raw:
            return raw
        page = self._content.pages.get(path)
        for code in reversed(list(shortcodes(raw))):
            if page and code.name == "param" and (name := code.first("0")):
                value = self._content.parameter(page, name[1])
                raw = raw[: code.start] + value + raw[code.end :] if value else raw
        return raw

    def translations_of(self, path: str, new_path: str) -> Iterator[tuple[str, str]]:
        default, *others = self._content.languages
        return with_languages(path, new_path, default, others if path in self._content.pages else ())

    def find(self, path: str, link: str, element: str) -> Target | None:
        page = self._content.pages.get(path)
        if element in ("ref", "include"):
            return self._ref(path, link)
        if "{{" in link and (code := next(shortcodes(link), None)):
            named = code.first("0", "path")
            if code.start or code.name not in ("ref", "relref") or not named:
                return None
            language, fragment = code.first("lang"), link[code.end :].partition("#")[2]
            return self._ref(path, named[1] + f"#{fragment}" * bool(fragment), language[1] if language else "")
        if not is_internal(link):
            return None
        if not link.startswith("/") and path not in self._static:
            if link in self._layouts.link_keywords or page is None:
                return Target(self.path_in(self.sources, split_link(link)[0]), fault=LinkFault.GENERATED)
            if not self._content.is_published(page) and not self._content.is_draft(page):
                return self._link_in_part(page, link, element)
        return (page and self._hooked(page, link, element)) or self._as_written(path, link, element)

    def references(self, path: str, text: str) -> Iterator[Reference]:
        for code in shortcodes(text) if path in self._content.pages else ():
            template = self._layouts.shortcodes.get(code.name)
            if code.name in ("ref", "relref"):
                if (named := code.first("0", "path")) and not is_in_link(text, code.start) and not code.first("lang"):
                    yield Reference(*named, "ref")
            elif template and "GetPage" in template and (named := self._layouts.included_name(code)):
                yield Reference(*named, "include")
            else:
                is_figure = code.name == "figure" and template is None
                for key in ("src", "link", "href", "url"):
                    offset, value = code.arguments.get(key, (0, ""))
                    if value and (is_figure or value.startswith(("http://", "https://"))):
                        yield Reference(offset, value, code.name, (code.first("alt") or (0, ""))[1] * (key == "src"))

    def included(self, path: str, text: str) -> Iterator[str]:
        for _, name in filter(None, map(self._layouts.included_name, shortcodes(text))):
            page = self._content.get_page(self._content.pages.get(path), name)
            folders = (os.path.dirname(path), self.folder, *(mount.source for mount in self._mounted("content")))
            paths = [page.path] if page else (self.path_in(folder, name) for folder in folders)
            yield from list(filter(self.workspace.is_file, paths))[:1]

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        yield from self._layouts.ids
        yield from computed_headings(text)
        if (page := self._content.pages.get(path)) and self._is_filled(page, text):
            yield AnchorPattern()
        if setting(self._config, "markup", "goldmark", "parser", "autodefinitiontermid"):
            yield from term_ids(text, self.markdown.slug)
        for code in shortcodes(text):
            yield from self._layouts.anchors_of(code)

    def shared_state(self, path: str, text: str) -> object:
        return json_matter(text)[0] or None

    def _is_filled(self, page: HugoPage, text: str) -> bool:
        """Tell whether a layout writes the page's sections: the page is a stub, or names a layout that does."""
        start = matter.end if (matter := split_front_matter(text)) else json_matter(text)[1]
        named = strings([page.matter.get("layout"), page.matter.get("type")])
        return bool(start and not text[start:].strip()) or any(map(self._layouts.may_fill, named))

    def _mounted(self, kind: str) -> list[HugoMount]:
        return [mount for mount in self._mounts if mount.target.partition("/")[0] == kind]

    def _files_of(self, kind: str) -> dict[str, str]:
        """Each mounted file of a kind, with its path among them. The site's own come before a theme's."""
        return dict(self._mounted_files(kind))

    def _mounted_files(self, kind: str) -> Iterator[tuple[str, str]]:
        for mount in self._mounted(kind):
            for path in [mount.source] if self.workspace.is_file(mount.source) else self.walk(mount.source):
                yield path, posixpath.normpath(f"{mount.target}/{relative(path, mount.source)}").removeprefix(kind)

    def _ref(self, path: str, link: str, language: str = "") -> Target:
        address, fragment = split_link(link)
        if not address:
            return Target(self.includers.get(path, path), fragment)
        if found := self._content.get_page(self._content.pages.get(path), address, language):
            return Target(found.path, fragment, LinkFault.NOT_PUBLISHED if self._content.is_draft(found) else None)
        url = "/" + address.strip("/").removesuffix(".md")
        missing = self.path_from(path, address)
        return Target(missing, fault=LinkFault.GENERATED if self.may_generate(url) else LinkFault.NO_PAGE)

    def _as_written(self, path: str, link: str, element: str) -> Target | None:
        is_rebased = self._config.get("canonifyurls") or self._config.get("relativeurls")
        return super().find(path, self._base + link[1:] if is_rebased and link.startswith("/") else link, element)

    def _link_in_part(self, part: HugoPage, link: str, element: str) -> Target | None:
        """A relative link in a file that is shown only within other pages."""
        if hooked := self._hooked(part, link, element):
            return hooked
        if link.startswith("#") and link[1:] in self._anchors_in(part.path):
            return Target(part.path, link[1:])
        # If no page includes it by name, the bundle or section round it most likely does.
        bundle = self._content.bundle_of(part.language, part.name) or part
        return self._as_written(self.includers.get(part.path, bundle.path), link, element)

    def _hooked(self, page: HugoPage, link: str, element: str) -> Target | None:
        """Where a render hook, or the `figure` shortcode, would send a link that names a page or a resource."""
        address, fragment = split_link(link)
        hook = {"a": "link", "img": "image"}.get(element)
        resolves = self._resolves(hook) if hook else element == "figure"
        if not address or resolves is False or not page.path.endswith(self.page_suffixes[:3]):
            return None
        found = self._content.get_page(page, address) if hook == "link" else None
        is_shown = found and (self._content.is_published(found) or self._content.is_draft(page))
        file = found.path if found and is_shown else None
        beside = self.beside(page.path, address)
        sees_resources = page.form or (resolves is True and hook in self._layouts.hooks)
        if not file and sees_resources and beside in self._content.resources:
            file = beside
        if not (file := file or self._assets.get("/" + address.lstrip("/"))):
            return None
        if resolves is None and (as_written := self._as_written(page.path, link, element)) and not as_written.fault:
            return None
        if fragment and hook in self._layouts.hooks:  # The site's own hook may leave such a link as it is.
            as_written = self._as_written(page.path, link, element)
            other = as_written.path if as_written and not as_written.fault and as_written.path != file else None
            if other in self._content.pages and unquote(fragment) in self.anchors_of(other):
                return as_written
        return Target(file, fragment, None if resolves else LinkFault.GENERATED)

    def _find_whether_resolves(self, hook: str) -> bool | None:
        """Does the render hook for links or images look their targets up? None if a missing theme may."""
        options = setting(self._config, "markup", "goldmark", "renderhooks", hook)
        use = setting(options, "useembedded") or ("fallback" if setting(options, "enabledefault") else "auto")
        if use != "always" and hook in self._layouts.hooks:
            return self._layouts.looks_up(hook)
        if use in ("always", "fallback") or (use == "auto" and len(languages_of(self._config)) > 1):
            return True
        return None if self._lacks_theme else False

    @cached_property
    def _content(self) -> Content:
        return Content(self._config, self._mounted("content"), self)

    @cached_property
    def _static(self) -> dict[str, list[str]]:
        """The URLs of each static file. A folder may be mounted more than once."""
        urls: dict[str, list[str]] = {}
        for path, url in self._mounted_files("static"):
            if path not in self._content.pages:  # A mount of the content as static files picks other ones.
                urls.setdefault(path, []).append(url)
        return urls

    @cached_property
    def _assets(self) -> dict[str, str]:
        return {name: path for path, name in self._files_of("assets").items()}

    @cached_property
    def _asset_stems(self) -> set[str]:
        """A template may publish any asset, perhaps converted."""
        return {posixpath.splitext(name)[0] for name in self._assets}

    @cached_property
    def _layouts(self) -> Layouts:
        return Layouts({name: self.read(path) for path, name in reversed(self._files_of("layouts").items())})

    @cached_property
    def _lists_aliases(self) -> bool:
        """Whether the site writes a file of redirects. Its template may be in a theme that is not there."""
        return "redir" in f"{self._config.get('outputs')} {self._config.get('outputformats')}".lower()

    @cached_property
    def _placeholder_urls(self) -> set[str]:
        """The URLs of pages that are linked to and not rendered. A redirect or another tool is meant to answer them."""
        content = self._content
        return {
            content.url_of(page).rstrip("/") for page in content.pages.values() if content.render_of(page) == "link"
        }

    def taxonomies(self) -> list[str]:
        named = tables(self._config.get("taxonomies", {"tag": "tags", "category": "categories"}))
        return [str(plural) for table in named for plural in table.values()]

    @cached_property
    def _taxonomy_urls(self) -> set[str]:
        urls = set()
        for plural in self.taxonomies():
            pattern = setting(self._config, "permalinks", "term", plural) or setting(self._config, "permalinks", plural)
            for page in self._content.pages.values():
                prefix = self._content.prefix_of(page.language)
                terms = strings(page.matter.get(plural.lower()) or setting(page.matter, "params", plural.lower()))
                names = (re.sub(r":\w+", term.replace("\\", ""), str(pattern or f"/{plural}/:slug")) for term in terms)
                urls |= {prefix + self._content.urlize(name).rstrip("/") for name in (f"/{plural}", *names)}
        return urls

    @cached_property
    def _generated_urls(self) -> list[str]:
        """Shell patterns for what modules, content adapters and a template for `_redirects` add."""
        patterns = [*_THEME_FILES] if self._lacks_theme else []
        for module in tables(setting(self._config, "module", "imports")):
            targets = [str(one.get("target")) for one in tables(module.get("mounts"))]
            # A theme's usual mounts have to be restated beside any other, and its content is no part of the site's.
            for kind, _, folder in (target.partition("/") for target in targets):
                if kind in ("content", "static") and (folder or (kind == "content" and "layouts" not in targets)):
                    patterns.append("/" + re.sub(r"(?:/?_?index)?\.md$", "", folder).strip("/") + "*")
        for path, name in self._content.resources.items():
            if posixpath.basename(name).startswith("_content."):
                formats = re.findall(r'"path"\s+\(?(?:printf\s+)?"([^"]+)"', self.read(path)) or ["%s"]
                patterns += [posixpath.join(posixpath.dirname(name), re.sub(r"%\w", "*", one)) for one in formats]
        lists = (names for table in tables(self._config.get("outputs")) for names in table.values())
        for name in {name.lower() for names in lists for name in strings(names)} - {"html"}:
            stem = setting(self._config, "outputformats", name, "basename") or name
            patterns.append("*/index.md" if name == "markdown" else f"*/{stem}.*")
        return patterns + self._layouts.redirected_urls
