"""Tests the evidence for a fix on both counts: the link is surely broken, and the new target is surely the old one."""

import os
import re
from collections import Counter
from collections.abc import Callable
from functools import cache, lru_cache

from antcrawl.filters.forms import Forms
from antcrawl.fixes.crossings import Crossings
from antcrawl.fixes.fragments import AnchorMatch
from antcrawl.fixes.history.headings import has_own_id, sections_of
from antcrawl.fixes.history.moves import Moves, is_index
from antcrawl.fixes.known_rules import SOURCE_SUFFIXES, KnownRules
from antcrawl.fixes.missing_files import FileMatch
from antcrawl.index.anchors import letters_of
from antcrawl.index.parsed_files import Files, suffix_of
from antcrawl.model.evidence import Doubt, Why
from antcrawl.sources.generators.files import relative
from antcrawl.sources.generators.registry import names_in
from antcrawl.support.workspace import Workspace

# Typography, tags, entities, escapes, template expressions, footnotes and the names of emoji.
_MAY_BE_REPLACED = re.compile(r"--|\.\.\.|>>|[<{\\]|&#?\w+;|\[\^|:[a-z_]+:")
_SERVED_AT_THE_ROOT = {"public", "static", "wwwroot"}


class Proofs:
    """Finds what speaks against a match. Paths are absolute."""

    def __init__(self, files: Files, rules: KnownRules, moves_of: Callable[[str], Moves]) -> None:
        self._files, self._rules, self._moves_of = files, rules, moves_of
        self._forms = Forms(files)
        self._crossings = cache(lambda top: Crossings(top, moves_of(top), files.disk))
        self._titles = lru_cache(maxsize=64)(lambda path: _titles_by_letters(files.disk.text(path)))

    def corroborated(self, match: FileMatch, missing: str, page: str, address: str, top: str) -> FileMatch:
        """Promote a namesake to a proof if one commit added it and wrote the link."""
        name, written = os.path.basename(match.path), os.path.basename(missing)
        if self._files.site_of(page):
            is_named = name in (written, written.removesuffix(".html") + ".md")
        else:
            is_named = name == written or match.path == missing + ".md"
        if match.why not in (Why.SAME_NAME, Why.EXTENSION) or match.doubt or not is_named or is_index(missing):
            return match
        if self._rules.is_lone_slip(page, address) and self._moves_of(top).came_with_link(match.path, page, address):
            return FileMatch(match.path, Why.GIT_COMMIT, old=missing)
        return match

    def doubt_of_file(self, match: FileMatch, missing: str, page: str, address: str, top: str) -> Doubt | None:
        """Judge the file for a link in `page` that is written as `address` and leads to `missing`, within `top`."""
        if not match.is_sure:
            return match.doubt
        site, is_rooted = self._files.site_of(page), address.startswith("/")
        is_included = site and not is_rooted and page in site.includers and any(site.urls_of(page))
        if is_included or (not is_rooted and self._rules.is_read_elsewhere(page, address)):
            return Doubt.INCLUDED
        if match.path == page and match.why is not Why.LETTER_CASE:  # The link may mean an earlier text of this page.
            return Doubt.OTHER_CONTENT
        is_other = _is_of_another_kind(match, missing, self._files.disk)
        if is_other or (not site and self._is_a_route(match, page, address, top)):
            return Doubt.OTHER_KIND
        # The paths do not show that a site publishes `docs/` as its next version, and a copy of it as the latest.
        if site and not address.lower().endswith(SOURCE_SUFFIXES) and site.is_other_version(page, address, match.path):
            return Doubt.OTHER_VERSION
        if match.why is not Why.LETTER_CASE and (doubt := self._crossings(top).between(match.old, match.path, page)):
            return doubt
        if _hides(match.old, match.path):
            return Doubt.OTHER_CONTENT
        if site and self._is_model_in_doubt(match, page, address, top):
            return Doubt.UNKNOWN_RULES
        if match.why is Why.GIT_COMMIT:
            return None
        if match.why is Why.LETTER_CASE or match.old != missing:
            return self._rules.doubt_of_path(page, address)
        return self._rules.doubt_of_moved_target(page, address, missing, match.path)

    def doubt_of_anchor(self, anchor: AnchorMatch, page: str, target: str) -> Doubt | None:
        """Judge the anchor for a link in `page` whose fragment is missing from `target`."""
        if anchor.doubt or not anchor.why.is_proof:
            return anchor.doubt
        mount = self._files.mount_of(target)
        if anchor.path and mount and (doubt := self._crossings(mount.folder).between(target, anchor.path, page)):
            return doubt
        target = anchor.path or target
        is_known = self._rules.are_ids_known(page, target) and not self._is_id_unsure(anchor, page, target)
        if is_known and not anchor.is_portable and self._rules.is_read_elsewhere(page, ""):
            return Doubt.INCLUDED
        return None if anchor.is_portable or is_known else Doubt.UNKNOWN_RULES

    def _is_model_in_doubt(self, match: FileMatch, page: str, address: str, top: str) -> bool:
        """Whether most links of this form have failed since long after the move, which suggests that they work."""
        past, region = self._forms.regions.past_of(top), self._forms.regions.of(page)
        if region and self._forms.is_mismodelled(region) and not any(past.earlier_texts(match.old)):
            return True
        if address.lower().endswith(SOURCE_SUFFIXES) or not past.has_stood(page, address):
            return False
        return self._forms.form_fails(page, address) and not any(past.earlier_texts(match.old))

    def _is_id_unsure(self, anchor: AnchorMatch, page: str, target: str) -> bool:
        """Tell whether a heading's id depends on the version, settings or plugins of its generator.

        They differ on what they replace before the id is made, and on signs and marks outside ASCII. They agree on a
        letter that is kept as it is, or that loses its accent and becomes one of ASCII.
        """
        if not (self._files.site_of(page) and target.lower().endswith(SOURCE_SUFFIXES)):
            return False
        title = self._titles(target).get(letters_of(anchor.name), "")
        if _MAY_BE_REPLACED.search(title) and not has_own_id(title):
            return True
        kept, others = (Counter(one for one in text.lower() if not one.isascii()) for text in (anchor.name, title))
        return bool(kept - others) or not all(map(str.isalnum, others))

    def _is_a_route(self, match: FileMatch, page: str, address: str, top: str) -> bool:
        """Whether a link outside every known site reads as an address on one, and not as the path of its target."""
        added = set(relative(match.path, top).split("/")[:-1]) - set(relative(match.old, top).split("/"))
        if match.why is not Why.LETTER_CASE and added & _SERVED_AT_THE_ROOT:
            return True
        suffix = suffix_of(address)
        omits_suffix = match.old.lower().endswith(SOURCE_SUFFIXES) and suffix not in SOURCE_SUFFIXES
        return omits_suffix and not (is_index(match.old) and not suffix and not is_index(address))


def doubt_of_way(address: str, way: str, match: FileMatch) -> Doubt | None:
    """Doubt a spelling that turns a route into a file's path. `LICENSE` is no route if Git had a file of that name."""
    was, now = suffix_of(address), suffix_of(way)
    named_a_file = not was and not suffix_of(match.old)
    return Doubt.OTHER_KIND if was in ("", ".html") and now in SOURCE_SUFFIXES and not named_a_file else None


def _hides(old: str, new: str) -> bool:
    """Whether a page was renamed as `_a.md`, which is how authors withdraw one."""
    return new.endswith(SOURCE_SUFFIXES) and not is_index(new) and os.path.basename(new) == "_" + os.path.basename(old)


def _titles_by_letters(text: str) -> dict[str, str]:
    return {section.letters: section.title for section in sections_of(text)}


def _is_of_another_kind(match: FileMatch, missing: str, disk: Workspace) -> bool:
    """Whether a folder has the name of the file that a link meant, as `license/` has for `LICENSE`."""
    if match.why is not Why.LETTER_CASE or not disk.is_folder(match.path):
        return False
    (folder, name), written = os.path.split(match.path), os.path.basename(missing)
    pages = (os.path.splitext(other)[0].lower() for other in names_in(folder, disk) if other.endswith(SOURCE_SUFFIXES))
    return (written != name and written.isupper()) or name.lower() in pages
