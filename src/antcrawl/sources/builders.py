"""Finds what, besides the rules that we know, may have a say in where a page's links lead."""

import os
import re
from functools import cache, cached_property
from typing import NamedTuple

from antcrawl.extract.front_matter import split_front_matter
from antcrawl.sources.generators.configs import add_on_in, configs_in
from antcrawl.sources.generators.files import relative
from antcrawl.sources.generators.others import Reach, reach_of_config
from antcrawl.sources.git.ignores import IgnoreRules
from antcrawl.sources.projects import Part, files_below
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.workspace import Workspace

STATE_THE_SITE = "[[site]] in antcrawl.toml can say how the pages are published"

_FETCHING = lazy_pattern(
    r"(?:.*[-_])?(?:fetch|download|import|sync|pull|gen(?:erate)?)(?:[-_A-Z].*)?\.(?:[cm]?[jt]s|py|rb|sh)"
)
_LIST = lazy_pattern(r".*(?:external|remote|import|source|sync).*\.(?:ya?ml|json|toml)")
_OF_REDIRECTS = lazy_pattern(
    r"(?i)(?!.*(?:test|spec)).*(?:redirect|old-?urls).*\.(?:json|ya?ml|toml|[cm]?[jt]s|csv|txt|conf)"
)
_OLD_URLS = lazy_pattern(r"^(?i:old|alias|redirect_?from|legacy|previous)\w*:(.*(?:\n[ -].*)*)", re.MULTILINE)
# An old address comes first in its line, or after a key that says what it is.
_REDIRECTED = lazy_pattern(r"""(?:^|\b(?:from|source)["']? *[:=])[-[ \t"']*(/[^\s"',:\]]+)""", re.MULTILINE)
_MAX_SCRIPTS = 60
_OF_PAGES = lazy_pattern(
    r"(?i).*(?:doc|site|content|guide|blog|post|page|article|tutorial|manual|reference).*|src|source|apps?|www|vignettes"
)
_INCLUDED = lazy_pattern(r'doc *= *include_str!\([^"]{0,80}(?:"\w+"[^"]{0,20})?"([^"]+\.md)"')
_BUNDLER = lazy_pattern(r"\b(?:esbuild|webpack|rollup|vite|parcel|tailwindcss|postcss|sass|gulp|browserify|tsup)\b")
_SOURCES_OF = {
    ".js": (".ts", ".tsx", ".jsx", ".mts", ".coffee", ".elm"),
    ".css": (".scss", ".sass", ".less", ".styl", ".pcss", ".postcss", ".tailwindcss"),
}
_APPLICATION = lazy_pattern(r'"(?:webpack|vite|parcel|@angular/core|@rsbuild/core|@rspack/core|react-scripts)" *:')
_OUTPUT = lazy_pattern(r"/(?:dist|build|bundles?|pkg)/|[./-]bundle\.")
# Beside a host's config, a folder with such a name holds the pages of whatever site is deployed.
_OF_HOSTS, _CONTENT = ("firebase.json", "netlify.toml", "vercel.json"), lazy_pattern("content|pages|posts")
_SITE_FOLDERS = ("site", "website", "www", "web")  # A site in one of these often publishes a folder beside it.
_SAMPLED_PAGES = 12


class Builder(NamedTuple):
    advice: str  # It names the setting that is likely to be behind the links.
    is_sure: bool  # A config shows it, and not only the look of the pages.


def add_on_of(folder: str, repository: str, workspace: Workspace) -> Builder | None:
    name = workspace.once(add_on_in, folder, repository)
    return Builder(f"{name} may resolve them", True) if name else None


def generator_of(part: Part, repository: str, workspace: Workspace) -> Builder | None:
    """The sign that a generator without a module publishes a part of a project."""
    reaches = [workspace.once(reach_of_config, folder, repository) for folder in part]
    if not workspace.listing(part.project).keys().isdisjoint(_OF_HOSTS) and _CONTENT.fullmatch(
        os.path.basename(part.folder)
    ):
        reaches[0] = reaches[0] or Reach.SUBFOLDERS
    is_reached = (
        part.folder != part.project and any(reaches) and (reaches[1] or _may_be_pages(part, repository, workspace))
    )
    if Reach.FOLDER in reaches or is_reached:
        return Builder(STATE_THE_SITE, True)
    pages = part.sample(_SAMPLED_PAGES, repository, workspace)
    marked = sum(page.endswith(".mdx") or bool(split_front_matter(workspace.text(page))) for page in pages)
    if 2 * marked <= len(pages):
        return None
    beside = (os.path.join(part.project, name) for name in _SITE_FOLDERS if part.folder != part.project)
    return Builder(STATE_THE_SITE, any(workspace.once(reach_of_config, one, repository) for one in beside))


def _may_be_pages(part: Part, repository: str, workspace: Workspace) -> bool:
    """Whether a folder has a name that is usual for a site's sources, or a config names it."""
    name, configs = os.path.basename(part.folder), workspace.once(configs_in, part.project, repository).values()
    named = re.compile(rf"""["'`/ ]{re.escape(name)}["'`/\n]""")
    return bool(_OF_PAGES.fullmatch(name)) or any(map(named.search, configs))


class FetchingScripts:
    """A repository's scripts that are named for fetching or generating something."""

    def __init__(self, repository: str, workspace: Workspace) -> None:
        files = workspace.once(files_below, repository, repository, True)
        self._paths = [path for path in files if _FETCHING.fullmatch(os.path.basename(path))][:_MAX_SCRIPTS]
        self._repository, self._workspace = repository, workspace
        self.naming = cache(self._find_naming)

    def __bool__(self) -> bool:
        return bool(self._paths)

    def _find_naming(self, path: str, count: int, in_lists: bool = False) -> str | None:
        """Find a script, or a list that one reads, in which a path ends with the last `count` names of this one."""
        names = relative(path, self._repository).split("/")[-count:]
        if len(names) < count or os.path.splitext(names[0])[0].lower().strip("_") in ("index", "readme"):
            return None
        pattern = re.compile(rf"""(?<![\w-]){re.escape("/".join(names))}/?["'`\s]""")
        paths = self._lists if in_lists else self._paths
        return next((one for one in paths if pattern.search(self._workspace.text(one))), None)

    @cached_property
    def _lists(self) -> list[str]:
        """The files beside the scripts that tell them what to fetch."""
        scripts = "\n".join(map(self._workspace.text, self._paths))
        configs = (
            one
            for path in self._paths
            for one in self._workspace.once(configs_in, os.path.dirname(path), self._repository)
        )
        named = (path for path in configs if _LIST.fullmatch(name := os.path.basename(path)) and name in scripts)
        return sorted(set(named))


def old_addresses(project: str, repository: str, reads_pages: bool, workspace: Workspace) -> dict[str, str]:
    """The paths that a project seems to redirect, in a list of any format or in front matter, each with that file."""
    found: dict[str, str] = {}
    for path in workspace.once(files_below, project, repository, False):
        if _OF_REDIRECTS.fullmatch(os.path.basename(path)):
            text = workspace.text(path)
        elif reads_pages and path.endswith((".md", ".mdx")) and (text := workspace.text(path)).startswith("---"):
            text = "\n".join(_OLD_URLS.findall(text.partition("\n---")[0]))
        else:
            continue
        found |= {url.rstrip("/"): path for url in _REDIRECTED.findall(text)}
    return found


def included_by_rust(project: str, workspace: Workspace) -> set[str]:
    """The Markdown files that a crate makes part of its rustdoc pages."""
    if not workspace.is_file(os.path.join(project, "Cargo.toml")):
        return set()
    code = (path for path in workspace.once(files_below, project, project, False) if path.endswith(".rs"))
    return {
        os.path.normpath(os.path.join(project if name[0] == "/" else os.path.dirname(path), name.lstrip("/")))
        for path in code
        if b"include_str" in workspace.head(path, 1 << 18)
        for name in _INCLUDED.findall(workspace.text(path))
    }


def is_application(project: str, repository: str, workspace: Workspace) -> bool:
    """Whether a project's build gathers what its HTML loads, from wherever its config says."""
    has_config = not workspace.listing(project).keys().isdisjoint(("angular.json", "pubspec.yaml"))
    manifest = os.path.join(project, "package.json")
    return has_config or bool(_APPLICATION.search(workspace.once(configs_in, project, repository).get(manifest, "")))


def is_bundled(path: str, project: str, repository: str, workspace: Workspace) -> bool:
    """Whether a missing script or style sheet is one that a build or an installer writes."""
    folder, name = os.path.split(path)
    stem, suffix = os.path.splitext(name.replace(".min.", ".").replace(".mjs", ".js"))
    if suffix not in _SOURCES_OF:
        return False
    if f"{os.sep}node_modules{os.sep}" in path or workspace.once(IgnoreRules, repository).cause(path):
        return True
    configs = "\n".join(workspace.once(configs_in, project, repository).values())
    if os.path.basename(folder).lstrip("_") == "pagefind":
        return bool(configs)
    names = workspace.once(_file_names, project, repository)
    if (stem.endswith(".dart") and stem in names) or any(stem + ending in names for ending in _SOURCES_OF[suffix]):
        return True
    is_output = _OUTPUT.search("/" + relative(path, project)) or re.search(rf"(?<![\w.-]){re.escape(name)}\b", configs)
    return bool(_BUNDLER.search(configs) and (is_output or (stem + suffix in names and not workspace.exists(folder))))


def _file_names(project: str, repository: str, workspace: Workspace) -> set[str]:
    return set(map(os.path.basename, workspace.once(files_below, project, repository, True)))
