"""Which files of a folder are checked, and whether the folder is a built site or part of a repository."""

import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from antcrawl.extract.registry import Role, is_page_copy, suffixes_of
from antcrawl.sources.file_lists import NEVER_ENTERED
from antcrawl.sources.generators.registry import GENERATORS, PROJECT_MARKS
from antcrawl.sources.git.ignores import ignored_among
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.workspace import Workspace, WorkTree

_PAGES, _SOURCES = suffixes_of(Role.PAGE), suffixes_of(Role.SOURCE)
# Documents and templates. Programs and data may hold URLs too, but nobody expects a folder's to be checked.
_MAY_HOLD_LINKS = (
    *(".txt", ".mdoc", ".rmd", ".org", ".textile", ".rdoc", ".pod", ".wiki", ".mediawiki"),
    *(".creole", ".tex", ".texi", ".typ", ".dita", ".docbook", ".pdf", ".epub", ".rtf", ".doc", ".docx", ".odt"),
    *(".ppt", ".pptx", ".odp", ".xlsx", ".ods", ".php", ".shtml", ".asp", ".aspx", ".jsp", ".vue", ".svelte"),
    *(".astro", ".njk", ".liquid", ".hbs", ".erb", ".ejs", ".pug", ".haml", ".twig", ".jinja", ".j2"),
)
_NOT_PROSE = lazy_pattern(r"(?:.*requirements.*|constraints|robots|cmakelists)\.txt")
_PROJECT_FILES = ("package.json", "pyproject.toml", "setup.py", "Cargo.toml", "Gemfile", "go.mod")
# These hold copies of the sources, whose links were never meant to work from there.
_SPHINX_COPIES = frozenset({"_sources", "_downloads"})
_BOILERPLATE = lazy_pattern(r"readme|licen[cs]e|copying|notice|change|third|contributing|security", re.IGNORECASE)
_TEMPLATE = lazy_pattern(rb"\A---|\{%-?\s*(?:extends|block|include|load|if|for)\b|\{\{-?\s*(?:define|partial)\b")


class Contents(NamedTuple):
    files: list[str]  # those that are read, and those that may hold links but cannot be
    sites: list[str]  # the folders that are the root of a built site
    has_sources: bool  # Some source files belong to a repository, and not to one of the sites.


def is_page(file: str) -> bool:
    return file.lower().endswith(_PAGES)


def is_source(file: str, workspace: Workspace | None = None) -> bool:
    # `.asc` is also the suffix of keys and signatures.
    is_signature = file.endswith(".asc") and (workspace or WorkTree()).head(file).startswith(b"-----")
    return file.lower().endswith(_SOURCES) and not is_signature


def may_hold_links(file: str) -> bool:
    name = os.path.basename(file).lower()
    return name.endswith(_MAY_HOLD_LINKS) and not _NOT_PROSE.fullmatch(name)


def contents_of(folder: str, workspace: Workspace) -> Contents:
    files = list(walk_files(folder, workspace, partial(_is_document, workspace)))
    published = [file for file in files if is_page(file) or not _is_sphinx_copy(file[len(folder) :])]
    sources = [file for file in published if is_source(file, workspace)]
    is_project, pages = _is_project(folder, workspace), sum(map(is_page, files))
    if pages and not is_project:
        sources = [file for file in sources if not is_page_copy(file, workspace)]
    has_html_sources = is_project and _is_jekyll_source(folder, workspace)
    if pages and not (sources or has_html_sources):
        return Contents(published, [folder], has_sources=False)
    if not is_project and _is_built_site(folder, sources, pages, workspace):
        return Contents(published, _sites_among(published, workspace), has_sources=True)
    kept = without_ignored(files, folder, workspace)
    if has_html_sources or any(is_source(file, workspace) for file in kept) or not pages:
        sites = [site for site in _sites_among(kept, workspace) if "templates" not in Path(site[len(folder) :]).parts]
        return Contents(kept, sites, has_sources=True)
    return Contents([file for file in files if not is_source(file, workspace)], [folder], has_sources=False)


def _is_sphinx_copy(relative: str) -> bool:
    return not _SPHINX_COPIES.isdisjoint(relative.split(os.sep))


def _is_project(folder: str, workspace: Workspace) -> bool:
    marks = (*_PROJECT_FILES, *PROJECT_MARKS)
    is_checkout = os.path.exists(os.path.join(folder, ".git"))
    return is_checkout or any(workspace.exists(os.path.join(folder, name)) for name in marks)


def _is_jekyll_source(folder: str, workspace: Workspace) -> bool:
    """Whether its home page is a template beside Jekyll's config. Such a site needs no Markdown."""
    has_config = any(workspace.is_file(os.path.join(folder, name)) for name in GENERATORS["jekyll"][1])
    return has_config and bool(_TEMPLATE.search(workspace.head(os.path.join(folder, "index.html"))))


def _is_built_site(folder: str, sources: list[str], pages: int, workspace: Workspace) -> bool:
    """Whether it has a home page, or else more pages than sources, and only such sources as a build leaves."""
    if _is_home_page(os.path.join(folder, "index.html"), workspace):
        return True
    return pages >= len(sources) and all(_BOILERPLATE.match(os.path.basename(file)) for file in sources)


def _is_home_page(file: str, workspace: Workspace) -> bool:
    """A template gives itself away near its top; further down, a built page may be showing one."""
    return workspace.is_file(file) and not _TEMPLATE.search(workspace.head(file).partition(b"<body")[0])


def _sites_among(files: list[str], workspace: Workspace) -> list[str]:
    sites: list[str] = []
    for file in files:  # A folder's own files come first, and then all those below it.
        parent, name = os.path.split(file)
        is_outermost = name == "index.html" and not (sites and (parent + os.sep).startswith(sites[-1] + os.sep))
        if is_outermost and not os.path.exists(os.path.join(parent, ".git")) and _is_home_page(file, workspace):
            sites.append(parent)
    return sites


def _is_document(workspace: Workspace, path: str) -> bool:
    return is_page(path) or is_source(path, workspace) or may_hold_links(path)


def walk_files(folder: str, workspace: Workspace, wanted: Callable[[str], bool] = bool) -> Iterator[str]:
    for parent, folders, files in workspace.walk(folder):
        folders[:] = (name for name in folders if name not in NEVER_ENTERED)
        yield from filter(wanted, (os.path.join(parent, name) for name in files))


def without_ignored(files: list[str], folder: str, workspace: Workspace) -> list[str]:
    ignored = ignored_among(files, folder, workspace)
    return [file for file in files if file not in ignored]
