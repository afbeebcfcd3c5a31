"""Finds the edits that give old URLs their redirects, and proves each by reading the site again."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from antcrawl.extract.front_matter import split_front_matter
from antcrawl.fixes.editing.saved_file import Replacement, SavedFile
from antcrawl.fixes.redirecting.aliases import Aliases, aliases_of
from antcrawl.fixes.redirecting.listed import Listed
from antcrawl.fixes.redirecting.ways import Edits, Redirect, Wanted, Way
from antcrawl.model.plan import SiteRoot
from antcrawl.sources.generators.files import front_matter
from antcrawl.sources.generators.scripts import Computed
from antcrawl.sources.moves.answers import Outcome, Published, page_key
from antcrawl.sources.moves.lists import data_of
from antcrawl.support.errors import UsageError
from antcrawl.support.workspace import MAX_PARSED_BYTES, Workspace

__all__ = ["Added", "Additions", "Redirect", "add_redirects"]

# For a site that has no way yet: what its generator would take.
_ADVICE = {
    "mkdocs": "install mkdocs-redirects, and list them in its redirect_maps",
    "docusaurus": "install @docusaurus/plugin-client-redirects, and list them in its redirects",
    "jekyll": "add jekyll-redirect-from to the plugins, and list them in each page's redirect_from",
    "sphinx": "install sphinx-reredirects, and list them in its redirects",
    "vuepress": "install @vuepress/plugin-redirect, and list them in each page's redirectFrom",
}


class Added(NamedTuple):
    """A redirect that was written, or an older one that was led straight to its page."""

    path: str  # This is the edited file.
    old: str
    new: str
    is_new: bool = True


@dataclass
class Additions:
    edits: dict[str, bytes] = field(default_factory=dict)  # Each edited file has its whole new content here.
    originals: dict[str, bytes] = field(default_factory=dict)  # This has the content that each was made from.
    added: list[Added] = field(default_factory=list)
    left: list[Redirect] = field(default_factory=list)  # These could not be added.
    notes: list[str] = field(default_factory=list)  # These say why, and give the lines to add by hand.


def add_redirects(
    root: SiteRoot,
    workspace: Workspace,
    redirects: Iterable[Redirect],
    refusal: Callable[[str], str | None] = lambda path: None,
) -> Additions:
    """Make each old URL lead to its page in one step. Nothing is written.

    `workspace` has the pages in their new places. `refusal` gives the reason why a file must not be edited.
    """
    return _Adder(root, workspace, refusal).run(list(dict.fromkeys(redirects)))


class _Adder:
    def __init__(self, root: SiteRoot, workspace: Workspace, refusal: Callable[[str], str | None]) -> None:
        self._root, self._workspace, self._refusal = root, workspace, refusal
        self._result = Additions()
        self._reasons: dict[str, str] = {}  # This says why a file could not be edited.

    @property
    def _published(self) -> Published:
        return self._workspace.once(Published, self._root)

    def run(self, redirects: list[Redirect]) -> Additions:
        site = self._published.site
        wanted = [Wanted(one, url) for one in redirects if (url := self._published.new_url_of(one.url, one.path))]
        unpublished = [one for one in redirects if not site.has_url(one.path)]
        self._result.left += unpublished
        self._result.notes += [f"{one.url} got no redirect: {_name(one.path)} is not published" for one in unpublished]
        self._repoint([one for one in wanted if not site.lookup(one.redirect.url)])
        # What answers a page's own URL often answers its copies in other languages too.
        self._add_by_any_way([one for one in wanted if one.new_url == site.url_of(one.redirect.path)])
        self._add_by_any_way([one for one in wanted if one.new_url != site.url_of(one.redirect.path)])
        pending = self._unanswered(wanted)
        self._result.left += [one.redirect for one in pending]
        self._result.notes += dict.fromkeys(self._advice(pending))
        return self._result

    def _add_by_any_way(self, wanted: list[Wanted]) -> None:
        pending, tried = self._unanswered(wanted), set()
        while pending and (way := next((one for one in self._ways() if one.name not in tried), None)):
            tried.add(way.name)
            # A site keeps to the ways that it uses, unless none of those can redirect such a URL.
            in_use = [] if way.uses else [other for other in self._ways() if other.uses]
            if fitting := [one for one in pending if not any(other.can_redirect(one) for other in in_use)]:
                self._add(way, fitting)
                pending = self._unanswered(pending)

    def _unanswered(self, wanted: list[Wanted]) -> list[Wanted]:
        return [one for one in wanted if self._published.answer(one.redirect.url).outcome is Outcome.NOTHING]

    def _ways(self) -> list[Way]:
        return self._workspace.once(_ways_of, self._published)

    def _repoint(self, wanted: list[Wanted]) -> None:
        """Lead older redirects straight to the pages, and turn round those that start at a page's present URL."""
        if not wanted:
            return
        for way in self._ways():
            if isinstance(way, Aliases):
                self._turn_aliases(way, wanted)
        by_url = {page_key(one.redirect.url): one for one in wanted}
        for number in range(len(self._published.lists)):
            self._repoint_list(Listed(self._published, self._published.lists[number]), by_url)

    def _turn_aliases(self, aliases: Aliases, wanted: list[Wanted]) -> None:
        edits: Edits = {}
        proofs = []
        for one in wanted:
            url, path, _ = one.redirect
            with suppress(OSError, ValueError):
                if path not in edits and (turned := next(aliases.turned_round(one), None)):
                    self._contents({path: [turned]})
                    edits[path] = [turned]
                    proofs.append((Added(path, url, one.new_url), one))
        if proofs:
            self._attempt(edits, proofs)

    def _repoint_list(self, way: Listed, by_url: dict[str, Wanted]) -> None:
        edits: dict[str, set[Replacement]] = defaultdict(set)  # Entries may share their destination.
        proofs: list[tuple[Added, Wanted | None]] = []
        for entry in way.entries:
            steps = self._published.answer(entry.new_url).steps if entry.new_url.startswith("/") else ()
            is_dead_end = entry.is_plain and not entry.is_shared and page_key(entry.old_url or "?") in by_url
            is_dead_end = is_dead_end and self._published.answer(entry.old_url or "").outcome is Outcome.NOTHING
            urls = (entry.new_url, *steps, *([entry.old_url or ""] if is_dead_end else ()))
            found = (by_url.get(page_key(url)) for url in urls if url.startswith("/"))
            if not (wanted := next(filter(None, found), None)):
                continue
            is_turned = entry.old_url is not None and page_key(entry.old_url) == page_key(wanted.new_url)
            old = wanted.redirect.url if is_turned else entry.old_url or str(entry.old)
            with suppress(ValueError):
                edits[entry.new.path].update(list(way.repointed(entry, wanted, is_turned)))
                added = Added(entry.new.path, old, wanted.new_url, old == wanted.redirect.url)
                # Only a plain redirect of a URL that has no page of its own can be followed.
                is_live = entry.old_url and entry.is_plain and (is_turned or not self._published.site.lookup(old))
                proofs.append((added, wanted if is_live else None))
        if proofs:
            self._attempt({path: sorted(found) for path, found in edits.items() if found}, proofs)

    def _add(self, way: Way, pending: list[Wanted]) -> None:
        by_file = defaultdict(list)
        for one in filter(way.can_redirect, pending):
            by_file[way.file_of(one)].append(one)
        for _ in range(2):  # The second time is without those whose proof failed.
            edits: Edits = {}
            proofs: list[tuple[Added, Wanted | None]] = []
            for path, group in by_file.items():
                try:
                    found = way.edits(group)
                    self._contents(found)
                except (OSError, ValueError) as error:
                    self._reasons[path] = str(getattr(error, "strerror", None) or error)
                else:
                    edits |= found
                    proofs += [(Added(path, one.redirect.url, one.new_url), one) for one in group]
            if not proofs or not (failed := self._attempt(edits, proofs)):
                return
            kept = {path: [one for one in group if one.redirect.url not in failed] for path, group in by_file.items()}
            by_file = defaultdict(list, {path: group for path, group in kept.items() if group})

    def _attempt(self, edits: Edits, proofs: Sequence[tuple[Added, Wanted | None]]) -> set[str]:
        """Keep the edits if the site then does what they are meant to, and give the old URLs for which it does not."""
        try:
            contents = self._contents(edits)
            edited = self._workspace.with_edits(contents)
            published = edited.once(Published, self._root)
            spoilt = {path for path in edits if not self._keeps_the_rest(path, edits[path], published)}
        except (OSError, ValueError, UsageError):
            return {added.old for added, _ in proofs}
        failed = {
            added.old
            for added, one in proofs
            if added.path in spoilt or (one and not _leads_to(published, added.old, one))
        }
        if not failed:
            for path in contents:
                self._result.originals.setdefault(path, self._workspace.head(path, MAX_PARSED_BYTES))
            self._workspace = edited
            self._result.edits |= contents
            self._result.added += [added for added, _ in proofs]
        return failed

    def _contents(self, edits: Edits) -> dict[str, bytes]:
        """Make the edits in the files as they are saved. Raises `OSError`, or `ValueError` with the reason not to."""
        contents = {}
        for path, replacements in edits.items():
            if reason := "it is a symbolic link" if self._workspace.real(path) != path else self._refusal(path):
                raise ValueError(reason)
            file, text = SavedFile(path, False, self._workspace), self._workspace.text(path)
            if not all(file.can_hold(one.text) for one in replacements):
                raise ValueError(f"{file.codec} lacks a letter of the URL")
            contents[path] = file.edited(_as_saved(file, text, replacements))
        return contents

    def _keeps_the_rest(self, path: str, replacements: list[Replacement], edited: Published) -> bool:
        """Whether the file still has every value that was not replaced, and a page the same text."""
        before, after = (_values(one, path) for one in (self._published, edited))
        text = self._workspace.text(path)
        replaced = "".join(text[one.start : one.end] for one in replacements).replace("\\", "")
        return all(any(one and one.replace("\\", "") in replaced for one in pair) for pair in before - after)

    def _advice(self, pending: list[Wanted]) -> Iterator[str]:
        for one in pending:
            if way := next((way for way in self._ways() if way.can_redirect(one)), None):
                path = way.file_of(one)
                yield f"{_name(path)} got no redirect: {self._reasons.get(path, 'the edit was not seen to work')}"
                yield f"add to {_name(path)}: {way.line(one)}"
            else:
                advice = _ADVICE.get(self._root.generator) if not self._ways() else None
                yield f"the site has no way to redirect these URLs; {advice or 'add them to the rules of its host'}"
                yield f"redirect {one.redirect.url} to {one.new_url}"


def _ways_of(published: Published, _: Workspace) -> list[Way]:
    """Give the ways that need no new plugin, with the most used first."""
    lists = [Listed(published, listing) for listing in published.lists]
    ways = [
        *filter(None, [aliases_of(published.root.generator, published.site)]),
        *(one for one in lists if one.is_available),
    ]
    return sorted(ways, key=lambda way: -way.uses)


def _leads_to(published: Published, url: str, wanted: Wanted) -> bool:
    """Whether the URL reaches the page in one step, and the page is still at its own."""
    old, new, path = published.answer(url), published.answer(wanted.new_url), wanted.redirect.path
    is_in_place = wanted.new_url in published.site.urls_of(path) and new.path == path and not new.steps
    return is_in_place and old.path == path and len(old.steps) <= 1


def _values(published: Published, path: str) -> Counter[tuple[str, str]]:
    """Count a file's values, each with its key. Raises `ValueError`."""
    site = published.site
    data: object
    if path.lower().endswith(site.page_suffixes):
        text = site.read(path)
        matter = split_front_matter(text)
        data = [front_matter(text) or {}, text[matter.end if matter else 0 :].strip()]
    elif listing := next((one for one in published.lists if path in one.paths), None):
        data = data_of(site, listing.origin)
    else:
        raise ValueError("it is malformed")
    counts: Counter[tuple[str, str]] = Counter()
    pending, seen = [("", data)], set()
    for key, value in pending:
        if not isinstance(value, dict | list | Computed):
            counts[key, str(value)] += value not in (None, "")
        elif id(value) not in seen:
            seen.add(id(value))
            parts = value.parts if isinstance(value, Computed) else value
            pending += parts.items() if isinstance(parts, dict) else ((key, one) for one in parts)
    return counts


def _as_saved(file: SavedFile, text: str, replacements: list[Replacement]) -> Iterator[Replacement]:
    """Carry edits over from a workspace's text to the file's, which keeps its line ends and byte order marks."""
    line_end = "\r\n" if "\r\n" in file.text else "\r" if "\r" in file.text and "\n" not in file.text else "\n"

    def offset(at: int) -> int:
        return file.offset(text.count("\n", 0, at) + 1, at - text.rfind("\n", 0, at) - 1)

    return (Replacement(offset(start), offset(end), new.replace("\n", line_end)) for start, end, new in replacements)


def _name(path: str) -> str:
    return os.path.relpath(path)
