"""MkDocs, with the extensions that Material uses. A Markdown link names a source file, or else a URL."""

import os
import posixpath
import re
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property, reduce
from typing import Any

from antcrawl.extract.dialect import Dialect
from antcrawl.extract.extractor import Reference
from antcrawl.extract.fences import outside_code
from antcrawl.extract.markdown.syntax import (
    bare_attributes,
    fenced_notes,
    fences_after_html,
    indented_notes,
    markdown_in_html,
    spaced_targets,
)
from antcrawl.model.faults import LinkFault
from antcrawl.model.links import Anchor, AnchorPattern
from antcrawl.sources.generators.files import (
    front_matter,
    is_within,
    merged,
    relative,
    setting,
    strings,
    table,
)
from antcrawl.sources.generators.mkdocs_i18n import Translations
from antcrawl.sources.generators.mkdocs_markup import (
    EMOJI,
    block_anchors,
    material_slug,
    slugger,
    tab_anchors,
    tag_anchors,
    unique_ids,
)
from antcrawl.sources.generators.registry import GENERATORS, OTHER_MKDOCS_CONFIG
from antcrawl.sources.generators.site import EXTERNAL, Site, Target, base_path, is_internal, split_link
from antcrawl.sources.generators.templates import date_of
from antcrawl.sources.generators.zensical import as_mkdocs_config
from antcrawl.sources.git.ignores import is_valid_pattern, spec_of
from antcrawl.support.errors import UsageError
from antcrawl.support.workspace import Workspace

_SNIPPET = re.compile(r"""^[ \t]*-+8<-+(?:[ \t]+["']([^"'\n]+)["']|\n((?:.*\n){1,100}?)[ \t]*-+8<-+)$""", re.MULTILINE)
_SNIPPET_NAME = re.compile(r"^[ \t]*+((?!;)(?:https?:)?[^:\n]+)", re.MULTILINE)
_INCLUDE = re.compile(r"""\{%-?\s*include(?:-markdown)?\s+["']([^"'*\n]+)["']""")
_API = re.compile(r"^[ \t]*(?:#+ )?::: ?(\w+)(\S*)", re.MULTILINE)
# What a hook or macro may turn into headings: a call, a loop, or a heading with a mark in it.
_MACRO = re.compile(r"^[ \t]*+(?:\{\{.*\) *\}\}[ \t]*$|\{%-? *for\b|#++ .*(?:<!--|\{\{))", re.MULTILINE)
_INHERIT = re.compile(r"""^INHERIT: *["']?([^\s"']+)""", re.MULTILINE)
_VERSION = re.compile(r"v?\d+(?:\.\w+)*|latest|stable|dev|next|main")
_BANG_INCLUDE = re.compile(r"^\{!>? *(\S+\.md) *!\}", re.MULTILINE)  # as mdx_include and markdown-include have it
_TITLE = re.compile(r"^# +(.*)", re.MULTILINE)
_DATE_FIELDS = {"yyyy": "%Y", "yy": "%y", "MM": "%m", "dd": "%d"}
_PAGE_WRITERS = ("gen-files", "api-autonav", "autoapi", "mkapi", "monorepo", "multirepo", "mkdoxy")
_KNOWN_SLUGIFIERS = ("pymdownx.slugs", "kwds", "markdown.extensions.toc")
_LINK_GUESSERS = ("autolinks", "ezlinks", "roamlinks")


class MkDocs(Site):
    page_suffixes = (".md", ".markdown", ".mdown", ".mkd")
    built_in_urls = (
        r"/(?:404\.html|sitemap\.xml(?:\.gz)?|objects\.inv|llms[\w-]*\.txt|feed_\w+\.\w+|search(?:\.html|/(?:.*\.js(?:on)?)?)"
        r"|assets/(?:javascripts|stylesheets|images/(?:favicon|social)).*)"
    )
    has_router = False
    url_endings = ("", "/index.html", ".html")

    def __init__(self, folder: str, repository: str, workspace: Workspace, config_name: str = "") -> None:
        super().__init__(folder, repository, workspace)
        self._rewrites_tags = workspace.is_file(os.path.join(folder, "zensical.toml"))
        self.config_name = config_name or _main_config(folder, workspace) or ""  # It is empty for a usual name.
        self.configs = self._read_configs()  # by path: the site's own, and then those that it inherits
        config = self._config = reduce(merged, reversed(self.configs.values()), dict[str, Any]())
        self._extensions, self._plugins = _by_name(config.get("markdown_extensions")), _by_name(config.get("plugins"))
        self.sources = self.path_in(folder, str(config.get("docs_dir") or "docs"))
        self.base = base_path(config.get("site_url")) if config.get("site_url", "") is not None else None
        self._translations = Translations(self._plugins["i18n"]) if "i18n" in self._plugins else None
        self._blog = str(setting(self._plugins, "blog", "blog_dir") or "blog")
        posts = str(setting(self._plugins, "blog", "post_dir") or "{blog}/posts").replace("{blog}", self._blog)
        self._posts = self.path_in(self.sources, posts) if "blog" in self._plugins else None
        self.published_at = str(config.get("site_url"))
        self._folder_urls = config.get("use_directory_urls") is not False
        patterns = [".*", "/templates/", *strings(config.get("exclude_docs"))]
        self._excluded, self._unpublished = (
            spec_of(filter(is_valid_pattern, "\n".join(lines).split("\n")))
            for lines in (patterns, patterns + strings(config.get("draft_docs")))
        )
        self._left_out = strings(setting(self._plugins, "exclude", "glob"))
        overrides = setting(config, "theme", "custom_dir")
        self._theme = self.path_in(folder, overrides) if isinstance(overrides, str) else None
        slugify = str(setting(self._extensions, "toc", "slugify") or "")
        self.makes_own_ids = bool(slugify) and not any(known in slugify for known in _KNOWN_SLUGIFIERS)
        self.markdown = self._dialect()
        for old, new in table(setting(self._plugins, "redirects", "redirect_maps")).items():
            page, hash_sign, fragment = str(new).partition("#")
            link = page if EXTERNAL.match(page) else self._page_url(f"/{page}") + hash_sign + fragment
            self.redirects[self._page_url(f"/{old}")] = link

    @classmethod
    def recognise(cls, folder: str, workspace: Workspace) -> bool:
        return _main_config(folder, workspace) is not None

    def siblings(self) -> dict[str, "MkDocs"]:
        return self._siblings

    @cached_property
    def _siblings(self) -> dict[str, "MkDocs"]:
        """A config such as `mkdocs.blog.yml` is another site's if it has its own folder of sources."""
        sites: dict[str, MkDocs] = {}
        for name in filter(OTHER_MKDOCS_CONFIG.fullmatch, sorted(self.workspace.listing(self.folder))):
            with suppress(UsageError):
                site = MkDocs(self.folder, self.repository, self.workspace, name)
                if all(site.sources != other.sources for other in (self, *sites.values())):
                    sites[name] = site
        return sites

    def files(self) -> Iterator[str]:
        yield from self.walk(self._theme) if self._theme else ()
        yield from super().files()

    def urls_of(self, path: str) -> Iterator[str]:
        name = relative(path, self.sources)
        if self._theme and is_within(path, self._theme) and not path.endswith(".html"):
            yield "/" + relative(path, self._theme)
        if not (name.startswith("../") or self._is_draft(path, name)):
            yield from self._urls(path, name)

    def draft_url(self, path: str) -> str | None:
        name = relative(path, self.sources)
        is_draft = self.owns(path) and self._is_draft(path, name) and not self._excluded.match_file(name)
        return self._urls(path, name)[0] if is_draft and not self._is_left_out(name) else None

    def url_of_name(self, name: str) -> str:
        return self._page_url(f"/{name}.md")

    def must_list(self, path: str) -> bool:
        extends_nav = any(word in name for name in self._plugins for word in ("nav", "pages", "blog", "i18n"))
        is_meant = "not_in_nav" in self._config or not self.has_url(path)
        return bool(self._config.get("nav")) and not (extends_nav or is_meant)

    def may_generate(self, url: str) -> bool:
        if super().may_generate(url):
            return True
        section = url.split("/")[1]
        is_version = _VERSION.fullmatch(section) and not self.has_section(f"/{section}/")
        if is_version and setting(self._config, "extra", "version", "provider"):
            return True  # Each version is built into a folder of its own.
        if "blog" in self._plugins and section == self._blog:
            return not url.endswith(".md")
        name = re.escape(url.removesuffix(".md").strip("/"))
        if name and re.search(rf"""(?<=["']){name}(?:\.md)?["']""", self._plugin_texts):
            return True
        # A plugin that writes pages puts them in a section of their own, which the navigation names.
        nav = self._config.get("nav")
        is_named = bool(section) and (f"'{section}" in str(nav) if nav else url.rstrip("/").count("/") > 1)
        has_writer = not self._plugins.keys().isdisjoint(_PAGE_WRITERS)
        own = self.path_in(self.sources, section)
        return has_writer and is_named and not (self.workspace.is_folder(own) or self.workspace.is_file(own + ".md"))

    @cached_property
    def _plugin_texts(self) -> str:
        """The settings and scripts in which plugins are told the paths of the files that they write."""
        scripts = strings(setting(self._plugins, "gen-files", "scripts"))
        options = (one for name in self._plugins for one in table(self._plugins[name]).items())
        paths = [value for key, value in options if re.search("page|out", str(key)) and isinstance(value, str)]
        paths += ["coverage"] if "coverage" in self._plugins else []  # This is that plugin's default.
        return "\n".join([str(paths), *(self.read(self.path_in(self.folder, name)) for name in scripts)])

    def translations_of(self, path: str, new_path: str) -> Iterator[tuple[str, str]]:
        if self._translations and is_within(path, self.sources) and is_within(new_path, self.sources):
            for old, new in self._translations.counterparts(
                relative(path, self.sources), relative(new_path, self.sources)
            ):
                yield self.path_in(self.sources, old), self.path_in(self.sources, new)

    def find(self, path: str, link: str, element: str) -> Target | None:
        if element in ("snippet", "include"):
            return None if EXTERNAL.match(link) else self.file_at(self._included_file(path, link, element))
        address, fragment = split_link(link)
        if not address or not is_internal(link):
            return self.find_in_html(path, link, element)
        if address.startswith("/") and "relative_to_docs" not in str(self._config.get("validation")):
            return super().find(path, link, element)
        page = self.page_of(path)
        source = self._translated(page, self.path_from(self._written_for(path), address))
        for file in source, self._theme and self.path_in(self._theme, relative(source, self.sources)):
            if file and self.workspace.is_file(file) and self.has_url(file):
                return Target(file, fragment)
        if not self._plugins.keys().isdisjoint(_LINK_GUESSERS) and address in self._by_name:
            return Target(self._by_name[address], fragment)
        target = super().find(page, link, element)
        if target and target.fault and "." in posixpath.basename(address).strip("."):
            if not is_within(source, self.sources) and not (address.endswith(".md") or self.workspace.is_file(source)):
                return target
            generated = self.may_generate("/" + relative(source, self.sources)) or target.fault is LinkFault.GENERATED
            return Target(source, fault=LinkFault.GENERATED) if generated else self.missing(source)
        return target

    def find_in_html(self, path: str, link: str, element: str) -> Target | None:
        address, fragment = split_link(link)
        origin = self._written_for(path)
        if address and is_internal(link) and (self._rewrites_tags or origin != self.page_of(path)):
            source = self.path_from(origin, address)
            if self.workspace.is_file(source) and self.has_url(source):
                return Target(source, fragment)
        return super().find(self.page_of(path), link, element)

    def references(self, path: str, text: str) -> Iterator[Reference]:
        for snippet in _SNIPPET.finditer(text) if "snippets" in self._extensions and "8<" in text else ():
            group = snippet.lastindex or 0
            for name in _SNIPPET_NAME.finditer(snippet[group]):
                yield Reference(snippet.start(group) + name.start(1), name[1].rstrip(), "snippet")
        may_include = "include-markdown" in self._plugins and "{%" in text
        for found in _INCLUDE.finditer(outside_code(text)) if may_include else ():
            yield Reference(found.start(1), found[1], "include")

    def included(self, path: str, text: str) -> Iterator[str]:
        for _, name, element, _ in self.references(path, outside_code(text) if "8<" in text else text):
            yield self._included_file(path, name, element)
        for name in _BANG_INCLUDE.findall(outside_code(text)) if "{!" in text else ():
            yield self.path_in(self.folder, name)

    def own_anchors(self, path: str, text: str) -> Iterator[Anchor]:
        has_macros = "hooks" in self._config or any("macros" in name or "reader" in name for name in self._plugins)
        has_macros = has_macros and ("{{" in text or "{%" in text or "<!--" in text)
        tabs = [self._extensions[name] for name in ("tabbed", "tab") if setting(self._extensions, name, "slugify")]
        tabs = tabs if "===" in text or "///" in text else []
        if "tags" in self._plugins and self._lists_tags(path, text):
            yield from self._tag_anchors
        if "8<" in text or "{%" in text:  # Headings are numbered once the page is whole.
            yield from (
                [AnchorPattern("*_[0-9]"), AnchorPattern("*_[0-9][0-9]")] if any(self.included(path, text)) else ()
            )
        text = outside_code(text) if has_macros or tabs or ":::" in text or "///" in text else text
        yield from block_anchors(text) if "///" in text else ()
        # mkdocstrings names its anchors after the objects.
        for package, rest in _API.findall(text) if ":::" in text else ():
            yield AnchorPattern("*" if rest.startswith("-") else f"{package}*")
        is_stub = has_macros and "\n{{" in "\n" + text and "\n##" not in text  # A variable holds the page's sections.
        if (has_macros and (is_stub or _MACRO.search(text))) or (
            "template" in text and "template" in (front_matter(text) or {})
        ):
            yield AnchorPattern()
        for options in tabs:
            yield from tab_anchors(text, options)
        yield from map(AnchorPattern, ("__tabbed_*", "__codelineno-*", "__span-*"))

    def shared_state(self, path: str, text: str) -> object:
        """A post's URL may come from its title."""
        return _TITLE.findall(text)[:1] if self._is_post(path) else None

    def _is_post(self, path: str) -> bool:
        return bool(self._posts and is_within(path, self._posts) and self.owns(path))

    def _is_left_out(self, name: str) -> bool:
        """Whether a glob of the `exclude` plugin matches a file."""
        return any(fnmatchcase(name, glob) for glob in self._left_out)

    def _is_draft(self, path: str, name: str) -> bool:
        if self._is_left_out(name):
            return True
        if self._is_post(path) and not setting(self._plugins, "blog", "draft"):
            return setting(front_matter(self.read(path)), "draft") is True or self._unpublished.match_file(name)
        return self._unpublished.match_file(name)

    def _urls(self, path: str, name: str) -> list[str]:
        is_page = self.owns(path) or (path.endswith(".ipynb") and "jupyter" in self._plugins)
        prefixes = [""]
        if self._is_post(path):
            name = self._post_name(path) or name
        elif self._translations:
            language, name = self._translations.split(name)
            prefixes = self._translations.prefixes(language, is_page)
        url = self._page_url("/" + name) if is_page else "/" + name
        return [prefix + url for prefix in prefixes]

    def _post_name(self, path: str) -> str | None:
        """The name of the page that Material's blog makes of a post."""
        options, text = self._plugins["blog"], self.read(path)
        matter, stem = front_matter(text) or {}, os.path.splitext(os.path.basename(path))[0]
        if not (day := date_of(setting(matter, "date", "created") or matter.get("date"))):
            return None
        heading = _TITLE.search(text)
        title = str(matter.get("title") or (heading[1] if heading else stem.replace("_", " ")))
        form = str(setting(options, "post_url_date_format") or "yyyy/MM/dd")
        most = setting(options, "post_url_max_categories")
        categories = strings(matter.get("categories"))[: most if isinstance(most, int) else 1]
        values = {
            "date": re.sub("|".join(_DATE_FIELDS), lambda field: day.strftime(_DATE_FIELDS[field[0]]), form),
            "slug": str(matter.get("slug") or material_slug(options, "post_", title)),
            "categories": "/".join(material_slug(options, "categories_", one) for one in categories),
            "file": stem,
        }
        form = str(setting(options, "post_url_format") or "{date}/{slug}")
        name = re.sub(r"\{(\w+)\}", lambda field: values.get(field[1], ""), form)
        return posixpath.normpath(f"{self._blog}/{name}") + ".md"

    def _translated(self, page: str, source: str) -> str:
        """The file that stands for a source in the page's language."""
        if not self._translations:
            return source
        language = self._translations.split(relative(page, self.sources))[0]
        names = self._translations.spellings(relative(source, self.sources), language)
        return next(filter(self.workspace.is_file, (self.path_in(self.sources, name) for name in names)), source)

    def _written_for(self, path: str) -> str:
        """The file from which a file's relative links start. `include-markdown` rewrites them, and snippets do not."""
        page = self.page_of(path)
        options = self._plugins.get("include-markdown")
        if (
            page == path
            or "include-markdown" not in self._plugins
            or setting(options, "rewrite_relative_urls") is False
        ):
            return page
        text = self.read(page)
        named = (
            self._included_file(page, one.raw, "include")
            for one in self.references(page, text)
            if one.element == "include"
        )
        return path if path in named and not re.search(r"rewrite-relative-urls *= *false", text) else page

    def _lists_tags(self, path: str, text: str) -> bool:
        options = self._plugins["tags"]
        directive = str(setting(options, "listings_directive") or "material/tags")
        return directive in text or relative(path, self.sources) == setting(options, "tags_file")

    @cached_property
    def _tag_anchors(self) -> list[Anchor]:
        """The ids of the tags that any page has. A listing may show only some."""
        matters = [front_matter(self.read(page)) for page in self.pages()]
        if "meta" in self._plugins:
            matters += (
                front_matter(f"---\n{self.read(one)}\n---") for one in self.files() if one.endswith(".meta.yml")
            )
        lists = (tags for matter in matters if isinstance(tags := setting(matter, "tags"), list))
        return list(tag_anchors({str(tag) for tags in lists for tag in tags}, self._plugins["tags"]))

    def _read_configs(self) -> dict[str, dict[str, Any]]:
        if not self.config_name and (own := self.read_config(path := os.path.join(self.folder, "zensical.toml"))):
            return {path: as_mkdocs_config(own)}
        paths = [
            os.path.join(self.folder, name)
            for name in (self.config_name, "mkdocs.yml", "mkdocs.yaml", "properdocs.yml")
        ]
        path, configs = next(filter(self.workspace.is_file, paths), paths[1]), dict[str, dict[str, Any]]()
        while path not in configs and is_within(path, self.repository):
            own = configs[path] = self.read_config(path)
            path = self.beside(path, str(own["INHERIT"])) if "INHERIT" in own else path
        return configs

    def _page_url(self, name: str) -> str:
        folder, stem = posixpath.split(posixpath.splitext(name)[0])
        if stem in ("index", "README"):
            return posixpath.join(folder, "")
        return posixpath.join(folder, stem) + ("/" if self._folder_urls else ".html")

    def _included_file(self, path: str, name: str, element: str) -> str:
        if element == "include":
            return self.path_in(os.path.dirname(path) if name.startswith(("./", "../")) else self.sources, name)
        bases = strings(setting(self._extensions, "snippets", "base_path")) or ["."]
        named = {"!relative": os.path.dirname(path), "$config_dir": self.folder, "$docs_dir": self.sources}
        bases = [re.sub(r"^!relative|^\$\w+", lambda tag: named.get(tag[0], "."), base) for base in bases]
        # MkDocs may be run from either folder.
        paths = [os.path.join(start, base, name) for start in (self.folder, self.repository) for base in bases]
        return os.path.normpath(next(filter(self.workspace.is_file, paths), paths[0]))

    @cached_property
    def _by_name(self) -> dict[str, str]:
        return {os.path.basename(path): path for path in self.files()}

    def _dialect(self) -> Dialect:
        extensions, slug = self._extensions, slugger(self._extensions.get("toc"))
        has_attributes = "attr_list" in extensions or "extra" in extensions
        syntax = (spaced_targets, indented_notes, fenced_notes, markdown_in_html, fences_after_html)
        return Dialect(
            slug=(lambda heading: slug(EMOJI.sub("", heading))) if "emoji" in extensions else slug,
            unique=unique_ids,
            heading_ids=has_attributes,
            attributes=has_attributes,
            bare_urls="magiclink" in extensions,
            math="arithmatex" in extensions,
            outside_references=not {"mkdocstrings", "autorefs"}.isdisjoint(self._plugins)
            or bool(setting(extensions, "snippets", "auto_append")),
            footnote_ids=("fn:{label}", "fnref:{label}"),
            syntax=(*syntax, bare_attributes) if has_attributes else syntax,
        )


def _main_config(folder: str, workspace: Workspace) -> str | None:
    """Name the config that builds the published site. It is empty for a usual name, and None if there is none.

    Among other names, one that no other inherits comes first, and then one that has the site's address.
    """
    names = workspace.listing(folder)
    if not names.keys().isdisjoint(GENERATORS["mkdocs"][1]):
        return ""
    texts = {name: workspace.text(os.path.join(folder, name)) for name in filter(OTHER_MKDOCS_CONFIG.fullmatch, names)}
    inherited = {posixpath.normpath(name) for text in texts.values() for name in _INHERIT.findall(text)}
    configs = [name for name, text in texts.items() if re.search(r"(?m)^(?:site_name|INHERIT):", text)]
    return min(configs, key=lambda name: (name in inherited, "site_url:" not in texts[name], name), default=None)


def _by_name(entries: object) -> dict[str, Any]:
    """Extensions or plugins with their options, by the last part of the name. The config has a list or a table."""
    found: dict[str, Any] = {}
    for entry in entries if isinstance(entries, list) else [entries]:
        for name, options in entry.items() if isinstance(entry, dict) else [(entry, None)]:
            found[re.split("[./]", str(name))[-1].removeprefix("mkdocs-")] = options
    return found
