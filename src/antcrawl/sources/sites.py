"""Finds the sites of a check's files: those that are stated, those of known generators, and those that are inferred."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING
from urllib.parse import unquote

import msgspec

from antcrawl.config.settings import Settings
from antcrawl.config.stated_sites import read_site, with_folders
from antcrawl.model.layout import Inference, Placement
from antcrawl.model.plan import INFERRED, STATED, Plan, SiteRoot
from antcrawl.sources.file_kinds import without_samples
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.generators.registry import Sites, sites_of
from antcrawl.support.errors import UsageError
from antcrawl.support.workspace import Workspace

if TYPE_CHECKING:
    from antcrawl.sources.difference import Difference

_OF_CONFIGS = (".js", ".mjs", ".cjs", ".ts", ".mts", ".py", ".rb", ".sh", ".toml", ".yml", ".yaml", ".json")


def find_sites(
    plan: Plan,
    settings: Settings,
    notes: list[str],
    workspace: Workspace,
    change: Difference | None = None,
    infers: bool = True,
) -> list[SiteRoot]:
    """The sites that own any of the plan's files. Adds to `notes`. `change` is the one that led to the workspace."""
    found: list[SiteRoot] = []
    for mount in plan.mounts:
        names = (url.removeprefix(mount.prefix) for url in plan.starts if url.startswith(mount.prefix))
        if not mount.is_repository or settings.generator == "github":
            continue
        paths = [os.path.join(mount.folder, *unquote(name, errors="surrogateescape").split("/")) for name in names]
        stated = list(_stated(settings, mount.folder, workspace))
        paths = _unowned(paths, stated, workspace)
        known = sites_of(paths, mount.folder, settings.generator, notes, workspace) if paths else []
        known = without_samples(known, workspace) if settings.generator == "auto" else known
        found += stated + known
        if settings.generator == "auto" and not stated and infers:
            found += _inferred(_unowned(paths, known, workspace), mount.folder, workspace, change)
    return list(dict.fromkeys(found))


def _unowned(paths: list[str], roots: list[SiteRoot], workspace: Workspace) -> list[str]:
    sites = Sites(roots, workspace)
    return [path for path in paths if not sites.root_of(path)] if roots else paths


def _stated(settings: Settings, repository: str, workspace: Workspace) -> Iterator[SiteRoot]:
    for table in settings.site:
        layout = read_site(with_folders(table, os.path.realpath))
        if not is_within(layout.pages, repository):  # It is for another repository than the one that is checked.
            continue
        for key, folder in [("pages", layout.pages), *(("static", one) for one in layout.static)]:
            if not (workspace.is_folder(folder) or os.path.isdir(folder)):
                raise UsageError(f"site: {key}: there is no folder {os.path.relpath(folder)}")
            if not workspace.stays_in(folder, repository):
                raise UsageError(f"site: {key}: {os.path.relpath(folder)} lies outside the repository of the pages")
        from antcrawl.sources.projects import part_of

        yield SiteRoot(STATED, part_of(layout.pages, repository, workspace).project, repository, layout)


def _inferred(paths: list[str], repository: str, workspace: Workspace, change: Difference | None) -> Iterator[SiteRoot]:
    if not (folders := {os.path.dirname(path) for path in paths if path.endswith((".md", ".mdx", ".markdown"))}):
        return
    from antcrawl.sources.inference.search import infer, needs_other_rules
    from antcrawl.sources.projects import part_of

    parts = {workspace.once(part_of, folder, repository) for folder in folders}
    for project in sorted({part.project for part in parts if workspace.once(needs_other_rules, part, repository)}):
        inference = workspace.once(infer, project, repository)
        if inference and change and change.before.is_folder(project):
            inference = _held_to(change.before.once(infer, project, repository), inference, project, change)
        if inference:
            yield SiteRoot(INFERRED, project, repository, inference=inference)


def _held_to(earlier: Inference | None, now: Inference, project: str, change: Difference) -> Inference | None:
    """Keep the earlier model, unless the change shows cause for another. Else a model would explain a breakage away."""
    old = {*earlier.pages, *earlier.static} if earlier else set()
    changed = change.added | change.edited
    configs = [path for path in changed if path.endswith(_OF_CONFIGS)]

    def has_cause(place: Placement) -> bool:
        folder = os.path.normpath(os.path.join(project, place.folder))
        is_at_new_url = any(one.folder == place.folder for one in old)
        if place in old or not (change.deleted or is_at_new_url):
            return True
        name = place.url.rstrip("/") if is_at_new_url else os.path.basename(folder)
        has_moved_along = any(is_within(folder, os.path.dirname(path)) for path in change.added.intersection(configs))
        return has_moved_along or any(name in change.after.text(path) for path in configs)

    if all(map(has_cause, (*now.pages, *now.static))):
        return now
    if earlier is None:
        return None
    return msgspec.structs.replace(earlier, parts=tuple(dict.fromkeys(earlier.parts + now.parts)))
