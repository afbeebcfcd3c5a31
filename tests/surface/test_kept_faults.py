"""Release 0.1 wrote a link's fault into a made-up URL. What it stored with those still opens and still matches."""

import json
import shutil
from pathlib import Path

import pytest

import antcrawl
from antcrawl.model.faults import LinkFault
from tests.support.folders import write_files
from tests.support.repositories import git
from tests.surface.sample_sources import SOURCES

KEPT = Path(__file__).parent / "format-2"
OLD_REPORT = json.loads((KEPT / "sources-report.json").read_text())
OLD_BASELINE = json.loads((KEPT / "sources-baseline.json").read_text())
STRICT = {"strict": True, "fail_on_warnings": True, "strict_baseline": True}


@pytest.fixture
def repository(monkeypatch):
    monkeypatch.chdir(write_files(Path("ants"), SOURCES))
    git("init")


@pytest.fixture
def store():
    return shutil.copy(KEPT / "sources.antcrawl", Path.cwd())


def check(**options):
    return antcrawl.check(".", no_external=True, processes=1, **options)


def findings_in(report):
    return sorted(
        (place["page"], place["line"], place["column"], link["verdict"], link["reason"], str(link["warnings"]))
        + ((link["message"],) if link["verdict"] != "skipped" and not place["page"].startswith("testdata") else ())
        for link in report["links"]
        for place in link["sources"]
    )


def test_check_finds_what_the_release_found_and_makes_up_no_url(repository):
    assert findings_in(check().to_dict()) == findings_in(OLD_REPORT)
    report = check(all=True)
    newer = {LinkFault.RED_LINK, LinkFault.OTHER_PROJECT}  # The release had no such faults.
    assert {link.fault for link in report.links} == {None, *LinkFault} - newer
    assert not [mark for mark in ("?antcrawl=", "unfilled:", "undefined-reference:") if mark in report.render("json")]


def test_store_reports_what_the_release_found(store):
    report = antcrawl.read_report(store).to_dict()
    assert findings_in(report) == findings_in(OLD_REPORT)
    assert report["summary"] == OLD_REPORT["summary"]
    assert ("file:///tmp/ants/docs/seeds", "no-page") in {(link["url"], link.get("fault")) for link in report["links"]}


@pytest.mark.parametrize("name", ["sources-baseline.json", "sources-report.json"])
def test_baseline_matches_a_check_and_a_store(store, repository, name):
    for report in (check(baseline=KEPT / name, **STRICT), antcrawl.read_report(store, baseline=KEPT / name, **STRICT)):
        assert ({link.baseline for link in report.links}, report.fixed, report.exit_code) == ({"known"}, [], 0)


def test_baseline_tells_new_and_fixed_and_is_renewed(repository):
    write_files(Path(), {"docs/seeds.md": "[Eggs](/ants/eggs/)"})
    report = check(baseline=KEPT / "sources-baseline.json")
    assert [(Path(link.url).name, link.fault) for link in report.new] == [("eggs", "no-page")]
    assert [(Path(link.url).name, link.fault) for link in report.fixed] == [("seeds", "no-page")]
    assert report.render("baseline") == check().render("baseline")


def test_ignore_link_takes_the_old_urls(repository):
    assert check(ignore_link=[{"url": link["url"]} for link in OLD_BASELINE["links"]]).links == []


def test_ignore_link_takes_a_fault_as_its_rule(repository):
    for rule, ignored in (("no-page", 1), ("missing-file", 1), ("no-base", 0)):
        assert len(check(ignore_link={"url": "./docs/seeds", "rule": rule}).ignored) == ignored


def test_store_tells_since_when_a_fault_is_there(repository):
    def dated():
        return {link.fault for link in check(store="../s.antcrawl").links if link.broken_since}

    assert dated() == set()
    assert dated() == {None, "no-page", "not-published", "no-base", "outside", "no-label"}
    write_files(Path(), {"docs/seeds.md": "# Seeds"})
    dated()
    Path("docs/seeds.md").unlink()
    assert "no-page" not in dated()
