"""A link on a served site that differs from a working one only in letter case."""

import antcrawl
from tests.support.replies import anchors

FIXES = {
    "Guide.html#top": ("guide.html#top", True),
    "../DOCS/guide.html": ("../docs/guide.html", True),
    "/docs/%C3%9Cber": ("/docs/%C3%BCber", True),
    "faq": ("FAQ", True),
    "Twin": ("TWIN", False),
    "find?Q=ants": None,
    "Lost": None,
    "lost": None,
}


def test_the_working_spelling_is_suggested_in_the_links_style(site, outside):
    working = ["/docs/guide.html", "/docs/%C3%BCber", "/docs/FAQ", "/docs/twin", "/docs/TWIN", "/docs/find?q=ants"]
    site.offer(*working)
    outside.offer("/v/aB")
    site["/docs/"] = anchors(*working, *FIXES, outside.url + "/v/aB", outside.url + "/v/Ab")
    report = antcrawl.check(site.url + "/docs/", processes=1)
    places = [source for link in report.broken for source in link.sources]
    assert {one.raw: one.fix and (one.fix.raw, one.fix.safe) for one in places} == FIXES | {outside.url + "/v/Ab": None}
