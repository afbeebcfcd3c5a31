"""Recognises files that are not a project's own documentation: fixtures, snapshots, templates and vendored text.

`kind_of_file` says what a file may be, which is enough to keep a fix from it. `kind_of_input` asks for firmer
evidence, since it keeps a link from being called broken.
"""

import os
import re
from typing import TYPE_CHECKING

from antcrawl.model.evidence import Doubt
from antcrawl.model.plan import SiteRoot
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.generators.registry import PROJECT_MARKS
from antcrawl.support.patterns import lazy_pattern
from antcrawl.support.workspace import Workspace

if TYPE_CHECKING:
    from antcrawl.sources.generators.site import Site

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
    Doubt.FIXTURE: r".+\.(?:snap(?:shot)?|golden|expected|approved|verified|received|fixture|input|output"
    r"|example)\.\w+",
    Doubt.TEMPLATE: r"(?:.*[-_.])?(?:template|tmpl|tpl)\.\w+|template[-_].+|.+\.in\.\w+|.*(?:\{\{|\{%|<%).*",
}
_SUBMODULE = re.compile(r"^[ \t]*path *= *(.*\S)", re.MULTILINE)
_ABOUT_TESTS = re.compile(r"(?:.*/)?(?:tests?|e2e)/readme\.\w+")
_VENDORED, _FIXTURES = (lazy_pattern(_FOLDERS[kind][0]) for kind in (Doubt.VENDORED, Doubt.FIXTURE))
_INPUT_FILES = {
    Doubt.FIXTURE: lazy_pattern(_FILES[Doubt.FIXTURE]),
    Doubt.TEMPLATE: lazy_pattern(
        r"(?:readme\.template|.+\.(?:tmpl|tpl))\.md|.+(?:[-_.](?:tmpl|tpl|template)|\.in)\.html"
    ),
}
_HAS_TWO_PARTS = lazy_pattern(r"[-_.]\w+\.\w+$")
_BLANK_FORM = lazy_pattern(r"(?i)(?:[0nx]+[-_]|_)?template\.md")  # It is copied for each new proposal.
_LICENCES = ("LICEN", "COPY")
_DOCUMENTATION = lazy_pattern(r"(?:.+[-_])?(?:docs?|documentation)|content|guides?|blog|wiki|handbook")
_ABOUT_ITS_FOLDER = lazy_pattern(r"(?i:readme|contributing)\b.*|[A-Z_-]{4,}\.md")
_TESTS = lazy_pattern(r"tests?|e2e|testsuite|(?:unit|integration|e2e)[-_]?tests?|.+\.tests")
_SAMPLES = lazy_pattern(r"(?:.+[-_.])?(?:fixtures?|snapshots?|goldens?)|expected|baselines?|corpus")
_COPIES = lazy_pattern(r"_?extern(?:als?)?|_?deps?|oss|bundled|subprojects|submodules")
_SCAFFOLDS = lazy_pattern(
    r"(?:.+[-_.])?(?:templates?|skel(?:eton)?s?|scaffolds?|boilerplates?)|template[-_].+|archetypes"
)
_MARKED_AS_VENDORED = lazy_pattern(r"^(\S+)[ \t].*(?<![-!])linguist-vendored(?!=false)", re.MULTILINE)


def kind_of_input(path: str, top: str, disk: Workspace) -> Doubt | None:
    """Say what a file is, if it is surely the input of a test or a tool, or another project's text."""
    folder, name = os.path.split(path)
    kind, depth = disk.once(_input_folder, folder, top)
    if kind is Doubt.FIXTURE and depth <= 1 and _ABOUT_ITS_FOLDER.fullmatch(name):
        is_sample = _SAMPLES.fullmatch(os.path.basename(folder).strip("_")) and not name.lower().startswith("readme")
        return kind if is_sample else None
    if kind is Doubt.VENDORED and not depth and _VENDORED.fullmatch(os.path.basename(folder).lower()):
        kind = None if _ABOUT_ITS_FOLDER.fullmatch(name) else kind  # The project says here what it has copied.
    is_prose = not name.endswith((".html", ".htm", ".xhtml", ".css"))
    if kind is Doubt.FIXTURE and not depth and is_prose and _TESTS.fullmatch(os.path.basename(folder).lower()):
        return None
    if kind is Doubt.TEMPLATE and not is_prose:  # An application's templates have rules of their own.
        return None
    if kind is Doubt.TEMPLATE and not depth and name == "README.md" and folder.endswith(os.sep + "templates"):
        return None  # It says what the templates are for.
    if not kind and _BLANK_FORM.fullmatch(name) and not _DOCUMENTATION.search(relative(folder, top).lower()):
        return Doubt.TEMPLATE
    if kind or not _HAS_TWO_PARTS.search(name):
        return kind
    return next((kind for kind, pattern in _INPUT_FILES.items() if pattern.fullmatch(name.lower())), None)


def is_about_its_folder(path: str) -> bool:
    """Whether a file is one that is read in its repository, such as a README."""
    return bool(_ABOUT_ITS_FOLDER.fullmatch(os.path.basename(path)))


def input_rules(path: str, repository: str, workspace: Workspace) -> "Site | None":
    """The rules for a file that belongs to no site, or None if it may be the project's own documentation."""
    if not kind_of_input(path, repository, workspace):
        return None
    from antcrawl.sources.generators.applications import Fixture

    return workspace.once(Fixture, repository, repository)


def without_samples(roots: list[SiteRoot], workspace: Workspace) -> list[SiteRoot]:
    """Leave out the sites that are a test's input, a template or another project's."""
    return [root for root in roots if not kind_of_input(os.path.join(root.folder, "*.md"), root.repository, workspace)]


def _input_folder(folder: str, top: str, disk: Workspace) -> tuple[Doubt | None, int]:
    """The kind of the files in a folder, and how far it lies below the folder that shows this."""
    if folder == top or not is_within(folder, top):
        return None, 0
    parent, name = os.path.dirname(folder), os.path.basename(folder).lower()
    kind, depth = disk.once(_input_folder, parent, top)
    if kind is Doubt.FIXTURE and not depth and all(map(_TESTS.fullmatch, (name, os.path.basename(parent)))):
        return kind, 0  # A folder such as `test/e2e/` holds tests too, and not yet their inputs.
    if kind:
        is_site = not PROJECT_MARKS.isdisjoint(disk.listing(folder))  # The tests build it.
        is_about_tests = kind is Doubt.FIXTURE and not depth and _DOCUMENTATION.fullmatch(name) and not is_site
        return (None, 0) if is_about_tests and _TESTS.fullmatch(os.path.basename(parent)) else (kind, depth + 1)
    if "{{" in name or "{%" in name:
        return Doubt.TEMPLATE, 0
    # In documentation, a folder is named for its subject.
    if name[0] != "_" and any(map(_DOCUMENTATION.fullmatch, relative(parent, top).lower().split("/"))):
        return None, 0
    names = disk.listing(folder)
    is_copy = _COPIES.fullmatch(os.path.basename(parent)) and any(one.upper().startswith(_LICENCES) for one in names)
    if is_copy or _VENDORED.fullmatch(name) or relative(folder, top) in disk.once(_listed_as_vendored, top):
        return Doubt.VENDORED, 0
    is_playground = name == "playground" and "package.json" in names  # It holds sample applications for a bundler.
    if is_playground or any(pattern.fullmatch(name) for pattern in (_FIXTURES, _TESTS, _SAMPLES)):
        return Doubt.FIXTURE, 0
    return (Doubt.TEMPLATE if _SCAFFOLDS.fullmatch(name) and ".github" not in folder[len(top) :] else None), 0


def _listed_as_vendored(top: str, disk: Workspace) -> set[str]:
    """The folders that `.gitattributes` marks so."""
    patterns = _MARKED_AS_VENDORED.findall(disk.text(os.path.join(top, ".gitattributes")))
    return {pattern.strip("/*") for pattern in patterns if not _DOCUMENTATION.fullmatch(pattern.strip("/*"))}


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
