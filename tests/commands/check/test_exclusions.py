"""Whatever a report lists can be excluded, as people would write it."""

import pytest

from antcrawl import check
from tests.support.findings import broken, skipped
from tests.support.replies import anchors


@pytest.mark.parametrize(
    ("href", "options"),
    [
        ("http://localhost:PORT/", {"exclude": "PORT"}),
        ("/café", {"exclude": "café"}),
        ("/café", {"exclude": "caf%C3%A9"}),
        ("/my file.pdf", {"exclude": "my file"}),
        ("/café/a", {"exclude_prefix": "/café/"}),
        ("/p#L12", {"exclude": r"#L\d+$"}),
        ("/p#L12", {"exclude_prefix": "/p#L"}),
        ("/p#L12", {"exclude_prefix": "SITE/p#L"}),
    ],
)
def test_excluded_link_is_skipped_and_its_neighbours_are_not(site, href, options):
    site["/"], site["/p"] = anchors(href, "/p#gone", "/pp", "http://[bad"), "here"
    options = {name: value.replace("SITE", site.url) for name, value in options.items()}
    report = check(site.url, **options)
    assert {link.url.removeprefix(site.url) for link in report.links} == {"/p#gone", "/pp", "http://[bad"}
    assert (report.summary.skipped, report.summary.skipped_by_reason) == (1, {"excluded": 1})
    assert list(skipped(check(site.url, all=True, **options)).values()) == ["excluded"]


def test_include_matches_without_escapes(site):
    site["/"], site["/caf%C3%A9"] = anchors("/café"), anchors("/gone")
    assert broken(check(site.url, include="café"), site) == {"/gone"}


def test_path_prefix_in_a_folder_starts_at_the_folder(tmp_path):
    (tmp_path / "index.html").write_text(anchors("/api/v1", "/docs/api/v1"))
    assert broken(check(tmp_path, exclude_prefix="/api/"), tmp_path.as_uri()) == {"/docs/api/v1"}


def test_excluded_fragment_does_not_pass_for_fixed(site, tmp_path):
    site["/"] = anchors("#gone")
    (tmp_path / "old.json").write_text(check(site.url).render("json"))
    report = check(site.url, baseline="old.json", exclude="#gone")
    assert (report.exit_code, report.fixed) == (0, [])
