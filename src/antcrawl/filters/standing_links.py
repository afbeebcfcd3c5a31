"""Weighs a failing link's history.

A dead link has either lost its target, which Git then saw go, or is a slip. So one that has long stood without ever
having had a target counts against our model, where the model has room to be wrong.
"""

from functools import cache
from unicodedata import normalize
from urllib.parse import unquote

from antcrawl.filters.forms import Forms
from antcrawl.filters.regions import LEAST_FAILING, Doubt, Region
from antcrawl.index.parsed_files import ParsedLink
from antcrawl.sources.file_kinds import is_about_its_folder
from antcrawl.sources.generators.configs import configs_in, sphinx_is_strict, strict_config_in
from antcrawl.sources.generators.files import relative
from antcrawl.sources.generators.site import Site, is_internal, split_link
from antcrawl.sources.link_forms import Form, folders_in, form_of_address, name_of, name_of_target
from antcrawl.sources.projects import Part
from antcrawl.support.patterns import lazy_pattern

_ROUTES = (Form.ROOTED_ROUTE, Form.ROUTE)
_OF_FILES = (None, Form.PATH, Form.FILE_NAME)  # Nearly every generator reads these as GitHub does.
_FATAL = ("include_relative", "link-tag", "post_url", "import")
_OF_SPHINX = (":doc:", ":download:", "toctree", "include", "literalinclude", "image")
_HUGO_REF = lazy_pattern(r"\{\{[<%] *(?:rel)?ref ")
_NEVER_HELD = "Git has never held their targets, so the build or the host may add them"
_TOO_MANY = 10


class StandingLinks:
    """Says why a failing link's history excuses it. Paths are absolute."""

    def __init__(self, forms: Forms) -> None:
        self._forms, self._regions = forms, forms.regions
        self._files, self._disk = forms.regions.files, forms.regions.files.disk
        self._has_other_routes = cache(self._find_whether_has_other_routes)
        self._page_names = cache(lambda region: set(map(name_of, self._regions.pages(region))))
        self._was_never_filled = cache(self._find_whether_never_filled)

    def doubt_of(self, page: str, link: ParsedLink, is_fragment: bool, element: str) -> Doubt | None:
        """Say why history speaks for a link whose address or fragment fails."""
        if not (region := self._regions.of(page)):
            return None
        home, past = region.home, self._regions.past_of(region.repository)
        if isinstance(home, Part) and not self._forms.builder_of(region):
            is_stray = not is_fragment and self._is_part_of_a_page(home, region.repository, page, link)
            advice = _NEVER_HELD if is_stray else None
        elif not past.is_long:
            advice = None
        elif is_fragment:
            advice = self._reason_to_trust_id(region, page, link)
        elif self._is_fatal(region, link, element) and self._has_long_failed(region.repository, page, link):
            advice = "the build would fail if they were dead"
        else:
            advice = self._reason_to_trust(region, page, link)
        return Doubt(Form.STANDING, region.name, advice) if advice else None

    def _is_fatal(self, region: Region, link: ParsedLink, element: str) -> bool:
        """Whether a link is in a generator's own syntax, for which a missing file stops the build."""
        if element in _OF_SPHINX:
            return self._disk.once(sphinx_is_strict, region.repository)
        if element != "ref" and not _HUGO_REF.match(link.raw):
            return element in _FATAL
        configs = self._disk.once(configs_in, region.home.folder, region.repository)
        return not any("reflinkserrorlevel" in text.lower() for text in configs.values())

    def _has_long_failed(self, repository: str, page: str, link: ParsedLink) -> bool:
        """Whether a link has long stood, and nothing that it may have led to has lately been taken away."""
        past, names = self._regions.past_of(repository), (split_link(link.raw)[0], unquote(link.url))
        return past.has_stood(page, link.raw) and not any(map(past.lately_withdrawn, names))

    def _is_part_of_a_page(self, part: Part, repository: str, page: str, link: ParsedLink) -> bool:
        """Whether a file beside a site has a rooted route that never meant anything on GitHub."""
        if form_of_address(link.raw) is not Form.ROOTED_ROUTE or is_about_its_folder(page):
            return False
        region, is_known = Region(part, repository), name_of_target(link.raw) in self._regions.names(repository)
        return (
            not is_known
            and bool(self._regions.sites_in(part.project, repository))
            and self._never_had_a_target(region, page, link)
        )

    def _reason_to_trust(self, region: Region, page: str, link: ParsedLink) -> str | None:
        """Say why a link that has long stood shows a gap in our model, and no fault of its own."""
        home = region.home
        # Such a link is a URL that lacks its scheme, or that was caught in brackets.
        if is_internal(link.raw) and (not form_of_address(link.raw) or "://" in split_link(link.raw)[0]):
            return None
        if isinstance(home, Site) and (config := self._config_that_rejects(home, page, link)):
            return f"by {relative(config, region.repository)}, the build would fail if they were dead"
        # An unknown generator has rules of its own for every route, and a known site may share its host.
        if isinstance(home, Part):
            has_room = form_of_address(link.raw) not in _OF_FILES and self._forms.is_unknown(region)
        else:
            has_room = form_of_address(link.raw) is Form.ROOTED_ROUTE and _leaves_the_sections(home, link.raw)
        if has_room and self._never_had_a_target(region, page, link) and not self._is_a_slip(region, page, link.raw):
            return _NEVER_HELD
        may_be_alias = has_room and isinstance(home, Part) and self._names_a_page(region, link)
        if may_be_alias and self._has_other_routes(region):
            return "the pages that they name exist, and code may give those more routes"
        folders = (name for name in folders_in(link.raw) if self._fails_in_own_page(page, name))
        return _NEVER_HELD if any(self._was_never_filled(region, name) for name in folders) else None

    def _is_a_slip(self, region: Region, page: str, raw: str) -> bool:
        """Whether a link is a dead one among working ones, or leads to a file in a folder that Git has held."""
        form, folders = form_of_address(raw), folders_in(raw)
        if isinstance(region.home, Site) or form not in (*_ROUTES, Form.NAME, Form.ROOTED_FILE):
            return False
        if not folders:  # The rest of the host may answer any name at its root.
            return not raw.startswith("/") and self._forms.form_works(page, raw, False)
        if form is Form.ROOTED_FILE and self._regions.past_of(region.repository).ever_lost(folders[-1]):
            return True
        if name_of(split_link(raw)[0]) in self._regions.names(region.repository):  # The build may make a page of it.
            return False
        tally = self._regions.links_into(region, folders[-1])
        return tally.working > len(tally.failing)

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

    def _config_that_rejects(self, site: Site, page: str, link: ParsedLink) -> str | None:
        """Find the config by which the build would long ago have refused this link, if it is Markdown and dead."""
        raw = link.raw
        strict, address = self._disk.once(strict_config_in, site.folder, site.repository), split_link(raw)[0]
        if not (strict and is_internal(raw) and strict.links.fullmatch(address)):
            return None
        past = self._regions.past_of(site.repository)
        is_checked = site.has_url(page) and f"]({raw}" in self._disk.text(page)
        if not (is_checked and self._has_long_failed(site.repository, page, link)) or past.lately_unsaid(address):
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
        links = (link for link in self._files.read(page).links if name in folders_in(link.raw))
        outcomes = [self._regions.works(link, False) for link in links]
        return outcomes.count(False) >= max(1, outcomes.count(True))

    def _find_whether_never_filled(self, region: Region, name: str) -> bool:
        """Whether the links into a folder mostly fail, and at least half of those never had a target."""
        if not (tally := self._regions.links_into(region, name)).mostly_fails:
            return False
        count = sum(self._never_had_a_target(region, page, link) for page, link in tally.failing)
        return count >= max(LEAST_FAILING, len(tally.failing) / 2)


def _leaves_the_sections(site: Site, raw: str) -> bool:
    """Whether a rooted route begins with a name under which the site has nothing."""
    section = site.missing_section(split_link(raw)[0])
    return bool(section) and (section or "").count("/") == 2


def _differ_in_marks(fragment: str, anchor: str) -> bool:
    """Whether two names differ, but only where one has split or dropped a letter's mark, or has ASCII in its place."""
    if fragment.isascii() and anchor.isascii():
        return False
    if fragment != anchor and normalize("NFC", fragment) == normalize("NFC", anchor):
        return True
    if len(fragment) != len(anchor):
        return False
    pairs = [pair for pair in zip(fragment, anchor, strict=True) if pair[0] != pair[1]]
    if not 0 < 3 * len(pairs) < len(anchor):
        return False
    return all(a.isascii() != b.isascii() or normalize("NFD", a)[0] == normalize("NFD", b)[0] for a, b in pairs)
