"""Every generator, and how the sites of a repository are found. A generator's module is imported only if it is used."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from importlib import import_module
from typing import TYPE_CHECKING
from urllib.parse import unquote

from antcrawl.model.plan import INFERRED, STATED, Mount, SiteRoot
from antcrawl.support.errors import UsageError
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.workspace import Kind, Workspace

if TYPE_CHECKING:
    from antcrawl.sources.generators.site import Site


def _scripts(stem: str) -> tuple[str, ...]:
    return tuple(f"{stem}.{end}" for end in ("js", "ts", "mjs", "mts", "cjs"))


# By module: the class, and the names of which one marks a site's folder.
GENERATORS: dict[str, tuple[str, tuple[str, ...]]] = {
    "mkdocs": ("MkDocs", ("mkdocs.yml", "mkdocs.yaml", "properdocs.yml", "zensical.toml")),
    "docusaurus": ("Docusaurus", _scripts("docusaurus.config")),
    "docusaurus1": ("Docusaurus1", ("siteConfig.js",)),
    "vitepress": ("VitePress", (".vitepress",)),
    "mdbook": ("MdBook", ("book.toml",)),
    "sphinx": ("Sphinx", ("conf.py",)),
    "jekyll": ("Jekyll", ("_config.yml", "_config.yaml", "_config.toml")),
    "hugo": (
        "Hugo",
        ("config", *(f"{name}.{kind}" for name in ("hugo", "config") for kind in ("toml", "yaml", "yml", "json"))),
    ),
    "starlight": ("Starlight", _scripts("astro.config")),
    "nextra": ("Nextra", _scripts("next.config")),
    "fumadocs": ("Fumadocs", (*_scripts("source.config"), *_scripts("next.config"))),
    "mintlify": ("Mintlify", ("docs.json", "mint.json")),
    "quarto": ("Quarto", ("_quarto.yml", "_quarto.yaml")),
    "myst": ("Myst", ("myst.yml",)),
    "zola": ("Zola", ("zola.toml", "config.toml")),
    "eleventy": ("Eleventy", (".eleventy.js", *_scripts("eleventy.config"))),
    "vuepress": ("VuePress", (".vuepress",)),
    "docsify": ("Docsify", ("index.html",)),
    "docfx": ("DocFx", ("docfx.json",)),
    "gitbook": ("GitBook", (".gitbook.yaml", ".gitbook.yml", ".gitbook")),
    "wiki": ("GitHubWiki", ("Home.md",)),
    "obsidian": ("Obsidian", (".obsidian",)),
}
_MODULES = {"nextra": "nextjs", "fumadocs": "nextjs", "wiki": "wikis", "obsidian": "wikis"}  # if not the same name
# A folder with one of these is a project's. A built site may have the others too.
PROJECT_MARKS = {name for _, names in GENERATORS.values() for name in names} - {"index.html", "docs.json", "Home.md"}
OTHER_MKDOCS_CONFIG = lazy_pattern(r"mkdocs[._-].+\.ya?ml")  # MkDocs is given it with `--config-file`.

_MAY_HOLD_MENUS = (".yml", ".yaml", ".toml", ".json", ".js", ".mjs", ".ts", ".mts", ".pages", "_redirects", "conf.py")
_TEMPLATE_FOLDER = lazy_pattern(r"[/\\]_?(?:templates?|layouts?|views|partials|includes|overrides|themes?)[/\\]")
_REQUEST_TEMPLATE = lazy_pattern(r"(?i)/(?:\.github/|docs/)?(?:pull_request|issue)_template(?:/[^/]+)?\.md")
_OPENING_TAG = lazy_pattern(rb"\s*(?:\{[{%#]|<%)")
_EXPRESSION_IN_TAG = lazy_pattern(rb"""\w=["'][^"'<>]{0,100}(?:\{[{%]|<%|\$\{)|^[ \t]*\{%|<%[=-]""", re.MULTILINE)


class Sites:
    """The sites of a plan, for the process that reads its files."""

    def __init__(self, roots: Iterable[SiteRoot], workspace: Workspace) -> None:
        sites = {root: site_at(root, workspace) for root in roots}
        self._sites = dict(sorted(sites.items(), key=lambda pair: _rank(*pair)))

    def root_of(self, path: str) -> SiteRoot | None:
        return next((root for root, site in self._sites.items() if site.owns(path)), None)

    def site_of(self, path: str) -> Site | None:
        root = self.root_of(path)
        return self._sites[root] if root else None

    @property
    def by_root(self) -> Mapping[SiteRoot, Site]:
        return self._sites

    def has_page(self, url: str) -> bool:
        path = os.path.abspath(unquote(url).removeprefix("file:///" if os.name == "nt" else "file://"))
        return url.startswith("file:") and self.root_of(path) is not None


def _rank(root: SiteRoot, site: Site) -> tuple[bool, bool, bool, bool, int]:
    """A stated site comes first and an inferred one last. Editors and services yield, and then the innermost wins."""
    return root.generator != STATED, root.generator == INFERRED, site.is_editor, site.is_service, -len(site.sources)


def site_at(root: SiteRoot, workspace: Workspace) -> Site:
    if root.inference or root.generator == STATED:
        kind = getattr(import_module("antcrawl.sources.inference.sites"), f"{root.generator.title()}Site")
        site: Site = workspace.once(kind, root.inference or root.layout, root.folder, root.repository)
        return site
    site = workspace.once(_class_of(root.generator), root.folder, root.repository)
    return site.siblings().get(root.config, site) if root.config else site


def template_rules(path: str, data: bytes, mount: Mount, workspace: Workspace) -> Site | None:
    """The rules for an HTML file that belongs to no site, or None if it is a page as it stands."""
    if not is_template(path, data, mount):
        return None
    from antcrawl.sources.generators.applications import Template

    return workspace.once(Template, mount.folder, mount.folder)


def is_template(path: str, data: bytes, mount: Mount) -> bool:
    """Whether an HTML file is one that an application fills in."""
    if mount.is_repository and _TEMPLATE_FOLDER.search(path, len(mount.folder)):
        return True
    return bool(_OPENING_TAG.match(data) or (may_be_template(path, mount) and _EXPRESSION_IN_TAG.search(data)))


def may_be_template(path: str, mount: Mount) -> bool:
    """Whether a file lies where any template expression makes it a template. Elsewhere it must open with one."""
    return mount.is_repository or bool(_TEMPLATE_FOLDER.search(path, len(os.path.dirname(mount.folder))))


def request_template_rules(path: str, repository: str, workspace: Workspace) -> Site | None:
    """The rules for a file that belongs to no site, or None unless it is the template of a pull request or an issue."""
    if not _REQUEST_TEMPLATE.fullmatch(path[len(repository) :].replace(os.sep, "/")):
        return None
    from antcrawl.sources.generators.github_templates import RequestTemplate

    return workspace.once(RequestTemplate, repository, repository)


def generators_in(folder: str, workspace: Workspace) -> list[type[Site]]:
    """The generators that we know whose config is in this folder."""
    names = names_in(folder, workspace)
    marked = (_class_of(name) for name in GENERATORS if _is_marked(name, names))
    return [site for site in marked if site.recognise(folder, workspace)]


def has_unreadable_config(folder: str, repository: str, workspace: Workspace) -> bool:
    """Whether the folder has the config of a generator that we know, and that config cannot be parsed."""
    try:
        for site in generators_in(folder, workspace):
            workspace.once(site, folder, repository)
    except UsageError:
        return True
    return False


def sites_of(
    paths: list[str], repository: str, generator: str, notes: list[str], workspace: Workspace
) -> list[SiteRoot]:
    """The known generators' sites that own any of the files. `generator` is the option's value. Adds to `notes`."""
    roots: list[SiteRoot] = []
    for folder, names in _folders_near(paths, repository, workspace):
        for name in GENERATORS:
            try:
                if (
                    generator in ("auto", name)
                    and _is_marked(name, names)
                    and _class_of(name).recognise(folder, workspace)
                ):
                    site = workspace.once(_class_of(name), folder, repository)
                    roots += (SiteRoot(name, folder, repository, config=one) for one in ("", *site.siblings()))
            except UsageError as error:  # it may be a test's fixture, or the template of a project
                if generator != "auto":
                    raise
                notes.append(f"{error}; its site's files are read by GitHub's rules")
    if used := _owning(roots, paths, workspace):
        return used
    if generator == "auto":
        return []
    # The user named a generator whose config is not there: try the folders round the files, nearest first.
    folders = _ancestors(os.path.commonpath(map(os.path.dirname, paths)), repository)
    return next(
        filter(None, (_owning([SiteRoot(generator, one, repository)], paths, workspace) for one in folders)), []
    )


def _is_marked(generator: str, names: set[str]) -> bool:
    """Whether a folder has the generator's config.

    Many projects have a `config`, so for Hugo it counts only beside a folder of a site.
    """
    marks = names.intersection(GENERATORS[generator][1])
    if generator == "hugo" and all(mark.startswith("config") for mark in marks):
        return bool(marks) and not names.isdisjoint(("content", "layouts", "archetypes"))
    if generator == "mkdocs" and not marks:
        return any(OTHER_MKDOCS_CONFIG.fullmatch(name) for name in names if name.startswith("mkdocs"))
    if generator == "docsify":  # Each folder of a built site has an index.html, and is not worth reading.
        return bool(marks) and any(name.endswith((".md", ".nojekyll")) for name in names - {"index.md"})
    return bool(marks)


def _owning(roots: list[SiteRoot], paths: list[str], workspace: Workspace) -> list[SiteRoot]:
    sites, used = Sites(roots, workspace), set[SiteRoot | None]([None])
    for path in paths:
        if len(used) > len(roots):
            break
        used.add(sites.root_of(path))
        if path.endswith(_MAY_HOLD_MENUS):
            used.update(root for root in roots if path.startswith(os.path.join(root.folder, "")))
    return [root for root in roots if root in used]


def _folders_near(paths: list[str], repository: str, workspace: Workspace) -> Iterator[tuple[str, set[str]]]:
    """The folders above the files and those beside them, as `website/` or `packages/website/`, with their listings."""
    above = {folder for parent in set(map(os.path.dirname, paths)) for folder in _ancestors(parent, repository)}
    beside = {os.path.join(folder, name) for folder in above for name in names_in(folder, workspace)} - set(paths)
    workspaces = [folder for folder in beside if os.path.basename(folder) in ("packages", "apps", "sites")]
    beside |= {os.path.join(folder, name) for folder in workspaces for name in names_in(folder, workspace)}
    for folder in sorted(above | beside):
        if workspace.kind(folder) is Kind.FOLDER:
            yield folder, names_in(folder, workspace)


def _ancestors(folder: str, repository: str) -> Iterator[str]:
    yield folder
    while len(folder) > len(repository):
        yield (folder := os.path.dirname(folder))


def names_in(folder: str, workspace: Workspace) -> set[str]:
    return workspace.listing(folder).keys() - {".git", "node_modules"}


def _class_of(generator: str) -> type[Site]:
    module = import_module(f"{__package__}.{_MODULES.get(generator, generator)}")
    site: type[Site] = getattr(module, GENERATORS[generator][0])
    return site
