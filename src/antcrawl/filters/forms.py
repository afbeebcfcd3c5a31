"""Judges our model of a repository's pages, form by form.

A failing link shows a fault in the link only if the model is right. The model is in doubt for a form of link where
three things hold: something else builds the pages, most links of that form fail, and what they name is in the
repository all the same. The last keeps a deleted folder's links broken.

The evidence is a sample of the site's files that does not depend on which of them are checked. It is read only for a
form that has a failing link, and the check's own rows spare parsing the files again.
"""

import os
import posixpath
import re
from contextlib import suppress
from functools import cache
from itertools import filterfalse, islice
from typing import NamedTuple
from urllib.parse import unquote

from antcrawl.extract.registry import Role, format_of_path
from antcrawl.index.parsed_files import Files, ParsedLink
from antcrawl.model.faults import LinkFault
from antcrawl.model.result import Verdict
from antcrawl.ruleset.links.fragments import judge_fragment
from antcrawl.sources.builders import (
    STATE_THE_SITE,
    Builder,
    FetchingScripts,
    add_on_of,
    generator_of,
    included_by_rust,
)
from antcrawl.sources.generators.files import is_within, relative
from antcrawl.sources.generators.registry import generators_in
from antcrawl.sources.generators.site import Site, split_link
from antcrawl.sources.git.ignores import IgnoreRules
from antcrawl.sources.link_forms import Form, form_of_address, form_of_fragment, written_headings, written_links
from antcrawl.sources.projects import Part, files_below, part_of, shuffled
from antcrawl.support.errors import UsageError
from antcrawl.support.patterns import lazy_pattern

_FRAGMENTS = (Form.FRAGMENT, Form.CAPITAL_FRAGMENT, Form.PUNCTUATED_FRAGMENT)
_ROOTED = (Form.ROOTED_ROUTE, Form.ROOTED_FILE)
_ROUTES = (Form.ROOTED_ROUTE, Form.ROUTE)
_ODD = (Form.DOTTED_NAME, Form.ALIAS, Form.QUERY, Form.PUNCTUATED_FRAGMENT)  # No author writes these by a slip.
_OF_PAGES = ("", ".html", ".md", ".mdx")
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_MAX_FILES = 3_000  # of one site, that are searched for a form
_ENOUGH_LINKS, _ENOUGH_PAGES = 40, 6
_LEAST_FAILING = 3
_MAX_NESTING = 3  # of the headings that one id may join
_RUST_ITEM = lazy_pattern(r"(?:crate|self|super|[A-Z]\w*[a-z]\w*|\w+(?:!|\(\)))|[\w./]+\.html")
_LINK = lazy_pattern(r"\[[^][\n]{0,200}\](?:\([^()\n]{0,500}\)|: +\S+)|href=\S+")
_API = lazy_pattern(r"/(api(?:-?docs?|-reference)?|(?:java|type|js)docs?)/")
_MARKED = lazy_pattern(r"^#+ ([^[\n]+)(?:\[\w+\])+\s*$", re.MULTILINE)  # A plugin makes badges of such marks.
_TERM = lazy_pattern(r"^[\w.-]+(?=\r?\n[:~] )", re.MULTILINE)
_NUMBERING = lazy_pattern(r"^(?:\d+[-_.])+")


class Doubt(NamedTuple):
    form: Form
    folder: str  # from the repository's top
    advice: str


class _Region(NamedTuple):
    """Files that follow the same rules: those of a known or stated site, or else a part of a project."""

    home: Site | Part
    repository: str

    @property
    def name(self) -> str:
        return relative(self.home.folder if isinstance(self.home, Part) else self.home.sources, self.repository)


class _Tally(NamedTuple):
    working: int
    failing: list[tuple[str, ParsedLink]]  # each with its page

    @property
    def mostly_fails(self) -> bool:
        return len(self.failing) > 2 * self.working


class Forms:
    """Paths are absolute."""

    def __init__(self, files: Files) -> None:
        self._files, self._disk = files, files.disk
        self._region_of, self._builder_of = cache(self._find_region), cache(self._find_builder)
        self._pages_of, self._tally = cache(self._list_pages), cache(self._count)
        self._is_doubted, self._links_in = cache(self._judge), cache(lambda page: written_links(self._disk.text(page)))
        self._lacks_pages, self._sites_in = cache(self._find_whether_lacks_pages), cache(self._find_sites)
        self._tops = [mount.folder for mount in files.plan.mounts if mount.is_repository]
        self._names_in, self._words_of = cache(self._list_names), cache(self._read_words)

    def doubt_of(self, page: str, link: ParsedLink, is_fragment: bool) -> Doubt | None:
        """Say why a link whose address or fragment fails may be right all the same."""
        form = (form_of_fragment if is_fragment else form_of_address)(link.raw)
        if not form or form is Form.PATH or not (region := self._region_of(page)):
            return None
        home, folder = region.home, region.name
        if isinstance(home, Part) and not is_fragment and self._is_for_rustdoc(page, link, home):
            return Doubt(Form.CODE_PATH, folder, "rustdoc resolves them, and cargo doc checks them")
        builder = self._builder_of(region)
        if form is Form.CODE_PATH:  # No file has such a name.
            return Doubt(form, folder, builder.advice if builder else "a tool that documents code may resolve them")
        is_unknown = builder and isinstance(home, Part) and (builder.is_sure or self._is_inferred(region))
        has_own_ids = is_unknown or (isinstance(home, Site) and home.makes_own_ids)
        if builder and has_own_ids and is_fragment and self._spells_a_heading(link):
            return Doubt(Form.RESPELT_FRAGMENT, folder, builder.advice)
        if builder and is_unknown and form in _ROUTES and self._leads_into_added_section(region, form, link):
            return Doubt(Form.ADDED_SECTION, folder, builder.advice)
        # Most forms are in doubt only for the links that name something. Another site may answer any route.
        climbs_out = form is Form.ROUTE and link.raw.startswith("../") and not self._has_folder(link)
        is_open = form in _ROOTED or form in (Form.ALIAS, Form.QUERY) or climbs_out
        if not builder or not self._is_doubted(region, form) or not (is_open or self._has_echo(region, form, link)):
            return None
        if form in _ROOTED and (near := self._tally(region, form, _section_of(link.raw))).working > len(near.failing):
            return None
        return Doubt(form, folder, builder.advice)

    def doubt_of_target(self, page: str, link: ParsedLink, is_fragment: bool) -> Doubt | None:
        """Say why a target may be there after the build, whatever the form of the link."""
        if not (region := self._region_of(page)):
            return None
        if isinstance(region.home, Part) and (includer := self._includer_where_it_works(region.home, page, link)):
            return Doubt(Form.INCLUDED, region.name, f"they work in {relative(includer, region.repository)}")
        if script := self._script_that_writes(region, link, is_fragment):
            return Doubt(Form.ADDED_SECTION, region.name, f"{relative(script, region.repository)} may write them")
        return None

    def link_works(self, page: str, raw: str, is_fragment: bool) -> bool:
        """Whether the page has this link, and its address or fragment works."""
        links = self._files.read(page).links if self._disk.is_file(page) else []
        return any(self._works(link, is_fragment) for link in links if link.raw == raw)

    def form_works(self, page: str, raw: str, is_fragment: bool) -> bool:
        """Whether most links of this one's form work round the page."""
        form, region = (form_of_fragment if is_fragment else form_of_address)(raw), self._region_of(page)
        return bool(form and region and (tally := self._tally(region, form, None)).working > len(tally.failing))

    def _find_region(self, page: str) -> _Region | None:
        if not (top := next((top for top in self._tops if is_within(page, top)), None)):
            return None
        if (site := self._files.site_of(page)) and not site.is_inferred:
            return _Region(site, top)
        is_source = format_of_path(page).role is Role.SOURCE
        return _Region(self._disk.once(part_of, os.path.dirname(page), top), top) if is_source else None

    def _find_builder(self, region: _Region) -> Builder | None:
        home, repository = region
        if not isinstance(home, Part):
            return add_on_of(home.folder, repository, self._disk)
        if found := generator_of(home, repository, self._disk):
            return found
        return Builder(STATE_THE_SITE, False) if self._is_inferred(region) or self._is_for_a_site(region) else None

    def _is_for_a_site(self, region: _Region) -> bool:
        """Whether its links name the HTML that is built from the repository's sources, which GitHub never has."""
        tally, names = self._tally(region, Form.ROUTE, None), self._names_in(region.repository)
        addresses = {posixpath.basename(split_link(link.raw)[0]).lower() for _, link in tally.failing}
        built = [one for one in addresses if one.endswith(".html") and one.removesuffix("html") + "md" in names]
        return len(built) >= _LEAST_FAILING

    def _is_inferred(self, region: _Region) -> bool:
        return any(map(self._files.site_of, self._pages_of(region)[:_ENOUGH_PAGES]))

    def _is_for_rustdoc(self, page: str, link: ParsedLink, part: Part) -> bool:
        is_item = form_of_address(link.raw) is Form.CODE_PATH or _RUST_ITEM.fullmatch(split_link(link.raw)[0])
        return bool(is_item) and page in self._disk.once(included_by_rust, part.project)

    def _leads_into_added_section(self, region: _Region, form: Form, link: ParsedLink) -> bool:
        """Whether the links into a folder mostly fail, and the build seems to fill that folder.

        It does if Git ignores files there, if the link names something that lies outside the pages, or if the pages
        lack a section that is named for an API's reference.
        """
        folder = _folder_of(link.raw)
        if not (name := posixpath.basename(folder[:-1]).strip(".")):
            return False
        here = self._names_in(region.repository, region.home.folder)
        if form is Form.ROOTED_ROUTE and (api := _API.match(link.raw)) and api[1] not in here:
            return len(self._tally(region, form, _section_of(link.raw)).failing) >= _LEAST_FAILING
        ignores_files = re.search(rf"/{re.escape(name)}/[^\s/]*(?:\*|\.md)", self._ignore_rules(region))
        if not ignores_files and not self._lies_outside(region, link):
            return False
        tally = self._tally(region, form, folder)
        is_foreign = name.lower() not in here and name.lower() in self._names_in(region.repository)
        return tally.mostly_fails and (is_foreign or len(tally.failing) >= _LEAST_FAILING)

    def _includer_where_it_works(self, part: Part, page: str, link: ParsedLink) -> str | None:
        """Find the page of a site that includes this file, such as a change log, if the link is right for that site."""
        for site in self._sites_in(part.project):
            if not (includer := site.includers.get(page)) or not (target := site.find(page, link.raw, "a")):
                continue
            if not target.fault and self._disk.is_file(target.path):
                anchors = {*site.anchors_of(target.path), *site.added_anchors(target.path, site.read(target.path))}
                return includer if not target.fragment or unquote(target.fragment) in anchors else None
        return None

    def _find_sites(self, project: str) -> list[Site]:
        top, sites = next(top for top in self._tops if is_within(project, top)), []
        for folder in (project, *(os.path.join(project, name) for name in ("docs", "doc", "website"))):
            with suppress(UsageError):
                sites += [self._disk.once(kind, folder, top) for kind in self._disk.once(generators_in, folder)]
        return sites

    def _script_that_writes(self, region: _Region, link: ParsedLink, is_fragment: bool) -> str | None:
        """Find the script that fetches a page of a site: into a folder that lacks several, or over a stub."""
        scripts = self._disk.once(FetchingScripts, region.repository)
        if not scripts or (isinstance(region.home, Part) and not self._builder_of(region)):
            return None
        if is_fragment:
            target = self._files.path_of(self._files.end_of(link.url) or "")
            return scripts.naming(target, 1) if target and not written_headings(self._disk.text(target)) else None
        folder = self._files.path_of(link.url) or ""
        if os.path.splitext(folder)[1] not in _OF_PAGES:
            return None
        if script := scripts.naming(os.path.splitext(folder)[0] + ".md", 1, in_lists=True):
            return script
        while len(folder := os.path.dirname(folder)) > len(region.repository):
            if script := scripts.naming(folder, 2):
                return script if self._lacks_pages(region, folder) else None
        return None

    def _find_whether_lacks_pages(self, region: _Region, folder: str) -> bool:
        """Whether a folder is only a part of the site, and a fair share of the links into it fail."""
        name, pages = os.path.basename(folder), self._pages_of(region)
        if 1.5 * sum(f"{os.sep}{name}{os.sep}" in page[len(region.repository) :] for page in pages) > len(pages):
            return False
        near = (page for page in pages if is_within(page, folder) or name in " ".join(self._links_in(page)))
        links = {link.url: link for page in near for link in self._files.read(page).links}
        inward = (link for url, link in links.items() if name in (self._files.path_of(url) or "").split(os.sep)[:-1])
        outcomes = [self._works(link, False) for link in inward]
        return outcomes.count(False) >= max(_LEAST_FAILING, outcomes.count(True) / 4)

    def _ignore_rules(self, region: _Region) -> str:
        folders = {region.repository, region.home.project if isinstance(region.home, Part) else region.repository}
        return "\n".join(self._disk.text(os.path.join(folder, ".gitignore")) for folder in folders)

    def _lies_outside(self, region: _Region, link: ParsedLink) -> bool:
        """Whether the link's last name occurs outside the pages: only there, or as does the name before it."""
        name, above = _name_of(split_link(link.raw)[0]), _name_of(_folder_of(link.raw))
        here = self._names_in(region.repository, region.home.folder)
        outside = self._names_in(region.repository, region.repository, region.home.folder)
        return name in outside and (name not in here or above in outside)

    def _has_pictures(self, region: _Region) -> bool:
        return any(name.endswith(_PICTURES) for name in self._names_in(region.repository))

    def _has_folder(self, link: ParsedLink) -> bool:
        return self._disk.is_folder(os.path.dirname(self._files.path_of(link.url) or ""))

    def _spells_a_heading(self, link: ParsedLink) -> bool:
        """Whether a fragment has the letters of a heading of its target, perhaps after those of others above it.

        A term that is being defined counts as a heading, since a custom block may give it an id.
        """
        target = self._files.path_of(self._files.end_of(link.url) or "")
        text = self._disk.text(target) if target else ""
        headings = {
            "".join(_words(one)) for one in (*written_headings(text), *_TERM.findall(text), *_MARKED.findall(text))
        }
        letters, ends = "".join(_words(unquote(link.fragment))), {0}
        for _ in range(_MAX_NESTING):
            ends |= {end + len(one) for end in ends for one in headings if letters.startswith(one, end)}
        return bool(letters) and len(letters) in ends

    def _judge(self, region: _Region, form: Form) -> bool:
        builder, tally = self._builder_of(region), self._tally(region, form, None)
        if not (builder and tally.mostly_fails):
            return False
        is_unknown, failing = isinstance(region.home, Part), len(tally.failing)
        echoed = [page for page, link in tally.failing if self._has_echo(region, form, link)]
        if form is Form.FILE_NAME:  # A page that was moved leaves such links too, but in one folder.
            return len(set(map(os.path.dirname, echoed))) >= _LEAST_FAILING and 2 * len(echoed) > failing
        if form in _ROOTED:
            sections = {_section_of(link.raw) for _, link in tally.failing}
            is_unmodelled = is_unknown and builder.is_sure and not tally.working and not self._is_inferred(region)
            if form is Form.ROOTED_ROUTE and (is_unmodelled or (is_unknown and len(sections) >= _LEAST_FAILING)):
                return True
            # Pages that nothing here builds are published by another repository, which has the static files.
            is_elsewhere = form is Form.ROOTED_FILE and is_unknown and not (builder.is_sure or tally.working)
            is_guest = is_elsewhere and not self._has_pictures(region)
            return failing >= _LEAST_FAILING and (2 * len(echoed) >= failing or is_guest)
        if form is Form.ALIAS and builder.is_sure and is_unknown:
            return True
        return len(echoed) >= (1 if builder.is_sure and form in _ODD else _LEAST_FAILING)

    def _count(self, region: _Region, form: Form, section: str | None) -> _Tally:
        """Count the distinct links of a form, or those into one section or folder, in enough of a region's pages."""
        is_fragment, pages = form in _FRAGMENTS, 0
        form_of = form_of_fragment if is_fragment else form_of_address
        working, failing = set[tuple[str, str]](), dict[tuple[str, str], tuple[str, ParsedLink]]()

        def is_counted(raw: str) -> bool:
            return form_of(raw) is form and section in (None, _section_of(raw), _folder_of(raw))

        for page in self._pages_of(region):
            if not any(map(is_counted, self._links_in(page))):
                continue
            for link in self._files.read(page).links:
                if is_counted(link.raw) and (works := self._works(link, is_fragment)) is not None:
                    key = link.url, link.fragment if is_fragment else ""
                    working.add(key) if works else failing.setdefault(key, (page, link))
            pages += 1
            if pages >= _ENOUGH_PAGES and (len(working) + len(failing) >= _ENOUGH_LINKS or len(working) > pages):
                break
        return _Tally(len(working), list(failing.values()))

    def _works(self, link: ParsedLink, is_fragment: bool) -> bool | None:
        """None if the link shows nothing either way."""
        if link.fault:
            return False if link.fault is LinkFault.NO_PAGE and not is_fragment else None
        if not self._files.plan.mount_of(link.url):
            return None
        end = self._files.end_of(link.url)
        if not is_fragment:
            return bool(end)
        if not end or (anchors := self._files.anchors(end)) is None:
            return None
        verdict = judge_fragment(link.fragment, anchors, False, end, is_source=True).verdict
        return None if verdict is Verdict.UNVERIFIED else verdict is Verdict.OK

    def _has_echo(self, region: _Region, form: Form, link: ParsedLink) -> bool:
        """Whether what a link names occurs other than in links: as a file's name, or as words where an id would be."""
        address, fragment = split_link(link.raw)
        if form in _FRAGMENTS:
            target, words = self._files.path_of(self._files.end_of(link.url) or ""), _words(unquote(fragment))
            # A tool may put a prefix before the ids that it makes.
            spellings = [words, words[1:]] if len(words) > 2 else [words]
            return bool(target) and any(f" {' '.join(one)} " in self._words_of(target) for one in spellings)
        if form is Form.FILE_NAME:
            return address.lower() in self._names_in(region.repository)
        if form is not Form.DOTTED_NAME and _name_of(address) in self._names_in(region.repository):
            return True
        phrase = f" {' '.join(_words(address))} "
        is_id = form in (Form.NAME, Form.DOTTED_NAME)
        return is_id and any(phrase in self._words_of(page) for page in self._pages_of(region))

    def _list_pages(self, region: _Region) -> list[str]:
        home, repository = region
        pages = home.pages(repository, self._disk) if isinstance(home, Part) else shuffled(home.pages(), repository)
        own = (page for page in pages if self._find_region(page) == region)
        return list(islice(filterfalse(self._disk.once(IgnoreRules, repository).cause, own), _MAX_FILES))

    def _list_names(self, repository: str, folder: str = "", left_out: str = "") -> set[str]:
        files = self._disk.once(files_below, folder or repository, repository, True)
        files = [path for path in files if not is_within(path, left_out)] if left_out else files
        folders = (path[len(folder or repository) :] for path in set(map(os.path.dirname, files)))
        names = {os.path.basename(path).lower() for path in files}
        names |= {name for path in folders for name in path.lower().split(os.sep)}
        return names | set(map(_name_of, names))

    def _read_words(self, page: str) -> str:
        return f" {' '.join(_words(_LINK.sub(' ', self._disk.text(page))))} "


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.lower())


def _name_of(address: str) -> str:
    """The last name in a path that says anything, without its suffix, number or date."""
    names = (posixpath.splitext(name)[0] for name in reversed(address.lower().split("/")))
    return _NUMBERING.sub("", next((name for name in names if name not in ("", "index", "readme")), ""))


def _folder_of(raw: str) -> str:
    """A link's path as it is written, up to its last name."""
    return posixpath.dirname(split_link(raw)[0].rstrip("/")) + "/"


def _section_of(raw: str) -> str:
    """The first folder of a rooted link, or nothing if it names a page at the root."""
    names = split_link(raw)[0].strip("/").split("/")
    return names[0] if len(names) > 1 else ""
