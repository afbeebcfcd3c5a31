"""Answers a request from a folder on disk, as a web server would."""

from __future__ import annotations

import os
from contextlib import suppress
from functools import cached_property, partial
from importlib import import_module
from typing import TYPE_CHECKING

from msgspec.structs import replace

from antcrawl.config.settings import Settings
from antcrawl.crawling.workers.reader import Reader, max_bytes_read
from antcrawl.extract.code_hosts import GITHUB_VIEW
from antcrawl.extract.extractor import Resource
from antcrawl.extract.registry import CSS, NAVIGATION, OTHER, TEXT, Format, Role, format_of_path
from antcrawl.extract.resolver import Resolved
from antcrawl.model import need
from antcrawl.model.body import digest_of
from antcrawl.model.fetch_error import FetchError, explain_no_descriptors
from antcrawl.model.plan import Mount, Plan
from antcrawl.model.request import Request
from antcrawl.model.result import Reason
from antcrawl.model.task import FetchResult
from antcrawl.sources.file_kinds import input_rules
from antcrawl.sources.generators.registry import Sites, request_template_rules, template_rules
from antcrawl.sources.ignore_rules import ExcludedPaths
from antcrawl.sources.static_host import StaticHost
from antcrawl.support.workspace import UnavailableError, Workspace

if TYPE_CHECKING:
    from antcrawl.sources.generators.site import Site
    from antcrawl.sources.navigation.navigation import Navigation
    from antcrawl.sources.own_links import OwnLinks


class FileReader:
    def __init__(self, plan: Plan, settings: Settings, reader: Reader, workspace: Workspace) -> None:
        self._workspace = workspace
        self._plan, self._settings, self._reader = plan, settings, reader
        # A generator's folder may have an index.html, yet its subfolders stand for pages as in any repository.
        projects = {root.folder for root in plan.sites if root.layout is None}
        self.folders = {
            mount: StaticHost(replace(mount, is_repository=True) if mount.folder in projects else mount, workspace)
            for mount in plan.mounts
        }
        self._excluded = ExcludedPaths(settings.exclude_path)
        self.sites, self._navigation_files = Sites(plan.sites, workspace), set(plan.navigation)

    def prepare(self, urls: list[str]) -> None:
        """Import the extractors and build the sites' tables that these files will need."""
        for url in urls:
            if mount := self._plan.mount_of(url):
                with suppress(Exception):  # Reading the file will meet the same error, and report it.
                    path = self.folders[mount].locate(url, is_start=True)[0]
                    import_module(format_of_path(path).module)
                    if site := self.sites.site_of(path):
                        site.prepare()

    def read(self, request: Request, fetched: FetchResult, mount: Mount, edited: bytes | None = None) -> None:
        """Fill in `fetched`, as if the file held `edited` if that is given. Raises `FetchError`."""
        result = fetched.result
        path, own_url = self.folders[mount].locate(request.url, is_start=bool(request.needs & need.START))
        result.status = 200
        if own_url != request.url:  # redirect, so that a file is read once however many URLs lead to it
            result.location = own_url
            return
        form = format_of_path(path)
        if request.needs & need.START and not form.provides & need.LINKS:
            form = NAVIGATION if request.url in self._navigation_files else TEXT
        elif form is CSS and self._excluded.matches(path, mount.folder):
            form = OTHER  # pages and sources are left out when the starts are chosen
        result.content_type = form.media_types[0]
        result.missing = form.provides | need.SITEMAP
        if not (request.needs & (result.missing | need.RAW) or form.role is Role.PAGE):
            return
        if request.needs & need.RAW and os.path.basename(path).startswith("."):  # A script could send `.env` away.
            result.status = None
            raise FetchError(Reason.EXCLUDED, "a hidden file")
        try:
            data, result.truncated = self._workspace.read(path, max(max_bytes_read(request.needs), form.max_file_bytes))
        except UnavailableError as error:
            result.status = None
            raise FetchError(Reason.EXCLUDED, str(error)) from None
        except OSError as error:
            result.status = None
            unreadable = FetchError(Reason.MISSING_FILE, f"cannot be read: {error.strerror}")
            raise explain_no_descriptors(error) or unreadable from None
        result.size, data = len(data), data if edited is None else edited
        if self._settings.fix or self._settings.store:  # It shows which files have changed since, and which are equal.
            result.digest = digest_of(data)
        if request.needs & need.RAW:
            import mimetypes

            fetched.raw, result.headers = data, [("Content-Type", mimetypes.guess_type(path)[0] or result.content_type)]
            return
        site = None if request.url.endswith(GITHUB_VIEW) else self.sites.site_of(path)
        is_page_of_site, is_input = site is not None, False
        if site is None and (repository := self._reader.repository_of(request.url)):
            site = input_rules(path, repository.folder, self._workspace)
            is_input = site is not None
            site = site or request_template_rules(path, repository.folder, self._workspace)
        if site is None and form.role is Role.PAGE and mount.prefix.startswith("file:"):
            site = template_rules(path, data, mount, self._workspace)
        resource = Resource(
            request.url, data, mount=self._plan.mount_of(request.url), path=path, workspace=self._workspace
        )
        resource.site, resource.is_site_page = site, self.sites.has_page
        if request.needs & need.LINKS and (is_page_of_site or not site) and self._reader.repository_of(request.url):
            resource.own_target = self._own_target
            if self._plan.sites:
                self._add_listed(resource, site, form)
        if form is NAVIGATION and not resource.listed:
            from antcrawl.sources.navigation.redirect_targets import links_of_built_site

            resource.listed = partial(links_of_built_site, path, resource.resolver())
        try:
            self._reader.read(resource, request.needs, fetched, form)
        except FetchError as error:
            if error.reason is Reason.UNREADABLE and is_input:  # It may be damaged on purpose.
                raise FetchError(error.reason, error.message, uncertain=True) from None
            raise
        self._reader.note_scripts(fetched, request, form, data)

    def site_listing(self, path: str) -> Site | None:
        """The site whose menus or redirects a file holds."""
        return self._navigation.site_of(path) if self._plan.sites and format_of_path(path) is OTHER else None

    @cached_property
    def _navigation(self) -> Navigation:
        from antcrawl.sources.navigation.navigation import navigation_of

        return navigation_of(self._plan.sites, self._workspace)

    def _add_listed(self, resource: Resource, site: Site | None, form: Format) -> None:
        navigation = self._navigation
        if form in (NAVIGATION, TEXT) and resource.path in navigation.files:
            if form is NAVIGATION and (problem := navigation.problems.get(resource.path)):
                raise FetchError(Reason.UNREADABLE, f"its links were not read: {problem}", uncertain=True)
            resource.listed = partial(navigation.links_in, resource.path)
        elif site and form is not NAVIGATION:
            resource.listed = partial(navigation.links_in_front_matter, site, resource.path)

    def _own_target(self, url: str, fragment: str) -> Resolved | None:
        return self._own_links.resolve(url, fragment)

    @cached_property
    def _own_links(self) -> OwnLinks:
        from antcrawl.config.exclusions import Exclusions
        from antcrawl.config.ignored_links import IgnoredLinks
        from antcrawl.crawling.rewriting import remappings
        from antcrawl.sources.own_links import OwnLinks

        exclusions, ignored = Exclusions(self._plan, self._settings), IgnoredLinks(self._settings.ignore_link)
        # `--base-url` has a mount answer for its URLs.
        remapped = (*(old for old, _ in remappings(self._settings.remap)), *(one.prefix for one in self._plan.mounts))

        def is_spared(url: str) -> bool:
            return url.startswith(remapped) or ignored.is_written(url) or bool(exclusions.refusal(url))

        return OwnLinks(self._plan, self.sites.by_root, self._workspace, is_spared)
