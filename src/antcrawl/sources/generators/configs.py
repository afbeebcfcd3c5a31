"""Searches the files that configure or run a project's build, as text."""

import os
import re
from itertools import islice
from typing import NamedTuple

from antcrawl.sources.generators.files import may_read, relative
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.workspace import Kind, Workspace

_CONFIG = lazy_pattern(r"(?!.*lock|antcrawl).*\.(?:ya?ml|toml|json|[cm]?[jt]s|py|rb|sh)|Makefile|Gemfile|_redirects")
_CONFIG_FOLDERS = ("", ".vitepress", ".vuepress", ".config", "config", "scripts")
_MAX_CONFIGS = 60
# These settings run code that may rewrite links or make ids. The preprocessors that are left out do neither.
_ADD_ON = lazy_pattern(
    r"^\[preprocessor\.(?!links|index|mermaid|katex|admonish|alerts|toc|svgbob|plantuml|graphviz|tabs|pagetoc)[\w-]+\]"
    r"|^hooks:|(?<=- )(?:autolinks|ezlinks|roamlinks|wikilinks|abs-to-rel|site-urls|alias|monorepo|multirepo)\b"
    r"|\b(?:(?:beforeDefault)?[Rr]e(?:mark|hype)|mdast|hast)Plugins\b"
    r"|\bmd\.use\b|\badd(?:Url)?Transform\b|\bmissing-reference\b",
    re.MULTILINE,
)
# This is a list of plugins that is empty, or holds only those that neither rewrite a link nor make an id.
_HARMLESS = lazy_pattern(
    r"Plugins: *\[(?:[\s,]|(?i:(?:remark|rehype)?(?:math|katex|npm2yarn|gfm|breaks))\b"
    r"|\[(?:require\([^()]*npm2yarn.\)|\w*(?i:npm2yarn|katex)), *\{[^{}]*\}\])*+\]"
)
_HOOKS = ("_plugins", "layouts/_markup/render-link.html", "layouts/_default/_markup/render-link.html")
# By a config's name: what it says if its build fails on a dead link in Markdown, and the addresses that it looks up.
_STRICT = {
    r"docusaurus\.config\.\w+": (r"(?s)\A(?!.*onBrokenLinks)|onBrokenLinks: *.throw", r"(?:.*/)?[^.]*|.*\.mdx?"),
    r"\.vitepress/config\.\w+": (r"(?s)\A(?!.*(?:ignoreDeadLinks|\bextends\b|import .* from .\.))", r".*\.(?:md|html)"),
    r"mkdocs\.ya?ml": (r"(?ms)\A(?!.*not_found).*^strict: *true", r"[^/].*\.\w+"),
}
_RUNNING_SPHINX = (".readthedocs.yaml", ".readthedocs.yml", "tox.ini", "Makefile", "docs/Makefile", "doc/Makefile")
_NO_WARNINGS = lazy_pattern(
    r"^[^#\n]*(?:fail_on_warning: *true|(?i:sphinx).* (?:-[a-z]*W|--fail-on-warning))", re.MULTILINE
)


class StrictConfig(NamedTuple):
    path: str
    links: re.Pattern[str]  # It matches the addresses for which the build fails if they are dead.


def configs_in(project: str, repository: str, workspace: Workspace) -> dict[str, str]:
    """The texts of the files that may configure or run a project's build, by their paths."""
    folders = (os.path.join(project, name) if name else project for name in _CONFIG_FOLDERS)
    paths = (
        os.path.join(folder, name)
        for folder in folders
        for name, kind in sorted(workspace.listing(folder).items())
        if kind is Kind.FILE and _CONFIG.fullmatch(name)
    )
    readable = (path for path in paths if may_read(path, repository, workspace))
    return {path: workspace.text(path) for path in islice(readable, _MAX_CONFIGS)}


def add_on_in(folder: str, repository: str, workspace: Workspace) -> str | None:
    """Name the preprocessor, plugin or hook of the known site whose config is in this folder."""
    for path, text in workspace.once(configs_in, folder, repository).items():
        if found := _ADD_ON.search(_HARMLESS.sub("", text)):
            return f"{found[0].rstrip(':')} in {relative(path, repository)}"
    hooks = filter(workspace.exists, (os.path.join(folder, *name.split("/")) for name in _HOOKS))
    return next((relative(path, repository) for path in hooks), None)


def strict_config_in(folder: str, repository: str, workspace: Workspace) -> StrictConfig | None:
    """Find the config by which the build of the site in this folder refuses dead links."""
    for path, text in workspace.once(configs_in, folder, repository).items():
        for name, (setting, links) in _STRICT.items():
            if re.fullmatch(name, relative(path, folder)) and re.search(setting, text):
                return StrictConfig(path, re.compile(links))
    return None


def sphinx_is_strict(repository: str, workspace: Workspace) -> bool:
    """Whether a repository builds its Sphinx pages so that a warning is an error."""
    paths = (os.path.join(repository, *name.split("/")) for name in _RUNNING_SPHINX)
    return any(_NO_WARNINGS.search(workspace.text(path)) for path in paths if may_read(path, repository, workspace))
