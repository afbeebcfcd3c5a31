"""Proposes what a faulty link should be, and tells whether a rewritten link works."""

import os
import re
from collections.abc import Iterator, Mapping
from functools import cache, cached_property, lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import unquote

from antcrawl.fixes.addresses import mistyped
from antcrawl.fixes.fragments import AnchorMatch, Fragments
from antcrawl.fixes.history.moves import Moves
from antcrawl.fixes.letter_case import OtherCases, respelt
from antcrawl.fixes.missing_files import PAGE_SUFFIXES, FileMatch, MissingFiles
from antcrawl.fixes.redirects import doubt_of_redirect, is_new_address, made_up_url, page_key, shared_landings
from antcrawl.fixes.spelling import split_address, ways_to_file, ways_to_name, ways_to_url
from antcrawl.index.destinations import GOOD, Destination
from antcrawl.index.index import Index
from antcrawl.index.parsed_files import Files, ParsedLink
from antcrawl.model.evidence import Doubt, Why
from antcrawl.model.links import Anchor, unpack_anchors
from antcrawl.model.report import Link
from antcrawl.model.result import Reason, Verdict
from antcrawl.ruleset.links.fragments import judge_fragment
from antcrawl.sources.generators.files import is_within
from antcrawl.sources.link_parts import without_base

if TYPE_CHECKING:
    from antcrawl.fixes.known_rules import KnownRules
    from antcrawl.fixes.proofs import Proofs
    from antcrawl.sources.generators.site import Site

# Hugo's `{{< ref "a" >}}`, and Jekyll's `{% link a %}` and `{{ "a" | relative_url }}`.
_IN_A_TAG = re.compile(r"""\{(?:\{[<%]\s*(?:rel)?ref\s+["`]?|%-?\s*link\s+|\{-?\s*["'])([^"'`\s]+)""")


class Candidate(NamedTuple):
    """Some ways to write one target, best first. A way counts only once it is seen to lead there."""

    raws: list[str]
    why: Why
    doubt: Doubt | None = None
    path: str | None = None  # the file that it must lead to


class Candidates:
    def __init__(self, index: Index, links: list[Link], tried: Mapping[str, str]) -> None:
        """`tried` is from `Guesses`. It is empty for a check that requests no guessed URL."""
        store, plan, settings = index.store, index.plan, index.settings
        self.files = Files(plan, settings, store, index.workspace if index.is_fresh else None)
        self._store, self._plan, self._tried = store, plan, tried
        self._destinations = index.destinations
        # The built sites within a checkout share its history, which is costly to read.
        checkouts = [mount.folder for mount in plan.mounts if mount.is_checkout]
        history = cache(lambda top: Moves(top, self.files.disk))
        self._moves_of = moves_of = cache(
            lambda top: history(next((one for one in checkouts if is_within(top, one)), top))
        )
        self._missing_files = cache(
            lambda top: MissingFiles(top, self.files.disk, moves_of(top), self.files.is_published)
        )
        self._fragments = Fragments(store, self.files, moves_of, links, lambda: self._moved_targets(links))
        self._generator = settings.generator
        self._other_cases = OtherCases(index, links)
        self._by_own_name = cache(_by_own_name)
        self._shared_landings = cache(lambda: shared_landings(store.scan()))
        self._end_of = lru_cache(maxsize=256)(self._stored_end)
        self._is_file, self._ways = lru_cache(maxsize=4096)(self._leads_to), lru_cache(maxsize=4096)(ways_to_file)
        self._has_anchor = lru_cache(maxsize=1024)(self._finds_anchor)
        self._anchor_meant = lru_cache(maxsize=4096)(self._find_anchor)

    @cached_property
    def rules(self) -> "KnownRules":
        from antcrawl.fixes.known_rules import KnownRules  # Only files need these and the proofs.

        return KnownRules(self.files, self._generator, self._leads_near)

    @cached_property
    def _proofs(self) -> "Proofs":
        from antcrawl.fixes.proofs import Proofs

        return Proofs(self.files, self.rules, self._moves_of)

    def of(self, link: Link, raw: str, page: str) -> Iterator[Candidate]:
        """Yield the candidates for a link, the likeliest first. `page` is the URL of the page that holds it."""
        if link.verdict is not Verdict.BROKEN:
            yield from self._for_redirect(link, raw, page)
            return
        tag = _IN_A_TAG.match(raw)
        if tag and (link.reason is Reason.MISSING_FILE or "#" in tag[1]):
            for inner in self.of(link, tag[1], page):
                yield inner._replace(raws=[raw[: tag.start(1)] + way + raw[tag.end(1) :] for way in inner.raws])
            return
        if link.reason is Reason.MISSING_FRAGMENT and not link.fault:
            yield from self._for_fragment(link.url.partition("#")[0], raw, page)
        for url in (others := self._other_cases.of(link.url)):
            yield Candidate(respelt(raw, url, page), Why.LETTER_CASE, Doubt.AMBIGUOUS if len(others) > 1 else None)
        slip = mistyped(raw)
        slips = [Candidate([slip.raw], slip.why, slip.doubt or self._doubt_of_slip(link))] if slip else []
        to_files = self._for_file(link, raw, page) if link.reason is Reason.MISSING_FILE else iter(())
        # A folder named `socket.io` that Git saw moved is no host.
        first = next(to_files, None) if slips else None
        ahead = [first] if first else []
        yield from [*ahead, *slips] if first and first.why.is_proof else [*slips, *ahead]
        yield from to_files

    def read_history(self, links: list[Link]) -> None:
        """Ask Git now what these links will need, so that it is asked once and not by each fork."""
        missing = []
        for link in (link for link in links if link.verdict is Verdict.BROKEN):
            url, _, fragment = link.url.partition("#")
            if link.reason is Reason.MISSING_FILE and (mount := self._plan.mount_of(url)):
                self._moves_of(mount.folder)
            elif link.reason is Reason.MISSING_FRAGMENT and not link.fault and (end := self.files.end_of(url)):
                anchors, path = self.files.anchors(end), self.files.path_of(end)
                if anchors is not None and path:
                    missing.append((unquote(fragment), anchors, path))
        self._fragments.read_history(missing)

    def works(self, candidate: Candidate, url: str, fragment: str) -> bool | None:
        """Tell whether a rewritten link with this URL and fragment works. None if that was not checked."""
        if candidate.why is Why.SCHEME and candidate.raws[0].startswith("mailto:"):
            return True
        if not self._plan.mount_of(url) and not url.startswith("file:"):
            return False if candidate.path else self._works_on_the_web(url, fragment)
        end = self.files.end_of(url)
        if not end or (candidate.path and not self._is_file(end, candidate.path)):
            return False
        return self._has_anchor(end, fragment, self.files.anchors(end) if fragment else None) or None

    def _leads_to(self, end: str, path: str) -> bool:
        own = self.files.end_of(self.files.url_of(path))
        return bool(own) and self.files.path_of(end) == self.files.path_of(own or "")

    def _works_on_the_web(self, url: str, fragment: str) -> bool | None:
        end, anchors = self._end_of(url)
        if not end or end.judgement.verdict is Verdict.SKIPPED:
            landing = self._tried.get(url)
            return None if landing is None or (landing and fragment) else bool(landing)
        if end.judgement.verdict is not Verdict.OK:
            return False if end.judgement.verdict is Verdict.BROKEN else None
        return (not fragment or (anchors is not None and self._has_anchor(end.url, fragment, anchors))) or None

    def _finds_anchor(self, url: str, fragment: str, anchors: frozenset[Anchor] | None) -> bool:
        is_source = bool(self._plan.mount_of(url))
        return anchors is None or judge_fragment(fragment, anchors, False, url, is_source=is_source) is GOOD

    def _for_redirect(self, link: Link, raw: str, page: str) -> Iterator[Candidate]:
        end, anchors = self._end_of(link.url)
        if not end or not end.passed or not (result := end.passed[-1].result) or not result.location:
            return
        if link.moved_to != result.location or not is_new_address(link.url, end.url):
            return
        hops = {page_key(row.url) for row in end.chain} - {page_key(link.url)}
        if hops and not hops.isdisjoint(self._shared_landings()):
            return
        doubt = Doubt.OTHER_CONTENT if end.own_fragment else doubt_of_redirect(link.url, end.url)
        if made_up := made_up_url(link.url, end.url):
            if made_up not in self._tried:
                doubt = doubt or Doubt.UNTESTED
            elif page_key(self._tried[made_up]) == page_key(end.url):
                return
        fragment = "" if "#" in result.location else "".join(raw.partition("#")[1:])
        lacks_anchor = not self._has_anchor(end.url, fragment[1:], anchors)
        if lacks_anchor and (anchor := self._anchor_meant(link.url, fragment[1:])):
            fragment, doubt = "#" + ways_to_name(anchor.name, fragment)[0], doubt or _doubt_of_second(anchor)
        yield Candidate([way + fragment for way in ways_to_url(result.location, raw, page)], Why.REDIRECT, doubt)

    def _for_fragment(self, url: str, raw: str, page: str) -> Iterator[Candidate]:
        address, hash_sign, fragment = raw.rpartition("#")
        if not hash_sign:  # a reference by name, such as AsciiDoc's `<<name>>`
            address, fragment = "", raw
        if not (anchor := self._anchor_meant(url, fragment)):
            return
        addresses, here, there = [address], self.files.path_of(page), self.files.path_of(url)
        if anchor.path and here and there:
            style = split_address(address)[0] or os.path.basename(there)
            addresses = [""] if anchor.path == here else ways_to_file(self.files, anchor.path, here, there, style)
        names = ways_to_name(anchor.name, fragment)
        raws = [f"{way}#{name}" if hash_sign or way else name for name in names for way in addresses]
        yield Candidate(raws, anchor.why, self._doubt_of_anchor(anchor, here, url), anchor.path)

    def _for_file(self, link: Link, raw: str, page: str) -> Iterator[Candidate]:
        from antcrawl.fixes.proofs import doubt_of_way

        if not (found := self._match_of(link, raw, page)):
            return
        (address, rest), (match, missing, here, top) = split_address(raw), found
        target = match.path
        if target == os.path.dirname(here) and not here.endswith(PAGE_SUFFIXES):
            return  # A menu cannot list its own folder, into which another was merged.
        doubt = self._proofs.doubt_of_file(match, missing, here, address, top)
        query, _, fragment = rest.partition("#")
        end = self.files.end_of(self.files.url_of(target))
        rests = [rest]
        lacks_anchor = fragment and end and not self._has_anchor(end, fragment, self.files.anchors(end))
        # A mere likeness is not worth a search of the history.
        if end and lacks_anchor and (anchor := self._anchor_meant(end, fragment, match.why.is_proof)):
            rests = [f"{query}#{name}" for name in ways_to_name(anchor.name, fragment)]
            doubt = doubt or self._doubt_of_anchor(anchor, here, end) or _doubt_of_second(anchor)
            target = anchor.path or target
        # Outside a generator's site, all the pages of a folder spell a link alike.
        speller = here if self.files.site_of(here) else os.path.join(os.path.dirname(here), "_")
        for way in self._ways(self.files, target, speller, missing, address):
            yield Candidate(
                [way + rest for rest in rests], match.why, doubt or doubt_of_way(address, way, match), target
            )

    def _match_of(self, link: Link, raw: str, page: str) -> tuple[FileMatch, str, str, str] | None:
        """Find the file that a link meant. The paths of the missing file, the page and the mount follow it."""
        address, missing, here = split_address(raw)[0], self.files.path_of(link.url), self.files.path_of(page)
        mount = self._plan.mount_of(link.url) or self._plan.mount_of(page)
        if not (address and missing and here and mount):
            return None
        if "\\" in unquote(address):
            missing = os.path.normpath(missing.replace("\\", "/"))
        if not (match := self._file_meant(mount.folder, missing, here, address)):
            return None
        return self._proofs.corroborated(match, missing, here, address, mount.folder), missing, here, mount.folder

    def _moved_targets(self, links: list[Link]) -> Iterator[tuple[str, str]]:
        """Yield each file that a link to a missing one surely meant, with the link's fragment if the file lacks it."""
        for link in (link for link in links if link.reason is Reason.MISSING_FILE):
            for source in (source for source in link.sources if "#" in source.raw and "://" not in source.page):
                raw = tag[1] if (tag := _IN_A_TAG.match(source.raw.strip())) else source.raw.strip()
                found = self._match_of(link, raw, self.files.url_of(os.path.abspath(source.page)))
                end = found and found[0].why.is_proof and self.files.end_of(self.files.url_of(found[0].path))
                if end and not self._has_anchor(end, fragment := raw.partition("#")[2], self.files.anchors(end)):
                    yield self.files.path_of(end) or "", unquote(fragment)

    def _file_meant(self, top: str, missing: str, page: str, address: str) -> FileMatch | None:
        written = unquote(address, errors="surrogateescape").replace("\\", "/").replace("\0", "")
        readings = [missing]
        if (site := self.files.site_of(page)) and ":" not in written:  # `missing` is then only where a URL points
            readings.append(site.path_in(site.sources if written[:1] == "/" else os.path.dirname(page), written))
            readings += site.usual_paths(without_base(written, site.base or "/")) if written[:1] == "/" else ()
        matches = []
        for path in dict.fromkeys(readings):
            if self.files.disk.is_file(path):  # The file is there, but the link is not written as its site needs.
                matches.append(FileMatch(path, Why.SITE_ADDRESS))
            elif not self.files.disk.is_folder(path):
                matches += filter(None, [self._missing_files(top).meant(path, page, written, address)])
        if site and site.names_pages and not any(match.is_sure for match in matches):
            matches += (match for path in readings for match in self._moved_with_its_name(site, top, path))
        return max(matches, key=lambda one: (one.is_sure, one.why is Why.SITE_ADDRESS, one.why.is_proof), default=None)

    def _moved_with_its_name(self, site: "Site", top: str, missing: str) -> Iterator[FileMatch]:
        """Find the page that has left a folder, and that its front matter names as the link does."""
        (folder, name), moves = os.path.split(missing), self._moves_of(top)
        for page in self._by_own_name(site).get(name, ()):
            for old in (old for old in moves.former(page) if os.path.dirname(old) == folder):
                if (move := moves.now(old)) and move.path == page:
                    yield FileMatch(page, Why.GIT_MOVE, move.doubt, old)

    def _leads_near(self, page: str, link: ParsedLink) -> bool:
        """Whether a failing link names a file that is there, so that other rules might find it."""
        missing, mount = self.files.path_of(link.url), self._plan.mount_of(link.url)
        match = missing and mount and self._file_meant(mount.folder, missing, page, split_address(link.raw)[0])
        return bool(match and not match.why.is_proof and match.why is not Why.NEAR_NAME)

    def _doubt_of_slip(self, link: Link) -> Doubt | None:
        """Doubt a slip where Git saw a file or a folder of the link's name deleted, such as `socket.io`."""
        mount, missing = self._plan.mount_of(link.url), self.files.path_of(link.url)
        is_deleted = mount and missing and self._moves_of(mount.folder).was_deleted(missing)
        return Doubt.AMBIGUOUS if is_deleted and link.reason is Reason.MISSING_FILE else None

    def _doubt_of_anchor(self, anchor: AnchorMatch, page: str | None, url: str) -> Doubt | None:
        target = self.files.path_of(self.files.end_of(url) or "")
        return self._proofs.doubt_of_anchor(anchor, page, target) if page and target else anchor.doubt

    def _find_anchor(self, url: str, fragment: str, asks_git: bool = True) -> AnchorMatch | None:
        end = self.files.end_of(url)
        anchors = self.files.anchors(end) if end else self._end_of(url)[1]
        if anchors is None:
            return None
        return self._fragments.meant(unquote(fragment), anchors, self.files.path_of(end) if end else None, asks_git)

    def _stored_end(self, url: str) -> tuple[Destination | None, frozenset[Anchor] | None]:
        for end in self._destinations.of(self._store.records([url], ["anchors"]).values(), ["anchors"]):
            return end, frozenset(unpack_anchors(end.last.anchors)) if end.last.anchors else None
        return None, None


def _by_own_name(site: "Site") -> dict[str, list[str]]:
    """Group the pages that are not named after their files by the last part of that name."""
    pages: dict[str, list[str]] = {}
    for page in site.pages():
        for name in {own.rpartition("/")[2] for own in site.names_of(page)}:
            if name != os.path.splitext(os.path.basename(page))[0]:
                pages.setdefault(name, []).append(page)
    return pages


def _doubt_of_second(anchor: AnchorMatch) -> Doubt | None:
    """Judge an anchor that is mended together with its address. The fix names only the address's evidence."""
    return anchor.doubt if anchor.why.is_proof else Doubt.OTHER_CONTENT
