"""Finds the links that the table names, in the files and the front matter of a check's sites."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cache, cached_property

from antcrawl.extract.extractor import Listed, Reference
from antcrawl.extract.front_matter import split_front_matter
from antcrawl.model.faults import LinkFault
from antcrawl.model.plan import SiteRoot
from antcrawl.sources.generators.located import read_toml, read_yaml
from antcrawl.sources.generators.registry import Sites
from antcrawl.sources.generators.site import Site, Target, resolved
from antcrawl.sources.navigation.entries import MENU, Entry, Row
from antcrawl.sources.navigation.forms import PICTURE, is_dead, loose, picture, works
from antcrawl.sources.navigation.keys import Match, find
from antcrawl.sources.navigation.reading import Reader
from antcrawl.sources.navigation.redirect_targets import REDIRECT
from antcrawl.sources.navigation.table import rows_of
from antcrawl.support.workspace import Workspace

_LABELS = ("text", "label", "title", "name", "from", "source")

_NO_LABELS = ("id", "slug", "link", "href", "file")

_Found = tuple[Row, Entry]


def navigation_of(roots: Iterable[SiteRoot], workspace: Workspace) -> "Navigation":
    return workspace.once(Navigation, tuple(roots))


class Navigation:
    """The navigation of some sites. Paths are absolute."""

    def __init__(self, roots: Iterable[SiteRoot], workspace: Workspace) -> None:
        self._rows = {site: rows_of(root.generator) for root, site in Sites(roots, workspace).by_root.items()}
        self._listed = cache(lambda files, site: list(files(site)))
        self.problems: dict[str, str] = {}  # This says why each malformed file was not read.

    @cached_property
    def files(self) -> dict[str, list[_Found]]:
        """The entries in each file that is no page, by its path."""
        return self._entries({})

    def site_of(self, path: str) -> Site | None:
        return self.files[path][0][1].site if self.files.get(path) else None

    def menu_targets(self, site: Site) -> set[str]:
        """Give the files that a site's menus lead to. A redirect lists no page."""
        entries = (found for entries in self.files.values() for found in entries)
        targets = (row.form(entry) for row, entry in entries if entry.site is site and row.element == MENU)
        return {target.path for target in targets if target}

    def is_redirected(self, site: Site, url: str) -> bool:
        """Whether a map that was read has this old address. A generator's module may not know of every map."""
        return (site, loose(url)) in self._old_addresses

    @cached_property
    def _old_addresses(self) -> set[tuple[Site, str]]:
        redirects = (found for entries in self.files.values() for found in entries if found[0].element == REDIRECT)
        return {(entry.site, loose(old)) for row, entry in redirects for old in _labels(row, entry.match)}

    def links_in(self, path: str, text: str) -> list[Listed]:
        """Give the links that one of `files` has with this text, which may be an edited one."""
        site = self.site_of(path)
        entries = self.files if not site or site.read(path) == text else self._entries({path: text})
        return _links(entries.get(path, []))

    def links_in_front_matter(self, site: Site, path: str, text: str) -> list[Listed]:
        if not (matter := split_front_matter(text)):
            return []
        rows = [row for row in self._rows.get(site, ()) if not row.files and _may_match(row).search(matter.text)]
        if not rows:
            return []
        end = text.rindex("\n", 0, matter.end) + 1
        try:
            data = (read_toml if matter.is_toml else read_yaml)(path, text, end - len(matter.text), end)
        except ValueError:  # The generators' modules take it for empty too.
            return []
        return _links([(row, Entry(site, path, match)) for row in rows for match in find(data, row.keys)])

    def _entries(self, edits: Mapping[str, str]) -> dict[str, list[_Found]]:
        entries: dict[str, list[_Found]] = defaultdict(list)
        for site, rows in self._rows.items():
            reader = Reader(site, edits) if edits else site.workspace.once(Reader.of, site)
            for row, origin in [(one, path) for one in rows if one.files for path in self._listed(one.files, site)]:
                try:
                    for match in find(reader.data_of(origin), row.keys, row.in_keys):
                        entries[match.value.path].append((row, Entry(site, origin, match)))
                except ValueError as error:
                    self.problems[origin] = " ".join(str(error).split())[:200]
                    entries.setdefault(origin, [])
        return dict(entries)


@cache
def _may_match(row: Row) -> re.Pattern[str]:
    """Make a quick test of front matter, most of which need not be parsed."""
    return PICTURE if row.form is picture else re.compile(row.keys.partition(".")[0], re.IGNORECASE)


def _links(entries: Iterable[_Found]) -> list[Listed]:
    targets = [(row, entry, target) for row, entry in entries if (target := row.form(entry))]
    worked = Counter((row, entry.site) for row, entry, target in targets if works(entry.site, target))
    failed = Counter((row, entry.site) for row, entry, target in targets if is_dead(entry.site, target))
    links: dict[int, tuple[Site, bool, Listed]] = {}
    for row, entry, target in targets:
        site, value, fails = entry.site, entry.match.value, is_dead(entry.site, target)
        if fails and not row.is_sure and _is_in_doubt(row, worked[row, site], failed[row, site]):
            target = Target(target.path, fault=LinkFault.GENERATED)
        # A file that two sites share is right if it is for either.
        if value.at not in links or (links[value.at][0] is not site and links[value.at][1] and not fails):
            reference = Reference(value.at, str(value), row.element, next(_labels(row, entry.match), ""))
            links[value.at] = site, fails, Listed(reference, resolved(target))
    return [links[at][2] for at in sorted(links)]


def _is_in_doubt(row: Row, worked: int, failed: int) -> bool:
    """A redirect surely is a link, and only its site is in doubt, so one failure is too few to doubt that."""
    return failed > worked and (row.element != REDIRECT or failed > 2)


def _labels(row: Row, match: Match) -> Iterator[str]:
    """Yield the words that a reader sees for a link, or the old address of a redirect."""
    yield from (str(label) for key in _LABELS if isinstance(label := match.beside(key), str) and label != match.value)
    if row.keys.endswith("*") and match.keys and not match.is_item and match.keys[-1] not in _NO_LABELS:
        yield from (str(key) for key in match.keys[-1:] if key[:1] != "(")  # A key in brackets is a computed one.
