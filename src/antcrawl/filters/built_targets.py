"""Finds the signs that a link's target is there once the site is built, whatever the form of the link.

The weightiest is history. A dead link has either lost its target, which Git then saw go, or is a slip. So one that has
long stood without ever having had a target counts against our model, where the model has room to be wrong.
"""

import os
import re
from contextlib import suppress
from functools import cache
from unicodedata import normalize
from urllib.parse import unquote

from antcrawl.extract.fences import outside_code
from antcrawl.extract.front_matter import split_front_matter
from antcrawl.filters.forms import Forms
from antcrawl.filters.regions import LEAST_FAILING, Doubt, Region, Tally
from antcrawl.index.parsed_files import ParsedLink
from antcrawl.sources.builders import FetchingScripts, old_addresses
from antcrawl.sources.generators.configs import configs_in, sphinx_is_strict, strict_config_in
from antcrawl.sources.generators.files import relative
from antcrawl.sources.generators.registry import generators_in
from antcrawl.sources.generators.site import Site, is_internal, split_link, without_base
from antcrawl.sources.link_forms import Form, form_of_address, name_of, name_of_target, words_in, written_headings
from antcrawl.sources.projects import Part
from antcrawl.support.batches import grouped
from antcrawl.support.errors import UsageError
from antcrawl.support.patterns import lazy_pattern

_ROUTES = (Form.ROOTED_ROUTE, Form.ROUTE)
_OF_FILES = (None, Form.PATH, Form.FILE_NAME)  # Nearly every generator reads these as GitHub does.
_FATAL = ("include_relative", "link-tag", "post_url", "import")
_OF_SPHINX = (":doc:", ":download:", "toctree", "include", "literalinclude", "image")
_HUGO_REF = lazy_pattern(r"\{\{[<%] *(?:rel)?ref ")
_VERSIONED = lazy_pattern(r"(.*?)/(?:v\d+|v?\d+\.[\d.x]+)((?:/.*)?)")
_NAMED_VERSION = lazy_pattern(r"/(?:latest|stable|current)(?=/|$)")
_OF_PAGES = ("", ".html", ".md", ".mdx")
_API = lazy_pattern(r"/(api(?:-?docs?|-reference)?|(?:java|type|js)docs?)/")
_ABOUT_ITS_FOLDER = lazy_pattern(r"(?i:readme|contributing|changelog)\b.*")
_CALL = lazy_pattern(r"(?:<[A-Z]|\{\{[<%] *\w|\{% *\w)[^<>]{0,1000}")
_LINK_ARGUMENT = lazy_pattern(r"""\b(?:href|to|link|url|src|alt|(?:rel)?ref)[= ]"[^"]*"|"[^"]*"(?<=\.md")""")
_QUOTED = lazy_pattern(r'"([^"\n]{1,200})"')
_LONGEST_ID = 9  # words
_ENOUGH_LINKS, _TOO_MANY = 40, 10
_NEVER_HELD = "Git has never held their targets, so the build or the host may add them"


class BuiltTargets:
    """Paths are absolute."""

    def __init__(self, forms: Forms) -> None:
        self._forms, self._regions = forms, forms.regions
        self._files, self._disk = forms.regions.files, forms.regions.files.disk
        self._tally, self._sites_in = cache(self._count), cache(self._find_sites)
        self._given_to_components = cache(self._read_given_to_components)
        self._unversioned_urls = cache(_find_unversioned_urls)
        self._has_other_routes = cache(self._find_whether_has_other_routes)
        self._page_names = cache(lambda region: set(map(name_of, self._regions.pages(region))))
        self._was_never_filled = cache(self._find_whether_never_filled)

    def doubt_of(self, page: str, link: ParsedLink, is_fragment: bool, element: str) -> Doubt | None:
        """Say why the target of a link whose address or fragment fails may be there after the build."""
        if not (region := self._regions.of(page)):
            return None
        home, repository = region
        if isinstance(home, Part) and (place := self._where_it_works(home, repository, page, link)):
            return Doubt(Form.INCLUDED, region.name, f"they work in {relative(place, repository)}")
        if not is_fragment and self._leaves_out_the_version(region, link):
            return Doubt(Form.UNVERSIONED, region.name, "the host may lead them to the latest version")
        if isinstance(home, Part) and not self._forms.builder_of(region):
            is_stray = not is_fragment and self._is_part_of_a_page(home, repository, page, link)
            return Doubt(Form.STANDING, region.name, _NEVER_HELD) if is_stray else None
        if (
            not is_fragment
            and self._is_fatal(region, link, element)
            and self._regions.past_of(repository).has_stood(page, link.raw)
        ):
            return Doubt(Form.STANDING, region.name, "the build would fail if they were dead")
        if advice := self._filler_of_page(region, link) if is_fragment else self._filler_of_folder(region, link):
            return Doubt(Form.ADDED_SECTION, region.name, advice)
        if not is_fragment and (path := self._list_that_redirects(region, link)):
            return Doubt(Form.OLD_ADDRESS, region.name, f"{relative(path, repository)} may redirect them")
        if not self._regions.past_of(repository).is_long:
            return None
        advice = (self._reason_to_trust_id if is_fragment else self._reason_to_trust)(region, page, link)
        return Doubt(Form.STANDING, region.name, advice) if advice else None

    def _where_it_works(self, part: Part, repository: str, page: str, link: ParsedLink) -> str | None:
        """Find the site for which a file outside it is written, or the page that includes the file, as a change log."""
        is_for_a_site = link.raw.startswith("/") and not _ABOUT_ITS_FOLDER.fullmatch(os.path.basename(page))
        for site in self._sites_in(part.project, repository):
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
        home, address = region.home, _path_of_url(link.raw)
        if not address.startswith("/") or (isinstance(home, Part) and is_internal(link.raw)):
            return False
        sites = self._sites_in(home.project, region.repository) if isinstance(home, Part) else [home]
        url = _NAMED_VERSION.sub("", address, 1)
        return any(without_base(url, site.base or "/") in self._unversioned_urls(site) for site in sites)

    def _is_fatal(self, region: Region, link: ParsedLink, element: str) -> bool:
        """Whether a link is in a generator's own syntax, for which a missing file stops the build."""
        if element in _OF_SPHINX:
            return self._disk.once(sphinx_is_strict, region.repository)
        if element != "ref" and not _HUGO_REF.match(link.raw):
            return element in _FATAL
        configs = self._disk.once(configs_in, region.home.folder, region.repository)
        return not any("reflinkserrorlevel" in text.lower() for text in configs.values())

    def _is_part_of_a_page(self, part: Part, repository: str, page: str, link: ParsedLink) -> bool:
        """Whether a file beside a site has a rooted route that never meant anything on GitHub."""
        if form_of_address(link.raw) is not Form.ROOTED_ROUTE or _ABOUT_ITS_FOLDER.fullmatch(os.path.basename(page)):
            return False
        region, is_known = Region(part, repository), name_of_target(link.raw) in self._regions.names(repository)
        return (
            not is_known
            and bool(self._sites_in(part.project, repository))
            and self._never_had_a_target(region, page, link)
        )

    def _find_sites(self, project: str, repository: str) -> list[Site]:
        sites = []
        for folder in (project, *(os.path.join(project, name) for name in ("docs", "doc", "website"))):
            with suppress(UsageError):
                sites += [self._disk.once(kind, folder, repository) for kind in self._disk.once(generators_in, folder)]
        return sites

    def _list_that_redirects(self, region: Region, link: ParsedLink) -> str | None:
        """Find the list of redirects, or under an unknown generator the page, that names a link as an old address."""
        address = _path_of_url(link.raw)
        if not address.startswith("/"):
            return None
        home, repository = region
        project = home.project if isinstance(home, Part) else home.folder
        return self._disk.once(old_addresses, project, repository, isinstance(home, Part)).get(address)

    def _filler_of_page(self, region: Region, link: ParsedLink) -> str | None:
        """Say what may add an id: a component that is given its words, or whatever fills a stub."""
        if not (target := self._regions.target_of(link)):
            return None
        text, letters = self._disk.text(target), "".join(words_in(unquote(link.fragment)))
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
        if 1.5 * sum(name in _folders_in(relative(page, region.repository)) for page in pages) > len(pages):
            return False
        tally = self._tally(region, name)
        return len(tally.failing) >= max(LEAST_FAILING, tally.working / 4)

    def _leads_into_added_section(self, region: Region, link: ParsedLink) -> bool:
        """Whether the routes into a folder mostly fail, and the build seems to fill that folder.

        It does if Git ignores files there, if the link names something that lies outside the pages, or if the pages
        lack a section that is named for an API's reference.
        """
        if form_of_address(link.raw) not in _ROUTES or not (folders := _folders_in(link.raw)):
            return False
        (home, repository), name, last = region, folders[-1], name_of(split_link(link.raw)[0])
        here = self._regions.names(repository, home.folder)
        if (api := _API.match(link.raw)) and api[1] not in here:
            return len(self._tally(region, api[1]).failing) >= LEAST_FAILING
        projects = {repository, home.project if isinstance(home, Part) else repository}
        ignored = "\n".join(self._disk.text(os.path.join(folder, ".gitignore")) for folder in projects)
        outside = self._regions.names(repository, repository, home.folder)
        lies_outside = last in outside and (last not in here or name_of(name) in outside)
        if not lies_outside and not re.search(rf"/{re.escape(name)}/[^\s/]*(?:\*|\.md)", ignored):
            return False
        tally = self._tally(region, name)
        is_foreign = name.lower() not in here and name.lower() in self._regions.names(repository)
        return tally.mostly_fails and (is_foreign or len(tally.failing) >= LEAST_FAILING)

    def _reason_to_trust(self, region: Region, page: str, link: ParsedLink) -> str | None:
        """Say why a link that has long stood shows a gap in our model, and no fault of its own."""
        home = region.home
        if is_internal(link.raw) and "://" in split_link(link.raw)[0]:  # A URL was caught in brackets.
            return None
        if isinstance(home, Site) and (config := self._config_that_rejects(home, page, link.raw)):
            return f"by {relative(config, region.repository)}, the build would fail if they were dead"
        # An unknown generator has rules of its own for every route, and a known site may share its host.
        if isinstance(home, Part):
            has_room = form_of_address(link.raw) not in _OF_FILES and self._forms.is_unknown(region)
        else:
            has_room = form_of_address(link.raw) is Form.ROOTED_ROUTE and _leaves_the_sections(home, link.raw)
        if has_room and self._never_had_a_target(region, page, link):
            return _NEVER_HELD
        may_be_alias = has_room and isinstance(home, Part) and self._names_a_page(region, link)
        if may_be_alias and self._has_other_routes(region):
            return "the pages that they name exist, and code may give those more routes"
        folders = (name for name in _folders_in(link.raw) if self._fails_in_own_page(page, name))
        return _NEVER_HELD if any(self._was_never_filled(region, name) for name in folders) else None

    def _reason_to_trust_id(self, region: Region, page: str, link: ParsedLink) -> str | None:
        """As `_reason_to_trust`, for a fragment."""
        fragment, anchors = unquote(link.fragment), self._files.anchors(self._files.end_of(link.url) or link.url) or ()
        if any(_differ_in_marks(fragment, one) for one in anchors if isinstance(one, str)):
            advice = "the versions of a generator spell letters outside ASCII differently"
        elif self._forms.fails_with_its_like(region, link.raw):
            advice = "next to none of their kind works, so the build may add such ids"
        else:
            return None
        return advice if self._regions.past_of(region.repository).has_stood(page, link.raw) else None

    def _names_a_page(self, region: Region, link: ParsedLink) -> bool:
        return name_of(split_link(link.raw)[0]) in self._page_names(region)

    def _find_whether_has_other_routes(self, region: Region) -> bool:
        """Whether more routes fail, though they name a page, than authors would leave dead."""
        links = (link for page in self._regions.pages(region) for link in self._files.read(page).links)
        failing = (
            one for one in links if form_of_address(one.raw) in _ROUTES and self._regions.works(one, False) is False
        )
        return len({link.url for link in failing if self._names_a_page(region, link)}) >= _TOO_MANY

    def _config_that_rejects(self, site: Site, page: str, raw: str) -> str | None:
        """Find the config by which the build would long ago have refused this link, if it is Markdown and dead."""
        strict, address = self._disk.once(strict_config_in, site.folder, site.repository), split_link(raw)[0]
        if not (strict and is_internal(raw) and strict.links.fullmatch(address)):
            return None
        past, is_checked = (
            self._regions.past_of(site.repository),
            site.has_url(page) and f"]({raw}" in self._disk.text(page),
        )
        if not (is_checked and past.has_stood(page, raw)) or past.lately_unsaid(address):
            return None
        # A change of the config may have moved every page.
        return strict.path if past.is_unchanged(strict.path) or not self._forms.form_fails(page, raw) else None

    def _never_had_a_target(self, region: Region, page: str, link: ParsedLink) -> bool:
        """Whether a link has long stood, and neither its target nor its page was moved from where it worked."""
        past, address = self._regions.past_of(region.repository), split_link(link.raw)[0]
        if not (name := name_of_target(address)) or past.ever_lost(address) or not past.has_stood(page, link.raw):
            return False
        if name == name_of(address) and past.lately_unsaid(address):
            return False
        # Under rules that we know, a file of that name elsewhere shows a slip in the link.
        may_miss_it = isinstance(region.home, Site) or (address[0] != "/" and past.ever_lost(page))
        return not (may_miss_it and name in self._regions.names(region.repository))

    def _fails_in_own_page(self, page: str, name: str) -> bool:
        """Whether no more of a page's links into a folder work than fail. This spares reading the other pages."""
        links = (link for link in self._files.read(page).links if name in _folders_in(link.raw))
        outcomes = [self._regions.works(link, False) for link in links]
        return outcomes.count(False) >= max(1, outcomes.count(True))

    def _find_whether_never_filled(self, region: Region, name: str) -> bool:
        """Whether the links into a folder mostly fail, and at least half of those never had a target."""
        if not (tally := self._tally(region, name)).mostly_fails:
            return False
        count = sum(self._never_had_a_target(region, page, link) for page, link in tally.failing)
        return count >= max(LEAST_FAILING, len(tally.failing) / 2)

    def _count(self, region: Region, name: str) -> Tally:
        """Count the distinct links into the folders that have one name."""
        working, failing = set[str](), dict[str, tuple[str, ParsedLink]]()

        def holds(path: str | None) -> bool:
            return bool(path) and f"{os.sep}{name}{os.sep}" in (path or "")[len(region.repository) :]

        for page in self._regions.pages(region):
            for link in self._files.read(page).links if holds(page) or f"{name}/" in self._disk.text(page) else ():
                is_inward = name in _folders_in(link.raw) or holds(self._files.path_of(link.url))
                if is_inward and (works := self._regions.works(link, False)) is not None:
                    working.add(link.url) if works else failing.setdefault(link.url, (page, link))
            if len(working) >= max(_ENOUGH_LINKS, 4 * len(failing) + 1):
                break
        return Tally(len(working), list(failing.values()))


def _leaves_the_sections(site: Site, raw: str) -> bool:
    """Whether a rooted route begins with a name under which the site has nothing."""
    section = site.missing_section(split_link(raw)[0])
    return bool(section) and (section or "").count("/") == 2


def _differ_in_marks(fragment: str, anchor: str) -> bool:
    """Whether two names differ, but only where one has split or dropped a letter's mark, or has ASCII in its place."""
    if fragment != anchor and normalize("NFC", fragment) == normalize("NFC", anchor):
        return True
    pairs = [pair for pair in zip(fragment, anchor, strict=False) if pair[0] != pair[1]]
    if len(fragment) != len(anchor) or not 0 < 3 * len(pairs) < len(anchor):
        return False
    return all(a.isascii() != b.isascii() or normalize("NFD", a)[0] == normalize("NFD", b)[0] for a, b in pairs)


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


def _path_of_url(raw: str) -> str:
    """A link's path as it is written, without a host or a last slash."""
    return re.sub(r"^\w+://[^/]*", "", split_link(raw)[0]).rstrip("/")


def _folders_in(raw: str) -> list[str]:
    """The names of the folders on a link's path as it is written."""
    return [name for name in _path_of_url(raw).split("/")[:-1] if name.strip(".")]


def _may_write(script: str, region: Region) -> str:
    return f"{relative(script, region.repository)} may write them"
