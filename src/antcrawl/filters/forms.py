"""Judges our model of a repository's pages, form by form.

A failing link shows a fault in the link only if the model is right. The model is in doubt for a form of link where
three things hold: something else builds the pages, most links of that form fail, and what they name is in the
repository all the same. The last keeps a deleted folder's links broken.

A form is counted only once a link of it has failed.
"""

import os
import posixpath
import re
from functools import cache, lru_cache
from urllib.parse import unquote

from antcrawl.filters.regions import LEAST_FAILING, Doubt, Region, Regions, Tally
from antcrawl.index.parsed_files import Files, ParsedLink
from antcrawl.sources.builders import STATE_THE_SITE, Builder, add_on_of, generator_of, included_by_rust
from antcrawl.sources.generators.site import Site, split_link
from antcrawl.sources.link_forms import (
    Form,
    form_of_address,
    form_of_fragment,
    letters_in,
    name_of,
    words_in,
    written_headings,
    written_links,
)
from antcrawl.sources.projects import Part
from antcrawl.support.patterns import lazy_pattern

_FRAGMENTS = (Form.FRAGMENT, Form.CAPITAL_FRAGMENT, Form.PUNCTUATED_FRAGMENT)
_ROOTED = (Form.ROOTED_ROUTE, Form.ROOTED_FILE)
_ROUTES = (Form.ROOTED_ROUTE, Form.ROUTE, Form.NAME, Form.ALIAS)
_ODD = (Form.DOTTED_NAME, Form.ALIAS, Form.QUERY, Form.PUNCTUATED_FRAGMENT)  # No author writes these by a slip.
_PICTURES = (".png", ".jpg", ".jpeg", ".gif", ".svg", ".webp")
_ENOUGH_LINKS, _ENOUGH_PAGES = 40, 6
_MANY = 5
_MAX_NESTING = 3  # of the headings that one id may join
_RUST_ITEM = lazy_pattern(r"(?:crate|self|super|[A-Z]\w*[a-z]\w*|\w+(?:!|\(\)))|[\w./]+\.html")
_LINK = lazy_pattern(r"\[[^][\n]{0,200}\](?:\([^()\n]{0,500}\)|: +\S+)|href=\S+")
_MARKED = lazy_pattern(r"^#+ (.+?)(?: :\w+[\[{]|[\[{<])", re.MULTILINE)  # A plugin may drop what follows from the id.
_TERM = lazy_pattern(r"^[\w.-]+(?=\r?\n[:~] )", re.MULTILINE)


class Forms:
    """Judges a failing link by how the others of its form fare. Paths are absolute."""

    def __init__(self, files: Files) -> None:
        self._files, self._disk, self.regions = files, files.disk, Regions(files)
        self._pages_of, self._names_in = self.regions.pages, self.regions.names
        self.builder_of, self._tally, self._is_doubted = (
            cache(self._find_builder),
            cache(self._count),
            cache(self._judge),
        )
        self._kinds_in, self._words_of = cache(self._read_kinds), cache(self._read_words)

    def doubt_of(self, page: str, link: ParsedLink, is_fragment: bool) -> Doubt | None:
        """Say why a link whose address or fragment fails may be right all the same."""
        form = (form_of_fragment if is_fragment else form_of_address)(link.raw)
        if not form or not (region := self.regions.of(page)):
            return None
        home, folder = region.home, region.name
        if isinstance(home, Part) and not is_fragment and self._is_for_rustdoc(page, link, home):
            return Doubt(Form.CODE_PATH, folder, "rustdoc resolves them, and cargo doc checks them")
        builder = self.builder_of(region)
        if builder and not is_fragment and self.is_mismodelled(region) and self._has_echo(region, form, link):
            return Doubt(form, folder, builder.advice)
        if form is Form.PATH:
            return None
        if form is Form.CODE_PATH:  # No file has such a name.
            return Doubt(form, folder, builder.advice if builder else "a tool that documents code may resolve them")
        has_own_ids = self.is_unknown(region) or (isinstance(home, Site) and home.makes_own_ids)
        if builder and has_own_ids and is_fragment and self._spells_a_heading(link):
            return Doubt(Form.RESPELT_FRAGMENT, folder, builder.advice)
        if builder and isinstance(home, Part) and form in (Form.ROUTE, Form.NAME) and self._is_route(page, link):
            return Doubt(form, folder, builder.advice)
        # Most forms are in doubt only for the links that name something. Another site may answer any route.
        climbs_out = form is Form.ROUTE and link.raw.startswith("../") and not self._has_folder(link)
        is_open = form in _ROOTED or form in (Form.ALIAS, Form.QUERY) or climbs_out
        if not builder or not self._is_doubted(region, form):
            return None
        if not self._has_echo(region, form, link) and (not is_open or self._others_have_echoes(region, form, link)):
            return None
        if form in _ROOTED and (near := self._tally(region, form, _section_of(link.raw))).working > len(near.failing):
            return None
        return Doubt(form, folder, builder.advice)

    def is_unknown(self, region: Region) -> bool:
        """Whether a generator without a module surely publishes a region, as its config or its links show."""
        builder = self.builder_of(region) if isinstance(region.home, Part) else None
        return bool(builder and (builder.is_sure or self._is_inferred(region) or self._is_for_a_site(region)))

    def is_mismodelled(self, region: Region) -> bool:
        """Whether a known site's routes are in doubt, rooted and relative alike, so that no page's URL is sure."""
        return isinstance(region.home, Site) and all(self._is_doubted(region, form) for form in _ROUTES[:2])

    def fails_with_its_like(self, region: Region, raw: str) -> bool:
        """Whether many fragments fail that are of a kind with this one, and next to none works."""
        form = form_of_fragment(raw)
        tallies = (self._tally(region, form, kind) for kind in _kinds_of(raw, True)) if form else ()
        return any(
            len({one.fragment for _, one in failing}) >= max(_MANY, 10 * working) for working, failing in tallies
        )

    def lost_its_heading(self, link: ParsedLink) -> bool:
        """Whether Git shows that a fragment's target lately had a heading with its letters, and has none now."""
        if not (target := self.regions.target_of(link)) or not (top := self.regions.top_of(target)):
            return False
        letters, earlier = letters_in(unquote(link.fragment)), self.regions.past_of(top).earlier_texts(target)
        now, *before = (
            letters in map(letters_in, written_headings(text)) for text in (self._disk.text(target), *earlier)
        )
        return any(before) and not now

    def link_works(self, page: str, raw: str, is_fragment: bool) -> bool:
        """Whether the page has this link, and its address or fragment works."""
        links = self._files.read(page).links if self._disk.is_file(page) else []
        return any(self.regions.works(link, is_fragment) for link in links if link.raw == raw)

    def form_works(self, page: str, raw: str, is_fragment: bool) -> bool:
        """Whether most links of this one's form work round the page."""
        form, region = (form_of_fragment if is_fragment else form_of_address)(raw), self.regions.of(page)
        return bool(form and region and (tally := self._tally(region, form, None)).working > len(tally.failing))

    def form_fails(self, page: str, raw: str) -> bool:
        """Whether most addresses of this one's form fail round the page, and more than a few."""
        form, region = form_of_address(raw), self.regions.of(page)
        tally = self._tally(region, form, None) if form and region else Tally(0, [])
        return len(tally.failing) >= max(LEAST_FAILING, tally.working)

    def _find_builder(self, region: Region) -> Builder | None:
        home, repository = region
        if not isinstance(home, Part):
            return add_on_of(home.folder, repository, self._disk)
        if found := generator_of(home, repository, self._disk):
            return found
        return Builder(STATE_THE_SITE, False) if self._is_inferred(region) or self._is_for_a_site(region) else None

    def _is_for_a_site(self, region: Region) -> bool:
        """Whether its links name pages as a site would: by their HTML, or by routes to those of another region."""
        names = self._names_in(region.repository)
        tallies = [self._tally(region, form, None) for form in _ROUTES]
        failing = {split_link(link.raw)[0].lower() for one in tallies for _, link in one.failing}
        built = {posixpath.basename(one).removesuffix("html") + "md" for one in failing if one.endswith(".html")}
        if len(built & names) >= LEAST_FAILING:
            return True
        if len(failing) < max(LEAST_FAILING, 2 * sum(one.working for one in tallies)):
            return False
        return len(self.regions.page_names(region).intersection(map(name_of, failing))) >= LEAST_FAILING

    def _is_inferred(self, region: Region) -> bool:
        return any(map(self._files.site_of, self._pages_of(region)[:_ENOUGH_PAGES]))

    def _is_for_rustdoc(self, page: str, link: ParsedLink, part: Part) -> bool:
        is_item = form_of_address(link.raw) is Form.CODE_PATH or _RUST_ITEM.fullmatch(split_link(link.raw)[0])
        return bool(is_item) and page in self._disk.once(included_by_rust, part.project)

    def _is_route(self, page: str, link: ParsedLink) -> bool:
        """Whether a link names a page without its suffix, from the folder of its own file or from its own URL."""
        address = split_link(link.raw)[0].removesuffix(".html")
        stems = (os.path.normpath(os.path.join(one, address)) for one in (os.path.dirname(page), page))
        return any(self._disk.is_file(stem + ending) for stem in stems for ending in (".md", ".mdx"))

    def _others_have_echoes(self, region: Region, form: Form, link: ParsedLink) -> bool:
        """Whether most failing links into this one's folder name something in the repository, and so seem to work."""
        folder = _folder_of(link.raw)
        others = self._tally(region, form, folder).failing if folder != "/" else []
        count = sum(self._has_echo(region, form, other) for _, other in others)
        return count >= LEAST_FAILING and 2 * count > len(others)

    def _has_pictures(self, region: Region) -> bool:
        return any(name.endswith(_PICTURES) for name in self._names_in(region.repository))

    def _has_folder(self, link: ParsedLink) -> bool:
        return self._disk.is_folder(os.path.dirname(self._files.path_of(link.url) or ""))

    def _spells_a_heading(self, link: ParsedLink) -> bool:
        """Whether a fragment has the letters of a heading of its target, perhaps after those of others above it.

        A term that is being defined counts as a heading, since a custom block may give it an id.
        """
        target = self.regions.target_of(link)
        text = self._disk.text(target) if target else ""
        headings = set(map(letters_in, (*written_headings(text), *_TERM.findall(text), *_MARKED.findall(text))))
        letters, ends = letters_in(unquote(link.fragment)), {0}
        for _ in range(_MAX_NESTING):
            ends |= {end + len(one) for end in ends for one in headings if letters.startswith(one, end)}
        return bool(letters) and len(letters) in ends

    def _judge(self, region: Region, form: Form) -> bool:
        builder, tally = self.builder_of(region), self._tally(region, form, None)
        if not (builder and tally.mostly_fails):
            return False
        is_unknown, failing = isinstance(region.home, Part), len(tally.failing)
        echoed = [page for page, link in tally.failing if self._has_echo(region, form, link)]
        if form is Form.FILE_NAME:  # A page that was moved leaves such links too, but in one folder.
            return len(set(map(os.path.dirname, echoed))) >= LEAST_FAILING and 2 * len(echoed) > failing
        if form in _ROOTED:
            sections = {_section_of(link.raw) for _, link in tally.failing}
            is_unmodelled = is_unknown and builder.is_sure and not tally.working and not self._is_inferred(region)
            if form is Form.ROOTED_ROUTE and (is_unmodelled or (is_unknown and len(sections) >= LEAST_FAILING)):
                return True
            # Pages that nothing here builds are published by another repository, which has the static files.
            is_elsewhere = form is Form.ROOTED_FILE and is_unknown and not (builder.is_sure or tally.working)
            is_guest = is_elsewhere and not self._has_pictures(region)
            return failing >= LEAST_FAILING and (2 * len(echoed) >= failing or is_guest)
        if form is Form.ALIAS and builder.is_sure and is_unknown:
            return True
        return len(echoed) >= (1 if builder.is_sure and form in _ODD else LEAST_FAILING)

    def _count(self, region: Region, form: Form, kind: str | None) -> Tally:
        """Count the distinct links of a form, or of one kind within it, in enough of a region's pages."""
        is_fragment, pages = form in _FRAGMENTS, 0
        working, failing = set[tuple[str, str]](), dict[tuple[str, str], tuple[str, ParsedLink]]()
        for page in self._pages_of(region):
            if (form, kind) not in self._kinds_in(page, is_fragment):
                continue
            for link in self._files.read(page).links:
                is_counted = (form, kind) in _tallies_of(link.raw, is_fragment)
                if is_counted and (works := self.regions.works(link, is_fragment)) is not None:
                    key = link.url, link.fragment if is_fragment else ""
                    working.add(key) if works else failing.setdefault(key, (page, link))
            pages += 1
            if pages >= _ENOUGH_PAGES and (len(working) + len(failing) >= _ENOUGH_LINKS or len(working) > pages):
                break
        return Tally(len(working), list(failing.values()))

    def _has_echo(self, region: Region, form: Form, link: ParsedLink) -> bool:
        """Whether what a link names occurs other than in links: as a file's name, or as words where an id would be."""
        address, fragment = split_link(link.raw)
        if form in _FRAGMENTS:
            target, words = self.regions.target_of(link), words_in(unquote(fragment))
            # A tool may put a prefix before the ids that it makes.
            spellings = [words, words[1:]] if len(words) > 2 else [words]
            return bool(target) and any(f" {' '.join(one)} " in self._words_of(target) for one in spellings)
        if form is Form.FILE_NAME:
            return address.lower() in self._names_in(region.repository)
        if form is not Form.DOTTED_NAME and name_of(address) in self._names_in(region.repository):
            return True
        phrase = f" {' '.join(words_in(address))} "
        is_id = form in (Form.NAME, Form.DOTTED_NAME)
        return is_id and any(phrase in self._words_of(page) for page in self._pages_of(region))

    def _read_kinds(self, page: str, is_fragment: bool) -> set[tuple[Form, str | None]]:
        return {one for raw in written_links(self._disk.text(page)) for one in _tallies_of(raw, is_fragment)}

    def _read_words(self, page: str) -> str:
        return f" {' '.join(words_in(_LINK.sub(' ', self._disk.text(page))))} "


@lru_cache(maxsize=8192)
def _tallies_of(raw: str, is_fragment: bool) -> list[tuple[Form, str | None]]:
    """The tallies that count a link: that of its whole form, and one for each of its kinds."""
    form = (form_of_fragment if is_fragment else form_of_address)(raw)
    return [(form, kind) for kind in (None, *_kinds_of(raw, is_fragment))] if form else []


def _kinds_of(raw: str, is_fragment: bool) -> list[str]:
    """The kinds that a link is of: its section and its folder, or its fragment's first word and having no address."""
    if not is_fragment:
        return [_section_of(raw), _folder_of(raw)]
    return re.findall(r"^[^\W_]+[-_.:]", raw.partition("#")[2]) + ["#"] * raw.startswith("#")


def _folder_of(raw: str) -> str:
    """A link's path as it is written, up to its last name."""
    return (posixpath.dirname(split_link(raw)[0].rstrip("/")) or ".").rstrip("/") + "/"


def _section_of(raw: str) -> str:
    """The first folder of a rooted link, or nothing if it names a page at the root."""
    names = split_link(raw)[0].strip("/").split("/")
    return names[0] if len(names) > 1 else ""
