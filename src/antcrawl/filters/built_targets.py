"""Finds the signs in a repository's files that a link's target is there after the build, whatever the link's form."""

import os
import re
from functools import cache
from urllib.parse import unquote

from antcrawl.extract.fences import outside_code
from antcrawl.extract.front_matter import split_front_matter
from antcrawl.filters.forms import Forms
from antcrawl.filters.regions import LEAST_FAILING, Doubt, Region
from antcrawl.index.parsed_files import ParsedLink
from antcrawl.sources.builders import FetchingScripts, old_addresses
from antcrawl.sources.file_kinds import is_about_its_folder
from antcrawl.sources.generators.files import relative
from antcrawl.sources.generators.site import Site, is_internal, split_link, without_base
from antcrawl.sources.link_forms import (
    Form,
    folders_in,
    form_of_address,
    letters_in,
    name_of,
    path_of_url,
    words_in,
    written_headings,
)
from antcrawl.sources.projects import Part
from antcrawl.support.batches import grouped
from antcrawl.support.patterns import lazy_pattern

_ROUTES = (Form.ROOTED_ROUTE, Form.ROUTE)
_VERSIONED = lazy_pattern(r"(.*?)/(?:v\d+|v?\d+\.[\d.x]+)((?:/.*)?)")
_NAMED_VERSION = lazy_pattern(r"/(?:latest|stable|current)(?=/|$)")
_OF_PAGES = ("", ".html", ".md", ".mdx")
_API = lazy_pattern(r"/(api(?:-?docs?|-reference)?|(?:java|type|js)docs?)/")
_CALL = lazy_pattern(r"(?:<[A-Z]|\{\{[<%] *\w|\{% *\w)[^<>]{0,1000}")
_LINK_ARGUMENT = lazy_pattern(r"""\b(?:href|to|link|url|src|alt|(?:rel)?ref)[= ]"[^"]*"|"[^"]*"(?<=\.md")""")
_QUOTED = lazy_pattern(r'"([^"\n]{1,200})"')
_LONGEST_ID = 9  # words


class BuiltTargets:
    """Says why a failing link's target may exist after the build. Paths are absolute."""

    def __init__(self, forms: Forms) -> None:
        self._forms, self._regions = forms, forms.regions
        self._files, self._disk = forms.regions.files, forms.regions.files.disk
        self._unversioned_urls = cache(_find_unversioned_urls)
        self._given_to_components = cache(self._read_given_to_components)

    def doubt_of(self, page: str, link: ParsedLink, is_fragment: bool) -> Doubt | None:
        """Say why the target of a link whose address or fragment fails may be there after the build."""
        if not (region := self._regions.of(page)):
            return None
        home, repository = region
        if isinstance(home, Part) and (place := self._where_it_works(home, repository, page, link)):
            return Doubt(Form.INCLUDED, region.name, f"they work in {relative(place, repository)}")
        if not is_fragment and self._leaves_out_the_version(region, link):
            return Doubt(Form.UNVERSIONED, region.name, "the host may lead them to the latest version")
        if isinstance(home, Part) and not self._forms.builder_of(region):
            return None
        if advice := self._filler_of_page(region, link) if is_fragment else self._filler_of_folder(region, link):
            return Doubt(Form.ADDED_SECTION, region.name, advice)
        if not is_fragment and (path := self._list_that_redirects(region, link)):
            return Doubt(Form.OLD_ADDRESS, region.name, f"{relative(path, repository)} may redirect them")
        return None

    def _where_it_works(self, part: Part, repository: str, page: str, link: ParsedLink) -> str | None:
        """Find the site for which a file outside it is written, or the page that includes the file, as a change log."""
        is_for_a_site = link.raw.startswith("/") and not is_about_its_folder(page)
        for site in self._regions.sites_in(part.project, repository):
            is_beside = is_for_a_site and site.folder == part.project and part.project not in (part.folder, repository)
            place = site.includers.get(page) or (site.folder if is_beside else None)
            if not place or not (target := site.find(page, link.raw, "a")):
                continue
            if not target.fault and self._disk.is_file(target.path):
                anchors = {*site.anchors_of(target.path), *site.added_anchors(target.path, site.read(target.path))}
                return place if not target.fragment or unquote(target.fragment) in anchors else None
        return None

    def _leaves_out_the_version(self, region: Region, link: ParsedLink) -> bool:
        """Whether a link names a page of a folder that holds only versions, without one or with a word for one."""
        home, address = region.home, path_of_url(link.raw)
        if not address.startswith("/") or (isinstance(home, Part) and is_internal(link.raw)):
            return False
        sites = self._regions.sites_in(home.project, region.repository) if isinstance(home, Part) else [home]
        url = _NAMED_VERSION.sub("", address, 1)
        return any(without_base(url, site.base or "/") in self._unversioned_urls(site) for site in sites)

    def _list_that_redirects(self, region: Region, link: ParsedLink) -> str | None:
        """Find the list of redirects, or under an unknown generator the page, that names a link as an old address."""
        address = path_of_url(link.raw)
        if not address.startswith("/"):
            return None
        home, repository = region
        project = home.project if isinstance(home, Part) else home.folder
        return self._disk.once(old_addresses, project, repository, isinstance(home, Part)).get(address)

    def _filler_of_page(self, region: Region, link: ParsedLink) -> str | None:
        """Say what may add an id: a component that is given its words, or whatever fills a stub."""
        if not (target := self._regions.target_of(link)):
            return None
        text, letters = self._disk.text(target), letters_in(unquote(link.fragment))
        if letters and letters in self._given_to_components(target):
            return "a component or a shortcode in their page is given the words of the fragment"
        if written_headings(text):
            return None
        if script := self._disk.once(FetchingScripts, region.repository).naming(target, 1):
            return _may_write(script, region)
        is_bare = isinstance(region.home, Part) and split_front_matter(text) and text.rstrip().endswith("\n---")
        return "their pages have only front matter, from which the build may fill them" if is_bare else None

    def _read_given_to_components(self, path: str) -> set[str]:
        """The letters of the last words in the arguments of a page's components and shortcodes."""
        calls = (_LINK_ARGUMENT.sub("", call) for call in _CALL.findall(outside_code(self._disk.text(path))))
        values = (words_in(value) for call in calls for value in _QUOTED.findall(call))
        spans = ((words, at, size) for words in values for at in range(len(words)) for size in range(1, _LONGEST_ID))
        return {"".join(words[at : at + size]) for words, at, size in spans if at + size >= len(words) - 2}

    def _filler_of_folder(self, region: Region, link: ParsedLink) -> str | None:
        """Say what may add the page: a script that lists it, or one that names a folder which lacks several."""
        builder = self._forms.builder_of(region)
        if builder and self._forms.is_unknown(region) and self._leads_into_added_section(region, link):
            return builder.advice
        scripts, folder = self._disk.once(FetchingScripts, region.repository), self._files.path_of(link.url) or ""
        if not scripts or os.path.splitext(folder)[1] not in _OF_PAGES:
            return None
        if script := scripts.naming(os.path.splitext(folder)[0] + ".md", 1, in_lists=True):
            return _may_write(script, region)
        while len(folder := os.path.dirname(folder)) > len(region.repository):
            if script := scripts.naming(folder, 2):
                return _may_write(script, region) if self._lacks_pages(region, os.path.basename(folder)) else None
        return None

    def _lacks_pages(self, region: Region, name: str) -> bool:
        """Whether a folder is only a part of the site, and a fair share of the links into it fail."""
        pages = self._regions.pages(region)
        if 1.5 * sum(name in folders_in(relative(page, region.repository)) for page in pages) > len(pages):
            return False
        tally = self._regions.links_into(region, name)
        return len(tally.failing) >= max(LEAST_FAILING, tally.working / 4)

    def _leads_into_added_section(self, region: Region, link: ParsedLink) -> bool:
        """Whether the routes into a folder mostly fail, and the build seems to fill that folder.

        It does if Git ignores files there, if the link names something that lies outside the pages, or if the pages
        lack a section that is named for an API's reference.
        """
        if form_of_address(link.raw) not in _ROUTES or not (folders := folders_in(link.raw)):
            return False
        (home, repository), name, last = region, folders[-1], name_of(split_link(link.raw)[0])
        here = self._regions.names(repository, home.folder)
        if (api := _API.match(link.raw)) and api[1] not in here:
            return len(self._regions.links_into(region, api[1]).failing) >= LEAST_FAILING
        projects = {repository, home.project if isinstance(home, Part) else repository}
        ignored = "\n".join(self._disk.text(os.path.join(folder, ".gitignore")) for folder in projects)
        outside = self._regions.names(repository, repository, home.folder)
        lies_outside = last in outside and (last not in here or name_of(name) in outside)
        if not lies_outside and not re.search(rf"/{re.escape(name)}/[^\s/]*(?:\*|\.md)", ignored):
            return False
        tally = self._regions.links_into(region, name)
        is_foreign = name.lower() not in here and name.lower() in self._regions.names(repository)
        return tally.mostly_fails and (is_foreign or len(tally.failing) >= LEAST_FAILING)


def _find_unversioned_urls(site: Site) -> set[str]:
    """The URLs that pages would have without their version, in the folders where nearly all pages have one."""
    urls = [url.removesuffix("index.html").rstrip("/") for url in site.all_urls()]
    versioned = grouped(filter(None, map(_VERSIONED.fullmatch, urls)), lambda found: found[1])
    return {
        found[1] + found[2]
        for folder, pages in versioned.items()
        if len(pages) >= 0.9 * sum(url.startswith(folder + "/") for url in urls)
        for found in pages
    }


def _may_write(script: str, region: Region) -> str:
    return f"{relative(script, region.repository)} may write them"
