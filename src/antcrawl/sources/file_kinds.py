"""Recognises files that are not a project's own documentation: fixtures, snapshots, templates and vendored text."""

import os
import re

from antcrawl.model.evidence import Doubt
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.support.workspace import Workspace

# For each kind: the folders that are always of it, and those that a site may also have as a section about the subject.
_FOLDERS = {
    Doubt.VENDORED: (
        r"[_.]?(?:vendor(?:s|ed)?|(?:third|3rd)[-_ ]?party)|node_modules|bower_components|site-packages|godeps|\.?venv",
        r"_?extern(?:als?)?|_?deps|pods|bundled|subprojects|submodules|upstream|themes"
        r"|(?:vendor(?:ed)?|(?:third|3rd)[-_]?party)[-_].+",
    ),
    Doubt.FIXTURE: (
        r"_+(?:tests?|mocks?|\w*snap(?:shot)?s?)_*|_*(?:test[-_]?)?fixtures_*"
        r"|test[-_]?(?:data|cases?|files|inputs?|sites?)",
        r"(?:.+[-_.])?(?:tests?|fixtures?|snapshots?|goldens?)|tests?[-_].+|e2e|testsuite|expected|baselines?|corpus"
        r"|(?:unit|integration|ui)tests?|test(?:assets|resources|projects?)|mocks?|snaps|cassettes",
    ),
    Doubt.TEMPLATE: (
        r"_(?:templates?|layouts?|includes|partials|snippets)|.*(?:\{\{|\{%|<%).*|(?:issue|pull_request)_templates?",
        r"(?:.+[-_.])?(?:templates?|skel(?:eton)?s?|scaffolds?|boilerplates?)|(?:template|cookiecutter)[-_].+"
        r"|cookiecutter|archetypes|blueprints|stubs|layouts|partials|includes|snippets|tmpl|tpl|starters?",
    ),
}
_FILES = {
    Doubt.FIXTURE: r".+\.(?:snap(?:shot)?|golden|expected|approved|verified|received|fixture|input|output)\.\w+",
    Doubt.TEMPLATE: r"(?:.*[-_.])?(?:template|tmpl|tpl)\.\w+|template[-_].+|.+\.in\.\w+|.*(?:\{\{|\{%|<%).*",
}
_SUBMODULE = re.compile(r"^[ \t]*path *= *(.*\S)", re.MULTILINE)
_ABOUT_TESTS = re.compile(r"(?:.*/)?(?:tests?|e2e)/readme\.\w+")


def kind_of_file(path: str, top: str, disk: Workspace, site: str | None = None) -> Doubt | None:
    """Say what a file is, by the names on its path below `top`. `site` is the folder of a site that publishes it.

    Within a site, `templates/` and `tests/` are sections like others, and a page may be named for a template.
    """
    folder, name = os.path.dirname(path), os.path.basename(path).lower()
    is_about_tests = name.startswith("readme") and _ABOUT_TESTS.fullmatch(relative(path, top).lower())
    if kind := disk.once(_kind_of_folder, os.path.dirname(folder) if is_about_tests else folder, top, site):
        return kind
    kinds = (kind for kind, pattern in _FILES.items() if site is None and re.fullmatch(pattern, name))
    return next(kinds, None) or (Doubt.VENDORED if disk.once(_is_in_a_submodule, folder, top) else None)


def _kind_of_folder(folder: str, top: str, site: str | None, _: Workspace) -> Doubt | None:
    folders = relative(folder, top).lower().split("/") if folder != top else []
    outside = len(folders) if site is None else _depth(os.path.commonpath([folder, site]), top)
    for kind, (always, outside_sites) in _FOLDERS.items():
        if any(re.fullmatch(always, one) for one in folders):
            return kind
        if any(re.fullmatch(outside_sites, one) for one in folders[:outside]):
            return kind
    return None


def _depth(folder: str, top: str) -> int:
    return folder[len(top) :].count(os.sep) if is_within(folder, top) else 0


def _is_in_a_submodule(path: str, top: str, disk: Workspace) -> bool:
    """Look for a nested repository, or for the entry in `.gitmodules` that a copied submodule often keeps."""
    listed = _SUBMODULE.findall(disk.text(os.path.join(top, ".gitmodules")))
    while is_within(path, top) and path != top:
        if relative(path, top) in listed or os.path.exists(os.path.join(path, ".git")):
            return os.path.exists(os.path.join(top, ".git"))
        path = os.path.dirname(path)
    return False
