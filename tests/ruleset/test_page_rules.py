"""A rule about a page or the site is one class, and every format and filter then knows its findings."""

import json
from collections import defaultdict
from pathlib import Path

import pytest

import antcrawl
from antcrawl.model.finding import Severity
from antcrawl.ruleset.registry import _loaded_rules, all_rules
from antcrawl.ruleset.rule import PageRule, SiteRule, place_of
from tests.output.reports.readers import read_annotations, read_csv, read_junit, read_markdown, read_sarif
from tests.support.folders import write_files
from tests.support.replies import Reply, status
from tests.support.repositories import git


class Blinking(PageRule):
    """It tires the eye."""

    code, summary, default, selectors = "blinking", "Text blinks", False, ("blink",)

    def check(self, page):
        for element in page.select("blink"):
            yield self.finding(page, f"{element.text} blinks", element.text, at=[element])


class SharedTitle(SiteRule):
    """Readers cannot tell the pages apart."""

    code, summary, default = "shared-title", "Pages share a title", False

    def __init__(self, index):
        super().__init__(index)
        self.places = defaultdict(list)

    def check(self, page):
        self.places[page.result.title].append(place_of(page))
        return ()

    def after_pages(self):
        for title, places in self.places.items():
            if len(places) > 1:
                yield self.site_finding(f"{len(places)} pages are called {title}", title, at=places)


@pytest.fixture(autouse=True)
def two_more_rules(monkeypatch):
    for rule in (Blinking, SharedTitle):
        monkeypatch.setitem(all_rules(), rule.code, rule)


PAGE = "<title>Ants</title>\n<p><blink\n class=x>Sale</blink>"


def check(target="site", **options):
    return antcrawl.check(target, **{"warn": ["blinking", "shared-title"], "processes": 1} | options)


@pytest.fixture
def folder():
    return write_files(Path("site"), {"index.html": PAGE, "b.html": "<title>Ants</title>", "c.md": "<blink>x</blink>"})


def test_rule_is_off_until_it_is_asked_for(folder):
    assert check(warn=[]).findings == []
    assert [finding.rule for finding in check().findings] == ["blinking", "shared-title"]
    assert [finding.rule for finding in check(ignore_warning="blinking").findings] == ["shared-title"]


def test_warning_fails_the_run_only_on_request_and_an_error_always(folder, monkeypatch):
    assert (check().exit_code, check(fail_on_warnings=True).exit_code) == (0, 1)
    monkeypatch.setattr(Blinking, "severity", Severity.ERROR)
    monkeypatch.setattr(Blinking, "default", True)
    monkeypatch.setitem(_loaded_rules(), Blinking.code, Blinking)
    assert check(warn=[]).exit_code == 1


def test_finding_is_in_every_format(folder):
    report = check(fail_on_warnings=True)
    data = json.loads(report.render("json"))
    assert data == report.to_dict()
    first = {"rule": "blinking", "severity": "warning", "page": "site/index.html", "line": 2, "column": 4}
    assert data["findings"][0].items() >= (first | {"message": "Sale blinks"}).items()
    assert {one["page"] for one in data["findings"][1]["sources"]} == {"site/b.html", "site/index.html"}
    assert 'warning  site/index.html\n    Sale blinks (blinking)\n    in site/index.html:2:4  "Sale"' in report.render()
    assert "Findings: 1 blinking, 1 shared-title" in report.render()
    row = read_csv(report.render("csv"))[0]
    assert (row["verdict"], row["reason"], row["page"], row["line"]) == ("warning", "blinking", "site/index.html", "2")
    assert "Sale blinks" in read_junit(report.render("junit"))["site/index.html Sale"].result[0].message
    run = read_sarif(report.render("sarif"))
    region = run["results"][0]["locations"][0]["physicalLocation"]["region"]
    assert region == {"startLine": 2, "startColumn": 4, "endLine": 3, "endColumn": 10}
    assert run["tool"]["driver"]["rules"][0]["help"]["text"] == "It tires the eye."
    assert any(
        (level, where.get("file"), where.get("line")) == ("error", "site/index.html", "2") and "Sale blinks" in message
        for level, where, message in read_annotations(report.render("github"))
    )
    assert any("Sale blinks" in token.content for token in read_markdown(report.render("markdown")))
    assert "2 faults to fix" in report.render("html") and "Sale blinks (blinking)" in report.render("html")
    assert json.loads(report.render("baseline"))["findings"][0]["url"] == "./site/index.html"


@pytest.mark.parametrize("form", ["text", "markdown"])
def test_findings_are_listed_by_file(folder, form):
    assert "Sale blinks" in check(group_by="file").render(form).partition("site/index.html")[2]


@pytest.mark.parametrize("form", ["baseline", "json"])
def test_baseline_tells_new_known_and_fixed(folder, form):
    Path("known.json").write_text(check().render(form))
    options = {"baseline": "known.json", "fail_on_warnings": True}
    write_files(folder, {"index.html": "\n\n" + PAGE})
    assert check(**options).exit_code == 0
    write_files(folder, {"index.html": PAGE.replace("Sale", "News")})
    report = check(**options)
    assert [(one.arguments, one.baseline) for one in report.findings] == [(("News",), "new"), (("Ants",), "known")]
    assert ([one.arguments for one in report.fixed_findings], report.exit_code) == ([("Sale",)], 1)
    assert "Baseline: 1 new, 1 known, 1 fixed" in report.render()
    assert check(**options, warn=[]).fixed_findings == []


def test_renewed_baseline_keeps_the_findings_of_a_rule_that_was_off(folder):
    Path("known.json").write_text(known := check().render("baseline"))
    assert check(baseline="known.json", warn=[]).render("baseline") == known
    write_files(folder, {"index.html": PAGE.replace("Sale", "News")})
    assert "Sale" not in check(baseline="known.json").render("baseline")


def test_finding_is_ignored_by_its_url_and_rule(folder):
    assert len(check(ignore_link={"url": "./site/index.html"}).findings) == 2
    report = check(ignore_link={"url": "./site/index.html", "rule": "blinking", "reason": "It is meant."})
    assert [finding.rule for finding in report.findings] == ["shared-title"]
    assert "Findings: 1 ignored" in report.render()


def test_changed_lists_only_what_the_change_brought(folder):
    git("init")
    git("add", ".")
    git("commit", "-m", "Ants")
    write_files(folder, {"b.html": "<title>Ants</title><blink>News</blink>"})
    report = check(changed="HEAD", warn="blinking", no_external=True)
    assert [finding.message for finding in report.findings] == ["News blinks"]


def test_crawl_is_judged_from_its_bodies(site):
    site["/"] = PAGE
    antcrawl.crawl(site.url, store="s.antcrawl", processes=1)
    (finding,) = antcrawl.read_report("s.antcrawl", warn="blinking").findings
    assert (finding.url, finding.sources[0].line) == (site.url + "/", 2)


def test_check_that_kept_no_elements_does_not_pass_and_reads_its_pages_again(site):
    site["/"] = lambda request: (
        status(304) if "if-none-match" in request.headers else Reply(PAGE, headers={"ETag": '"1"'})
    )
    check(site.url, store="s.antcrawl", warn=[])
    stored = antcrawl.read_report("s.antcrawl", warn="blinking")
    assert stored.exit_code == 3 and "blinking could not judge 1 page" in stored.notes[0]
    for _ in ("read again", "unchanged"):
        assert [finding.message for finding in check(site.url, store="s.antcrawl").findings] == ["Sale blinks"]
    assert len(antcrawl.read_report("s.antcrawl").findings) == 1
