"""Checks each link's fragment against the anchors of the page that it leads to."""

from collections.abc import Iterator, Mapping

from antcrawl.extract.registry import HTML, XHTML, Role, format_of
from antcrawl.extract.resolver import serialize_fragment
from antcrawl.model.links import unpack_anchors
from antcrawl.model.result import Reason, Verdict
from antcrawl.policy.verdict import GOOD, Judgement, judge_fragment
from antcrawl.report.destinations import Destination, Destinations
from antcrawl.store.protocol import Store

_UNREAD = Judgement(Verdict.UNVERIFIED, Reason.TOO_LARGE, "the page could not be read to its end to find the fragment")
_TARGETS_AT_ONCE = 500


def faulty_fragments(
    store: Store, destinations: Destinations, fragments_by_url: Mapping[str, set[str]]
) -> Iterator[tuple[str, str, Judgement, Destination]]:
    """Yield the URL, fragment, judgement and destination for each fragment that names no anchor."""
    urls = list(fragments_by_url)
    for start in range(0, len(urls), _TARGETS_AT_ONCE):
        records = store.records(urls[start : start + _TARGETS_AT_ONCE], ["anchors"])
        for url, end in zip(records, destinations.of(records.values(), ["anchors"]), strict=True):
            result = end.last.current
            if end.judgement is not GOOD or end.own_fragment or end.no_fragments or result is None:
                continue
            if end.last.anchors is None and format_of(result.content_type) not in (HTML, XHTML):
                continue  # in a PDF or a video a fragment names no element
            anchors = unpack_anchors(end.last.anchors) if end.last.anchors else set()
            missing = fragments_by_url[url] - anchors
            if missing and result.forwards_to and result.has_scripts:
                anchors |= _anchors_after_forwarding(store, destinations, result.forwards_to)
            names = frozenset(anchors if missing else ())
            for fragment in missing:
                if not result.is_page and end.last.anchors and ("(" in fragment or "=" in fragment):
                    continue  # an SVG view or media fragment
                judgement = judge_fragment(
                    serialize_fragment(fragment),
                    names,
                    result.has_scripts,
                    end.url,
                    result.is_shell and result.rendered_text is None,
                    format_of(result.content_type).role is Role.SOURCE,
                )
                if judgement.verdict is Verdict.BROKEN and (result.truncated or end.last.anchors is None):
                    judgement = _UNREAD
                if judgement is not GOOD:
                    yield url, fragment, judgement, end


def _anchors_after_forwarding(store: Store, destinations: Destinations, url: str) -> set[str]:
    """Documentation generators leave stubs for moved pages, whose script carries the fragment along."""
    ends = destinations.of(store.records([url], ["anchors"]).values(), ["anchors"])
    return unpack_anchors(ends[0].last.anchors) if ends and ends[0].last.anchors else set()
