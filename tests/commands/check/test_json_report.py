import json

import pytest

from antcrawl import check
from tests.support.cli import run_cli
from tests.support.findings import entry
from tests.support.replies import Reply, anchors, css, status


@pytest.fixture
def mixed(site, outside):
    site["/"] = anchors("/a", "/s.css", f"{outside.url}/wall", "mailto:a@b.test")
    site["/a"], site["/s.css"] = '<p>\n  <a href="void#x">The <b>void</b></a>', css("")
    outside["/wall"] = status(403)
    return site


def test_shape(mixed):
    done = run_cli("check", mixed.url, "--format", "json")
    assert (done.code, done.json["version"]) == (1, 1)
    counts = {"pages": 2, "urls": 6, "ok": 3, "broken": 1, "unverified": 1, "skipped": 1, "complete": True}
    assert done.json["summary"].items() >= counts.items()
    links = {link["verdict"]: link for link in done.json["links"]}
    assert set(links) == {"broken", "unverified"}
    assert "404" in links["broken"].pop("message")
    source = {"page": f"{mixed.url}/a", "line": 2, "column": 3, "element": "a", "raw": "void#x", "text": "The void"}
    assert links["broken"] == {
        "url": f"{mixed.url}/void",
        "verdict": "broken",
        "reason": "http-status",
        "status": 404,
        "redirected_to": None,
        "warnings": [],
        "sources": [source],
    }


def test_python_report_is_the_json_report(mixed):
    report, printed = check(mixed.url, all=True), run_cli("check", mixed.url, "-f", "json", "--all").json
    assert json.loads(json.dumps(report.to_dict()))["links"] == printed["links"]
    assert [link.status for link in report.broken + report.unverified] == [404, 403]


def test_all_lists_what_the_summary_counts(mixed):
    mixed["/a"] = '<p id="here">' + anchors("#here", "#absent", "#missing", "#/route", "/void#a", "/void#b", "http://")
    report = check(mixed.url, all=True)
    verdicts = [link.verdict for link in report.links]
    for verdict in ("ok", "broken", "unverified", "skipped"):
        assert verdicts.count(verdict) == getattr(report.summary, verdict)
    assert report.summary.urls == len(verdicts) == len({link.url for link in report.links})
    assert report.summary.broken == 4
    assert entry(report, "/s.css").sources[0].line == 2


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_every_place_is_a_source(site, line_end):
    lines = ["<!-- é", "-->", "<a href=void>One</a> <a href=/void>Two</a>", "é <img alt=Three", "src='./void'>"]
    site["/"] = line_end.join([*lines, "<a href=/other>go</a>"])
    site["/other"] = "<a href=void>\n  Four\n  words </a>"
    places = [
        (source.page.removeprefix(site.url), source.line, source.column, source.element, source.raw, source.text)
        for source in entry(check(site.url), "/void").sources
    ]
    assert sorted(places) == [
        ("/", 3, 1, "a", "void", "One"),
        ("/", 3, 22, "a", "/void", "Two"),
        ("/", 4, 3, "img", "./void", "Three"),
        ("/other", 1, 1, "a", "void", "Four words"),
    ]


def test_url_in_a_style_element_has_its_own_line(site):
    site["/"] = "<title>t</title>\n<style>\na{}\nb{background:url(void)}\n</style>"
    assert entry(check(site.url), "/void").sources[0].line == 4


def test_each_missing_fragment_has_its_own_sources(site):
    site["/"], site["/p"] = anchors("/p#a", "/p", "/p#b", "/p#a"), "here"
    report = check(site.url)
    assert [[source.line for source in entry(report, end).sources] for end in ("#a", "#b")] == [[1, 4], [3]]


def test_no_source_is_dropped_from_a_long_list(site):
    pages = [f"/p{n}" for n in range(300)]
    site["/"], site["/void"], site.fallback = anchors(*pages), status(404), anchors("/void")
    assert sorted(source.page for source in check(site.url).broken[0].sources) == sorted(site.url + p for p in pages)


def test_failed_start_has_an_entry_without_sources(site):
    site["/"] = Reply("down", 500)
    done = run_cli("check", site.url, "-f", "json", "--max-retries", "0")
    assert done.code == 2
    assert [(link["url"], link["status"], link["sources"]) for link in done.json["links"]] == [
        (f"{site.url}/", 500, [])
    ]
