"""Warns of a source page that is in no navigation, and that nothing links to."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from functools import cache

from antcrawl.extract.registry import Role, format_of_path
from antcrawl.index.repository import DOCS_FOLDER, Repository
from antcrawl.model.finding import Finding
from antcrawl.ruleset.auditing import SourceRule
from antcrawl.ruleset.rule import Example
from antcrawl.sources.generators.registry import Sites
from antcrawl.sources.navigation.navigation import navigation_of

# A host or a generator shows these by their names, and keeps those that begin with `_` for including.
_FOUND_BY_NAME = re.compile(
    r"_|(?:readme|index|summary|404|licen[cs]e|change(?:log|s)|contributing|security|support|code.of.conduct"
    r"|\w+_template)\.",
    re.IGNORECASE,
)
_MEANT = re.compile(rb"^:?orphan:", re.MULTILINE)  # This is how Sphinx is told.


class UnlistedPage(SourceRule):
    """Readers can reach the page only by searching: no menu lists it, and no page links to it. Add it to the
    navigation, link to it, or delete it. Where the menu is not one that antcrawl reads, a page counts as listed if any
    other text in the repository names it.

    A page is judged only where the navigation is known to be written by hand: in MkDocs with a `nav`, in mdBook, in
    Sphinx without `:glob:`, and in a plain `docs/` folder if one page links to at least half of those beside it.
    """

    code = "unlisted-page"
    summary = "The page is in no navigation, and nothing links to it"
    examples = (
        Example(
            {"mkdocs.yml": "nav: [index.md]", "docs/index.md": "# Ants", "docs/nest.md": "# Nests"},
            {"mkdocs.yml": "nav: [index.md, nest.md]"},
            is_checkout=True,
        ),
    )

    def check(self, repository: Repository) -> Iterator[Finding]:
        sites = Sites(self.index.plan.sites, repository.workspace)
        by_folder = defaultdict(list)
        for path in repository.pages:
            if format_of_path(path).role is Role.SOURCE and not _FOUND_BY_NAME.match(os.path.basename(path)):
                by_folder[os.path.dirname(path)].append(path)
        navigation = navigation_of(self.index.plan.sites, repository.workspace)
        menu_of = cache(navigation.menu_targets)
        unlisted, unlinked = list[str](), list[str]()
        for folder, pages in by_folder.items():
            links = Counter(linker for page in pages for linker in repository.linkers.get(page, ()))
            is_docs = DOCS_FOLDER.search(folder.replace(os.sep, "/") + "/", len(repository.mount.folder))
            has_list = is_docs and 2 * max(links.values(), default=0) >= len(pages)
            for page in (one for one in pages if repository.linkers.get(one, set()) <= navigation.files.keys()):
                site = sites.site_of(page)
                menu = menu_of(site) if site else ()
                is_needed = page not in menu and (site.must_list(page) if site else has_list)
                if is_needed and not _MEANT.search(repository.workspace.head(page)):
                    (unlisted if menu else unlinked).append(page)
        # Where no menu was read, a page counts as listed if any other text names it.
        for path in sorted([*unlisted, *repository.unnamed(unlinked)]):
            yield self.file_finding(repository, path, "no navigation lists the page, and nothing links to it")
