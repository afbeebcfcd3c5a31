"""Checks each link's fragment against the anchors of the page that it leads to."""

import re
from collections.abc import Iterator, Sequence, Set
from pathlib import Path
from urllib.parse import unquote

from antcrawl.extract.code_hosts import names_a_later_part, names_lines
from antcrawl.extract.registry import HTML, XHTML, Role, format_of
from antcrawl.extract.resolver import serialize_fragment
from antcrawl.index.anchors import index_of
from antcrawl.index.destinations import GOOD, Destination, Judgement
from antcrawl.index.index import Index
from antcrawl.index.pages import IndexedPage
from antcrawl.index.places import places_of
from antcrawl.model.finding import Finding, Severity
from antcrawl.model.links import ASSET, Anchor, unpack_anchors
from antcrawl.model.result import Reason, Verdict
from antcrawl.ruleset.links.failures import FailureRule
from antcrawl.ruleset.rule import Example
from antcrawl.support.batches import batches

_UNREAD = Judgement(Verdict.UNVERIFIED, Reason.TOO_LARGE, "the page could not be read to its end to find the fragment")
_SPRITE = Judgement(Verdict.UNVERIFIED, Reason.SCRIPT_FRAGMENT, "a script may load the sprite that has this icon")
_FOR_A_SCRIPT = Judgement(Verdict.UNVERIFIED, Reason.SCRIPT_FRAGMENT, "the fragment holds parameters for a script")
_PARAMETER = re.compile(r"[\w.?-]+=")
_LINE = re.compile(r"(line(?:number)?[-_]?)\d+", re.IGNORECASE)
_TARGETS_AT_ONCE = 500
_FRAGMENTS_AT_ONCE = 500_000
_COST_OF_A_TARGET = 10  # A target takes as much memory as this many fragments.


class MissingFragment(FailureRule):
    """The link opens its page at the top, and not at the part that it names. Usually a heading was renamed. The message
    gives the nearest id that exists. `--no-fragments` turns the check off.
    """

    code = "missing-fragment"
    summary = "The page has no element with the link's #fragment"
    examples = (Example({"a.md": "[Food](#food)\n\n## Feeding"}, {"a.md": "[Food](#feeding)\n\n## Feeding"}),)

    def __init__(self, index: Index) -> None:
        super().__init__(index)
        # Fragments are gathered over many pages, so that each target's anchors are read few times.
        self._fragments: dict[str, set[str]] = {}  # by target
        self._referrers: dict[str, list[str]] = {}
        self._with_own_parts: set[str] = set()  # These pages embed a part of themselves, as `<use>` does.
        self._load = 0

    def check_pages(self, pages: Sequence[IndexedPage]) -> Iterator[Finding]:
        by_target, referrers = self._fragments, self._referrers
        for page in () if self.index.settings.no_fragments else pages:
            links = page.links
            for at, fragments in links.fragments.items():
                url = links.targets[at]
                if url in by_target:
                    by_target[url].update(fragments)
                    referrers[url].append(page.url)
                else:
                    by_target[url], referrers[url] = set(fragments), [page.url]
                    self._load += _COST_OF_A_TARGET
                self._load += len(fragments)
                if url == page.url and links.kinds[at] & ASSET:
                    self._with_own_parts.add(url)
        if self._load > _FRAGMENTS_AT_ONCE:
            yield from self.after_pages()

    def after_pages(self) -> Iterator[Finding]:
        """Judge the fragments gathered so far. Without proof, a finding gets the code that says why there is none."""
        for urls in batches(self._fragments, _TARGETS_AT_ONCE):
            for link in self.index.follow(urls, ["anchors"]):
                url = link.first.url
                for fragment, judgement in self._faults(link, self._fragments[url]):
                    yield self.failure(link, judgement, fragment, self._referrers[url])
        self._fragments, self._referrers, self._with_own_parts, self._load = {}, {}, set(), 0

    def _faults(self, end: Destination, fragments: set[str]) -> Iterator[tuple[str, Judgement]]:
        result = end.last.current
        if end.judgement is not GOOD or end.own_fragment or end.no_fragments or result is None:
            return
        if end.last.anchors is None and format_of(result.content_type) not in (HTML, XHTML):
            return  # In a PDF or a video, a fragment names no element.
        anchors = unpack_anchors(end.last.anchors) if end.last.anchors else set()
        if not (missing := fragments - anchors):
            return
        if result.forwards_to and result.has_scripts:
            # Documentation generators leave stubs for moved pages, whose script carries the fragment along.
            for onward in self.index.follow([result.forwards_to], ["anchors"]):
                anchors |= unpack_anchors(onward.last.anchors) if onward.last.anchors else set()
        names, is_shell = frozenset(anchors), result.is_shell and result.rendered_text is None
        is_source = format_of(result.content_type).role is Role.SOURCE
        icons = self._icons_of(end.first.url) if result.has_scripts and result.rendered_text is None else set()
        for written in missing:
            if not result.is_page and end.last.anchors and ("(" in written or "=" in written):
                continue  # It is an SVG view or a media fragment.
            fragment = serialize_fragment(written)
            judgement = judge_fragment(fragment, names, result.has_scripts, end.url, is_shell, is_source)
            if judgement.verdict is Verdict.BROKEN and (result.truncated or end.last.anchors is None):
                judgement = _UNREAD
            elif judgement.verdict is Verdict.BROKEN and fragment in icons:
                judgement = _SPRITE
            elif judgement is not GOOD and is_source and _PARAMETER.match(fragment) and self._gets_a_theme(end.url):
                judgement = _FOR_A_SCRIPT
            if judgement is not GOOD:
                yield fragment, judgement

    def _gets_a_theme(self, url: str) -> bool:
        """Whether a source lies in a site, whose theme may bring scripts. A notebook's parameters name its cells."""
        folders = (unquote(Path(site.folder).as_uri()).rstrip("/") + "/" for site in self.index.plan.sites)
        return not url.endswith(".ipynb") and unquote(url).startswith(tuple(folders))

    def _icons_of(self, page: str) -> set[str]:
        """Give the page's own fragments that its `<use>` elements name."""
        places = places_of(self.index.store, self.index.plan, {page: [page]}) if page in self._with_own_parts else ()
        return {serialize_fragment(one.fragment) for _, _, one in places if one.element == "use" and one.fragment}


class ScriptFragment(FailureRule):
    """The fragment is a route such as `#/settings`, holds parameters such as `#gid=0`, names an icon of a sprite that a
    script may load, or is on a page that scripts fill. So the page's source cannot show whether it works. For the last
    two kinds, `--render` can.
    """

    code = "script-fragment"
    summary = "The #fragment is one that a script handles"
    severity = Severity.UNVERIFIED
    examples = (Example({"/": '<a href="#/nest">Nest</a>'}, {"/": '<a href="#nest">Nest</a><p id="nest">'}),)


def judge_fragment(
    fragment: str, anchors: Set[Anchor], has_scripts: bool, url: str, is_shell: bool = False, is_source: bool = False
) -> Judgement:
    """Finds a fragment as a browser does: as written, then percent-decoded. `is_shell` is for an unrendered one."""
    written = fragment.partition(":~:")[0]  # the rest is a text directive
    decoded = unquote(written)
    if not written or written in anchors or decoded in anchors or decoded.lower() == "top":
        return GOOD
    if (has_scripts or is_source) and not anchors.isdisjoint(
        f"user-content-{name}" for name in (written, decoded, decoded.lower())
    ):
        return GOOD
    if names_lines(url, written):
        return GOOD
    if names_a_later_part(url, written):
        return Judgement(Verdict.UNVERIFIED, Reason.SCRIPT_FRAGMENT, "the code host adds this part by script")
    if written.startswith(("/", "!")) or (has_scripts and ("/" in decoded or "?" in written)):
        return Judgement(Verdict.UNVERIFIED, Reason.SCRIPT_FRAGMENT, "the fragment is a route that a script handles")
    if has_scripts and _PARAMETER.match(written):
        return _FOR_A_SCRIPT
    if has_scripts and (line := _LINE.fullmatch(written)) and f"{line[1]}1" not in anchors:
        return Judgement(Verdict.UNVERIFIED, Reason.SCRIPT_FRAGMENT, "a script may number the lines of this listing")
    if is_shell:
        return Judgement(Verdict.UNVERIFIED, Reason.SCRIPT_FRAGMENT, "the page is empty until its scripts have run")
    index = index_of(frozenset(anchors))
    if index.may_be_generated(decoded):
        return Judgement(Verdict.UNVERIFIED, Reason.GENERATED, "not in the page's source, but the build may add it")
    nearest = index.nearest(decoded)
    hint = f"; did you mean #{nearest}?" if nearest else ""
    return Judgement(Verdict.BROKEN, Reason.MISSING_FRAGMENT, "no element has this id" + hint)
