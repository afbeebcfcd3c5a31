"""The web-platform-tests URL cases, through the code that reads links."""

import json

from hypothesis import given, settings
from hypothesis import strategies as st

from antcrawl.extract.document import LinkCollector
from antcrawl.extract.resolver import Resolver, serialize_fragment
from antcrawl.model import links as kinds
from antcrawl.model.links import unpack_places
from antcrawl.model.urls import join, normalize
from tests.support.conformance import conformance_path


def cases():
    return [c for c in json.loads(conformance_path("urltestdata.json").read_text("utf-8")) if isinstance(c, dict)]


def as_link(base, raw):
    """The URL and fragment of `<a href=raw>`, by the fast path for anchors; None if it is invalid."""
    collector = LinkCollector()
    collector.add_columns(Resolver(base), [raw], [(1, 0)], [""], kinds.PAGE)
    (place,) = unpack_places(collector.packed_places())
    links = collector.links()
    if links.kinds[place.target] & kinds.INVALID:
        return None
    return links.targets[place.target], serialize_fragment(place.fragment)


def split(href):
    return href and tuple(href.partition("#")[::2])


def test_every_case_parses_as_the_standard_says():
    def parse(case):
        return normalize(case["input"]) if case["base"] is None else join(case["base"], case["input"])

    assert len(cases()) == 891
    assert [case["input"] for case in cases() if parse(case) != case.get("href")] == []


def test_every_case_that_can_be_a_link_on_a_web_page_resolves_alike():
    """A link that fails in another scheme than http is skipped, not called broken, so those failures are left out."""
    tried = 0
    for case in cases():
        base, raw = case["base"] or "https://page.example/", case["input"]
        expected = case.get("href")
        is_web = raw.strip().lower().startswith(("http://", "https://"))
        stands_alone = case["base"] is not None or is_web
        if base.startswith("http") and stands_alone and (is_web or (expected and len(raw) <= 100)):
            tried += 1
            assert as_link(base, raw) == split(expected), case
    assert tried > 400


PIECES = ["a", "b.html", "..", ".", "/", "../", "//", "?", "#", "%2e", " ", "\\", "é", ":", "http:", "~", "\t", "x=1"]
PIECES += ["http://H:80", "https://h.example/", "%2E", "%41", "'", "@"]
references = st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map("".join)
bases = st.sampled_from(
    ["http://h/", "http://h/d/p.html", "http://h/d/q.html?x=/1", "https://h:8/a/b/c/", "http://h//x/"]
)


@settings(max_examples=1500)
@given(st.lists(st.tuples(bases, references), min_size=1, max_size=6))
def test_shortcuts_and_caches_never_change_what_a_link_means(links):
    for _, raw in links:
        for base, _ in links:
            expected = join(base, raw)
            if expected is not None:
                assert as_link(base, raw) == split(expected)


@given(bases, references)
def test_a_resolved_url_is_its_own_identity(base, raw):
    if (link := as_link(base, raw)) and link[0].startswith("http"):
        assert as_link("https://elsewhere.example/", link[0]) == (link[0], "")
